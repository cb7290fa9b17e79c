#include "formats/gpu/allocations.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

void allocations_replay(struct builder *builder, struct arena *scratch, allocation_vector *allocations)
{
    struct map live = {.arena = scratch};
    SORT_BY(scratch, allocations->items, allocations->count, RISING(time));
    for (size_t i = 0; i < allocations->count; i++) {
        job_check_every(i);
        const struct allocation *event = &allocations->items[i];
        const uint64_t key = map_mix(event->process, event->address);
        const bool frees = event->pool == NO_INDEX;
        const uint32_t block_index = frees ? map_get(&live, key) : (uint32_t)i;
        if (block_index == NO_INDEX) {
            continue;
        }
        const struct allocation *block = &allocations->items[block_index];
        map_put(&live, key, frees ? NO_INDEX : block_index);
        builder_add_memory_event(builder, block->pool,
                                 &(struct memory_input){
                                     .time = event->time,
                                     .action = frees ? MEMORY_FREE : MEMORY_ALLOCATE,
                                     .address = event->address,
                                     .bytes = block->bytes,
                                     .in_use_bytes = UNKNOWN,
                                     .reserved_bytes = UNKNOWN,
                                     .site = block->site,
                                     .track = event->track,
                                 });
    }
    map_release(&live);
}
