#include "output/values.h"

#include "base/digits.h"
#include "base/text.h"

#include <float.h>
#include <stdio.h>

void value_append_integer(struct buffer *buffer, int64_t value)
{
    char room[DIGITS_MOST + 1];
    buffer_append(buffer, digits_write(value, room));
}

static void append_digits(struct buffer *buffer, double value, int digits)
{
    if (fabs(value) < 0x1p63 && value == trunc(value)) {
        value_append_integer(buffer, (int64_t)value);
        return;
    }
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    char *comma = strchr(text, ',');
    if (comma) {
        *comma = '.';
    }
    buffer_append_text(buffer, text);
}

/* Of a finite value. Times and sizes are rounded to integers. */
static void append_real(struct buffer *buffer, double value, enum unit unit)
{
    const bool is_whole = unit == UNIT_NS || unit == UNIT_TIME_NS || unit == UNIT_BYTES;
    append_digits(buffer, is_whole ? round(value) : value, DBL_DIG);
}

void value_append_exact_real(struct buffer *buffer, double value)
{
    append_digits(buffer, value, DBL_DECIMAL_DIG);
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void append_special_character(struct buffer *buffer, struct bytes *text)
{
    struct bytes again = *text;
    const uint32_t character = text_decode(text);
    if (character == '"' || character == '\\' || character == '\n') {
        buffer_format(buffer, "\\%c", character == '\n' ? 'n' : (char)character);
    } else if (text_decode_safe(&again) == character) {
        text_append_character(buffer, character);
    } else if (character > 0xffff) {
        buffer_format(buffer, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10), 0xdc00 + (character & 0x3ff));
    } else {
        buffer_format(buffer, "\\u%04x", character);
    }
}

void value_append_json_text(struct buffer *buffer, struct bytes text)
{
    buffer_append_char(buffer, '"');
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && is_plain(text.data[plain])) {
            plain++;
        }
        buffer_append(buffer, (struct bytes){text.data, plain});
        text = bytes_after(text, plain);
        if (text.size) {
            append_special_character(buffer, &text);
        }
    }
    buffer_append_char(buffer, '"');
}

static void append_json_list(struct buffer *buffer, struct cell cell)
{
    buffer_append_char(buffer, '[');
    for (uint32_t item = 0; item < cell.count; item++) {
        buffer_append_text(buffer, item ? ", " : "");
        if (cell.type == CELL_INDEXES) {
            value_append_integer(buffer, cell.indexes[item]);
        } else if (cell.type == CELL_INTEGERS) {
            value_append_json(buffer, cell_integer(cell.integers[item]), UNIT_ID);
        } else {
            value_append_json(buffer, cell_text(cell.texts[item]), UNIT_TEXT);
        }
    }
    buffer_append_char(buffer, ']');
}

void value_append_json(struct buffer *buffer, struct cell cell, enum unit unit)
{
    switch (cell.type) {
    case CELL_UNKNOWN:
        buffer_append_text(buffer, "null");
        break;
    case CELL_INTEGER:
        value_append_integer(buffer, cell.integer);
        break;
    case CELL_REAL:
        append_real(buffer, cell.real, unit);
        break;
    case CELL_TEXT:
        value_append_json_text(buffer, bytes_of(cell.text));
        break;
    case CELL_FLAG:
        buffer_append_text(buffer, cell.flag ? "true" : "false");
        break;
    case CELL_INDEXES:
    case CELL_TEXTS:
    case CELL_INTEGERS:
        append_json_list(buffer, cell);
        break;
    }
}
