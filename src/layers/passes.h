/* Finds the passes through a model's layers, using only the order of the kernels. Private to src/layers. */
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

/* Sets the layer and part of every token in `places`. Returns the number of layers in the stack that takes most time,
 * or 0. */
uint32_t passes_find(struct arena *scratch, const struct trace *trace, const struct sequence *sequences, size_t count,
                     struct model_place *places);

/* Returns the part of the model that a kernel's role implies, whatever the kernel's position. */
enum model_part passes_part_of_role(enum kernel_role role);

#endif
