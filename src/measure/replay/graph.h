/* The dependency graph that a replay goes through. Private to measure/replay/.
 *
 * A node is a moment, such as the start of a kernel. Each edge into a node has a source and a lag, and the node's time
 * is the latest of the source times plus their lags. A replay computes only how far each node moves from its measured
 * time, so without a change no node moves. */
#ifndef KERNAV_MEASURE_REPLAY_GRAPH_H
#define KERNAV_MEASURE_REPLAY_GRAPH_H

#include "measure/replay.h"
#include "measure/waits/model.h"

/* The node that stands for all that happened before the replayed steps, and so never moves. */
enum { THE_PAST = 0 };

enum node_kind {
    NODE_BOUND,      /* of a window */
    NODE_WORK_START, /* the node after it is its end, and so for a call */
    NODE_WORK_END,
    NODE_ARRIVAL, /* all devices have started a collective */
    NODE_CALL_START,
    NODE_CALL_END,
    NODE_MARK, /* a moment on a host thread */
};

struct node {
    int64_t time;     /* as measured */
    uint32_t subject; /* its work, or for an arrival that which started last; its call; or NO_INDEX */
    uint32_t track;   /* or NO_INDEX */
    uint8_t kind;     /* enum node_kind */
    bool runs_alone;  /* no other thread of its process has a node in the host time before it */
};

enum edge_kind {
    EDGE_ORDER,
    EDGE_RUN,     /* work's duration, or a collective's transfer */
    EDGE_ARRIVAL, /* from one device's start of a collective */
    EDGE_LAUNCH,
    EDGE_QUEUED,
    EDGE_HOST,    /* the host's own time, which begins at the source */
    EDGE_IN_CALL, /* the same, from the start of a call to work that starts inside it */
    EDGE_RETURN,  /* from work to the end of a call that waits for it */
};

struct edge {
    uint32_t from;
    uint32_t to;
    enum edge_kind kind;
    int64_t lag_ns;
    int64_t slack_ns;       /* how much earlier than its node the edge was done; 0 for the node's first */
    int64_t unexplained_ns; /* part of the lag */
};

/* One of the steps whose mean is the step time. Its starts and ends are indexes of nodes. */
struct window {
    uint32_t start;
    uint32_t end;
    uint32_t host_start; /* the same step as the host sees it; NO_INDEX where it is not known */
    uint32_t host_end;
    int64_t host_held_ns; /* how long the host waited there for work that is not replayed */
    uint32_t rank;
    double weight; /* the weighted sum of the measured lengths is 1 */
};

struct graph {
    struct replay_basis basis;
    const struct waits *waits;
    struct arena *arena;
    VECTOR(struct node) nodes;
    VECTOR(struct edge) edges;      /* by `to`, once the graph is ordered */
    VECTOR(struct window) windows;  /* by rank, then by start */
    uint32_t *first_edges;          /* for each node, and one more */
    uint32_t *order;                /* every node after its sources */
    uint32_t *node_of_work;         /* its start; THE_PAST for work that is not replayed */
    struct time_range *host_ranges; /* for each process, from its first node to its last */
    uint32_t rank_count;            /* of those that have windows */
};

const struct graph *graph_of(const struct scope *scope);

static inline bool edge_is_on_host(const struct edge *edge)
{
    return edge->kind >= EDGE_HOST;
}

/* For an edge that is on the host, returns the stretch of measured time that its lag stands for. */
static inline struct time_range edge_host_range(const struct graph *graph, const struct edge *edge)
{
    const int64_t end = graph->nodes.items[edge->to].time - (edge->kind == EDGE_RETURN ? 0 : edge->slack_ns);
    return (struct time_range){end - max_i64(0, edge->lag_ns), end};
}

static inline slice_id edge_launch_call(const struct graph *graph, const struct edge *edge)
{
    return graph->waits->calls.items[graph->waits->works.items[graph->nodes.items[edge->to].subject].call].slice;
}

/* Returns the thread of an edge that is on the host. */
static inline uint32_t edge_host_track(const struct graph *graph, const struct edge *edge)
{
    return edge->kind == EDGE_IN_CALL ? slice_track(graph->waits->trace, edge_launch_call(graph, edge))
                                      : graph->nodes.items[edge->to].track;
}

/* sample.c */

/* The steps of one rank that are replayed: those from `first` up to `end`, which index trace->steps. */
struct step_run {
    uint32_t first;
    uint32_t end;
};

struct sample {
    struct step_run *runs; /* for each rank */
    double *weights;       /* for each step; 0 for one that only leads up to those that count */
};

struct sample sample_steps(struct arena *arena, const struct scope *scope);

/* Building */

/* The part of a rank that is replayed. */
struct rank_part {
    struct time_range launches; /* when its calls begin */
    struct time_range unlinked; /* when work whose launch is not recorded runs */
};

struct construction {
    struct graph *graph;
    const struct scope *scope;
    struct arena *scratch;
    struct sample sample;    /* with steps */
    struct rank_part *parts; /* for each rank */
    struct time_range clip;  /* no node lies outside it; RANGE_ALL with steps */
    uint32_t *node_of_call;  /* its start; THE_PAST for a call that is not replayed */
};

uint32_t graph_add_node(struct construction *site, enum node_kind kind, int64_t time, uint32_t subject, uint32_t track);

/* Adds an edge, and shortens its lag if that would end after the target node. `met_ns` is used only for an edge from
 * THE_PAST. */
void graph_add_edge(struct construction *site, struct edge edge, int64_t met_ns);

/* windows.c. windows_find_parts chooses the part of each rank to replay. Call windows_add after the nodes of work and
 * calls have been added. */
void windows_find_parts(struct construction *site);
void windows_add(struct construction *site);

/* Notes that a call waited for work from before the replayed steps. */
void windows_note_held(struct construction *site, uint32_t rank, struct time_range held);

/* host_chain.c */
void host_add_calls(struct construction *site);
void host_link_nodes(struct construction *site);

/* graph.c */
void graph_add_conditions(struct construction *site, uint32_t node, const struct conditions *conditions);

/* order.c */
void graph_put_in_order(struct graph *graph, struct arena *scratch);

#endif
