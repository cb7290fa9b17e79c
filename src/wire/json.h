/* Parses JSON as profilers write it, either from a stream of any size or in memory.
 *
 * It silently accepts a BOM, extra commas, bare words such as inf and N/A, missing values, and control bytes or stray
 * backslashes in strings. It repairs and counts unescaped quotes. Nothing is copied or converted until the caller asks
 * for it. */
#ifndef KERNAV_WIRE_JSON_H
#define KERNAV_WIRE_JSON_H

#include "base/numbers.h"
#include "base/vector.h"

struct source;

/* Values */

enum json_type {
    JSON_ABSENT,
    JSON_WORD, /* a number, true, false, null or any other bare text */
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

/* `text` is as written: a string without its quotes, a container with its brackets. Zeroed is absent. */
struct json_value {
    struct bytes text;
    enum json_type type;
    bool escaped; /* a string with a backslash in it */
};

/* `key` is as written, and empty for an item of an array. */
struct json_member {
    struct bytes key;
    struct json_value value;
};

/* Returns a string's text with its escapes decoded. If it has escapes, the text is written to `scratch`, replacing what
 * was there. */
struct bytes json_text(struct json_value value, struct buffer *scratch);

/* These take a number with or without quotes, and give UNKNOWN or NAN for anything else. */
int64_t json_integer(struct json_value value);
int64_t json_scaled(struct json_value value, int32_t shift); /* times 10^shift, as parse_scaled */
double json_real(struct json_value value);

/* Walking in memory. It allocates nothing, and values borrow from the text. */

struct json_cursor {
    struct bytes rest;
    bool in_object;
};

/* The object or array at the start of `text`. It may be cut, like the head of a file. Else absent. */
struct json_value json_container(struct bytes text);

/* Over the members of an object or the items of an array; empty for other values. */
struct json_cursor json_walk(struct json_value container);

/* False at the end, and at a member that is cut or malformed. */
bool json_walk_next(struct json_cursor *cursor, struct json_member *member);

/* The first member with this key, or an absent value. */
struct json_value json_find(struct json_value object, const char *key);

/* Pulling from a stream. Keys and values hold until the next call on the stream.
 *
 *     if (json_enter(json, JSON_OBJECT)) {
 *         for (struct bytes key; json_next_key(json, &key);) {
 *             if (bytes_is(key, "rows") && json_enter(json, JSON_ARRAY)) {
 *                 while (json_next_item(json)) {
 *                     use(json_take(json));
 *
 * A value that is neither taken nor entered is skipped, whatever its size. What was entered must be
 * read to its end. After a cut or damage every call finds nothing, so
 * loops end by themselves: look at json_state afterwards. */

struct json;

enum json_state { JSON_SOUND, JSON_CUT, JSON_DAMAGED };

struct json *json_open(struct arena *arena, struct source *source);
struct json *json_open_bytes(struct arena *arena, struct bytes text); /* borrows the text */

/* The type of the value that comes next; absent at the end of the text. */
enum json_type json_peek(struct json *json);

/* Steps into the next value if it has this type, an array or an object. */
bool json_enter(struct json *json, enum json_type type);

/* False once the container has closed. A key holds until the next json_next_key. */
bool json_next_key(struct json *json, struct bytes *key);
bool json_next_item(struct json *json);

/* The whole next value, of at most LIMIT_STRING_BYTES; absent when it is cut or damaged. */
struct json_value json_take(struct json *json);

struct json_members {
    struct json_member *items;
    size_t count;
    size_t capacity;
};

/* An object split into its members. Set `inner_key`, or not, and leave the rest zeroed; use it with one stream. */
struct json_record {
    struct bytes inner_key; /* the object under this key is split as well, in the same pass */
    struct json_members members;
    struct json_members inner;
};

/* The fast way through an array of objects. False when the next value is no object, or not whole. */
bool json_take_record(struct json *json, struct json_record *record);

/* After damage, goes on at the next object whose first key is one of `keys` (which end in NULL), as
 * an item of the array that is `depth` containers deep. False when there is none. */
bool json_recover(struct json *json, uint32_t depth, const char *const *keys);

enum json_state json_state(const struct json *json);

/* How many containers are open. */
uint32_t json_depth(const struct json *json);

/* Bytes before the next value, or before the one that is cut or damaged. */
int64_t json_offset(const struct json *json);

/* How many strings had unescaped quotes, so that their end was guessed. */
int64_t json_repairs(const struct json *json);

#endif
