/* Which model a device is, and what its data sheet and its architecture promise. docs/peaks.md lists the sources. */
#ifndef KERNAV_NAMES_DEVICES_H
#define KERNAV_NAMES_DEVICES_H

#include "names/arithmetic.h"

/* What a profile says of a device; 0 is unknown. */
struct device_traits {
    const char *name;
    uint32_t major; /* of its compute capability */
    uint32_t minor;
    uint32_t cores;
    int64_t memory_bytes;
    double clocked_tflops; /* in 16 bits, worked out from its cores and clock */
};

/* For what a profiler shows as one device: one die of an MI250, one core of a TPU v3 or v7, or one partition.
 * 0 where there is no figure. */
struct data_sheet {
    double tflops[ARITHMETIC_COUNT]; /* of dense matrix products */
    double gigabytes_per_second;
};

/* By its name, or where that names no model, by its capability, cores and memory. All 0 for an unlisted device. */
struct data_sheet names_data_sheet(const struct device_traits *device);

/* The FLOPs of one core in one cycle; 0 for a mode that it lacks. */
struct core_rates {
    double matrix[ARITHMETIC_COUNT];
    double vector[ARITHMETIC_COUNT]; /* only of AMD's cores, whose counters state no peak */
};

/* All 0 for a capability that is not listed. */
struct core_rates names_core_rates(bool of_amd, const struct device_traits *device);

/* Only ROCm leaves a GPU's name empty. */
bool names_device_is_amd(const char *name);

/* "H100" of "NVIDIA H100 80GB HBM3". */
struct bytes names_device_model(const char *name);

#endif
