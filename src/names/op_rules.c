#include "names/op_rules.h"

#include "base/tokens.h"

static const struct op_rule rules[] = {
    {"mm", FORMULA_GEMM, 1},
    {"bmm", FORMULA_GEMM, 1},
    {"matmul", FORMULA_GEMM, 1},
    {"_int_mm", FORMULA_GEMM, 1, .integer_product = true},
    {"_scaled_mm", FORMULA_GEMM, 1},
    {"_scaled_mm_v2", FORMULA_GEMM, 1},
    {"_grouped_mm", FORMULA_GROUPED_GEMM, 1, .offsets = 3},
    {"_scaled_grouped_mm", FORMULA_GROUPED_GEMM, 1, .offsets = 5},
    {"_scaled_grouped_mm_v2", FORMULA_GROUPED_GEMM, 1, .offsets = 9},
    {"addmm", FORMULA_GEMM, 2, .bias = 1},
    {"_addmm_activation", FORMULA_GEMM, 2, .bias = 1},
    {"baddbmm", FORMULA_GEMM, 2, .bias = 1},
    {"linear", FORMULA_LINEAR, 1, .bias = 3},
    {"conv1d", FORMULA_CONVOLUTION, 1, .stride = 4, .padding = 5, .dilation = 6},
    {"conv2d", FORMULA_CONVOLUTION, 1, .stride = 4, .padding = 5, .dilation = 6},
    {"conv3d", FORMULA_CONVOLUTION, 1, .stride = 4, .padding = 5, .dilation = 6},
    {"convolution", FORMULA_CONVOLUTION, 1, .stride = 4, .padding = 5, .dilation = 6, .transposed = 7,
     .output_padding = 8},
    {"_convolution", FORMULA_CONVOLUTION, 1, .stride = 4, .padding = 5, .dilation = 6, .transposed = 7,
     .output_padding = 8},
    {"cudnn_convolution", FORMULA_CONVOLUTION, 1, .padding = 3, .stride = 4, .dilation = 5},
    {"cudnn_convolution_transpose", FORMULA_CONVOLUTION, 1, .padding = 3, .output_padding = 4, .stride = 5,
     .dilation = 6, .always_transposed = true},
    {"miopen_convolution", FORMULA_CONVOLUTION, 1, .padding = 4, .stride = 5, .dilation = 6},
    {"miopen_depthwise_convolution", FORMULA_CONVOLUTION, 1, .padding = 4, .stride = 5, .dilation = 6},
    {"mkldnn_convolution", FORMULA_CONVOLUTION, 1, .padding = 4, .stride = 5, .dilation = 6},
    {"_conv_depthwise2d", FORMULA_CONVOLUTION, 1, .stride = 5, .padding = 6, .dilation = 7},
    {"convolution_backward", FORMULA_CONVOLUTION, 2, .backward = true, .transposed = 8, .wanted = 11},
    {"scaled_dot_product_attention", FORMULA_ATTENTION, 1, .bias = 4, .causal = 6},
    {"_scaled_dot_product_flash_attention", FORMULA_ATTENTION, 1, .causal = 5},
    {"_scaled_dot_product_flash_attention_for_cpu", FORMULA_ATTENTION, 1, .bias = 6, .causal = 5},
    {"_scaled_dot_product_efficient_attention", FORMULA_ATTENTION, 1, .bias = 4, .causal = 7},
    {"_scaled_dot_product_cudnn_attention", FORMULA_ATTENTION, 1, .bias = 4, .causal = 7},
    {"_cudnn_attention_forward", FORMULA_ATTENTION, 1, .bias = 4, .causal = 11},
    {"_flash_attention_forward", FORMULA_ATTENTION, 1, .causal = 9, .window = 12, .sequence_first = true},
    {"_efficient_attention_forward", FORMULA_ATTENTION, 1, .bias = 4, .causal = 10, .mask_is_kind = true,
     .sequence_first = true},
    {"_scaled_dot_product_flash_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 12},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", FORMULA_ATTENTION, 2, .bias = 9, .backward = true,
     .causal = 8},
    {"_scaled_dot_product_efficient_attention_backward", FORMULA_ATTENTION, 2, .bias = 5, .backward = true,
     .causal = 12},
    {"_scaled_dot_product_cudnn_attention_backward", FORMULA_ATTENTION, 2, .bias = 9, .backward = true, .causal = 15},
    {"_cudnn_attention_backward", FORMULA_ATTENTION, 2, .bias = 9, .backward = true, .causal = 15},
    {"_flash_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 12, .window = 16,
     .sequence_first = true},
    {"_efficient_attention_backward", FORMULA_ATTENTION, 2, .bias = 5, .backward = true, .causal = 15,
     .sequence_first = true},
    {"copy", FORMULA_COPY, 1},
    {"fill", FORMULA_FILL, 1},
    {"zero", FORMULA_FILL, 1},
};

