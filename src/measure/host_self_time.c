#include "measure/host_self_time.h"

#include "base/job.h"
#include "base/vector.h"

/* A member whose children are being taken off its self time. */
struct open_parent {
    slice_id slice;
    int64_t covered_until;
};

static bool is_member(const struct trace *trace, slice_id slice, uint32_t kinds)
{
    return kinds & KIND_BIT(slice_kind(trace, slice)) &&
           !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED | SLICE_BOOKKEEPING) &&
           trace->tracks[slice_track(trace, slice)].device == NO_INDEX;
}

static bool is_the_profilers(const struct trace *trace, slice_id slice)
{
    return slice_has_flag(trace, slice, SLICE_BOOKKEEPING) && !slice_has_flag(trace, slice, SLICE_REPAIRED);
}

struct host_self_times host_self_times_of(struct arena *arena, const struct scope *scope, uint32_t kinds)
{
    const struct trace *trace = scope->trace;
    slice_id *enclosing = ARENA_ARRAY(arena, slice_id, trace->slice_count);
    int64_t *self_ns = ARENA_ARRAY(arena, int64_t, trace->slice_count);
    VECTOR(struct open_parent) parents = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const slice_id parent = host_member_around(trace, enclosing, slice);
        const bool is_lent =
            kinds & KINDS_BORROWED && kinds & KIND_BIT(slice_kind(trace, slice)) && slice_is_borrowed(trace, slice);
        enclosing[slice] = is_lent || is_member(trace, slice, kinds) ? slice : parent;
        if (is_lent || (enclosing[slice] != slice && !is_the_profilers(trace, slice))) {
            continue;
        }
        struct time_range range = range_intersect(scope->range, slice_range(trace, slice));
        self_ns[slice] = range_length(range);
        while (parents.count > 0 && (parent == NO_INDEX || VECTOR_LAST(&parents).slice > parent)) {
            parents.count--;
        }
        if (parent == NO_INDEX) {
            continue;
        }
        if (parents.count == 0 || VECTOR_LAST(&parents).slice != parent) {
            VECTOR_PUSH(arena, &parents, (struct open_parent){parent, INT64_MIN});
        }
        struct open_parent *open = &VECTOR_LAST(&parents);
        range.start = max_i64(range.start, open->covered_until);
        open->covered_until = max_i64(open->covered_until, range.end);
        self_ns[parent] = max_i64(0, self_ns[parent] - range_length(range));
    }
    VECTOR_RELEASE(arena, &parents);
    return (struct host_self_times){enclosing, self_ns};
}
