/* An index cuts a list into blocks, and keeps each name's running total at the start of some blocks. The blocks that
 * lie whole in a range are then summed by one subtraction for each name, and only those at its edges are read. */
#include "measure/name_sums.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "measure/kernel_groups.h"
#include "store/index.h"

enum {
    BLOCK_SIZE = 512,
    EVENTS_PER_SAVED_TOTAL = 4, /* keeps the index's size in proportion to the list, however many names it has */
    MOST_INDEXED_NAMES = 12000, /* with more, the events at a range's edges would be too many to read quickly */
    QUICK_EVENTS = 120000,      /* reading this many takes about a fifth of a frame */
    QUICK_NAMES = 20000,        /* and so does ranking this many */
};

struct running_total {
    struct time_sum time;
    uint32_t count;
    uint32_t timed_count;
    slice_id last;
};

/* Names are numbered in the order of their first events, so earlier totals of a list are a prefix of later ones. */
struct totals {
    struct map number_of_key;
    VECTOR(struct running_total) names;
};

struct block {
    int64_t end;                        /* of the event that ends last */
    const struct running_total *before; /* of all earlier blocks; or NULL */
    size_t name_count;
};

struct sum_index {
    size_t block_count;
    struct block *blocks;
};

static uint64_t key_of(const struct trace *trace, slice_id slice)
{
    return kernel_name_key(trace, slice_name(trace, slice), slice_detail(trace, slice));
}

static struct running_total *total_of(struct totals *totals, const struct trace *trace, slice_id slice)
{
    const uint32_t number = map_get_or_put(&totals->number_of_key, key_of(trace, slice), (uint32_t)totals->names.count);
    if (number == totals->names.count) {
        VECTOR_PUSH(totals->number_of_key.arena, &totals->names, (struct running_total){.last = slice});
    }
    return &totals->names.items[number];
}

static void add_event(struct totals *totals, const struct scope *scope, slice_id slice)
{
    if (scope_has(scope, slice)) {
        struct running_total *total = total_of(totals, scope->trace, slice);
        total->count++;
        total->last = slice;
        if (slice_is_timed(scope->trace, slice)) {
            total->timed_count++;
            time_sum_add(&total->time, scope, slice);
        }
    }
}

/* The scope's filter with another range. It has no measures. */
static struct scope with_range(const struct scope *scope, struct time_range range)
{
    return (struct scope){
        .trace = scope->trace, .range = range, .name_bits = scope->name_bits, .property_bits = scope->property_bits};
}

static const struct sum_index *build_index(struct arena *arena, const struct scope *scope, struct slice_list slices)
{
    if (slices.count <= BLOCK_SIZE) {
        return NULL;
    }
    const struct scope whole = with_range(scope, RANGE_ALL);
    struct arena *scratch = arena_create(arena);
    struct totals totals = {.number_of_key.arena = scratch};
    struct sum_index *index = ARENA_NEW(arena, struct sum_index);
    index->block_count = (slices.count + BLOCK_SIZE - 1) / BLOCK_SIZE;
    index->blocks = ARENA_ARRAY(arena, struct block, index->block_count);
    for (size_t first = 0, saved_at = 0; first < slices.count; first += BLOCK_SIZE) {
        job_check();
        struct block *block = &index->blocks[first / BLOCK_SIZE];
        const size_t names = totals.names.count;
        const bool sums = names <= MOST_INDEXED_NAMES;
        if (sums && first - saved_at >= names * EVENTS_PER_SAVED_TOTAL) {
            struct running_total *saved = ARENA_ARRAY(arena, struct running_total, names + 1);
            block->before = names ? memcpy(saved, totals.names.items, names * sizeof *saved) : saved;
            block->name_count = names;
            saved_at = first;
        }
        block->end = INT64_MIN;
        for (size_t at = first; at < min_size(first + BLOCK_SIZE, slices.count); at++) {
            block->end = max_i64(block->end, slice_end(scope->trace, slices.items[at]));
            if (sums) {
                add_event(&totals, &whole, slices.items[at]);
            }
        }
    }
    arena_destroy(scratch);
    return index;
}

static const void *list_events(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    bool *has_work = ARENA_ARRAY(arena, bool, trace->track_count);
    index_vector *on_host = ARENA_ARRAY(arena, index_vector, trace->group_count);
    for (size_t at = 0; at < trace->kernels.count; at++) {
        job_check_every(at);
        const uint32_t track = slice_track(trace, trace->kernels.items[at]);
        has_work[track] = true;
        if (trace->tracks[track].device == NO_INDEX) {
            VECTOR_PUSH(arena, &on_host[trace->tracks[track].group], trace->kernels.items[at]);
        }
    }
    struct group_work *groups = ARENA_ARRAY(arena, struct group_work, trace->group_count);
    for (uint32_t group = 0; group < trace->group_count; group++) {
        const uint32_t device = trace->groups[group].device;
        const struct slice_list work = device != NO_INDEX
                                           ? trace->devices[device].work
                                           : (struct slice_list){on_host[group].items, on_host[group].count};
        groups[group] =
            (struct group_work){{work, build_index(arena, scope, work)},
                                device != NO_INDEX ? trace->devices[device].busy : coverage_of(arena, trace, work)};
    }
    const struct sum_index **indexes = ARENA_ARRAY(arena, const struct sum_index *, trace->lane_count);
    for (uint32_t lane = 0; lane < trace->lane_count; lane++) {
        indexes[lane] = build_index(arena, scope, lane_slices(trace, lane));
    }
    struct event_lists *lists = ARENA_NEW(arena, struct event_lists);
    *lists = (struct event_lists){groups, indexes, has_work};
    return lists;
}

