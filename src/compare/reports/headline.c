#include "compare/reports/headline.h"

#include "base/sort.h"
#include "measure/steps.h"

const char *headline_basis_name(enum headline_basis basis)
{
    static const char *const names[] = {[HEADLINE_STEP_TIME] = "median step time",
                                        [HEADLINE_BUSY_TIME] = "device busy time",
                                        [HEADLINE_BUSIEST_DEVICE] = "the busiest device's busy time",
                                        [HEADLINE_KERNEL_TIME] = "kernel time"};
    return names[basis];
}

static int64_t busy_ns(const struct device_times *devices)
{
    const int64_t busy = devices->measured_count ? devices->sum.span_ns - devices->sum.idle_ns : 0;
    return busy > 0 ? busy : UNKNOWN;
}

static int64_t busiest_ns(const struct trace *trace, const struct device_times *devices)
{
    int64_t most = 0;
    for (uint32_t i = 0; i < trace->device_count; i++) {
        const struct device_time *device = &devices->items[i];
        most = device->windows.count ? max_i64(most, device->parts.span_ns - device->parts.idle_ns) : most;
    }
    return most;
}

/* Of the steps that the range holds whole, in rising order. */
static integer_vector whole_steps(struct arena *arena, const struct scope *scope)
{
    const struct step_times *steps = measure_steps(scope);
    integer_vector times = {0};
    for (size_t i = 0; i < steps->list.count && scope->trace->facts.timing == TIMING_RECORDED; i++) {
        const struct step_time *time = &steps->list.items[i];
        const struct time_range range = step_range(time->step);
        if (!time->window->cut && range.start >= scope->range.start && range.end <= scope->range.end) {
            VECTOR_PUSH(arena, &times, time->time_ns);
        }
    }
    sort_integers(arena, times.items, times.count);
    return times;
}

static double mean_period(const struct scope *scope)
{
    const struct step *first = NULL;
    const struct step *last = NULL;
    for (uint32_t i = 0; i < scope->trace->step_count; i++) {
        const struct step *step = &scope->trace->steps[i];
        if (scope_meets_step(scope, i) && (!first || step->rank == first->rank)) {
            first = first ? first : step;
            last = step;
        }
    }
    return first == last ? (double)NAN
                         : (double)(step_range(last).start - step_range(first).start) / (double)(last - first);
}

static double median(const integer_vector *sorted)
{
    return (double)median_of_sorted(sorted->items, sorted->count);
}

/* One side's guess may be a layer where the other's is an iteration. Then the paired steps differ in number. */
static bool steps_mean_the_same(const struct comparison *comparison)
{
    int64_t paired[SIDE_COUNT];
    bool guessed = false;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct side *own = &comparison->sides[side];
        guessed =
            guessed || own->trace->step_source == STEPS_INFERRED || own->trace->step_source == STEPS_REPEATED_RANGE;
        paired[side] = own->step_count - own->surplus_step_count;
    }
    return !guessed || 2 * max_i64(paired[0], paired[1]) <= 3 * min_i64(paired[0], paired[1]);
}

static bool lies_among(double time, const integer_vector *sorted)
{
    const size_t quarter = sorted->count / 4;
    return sorted->count > 2 && time >= (double)sorted->items[quarter] &&
           time <= (double)sorted->items[sorted->count - 1 - quarter];
}

struct headline headline_of(struct arena *scratch, const struct comparison *comparison)
{
    struct arena *arena = arena_create(scratch);
    const struct side *sides = comparison->sides;
    integer_vector steps[SIDE_COUNT];
    int64_t busy[SIDE_COUNT];
    int64_t busiest[SIDE_COUNT];
    uint32_t device_counts[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct device_times devices = *measure_device_times(sides[side].scope);
        steps[side] = whole_steps(arena, sides[side].scope);
        busy[side] = busy_ns(&devices);
        busiest[side] = busiest_ns(sides[side].trace, &devices);
        device_counts[side] = devices.measured_count;
    }
    struct headline headline = {.basis = HEADLINE_KERNEL_TIME,
                                .ns = {(double)sides[SIDE_A].ns, (double)sides[SIDE_B].ns}};
    if (steps[SIDE_A].count && steps[SIDE_B].count && steps_mean_the_same(comparison)) {
        headline =
            (struct headline){.basis = HEADLINE_STEP_TIME, .ns = {median(&steps[SIDE_A]), median(&steps[SIDE_B])}};
        headline.period_ns[SIDE_A] = mean_period(sides[SIDE_A].scope);
        headline.period_ns[SIDE_B] = mean_period(sides[SIDE_B].scope);
        headline.within_spread =
            lies_among(headline.ns[SIDE_A], &steps[SIDE_B]) && lies_among(headline.ns[SIDE_B], &steps[SIDE_A]);
    } else if (busy[SIDE_A] != UNKNOWN && busy[SIDE_B] != UNKNOWN) {
        /* A sum over more devices grows though they work side by side. */
        const bool alike = device_counts[SIDE_A] == device_counts[SIDE_B];
        const int64_t *ns = alike ? busy : busiest;
        headline = (struct headline){.basis = alike ? HEADLINE_BUSY_TIME : HEADLINE_BUSIEST_DEVICE,
                                     .ns = {(double)ns[SIDE_A], (double)ns[SIDE_B]}};
    }
    headline.ratio =
        headline.ns[SIDE_A] > 0 && headline.ns[SIDE_B] > 0 ? headline.ns[SIDE_B] / headline.ns[SIDE_A] : (double)NAN;
    arena_destroy(arena);
    return headline;
}

const char *headline_verdict(struct arena *arena, const struct headline *headline)
{
    if (isnan(headline->ratio)) {
        return "a side has no work to time";
    }
    if (fabs(headline->ratio - 1) < 0.005) {
        return "equally fast";
    }
    return arena_format(arena, "%s is %s as fast%s", side_letter(headline->ratio < 1),
                        format_quantity(fmax(headline->ratio, 1 / headline->ratio), UNIT_RATIO).text,
                        headline->within_spread ? ", within the spread of the steps" : "");
}
