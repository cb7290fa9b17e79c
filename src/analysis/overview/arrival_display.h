/* The words and places by which reports show who waited for whom. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H

#include "measure/arrivals.h"
#include "table/table.h"

/* From when the first other device arrived until the end of the collective at which a device was latest. */
struct place arrivals_place(const struct trace *trace, const struct device_arrivals *arrivals);

/* "rank 3", or "GPU 2" where the rank alone does not tell. */
const char *arrivals_name(struct arena *arena, const struct trace *trace, uint32_t device);

#endif
