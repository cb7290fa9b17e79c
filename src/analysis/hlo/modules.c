/* The list of a trace's compiled programs. */
#include "analysis/hlo/hlo_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"

struct module_row {
    const char *name;
    const char *program_id;
    int64_t instruction_count;
    int64_t pass_count;
    const char *state;
    struct module_place place;
};

#define ROW(member) COLUMN_MEMBER(struct module_row, member)

static const struct column module_columns[] = {
    {.id = "name", .title = "Module", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(name), .help = "The program's name"},
    {.id = "program_id",
     .title = "Id",
     .priority = 2,
     ROW(program_id),
     .help = "Its id, or its number in a dump; --module takes this or the name"},
    {.id = "instruction_count",
     .title = "Instructions",
     .unit = UNIT_COUNT,
     ROW(instruction_count),
     .help = "Its instructions, those inside fusions included"},
    {.id = "pass_files",
     .title = "Pass files",
     .unit = UNIT_COUNT,
     .priority = 3,
     ROW(pass_count),
     .help = "The files that compiler passes dumped for it"},
    {.id = "state",
     .title = "State",
     .priority = 1,
     ROW(state),
     .help = "Partial where its text is cut or damaged, and unfinished where the dump has no optimized module"},
};

static const struct column_set module_column_set = {"HLO modules", module_columns, COUNT_OF(module_columns)};

static struct module_row row_of(struct arena *arena, struct module_place place)
{
    struct arena *scratch = arena_create(arena);
    const struct bytes proto = module_proto(scratch, place.trace, place.index);
    const struct hlo_outline outline = hlo_outline_of(proto);
    const struct dump_program dump = module_files(scratch, place.trace, place.index);
    int64_t pass_count = 0;
    for (size_t i = 0; i < dump.files.count; i++) {
        pass_count += dump.files.items[i].kind == DUMP_PASS;
    }
    const struct module_row row = {
        .name = module_name(place),
        .program_id = trace_known_text(place.trace, module_at(place)->program),
        .instruction_count = hlo_count_instructions(proto),
        .pass_count = pass_count > 0 ? pass_count : UNKNOWN,
        .state = outline.loss.size > 0   ? "partial"
                 : outline.is_unfinished ? "unfinished"
                                         : NULL,
        .place = place,
    };
    arena_destroy(scratch);
    return row;
}

static struct report *open_module(const struct table *table, size_t row, struct arena *arena)
{
    return hlo_module_report(arena, table->context, TABLE_ROW(table, struct module_row, row)->place);
}

static struct report *run_modules(struct arena *arena, const struct scope *scope,
                                  const struct analysis_options *options)
{
    (void)options;
    const struct module_places modules = modules_of_trace(arena, scope->trace);
    struct module_row *rows = ARENA_ARRAY(arena, struct module_row, modules.count);
    size_t count = 0;
    for (size_t i = 0; i < modules.count; i++) {
        job_check();
        rows[count] = row_of(arena, modules.items[i]);
        count += rows[count].instruction_count > 0 || rows[count].state;
    }
    SORT_BY(arena, rows, count, FALLING(instruction_count));
    struct report *report = report_create(arena, "HLO modules");
    report_add_table(report, &(struct table){.id = "rows",
                                             TABLE_OF(module_columns, rows, count),
                                             .context = scope,
                                             .sorted_by = "-instruction_count",
                                             .empty_reason = hlo_not_recorded,
                                             .open = open_module});
    return report;
}

const struct analysis hlo_modules_analysis = {.run = run_modules, .column_sets = COLUMN_SETS(&module_column_set)};
