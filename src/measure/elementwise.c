#include "measure/elementwise.h"

/* PyTorch turns integers into its default type, which is FP32. */
enum { DEFAULT_REAL_BYTES = 4 };

/* The elements of all operands broadcast together; NAN where they do not fit. */
static double result_elements(const struct op_inputs *inputs, size_t operands)
{
    int64_t sizes[MOST_DIMENSIONS]; /* from the last dimension */
    for (size_t back = 0; back < MOST_DIMENSIONS; back++) {
        sizes[back] = 1;
    }
    for (size_t position = 0; position < operands; position++) {
        const struct dimensions shape = inputs_shape(inputs, position);
        for (size_t back = 0; back < shape.count; back++) {
            const int64_t size = shape.sizes[shape.count - 1 - back];
            if (size != 1 && sizes[back] != 1 && size != sizes[back]) {
                return NAN;
            }
            sizes[back] = size == 1 ? sizes[back] : size;
        }
    }
    double elements = 1;
    for (size_t back = 0; back < MOST_DIMENSIONS; back++) {
        elements *= (double)sizes[back];
    }
    return elements;
}

static bool outranks(struct tensor_type type, struct tensor_type other)
{
    return type.kind != other.kind ? type.kind > other.kind : type.bytes > other.bytes;
}

/* The widest type of the highest kind. A tensor without dimensions counts only if it is of a higher kind. */
static struct tensor_type promoted_type(const struct op_inputs *inputs, size_t operands)
{
    struct tensor_type of_tensors = {0};
    struct tensor_type of_scalars = {0};
    for (size_t position = 0; position < operands; position++) {
        const struct tensor_type type = inputs_type(inputs, position);
        struct tensor_type *widest = inputs_shape(inputs, position).count > 0 ? &of_tensors : &of_scalars;
        *widest = outranks(type, *widest) ? type : *widest;
    }
    /* A Python float is recorded as a double. */
    if (of_scalars.kind == NUMBER_REAL && of_tensors.kind != NUMBER_UNKNOWN) {
        of_scalars.bytes = DEFAULT_REAL_BYTES;
    }
    return of_scalars.kind > of_tensors.kind ? of_scalars : of_tensors;
}

static uint32_t result_element_bytes(const struct op_rule *rule, const struct op_inputs *inputs, bool in_place)
{
    const size_t count = inputs_count(inputs);
    const uint32_t of_out = count > rule->operands ? inputs_type(inputs, count - 1).bytes : 0;
    if (in_place || of_out > 0) {
        return in_place ? inputs_type(inputs, 0).bytes : of_out;
    }
    const struct tensor_type type = promoted_type(inputs, rule->operands);
    if (type.kind == NUMBER_UNKNOWN || rule->result == RESULT_PROMOTED) {
        return type.bytes;
    }
    return rule->result == RESULT_FLAG ? 1 : type.kind < NUMBER_REAL ? DEFAULT_REAL_BYTES : type.bytes;
}

double elementwise_bytes(const struct op_rule *rule, const struct op_inputs *inputs, bool in_place)
{
    const bool computes = rule->formula == FORMULA_ELEMENTWISE;
    const size_t operands = computes ? rule->operands : rule->formula == FORMULA_COPY ? 2 : 1;
    const uint32_t element_bytes = result_element_bytes(rule, inputs, in_place || !computes);
    double bytes = element_bytes > 0 ? result_elements(inputs, operands) * element_bytes : (double)NAN;
    for (size_t position = 0; position < operands; position++) {
        /* A copy or a fill does not read its first input, but knows no result without its shape. */
        bytes += inputs_bytes(inputs, position) * (computes || position > 0);
    }
    return bytes;
}
