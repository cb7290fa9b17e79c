#include "analysis/counters/counter_table.h"

#include "analysis/counters/kernel_page.h"
#include "analysis/counters/wording.h"
#include "analysis/reporting.h"

static const struct kernel_counters *kernel_at(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct counter_row, row)->kernel;
}

static struct cell figure_value(const struct table *table, const struct column *column, size_t row)
{
    const double value = kernel_at(table, row)->figures.of[column->argument];
    return column->unit == UNIT_COUNT ? cell_integer(round_to_i64(value)) : cell_real(value);
}

static struct cell name_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(kernel_at(table, row)->group->name);
}

static struct cell time_value(const struct table *table, const struct column *column, size_t row)
{
    const struct kernel_group *group = kernel_at(table, row)->group;
    if (column->argument == offsetof(struct kernel_group, mean_ns)) {
        return cell_real(group->mean_ns);
    }
    return cell_integer(column->unit == UNIT_COUNT ? group->count : group->total_ns);
}

static struct cell bound_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(bound_name(figures_bound(&kernel_at(table, row)->figures)));
}

static struct cell limit_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    static const char *const names[FIGURE_COUNT + 1] = {
        [FIGURE_ROOM_BY_REGISTERS] = "registers", [FIGURE_ROOM_BY_SHARED] = "shared_memory",
        [FIGURE_ROOM_BY_WARPS] = "warps",         [FIGURE_ROOM_BY_BLOCKS] = "blocks",
        [FIGURE_ROOM_BY_BARRIERS] = "barriers",
    };
    const struct kernel_counters *kernel = kernel_at(table, row);
    return cell_text(names[figures_occupancy_limit(&kernel->figures)]);
}

static struct cell stall_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct kernel_counters *kernel = kernel_at(table, row);
    return cell_text(kernel->stall_count > 0 ? kernel->stalls[0].reason : NULL);
}

static struct cell unit_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(unit_short_name(figures_busiest_unit(&kernel_at(table, row)->figures)));
}

#define FIGURE(name) .value = figure_value, .argument = FIGURE_##name
#define GROUP(member) .value = time_value, .argument = offsetof(struct kernel_group, member)

