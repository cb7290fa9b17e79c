#include "store/index.h"

#include "base/sort.h"
#include "store/maxima.h"
#include "store/private.h"
#include "store/slice.h"

struct slice_list lane_slices(const struct trace *trace, uint32_t lane)
{
    return (struct slice_list){trace->private_parts->lane_slices + trace->lanes[lane].first, trace->lanes[lane].count};
}

size_t slice_list_first_from(const struct trace *trace, struct slice_list list, int64_t time)
{
    size_t first = 0;
    BISECT(first, list.count, slice_start(trace, list.items[middle]) < time);
    return first;
}

struct time_range lane_own_range(const struct trace *trace, const slice_id *item)
{
    const size_t position = (size_t)(item - trace->private_parts->lane_slices);
    const bool early = trace->private_parts->starts_early[position / 64] >> position % 64 & 1;
    return (struct time_range){early ? slice_end(trace, item[-1]) : slice_start(trace, *item), slice_end(trace, *item)};
}

/* As slice_list_first_from within a lane, and quicker the nearer the answer is to the list's start. */
static size_t gallop(const struct trace *trace, struct slice_list list, int64_t time)
{
    size_t reach = 1;
    while (reach < list.count && lane_own_range(trace, &list.items[reach - 1]).start < time) {
        reach *= 4;
    }
    size_t first = reach / 4;
    BISECT(first, min_size(reach, list.count), lane_own_range(trace, &list.items[middle]).start < time);
    return first;
}

struct slice_list lane_part_in(const struct trace *trace, struct slice_list part, struct time_range range)
{
    size_t first = gallop(trace, part, range.start);
    const size_t end = first + gallop(trace, (struct slice_list){part.items + first, part.count - first}, range.end);
    if (first > 0 && slice_end(trace, part.items[first - 1]) > range.start && range.end >= range.start) {
        first--;
    }
    return (struct slice_list){part.items + first, end - first};
}

struct slice_list lane_slices_in(const struct trace *trace, uint32_t lane, struct time_range range)
{
    return lane_part_in(trace, lane_slices(trace, lane), range);
}

static int64_t durations_before(const struct trace *trace, size_t position)
{
    const struct trace_private *parts = trace->private_parts;
    int64_t sum = parts->busy_before[position / BUSY_SAMPLE_SPACING];
    for (size_t at = position - position % BUSY_SAMPLE_SPACING; at < position; at++) {
        sum += range_length(lane_own_range(trace, &parts->lane_slices[at]));
    }
    return sum;
}

struct lane_summary lane_part_summarize(const struct trace *trace, struct slice_list part, struct time_range range)
{
    struct lane_summary summary = {part.count, 0, NO_INDEX};
    if (part.count == 0) {
        return summary;
    }
    /* Only the first and the last slice can reach out of the range. */
    summary.longest = part.items[0];
    int64_t longest_ns = summary.busy_ns = range_length(range_intersect(range, lane_own_range(trace, part.items)));
    if (part.count > 2) {
        const struct trace_private *parts = trace->private_parts;
        const size_t first = (size_t)(part.items - parts->lane_slices) + 1;
        const size_t end = first + part.count - 2;
        const slice_id *longest = &parts->lane_slices[maxima_find(parts->longest, first, end)];
        const int64_t own_ns = range_length(lane_own_range(trace, longest));
        summary.busy_ns += durations_before(trace, end) - durations_before(trace, first);
        if (own_ns > longest_ns) {
            summary.longest = *longest;
            longest_ns = own_ns;
        }
    }
    if (part.count > 1) {
        const slice_id *last = &part.items[part.count - 1];
        const int64_t last_ns = range_length(range_intersect(range, lane_own_range(trace, last)));
        summary.busy_ns += last_ns;
        summary.longest = last_ns > longest_ns ? *last : summary.longest;
    }
    return summary;
}

struct lane_summary lane_summarize(const struct trace *trace, uint32_t lane, struct time_range range)
{
    return lane_part_summarize(trace, lane_slices_in(trace, lane, range), range);
}

static size_t lane_position(const struct trace *trace, uint32_t lane, slice_id slice)
{
    const struct slice_list list = lane_slices(trace, lane);
    size_t position = 0;
    BISECT(position, list.count, list.items[middle] < slice);
    return position;
}

uint32_t slice_lane(const struct trace *trace, slice_id slice)
{
    for (uint32_t lane = trace->tracks[slice_track(trace, slice)].first_lane;; lane++) {
        const struct slice_list list = lane_slices(trace, lane);
        const size_t position = lane_position(trace, lane, slice);
        if (position < list.count && list.items[position] == slice) {
            return lane;
        }
    }
}

slice_id track_first_from(const struct trace *trace, uint32_t track, int64_t time)
{
    size_t first = trace->tracks[track].first_slice;
    BISECT(first, first + trace->tracks[track].slice_count, slice_start(trace, (slice_id)middle) < time);
    return (slice_id)first;
}

