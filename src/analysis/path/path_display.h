/* The words, tables and bar that show a critical path, as measured or after changes. */
#ifndef KERNAV_ANALYSIS_PATH_PATH_DISPLAY_H
#define KERNAV_ANALYSIS_PATH_PATH_DISPLAY_H

#include "analysis/analysis.h"
#include "measure/critical_path.h"

extern const struct column_set path_column_set;
extern const struct column_set path_part_column_set;

/* Its name, or for a row without one what it stands for. */
const char *path_row_title(struct arena *arena, const struct path_row *row);

/* "the host", "compute", … for a sentence that ends in "is the limit". */
const char *path_limit_words(enum path_part limit);

/* Why a scope has nothing to replay. */
const char *path_empty_reason(const struct scope *scope);

/* One bar of a CHART_SHARES. */
struct chart_series path_bar(struct arena *arena, const char *name, const struct critical_path *path);

/* Adds the table "parts" and the figures that go with it, for scripts. `estimated` is for a path after changes. */
void path_add_figures(struct report *report, const struct scope *scope, const struct critical_path *path,
                      bool estimated);

/* The table "rows". `savings` is NULL for a path after changes, whose times are then estimates. */
struct table path_table(struct arena *arena, const struct scope *scope, const struct critical_path *path,
                        const struct path_savings *savings);

/* The row of the path behind a row of that table; NULL for any other table. */
const struct path_row *path_table_row(const struct table *table, size_t row);

/* Adds a note where much of the path is unexplained. */
void path_add_doubt(struct report *report, const struct critical_path *path);

/* Adds a note where the file cannot tell a collective's waiting from its transfer. */
void path_add_cautions(struct report *report, const struct scope *scope);

/* The message of WARNING_UNEXPLAINED_PATH for a report with those figures; NULL when it is not called for. */
const char *path_unexplained_warning(struct arena *arena, const struct report *report);

#endif
