#include "formats/chrome/tracks.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/tokens.h"

enum { RECENT_THREADS = 64 };

/* After the keys of threads, as chrome_id_key makes them from numbers. */
#define FIRST_ASYNC_KEY (UINT64_C(1) << 61)

/* Its texts are in `texts`, not in the builder: some files name a great many threads that have no events. */
struct label {
    string_id id; /* the pid or tid as written */
    string_id name;
    int64_t order;
};

struct process {
    uint64_t key;
    struct label label;
    string_id labels;
    uint32_t group;
};

struct thread {
    uint64_t keys[2];        /* of the pid and the tid */
    struct bytes written[2]; /* the same, as its first event spelled them */
    struct label label;
    uint32_t process;
    uint32_t host_track;
    uint32_t device_track;
    uint32_t device; /* of device_track, in `devices` */
};

struct chrome_tracks {
    struct arena *arena;
    struct builder *builder;
    struct strings *texts;
    struct buffer text;
    struct map process_numbers;
    struct strings *thread_numbers;
    struct map device_numbers;
    struct map host_tracks; /* by tid, of real processes */
    VECTOR(struct process) processes;
    VECTOR(struct thread) threads;
    VECTOR(struct chrome_device) devices;
    index_vector async_tracks;
    uint32_t recent[RECENT_THREADS];
    uint32_t latest; /* the thread that was found last, or NO_INDEX */
};

struct chrome_tracks *chrome_tracks_create(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct chrome_tracks *tracks = ARENA_NEW(arena, struct chrome_tracks);
    *tracks = (struct chrome_tracks){
        .arena = arena,
        .builder = reading->builder,
        .texts = strings_create(arena),
        .text = {.arena = arena},
        .process_numbers = {.arena = arena},
        .thread_numbers = strings_create(arena),
        .device_numbers = {.arena = arena},
        .host_tracks = {.arena = arena},
        .latest = NO_INDEX,
    };
    return tracks;
}

static string_id keep_text(struct chrome_tracks *tracks, struct json_value value)
{
    struct bytes text = json_text(value, &tracks->text);
    while (bytes_ends_with(text, " ")) {
        text.size--;
    }
    return strings_intern(tracks->texts, text);
}

static void check_limit(size_t count)
{
    if (count > LIMIT_TRACKS) {
        job_fail(ERROR_LIMIT, "it has more processes or threads than the limit of %u", LIMIT_TRACKS);
    }
}

static uint32_t find_process(struct chrome_tracks *tracks, struct json_value id)
{
    const uint64_t key = chrome_id_key(id);
    const uint32_t number = map_get_or_put(&tracks->process_numbers, key, (uint32_t)tracks->processes.count);
    if (number == tracks->processes.count) {
        const struct process process = {.key = key, .label = {keep_text(tracks, id), 0, UNKNOWN}, .group = NO_INDEX};
        VECTOR_PUSH(tracks->arena, &tracks->processes, process);
        check_limit(tracks->processes.count);
    }
    return number;
}

static struct bytes kept_bytes(struct chrome_tracks *tracks, struct bytes text)
{
    return strings_bytes(tracks->texts, strings_intern(tracks->texts, text));
}

static uint32_t find_thread(struct chrome_tracks *tracks, const struct chrome_event *event)
{
    const uint64_t keys[] = {chrome_id_key(event->process), chrome_id_key(event->thread)};
    uint32_t *recent = &tracks->recent[(keys[0] * 7 + keys[1]) % RECENT_THREADS];
    if (*recent < tracks->threads.count && memcmp(tracks->threads.items[*recent].keys, keys, sizeof(keys)) == 0) {
        return *recent;
    }
    *recent = strings_intern(tracks->thread_numbers, (struct bytes){(const char *)keys, sizeof(keys)}) - 1;
    if (*recent == tracks->threads.count) {
        const struct thread thread = {
            .keys = {keys[0], keys[1]},
            .written = {kept_bytes(tracks, event->process.text), kept_bytes(tracks, event->thread.text)},
            .label = {keep_text(tracks, event->thread), 0, UNKNOWN},
            .process = find_process(tracks, event->process),
            .host_track = NO_INDEX,
            .device_track = NO_INDEX,
        };
        VECTOR_PUSH(tracks->arena, &tracks->threads, thread);
        check_limit(tracks->threads.count);
    }
    return *recent;
}

/* Most events are of the same thread as the one before, which spares parsing their ids. */
uint32_t chrome_tracks_thread(struct chrome_tracks *tracks, const struct chrome_event *event)
{
    const struct bytes *written = tracks->latest == NO_INDEX ? NULL : tracks->threads.items[tracks->latest].written;
    if (!written || !bytes_equal_short(written[0], event->process.text) ||
        !bytes_equal_short(written[1], event->thread.text)) {
        tracks->latest = find_thread(tracks, event);
    }
    return tracks->latest;
}