/* The first of a slice and its ancestors that ends after `time`. */
static slice_id climb_past(const struct trace *trace, slice_id slice, int64_t time)
{
    const slice_id *shortcuts = trace->private_parts->shortcuts;
    while (slice != NO_INDEX && slice_end(trace, slice) <= time) {
        const slice_id far = shortcuts ? shortcuts[slice] : NO_INDEX;
        slice = far != NO_INDEX && slice_end(trace, far) <= time ? far : slice_parent(trace, slice);
    }
    return slice;
}

slice_id track_slice_at(const struct trace *trace, uint32_t track, int64_t time)
{
    size_t hint = 0;
    return track_slice_near(trace, track, time, &hint);
}

slice_id track_slice_near(const struct trace *trace, uint32_t track, int64_t time, size_t *hint)
{
    size_t after = trace->tracks[track].first_slice;
    BISECT_NEAR(after, after + trace->tracks[track].slice_count, *hint, slice_start(trace, (slice_id)middle) <= time);
    *hint = after;
    const slice_id last = after > trace->tracks[track].first_slice ? (slice_id)after - 1 : NO_INDEX;
    slice_id reaching = climb_past(trace, last, saturating_subtract(time, 1));
    const slice_id slice = climb_past(trace, reaching, time);
    if (reaching != slice && slice_kind(trace, reaching) == KIND_INSTANT) {
        reaching = slice_parent(trace, reaching);
    }
    const slice_id ending_now = reaching != slice ? reaching : NO_INDEX;
    /* With whole microseconds, a slice's last event often bears the time of its end. */
    return ending_now != NO_INDEX && (slice == NO_INDEX || slice_start(trace, slice) < time) ? ending_now : slice;
}

slice_id slice_track_end(const struct trace *trace, slice_id slice)
{
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    return track->first_slice + track->slice_count;
}

slice_id trace_next_of_kind(const struct trace *trace, enum slice_kind kind, slice_id slice, slice_id end)
{
    const uint8_t *kinds = trace->columns.kind;
    const uint8_t *found = slice < end && trace->kind_counts[kind] ? memchr(kinds + slice, kind, end - slice) : NULL;
    return found ? (slice_id)(found - kinds) : end;
}

struct slice_list trace_launches_without_work(const struct trace *trace)
{
    return trace->private_parts->launches_without_work;
}

size_t coverage_first_after(const struct coverage *coverage, int64_t time)
{
    size_t first = 0;
    BISECT(first, coverage->count, coverage->ranges[middle].end <= time);
    return first;
}

static int64_t covered_before(const struct coverage *coverage, int64_t time)
{
    const size_t at = min_size(coverage_first_after(coverage, time), coverage->count - 1);
    const struct time_range range = coverage->ranges[at];
    int64_t ns = coverage->covered_before[at / COVERAGE_SAMPLE_SPACING];
    for (size_t index = at - at % COVERAGE_SAMPLE_SPACING; index < at; index++) {
        ns += range_length(coverage->ranges[index]);
    }
    return ns + range_length((struct time_range){range.start, min_i64(range.end, time)});
}

int64_t coverage_in(const struct coverage *coverage, struct time_range range)
{
    return coverage->count && range.end > range.start
               ? covered_before(coverage, range.end) - covered_before(coverage, range.start)
               : 0;
}

struct coverage coverage_of_ranges(struct arena *arena, const struct time_range *ranges, size_t count)
{
    int64_t *before = ARENA_ARRAY(arena, int64_t, count / COVERAGE_SAMPLE_SPACING + 1);
    int64_t ns = 0;
    for (size_t index = 0; index < count; index++) {
        if (index % COVERAGE_SAMPLE_SPACING == 0) {
            before[index / COVERAGE_SAMPLE_SPACING] = ns;
        }
        ns += range_length(ranges[index]);
    }
    return (struct coverage){ranges, before, count};
}

struct coverage coverage_of(struct arena *arena, const struct trace *trace, struct slice_list slices)
{
    VECTOR(struct time_range) ranges = {0};
    for (size_t i = 0; i < slices.count; i++) {
        const struct time_range range = slice_range(trace, slices.items[i]);
        if (ranges.count && range.start <= VECTOR_LAST(&ranges).end) {
            VECTOR_LAST(&ranges) = range_cover(VECTOR_LAST(&ranges), range);
        } else {
            VECTOR_PUSH(arena, &ranges, range);
        }
    }
    return coverage_of_ranges(arena, ranges.items, ranges.count);
}

static size_t samples_up_to(const struct counter *counter, int64_t time)
{
    size_t count = 0;
    BISECT(count, counter->count, counter->times[middle] <= time);
    return count;
}

uint32_t counter_sample_at(const struct counter *counter, int64_t time)
{
    const size_t count = samples_up_to(counter, time);
    return count ? (uint32_t)count - 1 : NO_INDEX;
}

uint32_t counter_highest_in(const struct counter *counter, struct time_range range)
{
    /* A sample at the very start replaces the one before it. */
    const size_t before = samples_up_to(counter, saturating_subtract(range.start, 1));
    const bool carried = before > 0 && (before == counter->count || counter->times[before] > range.start);
    const size_t end = samples_up_to(counter, max_i64(saturating_subtract(range.end, 1), range.start));
    return maxima_find(counter->maxima, carried ? before - 1 : before, end);
}
