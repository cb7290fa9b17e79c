#include "measure/matching/clock_links.h"

#include "base/sort.h"

#include <stdlib.h>

/* An offset of no more than so many times the scatter of the ends is no evidence against the recorded clocks. */
enum { SCATTERS_TO_SHIFT = 3 };

struct clock_link *clock_links_create(struct arena *arena, uint32_t count)
{
    struct clock_link *links = ARENA_ARRAY(arena, struct clock_link, count);
    for (uint32_t clock = 0; clock < count; clock++) {
        links[clock] = (struct clock_link){.parent = clock, .size = 1, .error_ns = UNKNOWN};
    }
    return links;
}

uint32_t clock_links_root(const struct clock_link *links, uint32_t clock)
{
    while (links[clock].parent != clock) {
        clock = links[clock].parent;
    }
    return clock;
}

static int64_t ahead_of_root(const struct clock_link *links, uint32_t clock)
{
    int64_t ahead_ns = 0;
    for (; links[clock].parent != clock; clock = links[clock].parent) {
        ahead_ns = saturating_add(ahead_ns, links[clock].ahead_ns);
    }
    return ahead_ns;
}

int64_t clock_links_ahead(const struct clock_link *links, uint32_t first, uint32_t second)
{
    return clock_links_root(links, first) == clock_links_root(links, second)
               ? saturating_subtract(ahead_of_root(links, second), ahead_of_root(links, first))
               : 0;
}

static int64_t median_distance(struct arena *scratch, const int64_t *values, size_t count, int64_t from)
{
    int64_t *distances = arena_resize(scratch, NULL, count, sizeof(*distances));
    for (size_t i = 0; i < count; i++) {
        distances[i] = llabs(values[i] - from);
    }
    const int64_t median = sort_for_median(scratch, distances, count);
    arena_release(scratch, distances);
    return median;
}

void clock_links_add(struct clock_link *links, struct arena *scratch, const uint32_t clocks[2], int64_t *ahead_ns,
                     size_t count, int64_t widest_ns)
{
    const uint32_t roots[] = {clock_links_root(links, clocks[0]), clock_links_root(links, clocks[1])};
    if (count == 0 || roots[0] == roots[1]) {
        return;
    }
    int64_t offset_ns = sort_for_median(scratch, ahead_ns, count);
    int64_t error_ns = median_distance(scratch, ahead_ns, count, offset_ns);
    if (error_ns > widest_ns) {
        return;
    }
    if (llabs(offset_ns) / SCATTERS_TO_SHIFT < error_ns) {
        offset_ns = 0;
        error_ns = median_distance(scratch, ahead_ns, count, 0);
    }
    links[clocks[0]].error_ns = max_i64(links[clocks[0]].error_ns, 0);
    links[clocks[1]].error_ns = max_i64(links[clocks[1]].error_ns, error_ns);

    /* The smaller set goes under the larger, so that no chain grows long. */
    const int64_t between_roots_ns = saturating_add(
        offset_ns, saturating_subtract(ahead_of_root(links, clocks[0]), ahead_of_root(links, clocks[1])));
    const bool second_is_smaller = links[roots[1]].size <= links[roots[0]].size;
    struct clock_link *child = &links[roots[second_is_smaller]];
    child->parent = roots[!second_is_smaller];
    child->ahead_ns = second_is_smaller ? between_roots_ns : -between_roots_ns;
    links[child->parent].size += child->size;
}
