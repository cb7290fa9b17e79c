/* The stack: a row for each layer, with its parts side by side. */
#include "analysis/layers/layer_reports.h"

struct layer_row {
    int64_t layer;
    int64_t pass_ns;
    int64_t total_ns;
    double share;
    double ratio;
    const char *slow_part;
    const struct layer_time *time;
};

#define ROW(member) COLUMN_MEMBER(struct layer_row, member)

static struct cell part_value(const struct table *table, const struct column *column, size_t row)
{
    const struct part_time *time = &TABLE_ROW(table, struct layer_row, row)->time->parts[column->argument];
    return cell_integer(time->count > 0 ? time->pass_ns : UNKNOWN);
}

#define PART(part, name, heading, rank)                                                                     \
    {                                                                                                       \
        .id = name "_per_pass", .title = heading, .unit = UNIT_NS, .priority = (rank), .value = part_value, \
        .argument = (part), .help = "The time of that part in one pass"                                     \
    }

static const struct column stack_columns[] = {
    {.id = "layer", .title = "Layer", .unit = UNIT_ID, ROW(layer), .help = "The layer's index, from 0"},
    {.id = "per_pass",
     .title = "Per pass",
     .unit = UNIT_NS,
     .flags = COLUMN_BAR,
     ROW(pass_ns),
     .help = "The time of its kernels in one pass, as a mean over the whole passes"},
    {.id = "of_median",
     .title = "÷ median",
     .unit = UNIT_RATIO,
     ROW(ratio),
     .help = "Its time per pass divided by the median layer's"},
    {.id = "slow_part",
     .title = "Slow in",
     .priority = 1,
     ROW(slow_part),
     .help = "If the layer is slower than the others, the part that adds the most time"},
    PART(MODEL_ATTENTION, "attention", "Attention", 1),
    PART(MODEL_MLP, "mlp", "MLP", 1),
    PART(MODEL_MOE, "moe", "MoE", 1),
    PART(MODEL_COMMUNICATION, "communication", "Comm.", 2),
    PART(MODEL_NORM, "norm", "Norm", 3),
    PART(MODEL_OTHER, "other", "Other", 4),
    {.id = "total",
     .title = "All passes",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     ROW(total_ns),
     .help = "The time of its kernels in all passes, including partial ones"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_HIDDEN,
     ROW(share),
     .help = "Its share of all kernel time in the range, including what the filter hides"},
};

static const struct column_set stack_column_set = {"stack of layers", stack_columns, COUNT_OF(stack_columns)};

static struct row_look layer_look(const struct table *table, size_t row)
{
    const struct layer_time *time = TABLE_ROW(table, struct layer_row, row)->time;
    return (struct row_look){.tone = time->is_slow ? TONE_BAD : TONE_PLAIN,
                             .interest = time->is_slow ? time->ratio : 0};
}

static struct place layer_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return place_of_slice(((const struct scope *)table->context)->trace,
                          TABLE_ROW(table, struct layer_row, row)->time->all.longest);
}

static struct report *open_layer(const struct table *table, size_t row, struct arena *arena)
{
    return layer_report_open(arena, table->context, MODEL_PART_COUNT,
                             (uint32_t)TABLE_ROW(table, struct layer_row, row)->layer);
}

static struct report *run_stack(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct layer_times *times = measure_layers(scope);
    struct report *report = layer_report_create(arena, scope, "Stack of layers");
    layer_report_add_slow_layers(report, times);
    VECTOR(struct layer_row) rows = {0};
    for (uint32_t layer = 0; layer < times->map->layer_count; layer++) {
        const struct layer_time *time = &times->layers[layer];
        if (time->all.count > 0) {
            VECTOR_PUSH(arena, &rows,
                        (struct layer_row){layer, time->all.pass_ns, time->all.total_ns,
                                           percent_of(time->all.total_ns, times->whole_ns), time->ratio,
                                           time->is_slow ? model_part_name(time->slowest_part) : NULL, time});
        }
    }
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(stack_columns, rows.items, rows.count),
                                 .context = scope,
                                 .sorted_by = "layer",
                                 .empty_reason = times->sum.all.count ? "No kernel here is in a layer."
                                                                      : layer_report_empty_reason(scope),
                                 .names_filtered = true,
                                 .look = layer_look,
                                 .place = layer_place,
                                 .open = open_layer,
                             });
    return report;
}

const struct analysis layer_stack_analysis = {.run = run_stack, .column_sets = COLUMN_SETS(&stack_column_set)};
