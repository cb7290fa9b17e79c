/* One replay of a graph. Private to measure/replay/. */
#ifndef KERNAV_MEASURE_REPLAY_RUN_H
#define KERNAV_MEASURE_REPLAY_RUN_H

#include "measure/replay/graph.h"
#include "measure/replay/warp.h"

struct replay {
    const struct graph *graph;
    struct arena *arena;

    /* The changes */
    double *factors;        /* for each node, of the EDGE_RUN that leaves it */
    uint32_t *changed_by;   /* for each node, the number of the last change that set its factor */
    uint32_t change_count;  /* so far */
    struct warp *host_time; /* for each process */
    struct warp *released;  /* likewise, with a factor of 0 where calls do not wait */
    bool *on_time;          /* for each rank */
    bool *goes_alone;       /* for each node: it is the end of a collective that waits for no other device */
    double launch_factor;
    double queued_factor;
    bool lengthens; /* some change makes something take longer */
    bool shortens;

    /* What comes of them */
    double *shifts;     /* for each node, how much later than measured it comes */
    uint32_t *deciders; /* for each node, the edge that decides that; or NO_INDEX */
    /* A loop cannot be faster than its host, though its steps may end faster while the device works off a queue.
     * Where that is so, the windows are those of the host. */
    bool by_host;
    int64_t step_ns;
};

/* changes.c */
struct replay replay_create(struct arena *arena, const struct graph *graph);

/* Returns what replay_reach does. */
size_t replay_apply(struct replay *replay, const struct change *change);

/* Whether it is the end of a call that no longer waits. */
bool replay_releases(const struct replay *replay, uint32_t node);

/* run.c */
struct replay replay_run(struct arena *arena, const struct graph *graph, struct change_list changes);

/* How much longer an edge's lag gets; -INFINITY for an edge that is gone. */
double replay_gain(const struct replay *replay, const struct edge *edge);

bool replay_counts(const struct replay *replay, const struct window *window);

static inline double replay_time(const struct replay *replay, uint32_t node)
{
    return (double)replay->graph->nodes.items[node].time + replay->shifts[node];
}

#endif
