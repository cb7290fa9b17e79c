#include "measure/clocks.h"

#include "base/sort.h"
#include "base/vector.h"
#include "measure/collectives.h"
#include "store/slice.h"

struct fitting {
    struct arena *arena;
    const struct trace *const *traces;
    size_t count;
    struct clock_fit *fits;
    bool *placed;
    struct collective_members members;
};

static int64_t end_of(const struct fitting *fitting, const struct collective_member *member)
{
    return saturating_add(slice_end(fitting->traces[member->trace], member->slice),
                          fitting->fits[member->trace].offset_ns);
}

/* For each trace, how much earlier its ends are than those of the first placed trace in the same matches. */
static integer_vector *distances_to_placed(const struct fitting *fitting, struct arena *scratch)
{
    integer_vector *distances = ARENA_ARRAY(scratch, integer_vector, fitting->count);
    const struct collective_member *members = fitting->members.items;
    for (size_t first = 0, end = 0; first < fitting->members.count; first = end) {
        const struct collective_member *reference = NULL;
        for (; end < fitting->members.count && members[end].match == members[first].match; end++) {
            reference = !reference && fitting->placed[members[end].trace] ? &members[end] : reference;
        }
        for (size_t i = first; reference && i < end; i++) {
            if (members[i].trace != reference->trace) {
                VECTOR_PUSH(scratch, &distances[members[i].trace],
                            saturating_subtract(end_of(fitting, reference), end_of(fitting, &members[i])));
            }
        }
    }
    return distances;
}

static int64_t median_of(struct arena *scratch, const integer_vector *values)
{
    sort_integers(scratch, values->items, values->count);
    return values->items[values->count / 2];
}

/* Places the traces that share a collective with a placed one; false when there is none. */
static bool place_neighbours(struct fitting *fitting)
{
    struct arena *scratch = arena_create(fitting->arena);
    integer_vector *distances = distances_to_placed(fitting, scratch);
    bool any = false;
    for (size_t i = 0; i < fitting->count; i++) {
        if (fitting->placed[i] || distances[i].count == 0) {
            continue;
        }
        struct clock_fit *fit = &fitting->fits[i];
        fit->shift_ns = median_of(scratch, &distances[i]);
        fit->offset_ns = saturating_add(fit->offset_ns, fit->shift_ns);
        for (size_t at = 0; at < distances[i].count; at++) {
            const int64_t left = saturating_subtract(distances[i].items[at], fit->shift_ns);
            distances[i].items[at] = left < 0 ? saturating_subtract(0, left) : left;
        }
        fit->error_ns = median_of(scratch, &distances[i]);
        fitting->placed[i] = any = true;
    }
    arena_destroy(scratch);
    return any;
}

struct clock_fits clocks_fit(struct arena *arena, const struct trace *const *traces, size_t count)
{
    struct fitting fitting = {arena,
                              traces,
                              count,
                              ARENA_ARRAY(arena, struct clock_fit, count),
                              ARENA_ARRAY(arena, bool, count),
                              collectives_match_across(arena, traces, count)};
    int64_t clock_base_ns = traces[0]->facts.clock_base_ns;
    for (size_t i = 0; i < count; i++) {
        clock_base_ns = traces[i]->facts.clock_base_ns == UNKNOWN ? UNKNOWN : clock_base_ns;
    }
    for (size_t i = 0; i < count; i++) {
        const int64_t base =
            clock_base_ns == UNKNOWN ? 0 : saturating_subtract(traces[i]->facts.clock_base_ns, clock_base_ns);
        fitting.fits[i] = (struct clock_fit){saturating_add(traces[i]->origin_ns, base), 0, UNKNOWN};
    }
    /* Ranks that share no collective with the first are still aligned with each other. */
    for (size_t i = 0; i < fitting.members.count; i++) {
        const uint32_t reference = fitting.members.items[i].trace;
        if (!fitting.placed[reference]) {
            fitting.placed[reference] = true;
            while (place_neighbours(&fitting)) {
                fitting.fits[reference].error_ns = 0;
            }
        }
    }
    return (struct clock_fits){fitting.fits, clock_base_ns};
}
