#include "base/job.h"
#include "base/text.h"
#include "output/values.h"
#include "output/writer.h"

struct csv {
    struct writer *writer;
    struct buffer *out;
    struct buffer joined;
    struct buffer safe;
};

/* A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
static bool is_formula(const char *text)
{
    const char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}

static void append_text(struct csv *csv, struct bytes text)
{
    csv->safe.size = 0;
    text_append_safe(&csv->safe, text);
    const char *safe = buffer_text(&csv->safe);
    const bool quoted = strpbrk(safe, ",;\"") != NULL;
    buffer_append_text(csv->out, quoted ? "\"" : "");
    buffer_append_text(csv->out, is_formula(safe) ? "'" : "");
    for (const char *quote; (quote = strchr(safe, '"')); safe = quote + 1) {
        buffer_append(csv->out, (struct bytes){safe, (size_t)(quote - safe)});
        buffer_append_text(csv->out, "\"\"");
    }
    buffer_append_text(csv->out, safe);
    buffer_append_text(csv->out, quoted ? "\"" : "");
}

static void append_cell(struct csv *csv, struct cell cell, enum unit unit)
{
    if (cell.type == CELL_TEXT) {
        append_text(csv, bytes_of(cell.text));
    } else if (cell.type == CELL_TEXTS || cell.type == CELL_INDEXES || cell.type == CELL_INTEGERS) {
        csv->joined.size = 0;
        value_append_json(&csv->joined, cell, unit);
        append_text(csv, buffer_bytes(&csv->joined));
    } else if (cell.type != CELL_UNKNOWN) {
        value_append_json(csv->out, cell, unit);
    }
}

static bool has_estimates(const struct listing *listing)
{
    for (size_t position = 0; position < listing->shown_count; position++) {
        job_check_every(position);
        for (size_t index = 0; index < listing->column_count; index++) {
            if (cell_is_estimate(listing_cell(listing, index, position))) {
                return true;
            }
        }
    }
    return false;
}

static void append_estimates(struct csv *csv, const struct listing *listing, size_t position)
{
    csv->joined.size = 0;
    for (size_t index = 0; index < listing->column_count; index++) {
        if (cell_is_estimate(listing_cell(listing, index, position))) {
            buffer_append_text(&csv->joined, csv->joined.size ? " " : "");
            column_append_key(&csv->joined, listing_column(listing, index));
        }
    }
    buffer_append_char(csv->out, ',');
    append_text(csv, buffer_bytes(&csv->joined));
}

/* How many of the table's columns come before those that CSV adds. */
static size_t leading_count(const struct csv *csv, const struct listing *listing)
{
    for (size_t index = 1; !csv->writer->options->columns && index < listing->column_count; index++) {
        if (listing_column(listing, index)->flags & COLUMN_AFTER_ESTIMATES) {
            return index;
        }
    }
    return listing->column_count;
}

static void append_keys(struct csv *csv, const struct listing *listing, size_t first, size_t end)
{
    for (size_t index = first; index < end; index++) {
        csv->joined.size = 0;
        column_append_key(&csv->joined, listing_column(listing, index));
        buffer_append_text(csv->out, index ? "," : "");
        append_text(csv, buffer_bytes(&csv->joined));
    }
}

static void append_cells(struct csv *csv, const struct listing *listing, size_t position, size_t first, size_t end)
{
    for (size_t index = first; index < end; index++) {
        buffer_append_text(csv->out, index ? "," : "");
        append_cell(csv, listing_cell(listing, index, position), listing_column(listing, index)->unit);
    }
}

static void write_table(struct csv *csv, const struct table *table)
{
    const struct listing listing = writer_listing(csv->writer, table, SIZE_MAX);
    const uint32_t *parents = listing_parents(csv->writer->arena, &listing);
    const bool estimates = has_estimates(&listing);
    const size_t leading = leading_count(csv, &listing);
    append_keys(csv, &listing, 0, leading);
    buffer_format(csv->out, "%s%s", parents ? ",tree_depth,tree_parent" : "", estimates ? ",estimates" : "");
    append_keys(csv, &listing, leading, listing.column_count);
    buffer_append_char(csv->out, '\n');

    for (size_t position = 0; position < listing.shown_count; position++) {
        const size_t start = csv->out->size;
        append_cells(csv, &listing, position, 0, leading);
        if (parents) {
            buffer_format(csv->out, ",%u,", listing.rows.depths[position]);
            append_cell(csv, cell_integer(parents[position] == NO_INDEX ? UNKNOWN : parents[position]), UNIT_ID);
        }
        if (estimates) {
            append_estimates(csv, &listing, position);
        }
        append_cells(csv, &listing, position, leading, listing.column_count);
        buffer_append_text(csv->out, csv->out->size == start ? "\"\"\n" : "\n"); /* readers skip a blank line */
        sink_pass(&csv->writer->sink);
    }
}

