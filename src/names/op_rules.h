/* The framework ops whose work follows from their inputs, and which of their inputs is which. */
#ifndef KERNAV_NAMES_OP_RULES_H
#define KERNAV_NAMES_OP_RULES_H

#include "base/bytes.h"

#include <stdint.h>

enum op_formula { FORMULA_GEMM, FORMULA_LINEAR, FORMULA_CONVOLUTION, FORMULA_ATTENTION };

/* Positions count from 1, so that 0 can mean that the op has no such input. */
struct op_rule {
    const char *name; /* without "aten::" */
    enum op_formula formula;
    uint8_t first; /* the left matrix, the image or the query; the other operands follow it */
    uint8_t bias;
    bool backward; /* the first input is the gradient of the output */
    uint8_t stride;
    uint8_t padding;
    uint8_t dilation;
    uint8_t transposed;
    bool always_transposed;
    uint8_t output_padding;
    uint8_t wanted;       /* which gradients are computed */
    uint8_t causal;       /* a flag, or a kind of mask that is 0 for none */
    bool integer_product; /* of one-byte inputs, written as 32-bit integers */
    bool sequence_first;  /* batch, sequence, heads; else batch, heads, sequence */
};

/* NULL for any other op. */
const struct op_rule *names_op_rule(struct bytes op);

#endif
