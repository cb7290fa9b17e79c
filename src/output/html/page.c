#include "base/text.h"
#include "output/html/html.h"

enum { LONGEST_SHORT_VALUE = 24 };

void html_append_escaped(struct buffer *out, const char *text)
{
    for (struct bytes rest = bytes_of(text ? text : ""); rest.size;) {
        const bool ends_line = rest.data[0] == '\n';
        const uint32_t character = text_decode_safe(&rest);
        if (ends_line) {
            buffer_append_char(out, '\n');
        } else if (character < 0x80 && strchr("&<>\"'", (int)character)) {
            buffer_format(out, "&#%u;", character);
        } else {
            text_append_character(out, character);
        }
    }
}

void html_append_element(struct buffer *out, const char *opening, const char *text)
{
    if (text) {
        buffer_format(out, "<%s>", opening);
        html_append_escaped(out, text);
        buffer_format(out, "</%.*s>\n", (int)strcspn(opening, " "), opening);
    }
}

static void append_lines(struct buffer *out, const char *tag, const char *const *lines)
{
    buffer_format(out, "<%s>\n", tag);
    for (; *lines; lines++) {
        buffer_format(out, "%s\n", *lines);
    }
    buffer_format(out, "</%s>\n", tag);
}

static void write_scalars(struct writer *writer, const struct report_part *const *parts, size_t count)
{
    struct buffer *out = &writer->sink.text;
    struct buffer value = {.arena = writer->arena};
    buffer_append_text(out, "<dl>\n");
    for (size_t index = 0; index < count; index++) {
        const struct scalar *scalar = parts[index]->scalar;
        value.size = 0;
        cell_append_text(&value, scalar->value, scalar->unit, scalar->flags);
        buffer_format(out, "<div%s>", value.size > LONGEST_SHORT_VALUE ? " class=\"long\"" : "");
        html_append_element(out, "dt", scalar->title);
        html_append_element(out, "dd", buffer_text(&value));
        buffer_append_text(out, "</div>\n");
    }
    buffer_append_text(out, "</dl>\n");
}

static void write_parts(struct writer *writer, const struct report *report);

static void write_part(struct writer *writer, const struct report *report, const struct report_part *part)
{
    struct buffer *out = &writer->sink.text;
    if (part->kind == PART_TABLE) {
        html_write_table(writer, part->table);
    } else if (part->kind == PART_CHART) {
        html_write_chart(writer, chart_heading(report, part->chart), part->chart);
    } else if (part->kind == PART_NOTE) {
        html_append_element(out, "p", part->text);
    } else if (part->kind == PART_REPORT) {
        buffer_append_text(out, "<details open>\n");
        html_append_element(out, "summary", part->title ? part->title : part->id);
        write_parts(writer, part->report);
        buffer_append_text(out, "</details>\n");
    } else if (part->text) {
        html_append_element(out, "h2", part->title);
        html_append_element(out, "pre", part->text);
    }
}

static void write_parts(struct writer *writer, const struct report *report)
{
    size_t count;
    const struct report_part *const *parts = parts_for_people(writer, report, &count);
    for (size_t index = 0; index < count;) {
        const size_t scalars = parts_count_scalars(parts + index, count - index);
        if (scalars) {
            write_scalars(writer, parts + index, scalars);
        } else {
            write_part(writer, report, parts[index]);
        }
        index += max_size(scalars, 1);
    }
}

void write_html(struct writer *writer, const struct report *report)
{
    struct buffer *out = &writer->sink.text;
    buffer_append_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                            "<link rel=\"icon\" href=\"data:,\">\n");
    html_append_element(out, "title", writer_heading(writer, report));
    append_lines(out, "style", html_style);
    buffer_append_text(out, "</head>\n<body>\n<header>\n");
    html_append_element(out, "h1", report->title);
    html_append_element(out, "p", writer->options->subject);
    buffer_append_text(out, "</header>\n");
    write_parts(writer, report);
    html_append_element(out, "footer", "Written by kernav. ~ marks an estimate, and – a value that is not known.");
    append_lines(out, "script", html_script);
    buffer_append_text(out, "</body>\n</html>\n");
}
