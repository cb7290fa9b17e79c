#include "measure/replay/graph.h"

#include "base/job.h"
#include "measure/device_time.h"
#include "measure/steps.h"

uint32_t graph_add_node(struct construction *site, enum node_kind kind, int64_t time, uint32_t subject, uint32_t track)
{
    struct graph *graph = site->graph;
    VECTOR_PUSH(graph->arena, &graph->nodes,
                (struct node){clamp_i64(time, site->clip.start, site->clip.end), subject, track, (uint8_t)kind});
    return (uint32_t)graph->nodes.count - 1;
}

void graph_add_edge(struct construction *site, struct edge edge, int64_t met_ns)
{
    struct graph *graph = site->graph;
    const int64_t measured_ns =
        graph->nodes.items[edge.to].time - (edge.from == THE_PAST ? met_ns : graph->nodes.items[edge.from].time);
    edge.lag_ns = min_i64(edge.lag_ns, measured_ns);
    edge.slack_ns = measured_ns - edge.lag_ns;
    edge.unexplained_ns = clamp_i64(edge.unexplained_ns, 0, edge.lag_ns);
    VECTOR_PUSH(graph->arena, &graph->edges, edge);
}

static const struct rank_part *part_of(const struct construction *site, const struct work *work)
{
    return &site->parts[slice_rank(site->scope->trace, work->slice)];
}

/* Work that was launched after the replayed steps would hold them where they were measured. */
static bool comes_later(const struct construction *site, const struct work *work)
{
    const struct waits *waits = site->graph->waits;
    return work->call == NO_INDEX ? work_start(waits, work) >= part_of(site, work)->unlinked.end
                                  : work_launch_time(waits, work) >= part_of(site, work)->launches.end;
}

void graph_add_conditions(struct construction *site, uint32_t node, const struct conditions *conditions)
{
    const struct graph *graph = site->graph;
    for (size_t condition_at = 0; condition_at < conditions->count; condition_at++) {
        const struct condition *condition = &conditions->items[condition_at];
        struct edge edge = {THE_PAST, node, .lag_ns = condition->lag_ns, .unexplained_ns = condition->unexplained_ns};
        if (condition->kind == WAIT_LAUNCH) {
            const uint32_t call = site->node_of_call[condition->source];
            edge.from = call == THE_PAST ? THE_PAST : call + !condition->inside_call;
            edge.kind = condition->inside_call ? EDGE_IN_CALL : EDGE_LAUNCH;
        } else {
            const uint32_t work = graph->node_of_work[condition->source];
            if (work == THE_PAST && comes_later(site, &graph->waits->works.items[condition->source])) {
                continue;
            }
            edge.from = work == THE_PAST ? THE_PAST : work + 1;
            edge.kind = graph->nodes.items[node].kind == NODE_CALL_END ? EDGE_RETURN : EDGE_QUEUED;
        }
        graph_add_edge(site, edge, condition->met_ns);
    }
}

static bool is_replayed(const struct construction *site, const struct work *work)
{
    const struct trace *trace = site->scope->trace;
    const struct waits *waits = site->graph->waits;
    if (!site->graph->basis.of_steps) {
        return range_holds_some(site->clip, work_range(waits, work));
    }
    if (work->call != NO_INDEX) {
        return site->node_of_call[work->call] != THE_PAST;
    }
    const struct time_range unlinked = part_of(site, work)->unlinked;
    const uint32_t step = slice_step(trace, work->slice);
    const struct step_run run = site->sample.runs[slice_rank(trace, work->slice)];
    return step != NO_INDEX ? step >= run.first && step < run.end
                            : work_end(waits, work) > unlinked.start && work_start(waits, work) < unlinked.end;
}

static void add_work(struct construction *site)
{
    const struct waits *waits = site->graph->waits;
    for (uint32_t index = 0; index < waits->works.count; index++) {
        job_check_every(index);
        const struct work *work = &waits->works.items[index];
        if (is_replayed(site, work)) {
            const uint32_t track = slice_track(waits->trace, work->slice);
            site->graph->node_of_work[index] =
                graph_add_node(site, NODE_WORK_START, work_start(waits, work), index, track);
            graph_add_node(site, NODE_WORK_END, work_end(waits, work), index, track);
        }
    }
}

/* A collective's transfer runs from its last device's start. A device that is done before then, as the root of a
 * broadcast may be, has waited for nobody. */
