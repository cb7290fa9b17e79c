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

struct rank_host {
    bool has_driver;
    uint32_t python_thread; /* the one with the most calls, if there are any */
    uint32_t python_call_count;
    uint32_t main_threads[MAIN_THREAD_LIMIT];
    uint32_t main_thread_count;
    index_vector slices[ACTIVITY_COUNT];
    struct host_stretches stretches[ACTIVITY_COUNT];
};

struct host_times {
    const struct trace *trace;
    struct rank_host *ranks;
};

static bool is_on_host(const struct trace *trace, slice_id slice)
{
    return slice != NO_INDEX && trace->tracks[slice_track(trace, slice)].device == NO_INDEX;
}

static void count_python_calls(const struct trace *trace, uint32_t index, struct rank_host *host)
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

/* One flag for each track: whether it launches work or marks steps. A runtime may launch from
 * threads of its own, so the busiest Python thread counts too. */
static const bool *find_drivers(struct arena *arena, struct host_times *times)
{
    const struct trace *trace = times->trace;
    bool *drives = ARENA_ARRAY(arena, bool, trace->track_count);
    for (uint32_t step = 0; step < trace->step_count; step++) {
        if (is_on_host(trace, trace->steps[step].marker)) {
            drives[slice_track(trace, trace->steps[step].marker)] = true;
        }
    }
    for (uint32_t index = 0; index < trace->track_count; index++) {
        job_check_every(index);
        const struct track *track = &trace->tracks[index];
        if (track->device == NO_INDEX) {
            drives[index] |=
                slices_launched_by(trace, track->first_slice, track->first_slice + track->slice_count).count > 0;
            times->ranks[track->rank].has_driver |= drives[index];
            count_python_calls(trace, index, &times->ranks[track->rank]);
        }
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (times->ranks[rank].python_call_count > 0) {
            drives[times->ranks[rank].python_thread] = true;
        }
    }
    return drives;
}

static void gather_thread(struct arena *arena, const struct trace *trace, const struct track *track, bool is_main,
                          struct rank_host *host)
{
    uint32_t wanted = 1U << ACTIVITY_COMPILE | 1U << ACTIVITY_GARBAGE_COLLECTION | 1U << ACTIVITY_PROFILER;
    if (is_main) {
        wanted |=
            1U << ACTIVITY_SYNCHRONIZE | 1U << ACTIVITY_COPY | 1U << ACTIVITY_ALLOCATE | 1U << ACTIVITY_DATA_LOADING;
    }
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        job_check_every(slice);
        const enum host_activity activity = slice_activity(trace, slice);
        if ((wanted >> activity & 1) && slice_duration(trace, slice) > 0 &&
            !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED) && slice_device(trace, slice) == NO_INDEX) {
            VECTOR_PUSH(arena, &host->slices[activity], slice);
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

static const void *compute_times(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct host_times *times = ARENA_NEW(arena, struct host_times);
    *times = (struct host_times){trace, ARENA_ARRAY(arena, struct rank_host, trace->rank_count)};
    const bool *drives = find_drivers(arena, times);
    for (uint32_t index = 0; index < trace->track_count; index++) {
        const struct track *track = &trace->tracks[index];
        if (track->device != NO_INDEX) {
            continue;
        }
        struct rank_host *host = &times->ranks[track->rank];
        const bool is_main = drives[index] || !host->has_driver;
        if (is_main && host->main_thread_count < MAIN_THREAD_LIMIT) {
            host->main_threads[host->main_thread_count++] = index;
        }
        gather_thread(arena, trace, track, is_main, host);
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        struct rank_host *host = &times->ranks[rank];
        for (uint32_t activity = 0; activity < ACTIVITY_COUNT; activity++) {
            host->stretches[activity] = unite(arena, trace, &host->slices[activity]);
        }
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

slice_id host_times_slice_during(const struct host_times *times, uint32_t rank, slice_id launch,
                                 struct time_range range)
{
    const struct trace *trace = times->trace;
    slice_id best = launch == NO_INDEX ? NO_INDEX : covering_half(trace, slice_track(trace, launch), range);
    if (best != NO_INDEX) {
        return best;
    }
    const struct rank_host *host = &times->ranks[rank];
    for (uint32_t index = 0; index < host->main_thread_count; index++) {
        const slice_id slice = covering_half(trace, host->main_threads[index], range);
        if (slice != NO_INDEX && (best == NO_INDEX || slice_duration(trace, slice) < slice_duration(trace, best))) {
            best = slice;
        }
    }
    return best;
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
