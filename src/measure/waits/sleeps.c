/* Finds threads that wait for a device without a call that says so, as those of compiled programs do. Such a thread
 * shows nothing for a while, and goes on just after its work has ended. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "store/index.h"

#include <stdlib.h>

enum {
    WRAPPER_PERCENT = 110,   /* a range around a sleep that is at most this long is the program's name for it */
    FEWEST_COINCIDENCES = 2, /* chance explains one waking that comes just as the work ends */
};

/* A stretch in which no slice of a thread starts or ends. */
struct stillness {
    struct time_range range;
    slice_id around; /* or NO_INDEX */
    slice_id next;   /* the first that starts after it; or NO_INDEX */
};

static struct stillness stillness_at(const struct trace *trace, uint32_t thread, int64_t time)
{
    const struct track *track = &trace->tracks[thread];
    const slice_id next = track_first_from(trace, thread, time);
    struct stillness still = {{time, time}, NO_INDEX, next < track->first_slice + track->slice_count ? next : NO_INDEX};
    if (next == track->first_slice) {
        return still;
    }
    still.range.start = slice_start(trace, next - 1);
    still.around = next - 1;
    for (uint32_t depth = 0; still.around != NO_INDEX && slice_end(trace, still.around) < time; depth++) {
        still.range.start = depth < DEEPEST_CLIMB ? max_i64(still.range.start, slice_end(trace, still.around)) : time;
        still.around = depth < DEEPEST_CLIMB ? slice_parent(trace, still.around) : NO_INDEX;
    }
    const int64_t end = min_i64(still.around == NO_INDEX ? INT64_MAX : slice_end(trace, still.around),
                                still.next == NO_INDEX ? INT64_MAX : slice_start(trace, still.next));
    still.range.end = end == INT64_MAX ? still.range.start : end;
    return still;
}

struct time_range thread_still_range(const struct trace *trace, uint32_t thread, int64_t time)
{
    return stillness_at(trace, thread, time).range;
}

/* Whether it lies in something that is known to take its time, or in a call that is listed already. */
static bool is_accounted_for(const struct trace *trace, slice_id slice)
{
    for (uint32_t depth = 0; slice != NO_INDEX && depth < DEEPEST_CLIMB; depth++, slice = slice_parent(trace, slice)) {
        const enum host_activity activity = slice_activity(trace, slice);
        if (slice_kind(trace, slice) == KIND_RUNTIME_CALL || slice_is_work(trace, slice) ||
            slices_launched_by(trace, slice, slice + 1).count > 0 ||
            (activity == ACTIVITY_SYNCHRONIZE ? names_awaits_result(trace_text(trace, slice_name(trace, slice)))
                                              : activity != ACTIVITY_OTHER)) {
            return true;
        }
    }
    return false;
}

static slice_id slice_of_sleep(const struct trace *trace, const struct stillness *still)
{
    slice_id named = NO_INDEX;
    slice_id slice = still->around;
    for (uint32_t depth = 0; slice != NO_INDEX && depth < DEEPEST_CLIMB; depth++, slice = slice_parent(trace, slice)) {
        if (percent_of(slice_duration(trace, slice), range_length(still->range)) > WRAPPER_PERCENT) {
            break;
        }
        named = slice_kind(trace, slice) == KIND_STEP && named != NO_INDEX ? named : slice;
    }
    const bool ends_with_it = still->around != NO_INDEX && slice_end(trace, still->around) == still->range.end;
    return named != NO_INDEX ? named : ends_with_it ? still->around : still->next;
}

static void add_sleep(struct waits *waits, struct map *found, uint32_t thread, const struct stillness *still,
                      uint32_t work)
{
    const slice_id slice = slice_of_sleep(waits->trace, still);
    if (slice == NO_INDEX) { /* the thread shows nothing more, so nothing waited */
        return;
    }
    const uint32_t fresh = (uint32_t)waits->calls.count;
    const uint32_t call = map_get_or_put(found, map_mix(thread, (uint64_t)still->range.start), fresh);
    if (call == fresh) {
        VECTOR_PUSH(waits->arena, &waits->calls, (struct call){slice, NO_INDEX, NO_INDEX, CALL_AWAITS_RESULT});
        VECTOR_PUSH(waits->arena, &waits->sleeps, still->range);
    }
    waits_add_need(waits, &waits->calls.items[call].first_need, work, WAIT_SYNC);
}

