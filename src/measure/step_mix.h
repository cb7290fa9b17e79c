/* The steps of two runs, weighted so that both stand for the same mix of kinds: that of the first run.
 *
 * A kind of the first run is set against the same kind of the second. Failing that, it is set against the second's
 * kinds of that phase that are nearest in size, if they are near enough. The kinds that remain are left out. */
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

/* Both runs must have a pace. */
struct step_mix step_mix_of(struct arena *arena, const struct step_times *first, const struct step_times *second);

/* A step's share in the mean. The shares add up to 1. */
static inline double step_weight(const struct weighted_steps *side, const struct step_time *time)
{
    return time->sets_pace ? side->repeats[time->kind] / (double)side->count : 0;
}

/* `values` has one for each step of the list. Of the steps' times, with one kind of step, it is exactly the pace. */
int64_t step_mix_mean(const struct weighted_steps *side, const int64_t *values);

/* How far the difference of the two sides' means may lie from that of longer runs, with 95% confidence, as a
 * percentage of the first mean. NAN when there are too few steps to tell. */
double step_mix_noise_percent(struct arena *scratch, const struct step_mix *mix, const int64_t *const values[2]);

#endif
