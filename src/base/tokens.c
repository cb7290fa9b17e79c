#include "base/tokens.h"

struct bytes bytes_take_until(struct bytes *text, char separator)
{
    const char *found = text->size > 0 ? memchr(text->data, separator, text->size) : NULL;
    const struct bytes taken = {text->data, found ? (size_t)(found - text->data) : text->size};
    *text = bytes_after(*text, taken.size + 1);
    return taken;
}

struct bytes bytes_before(struct bytes text, const char *marker)
{
    const char *found = bytes_find(text, marker);
    return found ? (struct bytes){text.data, (size_t)(found - text.data)} : text;
}

struct bytes bytes_after_last(struct bytes text, char separator)
{
    const char *found = text.size > 0 ? memrchr(text.data, separator, text.size) : NULL;
    return found ? bytes_after(text, (size_t)(found - text.data) + 1) : text;
}

/* Tells most words of a list from a text without measuring them. */
static bool may_begin(struct bytes text, const char *word)
{
    return !word[0] || (text.size > 0 && text.data[0] == word[0]);
}

bool bytes_is_any(struct bytes text, const char *const *words)
{
    while (*words && !(may_begin(text, *words) && bytes_is(text, *words))) {
        words++;
    }
    return *words != NULL;
}

bool bytes_starts_with_any(struct bytes text, const char *const *prefixes)
{
    while (*prefixes && !(may_begin(text, *prefixes) && bytes_starts_with(text, *prefixes))) {
        prefixes++;
    }
    return *prefixes != NULL;
}

bool bytes_holds_any(struct bytes text, const char *const *words)
{
    while (*words && !bytes_find(text, *words)) {
        words++;
    }
    return *words != NULL;
}

static int64_t leading_number(struct bytes text)
{
    int64_t number = 0;
    return parse_i64(bytes_leading_digits(text), &number) ? number : UNKNOWN;
}

int64_t bytes_first_number(struct bytes text)
{
    while (text.size > 0 && !ascii_is_digit(text.data[0])) {
        text = bytes_after(text, 1);
    }
    return leading_number(text);
}

int64_t bytes_number_after(struct bytes text, const char *label)
{
    return leading_number(bytes_after(text, bytes_before(text, label).size + strlen(label)));
}
