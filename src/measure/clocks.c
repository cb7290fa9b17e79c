#include "measure/clocks.h"

#include "base/map.h"
#include "measure/matching/matcher.h"

struct clock_fits clocks_fit(struct arena *arena, const struct trace *const *traces, size_t count)
{
    const int64_t base_ns = calls_common_base(traces, count);
    struct clock_fit *fits = ARENA_ARRAY(arena, struct clock_fit, count);
    struct arena *scratch = arena_create(arena);
    const struct clock_link *links =
        count > 1 ? matcher_run(scratch, traces, count).clocks : clock_links_create(scratch, 1);
    /* Of traces that are linked, the first keeps its clock. */
    struct map firsts = {.arena = scratch};
    for (uint32_t i = 0; i < count; i++) {
        const int64_t shift_ns = clock_links_ahead(links, i, map_get_or_put(&firsts, clock_links_root(links, i), i));
        fits[i] = (struct clock_fit){saturating_add(calls_recorded_offset(traces[i], base_ns), shift_ns), shift_ns,
                                     links[i].error_ns};
    }
    arena_destroy(scratch);
    return (struct clock_fits){fits, base_ns};
}
