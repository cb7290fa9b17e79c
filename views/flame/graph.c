/* Measures a flame graph, and what the view needs to move about in it quickly. */
#include "base/sort.h"
#include "views/flame/state.h"

#include <stdlib.h>

/* Nobody steps through more of them, and a short list is searched at once. */
enum { MOST_POINTS_OF_INTEREST = 1000 };

static const uint32_t *order_by_change(struct arena *arena, int64_t *keys, const struct stack_changes *changes)
{
    const struct stacks *stacks = changes->stacks;
    for (uint32_t index = 0; index < stacks->count; index++) {
        keys[index] = -llabs(stack_delta_ns(changes, &stacks->frames[index]));
    }
    uint32_t *order = sort_order(arena, keys, stacks->count);
    for (uint32_t index = 0; index < stacks->count; index++) {
        keys[index] = index == 0 ? -1 : (int64_t)stacks->frames[index].parent;
    }
    sort_indexes(arena, order, stacks->count, keys);
    return order;
}

static bool is_in_both(const struct stack_frame *frame)
{
    return frame->total_ns > 0 && frame->other_ns > 0;
}

/* Of one trace, its self time. Of two, the difference that no callee of both runs accounts for: an op that runs another
 * kernel in B is one change, and not a kernel that went and one that came. */
static int64_t interest_of(const struct flame_graph *graph, const struct stack_frame *frame)
{
    if (!graph->changes.basis || !is_in_both(frame)) {
        return graph->changes.basis ? 0 : frame->self_ns;
    }
    int64_t delta_ns = stack_delta_ns(&graph->changes, frame);
    for (uint32_t child = 0; child < frame->child_count; child++) {
        const struct stack_frame *callee = &graph->stacks->frames[frame->first_child + child];
        delta_ns = saturating_subtract(delta_ns, is_in_both(callee) ? stack_delta_ns(&graph->changes, callee) : 0);
    }
    return llabs(delta_ns);
}

struct flame_graph flame_graph_of(struct arena *arena, const struct scope *scope, const struct stack_basis *basis,
                                  uint32_t side, struct stack_rule rule)
{
    struct flame_graph graph = {.arena = arena};
    if (basis) {
        graph.changes = stack_changes_of(arena, basis, side, rule);
    }
    graph.stacks = basis ? graph.changes.stacks : stacks_of(arena, scope, rule);
    const uint32_t count = graph.stacks->count;
    struct arena *scratch = arena_create(arena);
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    graph.by_change = basis ? order_by_change(arena, keys, &graph.changes) : NULL;
    for (uint32_t index = 0; index < count; index++) {
        job_check_every(index);
        keys[index] = -interest_of(&graph, &graph.stacks->frames[index]);
    }
    const uint32_t *order = sort_order(scratch, keys, count);
    for (size_t rank = 0; rank < min_size(count, MOST_POINTS_OF_INTEREST) && keys[order[rank]] < 0; rank++) {
        VECTOR_PUSH(arena, &graph.points_of_interest, order[rank]);
    }
    arena_destroy(scratch);
    return graph;
}

uint32_t flame_find_mark(const struct stacks *stacks, struct frame_mark mark)
{
    if (mark.index < stacks->count && stacks->frames[mark.index].identity == mark.identity) {
        return mark.index;
    }
    for (uint32_t index = 0; index < stacks->count; index++) {
        if (stacks->frames[index].identity == mark.identity) {
            return index;
        }
    }
    return 0;
}
