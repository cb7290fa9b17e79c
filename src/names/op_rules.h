/* The framework ops whose work follows from their inputs, and which of their inputs is which. */
#ifndef KERNAV_NAMES_OP_RULES_H
#define KERNAV_NAMES_OP_RULES_H

#include "base/bytes.h"

#include <stdint.h>

enum op_formula {
    FORMULA_GEMM,
    FORMULA_LINEAR,
    FORMULA_GROUPED_GEMM,
    FORMULA_CONVOLUTION,
    FORMULA_ATTENTION,
    FORMULA_ELEMENTWISE,
    FORMULA_COPY, /* reads its second input and writes its first */
    FORMULA_FILL, /* writes its first input */
};

/* The type that an elementwise op gives, unless it writes into one of its inputs. */
enum op_result { RESULT_PROMOTED, RESULT_REAL, RESULT_FLAG };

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
    uint8_t wanted;   /* which gradients are computed */
    uint8_t causal;   /* a flag, or a kind of mask that is 0 for none */
    uint8_t window;   /* how far a query reaches to the left; how far to the right follows it */
    uint8_t offsets;  /* where each group ends */
    uint8_t operands; /* how many inputs an elementwise op has; a tensor after them is its `out` */
    enum op_result result;
    bool mask_is_kind;    /* older versions have it one input earlier, and a flag in its place */
    bool integer_product; /* of one-byte inputs, written as 32-bit integers */
    bool sequence_first;  /* batch, sequence, heads; else batch, heads, sequence */
};

/* NULL for any other op. An op that works in place, such as "aten::add_", has the rule of its plain form. */
const struct op_rule *names_op_rule(struct bytes op);

bool names_op_is_in_place(struct bytes op);

#endif
