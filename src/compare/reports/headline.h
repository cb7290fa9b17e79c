/* The headline of a comparison says which side is faster, by how much, and by what measure. The reports, the gate and
 * the table of runs all use it, so they cannot disagree. */
#ifndef KERNAV_COMPARE_REPORTS_HEADLINE_H
#define KERNAV_COMPARE_REPORTS_HEADLINE_H

#include "compare/comparison.h"
#include "measure/step_mix.h"

enum headline_basis {
    HEADLINE_STEP_TIME,
    HEADLINE_KERNELS_PER_STEP,
    HEADLINE_BUSY_TIME,
    HEADLINE_BUSIEST_DEVICE,
    HEADLINE_KERNEL_TIME,
};

enum outcome { OUTCOME_SAME, OUTCOME_FASTER, OUTCOME_SLOWER, OUTCOME_UNCLEAR, OUTCOME_UNRELATED };

struct headline_side {
    const struct side *side;
    const struct scope *scope;
    int64_t ns;
    int64_t step_ns;            /* its pace in the mix, also where `ns` is of kernels; UNKNOWN unless per step */
    const double *step_weights; /* for each step of the trace, over its devices; NULL unless per step */
    uint32_t device;            /* the busiest, on that basis; else NO_INDEX */
};

struct headline {
    enum headline_basis basis;
    bool filtered; /* a filter picks kernels */
    struct headline_side sides[SIDE_COUNT];
    struct step_mix mix;  /* zeroed unless per step */
    double ratio;         /* B ÷ A; NAN when a side has no time */
    double noise_percent; /* of the difference, as a share of A; NAN when the steps are too few to tell */
    enum outcome outcome;
    const char *obstacle; /* why the ratio cannot be judged; or NULL */
};

struct headline headline_of(struct arena *arena, const struct comparison *comparison);

/* The same for narrower scopes of the comparison's traces. */
struct headline headline_within(struct arena *arena, const struct comparison *comparison,
                                const struct scope *const scopes[SIDE_COUNT]);

/* Returns the headline of one side compared with itself. */
struct headline headline_alone(struct arena *arena, const struct side *side);

static inline bool headline_is_per_step(const struct headline *headline)
{
    return headline->basis == HEADLINE_STEP_TIME || headline->basis == HEADLINE_KERNELS_PER_STEP;
}

static inline bool headline_is_of_kernels(const struct headline *headline)
{
    return headline->basis == HEADLINE_KERNELS_PER_STEP || headline->basis == HEADLINE_KERNEL_TIME;
}

/* Returns the run's time in the scope, minus any overlap with earlier kernels of its stream. */
int64_t run_own_ns(const struct side *side, const struct kernel_run *run);

/* Returns the factor by which a run's time counts in the headline. In a headline per step, it scales the time to one
 * step on one device. */
double headline_run_weight(const struct headline_side *own, const struct kernel_run *run);

/* Returns, for each run of a side, the time that it adds to the headline's figure. The time of runs in unpaired steps
 * and devices is moved to the aligned runs of the same kernel, so that a kernel's rows still add up to all of its
 * time. */
const double *headline_run_times(struct arena *arena, const struct comparison *comparison,
                                 const struct headline *headline, uint32_t side);

/* "step time" */
const char *headline_basis_name(const struct headline *headline);

/* "slower" */
const char *outcome_name(enum outcome outcome);

/* "noise ±9.10%", or "too few steps" */
const char *headline_noise_in_words(struct arena *arena, const struct headline *headline);

/* "A is 1.28× as fast" */
const char *headline_verdict(struct arena *arena, const struct headline *headline);

#endif
