#include "analysis/counters/record_tables.h"

#include "analysis/counters/kernel_page.h"
#include "analysis/reporting.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "names/counters.h"

#include <inttypes.h>

enum { BRIEF_HOT_SPOTS = 8 };

/* These tables' rows have names of their own, which a name term should find as well as the kernel's. */
static const struct scope *scope_without_names(struct arena *arena, const struct scope *scope)
{
    if (!scope->filter) {
        return scope;
    }
    struct scope *whole = scope_copy(arena, scope);
    whole->name_bits = NULL;
    whole->filter = scope->trace->kernels.count > 0 ? scope->filter : NULL;
    return whole;
}

static struct report *report_of(struct arena *arena, const char *title, struct table *table,
                                struct counter_rows kernels)
{
    struct report *report = report_create(arena, title);
    table->id = "rows";
    reporting_hide_column_if(arena, table, "short_name", kernels.count == 1);
    report_add_table(report, table);
    return report;
}

static const char *empty_reason(struct arena *arena, const struct scope *scope, struct counter_rows kernels,
                                const char *what, enum counter_topic topic)
{
    if (kernels.count == 0) {
        return counter_rows_empty_reason(scope);
    }
    const char *option = names_collecting_option(kernel_profiler(kernels.items[0].kernel), topic);
    return option ? arena_format(arena, "The file holds no %s. Record with: %s PROGRAM", what, option)
                  : arena_format(arena, "This profiler's counters come with no %s.", what);
}

struct metric_row {
    const struct counter_row *kernel;
    const char *metric;
    struct cell value;
    const char *unit;
};

static const struct column metric_columns[] = {
    KERNEL_NAME_COLUMNS(1),
    {.id = "metric",
     .title = "Metric",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct metric_row, metric),
     .help = "The vendor's name for it"},
    {.id = "value",
     .title = "Value",
     .unit = UNIT_NUMBER,
     COLUMN_MEMBER(struct metric_row, value),
     .help = "The mean per launch; shares and ratios are weighted by time"},
    {.id = "unit",
     .title = "Unit",
     COLUMN_MEMBER(struct metric_row, unit),
     .help = "The unit, if the metric's name shows it"},
};

static void describe_metric(const struct table *table, size_t row, struct buffer *lines)
{
    const struct metric_row *metric = TABLE_ROW(table, struct metric_row, row);
    buffer_format(lines, "%s = ", metric->metric);
    cell_append_text(lines, metric->value, metric->value.type == CELL_INTEGER ? UNIT_COUNT : UNIT_NUMBER, 0);
    buffer_format(lines, " %s\n%s", metric->unit ? metric->unit : "", metric->kernel->kernel->group->demangled_name);
}

static struct cell metric_cell(const struct recorded_metric *metric)
{
    const bool whole = fabs(metric->value) < 1e15 && metric->value == round(metric->value);
    return metric->text ? cell_text(metric->text)
           : whole      ? cell_integer((int64_t)metric->value)
                        : cell_real(metric->value);
}

static struct report *run_metrics(struct arena *arena, const struct scope *scope,
                                  const struct analysis_options *options)
{
    (void)options;
    scope = scope_without_names(arena, scope);
    const struct counter_rows kernels = counter_rows_of(arena, scope);
    VECTOR(struct metric_row) rows = {0};
    for (size_t index = 0; index < kernels.count; index++) {
        const recorded_metrics metrics = kernel_metrics(arena, kernels.items[index].kernel);
        for (size_t at = 0; at < metrics.count; at++) {
            const struct recorded_metric *metric = &metrics.items[at];
            VECTOR_PUSH(arena, &rows,
                        (struct metric_row){&kernels.items[index], metric->name, metric_cell(metric), metric->unit});
        }
        arena_release(arena, metrics.items);
    }
    struct table table = {TABLE_OF(metric_columns, rows.items, rows.count), .describe = describe_metric,
                          .empty_reason = empty_reason(arena, scope, kernels, "metrics", TOPIC_THROUGHPUT)};
    return report_of(arena, "Metrics", &table, kernels);
}

