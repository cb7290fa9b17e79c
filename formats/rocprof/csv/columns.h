/* The columns of every CSV file that AMD's profilers write, under all the names that they have had. */
#ifndef KERNAV_FORMATS_ROCPROF_CSV_COLUMNS_H
#define KERNAV_FORMATS_ROCPROF_CSV_COLUMNS_H

#include "wire/csv.h"

enum rocprof_field {
    FIELD_DISPATCH,
    FIELD_KERNEL_NAME,
    FIELD_START,
    FIELD_END,
    FIELD_DURATION,
    FIELD_GPU,
    FIELD_AGENT,
    FIELD_QUEUE,
    FIELD_STREAM,
    FIELD_PROCESS,
    FIELD_THREAD,
    FIELD_CORRELATION,
    FIELD_GRID_X,
    FIELD_GRID_Y,
    FIELD_GRID_Z,
    FIELD_BLOCK_X,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,
    FIELD_SHARED_BYTES,
    FIELD_REGISTERS,
    FIELD_ACCUMULATORS,
    FIELD_SCALAR_REGISTERS,
    FIELD_SCRATCH_BYTES,
    FIELD_COUNTER_NAME,
    FIELD_COUNTER_VALUE,
    FIELD_DOMAIN,
    FIELD_FUNCTION,
    FIELD_OPERATION,
    FIELD_DIRECTION,
    FIELD_SOURCE_AGENT,
    FIELD_DESTINATION_AGENT,
    FIELD_SIZE,
    FIELD_ADDRESS,
    FIELD_RANGE_ID,
    FIELD_MESSAGE,
    FIELD_NAME,
    FIELD_CALLS,
    FIELD_TOTAL,
    FIELD_SHORTEST,
    FIELD_LONGEST,
    FIELD_NODE,
    FIELD_AGENT_TYPE,
    FIELD_PRODUCT,
    FIELD_ARCHITECTURE,
    FIELD_CORES,
    FIELD_DIES,
    FIELD_WAVES_PER_CORE,
    FIELD_CLOCK,
    FIELD_BANDWIDTH,
    FIELD_MEMORY_CLOCK,
    FIELD_MEMORY_CHANNELS,
    FIELD_SIDE_FILE, /* marks a file of ROCprof Compute that repeats or adds to pmc_perf.csv */
    FIELD_SCRATCH_FLAGS,
};

enum rocprof_table {
    TABLE_UNKNOWN,
    TABLE_KERNELS,
    TABLE_COUNTER_ROWS, /* a row for each dispatch and counter */
    TABLE_CALLS,
    TABLE_COPIES,
    TABLE_OPERATIONS,
    TABLE_ALLOCATIONS,
    TABLE_RANGE_EDGES,
    TABLE_TOTALS,
    TABLE_AGENT_LIST, /* from here on, files without events */
    TABLE_SYSTEM,
    TABLE_ROOFLINE,
    TABLE_UNREAD,
};

extern const struct csv_layout rocprof_csv_layout;

enum rocprof_table rocprof_csv_table(uint64_t fields);

/* Whether a column of a kernel table is a hardware counter. */
bool rocprof_csv_is_counter(const struct csv *csv, uint32_t column);

static inline bool rocprof_csv_has(const struct csv *csv, enum rocprof_field field)
{
    return (csv_fields(csv) & CSV_FIELD(field)) != 0;
}

#endif
