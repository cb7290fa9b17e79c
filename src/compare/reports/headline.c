#include "compare/reports/headline.h"

#include "base/job.h"
#include "compare/reports/obstacles.h"
#include "measure/stream_overlap.h"

enum {
    /* Two recordings of one program differ by about this much, however steady the steps of each are. */
    LEAST_CHANGE_PERCENT = 1,
    /* What a single step or a whole run is taken to vary by, as neither shows its noise. */
    ASSUMED_NOISE_PERCENT = 3,
    /* Runs are the same only where the noise cannot hide a change of this size, which is a usual limit. */
    HIDDEN_CHANGE_PERCENT = 5,
};

const char *headline_basis_name(const struct headline *headline)
{
    switch (headline->basis) {
    case HEADLINE_STEP_TIME:
        return "step time";
    case HEADLINE_KERNELS_PER_STEP:
        return headline->filtered ? "filtered kernel time per step" : "kernel time per step";
    case HEADLINE_BUSY_TIME:
        return "device busy time";
    case HEADLINE_BUSIEST_DEVICE:
        return "the busiest device's busy time";
    default:
        return headline->filtered ? "filtered kernel time" : "kernel time";
    }
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {[OUTCOME_SAME] = "same",
                                        [OUTCOME_FASTER] = "faster",
                                        [OUTCOME_SLOWER] = "slower",
                                        [OUTCOME_UNCLEAR] = "unclear",
                                        [OUTCOME_UNRELATED] = "unrelated"};
    return names[outcome];
}

int64_t run_own_ns(const struct side *side, const struct kernel_run *run)
{
    if (side->only_totals || side->trace->basis != BASIS_GPU_KERNELS) {
        return run->ns;
    }
    const struct time_range own = stream_own_range(measure_stream_overlaps(side->trace), run->slice);
    return min_i64(run->ns, range_length(range_intersect(side->scope->range, own)));
}

double headline_run_weight(const struct headline_side *own, const struct kernel_run *run)
{
    const struct trace *trace = own->scope->trace;
    if (own->scope != own->side->scope &&
        !(own->side->only_totals ? scope_has_total(own->scope, &trace->totals[run->index])
                                 : scope_has(own->scope, run->slice))) {
        return 0;
    }
    if (own->step_weights) {
        return run->step == NO_INDEX ? 0 : own->step_weights[run->step];
    }
    return own->device == NO_INDEX || slice_device(trace, run->slice) == own->device;
}

/* A step's time is that of all devices of its rank, so it says nothing of some of them alone. */
static bool picks_kernels(const struct scope *scope)
{
    for (size_t i = 0; i < filter_term_count(scope->filter); i++) {
        if (filter_term(scope->filter, i).picks_events) {
            return true;
        }
    }
    const struct trace *trace = scope->trace;
    const struct device *previous = NULL;
    for (uint32_t i = 0; scope->devices && i < trace->device_count; i++) {
        const struct device *device = &trace->devices[i];
        if (device->work.count && previous && previous->rank == device->rank &&
            scope->devices[previous - trace->devices] != scope->devices[i]) {
            return true;
        }
        previous = device->work.count ? device : previous;
    }
    return false;
}

static int64_t *step_times_of(struct arena *arena, const struct step_times *steps)
{
    int64_t *times = ARENA_ARRAY(arena, int64_t, steps->list.count);
    for (size_t i = 0; i < steps->list.count; i++) {
        times[i] = steps->list.items[i].time_ns;
    }
    return times;
}

static int64_t device_count_of(const struct step_time *time)
{
    return max_i64(1, (int64_t)time->share_count);
}

/* The mean over each step's devices, as its parts are. */
static int64_t *kernel_times_of(struct arena *arena, const struct headline_side *own, const struct step_times *steps)
{
    int64_t *by_step = ARENA_ARRAY(arena, int64_t, steps->trace->step_count);
    for (uint32_t i = 0; i < own->side->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->side->runs[i];
        if (headline_run_weight(own, run) > 0) {
            by_step[run->step] += run_own_ns(own->side, run);
        }
    }
    int64_t *times = ARENA_ARRAY(arena, int64_t, steps->list.count);
    for (size_t i = 0; i < steps->list.count; i++) {
        times[i] = by_step[steps->list.items[i].index] / device_count_of(&steps->list.items[i]);
    }
    return times;
}

