/* Assigns each piece of a replay's graph to a row of the critical path's table. Private to measure/replay/. */
#ifndef KERNAV_MEASURE_REPLAY_LABELS_H
#define KERNAV_MEASURE_REPLAY_LABELS_H

#include "measure/critical_path.h"
#include "measure/replay/graph.h"

/* The rows that have no name come first. */
enum { ROW_HOST_CODE, ROW_LAUNCH_DELAY, ROW_QUEUED_DELAY, ROW_UNEXPLAINED, ROW_LATE_START, NAMELESS_ROW_COUNT };

struct label {
    enum path_subject subject;
    enum path_part part;
    const char *name;
    uint32_t alike_count;
    double share; /* of a step that all its time makes up, on the device or in the process that has most */
    bool is_profiler;
};

/* A part of an edge's host time. It lasts until the next one starts, or the edge's time ends. */
struct host_piece {
    int64_t start;
    uint32_t row;
    slice_id slice; /* or NO_INDEX */
};

struct labels {
    VECTOR(struct label) rows;
    uint32_t *row_of_node; /* for the start of work */
    VECTOR(struct host_piece) pieces;
    uint32_t *first_pieces; /* for each edge, and one more */
};

/* Only for a scope that has something to replay. */
const struct labels *labels_of(const struct scope *scope);

/* Returns the time of a piece, not counting the unexplained time at the end of its edge. */
static inline struct time_range host_piece_range(const struct graph *graph, const struct labels *labels, uint32_t edge,
                                                 uint32_t piece)
{
    const int64_t end = edge_host_range(graph, &graph->edges.items[edge]).end - graph->edges.items[edge].unexplained_ns;
    const bool is_last = piece + 1 == labels->first_pieces[edge + 1];
    return (struct time_range){labels->pieces.items[piece].start,
                               is_last ? end : min_i64(end, labels->pieces.items[piece + 1].start)};
}

/* Returns whether the host really spent an edge's time in the recording. Most edges that return from a wait were not
 * the deciding ones, and exist only in case a change makes them so. */
static inline bool edge_was_spent(const struct edge *edge)
{
    return edge->kind == EDGE_HOST || edge->slack_ns == 0;
}

#endif
