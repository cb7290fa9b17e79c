/* Ties the waits that a profiler recorded to their calls. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/sort.h"

void builder_add_wait(struct builder *builder, const struct wait_input *wait)
{
    if (!builder->options.survey) {
        VECTOR_PUSH(builder->scratch, &builder->waits, *wait);
    }
}

/* NO_INDEX also where several calls have the key, as nothing tells which is meant. */
static slice_id call_with_key(const link_vector *calls, uint64_t key)
{
    size_t first = 0;
    BISECT(first, calls->count, calls->items[middle].key < key);
    size_t end = first;
    BISECT(end, calls->count, calls->items[middle].key == key);
    return end > first && calls->items[first].slice == calls->items[end - 1].slice ? calls->items[first].slice
                                                                                   : NO_INDEX;
}

void link_waits(struct builder *builder)
{
    struct trace *trace = builder->trace;
    struct recorded_wait *waits = ARENA_ARRAY(builder->parts->bulk, struct recorded_wait, builder->waits.count);
    for (size_t i = 0; i < builder->waits.count; i++) {
        job_check_every(i);
        const struct wait_input *input = &builder->waits.items[i];
        const link_vector *calls = &builder->sources[LINK_LAUNCH];
        const struct recorded_wait wait = {call_with_key(calls, input->call),
                                           input->has_record ? call_with_key(calls, input->record) : NO_INDEX,
                                           input->stream, input->awaited_stream};
        if (wait.call != NO_INDEX && input->has_record == (wait.record != NO_INDEX)) {
            waits[trace->wait_count++] = wait;
        }
    }
    VECTOR_RELEASE(builder->scratch, &builder->waits);
    SORT_BY(builder->scratch, waits, trace->wait_count, RISING(call));
    trace->waits = waits;
}
