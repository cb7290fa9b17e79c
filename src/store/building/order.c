/* Sorts the slices by track and start, which gives them their final ids. */
#include "store/building/state.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/slice.h"

/* Of slices with the very same times, the kind that usually holds the other comes first. */
static const uint8_t outermost_first[KIND_COUNT] = {
    [KIND_STEP] = 0,  [KIND_PROGRAM] = 1,      [KIND_ANNOTATION] = 2, [KIND_MODULE] = 3,       [KIND_FUNCTION] = 4,
    [KIND_OTHER] = 5, [KIND_FRAMEWORK_OP] = 6, [KIND_HLO_OP] = 7,     [KIND_RUNTIME_CALL] = 8, [KIND_INSTANT] = 9,
};

/* An op shorter than a nanosecond is over before the next one, which rounds to the same start. */
static bool is_rounded_away(const struct trace *trace, slice_id slice)
{
    return slice_duration(trace, slice) == 0 && slice_has_op_times(trace, slice) &&
           slice_kind(trace, slice) == KIND_HLO_OP;
}

/* For slices that start together. */
static int compare_slices(const void *a, const void *b, const void *context)
{
    const struct trace *trace = context;
    const slice_id first = *(const slice_id *)a;
    const slice_id second = *(const slice_id *)b;
    const enum slice_kind first_kind = slice_kind(trace, first);
    const enum slice_kind second_kind = slice_kind(trace, second);
    if (kind_is_flat(first_kind) || kind_is_flat(second_kind)) {
        return COMPARE_VALUES(kind_is_flat(first_kind), kind_is_flat(second_kind));
    }
    if (is_rounded_away(trace, first) != is_rounded_away(trace, second)) {
        return is_rounded_away(trace, first) ? -1 : 1;
    }
    if (slice_duration(trace, first) != slice_duration(trace, second)) {
        return COMPARE_VALUES(slice_duration(trace, second), slice_duration(trace, first));
    }
    return COMPARE_VALUES(outermost_first[first_kind], outermost_first[second_kind]);
}

/* Deals the slices out to their tracks, stretch by stretch. */
struct dealing {
    struct builder *builder;
    size_t stretch_size;
    uint32_t *places; /* for each stretch and track: how many slices it has, and later where the next one goes */
    slice_id *order;  /* NULL while they are counted */
};

static void deal_stretch(void *context, size_t stretch)
{
    const struct dealing *dealing = context;
    const struct trace *trace = dealing->builder->trace;
    const uint32_t *tracks = trace->columns.track;
    uint32_t *places = dealing->places + stretch * trace->track_count;
    const size_t end = min_size((stretch + 1) * dealing->stretch_size, trace->slice_count);
    for (size_t first = stretch * dealing->stretch_size, next = first; first < end; first = next) {
        while (next < end && tracks[next] == tracks[first]) {
            next++;
        }
        if (tracks[first] == NO_INDEX) {
            continue;
        }
        const uint32_t place = places[tracks[first]];
        places[tracks[first]] += (uint32_t)(next - first);
        for (size_t slice = first; dealing->order && slice < next; slice++) {
            dealing->order[place + slice - first] = (slice_id)slice;
        }
    }
}

static void sort_track(void *context, size_t index)
{
    const struct dealing *dealing = context;
    const struct trace *trace = dealing->builder->trace;
    const struct track *track = &trace->tracks[index];
    parallel_sort(dealing->builder->scratch, dealing->order + track->first_slice, track->slice_count,
                  trace->columns.start, compare_slices, trace);
}

/* The old ids in their new order; dropped slices are left out. */
static slice_id *sorted_slices(struct builder *builder, uint32_t *kept)
{
    const struct trace *trace = builder->trace;
    /* With very many tracks, longer stretches keep the counts smaller than the slices. */
    const size_t stretch_size = max_size(parallel_part_size(STRETCH_ITEMS), 4 * (size_t)trace->track_count);
    const size_t stretch_count = (trace->slice_count + stretch_size - 1) / stretch_size;
    struct dealing dealing = {builder, stretch_size,
                              ARENA_ARRAY(builder->scratch, uint32_t, stretch_count * trace->track_count)};
    parallel_run(stretch_count, deal_stretch, &dealing);
    *kept = 0;
    for (uint32_t index = 0; index < trace->track_count; index++) {
        struct track *track = &builder->frozen_tracks[index];
        track->first_slice = *kept;
        for (size_t stretch = 0; stretch < stretch_count; stretch++) {
            uint32_t *place = &dealing.places[stretch * trace->track_count + index];
            const uint32_t count = *place;
            *place = *kept;
            *kept += count;
        }
        track->slice_count = *kept - track->first_slice;
    }
    dealing.order = arena_resize(builder->scratch, NULL, *kept, sizeof(slice_id));
    parallel_run(stretch_count, deal_stretch, &dealing);
    parallel_run_if_long(*kept, trace->track_count, sort_track, &dealing);
    return dealing.order;
}

struct reordering {
    struct arena *arena;
    const uint32_t *order;
    size_t count;
    char *spare; /* a block to write to, or NULL. Fresh memory takes longer to get than to fill. */
    const char *items;
    size_t size;
};

static inline void gather(char *to, const char *from, size_t size, const uint32_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + order[i] * size, size);
    }
}