static void write_value(struct csv *csv, const char *prefix, const struct column *column, struct cell cell)
{
    csv->joined.size = 0;
    buffer_append_text(&csv->joined, prefix);
    column_append_key(&csv->joined, column);
    append_text(csv, buffer_bytes(&csv->joined));
    buffer_append_char(csv->out, ',');
    append_cell(csv, cell, column->unit);
    buffer_append_text(csv->out, cell_is_estimate(cell) ? ",true\n" : ",false\n");
    sink_pass(&csv->writer->sink);
}

static void write_table_values(struct csv *csv, const char *prefix, const struct table *table)
{
    struct buffer row_prefix = {.arena = csv->writer->arena};
    for (size_t row = 0; row < table->row_count; row++) {
        row_prefix.size = 0;
        buffer_format(&row_prefix, "%s%s.%zu.", prefix, table->id, row);
        for (size_t column = 0; column < table->column_count; column++) {
            write_value(csv, buffer_text(&row_prefix), &table->columns[column], table_cell(table, column, row));
        }
    }
}

static void write_chart_values(struct csv *csv, const char *prefix, const struct chart *chart)
{
    struct buffer point_prefix = {.arena = csv->writer->arena};
    for (size_t series = 0; series < chart->series_count; series++) {
        for (size_t index = 0; index < chart->series[series].count; index++) {
            const struct chart_point *point = &chart->series[series].points[index];
            point_prefix.size = 0;
            buffer_format(&point_prefix, "%scharts.%s.%zu.%zu.", prefix, chart->id, series, index);
            const char *start = buffer_text(&point_prefix);
            write_value(csv, start, &(struct column){.id = "label"}, cell_text(point->label));
            if (chart_has_x(chart)) {
                write_value(csv, start, &(struct column){.id = "x", .unit = chart->x_unit}, cell_real(point->x));
            }
            write_value(csv, start, &(struct column){.id = "y", .unit = chart->y_unit}, cell_real(point->y));
        }
    }
}

/* One line for each value, under a key with dots between the names and places that lead to it. */
static void write_values(struct csv *csv, const char *prefix, const struct report *report)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->audience == FOR_PEOPLE || !part->id) {
            continue;
        }
        if (part->kind == PART_SCALAR) {
            const struct column column = column_of_scalar(part->scalar);
            write_value(csv, prefix, &column, part->scalar->value);
        } else if (part->kind == PART_TEXT) {
            write_value(csv, prefix, &(struct column){.id = part->id}, cell_text(part->text));
        } else if (part->kind == PART_TABLE) {
            write_table_values(csv, prefix, part->table);
        } else if (part->kind == PART_CHART) {
            write_chart_values(csv, prefix, part->chart);
        } else if (part->kind == PART_REPORT) {
            write_values(csv, arena_format(csv->writer->arena, "%s%s.", prefix, part->id), part->report);
        }
    }
}

/* A summary has no one table that stands for it, unless the options are about one. */
static bool is_about_main_table(const struct writer *writer, const struct report *report)
{
    const struct output_options *options = writer->options;
    return writer->main.table && (report_find_table(report, "rows") || report->parts.count == 1 || options->table ||
                                  options->columns || options->sort || options->has_limit);
}

void write_csv(struct writer *writer, const struct report *report)
{
    struct csv csv = {writer, &writer->sink.text, {.arena = writer->arena}, {.arena = writer->arena}};
    if (is_about_main_table(writer, report)) {
        write_table(&csv, writer->main.table);
    } else {
        buffer_append_text(csv.out, "key,value,estimate\n");
        write_values(&csv, "", report);
    }
}
