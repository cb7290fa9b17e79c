/* The types of tensors' elements, and the kinds of arithmetic for which a device has separate peaks. */
#ifndef KERNAV_NAMES_ARITHMETIC_H
#define KERNAV_NAMES_ARITHMETIC_H

#include "base/bytes.h"

#include <stdint.h>

/* What a matrix product multiplies in. */
enum arithmetic {
    ARITHMETIC_NONE, /* no product, or one of a type for which no device has a peak */
    ARITHMETIC_FP64,
    ARITHMETIC_FP32,
    ARITHMETIC_TF32,
    ARITHMETIC_HALF, /* bf16 or fp16 */
    ARITHMETIC_FP8,
    ARITHMETIC_INT8,
    ARITHMETIC_FP4,
    ARITHMETIC_COUNT,
};

/* In rising order: a result has the highest kind among its operands. */
enum number_kind { NUMBER_UNKNOWN, NUMBER_FLAG, NUMBER_INTEGER, NUMBER_REAL, NUMBER_COMPLEX };

/* A complex multiply-add takes as many operations as four real ones. */
enum { COMPLEX_PRODUCT_FACTOR = 4 };

struct tensor_type {
    enum number_kind kind;
    enum arithmetic arithmetic; /* for a complex type, that of its parts */
    uint32_t bytes;             /* of an element, which in FP4 holds two values; 0 for an unknown type */
};

/* Of a type as PyTorch records it, such as "c10::BFloat16". */
struct tensor_type names_tensor_type(struct bytes type);

/* Of an HLO shape or its type alone, such as "bf16[8,128]". */
enum arithmetic names_hlo_arithmetic(struct bytes shape);

#endif
