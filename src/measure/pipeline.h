/* Tells a pipeline from other jobs that send and receive. Its result is in measure/collective_waits.h. */
#ifndef KERNAV_MEASURE_PIPELINE_H
#define KERNAV_MEASURE_PIPELINE_H

#include "measure/collective_waits.h"

/* Sets `is_bubble` in `items`, which are those of `waits`. Returns the number of stages, or 0 for no pipeline. */
uint32_t pipeline_mark_bubbles(struct arena *scratch, const struct trace *trace, const struct collective_waits *waits,
                               struct collective_wait *items);

#endif
