/* Finds the layer and part of a slice from the modules and named scopes around it. Private to src/layers. */
#ifndef KERNAV_LAYERS_SCOPES_H
#define KERNAV_LAYERS_SCOPES_H

#include "layers/layers.h"

/* The layer and part that the enclosing scopes name. */
struct scoped {
    uint16_t layer; /* by a scope's name, or NO_LAYER */
    uint8_t part;   /* enum model_part; MODEL_OTHER where they do not tell */
    bool by_module; /* a module told the part */
};

struct scope_places;

struct scope_places *scope_places_create(struct arena *scratch, const struct trace *trace);

/* Returns what the modules and ranges around a host slice or a borrowed slice say. `slice` may be NO_INDEX. */
struct scoped scope_places_around(const struct scope_places *scopes, slice_id slice);

/* Adds what the path of scopes in a detail says, as XLA records it. */
struct scoped scope_places_add_path(struct scope_places *scopes, struct scoped outer, const struct detail *detail);

#endif
