/* Chooses the modules that are a model's layers. Private to src/layers. */
#ifndef KERNAV_LAYERS_STACK_H
#define KERNAV_LAYERS_STACK_H

#include "layers/layers.h"

struct module_stack {
    uint32_t layer_count;   /* 0 when no modules repeat */
    struct bytes block;     /* their class */
    const uint16_t *layers; /* by slice: the layer that it lies in, or NO_LAYER */
};

/* `origins` has, for each slice of `work`, the slice whose modules it ran in; or NO_INDEX. */
struct module_stack module_stack_find(struct arena *scratch, const struct trace *trace, struct slice_list work,
                                      const slice_id *origins);

#endif
