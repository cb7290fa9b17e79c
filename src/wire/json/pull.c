/* The stream: a window over the source that slides, and grows to hold the longest value taken. */
#include "wire/json.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/tokens.h"
#include "wire/json/scan.h"

#include <inttypes.h>

enum { FIRST_MEMBER_CAPACITY = 32, RECOVERY_LOOKAHEAD = 256 };

struct json {
    struct arena *arena;
    struct json_supply supply;
    const struct json_path *path;
    char *window;
    size_t capacity;
    const char *at;
    struct scan scan;
    int64_t bytes_read;
    int64_t repairs;
    enum json_state state;
    bool value_waits; /* the next value has been neither taken nor entered */
    struct buffer key;
    uint32_t depth;
    char closers[LIMIT_SYNTAX_DEPTH];
};

/* Keeps the bytes from `at` on, and adds more. False at the end of the source. */
static bool refill(struct json *json)
{
    if (json->scan.final) {
        return false;
    }
    const size_t kept = (size_t)(json->scan.end - json->at);
    if (kept > LIMIT_STRING_BYTES) {
        job_fail(ERROR_LIMIT, "byte %" PRId64 ": one JSON value is over the limit of %u MiB", json_offset(json),
                 LIMIT_STRING_BYTES >> 20);
    }
    memmove(json->window, json->at, kept);
    if (kept > json->capacity / 2) {
        json->capacity = min_size(json->capacity * 2, LIMIT_STRING_BYTES + 1);
        json->window = arena_resize(json->arena, json->window, json->capacity, 1);
    }
    const size_t room = json->capacity - kept;
    const size_t least = min_size(max_size(kept, 1), room); /* so a long value is scanned again only a few times */
    const size_t count = json->supply.read(json->supply.context, json->window + kept, least, room);
    json->bytes_read += (int64_t)count;
    json->at = json->window;
    json->scan.end = json->window + kept + count;
    json->scan.final = count < least;
    return true;
}

static void look_ahead(struct json *json, size_t count)
{
    while ((size_t)(json->scan.end - json->at) < count && refill(json)) {
    }
}

static struct json *start(struct json *json)
{
    const size_t mark_size = strlen(UTF8_BYTE_ORDER_MARK);
    look_ahead(json, mark_size);
    if (bytes_starts_with((struct bytes){json->at, (size_t)(json->scan.end - json->at)}, UTF8_BYTE_ORDER_MARK)) {
        json->at += mark_size;
    }
    json->key.arena = json->arena;
    json->value_waits = true;
    return json;
}

struct json *json_open_on(struct arena *arena, struct json_supply supply, const struct json_path *path, size_t window)
{
    struct json *json = ARENA_NEW(arena, struct json);
    *json = (struct json){.arena = arena, .supply = supply, .path = path, .capacity = window};
    json->at = json->scan.end = json->window = arena_resize(arena, NULL, window, 1);
    return start(json);
}

struct json *json_open_bytes(struct arena *arena, struct bytes text)
{
    struct json *json = ARENA_NEW(arena, struct json);
    text = bytes_after(text, 0);
    *json = (struct json){.arena = arena, .path = json_paths()[0], .at = text.data, .bytes_read = (int64_t)text.size};
    json->scan = (struct scan){.end = text.data + text.size, .final = true};
    return start(json);
}

static bool stop(struct json *json, enum json_state state)
{
    json->state = state;
    return false;
}

static _Noreturn void fail_too_deep(const struct json *json)
{
    job_fail(ERROR_LIMIT, "byte %" PRId64 ": JSON is nested deeper than the limit of %u", json_offset(json),
             LIMIT_SYNTAX_DEPTH);
}

/* After a scan has failed: whether to run it again. */
static bool may_retry(struct json *json)
{
    json->scan.repairs = 0;
    if (json->scan.fault == SCAN_TOO_DEEP) {
        fail_too_deep(json);
    }
    if (json->scan.fault == SCAN_STARVED) {
        return refill(json) || stop(json, JSON_CUT);
    }
    return stop(json, JSON_DAMAGED);
}

static void accept(struct json *json, const char *after)
{
    json->at = after;
    json->repairs += json->scan.repairs;
    json->scan.repairs = 0;
    json->value_waits = false;
}

/* Moves to the next byte that `skip` stops at. False when there is none. */
static bool reach_token(struct json *json, const char *(*skip)(const char *at, const char *end))
{
    while (json->state == JSON_SOUND) {
        json->at = skip(json->at, json->scan.end);
        if (json->at < json->scan.end) {
            return true;
        }
        if (!refill(json)) {
            return json->depth > 0 && stop(json, JSON_CUT);
        }
    }
    return false;
}

enum json_type json_peek(struct json *json)
{
    if (!reach_token(json, scan_blanks)) {
        return JSON_ABSENT;
    }
    const char first = *json->at;
    return first == '{' ? JSON_OBJECT : first == '[' ? JSON_ARRAY : first == '"' ? JSON_STRING : JSON_WORD;
}

