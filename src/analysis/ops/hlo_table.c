#include "analysis/ops/hlo_rows.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"

enum { LOW_PRIORITY = 17, FIRST_ROWS = 20 };

#define ROW(member) COLUMN_MEMBER(struct hlo_row, member)

/* The columns that ops and their groups share. */
#define RANK_COLUMN                                                                                            \
    {                                                                                                          \
        .id = "rank", .title = "#", .unit = UNIT_ID, .priority = 7, ROW(rank), .help = "Its rank by self time" \
    }
#define OCCURRENCES_COLUMN                                                                          \
    {                                                                                               \
        .id = "occurrences", .title = "Count", .unit = UNIT_COUNT, .priority = 2, ROW(occurrences), \
        .help = "How often it ran on all devices; on a GPU, each of its kernels counts once"        \
    }
#define SELF_COLUMN                                                   \
    {                                                                 \
        .id = "self", .title = "Self", .unit = UNIT_NS, ROW(self_ns), \
        .help = "Its time minus that of the ops inside it"            \
    }
#define SHARE_COLUMN                                                                            \
    {                                                                                           \
        .id = "share", .title = "Share", .unit = UNIT_PERCENT, .flags = COLUMN_BAR, ROW(share), \
        .help = "Its self time as a share of device time, including idle time"                  \
    }
#define CUMULATIVE_COLUMN                                                                                        \
    {                                                                                                            \
        .id = "cumulative_share", .title = "Cumul.", .unit = UNIT_PERCENT, .priority = 6, ROW(cumulative_share), \
        .help = "Cumulative share: this row and all that rank above it"                                          \
    }
#define MODEL_RATE_COLUMN                                                                          \
    {                                                                                              \
        .id = "model_flop_rate", .title = "FLOP/s", .unit = UNIT_GFLOPS_PER_SECOND, .priority = 4, \
        ROW(rates.flop_rate), .help = "Model FLOPs per second of its total time"                   \
    }
#define BANDWIDTH_COLUMN                                                                         \
    {                                                                                            \
        .id = "memory_bandwidth", .title = "Mem BW", .unit = UNIT_GIB_PER_SECOND, .priority = 5, \
        ROW(rates.memory_bandwidth), .help = "Bytes accessed per second, in all memories"        \
    }
#define INTENSITY_COLUMN                                                                                         \
    {                                                                                                            \
        .id = "intensity", .title = "FLOP/B", .unit = UNIT_FLOPS_PER_BYTE, .priority = 10, ROW(rates.intensity), \
        .help = "Operational intensity: FLOPs per byte accessed"                                                 \
    }

