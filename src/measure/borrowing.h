/* How much of a trace is graph replays, and how much of those has borrowed its ops. */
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