/* Where a runtime waits in calls, a thread is only taken to sleep in a function that is known to synchronize. */
static void try_sleep(struct waits *waits, struct map *found, uint32_t thread, uint32_t index, bool expected)
{
    const struct trace *trace = waits->trace;
    const int64_t end = work_end(waits, &waits->works.items[index]);
    const struct stillness still = stillness_at(trace, thread, end);
    /* An op on a CPU can go on in a pool of threads after its slice has ended. */
    const bool on_cpu = trace->devices[slice_device(trace, waits->works.items[index].slice)].kind == DEVICE_CPU;
    const bool prompt =
        on_cpu ? still.range.end - end <= end - still.range.start : ends_promptly_after(still.range, end);
    if (end - still.range.start < SHORTEST_SLEEP_NS || !prompt ||
        !(expected || (still.around != NO_INDEX && slice_activity(trace, still.around) == ACTIVITY_SYNCHRONIZE)) ||
        is_accounted_for(trace, still.around)) {
        return;
    }
    add_sleep(waits, found, thread, &still, index);
}

static void try_threads(struct waits *waits, struct map *found, uint32_t work, bool expected)
{
    const slice_id launch = waits->calls.items[waits->works.items[work].call].slice;
    const uint32_t thread = slice_track(waits->trace, launch);
    const uint32_t main_thread = waits->processes[process_of_slice(waits->trace, launch)].main_thread;
    try_sleep(waits, found, main_thread == NO_INDEX ? thread : main_thread, work, expected);
    if (main_thread != NO_INDEX && thread != main_thread && !expected) {
        try_sleep(waits, found, thread, work, expected);
    }
}

/* A callback tells the program when the work before it has ended. */
static void try_callbacks(struct waits *waits, struct map *found)
{
    const size_t count = waits->calls.count;
    uint32_t launch = NO_INDEX;
    for (uint32_t index = 0; index < count; index++) {
        job_check_every(index);
        const struct call call = waits->calls.items[index];
        if (call.first_work != NO_INDEX) {
            launch = index;
        } else if (call.role == CALL_QUEUES_CALLBACK && launch != NO_INDEX) {
            if (slice_track(waits->trace, waits->calls.items[launch].slice) == slice_track(waits->trace, call.slice)) {
                try_threads(waits, found, call_last_work(waits, &waits->calls.items[launch]), true);
            }
            launch = NO_INDEX;
        }
    }
}

struct waking {
    uint32_t thread;
    uint32_t work;
    struct stillness still;
};

/* What a process's threads did while its work ran out. */
struct drains {
    bool records_waits;
    int64_t still_ns; /* for which they had stood still by then */
    int64_t woken_ns; /* the part of it after which they went on at once */
    VECTOR(struct waking) wakings;
};

static void note_drain(const struct waits *waits, struct arena *scratch, struct drains *all, uint32_t work)
{
    const struct trace *trace = waits->trace;
    const slice_id launch = waits->calls.items[waits->works.items[work].call].slice;
    struct drains *drains = &all[process_of_slice(trace, launch)];
    if (drains->records_waits) {
        return;
    }
    const int64_t end = work_end(waits, &waits->works.items[work]);
    const struct stillness still = stillness_at(trace, slice_track(trace, launch), end - CLOCK_ERROR_NS);
    const int64_t still_ns = end - still.range.start;
    if (range_length(still.range) < SHORTEST_SLEEP_NS || still_ns < SHORTEST_SLEEP_NS ||
        is_accounted_for(trace, still.around)) {
        return;
    }
    drains->still_ns = saturating_add(drains->still_ns, still_ns);
    if (llabs(still.range.end - end) <= still_ns / WAKING_PARTS) {
        drains->woken_ns = saturating_add(drains->woken_ns, still_ns);
        VECTOR_PUSH(scratch, &drains->wakings, (struct waking){slice_track(trace, launch), work, still});
    }
}

