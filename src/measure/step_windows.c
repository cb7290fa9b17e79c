#include "measure/step_windows.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/host_time.h"
#include "measure/recurrence.h"
#include "names/names.h"
#include "store/index.h"

enum {
    /* An idle device starts work within microseconds of its launch. Work that waits this long was queued. */
    QUEUED_NS = 250000,
    /* A wait between two steps may be a pause when it is longer than usual by this share of a step. */
    PAUSE_PERCENT = 100,
    /* Shorter waits count towards a rhythm, and other work on the device is an evaluation however brief it is. */
    NOTABLE_PERCENT = 20,
    /* What comes before this many of the steps is part of the loop, whatever it does: a GAN's second model, say. */
    INTERLUDE_ONE_IN = 3,
    /* A server plans a step within milliseconds, however long that step then takes. */
    LONGEST_SCHEDULING_NS = 10000000,
    TELLING_WAIT_PERCENT = 1, /* of a step; less does not show in a median */
    STUB_PERCENT = 10,        /* of the step before it */
    LOST_LAUNCH_PERCENT = 10  /* of a step's launches, in a file that is not known to be a part */
};

/* The steps of one rank. */
struct loop {
    struct arena *scratch;
    const struct trace *trace;
    uint32_t rank;
    const struct step *steps;
    struct step_window *windows;
    size_t count;
    const uint32_t *lost_launches; /* for each step, the launch calls whose work the file lacks */
    struct slice_list other_work;  /* what the rank's devices ran for no step, by start */
    struct coverage other_busy;
};

static bool has_host_range(const struct step *step)
{
    return range_length(step->host) > 0;
}

/* The range that marks the step. */
static struct time_range marked_range(const struct step *step)
{
    return has_host_range(step) ? step->host : step_range(step);
}

static const uint32_t *count_lost_launches(struct arena *arena, const struct trace *trace)
{
    uint32_t *counts = ARENA_ARRAY(arena, uint32_t, trace->step_count);
    const struct slice_list calls = trace_launches_without_work(trace);
    for (size_t index = 0; index < calls.count; index++) {
        job_check_every(index);
        const uint32_t step = slice_step(trace, calls.items[index]);
        if (step != NO_INDEX) {
            counts[step]++;
        }
    }
    return counts;
}

static void find_other_work(struct loop *loop, uint32_t *device)
{
    const struct trace *trace = loop->trace;
    index_vector other = {0};
    for (; *device < trace->device_count && trace->devices[*device].rank <= loop->rank; (*device)++) {
        const struct slice_list work = trace->devices[*device].work;
        for (size_t index = 0; trace->devices[*device].rank == loop->rank && index < work.count; index++) {
            job_check_every(index);
            if (slice_step(trace, work.items[index]) == NO_INDEX) {
                VECTOR_PUSH(loop->scratch, &other, work.items[index]);
            }
        }
    }
    sort_indexes(loop->scratch, other.items, other.count, trace->columns.start);
    loop->other_work = (struct slice_list){other.items, other.count};
    loop->other_busy = coverage_of(loop->scratch, trace, loop->other_work);
}

static void find_cut_steps(const struct loop *loop)
{
    const struct rank *rank = &loop->trace->ranks[loop->rank];
    uint32_t usually_lost = UINT32_MAX;
    for (size_t index = 0; index < loop->count; index++) {
        const struct time_range range = step_range(&loop->steps[index]);
        loop->windows[index].cut = rank->is_part && (range.start <= rank->part.start || range.end >= rank->part.end);
        if (!loop->windows[index].cut && loop->lost_launches[index] < usually_lost) {
            usually_lost = loop->lost_launches[index];
        }
    }
    /* A profiler opens one more step just before it stops. */
    const struct step *last = &loop->steps[loop->count - 1];
    loop->windows[loop->count - 1].cut |=
        loop->count > 1 && last->work.count == 0 && percent_of(step_extent(last), step_extent(last - 1)) < STUB_PERCENT;
    /* Where the host runs ahead, the recording can end before the work of its last few steps does. */
    for (size_t index = loop->count; index-- > 0;) {
        const int64_t lost = (int64_t)loop->lost_launches[index] - usually_lost;
        const int64_t launched = lost + (int64_t)loop->steps[index].work.count;
        loop->windows[index].cut |= lost > 0 && (rank->is_part || percent_of(lost, launched) >= LOST_LAUNCH_PERCENT);
        if (!loop->windows[index].cut) {
            break;
        }
    }
}

