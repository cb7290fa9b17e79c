/* A module as a graph that can be walked both ways. An instruction goes by its index, which is its place in the module.
 * The graph borrows from the module. A text is NULL where there is none. */
#ifndef KERNAV_HLO_GRAPH_H
#define KERNAV_HLO_GRAPH_H

#include "base/vector.h"
#include "hlo/hlo.h"

struct hlo_links {
    const uint32_t *items; /* NO_INDEX for one that the module lacks */
    uint32_t count;
};

struct hlo_node {
    const char *name;
    const char *opcode;
    int64_t size_bytes; /* of its result, without padding; or UNKNOWN */
    double flops;       /* of one run; or NAN */
    uint32_t computation;
    bool is_fusion;
    bool is_parameter;
    struct hlo_links operands;
    struct hlo_links users;   /* each once */
    struct hlo_links callees; /* computations */
};

/* The details of an instruction that are slow to produce. They are made only for the instructions that a caller asks
 * about. */
struct hlo_details {
    const char *shape;
    const char *framework_op;
    const char *source;
    const char *const *operand_names; /* "?" for one that the module lacks */
    const char *const *user_names;
    int64_t parameter; /* its number; UNKNOWN for any other instruction */
};

/* Its instructions are consecutive. */
struct hlo_body {
    const char *name;
    uint32_t first;
    uint32_t count;
    uint32_t root;            /* or NO_INDEX */
    struct hlo_links callers; /* instructions */
    bool is_inlined;          /* it is a fusion's body or a reducer, whose instructions do not run on their own */
};

struct hlo_graph {
    const struct hlo_module *module;
    uint32_t node_count;
    const struct hlo_body *computations;
    uint32_t computation_count;
    const uint32_t *homes; /* the computation of each instruction */
    const uint32_t *user_starts;
    const uint32_t *users;
    struct hlo_detail_cache *details;
};

const struct hlo_graph *hlo_graph_create(struct arena *arena, const struct hlo_module *module);

struct hlo_node hlo_graph_node(const struct hlo_graph *graph, uint32_t node);

/* They last as long as the graph. Any thread may ask. */
const struct hlo_details *hlo_graph_details(const struct hlo_graph *graph, uint32_t node);

/* NO_INDEX when there is none of that name. */
uint32_t hlo_graph_find(const struct hlo_graph *graph, const char *name);

/* Appends the instruction as HLO text. */
void hlo_graph_write(struct buffer *text, const struct hlo_graph *graph, uint32_t node);

struct hlo_counts {
    int64_t instructions;
    int64_t fusions;
};

struct hlo_counts hlo_counts_of(const struct hlo_module *module);

#endif
