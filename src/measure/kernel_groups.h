/* Kernels summed by name or by another property, with the statistics of each group's calls. */
#ifndef KERNAV_MEASURE_KERNEL_GROUPS_H
#define KERNAV_MEASURE_KERNEL_GROUPS_H

#include "base/map.h"
#include "measure/costs.h"
#include "names/traits.h"

enum kernel_grouping {
    KERNELS_BY_NAME,
    KERNELS_BY_CLASS,
    KERNELS_BY_OP,
    KERNELS_BY_SCOPE,
    KERNELS_BY_LAUNCH, /* by name and launch configuration */
    KERNELS_BY_DEVICE,
    KERNELS_BY_PART,
    KERNELS_BY_LAYER,
};

struct metric_mean {
    uint32_t column; /* in `metric_names` */
    double value;
    double calls;
};

struct kernel_group {
    const char *name;
    const char *short_name;
    const char *demangled_name;
    const char *class_name; /* NULL when its calls are of several classes */
    const char *op;
    const char *op_source; /* of `op`, as event_context_op_source gives it */
    const char *fused_ops;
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
    const struct detail *launch; /* of the longest call of one kernel; else NULL */
    uint32_t varying;            /* the DETAIL_ bits of the launch parameters that differ among its calls */
    enum tensor_core_use tensor_cores;
    double occupancy;
    double compute_throughput;
    double memory_throughput;
    struct cost_rates rates;

    enum kernel_class kernel_class;
    struct slice_list calls; /* by start; empty for a group of totals */
    slice_id longest;
    slice_id longest_of_op;      /* among the calls that `op` launched; NO_INDEX for totals */
    struct metric_mean *metrics; /* by column */
    size_t metric_count;
};

struct kernel_groups {
    const struct scope *scope;
    enum kernel_grouping grouping;
    struct kernel_group *items; /* by falling total */
    size_t count;
    int64_t whole_ns; /* what shares are of */
    int64_t calls;    /* these two are over all groups, and UNKNOWN when no group knows its own */
    int64_t total_ns;
    index_vector metric_names; /* string ids */
};

static inline bool kernel_grouping_is_by_kernel(enum kernel_grouping grouping)
{
    return grouping == KERNELS_BY_NAME || grouping == KERNELS_BY_LAUNCH;
}

/* The key by which KERNELS_BY_NAME groups kernels. The name alone is not enough, because different programs reuse op
 * names for unrelated ops. */
static inline uint64_t kernel_name_key(const struct trace *trace, string_id name, const struct detail *detail)
{
    return map_pair(name, trace->basis == BASIS_HLO_OPS ? detail_hlo_op(detail) : 0);
}

/* Shares are of all the slices, which must be ordered by start. */
struct kernel_groups *kernel_groups_of_slices(struct arena *arena, const struct scope *scope, struct slice_list slices,
                                              enum kernel_grouping grouping);

/* Groups the kernels in the scope, or its totals if the file has only those. Shares are of all kernels in the scope's
 * range, steps, devices and ranks. */
struct kernel_groups *kernel_groups_of_scope(struct arena *arena, const struct scope *scope,
                                             enum kernel_grouping grouping);

#endif
