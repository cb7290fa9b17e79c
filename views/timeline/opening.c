#include "views/timeline/opening.h"

#include "base/job.h"
#include "measure/steps.h"

#include <stdlib.h>

/* A rank's first and last step may hold the profiler's start or stop, so any other comes before them. */
static bool is_more_typical(const struct step_time *time, const struct step_time *other)
{
    return time->at_edge != other->at_edge
               ? other->at_edge
               : llabs(time->time_ns - time->typical->time_ns) < llabs(other->time_ns - other->typical->time_ns);
}

static const struct step_time *typical_step(const struct scope *scope)
{
    const struct step_times *steps = measure_steps(scope);
    const struct step_kind *kinds = steps->kinds.items;
    const struct step_time *best = NULL;
    for (size_t at = 0; at < steps->list.count; at++) {
        const struct step_time *time = &steps->list.items[at];
        if (time->sets_pace && time->typical &&
            (!best || kinds[time->kind].total_ns > kinds[best->kind].total_ns ||
             (time->kind == best->kind && time->step->rank == best->step->rank && is_more_typical(time, best)))) {
            best = time;
        }
    }
    return best;
}

/* The step with the wait before it. Its launches are left out where the host runs several steps ahead. */
static struct time_range range_of_step(const struct step_time *time)
{
    enum { MOST_STEPS_SHOWN = 2 };
    const struct time_range whole = range_cover(step_range(time->step), time->window->range);
    return range_length(whole) / MOST_STEPS_SHOWN > time->time_ns ? time->window->range : whole;
}

/* The kernels' stretch, where they are less than half of the recording. */
static struct time_range range_of_kernels(const struct trace *trace)
{
    struct time_range range = {INT64_MAX, INT64_MIN};
    for (size_t at = 0; at < trace->kernels.count; at++) {
        job_check_every(at);
        range = range_cover(range, slice_range(trace, trace->kernels.items[at]));
    }
    return range_length(range) && range_length(range) < range_length(trace->activity) / 2 ? range : RANGE_ALL;
}

/* The step's own work comes first. A collective comes last, since it mostly waits. */
static int32_t worth_of(const struct trace *trace, slice_id kernel, const struct step_time *time)
{
    const bool is_own = time && slice_step(trace, kernel) == time->index;
    const bool of_rank = slice_rank(trace, kernel) == (time ? time->step->rank : 0);
    return 4 * of_rank + 2 * is_own + (slice_class(trace, kernel) != CLASS_COLLECTIVE);
}

struct opening opening_find(const struct scope *scope, struct time_range stretch)
{
    const struct trace *trace = scope->trace;
    const struct step_time *time = range_is_all(stretch) ? typical_step(scope) : NULL;
    struct opening opening = {time                    ? range_of_step(time)
                              : range_is_all(stretch) ? range_of_kernels(trace)
                                                      : stretch,
                              NO_INDEX};
    int32_t best_worth = -1;
    int64_t best_ns = 0;
    for (size_t at = 0; at < trace->kernels.count; at++) {
        job_check_every(at);
        const slice_id kernel = trace->kernels.items[at];
        if (range_holds_some(opening.range, slice_range(trace, kernel)) && scope_has(scope, kernel)) {
            const int32_t worth = worth_of(trace, kernel, time);
            const int64_t ns = range_length(range_intersect(opening.range, slice_range(trace, kernel)));
            if (worth > best_worth || (worth == best_worth && ns > best_ns)) {
                opening.slice = kernel;
                best_worth = worth;
                best_ns = ns;
            }
        }
    }
    return opening;
}
