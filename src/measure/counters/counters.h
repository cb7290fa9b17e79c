/* A kernel's hardware figures over its launches, in vendor-neutral terms. They come from the trace itself, or else
 * from the first of its donors that has the kernel. A donor adds no time and no counts. */
#ifndef KERNAV_MEASURE_COUNTERS_COUNTERS_H
#define KERNAV_MEASURE_COUNTERS_COUNTERS_H

#include "measure/counters/launches.h"
#include "measure/kernel_groups.h"

/* When neither compute nor memory reaches this share of its peak, the kernel mostly waits. It is NVIDIA's rule. */
enum { BUSY_PERCENT = 60 };

struct stall {
    const char *reason;
    double cycles;  /* of a warp, for each instruction that it issues */
    double percent; /* of all stalls */
};

struct kernel_counters {
    const struct kernel_group *group; /* its name, calls and times */
    const struct trace *trace;        /* of the launches */
    struct slice_list launches;       /* never empty */
    slice_id longest;
    bool is_lent;
    bool has_other_sizes; /* it is lent, and no launch has the grid and block of one of the group's calls */
    int64_t covered_ns;   /* the time of the group's calls that the figures speak for; or UNKNOWN */
    /* Blended as figure_types says. FIGURE_LAUNCHES is the number of launches, and FIGURE_DURATION their mean. */
    struct figures figures;
    const struct stall *stalls; /* the longest first */
    size_t stall_count;
};

struct counted_kernels {
    const struct kernel_counters *items; /* by falling total */
    size_t count;
    const struct kernel_groups *groups; /* all kernels of the scope by name, with or without counters; or NULL */
};

const struct counted_kernels *measure_counters(const struct scope *scope);

/* For one group of a grouping by kernel. NULL when it has no counters. */
const struct kernel_counters *kernel_counters_of(struct arena *arena, const struct kernel_groups *groups,
                                                 const struct kernel_group *group);

enum figure_profiler kernel_profiler(const struct kernel_counters *kernel);

/* What a launch counts for in a mean that is weighted by time. Launches without times count equally. */
double launch_weight(const struct figures *launch);

enum kernel_bound { KERNEL_BOUND_UNKNOWN, KERNEL_BOUND_COMPUTE, KERNEL_BOUND_MEMORY, KERNEL_BOUND_LATENCY };

enum kernel_bound figures_bound(const struct figures *figures);

/* The unit that is nearest to its peak. It is FIGURE_COMPUTE or FIGURE_MEMORY where no single unit that was measured
 * accounts for the higher of those, and FIGURE_COUNT where a unit that was not measured may well be busier. */
enum figure figures_busiest_unit(const struct figures *figures);

static inline bool unit_is_of_memory(enum figure unit)
{
    return unit == FIGURE_MEMORY || unit == FIGURE_L1 || unit == FIGURE_L2 || unit == FIGURE_DRAM;
}

/* The single units, ending in FIGURE_COUNT. */
extern const enum figure figure_units[];

/* The first FIGURE_ROOM_BY_… that is lowest; FIGURE_COUNT when that is unknown, or when full occupancy is possible. */
enum figure figures_occupancy_limit(const struct figures *figures);

#endif
