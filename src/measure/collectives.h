/* Matches the collectives of a job's ranks by process group and order. */
#ifndef KERNAV_MEASURE_COLLECTIVES_H
#define KERNAV_MEASURE_COLLECTIVES_H

#include "store/trace.h"

/* Each match is one collective: one slice from each of two or more devices, by device. */
struct collective_matches {
    const struct slice_list *items;
    size_t count;
};

/* Ordered by the start of their first slice. */
struct collective_matches collectives_match(struct arena *arena, const struct trace *trace);

/* The same across traces that are not yet merged. The members of one match are consecutive. */
struct collective_member {
    uint32_t match;
    uint32_t trace;
    slice_id slice;
};

struct collective_members {
    const struct collective_member *items;
    size_t count;
};

struct collective_members collectives_match_across(struct arena *arena, const struct trace *const *traces,
                                                   size_t count);

#endif
