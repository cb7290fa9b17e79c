/* Where one side runs a compiler's kernels and the other runs plain ones between the same neighbours,
 * the first replace the second. The ops in a generated kernel's name tell which. */
#include "compare/align/scores.h"
#include "names/host.h"

#include <strings.h>

enum { MOST_REPLACED = 128, MOST_GENERATED = 32, FARTHEST_MOVE = 2, WIDEST_SLOWDOWN = 8, WIDEST_SPEEDUP = 100 };

struct stretch {
    uint32_t side; /* of the generated kernels */
    const struct piece *generated[MOST_GENERATED];
    const struct piece *plain[MOST_REPLACED];
    uint32_t generated_count;
    uint32_t plain_count;
};

/* With the HLO of both sides at hand, only its contents make a fusion. */
static bool is_free_generated(const struct aligner *aligner, uint32_t side, const struct piece *piece)
{
    return piece->signature->generated && !piece->signature->region && piece_bond(aligner, side, piece) == NO_INDEX &&
           !(piece->signature->contents && aligner->sides[!side]->trace->module_count);
}

/* Whether "add_mean_mul" has the word "mean", in any case. */
static bool lists(struct bytes ops, struct bytes word)
{
    for (size_t at = 0; word.size && at + word.size <= ops.size; at++) {
        const size_t end = at + word.size;
        if ((at == 0 || ops.data[at - 1] == '_') && (end == ops.size || ops.data[end] == '_') &&
            strncasecmp(ops.data + at, word.data, word.size) == 0) {
            return true;
        }
    }
    return false;
}

static bool names_op_of(const struct piece *generated, const struct piece *plain)
{
    const struct bytes ops = generated->signature->fused_ops;
    const struct signature *signature = plain->signature;
    if (lists(ops, names_op_family(signature->op ? signature->op : signature->name)) ||
        lists(ops, signature->functor)) {
        return true;
    }
    if (signature->kernel_class == CLASS_COPY) {
        return lists(ops, BYTES("clone")) || lists(ops, BYTES("copy"));
    }
    return (signature->kernel_class == CLASS_NORM || signature->kernel_class == CLASS_SOFTMAX) &&
           lists(ops, bytes_of(kernel_class_name(signature->kernel_class)));
}

static bool may_hold(const struct piece *generated, const struct piece *anchor)
{
    return may_stand_for(generated->signature, anchor->signature) &&
           score_by_time(pieces_apart(generated, anchor)) != SCORE_NEVER;
}

/* False unless `side` has generated kernels in the gap and the other has only plain ones. */
static bool find_stretch(const struct aligner *aligner, const struct gap *gap, uint32_t side, struct stretch *stretch)
{
    if (gap->pieces[side].count > MOST_GENERATED || gap->pieces[!side].count > MOST_REPLACED) {
        return false;
    }
    stretch->side = side;
    stretch->generated_count = stretch->plain_count = 0;
    for (uint32_t i = 0; i < gap->pieces[side].count; i++) {
        if (is_free_generated(aligner, side, &gap->pieces[side].items[i])) {
            stretch->generated[stretch->generated_count++] = &gap->pieces[side].items[i];
        }
    }
    for (uint32_t i = 0; i < gap->pieces[!side].count && stretch->generated_count; i++) {
        const struct piece *piece = &gap->pieces[!side].items[i];
        if (piece->signature->generated) {
            return false;
        }
        bool replaceable = !piece->signature->anchor && !piece->signature->category;
        for (uint32_t j = 0; j < stretch->generated_count && !replaceable; j++) {
            replaceable = names_op_of(stretch->generated[j], piece) || may_hold(stretch->generated[j], piece);
        }
        if (replaceable && piece_bond(aligner, !side, piece) == NO_INDEX) {
            stretch->plain[stretch->plain_count++] = piece;
        }
    }
    return stretch->plain_count > 0;
}

/* The first generated kernel from `from` on, and round again, that names the op; or NO_INDEX. */
static uint32_t find_namer(const struct stretch *stretch, const struct piece *plain, uint32_t from)
{
    for (uint32_t i = 0; i < stretch->generated_count; i++) {
        const uint32_t at = (from + i) % stretch->generated_count;
        if (names_op_of(stretch->generated[at], plain)) {
            return at;
        }
    }
    return NO_INDEX;
}

