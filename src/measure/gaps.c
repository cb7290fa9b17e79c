#include "measure/gaps.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/parallel_lists.h"
#include "measure/start_up.h"
#include "measure/stretches.h"
#include "measure/waits.h"
#include "names/host.h"
#include "store/index.h"

enum {
    SLOW_CALL_NS = 200000,  /* a launch call takes microseconds, unless it has to load the kernel first */
    DEEPEST_WRAPPING = 4,   /* of what a driver records inside a launch call */
    CLOCK_ERROR_NS = 50000, /* a call may seem to return this long before the work that it waited for has ended */
};

/* On a tie the earlier wins, so a loader that allocates is a loader. */
static const struct {
    enum host_activity activity;
    enum gap_cause cause;
} host_causes[] = {
    {ACTIVITY_PROFILER, GAP_PROFILER},   {ACTIVITY_GARBAGE_COLLECTION, GAP_GARBAGE_COLLECTION},
    {ACTIVITY_COMPILE, GAP_COMPILATION}, {ACTIVITY_DATA_LOADING, GAP_DATA_LOADING},
    {ACTIVITY_ALLOCATE, GAP_ALLOCATION}, {ACTIVITY_COPY, GAP_HOST_COPY},
};

struct judge {
    const struct trace *trace;
    const struct host_times *host;
    const struct waits *edges;
    struct coverage programs;
    struct coverage waits;
    struct time_range range; /* of the gap in hand, whatever the scope leaves of it */
};

_Static_assert(LIMIT_DEVICES - 1 <= UINT16_MAX, "a gap holds its device in 16 bits");

static struct feeder feeder_of(const struct gap *gap)
{
    return (struct feeder){gap->device, gap->launch};
}

static bool is_half_of(int64_t part, struct time_range range)
{
    return part >= range_length(range) - part;
}

static bool blame_activity(const struct judge *judge, struct gap *gap, enum host_activity activity,
                           enum gap_cause cause)
{
    const struct host_share share = feeder_share(judge->host, feeder_of(gap), activity, judge->range);
    if (!is_half_of(share.ns, judge->range)) {
        return false;
    }
    gap->cause = (uint8_t)cause;
    gap->culprit = share.slice;
    return true;
}

/* Had the host not waited it would have been that far ahead, so the wait explains a gap up to twice its length. */
static bool blame_draining(const struct judge *judge, struct gap *gap)
{
    if (gap->launch == NO_INDEX) {
        return false;
    }
    const struct host_block block = waits_last_block(
        judge->edges, gap->launch, (struct time_range){judge->range.start - CLOCK_ERROR_NS, judge->range.end});
    if (block.wait.kind != WAIT_SYNC || block.wait.slice != gap->previous) {
        return false;
    }
    /* That a thread slept is only inferred, and a busy one looks the same unless the device was at work meanwhile. */
    const bool surely_waited =
        slice_activity(judge->trace, block.slice) != ACTIVITY_OTHER ||
        is_half_of(coverage_in(&judge->trace->devices[gap->device].busy, block.range), block.range);
    const bool drained = surely_waited && is_half_of(range_length(block.range), judge->range);
    if (drained) {
        gap->cause = GAP_SYNCHRONIZATION;
        const bool is_after_sleep = slice_start(judge->trace, block.slice) >= block.range.end;
        gap->culprit = is_after_sleep ? slice_parent(judge->trace, block.slice) : block.slice;
    }
    return drained;
}

static bool blame_host(const struct judge *judge, struct gap *gap)
{
    for (size_t index = 0; index < COUNT_OF(host_causes); index++) {
        if (blame_activity(judge, gap, host_causes[index].activity, host_causes[index].cause)) {
            return true;
        }
    }
    if (!blame_activity(judge, gap, ACTIVITY_SYNCHRONIZE, GAP_SYNCHRONIZATION)) {
        return blame_draining(judge, gap);
    }
    const struct wait wait = waits_of(judge->edges, gap->culprit);
    gap->unexplained = range_length(judge->range) >= LONG_GAP_NS &&
                       (wait.kind == WAIT_NONE || !is_half_of(wait.met_ns - judge->range.start, judge->range));
    return true;
}

