#include "compare/align/partition.h"

#include "base/sort.h"

group_vector group_runs(struct arena *arena, struct run_indexes runs, const int64_t *keys)
{
    uint32_t *sorted = sort_order(arena, keys, runs.count);
    group_vector groups = {0};
    for (uint32_t i = 0; i < runs.count; i++) {
        if (!groups.count || VECTOR_LAST(&groups).key != keys[sorted[i]]) {
            VECTOR_PUSH(arena, &groups, (struct run_group){keys[sorted[i]], {sorted + i, 0}});
        }
        VECTOR_LAST(&groups).runs.count++;
        sorted[i] = runs.items[sorted[i]];
    }
    return groups;
}

part_vector partition_devices(struct arena *arena, const struct aligner *aligner)
{
    part_vector parts = {0};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct side *own = aligner->sides[side];
        uint32_t *all = ARENA_ARRAY(arena, uint32_t, own->run_count);
        int64_t *keys = ARENA_ARRAY(arena, int64_t, own->run_count);
        for (uint32_t run = 0; run < own->run_count; run++) {
            const slice_id slice = own->runs[run].slice;
            all[run] = run;
            keys[run] = (int64_t)map_pair(slice_rank(own->trace, slice), slice_device(own->trace, slice));
        }
        const group_vector devices = group_runs(arena, (struct run_indexes){all, own->run_count}, keys);
        /* A device that only set itself up must not take the place of one that did the work. */
        enum { IDLE_ONE_IN = 20 };
        size_t next = 0;
        for (uint32_t idle = 0; idle < 2; idle++) {
            for (size_t i = 0; i < devices.count; i++) {
                const struct run_indexes runs = devices.items[i].runs;
                if (((uint64_t)runs.count * IDLE_ONE_IN * devices.count < own->run_count) != idle) {
                    continue;
                }
                if (next == parts.count) {
                    VECTOR_PUSH(arena, &parts, (struct part){0});
                }
                parts.items[next++].runs[side] = runs;
            }
        }
    }
    return parts;
}

part_vector partition_lanes(struct arena *arena, const struct part *step, uint8_t *const lanes[SIDE_COUNT])
{
    group_vector groups[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        int64_t *keys = ARENA_ARRAY(arena, int64_t, step->runs[side].count);
        for (uint32_t i = 0; i < step->runs[side].count; i++) {
            keys[i] = lanes[side][step->runs[side].items[i]];
        }
        groups[side] = group_runs(arena, step->runs[side], keys);
    }
    part_vector parts = {0};
    size_t next[SIDE_COUNT] = {0};
    while (next[0] < groups[0].count || next[1] < groups[1].count) {
        int64_t keys[SIDE_COUNT];
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            keys[side] = next[side] < groups[side].count ? groups[side].items[next[side]].key : INT64_MAX;
        }
        struct part part = {0};
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            if (keys[side] <= keys[!side]) {
                part.runs[side] = groups[side].items[next[side]++].runs;
            }
        }
        VECTOR_PUSH(arena, &parts, part);
    }
    return parts;
}
