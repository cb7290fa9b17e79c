#include "compare/align/scores.h"

#include "compare/align/signatures.h"

enum {
    SAME_ANCHOR_CLASS = 48,
    SAME_CLASS = 20,
    BOTH_UNCLASSED = 2,
    KINDRED_CLASS = 14,
    SAME_NAME = 40,
    SAME_SHORT_NAME = 28,
    SAME_STEM = 20,
    SAME_OP = 24,
    OTHER_OP = -11,
    SAME_SHAPES = 20,
    OTHER_SHAPES = -12,
    SAME_SCOPE = 12,
    ONE_RECOMPUTES = -30,
    MAYBE_TEMPLATE = -34, /* few generated kernels are products, so barely better than leaving both out */
    LARGEST_TABLE = 8 << 20,
};

static bool is_product(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV;
}

static int32_t score_names(const struct signature *a, const struct signature *b)
{
    if (a->name_key == b->name_key || keys_agree(a->contents_key, b->contents_key)) {
        return SAME_NAME;
    }
    return a->short_key == b->short_key ? SAME_SHORT_NAME : a->stem_key == b->stem_key ? SAME_STEM : 0;
}

static int32_t score_host(const struct signature *a, const struct signature *b)
{
    int32_t score = keys_agree(a->op_key, b->op_key) ? SAME_OP : keys_differ(a->op_key, b->op_key) ? OTHER_OP : 0;
    if (keys_agree(a->shapes_key, b->shapes_key)) {
        score += SAME_SHAPES;
    } else if (keys_differ(a->shapes_key, b->shapes_key) && !signatures_share_tensor(a, b)) {
        score += OTHER_SHAPES;
    }
    score += a->rematerialized != b->rematerialized ? ONE_RECOMPUTES : 0;
    return score + (keys_agree(a->scope_key, b->scope_key) ? SAME_SCOPE : 0);
}

/* Whether one may hold the other and more, which the stages that look for fusions decide. */
static bool may_be_fusion(const struct signature *a, const struct signature *b)
{
    if (a->anchor && b->anchor) {
        return false;
    }
    if (a->contents && b->contents) {
        return a->contents_key != b->contents_key;
    }
    return a->generated != b->generated;
}

/* It may be an autotuned product, or come from a library that we do not know. */
bool may_stand_for(const struct signature *unknown, const struct signature *anchor)
{
    if (unknown->kernel_class != CLASS_OTHER || !anchor->anchor || unknown->category) {
        return false;
    }
    if (unknown->generated) {
        return !unknown->fused_ops.size && !unknown->region && is_product(anchor->kernel_class);
    }
    return !unknown->name_on_both_sides && unknown->helper == HELPER_NONE && !(unknown->op_key && anchor->op_key);
}

/* Whatever a kernel is called, one that aten::mm launches is a product. Equal ops need no such help. */
static bool op_vouches_for(const struct signature *unknown, const struct signature *anchor)
{
    return unknown->kernel_class == CLASS_OTHER && anchor->anchor && unknown->op_class == anchor->kernel_class &&
           unknown->helper == HELPER_NONE && unknown->op_key != anchor->op_key;
}

int32_t score_signatures(const struct signature *a, const struct signature *b, bool by_host)
{
    if (by_host && (op_vouches_for(a, b) || op_vouches_for(b, a))) {
        return score_host(a, b) + SAME_ANCHOR_CLASS;
    }
    if (may_stand_for(a, b) || may_stand_for(b, a)) {
        return a->generated || b->generated ? MAYBE_TEMPLATE : SCORE_BY_TIME;
    }
    /* Other shapes may be another batch size, but not when each side also runs the other's. */
    const bool mixed_up = keys_differ(a->shapes_key, b->shapes_key) && a->shapes_on_both_sides &&
                          b->shapes_on_both_sides && (a->category || keys_agree(a->op_key, b->op_key));
    if (by_host && (mixed_up || may_be_fusion(a, b))) {
        return SCORE_NEVER;
    }
    const bool same_op = by_host && keys_agree(a->op_key, b->op_key);
    const int32_t by_name = score_names(a, b);
    int32_t score = by_name + (by_host ? score_host(a, b) : 0);
    if (a->kernel_class == b->kernel_class) {
        if (!same_op && !by_name && a->functor.size && b->functor.size && a->kernel_class == CLASS_ELEMENTWISE) {
            return SCORE_NEVER;
        }
        if (a->kernel_class == CLASS_OTHER && by_host && !same_op && !by_name) {
            return SCORE_NEVER;
        }
        return score + (a->anchor ? SAME_ANCHOR_CLASS : a->kernel_class == CLASS_OTHER ? BOTH_UNCLASSED : SAME_CLASS);
    }
    if (same_op && !a->category && (a->anchor || b->anchor)) {
        return score + SAME_ANCHOR_CLASS;
    }
    const bool kindred =
        same_op || by_name == SAME_NAME || (is_product(a->kernel_class) && is_product(b->kernel_class));
    return kindred ? score + KINDRED_CLASS : SCORE_NEVER;
}

void scores_start(struct scores *scores, const struct aligner *aligner)
{
    *scores = (struct scores){.by_host = aligner->method == METHOD_HYBRID};
    struct map seen[SIDE_COUNT] = {{.arena = aligner->arena}, {.arena = aligner->arena}};
    size_t longer = 0;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        scores->indexes[side] = ARENA_ARRAY(aligner->arena, uint32_t, aligner->sides[side]->signatures.count);
        longer = max_size(longer, aligner->sides[side]->signatures.count);
    }
    /* Both at once, to see early that there are too many. */
    for (size_t i = 0; i < longer && seen[0].count * seen[1].count <= LARGEST_TABLE; i++) {
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            if (i < aligner->sides[side]->signatures.count) {
                const text_key identity = aligner->sides[side]->signatures.items[i].identity;
                scores->indexes[side][i] = map_get_or_put(&seen[side], identity, (uint32_t)seen[side].count);
            }
        }
    }
    scores->width = (uint32_t)seen[1].count;
    if (seen[0].count * seen[1].count <= LARGEST_TABLE) {
        scores->table = ARENA_ARRAY(aligner->arena, int16_t, seen[0].count * seen[1].count);
    }
    map_release(&seen[0]);
    map_release(&seen[1]);
}
