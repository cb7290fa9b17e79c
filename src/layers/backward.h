/* Leads from backward work to the forward op whose gradient it computes. */
#ifndef KERNAV_LAYERS_BACKWARD_H
#define KERNAV_LAYERS_BACKWARD_H

#include "store/slice.h"

/* By slice: the forward op of the backward op that it is or lies in, or NO_INDEX. NULL when the trace has no such op.
 */
const slice_id *backward_forward_ops(struct arena *scratch, const struct trace *trace);

#endif
