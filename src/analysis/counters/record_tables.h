/* The views of what a counter profiler recorded: every raw metric, its own advice, and the sampled instructions. */
#ifndef KERNAV_ANALYSIS_COUNTERS_RECORD_TABLES_H
#define KERNAV_ANALYSIS_COUNTERS_RECORD_TABLES_H

#include "analysis/counters/counter_table.h"
#include "measure/counters/records.h"

/* For the page of one kernel. Where some spots have source lines, it leaves out those that have none. */
struct table hot_spot_table_create(struct arena *arena, const struct counter_row *kernel, struct hot_spots spots);

#endif
