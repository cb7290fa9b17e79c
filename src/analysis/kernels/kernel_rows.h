/* The rows of a kernel table, and how they are summed. Private to this folder. */
#ifndef KERNAV_ANALYSIS_KERNELS_KERNEL_ROWS_H
#define KERNAV_ANALYSIS_KERNELS_KERNEL_ROWS_H

#include "analysis/costs.h"
#include "analysis/kernels/kernel_table.h"
#include "names/traits.h"

struct metric_mean {
    uint32_t column; /* among the table's metrics */
    double value;
    double calls;
};

struct kernel_row {
    const char *name;
    const char *short_name;
    const char *demangled_name;
    const char *class_name; /* NULL when its calls are of several classes */
    const char *op;
    const char *program;
    int64_t op_count;
    int64_t op_ns; /* launched by `op` */
    int64_t count;
    int64_t total_ns;
    double share;
    double mean_ns;
    double median_ns;
    int64_t p95_ns;
    int64_t min_ns;
    int64_t max_ns;
    struct cell grid;
    struct cell block;
    struct cell registers;
    struct cell shared_bytes;
    enum tensor_core_use tensor_cores;
    double occupancy;
    double compute_throughput;
    double memory_throughput;
    struct op_rates rates;

    enum kernel_class kernel_class;
    struct slice_list calls; /* by start; empty for a row of totals */
    slice_id longest;
    slice_id longest_of_op;      /* among the calls that `op` launched; NO_INDEX for totals */
    struct metric_mean *metrics; /* by column */
    size_t metric_count;
};

struct kernel_rows {
    const struct scope *scope;
    enum kernel_grouping grouping;
    struct kernel_row *items; /* by falling total */
    size_t count;
    index_vector metric_names; /* string ids */
};

static inline bool kernel_grouping_is_by_kernel(enum kernel_grouping grouping)
{
    return grouping == KERNELS_BY_NAME || grouping == KERNELS_BY_LAUNCH;
}

/* Rows with only their names and calls. */
struct kernel_rows *kernel_rows_group(struct arena *arena, const struct scope *scope, struct slice_list slices,
                                      enum kernel_grouping grouping);

/* Fills in the rest from the calls. */
void kernel_rows_measure(struct arena *arena, struct kernel_rows *rows);

/* Whole rows from a file's totals. Sets the time of all of them, in the scope or not. */
struct kernel_rows *kernel_rows_of_totals(struct arena *arena, const struct scope *scope, enum kernel_grouping grouping,
                                          int64_t *whole_ns);

struct report *kernel_row_open(const struct table *table, size_t row, struct arena *arena);
void kernel_row_describe(const struct table *table, size_t row, struct buffer *lines);

#endif