static void blame_late_host(const struct judge *judge, struct gap *gap)
{
    const struct trace *trace = judge->trace;
    if (blame_host(judge, gap)) {
        return;
    }
    gap->cause = GAP_LATE_LAUNCH;
    if (range_length(judge->range) < SLOW_CALL_NS) {
        return;
    }
    const slice_id during = feeder_slice_during(judge->host, feeder_of(gap), judge->range);
    slice_id call = during;
    for (int depth = 0; call != NO_INDEX && slice_activity(trace, call) != ACTIVITY_LAUNCH; depth++) {
        call = depth < DEEPEST_WRAPPING ? slice_parent(trace, call) : NO_INDEX;
    }
    if (call != NO_INDEX && range_length(range_intersect(judge->range, slice_range(trace, call))) >= SLOW_CALL_NS) {
        gap->cause = GAP_SLOW_LAUNCH;
        gap->culprit = call;
    } else if (range_length(judge->range) >= LONG_GAP_NS) {
        gap->culprit = during;
        gap->unexplained = during == NO_INDEX &&
                           !is_half_of(feeder_recorded_ns(judge->host, feeder_of(gap), judge->range), judge->range);
    }
}

static void blame_launch(const struct judge *judge, struct gap *gap)
{
    const slice_id launch = gap->launch;
    if (slice_activity(judge->trace, launch) == ACTIVITY_GRAPH_LAUNCH &&
        is_half_of(range_length(range_intersect(judge->range, slice_range(judge->trace, launch))), judge->range)) {
        gap->cause = GAP_GRAPH_LAUNCH;
        gap->culprit = launch;
    } else {
        blame_late_host(judge, gap);
    }
}

/* Whether its process made a launch whose work is missing, after that of the work before the gap and before the gap's
 * end. */
static bool holds_lost_work(const struct trace *trace, const struct gap *gap)
{
    const struct slice_list lost = trace->lost_launches;
    if (lost.count == 0 || gap->launch == NO_INDEX) {
        return false;
    }
    const slice_id earlier = slice_host_launch(trace, gap->previous);
    const int64_t since = slice_start(trace, earlier == NO_INDEX ? gap->previous : earlier);
    const uint32_t process = trace->tracks[slice_track(trace, gap->launch)].group;
    size_t at = 0;
    BISECT(at, lost.count,
           trace->tracks[slice_track(trace, lost.items[middle])].group < process ||
               (trace->tracks[slice_track(trace, lost.items[middle])].group == process &&
                slice_start(trace, lost.items[middle]) < since));
    const slice_id launch = slice_host_launch(trace, gap->next);
    return at < lost.count && trace->tracks[slice_track(trace, lost.items[at])].group == process &&
           slice_start(trace, lost.items[at]) < slice_start(trace, launch == NO_INDEX ? gap->next : launch);
}

static bool is_on_demand(const struct trace *trace, slice_id work)
{
    return slice_detail(trace, work)->known & DETAIL_ON_DEMAND;
}

static enum gap_cause cause_of_waiting_for(const struct trace *trace, slice_id work)
{
    return slice_class(trace, work) == CLASS_COLLECTIVE ? GAP_COLLECTIVE : GAP_OTHER_STREAM;
}

