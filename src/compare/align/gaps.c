/* What the place alone says about the pieces that are left between two links. */
#include "compare/align/scores.h"
#include "compare/align/signatures.h"

enum { LONGEST_GAP = 32 };

static bool all_alone(const struct aligner *aligner, uint32_t side, struct piece_list pieces)
{
    bool alone = pieces.count <= LONGEST_GAP;
    for (uint32_t i = 0; alone && i < pieces.count; i++) {
        alone = piece_bond(aligner, side, &pieces.items[i]) == NO_INDEX;
    }
    return alone;
}

static void add_pieces(struct aligner *aligner, uint32_t bond, uint32_t side, struct piece_list pieces)
{
    for (uint32_t i = 0; i < pieces.count; i++) {
        aligner_add_piece(aligner, bond, side, &pieces.items[i]);
    }
}

/* One side does with this op what the other does with that one, as a ReLU may be a threshold or a clamp. */
static bool is_substitute(const struct signature *a, const struct signature *b)
{
    if (a->kernel_class != b->kernel_class || a->category) {
        return false;
    }
    if (a->op_key && b->op_key) {
        return !a->op_on_both_sides && !b->op_on_both_sides &&
               (!keys_differ(a->shapes_key, b->shapes_key) || signatures_share_tensor(a, b));
    }
    return !a->stem_on_both_sides || !b->stem_on_both_sides;
}

/* A kernel whose name tells nothing may be anything; two that are known to differ are not a pair. */
static bool may_be_renamed(const struct signature *a, const struct signature *b)
{
    if (is_substitute(a, b)) {
        return true;
    }
    if (keys_differ(a->op_key, b->op_key) && a->anchor == b->anchor && !a->generated && !b->generated) {
        return false;
    }
    return (a->kernel_class == b->kernel_class && score_signatures(a, b, true) > 0) || a->kernel_class == CLASS_OTHER ||
           b->kernel_class == CLASS_OTHER || (a->generated && b->generated);
}

static void pair_by_place(struct aligner *aligner, const struct gap *gap)
{
    for (uint32_t i = 0; i < gap->pieces[0].count; i++) {
        if (!may_be_renamed(gap->pieces[0].items[i].signature, gap->pieces[1].items[i].signature)) {
            return;
        }
    }
    for (uint32_t i = 0; i < gap->pieces[0].count; i++) {
        aligner_pair_pieces(aligner, EVIDENCE_PLACE, &gap->pieces[0].items[i], &gap->pieces[1].items[i]);
    }
}

/* Whether a kernel of this kind could do the work of several, as an RMS norm or flash attention does. */
static bool could_replace(const struct signature *one, struct piece_list many)
{
    if (one->contents || one->helper != HELPER_NONE || one->kernel_class == CLASS_COPY ||
        one->kernel_class == CLASS_COLLECTIVE || (one->category && !one->generated)) {
        return false;
    }
    /* The other side would not do in parts what it does whole elsewhere. */
    if (one->op_on_both_sides || one->name_on_both_sides) {
        return false;
    }
    if (one->functor.size && one->kernel_class != CLASS_OPTIMIZER && !one->says_fused &&
        names_library_is_generic(one->library)) {
        return false;
    }
    return one->kernel_class == CLASS_ATTENTION || (!one->anchor && !pieces_have_anchor(many));
}

static void fuse_by_place(struct aligner *aligner, const struct gap *gap, uint32_t side)
{
    const struct piece *one = &gap->pieces[side].items[0];
    const struct piece_list many = gap->pieces[!side];
    if (!could_replace(one->signature, many) || one->run_count > 1) {
        return;
    }
    bool same_scope = true;
    for (uint32_t i = 0; i < many.count; i++) {
        same_scope = same_scope && keys_agree(one->signature->scope_key, many.items[i].signature->scope_key);
    }
    add_pieces(aligner, aligner_fuse(aligner, same_scope ? EVIDENCE_SCOPE : EVIDENCE_ONE_FOR_MANY, side, one), !side,
               many);
}

/* A kernel that calls itself fused, paired with one that does not, also stands for that one's spare neighbours. */
static void widen_fused(struct aligner *aligner, const struct lane_pair *lanes, uint32_t index, uint32_t side)
{
    const struct piece *fused = &lanes->pieces[side].items[lanes->links[index].at[side]];
    const struct piece *plain = &lanes->pieces[!side].items[lanes->links[index].at[!side]];
    if (!fused->signature->says_fused || plain->signature->says_fused || fused->run_count > 1 ||
        keys_agree(fused->signature->op_key, plain->signature->op_key)) {
        return;
    }
    const uint32_t bond = piece_bond(aligner, side, fused);
    for (uint32_t at = index; at <= index + 1; at++) {
        const struct gap gap = lane_gap(lanes, at);
        const struct piece_list spare = gap.pieces[!side];
        if (gap.flanks == 2 && spare.count && !gap.pieces[side].count && all_alone(aligner, !side, spare) &&
            !pieces_have_anchor(spare)) {
            add_pieces(aligner, bond, !side, spare);
            aligner->bonds.items[bond].evidence = EVIDENCE_SAYS_FUSED;
            aligner->bonds.items[bond].fused_side = side;
        }
    }
}

void explain_gaps(struct aligner *aligner, const struct lane_pair *lanes)
{
    for (uint32_t index = 0; index <= lanes->link_count; index++) {
        const struct gap gap = lane_gap(lanes, index);
        const uint32_t counts[] = {gap.pieces[0].count, gap.pieces[1].count};
        if (gap_is_anchored(&gap) && counts[0] && counts[1] && all_alone(aligner, 0, gap.pieces[0]) &&
            all_alone(aligner, 1, gap.pieces[1])) {
            if (counts[0] == counts[1]) {
                pair_by_place(aligner, &gap);
            } else if (gap.flanks == 2 && (counts[0] == 1 || counts[1] == 1)) {
                fuse_by_place(aligner, &gap, counts[1] == 1);
            }
        }
        for (uint32_t side = 0; side < SIDE_COUNT && index < lanes->link_count; side++) {
            widen_fused(aligner, lanes, index, side);
        }
    }
}
