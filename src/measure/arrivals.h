/* Who waited for whom at the collectives of a scope, and what that cost. It sums up measure/collective_waits.h. */
#ifndef KERNAV_MEASURE_ARRIVALS_H
#define KERNAV_MEASURE_ARRIVALS_H

#include "measure/device_time.h"

/* Splits exposed communication by its cause. The parts add up to the exposed time. Where collectives overlap and
 * several causes apply at once, the time goes to the cause that is listed first. */
struct exposure {
    int64_t startup_ns;   /* waiting for a rank that began to record later */
    int64_t straggler_ns; /* waiting for the straggler, and transfers that only it keeps compute from hiding */
    int64_t bubble_ns;    /* waiting that a pipeline's schedule causes */
    int64_t waiting_ns;   /* any other waiting */
    int64_t transfer_ns;
    int64_t unmatched_ns; /* waiting and transfer that cannot be told apart */
};

struct device_arrivals {
    int64_t matched_count;
    int64_t last_count;
    int64_t waiting_ns; /* in its matched collectives, hidden or not */
    int64_t startup_ns; /* a part of that */
    int64_t transfer_ns;
    /* How long the median other device waited, over the collectives at which this one was last. Start-up and bubbles do
     * not count, and collectives that wait at the same time count once. */
    int64_t delay_ns;
    int64_t worst_delay_ns;
    slice_id worst;         /* its part of the collective with that delay, or NO_INDEX */
    struct breakdown parts; /* of its time, also where the scope leaves the device out */
    struct exposure exposure;
};

/* Whether a device is a straggler, or else the first reason why it is none. */
enum straggling {
    STRAGGLING_TOO_SLIGHT,
    STRAGGLING_WAITS_TOO, /* a device that only passes on another's delay waits as long as it delays */
    STRAGGLING_TOO_RARE,
    STRAGGLING_BY_CHANCE,
    STRAGGLING_REGULAR,
};

struct arrivals {
    const struct device_arrivals *devices; /* one for each device of the trace */
    int64_t matched_count;
    uint32_t most_often_last;   /* a device, or NO_INDEX */
    enum straggling straggling; /* of that device */
    /* The longest wait for a device that began to record later, and that device; or 0 and NO_INDEX. */
    int64_t longest_startup_ns;
    uint32_t late_starter;
    /* The device that delays the others too regularly for chance, or the stage of a pipeline that computes much longer
     * than the others; or NO_INDEX. */
    uint32_t straggler;
    bool is_slow_stage;
    struct breakdown usual;   /* with a straggler, the median of each part over the other devices */
    struct exposure exposure; /* summed over the scope's devices */
    int64_t exposed_ns;       /* the sum of its parts */
};

/* It respects the scope's range and steps. Filters on device or rank exclude no device, because every device takes part
 * in a collective. */
const struct arrivals *measure_arrivals(const struct scope *scope);

#endif