static void find_cause(const struct judge *judge, struct gap *gap)
{
    const struct trace *trace = judge->trace;
    if (is_half_of(coverage_in(&judge->programs, judge->range), judge->range)) {
        gap->cause = GAP_IN_PROGRAM;
        return;
    }
    /* To read counters, a profiler runs kernels one at a time. */
    if (slice_metrics(trace, gap->next).count > 0) {
        gap->cause = GAP_PROFILER;
        return;
    }
    if (holds_lost_work(trace, gap)) {
        gap->cause = GAP_LOST_RECORDS;
        return;
    }
    /* After a pause, a page moves because the host has touched it. */
    if (is_on_demand(trace, gap->next) && range_length(judge->range) >= LONG_GAP_NS) {
        blame_late_host(judge, gap);
        return;
    }
    if (is_on_demand(trace, gap->next)) {
        gap->cause = GAP_PAGE_FAULTS;
        return;
    }
    const struct wait wait = waits_before_start(judge->edges, gap->next);
    const bool explained = wait.kind != WAIT_NONE && !is_half_of(wait.unexplained_ns, judge->range);
    const bool launched = slice_host_launch(trace, gap->next) != NO_INDEX;
    gap->queued = launched && !(explained && wait.kind == WAIT_LAUNCH);
    if (explained && wait.kind == WAIT_LAUNCH) {
        blame_launch(judge, gap);
    } else if (explained) {
        gap->cause = (uint8_t)(wait.kind == WAIT_STREAM ? GAP_TURNAROUND : cause_of_waiting_for(trace, wait.slice));
    } else if (is_half_of(coverage_in(&judge->waits, judge->range), judge->range)) {
        gap->cause = (uint8_t)cause_of_waiting_for(trace, gap->previous);
    } else if (!launched) {
        blame_host(judge, gap);
    } else if (!blame_activity(judge, gap, ACTIVITY_PROFILER, GAP_PROFILER)) {
        gap->cause = range_length(judge->range) >= LONG_GAP_NS ? GAP_HELD_BACK : GAP_UNKNOWN;
    }
}

/* For each device, the time in which it records slices of a kind beside its work. */
static struct stretches *gather_marks(struct arena *arena, const struct trace *trace, enum slice_kind kind)
{
    struct stretches *marks = ARENA_ARRAY(arena, struct stretches, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        marks[device].arena = arena;
    }
    const slice_id end = trace->slice_count;
    for (slice_id slice = 0; (slice = trace_next_of_kind(trace, kind, slice, end)) < end; slice++) {
        job_check_every(slice);
        if (slice_device(trace, slice) != NO_INDEX && !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED)) {
            stretches_add(&marks[slice_device(trace, slice)], slice_range(trace, slice));
        }
    }
    return marks;
}

static struct time_range whole_range(const struct trace *trace, const struct gap *gap)
{
    return (struct time_range){slice_end(trace, gap->previous), slice_start(trace, gap->next)};
}

struct time_range gap_range(const struct gaps *gaps, const struct gap *gap)
{
    const struct time_range range = whole_range(gaps->trace, gap);
    if (!gap->is_cut) {
        return range;
    }
    const struct windows windows = gaps->devices->items[gap->device].windows;
    size_t window = 0;
    BISECT(window, windows.count - 1, windows.items[middle].end <= range.start);
    return range_intersect(range, windows.items[window]);
}

static void add_device_gaps(struct arena *arena, struct gaps *gaps, uint32_t device)
{
    const struct trace *trace = gaps->trace;
    const struct windows windows = gaps->devices->items[device].windows;
    const struct slice_list work = trace->devices[device].work;
    slice_id previous = work.items[0]; /* the work that has ended last */
    slice_id last_launch = slice_host_launch(trace, previous);
    size_t window = 0;
    for (size_t index = 1; index < work.count && window < windows.count; index++) {
        job_check_every(index);
        const slice_id next = work.items[index];
        const struct time_range range = {slice_end(trace, previous), slice_start(trace, next)};
        while (window + 1 < windows.count && windows.items[window].end <= range.start) {
            window++;
        }
        const struct time_range inside = range_intersect(range, windows.items[window]);
        const slice_id launch = slice_host_launch(trace, next);
        last_launch = launch == NO_INDEX ? last_launch : launch;
        if (range_length(inside) > 0) {
            VECTOR_PUSH(arena, &gaps->list,
                        (struct gap){previous, next, NO_INDEX, last_launch, (uint16_t)device,
                                     .is_cut = range_length(inside) < range_length(range)});
        }
        if (slice_end(trace, next) >= range.start) {
            previous = next;
        }
    }
}

