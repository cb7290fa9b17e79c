/* The trace JSON beside an XLA profile: a process is a plane and a thread is a line.
 *
 * Events may come in any order, and even before the names of their process and thread. So each line's
 * are packed into a buffer, and get their meaning once the whole file is read. */
#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/sort.h"
#include "formats/chrome/args.h"
#include "formats/chrome/events.h"
#include "formats/xla/family.h"
#include "formats/xla/meaning/profile.h"
#include "wire/protobuf.h"

/* XLA stops writing at one of these, depending on its version. */
static const int64_t event_caps[] = {1000000, 5000000};

/* Stats whose value differs from one run of an op to the next. The others are stored once. */
static const uint64_t changing_stats = UINT64_C(1) << STAT_DEVICE_OFFSET | UINT64_C(1) << STAT_DEVICE_DURATION |
                                       UINT64_C(1) << STAT_CORRELATION_ID | UINT64_C(1) << STAT_RUN_ID |
                                       UINT64_C(1) << STAT_SCOPE_RANGE_ID | UINT64_C(1) << STAT_STEP_NUMBER |
                                       UINT64_C(1) << STAT_GROUP_ID | UINT64_C(1) << STAT_DMA_STALL;

/* Times since 1970 are too many picoseconds, so a line is kept in pieces, each counting from the start of its era. */
#define ERA_NS (INT64_C(1) << 52)

struct json_plane {
    uint64_t id;
    string_id name;
    struct map lines;
};

struct json_line {
    uint32_t plane;
    uint64_t id;
    string_id name;
    int64_t timestamp_ns;
    struct buffer events;
};

struct json_profile {
    struct builder *builder;
    struct arena *scratch;
    uint32_t decoder;
    struct map plane_ids;
    VECTOR(struct json_plane) planes;
    VECTOR(struct json_line) lines;
    struct strings *shared_stats;
    struct buffer shared;
    struct buffer text;
    int64_t event_count;
};

static uint64_t unpack(struct bytes *packed)
{
    uint64_t value = 0;
    protobuf_varint(packed, &value);
    return value;
}

static uint32_t find_plane(struct json_profile *json, const struct chrome_event *event)
{
    const uint64_t id = chrome_id_key(event->process);
    const uint32_t index = map_get_or_put(&json->plane_ids, id, (uint32_t)json->planes.count);
    if (index == json->planes.count) {
        VECTOR_PUSH(json->scratch, &json->planes, (struct json_plane){.id = id, .lines.arena = json->scratch});
    }
    return index;
}

static struct json_line *find_line(struct json_profile *json, const struct chrome_event *event, int64_t era)
{
    const uint32_t plane = find_plane(json, event);
    const uint64_t id = chrome_id_key(event->thread);
    const uint32_t index =
        map_get_or_put(&json->planes.items[plane].lines, map_mix((uint64_t)era, id), (uint32_t)json->lines.count);
    if (index == json->lines.count) {
        if (index == LIMIT_TRACKS) {
            job_fail(ERROR_LIMIT, "the trace has more than %u tracks", LIMIT_TRACKS);
        }
        VECTOR_PUSH(json->scratch, &json->lines,
                    (struct json_line){plane, id, .timestamp_ns = era * ERA_NS, .events.arena = json->scratch});
    }
    return &json->lines.items[index];
}

/* Pairs of a changing stat's key and value, then STAT_OTHER and the id of all other stats. */
static void pack_stats(struct json_profile *json, const struct json_members *args, struct buffer *packed)
{
    json->shared.size = 0;
    for (size_t i = 0; i < args->count; i++) {
        const struct json_value value = args->items[i].value;
        const enum stat_key key = stats_key(args->items[i].key);
        const int64_t integer = changing_stats >> key & 1 ? json_integer(value) : UNKNOWN;
        if (integer != UNKNOWN) {
            protobuf_append_varint(packed, key);
            protobuf_append_varint(packed, (uint64_t)integer);
        } else if (key != STAT_OTHER) {
            const struct bytes text = json_text(value, &json->text);
            protobuf_append_varint(&json->shared, key);
            protobuf_append_sized(&json->shared, text);
        }
    }
    protobuf_append_varint(packed, STAT_OTHER);
    protobuf_append_varint(packed, strings_intern(json->shared_stats, buffer_bytes(&json->shared)));
}

