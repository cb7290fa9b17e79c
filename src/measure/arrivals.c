#include "measure/arrivals.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/collectives.h"

#define STRAGGLER_DEVIATIONS 3.0
#define STRAGGLER_FEWEST_DELAYS 2.5
#define STRAGGLER_LEAST_PERCENT 1.0

/* What chance would give a device, if any participant were as likely to be last as any other. */
struct chance {
    double met_ns; /* the delays of all the collectives that it took part in */
    double expected_ns;
    double variance;
    double own_squares;
    struct time_range span;
};

struct census {
    struct arena *arena;
    const struct scope *scope;
    struct arrivals arrivals;
    struct device_arrivals *devices;
    struct chance *chances;
    integer_vector durations;
};

static bool is_in_scope(const struct scope *scope, struct slice_list match)
{
    for (size_t index = 0; index < match.count; index++) {
        const slice_id slice = match.items[index];
        if (range_holds_some(scope->range, slice_range(scope->trace, slice)) &&
            (!scope->steps || scope_has_step(scope, slice_step(scope->trace, slice)))) {
            return true;
        }
    }
    return false;
}

static void add_match(struct census *census, struct slice_list match)
{
    const struct trace *trace = census->scope->trace;
    slice_id quickest = match.items[0];
    census->durations.count = 0;
    for (size_t index = 0; index < match.count; index++) {
        const slice_id slice = match.items[index];
        quickest = slice_duration(trace, slice) < slice_duration(trace, quickest) ? slice : quickest;
        VECTOR_PUSH(census->arena, &census->durations, slice_duration(trace, slice));
    }
    sort_integers(census->arena, census->durations.items, match.count);
    const int64_t transfer = census->durations.items[0];
    const bool tied = census->durations.items[1] == transfer;
    const int64_t delay = tied ? 0 : census->durations.items[match.count / 2] - transfer;
    const double odds = 1 / (double)match.count;
    for (size_t index = 0; index < match.count; index++) {
        const slice_id slice = match.items[index];
        struct device_arrivals *own = &census->devices[slice_device(trace, slice)];
        struct chance *chance = &census->chances[slice_device(trace, slice)];
        map_put(&census->arrivals.quickest, slice, quickest);
        own->matched_count++;
        own->transfer_ns += transfer;
        own->waiting_ns += slice_duration(trace, slice) - transfer;
        chance->span =
            own->matched_count == 1 ? slice_range(trace, slice) : range_cover(chance->span, slice_range(trace, slice));
        chance->met_ns += (double)delay;
        chance->expected_ns += (double)delay * odds;
        chance->variance += (double)delay * (double)delay * odds * (1 - odds);
    }
    census->arrivals.matched_count++;
    if (tied) {
        return;
    }
    struct device_arrivals *last = &census->devices[slice_device(trace, quickest)];
    last->last_count++;
    last->delay_ns += delay;
    census->chances[slice_device(trace, quickest)].own_squares += (double)delay * (double)delay;
    if (delay > last->worst_delay_ns) {
        last->worst_delay_ns = delay;
        last->worst = quickest;
    }
}

/* It causes most of the delay that it meets, far more than by chance, at several collectives, and enough to matter. */
static bool is_straggler(const struct device_arrivals *own, const struct chance *chance)
{
    const double delay = (double)own->delay_ns;
    return own->delay_ns > 0 && 2 * delay >= chance->met_ns &&
           delay - chance->expected_ns >= STRAGGLER_DEVIATIONS * sqrt(chance->variance) &&
           delay * delay >= STRAGGLER_FEWEST_DELAYS * chance->own_squares &&
           percent_of(own->delay_ns, range_length(chance->span)) >= STRAGGLER_LEAST_PERCENT;
}

static const void *compute_arrivals(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct census census = {
        .arena = arena,
        .scope = scope,
        .arrivals = {.most_often_last = NO_INDEX, .straggler = NO_INDEX, .quickest = {.arena = arena}},
        .devices = ARENA_ARRAY(arena, struct device_arrivals, trace->device_count),
        .chances = ARENA_ARRAY(arena, struct chance, trace->device_count),
    };
    for (uint32_t device = 0; device < trace->device_count; device++) {
        census.devices[device].worst = NO_INDEX;
    }
    if (trace->device_count > 1 && trace->facts.timing == TIMING_RECORDED) {
        const struct collective_matches matches = collectives_match(arena, trace);
        for (size_t index = 0; index < matches.count; index++) {
            job_check_every(index);
            if (is_in_scope(scope, matches.items[index])) {
                add_match(&census, matches.items[index]);
            }
        }
    }
    struct arrivals *arrivals = &census.arrivals;
    int64_t most_lasts = 0;
    int64_t most_delay = 0;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct device_arrivals *own = &census.devices[device];
        if (own->last_count > most_lasts) {
            most_lasts = own->last_count;
            arrivals->most_often_last = device;
        }
        if (own->delay_ns > most_delay && is_straggler(own, &census.chances[device])) {
            most_delay = own->delay_ns;
            arrivals->straggler = device;
        }
    }
    arrivals->devices = census.devices;
    return memcpy(ARENA_NEW(arena, struct arrivals), arrivals, sizeof(*arrivals));
}

const struct arrivals *measure_arrivals(const struct scope *scope)
{
    return memo_get(scope->measures, compute_arrivals);
}
