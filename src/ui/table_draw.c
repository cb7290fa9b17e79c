/* The columns of a table widget that fit, and drawing them. */
#include "ui/table_widget.h"

#include "table/glyphs.h"

enum {
    MARGIN = 2, /* for the cursor's mark */
    FOLD_MARK_WIDTH = 2,
    SORT_MARK_WIDTH = 2,
    UNBOUNDED_WIDTH = 1 << 13,
    PAGED_TEXT_WIDTH = 24, /* what text is counted as when columns are shared out among pages */
};

static struct layout_request request_of(struct table_widget *widget, int32_t width)
{
    const uint32_t sorted = table_widget_shown_order(widget).column;
    struct layout_request request = {.table = widget->table,
                                     .rows = widget->selected.rows,
                                     .depths = widget->selected.depths,
                                     .row_count = widget->selected.count,
                                     .width = width,
                                     .tree_margin = FOLD_MARK_WIDTH,
                                     .title_margin = SORT_MARK_WIDTH,
                                     .shared = widget->shared,
                                     .samples = widget->samples};
    if (sorted != NO_INDEX && (widget->order.column != NO_INDEX || layout_shows_by_default(widget->table, sorted))) {
        request.kept = &widget->table->columns[sorted];
    }
    return request;
}

static bool layout_has(struct layout layout, uint32_t column)
{
    for (size_t i = 0; i < layout.count; i++) {
        if (layout.columns[i].column == column) {
            return true;
        }
    }
    return layout.captioned && layout.captioned[column];
}

static int32_t paged_width(const struct layout_column *column)
{
    return LAYOUT_GAP + (column->right_aligned ? column->width : (int32_t)min_i64(column->width, PAGED_TEXT_WIDTH));
}

/* The column that names the rows, which is on every page. */
static const struct layout_column *anchor_of(const struct table *table, struct layout all)
{
    for (size_t i = 0; i < all.count; i++) {
        if (table->columns[all.columns[i].column].flags & (COLUMN_NAME | COLUMN_FLEXIBLE)) {
            return &all.columns[i];
        }
    }
    return &all.columns[0];
}

/* Shares the columns of `all` that are not in `first` out among pages, and returns those of the widget's page. */
static index_vector columns_of_page(struct table_widget *widget, struct layout all, struct layout first, int32_t width)
{
    const struct layout_column *anchor = anchor_of(widget->table, all);
    const int32_t room = width + LAYOUT_GAP - paged_width(anchor);
    index_vector columns = {0};
    size_t page = first.count ? 1 : 0;
    int32_t used = 0;
    widget->column_page_count = 1;
    for (size_t i = 0; i < all.count; i++) {
        const struct layout_column *column = &all.columns[i];
        if (column != anchor && !layout_has(first, column->column)) {
            if (used > 0 && used + paged_width(column) > room) {
                page++;
                used = 0;
            }
            used += paged_width(column);
            widget->column_page_count = page + 1;
            widget->columns_beyond += page > widget->column_page;
        } else if (column != anchor) {
            continue;
        }
        if (column == anchor || page == widget->column_page) {
            VECTOR_PUSH(widget->layout_arena, &columns, column->column);
        }
    }
    return columns;
}

static void lay_out_page(struct table_widget *widget, int32_t width)
{
    struct layout_request request = request_of(widget, width);
    const struct layout first =
        widget->chosen.count ? (struct layout){0} : layout_table(widget->layout_arena, &request);
    widget->layout = first;
    widget->column_page_count = 1;
    widget->columns_beyond = 0;
    if (!widget->chosen.count && !first.dropped_count) {
        return;
    }
    request.chosen = widget->chosen.count ? widget->chosen.items : NULL;
    request.chosen_count = widget->chosen.count;
    request.width = UNBOUNDED_WIDTH;
    request.shared = NULL;
    const index_vector columns = columns_of_page(widget, layout_table(widget->layout_arena, &request), first, width);
    if (widget->column_page > 0 || widget->chosen.count) {
        request.chosen = columns.items;
        request.chosen_count = columns.count;
        request.width = width;
        widget->layout = layout_table(widget->layout_arena, &request);
        widget->layout.caption = first.caption;
    }
}

int32_t table_widget_wanted_width(struct table_widget *widget, struct arena *scratch)
{
    struct layout_request request = request_of(widget, UNBOUNDED_WIDTH);
    request.chosen = widget->chosen.count ? widget->chosen.items : NULL;
    request.chosen_count = widget->chosen.count;
    return layout_table(scratch, &request).wanted_width + MARGIN + 1;
}

