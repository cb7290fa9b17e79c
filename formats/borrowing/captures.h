/* Finds the graphs that were captured while a donor was being recorded. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_CAPTURES_H
#define KERNAV_FORMATS_BORROWING_CAPTURES_H

#include "formats/borrowing/replays.h"

/* A launch, copy or fill call that was made during a capture. It became a node of the graph, and ran nothing then. */
struct graph_node {
    slice_id call;
    slice_id op;    /* the innermost around it, or NO_INDEX */
    string_id name; /* of its kernel, among the strings of the trace that borrows; NO_INDEX when that has no such name,
                     * and 0 when the call does not say */
};

struct captured_graph {
    const struct donor *donor;
    int64_t rank; /* its number */
    int64_t since;
    int64_t batch_size; /* or UNKNOWN */
    const struct graph_node *nodes;
    size_t node_count;
};

typedef VECTOR(struct captured_graph) graph_vector;

/* Adds the donor's graphs in the order of their capture. `trace` is the one that borrows. */
void captures_add(struct arena *arena, const struct trace *trace, const struct donor *donor, graph_vector *graphs);

#endif
