#include "names/arithmetic.h"

#include "base/tokens.h"

struct tensor_type names_tensor_type(struct bytes type)
{
    /* The first whose word the name holds is taken. */
    static const struct {
        const char *word;
        struct tensor_type type;
    } types[] = {
        {"complex<double", {NUMBER_COMPLEX, ARITHMETIC_FP64, 16}},
        {"complex<float", {NUMBER_COMPLEX, ARITHMETIC_FP32, 8}},
        {"complex<c10::Half", {NUMBER_COMPLEX, ARITHMETIC_HALF, 4}},
        {"Float4", {NUMBER_REAL, ARITHMETIC_FP4, 1}},
        {"Float8", {NUMBER_REAL, ARITHMETIC_FP8, 1}},
        {"BFloat16", {NUMBER_REAL, ARITHMETIC_HALF, 2}},
        {"Half", {NUMBER_REAL, ARITHMETIC_HALF, 2}},
        {"float", {NUMBER_REAL, ARITHMETIC_FP32, 4}},
        {"double", {NUMBER_REAL, ARITHMETIC_FP64, 8}},
        {"char", {NUMBER_INTEGER, ARITHMETIC_INT8, 1}},
        {"int8", {NUMBER_INTEGER, ARITHMETIC_INT8, 1}},
        {"bool", {NUMBER_FLAG, ARITHMETIC_NONE, 1}},
        {"short", {NUMBER_INTEGER, ARITHMETIC_NONE, 2}},
        {"long", {NUMBER_INTEGER, ARITHMETIC_NONE, 8}},
        {"int64", {NUMBER_INTEGER, ARITHMETIC_NONE, 8}},
        {"int", {NUMBER_INTEGER, ARITHMETIC_NONE, 4}},
    };
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (bytes_find(type, types[index].word)) {
            return types[index].type;
        }
    }
    return (struct tensor_type){0};
}

enum arithmetic names_hlo_arithmetic(struct bytes shape)
{
    static const struct {
        const char *prefix;
        enum arithmetic arithmetic;
    } types[] = {
        {"f64", ARITHMETIC_FP64}, {"c128", ARITHMETIC_FP64}, {"f32", ARITHMETIC_FP32}, {"c64", ARITHMETIC_FP32},
        {"f16", ARITHMETIC_HALF}, {"bf16", ARITHMETIC_HALF}, {"f8", ARITHMETIC_FP8},   {"s8", ARITHMETIC_INT8},
        {"u8", ARITHMETIC_INT8},  {"f4", ARITHMETIC_FP4},
    };
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (bytes_starts_with(shape, types[index].prefix)) {
            return types[index].arithmetic;
        }
    }
    return ARITHMETIC_NONE;
}
