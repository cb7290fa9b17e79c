#include "measure/host_time.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/stretches.h"
#include "store/index.h"

enum {
    ACTIVITY_COUNT = ACTIVITY_PROFILER + 1,
    MAIN_THREAD_LIMIT = 16,
    ANCESTOR_LIMIT = 256,
};

static const uint32_t MANY_DEVICES = NO_INDEX - 1;

static const uint32_t OF_ANY_THREAD =
    1U << ACTIVITY_COMPILE | 1U << ACTIVITY_GARBAGE_COLLECTION | 1U << ACTIVITY_PROFILER;
static const uint32_t OF_MAIN_THREADS =
    1U << ACTIVITY_SYNCHRONIZE | 1U << ACTIVITY_COPY | 1U << ACTIVITY_ALLOCATE | 1U << ACTIVITY_DATA_LOADING;

/* A rank, a process or a thread. */
struct host {
    bool has_driver;
    uint32_t launching_processes;
    uint32_t launching_threads;
    uint32_t python_thread; /* the one with the most calls, if there are any */
    uint32_t python_call_count;
    uint32_t main_threads[MAIN_THREAD_LIMIT];
    uint32_t main_thread_count;
    index_vector slices[ACTIVITY_COUNT];
    struct host_stretches stretches[ACTIVITY_COUNT];
};

struct thread {
    uint32_t device; /* that it launches on; NO_INDEX for none, or MANY_DEVICES */
    bool drives;
    struct host *own; /* for a main thread of a rank in which several launch */
};

struct host_times {
    const struct trace *trace;
    struct host *ranks;
    struct host **processes; /* for one that launches, in a rank in which several do */
    struct thread *threads;
};

static bool is_on_host(const struct trace *trace, slice_id slice)
{
    return slice != NO_INDEX && trace->tracks[slice_track(trace, slice)].device == NO_INDEX;
}

static struct host *host_of_thread(const struct host_times *times, uint32_t thread)
{
    const struct track *track = &times->trace->tracks[thread];
    return times->processes[track->group] ? times->processes[track->group] : &times->ranks[track->rank];
}

static void count_python_calls(const struct trace *trace, uint32_t index, struct host *host)
{
    const struct track *track = &trace->tracks[index];
    uint32_t count = 0;
    for (uint32_t offset = 0; trace->kind_counts[KIND_FUNCTION] > 0 && offset < track->slice_count; offset++) {
        count += slice_kind(trace, track->first_slice + offset) == KIND_FUNCTION;
    }
    if (count > host->python_call_count) {
        host->python_call_count = count;
        host->python_thread = index;
    }
}

static uint32_t device_fed_by(const struct trace *trace, const struct track *track)
{
    const struct slice_list launched =
        slices_launched_by(trace, track->first_slice, track->first_slice + track->slice_count);
    const uint32_t device = launched.count ? slice_device(trace, launched.items[0]) : NO_INDEX;
    for (size_t index = 1; trace->device_count > trace->rank_count && index < launched.count; index++) {
        if (slice_device(trace, launched.items[index]) != device) {
            return MANY_DEVICES;
        }
    }
    return launched.count && device == NO_INDEX ? MANY_DEVICES : device;
}

static void find_launchers(struct arena *arena, struct host_times *times)
{
    const struct trace *trace = times->trace;
    bool *launches = ARENA_ARRAY(arena, bool, trace->group_count);
    for (uint32_t index = 0; index < trace->track_count; index++) {
        job_check_every(index);
        const struct track *track = &trace->tracks[index];
        times->threads[index].device = track->device == NO_INDEX ? device_fed_by(trace, track) : NO_INDEX;
        if (times->threads[index].device != NO_INDEX) {
            times->threads[index].drives = true;
            times->ranks[track->rank].launching_threads++;
            times->ranks[track->rank].launching_processes += !launches[track->group];
            launches[track->group] = true;
        }
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        if (launches[process] && times->ranks[trace->groups[process].rank].launching_processes > 1) {
            times->processes[process] = ARENA_NEW(arena, struct host);
        }
    }
}

/* Those that launch work or mark steps. A runtime may launch from threads of its own, so the busiest Python thread
 * counts too. */
static void find_drivers(struct host_times *times)
{
    const struct trace *trace = times->trace;
    for (uint32_t step = 0; step < trace->step_count; step++) {
        if (is_on_host(trace, trace->steps[step].marker)) {
            times->threads[slice_track(trace, trace->steps[step].marker)].drives = true;
        }
    }
    for (uint32_t index = 0; index < trace->track_count; index++) {
        job_check_every(index);
        if (trace->tracks[index].device == NO_INDEX) {
            times->ranks[trace->tracks[index].rank].has_driver |= times->threads[index].drives;
            count_python_calls(trace, index, host_of_thread(times, index));
        }
    }
    for (uint32_t index = 0; index < trace->track_count; index++) {
        const struct host *host = host_of_thread(times, index);
        times->threads[index].drives |= host->python_call_count > 0 && host->python_thread == index;
    }
}

