/* The recorded inputs of a framework op, read from their texts. */
#ifndef KERNAV_MEASURE_OP_INPUTS_H
#define KERNAV_MEASURE_OP_INPUTS_H

#include "store/trace.h"

enum { MOST_DIMENSIONS = 8 };

struct op_inputs {
    const char *shapes;
    const char *types;
    const char *values;
    const char *strides;
};

/* A tensor's sizes, or a list of numbers. */
struct dimensions {
    size_t count; /* 0 for a scalar, a list of tensors, or what was not recorded */
    int64_t sizes[MOST_DIMENSIONS];
};

struct dimensions inputs_shape(const struct op_inputs *inputs, size_t position);

/* A number, a flag (as 0 or 1) or a list of them. */
struct dimensions inputs_value(const struct op_inputs *inputs, size_t position);

/* Whether the value was recorded as True or False. */
bool inputs_value_is_flag(const struct op_inputs *inputs, size_t position);

struct tensor_type inputs_type(const struct op_inputs *inputs, size_t position);

/* The bytes that it takes to read a tensor once, in which a dimension of stride 0 has one element. 0 for a scalar or
 * an absent input; NAN for a tensor whose type or shape cannot be read. */
double inputs_bytes(const struct op_inputs *inputs, size_t position);

/* How many inputs were recorded. */
size_t inputs_count(const struct op_inputs *inputs);

/* The product of the sizes `first` up to but not including `end`. */
double dimensions_product(const struct dimensions *dimensions, size_t first, size_t end);

static inline double dimensions_elements(const struct dimensions *dimensions)
{
    return dimensions->count ? dimensions_product(dimensions, 0, dimensions->count) : 0;
}

#endif