static const struct column_set metric_column_set = {"counters.metrics", metric_columns, COUNT_OF(metric_columns)};
const struct analysis counter_metrics_analysis = {.run = run_metrics, .column_sets = COLUMN_SETS(&metric_column_set)};

struct advice_row {
    const struct counter_row *kernel;
    const char *rule;
    const char *message;
    struct cell speedup;
    const char *speedup_of;
};

static const struct column advice_columns[] = {
    KERNEL_NAME_COLUMNS(0),
    {.id = "rule",
     .title = "Rule",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct advice_row, rule),
     .help = "The profiler's rule"},
    {.id = "speedup",
     .title = "Speedup",
     .unit = UNIT_PERCENT,
     COLUMN_MEMBER(struct advice_row, speedup),
     .help = "The profiler's estimate of what a fix would gain"},
    {.id = "speedup_of",
     .title = "Of",
     .priority = 1,
     COLUMN_MEMBER(struct advice_row, speedup_of),
     .help = "What the speedup applies to: the kernel's time, or the efficiency of one unit"},
    {.id = "message",
     .title = "Message",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     COLUMN_MEMBER(struct advice_row, message),
     .help = "The advice itself"},
};

static void describe_advice(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, TABLE_ROW(table, struct advice_row, row)->message);
}

static struct report *open_advice(const struct table *table, size_t row, struct arena *arena)
{
    const struct advice_row *advice = TABLE_ROW(table, struct advice_row, row);
    struct report *report = report_create(arena, advice->kernel->short_name);
    report_add_text(report, "message", advice->rule, advice->message);
    return report;
}

static struct report *run_advice(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    scope = scope_without_names(arena, scope);
    const struct counter_rows kernels = counter_rows_of(arena, scope);
    VECTOR(struct advice_row) rows = {0};
    for (size_t index = 0; index < kernels.count; index++) {
        const recorded_advice_list advice = kernel_advice(arena, kernels.items[index].kernel, false);
        for (size_t at = 0; at < advice.count; at++) {
            const struct recorded_advice *item = &advice.items[at];
            const char *of = isnan(item->speedup_percent) ? NULL : item->is_of_one_unit ? "one unit" : "time";
            VECTOR_PUSH(arena, &rows,
                        (struct advice_row){&kernels.items[index], item->rule, item->message,
                                            cell_estimated(cell_real(item->speedup_percent), true), of});
        }
    }
    struct table table = {TABLE_OF(advice_columns, rows.items, rows.count), .described = true,
                          .describe = describe_advice, .open = open_advice,
                          .empty_reason = empty_reason(arena, scope, kernels, "advice", TOPIC_ADVICE)};
    return report_of(arena, "The profiler's own advice", &table, kernels);
}

static const struct column_set advice_column_set = {"counters.advice", advice_columns, COUNT_OF(advice_columns)};
const struct analysis counter_advice_analysis = {.run = run_advice, .column_sets = COLUMN_SETS(&advice_column_set)};

struct spot_row {
    const struct counter_row *kernel;
    const char *address;
    const char *file;
    const char *file_name;
    int64_t line;
    const char *text;
    int64_t samples;
    double share;
};

typedef VECTOR(struct spot_row) spot_rows;

static const struct column spot_columns[] = {
    KERNEL_NAME_COLUMNS(1),
    {.id = "samples",
     .title = "Samples",
     .unit = UNIT_COUNT,
     .priority = 2,
     COLUMN_MEMBER(struct spot_row, samples),
     .help = "How often a warp was sampled at this place, over all launches"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     COLUMN_MEMBER(struct spot_row, share),
     .help = "Its share of the kernel's samples"},
    {.id = "address",
     .title = "Address",
     .priority = 4,
     COLUMN_MEMBER(struct spot_row, address),
     .help = "The instruction's address; for a line, that of its most sampled instruction"},
    {.id = "file",
     .title = "Path",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     COLUMN_MEMBER(struct spot_row, file),
     .help = "The source file, as it was compiled"},
    {.id = "file_name",
     .title = "File",
     .flags = COLUMN_FLEXIBLE,
     .priority = 3,
     COLUMN_MEMBER(struct spot_row, file_name),
     .help = "The source file's name, without its directory"},
    {.id = "line",
     .title = "Line",
     .unit = UNIT_ID,
     COLUMN_MEMBER(struct spot_row, line),
     .help = "The line in that file"},
    {.id = "text",
     .title = "Source",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct spot_row, text),
     .help = "The line's text, where the report holds the source"},
};

