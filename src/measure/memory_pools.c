#include "measure/memory_pools.h"

#include "base/job.h"
#include "store/index.h"

static size_t events_before(const struct memory_pool *pool, int64_t time)
{
    const uint32_t last = pool->event_count ? counter_sample_at(pool->levels, time - 1) : NO_INDEX;
    return last == NO_INDEX ? 0 : (size_t)last + 1;
}

struct event_span pool_events_in(const struct memory_pool *pool, struct time_range range)
{
    if (pool->facts.untimed || range_is_all(range)) {
        return (struct event_span){0, pool->event_count};
    }
    const size_t first = events_before(pool, range.start);
    return (struct event_span){first, max_size(first, events_before(pool, range.end))};
}

uint32_t pool_peak_event(const struct scope *scope, const struct memory_pool *pool)
{
    const struct event_span span = pool_events_in(pool, scope->range);
    if (span.first == 0 && span.end == pool->event_count) {
        return pool->peak_event;
    }
    const uint32_t highest = counter_highest_in(pool->levels, scope->range);
    const bool starts_higher =
        span.first == 0 && highest != NO_INDEX && (double)pool->facts.initial_bytes > pool->levels->values[highest];
    return starts_higher ? NO_INDEX : highest;
}

static int64_t stated_capacity(const struct trace *trace, const struct memory_pool *pool)
{
    const struct pool_facts *facts = &pool->facts;
    if (facts->relative) {
        return UNKNOWN; /* what was in use before the recording takes an unknown part of it */
    }
    if (facts->capacity_bytes != UNKNOWN || !facts->on_device || facts->device == NO_INDEX) {
        return facts->capacity_bytes;
    }
    const int64_t memory = trace->devices[facts->device].properties.memory_bytes;
    return memory > 0 ? memory : UNKNOWN;
}

struct pool_state pool_state_at(const struct trace *trace, const struct memory_pool *pool, uint32_t event)
{
    struct pool_state state = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, stated_capacity(trace, pool), NAN};
    if (event == NO_INDEX) {
        state.time = pool->event_count ? pool->levels->times[0] : UNKNOWN;
        state.in_use_bytes = pool->peak_event == NO_INDEX ? pool->peak_bytes : pool->facts.initial_bytes;
        return state;
    }
    state.time = pool->levels->times[event];
    state.in_use_bytes = round_to_i64(pool->levels->values[event]);
    state.reserved_bytes = pool->events[event].reserved_bytes > 0 ? pool->events[event].reserved_bytes : UNKNOWN;
    if (pool->states) {
        const struct allocator_state *stated = &pool->states[event];
        state.stack_bytes = stated->stack_bytes;
        state.heap_bytes =
            stated->stack_bytes == UNKNOWN ? UNKNOWN : saturating_subtract(state.in_use_bytes, stated->stack_bytes);
        state.free_bytes = stated->free_bytes;
        state.fragmentation = 100 * stated->fragmentation;
    }
    if (state.capacity_bytes == UNKNOWN && state.free_bytes != UNKNOWN) {
        /* What a caching allocator holds is not free on the device, in use or not. */
        state.capacity_bytes = saturating_add(max_i64(state.in_use_bytes, state.reserved_bytes), state.free_bytes);
    }
    return state;
}

struct pool_history pool_history_in(const struct scope *scope, const struct memory_pool *pool)
{
    struct pool_history history = {0, 0, 0, UNKNOWN, UNKNOWN, UNKNOWN};
    const struct event_span span = pool_events_in(pool, scope->range);
    for (size_t index = span.first; index < span.end; index++) {
        job_check_every(index);
        const struct memory_event *event = &pool->events[index];
        history.allocations += event->action == MEMORY_ALLOCATE;
        history.frees += event->action == MEMORY_FREE;
        history.failures += event->action == MEMORY_OUT_OF_MEMORY;
        if (event->reserved_bytes > 0) {
            history.peak_reserved_bytes = max_i64(history.peak_reserved_bytes, event->reserved_bytes);
        }
        if (pool->states) {
            const struct pool_state state = pool_state_at(scope->trace, pool, (uint32_t)index);
            history.peak_heap_bytes = max_i64(history.peak_heap_bytes, state.heap_bytes);
            history.peak_stack_bytes = max_i64(history.peak_stack_bytes, state.stack_bytes);
        }
    }
    return history;
}

struct pool_state pool_peak_state(const struct scope *scope, const struct memory_pool *pool)
{
    return pool_state_at(scope->trace, pool, pool_peak_event(scope, pool));
}

int64_t pool_peak_bytes(const struct scope *scope, const struct memory_pool *pool)
{
    return scope_has_pool(scope, pool) ? pool_peak_state(scope, pool).in_use_bytes : UNKNOWN;
}

struct fullest_pool pool_fullest(const struct scope *scope, bool on_device)
{
    struct fullest_pool fullest = {NO_INDEX, UNKNOWN};
    for (uint32_t index = 0; index < scope->trace->pool_count; index++) {
        const struct memory_pool *pool = &scope->trace->pools[index];
        if (pool->facts.on_device == on_device && scope_has_pool(scope, pool) &&
            (fullest.pool == NO_INDEX || pool_peak_bytes(scope, pool) > fullest.peak_bytes)) {
            fullest = (struct fullest_pool){index, pool_peak_bytes(scope, pool)};
        }
    }
    return fullest;
}
