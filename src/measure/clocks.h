/* Puts the traces of one job on one clock. */
#ifndef KERNAV_MEASURE_CLOCKS_H
#define KERNAV_MEASURE_CLOCKS_H

#include "store/merge.h"

/* Aligns them on the ends of matching collectives. A trace keeps its recorded clock unless those show it to be off. */
struct clock_fits clocks_fit(struct arena *arena, const struct trace *const *traces, size_t count);

#endif
