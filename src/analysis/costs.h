/* The work that ops do, and the most that a device can do. */
#ifndef KERNAV_ANALYSIS_COSTS_H
#define KERNAV_ANALYSIS_COSTS_H

#include "analysis/analysis.h"

/* One run of a framework op (from its recorded FLOPs, or estimated from GEMM, convolution and
 * attention shapes), of an HLO op, or of a kernel with measured counters. NAN where unknown. */
struct op_cost cost_of_slice(const struct trace *trace, slice_id slice);

struct gemm_shape {
    int64_t batch;
    int64_t m;
    int64_t n;
    int64_t k;
    int64_t element_bytes;
};

/* False for a slice that is no matrix product with recorded shapes. */
bool cost_gemm_shape(const struct trace *trace, slice_id op, struct gemm_shape *shape);

/* Per second; NAN where unknown. */
struct device_peaks {
    double gflops; /* dense bf16 or fp16 */
    double fp32_gflops;
    double hbm_bytes;
    const char *origin; /* "profile", "data sheet", both, or "option"; NULL when there is no peak */
};

/* `device` may be NO_INDEX, and `options` NULL. */
struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, const struct analysis_options *options);

/* The peak for a framework op's precision, given the GFLOP/s that it reached; NAN where unknown. */
double peak_gflops_for_op(const struct trace *trace, slice_id op, const struct device_peaks *peaks, double reached);

/* The costs of several runs, each beside the time of the runs for which it is known. Start it zeroed. */
struct cost_sum {
    double flops;
    double flops_ns;
    double bytes;
    double bytes_ns;
    int64_t runs_with_flops;
    int64_t runs_with_bytes;
    bool estimated;
};

void cost_sum_add(struct cost_sum *sum, const struct op_cost *cost, int64_t nanoseconds);

struct op_rates {
    struct cell flop_rate;        /* GFLOP/s */
    struct cell memory_bandwidth; /* GiB/s */
    struct cell intensity;
};

struct op_rates cost_sum_rates(const struct cost_sum *sum);

/* The resource that is used closer to its peak, and the percentage reached; unknown without both peaks. */
struct op_bound {
    struct cell resource;
    struct cell share;
};

struct op_bound op_bound_of(const struct op_rates *rates, double peak_gflops, double peak_bytes);

bool hlo_op_is_rematerialized(const struct trace *trace, const struct hlo_op *op);

#endif
