/* The steps of a scope: each one's time and breakdown, their spread and the outliers. */
#ifndef KERNAV_MEASURE_STEPS_H
#define KERNAV_MEASURE_STEPS_H

#include "base/vector.h"
#include "measure/device_time.h"

/* One device during one step. The parts add up to the step's time. */
struct step_share {
    uint32_t device;

    struct breakdown parts;
};

struct step_time {
    const struct step *step;
    uint32_t index; /* in trace->steps */
    int64_t time_ns;
    int64_t clock_error_ns; /* the most that an op's time on the timeline differs from that by its device's clock */
    struct breakdown parts; /* the mean of its shares; unknown without any */
    size_t first_share;
    size_t share_count;
    /* The median one among its like: same rank, phase and batch size. NULL for a stub. */
    const struct step_time *typical;
    bool stub; /* cut short by the recording's edge, and left out of every statistic */
    bool outlier;
    bool at_edge; /* its rank's first or last, which may hold the profiler's start or stop */
};

struct step_times {
    const struct trace *trace;
    VECTOR(struct step_time) list; /* by rank, then by start */
    VECTOR(struct step_share) shares;
    int64_t distinct_count; /* the same step of several ranks counts once */
    int64_t outlier_count;
    int64_t median_ns; /* these three are UNKNOWN or NULL without steps */
    int64_t fastest_ns;
    int64_t period_ns; /* the median time from one step's start to the next one's; UNKNOWN without such a pair */
    const struct step_time *slowest;
    double spread_percent; /* standard deviation over mean; NAN for fewer than two steps */
};

const struct step_times *measure_steps(const struct scope *scope);

/* Of one rank's steps; UNKNOWN without any. */
int64_t step_times_rank_median(struct arena *scratch, const struct step_times *steps, uint32_t rank);

#endif
