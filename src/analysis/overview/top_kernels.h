/* The Kernels pane's table in brief, for the summary. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_TOP_KERNELS_H
#define KERNAV_ANALYSIS_OVERVIEW_TOP_KERNELS_H

#include "analysis/kernels/kernel_table.h"

/* The pane's own first rows, so that the two cannot disagree. */
struct table top_kernels_table(struct arena *arena, struct kernel_groups *kernels);

/* Returns a title that also gives the shares of the kernel classes. Each layer of a compiled model has its own ops, so
 * the top few kernels alone may say little about where the time goes. */
const char *top_kernels_title_with_classes(struct arena *arena, const char *title, const struct kernel_groups *kernels);

/* Adds a chart of time by kernel class, which is the best overview of a trace that has no device timeline. */
void top_kernels_add_class_chart(struct report *report, const struct kernel_groups *kernels);

#endif
