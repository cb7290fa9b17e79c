#include "names/roles.h"

#include "base/tokens.h"
#include "names/words.h"

enum movement names_movement(const char *kernel, bool of_copy_class)
{
    const struct word_rule copy_rules[] = {
        {MOVES_LAYOUT,
         PATTERNS("nchwtonhwc", "nhwctonchw", "tensortransform", "batchedtranspose", "addpadding", "transposenchw",
                  "transposecnhw", "swapdimension1and2", "transposefusion", "wrappedtranspose")},
        {MOVES_NOTHING, PATTERNS("fill$", "fillbuffer", "memset", "zero$", "zeros$", "ones$", "cache$", "kvcache",
                                 "kvbuffer", "pagedkv", "subtensoropwithscalar")},
    };
    struct words words;
    words_read(&words, bytes_of(kernel));
    if (of_copy_class) {
        return (enum movement)words_classify(&words, copy_rules, COUNT_OF(copy_rules), MOVES_DATA);
    }
    const bool converts = bytes_starts_with_any(bytes_of(kernel), ANY_OF("convert", "wrapped_convert", "Cast_GPU"));
    return converts && !strstr(kernel, "fusion") ? MOVES_DATA : MOVES_NOTHING;
}

bool names_softmax_is_of_loss(const char *kernel)
{
    struct words words;
    words_read(&words, bytes_of(kernel));
    return words_have_any(&words, PATTERNS("logsoftmax", "crossentropy", "xent"));
}

bool names_op_is_unbatched_product(const char *op)
{
    return bytes_is_any(bytes_of(op), ANY_OF("aten::mm", "aten::addmm", "aten::linear", "aten::_scaled_mm"));
}

bool names_product_is_narrow(const char *kernel)
{
    return strstr(kernel, "gemv") || strstr(kernel, "splitK");
}

enum checkpoint_role names_checkpoint_role(struct bytes op)
{
    if (bytes_is(op, "CheckpointFunctionBackward") || bytes_ends_with(op, ": recompute_fn")) {
        return CHECKPOINT_RECOMPUTES;
    }
    return bytes_starts_with(op, "autograd::engine::evaluate_function") ? CHECKPOINT_BACKWARD : CHECKPOINT_NONE;
}
