/* `compare runs`: a row for each run, and a row for each kernel with a column for each run. */
#include "compare/reports/runs.h"

#include "analysis/reporting.h"
#include "base/sort.h"
#include "compare/comparison.h"
#include "compare/gate.h"
#include "names/name_collisions.h"

enum { MOST_TIME_COLUMNS = 6 }; /* as many as fit beside a name in 80 columns */

#define RUN(member) COLUMN_MEMBER(struct run_row, member)

static const struct column run_columns[] = {
    {.id = "number",
     .title = "#",
     .unit = UNIT_ID,
     RUN(number),
     .help = "The run's index, as in times_ns; 0 is the base"},
    {.id = "name",
     .title = "Run",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     RUN(name),
     .help = "Its file name, with as much of the path as is needed to tell the runs apart"},
    {.id = "path", .title = "Path", .flags = COLUMN_HIDDEN, RUN(path), .help = "Its path as given"},
    {.id = "step",
     .title = "Step",
     .unit = UNIT_NS,
     .flags = COLUMN_DATA_ONLY,
     RUN(step_ns),
     .help = "Its step time, if the runs are compared by step"},
    {.id = "time",
     .title = "Time",
     .unit = UNIT_NS,
     .flags = COLUMN_BAR,
     RUN(ns),
     .help = "The time by which it is compared"},
    {.id = "base",
     .title = "Base",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     RUN(base_ns),
     .help = "The base's time, measured in the same way as this run's"},
    {.id = "ratio",
     .title = "÷ base",
     .unit = UNIT_RATIO,
     .flags = COLUMN_BARE_KEY,
     RUN(ratio),
     .help = "Its time divided by the base's"},
    {.id = "ratio_basis", .title = "Basis", .flags = COLUMN_HIDDEN, RUN(basis), .help = "What the figures measure"},
    {.id = "outcome",
     .title = "Outcome",
     RUN(outcome),
     .help = "faster, slower, same, unclear, unrelated or unreadable"},
    {.id = "noise",
     .title = "Noise",
     .unit = UNIT_PERCENT,
     .priority = 2,
     RUN(noise_percent),
     .help = "How much the variation between steps could change the ratio"},
    {.id = "remark", .title = "Remark", RUN(remark), .help = "The part that changed most, or why that is unclear"},
    {.id = "reason",
     .title = "Reason",
     .flags = COLUMN_HIDDEN,
     RUN(reason),
     .help = "Why it cannot be read or judged, or is compared in another way"},
};

const struct column_set run_column_set = {"compare runs", run_columns, COUNT_OF(run_columns)};

static struct cell times_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct run_table *runs = table->context;
    return cell_integers(TABLE_ROW(table, struct kernel_row, row)->times_ns, (uint32_t)runs->run_count);
}

static struct cell time_cell(const struct table *table, const struct column *column, size_t row)
{
    return cell_integer(TABLE_ROW(table, struct kernel_row, row)->times_ns[column->argument]);
}

static struct cell change_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct run_table *runs = table->context;
    const int64_t *times_ns = TABLE_ROW(table, struct kernel_row, row)->times_ns;
    const int64_t delta_ns = known_sum(times_ns[column->argument], -times_ns[0]);
    return cell_integer(round_to_i64(percent_of(delta_ns, runs->runs[0].ns)));
}

#define KERNEL(member) COLUMN_MEMBER(struct kernel_row, member)

static const struct column kernel_columns[] = {
    {.id = "short_name",
     .title = "Kernel",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     KERNEL(short_name),
     .help = "What the kernel does"},
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     KERNEL(name),
     .help = "Its name in the base, or else in the first run that has it"},
    {.id = "class",
     .title = "Class",
     .flags = COLUMN_HIDDEN | COLUMN_CATEGORY,
     KERNEL(class_name),
     .help = "Its class"},
    {.id = "times",
     .title = "Times",
     .unit = UNIT_NS,
     .flags = COLUMN_DATA_ONLY,
     .value = times_cell,
     .help = "Its time per step in each run, the base first; run_0, run_1 and so on hold one each"},
    {.id = "spread",
     .title = "Spread",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     KERNEL(range_ns),
     .help = "The highest of those times minus the lowest"},
};

const struct column_set run_kernel_column_set = {"compare runs kernels", kernel_columns, COUNT_OF(kernel_columns)};

static struct row_look run_look(const struct table *table, size_t row)
{
    return (struct row_look){.tone = TABLE_ROW(table, struct run_row, row)->tone};
}

static void describe_run(const struct table *table, size_t row, struct buffer *lines)
{
    const struct run_row *run = TABLE_ROW(table, struct run_row, row);
    buffer_append_text(lines, run->path);
    reporting_describe_cell(lines, "", cell_text(run->basis), UNIT_TEXT, "");
}

static struct row_look kernel_look(const struct table *table, size_t row)
{
    const struct kernel_row *kernel = TABLE_ROW(table, struct kernel_row, row);
    return (struct row_look){
        .has_class = true, .kernel_class = kernel->kernel_class, .interest = (double)kernel->range_ns};
}

static void describe_kernel(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, TABLE_ROW(table, struct kernel_row, row)->name);
}

