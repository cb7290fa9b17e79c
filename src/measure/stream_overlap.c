#include "measure/stream_overlap.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/vector.h"
#include "store/slice.h"

struct early_start {
    slice_id slice;
    int64_t own_start;
};

struct stream_overlaps {
    const struct trace *trace;
    VECTOR(struct early_start) starts; /* by slice */
};

static const void *compute_overlaps(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct stream_overlaps *overlaps = ARENA_NEW(arena, struct stream_overlaps);
    overlaps->trace = trace;
    for (uint32_t index = 0; index < trace->track_count && trace->facts.timing == TIMING_RECORDED; index++) {
        const struct track *track = &trace->tracks[index];
        int64_t busy_until = INT64_MIN;
        for (uint32_t offset = 0; track->device != NO_INDEX && offset < track->slice_count; offset++) {
            job_check_every(offset);
            const slice_id slice = track->first_slice + offset;
            if (slice_kind(trace, slice) != KIND_KERNEL || !slice_is_work(trace, slice)) {
                continue;
            }
            const struct time_range range = slice_range(trace, slice);
            if (range.start < busy_until) {
                VECTOR_PUSH(arena, &overlaps->starts, (struct early_start){slice, min_i64(busy_until, range.end)});
            }
            busy_until = max_i64(busy_until, range.end);
        }
    }
    return overlaps;
}

const struct stream_overlaps *measure_stream_overlaps(const struct trace *trace)
{
    return memo_get(trace->measures, compute_overlaps);
}

struct time_range stream_own_range(const struct stream_overlaps *overlaps, slice_id slice)
{
    struct time_range range = slice_range(overlaps->trace, slice);
    size_t index = 0;
    BISECT(index, overlaps->starts.count, overlaps->starts.items[middle].slice < slice);
    if (index < overlaps->starts.count && overlaps->starts.items[index].slice == slice) {
        range.start = overlaps->starts.items[index].own_start;
    }
    return range;
}
