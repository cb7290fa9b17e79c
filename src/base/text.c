#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

enum { LAST_CHARACTER = 0x10ffff, FIRST_COMBINING = 0x300 };

struct character_range {
    uint32_t first;
    uint32_t last;
};

/* Controls, and the invisible characters that reorder, join or restyle their neighbours. */
static const struct character_range disturbing[] = {
    {0x00, 0x1f},     {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},     {0x180e, 0x180e},
    {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},
    {0xfff0, 0xfffb}, {0xfffe, 0xffff}, {0x1f1e6, 0x1f1ff}, {0x1f3fb, 0x1f3ff}, {0xe0000, 0xe0fff},
};

/* The main blocks of each kind, for hosts that have no UTF-8 locale to ask. */
static const struct character_range combining[] = {
    {0x300, 0x36f}, {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff}, {0x20d0, 0x20ff}, {0x3099, 0x309a}, {0xfe20, 0xfe2f},
};
static const struct character_range wide[] = {
    {0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},   {0xf900, 0xfaff},   {0xfe30, 0xfe6f},
    {0xff00, 0xff60}, {0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd},
};

static bool is_among(uint32_t character, const struct character_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && ranges[i].first <= character; i++) {
        if (character <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

uint32_t text_decode(struct bytes *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text->data;
    const size_t size = bytes[0] < 0x80 ? 1 : bytes[0] < 0xc0 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    bool valid = size > 0 && size <= text->size && bytes[0] < 0xf8;
    uint32_t character = size == 1 ? bytes[0] : bytes[0] & (0x7fU >> size);
    for (size_t i = 1; valid && i < size; i++) {
        valid = (bytes[i] & 0xc0) == 0x80;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    valid = valid && character >= smallest[size] && character <= LAST_CHARACTER && (character & ~0x7ffU) != 0xd800;
    *text = bytes_after(*text, valid ? size : 1);
    return valid ? character : TEXT_REPLACEMENT;
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* As the C library, and so ncurses, has it; negative for a character that it does not know. */
static int32_t library_width(uint32_t character)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    if (character < FIRST_COMBINING || (character >= 0x2500 && character < 0x25fd)) {
        return 1;
    }
    pthread_once(&loaded, load_utf8_locale);
    if (!utf8_locale) {
        return is_among(character, combining, COUNT_OF(combining)) ? 0
               : is_among(character, wide, COUNT_OF(wide))         ? 2
                                                                   : 1;
    }
    const locale_t before = uselocale(utf8_locale);
    const int32_t width = wcwidth((wchar_t)character);
    uselocale(before);
    return width;
}

int32_t text_character_width(uint32_t character)
{
    const int32_t width = library_width(character);
    return width < 0 ? 1 : width;
}

uint32_t text_decode_safe(struct bytes *text)
{
    const uint32_t character = text_decode(text);
    if (character >= ' ' && character < 0x7f) {
        return character;
    }
    if (character < ' ' && byte_is_blank((char)character)) {
        return ' ';
    }
    return is_among(character, disturbing, COUNT_OF(disturbing)) || library_width(character) < 0 ? TEXT_REPLACEMENT
                                                                                                 : character;
}

size_t text_encode(uint32_t character, char utf8[TEXT_UTF8_MAX])
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    const size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6) {
        utf8[i] = (char)(0x80 | (character & 0x3f));
    }
    utf8[0] = (char)(leads[size] | character);
    return size;
}

/* Stops counting once the width is above `enough`. */
static int32_t width_up_to(struct bytes text, int32_t enough)
{
    int32_t width = 0;
    while (text.size && width <= enough) {
        width += text_character_width(text_decode_safe(&text));
    }
    return width;
}

int32_t text_width(struct bytes text)
{
    return width_up_to(text, INT32_MAX / 4);
}

void text_append_character(struct buffer *buffer, uint32_t character)
{
    char utf8[TEXT_UTF8_MAX];
    buffer_append(buffer, (struct bytes){utf8, text_encode(character, utf8)});
}

void text_append_safe(struct buffer *buffer, struct bytes text)
{
    while (text.size) {
        text_append_character(buffer, text_decode_safe(&text));
    }
}

int32_t text_append_fitted(struct buffer *buffer, struct bytes text, int32_t width)
{
    if (width <= 0) {
        return 0;
    }
    const bool cut = width_up_to(text, width) > width;
    int32_t used = cut ? 1 : 0;
    while (text.size) {
        const uint32_t character = text_decode_safe(&text);
        if (used + text_character_width(character) > width) {
            break;
        }
        used += text_character_width(character);
        text_append_character(buffer, character);
    }
    if (cut) {
        buffer_append_text(buffer, "…");
    }
    return used;
}