static void find_ends(const struct loop *loop)
{
    for (size_t index = 0; index < loop->count; index++) {
        const struct step *step = &loop->steps[index];
        struct step_window *window = &loop->windows[index];
        const struct time_range range = step_range(step);
        window->first = index == 0;
        window->follows = index > 0;
        /* Steps that run at once, as a server's threads do, can end out of order. */
        window->range =
            index ? (struct time_range){window[-1].range.end, max_i64(range.end, window[-1].range.end)} : range;
        window->latency_ns = has_host_range(step) ? range.end - step->host.start : UNKNOWN;
        window->between_ns = index ? max_i64(0, marked_range(step).start - marked_range(step - 1).end) : UNKNOWN;
    }
}

static bool is_server(const struct loop *loop)
{
    for (size_t index = 0; index < loop->count; index++) {
        if (loop->steps[index].phase != PHASE_UNKNOWN) {
            return true;
        }
    }
    return loop->trace->step_source == STEPS_SERVING;
}

/* What is usual in a loop. */
struct habits {
    int64_t between_ns;
    int64_t step_ns;
    int64_t other_work_ns; /* in a window */
};

static struct habits habits_of_training(const struct loop *loop)
{
    int64_t *betweens = ARENA_ARRAY(loop->scratch, int64_t, loop->count);
    int64_t *times = ARENA_ARRAY(loop->scratch, int64_t, loop->count);
    int64_t *others = ARENA_ARRAY(loop->scratch, int64_t, loop->count);
    for (size_t index = 1; index < loop->count; index++) {
        betweens[index - 1] = loop->windows[index].between_ns;
        times[index - 1] = range_length(loop->windows[index].range);
        others[index - 1] = coverage_in(&loop->other_busy, loop->windows[index].range);
    }
    return (struct habits){sort_for_lower_median(loop->scratch, betweens, loop->count - 1),
                           sort_for_lower_median(loop->scratch, times, loop->count - 1),
                           sort_for_lower_median(loop->scratch, others, loop->count - 1)};
}

/* A server may wait for requests before most of its steps, but not before one that goes on with a request. */
static struct habits habits_of_server(const struct loop *loop)
{
    integer_vector betweens = {0};
    int64_t *extents = ARENA_ARRAY(loop->scratch, int64_t, loop->count);
    int64_t shortest_ns = INT64_MAX;
    for (size_t index = 1; index < loop->count; index++) {
        extents[index - 1] = step_extent(&loop->steps[index]);
        shortest_ns = min_i64(shortest_ns, loop->windows[index].between_ns);
        if (loop->steps[index].phase != PHASE_UNKNOWN && !step_phase_has_prompts(loop->steps[index].phase)) {
            VECTOR_PUSH(loop->scratch, &betweens, loop->windows[index].between_ns);
        }
    }
    const int64_t step_ns =
        min_i64(sort_for_lower_median(loop->scratch, extents, loop->count - 1), LONGEST_SCHEDULING_NS);
    if (betweens.count == 0) {
        return (struct habits){shortest_ns > step_ns ? 0 : shortest_ns, step_ns};
    }
    const int64_t between_ns = sort_for_lower_median(loop->scratch, betweens.items, betweens.count);
    return (struct habits){between_ns, saturating_add(step_ns, between_ns)};
}

uint64_t step_loading_cause(const struct trace *trace, uint32_t rank, struct time_range range, int64_t ns)
{
    return coverage_in(&host_times_of(measure_host_times(trace), rank, ACTIVITY_DATA_LOADING)->coverage, range) >= ns;
}

/* After a pause a step keeps the time that usually passes before one, so that its window is like the others. */
static void pause_before(struct step_window *window, const struct habits *habits)
{
    window->follows = false;
    window->between_ns = min_i64(window->between_ns, habits->between_ns);
}

static void find_server_pauses(const struct loop *loop)
{
    const struct habits habits = habits_of_server(loop);
    for (size_t index = 1; index < loop->count; index++) {
        if (percent_of(loop->windows[index].between_ns - habits.between_ns, habits.step_ns) > PAUSE_PERCENT) {
            pause_before(&loop->windows[index], &habits);
        }
    }
}

