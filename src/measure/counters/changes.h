/* Why one version of a kernel takes more or less time than another.
 *
 * For any unit of the GPU, a launch's time is the time for which that unit is busy, divided by its share of its peak.
 * So the ratio of two times is the product of three factors: the unit's work, how fully it is used, and the clock. The
 * unit that is looked at is the busiest one of the slower version, as that is what held it back. */
#ifndef KERNAV_MEASURE_COUNTERS_CHANGES_H
#define KERNAV_MEASURE_COUNTERS_CHANGES_H

#include "measure/counters/counters.h"

/* Two recordings of one kernel differ by less than this factor. */
#define CHANGE_NOISE 1.03

enum change_factor { FACTOR_WORK, FACTOR_USE, FACTOR_CLOCK, FACTOR_COUNT };

struct kernel_change {
    const struct kernel_counters *sides[2];
    double time_ratio; /* B ÷ A, of the launches that were counted; or NAN */
    enum figure unit;  /* FIGURE_COUNT when it was not measured on both sides, or a side has no time */
    bool same_device;  /* of one model, so that a unit's busy time measures its work */
    /* What each does to the time. Their product is `time_ratio`. */
    double factors[FACTOR_COUNT];
};

struct kernel_change kernel_change_of(const struct kernel_counters *a, const struct kernel_counters *b);

/* Returns B ÷ A of the cycles in which a unit is busy. If the clock rates are unknown, it compares the unit's busy time
 * instead. It is NAN if that is unknown too. */
double change_work_ratio(const struct kernel_change *change, enum figure unit);

/* Whether a ratio lies further from 1 than `factor`, either way. False for NAN. */
static inline bool ratio_passes(double ratio, double factor)
{
    return ratio > factor || ratio < 1 / factor;
}

#endif
