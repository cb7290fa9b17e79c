/* When the host was synchronising, loading data, compiling and so on. */
#ifndef KERNAV_MEASURE_HOST_TIME_H
#define KERNAV_MEASURE_HOST_TIME_H

#include "query/scope.h"

/* The union of one activity's slices, with the longest slice of each stretch. */
struct host_stretches {
    struct coverage coverage;
    const slice_id *longest;
};

struct host_times;

/* Compilation, garbage collection and the profiler's own work stall a process whichever thread they run on. The other
 * activities count only on its main threads, which are those that launch work, mark steps or run the most Python. */
const struct host_times *measure_host_times(const struct trace *trace);

const struct host_stretches *host_times_of(const struct host_times *times, uint32_t rank, enum host_activity activity);

uint32_t host_times_launching_processes(const struct host_times *times, uint32_t rank);

struct host_share {
    int64_t ns;
    slice_id slice; /* of the stretch with the most time in the range; or NO_INDEX */
};

struct host_share host_times_share(const struct host_stretches *stretches, struct time_range range);

/* The innermost slice that covers half of `range` on one of the rank's main threads; or NO_INDEX. */
slice_id host_times_slice_during(const struct host_times *times, uint32_t rank, struct time_range range);

/* The threads that feed a device: those of the launching process, except any that launch only on another device. */
struct feeder {
    uint32_t device;
    slice_id launch; /* a call that launched work on it; with NO_INDEX, all of its rank's processes count */
};

/* Returns the time in `range` that the feeder's threads spent on an activity. For an activity that counts only on main
 * threads, it is the time of the thread that spent most. */
struct host_share feeder_share(const struct host_times *times, struct feeder feeder, enum host_activity activity,
                               struct time_range range);

/* The innermost slice that covers half of `range`, on the launching thread if there is one, else on another of the
 * feeder's; or NO_INDEX. */
slice_id feeder_slice_during(const struct host_times *times, struct feeder feeder, struct time_range range);

/* The most time that one of the feeder's threads spends in slices that start in `range`. */
int64_t feeder_recorded_ns(const struct host_times *times, struct feeder feeder, struct time_range range);

/* The time in which the host compiled, overlaps counted once. */
int64_t host_compilation_ns(struct arena *scratch, const struct scope *scope);

#endif
