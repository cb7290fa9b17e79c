/* Measures the steps of a scope: how long each takes, where that time goes, and which are outliers. The pace is the
 * step time that reports give, which is the mean of the ordinary steps. */
#ifndef KERNAV_MEASURE_STEPS_H
#define KERNAV_MEASURE_STEPS_H

#include "base/vector.h"
#include "measure/device_time.h"
#include "measure/step_windows.h"

/* One device during one step's window. The parts add up to the step's time. */
struct step_share {
    uint32_t device;
    struct breakdown parts;
};

struct step_time {
    const struct step *step;
    const struct step_window *window;
    uint32_t index;         /* in trace->steps */
    uint32_t kind;          /* in the kinds of its step_times */
    int64_t time_ns;        /* the length of its window */
    int64_t clock_error_ns; /* the most that an op's time on the timeline differs from that by its device's clock */
    struct breakdown parts; /* the mean of its shares; unknown without any */
    size_t first_share;
    size_t share_count;
    const struct step_time *typical; /* the median step of its rank and kind; NULL for a step that is cut */
    bool outlier;                    /* far slower than the typical step, in a way that does not recur */
    bool at_edge;                    /* its rank's first or last, which may hold the profiler's start or stop */
    bool sets_pace;                  /* it is one of the steps whose mean is the pace */
};

/* Steps that do the same job, and so can be compared. Those of a training loop are all of one kind. */
struct step_kind {
    enum step_phase phase;
    int64_t batch_size;  /* or UNKNOWN */
    int64_t token_count; /* of its prompts; or UNKNOWN */
    int64_t count;       /* of its steps that set the pace, on all ranks */
    int64_t total_ns;    /* their summed time */
};

/* If the scope has no whole steps, the times are UNKNOWN and the pointers are NULL. A step that is cut off counts in no
 * statistic. */
struct step_times {
    const struct trace *trace;
    VECTOR(struct step_time) list; /* by rank, then by start */
    VECTOR(struct step_share) shares;
    VECTOR(struct step_kind) kinds; /* in the order of step_kind_compare */
    int64_t distinct_count;         /* the same step of several ranks counts once */
    int64_t outlier_count;
    /* The headline: the mean time of the steps that lie whole in the scope's range. It leaves out outliers, and,
     * where there are others, a rank's first step and a training step after a pause, which have no exact start. */
    int64_t pace_ns;
    int64_t pace_step_count;
    int64_t median_ns;
    int64_t median_extent_ns; /* of step_extent */
    int64_t fastest_ns;
    int64_t period_ns; /* the median time from one step's start to the next one's */
    const struct step_time *slowest;
    double spread_percent; /* standard deviation within ranks over the mean; NAN unless a rank has two steps */
};

const struct step_times *measure_steps(const struct scope *scope);

/* Negative, zero or positive, as for qsort. Kinds of two traces that compare equal are the same kind. */
int step_kind_compare(const struct step_kind *a, const struct step_kind *b);

/* Of one rank's steps; UNKNOWN without any. */
int64_t step_times_rank_median(struct arena *scratch, const struct step_times *steps, uint32_t rank);

#endif
