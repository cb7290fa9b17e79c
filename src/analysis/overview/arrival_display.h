/* The words and places by which reports show who waited for whom. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H

#include "measure/arrivals.h"
#include "table/table.h"

/* The collective at which a device was latest, with the time in which the others waited; else all of its work. */
struct place arrivals_place(const struct trace *trace, const struct arrivals *arrivals, uint32_t device);

/* "rank 3", or "GPU 2" where the rank alone does not tell. */
const char *arrivals_name(struct arena *arena, const struct trace *trace, uint32_t device);

#endif
