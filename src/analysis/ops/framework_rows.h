/* Framework ops, or other host slices, summed by name. Private to this folder. */
#ifndef KERNAV_ANALYSIS_OPS_FRAMEWORK_ROWS_H
#define KERNAV_ANALYSIS_OPS_FRAMEWORK_ROWS_H

#include "analysis/detail_cells.h"
#include "analysis/ops/op_tables.h"
#include "measure/ownership.h"

struct framework_row {
    int64_t rank;
    const char *program_id; /* only HLO ops have one */
    const char *name;
    const char *shapes;
    const char *category;
    const char *op_source;
    int64_t occurrences;
    int64_t total_ns; /* these two are device or host time, whichever the table is ranked by */
    int64_t self_ns;
    double average_ns;
    double share;
    double cumulative_share;
    int64_t host_total_ns;
    int64_t host_self_ns;
    int64_t device_total_ns;
    int64_t device_self_ns;
    int64_t launches;
    struct cell flops;
    struct cell bytes_accessed;
    struct rate_cells rates;
    struct bound_cells bound;
    double peak_flop_rate;
    bool wrapper;

    uint32_t owned_row; /* NO_INDEX for a row of totals */
    bool is_orphanage;  /* the work that nothing owns */
    bool has_class;
    enum kernel_class kernel_class;
    slice_id longest;
};

struct framework_rows {
    const struct scope *scope;
    const struct ownership *ownership;
    enum host_grouping grouping;
    bool by_device_time;
    int64_t whole_ns;
    struct framework_row *items; /* by rank */
    size_t count;
};

struct framework_rows *framework_rows_of_scope(struct arena *arena, const struct scope *scope,
                                               enum host_grouping grouping, const struct analysis_options *options);

#endif
