/* The layer and the part of a model that each kernel belongs to. It is worked out for the whole trace when it is first
 * asked for, so a filter never changes it. */
#ifndef KERNAV_LAYERS_LAYERS_H
#define KERNAV_LAYERS_LAYERS_H

#include "names/model_parts.h"
#include "store/slice.h"

enum { NO_LAYER = UINT16_MAX };

struct model_place {
    uint16_t layer; /* from 0, or NO_LAYER outside the stack */
    uint8_t part;   /* enum model_part */
    bool known;     /* false for a slice that is no work, which is in no part */
};

enum layer_source {
    LAYERS_UNKNOWN,
    LAYERS_BY_MODULES,
    LAYERS_BY_NAMES,   /* scopes that the program named */
    LAYERS_BY_REPEATS, /* the order of the kernels */
};

struct model_map {
    enum layer_source source;
    uint32_t layer_count;             /* 0 when no stack of layers was found */
    struct bytes block;               /* the class of the modules that are its layers; or empty */
    const struct model_place *places; /* by slice */
    slice_id place_count;
    const struct model_place *total_places; /* for each of the trace's totals */
};

const struct model_map *model_map_of(const struct trace *trace);

static inline struct model_place model_place_of(const struct model_map *map, slice_id slice)
{
    return slice < map->place_count && map->places[slice].known ? map->places[slice]
                                                                : (struct model_place){.layer = NO_LAYER};
}

/* "modules", "names" or "repeats"; NULL when it is unknown. */
const char *layer_source_name(enum layer_source source);

#endif