/* An evaluation runs the model, which an optimizer between two steps does not. */
static bool other_work_runs_model(const struct loop *loop, struct time_range range)
{
    const struct slice_list work = loop->other_work;
    for (size_t index = slice_list_first_from(loop->trace, work, range.start);
         index < work.count && slice_start(loop->trace, work.items[index]) < range.end; index++) {
        job_check_every(index);
        const enum kernel_class kernel_class = slice_class(loop->trace, work.items[index]);
        if (kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV || kernel_class == CLASS_ATTENTION) {
            return true;
        }
    }
    return false;
}

static bool is_named_interlude(const struct loop *loop, struct time_range between)
{
    const struct trace *trace = loop->trace;
    for (slice_id slice = host_times_slice_during(measure_host_times(trace), loop->rank, between);
         slice != NO_INDEX && slice_start(trace, slice) >= between.start; slice = slice_parent(trace, slice)) {
        if (names_is_interlude(trace_text(trace, slice_name(trace, slice)))) {
            return true;
        }
    }
    return false;
}

/* What holds up a training step. Each has a rhythm of its own, so a checkpoint among a loader's waits is none of them.
 */
enum delay { DELAY_INTERLUDE, DELAY_OTHER_WORK, DELAY_LOADER, DELAY_UNEXPLAINED, DELAY_COUNT };

typedef VECTOR(struct incident) incident_list;

static void add_delay(const struct loop *loop, const struct habits *habits, size_t index, incident_list *delays)
{
    const struct step_window *window = &loop->windows[index];
    const int64_t start = marked_range(&loop->steps[index]).start;
    const struct time_range between = {start - window->between_ns, start};
    const int64_t wait_ns = window->between_ns - habits->between_ns;
    /* A host that runs ahead launches an evaluation in no time, and only the device shows how long it takes. */
    const int64_t other_ns = min_i64(coverage_in(&loop->other_busy, window->range) - habits->other_work_ns,
                                     range_length(window->range) - habits->step_ns);
    const int64_t excess_ns = max_i64(wait_ns, other_ns);
    if (!(percent_of(excess_ns, habits->step_ns) > NOTABLE_PERCENT)) {
        return;
    }
    const bool works = other_ns >= excess_ns / 2;
    const bool evaluates =
        percent_of(other_ns, habits->step_ns) > PAUSE_PERCENT && other_work_runs_model(loop, window->range);
    const enum delay delay = evaluates || (wait_ns >= excess_ns / 2 && is_named_interlude(loop, between))
                                 ? DELAY_INTERLUDE
                             : works                                                               ? DELAY_OTHER_WORK
                             : step_loading_cause(loop->trace, loop->rank, between, excess_ns / 2) ? DELAY_LOADER
                                                                                                   : DELAY_UNEXPLAINED;
    const bool is_of_loop = delay == DELAY_LOADER || (works && !other_work_runs_model(loop, window->range));
    VECTOR_PUSH(loop->scratch, &delays[delay], (struct incident){index, excess_ns, is_of_loop});
}

static void find_training_pauses(const struct loop *loop)
{
    const struct habits habits = habits_of_training(loop);
    incident_list delays[DELAY_COUNT] = {0};
    for (size_t index = 1; index < loop->count; index++) {
        job_check_every(index);
        add_delay(loop, &habits, index, delays);
    }
    for (enum delay delay = 0; delay < DELAY_COUNT; delay++) {
        if (delay != DELAY_INTERLUDE || delays[delay].count * INTERLUDE_ONE_IN >= loop->count) {
            recurrence_mark(loop->scratch, delays[delay].items, delays[delay].count, loop->count);
        }
        for (size_t index = 0; index < delays[delay].count; index++) {
            const struct incident *incident = &delays[delay].items[index];
            struct step_window *window = &loop->windows[incident->position];
            /* A wait that the device's queue outlasts holds nothing up. */
            const bool is_felt = marked_range(&loop->steps[incident->position]).start > window->range.start;
            const bool is_long = percent_of(incident->ns, habits.step_ns) > PAUSE_PERCENT;
            window->recurring_ns = incident->recurs ? incident->ns : 0;
            if (!incident->recurs && (delay <= DELAY_OTHER_WORK || (is_felt && is_long))) {
                pause_before(window, &habits);
            }
        }
    }
}

