#include "measure/arrivals.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/collective_waits.h"
#include "measure/collectives.h"
#include "measure/stretches.h"
#include "store/index.h"

#include <stdlib.h>

#define STRAGGLER_DEVIATIONS 3.0
#define STRAGGLER_FEWEST_DELAYS 2.5
#define STRAGGLER_LEAST_PERCENT 1.0

/* Stages of equal depth differ by less, also where the first and last have the embeddings. */
#define SLOW_STAGE_RATIO 1.15

/* What chance would give a device, if any participant were as likely to be last as any other. */
struct chance {
    double expected_ns;
    double variance;
    double own_squares;
    int64_t own_waiting_ns; /* after the start-up */
    int64_t counted_until;  /* the end of the last delay that it caused, on its own clock */
    struct time_range span;
};

struct census {
    struct arena *arena;
    const struct scope *scope;
    const struct collective_waits *waits;
    const struct device_times *times;
    struct arrivals arrivals;
    struct device_arrivals *devices;
    struct chance *chances;
    integer_vector values;
};

static bool slice_is_in_scope(const struct scope *scope, slice_id slice)
{
    return range_holds_some(scope->range, slice_range(scope->trace, slice)) &&
           (!scope->steps || scope_has_step(scope, slice_step(scope->trace, slice)));
}

static bool is_in_scope(const struct scope *scope, struct slice_list match)
{
    for (size_t index = 0; index < match.count; index++) {
        if (slice_is_in_scope(scope, match.items[index])) {
            return true;
        }
    }
    return false;
}

/* NO_INDEX when two arrive last together. */
static slice_id find_last(struct census *census, struct slice_list match, int64_t *delay_ns)
{
    const struct trace *trace = census->scope->trace;
    const slice_id last = collective_wait_of(census->waits, match.items[0])->last;
    census->values.count = 0;
    for (size_t index = 0; index < match.count; index++) {
        const struct collective_wait *wait = collective_wait_of(census->waits, match.items[index]);
        if (wait->slice != last && wait->waiting_ns == 0) {
            return NO_INDEX;
        }
        VECTOR_PUSH(census->arena, &census->values, wait->is_bubble ? 0 : wait->waiting_ns - wait->startup_ns);
    }
    sort_integers(census->arena, census->values.items, match.count);
    struct chance *chance = &census->chances[slice_device(trace, last)];
    const int64_t arrival = slice_start(trace, last);
    *delay_ns = min_i64(census->values.items[match.count / 2], llabs(arrival - chance->counted_until));
    chance->counted_until = *delay_ns > 0 ? arrival : chance->counted_until;
    return last;
}

static void add_match(struct census *census, struct slice_list match)
{
    const struct trace *trace = census->scope->trace;
    int64_t delay = 0;
    const slice_id last = find_last(census, match, &delay);
    const double odds = 1 / (double)match.count;
    for (size_t index = 0; index < match.count; index++) {
        const slice_id slice = match.items[index];
        const struct collective_wait *wait = collective_wait_of(census->waits, slice);
        struct device_arrivals *own = &census->devices[slice_device(trace, slice)];
        struct chance *chance = &census->chances[slice_device(trace, slice)];
        own->matched_count++;
        own->transfer_ns += slice_duration(trace, wait->last);
        own->waiting_ns += wait->waiting_ns;
        own->startup_ns += wait->startup_ns;
        if (wait->startup_ns > census->arrivals.longest_startup_ns) {
            census->arrivals.longest_startup_ns = wait->startup_ns;
            census->arrivals.late_starter = wait->late_starter;
        }
        chance->span =
            own->matched_count == 1 ? slice_range(trace, slice) : range_cover(chance->span, slice_range(trace, slice));
        chance->own_waiting_ns += wait->is_bubble ? 0 : wait->waiting_ns - wait->startup_ns;
        chance->expected_ns += (double)delay * odds;
        chance->variance += (double)delay * (double)delay * odds * (1 - odds);
    }
    census->arrivals.matched_count++;
    if (last == NO_INDEX) {
        return;
    }
    struct device_arrivals *own = &census->devices[slice_device(trace, last)];
    own->last_count++;
    own->delay_ns += delay;
    census->chances[slice_device(trace, last)].own_squares += (double)delay * (double)delay;
    if (delay > own->worst_delay_ns) {
        own->worst_delay_ns = delay;
        own->worst = last;
    }
}

