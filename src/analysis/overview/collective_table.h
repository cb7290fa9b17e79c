/* A scope's collectives, grouped by operation, size and process group. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_COLLECTIVE_TABLE_H
#define KERNAV_ANALYSIS_OVERVIEW_COLLECTIVE_TABLE_H

#include "analysis/analysis.h"

struct table collective_table(struct arena *arena, const struct scope *scope);

extern const struct column_set collective_table_columns;

#endif