/* Tries each moment at which all that a rank had launched was done. */
static void try_drains(struct waits *waits, struct map *found, struct drains *drains, uint32_t rank)
{
    int64_t next_launch = INT64_MAX; /* the earliest of the work that ends later */
    for (size_t position = waits->first_of_rank[rank + 1]; position-- > waits->first_of_rank[rank];) {
        job_check_every(position);
        const uint32_t index = waits->works_by_end[position];
        const struct work *work = &waits->works.items[index];
        if (work->call == NO_INDEX) {
            continue;
        }
        const slice_id launch = waits->calls.items[work->call].slice;
        const struct time_range call = slice_range(waits->trace, launch);
        if (next_launch >= work_end(waits, work) - CLOCK_ERROR_NS &&
            work_end(waits, work) - call.end >= SHORTEST_SLEEP_NS) {
            const bool compiled = slice_hlo_op(waits->trace, work->slice) != NO_INDEX ||
                                  slice_kind(waits->trace, launch) != KIND_RUNTIME_CALL;
            if (next_launch >= work_end(waits, work)) {
                try_threads(waits, found, index, compiled);
            }
            if (!compiled) {
                note_drain(waits, found->arena, drains, index);
            }
        }
        next_launch = min_i64(next_launch, call.start);
    }
}

/* Some files leave out the calls that wait. A thread that is busy would seldom go on just as its work runs out, so one
 * that mostly does was waiting. */
static void judge_drains(struct waits *waits, struct map *found, const struct drains *drains, struct process *process)
{
    process->lacks_waits = drains->still_ns >= WAKING_NS;
    if (drains->wakings.count >= FEWEST_COINCIDENCES && drains->woken_ns > drains->still_ns / 2) {
        for (size_t index = 0; index < drains->wakings.count; index++) {
            const struct waking *waking = &drains->wakings.items[index];
            add_sleep(waits, found, waking->thread, &waking->still, waking->work);
        }
    }
}

/* A server waits for one program's result while the next is queued. The end of a long program seldom comes just
 * before a thread's waking by chance. */
static void try_programs(struct waits *waits, struct map *found)
{
    const struct trace *trace = waits->trace;
    for (size_t index = 0, count = waits->calls.count; index < count; index++) {
        job_check_every(index);
        const struct call call = waits->calls.items[index];
        if (call.first_work == NO_INDEX || slice_kind(trace, call.slice) == KIND_RUNTIME_CALL) {
            continue;
        }
        const uint32_t thread = waits->processes[process_of_slice(trace, call.slice)].main_thread;
        const uint32_t last = call_last_work(waits, &call);
        const struct time_range run = {work_start(waits, &waits->works.items[call.first_work]),
                                       work_end(waits, &waits->works.items[last])};
        if (thread != NO_INDEX && range_length(run) >= WAKING_NS &&
            thread_still_range(trace, thread, run.end).end - run.end <= range_length(run) / WAKING_PARTS) {
            try_sleep(waits, found, thread, last, true);
        }
    }
}

void waits_find_sleeps(struct waits *waits, struct arena *scratch)
{
    struct map found = {.arena = scratch};
    struct drains *drains = ARENA_ARRAY(scratch, struct drains, waits->trace->group_count);
    for (size_t index = 0; index < waits->calls.count; index++) {
        const struct call *call = &waits->calls.items[index];
        if (call_role_only_waits(call->role)) {
            drains[process_of_slice(waits->trace, call->slice)].records_waits = true;
        }
    }
    try_callbacks(waits, &found);
    try_programs(waits, &found);
    for (uint32_t rank = 0; rank < waits->trace->rank_count; rank++) {
        try_drains(waits, &found, drains, rank);
    }
    for (uint32_t process = 0; process < waits->trace->group_count; process++) {
        judge_drains(waits, &found, &drains[process], &waits->processes[process]);
    }
}