static const void *list_all_events(struct arena *arena, const void *subject)
{
    return list_events(arena, &(struct scope){.trace = subject});
}

/* Scopes without a filter differ only in their range, so they share one answer. */
const struct event_lists *measure_event_lists(const struct scope *scope)
{
    return scope->name_bits || scope->property_bits ? memo_get(scope->measures, list_events)
                                                    : memo_get(scope->trace->measures, list_all_events);
}

struct query {
    struct scope scope;
    struct event_list events;
    struct totals totals;
    size_t allowance; /* how many more events or totals it may read */
    size_t most_names;
    bool gave_up;
};

static bool can_afford(struct query *query, size_t cost)
{
    query->gave_up |= cost > query->allowance || query->totals.names.count > query->most_names;
    query->allowance -= query->gave_up ? 0 : cost;
    return !query->gave_up;
}

static void read_events(struct query *query, size_t first, size_t end)
{
    end = min_size(end, query->events.slices.count);
    if (first < end && can_afford(query, end - first)) {
        for (size_t at = first; at < end && can_afford(query, 0); at++) {
            job_check_every(at);
            add_event(&query->totals, &query->scope, query->events.slices.items[at]);
        }
    }
}

static void add_difference(struct query *query, const struct block *from, const struct block *to)
{
    for (size_t name = 0; name < to->name_count && can_afford(query, 1); name++) {
        const struct running_total early = name < from->name_count ? from->before[name] : (struct running_total){0};
        const struct running_total *late = &to->before[name];
        if (late->count > early.count) {
            struct running_total *total = total_of(&query->totals, query->scope.trace, late->last);
            total->count += late->count - early.count;
            total->timed_count += late->timed_count - early.timed_count;
            total->time.nanoseconds += late->time.nanoseconds - early.time.nanoseconds;
            total->time.picoseconds = saturating_add(
                total->time.picoseconds, saturating_subtract(late->time.picoseconds, early.time.picoseconds));
        }
    }
}

/* The blocks from `first` up to `end` lie whole in the range. */
static void add_whole_blocks(struct query *query, size_t first, size_t end)
{
    const struct sum_index *index = query->events.index;
    size_t from = first;
    size_t to = min_size(end, index->block_count - 1);
    while (from < to && !index->blocks[from].before) {
        from++;
    }
    while (from < to && !index->blocks[to].before) {
        to--;
    }
    if (from < to) {
        read_events(query, first * BLOCK_SIZE, from * BLOCK_SIZE);
        add_difference(query, &index->blocks[from], &index->blocks[to]);
        first = to;
    }
    read_events(query, first * BLOCK_SIZE, end * BLOCK_SIZE);
}

static void add_indexed(struct query *query)
{
    const struct time_range range = query->scope.range;
    const struct slice_list slices = query->events.slices;
    const size_t first_inside = slice_list_first_from(query->scope.trace, slices, range.start);
    const size_t end = slice_list_first_from(query->scope.trace, slices, range.end);
    size_t run = 0; /* the first of the whole blocks just before this one */
    size_t block = 0;
    for (; block * BLOCK_SIZE < end; block++) {
        const size_t first = block * BLOCK_SIZE;
        const int64_t block_end = query->events.index->blocks[block].end;
        if (first < first_inside || block_end >= range.end) {
            add_whole_blocks(query, run, block);
            read_events(query, first, block_end < range.start ? first : min_size(first + BLOCK_SIZE, end));
            run = block + 1;
        }
    }
    add_whole_blocks(query, run, block);
}

static struct name_sums ranked(struct arena *arena, struct arena *scratch, const struct totals *totals)
{
    const size_t count = totals->names.count;
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    for (size_t name = 0; name < count; name++) {
        keys[name] = -time_sum_ns(totals->names.items[name].time);
    }
    const uint32_t *order = sort_order(scratch, keys, count);
    struct name_sum *items = ARENA_ARRAY(arena, struct name_sum, count);
    for (size_t at = 0; at < count; at++) {
        const struct running_total *total = &totals->names.items[order[at]];
        items[at] = (struct name_sum){total->last, total->count, total->timed_count,
                                      total->timed_count ? -keys[order[at]] : UNKNOWN};
    }
    return (struct name_sums){true, items, count};
}

struct name_sums name_sums_in(struct arena *arena, const struct scope *scope, struct event_list events,
                              struct time_range range, bool quickly)
{
    struct arena *scratch = arena_create(arena);
    struct query query = {with_range(scope, range),
                          events,
                          {.number_of_key.arena = scratch},
                          quickly ? QUICK_EVENTS : SIZE_MAX,
                          quickly ? QUICK_NAMES : SIZE_MAX};
    if (events.index) {
        add_indexed(&query);
    } else {
        read_events(&query, 0, events.slices.count);
    }
    const struct name_sums sums = query.gave_up ? (struct name_sums){0} : ranked(arena, scratch, &query.totals);
    arena_destroy(scratch);
    return sums;
}

slice_id name_sums_longest(const struct scope *scope, struct slice_list slices, struct time_range range, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const struct scope clipped = with_range(scope, range);
    const uint64_t key = key_of(trace, slice);
    int64_t longest_ns = -1;
    for (size_t at = 0; at < slices.count; at++) {
        job_check_every(at);
        const slice_id other = slices.items[at];
        if (scope_has(&clipped, other) && key_of(trace, other) == key && scope_duration(&clipped, other) > longest_ns) {
            slice = other;
            longest_ns = scope_duration(&clipped, other);
        }
    }
    return slice;
}
