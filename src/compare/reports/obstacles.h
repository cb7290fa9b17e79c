/* Why two runs cannot be judged against each other. Each reason is a clause that can follow "as". */
#ifndef KERNAV_COMPARE_REPORTS_OBSTACLES_H
#define KERNAV_COMPARE_REPORTS_OBSTACLES_H

#include "compare/reports/headline.h"

/* NULL when the headline's ratio can be judged. */
const char *obstacle_to_time(struct arena *arena, const struct comparison *comparison, const struct headline *headline);

/* NULL when the peaks of memory can be judged. */
const char *obstacle_to_memory(struct arena *arena, const struct comparison *comparison);

/* A higher ratio that the recordings support too, where the headline may flatter B. */
struct doubt {
    double ratio;       /* NAN where there is no doubt */
    const char *reason; /* ends in that ratio */
};

struct doubt doubt_about(struct arena *arena, const struct comparison *comparison, const struct headline *headline);

/* The fullest pool of a device, if either side has one; else that of a host. UNKNOWN for a side without such a pool. */
struct memory_peaks {
    bool on_device;
    int64_t bytes[SIDE_COUNT];
};

struct memory_peaks memory_peaks_of(const struct comparison *comparison);

#endif
