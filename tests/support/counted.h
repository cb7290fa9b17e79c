/* Synthetic launches with hardware counters, written as Nsight Compute's CSV and read by the real reader. */
#ifndef KERNAV_TESTS_SUPPORT_COUNTED_H
#define KERNAV_TESTS_SUPPORT_COUNTED_H

#include "store/trace.h"

#define COUNTED_SAMPLE "samples/counters/synthetic-gemm.ncu-rep"

/* Each launch is "NAME|key=value key=value", and the list ends in NULL. counted.c lists the keys, which are short for
 * metrics. `blocks` and `threads` also give the grid and the block. */
const struct trace *counted_trace(struct arena *arena, const char *const *launches);
#define COUNTED(arena, ...) counted_trace(arena, (const char *const[]){__VA_ARGS__, NULL})

#endif
