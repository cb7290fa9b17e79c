#include "formats/borrowing/replays.h"

#include "base/sort.h"
#include "measure/op_estimates.h"

/* Real stacks are a few hundred deep. The bound keeps a question about each call linear. */
enum { MOST_ANCESTORS = 512 };

int64_t replays_batch_size_at(const struct trace *trace, slice_id call)
{
    int64_t size = UNKNOWN;
    slice_id around = call;
    for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS && size == UNKNOWN; depth++) {
        const enum slice_kind kind = slice_kind(trace, around);
        if (kind == KIND_ANNOTATION || kind == KIND_STEP) {
            size = names_graph_size_of_step(trace_text(trace, slice_name(trace, around)));
        }
        around = slice_parent(trace, around);
    }
    const uint32_t step = size == UNKNOWN ? slice_step(trace, call) : NO_INDEX;
    return step == NO_INDEX ? size : names_graph_size_of_step(trace_text(trace, trace->steps[step].name));
}

slice_id replays_op_around(const struct trace *trace, slice_id call)
{
    for (uint32_t depth = 0; call != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
        if (slice_kind(trace, call) == KIND_FRAMEWORK_OP) {
            return call;
        }
        call = slice_parent(trace, call);
    }
    return NO_INDEX;
}

int64_t replays_product_rows(const struct trace *trace, slice_id call)
{
    const slice_id op = replays_op_around(trace, call);
    struct gemm_shape shape;
    return op != NO_INDEX && op_gemm_shape(trace, op, &shape) && shape.batch <= 1 ? shape.m : UNKNOWN;
}

static int compare_ids(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(*(const slice_id *)a, *(const slice_id *)b);
}

static uint32_t pattern_of(const struct trace *trace, struct slice_list work, struct strings *patterns,
                           struct buffer *key)
{
    key->size = 0;
    for (size_t i = 0; i < work.count; i++) {
        const slice_id slice = work.items[i];
        const uint32_t *grid = slice_detail(trace, slice)->grid;
        const bool starts_stream = i > 0 && slice_track(trace, slice) != slice_track(trace, work.items[i - 1]);
        const uint32_t facts[] = {slice_name(trace, slice), starts_stream, grid[0], grid[1], grid[2]};
        buffer_append(key, (struct bytes){(const char *)facts, sizeof facts});
    }
    return strings_intern(patterns, buffer_bytes(key));
}

struct replays replays_find(struct arena *arena, const struct trace *trace)
{
    struct arena *scratch = arena_create(arena);
    struct strings *patterns = strings_create(scratch);
    struct buffer key = {.arena = scratch};
    VECTOR(struct replay) replays = {0};
    for (slice_id call = 0; call < trace->slice_count; call++) {
        job_check_every(call);
        if (slice_kind(trace, call) != KIND_RUNTIME_CALL || slice_activity(trace, call) != ACTIVITY_GRAPH_LAUNCH) {
            continue;
        }
        const struct slice_list launched = slices_launched_by(trace, call, call + 1);
        slice_id *work = ARENA_ARRAY(arena, slice_id, launched.count);
        size_t count = 0;
        bool has_context = false;
        for (size_t i = 0; i < launched.count; i++) {
            work[count] = launched.items[i];
            has_context |= slice_context(trace, work[count]) != NO_INDEX || slice_op_name(trace, work[count]);
            count += slice_is_work(trace, work[count]) && slice_device(trace, work[count]) != NO_INDEX;
        }
        if (count > 0 && !has_context) {
            sort_items(scratch, work, count, sizeof(*work), compare_ids, NULL);
            const struct slice_list list = {work, count};
            VECTOR_PUSH(arena, &replays,
                        (struct replay){call, list, replays_batch_size_at(trace, call),
                                        pattern_of(trace, list, patterns, &key)});
        }
    }
    const struct replays found = {replays.items, replays.count, strings_count(patterns)};
    arena_destroy(scratch);
    return found;
}