static void gather_stretch(void *context, size_t begin, size_t end)
{
    const struct reordering *reordering = context;
    char *to = reordering->spare + begin * reordering->size;
    const uint32_t *order = reordering->order + begin;
    /* With a constant size each copy is one instruction. */
    switch (reordering->size) {
    case sizeof(uint8_t):
        gather(to, reordering->items, sizeof(uint8_t), order, end - begin);
        break;
    case sizeof(uint32_t):
        gather(to, reordering->items, sizeof(uint32_t), order, end - begin);
        break;
    case sizeof(uint64_t):
        gather(to, reordering->items, sizeof(uint64_t), order, end - begin);
        break;
    default:
        gather(to, reordering->items, reordering->size, order, end - begin);
    }
}

/* Returns the block that holds the items in order. Their old one becomes the spare. */
static void *reorder(struct reordering *reordering, void *items, size_t size)
{
    if (!items) {
        return NULL;
    }
    char *ordered = reordering->spare = arena_resize(reordering->arena, reordering->spare, reordering->count, size);
    reordering->items = items;
    reordering->size = size;
    parallel_run_stretches(reordering->count, STRETCH_ITEMS, gather_stretch, reordering);
    reordering->spare = items;
    return ordered;
}

void *reorder_block(struct arena *arena, void *items, size_t size, const uint32_t *order, size_t count)
{
    void *ordered = reorder(&(struct reordering){arena, order, count}, items, size);
    arena_release(arena, items);
    return ordered;
}

struct renumbering {
    struct builder *builder;
    const slice_id *order;
    slice_id *new_ids;
};

static void find_new_ids(void *context, size_t begin, size_t end)
{
    const struct renumbering *renumbering = context;
    for (size_t slice = begin; slice < end; slice++) {
        renumbering->new_ids[renumbering->order[slice]] = (slice_id)slice;
    }
}

static void renumber_links(void *context, size_t list)
{
    const struct renumbering *renumbering = context;
    link_vector *links = &(list % 2 ? renumbering->builder->targets : renumbering->builder->sources)[list / 2];
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        const struct link link = {links->items[i].key, renumbering->new_ids[links->items[i].slice]};
        if (link.slice != NO_INDEX) {
            links->items[kept++] = link;
        }
    }
    links->count = kept;
}

static void renumber_references(struct builder *builder, const slice_id *order, uint32_t kept, slice_id *new_ids)
{
    struct renumbering renumbering = {builder, order, new_ids};
    if (kept < builder->trace->slice_count) {
        memset(new_ids, 0xff, builder->trace->slice_count * sizeof(*new_ids));
    }
    parallel_run_stretches(kept, STRETCH_ITEMS, find_new_ids, &renumbering);
    parallel_run_if_long(kept, 2 * (size_t)LINK_KIND_COUNT, renumber_links, &renumbering);
    for (size_t i = 0; i < builder->flows.count; i++) {
        struct pending_flow *flow = &builder->flows.items[i];
        flow->from.slice = flow->from.slice == NO_INDEX ? NO_INDEX : new_ids[flow->from.slice];
        flow->to.slice = flow->to.slice == NO_INDEX ? NO_INDEX : new_ids[flow->to.slice];
    }
    for (size_t i = 0; i < builder->metrics.count; i++) {
        builder->metrics.items[i].slice = new_ids[builder->metrics.items[i].slice];
    }
    SORT_BY(builder->scratch, builder->metrics.items, builder->metrics.count, RISING(slice));
    while (builder->metrics.count && VECTOR_LAST(&builder->metrics).slice == NO_INDEX) {
        builder->metrics.count--;
    }
    builder->trace->metrics = builder->metrics.items;
    builder->trace->metric_count = builder->metrics.count;
}

/* A track's slices now lie together, so a sample can replace the column. */
static void sample_tracks(struct builder *builder, uint32_t slice_count)
{
    struct trace *trace = builder->trace;
    trace->columns.track = NULL;
    uint32_t *samples = ARENA_ARRAY(builder->parts->bulk, uint32_t, slice_count / TRACK_SAMPLE_SPACING + 1);
    for (size_t slice = 0, track = 0; slice < slice_count; slice += TRACK_SAMPLE_SPACING) {
        while (slice >= trace->tracks[track].first_slice + trace->tracks[track].slice_count) {
            track++;
        }
        samples[slice / TRACK_SAMPLE_SPACING] = (uint32_t)track;
    }
    trace->columns.sampled_track = samples;
}

#define REORDER(column) \
    (trace->columns.column = reorder(&reordering, trace->columns.column, sizeof(*trace->columns.column)))

void freeze_slice_order(struct builder *builder)
{
    struct trace *trace = builder->trace;
    uint32_t kept;
    slice_id *order = sorted_slices(builder, &kept);
    renumber_references(builder, order, kept, trace->columns.track);
    struct reordering reordering = {builder->parts->bulk, order, kept, (char *)trace->columns.track};
    trace->slice_count = kept;
    sample_tracks(builder, kept);
    REORDER(start);
    REORDER(duration);
    REORDER(total_ps);
    REORDER(self_ps);
    REORDER(name);
    REORDER(detail);
    REORDER(args);
    /* The parents get the last large block. */
    trace->columns.parent = arena_resize(reordering.arena, reordering.spare, kept, sizeof(slice_id));
    reordering.spare = NULL;
    REORDER(kind);
    REORDER(flags);
    arena_release(reordering.arena, reordering.spare);
    arena_release(builder->scratch, order);
}
