/* Checks whether a replay ran a given captured graph, and pairs its kernels and copies with the graph's nodes. Private
 * to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_GRAPH_MATCH_H
#define KERNAV_FORMATS_BORROWING_GRAPH_MATCH_H

#include "formats/borrowing/captures.h"

struct graph_match {
    const struct captured_graph *graph;
    const struct origin *origins; /* NULL when the replay is not of this graph */
    size_t lost;                  /* nodes whose work the profiler lost */
    bool grids_differ;            /* the same kernels were launched for another size */
};

struct graph_match graph_match_of(struct arena *arena, const struct trace *trace, const struct replay *replay,
                                  const struct captured_graph *graph);

#endif
