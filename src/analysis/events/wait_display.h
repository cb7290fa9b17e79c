/* The words for what a slice waited for. */
#ifndef KERNAV_ANALYSIS_EVENTS_WAIT_DISPLAY_H
#define KERNAV_ANALYSIS_EVENTS_WAIT_DISPLAY_H

#include "base/vector.h"
#include "measure/waits.h"

/* "gemm 128x256 (stream order)", "AllReduce (rank 3 came last; inferred)". Nothing for WAIT_NONE. */
void wait_append_text(struct buffer *text, const struct trace *trace, const struct wait *wait);

#endif