/* clang-format off */
static const struct column columns[] = {
    {.id = "short_name", .title = "Kernel", .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct counter_row, short_name), .help = "A short name that says what it does, and is unique in the trace"},
    {.id = "name", .title = "Whole name", .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN, .value = name_value,
     .help = "The full name, as it is in the file"},
    {.id = "count", .title = "Calls", .unit = UNIT_COUNT, .priority = 5, GROUP(count), .help = "How often it ran"},
    {.id = "total", .title = "Total", .unit = UNIT_NS, .priority = 10, GROUP(total_ns), .help = "The total time of all calls"},
    {.id = "mean", .title = "Mean", .unit = UNIT_NS, GROUP(mean_ns), .help = "Mean time of a call"},
    {.id = "bound_by", .title = "Bound by", .priority = 1, .flags = COLUMN_CATEGORY, .value = bound_value,
     .help = "compute or memory, whichever is busier; latency when both are under 60%"},
    {.id = "compute_throughput", .title = "Compute", .unit = UNIT_PERCENT, FIGURE(COMPUTE),
     .help = "Utilization of the busiest compute unit, as a share of its peak"},
    {.id = "memory_throughput", .title = "Memory", .unit = UNIT_PERCENT, FIGURE(MEMORY),
     .help = "Utilization of the busiest memory unit, as a share of its peak"},
    {.id = "dram", .title = "DRAM", .unit = UNIT_BYTES, .priority = 6, FIGURE(DRAM_BYTES),
     .help = "Bytes that a launch reads from and writes to device memory"},
    {.id = "l1_hit", .title = "L1 hit", .unit = UNIT_PERCENT, .priority = 7, FIGURE(L1_HIT),
     .help = "Hit rate of the L1 caches"},
    {.id = "l2_hit", .title = "L2 hit", .unit = UNIT_PERCENT, .priority = 7, FIGURE(L2_HIT),
     .help = "Hit rate of the L2 cache"},
    {.id = "achieved_occupancy", .title = "Occup.", .unit = UNIT_PERCENT, .priority = 2, FIGURE(OCCUPANCY),
     .help = "Achieved occupancy: resident warps as a share of the hardware's maximum"},
    {.id = "theoretical_occupancy", .title = "Possible", .unit = UNIT_PERCENT, .priority = 8, FIGURE(THEORETICAL_OCCUPANCY),
     .help = "Theoretical occupancy: the most that the kernel's resources allow"},
    {.id = "occupancy_limit", .title = "Limit", .priority = 8, .value = limit_value,
     .help = "What holds theoretical occupancy below 100%: registers, shared_memory, warps, blocks or barriers"},
    {.id = "sectors_per_request", .title = "Sect/req", .unit = UNIT_NUMBER, .priority = 9, FIGURE(SECTORS_PER_REQUEST),
     .help = "32-byte sectors per global load or store request of a warp"},
    {.id = "bank_conflicts", .title = "Conflicts", .unit = UNIT_COUNT, .priority = 9, FIGURE(BANK_CONFLICTS),
     .help = "Shared memory bank conflicts per launch"},
    {.id = "top_stall", .title = "Top stall", .priority = 4, .value = stall_value,
     .help = "The reason for which warps stall the longest"},
    {.id = "busiest_unit", .title = "Busiest", .priority = 3, .value = unit_value,
     .help = "The unit that is nearest to its peak"},
    {.id = "blocks", .title = "Blocks", .unit = UNIT_COUNT, .flags = COLUMN_HIDDEN, FIGURE(BLOCKS),
     .help = "Blocks of the longest launch"},
    {.id = "block_threads", .title = "Threads", .unit = UNIT_COUNT, .flags = COLUMN_HIDDEN, FIGURE(BLOCK_THREADS),
     .help = "Threads per block in that launch"},
    {.id = "registers", .title = "Regs", .unit = UNIT_COUNT, .flags = COLUMN_HIDDEN, FIGURE(REGISTERS),
     .help = "Registers per thread"},
    {.id = "shared_memory", .title = "Shared", .unit = UNIT_BYTES, .flags = COLUMN_HIDDEN, FIGURE(SHARED_BYTES),
     .help = "Shared memory per block"},
    {.id = "cores_active", .title = "SMs busy", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(CORES_ACTIVE),
     .help = "Share of the time for which a multiprocessor has work"},
    {.id = "active_threads", .title = "Active", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(ACTIVE_LANES),
     .help = "The mean number of active threads per warp"},
    {.id = "instructions", .title = "Instr.", .unit = UNIT_NUMBER, .flags = COLUMN_HIDDEN, FIGURE(INSTRUCTIONS),
     .help = "Warp instructions per launch"},
    {.id = "excess_sectors", .title = "Excess", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(EXCESS_SECTORS),
     .help = "The share of global memory sectors that coalesced accesses would avoid"},
    {.id = "local_sectors", .title = "Local", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(LOCAL_SECTORS),
     .help = "Local memory's share of local and global sectors"},
    {.id = "conflicted_passes", .title = "Conflicted", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(CONFLICTED_PASSES),
     .help = "The share of shared memory passes that bank conflicts cause"},
    {.id = "clock_mhz", .title = "MHz", .unit = UNIT_COUNT, .flags = COLUMN_HIDDEN, FIGURE(CLOCK),
     .help = "The multiprocessors' clock"},
    {.id = "issue_busy", .title = "Issue", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(ISSUE),
     .help = "Utilization of instruction issue"},
    {.id = "load_store_busy", .title = "Ld/st", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(LOAD_STORE),
     .help = "Utilization of the load/store units"},
    {.id = "fp32_busy", .title = "FP32", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(FMA),
     .help = "Utilization of the FP32 units"},
    {.id = "fp64_busy", .title = "FP64", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(FP64),
     .help = "Utilization of the FP64 units"},
    {.id = "integer_busy", .title = "Integer", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(INTEGER),
     .help = "Utilization of the integer and logic units"},
    {.id = "special_busy", .title = "Special", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(SPECIAL),
     .help = "Utilization of the special function units"},
    {.id = "tensor_busy", .title = "Tensor", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(TENSOR),
     .help = "Utilization of the tensor or matrix cores"},
    {.id = "vector_busy", .title = "Vector", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(VECTOR),
     .help = "Utilization of AMD's vector units"},
    {.id = "scalar_busy", .title = "Scalar", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(SCALAR),
     .help = "Utilization of AMD's scalar units"},
    {.id = "l1_busy", .title = "L1", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(L1),
     .help = "Utilization of L1 and shared memory"},
    {.id = "l2_busy", .title = "L2", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(L2),
     .help = "Utilization of the L2 cache"},
    {.id = "dram_busy", .title = "DRAM busy", .unit = UNIT_PERCENT, .flags = COLUMN_HIDDEN, FIGURE(DRAM),
     .help = "Utilization of device memory"},
};
/* clang-format on */

