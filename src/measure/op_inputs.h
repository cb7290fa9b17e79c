/* The recorded inputs of a framework op, read from their texts. */
#ifndef KERNAV_MEASURE_OP_INPUTS_H
#define KERNAV_MEASURE_OP_INPUTS_H

#include "store/trace.h"

enum { MOST_DIMENSIONS = 8 };

struct op_inputs {
    const char *shapes;
    const char *types;
    const char *values;
};

/* A tensor's sizes, or a list of numbers. */
struct dimensions {
    size_t count; /* 0 for a scalar, a list of tensors, or what was not recorded */
    int64_t sizes[MOST_DIMENSIONS];
};

struct dimensions inputs_shape(const struct op_inputs *inputs, size_t position);

/* A number, a flag (as 0 or 1) or a list of them. */
struct dimensions inputs_value(const struct op_inputs *inputs, size_t position);

/* 0 when the type is unknown. */
int64_t inputs_element_bytes(const struct op_inputs *inputs, size_t position);

/* The product of the sizes `first` up to but not including `end`. */
double dimensions_product(const struct dimensions *dimensions, size_t first, size_t end);

static inline double dimensions_elements(const struct dimensions *dimensions)
{
    return dimensions->count ? dimensions_product(dimensions, 0, dimensions->count) : 0;
}

#endif
