/* A scope's counts, summed times and memory peaks. */
#ifndef KERNAV_MEASURE_TALLY_H
#define KERNAV_MEASURE_TALLY_H

#include "query/scope.h"

/* UNKNOWN where the trace cannot tell. */
struct tally {
    int64_t span_ns;
    int64_t device_active_ns; /* the time in which a device ran anything, summed over devices */
    int64_t slice_count;
    int64_t annotation_count;
    int64_t kernel_count;
    int64_t kernel_time_ns;
    int64_t memcpy_count;
    int64_t memset_count;
    int64_t step_count;
    int64_t hlo_op_count;
    int64_t hlo_occurrences;
    int64_t hlo_self_ns;
    int64_t peak_bytes;
    int64_t device_peak_bytes;
};

const struct tally *measure_tally(const struct scope *scope);

#endif
