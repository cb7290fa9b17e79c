/* The launches of a trace that have hardware counters, and the way to find a kernel's launches by its name. */
#ifndef KERNAV_MEASURE_COUNTERS_LAUNCHES_H
#define KERNAV_MEASURE_COUNTERS_LAUNCHES_H

#include "names/figures.h"
#include "store/slice.h"

/* Both are quick, and need no job. The second also counts the trace's donors. */
bool trace_records_counters(const struct trace *trace);
bool trace_has_counters(const struct trace *trace);

struct counted_launches;

const struct counted_launches *measure_counted_launches(const struct trace *trace);

bool launch_is_counted(const struct counted_launches *launches, slice_id launch);

/* A launch of a file of summaries stands for several; FIGURE_LAUNCHES is 1 for any other. */
struct figures launch_figures(const struct counted_launches *launches, slice_id launch);

/* Launches with the same grid and block have the same. It is 0 where the grid is unknown. */
uint64_t launch_size_key(const struct detail *detail);

/* The kernel that another recording of the program calls `demangled`, or NO_INDEX. A name that is spelt differently
 * is found too, unless it fits several kernels. */
uint32_t counted_kernel_named(struct arena *scratch, const struct counted_launches *launches, const char *demangled);

/* With a `size_key` other than 0, only those of that size. */
struct slice_list counted_kernel_launches(const struct counted_launches *launches, uint32_t kernel, uint64_t size_key);

#endif
