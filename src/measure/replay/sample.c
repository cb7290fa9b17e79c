/* Chooses the steps to replay: all that set the pace if they are few, else a run of them that is like the whole. */
#include "measure/replay/graph.h"

#include "base/job.h"
#include "measure/steps.h"

enum {
    BUDGET = 30000,      /* in pieces of device work; a replay of that many takes a few milliseconds */
    SLICES_PER_WORK = 8, /* so many host slices cost as much */
    FEWEST_STEPS = 2,
    LEAD_IN_PARTS = 3, /* of the budget. Steps before the first that counts bring the launch queue to its new depth. */
};

struct chooser {
    const struct trace *trace;
    const struct step_times *steps;
    const struct step_time **paced; /* for each step of the trace; NULL unless it sets the pace */
};

static int64_t cost_of(const struct trace *trace, uint32_t index)
{
    const struct step *step = &trace->steps[index];
    const size_t inside = step->marker == NO_INDEX ? 0 : slice_subtree_end(trace, step->marker) - step->marker;
    return (int64_t)((1 + step->work.count + inside / SLICES_PER_WORK) * trace->rank_count);
}

/* From the first step that sets the pace to the last, on the rank that has most of them. */
static struct step_run paced_run(const struct step_times *steps)
{
    struct step_run best = {0};
    struct step_run run = {0};
    size_t most = 0;
    size_t count = 0;
    for (size_t time_at = 0; time_at < steps->list.count; time_at++) {
        const struct step_time *time = &steps->list.items[time_at];
        if (time->sets_pace) {
            count = count > 0 && steps->trace->steps[run.first].rank == time->step->rank ? count + 1 : 1;
            run = (struct step_run){count == 1 ? time->index : run.first, time->index + 1};
            best = count > most ? run : best;
            most = max_size(most, count);
        }
    }
    return best;
}

/* Of the runs that fill the budget, the one whose pace is nearest to that of all. */
static struct step_run typical_run(const struct chooser *chooser, struct step_run all)
{
    struct step_run best = all;
    double least_error = INFINITY;
    int64_t cost = 0;
    int64_t count = 0;
    double total_ns = 0;
    for (struct step_run run = {all.first, all.first}; run.end < all.end; run.first++) {
        job_check_every(run.first);
        for (; run.end < all.end && (cost < BUDGET || run.end - run.first < FEWEST_STEPS); run.end++) {
            cost += cost_of(chooser->trace, run.end);
            count += chooser->paced[run.end] != NULL;
            total_ns += chooser->paced[run.end] ? (double)chooser->paced[run.end]->time_ns : 0;
        }
        const double error =
            count ? fabs(total_ns / (double)count - (double)chooser->steps->pace_ns) : (double)INFINITY;
        best = error < least_error ? run : best;
        least_error = fmin(least_error, error);
        cost -= cost_of(chooser->trace, run.first);
        count -= chooser->paced[run.first] != NULL;
        total_ns -= chooser->paced[run.first] ? (double)chooser->paced[run.first]->time_ns : 0;
    }
    return best;
}

static uint32_t lead_in(const struct trace *trace, uint32_t first)
{
    const struct step_window *windows = measure_step_windows(trace);
    for (int64_t cost = 0; cost < BUDGET / LEAD_IN_PARTS && !windows[first].first && !windows[first - 1].cut;) {
        cost += cost_of(trace, --first);
    }
    return first;
}

/* Each kind of step keeps the share of the pace that it has among all steps. */
static void weigh(struct arena *arena, const struct chooser *chooser, const struct sample *sample)
{
    const struct step_times *steps = chooser->steps;
    double *sampled_ns = ARENA_ARRAY(arena, double, steps->kinds.count);
    for (uint32_t index = 0; index < chooser->trace->step_count; index++) {
        if (sample->weights[index] > 0) {
            sampled_ns[chooser->paced[index]->kind] += (double)chooser->paced[index]->time_ns + 1;
        }
    }
    for (uint32_t index = 0; index < chooser->trace->step_count; index++) {
        if (sample->weights[index] > 0) {
            const uint32_t kind = chooser->paced[index]->kind;
            sample->weights[index] =
                ((double)steps->kinds.items[kind].total_ns + (double)steps->kinds.items[kind].count) / sampled_ns[kind];
        }
    }
}

struct sample sample_steps(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    const struct chooser chooser = {trace, measure_steps(scope),
                                    ARENA_ARRAY(arena, const struct step_time *, trace->step_count)};
    for (size_t index = 0; index < chooser.steps->list.count; index++) {
        const struct step_time *time = &chooser.steps->list.items[index];
        chooser.paced[time->index] = time->sets_pace ? time : NULL;
    }
    const struct step_run all = paced_run(chooser.steps);
    const struct step_run chosen = typical_run(&chooser, all);
    const uint32_t first = lead_in(trace, chosen.first);
    const uint32_t reference = trace->steps[first].rank;
    const bool whole = chosen.first == all.first && chosen.end == all.end;
    const struct sample sample = {ARENA_ARRAY(arena, struct step_run, trace->rank_count),
                                  ARENA_ARRAY(arena, double, trace->step_count)};
    const struct step_window *windows = measure_step_windows(trace);
    for (uint32_t index = 0; index < trace->step_count; index++) {
        const struct step *step = &trace->steps[index];
        const bool counts = step->rank == reference ? index >= chosen.first && index < chosen.end
                                                    : step->number >= trace->steps[chosen.first].number &&
                                                          step->number <= trace->steps[chosen.end - 1].number;
        const bool leads_in = step->rank == reference ? index >= first && index < chosen.first
                                                      : step->number >= trace->steps[first].number &&
                                                            step->number < trace->steps[chosen.first].number;
        /* Another rank's outlier may be an ordinary step here. */
        sample.weights[index] = chooser.paced[index] && (counts || (whole && leads_in));
        struct step_run *run = &sample.runs[step->rank];
        if ((counts || leads_in) && (run->end > run->first || !windows[index].cut)) {
            *run = (struct step_run){run->end > run->first ? run->first : index, index + 1};
        }
    }
    weigh(arena, &chooser, &sample);
    return sample;
}
