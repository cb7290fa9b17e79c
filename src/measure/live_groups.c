#include "measure/live_groups.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "measure/event_context.h"
#include "names/host.h"

const char live_stack_name[] = "stack";

enum live_grouping live_default_grouping(const struct trace *trace)
{
    bool has_stacks = false;
    for (uint32_t site = 0; site < trace->site_count; site++) {
        if (trace->sites[site].op) {
            return LIVE_BY_OP;
        }
        has_stacks |= trace->sites[site].stack != 0;
    }
    return has_stacks ? LIVE_BY_STACK : LIVE_BY_OP;
}

/* The innermost of the frames that tell most; empty for a stack of none but native frames. */
static struct bytes telling_frame(struct bytes stack)
{
    struct bytes best = BYTES("");
    enum frame_worth best_worth = FRAME_NATIVE;
    while (stack.size > 0 && best_worth != FRAME_USER) {
        const struct bytes frame = bytes_take_until(&stack, '\n');
        if (names_frame_worth(frame) > best_worth) {
            best = frame;
            best_worth = names_frame_worth(frame);
        }
    }
    return best;
}

const char *live_frame_without_directories(struct arena *arena, const char *frame)
{
    const char *file = event_context_brief_source(frame);
    const char *bracket = strstr(frame, " (");
    return bracket && bracket < file ? arena_format(arena, "%.*s (%s", (int)(bracket - frame), frame, file) : file;
}

/* An allocation is better known by the op that wanted it than by the one that only makes the tensor. */
static slice_id wanting_op(const struct trace *trace, slice_id owner)
{
    const bool only_makes = names_op_only_allocates(strings_bytes(trace->strings, slice_name(trace, owner)));
    const slice_id parent = only_makes ? slice_parent(trace, owner) : NO_INDEX;
    return parent != NO_INDEX && slice_kind(trace, parent) == KIND_FRAMEWORK_OP ? parent : NO_INDEX;
}

static struct bytes op_label(const struct trace *trace, const struct memory_site *site, slice_id owner)
{
    enum { MOST_WRAPPERS = 4 };
    if (site->op || owner == NO_INDEX) {
        return strings_bytes(trace->strings, site->op);
    }
    for (int32_t depth = 0; depth < MOST_WRAPPERS && wanting_op(trace, owner) != NO_INDEX; depth++) {
        owner = wanting_op(trace, owner);
    }
    return strings_bytes(trace->strings, slice_name(trace, owner));
}

struct bytes live_block_owner(const struct trace *trace, const struct live_block *block, enum live_grouping grouping)
{
    const struct memory_site *site = &trace->sites[block->site];
    const slice_id owner = block->owner;
    struct bytes label = BYTES("");
    if (grouping == LIVE_BY_SCOPE) {
        label = event_context_scope_of_op(strings_bytes(trace->strings, site->op));
        label = label.size || owner == NO_INDEX ? label : event_context_scope(trace, owner);
    } else if (grouping != LIVE_BY_STACK) {
        label = op_label(trace, site, owner);
    }
    if (label.size == 0 && grouping != LIVE_BY_SCOPE) {
        const char *source = owner == NO_INDEX ? NULL : event_context_source(trace, owner);
        label = source ? bytes_of(source) : telling_frame(strings_bytes(trace->strings, site->stack));
    }
    return label;
}

static struct bytes live_block_label(const struct trace *trace, const struct live_block *block,
                                     enum live_grouping grouping)
{
    const struct bytes label = live_block_owner(trace, block, grouping);
    if (label.size > 0) {
        return label;
    }
    if (block->event == NO_INDEX) {
        return BYTES("(allocated before the recording)");
    }
    return grouping == LIVE_BY_SCOPE   ? BYTES("(no scope)")
           : grouping == LIVE_BY_STACK ? BYTES("(no Python frame)")
                                       : BYTES("(no op)");
}

static void add_block(struct live_group *row, const struct live_groups *live, const struct live_block *block)
{
    const struct trace *trace = live->scope->trace;
    const struct memory_pool *pool = &trace->pools[live->pool];
    if (row->count++ == 0 && block->event != NO_INDEX && !pool->facts.untimed) {
        row->age_ns = saturating_subtract(live->state.time, pool->levels->times[block->event]);
    }
    row->size_bytes = saturating_add(row->size_bytes, block->bytes);
    if (block->bytes > row->largest_bytes) {
        const struct memory_site *site = &trace->sites[block->site];
        row->largest_bytes = block->bytes;
        row->largest_event = block->event;
        row->shape = trace_known_text(trace, site->shape);
        row->type = trace_known_text(trace, site->type);
        row->region = trace_known_text(trace, site->region);
        row->stack = trace_known_text(trace, site->stack);
    }
}

