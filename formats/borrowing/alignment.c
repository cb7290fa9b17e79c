#include "formats/borrowing/alignment.h"

enum { SAME_NAME = 4, SAME_GRID = 3, SAME_CLASS = 1, GAP = -1, NO_PAIR = INT32_MIN / 2 };

enum move { MOVE_PAIR, MOVE_SKIP_OWN, MOVE_SKIP_OTHER };

/* Autotuning picks another kernel of the same class, and a compiler names its kernels anew. */
static int32_t score_of(const struct likeness *a, const struct likeness *b)
{
    const bool same_grid = likeness_has_grids(a, b) && likeness_same_grid(a, b);
    if (a->name == b->name && !(a->anonymous && likeness_has_grids(a, b))) {
        return SAME_NAME + (same_grid ? SAME_GRID : 0);
    }
    if (a->generated && b->generated) {
        return same_grid ? SAME_GRID : NO_PAIR;
    }
    return a->kernel_class == b->kernel_class && a->kernel_class != CLASS_OTHER ? SAME_CLASS : NO_PAIR;
}

int64_t alignment_find(struct arena *scratch, const struct likeness *own, size_t own_count,
                       const struct likeness *other, size_t other_count, uint32_t *partners)
{
    struct arena *arena = arena_create(scratch);
    uint8_t *moves = ARENA_ARRAY(arena, uint8_t, own_count * other_count);
    int32_t *scores = ARENA_ARRAY(arena, int32_t, other_count + 1);
    for (size_t row = 0; row < own_count; row++) {
        job_check();
        int32_t diagonal = scores[0];
        scores[0] += GAP;
        for (size_t column = 0; column < other_count; column++) {
            const int32_t paired = diagonal + score_of(&own[row], &other[column]);
            const int32_t without_own = scores[column + 1] + GAP;
            const int32_t without_other = scores[column] + GAP;
            diagonal = scores[column + 1];
            scores[column + 1] = (int32_t)max_i64(paired, max_i64(without_own, without_other));
            moves[row * other_count + column] = scores[column + 1] == paired        ? MOVE_PAIR
                                                : scores[column + 1] == without_own ? MOVE_SKIP_OWN
                                                                                    : MOVE_SKIP_OTHER;
        }
        partners[row] = NO_INDEX;
    }
    size_t column = 0;
    for (size_t end = 1; end <= other_count; end++) {
        column = scores[end] > scores[column] ? end : column;
    }
    const int64_t best = scores[column];
    for (size_t row = own_count; row > 0 && column > 0;) {
        const enum move move = (enum move)moves[(row - 1) * other_count + column - 1];
        row -= move != MOVE_SKIP_OTHER;
        column -= move != MOVE_SKIP_OWN;
        if (move == MOVE_PAIR) {
            partners[row] = (uint32_t)column;
        }
    }
    arena_destroy(arena);
    return best;
}