/* A device that is late because it waited in a send or receive is not at fault, though its partner is unknown. */
static void add_unmatched_waiting(struct census *census)
{
    const struct collective_waits *waits = census->waits;
    for (size_t wait_at = 0; wait_at < waits->count; wait_at++) {
        const struct collective_wait *wait = &waits->items[wait_at];
        if (wait->match == NO_INDEX && wait->waiting_ns != UNKNOWN && !wait->is_bubble &&
            slice_is_in_scope(census->scope, wait->slice)) {
            census->chances[slice_device(census->scope->trace, wait->slice)].own_waiting_ns += wait->waiting_ns;
        }
    }
}

enum layer { LAYER_STARTUP, LAYER_BUBBLES, LAYER_WAITING, LAYER_TRANSFERS, LAYER_COUNT };

/* How much of the call, from its start, belongs to this layer or an earlier one. */
static int64_t reach_of(const struct trace *trace, const struct collective_wait *wait, enum layer layer)
{
    if (layer == LAYER_STARTUP || (wait->match == NO_INDEX && !wait->is_bubble)) {
        return wait->startup_ns;
    }
    return layer == LAYER_TRANSFERS                    ? slice_duration(trace, wait->slice)
           : layer == LAYER_WAITING || wait->is_bubble ? wait->waiting_ns
                                                       : wait->startup_ns;
}

static int64_t exposed_up_to(struct census *census, uint32_t device, enum layer layer)
{
    const struct trace *trace = census->scope->trace;
    struct stretches stretches = {.arena = arena_create(census->arena)};
    for (size_t i = census->waits->first_of_device[device]; i < census->waits->first_of_device[device + 1]; i++) {
        const struct collective_wait *wait = &census->waits->items[i];
        const int64_t start = slice_start(trace, wait->slice);
        stretches_add(&stretches, (struct time_range){start, start + reach_of(trace, wait, layer)});
    }
    const struct coverage covered = stretches_finish(&stretches);
    const struct coverage *exposed = &measure_device_loads(trace)[device].exposed_communication;
    const struct windows windows = census->times->items[device].windows;
    int64_t exposed_ns = 0;
    for (size_t window_at = 0; window_at < windows.count; window_at++) {
        const struct time_range *window = &windows.items[window_at];
        for (size_t i = coverage_first_after(&covered, window->start);
             i < covered.count && covered.ranges[i].start < window->end; i++) {
            exposed_ns += coverage_in(exposed, range_intersect(covered.ranges[i], *window));
        }
    }
    arena_destroy(stretches.arena);
    return exposed_ns;
}

static struct exposure exposure_of(struct census *census, uint32_t device)
{
    const int64_t whole_ns = census->times->items[device].parts.exposed_communication_ns;
    if (whole_ns <= 0) {
        return (struct exposure){0};
    }
    int64_t up_to[LAYER_COUNT];
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        up_to[layer] = exposed_up_to(census, device, layer);
    }
    return (struct exposure){
        .startup_ns = up_to[LAYER_STARTUP],
        .bubble_ns = up_to[LAYER_BUBBLES] - up_to[LAYER_STARTUP],
        .waiting_ns = up_to[LAYER_WAITING] - up_to[LAYER_BUBBLES],
        .transfer_ns = up_to[LAYER_TRANSFERS] - up_to[LAYER_WAITING],
        .unmatched_ns = whole_ns - up_to[LAYER_TRANSFERS],
    };
}

/* A straggler delays the others enough to matter, much more than it waits itself, far more than by chance, and at
 * several collectives. */
