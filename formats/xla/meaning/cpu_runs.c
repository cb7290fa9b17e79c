#include "formats/xla/meaning/cpu_runs.h"

#include "base/job.h"
#include "base/sort.h"
#include "formats/xla/meaning/links.h"

/* The start of a run, call or op, or the time of a marker. */
struct moment {
    int64_t time;
    uint64_t id;
    bool is_marker;
};

typedef VECTOR(struct moment) moment_vector;

struct xla_cpu_runs {
    struct map run_places;
    moment_vector runs;   /* by run id */
    moment_vector calls;  /* by slice: those that do not name their run */
    moment_vector loose;  /* by producer id: ops and markers that were not found together */
    int64_t last_op_end;  /* of the last of `loose`, if that is an op */
    uint32_t slice_bound; /* all ops lie below it */
};

struct xla_cpu_runs *xla_cpu_runs_create(struct arena *arena)
{
    struct xla_cpu_runs *cpu = ARENA_NEW(arena, struct xla_cpu_runs);
    cpu->run_places.arena = arena;
    return cpu;
}

static uint64_t run_key(uint64_t run)
{
    return LAUNCH_KEY_OF_RUN | (run & LAUNCH_KEY_ID_MASK);
}

void xla_cpu_runs_add_op(struct xla_profile *profile, const struct xla_event *event, slice_id slice)
{
    struct xla_cpu_runs *cpu = profile->cpu_runs;
    const struct time_range range = xla_event_range(profile, event);
    uint64_t id = 0;
    if (slice == NO_INDEX) {
        return;
    }
    cpu->slice_bound = slice + 1;
    if (stats_id(event->stats, STAT_RUN_ID, &id)) {
        const uint32_t place = map_get_or_put(&cpu->run_places, id, (uint32_t)cpu->runs.count);
        if (place == cpu->runs.count) {
            VECTOR_PUSH(profile->scratch, &cpu->runs, (struct moment){range.start, id, false});
        }
        cpu->runs.items[place].time = min_i64(cpu->runs.items[place].time, range.start);
        builder_link_target(profile->builder, LINK_LAUNCH, run_key(id), slice);
    }
    if (stats_id(event->stats, STAT_PRODUCER_ID, &id)) {
        VECTOR_PUSH(profile->scratch, &cpu->loose, (struct moment){range.start, id, false});
        cpu->last_op_end = range.end;
    }
}

void xla_cpu_runs_add_marker(struct xla_profile *profile, const struct xla_event *event)
{
    struct xla_cpu_runs *cpu = profile->cpu_runs;
    struct moment marker = {.time = xla_event_range(profile, event).start, .is_marker = true};
    if (!stats_id(event->stats, STAT_CONSUMER_ID, &marker.id)) {
        return;
    }
    const struct moment *last = cpu->loose.count > 0 ? &VECTOR_LAST(&cpu->loose) : NULL;
    if (last && !last->is_marker && last->id == marker.id && marker.time <= cpu->last_op_end) {
        cpu->loose.count--;
        cpu->last_op_end = UNKNOWN;
    } else {
        VECTOR_PUSH(profile->scratch, &cpu->loose, marker);
    }
}

void xla_cpu_runs_add_call(struct xla_profile *profile, const struct xla_event *event, struct bytes name,
                           slice_id slice)
{
    uint64_t run = 0;
    if (slice == NO_INDEX || !bytes_find(name, "Executable::Execute")) {
        return;
    }
    if (stats_id(event->stats, STAT_RUN_ID, &run)) {
        builder_link_source(profile->builder, LINK_LAUNCH, run_key(run), slice);
    } else if (bytes_ends_with(name, "::ExecuteHelperOnSingleDevice") ||
               bytes_ends_with(name, "CpuExecutable::Execute")) {
        VECTOR_PUSH(profile->scratch, &profile->cpu_runs->calls,
                    (struct moment){xla_event_range(profile, event).start, slice, false});
    }
}

static void sort_moments(struct arena *scratch, const moment_vector *moments)
{
    SORT_BY(scratch, moments->items, moments->count, RISING(time), RISING(is_marker));
}

/* A call on one device does not name its run, which may start long after the call has returned. But runs
 * keep the order of their calls, so they can be paired where the recording has all of both. */
static void pair_calls_with_runs(struct xla_profile *profile)
{
    const struct xla_cpu_runs *cpu = profile->cpu_runs;
    sort_moments(profile->scratch, &cpu->runs);
    sort_moments(profile->scratch, &cpu->calls);
    bool in_order = cpu->calls.count == cpu->runs.count;
    for (size_t i = 0; in_order && i < cpu->calls.count; i++) {
        in_order = cpu->calls.items[i].time <= cpu->runs.items[i].time;
    }
    for (size_t i = 0; in_order && i < cpu->calls.count; i++) {
        builder_link_source(profile->builder, LINK_LAUNCH, run_key(cpu->runs.items[i].id),
                            (slice_id)cpu->calls.items[i].id);
    }
}

typedef VECTOR(struct time_range) range_vector;

static int64_t covered_time(struct arena *scratch, const range_vector *ranges)
{
    sort_ranges(scratch, ranges->items, ranges->count);
    int64_t covered = 0;
    int64_t reached = INT64_MIN;
    for (size_t i = 0; i < ranges->count; i++) {
        const int64_t start = max_i64(reached, ranges->items[i].start);
        reached = max_i64(start, ranges->items[i].end);
        covered = saturating_add(covered, saturating_subtract(reached, start));
    }
    return covered;
}

/* An op may only hand its work to the thread pool. Then time passes up to its marker in which no op's event runs. */
static void warn_of_unseen_work(struct xla_profile *profile, struct arena *scratch)
{
    enum { TOLERATED_PARTS = 10 };
    const struct xla_cpu_runs *cpu = profile->cpu_runs;
    range_vector ranges = {0};
    for (slice_id slice = 0; slice < cpu->slice_bound; slice++) {
        job_check_every(slice);
        const struct slice_input op = builder_slice(profile->builder, slice);
        if (op.kind == KIND_HLO_OP) {
            VECTOR_PUSH(scratch, &ranges, (struct time_range){op.start, saturating_add(op.start, op.duration)});
        }
    }
    const int64_t seen_ns = covered_time(scratch, &ranges);
    struct map started = {.arena = scratch};
    sort_moments(scratch, &cpu->loose);
    for (uint32_t i = 0; i < cpu->loose.count; i++) {
        job_check_every(i);
        const struct moment *moment = &cpu->loose.items[i];
        const uint32_t op = map_get(&started, moment->id);
        if (moment->is_marker && op != NO_INDEX) {
            VECTOR_PUSH(scratch, &ranges, (struct time_range){cpu->loose.items[op].time, moment->time});
        }
        map_put(&started, moment->id, moment->is_marker ? NO_INDEX : i);
    }
    const int64_t unseen_ns = covered_time(scratch, &ranges) - seen_ns;
    if (unseen_ns > seen_ns / TOLERATED_PARTS) {
        builder_warn(profile->builder, WARNING_OPS_FINISH_LATER,
                     "for at least %s, ops went on in XLA's thread pool after their events had ended; "
                     "their times leave that out, and it shows as idle",
                     format_duration(unseen_ns).text);
    }
}

void xla_cpu_runs_finish(struct xla_profile *profile)
{
    pair_calls_with_runs(profile);
    if (profile->cpu_runs->loose.count > 0) {
        struct arena *scratch = arena_create(profile->scratch);
        warn_of_unseen_work(profile, scratch);
        arena_destroy(scratch);
    }
}