static const struct column op_columns[] = {
    RANK_COLUMN,
    {.id = "name",
     .title = "Op",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The HLO instruction's name"},
    {.id = "category",
     .title = "Category",
     .flags = COLUMN_CATEGORY | COLUMN_FLEXIBLE,
     .priority = 1,
     ROW(category),
     .help = "XProf's HLO op category"},
    OCCURRENCES_COLUMN,
    SELF_COLUMN,
    SHARE_COLUMN,
    CUMULATIVE_COLUMN,
    {.id = "average_self",
     .title = "Avg self",
     .unit = UNIT_NS,
     .priority = 7,
     ROW(average_self_ns),
     .help = "Self time of one occurrence"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     .priority = 11,
     ROW(total_ns),
     .help = "Its time, including the ops inside it"},
    {.id = "average",
     .title = "Avg",
     .unit = UNIT_NS,
     .priority = 12,
     ROW(average_ns),
     .help = "Total time of one occurrence"},
    {.id = "dma_stall",
     .title = "DMA stall",
     .unit = UNIT_PERCENT,
     .priority = 13,
     ROW(dma_stall),
     .help = "The share of its total time stalled by DMA"},
    MODEL_RATE_COLUMN,
    {.id = "flop_rate",
     .title = "Norm. FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 15,
     ROW(flop_rate),
     .help = "FLOPs per second, scaled to bf16"},
    BANDWIDTH_COLUMN,
    {.id = "hbm_bandwidth",
     .title = "HBM BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 14,
     ROW(level_bandwidths[LEVEL_HBM]),
     .help = "HBM bytes read and written per second"},
    {.id = "cmem_read_bandwidth",
     .title = "CMEM read",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 16,
     ROW(level_bandwidths[LEVEL_CMEM_READ]),
     .help = "CMEM bytes read per second"},
    {.id = "cmem_write_bandwidth",
     .title = "CMEM write",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 16,
     ROW(level_bandwidths[LEVEL_CMEM_WRITE]),
     .help = "CMEM bytes written per second"},
    {.id = "vmem_read_bandwidth",
     .title = "VMEM read",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 16,
     ROW(level_bandwidths[LEVEL_VMEM_READ]),
     .help = "VMEM bytes read per second"},
    {.id = "vmem_write_bandwidth",
     .title = "VMEM write",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 16,
     ROW(level_bandwidths[LEVEL_VMEM_WRITE]),
     .help = "VMEM bytes written per second"},
    INTENSITY_COLUMN,
    {.id = "bound_by",
     .title = "Busiest",
     .priority = 3,
     ROW(bound.resource),
     .help = "The resource that it uses closest to its peak; it is the limit only if it comes near that peak"},
    {.id = "roof_share",
     .title = "Of peak",
     .unit = UNIT_PERCENT,
     .priority = 10,
     ROW(bound.share),
     .help = "The share of that resource's peak that it reaches"},
    {.id = "rematerialization",
     .title = "Remat",
     .priority = 9,
     ROW(rematerialization),
     .help = "Rematerialization: whether it recomputes a value to save memory"},
    {.id = "outside_compilation",
     .title = "Outside",
     .priority = 17,
     ROW(outside_compilation),
     .help = "Whether it exchanges data with code on the host"},
    {.id = "autotuned",
     .title = "Autotuned",
     .priority = 17,
     ROW(autotuned),
     .help = "Whether it was autotuned; no profile records this"},
    {.id = "program",
     .title = "Program",
     .flags = COLUMN_FLEXIBLE,
     .priority = 9,
     ROW(program),
     .help = "The name of its HLO module"},
    {.id = "program_id",
     .title = "Program id",
     .flags = COLUMN_NAME,
     .priority = 15,
     ROW(program_id),
     .help = "The id of its program, which changes with each compilation"},
    {.id = "framework_op",
     .title = "Framework op",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 8,
     ROW(framework_op),
     .help = "The op of JAX, TensorFlow or PyTorch that it comes from"},
    {.id = "source",
     .title = "Source",
     .flags = COLUMN_FLEXIBLE,
     .priority = 18,
     ROW(source),
     .help = "The file and line that it comes from"},
    {.id = "shape",
     .title = "Shape",
     .flags = COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     ROW(shape),
     .help = "The shape of its result"},
    {.id = "text",
     .title = "Text",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 19,
     ROW(text),
     .help = "The instruction as HLO text"},
    {.id = "flops",
     .title = "FLOPs",
     .unit = UNIT_FLOPS,
     .flags = COLUMN_HIDDEN | COLUMN_BARE_KEY,
     ROW(flops),
     .help = "Operations of all runs, scaled to bf16"},
    {.id = "model_flops",
     .title = "Model FLOPs",
     .unit = UNIT_FLOPS,
     .flags = COLUMN_HIDDEN | COLUMN_BARE_KEY,
     ROW(model_flops),
     .help = "Operations of all runs, not scaled for precision"},
    {.id = "bytes_accessed",
     .title = "Bytes",
     .unit = UNIT_BYTES,
     .flags = COLUMN_HIDDEN | COLUMN_BARE_KEY,
     ROW(bytes_accessed),
     .help = "Bytes accessed by all runs"},
    {.id = "total_ps",
     .title = "Total ps",
     .unit = UNIT_ID,
     .flags = COLUMN_DATA_ONLY,
     ROW(total_ps),
     .help = "Total time in picoseconds, as recorded"},
    {.id = "self_ps",
     .title = "Self ps",
     .unit = UNIT_ID,
     .flags = COLUMN_DATA_ONLY,
     ROW(self_ps),
     .help = "Self time in picoseconds, as recorded"},
};

static const struct column group_columns[] = {
    RANK_COLUMN,
    {.id = "name",
     .title = "Group",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The category, program, framework scope, repeated op or source line"},
    {.id = "op_count", .title = "Ops", .unit = UNIT_COUNT, .priority = 1, ROW(op_count), .help = "Distinct ops in it"},
    OCCURRENCES_COLUMN,
    SELF_COLUMN,
    SHARE_COLUMN,
    CUMULATIVE_COLUMN,
    {.id = "rematerialized",
     .title = "Remat",
     .unit = UNIT_NS,
     .priority = 3,
     ROW(rematerialized_ns),
     .help = "Self time of its rematerialized ops"},
    MODEL_RATE_COLUMN,
    BANDWIDTH_COLUMN,
    INTENSITY_COLUMN,
};

const struct column_set hlo_op_column_set = {"ops", op_columns, COUNT_OF(op_columns)};
const struct column_set hlo_group_column_set = {"op groups", group_columns, COUNT_OF(group_columns)};

static struct row_look hlo_look(const struct table *table, size_t row)
{
    const struct hlo_rows *rows = table->context;
    const uint32_t op = rows->items[row].op;
    return op == NO_INDEX
               ? (struct row_look){0}
               : (struct row_look){.has_class = true, .kernel_class = trace_hlo_op_class(rows->scope->trace, op)};
}

static struct row_events hlo_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct hlo_rows *rows = table->context;
    const struct hlo_row *chosen = &rows->items[row];
    const struct trace *trace = rows->scope->trace;
    bool *ops = ARENA_ARRAY(arena, bool, trace->hlo_op_count);
    if (chosen->op != NO_INDEX) {
        ops[chosen->op] = true;
    }
    for (size_t index = 0; chosen->op == NO_INDEX && index < rows->ops->count; index++) {
        ops[rows->ops->items[index].op] = rows->ops->items[index].group == chosen->group;
    }
    index_vector slices = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        /* A group sums self times, so the body of a loop is not in the loop's group. */
        if (slice_runs_hlo_op(trace, slice) && ops[slice_hlo_op(trace, slice)] && scope_has(rows->scope, slice) &&
            (chosen->op != NO_INDEX || slice_is_work(trace, slice))) {
            VECTOR_PUSH(arena, &slices, slice);
        }
    }
    return (struct row_events){
        rows->scope, chosen->name, {slices.items, slices.count}, chosen->op == NO_INDEX ? NULL : "name", chosen->name};
}

