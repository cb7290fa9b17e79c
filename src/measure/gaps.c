#include "measure/gaps.h"

#include "base/job.h"
#include "measure/stretches.h"
#include "names/host.h"
#include "store/index.h"

/* The most that a device takes to start work that is ready. */
enum { TURNAROUND_NS = 30000 };

/* A launch call takes microseconds, unless it has to load the kernel first. */
enum { SLOW_CALL_NS = 1000000 };

/* On a tie the earlier wins, so a loader that allocates is a loader. */
static const struct {
    enum host_activity activity;
    enum gap_cause cause;
} host_causes[] = {
    {ACTIVITY_PROFILER, GAP_PROFILER},   {ACTIVITY_GARBAGE_COLLECTION, GAP_GARBAGE_COLLECTION},
    {ACTIVITY_COMPILE, GAP_COMPILATION}, {ACTIVITY_DATA_LOADING, GAP_DATA_LOADING},
    {ACTIVITY_ALLOCATE, GAP_ALLOCATION}, {ACTIVITY_COPY, GAP_HOST_COPY},
};

/* What a device records beside its work. */
struct device_marks {
    struct stretches programs;
    struct stretches waits;
};

struct judge {
    const struct trace *trace;
    const struct host_times *host;
    uint32_t rank;
    struct coverage programs;
    struct coverage waits;
};

static bool is_half_of(int64_t part, struct time_range range)
{
    return part >= range_length(range) - part;
}

/* Had the host not waited it would have been that far ahead, so the wait explains a gap up to twice its length. */
static slice_id draining_call(const struct judge *judge, enum host_activity activity, const struct gap *gap)
{
    const struct host_stretches *calls = host_times_of(judge->host, judge->rank, activity);
    const size_t index = coverage_first_after(&calls->coverage, gap->range.start);
    if (index == calls->coverage.count) {
        return NO_INDEX;
    }
    const struct time_range call = calls->coverage.ranges[index];
    const bool drained = call.start <= gap->range.start && call.end <= gap->range.end;
    return drained && is_half_of(range_length(call), gap->range) ? calls->longest[index] : NO_INDEX;
}

static bool blame_host_activity(const struct judge *judge, struct gap *gap)
{
    for (size_t index = 0; index < COUNT_OF(host_causes); index++) {
        const struct host_share share =
            host_times_share(host_times_of(judge->host, judge->rank, host_causes[index].activity), gap->range);
        if (is_half_of(share.ns, gap->range)) {
            gap->cause = host_causes[index].cause;
            gap->culprit = share.slice;
            return true;
        }
    }
    gap->culprit = draining_call(judge, ACTIVITY_SYNCHRONIZE, gap);
    if (gap->culprit == NO_INDEX) {
        gap->culprit = draining_call(judge, ACTIVITY_COPY, gap);
    }
    gap->cause = gap->culprit == NO_INDEX ? GAP_UNKNOWN : GAP_SYNCHRONIZATION;
    return gap->culprit != NO_INDEX;
}

static enum gap_cause cause_on_device(const struct judge *judge, const struct gap *gap, slice_id previous)
{
    const struct trace *trace = judge->trace;
    const bool brief = range_length(gap->range) <= TURNAROUND_NS;
    const bool hands_over = slice_track(trace, previous) != slice_track(trace, gap->next);
    if (is_half_of(coverage_in(&judge->waits, gap->range), gap->range) || (brief && hands_over)) {
        return slice_class(trace, previous) == CLASS_COLLECTIVE ? GAP_COLLECTIVE : GAP_OTHER_STREAM;
    }
    if (brief) {
        return GAP_TURNAROUND;
    }
    return hands_over && slice_class(trace, previous) == CLASS_COLLECTIVE ? GAP_COLLECTIVE : GAP_UNKNOWN;
}

/* A launch is late when it was still to be made as the gap began, and the work followed it closely. */
static bool is_late(const struct trace *trace, slice_id launch, const struct gap *gap, slice_id previous)
{
    const int64_t end = slice_end(trace, launch);
    if (end <= gap->range.start || launch == slice_host_launch(trace, previous)) {
        return false;
    }
    const bool brief = range_length(gap->range) <= TURNAROUND_NS;
    /* A blocking copy returns long after it has queued its work. */
    if (brief && slice_start(trace, launch) < gap->range.start - TURNAROUND_NS) {
        return false;
    }
    return gap->range.end - end <= TURNAROUND_NS || is_half_of(end - gap->range.start, gap->range);
}

