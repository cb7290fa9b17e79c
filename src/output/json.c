#include "output/values.h"
#include "output/writer.h"
#include "table/layout.h"

enum { SCHEMA = 1, INDENT = 2 };

/* An object or array that has one member to a line. */
struct level {
    struct writer *writer;
    int32_t indent;
    size_t count;
};

static struct level open_level(const struct level *outer, char bracket)
{
    buffer_append_char(&outer->writer->sink.text, bracket);
    return (struct level){outer->writer, outer->indent + INDENT, 0};
}

static void close_level(const struct level *level, char bracket)
{
    struct buffer *text = &level->writer->sink.text;
    if (level->count) {
        buffer_append_char(text, '\n');
        layout_append_blanks(text, level->indent - INDENT);
    }
    buffer_append_char(text, bracket);
}

/* `key` is NULL in an array. Returns where the value goes. */
static struct buffer *start_member(struct level *level, const char *key)
{
    struct buffer *text = &level->writer->sink.text;
    sink_pass(&level->writer->sink);
    buffer_append_text(text, level->count++ ? ",\n" : "\n");
    layout_append_blanks(text, level->indent);
    if (key) {
        value_append_json_text(text, bytes_of(key));
        buffer_append_text(text, ": ");
    }
    return text;
}

static struct level open_member(struct level *level, const char *key, char bracket)
{
    start_member(level, key);
    return open_level(level, bracket);
}

static const char *key_of(struct arena *arena, const struct column *column)
{
    struct buffer key = {.arena = arena};
    column_append_key(&key, column);
    return buffer_text(&key);
}

struct row_writer {
    struct listing listing;
    struct bytes *keys; /* in quotes */
    const uint32_t *parents;
    struct buffer estimates;
};

static void append_row(struct buffer *text, struct row_writer *rows, size_t position)
{
    const struct listing *listing = &rows->listing;
    rows->estimates.size = 0;
    buffer_append_char(text, '{');
    for (size_t index = 0; index < listing->column_count; index++) {
        const struct cell cell = listing_cell(listing, index, position);
        buffer_append(text, index ? BYTES(", ") : BYTES(""));
        buffer_append(text, rows->keys[index]);
        buffer_append(text, BYTES(": "));
        value_append_json(text, cell, listing_column(listing, index)->unit);
        if (cell_is_estimate(cell)) {
            buffer_append_text(&rows->estimates, rows->estimates.size ? ", " : "");
            buffer_append(&rows->estimates, rows->keys[index]);
        }
    }
    if (rows->parents) {
        buffer_format(text, ", \"tree_depth\": %u, \"tree_parent\": ", listing->rows.depths[position]);
        const uint32_t parent = rows->parents[position];
        value_append_json(text, parent == NO_INDEX ? cell_unknown() : cell_integer(parent), UNIT_ID);
    }
    if (rows->estimates.size) {
        buffer_format(text, ", \"estimates\": [%s]", buffer_text(&rows->estimates));
    }
    buffer_append_char(text, '}');
}

static void write_table(struct level *object, const struct table *table)
{
    struct arena *arena = object->writer->arena;
    struct row_writer rows = {.listing = writer_listing(object->writer, table, SIZE_MAX), .estimates.arena = arena};
    rows.parents = listing_parents(arena, &rows.listing);
    rows.keys = ARENA_ARRAY(arena, struct bytes, rows.listing.column_count);
    for (size_t index = 0; index < rows.listing.column_count; index++) {
        struct buffer quoted = {.arena = arena};
        value_append_json_text(&quoted, bytes_of(key_of(arena, listing_column(&rows.listing, index))));
        rows.keys[index] = buffer_bytes(&quoted);
    }
    struct level array = open_member(object, table->id, '[');
    for (size_t position = 0; position < rows.listing.shown_count; position++) {
        append_row(start_member(&array, NULL), &rows, position);
    }
    close_level(&array, ']');
    if (table == object->writer->main.table && object->writer->options->has_limit) {
        value_append_integer(start_member(object, "rows_left_out"),
                             (int64_t)(rows.listing.rows.count - rows.listing.shown_count));
    }
}

