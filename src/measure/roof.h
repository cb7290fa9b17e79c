/* The most that a device can do, and how near some work comes to it. An unknown figure is NAN. */
#ifndef KERNAV_MEASURE_ROOF_H
#define KERNAV_MEASURE_ROOF_H

#include "measure/costs.h"

/* The user's peaks, for devices whose own neither the trace nor kernav knows; 0 where none is given. */
struct given_peaks {
    double gflops;
    double gib_per_second;
};

struct device_peaks {
    double gflops; /* per second, in dense bf16 or fp16 */
    double fp32_gflops;
    double bytes[LEVEL_COUNT]; /* per second */
    bool states_gflops;        /* the profile does, for the arithmetic that it counts */
    const char *origin;        /* "profile", "data sheet", both, or "option"; NULL when there is no peak */
};

/* `device` may be NO_INDEX. */
struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, struct given_peaks given);

/* The same for each device, and then for work on none: look a device up at min(device, device_count). */
const struct device_peaks *peaks_of_devices(struct arena *arena, const struct trace *trace, struct given_peaks given);

/* With `gflops` for a framework op's precision, given the GFLOP/s that it reached. */
struct device_peaks peaks_for_op(const struct trace *trace, slice_id op, struct device_peaks peaks, double reached);

/* With `gflops` for FLOPs that counters measured. They count the work of the ordinary cores, so a data sheet's tensor
 * core peak is no roof for them. */
struct device_peaks peaks_for_counted(struct device_peaks peaks);

/* The resource that work uses closest to its peak, and the percentage that it reaches. Where only compute or only
 * memory can be judged, `resource` is NULL and `percent` is that of the one. */
struct roof_use {
    const char *resource; /* "Compute", "HBM", "VMEM Read", …; by measured throughputs, "Compute" or "Memory" */
    double percent;
    bool estimated;
};

struct roof_use roof_use_of(const struct cost_rates *rates, const struct device_peaks *peaks);

/* From the shares of peak throughput that a profiler measured, which know each kernel's precision. */
struct roof_use roof_use_measured(double compute_percent, double memory_percent);

/* Of one kernel or run of an op, with its device's peaks. Measured throughputs come first. */
struct roof_use roof_use_of_work(const struct trace *trace, slice_id work, const struct work_cost *cost,
                                 int64_t nanoseconds, struct device_peaks peaks);

#endif
