/* Tells what recurs in a loop, such as a data loader's wait, from what happens once, such as a checkpoint. */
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

/* Sets `recurs` on incidents of a like size that come at a steady rhythm, often or in a row, and on those that share
 * a known cause. The incidents are in the order of their positions, which are below `step_count`. */
void recurrence_mark(struct arena *scratch, struct incident *incidents, size_t count, size_t step_count);

#endif
