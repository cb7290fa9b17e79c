/* The description of a row of a kernel table, and the report that Enter opens on it. */
#ifndef KERNAV_ANALYSIS_KERNELS_DRILL_H
#define KERNAV_ANALYSIS_KERNELS_DRILL_H

#include "table/report.h"

struct report *kernel_row_open(const struct table *table, size_t row, struct arena *arena);
void kernel_row_describe(const struct table *table, size_t row, struct buffer *lines);

#endif
