/* Files are joined only on evidence, since two runs taken for one job would give wrong numbers. */
#include "formats/runs/runs.h"

#include "base/sort.h"
#include "measure/collectives.h"
#include "store/slice.h"

/* A collective ends at once on all its ranks, so a row of them takes each rank the same time. Two runs differ by more
 * than this share and this time; fewer collectives than this tell nothing. */
enum { PACE_TOLERANCE_PERCENT = 10, PACE_TOLERANCE_NS = 500000, FEWEST_FOR_PACE = 3 };

struct evidence {
    const struct recording *file;
    const struct trace *trace;
    struct time_range time;
    bool on_wall_clock;
    bool is_part; /* only a stretch was loaded, so that its end and its steps are unknown */
    bool has_collectives;
    int64_t first_step; /* of those that the profiler numbered; or UNKNOWN */
    int64_t last_step;
};

enum collectives {
    COLLECTIVES_NONE,      /* one of the two has none */
    COLLECTIVES_UNMATCHED, /* both have some, which cannot be told to be the same */
    COLLECTIVES_SHARED,
    COLLECTIVES_AT_OTHER_PACE,
};

static bool has_collectives(const struct trace *trace)
{
    for (size_t i = 0; i < trace->kernels.count; i++) {
        job_check_every(i);
        if (slice_class(trace, trace->kernels.items[i]) == CLASS_COLLECTIVE) {
            return true;
        }
    }
    return false;
}

static struct evidence evidence_of(const struct recording *file, const struct trace *trace)
{
    struct evidence evidence = {
        .file = file,
        .trace = trace,
        .on_wall_clock = trace->facts.clock_base_ns != UNKNOWN || file->capture.start_ns != UNKNOWN,
        .is_part = trace->rank_count > 0 && trace->ranks[0].is_part,
        .has_collectives = has_collectives(trace),
        .first_step = UNKNOWN,
    };
    /* A capture's start is stated to the second. */
    const bool is_rough = trace->facts.clock_base_ns == UNKNOWN && file->capture.duration_ns != UNKNOWN;
    const int64_t base = is_rough ? file->capture.start_ns : trace->facts.clock_base_ns;
    evidence.time.start = saturating_add(base == UNKNOWN ? 0 : base, trace->origin_ns);
    evidence.time.end = saturating_add(evidence.time.start, (evidence.is_part ? 0 : trace->span.end) +
                                                                (is_rough || evidence.is_part ? RUNS_SECOND_NS : 1));
    for (uint32_t i = 0; i < trace->step_count && trace->step_source == STEPS_RECORDED && !evidence.is_part; i++) {
        const int64_t number = trace->steps[i].number;
        evidence.first_step = i ? min_i64(evidence.first_step, number) : number;
        evidence.last_step = i ? max_i64(evidence.last_step, number) : number;
    }
    return evidence;
}

static enum collectives compare_collectives(struct arena *arena, const struct evidence *a, const struct evidence *b)
{
    if (!a->has_collectives || !b->has_collectives) {
        return COLLECTIVES_NONE;
    }
    struct arena *scratch = arena_create(arena);
    const struct trace *const traces[] = {a->trace, b->trace};
    const struct collective_members members = collectives_match_across(scratch, traces, COUNT_OF(traces));
    struct time_range ends[] = {{INT64_MAX, -INT64_MAX}, {INT64_MAX, -INT64_MAX}};
    size_t shared = 0;
    for (size_t i = 1; i < members.count; i++) {
        const struct collective_member *pair = &members.items[i - 1];
        if (pair[0].match == pair[1].match && pair[0].trace != pair[1].trace) {
            shared++;
            for (const struct collective_member *member = pair; member < pair + 2; member++) {
                const int64_t end = slice_end(traces[member->trace], member->slice);
                ends[member->trace] = range_cover(ends[member->trace], (struct time_range){end, end});
            }
        }
    }
    arena_destroy(scratch);
    const int64_t longer = max_i64(range_length(ends[0]), range_length(ends[1]));
    const int64_t difference = longer - min_i64(range_length(ends[0]), range_length(ends[1]));
    if (shared >= FEWEST_FOR_PACE && !a->is_part && !b->is_part &&
        difference > max_i64(longer / 100 * PACE_TOLERANCE_PERCENT, PACE_TOLERANCE_NS)) {
        return COLLECTIVES_AT_OTHER_PACE;
    }
    return shared > 0 ? COLLECTIVES_SHARED : COLLECTIVES_UNMATCHED;
}

static bool are_on_one_host(const struct trace *a, const struct trace *b)
{
    return a->facts.host && strcmp(trace_text(a, a->facts.host), trace_text(b, b->facts.host)) == 0;
}

