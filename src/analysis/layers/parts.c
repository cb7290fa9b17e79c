/* Kernel time by the parts of the model, and by each part of each layer. */
#include "analysis/layers/layer_reports.h"
#include "base/sort.h"

struct part_row {
    int64_t layer;
    const char *name;
    int64_t count;
    int64_t total_ns;
    double share;
    int64_t median_ns;
    int64_t pass_ns;
    double ratio;
    enum model_part part;
    uint32_t opened_layer; /* as layers_kernels takes it */
    slice_id longest;
    bool is_slow;
};

typedef VECTOR(struct part_row) part_rows;

#define ROW(member) COLUMN_MEMBER(struct part_row, member)
#define PART_COLUMN                                                                             \
    {                                                                                           \
        .id = "part", .title = "Part", .flags = COLUMN_NAME | COLUMN_CATEGORY, ROW(name),       \
        .help = "attention, mlp, moe, norm, embedding, head, communication, optimizer or other" \
    }
#define COUNT_COLUMN                                                                      \
    {                                                                                     \
        .id = "count", .title = "Kernels", .unit = UNIT_COUNT, .priority = 2, ROW(count), \
        .help = "The number of kernels that ran"                                          \
    }
#define TOTAL_COLUMN                                                                                \
    {                                                                                               \
        .id = "total", .title = "Total", .unit = UNIT_NS, ROW(total_ns), .help = "Their total time" \
    }
#define SHARE_COLUMN(column_flags)                                                                  \
    {                                                                                               \
        .id = "share", .title = "Share", .unit = UNIT_PERCENT, .flags = (column_flags), ROW(share), \
        .help = "Its share of all kernel time in the range, including what the filter hides"        \
    }

static const struct column part_columns[] = {
    PART_COLUMN,
    COUNT_COLUMN,
    TOTAL_COLUMN,
    SHARE_COLUMN(COLUMN_BAR),
    {.id = "layer_median",
     .title = "Per layer pass",
     .unit = UNIT_NS,
     .priority = 1,
     ROW(median_ns),
     .help = "Its time in one pass through the median layer"},
};

static const struct column each_columns[] = {
    {.id = "layer",
     .title = "Layer",
     .unit = UNIT_ID,
     ROW(layer),
     .help = "The layer's index, from 0; unknown for work outside the layers"},
    PART_COLUMN,
    {.id = "per_pass",
     .title = "Per pass",
     .unit = UNIT_NS,
     .flags = COLUMN_BAR,
     ROW(pass_ns),
     .help = "Its time in one pass through the layer"},
    {.id = "of_median",
     .title = "÷ median",
     .unit = UNIT_RATIO,
     .priority = 1,
     ROW(ratio),
     .help = "Its time per pass divided by the median of that part over all layers"},
    COUNT_COLUMN,
    TOTAL_COLUMN,
    SHARE_COLUMN(COLUMN_HIDDEN),
    {.id = "slow",
     .title = "Slow",
     .flags = COLUMN_HIDDEN,
     ROW(is_slow),
     .help = "Whether it makes its layer slower than the other layers"},
};

static const struct column_set part_column_set = {"layers", part_columns, COUNT_OF(part_columns)};
static const struct column_set each_column_set = {"parts of each layer", each_columns, COUNT_OF(each_columns)};

static struct row_look part_look(const struct table *table, size_t row)
{
    const struct part_row *own = TABLE_ROW(table, struct part_row, row);
    struct row_look look = layer_report_look(own->part);
    look.tone = own->is_slow ? TONE_BAD : TONE_PLAIN;
    look.interest = own->is_slow ? (double)own->total_ns : 0;
    return look;
}

static void describe_part(const struct table *table, size_t row, struct buffer *lines)
{
    const struct trace *trace = ((const struct scope *)table->context)->trace;
    const slice_id longest = TABLE_ROW(table, struct part_row, row)->longest;
    if (longest != NO_INDEX) {
        buffer_format(lines, "longest kernel: %s, %s", slice_short_name(trace, longest),
                      format_duration(slice_duration(trace, longest)).text);
    }
}

static struct report *open_part(const struct table *table, size_t row, struct arena *arena)
{
    const struct part_row *own = TABLE_ROW(table, struct part_row, row);
    return layer_report_open(arena, table->context, own->part, own->opened_layer);
}

static int compare_totals(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct part_row *)b)->total_ns, ((const struct part_row *)a)->total_ns);
}