static void measure_per_step(struct arena *arena, struct headline *headline, bool of_kernels)
{
    struct arena *scratch = arena_create(arena);
    struct headline_side *sides = headline->sides;
    headline->basis = of_kernels ? HEADLINE_KERNELS_PER_STEP : HEADLINE_STEP_TIME;
    headline->mix = step_mix_of(arena, measure_steps(sides[SIDE_A].scope), measure_steps(sides[SIDE_B].scope));
    const int64_t *values[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct weighted_steps *mixed = &headline->mix.sides[side];
        const struct step_times *steps = mixed->steps;
        double *weights = ARENA_ARRAY(arena, double, steps->trace->step_count);
        for (size_t time_at = 0; time_at < steps->list.count; time_at++) {
            const struct step_time *time = &steps->list.items[time_at];
            weights[time->index] = step_weight(mixed, time) / (double)device_count_of(time);
        }
        sides[side].step_weights = weights;
        const int64_t *times = step_times_of(scratch, steps);
        sides[side].step_ns = step_mix_mean(mixed, times);
        values[side] = of_kernels ? kernel_times_of(scratch, &sides[side], steps) : times;
        sides[side].ns = step_mix_mean(mixed, values[side]);
    }
    headline->noise_percent = step_mix_noise_percent(scratch, &headline->mix, values);
    arena_destroy(scratch);
}

static void measure_kernel_time(struct headline *headline)
{
    headline->basis = HEADLINE_KERNEL_TIME;
    for (struct headline_side *own = headline->sides; own < headline->sides + SIDE_COUNT; own++) {
        own->ns = 0;
        for (uint32_t i = 0; i < own->side->run_count; i++) {
            job_check_every(i);
            const struct kernel_run *run = &own->side->runs[i];
            own->ns += headline_run_weight(own, run) > 0 ? run_own_ns(own->side, run) : 0;
        }
    }
}

static int64_t busy_ns(const struct breakdown *parts)
{
    return parts->span_ns - parts->idle_ns;
}

/* False when a side has no timeline of a device's work. */
static bool measure_busy_time(struct headline *headline)
{
    const struct device_times *times[] = {measure_device_times(headline->sides[SIDE_A].scope),
                                          measure_device_times(headline->sides[SIDE_B].scope)};
    if (busy_ns(&times[SIDE_A]->sum) <= 0 || busy_ns(&times[SIDE_B]->sum) <= 0) {
        return false;
    }
    /* A sum over more devices grows though they work side by side. */
    const bool alike = times[SIDE_A]->measured_count == times[SIDE_B]->measured_count;
    headline->basis = alike ? HEADLINE_BUSY_TIME : HEADLINE_BUSIEST_DEVICE;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        struct headline_side *own = &headline->sides[side];
        own->ns = alike ? busy_ns(&times[side]->sum) : 0;
        for (uint32_t device = 0; !alike && device < own->scope->trace->device_count; device++) {
            if (busy_ns(&times[side]->items[device].parts) > own->ns) {
                own->ns = busy_ns(&times[side]->items[device].parts);
                own->device = device;
            }
        }
    }
    return true;
}

/* One side's guess may be a layer where the other's is an iteration. Then the paired steps differ in number. */
static bool steps_mean_the_same(const struct side *const sides[SIDE_COUNT])
{
    int64_t paired[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        paired[side] = sides[side]->step_count - sides[side]->surplus_step_count;
    }
    return (trace_steps_are_marked(sides[SIDE_A]->trace) && trace_steps_are_marked(sides[SIDE_B]->trace)) ||
           2 * max_i64(paired[0], paired[1]) <= 3 * min_i64(paired[0], paired[1]);
}

static struct headline measure(struct arena *arena, const struct side *const sides[SIDE_COUNT],
                               const struct scope *const scopes[SIDE_COUNT])
{
    struct headline blank = {.filtered = picks_kernels(scopes[SIDE_A]) || picks_kernels(scopes[SIDE_B]),
                             .noise_percent = NAN};
    bool has_steps = steps_mean_the_same(sides);
    bool serialized = false;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        blank.sides[side] = (struct headline_side){sides[side], scopes[side], .step_ns = UNKNOWN, .device = NO_INDEX};
        has_steps = has_steps && measure_steps(scopes[side])->pace_ns != UNKNOWN;
        serialized = serialized || sides[side]->trace->facts.serialized;
    }
    struct headline headline = blank;
    if (has_steps) {
        /* Where the profiler runs one kernel at a time, a step's time is mostly its own. */
        measure_per_step(arena, &headline, blank.filtered || serialized);
    }
    /* A filter may pick kernels that run in no step that sets the pace. */
    if (!has_steps || (headline.sides[SIDE_A].ns == 0 && headline.sides[SIDE_B].ns == 0)) {
        headline = blank;
        if (blank.filtered || !measure_busy_time(&headline)) {
            measure_kernel_time(&headline);
        }
    }
    const int64_t a_ns = headline.sides[SIDE_A].ns;
    const int64_t b_ns = headline.sides[SIDE_B].ns;
    headline.ratio = a_ns > 0 && b_ns > 0 ? (double)b_ns / (double)a_ns : (double)NAN;
    return headline;
}

