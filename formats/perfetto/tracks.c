#include "formats/perfetto/tracks.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/perfetto/fields.h"
#include "wire/protobuf.h"

#include <inttypes.h>

enum { MOST_ANCESTORS = 64 };

/* Keys of groups beside the processes, whose keys are a machine and a pid. */
#define NO_PROCESS UINT64_MAX
#define FREQUENCY_GROUP (UINT64_MAX - 1)

struct counter_state {
    uint32_t counter; /* the builder's, or NO_INDEX */
    enum unit unit;
    string_id unit_name;
    bool incremental;
    double multiplier;
    double sum;
};

struct perfetto_track {
    string_id name;
    string_id first_slice_name;
    uint32_t parent;
    uint64_t process;
    int64_t tid; /* or UNKNOWN */
    int64_t order;
    bool described;
    bool waiting;
    uint32_t host_track;
    uint32_t device_track;
    int64_t device; /* as it was asked for */
    struct counter_state counter;
};

struct device_track {
    uint32_t own;
    uint32_t built;
};

struct perfetto_tracks {
    struct arena *arena;
    struct builder *builder;
    struct buffer text;
    VECTOR(struct perfetto_track) tracks;
    struct map by_uuid;
    struct strings *implied_keys;
    struct map by_implied_key;
    struct map process_names;
    struct map thread_names;
    struct map groups;
    VECTOR(uint64_t) group_keys;
    VECTOR(struct device_track) device_tracks;
    struct map known_device_tracks;
};

struct perfetto_tracks *perfetto_tracks_create(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct perfetto_tracks *tracks = ARENA_NEW(arena, struct perfetto_tracks);
    tracks->arena = tracks->text.arena = tracks->by_uuid.arena = tracks->by_implied_key.arena = arena;
    tracks->process_names.arena = tracks->thread_names.arena = arena;
    tracks->groups.arena = tracks->known_device_tracks.arena = arena;
    tracks->builder = reading->builder;
    tracks->implied_keys = strings_create(arena);
    return tracks;
}

static uint32_t find_or_add(struct perfetto_tracks *tracks, struct map *index, uint64_t key)
{
    const uint32_t number = map_get_or_put(index, key, (uint32_t)tracks->tracks.count);
    if (number == LIMIT_TRACKS) {
        job_fail(ERROR_LIMIT, "it has more tracks than the limit of %u", LIMIT_TRACKS);
    }
    if (number == tracks->tracks.count) {
        const struct perfetto_track track = {
            .parent = NO_INDEX,
            .process = NO_PROCESS,
            .tid = UNKNOWN,
            .order = UNKNOWN,
            .host_track = NO_INDEX,
            .device_track = NO_INDEX,
            .counter = {.counter = NO_INDEX, .unit = UNIT_NUMBER, .multiplier = 1},
        };
        VECTOR_PUSH(tracks->arena, &tracks->tracks, track);
    }
    return number;
}

uint32_t perfetto_tracks_find(struct perfetto_tracks *tracks, uint64_t uuid)
{
    return find_or_add(tracks, &tracks->by_uuid, uuid);
}

/* Only the program's name: what follows it on a command line may be secret. */
static void name_process(struct perfetto_tracks *tracks, uint64_t process, struct bytes command, const char *ends_at)
{
    if (!bytes_holds_any(command, ANY_OF("=", "://"))) { /* or the slash may be a secret's; the builder drops those */
        command = bytes_after_last(bytes_before(command, ends_at), '/');
    }
    if (command.size > 0) {
        map_put(&tracks->process_names, process, builder_string(tracks->builder, command));
    }
}

static uint64_t take_process(struct perfetto_tracks *tracks, uint32_t machine, struct bytes message,
                             uint32_t command_field)
{
    const uint64_t process = map_pair(machine, (uint32_t)protobuf_find(message, PROCESS_PID).value);
    const struct bytes name = protobuf_find(message, PROCESS_NAME).bytes;
    if (name.size > 0) {
        name_process(tracks, process, name, memchr(name.data, '/', name.size) ? " " : " -");
        return process;
    }
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == command_field) {
            name_process(tracks, process, field.bytes, " ");
            break;
        }
    }
    return process;
}

void perfetto_tracks_describe_process(struct perfetto_tracks *tracks, uint32_t machine, struct bytes descriptor)
{
    take_process(tracks, machine, descriptor, PROCESS_COMMAND);
}