const struct column_set counter_column_set = {"counters", columns, COUNT_OF(columns)};

struct cell counter_row_cell(const struct counter_row *row, const struct column *column)
{
    return column->value(&(struct table){.rows = row, .row_size = sizeof(*row), .row_count = 1}, column, 0);
}

enum figure counter_column_figure(const struct column *column)
{
    return column->value == figure_value ? (enum figure)column->argument : FIGURE_COUNT;
}

static const struct counter_row *row_pointed_to(const struct table *table, size_t row)
{
    return *(const struct counter_row *const *)(const void *)((const char *)table->rows + row * table->row_size);
}

struct cell counter_short_name_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(row_pointed_to(table, row)->short_name);
}

struct cell counter_whole_name_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(row_pointed_to(table, row)->kernel->group->name);
}

struct counter_rows counter_rows_of(struct arena *arena, const struct scope *scope)
{
    const struct counted_kernels *kernels = measure_counters(scope);
    const struct counter_rows rows = {ARENA_ARRAY(arena, struct counter_row, kernels->count), kernels->count};
    for (size_t index = 0; index < rows.count; index++) {
        const struct kernel_group *group = kernels->items[index].group;
        rows.items[index] = (struct counter_row){&kernels->items[index], group->short_name, scope};
    }
    return rows;
}

struct place counter_row_place(const struct counter_row *row)
{
    return place_of_slice(row->scope->trace, row->kernel->group->longest);
}

static struct place place_row(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return counter_row_place(TABLE_ROW(table, struct counter_row, row));
}

static struct row_look look_of_row(const struct table *table, size_t row)
{
    const struct kernel_group *group = kernel_at(table, row)->group;
    return (struct row_look){.has_class = group->class_name != NULL, .kernel_class = group->kernel_class};
}

static void describe_row(const struct table *table, size_t row, struct buffer *lines)
{
    append_verdict(lines, &kernel_at(table, row)->figures);
    buffer_format(lines, "\n%s", kernel_at(table, row)->group->demangled_name);
}

static struct report *open_row(const struct table *table, size_t row, struct arena *arena)
{
    return kernel_page(arena, TABLE_ROW(table, struct counter_row, row));
}

struct table counter_table_create(struct counter_rows rows)
{
    return (struct table){
        .id = "rows",
        TABLE_OF(columns, rows.items, rows.count),
        .sorted_by = "-total",
        .names_filtered = true,
        .look = look_of_row,
        .place = place_row,
        .describe = describe_row,
        .open = open_row,
    };
}

const char *counter_rows_empty_reason(const struct scope *scope)
{
    if (!trace_has_counters(scope->trace)) {
        return "No hardware counters were recorded. Record them with ncu --set full -o REPORT PROGRAM, or "
               "rocprof-compute profile -n NAME -- PROGRAM. Open that alone, or add it to this trace with --with.";
    }
    const struct counted_kernels *kernels = measure_counters(scope);
    if (kernels->groups->count == 0) {
        return "Nothing matches the filter and the time range.";
    }
    return trace_records_counters(scope->trace) ? "None of these kernels has counters."
                                                : "The file given with --with has none of these kernels.";
}
