#include "measure/step_outliers.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/recurrence.h"

#include <stdlib.h>

enum {
    FEWEST_PEERS = 3,
    EXCESS_PERCENT = 20,
    /* So few steps show no rhythm and little of their scatter, so only a gross stall without a known cause counts. */
    FEWEST_PEERS_EXCESS_PERCENT = 200,
    MEDIAN_DEVIATIONS = 5,
};

static int compare_peer_groups(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct step_time *a = *(struct step_time *const *)first;
    const struct step_time *b = *(struct step_time *const *)second;
    return a->step->rank != b->step->rank ? COMPARE_VALUES(a->step->rank, b->step->rank)
                                          : COMPARE_VALUES(a->kind, b->kind);
}

/* Equal for steps that run the same set of kernels. */
static uint64_t kernel_set_key(struct arena *scratch, const struct trace *trace, const struct step *step)
{
    struct map seen = {.arena = scratch};
    uint64_t key = 0;
    for (size_t index = 0; index < step->work.count; index++) {
        job_check_every(index);
        const uint64_t name = slice_name(trace, step->work.items[index]);
        if (map_get(&seen, name) == NO_INDEX) {
            map_put(&seen, name, 0);
            key += map_mix(name * name + 1, name);
        }
    }
    map_release(&seen);
    return key;
}

/* Slow steps have one cause when they all run the same further kernels, or all wait for the data loader. */
static uint64_t cause_of(struct arena *scratch, const struct trace *trace, const struct step_time *time,
                         uint64_t typical_key)
{
    const uint64_t key = kernel_set_key(scratch, trace, time->step);
    const struct time_range since = {min_i64(time->window->range.start, step_range(time->step).start),
                                     time->window->range.end};
    const int64_t excess_ns = time->time_ns - time->typical->time_ns;
    return key != typical_key ? key : step_loading_cause(trace, time->step->rank, since, excess_ns / 2);
}

/* `peers` are the steps of one rank and kind, in their order. */
static void judge_peers(struct arena *scratch, const struct trace *trace, struct step_time *const *peers, size_t count)
{
    int64_t *values = ARENA_ARRAY(scratch, int64_t, count);
    for (size_t index = 0; index < count; index++) {
        values[index] = peers[index]->time_ns;
    }
    sort_integers(scratch, values, count);
    const int64_t typical_ns = values[count / 2];
    const struct step_time *typical = NULL;
    int64_t clock_error_ns = 0;
    for (size_t index = 0; index < count; index++) {
        typical = peers[index]->time_ns == typical_ns ? peers[index] : typical;
        values[index] = llabs(peers[index]->time_ns - typical_ns);
        clock_error_ns = max_i64(clock_error_ns, peers[index]->clock_error_ns);
    }
    const int64_t deviation_ns = sort_for_median(scratch, values, count);
    const int64_t noise_ns = saturating_add(saturating_multiply(deviation_ns, MEDIAN_DEVIATIONS), clock_error_ns);
    /* Of three steps, two must agree, apart from the wait that a first step lacks. */
    const bool has_majority =
        count > FEWEST_PEERS ||
        (count == FEWEST_PEERS && typical &&
         percent_of(deviation_ns - max_i64(0, typical->window->between_ns), typical_ns) < EXCESS_PERCENT);
    const bool comparable = has_majority && !step_phase_has_prompts(peers[0]->step->phase);
    const uint64_t typical_key = comparable && typical ? kernel_set_key(scratch, trace, typical->step) : 0;
    VECTOR(struct incident) slow = {0};
    for (size_t index = 0; index < count; index++) {
        const int64_t excess_ns = peers[index]->time_ns - typical_ns;
        peers[index]->typical = typical;
        const int32_t least_percent = count > FEWEST_PEERS ? EXCESS_PERCENT : FEWEST_PEERS_EXCESS_PERCENT;
        if (comparable && excess_ns > noise_ns && percent_of(excess_ns, typical_ns) >= least_percent) {
            const uint64_t cause = cause_of(scratch, trace, peers[index], typical_key);
            const struct step_window *window = peers[index]->window;
            const bool is_typical = (cause && count == FEWEST_PEERS) || window->recurring_ns >= excess_ns / 2;
            VECTOR_PUSH(scratch, &slow, (struct incident){index, excess_ns, cause, is_typical});
        }
    }
    recurrence_mark(scratch, slow.items, slow.count, count);
    for (size_t index = 0; index < slow.count; index++) {
        peers[slow.items[index].position]->outlier = !slow.items[index].recurs;
    }
}

void step_outliers_mark(struct arena *scratch, struct step_times *steps)
{
    VECTOR(struct step_time *) order = {0};
    for (size_t index = 0; index < steps->list.count; index++) {
        if (!steps->list.items[index].window->cut) {
            VECTOR_PUSH(scratch, &order, &steps->list.items[index]);
        }
    }
    sort_items(scratch, order.items, order.count, sizeof(*order.items), compare_peer_groups, NULL);
    struct arena *arena = arena_create(scratch);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && compare_peer_groups(&order.items[first], &order.items[end], NULL) == 0) {
            end++;
        }
        judge_peers(arena, steps->trace, order.items + first, end - first);
        arena_clear(arena);
    }
}
