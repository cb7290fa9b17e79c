/* Scores the evidence for pairing two pieces, and gives the cost of leaving a piece unpaired. In this file, `apart` is
 * the difference of two pieces' `size`, so 2 means that one takes twice as long as the other. */
#ifndef KERNAV_COMPARE_ALIGN_SCORES_H
#define KERNAV_COMPARE_ALIGN_SCORES_H

#include "compare/align/aligner.h"

enum {
    SCORE_NEVER = -10000,
    SCORE_BY_TIME = -9999, /* only like times could speak for the two */
    FUSIBLE_SKIP_COST = 2,
    SKIP_COST = 5,
    ANCHOR_SKIP_COST = 36,
    /* Leaving out a stretch of any length. Chance matches inside it do not add up to this. */
    JUMP_COST = 400,
};

/* Caches the score of each pair of signatures, if there are few enough of them. */
struct scores {
    bool by_host;                  /* whether ops, shapes and scopes count */
    uint32_t *indexes[SIDE_COUNT]; /* of each signature */
    uint32_t width;
    int16_t *table; /* 0 until worked out; may be NULL */
};

void scores_start(struct scores *scores, const struct aligner *aligner);
int32_t score_signatures(const struct signature *a, const struct signature *b, bool by_host);

/* Returns whether a kernel with an uninformative name could be doing the work of this anchor. */
bool may_stand_for(const struct signature *unknown, const struct signature *anchor);

/* The penalty for pairing two pieces of different durations. Durations are what the user is comparing, so the penalty
 * only breaks ties until one is 16 times the other. Even its maximum does not separate two kernels of the same name. */
static inline int32_t size_cost(int32_t apart)
{
    enum { FAR_APART = 8, STEEP = 6, HIGHEST_COST = 48 };
    const int32_t cost = apart <= FAR_APART ? apart - (apart > 0) : FAR_APART + (apart - FAR_APART) * STEEP;
    return cost < HIGHEST_COST ? cost : HIGHEST_COST;
}

/* The steeper penalty for pairing an anchor with a differently named kernel, when its own name occurs on the other side
 * too. */
static inline int32_t stranger_cost(int32_t apart)
{
    enum { NEAR = 2, STEEP = 20, HIGHEST_COST = 80 };
    const int32_t cost = apart <= NEAR ? apart : (apart - NEAR) * STEEP;
    return cost < HIGHEST_COST ? cost : HIGHEST_COST;
}

/* The score of two pieces that have only similar durations in common. It is always negative, so such pairs alone cannot
 * make a path, but it costs less than leaving an anchor unpaired. */
static inline int32_t score_by_time(int32_t apart)
{
    enum { FARTHEST = 5, STEEP = 5 };
    return apart <= FARTHEST ? -STEEP * (apart + 1) : SCORE_NEVER;
}

static inline int32_t score_pieces(const struct scores *scores, const struct piece *a, const struct piece *b)
{
    int16_t *known = scores->table ? &scores->table[(size_t)a->score_index * scores->width + b->score_index] : NULL;
    int32_t score = known ? *known : 0;
    if (!score) {
        score = score_signatures(a->signature, b->signature, scores->by_host);
        if (known) {
            *known = (int16_t)score;
        }
    }
    const int32_t apart = pieces_apart(a, b);
    if (score == SCORE_BY_TIME) {
        return score_by_time(apart);
    }
    return score - (a->kin == b->kin ? size_cost(apart) : stranger_cost(apart));
}

#endif