static void find_cause(const struct judge *judge, struct gap *gap, slice_id previous)
{
    const slice_id launch = slice_host_launch(judge->trace, gap->next);
    if (is_half_of(coverage_in(&judge->programs, gap->range), gap->range)) {
        gap->cause = GAP_IN_PROGRAM;
    } else if (slice_metrics(judge->trace, gap->next).count > 0) {
        /* To read counters, a profiler runs kernels one at a time. */
        gap->cause = GAP_PROFILER;
    } else if (launch == NO_INDEX) {
        if (range_length(gap->range) <= TURNAROUND_NS) {
            gap->cause = GAP_TURNAROUND;
        } else {
            blame_host_activity(judge, gap);
        }
    } else if (!is_late(judge->trace, launch, gap, previous)) {
        gap->queued = true;
        gap->cause = cause_on_device(judge, gap, previous);
    } else if (!blame_host_activity(judge, gap)) {
        const int64_t in_call = range_length(range_intersect(gap->range, slice_range(judge->trace, launch)));
        const bool slow = in_call >= SLOW_CALL_NS && is_half_of(in_call, gap->range) &&
                          slice_activity(judge->trace, launch) == ACTIVITY_LAUNCH;
        gap->cause = slow ? GAP_SLOW_LAUNCH : GAP_LATE_LAUNCH;
        gap->culprit = slow ? launch : NO_INDEX;
    }
}

static struct device_marks *gather_marks(struct arena *arena, const struct trace *trace)
{
    struct device_marks *marks = ARENA_ARRAY(arena, struct device_marks, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        marks[device].programs.arena = marks[device].waits.arena = arena;
    }
    if (trace->kind_counts[KIND_PROGRAM] == 0 && trace->kind_counts[KIND_WAIT] == 0) {
        return marks;
    }
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const enum slice_kind kind = slice_kind(trace, slice);
        if ((kind == KIND_PROGRAM || kind == KIND_WAIT) && slice_device(trace, slice) != NO_INDEX &&
            !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED)) {
            struct device_marks *own = &marks[slice_device(trace, slice)];
            stretches_add(kind == KIND_PROGRAM ? &own->programs : &own->waits, slice_range(trace, slice));
        }
    }
    return marks;
}

static void add_device_gaps(struct arena *arena, struct gaps *gaps, const struct judge *judge, uint32_t device,
                            struct windows windows)
{
    const struct trace *trace = judge->trace;
    const struct slice_list work = trace->devices[device].work;
    slice_id previous = work.items[0]; /* the work that has ended last */
    size_t window = 0;
    for (size_t index = 1; index < work.count && window < windows.count; index++) {
        job_check_every(index);
        const slice_id next = work.items[index];
        const struct time_range range = {slice_end(trace, previous), slice_start(trace, next)};
        while (window + 1 < windows.count && windows.items[window].end <= range.start) {
            window++;
        }
        const struct time_range inside = range_intersect(range, windows.items[window]);
        if (range_length(inside) > 0) {
            struct gap gap = {.range = range, .next = next, .culprit = NO_INDEX, .device = device};
            find_cause(judge, &gap, previous);
            gap.range = inside;
            VECTOR_PUSH(arena, &gaps->list, gap);
        }
        if (slice_end(trace, next) >= range.start) {
            previous = next;
        }
    }
}

static const void *compute_gaps(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    const struct device_times *devices = measure_device_times(scope);
    struct gaps *gaps = ARENA_NEW(arena, struct gaps);
    gaps->trace = trace;
    gaps->host = measure_host_times(trace);
    struct device_marks *marks = gather_marks(arena, trace);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (devices->items[device].windows.count == 0 || trace->devices[device].work.count == 0) {
            continue;
        }
        const struct judge judge = {
            .trace = trace,
            .host = gaps->host,
            .rank = trace->devices[device].rank,
            .programs = stretches_finish(&marks[device].programs),
            .waits = stretches_finish(&marks[device].waits),
        };
        add_device_gaps(arena, gaps, &judge, device, devices->items[device].windows);
    }
    return gaps;
}

const struct gaps *measure_gaps(const struct scope *scope)
{
    return memo_get(scope->measures, compute_gaps);
}

void gap_sum_add(struct gap_sum *sum, const struct gap *gap)
{
    sum->count++;
    sum->total_ns = saturating_add(sum->total_ns, range_length(gap->range));
    if (!sum->longest || range_length(gap->range) > range_length(sum->longest->range)) {
        sum->longest = gap;
    }
}

const char *gap_host_name(const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    slice_id slice = gap->culprit;
    if (gap->cause == GAP_LATE_LAUNCH || (gap->cause == GAP_UNKNOWN && !gap->queued)) {
        slice = host_times_slice_during(gaps->host, trace->devices[gap->device].rank,
                                        slice_host_launch(trace, gap->next), gap->range);
    }
    return slice == NO_INDEX ? NULL : names_brief_call(trace_known_text(trace, slice_name(trace, slice)));
}
