/* Turns a row of a table, or one event, into a change for a what-if, and into the filter that expresses that change. */
#ifndef KERNAV_ANALYSIS_PATH_WHAT_IF_ROW_H
#define KERNAV_ANALYSIS_PATH_WHAT_IF_ROW_H

#include "measure/replay.h"

#define WHAT_IF_ROW_PREFIX "row="

struct what_if_row {
    struct row_events events;
    /* row="TITLE", which stands in a line of changes in place of a filter. */
    const char *reference;
    /* What a factor of 0 does to it. A row of the path may be time that is no whole event, such as a kind of delay. */
    struct change change;
};

bool what_if_takes_row(const struct table *table, size_t row);

/* The table's row must be one that a what-if takes. */
struct what_if_row what_if_row_of_table(struct arena *arena, const struct table *table, size_t row);
struct what_if_row what_if_row_of_slice(struct arena *arena, const struct scope *scope, slice_id slice);

/* False for a row with nothing that a replay has, such as unexplained time or a mark on a device's track. */
bool what_if_row_can_change(const struct what_if_row *row);

/* A filter that, within the scope's range, makes a what-if change that row and nothing else. It is checked against the
 * trace, which takes a few passes over it. NULL when no short filter does, as for the kernels of one input shape. */
const char *what_if_row_filter(struct arena *arena, const struct what_if_row *row);

#endif
