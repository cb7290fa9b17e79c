/* Adding devices, groups and tracks. */
#include "store/building/state.h"

#include "base/limits.h"
#include "store/command_line.h"

uint32_t builder_device(struct builder *builder, enum device_kind kind, int64_t number)
{
    const uint32_t fresh = (uint32_t)builder->devices.count;
    const uint64_t key = map_mix(builder->rank, (uint64_t)number << 2 | kind);
    const uint32_t device = map_get_or_put(&builder->keys.devices, key, fresh);
    if (device == fresh) {
        builder_check_limit(fresh, LIMIT_DEVICES, "devices");
        VECTOR_PUSH(builder->scratch, &builder->devices,
                    (struct pending_device){{.kind = kind, .number = number, .rank = builder->rank}, NO_INDEX});
    }
    return device;
}

void builder_name_device(struct builder *builder, uint32_t device, string_id name)
{
    builder->devices.items[device].device.name = name;
}

struct device_properties *builder_device_properties(struct builder *builder, uint32_t device)
{
    return &builder->devices.items[device].device.properties;
}

static uint32_t add_group(struct builder *builder, uint32_t rank, uint32_t device)
{
    builder_check_limit(builder->groups.count, LIMIT_TRACKS, "processes");
    VECTOR_PUSH(builder->scratch, &builder->groups, (struct pending_group){{.rank = rank, .device = device}, 0});
    return (uint32_t)builder->groups.count - 1;
}

uint32_t builder_device_group(struct builder *builder, uint32_t device)
{
    struct pending_device *pending = &builder->devices.items[device];
    if (pending->group == NO_INDEX) {
        pending->group = add_group(builder, pending->device.rank, device);
    }
    return pending->group;
}

uint32_t builder_process_group(struct builder *builder, uint64_t key)
{
    const uint32_t fresh = (uint32_t)builder->groups.count;
    const uint32_t group = map_get_or_put(&builder->keys.processes, map_mix(builder->rank, key), fresh);
    return group == fresh ? add_group(builder, builder->rank, NO_INDEX) : group;
}

static string_id without_arguments(struct builder *builder, string_id name)
{
    struct buffer shown = {.arena = builder->scratch};
    command_line_append_name(&shown, builder_bytes(builder, name));
    const string_id id = builder_string(builder, buffer_bytes(&shown));
    arena_release(shown.arena, shown.data);
    return id;
}

void builder_name_group(struct builder *builder, uint32_t group, string_id name, int64_t order)
{
    builder->groups.items[group].group.name = without_arguments(builder, name);
    builder->groups.items[group].order = order;
}

uint32_t builder_track(struct builder *builder, uint32_t group, uint64_t key)
{
    struct builder_keys *keys = &builder->keys;
    const uint32_t small_key = map_get_or_put(&keys->track_keys, key, (uint32_t)keys->track_keys.count);
    const uint32_t fresh = (uint32_t)builder->tracks.count;
    const uint32_t track = map_get_or_put(&keys->tracks, map_pair(group, small_key), fresh);
    if (track == fresh) {
        builder_check_limit(fresh, LIMIT_TRACKS, "tracks");
        VECTOR_PUSH(
            builder->scratch, &builder->tracks,
            (struct track){.group = group, .rank = builder->groups.items[group].group.rank, .order = (int64_t)key});
    }
    return track;
}

void builder_name_track(struct builder *builder, uint32_t track, string_id name)
{
    builder->tracks.items[track].name = without_arguments(builder, name);
}

void builder_order_track(struct builder *builder, uint32_t track, int64_t order)
{
    builder->tracks.items[track].order = order;
}
