/* What the rows of `nsys stats` mean. */
#ifndef KERNAV_FORMATS_NSIGHT_STATS_ROWS_H
#define KERNAV_FORMATS_NSIGHT_STATS_ROWS_H

#include "formats/nsight/stats/table.h"

struct stats_timeline;

/* The rows of cuda_gpu_trace become the records that the report itself holds. */
struct stats_timeline *stats_timeline_create(struct builder *builder, struct arena *scratch);
void stats_timeline_add_row(struct stats_timeline *timeline, const struct stats_table *table);
void stats_timeline_finish(struct stats_timeline *timeline);

/* A row of a summary. It is false, with a warning, for one that cannot be read. */
bool stats_read_total(struct builder *builder, const struct stats_table *table, struct total *total);

#endif