/* A kernel that is named after the one op it replaces is that op, compiled. */
static bool is_same_op(const struct stretch *stretch)
{
    const struct bytes ops = stretch->generated[0]->signature->fused_ops;
    return stretch->generated_count == 1 && stretch->plain_count == 1 && !bytes_find(ops, "_") &&
           names_op_of(stretch->generated[0], stretch->plain[0]);
}

static double time_of(const struct piece *const *pieces, uint32_t count)
{
    double ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        ns += exp2(pieces[i]->size / 2.0);
    }
    return ns;
}

static bool leaves_anchor(const struct stretch *stretch, const struct gap *gap)
{
    const struct piece_list plain = gap->pieces[!stretch->side];
    for (uint32_t i = 0, taken = 0; i < plain.count; i++) {
        if (taken < stretch->plain_count && stretch->plain[taken] == &plain.items[i]) {
            taken++;
        } else if (plain.items[i].signature->anchor) {
            return true;
        }
    }
    return pieces_have_anchor(gap->pieces[stretch->side]);
}

/* Without names to go by, the two must lie between the same anchors and be about as much work. */
static bool place_convinces(const struct stretch *stretch, const struct gap *gap)
{
    const double speedup =
        time_of(stretch->plain, stretch->plain_count) / time_of(stretch->generated, stretch->generated_count);
    return gap_is_anchored(gap) && !leaves_anchor(stretch, gap) && speedup * WIDEST_SLOWDOWN >= 1 &&
           speedup <= WIDEST_SPEEDUP;
}

static void fuse_stretch(struct aligner *aligner, const struct stretch *stretch, const struct gap *gap)
{
    const uint32_t side = stretch->side;
    uint32_t namers[MOST_REPLACED];
    uint32_t first_namer = NO_INDEX;
    for (uint32_t i = 0, from = 0; i < stretch->plain_count; i++) {
        namers[i] = find_namer(stretch, stretch->plain[i], from);
        from = namers[i] == NO_INDEX ? from : namers[i];
        first_namer = first_namer == NO_INDEX ? namers[i] : first_namer;
    }
    if (first_namer == NO_INDEX && !place_convinces(stretch, gap)) {
        return;
    }
    const enum evidence evidence = first_namer == NO_INDEX ? EVIDENCE_GENERATED : EVIDENCE_NAMED_OPS;
    uint32_t current = first_namer == NO_INDEX ? 0 : first_namer;
    uint32_t bond = aligner_fuse(aligner, evidence, side, stretch->generated[current]);
    if (is_same_op(stretch)) {
        struct bond *own = &aligner->bonds.items[bond];
        own->evidence = gap->follows_other_op ? EVIDENCE_EPILOGUE : evidence;
        own->fused_side = gap->follows_other_op ? side : NO_FUSED_SIDE;
    }
    const uint32_t first_bond = bond;
    for (uint32_t i = 0; i < stretch->plain_count; i++) {
        current = namers[i] == NO_INDEX ? current : namers[i];
        bond = piece_bond(aligner, side, stretch->generated[current]);
        bond = bond == NO_INDEX ? aligner_fuse(aligner, evidence, side, stretch->generated[current]) : bond;
        aligner_add_piece(aligner, bond, !side, stretch->plain[i]);
    }
    /* A compiler may also make several kernels of one op, as of a layer norm. */
    bond = first_bond;
    for (uint32_t i = 0; i < stretch->generated_count; i++) {
        const uint32_t own = piece_bond(aligner, side, stretch->generated[i]);
        bond = own == NO_INDEX ? bond : own;
        aligner_add_piece(aligner, bond, side, stretch->generated[i]);
    }
}

