/* Tells a difference from the noise of repeated calls. */
#ifndef KERNAV_COMPARE_REPORTS_SPREAD_H
#define KERNAV_COMPARE_REPORTS_SPREAD_H

#include "compare/comparison.h"

struct spread {
    int64_t least_ns[SIDE_COUNT];
    int64_t most_ns[SIDE_COUNT];
    bool noise;
};

/* `times` holds each side's duration in each of `count` repeats, of which there must be at least one. It changes their
 * order. */
struct spread spread_of(struct arena *scratch, int64_t *const times[SIDE_COUNT], size_t count);

/* "24 times: A 180 µs to 185 µs, B 170 µs to 174 µs" */
void spread_append(struct buffer *lines, const struct spread *spread, int64_t count);

#endif
