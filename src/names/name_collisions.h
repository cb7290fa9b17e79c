/* Tells apart different kernels that have the same short name. */
#ifndef KERNAV_NAMES_NAME_COLLISIONS_H
#define KERNAV_NAMES_NAME_COLLISIONS_H

#include "base/arena.h"

struct labelled_name {
    const char **label;
    const char *name; /* in full */
};

/* Makes the labels of items unique that all have the same label. The first keeps it. An item with a different full name
 * gets a word of that name, as in "elementwise Mul (vectorized)", or else a number. */
void name_collisions_tell_apart(struct arena *arena, const struct labelled_name *items, size_t count);

/* Does that for each label that several items have. */
void name_collisions_resolve(struct arena *arena, const struct labelled_name *items, size_t count);

#endif
