/* Finds where in the program a slice comes from. Device work uses the context of the call that launched it. A backward
 * op uses the modules and source line of its forward op. */
#ifndef KERNAV_MEASURE_EVENT_CONTEXT_H
#define KERNAV_MEASURE_EVENT_CONTEXT_H

#include "base/vector.h"
#include "store/slice.h"

/* From the end of the host call that launched it to its start, and 0 when it starts sooner; or UNKNOWN. */
int64_t event_context_launch_delay(const struct trace *trace, slice_id slice);

/* The innermost module or annotation around it, else its framework scope. Empty when it has none. */
struct bytes event_context_scope(const struct trace *trace, slice_id slice);

/* The names of the slices of one kind around it, outermost first, with "/" between; or NULL. */
const char *event_context_path(struct arena *arena, const struct trace *trace, slice_id slice, enum slice_kind kind);

/* Its recorded source line, else the innermost Python call around it that is the user's own; or NULL. */
const char *event_context_source(const struct trace *trace, slice_id slice);

/* "recorded" or "borrowed" for work that has an op, and "borrowed" for such an op; else NULL. */
const char *event_context_op_source(const struct trace *trace, slice_id slice);

/* The ops that torch.compile fused into a kernel, by its own name or by its op's, with ", " between; or NULL. */
const char *event_context_fused_ops(struct arena *arena, const struct trace *trace, slice_id slice);

/* Such a source without its directories, to fit a line. Takes NULL. */
const char *event_context_brief_source(const char *source);

/* The framework op that the profile names for it, through its HLO op or directly; or 0. */
string_id event_context_framework_op(const struct trace *trace, slice_id slice);
string_id detail_framework_op(const struct trace *trace, const struct detail *detail);

/* "jit(f)/layer" of "jit(f)/layer/dot_general:". Empty when there is no "/". */
struct bytes event_context_scope_of_op(struct bytes framework_op);

#endif
