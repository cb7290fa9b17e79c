#include "measure/op_estimates.h"

#include "measure/elementwise.h"
#include "measure/op_inputs.h"
#include "names/op_rules.h"

static const struct op_estimate no_estimate = {NAN, NAN};

static const struct op_rule *find_rule(const struct trace *trace, slice_id op, struct op_inputs *inputs)
{
    const struct detail *detail = slice_detail(trace, op);
    *inputs = (struct op_inputs){trace_text(trace, detail->shapes), trace_text(trace, detail->types),
                                 trace_text(trace, detail->values), trace_text(trace, detail->strides)};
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

static double bytes_at(const struct op_inputs *inputs, size_t position)
{
    return position ? inputs_bytes(inputs, position - 1) : 0;
}

static struct tensor_type main_type(const struct op_rule *rule, const struct op_inputs *inputs)
{
    return inputs_type(inputs, rule->first - 1U);
}

/* `real_flops` are those of a type with one real value to the element. The op moves `bytes`, and besides them
 * `elements` of its main input's type. */
static struct op_estimate estimate_of(const struct op_rule *rule, const struct op_inputs *inputs, double real_flops,
                                      double bytes, double elements)
{
    const struct tensor_type type = main_type(rule, inputs);
    const double factor = type.kind == NUMBER_COMPLEX         ? COMPLEX_PRODUCT_FACTOR
                          : type.arithmetic == ARITHMETIC_FP4 ? 2
                                                              : 1;
    return (struct op_estimate){real_flops * factor, type.bytes ? bytes + elements * type.bytes : (double)NAN,
                                type.arithmetic};
}

/* Products of one-byte inputs are written wider: as 32-bit integers, or mostly as 16-bit floats. */
static double widening(const struct op_rule *rule, const struct op_inputs *inputs)
{
    return main_type(rule, inputs).bytes != 1 ? 1 : rule->integer_product ? 4 : 2;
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
    };
    return shape->k == right.sizes[right.count - (transposed ? 1 : 2)];
}

static struct op_estimate estimate_gemm(const struct op_rule *rule, const struct op_inputs *inputs)
{
    struct gemm_shape shape;
    if (!read_gemm(rule, inputs, &shape)) {
        return no_estimate;
    }
    const double outputs = (double)shape.batch * (double)shape.m * (double)shape.n;
    return estimate_of(rule, inputs, 2 * outputs * (double)shape.k,
                       bytes_at(inputs, rule->first) + bytes_at(inputs, rule->first + 1U) +
                           bytes_at(inputs, rule->bias),
                       outputs * widening(rule, inputs));
}

/* An operand of three dimensions has a matrix for each group. The groups split one side of an operand of two: the rows
 * on the left, the columns on the right, or where both have two, the contracted side. */
static struct op_estimate estimate_grouped_gemm(const struct op_rule *rule, const struct op_inputs *inputs)
{
    const struct dimensions left = shape_at(inputs, rule->first);
    const struct dimensions right = shape_at(inputs, rule->first + 1U);
    if (left.count < 2 || left.count > 3 || right.count < 2 || right.count > 3 ||
        left.sizes[left.count - 1] != right.sizes[right.count - 2]) {
        return no_estimate;
    }
    const struct dimensions offsets = shape_at(inputs, rule->offsets);
    const double m = (double)left.sizes[left.count - 2];
    const double n = (double)right.sizes[right.count - 1];
    const double batch = left.count == 3 && right.count == 3 ? (double)left.sizes[0] : 1;
    const double results = left.count == 2 && right.count == 2 ? fmax(1, dimensions_elements(&offsets)) : batch;
    /* With fewer rows than groups, some groups are empty, and their matrices are not read. */
    const double used = left.count == 2 && right.count == 3 ? fmin(1, m / (double)right.sizes[0]) : 1;
    return estimate_of(rule, inputs, 2 * batch * m * n * (double)left.sizes[left.count - 1],
                       bytes_at(inputs, rule->first) + used * bytes_at(inputs, rule->first + 1U),
                       results * m * n * widening(rule, inputs));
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
        return estimate_of(rule, inputs, flops * passes, 0, dimensions_elements(&gradient) + operands * passes);
    }
    /* A transposed weight holds the channels of one group; the groups follow its output padding or dilation. */
    const struct dimensions groups = value_at(inputs, max_size(rule->output_padding, rule->dilation) + 1);
    const double channels = transposed ? (double)weight.sizes[1] * along(&groups, 0) : (double)weight.sizes[0];
    return estimate_of(rule, inputs, flops, 0, operands + batch * channels * positions);
}

