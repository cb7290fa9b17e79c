/* Sorts and indexes the counters and the memory pools. */
#include "store/building/state.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/index.h"
#include "store/maxima.h"
#include "store/slice.h"

static void sort_by_time(struct builder *builder, struct pending_counter *counter)
{
    const size_t count = counter->times.count;
    size_t in_order = 1;
    while (in_order < count && counter->times.items[in_order - 1] <= counter->times.items[in_order]) {
        in_order++;
    }
    if (in_order >= count) {
        return;
    }
    struct arena *bulk = builder->parts->bulk;
    uint32_t *order = sort_order(builder->scratch, counter->times.items, count);
    counter->times.items = reorder_block(bulk, counter->times.items, sizeof(int64_t), order, count);
    counter->values.items = reorder_block(bulk, counter->values.items, sizeof(double), order, count);
    if (counter->pool != NO_INDEX) {
        struct pending_pool *pool = &builder->pools.items[counter->pool];
        pool->events.items = reorder_block(bulk, pool->events.items, sizeof(struct memory_event), order, count);
        pool->states.items = reorder_block(bulk, pool->states.items, sizeof(struct allocator_state), order, count);
    }
    arena_release(builder->scratch, order);
}

/* Where an event states no level, the level follows from its size. */
static void complete_levels(struct pending_pool *pool, const struct pending_counter *levels)
{
    int64_t level = pool->facts.initial_bytes == UNKNOWN ? 0 : pool->facts.initial_bytes;
    for (size_t i = 0; i < pool->events.count; i++) {
        const struct memory_event *event = &pool->events.items[i];
        if (!isnan(levels->values.items[i])) {
            level = round_to_i64(levels->values.items[i]);
            continue;
        }
        if (i == 0 && pool->facts.initial_bytes == UNKNOWN && event->action != MEMORY_OUT_OF_MEMORY) {
            pool->facts.relative = true;
        }
        if (event->bytes != UNKNOWN && (event->action == MEMORY_ALLOCATE || event->action == MEMORY_FREE)) {
            level = saturating_add(level, event->action == MEMORY_ALLOCATE ? event->bytes : -event->bytes);
        }
        levels->values.items[i] = (double)level;
    }
}

static double sample_value(const void *context, size_t position)
{
    return ((const double *)context)[position];
}

static struct counter frozen_counter(struct builder *builder, struct pending_counter *pending)
{
    sort_by_time(builder, pending);
    if (pending->pool != NO_INDEX) {
        complete_levels(&builder->pools.items[pending->pool], pending);
    }
    const double *values = pending->values.items;
    struct counter counter = {
        .name = pending->name,
        .group = pending->group,
        .pool = pending->pool,
        .unit = pending->unit,
        .count = pending->times.count,
        .times = pending->times.items,
        .values = values,
        .maxima = maxima_build(builder->parts->bulk, pending->times.count, sample_value, values),
    };
    for (size_t i = 0; i < counter.count; i++) {
        counter.lowest = i == 0 || values[i] < counter.lowest ? values[i] : counter.lowest;
        counter.highest = i == 0 || values[i] > counter.highest ? values[i] : counter.highest;
    }
    return counter;
}

enum { EVENTS_IN_STRETCH = STRETCH_ITEMS / 8 }; /* each takes a search and a climb */

struct timed_events {
    const struct builder *builder;
    struct memory_event *events;
    const int64_t *times;
};

static void find_owners(void *context, size_t begin, size_t end)
{
    const struct timed_events *pool = context;
    for (size_t i = begin, hint = 0; i < end; i++) {
        struct memory_event *event = &pool->events[i];
        const slice_id around = event->owner == NO_INDEX
                                    ? NO_INDEX
                                    : track_slice_near(pool->builder->trace, event->owner, pool->times[i], &hint);
        const slice_id op = nearest_op(pool->builder, around);
        event->owner = op == NO_INDEX ? around : op;
    }
}

static struct memory_pool frozen_pool(const struct pending_pool *pending, const struct counter *levels)
{
    struct memory_pool pool = {
        .facts = pending->facts,
        .rank = pending->rank,
        .levels = levels,
        .events = pending->events.items,
        .states = pending->states.items,
        .event_count = pending->events.count,
        .initial_blocks = pending->initial_blocks.items,
        .initial_block_count = pending->initial_blocks.count,
        .segments = pending->segments.items,
        .segment_count = pending->segments.count,
        .peak_bytes = pending->facts.initial_bytes,
        .peak_event = NO_INDEX,
        .last_allocation = NO_INDEX,
        .last_failure = NO_INDEX,
    };
    for (uint32_t i = 0; i < pool.event_count; i++) {
        pool.last_allocation = pool.events[i].action == MEMORY_ALLOCATE ? i : pool.last_allocation;
        pool.last_failure = pool.events[i].action == MEMORY_OUT_OF_MEMORY ? i : pool.last_failure;
    }
    if (levels->count && round_to_i64(levels->highest) > pool.peak_bytes) {
        pool.peak_bytes = round_to_i64(levels->highest);
        pool.peak_event = maxima_find(levels->maxima, 0, levels->count);
        /* Allocators that report their state are read as XProf reads them: the latest peak counts. */
        for (uint32_t i = pool.peak_event; pool.states && i < levels->count; i++) {
            pool.peak_event = levels->values[i] == levels->highest ? i : pool.peak_event;
        }
    }
    return pool;
}

static bool has_content(const struct builder *builder, const struct pending_counter *counter)
{
    const struct pending_pool *pool = counter->pool == NO_INDEX ? NULL : &builder->pools.items[counter->pool];
    return counter->times.count || (pool && (pool->initial_blocks.count || pool->segments.count));
}

void freeze_series(struct builder *builder)
{
    struct trace *trace = builder->trace;
    struct counter *counters = ARENA_ARRAY(builder->parts->bulk, struct counter, builder->counters.count);
    for (size_t i = 0; i < builder->counters.count; i++) {
        if (has_content(builder, &builder->counters.items[i])) {
            counters[trace->counter_count++] = frozen_counter(builder, &builder->counters.items[i]);
        }
    }
    SORT_BY(builder->scratch, counters, trace->counter_count, RISING(group));

    struct memory_pool *pools = ARENA_ARRAY(builder->parts->bulk, struct memory_pool, builder->pools.count);
    for (uint32_t i = 0; i < trace->counter_count; i++) {
        if (counters[i].group != NO_INDEX) {
            struct group *group = &builder->frozen_groups[counters[i].group];
            group->first_counter = group->counter_count++ ? group->first_counter : i;
        }
        if (counters[i].pool != NO_INDEX) {
            const struct pending_pool *pool = &builder->pools.items[counters[i].pool];
            parallel_run_stretches(pool->events.count, EVENTS_IN_STRETCH, find_owners,
                                   &(struct timed_events){builder, pool->events.items, counters[i].times});
            pools[trace->pool_count++] = frozen_pool(pool, &counters[i]);
        }
    }
    SORT_BY(builder->scratch, pools, trace->pool_count, FALLING(facts.on_device), RISING(rank), RISING(facts.device));
    for (uint32_t i = 0; i < trace->pool_count; i++) {
        counters[pools[i].levels - counters].pool = i;
    }
    trace->counters = counters;
    trace->pools = pools;
}
