/* Finds each slice's parent by containment, marks the leaves, and counts the kinds. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/sort.h"
#include "store/slice.h"

enum { SHORTCUT_DEPTH = 256 };

struct open_slice {
    slice_id slice;
    slice_id outer_of_kind;
};

struct nesting {
    struct trace *trace;
    struct trace_private *parts;
    struct arena *scratch;
    VECTOR(struct open_slice) stack;
    slice_id innermost[KIND_COUNT];
};

static bool has_op_times(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_HLO_OP && slice_has_op_times(trace, slice);
}

/* Exact times tell whether an op holds others, where rounding to nanoseconds could mislead. */
static bool is_exact_leaf(const struct trace *trace, slice_id slice)
{
    return has_op_times(trace, slice) && trace->columns.self_ps[slice] == trace->columns.total_ps[slice];
}

static bool holds(const struct trace *trace, slice_id outer, slice_id inner)
{
    if (slice_end(trace, inner) > slice_end(trace, outer)) {
        return false;
    }
    return slice_kind(trace, outer) != slice_kind(trace, inner) ||
           (slice_duration(trace, outer) > 0 && !is_exact_leaf(trace, outer));
}

static void close_top(struct nesting *nesting)
{
    const struct open_slice top = nesting->stack.items[--nesting->stack.count];
    nesting->innermost[slice_kind(nesting->trace, top.slice)] = top.outer_of_kind;
}

static slice_id top_of(const struct nesting *nesting)
{
    return nesting->stack.count ? VECTOR_LAST(&nesting->stack).slice : NO_INDEX;
}

/* A flat slice closes only what has ended, since it cannot take that one's place as a parent. */
static slice_id parent_of_flat(struct nesting *nesting, slice_id slice)
{
    const struct trace *trace = nesting->trace;
    while (nesting->stack.count && slice_end(trace, top_of(nesting)) <= slice_start(trace, slice) &&
           !holds(trace, top_of(nesting), slice)) {
        close_top(nesting);
    }
    size_t low = 0;
    BISECT(low, nesting->stack.count, holds(trace, nesting->stack.items[middle].slice, slice));
    return low ? nesting->stack.items[low - 1].slice : NO_INDEX;
}

/* It leads to the depth that lacks the lowest set bit of this one, so a climb takes few steps. */
static void add_shortcut(struct nesting *nesting, slice_id slice)
{
    struct trace_private *parts = nesting->parts;
    const size_t depth = nesting->stack.count;
    if (!parts->shortcuts) {
        parts->shortcuts = new_index_block(parts->bulk, nesting->trace->slice_count);
    }
    parts->shortcuts[slice] = nesting->stack.items[depth & (depth - 1)].slice;
}

static void place(struct nesting *nesting, slice_id slice)
{
    const struct trace *trace = nesting->trace;
    const enum slice_kind kind = slice_kind(trace, slice);
    uint8_t *flags = trace->columns.flags;
    const bool leaf = !has_op_times(trace, slice) || is_exact_leaf(trace, slice);
    flags[slice] = (uint8_t)((flags[slice] & ~SLICE_LEAF) | (leaf ? SLICE_LEAF : 0));
    if (kind_is_flat(kind) || kind == KIND_INSTANT) {
        trace->columns.parent[slice] = parent_of_flat(nesting, slice);
        return;
    }
    while (nesting->stack.count && !holds(trace, top_of(nesting), slice)) {
        close_top(nesting);
    }
    trace->columns.parent[slice] = top_of(nesting);
    if (nesting->stack.count >= SHORTCUT_DEPTH) {
        add_shortcut(nesting, slice);
    }
    const slice_id outer = nesting->innermost[kind];
    if (outer != NO_INDEX && !has_op_times(trace, outer)) {
        flags[outer] &= (uint8_t)~SLICE_LEAF;
    }
    VECTOR_PUSH(nesting->scratch, &nesting->stack, (struct open_slice){slice, outer});
    nesting->innermost[kind] = slice;
}

void freeze_nesting(struct builder *builder)
{
    struct trace *trace = builder->trace;
    struct nesting nesting = {.trace = trace, .parts = builder->parts, .scratch = builder->scratch};
    memset(nesting.innermost, 0xff, sizeof(nesting.innermost));
    trace->columns.parent = new_index_block(builder->parts->bulk, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        while (nesting.stack.count && slice_track(trace, top_of(&nesting)) != slice_track(trace, slice)) {
            close_top(&nesting);
        }
        place(&nesting, slice);
        trace->kind_counts[slice_kind(trace, slice)]++;
    }
    VECTOR_RELEASE(nesting.scratch, &nesting.stack);
}

slice_id *nearest_of_kind(struct arena *scratch, const struct trace *trace, enum slice_kind kind)
{
    slice_id *nearest = arena_resize(scratch, NULL, trace->slice_count, sizeof(*nearest));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const slice_id parent = slice_parent(trace, slice);
        nearest[slice] = slice_kind(trace, slice) == kind ? slice : parent == NO_INDEX ? NO_INDEX : nearest[parent];
    }
    return nearest;
}
