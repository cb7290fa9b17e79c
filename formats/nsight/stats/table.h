/* The tables that `nsys stats --format csv` prints: which report a header belongs to, and its cells in base units.
 * A file may hold several tables, with log lines between them. */
#ifndef KERNAV_FORMATS_NSIGHT_STATS_TABLE_H
#define KERNAV_FORMATS_NSIGHT_STATS_TABLE_H

#include "store/builder.h"
#include "wire/csv.h"

enum stats_column {
    STATS_START,
    STATS_DURATION,
    STATS_TOTAL_TIME,
    STATS_SHORTEST,
    STATS_LONGEST,
    STATS_BYTES,
    STATS_STATIC_SHARED,
    STATS_DYNAMIC_SHARED,
    STATS_CORRELATION, /* those above have a unit */
    STATS_GRID_X,
    STATS_GRID_Y,
    STATS_GRID_Z,
    STATS_BLOCK_X,
    STATS_BLOCK_Y,
    STATS_BLOCK_Z,
    STATS_REGISTERS,
    STATS_SOURCE_KIND,
    STATS_TARGET_KIND,
    STATS_DEVICE,
    STATS_CONTEXT,
    STATS_STREAM,
    STATS_NAME,
    STATS_INSTANCES,
    STATS_COUNT,
    STATS_CATEGORY,
    STATS_OPERATION,
    STATS_GRID,
    STATS_BLOCK,
    STATS_CALLS, /* these only tell a report from the others */
    STATS_RANGE,
    STATS_MPI_SOURCE,
    STATS_THREAD,
    STATS_KERNEL_NAME,
    STATS_DEVIATION,
    STATS_COLUMN_COUNT,
};

enum stats_report {
    REPORT_NONE,
    REPORT_GPU_TRACE,     /* cuda_gpu_trace */
    REPORT_KERNEL_TOTALS, /* cuda_gpu_kern_sum, cuda_gpu_kern_gb_sum */
    REPORT_MIXED_TOTALS,  /* cuda_gpu_sum, cuda_api_gpu_sum */
    REPORT_MEMORY_TOTALS, /* cuda_gpu_mem_time_sum */
    REPORT_UNREAD,
};

struct stats_table {
    struct csv *csv;
    enum stats_report report;
    const char *description; /* for a message: "host calls (cuda_api_sum, osrt_sum or the like)" */
    uint32_t width;
    uint64_t present; /* the CSV_FIELD of each column */
    uint32_t places[STATS_COLUMN_COUNT];
    double scales[STATS_COLUMN_COUNT]; /* to nanoseconds or bytes; NAN for a unit that is not known */
};

/* Finds the first table of a file. */
extern const struct csv_layout stats_layout;

/* The table whose header is the current row, or the one that csv_open found. A row that is none has REPORT_NONE. */
struct stats_table stats_table_at(struct csv *csv, bool is_first);

/* Empty or UNKNOWN where the column or its value is missing. */
struct bytes stats_cell_text(const struct stats_table *table, enum stats_column column);
int64_t stats_cell_integer(const struct stats_table *table, enum stats_column column);

/* As stats_integer, with a warning where the time has been rounded. It is UNKNOWN where nothing is left of it. */
int64_t stats_cell_time(const struct stats_table *table, enum stats_column column, struct builder *builder);

#endif