/* Programs reuse op names. The column that tells such rows apart, where they are among the first; else NULL. */
static const char *telling_column(const struct hlo_rows *rows)
{
    for (size_t index = 1; index < min_size(rows->count, FIRST_ROWS); index++) {
        for (size_t before = 0; before < index; before++) {
            if (rows->items[index].name == rows->items[before].name) {
                return rows->items[index].program == rows->items[before].program ? "shape" : "program";
            }
        }
    }
    return NULL;
}

struct table hlo_table_create(struct arena *arena, const struct hlo_rows *rows, enum hlo_grouping grouping)
{
    static const char *const titles[] = {[HLO_BY_OP] = "Op",
                                         [HLO_BY_CATEGORY] = "Category",
                                         [HLO_BY_PROGRAM] = "Program",
                                         [HLO_BY_SCOPE] = "Framework scope",
                                         [HLO_BY_REPEAT] = "Repeated op",
                                         [HLO_BY_SOURCE] = "Source line"};
    /* What the repeats of an op have in common, and what tells two such rows apart. */
    static const char *const repeat_ids[] = {"shape", "category", "source"};
    const struct column_set *set = grouping == HLO_BY_OP ? &hlo_op_column_set : &hlo_group_column_set;
    struct column *columns = reporting_copy_columns(arena, set, COUNT_OF(repeat_ids));
    size_t count = set->count;
    for (size_t i = 0; grouping == HLO_BY_REPEAT && i < COUNT_OF(repeat_ids); i++) {
        const struct table ops = {.columns = op_columns, .column_count = COUNT_OF(op_columns)};
        columns[count] = op_columns[table_find_column(&ops, bytes_of(repeat_ids[i]))];
        columns[count].flags = COLUMN_FLEXIBLE;
        columns[count++].priority = 1 + 2 * (uint32_t)i;
    }
    reporting_column(columns, set->count, "name")->title = titles[grouping];
    if (grouping == HLO_BY_SOURCE) {
        /* A path is cut at its end, which is the part that tells. */
        struct column *name = reporting_column(columns, set->count, "name");
        columns[count] = *name;
        columns[count].title = "Path";
        columns[count++].priority = LOW_PRIORITY;
        *name = (struct column){.id = "line",
                                .title = name->title,
                                .flags = name->flags,
                                ROW(source),
                                .help = "The file's name and the line"};
    }
    if (grouping == HLO_BY_OP && telling_column(rows)) {
        struct column *telling = reporting_column(columns, set->count, telling_column(rows));
        telling->flags &= ~(uint32_t)COLUMN_HIDDEN;
        telling->priority = 1;
        reporting_column(columns, set->count, "category")->priority = 4;
    }
    if (rows->rematerialized_ps == 0) {
        reporting_column(columns, set->count, grouping == HLO_BY_OP ? "rematerialization" : "rematerialized")
            ->priority = LOW_PRIORITY;
    }
    return (struct table){
        .id = "rows",
        .columns = columns,
        .column_count = count,
        .rows = rows->items,
        .row_size = sizeof(*rows->items),
        .row_count = rows->count,
        .context = rows,
        .sorted_by = "-self",
        .empty_reason = "No op matches the filter and the time range.",
        .names_filtered = true,
        .look = hlo_look,
        PLACE_AT_SLICE(rows->scope->trace, struct hlo_row, longest),
        .describe = hlo_row_describe,
        .open = hlo_row_open,
        .events = hlo_events,
    };
}
