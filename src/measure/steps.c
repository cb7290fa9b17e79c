#include "measure/steps.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/step_outliers.h"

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
    /* A step that launches nothing leaves idle the devices that the step before it used. */
    const struct step_time *previous = steps->list.count ? &VECTOR_LAST(&steps->list) : NULL;
    if (time->step->work.count == 0 && !time->window->cut && previous && previous->step->rank == time->step->rank) {
        for (size_t index = 0; index < previous->share_count; index++) {
            const struct step_share share = {.device = steps->shares.items[previous->first_share + index].device};
            VECTOR_PUSH(arena, &steps->shares, share);
        }
    }
    time->share_count = steps->shares.count - time->first_share;
    if (time->share_count > 1) {
        SORT_BY(arena, &steps->shares.items[time->first_share], time->share_count, RISING(device));
    }
}

static void split_time(struct step_times *steps, struct step_time *time)
{
    struct breakdown sum = {0};
    for (size_t index = 0; index < time->share_count; index++) {
        struct step_share *share = &steps->shares.items[time->first_share + index];
        share->parts = breakdown_in(&measure_device_loads(steps->trace)[share->device], time->window->range);
        breakdown_add(&sum, &share->parts);
    }
    time->parts = breakdown_mean(&sum, (int64_t)time->share_count);
}

int step_kind_compare(const struct step_kind *a, const struct step_kind *b)
{
    return a->phase != b->phase             ? COMPARE_VALUES(a->phase, b->phase)
           : a->batch_size != b->batch_size ? COMPARE_VALUES(a->batch_size, b->batch_size)
                                            : COMPARE_VALUES(a->token_count, b->token_count);
}

static struct step_kind kind_of(const struct step_time *time)
{
    return (struct step_kind){time->step->phase, time->step->batch_size, time->step->token_count};
}

static int compare_by_kind(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct step_kind first = kind_of(*(struct step_time *const *)a);
    const struct step_kind second = kind_of(*(struct step_time *const *)b);
    return step_kind_compare(&first, &second);
}

static void find_kinds(struct arena *arena, struct arena *scratch, struct step_times *steps)
{
    struct step_time **order = ARENA_ARRAY(scratch, struct step_time *, steps->list.count);
    for (size_t index = 0; index < steps->list.count; index++) {
        order[index] = &steps->list.items[index];
    }
    sort_items(scratch, order, steps->list.count, sizeof(*order), compare_by_kind, NULL);
    for (size_t index = 0; index < steps->list.count; index++) {
        if (index == 0 || compare_by_kind(&order[index - 1], &order[index], NULL) != 0) {
            VECTOR_PUSH(arena, &steps->kinds, kind_of(order[index]));
        }
        order[index]->kind = (uint32_t)steps->kinds.count - 1;
    }
}

/* How well a step shows the loop's pace. Only the best steps are used. */
enum standing { STANDING_NONE, STANDING_FIRST, STANDING_AFTER_PAUSE, STANDING_FOLLOWING };

static enum standing standing_of(const struct scope *scope, const struct step_time *time)
{
    const struct step_window *window = time->window;
    const bool whole =
        !window->cut && window->range.start >= scope->range.start && window->range.end <= scope->range.end;
    return !whole || time->outlier ? STANDING_NONE
           : window->first         ? STANDING_FIRST
           : window->follows       ? STANDING_FOLLOWING
                                   : STANDING_AFTER_PAUSE;
}

static void find_pace(const struct scope *scope, struct step_times *steps)
{
    /* A server's prompts often come after a wait. Without those steps, the mix of its kinds would be wrong. */
    const enum standing wanted = steps->kinds.count > 1 ? STANDING_AFTER_PAUSE : STANDING_FOLLOWING;
    enum standing least = STANDING_FIRST;
    for (size_t index = 0; index < steps->list.count; index++) {
        const enum standing standing = standing_of(scope, &steps->list.items[index]);
        least = standing <= least ? least : standing < wanted ? standing : wanted;
    }
    int64_t total_ns = 0;
    for (size_t index = 0; index < steps->list.count; index++) {
        struct step_time *time = &steps->list.items[index];
        time->sets_pace = standing_of(scope, time) >= least;
        if (time->sets_pace) {
            struct step_kind *kind = &steps->kinds.items[time->kind];
            kind->count++;
            kind->total_ns = saturating_add(kind->total_ns, time->time_ns);
            steps->pace_step_count++;
            total_ns = saturating_add(total_ns, time->time_ns);
        }
    }
    steps->pace_ns = steps->pace_step_count ? total_ns / steps->pace_step_count : UNKNOWN;
}

