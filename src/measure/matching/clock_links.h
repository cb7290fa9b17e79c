/* What is known so far about how the clocks of a job differ. Clocks that are linked, directly or through others, have
 * one known offset, which later evidence never changes. */
#ifndef KERNAV_MEASURE_MATCHING_CLOCK_LINKS_H
#define KERNAV_MEASURE_MATCHING_CLOCK_LINKS_H

#include "base/arena.h"

struct clock_link {
    uint32_t parent;
    uint32_t size;
    int64_t ahead_ns; /* of its parent */
    int64_t error_ns; /* how far the ends of its collectives still differ; UNKNOWN while it is linked to no other */
};

struct clock_link *clock_links_create(struct arena *arena, uint32_t count);

/* The same for all clocks that are linked. */
uint32_t clock_links_root(const struct clock_link *links, uint32_t clock);

/* How far the second is ahead of the first. Clocks that are not linked are taken as they were recorded. */
int64_t clock_links_ahead(const struct clock_link *links, uint32_t first, uint32_t second);

/* `ahead_ns` holds, for each of `count` shared moments, how far the second clock was ahead of the first. It is
 * overwritten. Nothing is linked where those differ by more than `widest_ns`, or where the two are linked already. */
void clock_links_add(struct clock_link *links, struct arena *scratch, const uint32_t clocks[2], int64_t *ahead_ns,
                     size_t count, int64_t widest_ns);

#endif
