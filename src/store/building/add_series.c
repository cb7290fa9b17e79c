/* Adding counters and memory pools. A pool's levels are a counter too. */
#include "store/building/state.h"

#include "base/limits.h"

static uint32_t add_counter(struct builder *builder, struct pending_counter counter)
{
    builder_check_limit(builder->counters.count, LIMIT_TRACKS, "counters");
    VECTOR_PUSH(builder->scratch, &builder->counters, counter);
    return (uint32_t)builder->counters.count - 1;
}

uint32_t builder_counter(struct builder *builder, uint32_t group, string_id name, enum unit unit)
{
    const uint32_t fresh = (uint32_t)builder->counters.count;
    const uint32_t counter = map_get_or_put(&builder->keys.counters, map_pair(group, name), fresh);
    return counter == fresh ? add_counter(builder, (struct pending_counter){name, group, NO_INDEX, unit}) : counter;
}

static void push_sample(struct builder *builder, uint32_t counter, int64_t time, double value)
{
    struct pending_counter *pending = &builder->counters.items[counter];
    builder_check_limit(pending->times.count, LIMIT_EVENTS, "samples");
    VECTOR_PUSH(builder->parts->bulk, &pending->times, time);
    VECTOR_PUSH(builder->parts->bulk, &pending->values, value);
}

void builder_add_sample(struct builder *builder, uint32_t counter, int64_t time, double value)
{
    if (time != UNKNOWN && isfinite(value) && builder_offer(builder, (struct time_range){time, time})) {
        push_sample(builder, counter, time, value);
    }
}

uint32_t builder_pool(struct builder *builder, string_id name)
{
    const uint32_t fresh = (uint32_t)builder->pools.count;
    const uint32_t pool = map_get_or_put(&builder->keys.pools, map_pair(builder->rank, name), fresh);
    if (pool == fresh) {
        builder_check_limit(fresh, LIMIT_DEVICES, "memory pools");
        const struct pending_pool pending = {
            .facts = {.name = name,
                      .device = NO_INDEX,
                      .capacity_bytes = UNKNOWN,
                      .lifetime_peak_bytes = UNKNOWN,
                      .initial_bytes = UNKNOWN},
            .rank = builder->rank,
            .counter = add_counter(builder, (struct pending_counter){name, NO_INDEX, pool, UNIT_BYTES}),
        };
        VECTOR_PUSH(builder->scratch, &builder->pools, pending);
    }
    return pool;
}

struct pool_facts *builder_pool_facts(struct builder *builder, uint32_t pool)
{
    return &builder->pools.items[pool].facts;
}

uint32_t builder_memory_site(struct builder *builder, const struct memory_site *site)
{
    const uint32_t id =
        builder_find_equal(&builder->site_hashes, builder->sites.items, builder->sites.count, site, sizeof(*site));
    if (id == builder->sites.count) {
        VECTOR_PUSH(builder->arena, &builder->sites, *site);
    }
    return id;
}

void builder_add_memory_event(struct builder *builder, uint32_t pool, const struct memory_input *event)
{
    static const struct allocator_state unknown_state = {UNKNOWN, UNKNOWN, NAN};
    enum { SITE_MASK = (1 << 30) - 1, ACTION_MASK = 3 };
    struct pending_pool *pending = &builder->pools.items[pool];
    builder->offered_any = true;
    if (event->time == UNKNOWN ||
        (!pending->facts.untimed && !builder_offer(builder, (struct time_range){event->time, event->time}))) {
        return;
    }
    struct arena *bulk = builder->parts->bulk;
    push_sample(builder, pending->counter, event->time,
                event->in_use_bytes == UNKNOWN ? (double)NAN : (double)event->in_use_bytes);
    VECTOR_PUSH(bulk, &pending->events,
                (struct memory_event){event->address, event->bytes, event->reserved_bytes, event->track,
                                      event->site & SITE_MASK, event->action & ACTION_MASK});
    while ((event->state || pending->states.count) && pending->states.count < pending->events.count) {
        const bool last = pending->states.count + 1 == pending->events.count;
        VECTOR_PUSH(bulk, &pending->states, last && event->state ? *event->state : unknown_state);
    }
}

void builder_add_initial_block(struct builder *builder, uint32_t pool, const struct memory_block *block)
{
    builder->offered_any = true;
    VECTOR_PUSH(builder->parts->bulk, &builder->pools.items[pool].initial_blocks, *block);
}

void builder_add_segment(struct builder *builder, uint32_t pool, const struct memory_segment *segment)
{
    builder->offered_any = true;
    VECTOR_PUSH(builder->parts->bulk, &builder->pools.items[pool].segments, *segment);
}