static void add_main_thread(struct host *host, uint32_t thread)
{
    if (host && host->main_thread_count < MAIN_THREAD_LIMIT) {
        host->main_threads[host->main_thread_count++] = thread;
    }
}

static void gather_thread(struct arena *arena, struct host_times *times, uint32_t index)
{
    const struct trace *trace = times->trace;
    const struct track *track = &trace->tracks[index];
    struct thread *thread = &times->threads[index];
    struct host *rank = &times->ranks[track->rank];
    struct host *process = times->processes[track->group];
    const bool is_main = thread->drives || !rank->has_driver;
    if (is_main) {
        add_main_thread(rank, index);
        add_main_thread(process, index);
        thread->own = rank->launching_threads > 1 ? ARENA_NEW(arena, struct host) : NULL;
    }
    const uint32_t wanted = OF_ANY_THREAD | (is_main ? OF_MAIN_THREADS : 0);
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        job_check_every(slice);
        const enum host_activity activity = slice_activity(trace, slice);
        if ((wanted >> activity & 1) && slice_duration(trace, slice) > 0 &&
            !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED) && slice_device(trace, slice) == NO_INDEX) {
            VECTOR_PUSH(arena, &rank->slices[activity], slice);
            struct host *part = OF_ANY_THREAD >> activity & 1 ? process : thread->own;
            if (part) {
                VECTOR_PUSH(arena, &part->slices[activity], slice);
            }
        }
    }
}

static struct host_stretches unite(struct arena *arena, const struct trace *trace, index_vector *slices)
{
    if (slices->count == 0) {
        return (struct host_stretches){0};
    }
    sort_indexes(arena, slices->items, slices->count, trace->columns.start);
    struct stretches stretches = {.arena = arena};
    slice_id *longest = slices->items; /* there are never more stretches than slices read */
    for (size_t index = 0; index < slices->count; index++) {
        const slice_id slice = slices->items[index];
        const size_t before = stretches.ranges.count;
        stretches_add(&stretches, slice_range(trace, slice));
        const size_t last = stretches.ranges.count - 1;
        if (last == before || slice_duration(trace, slice) > slice_duration(trace, longest[last])) {
            longest[last] = slice;
        }
    }
    return (struct host_stretches){stretches_finish(&stretches), longest};
}

static void unite_all(struct arena *arena, const struct trace *trace, struct host *host)
{
    for (uint32_t activity = 0; host && activity < ACTIVITY_COUNT; activity++) {
        host->stretches[activity] = unite(arena, trace, &host->slices[activity]);
    }
}

static const void *compute_times(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct host_times *times = ARENA_NEW(arena, struct host_times);
    *times = (struct host_times){trace, ARENA_ARRAY(arena, struct host, trace->rank_count),
                                 ARENA_ARRAY(arena, struct host *, trace->group_count),
                                 ARENA_ARRAY(arena, struct thread, trace->track_count)};
    find_launchers(arena, times);
    find_drivers(times);
    for (uint32_t index = 0; index < trace->track_count; index++) {
        if (trace->tracks[index].device == NO_INDEX) {
            gather_thread(arena, times, index);
            unite_all(arena, trace, times->threads[index].own);
        }
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        unite_all(arena, trace, times->processes[process]);
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        unite_all(arena, trace, &times->ranks[rank]);
    }
    return times;
}

const struct host_times *measure_host_times(const struct trace *trace)
{
    return memo_get(trace->measures, compute_times);
}

const struct host_stretches *host_times_of(const struct host_times *times, uint32_t rank, enum host_activity activity)
{
    return &times->ranks[rank].stretches[activity];
}

uint32_t host_times_launching_processes(const struct host_times *times, uint32_t rank)
{
    return times->ranks[rank].launching_processes;
}

struct host_share host_times_share(const struct host_stretches *stretches, struct time_range range)
{
    const struct coverage *coverage = &stretches->coverage;
    struct host_share share = {.slice = NO_INDEX};
    int64_t most = 0;
    for (size_t index = coverage_first_after(coverage, range.start);
         index < coverage->count && coverage->ranges[index].start < range.end; index++) {
        const int64_t inside = range_length(range_intersect(range, coverage->ranges[index]));
        share.ns += inside;
        if (inside > most) {
            most = inside;
            share.slice = stretches->longest[index];
        }
    }
    return share;
}

/* Whatever covers half of a range holds its middle. */
static slice_id covering_half(const struct trace *trace, uint32_t track, struct time_range range)
{
    const int64_t half = range_length(range) / 2;
    slice_id slice = track_slice_at(trace, track, range.start + half);
    for (uint32_t steps = 0; slice != NO_INDEX && steps < ANCESTOR_LIMIT; steps++) {
        if (range_length(range_intersect(range, slice_range(trace, slice))) >= half) {
            const bool says_nothing =
                slice_has_flag(trace, slice, SLICE_BOOKKEEPING) || slice_kind(trace, slice) == KIND_STEP;
            return says_nothing ? NO_INDEX : slice;
        }
        slice = slice_parent(trace, slice);
    }
    return NO_INDEX;
}

