/* Finds each step's typical step, and the outliers. Private to measure/steps.c. */
#ifndef KERNAV_MEASURE_STEP_OUTLIERS_H
#define KERNAV_MEASURE_STEP_OUTLIERS_H

#include "measure/steps.h"

void step_outliers_mark(struct arena *scratch, struct step_times *steps);

#endif
