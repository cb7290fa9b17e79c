#include "wire/json.h"

#include "base/digits.h"
#include "base/text.h"
#include "base/tokens.h"
#include "wire/json/scan.h"
#include "wire/surrogates.h"

enum { UNIT_ESCAPE_BYTES = sizeof("\\u0000") - 1 };

/* Takes `\uXXXX` off the text. */
static bool take_unit(struct bytes *text, uint32_t *unit)
{
    if (text->size < UNIT_ESCAPE_BYTES || !bytes_starts_with(*text, "\\u")) {
        return false;
    }
    const char digits[] = {'0', 'x', text->data[2], text->data[3], text->data[4], text->data[5]};
    uint64_t value = 0;
    if (digits[5] <= ' ' || !parse_u64((struct bytes){digits, sizeof(digits)}, &value)) {
        return false;
    }
    *unit = (uint32_t)value;
    *text = bytes_after(*text, UNIT_ESCAPE_BYTES);
    return true;
}

static bool take_escape(struct bytes *text, uint32_t *character)
{
    static const char letters[] = {'"', '\\', '/', 'b', 'f', 'n', 'r', 't'};
    static const char meanings[] = {'"', '\\', '/', '\b', '\f', '\n', '\r', '\t'};
    const char *letter = text->size >= 2 ? memchr(letters, text->data[1], sizeof(letters)) : NULL;
    if (letter) {
        *character = (uint8_t)meanings[letter - letters];
        *text = bytes_after(*text, 2);
        return true;
    }
    if (!take_unit(text, character)) {
        return false;
    }
    struct bytes rest = *text;
    uint32_t low = 0;
    if (surrogate_is_high(*character) && take_unit(&rest, &low) && surrogate_is_low(low)) {
        *character = surrogate_join(*character, low);
        *text = rest;
    } else if (surrogate_is_high(*character) || surrogate_is_low(*character)) {
        *character = TEXT_REPLACEMENT;
    }
    return true;
}

struct bytes json_text(struct json_value value, struct buffer *scratch)
{
    if (!value.escaped) {
        return value.text.data ? value.text : BYTES("");
    }
    scratch->size = 0;
    struct bytes rest = value.text;
    for (const char *backslash; (backslash = memchr(rest.data, '\\', rest.size));) {
        const size_t plain = (size_t)(backslash - rest.data);
        buffer_append(scratch, (struct bytes){rest.data, plain});
        rest = bytes_after(rest, plain);
        uint32_t character = 0;
        if (!take_escape(&rest, &character)) {
            return value.text; /* its writer escaped nothing, so the \t of C:\Users\tom is no tab either */
        }
        text_append_character(scratch, character);
    }
    buffer_append(scratch, rest);
    return buffer_bytes(scratch);
}

static bool is_scalar(struct json_value value)
{
    return (value.type == JSON_WORD || value.type == JSON_STRING) && value.text.size > 0;
}

/* Digits, and after a point no more of them than need no rounding. */
ALWAYS_INLINE bool parse_plain(struct bytes text, int32_t shift, uint64_t *number)
{
    struct bytes fraction = {text.data + text.size, 0};
    for (size_t decimals = 1; (int64_t)decimals <= shift && decimals < text.size; decimals++) {
        if (text.data[text.size - decimals - 1] == '.') {
            fraction = bytes_after(text, text.size - decimals);
            text.size -= decimals + 1;
            break;
        }
    }
    if (shift < 0 || text.size + (size_t)shift > DIGITS_MOST || !digits_parse(text, number)) {
        return false;
    }
    for (size_t place = 0; place < (size_t)shift; place++) {
        const uint8_t digit = place < fraction.size ? (uint8_t)(fraction.data[place] - '0') : 0;
        if (digit > 9) {
            return false;
        }
        *number = *number * 10 + digit;
    }
    return true;
}

ALWAYS_INLINE int64_t scaled_value(struct json_value value, int32_t shift)
{
    if (!is_scalar(value)) {
        return UNKNOWN;
    }
    uint64_t number = 0;
    if (LIKELY(parse_plain(value.text, shift, &number))) {
        return number <= INT64_MAX ? (int64_t)number : UNKNOWN;
    }
    int64_t scaled = 0;
    return parse_scaled(value.text, shift, &scaled) ? scaled : UNKNOWN;
}

int64_t json_scaled(struct json_value value, int32_t shift)
{
    return scaled_value(value, shift);
}

int64_t json_integer(struct json_value value)
{
    return scaled_value(value, 0);
}

double json_real(struct json_value value)
{
    double real = 0;
    return is_scalar(value) && parse_double(value.text, &real) && isfinite(real) ? real : (double)NAN;
}

struct json_value json_container(struct bytes text)
{
    text = text.size > 0 ? text : BYTES("");
    bytes_take_prefix(&text, UTF8_BYTE_ORDER_MARK);
    text = bytes_after(text, (size_t)(scan_blanks(text.data, text.data + text.size) - text.data));
    if (text.size == 0 || (*text.data != '{' && *text.data != '[')) {
        return (struct json_value){0};
    }
    return (struct json_value){text, *text.data == '{' ? JSON_OBJECT : JSON_ARRAY, false};
}

struct json_cursor json_walk(struct json_value container)
{
    const bool has_members = container.type == JSON_OBJECT || container.type == JSON_ARRAY;
    return (struct json_cursor){has_members ? bytes_after(container.text, 1) : BYTES(""),
                                container.type == JSON_OBJECT};
}

bool json_walk_next(struct json_cursor *cursor, struct json_member *member)
{
    const struct json_path *path = json_paths()[0];
    struct scan scan = {.end = cursor->rest.data + cursor->rest.size, .final = true};
    const char *at = scan_separators(cursor->rest.data, scan.end);
    if (at == scan.end || *at == '}' || *at == ']') {
        cursor->rest = (struct bytes){at, (size_t)(scan.end - at)};
        return false;
    }
    member->key = BYTES("");
    at = cursor->in_object ? path->key(&scan, at, &member->key) : at;
    at = at ? path->value(&scan, at, &member->value) : NULL;
    cursor->rest = at ? (struct bytes){at, (size_t)(scan.end - at)} : BYTES("");
    return at != NULL;
}

struct json_value json_find(struct json_value object, const char *key)
{
    struct json_member member;
    for (struct json_cursor cursor = json_walk(object); cursor.in_object && json_walk_next(&cursor, &member);) {
        if (bytes_is(member.key, key)) {
            return member.value;
        }
    }
    return (struct json_value){0};
}
