/* Descriptions and timeline positions for the reports that show idle gaps. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_GAP_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_GAP_DISPLAY_H

#include "measure/gaps.h"
#include "table/table.h"

/* "late launch"; and a sentence on what that means. */
const char *gap_cause_name(enum gap_cause cause);
const char *gap_cause_meaning(enum gap_cause cause);

struct place gap_place(const struct gaps *gaps, const struct gap *gap);

#endif
