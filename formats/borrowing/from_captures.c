#include "formats/borrowing/from_captures.h"

#include "base/map.h"
#include "formats/borrowing/graph_match.h"

typedef VECTOR(struct graph_match) match_vector;

/* The graphs that a replay may be of: the pieces of one size that look alike, in the order of their capture. */
struct choice {
    match_vector matches;
    enum shape_verdict shapes;
};

struct chooser {
    struct arena *arena;
    const struct trace *trace;
    struct donor_list donors;
    const graph_vector *graphs;
    bool *fitting;
    match_vector *matches_of_pattern;
    bool *tried_patterns;
    struct strings *questions; /* a pattern, a size and a rank */
    VECTOR(struct choice) choices;
};

static const match_vector *matches_of(struct chooser *chooser, const struct replay *replay)
{
    match_vector *matches = &chooser->matches_of_pattern[replay->pattern];
    for (size_t i = 0; !chooser->tried_patterns[replay->pattern] && i < chooser->graphs->count; i++) {
        job_check_every(i);
        const struct graph_match match =
            graph_match_of(chooser->arena, chooser->trace, replay, &chooser->graphs->items[i]);
        if (match.origins) {
            VECTOR_PUSH(chooser->arena, matches, match);
            chooser->fitting[match.graph->donor - chooser->donors.items] = true;
        }
    }
    chooser->tried_patterns[replay->pattern] = true;
    return matches;
}

static bool holds(int64_t captured_size, int64_t step_size)
{
    return captured_size == UNKNOWN || step_size == UNKNOWN || captured_size >= step_size;
}

/* Whether `a` suits the replay better. Of two that suit it equally, the earlier one stands. */
static bool suits_better(const struct graph_match *a, const struct graph_match *b, int64_t size, int64_t rank)
{
    if (a->grids_differ != b->grids_differ) {
        return b->grids_differ;
    }
    if (holds(a->graph->batch_size, size) != holds(b->graph->batch_size, size)) {
        return holds(a->graph->batch_size, size);
    }
    if (a->lost != b->lost) {
        return a->lost < b->lost;
    }
    if (size != UNKNOWN && a->graph->batch_size != b->graph->batch_size) {
        return b->graph->batch_size == UNKNOWN ||
               (a->graph->batch_size != UNKNOWN && a->graph->batch_size < b->graph->batch_size);
    }
    return a->graph->rank == rank && b->graph->rank != rank;
}

/* Whether the server had a smaller graph for the step, whose capture is not at hand. A server may capture few sizes,
 * but a lone graph that would be mostly padding is one file picked out of many. */
static bool smaller_graph_is_missing(const struct chooser *chooser, int64_t captured_size, int64_t step_size)
{
    enum { MOST_PADDED_SIZES = 4 };
    const integer_vector *listed = &chooser->donors.listed_sizes;
    for (size_t i = 0; i < listed->count; i++) {
        if (listed->items[i] >= step_size && listed->items[i] < captured_size) {
            return true;
        }
    }
    bool is_lone = listed->count == 0;
    for (size_t i = 0; i < chooser->graphs->count; i++) {
        is_lone &= chooser->graphs->items[i].batch_size == captured_size;
    }
    return is_lone && (captured_size - 1) / MOST_PADDED_SIZES >= step_size;
}

static enum shape_verdict judge_shapes(const struct chooser *chooser, const match_vector *all,
                                       const struct graph_match *best, int64_t size)
{
    const int64_t captured_size = best->graph->batch_size;
    if (best->grids_differ || !holds(captured_size, size)) {
        return SHAPES_OF_OTHER_SIZE;
    }
    if (size != UNKNOWN && captured_size != UNKNOWN) {
        return smaller_graph_is_missing(chooser, captured_size, size) ? SHAPES_OF_OTHER_SIZE : SHAPES_FIT;
    }
    for (size_t i = 0; i < all->count; i++) {
        const struct graph_match *other = &all->items[i];
        if (!other->grids_differ && other->lost == best->lost && other->graph->batch_size != captured_size) {
            return SHAPES_OF_UNKNOWN_SIZE;
        }
    }
    return SHAPES_FIT;
}

static uint32_t choice_for(struct chooser *chooser, const struct replay *replay)
{
    const int64_t rank = chooser->trace->ranks[slice_rank(chooser->trace, replay->launch)].number;
    const int64_t question[] = {replay->pattern, replay->batch_size, rank};
    const uint32_t index =
        strings_intern(chooser->questions, (struct bytes){(const char *)question, sizeof question}) - 1;
    if (index < chooser->choices.count) {
        return index;
    }
    const match_vector *all = matches_of(chooser, replay);
    const struct graph_match *best = all->items;
    for (size_t i = 1; i < all->count; i++) {
        best = suits_better(&all->items[i], best, replay->batch_size, rank) ? &all->items[i] : best;
    }
    struct choice choice = {.shapes = all->count ? judge_shapes(chooser, all, best, replay->batch_size) : SHAPES_FIT};
    for (size_t i = 0; i < all->count; i++) {
        const struct graph_match *match = &all->items[i];
        const struct captured_graph *graph = match->graph;
        if (graph->donor == best->graph->donor && graph->rank == best->graph->rank &&
            graph->batch_size == best->graph->batch_size && match->grids_differ == best->grids_differ) {
            VECTOR_PUSH(chooser->arena, &choice.matches, *match);
        }
    }
    VECTOR_PUSH(chooser->arena, &chooser->choices, choice);
    return index;
}

