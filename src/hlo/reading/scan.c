#include "hlo/reading/scan.h"

struct bytes scan_after_comments(struct bytes text)
{
    for (;;) {
        const bool is_block = bytes_starts_with(text, "/*");
        if (text.size > 0 && byte_is_blank(text.data[0])) {
            scan_take(&text, 1);
        } else if (is_block || bytes_starts_with(text, "//")) {
            const char *end = bytes_find(bytes_after(text, 2), is_block ? "*/" : "\n");
            scan_take(&text, end ? (size_t)(end - text.data) + (is_block ? 2 : 0) : text.size);
        } else {
            return text;
        }
    }
}

/* One for each byte of a name, so that a byte costs one load. */
#define TEN(first) [(first)] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1
#define LETTERS(first) TEN(first), TEN((first) + 10), 1, 1, 1, 1, 1, 1
const uint8_t scan_name_bytes[256] = {['-'] = 1, ['.'] = 1, TEN('0'), LETTERS('A'), ['_'] = 1, LETTERS('a')};

bool scan_next_integer(struct bytes *text, int64_t *value)
{
    bool negative = false;
    while (text->size > 0 && !ascii_is_digit(text->data[0])) {
        negative = *scan_take(text, 1).data == '-';
    }
    const bool found = text->size > 0;
    int64_t number = 0;
    while (ascii_is_digit(scan_peek(*text))) {
        number = saturating_add(saturating_multiply(number, 10), *scan_take(text, 1).data - '0');
    }
    *value = negative ? -number : number;
    return found;
}

/* A string has no line break in it, so one that lacks its end costs no more than its line. */
ALWAYS_INLINE bool scan_string(struct bytes *text)
{
    scan_take(text, 1);
    for (;;) {
        const char *quote = text->size ? memchr(text->data, '"', text->size) : NULL;
        const size_t size = quote ? (size_t)(quote - text->data) : text->size;
        const char *line_end = size ? memchr(text->data, '\n', size) : NULL;
        if (line_end || !quote) {
            scan_take(text, line_end ? (size_t)(line_end - text->data) : size);
            return false;
        }
        size_t backslashes = 0;
        while (backslashes < size && text->data[size - 1 - backslashes] == '\\') {
            backslashes++;
        }
        scan_take(text, size + 1);
        if (backslashes % 2 == 0) {
            return true;
        }
    }
}

static bool starts_instruction(struct bytes line)
{
    while (scan_char(&line, ' ') || scan_char(&line, '\t')) {
    }
    bytes_take_prefix(&line, "ROOT ");
    scan_char(&line, '%');
    return scan_word(&line).size > 0 && bytes_starts_with(line, " = ");
}

enum mark { MARK_NONE, MARK_OPENS, MARK_CLOSES, MARK_QUOTE, MARK_LINE_END, MARK_SLASH };

static const uint8_t marks[256] = {
    ['('] = MARK_OPENS,  ['['] = MARK_OPENS, ['{'] = MARK_OPENS,     [')'] = MARK_CLOSES, [']'] = MARK_CLOSES,
    ['}'] = MARK_CLOSES, ['"'] = MARK_QUOTE, ['\n'] = MARK_LINE_END, ['/'] = MARK_SLASH,
};

static enum mark mark_of(char byte)
{
    return (enum mark)marks[(uint8_t)byte];
}

ALWAYS_INLINE bool take_group(struct bytes *text)
{
    size_t depth = 0;
    do {
        size_t plain = 0;
        while (plain < text->size && mark_of(text->data[plain]) == MARK_NONE) {
            plain++;
        }
        scan_take(text, plain);
        const enum mark mark = mark_of(scan_peek(*text));
        if (mark == MARK_NONE || (mark == MARK_LINE_END && starts_instruction(bytes_after(*text, 1)))) {
            return false;
        }
        if (mark == MARK_QUOTE) {
            if (!scan_string(text)) {
                return false;
            }
        } else if (mark == MARK_SLASH && bytes_starts_with_any(*text, ANY_OF("/*", "//"))) {
            *text = scan_after_comments(*text);
        } else {
            depth += (size_t)(mark == MARK_OPENS) - (size_t)(mark == MARK_CLOSES);
            scan_take(text, 1);
        }
    } while (depth > 0);
    return true;
}

/* Each works on a copy of the text, which stays in registers. */
bool scan_group(struct bytes *text)
{
    struct bytes rest = *text;
    const bool whole = take_group(&rest);
    *text = rest;
    return whole;
}

