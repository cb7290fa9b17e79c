#include "formats/chrome/events.h"

#include "base/job.h"
#include "formats/chrome/scanning.h"

#include <inttypes.h>
#include <xxhash.h>

enum { ITEMS_TO_DETECT = 16 };

/* Where to go on after damage. */
static const char *const event_keys[] = {"ph", "name", "cat", "pid", "tid", "ts", "dur", "args", NULL};

struct event_reader {
    struct arena *arena;
    const struct reading *reading;
    const struct chrome_visitor *visitor;
    struct event_scanner *scanner;
    struct json *json;
    size_t count;
    bool found_events;
    bool may_stay_open; /* the text ended between events, in the array form */
    bool recovered;
};

static bool recover(struct event_reader *reader, uint32_t depth)
{
    builder_warn(reader->reading->builder, WARNING_DAMAGED_JSON,
                 "the JSON is damaged at byte %" PRId64 "; the event there is left out", json_offset(reader->json));
    reader->recovered = true;
    return json_recover(reader->json, depth, event_keys);
}

/* Reads the array that was just entered. */
static void read_array(struct event_reader *reader)
{
    struct json *json = reader->json;
    const uint32_t depth = json_depth(json);
    reader->found_events = true;
    do {
        while (json_next_item(json)) {
            const size_t count = event_scanner_visit(reader->scanner);
            reader->count += count;
            if (count == 0 &&
                (json_state(json) == JSON_CUT || (json_state(json) == JSON_SOUND && !recover(reader, depth)))) {
                return;
            }
        }
    } while (json_state(json) == JSON_DAMAGED && recover(reader, depth));
    reader->may_stay_open = depth == 1;
}

static void read_object(struct event_reader *reader)
{
    struct json *json = reader->json;
    for (struct bytes key; json_next_key(json, &key);) {
        if (bytes_is(key, "traceEvents") && json_enter(json, JSON_ARRAY)) {
            read_array(reader);
        } else if (reader->visitor->key) {
            reader->visitor->key(reader->visitor->context, key, json);
        }
    }
}

/* Damage outside an event can hide where the events start, or end their array early. */
static void read_stray_events(struct event_reader *reader)
{
    struct json *json = reader->json;
    while (json_state(json) == JSON_DAMAGED || (reader->recovered && json_peek(json) != JSON_ABSENT)) {
        if (!reader->recovered) {
            builder_warn(reader->reading->builder, WARNING_DAMAGED_JSON,
                         "the JSON is damaged at byte %" PRId64 "; what stands there is left out", json_offset(json));
        }
        reader->recovered = true;
        if (!json_recover(json, 2, event_keys)) {
            return;
        }
        read_array(reader);
        read_object(reader);
    }
}

static void report_ending(const struct event_reader *reader)
{
    struct json *json = reader->json;
    const bool cut = json_state(json) == JSON_CUT && !reader->may_stay_open;
    if (cut && reader->count == 0) {
        job_fail(ERROR_INPUT,
                 "the JSON is cut short before its first event; let the profiler finish, or copy it again");
    }
    if (!reader->found_events) {
        job_fail(ERROR_INPUT,
                 "this JSON has no \"traceEvents\", so it is no trace; open the file that the profiler wrote");
    }
    if (cut) {
        builder_warn(reader->reading->builder, WARNING_CUT_SHORT,
                     "the file is cut short at byte %" PRId64 "; the events before that are shown", json_offset(json));
    } else if (json_peek(json) != JSON_ABSENT && !reader->recovered) {
        builder_warn(reader->reading->builder, WARNING_TRAILING_TEXT,
                     "the trace ends at byte %" PRId64 "; what follows it is left out", json_offset(json));
    }
    for (int64_t i = 0; i < json_repairs(json); i++) {
        builder_warn(reader->reading->builder, WARNING_UNESCAPED_QUOTES,
                     "a string holds unescaped quotes, so its end was guessed");
    }
}

static void read_document(void *context)
{
    struct event_reader *reader = context;
    reader->scanner = event_scanner_create(reader->arena, reader->reading, reader->visitor);
    reader->json = event_scanner_stream(reader->scanner);
    if (json_enter(reader->json, JSON_ARRAY)) {
        read_array(reader);
    } else if (json_enter(reader->json, JSON_OBJECT)) {
        read_object(reader);
    }
    read_stray_events(reader);
    report_ending(reader);
}

void chrome_read_events(const struct reading *reading, const struct chrome_visitor *visitor)
{
    struct event_reader reader = {arena_create(reading->scratch), reading, visitor};
    arena_destroy_after(reader.arena, read_document, &reader); /* its threads must stop before the visitor goes */
}

static bool starts_with_events(struct json_value array)
{
    struct json_cursor items = json_walk(array);
    struct json_member item;
    for (size_t i = 0; i < ITEMS_TO_DETECT; i++) {
        const struct bytes rest = items.rest;
        if (!json_walk_next(&items, &item)) {
            /* An empty array, or a first event that is cut or damaged. */
            return bytes_find(rest, "\"ph\"") || (i == 0 && bytes_starts_with(items.rest, "]"));
        }
        if (json_find(item.value, "ph").type == JSON_STRING) {
            return true;
        }
    }
    return false;
}

enum format_match chrome_detect(struct bytes head)
{
    const struct json_value document = json_container(head);
    if (document.type == JSON_ARRAY) {
        return starts_with_events(document) ? MATCH_SYNTAX : MATCH_NONE;
    }
    if (document.type != JSON_OBJECT) {
        return MATCH_NONE;
    }
    if (bytes_find(head, "\"traceEvents\"") ||
        (bytes_find(head, "\"schemaVersion\"") && bytes_find(head, "\"deviceProperties\""))) {
        return MATCH_SYNTAX;
    }
    return head.size == SOURCE_HEAD_BYTES ? MATCH_WEAK : MATCH_NONE; /* the events may come later */
}

static struct json_value find_member(const struct json_members *members, const char *key)
{
    const struct bytes wanted = bytes_of(key);
    for (size_t i = 0; i < members->count; i++) {
        if (bytes_equal(members->items[i].key, wanted)) {
            return members->items[i].value;
        }
    }
    return (struct json_value){0};
}

struct json_value chrome_arg(const struct chrome_event *event, const char *key)
{
    return find_member(event->arg, key);
}

struct json_value chrome_field(const struct chrome_event *event, const char *key)
{
    return find_member(event->fields, key);
}

uint64_t chrome_id_key(struct json_value id)
{
    const int64_t number = json_integer(id);
    if (number != UNKNOWN) {
        return (uint64_t)number;
    }
    /* Texts sort after the numbers that a system gives out. */
    return XXH3_64bits(id.text.data, id.text.size) >> 2 | UINT64_C(1) << 62;
}
