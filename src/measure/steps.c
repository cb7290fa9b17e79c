#include "measure/steps.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

enum {
    OUTLIER_FEWEST_PEERS = 4,
    OUTLIER_EXCESS_PERCENT = 20,
    OUTLIER_DEVIATIONS = 5,
};

/* Leaves the values sorted. */
static int64_t median_of(struct arena *scratch, integer_vector *values)
{
    sort_integers(scratch, values->items, values->count);
    return median_of_sorted(values->items, values->count);
}

static int compare_shares(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct step_share *)a)->device, ((const struct step_share *)b)->device);
}

/* `share_of` holds, for each device, one more than the index of its latest share. */
static void add_shares(struct arena *arena, struct step_times *steps, const struct scope *scope, struct step_time *time,
                       size_t *share_of)
{
    const struct trace *trace = scope->trace;
    time->first_share = steps->shares.count;
    for (size_t index = 0; index < time->step->work.count; index++) {
        job_check_every(index);
        const slice_id work = time->step->work.items[index];
        const uint32_t device = slice_device(trace, work);
        if (device == NO_INDEX || !scope_has_device(scope, device)) {
            continue;
        }
        const int64_t error = slice_duration(trace, work) - picoseconds_to_ns(slice_op_total_ps(trace, work));
        time->clock_error_ns = max_i64(time->clock_error_ns, max_i64(error, -error));
        if (share_of[device] <= time->first_share) {
            VECTOR_PUSH(arena, &steps->shares, (struct step_share){.device = device});
            share_of[device] = steps->shares.count;
        }
    }
    time->share_count = steps->shares.count - time->first_share;
    if (time->share_count > 1) {
        sort_items(arena, &steps->shares.items[time->first_share], time->share_count, sizeof(struct step_share),
                   compare_shares, NULL);
    }
}

/* As long as the step, holding all of its work, and otherwise as near to its range on the host as can be. */
static struct time_range window_of(const struct step_time *time)
{
    const struct step *step = time->step;
    const int64_t start = min_i64(max_i64(step->host.start, step->device.end - time->time_ns), step->device.start);
    return (struct time_range){start, start + time->time_ns};
}

static void split_time(struct step_times *steps, struct step_time *time)
{
    time->parts = BREAKDOWN_UNKNOWN;
    if (time->share_count == 0 || steps->trace->facts.timing != TIMING_RECORDED) {
        time->share_count = 0;
        return;
    }
    struct breakdown sum = {0};
    for (size_t index = 0; index < time->share_count; index++) {
        struct step_share *share = &steps->shares.items[time->first_share + index];
        share->parts = breakdown_in(&measure_device_loads(steps->trace)[share->device], window_of(time));
        breakdown_add(&sum, &share->parts);
    }
    const int64_t count = (int64_t)time->share_count;
    time->parts = (struct breakdown){
        .span_ns = time->time_ns,
        .compute_ns = sum.compute_ns / count,
        .exposed_communication_ns = sum.exposed_communication_ns / count,
        .copy_ns = sum.copy_ns / count,
        .communication_ns = sum.communication_ns / count,
        .overlap_unknown = sum.overlap_unknown,
    };
    time->parts.idle_ns =
        time->time_ns - time->parts.compute_ns - time->parts.exposed_communication_ns - time->parts.copy_ns;
}

/* A profiler opens one more step just before it stops. */
static bool is_stub(const struct trace *trace, uint32_t index)
{
    const struct step *step = &trace->steps[index];
    const bool is_last = index + 1 == trace->step_count || step[1].rank != step->rank;
    return is_last && index > 0 && step[-1].rank == step->rank && step->work.count == 0 &&
           step_duration(step) < step_duration(step - 1) / 10;
}

static int compare_kinds(const struct step *a, const struct step *b)
{
    if (a->rank != b->rank) {
        return COMPARE_VALUES(a->rank, b->rank);
    }
    return a->phase != b->phase ? COMPARE_VALUES(a->phase, b->phase) : COMPARE_VALUES(a->batch_size, b->batch_size);
}

static int compare_kinds_then_times(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct step_time *a = *(struct step_time *const *)first;
    const struct step_time *b = *(struct step_time *const *)second;
    const int order = compare_kinds(a->step, b->step);
    return order ? order : COMPARE_VALUES(a->time_ns, b->time_ns);
}

