#include "formats/nsight/stats/table.h"

#include "base/tokens.h"
#include "formats/common/rounding.h"

#include <strings.h>

enum { NS_PER_US = 1000, WIDEST_TABLE = 64 };

/* The columns that have no unit. Versions up to 2021 say Operations for Count, and Minimum for Min. */
/* clang-format off */
#define PLAIN_NAMES \
    {"CorrId", STATS_CORRELATION}, {"GrdX", STATS_GRID_X}, {"GrdY", STATS_GRID_Y}, {"GrdZ", STATS_GRID_Z}, \
    {"BlkX", STATS_BLOCK_X}, {"BlkY", STATS_BLOCK_Y}, {"BlkZ", STATS_BLOCK_Z}, {"Reg/Trd", STATS_REGISTERS}, \
    {"SrcMemKd", STATS_SOURCE_KIND}, {"DstMemKd", STATS_TARGET_KIND}, {"Device", STATS_DEVICE}, \
    {"Ctx", STATS_CONTEXT}, {"Strm", STATS_STREAM}, {"Name", STATS_NAME}, {"Instances", STATS_INSTANCES}, \
    {"Count", STATS_COUNT}, {"Operations", STATS_COUNT}, {"Category", STATS_CATEGORY}, \
    {"Operation", STATS_OPERATION}, {"GridXYZ", STATS_GRID}, {"BlockXYZ", STATS_BLOCK}, \
    {"Num Calls", STATS_CALLS}, {"Range", STATS_RANGE}, {"NVTX Range", STATS_RANGE}, {"RangeStack", STATS_RANGE}, \
    {"Source", STATS_MPI_SOURCE}, {"TID", STATS_THREAD}, {"Kernel Name", STATS_KERNEL_NAME}
/* clang-format on */

static const struct csv_name column_names[] = {
    PLAIN_NAMES,
    {"Start", STATS_START},
    {"Orig Start", STATS_START},
    {"API Start", STATS_START},
    {"Duration", STATS_DURATION},
    {"Total Time", STATS_TOTAL_TIME},
    {"Total Proj Time", STATS_TOTAL_TIME},
    {"Min", STATS_SHORTEST},
    {"Minimum", STATS_SHORTEST},
    {"Max", STATS_LONGEST},
    {"Maximum", STATS_LONGEST},
    {"StdDev", STATS_DEVIATION},
    {"KStdDev", STATS_DEVIATION},
    {"Bytes", STATS_BYTES},
    {"StcSMem", STATS_STATIC_SHARED},
    {"DymSMem", STATS_DYNAMIC_SHARED},
};

/* A layout matches whole names, so the columns that make a line a header are listed in each unit. */
/* clang-format off */
#define IN_EACH_UNIT(name, column) \
    {name " (ns)", column}, {name " (us)", column}, {name " (µs)", column}, {name " (μs)", column}, \
    {name " (ms)", column}, {name " (sec)", column}, {name " (s)", column}
/* clang-format on */

static const struct csv_name header_names[] = {
    PLAIN_NAMES,
    IN_EACH_UNIT("Start", STATS_START),
    IN_EACH_UNIT("Orig Start", STATS_START),
    IN_EACH_UNIT("API Start", STATS_START),
    IN_EACH_UNIT("Total Time", STATS_TOTAL_TIME),
    IN_EACH_UNIT("Total Proj Time", STATS_TOTAL_TIME),
    IN_EACH_UNIT("KStdDev", STATS_DEVIATION),
    {"Start(sec)", STATS_START},
    {"Start:ts_ns", STATS_START},
    {"Total Time:dur_ns", STATS_TOTAL_TIME},
    {"StdDev (MB)", STATS_DEVIATION},
};

#define HAS(column) CSV_FIELD(STATS_##column)

/* The first whose columns are all there. Most summaries have the columns of the kernels' and one more, so that one
 * comes last. */
static const struct report_sign {
    uint64_t columns;
    enum stats_report report;
    const char *description;
} signs[] = {
    {HAS(START) | HAS(GRID_X) | HAS(STREAM), REPORT_GPU_TRACE, "the GPU's work (cuda_gpu_trace)"},
    {HAS(START) | HAS(RANGE), REPORT_UNREAD, "NVTX ranges (nvtx_pushpop_trace or nvtx_gpu_proj_trace)"},
    {HAS(START) | HAS(CORRELATION) | HAS(THREAD), REPORT_UNREAD, "host calls (cuda_api_trace)"},
    {HAS(START) | HAS(GRID) | HAS(THREAD), REPORT_UNREAD, "launches (cuda_kern_exec_trace)"},
    {HAS(TOTAL_TIME) | HAS(RANGE), REPORT_UNREAD, "ranges (nvtx_sum, nvtx_kern_sum or the like)"},
    {HAS(TOTAL_TIME) | HAS(CALLS), REPORT_UNREAD, "host calls (cuda_api_sum, osrt_sum or the like)"},
    {HAS(TOTAL_TIME) | HAS(INSTANCES) | HAS(MPI_SOURCE), REPORT_UNREAD, "MPI calls (mpi_event_sum)"},
    {HAS(TOTAL_TIME) | HAS(INSTANCES) | HAS(CATEGORY) | HAS(OPERATION), REPORT_MIXED_TOTALS,
     "the GPU's totals (cuda_gpu_sum or cuda_api_gpu_sum)"},
    {HAS(TOTAL_TIME) | HAS(COUNT) | HAS(OPERATION), REPORT_MEMORY_TOTALS, "copies and fills (cuda_gpu_mem_time_sum)"},
    {HAS(TOTAL_TIME) | HAS(COUNT) | HAS(NAME), REPORT_UNREAD, "host events (openmp_sum)"},
    {HAS(TOTAL_TIME) | HAS(INSTANCES) | HAS(NAME), REPORT_KERNEL_TOTALS, "kernel totals (cuda_gpu_kern_sum)"},
    {HAS(DEVIATION) | HAS(COUNT) | HAS(OPERATION), REPORT_UNREAD, "the sizes of copies (cuda_gpu_mem_size_sum)"},
    {HAS(DEVIATION) | HAS(THREAD) | HAS(KERNEL_NAME), REPORT_UNREAD, "launches (cuda_kern_exec_sum)"},
};

