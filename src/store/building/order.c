/* Sorts the slices by track and start, which gives them their final ids. */
#include "store/building/state.h"

#include "base/job.h"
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

static int compare_slices(const void *a, const void *b, const void *context)
{
    const struct trace *trace = context;
    const slice_id first = *(const slice_id *)a;
    const slice_id second = *(const slice_id *)b;
    if (slice_start(trace, first) != slice_start(trace, second)) {
        return COMPARE_VALUES(slice_start(trace, first), slice_start(trace, second));
    }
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

/* The old ids in their new order; dropped slices are left out. */
static slice_id *sorted_slices(struct builder *builder, uint32_t *kept)
{
    const struct trace *trace = builder->trace;
    struct track *tracks = builder->frozen_tracks;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (trace->columns.track[slice] != NO_INDEX) {
            tracks[trace->columns.track[slice]].slice_count++;
        }
    }
    *kept = 0;
    for (uint32_t track = 0; track < trace->track_count; track++) {
        tracks[track].first_slice = *kept;
        *kept += tracks[track].slice_count;
        tracks[track].slice_count = 0;
    }
    slice_id *order = arena_resize(builder->scratch, NULL, *kept, sizeof(*order));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (trace->columns.track[slice] != NO_INDEX) {
            struct track *track = &tracks[trace->columns.track[slice]];
            order[track->first_slice + track->slice_count++] = slice;
        }
    }
    for (uint32_t track = 0; track < trace->track_count; track++) {
        sort_items(builder->scratch, order + tracks[track].first_slice, tracks[track].slice_count, sizeof(*order),
                   compare_slices, trace);
    }
    return order;
}

static inline void gather(char *to, const char *from, size_t size, const uint32_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + order[i] * size, size);
    }
}

void *reorder_block(struct arena *arena, void *items, size_t size, const uint32_t *order, size_t count)
{
    if (!items) {
        return NULL;
    }
    job_check();
    char *ordered = arena_resize(arena, NULL, count, size);
    /* With a constant size each copy is one instruction. */
    switch (size) {
    case sizeof(uint8_t):
        gather(ordered, items, sizeof(uint8_t), order, count);
        break;
    case sizeof(uint32_t):
        gather(ordered, items, sizeof(uint32_t), order, count);
        break;
    case sizeof(uint64_t):
        gather(ordered, items, sizeof(uint64_t), order, count);
        break;
    default:
        gather(ordered, items, size, order, count);
    }
    arena_release(arena, items);
    return ordered;
}

static void renumber_links(link_vector *links, const slice_id *new_ids)
{
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        const struct link link = {links->items[i].key, new_ids[links->items[i].slice]};
        if (link.slice != NO_INDEX) {
            links->items[kept++] = link;
        }
    }
    links->count = kept;
}

static void renumber_references(struct builder *builder, const slice_id *new_ids)
{
    for (size_t kind = 0; kind < LINK_KIND_COUNT; kind++) {
        renumber_links(&builder->sources[kind], new_ids);
        renumber_links(&builder->targets[kind], new_ids);
    }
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
    arena_release(builder->parts->bulk, trace->columns.track);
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
    (trace->columns.column = reorder_block(bulk, trace->columns.column, sizeof(*trace->columns.column), order, kept))

void freeze_slice_order(struct builder *builder)
{
    struct trace *trace = builder->trace;
    struct arena *bulk = builder->parts->bulk;
    uint32_t kept;
    slice_id *order = sorted_slices(builder, &kept);
    sample_tracks(builder, kept);
    REORDER(start);
    REORDER(duration);
    REORDER(name);
    REORDER(detail);
    REORDER(args);
    REORDER(kind);
    REORDER(flags);
    REORDER(total_ps);
    REORDER(self_ps);

    slice_id *new_ids = new_index_block(builder->scratch, trace->slice_count);
    for (slice_id slice = 0; slice < kept; slice++) {
        new_ids[order[slice]] = slice;
    }
    trace->slice_count = kept;
    renumber_references(builder, new_ids);
    arena_release(builder->scratch, new_ids);
    arena_release(builder->scratch, order);
}