struct thread_list {
    uint32_t items[MAIN_THREAD_LIMIT + 1];
    uint32_t count;
};

/* The launching thread comes first. */
static struct thread_list threads_of(const struct host_times *times, struct feeder feeder)
{
    const struct trace *trace = times->trace;
    const uint32_t launcher = feeder.launch == NO_INDEX ? NO_INDEX : slice_track(trace, feeder.launch);
    const struct host *host =
        launcher == NO_INDEX ? &times->ranks[trace->devices[feeder.device].rank] : host_of_thread(times, launcher);
    struct thread_list threads = {{launcher}, launcher != NO_INDEX};
    for (uint32_t index = 0; index < host->main_thread_count; index++) {
        const uint32_t thread = host->main_threads[index];
        const uint32_t device = times->threads[thread].device;
        if (thread != launcher && (device == feeder.device || device >= MANY_DEVICES)) {
            threads.items[threads.count++] = thread;
        }
    }
    return threads;
}

struct host_share feeder_share(const struct host_times *times, struct feeder feeder, enum host_activity activity,
                               struct time_range range)
{
    const struct host *rank = &times->ranks[times->trace->devices[feeder.device].rank];
    struct host_share most = {.slice = NO_INDEX};
    if (coverage_in(&rank->stretches[activity].coverage, range) == 0) {
        return most;
    }
    if (activity == ACTIVITY_PROFILER || rank->launching_threads <= 1 || feeder.launch == NO_INDEX) {
        return host_times_share(&rank->stretches[activity], range);
    }
    if (OF_ANY_THREAD >> activity & 1) {
        return host_times_share(&host_of_thread(times, slice_track(times->trace, feeder.launch))->stretches[activity],
                                range);
    }
    const struct thread_list threads = threads_of(times, feeder);
    for (uint32_t index = 0; index < threads.count; index++) {
        const struct host *own = times->threads[threads.items[index]].own;
        const struct host_share share = own ? host_times_share(&own->stretches[activity], range) : most;
        most = share.ns > most.ns ? share : most;
    }
    return most;
}

static slice_id shortest_during(const struct trace *trace, const uint32_t *threads, uint32_t count,
                                struct time_range range)
{
    slice_id best = NO_INDEX;
    for (uint32_t index = 0; index < count; index++) {
        const slice_id slice = covering_half(trace, threads[index], range);
        if (slice != NO_INDEX && (best == NO_INDEX || slice_duration(trace, slice) < slice_duration(trace, best))) {
            best = slice;
        }
    }
    return best;
}

slice_id host_times_slice_during(const struct host_times *times, uint32_t rank, struct time_range range)
{
    return shortest_during(times->trace, times->ranks[rank].main_threads, times->ranks[rank].main_thread_count, range);
}

slice_id feeder_slice_during(const struct host_times *times, struct feeder feeder, struct time_range range)
{
    const struct thread_list threads = threads_of(times, feeder);
    const slice_id own = shortest_during(times->trace, threads.items, feeder.launch != NO_INDEX, range);
    return own != NO_INDEX ? own : shortest_during(times->trace, threads.items, threads.count, range);
}

int64_t feeder_recorded_ns(const struct host_times *times, struct feeder feeder, struct time_range range)
{
    const struct trace *trace = times->trace;
    const struct thread_list threads = threads_of(times, feeder);
    int64_t most = 0;
    for (uint32_t index = 0; index < threads.count; index++) {
        const slice_id end = track_first_from(trace, threads.items[index], range.end);
        struct time_range rest = range;
        int64_t ns = 0;
        for (slice_id slice = track_first_from(trace, threads.items[index], range.start); slice < end; slice++) {
            job_check_every(slice);
            const struct time_range fresh = range_intersect(rest, slice_range(trace, slice));
            if (range_length(fresh) > 0 && slice_kind(trace, slice) != KIND_STEP &&
                !slice_has_flag(trace, slice, SLICE_BOOKKEEPING | SLICE_REPAIRED)) {
                ns += range_length(fresh);
                rest.start = fresh.end;
            }
        }
        most = max_i64(most, ns);
    }
    return most;
}

int64_t host_compilation_ns(struct arena *scratch, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct arena *arena = arena_create(scratch);
    struct stretches compiling = {.arena = arena};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (slice_activity(trace, slice) == ACTIVITY_COMPILE && slice_device(trace, slice) == NO_INDEX &&
            !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED) &&
            scope_has_rank(scope, slice_rank(trace, slice)) &&
            (!scope->steps || scope_has_step(scope, slice_step(trace, slice)))) {
            stretches_add(&compiling, slice_range(trace, slice));
        }
    }
    const struct coverage coverage = stretches_finish(&compiling);
    const int64_t total = coverage_in(&coverage, scope->range);
    arena_destroy(arena);
    return total;
}
