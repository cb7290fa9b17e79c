/* The Kernels pane's table in brief, for the summary. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_TOP_KERNELS_H
#define KERNAV_ANALYSIS_OVERVIEW_TOP_KERNELS_H

#include "analysis/kernels/kernel_table.h"

/* The pane's own first rows, so that the two cannot disagree. */
struct table top_kernels_table(struct arena *arena, struct kernel_groups *kernels);

/* Each layer of a compiled model has ops of its own, so the top few may say little of where the time goes. */
const char *top_kernels_title_with_classes(struct arena *arena, const char *title, const struct kernel_groups *kernels);

/* Without a device's timeline, the classes of the kernels are the best account of the time. */
void top_kernels_add_class_chart(struct report *report, const struct kernel_groups *kernels);

#endif