typedef VECTOR(struct live_group) group_vector;

static group_vector group_blocks(struct arena *arena, struct live_groups *live)
{
    struct arena *scratch = arena_create(arena);
    struct strings *labels = strings_create(arena);
    struct strings *keys = strings_create(scratch);
    struct map label_of_origin = {.arena = scratch};
    group_vector rows = {0};
    live->keys = ARENA_ARRAY(arena, uint32_t, live->blocks.count);
    for (size_t index = 0; index < live->blocks.count; index++) {
        job_check_every(index);
        const struct live_block *block = &live->blocks.items[index];
        const uint64_t origin = map_pair(block->site << 1 | (block->event == NO_INDEX), block->owner);
        string_id label = map_get(&label_of_origin, origin);
        if (label == NO_INDEX) {
            label = strings_intern(labels, live_block_label(live->scope->trace, block, live->grouping));
            map_put(&label_of_origin, origin, label);
        }
        const bool by_block = live->grouping == LIVE_BY_BLOCK;
        const int64_t key[] = {label, by_block ? block->site : 0, by_block ? block->bytes : 0};
        live->keys[index] = strings_intern(keys, (struct bytes){(const char *)key, sizeof(key)});
        if (live->keys[index] > rows.count) {
            const char *name = strings_text(labels, label);
            name = live->grouping == LIVE_BY_STACK ? live_frame_without_directories(arena, name) : name;
            VECTOR_PUSH(arena, &rows, (struct live_group){.name = name, .age_ns = UNKNOWN, .key = live->keys[index]});
        }
        add_block(&rows.items[live->keys[index] - 1], live, block);
    }
    arena_destroy(scratch);
    return rows;
}

static void add_remainder(struct arena *arena, group_vector *rows, enum live_group_kind kind, int64_t bytes)
{
    static const char *const names[] = {[LIVE_EARLIER] = "(allocated before the recording)",
                                        [LIVE_UNPAIRED] = "(blocks without addresses)",
                                        [LIVE_STACK] = live_stack_name};
    if (bytes > 0) {
        VECTOR_PUSH(arena, rows,
                    (struct live_group){.name = names[kind],
                                        .size_bytes = bytes,
                                        .count = UNKNOWN,
                                        .largest_bytes = UNKNOWN,
                                        .age_ns = UNKNOWN,
                                        .kind = kind,
                                        .largest_event = NO_INDEX});
    }
}

static const struct live_groups *rank_groups(struct arena *arena, struct live_groups *live, group_vector groups)
{
    SORT_BY(arena, groups.items, groups.count, FALLING(size_bytes));
    const bool has_whole = !live->scope->trace->pools[live->pool].facts.relative;
    for (size_t index = 0; index < groups.count; index++) {
        groups.items[index].share =
            percent_of(groups.items[index].size_bytes, has_whole ? live->state.in_use_bytes : UNKNOWN);
    }
    live->items = groups.items;
    live->count = groups.count;
    return live;
}

const struct live_groups *live_groups_after(struct arena *arena, const struct scope *scope, uint32_t pool,
                                            uint32_t event, const struct pool_state *state, enum live_grouping grouping,
                                            struct live_checkpoints *checkpoints)
{
    struct live_groups *live = ARENA_NEW(arena, struct live_groups);
    *live = (struct live_groups){scope, pool, *state, grouping,
                                 live_blocks_after(arena, &scope->trace->pools[pool], event, checkpoints)};
    group_vector groups = group_blocks(arena, live);
    int64_t rest = max_i64(0, state->heap_bytes == UNKNOWN ? state->in_use_bytes : state->heap_bytes);
    for (size_t index = 0; index < groups.count; index++) {
        rest = saturating_subtract(rest, groups.items[index].size_bytes);
    }
    add_remainder(arena, &groups, live->blocks.lacks_addresses ? LIVE_UNPAIRED : LIVE_EARLIER, rest);
    add_remainder(arena, &groups, LIVE_STACK, state->stack_bytes);
    return rank_groups(arena, live, groups);
}

const struct live_groups *live_groups_inside(struct arena *arena, const struct live_groups *live, uint32_t key)
{
    struct live_groups *inner = ARENA_NEW(arena, struct live_groups);
    *inner = (struct live_groups){live->scope,
                                  live->pool,
                                  live->state,
                                  LIVE_BY_BLOCK,
                                  {.items = ARENA_ARRAY(arena, struct live_block, live->blocks.count)}};
    for (size_t index = 0; index < live->blocks.count; index++) {
        if (live->keys[index] == key) {
            inner->blocks.items[inner->blocks.count++] = live->blocks.items[index];
        }
    }
    return rank_groups(arena, inner, group_blocks(arena, inner));
}
