/* The few causes that account for most of the difference, each with its evidence. */
#ifndef KERNAV_COMPARE_REPORTS_CAUSES_H
#define KERNAV_COMPARE_REPORTS_CAUSES_H

#include "compare/reports/differences.h"
#include "compare/reports/split.h"

/* Makes the table of causes. Each cause accounts for a part of the headline's difference. `spans` is the result of
 * split_of_spans, or NULL. */
struct table causes_table(struct arena *arena, const struct differences *differences, const struct headline *headline,
                          const struct split *split, const struct split *spans);

extern const struct column_set cause_column_set;

#endif
