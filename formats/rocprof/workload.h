/* A workload of ROCprof Compute: pmc_perf.csv, and the files beside it that describe the GPU. */
#ifndef KERNAV_FORMATS_ROCPROF_WORKLOAD_H
#define KERNAV_FORMATS_ROCPROF_WORKLOAD_H

#include "formats/format.h"
#include "wire/csv.h"

/* Reads the workload that an opened CSV file is part of. False, with nothing read, when it is part of none. */
bool rocprof_workload_read(const struct reading *reading, struct csv *csv);

#endif