void table_widget_lay_out(struct table_widget *widget, int32_t width)
{
    if (widget->layout_width == width && width > 0) {
        return;
    }
    struct arena *arena = arena_create(widget->arena);
    widget->layout = (struct layout){0};
    arena_destroy(widget->layout_arena);
    widget->layout_arena = arena;
    lay_out_page(widget, width - MARGIN - 1);
    if (widget->column_page >= widget->column_page_count) {
        widget->column_page = widget->column_page_count - 1;
        lay_out_page(widget, width - MARGIN - 1);
    }
    widget->layout_width = width;
}

/* A number that is cut would be another number, so one that does not fit is left out. */
static void draw_aligned(struct canvas line, int32_t x, const struct layout_column *column, struct style style,
                         const char *text)
{
    if (!column->right_aligned) {
        canvas_fitted(line, x, 0, column->width, style, text);
    } else if (x + column->width <= line.width) {
        canvas_right(line, x + column->width, 0, style, text);
    }
}

static void draw_header(const struct table_widget *widget, struct canvas line, struct buffer *text)
{
    const struct row_order order = table_widget_shown_order(widget);
    canvas_repeat(line, 0, 0, line.width, PLAIN, ' ');
    int32_t x = MARGIN;
    for (size_t i = 0; i < widget->layout.count; i++) {
        const struct layout_column *column = &widget->layout.columns[i];
        const bool sorted = column->column == order.column;
        text->size = 0;
        buffer_format(text, "%s%s", widget->table->columns[column->column].title,
                      !sorted            ? ""
                      : order.descending ? " ▼"
                                         : " ▲");
        draw_aligned(line, x, column, STYLE(sorted ? INK_ACCENT : INK_MUTED, STYLE_BOLD), buffer_text(text));
        x += layout_full_width(column);
    }
    canvas_glyph(line, 0, 0, ACCENT, widget->column_page > 0 ? U'←' : ' ');
    if (widget->columns_beyond && x <= line.width) {
        canvas_glyph(line, line.width - 1, 0, ACCENT, U'→');
    }
}

static enum ink ink_of_tone(enum row_tone tone)
{
    static const enum ink inks[] = {[TONE_PLAIN] = INK_PLAIN,
                                    [TONE_MUTED] = INK_MUTED,
                                    [TONE_GOOD] = INK_GOOD,
                                    [TONE_NOTICE] = INK_NOTICE,
                                    [TONE_BAD] = INK_BAD};
    return inks[tone];
}

static bool has_differences(const struct table_widget *widget)
{
    for (size_t i = 0; i < widget->layout.count; i++) {
        if (widget->table->columns[widget->layout.columns[i].column].flags & COLUMN_SIGNED) {
            return true;
        }
    }
    return false;
}

/* A class colours names. A tone colours differences, or the first column where there are none. */
static enum ink ink_of_cell(const struct table_widget *widget, size_t place, struct row_look look, struct cell cell)
{
    const uint32_t flags = widget->table->columns[widget->layout.columns[place].column].flags;
    if (cell.type == CELL_UNKNOWN) {
        return INK_MUTED;
    }
    if (look.has_class && look.kernel_class != CLASS_OTHER && flags & COLUMN_NAME) {
        return ink_of_class(look.kernel_class);
    }
    const bool toned = look.tone == TONE_MUTED || flags & COLUMN_SIGNED || (place == 0 && !has_differences(widget));
    return toned ? ink_of_tone(look.tone) : INK_PLAIN;
}

static enum ink ink_of_bar(const struct column *column, struct row_look look)
{
    if (look.has_class && !(column->flags & COLUMN_SIGNED)) {
        return ink_of_class(look.kernel_class);
    }
    return look.tone == TONE_PLAIN ? INK_FIRST_SERIES : ink_of_tone(look.tone);
}

static struct row_look look_of(const struct table *table, uint32_t row)
{
    return table->look ? table->look(table, row) : (struct row_look){0};
}

