/* Takes apart what runs between one attention and the next. Private to src/layers. */
#ifndef KERNAV_LAYERS_BLOCKS_H
#define KERNAV_LAYERS_BLOCKS_H

#include "layers/passes.h"

/* Positions in a sequence, in rising order. */
struct block {
    size_t attention_end; /* the output projection of the attention before it ends here */
    size_t mlp_start;     /* these two are equal when there is no MLP */
    size_t mlp_end;
    uint32_t mlp_products;
    bool has_experts;
};

static inline bool role_is_product(enum kernel_role role)
{
    return role == ROLE_PRODUCT || role == ROLE_EXPERT;
}

/* Of the tokens from `first` up to `end`, which follow an attention. `trailing_products` is how many products follow
 * the MLP where no norm or activation tells. With `most_mlp_products` above 0, no attention follows, and the MLP is
 * taken to be like one that had so many. */
struct block block_parse(const struct token *tokens, size_t first, size_t end, uint32_t trailing_products,
                         uint32_t most_mlp_products);

#endif
