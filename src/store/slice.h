/* Accessors for a slice, which is one event with a start and an end on a track. Slice ids run from 0 to slice_count -
 * 1. */
#ifndef KERNAV_STORE_SLICE_H
#define KERNAV_STORE_SLICE_H

#include "store/trace.h"

static inline int64_t slice_start(const struct trace *trace, slice_id slice)
{
    return trace->columns.start[slice];
}

static inline int64_t slice_duration(const struct trace *trace, slice_id slice)
{
    return trace->columns.duration[slice];
}

static inline int64_t slice_end(const struct trace *trace, slice_id slice)
{
    return slice_start(trace, slice) + slice_duration(trace, slice);
}

static inline struct time_range slice_range(const struct trace *trace, slice_id slice)
{
    return (struct time_range){slice_start(trace, slice), slice_end(trace, slice)};
}

static inline string_id slice_name(const struct trace *trace, slice_id slice)
{
    return trace->columns.name[slice];
}

static inline enum slice_kind slice_kind(const struct trace *trace, slice_id slice)
{
    return (enum slice_kind)trace->columns.kind[slice];
}

/* Whether any of the enum slice_flag bits is set. */
static inline bool slice_has_flag(const struct trace *trace, slice_id slice, uint32_t flags)
{
    return (trace->columns.flags[slice] & flags) != 0;
}

/* False when the file has no duration for it, or lacks its end. Statistics leave such a slice out. */
static inline bool slice_is_timed(const struct trace *trace, slice_id slice)
{
    return !slice_has_flag(trace, slice, SLICE_NO_DURATION | SLICE_REPAIRED);
}

static inline uint32_t slice_track(const struct trace *trace, slice_id slice)
{
    uint32_t track = trace->columns.sampled_track[slice / TRACK_SAMPLE_SPACING];
    while (slice >= trace->tracks[track].first_slice + trace->tracks[track].slice_count) {
        track++;
    }
    return track;
}

static inline uint32_t slice_rank(const struct trace *trace, slice_id slice)
{
    return trace->tracks[slice_track(trace, slice)].rank;
}

/* The innermost slice that holds it on its track, or NO_INDEX. */
static inline slice_id slice_parent(const struct trace *trace, slice_id slice)
{
    return trace->columns.parent[slice];
}

static inline detail_id slice_detail_id(const struct trace *trace, slice_id slice)
{
    return trace->columns.detail[slice];
}

static inline const struct detail *slice_detail(const struct trace *trace, slice_id slice)
{
    return &trace->details[slice_detail_id(trace, slice)];
}

static inline const char *slice_short_name(const struct trace *trace, slice_id slice)
{
    return trace_short_name_of(trace, slice_name(trace, slice), slice_detail(trace, slice));
}

/* The HLO op of which it is an occurrence, or NO_INDEX. */
static inline uint32_t slice_hlo_op(const struct trace *trace, slice_id slice)
{
    return detail_hlo_op(slice_detail(trace, slice));
}

/* NO_INDEX for the host. */
static inline uint32_t slice_device(const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    return detail->known & DETAIL_DEVICE ? detail->device : trace->tracks[slice_track(trace, slice)].device;
}

/* Whether it is in its device's `work`. */
static inline bool slice_is_work(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED) &&
           (kind_is_gpu_work(kind) || (kind == KIND_HLO_OP && slice_has_flag(trace, slice, SLICE_LEAF)));
}

/* Whether its reader knew the times below. Without them, both are its duration. */
static inline bool slice_has_op_times(const struct trace *trace, slice_id slice)
{
    return trace->columns.total_ps && trace->columns.total_ps[slice] != UNKNOWN;
}

/* The exact total and self time of an occurrence of an HLO op. */
int64_t slice_op_total_ps(const struct trace *trace, slice_id slice);
int64_t slice_op_self_ps(const struct trace *trace, slice_id slice);

/* Returns the slice's kernel class. If a kernel's name does not reveal one, it has the class of its HLO op, or of the
 * framework op that launched it. */
enum kernel_class slice_class(const struct trace *trace, slice_id slice);

static inline enum host_activity slice_activity(const struct trace *trace, slice_id slice)
{
    return (enum host_activity)trace->columns.activity_of_name[slice_name(trace, slice)];
}

/* The host call that launched it, or the program that it is part of; or NO_INDEX. */
slice_id slice_launch(const struct trace *trace, slice_id slice);

/* The host call at the start of its chain of launches, or NO_INDEX. */
slice_id slice_host_launch(const struct trace *trace, slice_id slice);

/* The innermost framework op that launched it, or NO_INDEX. The kernels of a graph replay have only a borrowed one. */
slice_id slice_owner(const struct trace *trace, slice_id slice);

/* Returns the slice's owner. For replayed work without one, it returns the innermost borrowed module or range.
 * Otherwise it returns NO_INDEX. */
slice_id slice_context(const struct trace *trace, slice_id slice);

/* Whether it is an op, a module or a range of another recording. Such a slice is derived, and lies on a device. Takes
 * NO_INDEX. */
static inline bool slice_is_borrowed(const struct trace *trace, slice_id slice)
{
    return slice != NO_INDEX && slice_has_flag(trace, slice, SLICE_DERIVED) &&
           slice_detail(trace, slice)->known & DETAIL_BORROWED;
}

/* Returns the name of the op behind a slice: that of its owner, or else its HLO op, or else its recorded scope. It is 0
 * if there is none. */
string_id slice_op_name(const struct trace *trace, slice_id slice);

/* What the calls `first` up to but not including `end` launched, by call and then by start. */
struct slice_list slices_launched_by(const struct trace *trace, slice_id first, slice_id end);

/* One past the last slice of its track that starts inside it. Its descendants lie before that. */
slice_id slice_subtree_end(const struct trace *trace, slice_id slice);

/* Returns an index into trace->steps, or NO_INDEX. Device work belongs to the step in which it was launched. */
uint32_t slice_step(const struct trace *trace, slice_id slice);

/* The other end of a flow from it, else of one to it; or NO_INDEX. */
slice_id slice_flow_partner(const struct trace *trace, slice_id slice);

/* NULL unless the profiler says what this call waits for. */
const struct recorded_wait *slice_recorded_wait(const struct trace *trace, slice_id call);

struct metric_list {
    const struct metric *items;
    size_t count;
};

struct metric_list slice_metrics(const struct trace *trace, slice_id slice);

#endif