static uint32_t group_of(struct chrome_tracks *tracks, uint32_t number)
{
    struct process *process = &tracks->processes.items[number];
    if (process->group == NO_INDEX) {
        process->group = builder_process_group(tracks->builder, process->key);
    }
    return process->group;
}

uint32_t chrome_tracks_process(struct chrome_tracks *tracks, const struct chrome_event *event)
{
    return group_of(tracks, find_process(tracks, event->process));
}

uint32_t chrome_tracks_on_host(struct chrome_tracks *tracks, uint32_t thread)
{
    struct thread *found = &tracks->threads.items[thread];
    if (found->host_track == NO_INDEX) {
        found->host_track = builder_track(tracks->builder, group_of(tracks, found->process), found->keys[1]);
        if ((int64_t)found->keys[0] >= 0) {
            map_get_or_put(&tracks->host_tracks, found->keys[1], found->host_track);
        }
    }
    return found->host_track;
}

uint32_t chrome_tracks_real_thread(const struct chrome_tracks *tracks, uint32_t thread)
{
    return map_get(&tracks->host_tracks, tracks->threads.items[thread].keys[1]);
}

static bool is_number(const struct chrome_tracks *tracks, const struct label *label)
{
    int64_t number = 0;
    return parse_i64(strings_bytes(tracks->texts, label->id), &number);
}

static struct bytes name_or_id(const struct chrome_tracks *tracks, const struct label *label)
{
    return strings_bytes(tracks->texts, label->name ? label->name : label->id);
}

struct chrome_names chrome_tracks_names(const struct chrome_tracks *tracks, uint32_t thread)
{
    const struct thread *found = &tracks->threads.items[thread];
    const struct process *process = &tracks->processes.items[found->process];
    return (struct chrome_names){name_or_id(tracks, &process->label), strings_bytes(tracks->texts, process->labels),
                                 name_or_id(tracks, &found->label)};
}

static void name_track(struct chrome_tracks *tracks, uint32_t track, const struct label *label, const char *noun)
{
    tracks->text.size = 0;
    if (!label->name && is_number(tracks, label)) {
        buffer_format(&tracks->text, "%s ", noun);
    }
    const struct bytes name = name_or_id(tracks, label);
    buffer_append(&tracks->text, name.size ? name : BYTES("events"));
    builder_name_track(tracks->builder, track, builder_string(tracks->builder, buffer_bytes(&tracks->text)));
}

/* Old files write the tid as "stream 7". */
static uint64_t stream_key(const struct chrome_tracks *tracks, const struct thread *thread)
{
    struct bytes id = strings_bytes(tracks->texts, thread->label.id);
    uint64_t key = 0;
    return bytes_take_prefix(&id, "stream ") && parse_u64(id, &key) ? key : thread->keys[1];
}

uint32_t chrome_tracks_on_device(struct chrome_tracks *tracks, uint32_t thread, struct chrome_stream stream)
{
    const enum device_kind kind = stream.kind;
    const int64_t number = stream.device_number;
    struct thread *found = &tracks->threads.items[thread];
    const struct chrome_device *last = found->device_track == NO_INDEX ? NULL : &tracks->devices.items[found->device];
    if (last && last->kind == kind && last->number == number) {
        return found->device_track;
    }
    const uint32_t device = builder_device(tracks->builder, kind, number);
    found->device = map_get_or_put(&tracks->device_numbers, device, (uint32_t)tracks->devices.count);
    if (found->device == tracks->devices.count) {
        VECTOR_PUSH(tracks->arena, &tracks->devices, (struct chrome_device){kind, number, device});
    }
    const uint32_t group = builder_device_group(tracks->builder, device);
    found->device_track = builder_track(tracks->builder, group, stream.first_stream + stream_key(tracks, found));
    name_track(tracks, found->device_track, &found->label, "stream");
    return found->device_track;
}

uint32_t chrome_tracks_existing(const struct chrome_tracks *tracks, uint32_t thread)
{
    const struct thread *found = &tracks->threads.items[thread];
    return found->host_track != NO_INDEX ? found->host_track : found->device_track;
}

