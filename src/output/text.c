#include "base/text.h"
#include "output/writer.h"
#include "table/chart_text.h"
#include "table/layout.h"
#include "table/wrap.h"

enum {
    DEFAULT_WIDTH = 80,
    UNBOUNDED_WIDTH = 20000,
    MAIN_ROWS = 30,
    BRIEF_ROWS = 10,
    WIDEST_TITLE = 28,
    DESCRIPTION_INDENT = 10,
    PLOT_ROWS = 8,
    ROOFLINE_ROWS = 16,
    WIDEST_CHART = 120,
};

struct page {
    struct writer *writer;
    struct buffer *out;
    struct buffer cell;
    int32_t width;
    bool has_text;
    bool has_estimates;
};

static void end_line(struct page *page)
{
    while (page->out->size && page->out->data[page->out->size - 1] == ' ') {
        page->out->size--;
    }
    buffer_append_char(page->out, '\n');
    page->has_text = true;
    sink_pass(&page->writer->sink);
}

/* The first line goes on from `indent`, where the output stands. */
static void write_wrapped(struct page *page, struct bytes text, int32_t indent)
{
    do {
        text_append_safe(page->out, wrap_take_line(&text, page->width - indent));
        end_line(page);
        layout_append_blanks(page->out, text.size ? indent : 0);
    } while (text.size);
}

static void start_section(struct page *page, const char *title)
{
    if (page->has_text) {
        end_line(page);
    }
    if (title && *title) {
        /* A line end in a file's name is no line end of the report. */
        struct buffer safe = {.arena = page->writer->arena};
        text_append_safe(&safe, bytes_of(title));
        write_wrapped(page, buffer_bytes(&safe), 0);
    }
}

static void write_rule(struct page *page, int32_t width)
{
    for (int32_t cell = 0; cell < width; cell++) {
        buffer_append_text(page->out, "─");
    }
    end_line(page);
}

static struct bytes cell_text_of(struct page *page, struct cell cell, enum unit unit, uint32_t flags)
{
    page->has_estimates |= cell_is_estimate(cell);
    page->cell.size = 0;
    cell_append_text(&page->cell, cell, unit, flags);
    return buffer_bytes(&page->cell);
}

static struct bytes scalar_text(struct page *page, const struct scalar *scalar)
{
    return cell_text_of(page, scalar->value, scalar->unit, scalar->flags);
}

/* A run of scalars, with two to a line where both are short. */
static void write_scalars(struct page *page, const struct report_part *const *parts, size_t count)
{
    int32_t title_width = 0;
    for (size_t index = 0; index < count; index++) {
        title_width = (int32_t)max_i64(title_width, text_width(bytes_of(parts[index]->title)));
    }
    title_width = (int32_t)min_i64(title_width, min_i64(WIDEST_TITLE, page->width / 2));
    const int32_t value_start = title_width + LAYOUT_GAP;
    const int32_t half_value = (int32_t)min_i64(page->width, DEFAULT_WIDTH) / 2 - value_start - LAYOUT_GAP;

    start_section(page, NULL);
    bool on_right = false;
    for (size_t index = 0; index < count; index++) {
        const bool next_is_short =
            index + 1 < count && text_width(scalar_text(page, parts[index + 1]->scalar)) <= half_value;
        const struct bytes value = scalar_text(page, parts[index]->scalar);
        layout_append_padded(page->out, bytes_of(parts[index]->title), title_width, false);
        layout_append_blanks(page->out, LAYOUT_GAP);
        on_right = !on_right && next_is_short && text_width(value) <= half_value;
        if (on_right) {
            layout_append_padded(page->out, value, half_value + LAYOUT_GAP, false);
        } else {
            write_wrapped(page, value, value_start);
        }
    }
}

static void write_header(struct page *page, const struct table *table, const struct layout *layout)
{
    for (size_t index = 0; index < layout->count; index++) {
        const struct layout_column *placed = &layout->columns[index];
        layout_append_padded(page->out, bytes_of(table->columns[placed->column].title), placed->width,
                             placed->right_aligned);
        layout_append_blanks(page->out, LAYOUT_GAP + (placed->bar_width ? placed->bar_width + 1 : 0));
    }
    end_line(page);
    write_rule(page, layout->width);
}

static void write_row(struct page *page, const struct listing *listing, const struct layout *layout, size_t position)
{
    for (size_t index = 0; index < layout->count; index++) {
        const struct layout_column *placed = &layout->columns[index];
        const struct column *column = &listing->table->columns[placed->column];
        const struct cell cell = table_cell(listing->table, placed->column, listing->rows.rows[position]);
        const int32_t indent = listing->rows.depths ? layout_indent(placed, listing->rows.depths[position]) : 0;
        cell_text_of(page, cell, column->unit, column->flags);
        const int32_t start = layout->width - placed->width;
        if (index + 1 == layout->count && (column->flags & COLUMN_SENTENCE) && start + placed->width <= page->width) {
            write_wrapped(page, buffer_bytes(&page->cell), start);
            return;
        }
        if (!placed->right_aligned) {
            layout_shorten(&page->cell, placed, placed->width - indent);
        }
        layout_append_blanks(page->out, indent);
        layout_append_padded(page->out, buffer_bytes(&page->cell), placed->width - indent, placed->right_aligned);
        layout_append_bar(page->out, placed, cell);
        layout_append_blanks(page->out, LAYOUT_GAP);
    }
    end_line(page);
}

