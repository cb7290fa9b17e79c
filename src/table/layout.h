/* Which columns of a table fit a width, and how wide each is. Text reports and the viewer share it.
 * It looks at a bounded sample of the rows, so its cost does not grow with the table. */
#ifndef KERNAV_TABLE_LAYOUT_H
#define KERNAV_TABLE_LAYOUT_H

#include "table/shared_cells.h"
#include "table/table.h"

enum { LAYOUT_GAP = 2 }; /* blanks between two columns */

/* What a sample of the rows shows of one column. Start it zeroed, and again when the rows change. */
struct layout_sample {
    bool searched;
    bool has_value;
    bool measured;
    size_t prefix_size; /* that was left out of what was measured */
    int32_t width;
    int32_t width_in_tree;
    double highest;
};

struct layout_request {
    const struct table *table;
    const uint32_t *rows;   /* those that can be shown; NULL for the table's first `row_count` */
    const uint32_t *depths; /* of those rows in a tree, or NULL */
    size_t row_count;
    const uint32_t *chosen; /* columns that are all laid out, even past the width; NULL to choose by priority */
    size_t chosen_count;
    const struct column *kept; /* shown even if hidden or of low priority: the sort column. May be NULL */
    int32_t width;
    int32_t tree_margin;               /* cells before the tree column's text at depth 0, for a fold mark */
    int32_t title_margin;              /* cells after the title of `kept`, for a sort mark */
    const struct shared_cells *shared; /* what the rows have in common, to be said once; NULL to say it in each */
    struct layout_sample *samples;     /* one for each column, from a caller that asks again and again; else NULL */
};

struct layout_column {
    uint32_t column;
    int32_t width;
    bool right_aligned;
    bool holds_tree;    /* indent its text by layout_indent */
    int32_t bar_width;  /* 0 for no bar; else a blank and the bar follow the cell */
    size_t prefix_size; /* the bytes that each cell starts with, which the caption gives */
    double bar_whole;   /* the magnitude that fills the bar */
};

struct layout {
    const struct layout_column *columns;
    size_t count;
    size_t dropped_count;  /* left out for lack of width */
    int32_t width;         /* may pass the request's when the columns are chosen or cannot be dropped */
    int32_t wanted_width;  /* at which no column is left out, and no text is cut very short */
    const char *caption;   /* what is the same in every row, and so is left out of them; or NULL */
    const bool *captioned; /* by column: whether the caption gives its value */
};

struct layout layout_table(struct arena *arena, const struct layout_request *request);

/* Returns whether a column is shown when there is room for it. It is if it is not hidden and has a known value in some
 * row. */
bool layout_shows_by_default(const struct table *table, uint32_t column);

/* With its bar, and the gap after it. */
int32_t layout_full_width(const struct layout_column *column);

/* The blanks before a row of a tree. Deep rows stop moving right, to leave room for their text. */
int32_t layout_indent(const struct layout_column *column, uint32_t depth);

/* Rewrites a left-aligned cell's text for `width` cells, with an ellipsis for what is left out. The column's prefix
 * goes. A path or a scope that does not fit loses its start, and a name keeps an end such as ".12" or "(unrolled)".
 * "a::b::c: Name" becomes "a…Name". Other text is left to be cut on the right. */
void layout_shorten(struct buffer *text, const struct layout_column *column, int32_t width);

/* Appends safe text, aligned and padded to `width` cells. Text is cut to fit; a right-aligned number never is. */
void layout_append_padded(struct buffer *line, struct bytes text, int32_t width, bool right_aligned);

/* Appends the blank and the bar that follow a cell, padded; nothing for a column without a bar. */
void layout_append_bar(struct buffer *line, const struct layout_column *column, struct cell cell);

void layout_append_blanks(struct buffer *line, int32_t count);

#endif
