/* Finds each slice's parent by containment, marks the leaves, and counts the kinds.
 *
 * Each stretch of slices is first nested by itself. Then the slices that are still open at the end of one stretch
 * adopt those of the next that found no parent. */
#include "store/building/state.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/index.h"
#include "store/slice.h"

enum { SHORTCUT_DEPTH = 256 };

struct open_slice {
    slice_id slice;
    slice_id outer_of_kind;
    int64_t end;
};

/* The slices of one track that may yet hold others. Each holds the next. */
typedef VECTOR(struct open_slice) open_slices;

struct nested_stretch {
    slice_id begin;
    slice_id end;
    open_slices still_open;
    size_t depth;
    uint32_t kind_counts[KIND_COUNT];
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

static inline bool holds(const struct trace *trace, const struct open_slice *outer, slice_id inner)
{
    if (slice_end(trace, inner) > outer->end) {
        return false;
    }
    return slice_kind(trace, outer->slice) != slice_kind(trace, inner) ||
           (slice_duration(trace, outer->slice) > 0 && !is_exact_leaf(trace, outer->slice));
}

static bool can_hold(enum slice_kind kind)
{
    return !kind_is_flat(kind) && kind != KIND_INSTANT;
}

/* One that holds nothing closes only what has ended, since it cannot take that one's place as a parent. */
static inline bool closes(const struct trace *trace, slice_id slice, const struct open_slice *outer)
{
    return !holds(trace, outer, slice) &&
           (can_hold(slice_kind(trace, slice)) || outer->end <= slice_start(trace, slice));
}

static inline slice_id parent_among(const struct trace *trace, const open_slices *open, slice_id slice)
{
    if (open->count > 0 && slice_end(trace, slice) <= VECTOR_LAST(open).end) {
        return VECTOR_LAST(open).slice;
    }
    size_t low = 0;
    BISECT(low, open->count, holds(trace, &open->items[middle], slice));
    return low ? open->items[low - 1].slice : NO_INDEX;
}

/* It holds another of its kind. */
static void mark_as_branch(const struct trace *trace, slice_id slice)
{
    if (!has_op_times(trace, slice)) {
        trace->columns.flags[slice] &= (uint8_t)~SLICE_LEAF;
    }
}

static void nest_stretch(void *context, size_t begin, size_t end, void *result)
{
    const struct builder *builder = context;
    const struct trace copy = *builder->trace; /* or each write to a column would make the compiler read it anew */
    const struct trace *trace = &copy;
    struct nested_stretch stretch = {(slice_id)begin, (slice_id)end};
    open_slices *open = &stretch.still_open;
    slice_id innermost[KIND_COUNT];
    for (slice_id slice = stretch.begin, track_end = slice; slice < end; slice++) {
        if (slice == track_end) {
            track_end = slice_track_end(trace, slice);
            open->count = 0;
            memset(innermost, 0xff, sizeof(innermost));
        }
        for (; open->count > 0 && closes(trace, slice, &VECTOR_LAST(open)); open->count--) {
            innermost[slice_kind(trace, VECTOR_LAST(open).slice)] = VECTOR_LAST(open).outer_of_kind;
        }
        const enum slice_kind kind = slice_kind(trace, slice);
        const bool leaf = !has_op_times(trace, slice) || is_exact_leaf(trace, slice);
        trace->columns.flags[slice] = (uint8_t)((trace->columns.flags[slice] & ~SLICE_LEAF) | (leaf ? SLICE_LEAF : 0));
        trace->columns.parent[slice] = parent_among(trace, open, slice);
        stretch.kind_counts[kind]++;
        if (can_hold(kind)) {
            if (innermost[kind] != NO_INDEX) {
                mark_as_branch(trace, innermost[kind]);
            }
            VECTOR_PUSH(builder->scratch, open, (struct open_slice){slice, innermost[kind], slice_end(trace, slice)});
            innermost[kind] = slice;
            stretch.depth = max_size(stretch.depth, open->count);
        }
    }
    *(struct nested_stretch *)result = stretch;
}

/* Closes the last slice that was left open by an earlier stretch. It held all up to `end`. */
static void close_inherited(const struct trace *trace, open_slices *open, slice_id end)
{
    const slice_id slice = open->items[--open->count].slice;
    if (memchr(&trace->columns.kind[slice + 1], trace->columns.kind[slice], end - slice - 1)) {
        mark_as_branch(trace, slice);
    }
}

static void adopt_orphans(const struct trace *trace, open_slices *open, const struct nested_stretch *stretch)
{
    const slice_id track_end = slice_track_end(trace, open->items[0].slice);
    const slice_id end = (slice_id)min_size(track_end, stretch->end);
    for (slice_id slice = stretch->begin; slice < end && open->count > 0; slice++) {
        if (slice_parent(trace, slice) == NO_INDEX) {
            while (open->count > 0 && closes(trace, slice, &VECTOR_LAST(open))) {
                close_inherited(trace, open, slice);
            }
            trace->columns.parent[slice] = parent_among(trace, open, slice);
        }
    }
    while (open->count > 0 && track_end < stretch->end) {
        close_inherited(trace, open, track_end);
    }
}

/* Each leads to the depth that lacks the lowest set bit of its own, so a climb takes few steps. */
static void add_shortcuts(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    builder->parts->shortcuts = new_index_block(builder->parts->bulk, trace->slice_count);
    index_vector ancestors = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (!can_hold(slice_kind(trace, slice))) {
            continue;
        }
        while (ancestors.count > 0 && VECTOR_LAST(&ancestors) != slice_parent(trace, slice)) {
            ancestors.count--;
        }
        if (ancestors.count >= SHORTCUT_DEPTH) {
            builder->parts->shortcuts[slice] = ancestors.items[ancestors.count & (ancestors.count - 1)];
        }
        VECTOR_PUSH(builder->scratch, &ancestors, slice);
    }
    VECTOR_RELEASE(builder->scratch, &ancestors);
}

