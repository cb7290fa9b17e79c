/* Reads the rows of a large table ahead, by ranges of row ids, each through a connection of its own.
 * It gives up at anything unusual, such as damage or a gap in the ids, and leaves that to a plain scan.
 * For wire/database.c. */
#ifndef KERNAV_WIRE_DATABASE_AHEAD_H
#define KERNAV_WIRE_DATABASE_AHEAD_H

#include "base/vector.h"
#include "wire/database_file.h"

enum { MOST_LOOKUPS = 2 };

struct table_selection {
    const char *table;   /* quoted */
    const char *columns; /* as SQL, each after a comma */
    size_t column_count;
};

/* Another table, whose row ids stand in some columns of the one that is scanned. */
struct table_lookup {
    struct table_selection selection;
    uint64_t id_columns; /* a bit for each */
};

struct scan_plan {
    struct table_selection selection;
    struct table_lookup lookups[MOST_LOOKUPS];
    size_t lookup_count;
};

struct stored_value {
    union {
        int64_t integer;
        double real;
        const char *text; /* also of a blob; with a NUL after it */
    };
    uint32_t text_size;
    int type; /* as SQLite numbers them */
};

/* Rows by rising id. Each is its id and then its columns. */
struct row_batch {
    VECTOR(struct stored_value) values;
    size_t width;
};

struct rows_ahead {
    struct row_batch scanned;
    struct row_batch looked_up[MOST_LOOKUPS]; /* they may lack any row */
    bool ends_table;
    bool lookup_met_damage;
};

struct database_ahead;

/* `first_id` is that of a row. The threads end with `arena`, and the file and the plan's texts must last until then. */
struct database_ahead *database_ahead_start(struct arena *arena, const struct database_file *file,
                                            const struct scan_plan *plan, int64_t first_id);

/* The rows that follow the last ones, and hold until the next call. NULL when it gives up. */
const struct rows_ahead *database_ahead_next(struct database_ahead *ahead);

/* The row with this id, or NULL. */
const struct stored_value *row_batch_find(const struct row_batch *batch, int64_t id);

#endif
