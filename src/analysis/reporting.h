/* Small things that every analysis needs to put its report together. */
#ifndef KERNAV_ANALYSIS_REPORTING_H
#define KERNAV_ANALYSIS_REPORTING_H

#include "analysis/analysis.h"

/* Adds a scalar. Text and HTML show it only if its value is known, but JSON and CSV always have its key. */
struct report_part *reporting_add(struct report *report, const char *id, const char *title, enum unit unit,
                                  struct cell value);

/* The members of a `struct table` that tell its columns and its rows. */
#define TABLE_OF(column_array, row_array, count)                                            \
    .columns = (column_array), .column_count = COUNT_OF(column_array), .rows = (row_array), \
    .row_size = sizeof(*(row_array)), .row_count = (count)

/* Gives the table a copy of its columns, and returns the one called `id`, which may be changed until the next call. */
struct column *reporting_change_column(struct arena *arena, struct table *table, const char *id);

/* Starts a column hidden where it would say the same in every row. */
void reporting_hide_column_if(struct arena *arena, struct table *table, const char *id, bool uniform);

/* Adds a scalar to JSON and CSV only. Use it where text and HTML give the value in a sentence or a chart. */
void reporting_add_for_scripts(struct report *report, const char *id, enum unit unit, struct cell value);

/* A rank's number, or UNKNOWN for a single file that does not state one. */
int64_t reporting_rank_number(const struct trace *trace, uint32_t rank);

/* "1 gap", "1,204 gaps". */
const char *reporting_counted(struct arena *arena, int64_t count, const char *noun);

/* Adds nothing for NULL. */
void reporting_add_text(struct report *report, const char *id, const char *title, const char *text);

/* Says how to get ops, where graph replays that have none take much of the time. */
void reporting_add_replay_advice(struct report *report, const struct trace *trace);

/* A main table without rows. */
void reporting_add_empty_table(struct report *report, const struct column_set *set, const char *reason);

/* The place of `name` among `groupings`, which end in NULL; 0 for NULL.
 * Fails the job with ERROR_USAGE when it is not among them. */
size_t reporting_find_grouping(const char *const *groupings, const char *name);

/* A copy of a set's columns that may be retitled, hidden or added to, with room for `extra` more. */
struct column *reporting_copy_columns(struct arena *arena, const struct column_set *set, size_t extra);

/* The column must be among the `count`. */
struct column *reporting_column(struct column *columns, size_t count, const char *id);

/* Starts a further item of a description: writes " · " unless a line has just begun. */
void reporting_separate(struct buffer *lines);

/* Appends such an item, unless the cell is unknown. */
void reporting_describe_cell(struct buffer *lines, const char *before, struct cell cell, enum unit unit,
                             const char *after);

/* Adds a row's cells as scalars, for those of `ids` that the table has. They end in NULL. */
void reporting_add_cells(struct report *report, const struct table *table, size_t row, const char *const *ids);

/* Sorts the slices in place. */
struct slice_list reporting_by_start(struct arena *arena, const struct trace *trace, index_vector slices);

/* The one series of a chart. */
const struct chart_series *reporting_series(struct arena *arena, const struct chart_point *points, size_t count);

#endif