/* Each stands for all the ops that it names. */
static const struct op_rule elementwise_rules[] = {
    {"abs bitwise_not ceil celu elu floor frac gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu mish "
     "nan_to_num neg relu relu6 round selu sgn sign silu softplus softshrink square threshold trunc",
     FORMULA_ELEMENTWISE, 1, .operands = 1},
    {"acos acosh asin asinh atan atanh cos cosh erf erfc erfinv exp exp2 expm1 log log10 log1p log2 logit reciprocal "
     "rsqrt sigmoid sin sinh sqrt tan tanh",
     FORMULA_ELEMENTWISE, 1, .operands = 1, .result = RESULT_REAL},
    {"isinf isnan logical_not signbit", FORMULA_ELEMENTWISE, 1, .operands = 1, .result = RESULT_FLAG},
    {"__lshift__ __rshift__ add bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor clamp_max "
     "clamp_min floor_divide fmax fmin fmod gelu_backward hardsigmoid_backward hardswish_backward hardtanh_backward "
     "leaky_relu_backward maximum minimum mish_backward mul native_dropout_backward pow remainder rsub "
     "sigmoid_backward silu_backward softplus_backward sub tanh_backward threshold_backward",
     FORMULA_ELEMENTWISE, 1, .operands = 2},
    {"atan2 copysign div hypot logaddexp true_divide xlogy", FORMULA_ELEMENTWISE, 1, .operands = 2,
     .result = RESULT_REAL},
    {"eq ge gt le logical_and logical_or logical_xor lt ne", FORMULA_ELEMENTWISE, 1, .operands = 2,
     .result = RESULT_FLAG},
    {"addcdiv addcmul clamp lerp masked_fill where", FORMULA_ELEMENTWISE, 1, .operands = 3},
};

static bool lists(const char *names, struct bytes op)
{
    const char *end = names + strlen(names);
    for (const char *at = names; op.size > 0 && (at = memmem(at, (size_t)(end - at), op.data, op.size)); at++) {
        if ((at == names || at[-1] == ' ') && (at[op.size] == ' ' || at[op.size] == '\0')) {
            return true;
        }
    }
    return false;
}

bool names_op_is_in_place(struct bytes op)
{
    return bytes_ends_with(op, "_") && !bytes_ends_with(op, "__");
}

const struct op_rule *names_op_rule(struct bytes op)
{
    if (!bytes_take_prefix(&op, "aten::")) {
        return NULL;
    }
    op.size -= names_op_is_in_place(op);
    for (size_t index = 0; index < COUNT_OF(rules); index++) {
        if (bytes_is(op, rules[index].name)) {
            return &rules[index];
        }
    }
    for (size_t index = 0; index < COUNT_OF(elementwise_rules); index++) {
        if (lists(elementwise_rules[index].name, op)) {
            return &elementwise_rules[index];
        }
    }
    return NULL;
}
