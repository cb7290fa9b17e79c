/* A table on screen: its order, folds, columns and cursor. A frame costs the same whatever the row count. */
#ifndef KERNAV_UI_TABLE_WIDGET_H
#define KERNAV_UI_TABLE_WIDGET_H

#include "query/rows.h"
#include "table/layout.h"
#include "ui/canvas.h"

struct table_widget {
    struct arena *arena;
    const struct table *table;
    struct row_order order;
    struct row_list selected; /* what the filter leaves, in order */
    struct arena *selected_arena;
    bool *folded;          /* by row; NULL for a table without parents */
    index_vector unfolded; /* the positions in `selected` that show, when `folded` is set */
    size_t cursor;         /* these count lines: rows that show */
    size_t top;
    bool jumped; /* if the cursor is out of sight, the next frame puts it in the middle */

    index_vector chosen; /* the user's columns; empty to go by priority */
    size_t column_page;  /* the columns that do not fit are on further pages */
    size_t column_page_count;
    size_t columns_beyond;             /* on the pages after this one */
    const struct shared_cells *shared; /* of the selected rows */
    struct layout_sample *samples;     /* of the selected rows */
    struct layout layout;
    struct arena *layout_arena;
    int32_t layout_width; /* 0 when the layout is out of date */
};

/* May be slow, so make it in a job. */
struct table_widget *table_widget_create(struct arena *arena, const struct table *table, const struct filter *filter,
                                         struct row_order order);

/* Replaces the rows with the same rows in another order, takes over their arena, and moves the cursor to the top. */
void table_widget_reorder(struct table_widget *widget, struct arena *arena, struct row_list rows,
                          struct row_order order);

/* Parses a sort order such as "-total" or "name". The result's column is NO_INDEX if the table has no such column, or
 * if `text` is NULL. */
struct row_order table_order_of_text(const struct table *table, const char *text);

/* The user's order, else the one that the table says it has. */
struct row_order table_widget_shown_order(const struct table_widget *widget);

size_t table_widget_line_count(const struct table_widget *widget);

/* A line's position in `selected`, and its row of the table. */
size_t table_widget_position(const struct table_widget *widget, size_t line);
uint32_t table_widget_row(const struct table_widget *widget, size_t line);

/* Puts the cursor on a position in `selected`, unfolding what hides it. */
void table_widget_reveal(struct table_widget *widget, size_t position);

bool table_widget_has_children(const struct table_widget *widget, size_t line);

/* On a row without children, folds its parent. */
void table_widget_toggle_fold(struct table_widget *widget);

/* Unfolds everything if anything is folded, else folds everything. */
void table_widget_toggle_all_folds(struct table_widget *widget);

/* The width of a canvas on which no column would be left out. */
int32_t table_widget_wanted_width(struct table_widget *widget, struct arena *scratch);

/* Brings `layout` up to date for a canvas of this width. */
void table_widget_lay_out(struct table_widget *widget, int32_t width);

struct table_drawing {
    int32_t y;     /* of the header; may be above the canvas, where the header then stays in its first line */
    int32_t lines; /* under the header */
    bool focused;
    const struct pattern *pattern;
    struct arena *scratch;
};

void table_widget_draw(struct table_widget *widget, struct canvas canvas, const struct table_drawing *drawing);

#endif
