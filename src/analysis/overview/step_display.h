/* The chart, descriptions and timeline positions for the reports that show steps. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_STEP_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_STEP_DISPLAY_H

#include "analysis/overview/breakdown_display.h"
#include "measure/steps.h"

struct place step_times_place(const struct step_times *steps, const struct step_time *time);

/* "12.0 ms more idle": the part that grew most against the typical step. Nothing when that is unknown. */
void step_times_append_growth(struct buffer *buffer, const struct step_time *time);

/* Makes a chart with a column for each step, whose height is the step's time on its slowest rank. The caption gives the
 * usual step time and the slowest step. `links_rows` says that the steps are the rows of the report's main table. */
struct chart step_times_chart(struct arena *arena, const struct step_times *steps, bool links_rows);

#endif
