/* The tokens of HLO text. Each function takes its part off the front of a text. Private to src/hlo/. */
#ifndef KERNAV_HLO_READING_SCAN_H
#define KERNAV_HLO_READING_SCAN_H

#include "base/ascii.h"
#include "base/tokens.h"
#include "base/vector.h"

static inline char scan_peek(struct bytes text)
{
    return text.size ? text.data[0] : '\0';
}

/* `count` must be no more than the text's size. */
static inline struct bytes scan_take(struct bytes *text, size_t count)
{
    const struct bytes taken = {text->data, count};
    *text = (struct bytes){text->data + count, text->size - count};
    return taken;
}

static inline bool scan_char(struct bytes *text, char wanted)
{
    const bool found = text->size > 0 && text->data[0] == wanted;
    scan_take(text, found);
    return found;
}

struct bytes scan_after_comments(struct bytes text);

/* Skips white space and comments. */
ALWAYS_INLINE void scan_blanks(struct bytes *text)
{
    struct bytes rest = *text;
    while (rest.size > 0 && byte_is_blank(rest.data[0])) {
        scan_take(&rest, 1);
    }
    *text = scan_peek(rest) == '/' ? scan_after_comments(rest) : rest;
}

/* The character, after any blanks. */
ALWAYS_INLINE bool scan_symbol(struct bytes *text, char wanted)
{
    scan_blanks(text);
    return scan_char(text, wanted);
}

extern const uint8_t scan_name_bytes[256];

/* The letters, digits, `_`, `.` and `-` that the text starts with. */
ALWAYS_INLINE struct bytes scan_word(struct bytes *text)
{
    size_t size = 0;
    while (size < text->size && scan_name_bytes[(uint8_t)text->data[size]]) {
        size++;
    }
    return scan_take(text, size);
}

/* A name, an opcode or a key, after any blanks and without its `%`. It is empty when there is none. */
ALWAYS_INLINE struct bytes scan_name(struct bytes *text)
{
    scan_symbol(text, '%');
    return scan_word(text);
}

/* The next whole number of a list such as "{0,2}" or "1_-1x0_0". False when there are no more. */
bool scan_next_integer(struct bytes *text, int64_t *value);

/* The bracket or string that the text starts with, and all up to its end. False when it does not end before the text
 * does, or before a line that starts another instruction; the text then starts there. */
bool scan_group(struct bytes *text);

/* "key=value", where the value is a word, a string, brackets or several of these in a row. */
struct attribute {
    struct bytes key;
    struct bytes value;
};

bool scan_attribute(struct bytes *text, struct attribute *attribute);

/* Appends the content of a quoted string without its C escapes; any other value as it is. */
void scan_append_unquoted(struct buffer *out, struct bytes value);

/* "1.25G", "24.37GiB", "877224" or "16 bytes", in binary units. A line may break anywhere in it. UNKNOWN for anything
 * else, and for digits that the text ends in, as those may be cut. */
int64_t scan_size(struct bytes *text);

#endif
