/* The kernel time of a scope by the parts and the layers of its model. */
#ifndef KERNAV_MEASURE_LAYERS_H
#define KERNAV_MEASURE_LAYERS_H

#include "layers/layers.h"
#include "query/scope.h"

struct part_time {
    int64_t count; /* 0 when the scope has none of it */
    int64_t total_ns;
    slice_id longest; /* or NO_INDEX */
    /* The means of one pass through a layer, as measure/model_passes.h finds them. They are 0 outside the stack. */
    int64_t pass_ns;
    double pass_kernels;
};

struct layer_time {
    struct part_time parts[MODEL_PART_COUNT];
    struct part_time all;
    /* Its time per pass over the median layer's. NAN outside the stack, and where there are too few layers to tell. */
    double ratio;
    bool is_slow;
    enum model_part slowest_part; /* the one that lies most above its median */
};

struct layer_times {
    const struct model_map *map;
    const struct layer_time *layers; /* one for each layer, and a last one for what is outside the stack */
    struct layer_time sum;
    struct layer_time median; /* per pass only, of the layers that the scope has some of */
    int64_t whole_ns;         /* of all kernels in the range, steps, devices and ranks */
    uint32_t slow_count;
    bool has_partial_pass; /* it counts in the totals, but not in the times per pass */
};

const struct layer_times *measure_layers(const struct scope *scope);

/* The scope's kernels of one part in one layer, by start. MODEL_PART_COUNT is any part, and NO_INDEX any layer. */
struct slice_list layers_kernels(struct arena *arena, const struct scope *scope, enum model_part part, uint32_t layer);

#endif
