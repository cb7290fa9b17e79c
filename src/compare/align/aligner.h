/* The state of an alignment, which its stages share. compare/comparison.h defines runs, sides and anchors.
 *
 * The stages group the runs of both sides into bonds, and rows.c then makes a row of each bond. The two sides are
 * ordered by their content, and not by which is A, so that swapping the traces cannot change how a tie is broken. */
#ifndef KERNAV_COMPARE_ALIGN_ALIGNER_H
#define KERNAV_COMPARE_ALIGN_ALIGNER_H

#include "compare/comparison.h"

enum { NO_FUSED_SIDE = SIDE_COUNT };

struct run_indexes {
    const uint32_t *items;
    uint32_t count;
};

struct run_place {
    uint32_t side;
    uint32_t run;
};

/* Runs of both sides that belong in one row. */
struct bond {
    enum evidence evidence;
    uint32_t fused_side;   /* the side that does the work in fewer or generated kernels */
    struct run_place lead; /* the row stands where this run does */
};

/* The unit of alignment: the consecutive kernels that one op launched, or a kernel with its helper kernels. */
struct piece {
    const struct signature *signature; /* of its main kernel */
    const uint32_t *runs;
    uint32_t run_count;
    uint32_t score_index; /* its signature's row or column in the table of scores */
    uint32_t kin;         /* by its name, for an anchor with a namesake on the other side; else 0 */
    int32_t skip_cost;
    int32_t size; /* twice the binary logarithm of its time */
};

struct piece_list {
    const struct piece *items;
    uint32_t count;
};

/* Two pieces that the alignment pairs, by their positions. */
struct link {
    uint32_t at[SIDE_COUNT];
};

typedef VECTOR(struct link) link_vector;

/* The pieces of two matched streams in two matched steps. */
struct lane_pair {
    struct piece_list pieces[SIDE_COUNT];
    const struct link *links; /* rising on both sides */
    uint32_t link_count;
};

/* The pieces that lie between two links, or between a link and an end. */
struct gap {
    struct piece_list pieces[SIDE_COUNT];
    bool follows_other_op; /* the link before it pairs two different ops, as addmm and mm */
    int32_t flanks_apart;  /* the most that the pieces of a link at its ends differ in size */
    uint32_t flanks;       /* how many of its two ends are links */
};

struct aligner {
    struct arena *arena;
    enum compare_method method;
    const struct side *sides[SIDE_COUNT];
    uint32_t *bond_of[SIDE_COUNT];  /* for each run; NO_INDEX while it is alone */
    uint8_t *why_alone[SIDE_COUNT]; /* enum evidence */
    VECTOR(struct bond) bonds;
    VECTOR(struct run_place) order; /* every run once, as the rows are to be ordered */
};

void aligner_start(struct aligner *aligner, struct arena *arena, enum compare_method method, const struct side *first,
                   const struct side *second);

uint32_t aligner_bond(struct aligner *aligner, enum evidence evidence, uint32_t fused_side, struct run_place lead);
uint32_t aligner_pair_runs(struct aligner *aligner, enum evidence evidence, uint32_t first, uint32_t second);

/* Pairs two pieces. They are paired kernel by kernel if they have the same structure, and otherwise as one group. */
void aligner_pair_pieces(struct aligner *aligner, enum evidence evidence, const struct piece *first,
                         const struct piece *second);

/* Starts a bond for a fusion. `fused` does the work of the pieces that aligner_add_piece adds to the bond later. */
uint32_t aligner_fuse(struct aligner *aligner, enum evidence evidence, uint32_t side, const struct piece *fused);
void aligner_add_piece(struct aligner *aligner, uint32_t bond, uint32_t side, const struct piece *piece);

/* Undoes all bonds. The new order has all runs of `first_side`, and then all runs of the other side. */
void aligner_dissolve(struct aligner *aligner, uint32_t first_side, enum evidence why_alone);

/* Appends runs to the order of the rows. `why_alone` is the reason that is shown for those that stay unpaired. */
void aligner_place(struct aligner *aligner, uint32_t side, struct run_indexes runs, enum evidence why_alone);

static inline int32_t pieces_apart(const struct piece *a, const struct piece *b)
{
    return a->size > b->size ? a->size - b->size : b->size - a->size;
}

static inline uint32_t piece_bond(const struct aligner *aligner, uint32_t side, const struct piece *piece)
{
    return aligner->bond_of[side][piece->runs[0]];
}

static inline const struct signature *aligner_signature(const struct aligner *aligner, uint32_t side, uint32_t run)
{
    return run_signature(aligner->sides[side], &aligner->sides[side]->runs[run]);
}

bool pieces_have_anchor(struct piece_list pieces);

/* Returns whether the gap's position is evidence for pairing its pieces. It must border on a link, and no link that it
 * borders on may pair pieces whose times differ eightfold. */
static inline bool gap_is_anchored(const struct gap *gap)
{
    return gap->flanks && gap->flanks_apart < 6;
}

/* The gap before link `index`; with `index` at link_count, the one after the last. */
struct gap lane_gap(const struct lane_pair *lanes, uint32_t index);

/* The stages. */
void align_by_name(struct aligner *aligner);
void align_by_order(struct aligner *aligner);
/* Pairs two lanes op by op, whatever their order. False, with nothing done, unless both hold the same ops. */
bool align_unordered(struct aligner *aligner, const struct run_indexes runs[SIDE_COUNT]);
void align_moved(struct aligner *aligner, size_t first_in_order);
void fuse_by_contents(struct aligner *aligner, const struct lane_pair *lanes);
void fuse_generated(struct aligner *aligner, const struct lane_pair *lanes);
void explain_gaps(struct aligner *aligner, const struct lane_pair *lanes);
double aligner_relatedness(const struct aligner *aligner);
void aligner_make_rows(const struct aligner *aligner, struct arena *arena, struct comparison *comparison);

#endif
