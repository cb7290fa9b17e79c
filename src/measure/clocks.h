/* Puts the traces of one job on one clock. */
#ifndef KERNAV_MEASURE_CLOCKS_H
#define KERNAV_MEASURE_CLOCKS_H

#include "store/merge.h"

/* Aligns them on the ends of matching collectives, where they have any. */
struct clock_fits clocks_fit(struct arena *arena, const struct trace *const *traces, size_t count);

#endif