struct cause_search {
    struct gaps *gaps;
    const struct judge *judges; /* for each device */
};

/* The result is the time of the gaps that stay unexplained. */
static void find_causes(void *context, size_t begin, size_t end, void *result)
{
    const struct cause_search *search = context;
    struct judge judge = search->judges[search->gaps->list.items[begin].device];
    int64_t unexplained_ns = 0;
    for (size_t index = begin; index < end; index++) {
        job_check_every(index);
        struct gap *gap = &search->gaps->list.items[index];
        if (index > begin && gap->device != gap[-1].device) {
            judge = search->judges[gap->device];
        }
        judge.range = whole_range(judge.trace, gap);
        find_cause(&judge, gap);
        if (gap->cause == GAP_UNKNOWN || gap->cause == GAP_HELD_BACK || gap->cause == GAP_LOST_RECORDS) {
            unexplained_ns = saturating_add(unexplained_ns, gap_length(search->gaps, gap));
        }
    }
    *(int64_t *)result = unexplained_ns;
}

static const void *compute_gaps(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct gaps *gaps = ARENA_NEW(arena, struct gaps);
    gaps->trace = trace;
    gaps->devices = measure_device_times(scope);
    /* The waits come first, as other threads may meanwhile measure the host. */
    const struct waits *edges = gaps->devices->measured_count > 0 ? measure_waits(trace) : NULL;
    gaps->host = measure_host_times(trace);
    struct arena *scratch = arena_create(arena);
    struct stretches *programs = gather_marks(scratch, trace, KIND_PROGRAM);
    struct stretches *waits = gather_marks(scratch, trace, KIND_WAIT);
    struct judge *judges = ARENA_ARRAY(scratch, struct judge, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (gaps->devices->items[device].windows.count > 0 && trace->devices[device].work.count > 0) {
            judges[device] = (struct judge){trace, gaps->host, edges, stretches_finish(&programs[device]),
                                            stretches_finish(&waits[device])};
            add_device_gaps(arena, gaps, device);
        }
    }
    const struct stretch_results results =
        parallel_scan(scratch, gaps->list.count, sizeof(int64_t), find_causes, &(struct cause_search){gaps, judges});
    int64_t unexplained_ns = 0;
    for (size_t index = 0; index < results.count; index++) {
        unexplained_ns = saturating_add(unexplained_ns, ((const int64_t *)results.items)[index]);
    }
    gaps->unexplained_percent = percent_of(unexplained_ns, gaps->devices->sum.span_ns);
    arena_destroy(scratch);
    start_up_mark(arena, gaps);
    return gaps;
}

const struct gaps *measure_gaps(const struct scope *scope)
{
    return memo_get(scope->measures, compute_gaps);
}

void gap_sum_add(struct gap_sum *sum, const struct gaps *gaps, const struct gap *gap)
{
    const int64_t ns = gap_length(gaps, gap);
    sum->count++;
    sum->total_ns = saturating_add(sum->total_ns, ns);
    if (ns > sum->longest_ns) {
        sum->longest = gap;
        sum->longest_ns = ns;
    }
}

slice_id gap_host_slice(const struct gaps *gaps, const struct gap *gap)
{
    if (gap->culprit == NO_INDEX && (gap->cause == GAP_LATE_LAUNCH || (gap->cause == GAP_UNKNOWN && !gap->queued))) {
        return feeder_slice_during(gaps->host, feeder_of(gap), gap_range(gaps, gap));
    }
    return gap->culprit;
}

const char *gap_host_name(const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    const slice_id slice = gap_host_slice(gaps, gap);
    return slice == NO_INDEX ? NULL : names_brief_call(trace_known_text(trace, slice_name(trace, slice)));
}
