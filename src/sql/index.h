/* A table's rows in SQL's order of one column: NULL, then numbers, then text by its bytes. It finds the rows that a
 * condition may hold for, and sorts rows without copying their values. */
#ifndef KERNAV_SQL_INDEX_H
#define KERNAV_SQL_INDEX_H

#include "sql/session.h"

struct sql_index {
    struct sql_column *column;
    const int64_t *keys;   /* by row; they rise with the value, and equal values have equal keys */
    const uint32_t *order; /* the rows by key, and those of one key in the table's order */
    size_t count;
    size_t null_count;
    bool has_numbers;
    bool has_text;
    bool keys_are_values; /* all its values are integers */
};

/* Positions in an index's `order`, from `first` up to but not including `end`. */
struct sql_stretch {
    size_t first;
    size_t end;
};

/* Made on first use. */
const struct sql_index *sql_index_of(struct sql_column *column);

/* Narrows a stretch to the rows for which `column COMPARISON value` holds. The comparison is one of SQLite's codes for
 * =, <, <=, > and >=. Where SQL might first convert between text and numbers, it leaves out only the NULLs. */
struct sql_stretch sql_index_narrow(const struct sql_index *index, struct sql_stretch stretch, int comparison,
                                    struct cell value);

/* Rows of equal value keep their order. */
void sql_index_sort(struct arena *scratch, const struct sql_index *index, bool descending, uint32_t *rows,
                    size_t count);

#endif
