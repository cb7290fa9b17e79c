/* The one page that says, from the top down, why a kernel takes its time. */
#ifndef KERNAV_ANALYSIS_COUNTERS_KERNEL_PAGE_H
#define KERNAV_ANALYSIS_COUNTERS_KERNEL_PAGE_H

#include "analysis/counters/counter_table.h"

/* With the kernel's calls and times above, and its whole name below. */
struct report *kernel_page(struct arena *arena, const struct counter_row *row);

/* From what bounds it down to its hottest source lines. */
void kernel_page_add_sections(struct report *report, const struct counter_row *row);

/* Says what bounds the kernel with the most time among those that have counters, of which there must be one. */
const char *kernel_page_top_verdict(struct arena *arena, const struct counted_kernels *kernels);

#endif