static uint32_t transfer_start(struct construction *site, uint32_t *arrivals, uint32_t start)
{
    struct graph *graph = site->graph;
    const struct waits *waits = graph->waits;
    const struct work *work = &waits->works.items[graph->nodes.items[start].subject];
    const uint32_t match = map_get(&waits->match_of_work, graph->nodes.items[start].subject);
    if (match == NO_INDEX) {
        graph->basis.has_lone_collectives |= breakdown_part_of(waits->trace, work->slice) == WORK_COMMUNICATION;
        return start;
    }
    const uint32_t last = waits->last_arrivals[match];
    uint32_t *arrival = &arrivals[match];
    if (*arrival == THE_PAST) {
        *arrival = graph_add_node(site, NODE_ARRIVAL, work_start(waits, &waits->works.items[last]), last, NO_INDEX);
    }
    graph->basis.has_matched_collectives = true;
    graph_add_edge(site, (struct edge){start, *arrival, EDGE_ARRIVAL}, 0);
    return work_end(waits, work) > work_start(waits, &waits->works.items[last]) ? *arrival : start;
}

/* Work that was held up for no known reason, and whose launch is not recorded, moves with whatever its rank ran last.
 * Else a stream that is seldom used would keep its long gaps, and hold every step to its measured length. */
static void follow_other_streams(const struct waits *waits, const struct work *work, struct conditions *conditions)
{
    struct condition *cause = &conditions->items[0];
    if (work->call != NO_INDEX || conditions->count == MOST_CONDITIONS ||
        (conditions->count > 0 && cause->unexplained_ns == 0)) {
        return;
    }
    const uint32_t rank = slice_rank(waits->trace, work->slice);
    const size_t end = waits_ended_by(waits, rank, work_start(waits, work) - 1);
    if (end == waits->first_of_rank[rank]) {
        return;
    }
    const uint32_t last = waits->works_by_end[end - 1];
    const int64_t met_ns = work_end(waits, &waits->works.items[last]);
    if (conditions->count == 0 || met_ns > cause->met_ns) {
        if (conditions->count > 0) {
            cause->lag_ns -= cause->unexplained_ns;
            cause->unexplained_ns = 0;
        }
        const int64_t lag_ns = work_start(waits, work) - met_ns;
        conditions->items[conditions->count++] = (struct condition){WAIT_EVENT, last, .met_ns = met_ns, lag_ns, lag_ns};
    }
}

static void link_work(struct construction *site)
{
    const struct graph *graph = site->graph;
    uint32_t *arrivals = ARENA_ARRAY(site->scratch, uint32_t, graph->waits->collectives.count);
    struct conditions conditions;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        job_check_every(node);
        if (graph->nodes.items[node].kind == NODE_WORK_START) {
            const uint32_t work = graph->nodes.items[node].subject;
            if (work_start(graph->waits, &graph->waits->works.items[work]) >= site->clip.start) {
                conditions_of_work(graph->waits, work, &conditions);
                follow_other_streams(graph->waits, &graph->waits->works.items[work], &conditions);
                graph_add_conditions(site, node, &conditions);
            }
            graph_add_edge(site, (struct edge){transfer_start(site, arrivals, node), node + 1, EDGE_RUN, INT64_MAX}, 0);
        }
    }
}

static const void *compute_graph(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct trace *trace = scope->trace;
    struct graph *graph = ARENA_NEW(arena, struct graph);
    graph->basis.step_ns = UNKNOWN;
    if (trace->facts.timing != TIMING_RECORDED) {
        return graph;
    }
    const struct step_times *steps = measure_steps(scope);
    graph->arena = arena;
    graph->waits = measure_waits(trace);
    graph->basis.of_steps = steps->pace_ns != UNKNOWN;
    graph->node_of_work = ARENA_ARRAY(arena, uint32_t, graph->waits->works.count);
    graph->host_ranges = ARENA_ARRAY(arena, struct time_range, trace->group_count);
    for (uint32_t process = 0; process < trace->group_count; process++) {
        graph->host_ranges[process] = (struct time_range){INT64_MAX, INT64_MIN};
        graph->basis.lacks_host_waits |= graph->waits->processes[process].lacks_waits;
    }
    struct construction site = {graph, scope, arena_create(arena)};
    site.parts = ARENA_ARRAY(site.scratch, struct rank_part, trace->rank_count);
    site.node_of_call = ARENA_ARRAY(site.scratch, uint32_t, graph->waits->calls.count);
    windows_find_parts(&site);
    graph_add_node(&site, NODE_BOUND, 0, NO_INDEX, NO_INDEX);
    host_add_calls(&site);
    add_work(&site);
    windows_add(&site);
    host_link_nodes(&site);
    link_work(&site);
    graph_put_in_order(graph, site.scratch);
    arena_destroy(site.scratch);
    if (graph->windows.count > 0) {
        graph->basis.step_ns = graph->basis.of_steps ? steps->pace_ns : range_length(graph->basis.range);
        graph->basis.is_sample = graph->basis.step_count < steps->pace_step_count;
    }
    return graph;
}

const struct graph *graph_of(const struct scope *scope)
{
    return memo_get(scope->measures, compute_graph);
}

const struct replay_basis *measure_replay_basis(const struct scope *scope)
{
    return &graph_of(scope)->basis;
}
