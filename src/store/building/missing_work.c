/* Notices device work that ran but was not recorded: launches without records, and streams that hold work back. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "base/sort.h"
#include "names/calls.h"
#include "store/index.h"
#include "store/slice.h"

enum {
    SHORTEST_LOSS = 3,          /* launches in a row. A profiler loses whole buffers; a lone launch may have failed. */
    TELLING_WAIT_NS = 200000,   /* a call that waits this long for a device that shows nothing proves that it ran */
    DEEPEST_WRAPPING = 4,       /* of one launch in calls of a runtime and its driver */
    SHORTEST_HOLD_NS = 2000000, /* drivers that submit in batches delay work by less */
    HAND_OVER_NS = 100000,      /* work that starts this soon after another device's may have waited for it */
    HELD_PERCENT = 5,           /* of the devices' time; less does not change what the figures say */
};

/* Launches without records */

static size_t choose_launches_without_work(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    const struct trace *trace = context;
    const struct slice_list launched = slices_launched_by(trace, begin, end);
    const slice_id *launch_of = trace->private_parts->launch;
    size_t count = 0;
    size_t at = 0;
    for (slice_id slice = begin; slice < end; slice++) {
        const enum host_activity activity =
            slice_kind(trace, slice) == KIND_RUNTIME_CALL ? slice_activity(trace, slice) : ACTIVITY_OTHER;
        if (activity != ACTIVITY_LAUNCH && activity != ACTIVITY_GRAPH_LAUNCH) {
            continue;
        }
        while (at < launched.count && launch_of[launched.items[at]] < slice) {
            at++;
        }
        if (at == launched.count || launch_of[launched.items[at]] != slice) {
            chosen[count++] = slice;
        }
    }
    return count;
}

/* What the launches of a process that do have records tell. */
struct recorded_launches {
    bool any;
    bool any_graph;
    int64_t first_ns;
    int64_t work_end_ns;
    int64_t longest_latency_ns; /* from a launch to the end of its work */
    uint32_t device;
};

struct survey {
    struct builder *builder;
    const struct trace *trace;
    uint64_t *has_records; /* a bit for each slice */
    bool *is_linked;       /* for each name: some call of that name has records, so the format links such calls */
    struct recorded_launches *processes;
    index_vector lost;
};

static uint32_t process_of(const struct trace *trace, slice_id slice)
{
    return trace->tracks[slice_track(trace, slice)].group;
}

static void note_recorded(struct survey *survey)
{
    const struct trace *trace = survey->trace;
    const struct slice_list launched = survey->builder->parts->launched;
    for (size_t index = 0; index < launched.count; index++) {
        job_check_every(index);
        const slice_id work = launched.items[index];
        const slice_id call = slice_launch(trace, work);
        if (slice_device(trace, work) == NO_INDEX || slice_device(trace, call) != NO_INDEX) {
            continue;
        }
        struct recorded_launches *own = &survey->processes[process_of(trace, call)];
        survey->has_records[call / 64] |= UINT64_C(1) << (call % 64);
        survey->is_linked[slice_name(trace, call)] = true;
        own->first_ns = own->any ? min_i64(own->first_ns, slice_start(trace, call)) : slice_start(trace, call);
        own->work_end_ns = max_i64(own->work_end_ns, slice_end(trace, work));
        own->longest_latency_ns = max_i64(own->longest_latency_ns, slice_end(trace, work) - slice_start(trace, call));
        own->any_graph |= slice_has_flag(trace, work, SLICE_FROM_GRAPH);
        own->device = slice_device(trace, work);
        own->any = true;
    }
}

static bool has_records(const struct survey *survey, slice_id slice)
{
    return survey->has_records[slice / 64] >> (slice % 64) & 1;
}

