/* Tells apart different kernels that have the same short name. */
#ifndef KERNAV_NAMES_NAME_COLLISIONS_H
#define KERNAV_NAMES_NAME_COLLISIONS_H

#include "base/arena.h"

struct labelled_name {
    const char **label;
    const char *name; /* in full */
};

/* Of the items that share a label, the first keeps it. One with a different full name gets a word of that name, as in
 * "elementwise Mul (vectorized)", or else a number. */
void name_collisions_resolve(struct arena *arena, const struct labelled_name *items, size_t count);

#endif