/* The end of the last work that was launched before a time, belongs to no step, and ends inside `range`. */
static int64_t end_of_leftovers(const struct loop *loop, int64_t launched_before, struct time_range range)
{
    const struct trace *trace = loop->trace;
    size_t index = slice_list_first_from(trace, loop->other_work, range.start);
    const size_t running = coverage_first_after(&loop->other_busy, range.start);
    if (running < loop->other_busy.count && loop->other_busy.ranges[running].start < range.start) {
        index = slice_list_first_from(trace, loop->other_work, loop->other_busy.ranges[running].start);
    }
    int64_t end = range.start;
    for (; index < loop->other_work.count && slice_start(trace, loop->other_work.items[index]) < range.end; index++) {
        job_check_every(index);
        const slice_id work = loop->other_work.items[index];
        const slice_id launch = slice_host_launch(trace, work);
        if (slice_end(trace, work) < range.end &&
            (launch == NO_INDEX || slice_start(trace, launch) < launched_before)) {
            end = max_i64(end, slice_end(trace, work));
        }
    }
    return end;
}

/* Where the step's work starts, if it had to queue while the file shows an idle device; else `start`. Copies go
 * to streams of their own, so the first kernel may have queued though they did not. */
static int64_t start_after_queue(const struct trace *trace, const struct step *step, int64_t start)
{
    for (size_t index = 0; index < step->work.count; index++) {
        job_check_every(index);
        const slice_id work = step->work.items[index];
        const slice_id launch = slice_host_launch(trace, work);
        const uint32_t device = slice_device(trace, work);
        const struct time_range before = {slice_start(trace, work) - QUEUED_NS, slice_start(trace, work)};
        if (launch != NO_INDEX && device != NO_INDEX && slice_end(trace, launch) < before.start &&
            coverage_in(&trace->devices[device].busy, before) == 0) {
            return max_i64(start, before.end);
        }
        if (slice_kind(trace, work) != KIND_COPY && slice_kind(trace, work) != KIND_FILL) {
            break;
        }
    }
    return start;
}

static void find_starts(const struct loop *loop)
{
    for (size_t index = 0; index < loop->count; index++) {
        const struct step *step = &loop->steps[index];
        struct step_window *window = &loop->windows[index];
        const int64_t previous_end = window->range.start;
        if (!window->follows && !window->first) {
            window->range.start =
                clamp_i64(marked_range(step).start - window->between_ns, previous_end, window->range.end);
        }
        /* The work of a cut step may have lost its launches, and so belong to no step. */
        if (!window->follows || window[-1].cut) {
            const int64_t launched_before = window->follows ? marked_range(step - 1).end : marked_range(step).start;
            window->range.start = end_of_leftovers(loop, launched_before, window->range);
        }
        if (window->first) {
            window->range.start = start_after_queue(loop->trace, step, window->range.start);
        } else if (window->follows) {
            loop->windows[index - 1].range.end = window->range.start;
        } else {
            window->pause_ns = window->range.start - previous_end;
        }
    }
}

static void find_lacking_wait(const struct loop *loop)
{
    const struct rank *rank = &loop->trace->ranks[loop->rank];
    const struct step_window *next = &loop->windows[1];
    loop->windows[0].lacks_wait = rank->is_part && rank->part.start != RANGE_ALL.start && !next->cut &&
                                  percent_of(next->between_ns, range_length(next->range)) > TELLING_WAIT_PERCENT;
}

static const void *compute_windows(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct step_window *windows = ARENA_ARRAY(arena, struct step_window, trace->step_count);
    struct arena *scratch = arena_create(arena);
    const uint32_t *lost_launches = trace->step_count ? count_lost_launches(scratch, trace) : NULL;
    for (uint32_t first = 0, end = 0, device = 0; first < trace->step_count; first = end) {
        while (end < trace->step_count && trace->steps[end].rank == trace->steps[first].rank) {
            end++;
        }
        struct loop loop = {arena_create(scratch), trace,       trace->steps[first].rank, &trace->steps[first],
                            &windows[first],       end - first, &lost_launches[first]};
        find_other_work(&loop, &device);
        find_cut_steps(&loop);
        find_ends(&loop);
        if (loop.count > 1) {
            (is_server(&loop) ? find_server_pauses : find_training_pauses)(&loop);
            find_lacking_wait(&loop);
        }
        find_starts(&loop);
        arena_destroy(loop.scratch);
    }
    arena_destroy(scratch);
    return windows;
}

const struct step_window *measure_step_windows(const struct trace *trace)
{
    return memo_get(trace->measures, compute_windows);
}
