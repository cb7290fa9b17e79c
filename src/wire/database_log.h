/* The write-ahead log of an SQLite file, which holds the latest rows when the writer was killed or still runs.
 * For wire/database_file.c. */
#ifndef KERNAV_WIRE_DATABASE_LOG_H
#define KERNAV_WIRE_DATABASE_LOG_H

#include "wire/source.h"

struct database_log;

/* NULL when the database has no log with rows in it. `path` may be NULL. */
struct database_log *database_log_find(struct arena *arena, const char *path);

/* NULL when the log cannot be opened. */
struct source *database_log_source(const struct database_log *log);

/* Memory for the index that SQLite would keep in a -shm file beside the database. NULL past its end. */
void *database_log_index(const struct database_log *log, int64_t offset, int64_t size);

/* Once SQLite has read the log: why some of its rows are not read, as the rest of a sentence. Else NULL. */
const char *database_log_problem(const struct database_log *log);

#endif
