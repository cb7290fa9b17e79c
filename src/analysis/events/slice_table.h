/* A table with a row for each slice of a list. It stores nothing for a row, so any length is cheap. */
#ifndef KERNAV_ANALYSIS_EVENTS_SLICE_TABLE_H
#define KERNAV_ANALYSIS_EVENTS_SLICE_TABLE_H

#include "analysis/analysis.h"

extern const struct column_set event_column_set;
extern const struct column_set fact_column_set; /* of slice_report */

/* The slices must be ordered by start. With `brief`, a name, kind or track that all share starts hidden. */
struct table slice_table_create(struct arena *arena, const struct scope *scope, struct slice_list slices, bool brief);

/* The same before the waits and the layers are worked out. The first cell that needs them does that, so unlike in any
 * other table, reading a cell may be slow and may fail. */
struct table slice_table_unmeasured(const struct scope *scope, struct slice_list slices);

/* The report of events_analysis, with such a table. */
struct report *events_report_unmeasured(struct arena *arena, const struct scope *scope);

/* Adds the table of the calls as the report's main table, after a histogram of their durations. */
void slice_table_add_calls(struct report *report, const struct scope *scope, struct slice_list calls);

/* Whether slice_class means something for it. */
bool slice_has_class(const struct trace *trace, slice_id slice);

#endif
