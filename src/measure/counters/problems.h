/* What a kernel's counters show to be wrong with it. Each launch is judged by itself. */
#ifndef KERNAV_MEASURE_COUNTERS_PROBLEMS_H
#define KERNAV_MEASURE_COUNTERS_PROBLEMS_H

#include "measure/counters/counters.h"

enum problem_kind {
    PROBLEM_UNCOALESCED,
    PROBLEM_BANK_CONFLICTS,
    PROBLEM_DIVERGENCE,
    PROBLEM_SPILLS,
    PROBLEM_SMALL_GRID,
    PROBLEM_LOW_OCCUPANCY,
    PROBLEM_MANY_PASSES, /* the sign of scattered accesses that shows where no sectors were counted */
    PROBLEM_CACHE_BOUND, /* it reads the same data from a cache again and again, which tiling avoids */
    PROBLEM_COUNT,
};

struct kernel_problem {
    enum problem_kind kind;
    double share;         /* the most of the kernel's time that a remedy could save, above 0 and up to 1 */
    slice_id launch;      /* the one with the most time at stake */
    struct figures worst; /* of that launch */
};

struct kernel_problems {
    struct kernel_problem items[PROBLEM_COUNT]; /* by falling share */
    size_t count;
};

struct kernel_problems kernel_problems_of(const struct kernel_counters *kernel);

/* Returns whether the L1 cache is far busier than the loads and stores that it serves, which means that each access
 * takes many passes. */
bool figures_show_many_passes(const struct figures *figures);

#endif
