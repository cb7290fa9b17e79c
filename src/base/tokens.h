/* Takes text apart: at prefixes and separators, by lists of words, and for the numbers inside names. */
#ifndef KERNAV_BASE_TOKENS_H
#define KERNAV_BASE_TOKENS_H

#include "base/ascii.h"
#include "base/numbers.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Each takes its part off the text, and is false when that is not there. */
static inline bool bytes_take_prefix(struct bytes *text, const char *prefix)
{
    const bool found = bytes_starts_with(*text, prefix);
    *text = found ? bytes_after(*text, strlen(prefix)) : *text;
    return found;
}

static inline bool bytes_take_suffix(struct bytes *text, const char *suffix)
{
    const bool found = bytes_ends_with(*text, suffix);
    text->size -= found ? strlen(suffix) : 0;
    return found;
}

/* The decimal digits that the text starts with. There may be none. */
static inline struct bytes bytes_leading_digits(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && ascii_is_digit(text.data[count])) {
        count++;
    }
    return (struct bytes){text.data, count};
}

/* Takes all up to the first separator, and drops that. Without one it takes the whole text. */
struct bytes bytes_take_until(struct bytes *text, char separator);

/* What stands before the first `marker`, or after the last `separator`. Without one, the whole text. */
struct bytes bytes_before(struct bytes text, const char *marker);
struct bytes bytes_after_last(struct bytes text, char separator);

/* The lists end in NULL: bytes_is_any(name, ANY_OF("send", "recv")). */
#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})
bool bytes_is_any(struct bytes text, const char *const *words);
bool bytes_starts_with_any(struct bytes text, const char *const *prefixes);
bool bytes_holds_any(struct bytes text, const char *const *words);

/* Each is UNKNOWN when there are no such digits, or too many. */
int64_t bytes_first_number(struct bytes text);
int64_t bytes_number_after(struct bytes text, const char *label); /* right after the first `label` */

#endif