static bool lacks_records(const struct survey *survey, slice_id slice)
{
    const struct trace *trace = survey->trace;
    if (slice_kind(trace, slice) != KIND_RUNTIME_CALL || has_records(survey, slice)) {
        return false;
    }
    const enum host_activity activity = slice_activity(trace, slice);
    if (activity != ACTIVITY_GRAPH_LAUNCH &&
        (activity != ACTIVITY_LAUNCH || !survey->is_linked[slice_name(trace, slice)])) {
        return false;
    }
    slice_id outer = slice_parent(trace, slice);
    for (int depth = 0; outer != NO_INDEX && depth < DEEPEST_WRAPPING; depth++, outer = slice_parent(trace, outer)) {
        if (has_records(survey, outer) || slice_activity(trace, outer) == activity) {
            return false;
        }
    }
    return !slice_has_flag(trace, slice, SLICE_REPAIRED) &&
           slices_launched_by(trace, slice, slice_subtree_end(trace, slice)).count == 0;
}

/* A process's runtime calls by start; none unless one of its launches lacks records. */
static index_vector calls_to_judge(const struct survey *survey, const struct group *process)
{
    const struct trace *trace = survey->trace;
    const struct track *last = &trace->tracks[process->first_track + process->track_count - 1];
    const slice_id first = trace->tracks[process->first_track].first_slice;
    const slice_id end = last->first_slice + last->slice_count;
    const struct slice_list suspects = trace_launches_without_work(trace);
    size_t at = 0;
    BISECT(at, suspects.count, suspects.items[middle] < first);
    for (; at < suspects.count && suspects.items[at] < end && !lacks_records(survey, suspects.items[at]); at++) {
        job_check_every(at);
    }
    const bool any_lacks_records = at < suspects.count && suspects.items[at] < end;
    index_vector calls = {0};
    for (slice_id slice = first; any_lacks_records && slice < end; slice++) {
        if (slice_kind(trace, slice) == KIND_RUNTIME_CALL || has_records(survey, slice)) {
            VECTOR_PUSH(survey->builder->scratch, &calls, slice);
        }
    }
    sort_indexes(survey->builder->scratch, calls.items, calls.count, trace->columns.start);
    return calls;
}

/* The work of a later launch may have run after the recording had ended. A launch is due if the device was recorded
 * for long enough after it, or if the host went on for that long and also waited for the device. */
static int64_t due_before(const struct survey *survey, const struct recorded_launches *own, const index_vector *calls)
{
    const struct trace *trace = survey->trace;
    int64_t wait_ns = INT64_MIN;
    int64_t host_ns = INT64_MIN;
    for (size_t index = 0; index < calls->count; index++) {
        const enum host_activity activity = slice_activity(trace, calls->items[index]);
        const int64_t start = slice_start(trace, calls->items[index]);
        wait_ns = activity == ACTIVITY_SYNCHRONIZE ? start : wait_ns;
        if (activity == ACTIVITY_LAUNCH || activity == ACTIVITY_GRAPH_LAUNCH) {
            host_ns = min_i64(wait_ns, start - own->longest_latency_ns);
        }
    }
    return max_i64(own->work_end_ns - own->longest_latency_ns, host_ns);
}

/* Launches without records that no recorded launch separates. They lie at the end of the list of those lost. */
struct run {
    size_t first;
    bool is_proved;
};

static void close_run(struct survey *survey, struct run *run)
{
    if (!run->is_proved && survey->lost.count - run->first < SHORTEST_LOSS) {
        survey->lost.count = run->first;
    }
    *run = (struct run){survey->lost.count};
}

static bool waits_for_nothing(const struct trace *trace, slice_id call, uint32_t device)
{
    return slice_activity(trace, call) == ACTIVITY_SYNCHRONIZE &&
           slice_duration(trace, call) - coverage_in(&trace->devices[device].busy, slice_range(trace, call)) >=
               max_i64(TELLING_WAIT_NS, slice_duration(trace, call) / 2);
}

