/* Finds where one sequence of kernels lies in another, though they differ in part. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_ALIGNMENT_H
#define KERNAV_FORMATS_BORROWING_ALIGNMENT_H

#include "formats/borrowing/replays.h"

/* What the alignment compares of a kernel. Names are of one set of strings, and NO_INDEX equals nothing. */
struct likeness {
    string_id name;
    uint32_t grid[3]; /* all 0 when it is unknown */
    uint8_t kernel_class;
    bool generated;
    bool anonymous; /* generated under a name that unlike kernels share */
};

static inline bool likeness_has_grids(const struct likeness *a, const struct likeness *b)
{
    return a->grid[0] && b->grid[0];
}

static inline bool likeness_same_grid(const struct likeness *a, const struct likeness *b)
{
    return a->grid[0] == b->grid[0] && a->grid[1] == b->grid[1] && a->grid[2] == b->grid[2];
}

/* Sets, for each of `own`, its place in `other` or NO_INDEX, and returns the score: higher for a better fit. It takes a
 * byte and a few nanoseconds for each pair of the two. */
int64_t alignment_find(struct arena *scratch, const struct likeness *own, size_t own_count,
                       const struct likeness *other, size_t other_count, uint32_t *partners);

#endif
