#include "analysis/costs.h"

#include "analysis/costs/op_rules.h"
#include "analysis/reporting.h"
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
    const struct op_estimate estimate = op_rules_estimate(trace, op);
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

struct op_rates cost_sum_rates(const struct cost_sum *sum)
{
    const bool of_the_same_runs = sum->runs_with_flops == sum->runs_with_bytes && sum->bytes > 0;
    return (struct op_rates){
        .flop_rate = cell_estimated(cell_real(reporting_gflops(sum->flops, sum->flops_ns)), sum->estimated),
        .memory_bandwidth =
            cell_estimated(cell_real(reporting_gib_per_second(sum->bytes, sum->bytes_ns)), sum->estimated),
        .intensity =
            cell_estimated(cell_real(of_the_same_runs ? sum->flops / sum->bytes : (double)NAN), sum->estimated),
    };
}

struct op_bound op_bound_of(const struct op_rates *rates, double peak_gflops, double peak_bytes)
{
    const double compute = cell_number(rates->flop_rate) / peak_gflops;
    const double memory = cell_number(rates->memory_bandwidth) * BYTES_PER_GIB / peak_bytes;
    if (isnan(compute + memory)) {
        return (struct op_bound){cell_unknown(), cell_unknown()};
    }
    return (struct op_bound){
        .resource = cell_estimated(cell_text(compute >= memory ? "Compute" : "HBM"), rates->flop_rate.estimate),
        .share = cell_estimated(cell_real(100 * fmax(compute, memory)), rates->flop_rate.estimate),
    };
}

bool hlo_op_is_rematerialized(const struct trace *trace, const struct hlo_op *op)
{
    return names_hlo_is_rematerialized(trace_text(trace, op->name), trace_text(trace, op->framework_op));
}
