/* The nodes of a call tree, top-down or bottom-up. The call tree and the flame graph both nest their time by it. */
#ifndef KERNAV_MEASURE_CALL_NODES_H
#define KERNAV_MEASURE_CALL_NODES_H

#include "measure/ownership.h"

enum call_nesting {
    NESTING_MODULES,     /* modules and ops */
    NESTING_FUNCTIONS,   /* those, and Python calls */
    NESTING_ANNOTATIONS, /* the program's own ranges, and ops */
    NESTING_ALL,         /* every host slice */
    NESTING_SCOPES,      /* the parts of the framework op that the profile names for each piece of device work */
};

struct call_node {
    const char *name;
    const char *stem; /* the name without the number that tells folded siblings apart */
    const char *kind; /* may be NULL */
    uint32_t parent;  /* an earlier node, or NO_INDEX */
    struct owned_time time;
    uint32_t instances;  /* the numbered modules or scopes that it folds; else 0 */
    uint32_t siblings;   /* how many of those one parent has */
    bool is_placeholder; /* it stands in for the callers of work that has none */
    bool is_backward;    /* it is the root of the gathered backward ops, or lies under it */
};

struct call_nodes {
    struct call_node *items;
    size_t count;
    const struct ownership *ownership; /* top-down, its rows are the nodes */
    uint32_t depth_limit;              /* where a bottom-up tree was cut for its size; else 0 */
};

/* Whether the profile names the framework op of its kernels, as TensorFlow's does. */
bool trace_has_recorded_scopes(const struct trace *trace);

/* Returns a trace's default nesting. That is NESTING_SCOPES if the trace names the scopes of its kernels, and otherwise
 * the first nesting for which it has slices. */
enum call_nesting call_nesting_of(const struct trace *trace);

/* The kinds of host slices that a nesting is made of; 0 for scopes. */
uint32_t call_nesting_kinds(enum call_nesting nesting);

/* By the nesting of the host slices of some kinds.
 *
 * With `gathers`, what is scattered over many nodes comes together: the numbered rounds of a loop share a node, as do a
 * server's steps of one phase, and backward ops lie under "(backward)" and the modules of their forward ops. Those
 * added nodes have no time. */
struct call_nodes call_nodes_of_slices(struct arena *arena, const struct scope *scope, uint32_t kinds, bool gathers);

struct call_nodes call_nodes_of_scopes(struct arena *arena, const struct scope *scope);

/* The scopes of a file of totals, without times or an ownership. Sets `node_of_total` for each of the trace's totals:
 * NO_INDEX for one that is no kernel, or that the scope lacks. */
struct call_nodes call_nodes_of_totals(struct arena *arena, const struct scope *scope, uint32_t *node_of_total);

/* Turns a top-down tree into a bottom-up one. Each name becomes a root whose total is the name's self time, and its
 * children split that time among its callers. */
struct call_nodes call_nodes_inverted(struct arena *arena, const struct call_nodes *tree);

#endif
