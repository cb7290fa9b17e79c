/* Names and timeline positions for the reports that show which device kept the others waiting. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_ARRIVAL_DISPLAY_H

#include "measure/arrivals.h"
#include "table/table.h"

/* Returns the collective at which a device was latest, with the time that the others waited for it. If there is none,
 * returns all of the device's work. */
struct place arrivals_place(const struct trace *trace, const struct arrivals *arrivals, uint32_t device);

/* "rank 3", or "GPU 2" where the rank alone does not tell. */
const char *arrivals_name(struct arena *arena, const struct trace *trace, uint32_t device);

#endif
