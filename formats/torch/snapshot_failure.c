/* Winds a memory snapshot back from its dump to its last failed request, to find the allocator's layout then. */
#include "base/job.h"
#include "formats/torch/segment_layout.h"
#include "formats/torch/snapshot_state.h"

/* A pool's id is a pair of numbers, of which the default pool's are both 0. */
static uint64_t pool_of(const struct snapshot *snapshot, pickle_id record, const char *key)
{
    pickle_id first = 0;
    pickle_id second = 0;
    struct pickle_cursor pair = list_of(snapshot, record, key);
    return pickle_next(&pair, &first) && pickle_next(&pair, &second)
               ? map_pair((uint32_t)pickle_integer(snapshot->pickle, first),
                          (uint32_t)pickle_integer(snapshot->pickle, second))
               : 0;
}

static void list_segments(struct snapshot *snapshot, const struct gpu *gpu, struct layout *layout)
{
    for (size_t i = 0; i < gpu->segments.count; i++) {
        const pickle_id record = gpu->segments.items[i];
        const struct bytes type = text_of(snapshot, record, "segment_type");
        const struct layout_segment segment = {address_of(snapshot, record, "address"),
                                               integer_of(snapshot, record, "total_size"),
                                               address_of(snapshot, record, "stream"),
                                               pool_of(snapshot, record, "segment_pool_id"),
                                               bytes_is(type, "small")   ? SIZE_CLASS_SMALL
                                               : bytes_is(type, "large") ? SIZE_CLASS_LARGE
                                                                         : SIZE_CLASS_UNKNOWN,
                                               integer_of(snapshot, record, "is_expandable") > 0};
        VECTOR_PUSH(snapshot->scratch, &layout->segments, segment);
    }
    for (size_t i = gpu->events.count; --i > gpu->last_failure;) {
        job_check_every(i);
        const struct event *event = &gpu->events.items[i];
        if (event->action == ACTION_RESERVE || event->action == ACTION_RELEASE) {
            const struct layout_segment segment = {
                event->address,
                event->bytes,
                address_of(snapshot, event->record, "stream"),
                pool_of(snapshot, event->record, "pool_id"),
                .expandable = bytes_find(text_of(snapshot, event->record, "action"), "map") != NULL,
                .taken_later = event->action == ACTION_RESERVE};
            VECTOR_PUSH(snapshot->scratch, &layout->segments, segment);
        }
    }
}

/* The blocks that were live at the last failure. The dump tells the rounded size of those that it still has. */
static void list_blocks(struct snapshot *snapshot, const struct gpu *gpu, struct layout *layout)
{
    struct map latest = {.arena = snapshot->scratch};
    for (size_t i = gpu->last_failure; i-- > 0;) {
        job_check_every(i);
        const struct event *event = &gpu->events.items[i];
        const bool changes = event->action == ACTION_ALLOCATE || event->action == ACTION_FREE;
        if (changes && map_get_or_put(&latest, event->address, (uint32_t)i) == i && event->action == ACTION_ALLOCATE) {
            VECTOR_PUSH(snapshot->scratch, &layout->blocks, (struct layout_block){event->address, event->bytes});
        }
    }
    for (size_t i = 0; i < gpu->initial_blocks.count; i++) {
        const struct memory_block *block = &gpu->initial_blocks.items[i];
        if (map_get(&latest, block->address) == NO_INDEX) {
            VECTOR_PUSH(snapshot->scratch, &layout->blocks, (struct layout_block){block->address, block->bytes});
        }
    }
    for (size_t i = 0; i < layout->blocks.count; i++) {
        struct layout_block *block = &layout->blocks.items[i];
        const uint32_t dumped = map_get(&gpu->dumped_blocks, block->address);
        const uint32_t allocation = map_get(&gpu->live, block->address);
        const bool lasts = dumped != NO_INDEX && (allocation == NO_INDEX || allocation < gpu->last_failure);
        block->bytes = lasts ? max_i64(0, integer_of(snapshot, dumped, "size")) : UNKNOWN;
    }
}

static void read_settings(const struct snapshot *snapshot, struct layout *layout)
{
    const pickle_id settings = pickle_get(snapshot->pickle, pickle_root(snapshot->pickle), "allocator_settings");
    const pickle_id divisions = pickle_get(snapshot->pickle, settings, "roundup_power2_divisions");
    layout->expandable = integer_of(snapshot, settings, "expandable_segments") > 0;
    layout->limits_splitting = integer_of(snapshot, settings, "max_split_size") > 0;
    /* There is one key for each power of two of MiB. */
    for (int64_t size = 1; size <= 1 << 15; size *= 2) {
        layout->rounds_coarsely |= integer_of(snapshot, divisions, format_integer(size, UNIT_ID).text) > 1;
    }
}

/* The dump may come long after the failure, when the tensors of the failed step are gone. */
struct refusal snapshot_explain_last_failure(struct snapshot *snapshot, const struct gpu *gpu)
{
    const struct event *failure = &gpu->events.items[gpu->last_failure];
    struct layout_request request = {failure->bytes, address_of(snapshot, failure->record, "stream"),
                                     pool_of(snapshot, failure->record, "pool_id")};
    /* No graph is captured on the default stream. */
    const bool pool_unknown = request.stream != 0 && !pickle_get(snapshot->pickle, failure->record, "pool_id");
    int64_t in_use = gpu->initial_bytes;
    for (size_t i = 0; i < gpu->last_failure; i++) {
        job_check_every(i);
        const struct event *event = &gpu->events.items[i];
        in_use = saturating_add(in_use, change_of(event, ACTION_ALLOCATE, ACTION_FREE));
        if (pool_unknown && event->action == ACTION_ALLOCATE &&
            address_of(snapshot, event->record, "stream") == request.stream) {
            request.neighbour = event->address;
        }
    }
    struct layout layout = {0};
    read_settings(snapshot, &layout);
    list_segments(snapshot, gpu, &layout);
    list_blocks(snapshot, gpu, &layout);
    struct refusal refusal = segment_layout_explain(snapshot->scratch, &layout, request);
    refusal.request_bytes = failure->bytes;
    refusal.in_use_bytes = in_use;
    return refusal;
}
