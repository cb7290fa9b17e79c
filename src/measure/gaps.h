/* Finds the gaps in which a device ran nothing, and the cause of each. The gaps add up to the device's idle time.
 *
 * A gap's cause is whatever the next work waited for (measure/waits.h). If it waited for its launch, the cause is
 * whatever kept the host from launching it sooner. */
#ifndef KERNAV_MEASURE_GAPS_H
#define KERNAV_MEASURE_GAPS_H

#include "measure/device_time.h"
#include "measure/host_time.h"

enum gap_cause {
    GAP_UNKNOWN,
    GAP_LATE_LAUNCH,
    GAP_SLOW_LAUNCH,
    GAP_GRAPH_LAUNCH,
    GAP_DATA_LOADING,
    GAP_SYNCHRONIZATION,
    GAP_HOST_COPY,
    GAP_ALLOCATION,
    GAP_COMPILATION,
    GAP_GARBAGE_COLLECTION,
    GAP_OTHER_STREAM,
    GAP_COLLECTIVE,
    GAP_TURNAROUND,
    GAP_IN_PROGRAM,
    GAP_PAGE_FAULTS,
    GAP_PROFILER,
    GAP_LOST_RECORDS,
    GAP_HELD_BACK,
    GAP_CAUSE_COUNT,
};

/* A shorter late launch is the cost of dispatching an op; a longer one is other work on the host. */
enum { LONG_GAP_NS = 1000000 };

/* There is one for nearly every kernel, so it is kept small. */
struct gap {
    slice_id previous; /* the work that had ended last */
    slice_id next;     /* the work that ends it */
    slice_id culprit;  /* the host slice that gives the cause, or NO_INDEX */
    slice_id launch;   /* of that work; where it has none, the last one before, or NO_INDEX */
    uint16_t device;
    uint8_t cause;   /* enum gap_cause */
    bool queued : 1; /* that work had been launched in good time */
    /* For most of a long gap the host shows no event, if it is a late launch, or waits for nothing that is recorded. */
    bool unexplained : 1;
    bool start_up : 1; /* the host did what is slow only the first time */
    bool is_cut : 1;   /* part of it lies outside the scope */
};

struct gaps {
    const struct trace *trace;
    const struct host_times *host;
    const struct device_times *devices;
    VECTOR(struct gap) list;    /* by device, then by start */
    double unexplained_percent; /* of the devices' time: unknown, held back or lost. NAN without a device. */
};

const struct gaps *measure_gaps(const struct scope *scope);

/* Cut to the scope. */
struct time_range gap_range(const struct gaps *gaps, const struct gap *gap);

static inline int64_t gap_length(const struct gaps *gaps, const struct gap *gap)
{
    return gap->is_cut ? range_length(gap_range(gaps, gap))
                       : slice_start(gaps->trace, gap->next) - slice_end(gaps->trace, gap->previous);
}

/* Several gaps taken together. Start it zeroed. */
struct gap_sum {
    int64_t count;
    int64_t total_ns;
    const struct gap *longest;
    int64_t longest_ns;
};

void gap_sum_add(struct gap_sum *sum, const struct gaps *gaps, const struct gap *gap);

/* What the host was doing; NO_INDEX when that is unknown or had no part in the gap. */
slice_id gap_host_slice(const struct gaps *gaps, const struct gap *gap);

/* The name of that slice, or NULL. */
const char *gap_host_name(const struct gaps *gaps, const struct gap *gap);

#endif
