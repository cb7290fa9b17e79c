/* The nodes of a call tree, top-down or bottom-up. Private to this folder. */
#ifndef KERNAV_ANALYSIS_OPS_CALL_NODES_H
#define KERNAV_ANALYSIS_OPS_CALL_NODES_H

#include "measure/ownership.h"

struct call_node {
    const char *name;
    const char *kind; /* may be NULL */
    uint32_t parent;  /* an earlier node, or NO_INDEX */
    struct owned_time time;
    uint32_t instances; /* the numbered modules or scopes that it folds; else 0 */
    uint32_t siblings;  /* how many of those one parent has */
};

struct call_nodes {
    struct call_node *items;
    size_t count;
    const struct ownership *ownership; /* top-down, its rows are the nodes */
    uint32_t depth_limit;              /* where a bottom-up tree was cut for its size; else 0 */
};

/* By the nesting of the host slices of some kinds. */
struct call_nodes call_nodes_of_slices(struct arena *arena, const struct scope *scope, uint32_t kinds);

/* By the parts of the framework op that the profile names for each piece of device work. */
struct call_nodes call_nodes_of_scopes(struct arena *arena, const struct scope *scope);

/* A root for each name, with its self time as its total, split among its callers. */
struct call_nodes call_nodes_inverted(struct arena *arena, const struct call_nodes *tree);

#endif
