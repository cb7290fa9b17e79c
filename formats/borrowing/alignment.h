/* Finds where one sequence of kernels lies within another, even if the two differ in places. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_ALIGNMENT_H
#define KERNAV_FORMATS_BORROWING_ALIGNMENT_H

#include "formats/borrowing/replays.h"

/* The properties of a kernel that the alignment compares. All names must come from one set of strings. A name of
 * NO_INDEX matches no other. */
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

/* Sets partners[i] to the position in `other` that matches own[i], or to NO_INDEX. Returns a score, which is higher for
 * a better fit. It needs one byte and a few nanoseconds for each of the own_count × other_count pairs. */
int64_t alignment_find(struct arena *scratch, const struct likeness *own, size_t own_count,
                       const struct likeness *other, size_t other_count, uint32_t *partners);

#endif
