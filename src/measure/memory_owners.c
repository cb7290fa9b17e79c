#include "measure/memory_owners.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

/* Remembers the owners of recent origins. A map of all of them would grow with the number of ops. */
enum { CACHE_BITS = 14 };

/* A block that is live at the sampled events from `first` up to but not including `end`. */
struct holding {
    string_id owner; /* 0 is unknown */
    uint32_t first;
    uint32_t end;
    int64_t bytes;
};

struct census {
    struct arena *scratch;
    const struct trace *trace;
    const index_vector *events;
    enum live_grouping grouping;
    size_t reached; /* the sampled events that lie before the latest end of a block */
    struct strings *names;
    struct cached_owner {
        uint64_t origin; /* one more than it, so that 0 is an empty place */
        string_id owner;
    } * cache;
    VECTOR(struct holding) holdings;
    bool has_nameless; /* a block was allocated in the recording, by nothing that is known */
};

static string_id owner_of(struct census *census, const struct live_block *block)
{
    const uint64_t origin = map_pair(block->site, block->owner) + 1;
    struct cached_owner *cached = &census->cache[map_mix(origin, 0) >> (64 - CACHE_BITS)];
    if (cached->origin != origin) {
        const struct bytes name = live_block_owner(census->trace, block, census->grouping);
        *cached = (struct cached_owner){origin, strings_intern(census->names, name)};
    }
    return cached->owner;
}

/* Most blocks of a long recording live and die between two sampled events, and cost no more than this test. */
static void count_block(void *context, const struct live_block *block, uint32_t end_event)
{
    struct census *census = context;
    const uint32_t *events = census->events->items;
    while (census->reached < census->events->count && events[census->reached] < end_event) {
        census->reached++;
    }
    const uint32_t from = block->event == NO_INDEX ? 0 : block->event;
    if (census->reached == 0 || events[census->reached - 1] < from) {
        return;
    }
    size_t first = 0;
    BISECT(first, census->reached, events[middle] < from);
    const struct holding holding = {owner_of(census, block), (uint32_t)first, (uint32_t)census->reached, block->bytes};
    census->has_nameless |= holding.owner == 0 && block->event != NO_INDEX;
    VECTOR_PUSH(census->scratch, &census->holdings, holding);
}

static void count_stack(struct census *census, const struct memory_pool *pool)
{
    for (uint32_t sample = 0; pool->states && sample < census->events->count; sample++) {
        const int64_t bytes = pool->states[census->events->items[sample]].stack_bytes;
        if (bytes > 0) {
            const string_id owner = strings_intern(census->names, bytes_of(live_stack_name));
            VECTOR_PUSH(census->scratch, &census->holdings, (struct holding){owner, sample, sample + 1, bytes});
        }
    }
}

struct rank_of_owner {
    double weight;
    string_id owner;
};

/* All names but the first, which is the empty one, by falling weight. */
static const struct rank_of_owner *rank_owners(const struct census *census, const struct counter *levels)
{
    const uint32_t *events = census->events->items;
    const size_t last = census->events->count - 1;
    size_t fullest = 0;
    for (size_t sample = 1; sample <= last; sample++) {
        fullest = levels->values[events[sample]] > levels->values[events[fullest]] ? sample : fullest;
    }
    const double whole = fmax(1, (double)levels->times[events[last]] - (double)levels->times[events[0]]);
    struct rank_of_owner *ranks = ARENA_ARRAY(census->scratch, struct rank_of_owner, strings_count(census->names));
    for (size_t index = 0; index < census->holdings.count; index++) {
        job_check_every(index);
        const struct holding *holding = &census->holdings.items[index];
        const double held =
            (double)levels->times[events[min_size(holding->end, last)]] - (double)levels->times[events[holding->first]];
        const bool at_fullest = holding->first <= fullest && fullest < holding->end;
        ranks[holding->owner].owner = holding->owner;
        ranks[holding->owner].weight += (double)holding->bytes * (held / whole + at_fullest);
    }
    SORT_BY(census->scratch, ranks + 1, strings_count(census->names) - 1, FALLING(weight));
    return ranks + 1;
}

/* One row of bytes for the unknown, one for each of the first `named` ranks, and one for the others. */
static int64_t *sum_holdings(struct arena *arena, const struct census *census, const struct counter *levels,
                             const struct rank_of_owner *ranks, size_t named)
{
    const size_t count = census->events->count;
    int64_t *rows = ARENA_ARRAY(arena, int64_t, (named + 2) * count);
    for (size_t index = 0; index < census->holdings.count; index++) {
        job_check_every(index);
        const struct holding *holding = &census->holdings.items[index];
        size_t rank = 0;
        while (rank < named && ranks[rank].owner != holding->owner) {
            rank++;
        }
        int64_t *changes = &rows[holding->owner ? (rank + 1) * count : 0];
        changes[holding->first] = saturating_add(changes[holding->first], holding->bytes);
        if (holding->end < count) {
            changes[holding->end] = saturating_subtract(changes[holding->end], holding->bytes);
        }
    }
    for (size_t sample = 0; sample < count; sample++) {
        rows[sample] = round_to_i64(levels->values[census->events->items[sample]]);
        for (size_t row = 1; row < named + 2; row++) {
            int64_t *bytes = &rows[row * count + sample];
            *bytes = saturating_add(*bytes, sample ? bytes[-1] : 0);
            rows[sample] = saturating_subtract(rows[sample], *bytes);
        }
    }
    return rows;
}

static bool holds_any(const int64_t *bytes, size_t count)
{
    bool found = false;
    for (size_t sample = 0; sample < count; sample++) {
        found |= bytes[sample] != 0;
    }
    return found;
}

struct memory_owners memory_owners_at(struct arena *arena, const struct trace *trace, const struct memory_pool *pool,
                                      const index_vector *events, enum live_grouping grouping)
{
    struct arena *scratch = arena_create(arena);
    struct census census = {scratch,
                            trace,
                            events,
                            grouping,
                            .names = strings_create(scratch),
                            .cache = ARENA_ARRAY(scratch, struct cached_owner, 1 << CACHE_BITS)};
    census.has_nameless |= !live_blocks_visit(scratch, pool, VECTOR_LAST(events), count_block, &census);
    count_stack(&census, pool);
    const struct rank_of_owner *ranks = rank_owners(&census, pool->levels);
    const size_t known = strings_count(census.names) - 1;
    const size_t named = min_size(known, MOST_NAMED_OWNERS);
    const int64_t *rows = sum_holdings(arena, &census, pool->levels, ranks, named);

    struct memory_owner *items = ARENA_ARRAY(arena, struct memory_owner, named + 2);
    size_t count = 0;
    if (holds_any(rows, events->count)) {
        items[count++] =
            (struct memory_owner){OWNER_UNKNOWN, census.has_nameless ? "no known owner" : "before the recording", rows};
    }
    for (size_t rank = 0; rank < named; rank++) {
        const char *name = arena_copy(arena, strings_bytes(census.names, ranks[rank].owner));
        items[count++] = (struct memory_owner){
            OWNER_NAMED, grouping == LIVE_BY_STACK ? live_frame_without_directories(arena, name) : name,
            &rows[(rank + 1) * events->count]};
    }
    if (known > named) {
        items[count++] = (struct memory_owner){OWNER_OTHERS, "others", &rows[(named + 1) * events->count]};
    }
    arena_destroy(scratch);
    return (struct memory_owners){items, count};
}