void freeze_nesting(struct builder *builder)
{
    struct trace *trace = builder->trace;
    const struct stretch_results results =
        parallel_scan(builder->scratch, trace->slice_count, sizeof(struct nested_stretch), nest_stretch, builder);
    open_slices open = {0};
    bool may_be_deep = false;
    for (size_t index = 0; index < results.count; index++) {
        struct nested_stretch *stretch = (struct nested_stretch *)results.items + index;
        may_be_deep |= open.count + stretch->depth > SHORTCUT_DEPTH;
        if (open.count > 0) {
            adopt_orphans(trace, &open, stretch);
        }
        for (size_t depth = 0; depth < stretch->still_open.count; depth++) {
            VECTOR_PUSH(builder->scratch, &open, stretch->still_open.items[depth]);
        }
        VECTOR_RELEASE(builder->scratch, &stretch->still_open);
        for (size_t kind = 0; kind < KIND_COUNT; kind++) {
            trace->kind_counts[kind] += stretch->kind_counts[kind];
        }
    }
    while (open.count > 0) {
        close_inherited(trace, &open, trace->slice_count);
    }
    VECTOR_RELEASE(builder->scratch, &open);
    if (may_be_deep) {
        add_shortcuts(builder);
    }
}

/* A climb ends at an op, and at the first ancestor outside the stretch. */
static void climb_in_stretch(void *context, size_t begin, size_t end)
{
    const struct builder *builder = context;
    const struct trace *trace = builder->trace;
    slice_id *leads = builder->leads_to_op;
    for (slice_id slice = (slice_id)begin; slice < end; slice++) {
        const slice_id parent = slice_parent(trace, slice);
        leads[slice] = slice_kind(trace, slice) == KIND_FRAMEWORK_OP ? slice
                       : parent == NO_INDEX || parent < begin        ? parent
                                                                     : leads[parent];
    }
}

void find_nearest_ops(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    if (trace->kind_counts[KIND_FRAMEWORK_OP] > 0) {
        builder->leads_to_op = arena_resize(builder->scratch, NULL, trace->slice_count, sizeof(slice_id));
        parallel_run_stretches(trace->slice_count, STRETCH_ITEMS, climb_in_stretch, builder);
    }
}

slice_id nearest_op(const struct builder *builder, slice_id slice)
{
    if (!builder->leads_to_op) {
        return NO_INDEX;
    }
    while (slice != NO_INDEX && builder->leads_to_op[slice] != slice) {
        slice = builder->leads_to_op[slice];
    }
    return slice;
}