bool json_enter(struct json *json, enum json_type type)
{
    if (json_peek(json) != type || (type != JSON_OBJECT && type != JSON_ARRAY)) {
        return false;
    }
    if (json->depth == LIMIT_SYNTAX_DEPTH) {
        fail_too_deep(json);
    }
    json->closers[json->depth++] = type == JSON_OBJECT ? '}' : ']';
    accept(json, json->at + 1);
    return true;
}

struct json_value json_take(struct json *json)
{
    struct json_value value;
    for (bool more = json_peek(json) != JSON_ABSENT; more; more = may_retry(json)) {
        const char *after = json->path->value(&json->scan, json->at, &value);
        if (after) {
            accept(json, after);
            return value;
        }
    }
    return (struct json_value){0};
}

void json_pass_items(struct json *json, int64_t offset, int64_t repairs)
{
    json->bytes_read = max_i64(json->bytes_read, offset);
    json->repairs += repairs;
    accept(json, json->scan.end - (json->bytes_read - offset));
}

bool json_take_record(struct json *json, struct json_record *record)
{
    VECTOR_RESERVE(json->arena, &record->members, FIRST_MEMBER_CAPACITY);
    VECTOR_RESERVE(json->arena, &record->inner, FIRST_MEMBER_CAPACITY);
    for (bool more = json_peek(json) == JSON_OBJECT; more;) {
        const char *after = json->path->record(&json->scan, json->at, record);
        if (after) {
            accept(json, after);
            return true;
        }
        if (json->scan.fault == SCAN_OUT_OF_ROOM) {
            json->scan.repairs = 0;
            VECTOR_RESERVE(json->arena, &record->members, record->members.capacity * 2);
            VECTOR_RESERVE(json->arena, &record->inner, record->inner.capacity * 2);
        } else {
            more = may_retry(json);
        }
    }
    return false;
}

/* Moves to the next member or item, whose value must not be waiting. False when the container closes. */
static bool reach_member(struct json *json)
{
    if (json->depth == 0 || !reach_token(json, scan_separators)) {
        return false;
    }
    if (*json->at == json->closers[json->depth - 1]) {
        json->depth--;
        accept(json, json->at + 1);
        return false;
    }
    json->value_waits = true;
    return (*json->at != '}' && *json->at != ']') || stop(json, JSON_DAMAGED);
}

static bool take_key(struct json *json, struct bytes *key)
{
    do {
        const char *after = json->path->key(&json->scan, json->at, key);
        if (after) {
            json->at = after;
            return true;
        }
    } while (may_retry(json));
    return false;
}

/* Steps over a scalar, or into a container, which may be larger than any window. */
static void pass_waiting_value(struct json *json)
{
    if (!json_enter(json, json_peek(json))) {
        json_take(json);
    }
}

static void close_down_to(struct json *json, uint32_t depth)
{
    struct bytes key;
    while (json->state == JSON_SOUND && (json->value_waits || json->depth > depth)) {
        if (json->value_waits) {
            pass_waiting_value(json);
        } else if (reach_member(json) && json->closers[json->depth - 1] == '}') {
            take_key(json, &key);
        }
    }
}

bool json_next_item(struct json *json)
{
    if (json->depth == 0) {
        return false;
    }
    close_down_to(json, json->depth);
    return reach_member(json);
}

bool json_next_key(struct json *json, struct bytes *key)
{
    if (!json_next_item(json) || !take_key(json, key)) {
        return false;
    }
    json->key.size = 0;
    buffer_append(&json->key, *key);
    *key = buffer_bytes(&json->key);
    return true;
}

static bool starts_with_key(const char *at, const char *end, const char *const *keys)
{
    at = scan_blanks(at, end);
    if (at == end || *at != '"') {
        return false;
    }
    const struct bytes rest = {at + 1, (size_t)(end - at - 1)};
    for (; *keys; keys++) {
        if (bytes_starts_with(rest, *keys) && bytes_starts_with(bytes_after(rest, strlen(*keys)), "\":")) {
            return true;
        }
    }
    return false;
}

bool json_recover(struct json *json, uint32_t depth, const char *const *keys)
{
    if (depth == 0 || depth > LIMIT_SYNTAX_DEPTH) {
        return false;
    }
    /* An object after a colon is some key's value, and no item. An item at fault is passed over likewise. */
    const bool at_item = json->depth > 0 && json->closers[json->depth - 1] == ']';
    for (char before = at_item ? ':' : ',';; json->at++) {
        look_ahead(json, RECOVERY_LOOKAHEAD);
        const size_t left = min_size((size_t)(json->scan.end - json->at), RECOVERY_LOOKAHEAD);
        if (left == 0) {
            return false;
        }
        if (*json->at == '{' && before != ':' && starts_with_key(json->at + 1, json->at + left, keys)) {
            json->state = JSON_SOUND;
            json->depth = depth;
            json->closers[depth - 1] = ']';
            json->value_waits = false;
            return true;
        }
        if (!scan_is_blank(*json->at)) {
            before = *json->at;
        }
    }
}

enum json_state json_state(const struct json *json)
{
    return json->state;
}

uint32_t json_depth(const struct json *json)
{
    return json->depth;
}

int64_t json_offset(const struct json *json)
{
    return json->bytes_read - (json->scan.end - json->at);
}

int64_t json_repairs(const struct json *json)
{
    return json->repairs;
}
