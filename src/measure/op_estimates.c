#include "measure/op_estimates.h"

#include "measure/op_inputs.h"
#include "names/op_rules.h"

static const struct op_estimate no_estimate = {NAN, NAN, 0};

static const struct op_rule *find_rule(const struct trace *trace, slice_id op, struct op_inputs *inputs)
{
    const struct detail *detail = slice_detail(trace, op);
    *inputs = (struct op_inputs){trace_text(trace, detail->shapes), trace_text(trace, detail->types),
                                 trace_text(trace, detail->values)};
    return detail->shapes ? names_op_rule(strings_bytes(trace->strings, slice_name(trace, op))) : NULL;
}

static struct dimensions shape_at(const struct op_inputs *inputs, size_t position)
{
    return position ? inputs_shape(inputs, position - 1) : (struct dimensions){0};
}

static struct dimensions value_at(const struct op_inputs *inputs, size_t position)
{
    return position ? inputs_value(inputs, position - 1) : (struct dimensions){0};
}

static struct op_estimate estimate_of(const struct op_rule *rule, const struct op_inputs *inputs, double flops,
                                      double elements)
{
    const int64_t element_bytes = inputs_element_bytes(inputs, rule->first - 1U);
    return (struct op_estimate){flops, element_bytes ? elements * (double)element_bytes : (double)NAN, element_bytes};
}

/* Leading dimensions of the left operand are rows against one matrix, and else a broadcast batch. */
static bool read_gemm(const struct op_rule *rule, const struct op_inputs *inputs, struct gemm_shape *shape)
{
    const struct dimensions left = shape_at(inputs, rule->first);
    const struct dimensions right = shape_at(inputs, rule->first + 1U);
    if (left.count < 1 || right.count < 2 || (right.count > 2 && left.count < 2)) {
        return false;
    }
    const bool transposed = rule->formula == FORMULA_LINEAR;
    double batch = 1;
    for (size_t back = 3; right.count > 2 && back <= max_size(left.count, right.count); back++) {
        batch *= (double)max_i64(back <= left.count ? left.sizes[left.count - back] : 1,
                                 back <= right.count ? right.sizes[right.count - back] : 1);
    }
    *shape = (struct gemm_shape){
        .batch = round_to_i64(batch),
        .m = round_to_i64(dimensions_product(&left, right.count > 2 ? left.count - 2 : 0, left.count - 1)),
        .n = right.sizes[right.count - (transposed ? 2 : 1)],
        .k = left.sizes[left.count - 1],
        .element_bytes = inputs_element_bytes(inputs, rule->first - 1U),
    };
    return shape->k == right.sizes[right.count - (transposed ? 1 : 2)];
}

static struct op_estimate estimate_gemm(const struct op_rule *rule, const struct op_inputs *inputs)
{
    struct gemm_shape shape;
    if (!read_gemm(rule, inputs, &shape)) {
        return no_estimate;
    }
    const struct dimensions left = shape_at(inputs, rule->first);
    const struct dimensions right = shape_at(inputs, rule->first + 1U);
    const struct dimensions bias = shape_at(inputs, rule->bias);
    const double outputs = (double)shape.batch * (double)shape.m * (double)shape.n;
    /* Products of one-byte inputs are written wider: as 32-bit integers, or mostly as 16-bit floats. */
    const double widening = shape.element_bytes != 1 ? 1 : rule->integer_product ? 4 : 2;
    return estimate_of(rule, inputs, 2 * outputs * (double)shape.k,
                       dimensions_elements(&left) + dimensions_elements(&right) + dimensions_elements(&bias) +
                           outputs * widening);
}

/* One number stands for all spatial dimensions. */
static double along(const struct dimensions *values, size_t axis)
{
    return values->count == 1     ? (double)values->sizes[0]
           : axis < values->count ? (double)values->sizes[axis]
                                  : (double)NAN;
}

/* The positions in one channel of one output image. */
static double output_positions(const struct op_rule *rule, const struct op_inputs *inputs, bool transposed)
{
    const struct dimensions image = shape_at(inputs, rule->first);
    const struct dimensions weight = shape_at(inputs, rule->first + 1U);
    const struct dimensions stride = value_at(inputs, rule->stride);
    const struct dimensions padding = value_at(inputs, rule->padding);
    const struct dimensions dilation = value_at(inputs, rule->dilation);
    const struct dimensions extra = value_at(inputs, rule->output_padding);
    double positions = 1;
    for (size_t axis = 0; axis + 2 < image.count; axis++) {
        const double size = (double)image.sizes[axis + 2];
        const double reach = along(&dilation, axis) * (double)(weight.sizes[axis + 2] - 1) + 1;
        const double count =
            transposed ? (size - 1) * along(&stride, axis) - 2 * along(&padding, axis) + reach + along(&extra, axis)
                       : floor((size + 2 * along(&padding, axis) - reach) / along(&stride, axis)) + 1;
        positions *= count > 0 && isfinite(count) ? count : (double)NAN;
    }
    return positions;
}

