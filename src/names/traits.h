/* What a demangled kernel name tells beside its class. Each is empty or NULL when the name does not tell. */
#ifndef KERNAV_NAMES_TRAITS_H
#define KERNAV_NAMES_TRAITS_H

#include "names/names.h"

/* "bf16", "f32", "fp8", … */
const char *names_precision(const char *name);

/* "cuBLAS", "Tensile", "Triton", … */
const char *names_library(const char *name);

/* The functor that a generic kernel applies: "Mul" of an elementwise kernel, "Mean" of a reduction. */
struct bytes names_functor(const char *name);

/* The ops that a compiler named a kernel after: "add_mean_mul" of "triton_red_fused_add_mean_mul_3". */
struct bytes names_fused_ops(const char *name);

/* Whether a compiler generated the kernel, so that it may hold several ops. */
bool names_is_generated(const char *name);

/* Whether it is the op that runs a whole compiled graph, matrix products and all. */
bool names_is_compiled_region(const char *name);

/* Whether its author calls it fused. */
bool names_says_fused(const char *name);

/* Libraries run some kernels only to prepare or finish another, as the reduction of a split-K product does. */
enum helper_role { HELPER_NONE, HELPER_PREPARES, HELPER_FINISHES };
enum helper_role names_helper_role(const char *name);

/* AMD's matrix cores count as tensor cores. */
enum tensor_core_use { TENSOR_CORES_UNKNOWN, TENSOR_CORES_UNUSED, TENSOR_CORES_USED };
enum tensor_core_use names_tensor_core_use(const char *name, enum kernel_class kernel_class);

/* Whether it rounds 32-bit inputs for the tensor cores. */
bool names_says_tf32(const char *name);

/* Whether a library's kernels apply only the one functor that they name. Takes NULL. */
bool names_library_is_generic(const char *library);

/* The name without the return type and the descriptor's suffix, which only some tools write. */
struct bytes names_plain_kernel(const char *demangled);

/* The first word of a short name, without a framework's prefix: "add.2" of "wrapped_add.2". */
struct bytes names_first_word(const char *short_name);

#endif