static void unpack_stats(const struct json_profile *json, struct bytes *packed, struct stats *stats)
{
    stats->present = 0;
    for (enum stat_key key; (key = (enum stat_key)unpack(packed)) != STAT_OTHER;) {
        stats_set(stats, key, (struct stat_value){STAT_IS_SIGNED, .bits = unpack(packed)});
    }
    for (struct bytes shared = strings_bytes(json->shared_stats, (string_id)unpack(packed)); shared.size > 0;) {
        const enum stat_key key = (enum stat_key)unpack(&shared);
        const size_t size = unpack(&shared);
        stats_set(stats, key, (struct stat_value){STAT_IS_TEXT, .bytes = {shared.data, size}});
        shared = bytes_after(shared, size);
    }
}

static void pack_event(struct json_profile *json, const struct chrome_event *event)
{
    enum { MICROSECONDS_TO_PICOSECONDS = 6 };
    const int64_t start_ps = json_scaled(chrome_field(event, "ts"), MICROSECONDS_TO_PICOSECONDS);
    const int64_t duration_ps = json_scaled(chrome_field(event, "dur"), MICROSECONDS_TO_PICOSECONDS);
    if (event->time == UNKNOWN || duration_ps == UNKNOWN) {
        builder_warn(json->builder, WARNING_UNTIMED_EVENT, "an event without a usable start and duration was left out");
        return;
    }
    struct json_line *line = find_line(json, event, event->time / ERA_NS);
    const int64_t offset_ps = line->timestamp_ns == 0 && start_ps != UNKNOWN ? start_ps : event->time % ERA_NS * 1000;
    protobuf_append_varint(&line->events, builder_string(json->builder, event->name));
    protobuf_append_varint(&line->events, (uint64_t)offset_ps);
    protobuf_append_varint(&line->events, (uint64_t)duration_ps);
    const bool has_args = event->arg->count > 0 && builder_keeps(json->builder, event->time, event->duration);
    protobuf_append_varint(&line->events,
                           has_args ? builder_add_args(json->builder, json->decoder, event->args.text) : 0);
    pack_stats(json, event->arg, &line->events);
}

static string_id stated_name(struct json_profile *json, const struct chrome_event *event)
{
    return builder_string(json->builder, json_text(chrome_arg(event, "name"), &json->text));
}

static void visit_event(void *context, const struct chrome_event *event)
{
    struct json_profile *json = context;
    if (event->phase == 'X') {
        json->event_count++;
        pack_event(json, event);
    } else if (event->phase == 'M' && bytes_is(event->name, "process_name")) {
        const uint32_t plane = find_plane(json, event);
        json->planes.items[plane].name = stated_name(json, event);
    } else if (event->phase == 'M' && bytes_is(event->name, "thread_name")) {
        find_line(json, event, 0)->name = stated_name(json, event);
    } else if (event->phase != 'M' && event->phase != '\0') {
        builder_warn(json->builder, WARNING_UNKNOWN_PHASE, "an event of a kind that XLA does not write was left out");
    }
}

static void replay_line(struct json_profile *json, struct xla_profile *profile, const struct json_line *line)
{
    struct stats stats;
    xla_begin_line(profile, line->id, builder_bytes(json->builder, line->name), line->timestamp_ns);
    struct bytes packed = buffer_bytes(&line->events);
    for (size_t count = 0; packed.size > 0; count++) {
        job_check_every(count);
        struct xla_event event = {.stats = &stats};
        event.name = (string_id)unpack(&packed);
        event.offset_ps = (int64_t)unpack(&packed);
        event.duration_ps = (int64_t)unpack(&packed);
        event.args = (args_id)unpack(&packed);
        unpack_stats(json, &packed, &stats);
        event.long_name = stats_text(&stats, STAT_LONG_NAME);
        xla_add_event(profile, &event);
    }
    arena_release(json->scratch, line->events.data);
    xla_end_line(profile);
}

static int compare_lines(const void *a, const void *b, const void *context)
{
    const struct json_profile *json = context;
    const struct json_line *first = a;
    const struct json_line *second = b;
    if (first->plane != second->plane) {
        return COMPARE_VALUES(json->planes.items[first->plane].id, json->planes.items[second->plane].id);
    }
    const int programs_first = COMPARE_VALUES(xla_is_program_line(builder_bytes(json->builder, second->name)),
                                              xla_is_program_line(builder_bytes(json->builder, first->name)));
    return programs_first != 0 ? programs_first : COMPARE_VALUES(first->id, second->id);
}

