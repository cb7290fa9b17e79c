/* Inductor sorts the names of the ops that it fused and joins them with "_", which those names hold too. */
#include "names/fused_ops.h"

#include "base/tokens.h"
#include "names/traits.h"

/* Those whose later words would pass for ops of their own. Longer names stand before their beginnings. */
static const char *const compound_ops[] = {"_scaled_dot_product_cudnn_attention",
                                           "_scaled_dot_product_efficient_attention",
                                           "_scaled_dot_product_flash_attention",
                                           "_native_batch_norm_legit_no_training",
                                           "_native_batch_norm_legit_functional",
                                           "_native_batch_norm_legit",
                                           "_adaptive_avg_pool2d",
                                           "_log_softmax",
                                           "_safe_softmax",
                                           "_scaled_mm",
                                           "_to_copy",
                                           "_unsafe_index_put",
                                           "_unsafe_index",
                                           "_unsafe_view",
                                           "all_gather_into_tensor",
                                           "all_reduce",
                                           "as_strided",
                                           "avg_pool2d",
                                           "bitwise_and",
                                           "bitwise_not",
                                           "bitwise_or",
                                           "bitwise_xor",
                                           "clamp_max",
                                           "clamp_min",
                                           "constant_pad_nd",
                                           "convert_element_type",
                                           "embedding_dense",
                                           "empty_like",
                                           "floor_divide",
                                           "full_like",
                                           "index_add",
                                           "index_put",
                                           "index_select",
                                           "leaky_relu",
                                           "lift_fresh",
                                           "linalg_vector_norm",
                                           "logical_and",
                                           "logical_not",
                                           "logical_or",
                                           "masked_fill",
                                           "max_pool2d_with_indices",
                                           "native_batch_norm",
                                           "native_dropout",
                                           "native_group_norm",
                                           "native_layer_norm",
                                           "new_ones",
                                           "new_zeros",
                                           "nll_loss_forward",
                                           "nll_loss",
                                           "ones_like",
                                           "reduce_scatter_tensor",
                                           "repeat_interleave",
                                           "rms_norm",
                                           "scalar_tensor",
                                           "scatter_add",
                                           "select_scatter",
                                           "slice_scatter",
                                           "split_with_sizes",
                                           "var_mean",
                                           "wait_tensor",
                                           "zeros_like",
                                           NULL};

static bool starts_with_word(struct bytes text, const char *word)
{
    return bytes_take_prefix(&text, word) && (text.size == 0 || text.data[0] == '_');
}

/* `is_first` because the first op has lost a leading "_". */
static struct bytes take_op(struct bytes *ops, bool is_first)
{
    size_t size = 0;
    for (const char *const *op = compound_ops; *op && size == 0; op++) {
        const char *name = *op + (is_first && (*op)[0] == '_' && ops->data[0] != '_');
        size = starts_with_word(*ops, name) ? strlen(name) : 0;
    }
    if (size == 0) {
        size = 1 + bytes_before(bytes_after(*ops, 1), "_").size;
    }
    const struct bytes op = {ops->data, size};
    *ops = bytes_after(*ops, size + 1);
    return op;
}

const char *names_list_fused_ops(struct arena *arena, const char *name)
{
    struct buffer list = {.arena = arena};
    struct bytes previous = BYTES("");
    for (struct bytes ops = names_fused_ops(name); ops.size > 0;) {
        const bool is_first = list.size == 0;
        const bool hid_underscore = is_first && ops.data[-1] == '_' && ops.data[-2] == '_';
        struct bytes op = take_op(&ops, is_first);
        /* A word that breaks the order is the rest of the op before it. */
        const bool continues = !is_first && (bytes_is(op, "backward") ||
                                             memcmp(op.data, previous.data, min_size(op.size, previous.size)) < 0);
        op = (struct bytes){op.data - hid_underscore, op.size + hid_underscore};
        buffer_append_text(&list, is_first ? "" : continues ? "_" : ", ");
        buffer_append(&list, op);
        previous = continues ? previous : op;
    }
    return list.size ? buffer_text(&list) : NULL;
}

bool names_is_anonymous(const char *name)
{
    return strcmp(name, "triton_") == 0 || bytes_starts_with(bytes_of(name), "triton__");
}
