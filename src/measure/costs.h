/* The FLOPs and bytes of ops and kernels, and the rates that they reach. An unknown figure is NAN. */
#ifndef KERNAV_MEASURE_COSTS_H
#define KERNAV_MEASURE_COSTS_H

#include "measure/op_calls.h"
#include "measure/op_estimates.h"
#include "query/scope.h"

#define BYTES_PER_GIB 1073741824.0

/* What is known of the slice itself: one run of a framework op (from its shapes or its recorded FLOPs), of an HLO op,
 * or of a kernel with measured counters. */
struct op_cost cost_of_slice(const struct trace *trace, slice_id slice);

/* A cost, together with everything that decides which of the device's peak rates applies to it. */
struct work_cost {
    struct op_cost cost;
    slice_id framework_op; /* whose cost it is, or is a share of; else NO_INDEX */
    enum arithmetic arithmetic;
    enum transfer_link link;
    bool streams;                  /* it is judged by its bytes alone */
    bool counted;                  /* by a kernel's counters */
    const struct detail *counters; /* of a kernel; else NULL */
};

/* Returns the cost of one whole call of a framework op. A call that only passes its work to a nested call of the same
 * op has no cost. `estimate` is the result of op_estimate_of, which the caller can reuse for calls with the same name
 * and detail. */
struct work_cost cost_of_call(const struct trace *trace, slice_id op, const struct op_estimate *estimate);

/* Returns the cost of a kernel, a copy or a run of an HLO op inside the scope's range. It uses the slice's own figures
 * if it has any. Otherwise it divides the cost of the slice's HLO op, or else of the framework op that launched it,
 * among that op's kernels in proportion to their times. */
struct work_cost cost_of_work(const struct scope *scope, slice_id work);

/* Of all calls that a total stands for. */
struct work_cost cost_of_total(const struct trace *trace, const struct total *total);

/* Adds `runs` times the cost. What is unknown in either is unknown in the sum. */
void op_cost_add(struct op_cost *sum, const struct op_cost *cost, double runs);

enum memory_level { LEVEL_HBM, LEVEL_CMEM_READ, LEVEL_CMEM_WRITE, LEVEL_VMEM_READ, LEVEL_VMEM_WRITE, LEVEL_COUNT };

struct cost_rates {
    double gflops; /* per second, normalized to bf16 */
    double model_gflops;
    double gib_per_second; /* in all memories */
    double level_gib_per_second[LEVEL_COUNT];
    double intensity; /* FLOPs for each byte */
    bool estimated;
};

struct cost_rates cost_rates_of(const struct op_cost *cost, double nanoseconds);

static inline double gib_per_second(double bytes, double nanoseconds)
{
    return nanoseconds > 0 ? bytes / BYTES_PER_GIB / (nanoseconds / 1e9) : (double)NAN;
}

/* Sums the FLOPs and bytes of several runs. Each sum has the total time of the runs for which that figure is known.
 * Start it zeroed. */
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

/* Returns the rates of a sum. A sum holds only model FLOPs and total bytes, so these are also used for the normalized
 * FLOPs and the HBM bytes. */
struct cost_rates cost_sum_rates(const struct cost_sum *sum);

/* Whether a slice is a run of its HLO op, or a kernel of such a run. */
static inline bool slice_runs_hlo_op(const struct trace *trace, slice_id slice)
{
    return slice_hlo_op(trace, slice) != NO_INDEX && !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED) &&
           (slice_kind(trace, slice) == KIND_HLO_OP || slice_is_work(trace, slice));
}

bool hlo_op_is_rematerialized(const struct trace *trace, const struct hlo_op *op);

#endif
