/* Detects a program's framework and hardware, and the optimizations that it already uses, so that advice can fit it. */
#ifndef KERNAV_MEASURE_SETUP_H
#define KERNAV_MEASURE_SETUP_H

#include "names/setup.h"
#include "store/trace.h"

/* A set of enum setup_trait, with at most one framework. */
uint32_t measure_setup(const struct trace *trace);

/* NO_INDEX stands for the device of a file that describes none. */
bool setup_has_tensor_cores(const struct trace *trace, uint32_t device);

#endif
