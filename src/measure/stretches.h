/* Gathers stretches of time, in any order, into their union. Set `arena` and leave the rest zeroed. */
#ifndef KERNAV_MEASURE_STRETCHES_H
#define KERNAV_MEASURE_STRETCHES_H

#include "base/vector.h"
#include "store/trace.h"

struct stretches {
    struct arena *arena;
    VECTOR(struct time_range) ranges;
};

/* An empty or backward range is ignored. */
static inline void stretches_add(struct stretches *stretches, struct time_range range)
{
    if (range.end <= range.start) {
        return;
    }
    struct time_range *last = stretches->ranges.count ? &VECTOR_LAST(&stretches->ranges) : NULL;
    if (last && range.start >= last->start && range.start <= last->end) {
        last->end = max_i64(last->end, range.end);
    } else {
        VECTOR_PUSH(stretches->arena, &stretches->ranges, range);
    }
}

/* The result lives in the arena. Add nothing afterwards. */
struct coverage stretches_finish(struct stretches *stretches);

#endif
