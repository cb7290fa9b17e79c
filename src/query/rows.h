/* The rows of a table that a filter leaves, in the chosen order. */
#ifndef KERNAV_QUERY_ROWS_H
#define KERNAV_QUERY_ROWS_H

#include "query/filter.h"
#include "query/pattern.h"

struct row_order {
    uint32_t column; /* NO_INDEX keeps the table's own order */
    bool descending;
};

struct row_list {
    const uint32_t *rows;
    const uint32_t *depths; /* NULL for a table without parents */
    size_t count;
};

/* Selects and sorts a table's rows. It applies the filter's terms on columns that the table has, and its name terms
 * unless the table's scope has applied them already. Unknown cells sort last. In a tree, children follow their parent,
 * and a row that passes keeps its ancestors. */
struct row_list rows_select(struct arena *arena, const struct table *table, const struct filter *filter,
                            struct row_order order);

/* Returns whether a term has no effect on this table, because it selects events and the table's rows are stretches of
 * time. */
bool rows_ignore_term(const struct table *table, const struct filter *filter, size_t index);

/* Whether one of the row's COLUMN_NAME cells matches; in a table with none, any text cell. */
bool rows_match(const struct table *table, size_t row, const struct pattern *pattern);

/* The position in `list` of the first row that matches, from `start` on and wrapping round; list.count when
 * none does. It matches each distinct text once, so use it to search a long list. */
size_t rows_find(struct arena *scratch, const struct table *table, struct row_list list, size_t start, bool backwards,
                 const struct pattern *pattern);

#endif
