/* The ops that torch.compile fused into a kernel. */
#ifndef KERNAV_NAMES_FUSED_OPS_H
#define KERNAV_NAMES_FUSED_OPS_H

#include "base/vector.h"

/* "add, native_layer_norm" of "triton_red_fused_add_native_layer_norm_0". NULL for a name that lists none. */
const char *names_list_fused_ops(struct arena *arena, const char *name);

/* Whether it is a name such as "triton__0d1d2d", which PyTorch 2.1 gives to kernels that do unlike things. */
bool names_is_anonymous(const char *name);

#endif
