/* Finds where in the program the host was during a gap. The call that it was in, such as poll, may say little. */
#ifndef KERNAV_MEASURE_GAP_CONTEXT_H
#define KERNAV_MEASURE_GAP_CONTEXT_H

#include "measure/gaps.h"

/* The innermost annotation around the gap's host slice, or NO_INDEX. */
slice_id gap_enclosing_annotation(const struct gaps *gaps, const struct gap *gap);

/* These slices are on one thread. Each is NO_INDEX where the trace shows none. */
struct gap_context {
    slice_id host;  /* as gap_host_slice returns it */
    slice_id ended; /* the outermost annotation that was open when the gap began, and that ends before `host` */
    slice_id begun; /* the outermost annotation around `host` that begins in the gap */
    slice_id fork;  /* the first call in the gap that starts a process, if it comes before `host` */
};

/* It takes a pass over the thread's slices in the gap. */
struct gap_context gap_context_of(const struct gaps *gaps, const struct gap *gap);

#endif
