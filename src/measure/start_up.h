/* Distinguishes idle time that is caused by warm-up from idle time that would recur in a longer run. */
#ifndef KERNAV_MEASURE_START_UP_H
#define KERNAV_MEASURE_START_UP_H

#include "measure/gaps.h"

/* Sets `start_up` of the gaps in which a launch loads its kernel for the first time, in which a graph is captured,
 * or in which a call or an op is far slower on a first use than later. It leaves nothing in `scratch`. */
void start_up_mark(struct arena *scratch, struct gaps *gaps);

#endif
