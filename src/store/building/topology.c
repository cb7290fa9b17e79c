/* Drops the devices, groups and tracks without events, and numbers the rest in the order shown. */
#include "store/building/state.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/slice.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Mark each thing in use with anything but NO_INDEX; number_in_order turns the marks into new numbers. */
struct renumbering {
    uint32_t *numbers;
    index_vector order;
};

static void mark(struct renumbering *renumbering, uint32_t thing)
{
    if (thing != NO_INDEX) {
        renumbering->numbers[thing] = 0;
    }
}

static uint32_t renumbered(const struct renumbering *renumbering, uint32_t thing)
{
    return thing == NO_INDEX ? NO_INDEX : renumbering->numbers[thing];
}

static void number_in_order(struct builder *builder, struct renumbering *renumbering, size_t count,
                            sort_compare *compare)
{
    for (uint32_t thing = 0; thing < count; thing++) {
        if (renumbering->numbers[thing] != NO_INDEX) {
            VECTOR_PUSH(builder->scratch, &renumbering->order, thing);
        }
    }
    sort_items(builder->scratch, renumbering->order.items, renumbering->order.count, sizeof(uint32_t), compare,
               builder);
    for (uint32_t number = 0; number < renumbering->order.count; number++) {
        renumbering->numbers[renumbering->order.items[number]] = number;
    }
}

static int compare_devices(const void *a, const void *b, const void *context)
{
    const struct builder *builder = context;
    const struct device *first = &builder->devices.items[*(const uint32_t *)a].device;
    const struct device *second = &builder->devices.items[*(const uint32_t *)b].device;
    return first->rank != second->rank   ? COMPARE_VALUES(first->rank, second->rank)
           : first->kind != second->kind ? COMPARE_VALUES(first->kind, second->kind)
                                         : COMPARE_VALUES(first->number, second->number);
}

static int compare_groups(const void *a, const void *b, const void *context)
{
    const struct builder *builder = context;
    const struct pending_group *first = &builder->groups.items[*(const uint32_t *)a];
    const struct pending_group *second = &builder->groups.items[*(const uint32_t *)b];
    return first->group.device != second->group.device ? COMPARE_VALUES(first->group.device, second->group.device)
           : first->group.rank != second->group.rank   ? COMPARE_VALUES(first->group.rank, second->group.rank)
                                                       : COMPARE_VALUES(first->order, second->order);
}

static int compare_tracks(const void *a, const void *b, const void *context)
{
    const struct builder *builder = context;
    const struct track *first = &builder->tracks.items[*(const uint32_t *)a];
    const struct track *second = &builder->tracks.items[*(const uint32_t *)b];
    return first->group != second->group ? COMPARE_VALUES(first->group, second->group)
                                         : COMPARE_VALUES(first->order, second->order);
}

/* A pool's curve is drawn with its device, else with the process that allocates from it. */
static void place_pools(struct builder *builder)
{
    for (size_t i = 0; i < builder->pools.count; i++) {
        const struct pending_pool *pool = &builder->pools.items[i];
        if (pool->facts.untimed || pool->events.count == 0) {
            continue;
        }
        const uint32_t track = pool->events.items[0].owner;
        builder_use_rank(builder, pool->rank);
        uint32_t group = track == NO_INDEX ? NO_INDEX : builder->tracks.items[track].group;
        if (pool->facts.device != NO_INDEX) {
            group = builder_device_group(builder, pool->facts.device);
        } else if (group == NO_INDEX) {
            group = builder_process_group(builder, 0);
            builder_name_group(builder, group, builder_string(builder, BYTES("memory")), INT64_MAX);
        }
        builder->counters.items[pool->counter].group = group;
    }
}

static void mark_devices(struct builder *builder, struct renumbering *devices, const struct renumbering *groups)
{
    for (uint32_t group = 0; group < builder->groups.count; group++) {
        if (groups->numbers[group] != NO_INDEX) {
            mark(devices, builder->groups.items[group].group.device);
        }
    }
    for (size_t i = 0; i < builder->details.count; i++) {
        mark(devices, builder->details.items[i].known & DETAIL_DEVICE ? builder->details.items[i].device : NO_INDEX);
    }
    for (size_t i = 0; i < builder->totals.count; i++) {
        /* Totals that name no device still ran on the only one. */
        mark(devices, builder->devices.count == 1 ? 0 : builder->totals.items[i].device);
    }
    for (size_t i = 0; i < builder->pools.count; i++) {
        mark(devices, builder->pools.items[i].facts.device);
    }
}

static const char *device_label(struct builder *builder, const struct device *device)
{
    static const char *const kinds[] = {
        [DEVICE_GPU] = "GPU", [DEVICE_TPU] = "TPU", [DEVICE_CPU] = "CPU", [DEVICE_OTHER] = "device"};
    const char *label = arena_format(builder->arena, "%s %" PRId64, kinds[device->kind], device->number);
    return builder->ranks.count == 1
               ? label
               : arena_format(builder->arena, "rank %" PRId64 " %s", builder->ranks.items[device->rank].number, label);
}