static const struct unit_scale {
    const char *name;
    double scale;
} time_units[] = {{"ns", 1},   {"nsec", 1}, {"us", 1e3},  {"µs", 1e3}, {"μs", 1e3},
                  {"ms", 1e6}, {"s", 1e9},  {"sec", 1e9}, {NULL}},
  size_units[] = {{"", 1},     {"B", 1},         {"KB", 1e3}, {"KiB", 1 << 10}, {"MB", 1e6}, {"MiB", 1 << 20},
                  {"GB", 1e9}, {"GiB", 1 << 30}, {NULL}};

static const struct report_sign *find_sign(uint64_t columns)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if ((columns & signs[i].columns) == signs[i].columns) {
            return &signs[i];
        }
    }
    return NULL;
}

static bool is_header(uint64_t columns)
{
    return find_sign(columns) != NULL;
}

const struct csv_layout stats_layout = {header_names, COUNT_OF(header_names), is_header};

static bool is_spelled(struct bytes text, const char *name)
{
    return text.size == strlen(name) && strncasecmp(text.data, name, text.size) == 0;
}

/* Takes the unit off "Start (ns)" or "Start(sec)", or off "Start:ts_ns" as a report's script prints it by itself. */
static struct bytes take_unit(struct bytes *name)
{
    struct bytes unit = *name;
    if (bytes_take_suffix(&unit, ")")) {
        *name = bytes_trim(bytes_take_until(&unit, '('));
        return unit;
    }
    *name = bytes_take_until(&unit, ':');
    return bytes_after_last(unit, '_');
}

/* Up to 2021, Minimum and Maximum state no unit, and are nanoseconds. */
static double scale_of(enum stats_column column, struct bytes unit)
{
    if (column >= STATS_CORRELATION || (unit.size == 0 && (column == STATS_SHORTEST || column == STATS_LONGEST))) {
        return 1;
    }
    for (const struct unit_scale *known = column < STATS_BYTES ? time_units : size_units; known->name; known++) {
        if (is_spelled(unit, known->name)) {
            return known->scale;
        }
    }
    return NAN;
}

static void add_column(struct stats_table *table, uint32_t place, struct bytes name)
{
    const struct bytes unit = take_unit(&name);
    for (size_t i = 0; i < COUNT_OF(column_names); i++) {
        const enum stats_column column = (enum stats_column)column_names[i].field;
        if (is_spelled(name, column_names[i].name) && !(table->present & CSV_FIELD(column))) {
            table->present |= CSV_FIELD(column);
            table->places[column] = place;
            table->scales[column] = scale_of(column, unit);
        }
    }
}

struct stats_table stats_table_at(struct csv *csv, bool is_first)
{
    struct stats_table table = {.csv = csv, .width = is_first ? csv_column_count(csv) : 0};
    for (uint32_t place = 0; place < WIDEST_TABLE; place++) {
        const struct bytes name = !is_first             ? csv_cell(csv, place)
                                  : place < table.width ? csv_column_name(csv, place)
                                                        : BYTES("");
        if (name.size > 0) {
            add_column(&table, place, name);
            table.width = is_first ? table.width : place + 1;
        }
    }
    const struct report_sign *sign = find_sign(table.present);
    if (sign) {
        table.report = sign->report;
        table.description = sign->description;
    }
    return table;
}

struct bytes stats_cell_text(const struct stats_table *table, enum stats_column column)
{
    return table->present & CSV_FIELD(column) ? csv_cell(table->csv, table->places[column]) : BYTES("");
}

int64_t stats_cell_integer(const struct stats_table *table, enum stats_column column)
{
    const struct bytes cell = stats_cell_text(table, column);
    const double scale = table->scales[column];
    return scale == 1 || cell.size == 0 ? csv_integer(table->csv, cell)
                                        : round_to_i64(csv_real(table->csv, cell) * scale);
}

int64_t stats_cell_time(const struct stats_table *table, enum stats_column column, struct builder *builder)
{
    const int64_t time = stats_cell_integer(table, column);
    const size_t digits = rounding_mantissa_digits(stats_cell_text(table, column));
    const bool lost_digits =
        time != UNKNOWN && digits > 0 && (double)time >= pow(10, (double)digits) * table->scales[column];
    if (lost_digits && column == STATS_START) {
        builder_warn(builder, WARNING_DESTROYED_TIMES,
                     "a spreadsheet has destroyed start times by rounding them; open the file as nsys wrote it");
        return UNKNOWN;
    }
    /* nsys prints microseconds to the nanosecond, and larger units to four decimals. */
    if (time == 0 && column != STATS_START && table->scales[column] > NS_PER_US) {
        builder_warn(builder, WARNING_DESTROYED_TIMES,
                     "the file's unit of time has rounded short durations to 0; run nsys stats without --timeunit");
    } else if (lost_digits || table->scales[column] > NS_PER_US) {
        builder_warn(builder, WARNING_ROUNDED_TIMES,
                     "times have lost their last digits; for exact ones, open the report itself, or a CSV file in ns");
    }
    return time;
}
