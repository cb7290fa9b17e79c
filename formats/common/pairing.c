#include "formats/common/pairing.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/sort.h"

/* An open begin is on two lists: that of its stack, and that of its stack and name. */
enum { ANY_NAME, OWN_NAME, LIST_COUNT };

struct open_begins {
    struct map latest;
    uint32_t *earlier[LIST_COUNT];
    bool *closed;
};

void pairing_add(struct pairing *pairing, int64_t time, struct pairing_mark mark)
{
    if (pairing->marks.count == LIMIT_EVENTS) {
        job_fail(ERROR_LIMIT, "it has more begins and ends than the limit of %u", LIMIT_EVENTS);
    }
    while (pairing->latest_times.count <= mark.stack) {
        VECTOR_PUSH(pairing->arena, &pairing->latest_times, INT64_MIN);
    }
    pairing->disordered = pairing->disordered || time < pairing->latest_times.items[mark.stack];
    pairing->latest_times.items[mark.stack] = time;
    VECTOR_PUSH(pairing->arena, &pairing->times, time);
    VECTOR_PUSH(pairing->arena, &pairing->marks, mark);
}

static void open_begin(struct open_begins *open, struct pairing_mark mark, uint32_t index)
{
    for (uint32_t list = ANY_NAME; list <= (mark.name ? OWN_NAME : ANY_NAME); list++) {
        const uint64_t key = map_pair(mark.stack, list == OWN_NAME ? mark.name : 0);
        open->earlier[list][index] = map_get(&open->latest, key);
        map_put(&open->latest, key, index);
    }
}

static uint32_t close_begin(struct open_begins *open, struct pairing_mark end)
{
    const uint64_t key = map_pair(end.stack, end.name);
    const uint32_t list = end.name ? OWN_NAME : ANY_NAME;
    uint32_t begin = map_get(&open->latest, key);
    while (begin != NO_INDEX && open->closed[begin]) {
        begin = open->earlier[list][begin];
    }
    map_put(&open->latest, key, begin);
    if (begin != NO_INDEX) {
        open->closed[begin] = true;
    }
    return begin;
}

static void end_slice(struct builder *builder, slice_id slice, int64_t time, args_id args)
{
    if (slice != NO_INDEX && args) {
        struct slice_input input = builder_slice(builder, slice);
        input.args = builder_join_args(builder, input.args, args);
        builder_update_slice(builder, slice, &input);
    }
    builder_end_slice(builder, slice, time);
}

void pairing_finish(struct pairing *pairing, struct builder *builder)
{
    const size_t count = pairing->marks.count;
    struct arena *scratch = arena_create(pairing->arena);
    /* Stacks do not affect one another, so most files need no sorting, which would double the memory. */
    const uint32_t *order = pairing->disordered ? sort_order(scratch, pairing->times.items, count) : NULL;
    struct open_begins open = {
        .latest = {.arena = scratch},
        .earlier = {ARENA_ARRAY(scratch, uint32_t, count), ARENA_ARRAY(scratch, uint32_t, count)},
        .closed = ARENA_ARRAY(scratch, bool, count),
    };
    for (uint32_t i = 0; i < count; i++) {
        job_check_every(i);
        const uint32_t index = order ? order[i] : i;
        const struct pairing_mark mark = pairing->marks.items[index];
        if (mark.begins) {
            open_begin(&open, mark, index);
            continue;
        }
        const uint32_t begin = close_begin(&open, mark);
        if (begin == NO_INDEX) {
            builder_warn(builder, WARNING_UNMATCHED_END, "the end of a slice has no begin, and is left out");
        } else {
            end_slice(builder, pairing->marks.items[begin].item, pairing->times.items[index], mark.item);
        }
    }
    arena_destroy(scratch);
    VECTOR_RELEASE(pairing->arena, &pairing->times);
    VECTOR_RELEASE(pairing->arena, &pairing->marks);
    VECTOR_RELEASE(pairing->arena, &pairing->latest_times);
}
