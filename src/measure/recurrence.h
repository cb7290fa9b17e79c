/* Distinguishes delays that recur in a loop, such as waiting for a data loader, from those that happen once, such as
 * saving a checkpoint. */
#ifndef KERNAV_MEASURE_RECURRENCE_H
#define KERNAV_MEASURE_RECURRENCE_H

#include "base/vector.h"

/* Something unusually long in one step. */
struct incident {
    size_t position; /* of the step, among those that are looked at */
    int64_t ns;      /* how much longer than usual */
    uint64_t cause;  /* equal for incidents that are known to have one cause; 0 when that is unknown */
    bool recurs;
};

/* Sets `recurs` on incidents that share a known cause, and on incidents of similar size that come regularly, often or
 * consecutively. The incidents must be ordered by position, and each position must be below `step_count`. */
void recurrence_mark(struct arena *scratch, struct incident *incidents, size_t count, size_t step_count);

#endif
