/* A pool's bytes in use over time, split among the owners that hold most. */
#ifndef KERNAV_MEASURE_MEMORY_OWNERS_H
#define KERNAV_MEASURE_MEMORY_OWNERS_H

#include "measure/live_groups.h"

/* As many as a few lines of characters can tell apart. */
enum { MOST_NAMED_OWNERS = 5 };

enum owner_kind {
    OWNER_UNKNOWN, /* blocks with nothing known of them, and bytes in use that no recorded block explains */
    OWNER_NAMED,   /* one group of live_groups_after */
    OWNER_OTHERS,  /* all the smaller groups */
};

struct memory_owner {
    enum owner_kind kind;
    const char *name;
    /* At each of the events. Those of OWNER_UNKNOWN are negative where the recorded blocks come to more than the level,
     * as they do in a relative pool once blocks from before the recording are freed. */
    const int64_t *bytes;
};

struct memory_owners {
    const struct memory_owner *items; /* in the order of their kinds, the largest named one first */
    size_t count;
};

/* Splits the bytes in use at each of `events` among their owners, so that the owners add up to them. `events` must be
 * in rising order, and not empty. Owners are ranked by their bytes at the fullest of those events plus their mean bytes
 * over time. An owner that holds nothing is left out. */
struct memory_owners memory_owners_at(struct arena *arena, const struct trace *trace, const struct memory_pool *pool,
                                      const index_vector *events, enum live_grouping grouping);

#endif
