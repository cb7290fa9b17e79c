#include "measure/costs.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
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

/* An estimate does not know a loop's trip count. */
static struct op_cost cost_of_hlo_op(const struct trace *trace, uint32_t index)
{
    const struct hlo_op *op = index == NO_INDEX ? NULL : &trace->hlo_ops[index];
    return !op || (op->cost.estimated && names_hlo_is_loop(trace_text(trace, op->category))) ? unknown_cost : op->cost;
}

struct op_cost cost_of_slice(const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    switch (slice_kind(trace, slice)) {
    case KIND_FRAMEWORK_OP:
        return cost_of_framework_op(trace, slice);
    case KIND_HLO_OP:
        return with_recorded(cost_of_hlo_op(trace, detail_hlo_op(detail)), detail);
    case KIND_KERNEL: {
        struct op_cost measured = with_recorded(unknown_cost, detail);
        measured.hbm_bytes = measured.bytes;
        return measured;
    }
    default:
        return unknown_cost;
    }
}

/* All that ran for one HLO op in the whole trace. On a GPU, one run may take several kernels. */
struct hlo_runs {
    int64_t runs;
    int64_t slices;
    int64_t total_ps;
};

static const void *count_hlo_runs(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct hlo_runs *all = ARENA_ARRAY(arena, struct hlo_runs, trace->hlo_op_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (slice_runs_hlo_op(trace, slice)) {
            struct hlo_runs *op = &all[slice_hlo_op(trace, slice)];
            op->slices++;
            op->runs += !(slice_detail(trace, slice)->known & DETAIL_CONTINUES_RUN);
            op->total_ps = saturating_add(op->total_ps, slice_op_total_ps(trace, slice));
        }
    }
    return all;
}

/* How many runs of its HLO op a slice stands for. */
static double share_of_hlo_op(const struct trace *trace, slice_id slice)
{
    const struct hlo_runs *all = memo_get(trace->measures, count_hlo_runs);
    const struct hlo_runs *op = &all[slice_hlo_op(trace, slice)];
    if (op->runs == op->slices || op->total_ps <= 0) {
        return (double)op->runs / (double)op->slices;
    }
    return (double)op->runs * (double)slice_op_total_ps(trace, slice) / (double)op->total_ps;
}

/* The time of the kernels that each framework op launched itself. */
struct launched_times {
    struct map indexes; /* by op, into `ns` */
    integer_vector ns;
};

static const void *time_launched_kernels(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct launched_times *times = ARENA_NEW(arena, struct launched_times);
    times->indexes.arena = arena;
    for (size_t at = 0; at < trace->kernels.count; at++) {
        job_check_every(at);
        const slice_id owner = slice_owner(trace, trace->kernels.items[at]);
        if (owner != NO_INDEX) {
            const uint32_t index = map_get_or_put(&times->indexes, owner, (uint32_t)times->ns.count);
            if (index == times->ns.count) {
                VECTOR_PUSH(arena, &times->ns, 0);
            }
            times->ns.items[index] += slice_duration(trace, trace->kernels.items[at]);
        }
    }
    return times;
}

static double share_of_owner(const struct trace *trace, slice_id kernel)
{
    const struct launched_times *times = memo_get(trace->measures, time_launched_kernels);
    const uint32_t index = map_get(&times->indexes, slice_owner(trace, kernel));
    const int64_t whole_ns = index == NO_INDEX ? 0 : times->ns.items[index];
    return whole_ns > 0 ? (double)slice_duration(trace, kernel) / (double)whole_ns : (double)NAN;
}

struct work_cost cost_of_work(const struct scope *scope, slice_id work)
{
    const struct trace *trace = scope->trace;
    const enum slice_kind kind = slice_kind(trace, work);
    struct op_cost whole = cost_of_slice(trace, work);
    struct work_cost part = {
        .framework_op = kind == KIND_FRAMEWORK_OP ? work : NO_INDEX,
        .counted = kind == KIND_KERNEL && !(isnan(whole.model_flops) && isnan(whole.bytes)),
    };
    double share =
        scope_clips(scope, work) ? (double)scope_duration(scope, work) / (double)slice_duration(trace, work) : 1;
    if (!part.counted && slice_runs_hlo_op(trace, work)) {
        whole = kind == KIND_HLO_OP ? whole : cost_of_hlo_op(trace, slice_hlo_op(trace, work));
        share *= share_of_hlo_op(trace, work);
    } else if (!part.counted && kind == KIND_KERNEL && slice_owner(trace, work) != NO_INDEX) {
        part.framework_op = slice_owner(trace, work);
        whole = cost_of_slice(trace, part.framework_op);
        share *= share_of_owner(trace, work);
    }
    op_cost_add(&part.cost, &whole, share);
    return part;
}

struct op_cost cost_of_total(const struct trace *trace, const struct total *total)
{
    const struct op_cost one = cost_of_hlo_op(trace, detail_hlo_op(&trace->details[total->detail]));
    struct op_cost all = {0};
    op_cost_add(&all, &one, total->count == UNKNOWN ? (double)NAN : (double)total->count);
    return all;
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