static void write_description(struct page *page, const struct table *table, const struct layout *layout, size_t row)
{
    const int32_t indent =
        layout->count > 1 ? (int32_t)min_i64(layout->columns[0].width + LAYOUT_GAP, DESCRIPTION_INDENT) : LAYOUT_GAP;
    page->cell.size = 0;
    table->describe(table, row, &page->cell);
    if (page->cell.size) {
        layout_append_blanks(page->out, indent);
        write_wrapped(page, buffer_bytes(&page->cell), indent);
    }
}

static void write_table(struct page *page, const struct table *table)
{
    const bool is_main = table == page->writer->main.table;
    const size_t limit = table->brief_rows ? table->brief_rows : is_main ? MAIN_ROWS : BRIEF_ROWS;
    struct listing listing = writer_listing(page->writer, table, limit);
    const struct shared_cells *shared =
        shared_cells_find(page->writer->arena, table, listing.rows.rows, listing.rows.count);
    const bool wants_all = writer_limits(page->writer, table) && page->writer->options->limit >= table->row_count;
    if (!wants_all && listing.rows.count == table->row_count) {
        listing_fold(page->writer->arena, &listing);
    }
    if (!listing.rows.count) {
        const char *reason = writer_empty_reason(page->writer, table);
        if (reason) {
            start_section(page, table->title);
            write_wrapped(page, bytes_of(reason), 0);
        }
        return;
    }
    const struct layout_request request = {
        .table = table,
        .rows = listing.rows.rows,
        .depths = listing.rows.depths,
        .row_count = listing.shown_count,
        .chosen = listing.columns_chosen ? listing.columns : NULL,
        .chosen_count = listing.column_count,
        .kept = listing.sort_column,
        .shared = shared,
        /* Whoever names the columns for a file or a pipe wants them whole. */
        .width = listing.columns_chosen && page->writer->options->width <= 0 ? UNBOUNDED_WIDTH : page->width,
    };
    const struct layout layout = layout_table(page->writer->arena, &request);
    start_section(page, table->title);
    if (layout.caption) {
        page->has_estimates |= strstr(layout.caption, "= ~") != NULL;
        write_wrapped(page, bytes_of(layout.caption), 0);
    }
    write_header(page, table, &layout);
    for (size_t position = 0; position < listing.shown_count; position++) {
        write_row(page, &listing, &layout, position);
        if (table->described && table->describe) {
            write_description(page, table, &layout, listing.rows.rows[position]);
        }
    }
    const char *rows_left = listing_rows_left(page->writer->arena, &listing);
    if (rows_left) {
        write_wrapped(page, bytes_of(rows_left), 0);
    }
}

static void write_chart(struct page *page, const char *heading, const struct chart *chart)
{
    const bool is_list = !chart_has_x(chart);
    const int32_t height = is_list ? MAIN_ROWS : chart->kind == CHART_ROOFLINE ? ROOFLINE_ROWS : PLOT_ROWS;
    const struct chart_picture picture =
        chart_draw(page->writer->arena, chart, (int32_t)min_i64(page->width, WIDEST_CHART), height, 0);
    if (!picture.count && !chart->caption) {
        return;
    }
    start_section(page, heading);
    for (size_t line = 0; line < picture.count; line++) {
        for (size_t span = 0; span < picture.lines[line].count; span++) {
            buffer_append_text(page->out, picture.lines[line].spans[span].text);
        }
        end_line(page);
    }
    if (chart->caption) {
        write_wrapped(page, bytes_of(chart->caption), 0);
    }
}

static void write_parts(struct page *page, const struct report *report);

static void write_part(struct page *page, const struct report *report, const struct report_part *part,
                       const struct report_part *previous)
{
    if (part->kind == PART_TABLE) {
        write_table(page, part->table);
    } else if (part->kind == PART_CHART) {
        write_chart(page, chart_heading(report, part->chart), part->chart);
    } else if (part->kind == PART_REPORT) {
        start_section(page, part->title);
        write_parts(page, part->report);
    } else if (part->text) {
        if (part->kind != PART_NOTE || !previous || previous->kind != PART_NOTE) {
            start_section(page, part->title);
        }
        write_wrapped(page, bytes_of(part->text), 0);
    }
}

static void write_parts(struct page *page, const struct report *report)
{
    size_t count;
    const struct report_part *const *parts = parts_for_people(page->writer, report, &count);
    for (size_t index = 0; index < count;) {
        const size_t scalars = parts_count_scalars(parts + index, count - index);
        if (scalars) {
            write_scalars(page, parts + index, scalars);
        } else {
            write_part(page, report, parts[index], index ? parts[index - 1] : NULL);
        }
        index += max_size(scalars, 1);
    }
}

void write_text(struct writer *writer, const struct report *report)
{
    const struct output_options *options = writer->options;
    struct page page = {.writer = writer,
                        .out = &writer->sink.text,
                        .cell.arena = writer->arena,
                        .width = options->width > 0 ? options->width : DEFAULT_WIDTH};
    start_section(&page, writer_heading(writer, report));
    write_parts(&page, report);
    if (page.has_estimates) {
        start_section(&page, "~ marks an estimate.");
    }
}
