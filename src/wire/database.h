/* Reads the tables of an untrusted SQLite file. Only stored columns of plain tables are read, so none of the file's
 * views, triggers or expressions ever runs. A missing table has no rows, a missing column has no values, and damaged
 * rows are skipped. */
#ifndef KERNAV_WIRE_DATABASE_H
#define KERNAV_WIRE_DATABASE_H

#include "base/numbers.h"
#include "wire/source.h"

struct database;
struct rows;

bool database_detect(struct bytes head);

/* The name of a table or column as SQL writes it, in double quotes. */
const char *database_quote(struct arena *arena, const char *name);

/* Fails the job when not even the list of tables is readable. The arena closes it. */
struct database *database_open(struct arena *arena, struct source *source);

size_t database_table_count(const struct database *database);
const char *database_table_name(const struct database *database, size_t table);
bool database_has_table(const struct database *database, const char *table);

/* Whether the file is shorter than it says, and whether any rows could not be read so far. */
bool database_is_cut(const struct database *database);
bool database_is_damaged(const struct database *database);

/* Rows that are still in a -wal file are read too. If some could not be, this returns the end of a sentence that starts
 * "the -wal file". Otherwise it returns NULL. */
const char *database_unread_log(const struct database *database);

/* Rows go with `arena`, which must not outlive the database. Values are asked for by their place in `columns`. */
struct rows *database_scan(struct database *database, struct arena *arena, const char *table,
                           const char *const *columns, size_t count);
bool database_next(struct rows *rows);

/* For finding rows by the integer column `key`. After a miss, no column has a value. */
struct rows *database_index(struct database *database, struct arena *arena, const char *table, const char *key,
                            const char *const *columns, size_t count);
bool database_find(struct rows *rows, int64_t id);

/* Call it before a scan to announce that `index` will be asked for the ids in some of the scan's columns, which are
 * given as one bit each. For a large table, those rows are then read ahead on spare threads too. A row that is found is
 * valid until the scan moves on. The scan and the index must belong to the same arena. */
void database_expect_finds(struct rows *rows, uint64_t id_columns, struct rows *index);

/* UNKNOWN, NAN or empty for NULL. A number may be stored as text. Text holds until the rows move. */
int64_t database_integer(const struct rows *rows, size_t column);
double database_real(const struct rows *rows, size_t column);
struct bytes database_text(const struct rows *rows, size_t column);

#endif
