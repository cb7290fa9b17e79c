/* Finds reasons why two runs cannot be compared fairly. Each reason is worded as a clause that can follow "as". */
#ifndef KERNAV_COMPARE_REPORTS_OBSTACLES_H
#define KERNAV_COMPARE_REPORTS_OBSTACLES_H

#include "compare/reports/headline.h"

/* NULL when the headline's ratio can be judged. */
const char *obstacle_to_time(struct arena *arena, const struct comparison *comparison, const struct headline *headline);

/* NULL when the peaks of memory can be judged. */
const char *obstacle_to_memory(struct arena *arena, const struct comparison *comparison);

/* Where the headline may make B look too good, this is a higher ratio of B to A that the recordings also support. */
struct doubt {
    double ratio;       /* NAN where there is no doubt */
    const char *reason; /* ends in that ratio */
};

struct doubt doubt_about(struct arena *arena, const struct comparison *comparison, const struct headline *headline);

/* Each side's highest peak among its device pools, or among its host pools if neither side has a device pool. It is
 * UNKNOWN for a side without such a pool. */
struct memory_peaks {
    bool on_device;
    int64_t bytes[SIDE_COUNT];
};

struct memory_peaks memory_peaks_of(const struct comparison *comparison);

#endif