ALWAYS_INLINE bool take_attribute(struct bytes *text, struct attribute *attribute)
{
    attribute->key = scan_name(text);
    if (attribute->key.size == 0 || !scan_symbol(text, '=')) {
        return false;
    }
    scan_blanks(text);
    const char *start = text->data;
    bool awaits_literal = bytes_is(attribute->key, "literal");
    for (char next; (next = scan_peek(*text)) != '\0' && next != ',';) {
        const enum mark mark = mark_of(next);
        /* Only the groups of a mesh, mesh['data'=2] {'data'}, and a literal, s32[2] {1, 2}, have a blank in them. */
        const bool ends_shape = next == ' ' && awaits_literal && text->data > start && text->data[-1] != ')';
        awaits_literal &= next != ' ';
        const bool goes_on =
            next == ' ' && (ends_shape || bytes_starts_with(*text, " {'") || bytes_starts_with(*text, " {}"));
        if (mark == MARK_OPENS || mark == MARK_QUOTE) {
            if (!take_group(text)) {
                return false;
            }
        } else if (mark == MARK_NONE && (goes_on || !byte_is_blank(next))) {
            scan_take(text, 1);
        } else {
            break;
        }
    }
    attribute->value = (struct bytes){start, (size_t)(text->data - start)};
    return attribute->value.size > 0;
}

bool scan_attribute(struct bytes *text, struct attribute *attribute)
{
    struct bytes rest = *text;
    const bool whole = take_attribute(&rest, attribute);
    *text = rest;
    return whole;
}

static char scan_escaped(struct bytes *text)
{
    const char letter = *scan_take(text, 1).data;
    if (letter < '0' || letter > '7') {
        return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
    }
    uint32_t code = (uint32_t)(letter - '0');
    for (uint32_t digits = 1; digits < 3 && scan_peek(*text) >= '0' && scan_peek(*text) <= '7'; digits++) {
        code = code * 8 + (uint32_t)(*scan_take(text, 1).data - '0');
    }
    return (char)code;
}

void scan_append_unquoted(struct buffer *out, struct bytes value)
{
    if (scan_char(&value, '"')) {
        bytes_take_suffix(&value, "\"");
        for (const char *escape; value.size > 1 && (escape = memchr(value.data, '\\', value.size - 1));) {
            buffer_append(out, scan_take(&value, (size_t)(escape - value.data)));
            scan_take(&value, 1);
            buffer_append_char(out, scan_escaped(&value));
        }
    }
    buffer_append(out, value);
}

/* A line break, with any blanks that were added before it. */
static bool scan_break(struct bytes *text)
{
    struct bytes rest = *text;
    while (scan_char(&rest, ' ') || scan_char(&rest, '\t')) {
    }
    const bool found = scan_char(&rest, '\n');
    *text = found ? rest : *text;
    return found;
}

/* The "1." of a broken "1.25G" is no count of bytes. A size with a unit has at most four digits before its point. */
static bool is_byte_count(struct bytes digits, struct bytes rest)
{
    enum { MOST_DIGITS_WITH_UNIT = 4 };
    const bool ends_sentence = bytes_take_suffix(&digits, ".");
    while (scan_char(&rest, ' ')) {
    }
    return rest.size + ends_sentence > 0 && !bytes_find(digits, ".") &&
           (digits.size > MOST_DIGITS_WITH_UNIT ||
            (!ends_sentence && bytes_starts_with_any(rest, ANY_OF("B", "b", ":", ";", ",", ")"))));
}

int64_t scan_size(struct bytes *text)
{
    static const char units[] = "KMGTP";
    char digits[32];
    size_t count = 0;
    do {
        while (count < sizeof(digits) && (ascii_is_digit(scan_peek(*text)) || scan_peek(*text) == '.')) {
            digits[count++] = *scan_take(text, 1).data;
        }
    } while (scan_break(text));
    const char *unit = scan_peek(*text) ? strchr(units, scan_peek(*text)) : NULL;
    const struct bytes number = {digits, count};
    double value = 0;
    if (count == sizeof(digits) || !parse_double(number, &value) ||
        !(unit ? digits[count - 1] != '.' : is_byte_count(number, *text))) {
        return UNKNOWN;
    }
    scan_take(text, unit != NULL);
    for (const char *letter = "\ni\nB"; *letter; letter++) {
        const bool is_break = *letter == '\n';
        if (!is_break || bytes_starts_with_any(*text, ANY_OF("\niB", "\nB"))) {
            scan_char(text, *letter);
        }
    }
    return round_to_i64(ldexp(value, unit ? 10 * (int)(unit - units + 1) : 0));
}
