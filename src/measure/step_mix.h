/* Weights the steps of two runs so that both have the first run's mix of step kinds, such as prefill and decode steps.
 *
 * Each kind of the first run is compared with the same kind of the second. If the second lacks it, its kinds of the
 * same phase that are nearest in size are used, provided that they are near enough. Any remaining kinds are left
 * out. */
#ifndef KERNAV_MEASURE_STEP_MIX_H
#define KERNAV_MEASURE_STEP_MIX_H

#include "measure/steps.h"

struct weighted_steps {
    const struct step_times *steps;
    const double *repeats;   /* for each kind: how often each of its steps that set the pace counts; 0 leaves it out */
    int64_t count;           /* the steps, each as often as it counts */
    double left_out_percent; /* of the time of the steps that set the pace */
};

enum mix_match {
    MIX_ALIKE,
    MIX_SCANT,  /* most of each run's time is in kinds that are left out */
    MIX_UNLIKE, /* no kind is in common, so each run keeps its own mix */
};

struct step_mix {
    struct weighted_steps sides[2];
    enum mix_match match;
    bool estimated; /* some kind is set against kinds of other sizes */
};

/* Both runs must have a known pace_ns. */
struct step_mix step_mix_of(struct arena *arena, const struct step_times *first, const struct step_times *second);

/* A step's share in the mean. The shares add up to 1. */
static inline double step_weight(const struct weighted_steps *side, const struct step_time *time)
{
    return time->sets_pace ? side->repeats[time->kind] / (double)side->count : 0;
}

/* Returns the weighted mean of `values`, which has one item for each step of the list. If the values are the steps'
 * times and there is only one kind of step, the result is exactly pace_ns. */
int64_t step_mix_mean(const struct weighted_steps *side, const int64_t *values);

/* Returns the 95% margin of error of the difference between the two sides' means, as a percentage of the first mean. It
 * is NAN if there are too few steps to tell. */
double step_mix_noise_percent(struct arena *scratch, const struct step_mix *mix, const int64_t *const values[2]);

#endif
