#include "formats/rocprof/dispatches.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/vector.h"

struct entry {
    struct rocprof_dispatch dispatch;
    uint32_t first_value;
    uint32_t last_value;
};

struct rocprof_dispatches {
    struct rocprof_run *run;
    struct arena *arena;
    struct map places;
    VECTOR(struct entry) entries;
    VECTOR(struct rocprof_value) values;
    index_vector next_values;
    struct map latest_passes; /* of each name */
    integer_vector durations;
};

struct rocprof_dispatches *rocprof_dispatches_create(struct rocprof_run *run, struct arena *arena)
{
    struct rocprof_dispatches *dispatches = ARENA_NEW(arena, struct rocprof_dispatches);
    *dispatches = (struct rocprof_dispatches){run, arena, .places.arena = arena, .latest_passes.arena = arena};
    return dispatches;
}

const struct rocprof_dispatch *rocprof_dispatches_find(const struct rocprof_dispatches *dispatches, uint64_t key)
{
    const uint32_t place = map_get(&dispatches->places, key);
    return place == NO_INDEX ? NULL : &dispatches->entries.items[place].dispatch;
}

void rocprof_dispatches_add(struct rocprof_dispatches *dispatches, uint64_t key,
                            const struct rocprof_dispatch *dispatch, const struct rocprof_value *value)
{
    const uint32_t index = (uint32_t)dispatches->values.count;
    if (index == LIMIT_EVENTS) {
        job_fail(ERROR_LIMIT, "more counter values than the limit of %u", (unsigned)LIMIT_EVENTS);
    }
    VECTOR_PUSH(dispatches->arena, &dispatches->values, *value);
    VECTOR_PUSH(dispatches->arena, &dispatches->next_values, NO_INDEX);
    const uint32_t place = map_get_or_put(&dispatches->places, key, (uint32_t)dispatches->entries.count);
    if (place == dispatches->entries.count) {
        VECTOR_PUSH(dispatches->arena, &dispatches->entries, (struct entry){*dispatch, index, index});
    } else {
        dispatches->next_values.items[dispatches->entries.items[place].last_value] = index;
        dispatches->entries.items[place].last_value = index;
    }
}

/* Also collects the durations. */
static void put_counters(struct rocprof_dispatches *dispatches, const struct entry *entry)
{
    dispatches->durations.count = 0;
    for (uint32_t index = entry->first_value; index != NO_INDEX; index = dispatches->next_values.items[index]) {
        job_check_every(index);
        const struct rocprof_value *value = &dispatches->values.items[index];
        if (value->duration >= 0) {
            VECTOR_PUSH(dispatches->arena, &dispatches->durations, value->duration);
        }
        if (isnan(value->value)) {
            continue;
        }
        if (map_get(&dispatches->latest_passes, value->name) == value->pass) {
            work_args_add(dispatches->run->args, value->name, value->value);
        } else {
            work_args_put(dispatches->run->args, value->name, value->value);
            map_put(&dispatches->latest_passes, value->name, value->pass);
        }
    }
}

void rocprof_dispatches_put_counters(struct rocprof_dispatches *dispatches, uint64_t key)
{
    const uint32_t place = map_get(&dispatches->places, key);
    if (place != NO_INDEX) {
        put_counters(dispatches, &dispatches->entries.items[place]);
        /* Damaged records that all have one key must not each cost all of its values. */
        map_put(&dispatches->places, key, NO_INDEX);
    }
}

void rocprof_dispatches_add_kernels(struct rocprof_dispatches *dispatches)
{
    integer_vector *durations = &dispatches->durations;
    for (size_t i = 0; i < dispatches->entries.count; i++) {
        struct entry *entry = &dispatches->entries.items[i];
        struct rocprof_work *work = &entry->dispatch.work;
        put_counters(dispatches, entry);
        if (durations->count > 0 && work->start != UNKNOWN) {
            work->end = saturating_add(work->start,
                                       sort_for_lower_median(dispatches->arena, durations->items, durations->count));
        }
        rocprof_add_kernel(dispatches->run, work, &entry->dispatch.launch);
    }
}
