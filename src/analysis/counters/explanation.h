/* Why one version of a kernel is faster or slower than another, in words. */
#ifndef KERNAV_ANALYSIS_COUNTERS_EXPLANATION_H
#define KERNAV_ANALYSIS_COUNTERS_EXPLANATION_H

#include "measure/counters/changes.h"

struct explanation {
    const char *brief;        /* the main reason, in about 30 characters */
    const char *sentences;    /* the change in time and its reasons, which fit four lines of 80 columns */
    bool cites[FIGURE_COUNT]; /* the figures that those rest on */
};

struct explanation explanation_of(struct arena *arena, const struct kernel_change *change);

#endif
