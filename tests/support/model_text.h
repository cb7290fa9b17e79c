/* Writes the synthetic PyTorch trace of a model from a few words, with blanks between them.
 *
 *     gemm        a kernel that an op of its kind launches; "gemm:40" takes 40 µs, and "gemm@9" runs on stream 9
 *     gemm!       the same, with the profiler losing the kernel
 *     Name{ }     a module           name( )    a range
 *     <capture >  a stretch that is captured    <replay >  one that is replayed
 *     3*[ ]       so many times, with # in a name for the count from 0
 *
 * The kernels are gemm, attn, attn_bwd, norm, gelu, expert, embed, allreduce, softmax, argmax, loss, adam and add; any
 * other word is a kernel of that name. The weights of a product have as many columns as its place among the products.
 */
#ifndef KERNAV_TESTS_SUPPORT_MODEL_TEXT_H
#define KERNAV_TESTS_SUPPORT_MODEL_TEXT_H

#include "base/arena.h"

struct model_setup {
    int rows;            /* of each op's input, and of each kernel's grid; 0 for 4 and no grids */
    bool names_launches; /* as ROCm does */
};

struct bytes model_text(struct arena *arena, const char *words, struct model_setup setup);

#endif
