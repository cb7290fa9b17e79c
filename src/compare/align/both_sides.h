/* Marks what of each signature the other side has too. */
#ifndef KERNAV_COMPARE_ALIGN_BOTH_SIDES_H
#define KERNAV_COMPARE_ALIGN_BOTH_SIDES_H

#include "compare/comparison.h"

void side_mark_on_both_sides(struct arena *scratch, struct side *side, const struct side *other);

#endif
