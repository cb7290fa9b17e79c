/* Finds the whole passes through a model's layers that a scope holds. A pass is one run of the stack on one device,
 * together with its backward run in training. A recording or a range that begins or ends inside a pass holds some
 * layers once more than others, so layers can be compared only within the whole passes. */
#ifndef KERNAV_MEASURE_MODEL_PASSES_H
#define KERNAV_MEASURE_MODEL_PASSES_H

#include "layers/layers.h"
#include "query/scope.h"

/* Positions in trace->kernels. */
struct kernel_stretch {
    size_t first;
    size_t end;
};

struct model_passes {
    const struct trace *trace;
    const struct kernel_stretch *stretches; /* for each device, and then for the host of each rank */
    const int64_t *layer_counts;            /* how many passes run through each layer, on all devices */
    bool leaves_some_out;
};

/* Only the scope's range, steps, devices and ranks matter. Where a device ran less than a pass, that counts as one. */
struct model_passes model_passes_of(struct arena *arena, const struct scope *scope, const struct model_map *map);

/* Returns whether the kernel at this position in trace->kernels lies in a whole pass. */
bool model_passes_hold(const struct model_passes *passes, size_t position);

#endif
