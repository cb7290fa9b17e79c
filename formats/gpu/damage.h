/* Warnings that the readers of CSV files and of databases share. */
#ifndef KERNAV_FORMATS_GPU_DAMAGE_H
#define KERNAV_FORMATS_GPU_DAMAGE_H

#include "store/builder.h"
#include "wire/csv.h"
#include "wire/database.h"

/* The duration of a record; or UNKNOWN, with a warning that it is dropped. */
int64_t damage_checked_duration(struct builder *builder, int64_t start, int64_t end);

/* As csv_next, but it skips a row with the wrong number of cells, and warns. */
bool damage_next_whole_row(struct builder *builder, struct csv *csv);

/* Warns when the data ends in this row: profilers end every row, though editors may not. */
void damage_check_line_end(struct builder *builder, const struct csv *csv);

/* The name for a kernel that has none, with a warning. */
string_id damage_unnamed_kernel(struct builder *builder);

/* After reading a database: warns of rows that were lost, in it or in its -wal file. */
void damage_report_database(struct builder *builder, const struct database *database);

#endif
