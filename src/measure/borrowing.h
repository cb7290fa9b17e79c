/* Measures how much of a trace's kernel time is in graph replays, and how much of that has borrowed ops from another
 * recording. */
#ifndef KERNAV_MEASURE_BORROWING_H
#define KERNAV_MEASURE_BORROWING_H

#include "store/slice.h"

struct borrowing {
    int64_t whole_ns; /* of all kernels */
    int64_t bare_ns;  /* of the replayed ones that have no op */
    int64_t borrowed_count;
};

const struct borrowing *measure_borrowing(const struct trace *trace);

#endif
