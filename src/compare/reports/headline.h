/* Which side is faster, by how much, and by what measure. */
#ifndef KERNAV_COMPARE_REPORTS_HEADLINE_H
#define KERNAV_COMPARE_REPORTS_HEADLINE_H

#include "compare/comparison.h"

enum headline_basis { HEADLINE_STEP_TIME, HEADLINE_BUSY_TIME, HEADLINE_BUSIEST_DEVICE, HEADLINE_KERNEL_TIME };

struct headline {
    enum headline_basis basis;
    double ns[SIDE_COUNT];
    double period_ns[SIDE_COUNT]; /* the mean time from one step's start to the next; else 0 or NAN */
    double ratio;                 /* B ÷ A; NAN when a side has no time */
    bool within_spread;           /* each side's median lies among the other's step times */
};

struct headline headline_of(struct arena *scratch, const struct comparison *comparison);

/* "median step time" */
const char *headline_basis_name(enum headline_basis basis);

/* "A is 1.28× as fast" */
const char *headline_verdict(struct arena *arena, const struct headline *headline);

#endif
