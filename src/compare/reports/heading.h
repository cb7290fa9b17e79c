/* What every report of a comparison says first, and the cautions that it adds. */
#ifndef KERNAV_COMPARE_REPORTS_HEADING_H
#define KERNAV_COMPARE_REPORTS_HEADING_H

#include "compare/reports/headline.h"
#include "compare/reports/split.h"

/* The model of the side's first device in scope, as "2 × TPU v6e" when there are several; or NULL. */
const char *heading_devices(struct arena *arena, const struct side *side);
uint32_t heading_device_count(const struct side *side);

/* One line for people: both devices, their times and the ratio. */
void heading_add_headline(struct report *report, const struct comparison *comparison, const struct headline *headline);

/* Adds the alignment method and the shares of kernels that were paired, as scalars for scripts and as one line for
 * people. The line also names the basis of `headline`, unless that is NULL. */
void heading_add_pairing(struct report *report, const struct comparison *comparison, const struct headline *headline);

/* Adds notes on anything that makes the two sides hard to compare, such as different kinds of kernel data or unequal
 * numbers of steps or devices. `headline` may be NULL. */
void heading_add_cautions(struct report *report, const struct comparison *comparison, const struct headline *headline);

/* Why a comparison has no rows at all. */
extern const char heading_no_kernels[];

/* Adds a note where the headline's ratio alone could mislead: when the recordings hold different work, or when idle
 * time changes the picture. */
void heading_add_ratio_caution(struct report *report, const struct comparison *comparison,
                               const struct headline *headline, const struct split *split);

/* "904 µs in A": the time in which kernels overlap on one stream. NULL where neither side has enough to matter. */
const char *heading_overlap_in_words(struct arena *arena, const struct comparison *comparison);

#endif
