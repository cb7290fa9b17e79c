#include "ui/table_widget.h"

#include "base/job.h"

/* Keeps the cursor on `position`, or on the row that it is folded into. */
static void list_unfolded(struct table_widget *widget, size_t position)
{
    const struct row_list selected = widget->selected;
    VECTOR_RESERVE(widget->arena, &widget->unfolded, selected.count);
    widget->unfolded.count = 0;
    widget->cursor = 0;
    uint32_t folded_depth = NO_INDEX;
    for (size_t at = 0; at < selected.count; at++) {
        if (selected.depths[at] <= folded_depth) {
            folded_depth = widget->folded[selected.rows[at]] ? selected.depths[at] : NO_INDEX;
            widget->cursor = at <= position ? widget->unfolded.count : widget->cursor;
            widget->unfolded.items[widget->unfolded.count++] = (uint32_t)at;
        }
    }
    widget->layout_width = 0;
}

struct table_widget *table_widget_create(struct arena *arena, const struct table *table, const struct filter *filter,
                                         struct row_order order)
{
    struct table_widget *widget = ARENA_NEW(arena, struct table_widget);
    widget->arena = arena;
    widget->table = table;
    widget->samples = ARENA_ARRAY(arena, struct layout_sample, table->column_count);
    struct arena *selected_arena = arena_create(arena);
    const struct row_list selected = rows_select(selected_arena, table, filter, order);
    widget->shared = shared_cells_find(arena, table, selected.rows, selected.count);
    if (table->parent) {
        /* What a filter has picked out is not folded away. */
        const bool folds = table->look && selected.count == table->row_count;
        widget->folded = ARENA_ARRAY(arena, bool, table->row_count + 1);
        for (size_t row = 0; folds && row < table->row_count; row++) {
            job_check_every(row);
            widget->folded[row] = table->look(table, row).starts_folded;
        }
    }
    table_widget_reorder(widget, selected_arena, selected, order);
    return widget;
}

void table_widget_reorder(struct table_widget *widget, struct arena *arena, struct row_list rows,
                          struct row_order order)
{
    arena_move(arena, widget->arena);
    arena_destroy(widget->selected_arena);
    widget->selected_arena = arena;
    widget->selected = rows;
    widget->order = order;
    widget->cursor = widget->top = 0;
    memset(widget->samples, 0, widget->table->column_count * sizeof(*widget->samples));
    widget->layout_width = 0;
    if (widget->folded) {
        list_unfolded(widget, 0);
    }
}

struct row_order table_order_of_text(const struct table *table, const char *text)
{
    if (!text) {
        return (struct row_order){.column = NO_INDEX};
    }
    const bool descending = text[0] == '-';
    return (struct row_order){table_find_column(table, bytes_of(text + descending)), descending};
}

struct row_order table_widget_shown_order(const struct table_widget *widget)
{
    return widget->order.column != NO_INDEX ? widget->order
                                            : table_order_of_text(widget->table, widget->table->sorted_by);
}

size_t table_widget_line_count(const struct table_widget *widget)
{
    return widget->folded ? widget->unfolded.count : widget->selected.count;
}

size_t table_widget_position(const struct table_widget *widget, size_t line)
{
    return widget->folded ? widget->unfolded.items[line] : line;
}

uint32_t table_widget_row(const struct table_widget *widget, size_t line)
{
    return widget->selected.rows[table_widget_position(widget, line)];
}

/* `position` must have a parent. */
static size_t parent_position(struct row_list selected, size_t position)
{
    const uint32_t depth = selected.depths[position];
    while (selected.depths[position] >= depth) {
        position--;
    }
    return position;
}

void table_widget_reveal(struct table_widget *widget, size_t position)
{
    widget->jumped = true;
    if (!widget->folded) {
        widget->cursor = position;
        return;
    }
    for (size_t at = position; widget->selected.depths[at] > 0;) {
        at = parent_position(widget->selected, at);
        widget->folded[widget->selected.rows[at]] = false;
    }
    list_unfolded(widget, position);
}

static bool has_children_at(struct row_list selected, size_t position)
{
    return selected.depths && position + 1 < selected.count &&
           selected.depths[position + 1] > selected.depths[position];
}

bool table_widget_has_children(const struct table_widget *widget, size_t line)
{
    return has_children_at(widget->selected, table_widget_position(widget, line));
}

void table_widget_toggle_fold(struct table_widget *widget)
{
    size_t position = table_widget_position(widget, widget->cursor);
    if (!has_children_at(widget->selected, position) && widget->selected.depths[position] > 0) {
        position = parent_position(widget->selected, position);
    }
    bool *folded = &widget->folded[widget->selected.rows[position]];
    *folded = !*folded;
    list_unfolded(widget, position);
}

void table_widget_toggle_all_folds(struct table_widget *widget)
{
    memset(widget->folded, widget->unfolded.count == widget->selected.count, widget->table->row_count);
    list_unfolded(widget, table_widget_position(widget, widget->cursor));
}