/* `peers` are steps of one kind, by time. */
static void judge_peers(struct arena *scratch, struct step_time *const *peers, size_t count, integer_vector *deviations)
{
    const struct step_time *typical = peers[count / 2];
    int64_t clock_error_ns = 0;
    deviations->count = 0;
    for (size_t index = 0; index < count; index++) {
        const int64_t difference = peers[index]->time_ns - typical->time_ns;
        VECTOR_PUSH(scratch, deviations, max_i64(difference, -difference));
        clock_error_ns = max_i64(clock_error_ns, peers[index]->clock_error_ns);
    }
    const int64_t noise =
        saturating_add(saturating_multiply(median_of(scratch, deviations), OUTLIER_DEVIATIONS), clock_error_ns);
    /* A prefill's time follows the length of its prompts. */
    const enum step_phase phase = typical->step->phase;
    const bool comparable = count >= OUTLIER_FEWEST_PEERS && phase != PHASE_PREFILL && phase != PHASE_MIXED;
    for (size_t index = 0; index < count; index++) {
        const int64_t excess = peers[index]->time_ns - typical->time_ns;
        peers[index]->typical = typical;
        peers[index]->outlier =
            comparable && excess > noise && percent_of(excess, typical->time_ns) >= OUTLIER_EXCESS_PERCENT;
    }
}

static void find_outliers(struct arena *scratch, struct step_times *steps)
{
    VECTOR(struct step_time *) order = {0};
    for (size_t index = 0; index < steps->list.count; index++) {
        if (!steps->list.items[index].stub) {
            VECTOR_PUSH(scratch, &order, &steps->list.items[index]);
        }
    }
    sort_items(scratch, order.items, order.count, sizeof(*order.items), compare_kinds_then_times, NULL);
    integer_vector deviations = {0};
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && compare_kinds(order.items[first]->step, order.items[end]->step) == 0) {
            end++;
        }
        judge_peers(scratch, order.items + first, end - first, &deviations);
    }
}

static void find_spread(struct arena *scratch, struct step_times *steps)
{
    integer_vector times = {0};
    struct map numbers = {.arena = scratch};
    double sum = 0;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        map_put(&numbers, (uint64_t)time->step->number, 0);
        steps->outlier_count += time->outlier;
        if (!time->stub) {
            VECTOR_PUSH(scratch, &times, time->time_ns);
            sum += (double)time->time_ns;
            steps->slowest = !steps->slowest || time->time_ns > steps->slowest->time_ns ? time : steps->slowest;
        }
    }
    steps->distinct_count = (int64_t)numbers.count;
    steps->median_ns = median_of(scratch, &times);
    steps->fastest_ns = times.count ? times.items[0] : UNKNOWN;
    steps->spread_percent = NAN;
    if (times.count > 1 && sum > 0) {
        const double mean = sum / (double)times.count;
        double squares = 0;
        for (size_t index = 0; index < times.count; index++) {
            squares += ((double)times.items[index] - mean) * ((double)times.items[index] - mean);
        }
        steps->spread_percent = 100 * sqrt(squares / (double)(times.count - 1)) / mean;
    }
}

static int64_t median_period(struct arena *scratch, const struct step_times *steps)
{
    integer_vector periods = {0};
    for (size_t index = 1; index < steps->list.count; index++) {
        const struct step *earlier = steps->list.items[index - 1].step;
        const struct step *later = steps->list.items[index].step;
        if (later == earlier + 1 && later->rank == earlier->rank) {
            VECTOR_PUSH(scratch, &periods, step_range(later).start - step_range(earlier).start);
        }
    }
    return median_of(scratch, &periods);
}

static const void *compute_steps(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct step_times *steps = ARENA_NEW(arena, struct step_times);
    size_t *share_of = ARENA_ARRAY(scratch, size_t, trace->device_count);
    steps->trace = trace;
    for (uint32_t index = 0; index < trace->step_count; index++) {
        job_check_every(index);
        if (!scope_meets_step(scope, index)) {
            continue;
        }
        const struct step *step = &trace->steps[index];
        struct step_time time = {
            .step = step,
            .index = index,
            .time_ns = step_duration(step),
            .stub = is_stub(trace, index),
            .at_edge = index == 0 || index + 1 == trace->step_count || step[-1].rank != step->rank ||
                       step[1].rank != step->rank,
        };
        add_shares(arena, steps, scope, &time, share_of);
        split_time(steps, &time);
        VECTOR_PUSH(arena, &steps->list, time);
    }
    find_outliers(scratch, steps);
    find_spread(scratch, steps);
    steps->period_ns = median_period(scratch, steps);
    arena_destroy(scratch);
    return steps;
}

const struct step_times *measure_steps(const struct scope *scope)
{
    return memo_get(scope->measures, compute_steps);
}

int64_t step_times_rank_median(struct arena *scratch, const struct step_times *steps, uint32_t rank)
{
    size_t first = 0;
    BISECT(first, steps->list.count, steps->list.items[middle].step->rank < rank);
    integer_vector times = {0};
    for (size_t index = first; index < steps->list.count && steps->list.items[index].step->rank == rank; index++) {
        if (!steps->list.items[index].stub) {
            VECTOR_PUSH(scratch, &times, steps->list.items[index].time_ns);
        }
    }
    const int64_t median = median_of(scratch, &times);
    VECTOR_RELEASE(scratch, &times);
    return median;
}
