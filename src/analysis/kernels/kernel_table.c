#include "analysis/kernels/kernel_table.h"

#include "analysis/detail_cells.h"
#include "analysis/kernels/drill.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "layers/layers.h"
#include "measure/counters/counters.h"

/* With more metrics than this, they would bury the other columns. */
enum { MOST_METRICS_SHOWN = 12, METRIC_PRIORITY = 9 };

#define ROW(member) COLUMN_MEMBER(struct kernel_group, member)

static struct cell tensor_cores_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const enum tensor_core_use use = TABLE_ROW(table, struct kernel_group, row)->tensor_cores;
    return use == TENSOR_CORES_UNKNOWN ? cell_unknown() : cell_flag(use == TENSOR_CORES_USED);
}

/* The column's argument is a DETAIL_ bit. */
static struct cell launch_value(const struct table *table, const struct column *column, size_t row)
{
    const struct kernel_group *kernel = TABLE_ROW(table, struct kernel_group, row);
    const uint32_t parameter = (uint32_t)column->argument;
    return kernel->launch ? cell_estimated(detail_launch_cell(kernel->launch, parameter), kernel->varying & parameter)
                          : cell_unknown();
}

static const struct column kernel_columns[] = {
    {.id = "short_name",
     .title = "Kernel",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(short_name),
     .help = "A short name that says what it does, and is unique in the trace"},
    {.id = "name",
     .title = "Whole name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     ROW(name),
     .help = "The full name, as it is in the file"},
    {.id = "demangled_name",
     .title = "Demangled",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     ROW(demangled_name),
     .help = "The whole name, demangled"},
    {.id = "class",
     .title = "Class",
     .flags = COLUMN_CATEGORY,
     .priority = 4,
     ROW(class_name),
     .help = "The kind of work: gemm, attention, copy and so on"},
    {.id = "count", .title = "Calls", .unit = UNIT_COUNT, .priority = 1, ROW(count), .help = "How often it ran"},
    {.id = "total", .title = "Total", .unit = UNIT_NS, ROW(total_ns), .help = "The total time of all calls"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Its share of all kernel time in the range, including what the filter hides"},
    {.id = "mean", .title = "Mean", .unit = UNIT_NS, .priority = 2, ROW(mean_ns), .help = "Mean time of a call"},
    {.id = "median",
     .title = "Median",
     .unit = UNIT_NS,
     .priority = 6,
     ROW(median_ns),
     .help = "Median time of a call"},
    {.id = "p95",
     .title = "p95",
     .unit = UNIT_NS,
     .priority = 6,
     ROW(p95_ns),
     .help = "95% of the calls took at most this long"},
    {.id = "min", .title = "Min", .unit = UNIT_NS, .priority = 8, ROW(min_ns), .help = "The shortest call"},
    {.id = "max", .title = "Max", .unit = UNIT_NS, .priority = 7, ROW(max_ns), .help = "The longest call"},
    {.id = "op",
     .title = "Op",
     .flags = COLUMN_FLEXIBLE,
     .priority = 5,
     ROW(op),
     .help = "The op that launched most of its time"},
    {.id = "op_count",
     .title = "Ops",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     ROW(op_count),
     .help = "The number of different ops that launched it"},
    {.id = "program",
     .title = "Program",
     .flags = COLUMN_FLEXIBLE,
     .priority = 8,
     ROW(program),
     .help = "The program of an HLO op"},
    {.id = "grid",
     .title = "Grid",
     .priority = 10,
     .value = launch_value,
     .argument = DETAIL_GRID,
     .help = "Blocks in x, y and z. If calls differ, ~ marks the value of the longest call"},
    {.id = "block",
     .title = "Block",
     .priority = 10,
     .value = launch_value,
     .argument = DETAIL_BLOCK,
     .help = "Threads per block in x, y and z; ~ if calls differ"},
    {.id = "registers",
     .title = "Regs",
     .unit = UNIT_COUNT,
     .priority = 11,
     .value = launch_value,
     .argument = DETAIL_REGISTERS,
     .help = "Registers per thread"},
    {.id = "shared_memory",
     .title = "Shared",
     .unit = UNIT_BYTES,
     .priority = 11,
     .value = launch_value,
     .argument = DETAIL_SHARED_BYTES,
     .help = "Shared memory per block, static and dynamic"},
    {.id = "occupancy",
     .title = "Occup.",
     .unit = UNIT_PERCENT,
     .priority = 9,
     ROW(occupancy),
     .help = "Occupancy as the profiler gives it, weighted by time"},
    {.id = "compute_throughput",
     .title = "Compute",
     .unit = UNIT_PERCENT,
     .priority = 3,
     ROW(compute_throughput),
     .help = "Measured share of peak compute throughput, weighted by time"},
    {.id = "memory_throughput",
     .title = "Memory",
     .unit = UNIT_PERCENT,
     .priority = 3,
     ROW(memory_throughput),
     .help = "Measured share of peak memory throughput, weighted by time"},
    {.id = "tensor_cores",
     .title = "Tensor",
     .priority = 12,
     .value = tensor_cores_value,
     .help = "Whether it uses tensor or matrix cores, as far as its name tells"},
    {.id = "flop_rate",
     .title = "FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 9,
     ROW(rates.gflops),
     .help = "Measured floating-point operations per second"},
    {.id = "memory_bandwidth",
     .title = "Mem BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 9,
     ROW(rates.gib_per_second),
     .help = "Measured memory bandwidth"},
    {.id = "intensity",
     .title = "FLOP/B",
     .unit = UNIT_FLOPS_PER_BYTE,
     .flags = COLUMN_HIDDEN,
     ROW(rates.intensity),
     .help = "Arithmetic intensity: measured operations per byte"},
    {.id = "op_source",
     .title = "Op source",
     .flags = COLUMN_HIDDEN | COLUMN_AFTER_ESTIMATES,
     ROW(op_source),
     .help = "Whether that op was recorded here, or taken from the graph's capture"},
    {.id = "fused_ops",
     .title = "Fused ops",
     .flags = COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     ROW(fused_ops),
     .help = "The ops that torch.compile fused into it"},
};

const struct column_set kernel_column_set = {"kernels", kernel_columns, COUNT_OF(kernel_columns)};

static struct cell metric_value(const struct table *table, const struct column *column, size_t row)
{
    const struct kernel_group *kernel = TABLE_ROW(table, struct kernel_group, row);
    size_t low = 0;
    BISECT(low, kernel->metric_count, kernel->metrics[middle].column < column->argument);
    const bool found = low < kernel->metric_count && kernel->metrics[low].column == column->argument;
    return found ? cell_real(kernel->metrics[low].value) : cell_unknown();
}

static const char *name_title(const struct kernel_groups *rows)
{
    static const char *const titles[] = {
        [KERNELS_BY_CLASS] = "Class",   [KERNELS_BY_OP] = "Launching op", [KERNELS_BY_SCOPE] = "Scope",
        [KERNELS_BY_DEVICE] = "Device", [KERNELS_BY_PART] = "Part",       [KERNELS_BY_LAYER] = "Layer"};
    const enum kernel_basis basis = rows->scope->trace->basis;
    if (!kernel_grouping_is_by_kernel(rows->grouping)) {
        return titles[rows->grouping];
    }
    return basis == BASIS_GPU_KERNELS ? "Kernel" : basis == BASIS_HLO_OPS ? "HLO op" : "Name";
}

static const struct column *columns_of(struct arena *arena, const struct kernel_groups *rows, size_t *count)
{
    const size_t fixed = COUNT_OF(kernel_columns);
    struct column *columns = reporting_copy_columns(arena, &kernel_column_set, rows->metric_names.count);
    reporting_column(columns, fixed, "short_name")->title = name_title(rows);
    if (rows->grouping == KERNELS_BY_CLASS) {
        reporting_column(columns, fixed, "class")->flags |= COLUMN_HIDDEN;
    } else if (rows->grouping == KERNELS_BY_LAUNCH) {
        reporting_column(columns, fixed, "grid")->priority = 1;
        reporting_column(columns, fixed, "block")->priority = 1;
    }
    *count = fixed;
    for (size_t index = 0; index < rows->metric_names.count; index++) {
        const char *name = trace_text(rows->scope->trace, rows->metric_names.items[index]);
        if (figure_key_is_unlisted(name)) {
            continue;
        }
        columns[(*count)++] = (struct column){
            .id = arena_format(arena, "metric.%s", name),
            .title = name,
            .help = "A hardware counter: its mean over the calls",
            .value = metric_value,
            .argument = index,
            .unit = UNIT_NUMBER,
            .priority = METRIC_PRIORITY,
        };
    }
    for (size_t index = fixed; index<*count && * count - fixed> MOST_METRICS_SHOWN; index++) {
        columns[index].flags = COLUMN_HIDDEN;
    }
    return columns;
}

static struct row_look kernel_look(const struct table *table, size_t row)
{
    const struct kernel_group *kernel = TABLE_ROW(table, struct kernel_group, row);
    return (struct row_look){.has_class = kernel->class_name != NULL, .kernel_class = kernel->kernel_class};
}

static struct row_events kernel_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct kernel_groups *rows = table->context;
    const struct kernel_group *kernel = &rows->items[row];
    const struct trace *trace = rows->scope->trace;
    struct row_events events = {rows->scope, kernel->short_name, kernel->calls, .value = kernel->name};
    if (rows->grouping == KERNELS_BY_CLASS || rows->grouping == KERNELS_BY_PART) {
        events.field = rows->grouping == KERNELS_BY_CLASS ? "class" : "part";
    } else if (rows->grouping == KERNELS_BY_LAYER && kernel->calls.count > 0) {
        const uint16_t layer = model_place_of(model_map_of(trace), kernel->calls.items[0]).layer;
        events.field = "layer";
        events.value = layer == NO_LAYER ? NULL : arena_format(arena, "%u", layer);
    } else if (rows->grouping == KERNELS_BY_OP || rows->grouping == KERNELS_BY_SCOPE) {
        events.field = rows->grouping == KERNELS_BY_OP ? "op" : "under";
    } else if (rows->grouping == KERNELS_BY_DEVICE && kernel->calls.count > 0) {
        const uint32_t device = slice_device(trace, kernel->calls.items[0]);
        events.field = "device";
        events.value = device == NO_INDEX ? NULL : trace->devices[device].label;
    }
    return events;
}