/* The pairs of a square mask that lie further to one side than `reach`; none where there is no limit. */
static double pairs_beyond(double length, const struct dimensions *reach)
{
    const double side = reach->count == 1 ? fmax(0, length - 1 - (double)reach->sizes[0]) : 0;
    return side * (side + 1) / 2;
}

/* The share of all pairs of a query and a key that are computed. It is NAN for a mask that is not square, since the
 * corner that it keeps depends on the backend. */
static double attended_share(const struct op_rule *rule, const struct op_inputs *inputs, double queries, double keys)
{
    const bool moved = rule->mask_is_kind && inputs_value_is_flag(inputs, rule->causal - 1U);
    const struct dimensions causal = value_at(inputs, rule->causal - (size_t)moved);
    const struct dimensions left = value_at(inputs, rule->window);
    const struct dimensions right = value_at(inputs, rule->window ? rule->window + 1U : 0);
    if (causal.count != 1) {
        return NAN;
    }
    const bool is_causal = causal.sizes[0] != 0;
    const double before = pairs_beyond(keys, &left);
    const double after = pairs_beyond(keys, is_causal ? &(struct dimensions){1} : &right);
    if (!is_causal && before + after == 0) {
        return 1;
    }
    /* By custom, a plain causal mask counts as a half. */
    return queries != keys ? (double)NAN : is_causal && before == 0 ? 0.5 : 1 - (before + after) / (keys * keys);
}

/* Two products forward. Backward has five: the scores again, and four gradients. */
static struct op_estimate estimate_attention(const struct op_rule *rule, const struct op_inputs *inputs)
{
    const struct dimensions query = shape_at(inputs, rule->first);
    const struct dimensions key = shape_at(inputs, rule->first + 1U);
    const struct dimensions value = shape_at(inputs, rule->first + 2U);
    /* Three dimensions with the sequence first are packed sequences, whose lengths are not recorded. */
    if (query.count < (rule->sequence_first ? 4U : 3U) || key.count != query.count || value.count != query.count) {
        return no_estimate;
    }
    const size_t last = query.count - 1;
    const size_t sequence = rule->sequence_first ? 1 : last - 1;
    const double rows = dimensions_product(&query, 0, last);
    const double keys = (double)key.sizes[sequence];
    const double scores = rows * keys * attended_share(rule, inputs, (double)query.sizes[sequence], keys);
    if (isnan(scores)) {
        return no_estimate;
    }
    const double key_width = (double)query.sizes[last];
    const double value_width = (double)value.sizes[last];
    const double operands =
        bytes_at(inputs, rule->first) + bytes_at(inputs, rule->first + 1U) + bytes_at(inputs, rule->first + 2U);
    const double passes = rule->backward ? 2 : 1;
    const double widths = rule->backward ? 3 * key_width + 2 * value_width : key_width + value_width;
    return estimate_of(rule, inputs, 2 * scores * widths, passes * operands + bytes_at(inputs, rule->bias),
                       passes * rows * value_width);
}

struct op_estimate op_estimate_of(const struct trace *trace, slice_id op)
{
    struct op_inputs inputs;
    const struct op_rule *rule = find_rule(trace, op, &inputs);
    if (!rule) {
        return no_estimate;
    }
    switch (rule->formula) {
    case FORMULA_GEMM:
    case FORMULA_LINEAR:
        return estimate_gemm(rule, &inputs);
    case FORMULA_GROUPED_GEMM:
        return estimate_grouped_gemm(rule, &inputs);
    case FORMULA_CONVOLUTION:
        return estimate_convolution(rule, &inputs);
    case FORMULA_ATTENTION:
        return estimate_attention(rule, &inputs);
    default: {
        const bool in_place = names_op_is_in_place(strings_bytes(trace->strings, slice_name(trace, op)));
        return (struct op_estimate){NAN, elementwise_bytes(rule, &inputs, in_place), .streams = true};
    }
    }
}

bool op_gemm_shape(const struct trace *trace, slice_id op, struct gemm_shape *shape)
{
    struct op_inputs inputs;
    const struct op_rule *rule = find_rule(trace, op, &inputs);
    return rule && (rule->formula == FORMULA_GEMM || rule->formula == FORMULA_LINEAR) &&
           read_gemm(rule, &inputs, shape);
}