static void write_series(struct level *array, const struct chart *chart, const struct chart_series *series)
{
    struct level object = open_member(array, NULL, '{');
    value_append_json(start_member(&object, "name"), cell_text(series->name), UNIT_TEXT);
    struct level points = open_member(&object, "points", '[');
    for (size_t index = 0; index < series->count; index++) {
        const struct chart_point *point = &series->points[index];
        struct buffer *text = start_member(&points, NULL);
        buffer_append_char(text, '{');
        if (point->label) {
            buffer_append_text(text, "\"label\": ");
            value_append_json_text(text, bytes_of(point->label));
            buffer_append_text(text, ", ");
        }
        if (chart_has_x(chart)) {
            buffer_format(text, "\"x%s\": ", unit_key_suffix(chart->x_unit));
            value_append_json(text, cell_real(point->x), chart->x_unit);
            buffer_append_text(text, ", ");
        }
        buffer_format(text, "\"y%s\": ", unit_key_suffix(chart->y_unit));
        value_append_json(text, cell_real(point->y), chart->y_unit);
        if (point->bands) {
            buffer_format(text, ", \"bands%s\": [", unit_key_suffix(chart->y_unit));
            for (size_t band = 0; band < chart->band_count; band++) {
                buffer_append_text(text, band ? ", " : "");
                value_append_json(text, cell_real(point->bands[band]), chart->y_unit);
            }
            buffer_append_char(text, ']');
        }
        buffer_append_char(text, '}');
    }
    close_level(&points, ']');
    close_level(&object, '}');
}

static void write_chart(struct level *charts, const struct chart *chart)
{
    struct level object = open_member(charts, NULL, '{');
    value_append_json(start_member(&object, "id"), cell_text(chart->id), UNIT_TEXT);
    value_append_json(start_member(&object, "title"), cell_text(chart->title), UNIT_TEXT);
    if (chart->band_count > 0) {
        struct level bands = open_member(&object, "bands", '[');
        for (size_t band = 0; band < chart->band_count; band++) {
            value_append_json_text(start_member(&bands, NULL), bytes_of(chart->bands[band].name));
        }
        close_level(&bands, ']');
    }
    struct level series = open_member(&object, "series", '[');
    for (size_t index = 0; index < chart->series_count; index++) {
        write_series(&series, chart, &chart->series[index]);
    }
    close_level(&series, ']');
    close_level(&object, '}');
}

/* What a part adds to the lists at the end of its report. */
enum gathered { GATHERED_NOTHING, GATHERED_ESTIMATE, GATHERED_NOTE, GATHERED_CHART };

static enum gathered gathered_as(const struct report_part *part)
{
    if (part->audience == FOR_PEOPLE) {
        return GATHERED_NOTHING;
    }
    if (part->kind == PART_SCALAR && cell_is_estimate(part->scalar->value)) {
        return GATHERED_ESTIMATE;
    }
    return part->kind == PART_NOTE ? GATHERED_NOTE : part->kind == PART_CHART ? GATHERED_CHART : GATHERED_NOTHING;
}

static void write_gathered(struct level *object, const struct report *report, enum gathered wanted, const char *key)
{
    struct level array = {0};
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (gathered_as(part) != wanted) {
            continue;
        }
        array = array.writer ? array : open_member(object, key, '[');
        if (wanted == GATHERED_CHART) {
            write_chart(&array, part->chart);
        } else if (wanted == GATHERED_NOTE) {
            value_append_json_text(start_member(&array, NULL), bytes_of(part->text));
        } else {
            const struct column column = column_of_scalar(part->scalar);
            value_append_json_text(start_member(&array, NULL), bytes_of(key_of(object->writer->arena, &column)));
        }
    }
    if (array.writer) {
        close_level(&array, ']');
    }
}

static void write_parts(struct level *object, const struct report *report)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->audience == FOR_PEOPLE || !part->id) {
            continue;
        }
        if (part->kind == PART_SCALAR) {
            const struct column column = column_of_scalar(part->scalar);
            value_append_json(start_member(object, key_of(object->writer->arena, &column)), part->scalar->value,
                              column.unit);
        } else if (part->kind == PART_TABLE) {
            write_table(object, part->table);
        } else if (part->kind == PART_TEXT) {
            value_append_json(start_member(object, part->id), cell_text(part->text), UNIT_TEXT);
        } else if (part->kind == PART_REPORT) {
            struct level inner = open_member(object, part->id, '{');
            write_parts(&inner, part->report);
            close_level(&inner, '}');
        }
    }
    write_gathered(object, report, GATHERED_ESTIMATE, "estimates");
    write_gathered(object, report, GATHERED_CHART, "charts");
    write_gathered(object, report, GATHERED_NOTE, "notes");
}

void write_json(struct writer *writer, const struct report *report)
{
    struct level object = open_level(&(struct level){.writer = writer}, '{');
    value_append_integer(start_member(&object, "schema"), SCHEMA);
    write_parts(&object, report);
    close_level(&object, '}');
    buffer_append_char(&writer->sink.text, '\n');
}