void perfetto_tracks_take_process_tree(struct perfetto_tracks *tracks, uint32_t machine, struct bytes tree)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(tree); protobuf_next(&cursor, &field);) {
        if (field.number == TREE_PROCESS) {
            take_process(tracks, machine, field.bytes, TREE_PROCESS_COMMAND);
        } else if (field.number == TREE_THREAD) {
            map_put(&tracks->thread_names,
                    map_pair(machine, (uint32_t)protobuf_find(field.bytes, TREE_THREAD_TID).value),
                    builder_string(tracks->builder, protobuf_find(field.bytes, TREE_THREAD_NAME).bytes));
        }
    }
}

static void describe_counter(struct perfetto_tracks *tracks, struct perfetto_track *track, struct bytes message)
{
    const uint64_t type = protobuf_find(message, COUNTER_TYPE).value;
    const uint64_t unit = protobuf_find(message, COUNTER_UNIT).value;
    const int64_t multiplier = (int64_t)protobuf_find(message, COUNTER_MULTIPLIER).value;
    struct counter_state *counter = &track->counter;
    counter->unit = unit == COUNTER_UNIT_NS || type == COUNTER_TYPE_THREAD_TIME ? UNIT_NS
                    : unit == COUNTER_UNIT_COUNT                                ? UNIT_COUNT
                    : unit == COUNTER_UNIT_BYTES                                ? UNIT_BYTES
                                                                                : UNIT_NUMBER;
    const struct bytes unit_name = protobuf_find(message, COUNTER_UNIT_NAME).bytes;
    counter->unit = bytes_is(unit_name, "%") ? UNIT_PERCENT : counter->unit;
    counter->unit_name = counter->unit == UNIT_NUMBER ? builder_string(tracks->builder, unit_name) : 0;
    counter->multiplier = multiplier ? (double)multiplier : 1;
    counter->incremental = protobuf_find(message, COUNTER_INCREMENTAL).value != 0;
    if (!track->name && (type == COUNTER_TYPE_THREAD_TIME || type == COUNTER_TYPE_INSTRUCTIONS)) {
        track->name = builder_string(tracks->builder,
                                     type == COUNTER_TYPE_THREAD_TIME ? BYTES("CPU time") : BYTES("instructions"));
    }
}

static void rename_track(struct perfetto_tracks *tracks, struct perfetto_track *track, struct bytes name)
{
    track->name = name.size > 0 ? builder_string(tracks->builder, name) : track->name;
}

void perfetto_tracks_describe(struct perfetto_tracks *tracks, uint32_t machine, struct bytes descriptor)
{
    const uint64_t parent_uuid = protobuf_find(descriptor, TRACK_PARENT).value;
    const uint32_t parent = parent_uuid ? perfetto_tracks_find(tracks, parent_uuid) : NO_INDEX;
    const uint32_t number = perfetto_tracks_find(tracks, protobuf_find(descriptor, TRACK_UUID).value);
    struct perfetto_track *track = &tracks->tracks.items[number];
    track->described = true;
    track->parent = parent != NO_INDEX ? parent : track->parent;
    struct bytes own_name = BYTES("");
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(descriptor); protobuf_next(&cursor, &field);) {
        if (field.number == TRACK_NAME || field.number == TRACK_STATIC_NAME || field.number == TRACK_ATRACE_NAME) {
            own_name = field.bytes;
        } else if (field.number == TRACK_PROCESS) {
            track->process = take_process(tracks, machine, field.bytes, PROCESS_COMMAND);
        } else if (field.number == TRACK_THREAD) {
            track->process = map_pair(machine, (uint32_t)protobuf_find(field.bytes, THREAD_PID).value);
            track->tid = (int64_t)protobuf_find(field.bytes, THREAD_TID).value;
            rename_track(tracks, track, protobuf_find(field.bytes, THREAD_NAME).bytes);
        } else if (field.number == TRACK_COUNTER) {
            describe_counter(tracks, track, field.bytes);
        } else if (field.number == TRACK_SIBLING_RANK) {
            track->order = (int64_t)field.value;
        }
    }
    rename_track(tracks, track, own_name);
}

/* The track itself or its nearest ancestor that has a process; else the last one that can be reached. */
static const struct perfetto_track *root_of(const struct perfetto_tracks *tracks, uint32_t number)
{
    const struct perfetto_track *track = &tracks->tracks.items[number];
    for (size_t i = 0; i < MOST_ANCESTORS && track->process == NO_PROCESS && track->parent != NO_INDEX; i++) {
        track = &tracks->tracks.items[track->parent];
    }
    return track;
}

