/* Where a device's time went, in parts that add up to the whole. */
#ifndef KERNAV_MEASURE_DEVICE_TIME_H
#define KERNAV_MEASURE_DEVICE_TIME_H

#include "query/scope.h"

/* Splits a span of a device's time into compute, exposed communication, copies and idle time, which add up to the span.
 * Where work overlaps, compute takes precedence over communication, and communication over copies. */
struct breakdown {
    int64_t span_ns;
    int64_t compute_ns;
    int64_t exposed_communication_ns;
    int64_t copy_ns;
    int64_t idle_ns;
    int64_t communication_ns; /* hidden or not */
    bool overlap_unknown;     /* collectives ran asynchronously, and only the waits for them are recorded */
};

#define BREAKDOWN_UNKNOWN ((struct breakdown){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

/* Adds each part of `part` to `sum`. */
void breakdown_add(struct breakdown *sum, const struct breakdown *part);

/* Each part of `sum` divided by `count`. The parts still add up. Unknown for a count of 0. */
struct breakdown breakdown_mean(const struct breakdown *sum, int64_t count);

/* The share of communication that ran beside compute; NAN without communication, or when that is unknown. */
double breakdown_overlap_percent(const struct breakdown *breakdown);

enum work_part { WORK_COMPUTE, WORK_COMMUNICATION, WORK_COPY };

/* The part to which a slice of a device's work belongs. */
enum work_part breakdown_part_of(const struct trace *trace, slice_id work);

/* A device's time, split once so that any stretch of it can be looked up. */
struct device_load {
    const struct device *device;
    struct coverage communication;
    struct coverage exposed_communication;
    struct coverage exposed_copies;
    bool overlap_unknown;
};

/* One for each device of the trace. */
const struct device_load *measure_device_loads(const struct trace *trace);

struct breakdown breakdown_in(const struct device_load *load, struct time_range range);

/* Stretches of time in order, none touching the next. */
struct windows {
    const struct time_range *items;
    size_t count;
};

/* The windows in which a device is measured, and the breakdown of their time. A window runs from the device's first
 * work to its last, in the whole trace or in each run of consecutive steps in the scope, and is cut to the scope's
 * range. There are none if the trace has no timeline or the scope excludes the device. */
struct device_time {
    struct windows windows;
    struct breakdown parts;
};

struct device_times {
    const struct device_time *items; /* one for each device of the trace */
    struct breakdown sum;
    uint32_t measured_count; /* of the devices that have windows */
};

const struct device_times *measure_device_times(const struct scope *scope);

#endif
