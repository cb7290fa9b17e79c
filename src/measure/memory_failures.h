/* Explains an allocation request that a pool refused: what was free at the time, why that could not be used, and
 * whether the program continued. */
#ifndef KERNAV_MEASURE_MEMORY_FAILURES_H
#define KERNAV_MEASURE_MEMORY_FAILURES_H

#include "measure/memory_pools.h"

enum failure_cause {
    CAUSE_NOT_RECORDED,  /* the figures do not tell */
    CAUSE_TOO_LARGE,     /* the request alone is more than the pool could ever have had */
    CAUSE_FULL,          /* all that was free, put together, was too little */
    CAUSE_FRAGMENTED,    /* enough was free for this stream, size and pool, but not in one piece */
    CAUSE_OTHER_STREAMS, /* enough was free only with what other streams kept */
    CAUSE_OTHER_SIZES,   /* or with what was kept for requests of another size class */
    CAUSE_OTHER_POOLS,   /* or with what other pools of the allocator kept */
    CAUSE_CACHED,        /* enough was free with the allocator's cache, and the file does not say where that lay */
    CAUSE_SPLIT_LIMIT,   /* a free block was large enough, and a setting forbade splitting it */
    CAUSE_LIMIT,         /* the device had room, so the process has a limit of its own */
    CAUSE_OUTSIDE,       /* the allocator held far less than the capacity, and the rest is not recorded */
};

/* Every figure is as it was at the time of the request. It is UNKNOWN or NAN if the file does not say. */
struct memory_failure {
    uint32_t event;
    struct pool_state state;
    int64_t request_bytes;
    int64_t device_free_bytes;
    int64_t cached_bytes;         /* free inside the allocator's segments */
    int64_t free_bytes;           /* the sum of those two */
    int64_t device_usable_bytes;  /* the device's free bytes; 0 if unknown, or if they looked enough but were refused */
    const struct refusal *layout; /* NULL where the file does not show where the cached bytes lay */
    double fragmentation;         /* percent of the cached bytes that lie outside the largest free block */
    bool estimated;               /* the cached bytes, and what follows from them */
    enum failure_cause cause;
};

/* `event` is one of MEMORY_OUT_OF_MEMORY. */
struct memory_failure memory_failure_at(const struct trace *trace, const struct memory_pool *pool, uint32_t event);

/* Whether the pool granted any request after that event, which shows that the program survived it. */
static inline bool pool_went_on_after(const struct memory_pool *pool, uint32_t event)
{
    return pool->last_allocation != NO_INDEX && pool->last_allocation > event;
}

static inline bool pool_ends_in_failure(const struct memory_pool *pool)
{
    return pool->last_failure != NO_INDEX && !pool_went_on_after(pool, pool->last_failure);
}

/* The pool's last failure within the range, or NO_INDEX. */
uint32_t pool_last_failure_in(const struct memory_pool *pool, struct time_range range);

struct failed_request {
    uint32_t pool; /* NO_INDEX when the scope has none */
    uint32_t event;
};

/* Chooses among each pool's last failure in the scope. It prefers a failure that ends its recording, and then the
 * earliest. */
struct failed_request scope_failed_request(const struct scope *scope);

bool trace_has_failed_request(const struct trace *trace);
bool trace_ends_in_failed_request(const struct trace *trace);

#endif