static enum outcome outcome_of(const struct headline *headline)
{
    /* Both are shares of the smaller figure, so that swapping the sides mirrors the outcome. */
    const double change = 100 * (fmax(headline->ratio, 1 / headline->ratio) - 1);
    const double noise =
        isnan(headline->noise_percent) ? ASSUMED_NOISE_PERCENT : headline->noise_percent / fmin(1, headline->ratio);
    if (change > fmax(noise, LEAST_CHANGE_PERCENT)) {
        return headline->ratio > 1 ? OUTCOME_SLOWER : OUTCOME_FASTER;
    }
    return change == 0 || change + noise <= HIDDEN_CHANGE_PERCENT ? OUTCOME_SAME : OUTCOME_UNCLEAR;
}

struct headline headline_within(struct arena *arena, const struct comparison *comparison,
                                const struct scope *const scopes[SIDE_COUNT])
{
    struct headline headline =
        measure(arena, (const struct side *const[]){&comparison->sides[SIDE_A], &comparison->sides[SIDE_B]}, scopes);
    headline.obstacle = obstacle_to_time(arena, comparison, &headline);
    headline.outcome = comparison->unrelated ? OUTCOME_UNRELATED
                       : headline.obstacle   ? OUTCOME_UNCLEAR
                                             : outcome_of(&headline);
    return headline;
}

struct headline headline_of(struct arena *arena, const struct comparison *comparison)
{
    const struct scope *const scopes[] = {comparison->sides[SIDE_A].scope, comparison->sides[SIDE_B].scope};
    return headline_within(arena, comparison, scopes);
}

struct headline headline_alone(struct arena *arena, const struct side *side)
{
    return measure(arena, (const struct side *const[]){side, side},
                   (const struct scope *const[]){side->scope, side->scope});
}

/* The runs of one kernel. */
struct kernel_sum {
    double aligned_ns; /* weighted, as is the next */
    double surplus_ns;
    double aligned_plain_ns;
};

const double *headline_run_times(struct arena *arena, const struct comparison *comparison,
                                 const struct headline *headline, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    double *times = ARENA_ARRAY(arena, double, own->run_count);
    struct arena *scratch = arena_create(arena);
    struct map indexes = {.arena = scratch};
    struct kernel_sum *sums = ARENA_ARRAY(scratch, struct kernel_sum, own->signatures.count);
    for (uint32_t i = 0; i < own->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->runs[i];
        struct kernel_sum *sum = &sums[map_get_or_put(&indexes, run_signature(own, run)->label, run->signature)];
        const double ns = (double)run_own_ns(own, run);
        times[i] = ns * headline_run_weight(&headline->sides[side], run);
        if (run_is_compared(comparison, own, run)) {
            sum->aligned_ns += times[i];
            sum->aligned_plain_ns += ns;
        } else {
            sum->surplus_ns += times[i];
        }
    }
    /* In the time of whole runs, further steps are a difference of their own. */
    const bool hands_over = headline_is_per_step(headline) || headline->basis == HEADLINE_BUSIEST_DEVICE;
    for (uint32_t i = 0; i < own->run_count && hands_over; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->runs[i];
        const struct kernel_sum *sum = &sums[map_get(&indexes, run_signature(own, run)->label)];
        if (sum->surplus_ns > 0 && sum->aligned_plain_ns > 0) {
            const double share =
                sum->aligned_ns > 0 ? times[i] / sum->aligned_ns : (double)run_own_ns(own, run) / sum->aligned_plain_ns;
            times[i] = run_is_compared(comparison, own, run) ? times[i] + share * sum->surplus_ns : 0;
        }
    }
    arena_destroy(scratch);
    return times;
}

const char *headline_noise_in_words(struct arena *arena, const struct headline *headline)
{
    return isnan(headline->noise_percent)
               ? "too few steps"
               : arena_format(arena, "noise ±%s", format_percent(headline->noise_percent).text);
}

const char *headline_verdict(struct arena *arena, const struct headline *headline)
{
    if (headline->outcome == OUTCOME_UNRELATED) {
        return "the runs are unrelated, so this says little";
    }
    if (isnan(headline->ratio)) {
        return "a side has no work to time";
    }
    if (headline->outcome == OUTCOME_SAME) {
        return "equally fast";
    }
    if (headline->outcome != OUTCOME_UNCLEAR) {
        return arena_format(arena, "%s is %s as fast", side_letter(headline->ratio < 1),
                            format_quantity(fmax(headline->ratio, 1 / headline->ratio), UNIT_RATIO).text);
    }
    return headline->obstacle ? "unclear"
                              : arena_format(arena, "unclear, %s", headline_noise_in_words(arena, headline));
}