static void judge_process(struct survey *survey, uint32_t process)
{
    const struct trace *trace = survey->trace;
    const struct recorded_launches *own = &survey->processes[process];
    index_vector calls = calls_to_judge(survey, &trace->groups[process]);
    const int64_t due_ns = due_before(survey, own, &calls);
    struct run run = {survey->lost.count};
    uint32_t open_captures = 0;
    for (size_t index = 0; index < calls.count; index++) {
        job_check_every(index);
        const slice_id call = calls.items[index];
        const int64_t start = slice_start(trace, call);
        if (has_records(survey, call)) {
            close_run(survey, &run);
        } else if (lacks_records(survey, call)) {
            const bool graphs_unrecorded = slice_activity(trace, call) == ACTIVITY_GRAPH_LAUNCH && !own->any_graph;
            if (open_captures == 0 && (start > own->first_ns || graphs_unrecorded) && start < due_ns) {
                VECTOR_PUSH(survey->builder->parts->bulk, &survey->lost, call);
                run.is_proved |= graphs_unrecorded;
            }
        } else {
            const enum capture_edge edge = names_capture_edge(trace_text(trace, slice_name(trace, call)));
            if (edge == CAPTURE_ENDED && open_captures == 0) {
                survey->lost.count = run.first; /* its beginning was not recorded */
            }
            open_captures += edge == CAPTURE_BEGINS;
            open_captures -= edge == CAPTURE_ENDED && open_captures > 0;
            run.is_proved |= survey->lost.count > run.first && waits_for_nothing(trace, call, own->device);
        }
    }
    close_run(survey, &run);
    VECTOR_RELEASE(survey->builder->scratch, &calls);
}

/* Where kernels without a launch could stand for them, it is the links that are missing. */
static void drop_merely_unlinked(struct survey *survey)
{
    const struct trace *trace = survey->trace;
    int64_t *spare = ARENA_ARRAY(survey->builder->scratch, int64_t, trace->rank_count);
    int64_t *from = ARENA_ARRAY(survey->builder->scratch, int64_t, trace->rank_count);
    for (size_t index = 0; index < survey->lost.count; index++) {
        const slice_id call = survey->lost.items[index];
        const uint32_t rank = slice_rank(trace, call);
        from[rank] = spare[rank]-- ? min_i64(from[rank], slice_start(trace, call)) : slice_start(trace, call);
    }
    for (size_t index = 0; survey->lost.count > 0 && index < trace->kernels.count; index++) {
        const slice_id kernel = trace->kernels.items[index];
        const uint32_t rank = slice_rank(trace, kernel);
        spare[rank] += slice_launch(trace, kernel) == NO_INDEX && slice_start(trace, kernel) >= from[rank];
    }
    size_t kept = 0;
    for (size_t index = 0; index < survey->lost.count; index++) {
        if (spare[slice_rank(trace, survey->lost.items[index])] < 0) {
            survey->lost.items[kept++] = survey->lost.items[index];
        }
    }
    survey->lost.count = kept;
}

static void warn_of_lost(const struct survey *survey)
{
    const struct trace *trace = survey->trace;
    int64_t counts[2] = {0, 0}; /* of kernels, and of graphs that are never recorded */
    int64_t first_ns = INT64_MAX;
    for (size_t index = 0; index < survey->lost.count; index++) {
        const slice_id call = survey->lost.items[index];
        const bool of_graph = slice_activity(trace, call) == ACTIVITY_GRAPH_LAUNCH &&
                              !survey->processes[process_of(trace, call)].any_graph;
        counts[of_graph]++;
        first_ns = of_graph ? first_ns : min_i64(first_ns, slice_start(trace, call));
    }
    if (counts[false] > 0) {
        builder_warn(survey->builder, WARNING_LOST_KERNELS,
                     "the profiler lost the kernels of %s launch%s, the first at %s; their time shows as idle",
                     format_count(counts[false]).text, counts[false] == 1 ? "" : "es", format_duration(first_ns).text);
    }
    if (counts[true] > 0) {
        builder_warn(survey->builder, WARNING_EMPTY_GRAPHS,
                     "the profiler recorded no kernels for %s graph launch%s; their time shows as idle",
                     format_count(counts[true]).text, counts[true] == 1 ? "" : "es");
    }
}

