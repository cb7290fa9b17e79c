/* The peak FLOP rates and bandwidths of devices. An unknown figure is NAN. */
#ifndef KERNAV_MEASURE_PEAKS_H
#define KERNAV_MEASURE_PEAKS_H

#include "measure/costs.h"

/* The user's peaks, which come before all others; 0 where none is given. */
struct given_peaks {
    double gflops; /* for every precision */
    double gib_per_second;
};

enum peak_source { PEAK_UNKNOWN, PEAK_FROM_OPTION, PEAK_FROM_PROFILE, PEAK_FROM_DATA_SHEET, PEAK_SOURCE_COUNT };

struct device_peaks {
    double gflops; /* per second, in dense bf16 or fp16 */
    double gflops_in[ARITHMETIC_COUNT];
    double bytes[LEVEL_COUNT]; /* per second */
    enum peak_source gflops_source;
    enum peak_source bytes_source; /* of those of HBM */
};

/* "option", "profile", "data sheet", or two of them joined by "and"; NULL when there is no peak. */
const char *peaks_origin(const struct device_peaks *peaks);

/* `device` may be NO_INDEX. */
struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, struct given_peaks given);

/* The same for each device, and then for work on none: look a device up at min(device, device_count). */
const struct device_peaks *peaks_of_devices(struct arena *arena, const struct trace *trace, struct given_peaks given);

/* Returns the user's peaks as they apply to `trace` when `other` is open too. If only one of the two traces has unknown
 * peaks, the user's apply to that trace alone. */
struct given_peaks peaks_given_beside(const struct trace *trace, const struct trace *other, struct given_peaks given);

#endif