/* The next piece in the order of capture, in a direction; after the last comes the first. NULL for a neighbour of
 * another size. A piece that lost kernels counts only where it is the very next. */
static const struct graph_match *piece_beside(const match_vector *pieces, const struct captured_graph *neighbour,
                                              bool after)
{
    if (!pieces->count || neighbour->donor != pieces->items->graph->donor ||
        neighbour->batch_size != pieces->items->graph->batch_size) {
        return NULL;
    }
    const struct graph_match *nearest = NULL;
    const struct graph_match *wrapped = NULL;
    for (size_t i = 0; i < pieces->count && !nearest; i++) {
        const struct graph_match *piece = &pieces->items[after ? i : pieces->count - 1 - i];
        const ptrdiff_t distance = after ? piece->graph - neighbour : neighbour - piece->graph;
        nearest = distance == 1 || (distance > 0 && !piece->lost) ? piece : NULL;
        wrapped = !wrapped || piece->lost < wrapped->lost ? piece : wrapped;
    }
    return nearest ? nearest : wrapped;
}

/* The first of the pieces that lost least, and how many those are. */
static const struct graph_match *first_piece(const match_vector *pieces, size_t *count)
{
    const struct graph_match *first = NULL;
    for (size_t i = 0; i < pieces->count; i++) {
        if (!first || pieces->items[i].lost < first->lost) {
            first = &pieces->items[i];
            *count = 0;
        }
        *count += pieces->items[i].lost == first->lost;
    }
    return first;
}

static bool same_thread(const struct trace *trace, const struct replay *a, const struct replay *b)
{
    return slice_track(trace, a->launch) == slice_track(trace, b->launch);
}

/* A guessed step may begin at any piece. */
static bool begins_step(const struct trace *trace, struct replays replays, size_t i)
{
    const uint32_t step = slice_step(trace, replays.items[i].launch);
    return step != NO_INDEX && trace_marks_steps(trace) &&
           (i == 0 || slice_step(trace, replays.items[i - 1].launch) != step);
}

/* Pieces replay in the order of their capture, so one that is told by its kernels or by its step tells its neighbours.
 */
static void follow_order(const struct chooser *chooser, struct replays replays, const uint32_t *choices,
                         const struct graph_match **chosen)
{
    const struct trace *trace = chooser->trace;
    for (size_t i = 0; i < replays.count; i++) {
        job_check_every(i);
        const match_vector *pieces = &chooser->choices.items[choices[i]].matches;
        const bool follows = i > 0 && chosen[i - 1] && same_thread(trace, &replays.items[i - 1], &replays.items[i]) &&
                             !begins_step(trace, replays, i);
        chosen[i] = follows ? piece_beside(pieces, chosen[i - 1]->graph, true) : NULL;
        size_t count = 0;
        const struct graph_match *first = chosen[i] ? NULL : first_piece(pieces, &count);
        chosen[i] = first && (count == 1 || begins_step(trace, replays, i)) ? first : chosen[i];
    }
    for (size_t i = replays.count; i-- > 1;) {
        job_check_every(i);
        if (!chosen[i - 1] && chosen[i] && same_thread(trace, &replays.items[i - 1], &replays.items[i])) {
            chosen[i - 1] = piece_beside(&chooser->choices.items[choices[i - 1]].matches, chosen[i]->graph, false);
        }
    }
}

void borrow_from_captures(struct arena *arena, const struct trace *trace, struct replays replays,
                          struct donor_list donors, const graph_vector *graphs, bool *fitting)
{
    struct chooser chooser = {arena,
                              trace,
                              donors,
                              graphs,
                              NULL,
                              ARENA_ARRAY(arena, match_vector, replays.pattern_count),
                              ARENA_ARRAY(arena, bool, replays.pattern_count),
                              strings_create(arena)};
    chooser.fitting = fitting;
    uint32_t *choices = ARENA_ARRAY(arena, uint32_t, replays.count);
    for (size_t i = 0; i < replays.count; i++) {
        choices[i] = choice_for(&chooser, &replays.items[i]);
    }
    const struct graph_match **chosen = ARENA_ARRAY(arena, const struct graph_match *, replays.count);
    follow_order(&chooser, replays, choices, chosen);
    size_t *untold = ARENA_ARRAY(arena, size_t, chooser.choices.count);
    size_t *taken = ARENA_ARRAY(arena, size_t, chooser.choices.count);
    for (size_t i = 0; i < replays.count; i++) {
        untold[choices[i]] += !chosen[i];
    }
    for (size_t i = 0; i < replays.count; i++) {
        const struct choice *choice = &chooser.choices.items[choices[i]];
        if (choice->matches.count == 0) {
            continue;
        }
        /* Pieces that all look alike are taken in turn, which is right only if the recording holds whole rounds. */
        const bool is_told = chosen[i] || untold[choices[i]] % choice->matches.count == 0;
        const struct graph_match *match =
            chosen[i] ? chosen[i] : &choice->matches.items[taken[choices[i]]++ % choice->matches.count];
        const enum shape_verdict shapes = is_told || choice->shapes ? choice->shapes : SHAPES_OF_UNKNOWN_SIZE;
        replays.items[i].loan =
            (struct loan){match->graph->donor, match->origins, match->graph->since, shapes, !is_told};
    }
}
