/* Measures the self time of the host slices of some chosen kinds. Those slices are called members. */
#ifndef KERNAV_MEASURE_HOST_SELF_TIME_H
#define KERNAV_MEASURE_HOST_SELF_TIME_H

#include "query/scope.h"

#define KIND_BIT(kind) (UINT32_C(1) << (kind))

/* Add this flag to the kinds to make borrowed slices of those kinds members too. They have no self time. */
#define KINDS_BORROWED (UINT32_C(1) << 31)

/* Every kind that shows what a host thread does. */
#define HOST_KINDS                                                                                                \
    (KIND_BIT(KIND_OTHER) | KIND_BIT(KIND_FRAMEWORK_OP) | KIND_BIT(KIND_RUNTIME_CALL) | KIND_BIT(KIND_FUNCTION) | \
     KIND_BIT(KIND_MODULE) | KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_PROGRAM) | KIND_BIT(KIND_WAIT))

/* Both arrays have one item for each slice of the trace. */
struct host_self_times {
    const slice_id *enclosing; /* the innermost member around it, or itself if it is one; else NO_INDEX */
    /* A member's time in the scope's range, less that of the members and of the profiler's own slices inside it. Those
     * that overlap one another take their common time off only once. */
    const int64_t *self_ns;
};

/* Repaired and derived slices and the profiler's own are never members. The result is as large as the trace, so it
 * lives in `arena` and is not kept. */
struct host_self_times host_self_times_of(struct arena *arena, const struct scope *scope, uint32_t kinds);

/* The innermost member around a slice, other than itself; or NO_INDEX. */
static inline slice_id host_member_around(const struct trace *trace, const slice_id *enclosing, slice_id slice)
{
    const slice_id parent = slice_parent(trace, slice);
    return parent == NO_INDEX ? NO_INDEX : enclosing[parent];
}

#endif
