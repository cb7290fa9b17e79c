/* Recognises, by name, the kernels and ops that occur in the patterns which findings look for. Kernel names must be
 * demangled. */
#ifndef KERNAV_NAMES_ROLES_H
#define KERNAV_NAMES_ROLES_H

#include "base/bytes.h"

/* Of a kernel of the copy class, or an elementwise one. */
enum movement {
    MOVES_NOTHING, /* it computes, fills, or writes to a cache, which no change of type or layout would spare */
    MOVES_DATA,    /* it copies, casts or joins tensors */
    MOVES_LAYOUT,  /* it is of the sort that changes between channels-first and channels-last */
};

enum movement names_movement(const char *kernel, bool of_copy_class);

/* Whether a softmax is over classes, as a loss takes it, and so not over attention's scores. */
bool names_softmax_is_of_loss(const char *kernel);

/* Whether a framework's op multiplies by a layer's weights, or is any other product of two plain matrices. */
bool names_op_is_unbatched_product(const char *op);

/* Whether it multiplies by a vector or sums a split product, and so has no use for tensor cores. */
bool names_product_is_narrow(const char *kernel);

/* PyTorch's checkpoints run the forward pass again inside the backward pass. */
enum checkpoint_role { CHECKPOINT_NONE, CHECKPOINT_RECOMPUTES, CHECKPOINT_BACKWARD };
enum checkpoint_role names_checkpoint_role(struct bytes op);

#endif
