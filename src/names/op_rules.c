#include "names/op_rules.h"

#include "base/tokens.h"

static const struct op_rule rules[] = {
    {"mm", FORMULA_GEMM, 1},
    {"bmm", FORMULA_GEMM, 1},
    {"matmul", FORMULA_GEMM, 1},
    {"_int_mm", FORMULA_GEMM, 1, .integer_product = true},
    {"_scaled_mm", FORMULA_GEMM, 1},
    {"addmm", FORMULA_GEMM, 2, .bias = 1},
    {"addmm_", FORMULA_GEMM, 2, .bias = 1},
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
    {"scaled_dot_product_attention", FORMULA_ATTENTION, 1, .causal = 6},
    {"_scaled_dot_product_flash_attention", FORMULA_ATTENTION, 1, .causal = 5},
    {"_scaled_dot_product_flash_attention_for_cpu", FORMULA_ATTENTION, 1, .causal = 5},
    {"_scaled_dot_product_efficient_attention", FORMULA_ATTENTION, 1, .causal = 7},
    {"_scaled_dot_product_cudnn_attention", FORMULA_ATTENTION, 1, .causal = 7},
    {"_flash_attention_forward", FORMULA_ATTENTION, 1, .causal = 9, .sequence_first = true},
    {"_efficient_attention_forward", FORMULA_ATTENTION, 1, .causal = 10, .sequence_first = true},
    {"_scaled_dot_product_flash_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 12},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 8},
    {"_scaled_dot_product_efficient_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 12},
    {"_scaled_dot_product_cudnn_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 15},
    {"_flash_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 12, .sequence_first = true},
    {"_efficient_attention_backward", FORMULA_ATTENTION, 2, .backward = true, .causal = 15, .sequence_first = true},
};

const struct op_rule *names_op_rule(struct bytes op)
{
    const bool of_pytorch = bytes_take_prefix(&op, "aten::");
    for (size_t index = 0; of_pytorch && index < COUNT_OF(rules); index++) {
        if (bytes_is(op, rules[index].name)) {
            return &rules[index];
        }
    }
    return NULL;
}
