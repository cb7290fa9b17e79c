/* An allocator's pool: its state at a moment, its history and its peak. */
#ifndef KERNAV_MEASURE_MEMORY_POOLS_H
#define KERNAV_MEASURE_MEMORY_POOLS_H

#include "query/scope.h"

/* A pool after one event. UNKNOWN or NAN where the allocator does not tell. */
struct pool_state {
    int64_t time; /* or the event's number, in an untimed pool */
    int64_t in_use_bytes;
    int64_t heap_bytes;
    int64_t stack_bytes;
    int64_t reserved_bytes;
    int64_t free_bytes;
    int64_t capacity_bytes;
    double fragmentation; /* percent */
};

/* `event` may be NO_INDEX, for the state before the first. */
struct pool_state pool_state_at(const struct trace *trace, const struct memory_pool *pool, uint32_t event);

/* What happened in a pool within the scope's range. */
struct pool_history {
    int64_t allocations;
    int64_t frees;
    int64_t failures;
    int64_t peak_heap_bytes;
    int64_t peak_stack_bytes;
    int64_t peak_reserved_bytes;
};

struct pool_history pool_history_in(const struct scope *scope, const struct memory_pool *pool);

/* The events first … end - 1 lie in the range. A pool without times ignores the range. */
struct event_span {
    size_t first;
    size_t end;
};

struct event_span pool_events_in(const struct memory_pool *pool, struct time_range range);

/* The event at which it is fullest in the scope's range; NO_INDEX when that is before its first. */
uint32_t pool_peak_event(const struct scope *scope, const struct memory_pool *pool);
struct pool_state pool_peak_state(const struct scope *scope, const struct memory_pool *pool);

/* UNKNOWN for a pool that the scope leaves out. */
int64_t pool_peak_bytes(const struct scope *scope, const struct memory_pool *pool);

struct fullest_pool {
    uint32_t pool;      /* NO_INDEX when the scope has none */
    int64_t peak_bytes; /* or UNKNOWN */
};

/* The pool with the highest peak, among those of the scope's devices or of its hosts. */
struct fullest_pool pool_fullest(const struct scope *scope, bool on_device);

#endif
