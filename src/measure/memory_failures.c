#include "measure/memory_failures.h"

#include "base/job.h"

enum {
    /* A driver refuses its last few pages, so so little beyond a segment does not show that the device had room. */
    DRIVER_RESERVE_BYTES = 32 << 20,
    /* The most that a caching allocator adds to a request to make a segment of it. */
    SEGMENT_ROUNDING_BYTES = 20 << 20,
    /* A runtime and its libraries keep less than this much of a device outside the allocator. */
    USUAL_OUTSIDE_PERCENT = 15,
};

static enum failure_cause cause_by_layout(const struct memory_failure *failure)
{
    const struct refusal *layout = failure->layout;
    const int64_t own = layout->free_bytes[FREE_FOR_REQUEST];
    if (layout->largest_usable_bytes >= failure->request_bytes) {
        return layout->limits_splitting ? CAUSE_SPLIT_LIMIT : CAUSE_NOT_RECORDED;
    }
    const int64_t lacking = failure->request_bytes - failure->device_usable_bytes;
    if (own >= lacking) {
        return CAUSE_FRAGMENTED;
    }
    if (failure->cached_bytes < lacking) {
        return failure->device_free_bytes == UNKNOWN ? CAUSE_NOT_RECORDED : CAUSE_FULL;
    }
    const int64_t streams = layout->free_bytes[FREE_FOR_OTHER_STREAMS];
    const int64_t sizes = layout->free_bytes[FREE_FOR_OTHER_SIZES];
    return layout->free_bytes[FREE_IN_OTHER_POOLS] >= max_i64(streams, sizes) ? CAUSE_OTHER_POOLS
           : streams >= sizes                                                 ? CAUSE_OTHER_STREAMS
                                                                              : CAUSE_OTHER_SIZES;
}

static enum failure_cause cause_of(const struct memory_failure *failure)
{
    const int64_t request = failure->request_bytes;
    const int64_t on_device = failure->device_free_bytes;
    const struct pool_state *state = &failure->state;
    if (request == UNKNOWN) {
        return CAUSE_NOT_RECORDED;
    }
    const int64_t segment =
        failure->layout ? failure->layout->segment_bytes : saturating_add(request, SEGMENT_ROUNDING_BYTES);
    if (on_device >= saturating_add(segment, DRIVER_RESERVE_BYTES)) {
        return CAUSE_LIMIT;
    }
    if (state->capacity_bytes != UNKNOWN && request > state->capacity_bytes) {
        return CAUSE_TOO_LARGE;
    }
    if (failure->layout) {
        return cause_by_layout(failure);
    }
    if (failure->cached_bytes >= request || (on_device < request && failure->free_bytes >= request)) {
        return CAUSE_CACHED;
    }
    if (failure->free_bytes != UNKNOWN ||
        (state->capacity_bytes != UNKNOWN && saturating_add(state->in_use_bytes, request) > state->capacity_bytes)) {
        return CAUSE_FULL;
    }
    return percent_of(known_sum(state->reserved_bytes, segment), state->capacity_bytes) < 100 - USUAL_OUTSIDE_PERCENT
               ? CAUSE_OUTSIDE
               : CAUSE_NOT_RECORDED;
}

struct memory_failure memory_failure_at(const struct trace *trace, const struct memory_pool *pool, uint32_t event)
{
    const struct pool_state state = pool_state_at(trace, pool, event);
    struct memory_failure failure = {
        event, state, pool->events[event].bytes, state.free_bytes, UNKNOWN, .fragmentation = NAN};
    const struct refusal *layout = &pool->facts.refusal;
    if (layout->known && event == pool->last_failure && layout->request_bytes == failure.request_bytes &&
        layout->in_use_bytes == state.in_use_bytes) {
        failure.layout = layout;
        failure.cached_bytes = 0;
        for (enum free_place place = 0; place < FREE_PLACE_COUNT; place++) {
            failure.cached_bytes = saturating_add(failure.cached_bytes, max_i64(layout->free_bytes[place], 0));
        }
        failure.fragmentation = 100 - percent_of(layout->largest_bytes, failure.cached_bytes);
        failure.estimated = layout->estimated;
    } else if (!pool->facts.relative && state.reserved_bytes >= max_i64(state.in_use_bytes, 0)) {
        failure.cached_bytes = saturating_subtract(state.reserved_bytes, state.in_use_bytes);
        /* Such a pool counts the bytes that were asked for, so this includes what the blocks were rounded up by. */
        failure.estimated = layout->known;
    }
    failure.free_bytes = known_sum(failure.device_free_bytes, failure.cached_bytes);
    failure.device_usable_bytes =
        failure.device_free_bytes < failure.request_bytes ? max_i64(failure.device_free_bytes, 0) : 0;
    failure.cause = cause_of(&failure);
    return failure;
}

uint32_t pool_last_failure_in(const struct memory_pool *pool, struct time_range range)
{
    const struct event_span span = pool_events_in(pool, range);
    const size_t end = pool->last_failure == NO_INDEX ? 0 : min_size(span.end, (size_t)pool->last_failure + 1);
    for (size_t event = end; event-- > span.first;) {
        job_check_every(event);
        if (pool->events[event].action == MEMORY_OUT_OF_MEMORY) {
            return (uint32_t)event;
        }
    }
    return NO_INDEX;
}

struct failed_request scope_failed_request(const struct scope *scope)
{
    struct failed_request chosen = {NO_INDEX, NO_INDEX};
    bool chosen_ends = false;
    int64_t chosen_time = INT64_MAX;
    for (uint32_t index = 0; index < scope->trace->pool_count; index++) {
        const struct memory_pool *pool = &scope->trace->pools[index];
        const uint32_t event = scope_has_pool(scope, pool) ? pool_last_failure_in(pool, scope->range) : NO_INDEX;
        if (event == NO_INDEX) {
            continue;
        }
        const bool ends = !pool_went_on_after(pool, event);
        if (ends != chosen_ends ? ends : pool->levels->times[event] < chosen_time) {
            chosen = (struct failed_request){index, event};
            chosen_ends = ends;
            chosen_time = pool->levels->times[event];
        }
    }
    return chosen;
}

bool trace_has_failed_request(const struct trace *trace)
{
    bool found = false;
    for (uint32_t pool = 0; pool < trace->pool_count; pool++) {
        found |= trace->pools[pool].last_failure != NO_INDEX;
    }
    return found;
}

bool trace_ends_in_failed_request(const struct trace *trace)
{
    bool found = false;
    for (uint32_t pool = 0; pool < trace->pool_count; pool++) {
        found |= pool_ends_in_failure(&trace->pools[pool]);
    }
    return found;
}