static bool use_other_hardware(const struct trace *a, const struct trace *b)
{
    return (a->facts.host && b->facts.host && !are_on_one_host(a, b)) ||
           (a->device_count > 0 && b->device_count > 0 && a->devices[0].number != b->devices[0].number);
}

/* Each lasts for most of the shorter one. */
static bool are_simultaneous(struct time_range a, struct time_range b)
{
    return range_length(range_intersect(a, b)) > min_i64(range_length(a), range_length(b)) / 2;
}

static bool have_other_steps(const struct evidence *a, const struct evidence *b)
{
    return a->first_step != UNKNOWN && b->first_step != UNKNOWN &&
           (a->last_step < b->first_step || b->last_step < a->first_step);
}

/* `counts_from_zero` is whether the numbers in the names of all the files include 0. */
static bool are_of_one_run(struct arena *arena, const struct evidence *a, const struct evidence *b,
                           enum job_reason reason, bool counts_from_zero)
{
    const struct trace_facts *facts[] = {&a->trace->facts, &b->trace->facts};
    if (facts[0]->world_size != UNKNOWN && facts[1]->world_size != UNKNOWN) {
        if (facts[0]->world_size != facts[1]->world_size || facts[0]->rank == facts[1]->rank) {
            return false;
        }
        reason = JOB_STATED;
    }
    if (facts[0]->timing != TIMING_RECORDED || facts[1]->timing != TIMING_RECORDED) {
        return reason != JOB_BY_NUMBERS;
    }
    const bool simultaneous = are_simultaneous(a->time, b->time);
    if (simultaneous && reason != JOB_BY_NUMBERS) {
        return true;
    }
    const bool on_one_host = are_on_one_host(a->trace, b->trace);
    const bool on_one_clock = on_one_host || (a->on_wall_clock && b->on_wall_clock);
    const int64_t pause = saturating_subtract(max_i64(a->time.start, b->time.start), min_i64(a->time.end, b->time.end));
    const bool are_whole = !a->is_part && !b->is_part;
    if ((on_one_clock && pause > (on_one_host && are_whole ? RUNS_RESTART_NS : RUNS_CLOCK_SKEW_NS)) ||
        (!simultaneous && have_other_steps(a, b))) {
        return false;
    }

    const enum collectives collectives = compare_collectives(arena, a, b);
    const bool other_hardware = use_other_hardware(a->trace, b->trace);
    if (collectives == COLLECTIVES_AT_OTHER_PACE || reason == JOB_STATED) {
        return collectives != COLLECTIVES_AT_OTHER_PACE;
    }
    if (reason == JOB_BY_NAMES) {
        return collectives != COLLECTIVES_NONE || other_hardware || pause <= 0 || !on_one_clock;
    }
    const bool one_process = !simultaneous && !other_hardware && a->file->capture.process != UNKNOWN &&
                             a->file->capture.process == b->file->capture.process;
    return (collectives == COLLECTIVES_SHARED || (collectives == COLLECTIVES_UNMATCHED && counts_from_zero)) &&
           !one_process && (pause <= 0 || (on_one_clock && (other_hardware || pause <= RUNS_RESTART_NS / 2)));
}

/* Each file is held against the newest file of each run so far. */
run_groups runs_split(const struct runs *runs, const struct run_group *job, struct trace *const *traces)
{
    struct arena *arena = runs->arena;
    VECTOR(struct evidence) files = {0};
    for (size_t i = 0; i < job->member_count; i++) {
        if (traces[i]) {
            VECTOR_PUSH(arena, &files, evidence_of(&job->members[i], traces[i]));
        }
    }
    SORT_BY(arena, files.items, files.count, FALLING(time.start));
    const bool counts_from_zero = job->members->place.rank == 0 && !job->members->is_counted;
    index_vector newest = {0};
    recording_vector *members = ARENA_ARRAY(arena, recording_vector, files.count);
    for (uint32_t i = 0; i < files.count; i++) {
        job_check();
        size_t run = 0;
        while (run < newest.count && !are_of_one_run(arena, &files.items[newest.items[run]], &files.items[i],
                                                     job->reason, counts_from_zero)) {
            run++;
        }
        if (run == newest.count) {
            VECTOR_PUSH(arena, &newest, i);
        }
        VECTOR_PUSH(arena, &members[run], *files.items[i].file);
    }
    run_groups groups = {0};
    for (size_t run = 0; run < newest.count; run++) {
        VECTOR_PUSH(arena, &groups,
                    newest.count > 1 ? runs_make_group(runs, members[run].items, members[run].count) : *job);
        VECTOR_LAST(&groups).standing = job->standing;
    }
    return groups;
}