static void publish_devices(struct builder *builder, struct renumbering *numbers)
{
    number_in_order(builder, numbers, builder->devices.count, compare_devices);
    builder->frozen_devices = ARENA_ARRAY(builder->arena, struct device, numbers->order.count);
    for (size_t i = 0; i < numbers->order.count; i++) {
        builder->frozen_devices[i] = builder->devices.items[numbers->order.items[i]].device;
        builder->frozen_devices[i].label = device_label(builder, &builder->frozen_devices[i]);
    }
    builder->trace->devices = builder->frozen_devices;
    builder->trace->device_count = (uint32_t)numbers->order.count;

    for (size_t i = 0; i < builder->groups.count; i++) {
        builder->groups.items[i].group.device = renumbered(numbers, builder->groups.items[i].group.device);
    }
    for (size_t i = 0; i < builder->details.count; i++) {
        struct detail *detail = &builder->details.items[i];
        detail->device = detail->known & DETAIL_DEVICE ? renumbered(numbers, detail->device) : 0;
    }
    for (size_t i = 0; i < builder->totals.count; i++) {
        builder->totals.items[i].device = renumbered(numbers, builder->totals.items[i].device);
    }
    for (size_t i = 0; i < builder->pools.count; i++) {
        builder->pools.items[i].facts.device = renumbered(numbers, builder->pools.items[i].facts.device);
    }
}

static void publish_groups(struct builder *builder, struct renumbering *numbers)
{
    number_in_order(builder, numbers, builder->groups.count, compare_groups);
    builder->frozen_groups = ARENA_ARRAY(builder->arena, struct group, numbers->order.count);
    for (size_t i = 0; i < numbers->order.count; i++) {
        builder->frozen_groups[i] = builder->groups.items[numbers->order.items[i]].group;
    }
    builder->trace->groups = builder->frozen_groups;
    builder->trace->group_count = (uint32_t)numbers->order.count;

    for (size_t i = 0; i < builder->tracks.count; i++) {
        builder->tracks.items[i].group = renumbered(numbers, builder->tracks.items[i].group);
    }
    for (size_t i = 0; i < builder->counters.count; i++) {
        builder->counters.items[i].group = renumbered(numbers, builder->counters.items[i].group);
    }
}

struct track_column {
    uint32_t *tracks;
    atomic_bool *is_used; /* for each track */
    const struct renumbering *numbers;
};

static void note_used_tracks(void *context, size_t begin, size_t end)
{
    const struct track_column column = *(const struct track_column *)context;
    for (size_t slice = begin; slice < end; slice++) {
        const uint32_t track = column.tracks[slice];
        if (track != NO_INDEX && !atomic_load_explicit(&column.is_used[track], memory_order_relaxed)) {
            atomic_store_explicit(&column.is_used[track], true, memory_order_relaxed);
        }
    }
}

static void mark_tracks(struct builder *builder, struct renumbering *tracks)
{
    struct track_column column = {builder->trace->columns.track,
                                  ARENA_ARRAY(builder->scratch, atomic_bool, builder->tracks.count)};
    parallel_run_stretches(builder->trace->slice_count, STRETCH_ITEMS, note_used_tracks, &column);
    for (uint32_t track = 0; track < builder->tracks.count; track++) {
        mark(tracks, column.is_used[track] ? track : NO_INDEX);
    }
}

static void renumber_tracks(void *context, size_t begin, size_t end)
{
    const struct track_column *column = context;
    for (size_t slice = begin; slice < end; slice++) {
        column->tracks[slice] = renumbered(column->numbers, column->tracks[slice]);
    }
}

static void publish_tracks(struct builder *builder, struct renumbering *numbers)
{
    struct trace *trace = builder->trace;
    number_in_order(builder, numbers, builder->tracks.count, compare_tracks);
    builder->frozen_tracks = ARENA_ARRAY(builder->arena, struct track, numbers->order.count);
    for (uint32_t i = 0; i < numbers->order.count; i++) {
        struct track *track = &builder->frozen_tracks[i];
        *track = builder->tracks.items[numbers->order.items[i]];
        struct group *group = &builder->frozen_groups[track->group];
        track->device = group->device;
        group->first_track = group->track_count++ ? group->first_track : i;
    }
    trace->tracks = builder->frozen_tracks;
    trace->track_count = (uint32_t)numbers->order.count;

    parallel_run_stretches(trace->slice_count, STRETCH_ITEMS, renumber_tracks,
                           &(struct track_column){trace->columns.track, .numbers = numbers});
    for (size_t i = 0; i < builder->flows.count; i++) {
        struct flow_end *const ends[] = {&builder->flows.items[i].from, &builder->flows.items[i].to};
        for (size_t end = 0; end < COUNT_OF(ends); end++) {
            ends[end]->track = ends[end]->slice == NO_INDEX ? renumbered(numbers, ends[end]->track) : NO_INDEX;
        }
    }
    for (size_t i = 0; i < builder->pools.count; i++) {
        const struct pending_pool *pool = &builder->pools.items[i];
        for (size_t event = 0; event < pool->events.count; event++) {
            pool->events.items[event].owner = renumbered(numbers, pool->events.items[event].owner);
        }
    }
}

void freeze_topology(struct builder *builder)
{
    place_pools(builder);
    struct renumbering tracks = {new_index_block(builder->scratch, builder->tracks.count)};
    struct renumbering groups = {new_index_block(builder->scratch, builder->groups.count)};
    struct renumbering devices = {new_index_block(builder->scratch, builder->devices.count)};
    mark_tracks(builder, &tracks);
    for (uint32_t track = 0; track < builder->tracks.count; track++) {
        mark(&groups, tracks.numbers[track] == NO_INDEX ? NO_INDEX : builder->tracks.items[track].group);
    }
    for (size_t i = 0; i < builder->counters.count; i++) {
        mark(&groups, builder->counters.items[i].times.count ? builder->counters.items[i].group : NO_INDEX);
    }
    mark_devices(builder, &devices, &groups);
    publish_devices(builder, &devices);
    publish_groups(builder, &groups);
    publish_tracks(builder, &tracks);
}
