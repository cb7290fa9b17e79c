/* What all rows of a table have in common, so that people can be told it once and not in every row. */
#ifndef KERNAV_TABLE_SHARED_CELLS_H
#define KERNAV_TABLE_SHARED_CELLS_H

#include "table/table.h"

struct shared_cells {
    bool constant; /* every row has `value` */
    struct cell value;
    struct bytes prefix; /* else the directories or outer scopes that every known cell starts with; may be empty */
};

/* One for each column of the table. It reads every one of `rows`, and so gives NULL for a very long table. */
const struct shared_cells *shared_cells_find(struct arena *arena, const struct table *table, const uint32_t *rows,
                                             size_t row_count);

/* Whether it reads as a file's path or as nested scopes, whose end says the most: "jit(f)/layer/dot". */
bool text_is_path(struct bytes text);

#endif
