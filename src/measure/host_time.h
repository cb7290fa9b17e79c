/* When each rank's host was synchronising, loading data, compiling and so on. */
#ifndef KERNAV_MEASURE_HOST_TIME_H
#define KERNAV_MEASURE_HOST_TIME_H

#include "query/scope.h"

/* The union of one activity's slices, with the longest slice of each stretch. */
struct host_stretches {
    struct coverage coverage;
    const slice_id *longest;
};

struct host_times;

/* Compiling, collecting garbage and the profiler hold up a process from any thread. The other
 * activities count only on its main threads: those that launch work, mark steps or run the most Python. */
const struct host_times *measure_host_times(const struct trace *trace);

const struct host_stretches *host_times_of(const struct host_times *times, uint32_t rank, enum host_activity activity);

struct host_share {
    int64_t ns;
    slice_id slice; /* of the stretch with the most time in the range; or NO_INDEX */
};

struct host_share host_times_share(const struct host_stretches *stretches, struct time_range range);

/* The innermost slice that covers half of `range`, on the thread of `launch` if there is one, else on
 * one of the rank's main threads; or NO_INDEX. */
slice_id host_times_slice_during(const struct host_times *times, uint32_t rank, slice_id launch,
                                 struct time_range range);

/* The time in which the host compiled, overlaps counted once. */
int64_t host_compilation_ns(struct arena *scratch, const struct scope *scope);

#endif
