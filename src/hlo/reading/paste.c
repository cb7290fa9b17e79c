#include "hlo/reading/paste.h"

#include "base/job.h"
#include "base/text.h"
#include "hlo/reading/scan.h"

/* Nobody pastes from a narrower terminal, and a short text's widest line is often no wider. */
enum { NARROWEST_TERMINAL = 40, WIDEST_TERMINAL = 512 };

static bool is_json_object(struct bytes line)
{
    return scan_symbol(&line, '{') && scan_symbol(&line, '"');
}

/* HLO has strings of its own, whose escapes are not line breaks of the text. */
static bool is_escaped(struct bytes line)
{
    const char *escape = bytes_find(line, "\\n");
    const struct bytes before = {line.data, escape ? (size_t)(escape - line.data) : 0};
    return is_json_object(line) || (escape && !bytes_holds_any(before, ANY_OF("op_name=\"", "backend_config=")));
}

/* Each string of a JSON object gets lines of its own. */
static void append_unescaped(struct buffer *out, struct bytes line)
{
    const bool splits = is_json_object(line);
    while (line.size > 0) {
        if (bytes_take_prefix(&line, "\\u001b") || bytes_take_prefix(&line, "\\x1b")) {
            buffer_append_char(out, '\033');
        } else if (bytes_take_prefix(&line, "\\u003e")) {
            buffer_append_char(out, '>');
        } else if (splits && scan_char(&line, '"')) {
            buffer_append_char(out, '\n');
        } else if (line.size > 1 && scan_char(&line, '\\')) {
            const char letter = *scan_take(&line, 1).data;
            buffer_append_char(out, letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter);
        } else {
            buffer_append(out, scan_take(&line, 1));
        }
    }
}

static void append_plain(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        if (bytes_take_prefix(&text, "\033[")) {
            while (text.size > 0 && !ascii_is_letter(*scan_take(&text, 1).data)) {
            }
        } else if (scan_char(&text, '\r')) {
            buffer_append_text(out, text.size == 0 || scan_peek(text) == '\n' || scan_peek(text) == '\r' ? "" : "\n");
        } else if (bytes_take_prefix(&text, "\xc2\xa0")) {
            buffer_append_char(out, ' ');
        } else {
            buffer_append_char(out, *scan_take(&text, 1).data);
        }
    }
}

struct bytes paste_plain(struct arena *arena, struct bytes text)
{
    struct buffer plain = {.arena = arena};
    struct buffer unescaped = {.arena = arena};
    const bool ends_line = bytes_ends_with(text, "\n");
    for (size_t count = 0; text.size > 0; count++) {
        job_check_every(count);
        struct bytes line = bytes_take_until(&text, '\n');
        if (is_escaped(line)) {
            unescaped.size = 0;
            append_unescaped(&unescaped, line);
            line = buffer_bytes(&unescaped);
        }
        append_plain(&plain, line);
        buffer_append_text(&plain, text.size > 0 || ends_line ? "\n" : "");
    }
    return buffer_bytes(&plain);
}

/* Blanks that an editor added there would split the number for good. */
static bool ends_in_padded_number(struct bytes line)
{
    const struct bytes trimmed = bytes_trim(line);
    return bytes_ends_with(line, " ") && trimmed.size > 0 &&
           (bytes_ends_with(trimmed, ".") || ascii_is_digit(trimmed.data[trimmed.size - 1]));
}

/* Numbers may differ, and so may the blanks that align them. An empty line may have lost the blank that ends its
 * prefix. */
static struct bytes after_prefix(struct bytes line, struct bytes prefix)
{
    struct bytes rest = line;
    while (prefix.size > 0) {
        struct bytes numbers[] = {prefix, rest};
        while (scan_char(&numbers[0], ' ') || scan_char(&numbers[1], ' ')) {
        }
        if (ascii_is_digit(scan_peek(numbers[0])) && ascii_is_digit(scan_peek(numbers[1]))) {
            prefix = bytes_after(numbers[0], bytes_leading_digits(numbers[0]).size);
            rest = bytes_after(numbers[1], bytes_leading_digits(numbers[1]).size);
        } else if (!scan_char(&rest, *scan_take(&prefix, 1).data) && (rest.size > 0 || prefix.size > 0)) {
            return line;
        }
    }
    return rest;
}

struct widths {
    int32_t widest;
    int32_t usual; /* one that far more lines have than exceed it, as under a paragraph that was typed; or 0 */
};

static struct widths widths_of(struct bytes text)
{
    enum { FEWEST_BROKEN_LINES = 3 };
    struct widths widths = {NARROWEST_TERMINAL, 0};
    size_t counts[WIDEST_TERMINAL + 1] = {0};
    while (text.size > 0) {
        const struct bytes line = bytes_take_until(&text, '\n');
        const int32_t width = line.size >= NARROWEST_TERMINAL ? text_width(line) : 0;
        widths.widest = (int32_t)max_i64(widths.widest, width);
        counts[min_i64(width, WIDEST_TERMINAL)]++;
    }
    size_t wider = counts[WIDEST_TERMINAL];
    for (int32_t width = WIDEST_TERMINAL - 1; width >= NARROWEST_TERMINAL && !widths.usual; wider += counts[width--]) {
        widths.usual = counts[width] >= FEWEST_BROKEN_LINES * max_size(wider, 1) ? width : 0;
    }
    return widths;
}

struct bytes paste_joined(struct arena *arena, struct bytes text, const char *const *starts, struct bytes prefix)
{
    const struct widths widths = widths_of(text);
    struct buffer joined = {.arena = arena};
    const bool ends_line = bytes_ends_with(text, "\n");
    bool repeats_quote = false;
    for (size_t count = 0; text.size > 0; count++) {
        job_check_every(count);
        const struct bytes line = bytes_take_until(&text, '\n');
        struct bytes after_next = text;
        const struct bytes next = bytes_take_until(&after_next, '\n');
        buffer_append(&joined, bytes_after(line, repeats_quote ? strlen("> ") : 0));
        const int32_t width = line.size >= NARROWEST_TERMINAL ? text_width(line) : -1;
        const bool is_broken = text.size > 0 && (width == widths.widest || width == widths.usual) &&
                               !ends_in_padded_number(line) && !bytes_holds_any(next, starts) &&
                               after_prefix(next, prefix).size == next.size;
        repeats_quote = is_broken && bytes_starts_with(line, "> ") && bytes_starts_with(next, "> ");
        buffer_append_text(&joined, !is_broken && (text.size > 0 || ends_line) ? "\n" : "");
    }
    return buffer_bytes(&joined);
}

struct bytes paste_without_prefix(struct arena *arena, struct bytes text, struct bytes prefix)
{
    struct buffer bare = {.arena = arena};
    const bool ends_line = bytes_ends_with(text, "\n");
    for (size_t count = 0; text.size > 0; count++) {
        job_check_every(count);
        buffer_append(&bare, after_prefix(bytes_take_until(&text, '\n'), prefix));
        buffer_append_text(&bare, text.size > 0 || ends_line ? "\n" : "");
    }
    return buffer_bytes(&bare);
}
