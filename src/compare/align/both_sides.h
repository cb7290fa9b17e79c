/* Sets the `…_on_both_sides` flags of each signature, which say whether its name, op or shapes also occur on the other
 * side. */
#ifndef KERNAV_COMPARE_ALIGN_BOTH_SIDES_H
#define KERNAV_COMPARE_ALIGN_BOTH_SIDES_H

#include "compare/comparison.h"

void side_mark_on_both_sides(struct arena *scratch, struct side *side, const struct side *other);

#endif
