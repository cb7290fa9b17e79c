/* The table of groups of kernels, for the Kernels pane and for every drill-down. */
#ifndef KERNAV_ANALYSIS_KERNELS_KERNEL_TABLE_H
#define KERNAV_ANALYSIS_KERNELS_KERNEL_TABLE_H

#include "analysis/analysis.h"
#include "measure/kernel_groups.h"

extern const struct column_set kernel_column_set;

/* It makes the short names of the groups unique. */
struct table kernel_table_create(struct arena *arena, struct kernel_groups *rows);

#endif