/* A step that lacks its wait stands in where the scope holds no other. */
static bool has_whole_time(const struct step_times *steps, const struct step_time *time)
{
    const bool has_next = time + 1 < steps->list.items + steps->list.count && time[1].step == time->step + 1;
    return !time->window->cut && !(time->window->lacks_wait && has_next);
}

/* Each step is set against the mean of its own rank, so that a difference between ranks is no variation. */
static double deviation_within_ranks(const struct step_times *steps)
{
    double squares = 0;
    double mean = 0;
    int64_t count = 0; /* of the rank at hand */
    int64_t degrees_of_freedom = 0;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        if (index > 0 && time->step->rank != time[-1].step->rank) {
            count = 0;
            mean = 0;
        }
        if (has_whole_time(steps, time)) {
            const double excess = (double)time->time_ns - mean;
            degrees_of_freedom += count++ > 0;
            mean += excess / (double)count;
            squares += excess * ((double)time->time_ns - mean);
        }
    }
    return degrees_of_freedom > 0 ? sqrt(squares / (double)degrees_of_freedom) : (double)NAN;
}

static void find_spread(struct arena *scratch, struct step_times *steps)
{
    integer_vector times = {0};
    integer_vector extents = {0};
    struct map numbers = {.arena = scratch};
    double sum = 0;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        map_put(&numbers, (uint64_t)time->step->number, 0);
        steps->outlier_count += time->outlier;
        if (has_whole_time(steps, time)) {
            VECTOR_PUSH(scratch, &extents, step_extent(time->step));
            VECTOR_PUSH(scratch, &times, time->time_ns);
            sum += (double)time->time_ns;
            steps->slowest = !steps->slowest || time->time_ns > steps->slowest->time_ns ? time : steps->slowest;
        }
    }
    steps->distinct_count = (int64_t)numbers.count;
    steps->median_ns = sort_for_median(scratch, times.items, times.count);
    steps->median_extent_ns = sort_for_median(scratch, extents.items, extents.count);
    steps->fastest_ns = times.count ? times.items[0] : UNKNOWN;
    steps->spread_percent = 100 * deviation_within_ranks(steps) * (double)times.count / sum;
}

static int64_t median_period(struct arena *scratch, const struct step_times *steps)
{
    integer_vector periods = {0};
    for (size_t index = 1; index < steps->list.count; index++) {
        const struct step *earlier = steps->list.items[index - 1].step;
        const struct step *later = steps->list.items[index].step;
        if (later == earlier + 1 && later->rank == earlier->rank && !steps->list.items[index - 1].window->cut) {
            VECTOR_PUSH(scratch, &periods, step_range(later).start - step_range(earlier).start);
        }
    }
    return sort_for_median(scratch, periods.items, periods.count);
}

static const void *compute_steps(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct step_times *steps = ARENA_NEW(arena, struct step_times);
    size_t *share_of = ARENA_ARRAY(scratch, size_t, trace->device_count);
    const struct step_window *windows = measure_step_windows(trace);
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
            .window = &windows[index],
            .time_ns = range_length(windows[index].range),
            .at_edge = index == 0 || index + 1 == trace->step_count || step[-1].rank != step->rank ||
                       step[1].rank != step->rank,
        };
        add_shares(arena, steps, scope, &time, share_of);
        if (time.share_count == 0 && step->work.count && scope->omits_host) {
            continue; /* it ran on other devices than the chosen ones */
        }
        split_time(steps, &time);
        VECTOR_PUSH(arena, &steps->list, time);
    }
    find_kinds(arena, scratch, steps);
    step_outliers_mark(scratch, steps);
    find_pace(scope, steps);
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
        if (has_whole_time(steps, &steps->list.items[index])) {
            VECTOR_PUSH(scratch, &times, steps->list.items[index].time_ns);
        }
    }
    const int64_t median = sort_for_median(scratch, times.items, times.count);
    VECTOR_RELEASE(scratch, &times);
    return median;
}
