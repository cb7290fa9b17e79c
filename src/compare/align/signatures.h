/* Reads the kernels of a scope, and gives each its signature. */
#ifndef KERNAV_COMPARE_ALIGN_SIGNATURES_H
#define KERNAV_COMPARE_ALIGN_SIGNATURES_H

#include "compare/comparison.h"

/* SIDE_WHOLE takes all kernels in the scope's range, steps, devices and ranks, whatever else its filter hides. */
enum side_extent { SIDE_FILTERED, SIDE_WHOLE };

void side_read(struct arena *arena, struct side *side, const struct scope *scope, enum side_extent extent);

/* Whether an input of one has the shape of an input of the other, as weights do at any batch size. */
bool signatures_share_tensor(const struct signature *a, const struct signature *b);

#endif
