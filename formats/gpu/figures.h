/* Stores the figures that a reader has worked out from a launch's hardware counters. */
#ifndef KERNAV_FORMATS_GPU_FIGURES_H
#define KERNAV_FORMATS_GPU_FIGURES_H

#include "names/figures.h"
#include "store/builder.h"

/* Unknown figures are left out, and so are those without a key, which belong in the launch's detail. */
void figures_add(struct builder *builder, slice_id slice, const struct figures *figures);

static inline double first_known(double preferred, double other)
{
    return isnan(preferred) ? other : preferred;
}

/* NAN unless the whole is above 0. */
static inline double known_ratio(double part, double whole)
{
    return whole > 0 ? part / whole : (double)NAN;
}

#endif
