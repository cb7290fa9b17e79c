/* Lays each track's slices out in lanes, and builds the summaries that the timeline draws from. */
#include "store/building/state.h"

#include "base/job.h"
#include "store/index.h"
#include "store/maxima.h"
#include "store/slice.h"

/* When each lane becomes free, under a tree of minima, so that a million overlaps stay cheap. */
struct free_times {
    struct arena *scratch;
    int64_t *tree; /* the root is 1, and the lanes start at `width` */
    size_t width;
    uint32_t lane_count;
};

static void set_width(struct free_times *times, size_t width)
{
    int64_t *tree = arena_resize(times->scratch, NULL, 2 * width, sizeof(*tree));
    for (size_t lane = 0; lane < width; lane++) {
        tree[width + lane] = lane < times->lane_count ? times->tree[times->width + lane] : INT64_MIN;
    }
    for (size_t node = width - 1; node > 0; node--) {
        tree[node] = min_i64(tree[2 * node], tree[2 * node + 1]);
    }
    arena_release(times->scratch, times->tree);
    times->tree = tree;
    times->width = width;
}

/* Takes the first lane from `lowest` on that is free. The last lane of the tree always is. */
static uint32_t take_lane(struct free_times *times, uint32_t lowest, struct time_range range)
{
    if (times->lane_count + 1 >= times->width) {
        set_width(times, max_size(2 * times->width, 4));
    }
    int64_t *tree = times->tree;
    size_t node = times->width + lowest;
    while (tree[node] > range.start) {
        while (node & 1) {
            node /= 2;
        }
        node++;
    }
    while (node < times->width) {
        node = 2 * node + (tree[2 * node] > range.start);
    }
    const uint32_t lane = (uint32_t)(node - times->width);
    times->lane_count = (uint32_t)max_size(times->lane_count, lane + 1);
    tree[node] = range.end;
    for (int64_t least; node > 1 && (least = min_i64(tree[node], tree[node ^ 1])) != tree[node / 2]; node /= 2) {
        tree[node / 2] = least;
    }
    return lane;
}

static enum lane_family family_of(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return kind_is_gpu_work(kind) ? LANES_OF_WORK : kind == KIND_FUNCTION ? LANES_OF_FUNCTIONS : LANES_OF_SLICES;
}

/* A dependent launch starts a kernel a few microseconds before the one ahead of it ends, and timers disagree by
 * about as much. An overlap above both of these limits is work that really ran side by side. */
enum { SLIGHT_OVERLAP_NS = 10000, SLIGHT_OVERLAP_PARTS = 10 };

/* Device work that only starts a little early follows on in the first lane, from where that lane is free. */
static struct time_range after_slight_overlap(const struct free_times *times, struct time_range range)
{
    const int64_t free_from = times->lane_count ? times->tree[times->width] : range.start;
    const bool follows =
        range.start < free_from && free_from < range.end &&
        free_from - range.start <= max_i64(SLIGHT_OVERLAP_NS, range_length(range) / SLIGHT_OVERLAP_PARTS);
    return (struct time_range){follows ? free_from : range.start, range.end};
}

/* The lowest lane that the slices inside an ancestor may take. */
struct floor {
    slice_id ancestor;
    uint32_t lane;
};

/* Lays out one family of a track, in the lanes after those that the track has. */
static void assign_lanes(struct builder *builder, struct track *track, enum lane_family family, uint32_t *lane_of)
{
    const struct trace *trace = builder->trace;
    const uint32_t first_lane = track->first_lane + track->lane_count;
    struct free_times times = {.scratch = builder->scratch};
    VECTOR(struct floor) floors = {0};
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        job_check_every(slice);
        if (family_of(trace, slice) != family) {
            continue;
        }
        const struct time_range range = family == LANES_OF_WORK
                                            ? after_slight_overlap(&times, slice_range(trace, slice))
                                            : slice_range(trace, slice);
        const slice_id parent = slice_parent(trace, slice);
        while (floors.count && (parent == NO_INDEX || VECTOR_LAST(&floors).ancestor > parent ||
                                slice_end(trace, VECTOR_LAST(&floors).ancestor) < range.end)) {
            floors.count--;
        }
        const uint32_t lane = take_lane(&times, floors.count ? VECTOR_LAST(&floors).lane : 0, range);
        lane_of[slice] = first_lane + lane;
        if (!kind_is_flat(slice_kind(trace, slice))) {
            VECTOR_PUSH(builder->scratch, &floors, (struct floor){slice, lane + 1});
        }
    }
    track->lane_count += times.lane_count;
    VECTOR_RELEASE(builder->scratch, &floors);
    arena_release(builder->scratch, times.tree);
}

static double duration_in_lane_order(const void *context, size_t position)
{
    const struct trace *trace = context;
    return (double)range_length(lane_own_range(trace, &trace->private_parts->lane_slices[position]));
}

static void mark_early_starts(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    parts->starts_early = ARENA_ARRAY(parts->bulk, uint64_t, trace->slice_count / 64 + 1);
    for (uint32_t index = 0; index < trace->lane_count; index++) {
        const struct lane *lane = &trace->lanes[index];
        for (size_t at = lane->first + 1; lane->family == LANES_OF_WORK && at < lane->first + lane->count; at++) {
            const bool early =
                slice_start(trace, parts->lane_slices[at]) < slice_end(trace, parts->lane_slices[at - 1]);
            parts->starts_early[at / 64] |= (uint64_t)early << at % 64;
        }
    }
}

static void summarize_lanes(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    parts->busy_before = ARENA_ARRAY(parts->bulk, int64_t, trace->slice_count / BUSY_SAMPLE_SPACING + 1);
    int64_t busy = 0;
    for (size_t position = 1; position <= trace->slice_count; position++) {
        busy += range_length(lane_own_range(trace, &parts->lane_slices[position - 1]));
        if (position % BUSY_SAMPLE_SPACING == 0) {
            parts->busy_before[position / BUSY_SAMPLE_SPACING] = busy;
        }
    }
    parts->longest = maxima_build(parts->bulk, trace->slice_count, duration_in_lane_order, trace);
}

void freeze_lanes(struct builder *builder)
{
    struct trace *trace = builder->trace;
    uint32_t *lane_of = arena_resize(builder->scratch, NULL, trace->slice_count, sizeof(*lane_of));
    for (uint32_t i = 0; i < trace->track_count; i++) {
        struct track *track = &builder->frozen_tracks[i];
        track->first_lane = trace->lane_count;
        for (enum lane_family family = 0; family < LANE_FAMILY_COUNT; family++) {
            assign_lanes(builder, track, family, lane_of);
        }
        trace->lane_count += track->lane_count;
    }

    struct lane *lanes = ARENA_ARRAY(builder->parts->bulk, struct lane, trace->lane_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        lanes[lane_of[slice]].track = slice_track(trace, slice);
        lanes[lane_of[slice]].family = family_of(trace, slice);
        lanes[lane_of[slice]].count++;
    }
    for (uint32_t lane = 0, first = 0; lane < trace->lane_count; lane++) {
        lanes[lane].first = first;
        first += lanes[lane].count;
        lanes[lane].count = 0;
    }
    builder->parts->lane_slices = ARENA_ARRAY(builder->parts->bulk, slice_id, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        struct lane *lane = &lanes[lane_of[slice]];
        builder->parts->lane_slices[lane->first + lane->count++] = slice;
    }
    trace->lanes = lanes;
    arena_release(builder->scratch, lane_of);
    mark_early_starts(builder);
    summarize_lanes(builder);
}
