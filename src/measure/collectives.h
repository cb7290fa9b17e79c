/* Which calls on which devices are one collective. A send and its receive count as one.
 *
 * Calls are matched by their group's members and recorded number. Where those are not recorded, they are matched only
 * if their ends keep together. RANKS in kernav-definitions(7) has the rules. */
#ifndef KERNAV_MEASURE_COLLECTIVES_H
#define KERNAV_MEASURE_COLLECTIVES_H

#include "store/trace.h"

/* Each match is one collective: one slice from each of two or more devices, by device. */
struct collective_matches {
    const struct slice_list *items;
    size_t count;
};

/* Ordered by the start of their first slice. There are none without a timeline. */
const struct collective_matches *measure_collectives(const struct trace *trace);

/* The members of one match are consecutive, by trace. */
struct collective_member {
    uint32_t match;
    uint32_t trace;
    slice_id slice;
};

struct collective_members {
    const struct collective_member *items;
    size_t count;
};

/* Matches collectives between traces that may not belong to one run. If they have no match in common, it pairs similar
 * calls in their order, so that the caller can see how differently they ran. */
struct collective_members collectives_match_across(struct arena *arena, const struct trace *const *traces,
                                                   size_t count);

#endif
