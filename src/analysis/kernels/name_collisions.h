/* Tells apart different kernels that have the same short name. */
#ifndef KERNAV_ANALYSIS_KERNELS_NAME_COLLISIONS_H
#define KERNAV_ANALYSIS_KERNELS_NAME_COLLISIONS_H

#include "base/arena.h"

struct labelled_name {
    const char **label;
    const char *name; /* in full */
};

/* Of the items with one label, the first keeps it. One with another name gets a word of that name, as in
 * "elementwise Mul (vectorized)", or else a number. Reorders `items`. */
void name_collisions_resolve(struct arena *arena, struct labelled_name *items, size_t count);

#endif