static void prefer_measured(double *shown, double measured)
{
    *shown = isnan(measured) ? *shown : measured;
}

/* For kernels whose calls have no counters themselves: those of a file of summaries, and those that a donor knows. */
static void take_counters(struct arena *arena, struct kernel_groups *rows)
{
    const struct trace *trace = rows->scope->trace;
    if (!trace_has_counters(trace) || (trace->donor_count == 0 && trace->kernels.count > 0)) {
        return;
    }
    struct arena *scratch = arena_create(arena);
    for (size_t index = 0; index < rows->count; index++) {
        job_check_every(index);
        struct kernel_group *kernel = &rows->items[index];
        const struct kernel_counters *counters = kernel_counters_of(scratch, rows, kernel);
        if (counters) {
            prefer_measured(&kernel->occupancy, counters->figures.of[FIGURE_OCCUPANCY]);
            prefer_measured(&kernel->compute_throughput, counters->figures.of[FIGURE_COMPUTE]);
            prefer_measured(&kernel->memory_throughput, counters->figures.of[FIGURE_MEMORY]);
        }
        arena_clear(scratch);
    }
    arena_destroy(scratch);
}

struct table kernel_table_create(struct arena *arena, struct kernel_groups *rows)
{
    if (kernel_grouping_is_by_kernel(rows->grouping)) {
        take_counters(arena, rows);
    }
    size_t column_count;
    const struct column *columns = columns_of(arena, rows, &column_count);
    return (struct table){
        .id = "rows",
        .columns = columns,
        .column_count = column_count,
        .rows = rows->items,
        .row_size = sizeof(*rows->items),
        .row_count = rows->count,
        .context = rows,
        .sorted_by = "-total",
        .names_filtered = true,
        .look = kernel_look,
        PLACE_AT_SLICE(rows->scope->trace, struct kernel_group, longest),
        .describe = kernel_row_describe,
        .open = kernel_row_open,
        .events = kernel_events,
    };
}
