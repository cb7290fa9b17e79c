/* What a device's name means. */
#ifndef KERNAV_NAMES_DEVICES_H
#define KERNAV_NAMES_DEVICES_H

#include "base/bytes.h"

/* For what a profiler shows as one device: one die of an MI250, and one core of a TPU v3 or v7.
 * 0 where there is no figure. */
struct data_sheet {
    const char *model;   /* a whole word of the device's name */
    const char *variant; /* text that the name must also hold, or NULL */
    double tflops;       /* dense bf16 or fp16 */
    double fp32_tflops;  /* without tensor cores */
    double gigabytes_per_second;
};

/* NULL for a device that is not listed. */
const struct data_sheet *names_data_sheet(const char *name);

/* "H100" of "NVIDIA H100 80GB HBM3". */
struct bytes names_device_model(const char *name);

#endif