static enum straggling straggling_of(const struct device_arrivals *own, const struct chance *chance)
{
    const double delay = (double)own->delay_ns;
    if (!(percent_of(own->delay_ns, range_length(chance->span)) >= STRAGGLER_LEAST_PERCENT)) {
        return STRAGGLING_TOO_SLIGHT;
    }
    if (own->delay_ns / 2 < chance->own_waiting_ns) {
        return STRAGGLING_WAITS_TOO;
    }
    if (delay * delay < STRAGGLER_FEWEST_DELAYS * chance->own_squares) {
        return STRAGGLING_TOO_RARE;
    }
    return delay - chance->expected_ns < STRAGGLER_DEVIATIONS * sqrt(chance->variance) ? STRAGGLING_BY_CHANCE
                                                                                       : STRAGGLING_REGULAR;
}

static bool takes_part(const struct census *census, uint32_t device)
{
    return census->times->items[device].parts.communication_ns > 0;
}

/* `member` is the offset of a time in `struct breakdown`. */
static int64_t median_of_others(struct census *census, uint32_t own, size_t member)
{
    census->values.count = 0;
    for (uint32_t device = 0; device < census->scope->trace->device_count; device++) {
        if (device != own && takes_part(census, device)) {
            int64_t value;
            memcpy(&value, (const char *)&census->times->items[device].parts + member, sizeof(value));
            VECTOR_PUSH(census->arena, &census->values, value);
        }
    }
    return sort_for_median(census->arena, census->values.items, census->values.count);
}

static struct breakdown usual_beside(struct census *census, uint32_t own)
{
    return (struct breakdown){
        .span_ns = median_of_others(census, own, offsetof(struct breakdown, span_ns)),
        .compute_ns = median_of_others(census, own, offsetof(struct breakdown, compute_ns)),
        .exposed_communication_ns = median_of_others(census, own, offsetof(struct breakdown, exposed_communication_ns)),
        .copy_ns = median_of_others(census, own, offsetof(struct breakdown, copy_ns)),
        .idle_ns = median_of_others(census, own, offsetof(struct breakdown, idle_ns)),
        .communication_ns = median_of_others(census, own, offsetof(struct breakdown, communication_ns)),
    };
}

/* In a pipeline the schedule decides who is last. A longer recording has more compute, but not a larger share of it. */
static uint32_t find_slow_stage(struct census *census)
{
    const struct device_time *times = census->times->items;
    uint32_t slowest = NO_INDEX;
    for (uint32_t device = 0; device < census->scope->trace->device_count; device++) {
        if (takes_part(census, device) &&
            (slowest == NO_INDEX || times[device].parts.compute_ns > times[slowest].parts.compute_ns)) {
            slowest = device;
        }
    }
    if (slowest == NO_INDEX) {
        return NO_INDEX;
    }
    const struct breakdown *own = &times[slowest].parts;
    const struct breakdown usual = usual_beside(census, slowest);
    const bool is_slow =
        usual.compute_ns > 0 && (double)own->compute_ns >= SLOW_STAGE_RATIO * (double)usual.compute_ns &&
        percent_of(own->compute_ns, own->span_ns) >= SLOW_STAGE_RATIO * percent_of(usual.compute_ns, usual.span_ns);
    return is_slow ? slowest : NO_INDEX;
}

static void find_straggler(struct census *census)
{
    struct arrivals *arrivals = &census->arrivals;
    int64_t most_lasts = 0;
    int64_t most_delay = 0;
    for (uint32_t device = 0; device < census->scope->trace->device_count; device++) {
        const struct device_arrivals *own = &census->devices[device];
        const enum straggling straggling = straggling_of(own, &census->chances[device]);
        if (own->last_count > most_lasts) {
            arrivals->straggling = straggling;
            most_lasts = own->last_count;
            arrivals->most_often_last = device;
        }
        if (own->delay_ns > most_delay && straggling == STRAGGLING_REGULAR) {
            most_delay = own->delay_ns;
            arrivals->straggler = device;
        }
    }
    if (arrivals->straggler == NO_INDEX && census->waits->stage_count > 1) {
        arrivals->straggler = find_slow_stage(census);
        arrivals->is_slow_stage = arrivals->straggler != NO_INDEX;
    }
}

