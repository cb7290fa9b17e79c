/* Measures how close some work comes to its device's peak rates, as a roofline shows it. An unknown figure is NAN. */
#ifndef KERNAV_MEASURE_ROOF_H
#define KERNAV_MEASURE_ROOF_H

#include "measure/peaks.h"

/* The memories come first, each at its enum memory_level. */
enum resource {
    RESOURCE_HBM = LEVEL_HBM,
    RESOURCE_COMPUTE = LEVEL_COUNT,
    RESOURCE_MEMORY, /* the busiest of a GPU's memories, as its counters measured it */
    RESOURCE_HOST_LINK,
    RESOURCE_PEER_LINK,
    RESOURCE_UNKNOWN,
};

/* "Compute", "HBM", "VMEM Read", …; NULL for RESOURCE_UNKNOWN. */
const char *resource_name(enum resource resource);

/* The resource that work uses closest to its peak, and the percentage that it reaches, which is at most 100. Where
 * only compute can be judged, the resource is unknown and the percentage is that of compute. A link has no
 * percentage, and an estimate that lies well above a peak has neither. */
struct roof_use {
    enum resource resource;
    double percent;
    double peak_gflops; /* of the work's own arithmetic; NAN where that is not known */
    bool estimated;
};

/* Judges a cost that took the given time. Percentages from the kernel's own counters take precedence, unless the user
 * gave a peak. */
struct roof_use roof_use_of(const struct work_cost *work, double nanoseconds, const struct device_peaks *peaks);

/* The uses of several runs, each under its own roof. Start it zeroed. */
struct roof_sum {
    double resource_ns[RESOURCE_UNKNOWN + 1];
    double percent_ns; /* each run's percentage times its time */
    double rated_ns;   /* of the runs that have a percentage */
    double flops;      /* of the runs that have a peak */
    double ns_at_peak; /* how long those would take at their peaks */
    double lowest_peak;
    double highest_peak;
    bool estimated;
};

void roof_sum_add(struct roof_sum *sum, const struct work_cost *work, double nanoseconds,
                  const struct device_peaks *peaks);

/* The resource that bounds the most time, and the mean of the percentages, weighted by time. The peak of several
 * precisions is the rate at which their mix would run. */
struct roof_use roof_sum_use(const struct roof_sum *sum);

#endif
