/* How long slices took inside a scope. */
#ifndef KERNAV_MEASURE_DURATIONS_H
#define KERNAV_MEASURE_DURATIONS_H

#include "query/scope.h"

/* Returns whether a slice is in the scope's range, steps, devices and ranks, ignoring other filter terms. Those slices
 * make up the whole that shares are computed from. */
static inline bool scope_in_whole(const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    return range_holds_some(scope->range, slice_range(trace, slice)) &&
           (!scope->ranks || scope_has_rank(scope, slice_rank(trace, slice))) &&
           (!scope->devices || scope_has_device(scope, slice_device(trace, slice))) &&
           (!scope->steps || scope_has_step(scope, slice_step(trace, slice)));
}

/* Returns a slice's time inside the range. For an HLO op, this is the time by the device's own clock, as in the op
 * table. */
static inline int64_t scope_timed_duration(const struct scope *scope, slice_id slice)
{
    return slice_kind(scope->trace, slice) == KIND_HLO_OP ? picoseconds_to_ns(scope_op_total_ps(scope, slice))
                                                          : scope_duration(scope, slice);
}

/* Adds up such times, and rounds those of HLO ops only once. Start it zeroed. */
struct time_sum {
    int64_t nanoseconds;
    int64_t picoseconds;
};

static inline void time_sum_add(struct time_sum *sum, const struct scope *scope, slice_id slice)
{
    if (slice_kind(scope->trace, slice) == KIND_HLO_OP) {
        sum->picoseconds = saturating_add(sum->picoseconds, scope_op_total_ps(scope, slice));
    } else {
        sum->nanoseconds += scope_duration(scope, slice);
    }
}

static inline int64_t time_sum_ns(struct time_sum sum)
{
    return sum.nanoseconds + picoseconds_to_ns(sum.picoseconds);
}

#endif
