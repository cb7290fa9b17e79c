/* Questions about stretches of time, each answered in logarithmic time. */
#ifndef KERNAV_STORE_INDEX_H
#define KERNAV_STORE_INDEX_H

#include "store/trace.h"

struct slice_list lane_slices(const struct trace *trace, uint32_t lane);

/* The time that a slice has to itself in its lane: its range, less any overlap with the slice ahead of it. `item`
 * points into a lane's slices. The questions about lanes below go by these ranges. */
struct time_range lane_own_range(const struct trace *trace, const slice_id *item);

/* Those of a lane's slices that have some part in `range`. */
struct slice_list lane_slices_in(const struct trace *trace, uint32_t lane, struct time_range range);

struct lane_summary {
    size_t count;
    int64_t busy_ns;  /* inside the range */
    slice_id longest; /* by its time inside the range, the earliest on a tie; or NO_INDEX */
};

struct lane_summary lane_summarize(const struct trace *trace, uint32_t lane, struct time_range range);

/* These two answer the same questions within consecutive slices of one lane, which is quicker when drawing cell after
 * cell. lane_part_in is quickest near the start of the part. Give lane_part_summarize what lane_part_in returned for
 * the same range. */
struct slice_list lane_part_in(const struct trace *trace, struct slice_list part, struct time_range range);
struct lane_summary lane_part_summarize(const struct trace *trace, struct slice_list part, struct time_range range);

/* Linear in the lanes of its track. */
uint32_t slice_lane(const struct trace *trace, slice_id slice);

/* The innermost slice of a track that holds `time`, or NO_INDEX. */
slice_id track_slice_at(const struct trace *trace, uint32_t track, int64_t time);

/* The same for one time after another. Start `hint` at 0. */
slice_id track_slice_near(const struct trace *trace, uint32_t track, int64_t time, size_t *hint);

/* The first slice of a track that starts at or after `time`; one past its last when there is none. */
slice_id track_first_from(const struct trace *trace, uint32_t track, int64_t time);

/* The same for a list that is ordered by start, as a position in it. */
size_t slice_list_first_from(const struct trace *trace, struct slice_list list, int64_t time);

/* One past the last slice of its track. */
slice_id slice_track_end(const struct trace *trace, slice_id slice);

/* The first slice of a kind from `slice` on, or else `end`. It is linear, but far quicker than asking each slice. */
slice_id trace_next_of_kind(const struct trace *trace, enum slice_kind kind, slice_id slice, slice_id end);

/* The runtime's launch calls that no slice is tied to, by id. Those of trace->lost_launches are among them. */
struct slice_list trace_launches_without_work(const struct trace *trace);

/* A device may have a stretch for each kernel, so a coverage keeps only some of their running sums. */
enum { COVERAGE_SAMPLE_SPACING = 8 };

int64_t coverage_in(const struct coverage *coverage, struct time_range range);

/* The first stretch that ends after `time`; `count` when there is none. */
size_t coverage_first_after(const struct coverage *coverage, int64_t time);

/* Of stretches that are in order and do not touch. It borrows them. */
struct coverage coverage_of_ranges(struct arena *arena, const struct time_range *ranges, size_t count);

/* The union of slices that are ordered by start. */
struct coverage coverage_of(struct arena *arena, const struct trace *trace, struct slice_list slices);

/* The sample in force at `time`, or NO_INDEX before the first. */
uint32_t counter_sample_at(const struct counter *counter, int64_t time);

/* The highest of the samples in force during `range`, the earliest on a tie; or NO_INDEX. */
uint32_t counter_highest_in(const struct counter *counter, struct time_range range);

#endif