static void replay(struct json_profile *json, const struct reading *reading)
{
    struct json_line *lines = json->lines.items;
    for (size_t i = 0; i < json->lines.count; i++) {
        const uint32_t named = map_get(&json->planes.items[lines[i].plane].lines, lines[i].id);
        lines[i].name = named == NO_INDEX ? 0 : lines[named].name;
    }
    sort_items(json->scratch, json->lines.items, json->lines.count, sizeof(*lines), compare_lines, json);
    struct xla_profile_facts facts = {.drops_costs = true};
    for (size_t i = 0; i < json->lines.count; i++) {
        facts.has_device_events |=
            lines[i].events.size > 0 &&
            xla_is_device_plane(builder_bytes(json->builder, json->planes.items[lines[i].plane].name));
    }
    struct xla_profile *profile = xla_profile_create(reading, facts);
    const struct stats no_stats = {0};
    for (size_t i = 0; i < json->lines.count; i++) {
        if (i == 0 || lines[i].plane != lines[i - 1].plane) {
            xla_begin_plane(profile, builder_bytes(json->builder, json->planes.items[lines[i].plane].name), &no_stats);
        }
        replay_line(json, profile, &lines[i]);
    }
    xla_profile_finish(profile);
}

static void visit_shown_arg(void *context, struct bytes key, struct bytes value)
{
    const struct args_visitor *visitor = context;
    if (!stats_is_internal(key) && !bytes_is(value, "<opaque bytes>")) {
        visitor->visit(visitor->context, key, value);
    }
}

static void decode_args(const void *context, struct bytes raw, struct arena *scratch,
                        const struct args_visitor *visitor)
{
    struct args_visitor outer = *visitor;
    chrome_args_decode(context, raw, scratch,
                       &(struct args_visitor){visit_shown_arg, &outer, outer.only_key_size, outer.last_key});
}

static void trace_json_read(const struct reading *reading)
{
    struct json_profile json = {
        .builder = reading->builder,
        .scratch = reading->scratch,
        .decoder = builder_add_text_decoder(reading->builder, decode_args),
        .plane_ids.arena = reading->scratch,
        .shared_stats = strings_create(reading->scratch),
        .shared.arena = reading->scratch,
        .text.arena = reading->scratch,
    };
    chrome_read_events(reading, &(struct chrome_visitor){.event = visit_event, .context = &json});
    for (size_t i = 0; i < COUNT_OF(event_caps); i++) {
        if (json.event_count == event_caps[i]) {
            builder_warn(reading->builder, WARNING_EVENT_CAP,
                         "XLA stopped writing this file at %s events, so the end of the run is missing; "
                         "the .xplane.pb beside it has all of them",
                         format_count(json.event_count).text);
        }
    }
    replay(&json, reading);
}

static bool is_sign_of_xla(struct json_value event)
{
    const struct json_value args = json_find(event, "args");
    if (bytes_is(json_find(event, "name").text, "process_name")) {
        return xla_is_plane_name(json_find(args, "name").text);
    }
    return json_find(args, "hlo_module").type != JSON_ABSENT || json_find(args, "device_offset_ps").type != JSON_ABSENT;
}

/* Its processes are named after planes, and its events have no category. In a file that another tool has
 * reordered, those names may come too late to be seen here. */
static enum format_match trace_json_detect(struct bytes head)
{
    if (chrome_detect(head) != MATCH_SYNTAX) {
        return MATCH_NONE;
    }
    const char *key = json_container(head).type == JSON_ARRAY ? head.data : bytes_find(head, "\"traceEvents\"");
    const char *array = key ? memchr(key, '[', head.size - (size_t)(key - head.data)) : NULL;
    if (!array) {
        return MATCH_NONE;
    }
    const bool has_own_header = bytes_find((struct bytes){head.data, (size_t)(key - head.data)}, "\"highres-ticks\"");
    bool has_sign = false;
    struct json_cursor events = json_walk(json_container(bytes_after(head, (size_t)(array - head.data))));
    for (struct json_member event; json_walk_next(&events, &event);) {
        if (json_find(event.value, "cat").type != JSON_ABSENT) {
            return MATCH_NONE;
        }
        has_sign |= is_sign_of_xla(event.value) || (has_own_header && head.size == SOURCE_HEAD_BYTES);
    }
    return has_sign ? MATCH_CERTAIN : MATCH_NONE;
}

const struct format xla_json_format = {.name = "chrome-json", .detect = trace_json_detect, .read = trace_json_read};