static void add_spots(struct arena *arena, spot_rows *rows, const struct counter_row *kernel, struct hot_spots spots)
{
    for (size_t index = 0; index < spots.count; index++) {
        const struct hot_spot *spot = &spots.items[index];
        VECTOR_PUSH(arena, rows,
                    (struct spot_row){kernel, arena_format(arena, "0x%" PRIx64, spot->address), spot->file,
                                      spot->file ? bytes_after_last(bytes_of(spot->file), '/').data : NULL, spot->line,
                                      spot->text, spot->samples, percent_of(spot->samples, spots.samples)});
    }
}

static void describe_spot(const struct table *table, size_t row, struct buffer *lines)
{
    const struct spot_row *spot = TABLE_ROW(table, struct spot_row, row);
    if (spot->file) {
        buffer_format(lines, "%s:%" PRId64 " at %s\n%s", spot->file_name, spot->line, spot->address,
                      spot->text ? spot->text : spot->file);
    } else {
        buffer_format(lines, "%s has no source line", spot->address);
    }
}

static struct report *open_spot(const struct table *table, size_t row, struct arena *arena)
{
    return kernel_page(arena, TABLE_ROW(table, struct spot_row, row)->kernel);
}

struct table hot_spot_table_create(struct arena *arena, const struct counter_row *kernel, struct hot_spots spots)
{
    spot_rows rows = {0};
    add_spots(arena, &rows, kernel, spots);
    const bool has_lines = spots.samples_without_line < spots.samples;
    bool one_file = true;
    size_t kept = 0;
    for (size_t index = 0; index < rows.count; index++) {
        if (rows.items[index].file || !has_lines) {
            rows.items[kept++] = rows.items[index];
            one_file = one_file && rows.items[index].file == rows.items[0].file;
        }
    }
    const char *title = !has_lines ? "Hottest instructions"
                        : one_file ? arena_format(arena, "Hottest source lines of %s", rows.items[0].file_name)
                                   : "Hottest source lines";
    struct table table = {.id = "source",
                          .title = title,
                          TABLE_OF(spot_columns, rows.items, kept),
                          .sorted_by = "-samples",
                          .brief_rows = BRIEF_HOT_SPOTS,
                          .names_filtered = true,
                          .describe = describe_spot};
    reporting_hide_column_if(arena, &table, "short_name", true);
    reporting_hide_column_if(arena, &table, "address", has_lines);
    reporting_hide_column_if(arena, &table, "file_name", one_file);
    return table;
}

static const char *const spot_groupings[] = {"instruction", "line", NULL};

static const char *const *groupings_of_spots(const struct trace *trace)
{
    (void)trace;
    return spot_groupings;
}

static struct report *run_source(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const bool by_line = reporting_find_grouping(spot_groupings, options->group_by) > 0;
    scope = scope_without_names(arena, scope);
    const struct counter_rows kernels = counter_rows_of(arena, scope);
    spot_rows rows = {0};
    for (size_t index = 0; index < kernels.count; index++) {
        add_spots(arena, &rows, &kernels.items[index], kernel_hot_spots(arena, kernels.items[index].kernel, by_line));
    }
    SORT_BY(arena, rows.items, rows.count, FALLING(samples));
    struct table table = {TABLE_OF(spot_columns, rows.items, rows.count), .sorted_by = "-samples",
                          .describe = describe_spot, .open = open_spot,
                          .empty_reason = empty_reason(arena, scope, kernels, "samples", TOPIC_SAMPLES)};
    return report_of(arena, "Samples", &table, kernels);
}

static const struct column_set spot_column_set = {"counters.source", spot_columns, COUNT_OF(spot_columns)};
const struct analysis counter_source_analysis = {
    .run = run_source, .groupings = groupings_of_spots, .column_sets = COLUMN_SETS(&spot_column_set)};
