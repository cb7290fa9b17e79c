/* What each compiler pass did to a program. */
#include "measure/passes.h"
#include "analysis/hlo/hlo_tables.h"
#include "analysis/reporting.h"

#define ROW(member) COLUMN_MEMBER(struct pass_effect, member)

static const struct column pass_columns[] = {
    {.id = "order",
     .title = "#",
     .unit = UNIT_ID,
     .priority = 2,
     ROW(order),
     .help = "The number in the name of its file"},
    {.id = "pass",
     .title = "After pass",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(pass),
     .help = "The pass that has just run"},
    {.id = "instruction_count",
     .title = "Instructions",
     .unit = UNIT_COUNT,
     ROW(instruction_count),
     .help = "Instructions after it, those inside fusions included"},
    {.id = "fusion_count",
     .title = "Fusions",
     .unit = UNIT_COUNT,
     .priority = 1,
     ROW(fusion_count),
     .help = "Fusions after it"},
    {.id = "added", .title = "Added", .unit = UNIT_COUNT, ROW(added), .help = "Instructions that it added"},
    {.id = "removed", .title = "Removed", .unit = UNIT_COUNT, ROW(removed), .help = "Instructions that it removed"},
    {.id = "changed",
     .title = "Changed",
     .unit = UNIT_COUNT,
     .priority = 1,
     ROW(changed),
     .help = "Instructions whose shape, attributes, operands or body it changed"},
    {.id = "pipeline",
     .title = "Pipeline",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 3,
     ROW(pipeline),
     .help = "The group of passes that it ran in"},
};

static const struct column_set pass_column_set = {"HLO passes", pass_columns, COUNT_OF(pass_columns)};

static struct row_look pass_look(const struct table *table, size_t row)
{
    const struct pass_effect *pass = TABLE_ROW(table, struct pass_effect, row);
    const int64_t touched = pass->earlier ? pass->added + pass->removed + pass->changed : 0;
    return (struct row_look){.tone = touched > 0 ? TONE_PLAIN : TONE_MUTED, .interest = (double)touched};
}

static void describe_pass(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append(lines, TABLE_ROW(table, struct pass_effect, row)->file->name);
}

static struct report *open_pass(const struct table *table, size_t row, struct arena *arena)
{
    const struct dump_program *dump = table->context;
    const struct pass_effect *pass = TABLE_ROW(table, struct pass_effect, row);
    struct report *report = report_create(arena, pass->pass);
    const struct hlo_walk *before =
        pass->earlier ? hlo_walk_of_proto(arena, dump_read_module(arena, dump, pass->earlier)) : NULL;
    const struct hlo_walk *after = before ? hlo_walk_of_proto(arena, dump_read_module(arena, dump, pass->file)) : NULL;
    if (after) {
        hlo_add_changes(report, before, after);
    } else {
        report_add_note(report, "The dump has no earlier state of the program to compare this one with.");
    }
    return report;
}

static struct report *run_passes(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct module_place place = module_choose(arena, scope->trace, options->module);
    struct dump_program *dump = ARENA_NEW(arena, struct dump_program);
    *dump = place.trace ? module_files(arena, place.trace, place.index) : *dump;
    const struct pass_effects passes = measure_passes(arena, dump);
    struct report *report = report_create(arena, "Compiler passes");
    reporting_add(report, "module", "Module", UNIT_TEXT, cell_text(place.trace ? module_name(place) : NULL));
    if (passes.unreadable_count > 0) {
        report_add_note(report, "%s cut short or damaged, and left out; the next pass shows their changes too.",
                        arena_format(arena, "%s of the files %s", format_count(passes.unreadable_count).text,
                                     passes.unreadable_count == 1 ? "is" : "are"));
    }
    if (passes.count > 0 && !passes.is_complete) {
        report_add_note(report, "Not every pass was dumped. For all, add --xla_dump_hlo_pass_re=.* to XLA_FLAGS.");
    }
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(pass_columns, passes.items, passes.count),
                                 .context = dump,
                                 .brief_rows = passes.count,
                                 .empty_reason = "Passes are in the directory written with "
                                                 "XLA_FLAGS='--xla_dump_to=DIR --xla_dump_hlo_pass_re=.*'.",
                                 .look = pass_look,
                                 .describe = describe_pass,
                                 .open = open_pass,
                             });
    return report;
}

const struct analysis hlo_passes_analysis = {
    .run = run_passes, .column_sets = COLUMN_SETS(&pass_column_set, &hlo_change_column_set, &hlo_changed_column_set)};