/* Each weight is applied once at each output position; transposed, once at each input position. */
static struct op_estimate estimate_convolution(const struct op_rule *rule, const struct op_inputs *inputs)
{
    const struct dimensions image = shape_at(inputs, rule->first);
    const struct dimensions weight = shape_at(inputs, rule->first + 1U);
    const struct dimensions flag = value_at(inputs, rule->transposed);
    if (image.count < 3 || weight.count != image.count || (rule->transposed && flag.count != 1)) {
        return no_estimate;
    }
    const bool transposed = rule->always_transposed || flag.sizes[0] != 0;
    const struct dimensions gradient = shape_at(inputs, 1);
    const struct dimensions wanted = value_at(inputs, rule->wanted);
    if (rule->backward && (gradient.count != image.count || wanted.count < 2)) {
        return no_estimate;
    }
    const double batch = (double)image.sizes[0];
    const double positions =
        rule->backward ? dimensions_product(&gradient, 2, gradient.count) : output_positions(rule, inputs, transposed);
    const double applied = transposed ? dimensions_product(&image, 2, image.count) : positions;
    const double flops = 2 * batch * applied * dimensions_elements(&weight);
    const double operands = dimensions_elements(&image) + dimensions_elements(&weight);
    if (rule->backward) {
        const double passes = (double)((wanted.sizes[0] != 0) + (wanted.sizes[1] != 0));
        return estimate_of(rule, inputs, flops * passes, dimensions_elements(&gradient) + operands * passes);
    }
    /* A transposed weight holds the channels of one group; the groups follow its output padding or dilation. */
    const struct dimensions groups = value_at(inputs, max_size(rule->output_padding, rule->dilation) + 1);
    const double channels = transposed ? (double)weight.sizes[1] * along(&groups, 0) : (double)weight.sizes[0];
    return estimate_of(rule, inputs, flops, operands + batch * channels * positions);
}

/* Two products forward. Backward has five: the scores again, and four gradients. */
static struct op_estimate estimate_attention(const struct op_rule *rule, const struct op_inputs *inputs)
{
    const struct dimensions query = shape_at(inputs, rule->first);
    const struct dimensions key = shape_at(inputs, rule->first + 1U);
    const struct dimensions value = shape_at(inputs, rule->first + 2U);
    const struct dimensions causal = value_at(inputs, rule->causal);
    /* Three dimensions with the sequence first are packed sequences, whose lengths are not recorded. */
    if (query.count < (rule->sequence_first ? 4U : 3U) || key.count != query.count || value.count != query.count ||
        causal.count != 1) {
        return no_estimate;
    }
    const size_t last = query.count - 1;
    const size_t sequence = rule->sequence_first ? 1 : last - 1;
    const double rows = dimensions_product(&query, 0, last);
    const bool halved = causal.sizes[0] != 0 && query.sizes[sequence] == key.sizes[sequence];
    if (causal.sizes[0] != 0 && !halved) {
        return no_estimate; /* which corner the mask keeps depends on the backend */
    }
    const double scores = rows * (double)key.sizes[sequence] / (halved ? 2 : 1);
    const double key_width = (double)query.sizes[last];
    const double value_width = (double)value.sizes[last];
    const double elements =
        dimensions_elements(&query) + dimensions_elements(&key) + dimensions_elements(&value) + rows * value_width;
    if (rule->backward) {
        return estimate_of(rule, inputs, 2 * scores * (3 * key_width + 2 * value_width), 2 * elements);
    }
    return estimate_of(rule, inputs, 2 * scores * (key_width + value_width), elements);
}

struct op_estimate op_estimate_of(const struct trace *trace, slice_id op)
{
    struct op_inputs inputs;
    const struct op_rule *rule = find_rule(trace, op, &inputs);
    if (!rule) {
        return no_estimate;
    }
    if (rule->formula == FORMULA_CONVOLUTION) {
        return estimate_convolution(rule, &inputs);
    }
    return rule->formula == FORMULA_ATTENTION ? estimate_attention(rule, &inputs) : estimate_gemm(rule, &inputs);
}

bool op_gemm_shape(const struct trace *trace, slice_id op, struct gemm_shape *shape)
{
    struct op_inputs inputs;
    const struct op_rule *rule = find_rule(trace, op, &inputs);
    return rule && (rule->formula == FORMULA_GEMM || rule->formula == FORMULA_LINEAR) &&
           read_gemm(rule, &inputs, shape);
}
