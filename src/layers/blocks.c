#include "layers/blocks.h"

struct span {
    const struct token *tokens;
    size_t end;
    enum kernel_role divider;
};

/* Each of these returns the span's end when there is no such token. */
static size_t next_product(const struct span *span, size_t at)
{
    while (at < span->end && !role_is_product(span->tokens[at].role)) {
        at++;
    }
    return at;
}

static size_t next_with_role(const struct span *span, size_t at, enum kernel_role role)
{
    while (at < span->end && span->tokens[at].role != role) {
        at++;
    }
    return at;
}

static size_t after_product(const struct span *span, size_t product)
{
    size_t end = min_size(product + 1, span->end);
    while (end < span->end && span->tokens[end].role == ROLE_FINISHES_PRODUCT) {
        end++;
    }
    return end;
}

static uint32_t count_products(const struct span *span, size_t first, size_t end)
{
    uint32_t count = 0;
    for (; first < end; first++) {
        count += role_is_product(span->tokens[first].role);
    }
    return count;
}

/* One past the last token that only an MLP has; `first` when there is none. */
static size_t after_mlp_signs(const struct span *span, size_t first, size_t end)
{
    while (end > first && span->tokens[end - 1].role != ROLE_ACTIVATION && span->tokens[end - 1].role != ROLE_EXPERT) {
        end--;
    }
    return end;
}

static size_t after_products(const struct span *span, size_t at, uint32_t count)
{
    for (; count > 0 && next_product(span, at) < span->end; count--) {
        at = after_product(span, next_product(span, at));
    }
    return at;
}

/* Attention, MLP and what follows lie between norms. False when they do not. */
static bool parse_divided(const struct span *span, size_t projection, bool is_last, struct block *block)
{
    const size_t divider = next_with_role(span, projection, span->divider);
    const size_t start = next_product(span, divider);
    if (start == span->end || after_mlp_signs(span, projection, divider) > projection) {
        return false;
    }
    const size_t signs_end = is_last ? start : after_mlp_signs(span, start, span->end);
    const size_t end = next_with_role(span, signs_end, span->divider);
    if (!is_last && next_product(span, end) == span->end) {
        /* The only products after the norm are the next attention's own, as between self- and cross-attention. */
        *block = (struct block){divider, divider, divider};
        return signs_end == start && span->divider == ROLE_NORM && count_products(span, start, span->end) <= 3;
    }
    *block = (struct block){divider, start, end};
    while (block->mlp_start > divider && span->tokens[block->mlp_start - 1].role != span->divider) {
        block->mlp_start--;
    }
    return true;
}

static struct block parse_undivided(const struct span *span, size_t projection, uint32_t trailing_products,
                                    uint32_t most_mlp_products)
{
    const size_t attention_end = after_product(span, projection);
    const size_t start = next_product(span, attention_end);
    const size_t signs_end = after_mlp_signs(span, start, span->end);
    const uint32_t products = count_products(span, start, span->end);
    size_t end = start;
    if (most_mlp_products > 0) {
        end = after_products(span, start, most_mlp_products);
    } else if (signs_end > start) {
        end = span->tokens[signs_end - 1].role == ROLE_EXPERT ? signs_end : after_products(span, signs_end, 1);
    } else if (products >= trailing_products + 2) {
        end = after_products(span, start, products - trailing_products);
    } else if (products == trailing_products + 1) {
        /* An MLP has two products, so the output projection was a generated kernel whose name does not say so. */
        return (struct block){projection, projection, after_product(span, start)};
    }
    return end > start ? (struct block){attention_end, start, end}
                       : (struct block){attention_end, attention_end, attention_end};
}

struct block block_parse(const struct token *tokens, size_t first, size_t end, uint32_t trailing_products,
                         uint32_t most_mlp_products)
{
    struct span span = {tokens, end, ROLE_NORM};
    const size_t projection = next_product(&span, first);
    if (projection == end) {
        return (struct block){first, first, first};
    }
    /* Tensor parallelism ends both halves of a layer with a collective, which may have the norm fused in. */
    span.divider = next_with_role(&span, projection, ROLE_NORM) < end ? ROLE_NORM : ROLE_COLLECTIVE;
    struct block block;
    const bool is_last = most_mlp_products > 0;
    if (!parse_divided(&span, projection, is_last, &block) ||
        (is_last && block.mlp_end == end && count_products(&span, block.mlp_start, end) > most_mlp_products)) {
        block = parse_undivided(&span, projection, trailing_products, most_mlp_products);
    }
    block.mlp_products = count_products(&span, block.mlp_start, block.mlp_end);
    for (size_t at = block.mlp_start; at < block.mlp_end; at++) {
        block.has_experts |= tokens[at].role == ROLE_EXPERT || tokens[at].role == ROLE_TOP_K;
    }
    return block;
}