/* Work that is held back */

static bool follows_another_device(const struct trace *trace, uint32_t device, int64_t start)
{
    enum { MOST_NEIGHBOURS = 64 };
    const uint32_t first = device - (uint32_t)min_size(device, MOST_NEIGHBOURS);
    for (uint32_t other = first; other < trace->device_count && other <= device + MOST_NEIGHBOURS; other++) {
        if (other != device && trace->devices[other].rank == trace->devices[device].rank &&
            coverage_in(&trace->devices[other].busy, (struct time_range){start - HAND_OVER_NS, start}) > 0) {
            return true;
        }
    }
    return false;
}

/* How long a GPU showed nothing though a kernel or copy had been launched. That the first work waits for what
 * came before the recording is normal, unless it waits for longer than all the rest takes. */
static int64_t held_on(const struct trace *trace, uint32_t index)
{
    const struct slice_list work = trace->devices[index].work;
    int64_t busy_until = INT64_MIN;
    int64_t held_ns = 0;
    for (size_t at = 0; at < work.count; at++) {
        job_check_every(at);
        const slice_id next = work.items[at];
        const slice_id call = slice_launch(trace, next);
        const int64_t start = slice_start(trace, next);
        if (call != NO_INDEX && slice_kind(trace, call) == KIND_RUNTIME_CALL) {
            const int64_t ns = start - max_i64(busy_until, slice_end(trace, call));
            const bool held = ns >= SHORTEST_HOLD_NS && (at > 0 || ns > range_length(trace->devices[index].span)) &&
                              slice_metrics(trace, next).count == 0 && !follows_another_device(trace, index, start);
            held_ns += held ? ns : 0;
        }
        busy_until = max_i64(busy_until, slice_end(trace, next));
    }
    return held_ns;
}

static void warn_of_held_work(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    int64_t held_ns = 0;
    int64_t span_ns = 0;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (trace->devices[device].kind == DEVICE_GPU) {
            held_ns = saturating_add(held_ns, held_on(trace, device));
            span_ns = saturating_add(span_ns, range_length(trace->devices[device].span));
        }
    }
    if (held_ns > 0 && percent_of(held_ns, span_ns) >= HELD_PERCENT) {
        builder_warn(builder, WARNING_HELD_BACK,
                     "launched work waited %s for a GPU that looks idle; it was probably busy with work that was not "
                     "recorded",
                     format_duration(held_ns).text);
    }
}

void builder_mark_as_copy(struct builder *builder)
{
    builder->is_copy = true;
}

void freeze_missing_work(struct builder *builder)
{
    struct trace *trace = builder->trace;
    const index_vector without_work =
        parallel_choose(builder->parts->bulk, trace->slice_count, choose_launches_without_work, trace);
    builder->parts->launches_without_work = (struct slice_list){without_work.items, without_work.count};
    if (trace->facts.timing != TIMING_RECORDED || builder->parts->launched.count == 0) {
        return;
    }
    struct survey survey = {builder, trace, ARENA_ARRAY(builder->scratch, uint64_t, trace->slice_count / 64 + 1),
                            ARENA_ARRAY(builder->scratch, bool, strings_count(trace->strings)),
                            ARENA_ARRAY(builder->scratch, struct recorded_launches, trace->group_count)};
    if (without_work.count > 0) {
        note_recorded(&survey);
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        if (survey.processes[process].any) {
            judge_process(&survey, process);
        }
    }
    drop_merely_unlinked(&survey);
    trace->lost_launches = (struct slice_list){survey.lost.items, survey.lost.count};
    if (builder->is_copy) {
        return;
    }
    warn_of_lost(&survey);
    /* Lost kernels and whole graphs hold work back too, and have warnings of their own. */
    if (survey.lost.count == 0 && trace->kind_counts[KIND_PROGRAM] == 0) {
        warn_of_held_work(builder);
    }
}
