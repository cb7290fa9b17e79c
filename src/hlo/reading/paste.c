#include "hlo/reading/paste.h"

#include "base/job.h"
#include "base/text.h"
#include "hlo/reading/scan.h"

/* Nobody pastes from a narrower terminal, and a short text's widest line is often no wider. */
enum { NARROWEST_TERMINAL = 40 };

static void append_unescaped(struct buffer *out, struct bytes line)
{
    while (line.size > 0) {
        if (bytes_take_prefix(&line, "\\u001b") || bytes_take_prefix(&line, "\\x1b")) {
            buffer_append_char(out, '\033');
        } else if (bytes_take_prefix(&line, "\\u003e")) {
            buffer_append_char(out, '>');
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
        if (bytes_find(line, "\\n")) {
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

struct bytes paste_joined(struct arena *arena, struct bytes text, const char *const *starts)
{
    int32_t widest = NARROWEST_TERMINAL;
    for (struct bytes rest = text; rest.size > 0;) {
        const struct bytes line = bytes_take_until(&rest, '\n');
        widest = line.size > (size_t)widest ? (int32_t)max_i64(widest, text_width(line)) : widest;
    }
    struct buffer joined = {.arena = arena};
    const bool ends_line = bytes_ends_with(text, "\n");
    for (size_t count = 0; text.size > 0; count++) {
        job_check_every(count);
        const struct bytes line = bytes_take_until(&text, '\n');
        buffer_append(&joined, line);
        const bool is_broken = text.size > 0 && line.size >= (size_t)widest && text_width(line) == widest &&
                               !ends_in_padded_number(line) && !bytes_holds_any(bytes_before(text, "\n"), starts);
        buffer_append_text(&joined, !is_broken && (text.size > 0 || ends_line) ? "\n" : "");
    }
    return buffer_bytes(&joined);
}

/* An empty line may have lost the blank that ends its prefix. */
static struct bytes after_prefix(struct bytes line, struct bytes prefix)
{
    struct bytes rest = line;
    while (prefix.size > 0) {
        if (ascii_is_digit(prefix.data[0]) && ascii_is_digit(scan_peek(rest))) {
            int64_t number;
            scan_next_integer(&prefix, &number);
            scan_next_integer(&rest, &number);
        } else if (!scan_char(&rest, *scan_take(&prefix, 1).data) && (rest.size > 0 || prefix.size > 0)) {
            return line;
        }
    }
    return rest;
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
