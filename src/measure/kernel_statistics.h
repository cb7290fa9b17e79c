/* The statistics of the calls of groups of kernels. */
#ifndef KERNAV_MEASURE_KERNEL_STATISTICS_H
#define KERNAV_MEASURE_KERNEL_STATISTICS_H

#include "measure/kernel_groups.h"

/* Fills in groups that have only their names and calls. */
void kernel_groups_measure(struct arena *arena, struct kernel_groups *groups);

#endif