static void draw_bars(const struct table_widget *widget, struct canvas line, uint32_t row, struct buffer *text)
{
    const struct table *table = widget->table;
    int32_t x = MARGIN;
    for (size_t i = 0; i < widget->layout.count; i++) {
        const struct layout_column *placed = &widget->layout.columns[i];
        if (placed->bar_width) {
            const enum ink ink = ink_of_bar(&table->columns[placed->column], look_of(table, row));
            text->size = 0;
            glyphs_append_signed_bar(text, cell_number(table_cell(table, placed->column, row)) / placed->bar_whole,
                                     placed->bar_width);
            canvas_text(line, x + placed->width + 1, 0, STYLE(ink, 0), buffer_text(text));
        }
        x += layout_full_width(placed);
    }
}

/* Returns the cells before the text. */
static int32_t draw_branch(const struct table_widget *widget, struct canvas line, int32_t x,
                           const struct layout_column *column, size_t at)
{
    const int32_t indent = layout_indent(column, widget->selected.depths[table_widget_position(widget, at)]);
    if (table_widget_has_children(widget, at)) {
        canvas_glyph(line, x + indent, 0, MUTED, widget->folded[table_widget_row(widget, at)] ? U'▸' : U'▾');
    }
    return indent + FOLD_MARK_WIDTH;
}

static void draw_row(const struct table_widget *widget, struct canvas line, size_t at, const struct pattern *pattern,
                     struct buffer *text)
{
    const struct table *table = widget->table;
    const uint32_t row = table_widget_row(widget, at);
    const struct row_look look = look_of(table, row);
    int32_t x = MARGIN;
    for (size_t i = 0; i < widget->layout.count && x < line.width; i++) {
        const struct layout_column *placed = &widget->layout.columns[i];
        const struct column *column = &table->columns[placed->column];
        const struct cell cell = table_cell(table, placed->column, row);
        const struct style style = STYLE(ink_of_cell(widget, i, look, cell), 0);
        text->size = 0;
        cell_append_text(text, cell, column->unit, column->flags);
        if (placed->right_aligned) {
            draw_aligned(line, x, placed, style, buffer_text(text));
        } else {
            const int32_t indent = placed->holds_tree ? draw_branch(widget, line, x, placed, at) : 0;
            const struct canvas room = canvas_part(line, x, 0, placed->width, 1);
            layout_shorten(text, placed, room.width - indent);
            canvas_searched(room, indent, 0, style, buffer_bytes(text), pattern);
        }
        x += layout_full_width(placed);
    }
    /* The match may be in a part of the name that does not show. */
    if (pattern && rows_match(table, row, pattern)) {
        canvas_glyph(line, 1, 0, STYLE(INK_NOTICE, STYLE_BOLD), '*');
    }
}

static void follow_cursor(struct table_widget *widget, size_t lines)
{
    const size_t count = table_widget_line_count(widget);
    if (widget->jumped && (widget->cursor < widget->top || widget->cursor >= widget->top + lines)) {
        widget->top = widget->cursor - min_size(widget->cursor, lines / 2);
    }
    widget->jumped = false;
    if (widget->cursor >= widget->top + lines) {
        widget->top = widget->cursor + 1 - lines;
    }
    widget->top = min_size(min_size(widget->top, widget->cursor), count - min_size(count, lines));
}

void table_widget_draw(struct table_widget *widget, struct canvas canvas, const struct table_drawing *drawing)
{
    table_widget_lay_out(widget, canvas.width);
    follow_cursor(widget, (size_t)drawing->lines);
    struct buffer text = {.arena = drawing->scratch};
    const int32_t header_y = drawing->y < 0 && drawing->y + drawing->lines > 0 ? 0 : drawing->y;
    for (int32_t i = 0; i < drawing->lines && widget->top + (size_t)i < table_widget_line_count(widget); i++) {
        const int32_t y = drawing->y + 1 + i;
        const struct canvas line = canvas_part(canvas, 0, y, canvas.width, 1);
        if (line.height == 0 || y == header_y) {
            continue;
        }
        draw_row(widget, line, widget->top + (size_t)i, drawing->pattern, &text);
        if (drawing->focused && widget->top + (size_t)i == widget->cursor) {
            canvas_glyph(line, 0, 0, PLAIN, '>');
            canvas_emphasize(line, 0, 0, MARGIN + widget->layout.width + 1, STYLE_CURSOR);
        }
        /* Last, as a reversed bar would read as a hole. */
        draw_bars(widget, line, table_widget_row(widget, widget->top + (size_t)i), &text);
    }
    draw_header(widget, canvas_part(canvas, 0, header_y, canvas.width, 1), &text);
}