/* The fusion in a gap that is nearest to its first or its last piece, or NO_INDEX. */
static uint32_t fusion_in(const struct aligner *aligner, struct gap gap, uint32_t side, bool from_end)
{
    const struct piece_list pieces = gap.pieces[side];
    for (uint32_t i = 0; i < pieces.count && i < MOST_GENERATED && gap.pieces[!side].count; i++) {
        const uint32_t bond = piece_bond(aligner, side, &pieces.items[from_end ? pieces.count - 1 - i : i]);
        if (bond != NO_INDEX && aligner->bonds.items[bond].fused_side == side &&
            aligner->bonds.items[bond].evidence != EVIDENCE_CONTENTS) {
            return bond;
        }
    }
    return NO_INDEX;
}

/* A compiler moves work across a matrix product, so a generated kernel may face nothing. It then goes
 * with the nearest fusion, whose saving would otherwise look larger than it is. */
static void adopt_orphans(struct aligner *aligner, const struct lane_pair *lanes, uint32_t index, uint32_t side)
{
    const struct gap gap = lane_gap(lanes, index);
    if (gap.flanks < 2 || gap.pieces[!side].count || !gap.pieces[side].count ||
        gap.pieces[side].count > MOST_GENERATED) {
        return;
    }
    uint32_t bond = NO_INDEX;
    for (uint32_t distance = 1; distance <= FARTHEST_MOVE && bond == NO_INDEX; distance++) {
        if (index >= distance) {
            bond = fusion_in(aligner, lane_gap(lanes, index - distance), side, true);
        }
        if (bond == NO_INDEX && index + distance <= lanes->link_count) {
            bond = fusion_in(aligner, lane_gap(lanes, index + distance), side, false);
        }
    }
    for (uint32_t i = 0; i < gap.pieces[side].count && bond != NO_INDEX; i++) {
        if (is_free_generated(aligner, side, &gap.pieces[side].items[i])) {
            aligner_add_piece(aligner, bond, side, &gap.pieces[side].items[i]);
        }
    }
}

/* The one compiled region among the pieces, or NULL. */
static const struct piece *only_region(struct piece_list pieces)
{
    const struct piece *region = NULL;
    for (uint32_t i = 0; i < pieces.count; i++) {
        if (pieces.items[i].signature->region && region) {
            return NULL;
        }
        region = pieces.items[i].signature->region ? &pieces.items[i] : region;
    }
    return region;
}

/* A region stands for all that faces it. Ops that it leaves for later, as the accumulation of gradients, are
 * paired in between, so it also takes what follows until its own side has something again. */
static void fuse_region(struct aligner *aligner, const struct lane_pair *lanes, uint32_t index, uint32_t side)
{
    const struct piece *region = only_region(lane_gap(lanes, index).pieces[side]);
    if (!region || piece_bond(aligner, side, region) != NO_INDEX) {
        return;
    }
    uint32_t bond = NO_INDEX;
    for (uint32_t at = index; at <= lanes->link_count && (at == index || !lane_gap(lanes, at).pieces[side].count);
         at++) {
        const struct piece_list plain = lane_gap(lanes, at).pieces[!side];
        for (uint32_t i = 0; i < plain.count && (at == index || at < lanes->link_count); i++) {
            if (!plain.items[i].signature->generated && piece_bond(aligner, !side, &plain.items[i]) == NO_INDEX) {
                bond = bond == NO_INDEX ? aligner_fuse(aligner, EVIDENCE_REGION, side, region) : bond;
                aligner_add_piece(aligner, bond, !side, &plain.items[i]);
            }
        }
    }
}

void fuse_generated(struct aligner *aligner, const struct lane_pair *lanes)
{
    for (uint32_t index = 0; index <= lanes->link_count; index++) {
        const struct gap gap = lane_gap(lanes, index);
        for (uint32_t side = 0; side < SIDE_COUNT && lanes->link_count; side++) {
            fuse_region(aligner, lanes, index, side);
        }
        struct stretch stretch;
        if (find_stretch(aligner, &gap, 0, &stretch) || find_stretch(aligner, &gap, 1, &stretch)) {
            fuse_stretch(aligner, &stretch, &gap);
        }
    }
    for (uint32_t index = 0; index <= lanes->link_count; index++) {
        adopt_orphans(aligner, lanes, index, 0);
        adopt_orphans(aligner, lanes, index, 1);
    }
}