/* No device waits for the straggler longer than the straggler is late. Where compute hides that waiting, it can no
 * longer hide the transfer, so what is exposed of that beyond the straggler's own is the straggler's doing too. */
static void blame_straggler(struct census *census)
{
    struct arrivals *arrivals = &census->arrivals;
    arrivals->usual = usual_beside(census, arrivals->straggler);
    const int64_t own_transfer_ns = census->devices[arrivals->straggler].exposure.transfer_ns;
    const int64_t late_ns = arrivals->is_slow_stage ? census->times->items[arrivals->straggler].parts.compute_ns -
                                                          arrivals->usual.compute_ns
                                                    : census->devices[arrivals->straggler].delay_ns;
    for (uint32_t device = 0; device < census->scope->trace->device_count; device++) {
        struct exposure *exposure = &census->devices[device].exposure;
        int64_t *source_ns = arrivals->is_slow_stage ? &exposure->bubble_ns : &exposure->waiting_ns;
        exposure->straggler_ns = device == arrivals->straggler ? 0 : min_i64(late_ns, *source_ns);
        *source_ns -= exposure->straggler_ns;
        const struct device_arrivals *own = &census->devices[device];
        const int64_t hidden_ns = min_i64(late_ns, own->waiting_ns - own->startup_ns) - exposure->straggler_ns;
        const int64_t pushed_ns =
            arrivals->is_slow_stage ? 0 : max_i64(0, min_i64(hidden_ns, exposure->transfer_ns - own_transfer_ns));
        exposure->straggler_ns += pushed_ns;
        exposure->transfer_ns -= pushed_ns;
    }
}

static void exposure_add(struct exposure *sum, const struct exposure *part)
{
    sum->startup_ns += part->startup_ns;
    sum->straggler_ns += part->straggler_ns;
    sum->bubble_ns += part->bubble_ns;
    sum->waiting_ns += part->waiting_ns;
    sum->transfer_ns += part->transfer_ns;
    sum->unmatched_ns += part->unmatched_ns;
}

static const struct device_times *times_of_all_devices(struct arena *arena, const struct scope *scope)
{
    if (!scope->devices && !scope->ranks) {
        return measure_device_times(scope);
    }
    struct scope *wide = scope_copy(arena, scope);
    wide->devices = wide->ranks = NULL;
    return measure_device_times(wide);
}

static const void *compute_arrivals(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct census census = {
        .arena = arena,
        .scope = scope,
        .waits = measure_collective_waits(trace),
        .times = times_of_all_devices(arena, scope),
        .arrivals = {.most_often_last = NO_INDEX, .late_starter = NO_INDEX, .straggler = NO_INDEX},
        .devices = ARENA_ARRAY(arena, struct device_arrivals, trace->device_count),
        .chances = ARENA_ARRAY(arena, struct chance, trace->device_count),
    };
    for (uint32_t device = 0; device < trace->device_count; device++) {
        census.devices[device].worst = NO_INDEX;
        census.devices[device].parts = census.times->items[device].parts;
        census.devices[device].exposure = exposure_of(&census, device);
        census.chances[device].counted_until = RANGE_ALL.start;
    }
    const struct collective_matches *matches = measure_collectives(trace);
    for (size_t index = 0; index < matches->count; index++) {
        job_check_every(index);
        if (is_in_scope(scope, matches->items[index])) {
            add_match(&census, matches->items[index]);
        }
    }
    add_unmatched_waiting(&census);
    find_straggler(&census);
    if (census.arrivals.straggler != NO_INDEX) {
        blame_straggler(&census);
    }
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (scope_has_device(scope, device)) {
            exposure_add(&census.arrivals.exposure, &census.devices[device].exposure);
            census.arrivals.exposed_ns += max_i64(census.devices[device].parts.exposed_communication_ns, 0);
        }
    }
    census.arrivals.devices = census.devices;
    return memcpy(ARENA_NEW(arena, struct arrivals), &census.arrivals, sizeof(census.arrivals));
}

const struct arrivals *measure_arrivals(const struct scope *scope)
{
    return memo_get(scope->measures, compute_arrivals);
}