static int by_falling_range(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct kernel_row *a = first;
    const struct kernel_row *b = second;
    return a->range_ns != b->range_ns ? COMPARE_VALUES(b->range_ns, a->range_ns)
                                      : COMPARE_VALUES(b->times_ns[0], a->times_ns[0]);
}

/* Leaves out the kernels that count in no run, and ranks the others. */
static void finish_kernels(struct run_table *table)
{
    struct labelled_name *names = ARENA_ARRAY(table->arena, struct labelled_name, table->kernels.count);
    size_t kept = 0;
    for (size_t i = 0; i < table->kernels.count; i++) {
        struct kernel_row kernel = table->kernels.items[i];
        int64_t lowest_ns = INT64_MAX;
        int64_t highest_ns = 0;
        for (size_t run = 0; run < table->run_count; run++) {
            const int64_t ns = kernel.times_ns[run] = table->runs[run].has_kernels ? kernel.times_ns[run] : UNKNOWN;
            lowest_ns = ns == UNKNOWN ? lowest_ns : min_i64(lowest_ns, ns);
            highest_ns = max_i64(highest_ns, ns);
        }
        kernel.range_ns = highest_ns - lowest_ns;
        table->kernels.items[kept] = kernel;
        kept += highest_ns > 0;
    }
    table->kernels.count = kept;
    sort_items(table->arena, table->kernels.items, kept, sizeof(struct kernel_row), by_falling_range, NULL);
    for (size_t i = 0; i < kept; i++) {
        struct kernel_row *kernel = &table->kernels.items[i];
        names[i] = (struct labelled_name){&kernel->short_name, names_demangle(table->arena, kernel->name)};
    }
    name_collisions_resolve(table->arena, names, kept);
}

static void add_kernels(struct report *report, const struct run_table *runs)
{
    struct arena *arena = report->arena;
    const bool shows_times = runs->run_count <= MOST_TIME_COLUMNS;
    struct column *columns = reporting_copy_columns(arena, &run_kernel_column_set, 2 * runs->run_count);
    size_t count = run_kernel_column_set.count;
    for (size_t run = 0; run < runs->run_count; run++) {
        columns[count++] = (struct column){.id = arena_format(arena, "run_%zu", run),
                                           .title = run ? arena_format(arena, "#%zu", run) : "Base",
                                           .help = "Its time in this run",
                                           .value = time_cell,
                                           .argument = run,
                                           .unit = UNIT_NS,
                                           .flags = run == 0 || shows_times ? 0 : COLUMN_HIDDEN};
    }
    for (size_t run = 1; run < runs->run_count; run++) {
        columns[count++] =
            (struct column){.id = arena_format(arena, "change_%zu_percent", run),
                            .title = arena_format(arena, "#%zu", run),
                            .help = "Its change in this run, as a whole percentage of the base's total time",
                            .value = change_cell,
                            .argument = run,
                            .unit = UNIT_COUNT,
                            .flags = COLUMN_SIGNED | (shows_times ? COLUMN_HIDDEN : 0)};
    }
    const char *title = arena_format(arena, "Kernel time%s%s", runs->per_step ? " per step" : "",
                                     shows_times ? ", largest differences first"
                                                 : ", and its change as a percentage of the base's total");
    report_add_table(report, &(struct table){.id = "rows",
                                             .title = title,
                                             .columns = columns,
                                             .column_count = count,
                                             .rows = runs->kernels.items,
                                             .row_count = runs->kernels.count,
                                             .row_size = sizeof(struct kernel_row),
                                             .context = runs,
                                             .empty_reason = "No run has a kernel here.",
                                             .brief_rows = 15,
                                             .names_filtered = true,
                                             .look = kernel_look,
                                             .describe = describe_kernel});
}

struct report *run_table_report(struct run_table *table, const struct compare_options *options)
{
    struct report *report = report_create(table->arena, "Runs");
    finish_kernels(table);
    reporting_add_for_scripts(report, "ratio_basis", UNIT_TEXT, cell_text(table->runs[0].basis));
    report_add_table(report, &(struct table){.id = "runs",
                                             .title = arena_format(table->arena, "By %s", table->runs[0].basis),
                                             TABLE_OF(run_columns, table->runs, table->run_count),
                                             .brief_rows = table->run_count,
                                             .names_filtered = true,
                                             .look = run_look,
                                             .describe = describe_run});
    for (size_t run = 1; run < table->run_count; run++) {
        if (table->runs[run].reason) {
            report_add_note(report, "#%zu: %s.", run, table->runs[run].reason);
        }
    }
    gates_add_table(report, options->gates, options->gate_count);
    add_kernels(report, table);
    return report;
}

struct report *compare_runs_report(struct arena *arena, const struct comparison *comparison,
                                   const struct compare_options *options)
{
    const char *names[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct scope *scope = comparison->sides[side].scope;
        names[side] = scope->label ? scope->label : scope->trace->path ? scope->trace->path : side_letter(side);
    }
    struct run_table *table = run_table_create(arena, comparison->sides[SIDE_A].scope, names, SIDE_COUNT);
    run_table_set(table, SIDE_B, comparison);
    return run_table_report(table, options);
}
