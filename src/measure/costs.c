#include "measure/costs.h"

#include "measure/op_estimates.h"
#include "names/hlo_ops.h"

static const struct op_cost unknown_cost = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};

/* What the profiler recorded or measured for this very run replaces what is known of its op. */
static struct op_cost with_recorded(struct op_cost cost, const struct detail *detail)
{
    if (detail->known & DETAIL_FLOPS) {
        cost.flops = detail->flops;
        cost.model_flops = detail->flops;
    }
    if (detail->known & DETAIL_MODEL_FLOPS && (detail->model_flops > 0 || !(detail->known & DETAIL_FLOPS))) {
        cost.model_flops = detail->model_flops;
    }
    if (detail->known & DETAIL_BYTES && !detail->collective) {
        cost.hbm_bytes = cost.hbm_bytes == cost.bytes ? (double)detail->bytes : cost.hbm_bytes;
        cost.bytes = (double)detail->bytes;
    }
    return cost;
}

static struct op_cost cost_of_framework_op(const struct trace *trace, slice_id op)
{
    const struct op_estimate estimate = op_estimate_of(trace, op);
    struct op_cost cost = unknown_cost;
    cost.model_flops = estimate.flops;
    cost.flops = estimate.element_bytes == 1 ? estimate.flops / 2 : estimate.flops;
    cost.bytes = estimate.bytes;
    cost.hbm_bytes = estimate.bytes;
    cost.estimated = !isnan(estimate.flops);
    return cost.estimated ? cost : with_recorded(cost, slice_detail(trace, op));
}

struct op_cost cost_of_slice(const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    const uint32_t hlo_op = slice_hlo_op(trace, slice);
    switch (slice_kind(trace, slice)) {
    case KIND_FRAMEWORK_OP:
        return cost_of_framework_op(trace, slice);
    case KIND_HLO_OP:
        return with_recorded(hlo_op == NO_INDEX ? unknown_cost : trace->hlo_ops[hlo_op].cost, detail);
    case KIND_KERNEL: {
        struct op_cost measured = with_recorded(unknown_cost, detail);
        measured.hbm_bytes = measured.bytes;
        return measured;
    }
    default:
        return unknown_cost;
    }
}

void op_cost_add(struct op_cost *sum, const struct op_cost *cost, double runs)
{
    sum->flops += cost->flops * runs;
    sum->model_flops += cost->model_flops * runs;
    sum->bytes += cost->bytes * runs;
    sum->hbm_bytes += cost->hbm_bytes * runs;
    sum->cmem_read_bytes += cost->cmem_read_bytes * runs;
    sum->cmem_write_bytes += cost->cmem_write_bytes * runs;
    sum->vmem_read_bytes += cost->vmem_read_bytes * runs;
    sum->vmem_write_bytes += cost->vmem_write_bytes * runs;
    sum->estimated |= cost->estimated;
}

void cost_sum_add(struct cost_sum *sum, const struct op_cost *cost, int64_t nanoseconds)
{
    if (!isnan(cost->model_flops)) {
        sum->flops += cost->model_flops;
        sum->flops_ns += (double)nanoseconds;
        sum->runs_with_flops++;
    }
    if (!isnan(cost->bytes)) {
        sum->bytes += cost->bytes;
        sum->bytes_ns += (double)nanoseconds;
        sum->runs_with_bytes++;
    }
    sum->estimated |= cost->estimated;
}

static double gflops_per_second(double flops, double nanoseconds)
{
    return nanoseconds > 0 ? flops / nanoseconds : (double)NAN;
}

struct cost_rates cost_rates_of(const struct op_cost *cost, double nanoseconds)
{
    const double flops = isnan(cost->flops) ? cost->model_flops : cost->flops;
    return (struct cost_rates){
        .gflops = gflops_per_second(cost->flops, nanoseconds),
        .model_gflops = gflops_per_second(cost->model_flops, nanoseconds),
        .gib_per_second = gib_per_second(cost->bytes, nanoseconds),
        .level_gib_per_second = {[LEVEL_HBM] = gib_per_second(cost->hbm_bytes, nanoseconds),
                                 [LEVEL_CMEM_READ] = gib_per_second(cost->cmem_read_bytes, nanoseconds),
                                 [LEVEL_CMEM_WRITE] = gib_per_second(cost->cmem_write_bytes, nanoseconds),
                                 [LEVEL_VMEM_READ] = gib_per_second(cost->vmem_read_bytes, nanoseconds),
                                 [LEVEL_VMEM_WRITE] = gib_per_second(cost->vmem_write_bytes, nanoseconds)},
        .intensity = cost->bytes > 0 ? flops / cost->bytes : (double)NAN,
        .estimated = cost->estimated,
    };
}

struct cost_rates cost_sum_rates(const struct cost_sum *sum)
{
    const double gflops = gflops_per_second(sum->flops, sum->flops_ns);
    const double bandwidth = gib_per_second(sum->bytes, sum->bytes_ns);
    const bool of_the_same_runs = sum->runs_with_flops == sum->runs_with_bytes && sum->bytes > 0;
    return (struct cost_rates){gflops,
                               gflops,
                               bandwidth,
                               {bandwidth, NAN, NAN, NAN, NAN},
                               of_the_same_runs ? sum->flops / sum->bytes : (double)NAN,
                               sum->estimated};
}

bool hlo_op_is_rematerialized(const struct trace *trace, const struct hlo_op *op)
{
    return names_hlo_is_rematerialized(trace_text(trace, op->name), trace_text(trace, op->framework_op));
}