uint32_t chrome_tracks_async(struct chrome_tracks *tracks, const struct chrome_event *event, uint32_t number)
{
    while (tracks->async_tracks.count <= number) {
        VECTOR_PUSH(tracks->arena, &tracks->async_tracks, NO_INDEX);
    }
    uint32_t *track = &tracks->async_tracks.items[number];
    if (*track == NO_INDEX) {
        *track = builder_track(tracks->builder, chrome_tracks_process(tracks, event), FIRST_ASYNC_KEY + number);
        builder_name_track(tracks->builder, *track, builder_string(tracks->builder, event->name));
    }
    return *track;
}

void chrome_tracks_take_metadata(struct chrome_tracks *tracks, const struct chrome_event *event)
{
    struct label *label = NULL;
    if (bytes_starts_with(event->name, "thread_")) {
        const uint32_t thread = chrome_tracks_thread(tracks, event);
        label = &tracks->threads.items[thread].label;
    } else if (bytes_starts_with(event->name, "process_")) {
        const uint32_t number = find_process(tracks, event->process);
        struct process *process = &tracks->processes.items[number];
        label = &process->label;
        if (bytes_is(event->name, "process_labels")) {
            process->labels = keep_text(tracks, chrome_arg(event, "labels"));
        }
    }
    if (bytes_is(event->name, "thread_name") || bytes_is(event->name, "process_name")) {
        label->name = keep_text(tracks, chrome_arg(event, "name"));
    } else if (label && bytes_ends_with(event->name, "_sort_index")) {
        label->order = json_integer(chrome_arg(event, "sort_index"));
    }
}

static void copy_label(struct chrome_tracks *tracks, struct label *label, const struct chrome_tracks *other,
                       const struct label *known)
{
    label->name = label->name ? label->name : strings_intern(tracks->texts, strings_bytes(other->texts, known->name));
    label->order = label->order != UNKNOWN ? label->order : known->order;
}

void chrome_tracks_copy_names(struct chrome_tracks *tracks, const struct chrome_tracks *other)
{
    for (size_t i = 0; i < tracks->processes.count; i++) {
        struct process *process = &tracks->processes.items[i];
        const uint32_t known = map_get(&other->process_numbers, process->key);
        if (known != NO_INDEX) {
            copy_label(tracks, &process->label, other, &other->processes.items[known].label);
        }
    }
    for (size_t i = 0; i < tracks->threads.count; i++) {
        struct thread *thread = &tracks->threads.items[i];
        const string_id known =
            strings_find(other->thread_numbers, (struct bytes){(const char *)thread->keys, sizeof(thread->keys)});
        if (known != NO_INDEX) {
            copy_label(tracks, &thread->label, other, &other->threads.items[known - 1].label);
        }
    }
}

size_t chrome_tracks_devices(const struct chrome_tracks *tracks, const struct chrome_device **devices)
{
    *devices = tracks->devices.items;
    return tracks->devices.count;
}

/* "python3 4211", or with a label that says something: "Renderer 12 (Inbox)". */
static void name_process(struct chrome_tracks *tracks, const struct process *process)
{
    const struct label *label = &process->label;
    const char *id = strings_text(tracks->texts, label->id);
    const char *name = strings_text(tracks->texts, label->name);
    const char *labels = strings_text(tracks->texts, process->labels);
    struct buffer *text = &tracks->text;
    text->size = 0;
    if (is_number(tracks, label)) {
        buffer_format(text, "%s %s", *name ? name : "process", id);
    } else {
        buffer_append_text(text, *name ? name : *id ? id : "global");
    }
    if (*labels && strcmp(labels, "CPU") != 0 && strcmp(labels, name) != 0) {
        buffer_format(text, " (%s)", labels);
    }
    /* Unsigned, the pid -1 of PyTorch's overhead comes last. */
    const int64_t order = label->order != UNKNOWN ? label->order : (int64_t)(process->key & INT64_MAX);
    builder_name_group(tracks->builder, process->group, builder_string(tracks->builder, buffer_bytes(text)), order);
}

void chrome_tracks_finish(struct chrome_tracks *tracks)
{
    for (size_t i = 0; i < tracks->processes.count; i++) {
        job_check_every(i);
        if (tracks->processes.items[i].group != NO_INDEX) {
            name_process(tracks, &tracks->processes.items[i]);
        }
    }
    for (size_t i = 0; i < tracks->threads.count; i++) {
        job_check_every(i);
        const struct thread *thread = &tracks->threads.items[i];
        if (thread->device_track != NO_INDEX) {
            name_track(tracks, thread->device_track, &thread->label, "stream");
        }
        if (thread->host_track != NO_INDEX) {
            name_track(tracks, thread->host_track, &thread->label, "thread");
            if (thread->label.order != UNKNOWN) {
                builder_order_track(tracks->builder, thread->host_track, thread->label.order);
            }
        }
    }
}
