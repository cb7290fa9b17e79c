/* Works out how far each node moves, and the step time that comes of it. */
#include "measure/replay/run.h"

#include "base/job.h"

/* Where the host's pace and the device's differ by less, the steps' own ends tell more. */
static const double SAME_PACE = 1e-6;

static double host_gain(const struct replay *replay, const struct edge *edge)
{
    const struct graph *graph = replay->graph;
    const struct warp *warp = &replay->host_time[graph->waits->trace->tracks[edge_host_track(graph, edge)].group];
    struct time_range range = edge_host_range(graph, edge);
    if (!replay_releases(replay, edge->to)) {
        return warp_gain(warp, range);
    }
    if (edge->kind == EDGE_RETURN) {
        return -INFINITY;
    }
    struct conditions conditions;
    conditions_of_call(graph->waits, graph->nodes.items[edge->to].subject, &conditions);
    range.end = min_i64(range.end, range.start + conditions.own_ns);
    return (double)(range_length(range) - edge->lag_ns) + warp_gain(warp, range);
}

double replay_gain(const struct replay *replay, const struct edge *edge)
{
    const struct graph *graph = replay->graph;
    const double explained = (double)max_i64(0, edge->lag_ns - edge->unexplained_ns);
    switch (edge->kind) {
    case EDGE_ORDER:
        return 0;
    case EDGE_RUN:
        return (replay->factors[edge->from] - 1) * explained;
    case EDGE_ARRIVAL:
        return replay->on_time[graph->waits->trace->tracks[graph->nodes.items[edge->from].track].rank] ? -INFINITY : 0;
    case EDGE_LAUNCH:
        return (replay->launch_factor - 1) * explained;
    case EDGE_QUEUED:
        return (replay->queued_factor - 1) * explained;
    default:
        return host_gain(replay, edge);
    }
}

static void move_node(struct replay *replay, uint32_t node)
{
    const struct graph *graph = replay->graph;
    double latest = -INFINITY;
    uint32_t decider = NO_INDEX;
    for (uint32_t index = graph->first_edges[node]; index < graph->first_edges[node + 1]; index++) {
        const struct edge *edge = &graph->edges.items[index];
        /* The node before the end of work is its start. */
        const double source = replay->goes_alone[node]
                                  ? replay_time(replay, node - 1) - (double)graph->nodes.items[edge->from].time
                                  : replay->shifts[edge->from];
        const double shift = source + replay_gain(replay, edge) - (double)edge->slack_ns;
        if (shift > latest) {
            latest = shift;
            decider = index;
        }
    }
    /* A collective among devices of the rank that is on time still waits for them. */
    if (decider == NO_INDEX && graph->first_edges[node + 1] > graph->first_edges[node]) {
        decider = graph->first_edges[node];
        latest = replay->shifts[graph->edges.items[decider].from];
    }
    replay->shifts[node] = decider == NO_INDEX ? 0 : latest;
    replay->deciders[node] = decider;
}

bool replay_counts(const struct replay *replay, const struct window *window)
{
    return replay->graph->rank_count == 1 || !replay->on_time[window->rank];
}

static int64_t length_of(const struct graph *graph, uint32_t start, uint32_t end)
{
    return graph->nodes.items[end].time - graph->nodes.items[start].time;
}

static void measure_windows(struct replay *replay)
{
    const struct graph *graph = replay->graph;
    double measured = 0;
    double gain = 0;
    double host_measured = 0;
    double host_gained = 0;
    bool knows_host = true;
    for (size_t window_at = 0; window_at < graph->windows.count; window_at++) {
        const struct window *window = &graph->windows.items[window_at];
        if (!replay_counts(replay, window)) {
            continue;
        }
        measured += window->weight * (double)length_of(graph, window->start, window->end);
        gain += window->weight * (replay->shifts[window->end] - replay->shifts[window->start]);
        knows_host = knows_host && window->host_start != NO_INDEX && window->host_end != NO_INDEX;
        if (knows_host) {
            host_measured += window->weight *
                             (double)(length_of(graph, window->host_start, window->host_end) - window->host_held_ns);
            host_gained += window->weight * (replay->shifts[window->host_end] - replay->shifts[window->host_start]);
        }
    }
    /* What the host took beyond the measured pace came out of its lead, and is no reason to predict a slower step. */
    const double host_gain = host_gained + fmin(0, host_measured - measured);
    replay->by_host = knows_host && host_gain > gain + SAME_PACE * measured;
    double change = measured > 0 ? (replay->by_host ? host_gain : gain) / measured : 0;
    /* Over few steps, the start of the first can move further than the end of the last. A loop would even that out. */
    change = (change > 0 && !replay->lengthens) || (change < 0 && !replay->shortens) ? 0 : change;
    const int64_t step_ns = graph->basis.step_ns;
    /* Many large factors can overflow. */
    replay->step_ns =
        isnan(change) ? INT64_MAX : max_i64(0, saturating_add(step_ns, round_to_i64(change * (double)step_ns)));
}

struct replay replay_run(struct arena *arena, const struct graph *graph, struct change_list changes)
{
    struct replay replay = replay_create(arena, graph);
    for (size_t index = 0; index < changes.count; index++) {
        replay_apply(&replay, &changes.items[index]);
    }
    replay.shifts = ARENA_ARRAY(arena, double, graph->nodes.count);
    replay.deciders = ARENA_ARRAY(arena, uint32_t, graph->nodes.count);
    for (size_t position = 0; position < graph->nodes.count; position++) {
        job_check_every(position);
        move_node(&replay, graph->order[position]);
    }
    measure_windows(&replay);
    return replay;
}

int64_t replay_step_ns(struct arena *scratch, const struct scope *scope, struct change_list changes)
{
    const struct graph *graph = graph_of(scope);
    if (graph->basis.step_ns == UNKNOWN) {
        return UNKNOWN;
    }
    const struct replay replay = replay_run(arena_create(scratch), graph, changes);
    arena_destroy(replay.arena);
    return replay.step_ns;
}

int64_t replay_saving_ns(struct arena *scratch, const struct scope *scope, const struct change *change)
{
    const int64_t step_ns = replay_step_ns(scratch, scope, (struct change_list){change, 1});
    return step_ns == UNKNOWN ? UNKNOWN : graph_of(scope)->basis.step_ns - step_ns;
}
