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

/* The method and the paired shares: scalars for scripts, and a line for people that also names the basis of
 * `headline`, unless that is NULL. */
void heading_add_pairing(struct report *report, const struct comparison *comparison, const struct headline *headline);

/* Notes on whatever makes the two sides unlike: other bases, more steps or devices. `headline` may be NULL. */
void heading_add_cautions(struct report *report, const struct comparison *comparison, const struct headline *headline);

/* Why a comparison has no rows at all. */
extern const char heading_no_kernels[];

/* A second figure, where the first tells of the host alone, of the device alone, or of unlike work. */
void heading_add_ratio_caution(struct report *report, const struct comparison *comparison,
                               const struct headline *headline, const struct split *split);

#endif
