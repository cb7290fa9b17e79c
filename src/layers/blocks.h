/* Finds the MLP and the attention's output projection among the kernels between one attention and the next. Private to
 * src/layers. */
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

/* Parses the tokens from `first` up to `end`, which follow an attention. If no norm or activation shows where the MLP
 * ends, `trailing_products` matrix products are assumed to follow it. A `most_mlp_products` above 0 means that no
 * attention follows, and the MLP is then assumed to have at most that many products. */
struct block block_parse(const struct token *tokens, size_t first, size_t end, uint32_t trailing_products,
                         uint32_t most_mlp_products);

#endif