static uint32_t imply(struct perfetto_tracks *tracks, enum implied_track kind, uint64_t process, uint64_t id,
                      string_id name)
{
    const uint64_t parts[] = {map_pair(kind, name), process, id};
    const string_id key = strings_intern(tracks->implied_keys, (struct bytes){(const char *)parts, sizeof(parts)});
    const uint32_t number = find_or_add(tracks, &tracks->by_implied_key, key);
    struct perfetto_track *track = &tracks->tracks.items[number];
    track->described = true;
    track->process = process;
    track->name = name ? name : track->name;
    return number;
}

uint32_t perfetto_tracks_imply(struct perfetto_tracks *tracks, enum implied_track kind, uint32_t owner, uint64_t id,
                               struct bytes name)
{
    const uint64_t process = owner == NO_INDEX ? NO_PROCESS : root_of(tracks, owner)->process;
    return imply(tracks, kind, process, id, builder_string(tracks->builder, name));
}

uint32_t perfetto_tracks_thread(struct perfetto_tracks *tracks, uint32_t machine, uint32_t like, int64_t pid,
                                int64_t tid, struct bytes name)
{
    const struct perfetto_track *model = like == NO_INDEX ? NULL : root_of(tracks, like);
    const uint64_t process = pid != UNKNOWN ? map_pair(machine, (uint32_t)pid) : model ? model->process : NO_PROCESS;
    tid = tid == UNKNOWN && model ? model->tid : tid;
    const uint32_t number = imply(tracks, IMPLIED_THREAD, process, (uint64_t)tid, 0);
    tracks->tracks.items[number].tid = tid;
    rename_track(tracks, &tracks->tracks.items[number], name);
    return number;
}

bool perfetto_tracks_admit(struct perfetto_tracks *tracks, uint32_t track, bool is_ready)
{
    struct perfetto_track *found = &tracks->tracks.items[track];
    found->waiting =
        found->waiting || !is_ready || (found->host_track == NO_INDEX && !root_of(tracks, track)->described);
    return !found->waiting;
}

static uint32_t group_of(struct perfetto_tracks *tracks, uint64_t key)
{
    uint32_t group = map_get(&tracks->groups, key);
    if (group == NO_INDEX) {
        group = builder_process_group(tracks->builder, key);
        map_put(&tracks->groups, key, group);
        VECTOR_PUSH(tracks->arena, &tracks->group_keys, key);
    }
    return group;
}

uint32_t perfetto_tracks_on_host(struct perfetto_tracks *tracks, uint32_t track, string_id name)
{
    struct perfetto_track *found = &tracks->tracks.items[track];
    if (found->host_track == NO_INDEX) {
        found->host_track = builder_track(tracks->builder, group_of(tracks, root_of(tracks, track)->process), track);
        found->first_slice_name = name;
    }
    return found->host_track;
}

/* The first number after `word`, or UNKNOWN. */
static int64_t number_after(const char *name, const char *word)
{
    const char *at = strcasestr(name, word);
    return at ? bytes_first_number(bytes_of(at)) : UNKNOWN;
}

static uint32_t device_group(struct perfetto_tracks *tracks, int64_t device)
{
    return builder_device_group(tracks->builder, builder_device(tracks->builder, DEVICE_GPU, device));
}

uint32_t perfetto_tracks_on_device(struct perfetto_tracks *tracks, uint32_t track, int64_t device)
{
    struct perfetto_track *found = &tracks->tracks.items[track];
    if (found->device_track != NO_INDEX && found->device == device) {
        return found->device_track;
    }
    found->device = device;
    const char *name = builder_text(tracks->builder, found->name);
    device = device != UNKNOWN ? device : number_after(name, "[");
    device = device != UNKNOWN ? device : max_i64(number_after(name, "device"), 0);
    found->device_track = builder_track(tracks->builder, device_group(tracks, device), track);
    if (map_get(&tracks->known_device_tracks, found->device_track) == NO_INDEX) {
        map_put(&tracks->known_device_tracks, found->device_track, track);
        VECTOR_PUSH(tracks->arena, &tracks->device_tracks, (struct device_track){track, found->device_track});
    }
    return found->device_track;
}

