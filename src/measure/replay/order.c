/* Orders the nodes so that each comes after its sources. Clocks that contradict each other can close a circle; it is
 * opened at its earliest node, whose edges from the rest of the circle lead back in time. */
#include "measure/replay/graph.h"

#include "base/job.h"
#include "base/sort.h"

struct ordering {
    struct graph *graph;
    uint32_t *places; /* for each node, its place in the order; NO_INDEX until it has one */
    uint32_t count;
};

static void place(struct ordering *ordering, uint32_t node)
{
    ordering->places[node] = ordering->count;
    ordering->graph->order[ordering->count++] = node;
}

/* Turns counts into starts. The count of each is in the place after its own. */
static void accumulate(uint32_t *starts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        starts[index + 1] += starts[index];
    }
}

static const uint32_t *nodes_by_time(const struct graph *graph, struct arena *scratch)
{
    int64_t *times = ARENA_ARRAY(scratch, int64_t, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        times[node] = graph->nodes.items[node].time;
    }
    return sort_order(scratch, times, graph->nodes.count);
}

static void find_order(struct ordering *ordering, struct arena *scratch)
{
    const struct graph *graph = ordering->graph;
    const size_t count = graph->nodes.count;
    uint32_t *unplaced_sources = ARENA_ARRAY(scratch, uint32_t, count);
    uint32_t *firsts = ARENA_ARRAY(scratch, uint32_t, count + 2);
    uint32_t *followers = ARENA_ARRAY(scratch, uint32_t, graph->edges.count);
    for (size_t index = 0; index < graph->edges.count; index++) {
        unplaced_sources[graph->edges.items[index].to]++;
        firsts[graph->edges.items[index].from + 2]++;
    }
    accumulate(firsts, count + 1);
    for (size_t index = 0; index < graph->edges.count; index++) {
        followers[firsts[graph->edges.items[index].from + 1]++] = graph->edges.items[index].to;
    }
    for (uint32_t node = 0; node < count; node++) {
        ordering->places[node] = NO_INDEX;
        if (unplaced_sources[node] == 0) {
            place(ordering, node);
        }
    }
    const uint32_t *earliest = NULL;
    for (uint32_t done = 0; done < count; done++) {
        job_check_every(done);
        if (done == ordering->count) {
            earliest = earliest ? earliest : nodes_by_time(graph, scratch);
            while (ordering->places[*earliest] != NO_INDEX) {
                earliest++;
            }
            place(ordering, *earliest);
        }
        for (uint32_t at = firsts[graph->order[done]]; at < firsts[graph->order[done] + 1]; at++) {
            if (--unplaced_sources[followers[at]] == 0 && ordering->places[followers[at]] == NO_INDEX) {
                place(ordering, followers[at]);
            }
        }
    }
}

/* Where a node's cause is not in the graph, the edge that came closest takes its place. */
static void put_cause_first(struct edge *edges, size_t count)
{
    size_t closest = 0;
    for (size_t index = 1; index < count; index++) {
        closest = edges[index].slack_ns < edges[closest].slack_ns ? index : closest;
    }
    struct edge cause = edges[closest];
    cause.lag_ns += cause.slack_ns;
    cause.unexplained_ns += cause.slack_ns;
    cause.slack_ns = 0;
    edges[closest] = edges[0];
    edges[0] = cause;
}

/* By `to`, and in place, as the edges are the largest part of a graph. Each of first_edges moves on to the next. */
static void sort_edges(struct graph *graph, struct arena *scratch)
{
    struct edge *edges = graph->edges.items;
    uint32_t *places = ARENA_ARRAY(scratch, uint32_t, graph->edges.count);
    for (size_t index = 0; index < graph->edges.count; index++) {
        places[index] = graph->first_edges[edges[index].to + 1]++;
    }
    for (uint32_t index = 0; index < graph->edges.count; index++) {
        job_check_every(index);
        for (uint32_t place = places[index]; place != index; place = places[index]) {
            const struct edge displaced = edges[place];
            edges[place] = edges[index];
            edges[index] = displaced;
            places[index] = places[place];
            places[place] = place;
        }
    }
}

void graph_put_in_order(struct graph *graph, struct arena *scratch)
{
    const size_t count = graph->nodes.count;
    struct ordering ordering = {graph, ARENA_ARRAY(scratch, uint32_t, count)};
    graph->order = ARENA_ARRAY(graph->arena, uint32_t, count);
    struct arena *counts = arena_create(scratch);
    find_order(&ordering, counts);
    arena_destroy(counts);

    uint32_t *firsts = graph->first_edges = ARENA_ARRAY(graph->arena, uint32_t, count + 2);
    size_t kept = 0;
    for (size_t index = 0; index < graph->edges.count; index++) {
        const struct edge edge = graph->edges.items[index];
        if (ordering.places[edge.from] < ordering.places[edge.to]) {
            graph->edges.items[kept++] = edge;
            firsts[edge.to + 2]++;
        }
    }
    accumulate(firsts, count + 1);
    graph->edges.count = kept;
    sort_edges(graph, scratch);
    for (uint32_t node = 0; node < count; node++) {
        if (firsts[node + 1] > firsts[node]) {
            put_cause_first(graph->edges.items + firsts[node], firsts[node + 1] - firsts[node]);
        }
    }
}