static void add_rows(struct arena *arena, part_rows *rows, const struct layer_times *times,
                     const struct layer_time *time, uint32_t layer)
{
    for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
        const struct part_time *own = &time->parts[part];
        const int64_t median_ns = times->median.parts[part].pass_ns;
        if (own->count > 0) {
            VECTOR_PUSH(
                arena, rows,
                (struct part_row){
                    .layer = layer < NO_LAYER ? (int64_t)layer : UNKNOWN,
                    .name = model_part_name(part),
                    .count = own->count,
                    .total_ns = own->total_ns,
                    .share = percent_of(own->total_ns, times->whole_ns),
                    .median_ns = median_ns > 0 ? median_ns : UNKNOWN,
                    .pass_ns = layer < NO_LAYER ? own->pass_ns : UNKNOWN,
                    .ratio = median_ns > 0 && layer < NO_LAYER ? (double)own->pass_ns / (double)median_ns : (double)NAN,
                    .part = part,
                    .opened_layer = layer,
                    .longest = own->longest,
                    .is_slow = time->is_slow && time->slowest_part == part,
                });
        }
    }
}

static void add_table(struct report *report, const struct scope *scope, const struct column_set *set, part_rows rows,
                      const char *sorted_by)
{
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 .columns = set->columns,
                                 .column_count = set->count,
                                 .rows = rows.items,
                                 .row_size = sizeof(*rows.items),
                                 .row_count = rows.count,
                                 .context = scope,
                                 .sorted_by = sorted_by,
                                 .empty_reason = layer_report_empty_reason(scope),
                                 .names_filtered = true,
                                 .look = part_look,
                                 PLACE_AT_SLICE(scope->trace, struct part_row, longest),
                                 .describe = describe_part,
                                 .open = open_part,
                             });
}

static void add_chart(struct report *report, const struct layer_times *times)
{
    const uint32_t count = times->map->layer_count;
    if (times->median.all.pass_ns <= 0) {
        return;
    }
    struct chart_point *points = ARENA_ARRAY(report->arena, struct chart_point, count);
    for (uint32_t layer = 0; layer < count; layer++) {
        points[layer] = (struct chart_point){
            .x = layer, .y = (double)times->layers[layer].all.pass_ns, .marked = times->layers[layer].is_slow};
    }
    report_add_chart(
        report,
        &(struct chart){
            .id = "by_layer",
            .title = "By layer, per pass",
            .caption = arena_format(report->arena, "median %s%s", format_duration(times->median.all.pass_ns).text,
                                    times->has_partial_pass ? " · a partial pass counts only in the totals" : ""),
            .kind = CHART_COLUMNS,
            .x_unit = UNIT_ID,
            .y_unit = UNIT_NS,
            .series = reporting_series(report->arena, points, count),
            .series_count = 1,
            .compact = true,
        })
        ->audience = FOR_PEOPLE;
}

static struct report *run_parts(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct layer_times *times = measure_layers(scope);
    struct report *report = layer_report_create(arena, scope, "Layers");
    add_chart(report, times);
    layer_report_add_slow_layers(report, times);
    part_rows rows = {0};
    add_rows(arena, &rows, times, &times->sum, NO_INDEX);
    sort_items(arena, rows.items, rows.count, sizeof(*rows.items), compare_totals, NULL);
    add_table(report, scope, &part_column_set, rows, "-total");
    return report;
}

static struct report *run_each(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct layer_times *times = measure_layers(scope);
    struct report *report = layer_report_create(arena, scope, "The parts of each layer");
    layer_report_add_slow_layers(report, times);
    part_rows rows = {0};
    for (uint32_t layer = 0; layer <= times->map->layer_count; layer++) {
        const size_t first = rows.count;
        add_rows(arena, &rows, times, &times->layers[layer], layer < times->map->layer_count ? layer : NO_LAYER);
        if (rows.count > first) {
            sort_items(arena, rows.items + first, rows.count - first, sizeof(*rows.items), compare_totals, NULL);
        }
    }
    add_table(report, scope, &each_column_set, rows, NULL);
    return report;
}

const struct analysis layers_analysis = {.run = run_parts, .column_sets = COLUMN_SETS(&part_column_set)};
const struct analysis each_layer_analysis = {.run = run_each, .column_sets = COLUMN_SETS(&each_column_set)};