static uint32_t make_counter(struct perfetto_tracks *tracks, uint32_t number, int64_t device)
{
    const struct perfetto_track *track = &tracks->tracks.items[number];
    const struct perfetto_track *root = root_of(tracks, number);
    const char *name = builder_text(tracks->builder, track->name);
    tracks->text.size = 0;
    buffer_append_text(&tracks->text, *name ? name : "counter");
    if (root->tid != UNKNOWN) {
        buffer_format(&tracks->text, " of thread %" PRId64, root->tid);
    }
    if (track->counter.unit_name) {
        buffer_format(&tracks->text, " (%s)", builder_text(tracks->builder, track->counter.unit_name));
    }
    /* ROCprof Systems has one for each core; in a group of their own they can be folded away. */
    const uint64_t process = bytes_starts_with(bytes_of(name), "CPU Frequency") ? FREQUENCY_GROUP : root->process;
    const uint32_t group = device != UNKNOWN ? device_group(tracks, device) : group_of(tracks, process);
    return builder_counter(tracks->builder, group, builder_string(tracks->builder, buffer_bytes(&tracks->text)),
                           track->counter.unit);
}

void perfetto_tracks_add_sample(struct perfetto_tracks *tracks, uint32_t track, int64_t device, int64_t time,
                                double value)
{
    struct counter_state *counter = &tracks->tracks.items[track].counter;
    if (counter->counter == NO_INDEX) {
        counter->counter = make_counter(tracks, track, device);
    }
    counter->sum = value * counter->multiplier + (counter->incremental ? counter->sum : 0);
    if (isfinite(counter->sum)) {
        builder_add_sample(tracks->builder, counter->counter, time, counter->sum);
    }
}

static string_id named_number(struct perfetto_tracks *tracks, string_id name, const char *noun, int64_t number)
{
    tracks->text.size = 0;
    buffer_format(&tracks->text, "%s %" PRId64, name && name != NO_INDEX ? builder_text(tracks->builder, name) : noun,
                  number);
    return builder_string(tracks->builder, buffer_bytes(&tracks->text));
}

static void finish_host_track(struct perfetto_tracks *tracks, uint32_t number)
{
    const struct perfetto_track *track = &tracks->tracks.items[number];
    string_id name = track->name ? track->name : track->first_slice_name;
    if (track->tid != UNKNOWN) {
        const string_id listed =
            map_get(&tracks->thread_names, map_pair((uint32_t)(track->process >> 32), (uint32_t)track->tid));
        name = named_number(tracks, track->name ? track->name : listed, "thread", track->tid);
    }
    builder_name_track(tracks->builder, track->host_track, name ? name : named_number(tracks, 0, "track", number));
    const int64_t after_threads = (int64_t)UINT32_MAX + number;
    builder_order_track(tracks->builder, track->host_track,
                        track->order != UNKNOWN ? track->order
                        : track->tid != UNKNOWN ? track->tid
                                                : after_threads);
}

static void finish_device_track(struct perfetto_tracks *tracks, struct device_track track)
{
    const string_id name = tracks->tracks.items[track.own].name;
    const char *text = builder_text(tracks->builder, name);
    int64_t stream = number_after(text, "stream");
    stream = stream != UNKNOWN ? stream : number_after(text, "queue");
    builder_order_track(tracks->builder, track.built, stream != UNKNOWN ? stream : (int64_t)UINT32_MAX + track.own);
    builder_name_track(tracks->builder, track.built, name ? name : named_number(tracks, 0, "queue", track.own));
}

void perfetto_tracks_finish(struct perfetto_tracks *tracks)
{
    struct builder *builder = tracks->builder;
    for (uint32_t i = 0; i < tracks->tracks.count; i++) {
        job_check_every(i);
        if (tracks->tracks.items[i].host_track != NO_INDEX) {
            finish_host_track(tracks, i);
        }
    }
    for (size_t i = 0; i < tracks->device_tracks.count; i++) {
        finish_device_track(tracks, tracks->device_tracks.items[i]);
    }
    for (size_t i = 0; i < tracks->group_keys.count; i++) {
        const uint64_t key = tracks->group_keys.items[i];
        const string_id name = key == NO_PROCESS        ? builder_string(builder, BYTES("global"))
                               : key == FREQUENCY_GROUP ? builder_string(builder, BYTES("CPU frequencies"))
                                                        : named_number(tracks, map_get(&tracks->process_names, key),
                                                                       "process", (int32_t)key);
        const int64_t order = key == FREQUENCY_GROUP ? INT64_MAX
                              : key == NO_PROCESS    ? INT64_MAX - 1
                                                     : (int64_t)(key & INT64_MAX);
        builder_name_group(builder, map_get(&tracks->groups, key), name, order);
    }
}
