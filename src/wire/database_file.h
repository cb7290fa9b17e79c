/* Lets SQLite read a source and its write-ahead log, and nothing else. It takes no lock and writes no file.
 * For wire/database.c. */
#ifndef KERNAV_WIRE_DATABASE_FILE_H
#define KERNAV_WIRE_DATABASE_FILE_H

#include "wire/source.h"

#include <sqlite3.h>

struct database_file;

struct database_file *database_file_create(struct arena *arena, struct source *source);

/* Whether database_file_again may be called. Without locks, only one connection can read a log. */
bool database_file_can_be_shared(const struct database_file *file);

/* The same file, for a connection on another thread. */
struct database_file *database_file_again(struct arena *arena, const struct database_file *file);

/* Opens a connection that runs nothing of the file's, and returns SQLite's status. The arena closes it. */
int database_file_connect(const struct database_file *file, struct arena *arena, uint32_t cache_kib,
                          sqlite3 **connection);

/* Whether the file is shorter than its header says. */
bool database_file_is_cut(const struct database_file *file);

/* With its log. */
int64_t database_file_size(const struct database_file *file);

/* As database_log_problem; NULL without a log. */
const char *database_file_log_problem(const struct database_file *file);

/* A job cannot unwind through SQLite, so a failed read is kept until this call fails the job with it. */
void database_file_check(const struct database_file *file);

#endif
