/* Finds the passes over a stack of layers in the order of kernels alone. Private to src/layers. */
#ifndef KERNAV_LAYERS_PASSES_H
#define KERNAV_LAYERS_PASSES_H

#include "layers/layers.h"

/* One piece of work in a device's sequence. */
struct token {
    slice_id slice;
    uint8_t role; /* enum kernel_role */
    bool backward;
};

struct sequence {
    struct token *tokens; /* by start; finding the passes changes their roles and their order */
    size_t count;
};

/* Gives every token a place. Returns the number of layers of the stack that takes most time, or 0. */
uint32_t passes_find(struct arena *scratch, const struct trace *trace, const struct sequence *sequences, size_t count,
                     struct model_place *places);

/* The part that a role tells wherever it stands. */
enum model_part passes_part_of_role(enum kernel_role role);

#endif
