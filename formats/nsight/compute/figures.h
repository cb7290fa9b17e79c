/* The vendor-neutral figures of one launch, from Nsight Compute's metrics. What needs a missing metric is unknown. */
#ifndef KERNAV_FORMATS_NSIGHT_COMPUTE_FIGURES_H
#define KERNAV_FORMATS_NSIGHT_COMPUTE_FIGURES_H

#include "formats/gpu/figures.h"
#include "formats/gpu/work_args.h"

#define OF_ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define OF_ACTIVE ".avg.pct_of_peak_sustained_active"

/* The name of a stall's metric has the reason between these two. */
#define STALL_METRIC_START "smsp__average_warps_issue_stalled_"
#define STALL_METRIC_END "_per_issue_active.ratio"

struct figures ncu_figures(const struct work_args *metrics);

/* `seconds` is the launch's duration, or NAN. */
struct measurements ncu_measurements(const struct work_args *metrics, double seconds);

#endif
