#include "measure/costs.h"

#include "base/job.h"
#include "measure/modules.h"
#include "names/hlo_ops.h"
#include "names/traits.h"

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

struct work_cost cost_of_call(const struct trace *trace, slice_id op, const struct op_estimate *estimate)
{
    const struct detail *detail = slice_detail(trace, op);
    struct work_cost call = {.cost = unknown_cost, .framework_op = op};
    const bool estimated = !isnan(estimate->flops) || !isnan(estimate->bytes);
    if ((!estimated && !(detail->known & DETAIL_FLOPS)) || op_is_redispatched(trace, op)) {
        return call;
    }
    call.link = op_own_work(trace, op).link;
    call.streams = estimate->streams;
    call.arithmetic =
        estimate->arithmetic == ARITHMETIC_FP32 && op_launched_tf32(trace, op) ? ARITHMETIC_TF32 : estimate->arithmetic;
    call.cost.model_flops = isnan(estimate->flops) && detail->known & DETAIL_FLOPS ? detail->flops : estimate->flops;
    call.cost.flops = call.cost.model_flops; /* the peak follows the precision instead */
    /* What a copy reads on one side of a link and writes on the other crosses it once. */
    call.cost.bytes = call.link != TRANSFER_NONE && call.streams ? estimate->bytes / 2 : estimate->bytes;
    call.cost.hbm_bytes = call.cost.bytes;
    call.cost.estimated = estimated;
    return call;
}

static struct work_cost cost_of_framework_op(const struct trace *trace, slice_id op)
{
    const struct op_estimate estimate = op_estimate_of(trace, op);
    return cost_of_call(trace, op, &estimate);
}

/* An estimate does not know a loop's trip count. */
static struct op_cost cost_of_hlo_op(const struct trace *trace, uint32_t index)
{
    const struct hlo_op *op = index == NO_INDEX ? NULL : &trace->hlo_ops[index];
    const struct hlo_description *lent = op ? op_lent_description(trace, index) : NULL;
    if (lent && isnan(op->cost.model_flops) && isnan(op->cost.bytes)) {
        return op_cost_by_description(lent, trace->device_count > 0 && trace->devices[0].kind != DEVICE_CPU);
    }
    return !op || (op->cost.estimated && names_hlo_is_loop(trace_text(trace, op->category))) ? unknown_cost : op->cost;
}

struct op_cost cost_of_slice(const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    switch (slice_kind(trace, slice)) {
    case KIND_FRAMEWORK_OP:
        return cost_of_framework_op(trace, slice).cost;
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

/* A product's cost lies in its kernels. An op that streams may be done by a copy or a fill instead. */
static double share_of_owner(const struct trace *trace, slice_id work, const struct work_cost *call)
{
    const struct own_work own = op_own_work(trace, call->framework_op);
    const bool transfers = slice_transfer_link(trace, work) != TRANSFER_NONE;
    const int64_t whole_ns = call->link != TRANSFER_NONE ? (transfers ? own.transfer_ns : 0)
                             : call->streams             ? (transfers ? 0 : saturating_add(own.kernel_ns, own.local_ns))
                             : slice_kind(trace, work) == KIND_KERNEL ? own.kernel_ns
                                                                      : 0;
    return whole_ns > 0 ? (double)slice_duration(trace, work) / (double)whole_ns : (double)NAN;
}

static const void *find_hlo_links(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    enum transfer_link *links = ARENA_ARRAY(arena, enum transfer_link, trace->hlo_op_count);
    for (uint32_t index = 0; index < trace->hlo_op_count; index++) {
        job_check_every(index);
        const struct hlo_op *op = &trace->hlo_ops[index];
        if (names_hlo_touches_host(strings_bytes(trace->strings, op->text))) {
            links[index] = names_hlo_holds_ops(trace_text(trace, op->category)) ? TRANSFER_UNTOLD : TRANSFER_HOST;
        }
    }
    return links;
}

static struct work_cost one_run_of_hlo_op(const struct trace *trace, uint32_t index)
{
    struct work_cost run = {.cost = cost_of_hlo_op(trace, index), .framework_op = NO_INDEX};
    if (index != NO_INDEX) {
        const enum transfer_link *links = memo_get(trace->measures, find_hlo_links);
        run.link = links[index];
        const struct hlo_description *lent = op_lent_description(trace, index);
        run.arithmetic = lent && run.cost.estimated ? lent->arithmetic : trace->hlo_ops[index].arithmetic;
    }
    return run;
}

static struct work_cost cost_of_hlo_work(const struct trace *trace, slice_id work)
{
    struct work_cost run = one_run_of_hlo_op(trace, slice_hlo_op(trace, work));
    const enum transfer_link link = slice_transfer_link(trace, work);
    run.link = link == TRANSFER_HOST || link == TRANSFER_PEER ? link : run.link;
    if (slice_kind(trace, work) == KIND_HLO_OP) {
        run.cost = with_recorded(run.cost, slice_detail(trace, work));
    } else if (run.arithmetic == ARITHMETIC_FP32 &&
               names_says_tf32(trace_demangled_name(trace, slice_name(trace, work)))) {
        run.arithmetic = ARITHMETIC_TF32;
    }
    return run;
}

static struct work_cost scaled(struct work_cost work, double runs)
{
    const struct op_cost one = work.cost;
    work.cost = (struct op_cost){0};
    op_cost_add(&work.cost, &one, runs);
    return work;
}

struct work_cost cost_of_work(const struct scope *scope, slice_id work)
{
    const struct trace *trace = scope->trace;
    const enum slice_kind kind = slice_kind(trace, work);
    struct work_cost whole = kind == KIND_FRAMEWORK_OP
                                 ? cost_of_framework_op(trace, work)
                                 : (struct work_cost){.cost = cost_of_slice(trace, work), .framework_op = NO_INDEX};
    whole.counted = kind == KIND_KERNEL && !(isnan(whole.cost.model_flops) && isnan(whole.cost.bytes));
    double share =
        scope_clips(scope, work) ? (double)scope_duration(scope, work) / (double)slice_duration(trace, work) : 1;
    if (!whole.counted && slice_runs_hlo_op(trace, work)) {
        whole = cost_of_hlo_work(trace, work);
        share *= share_of_hlo_op(trace, work);
    } else if (!whole.counted && kind_is_gpu_work(kind) && slice_owner(trace, work) != NO_INDEX) {
        whole = cost_of_framework_op(trace, slice_owner(trace, work));
        share *= share_of_owner(trace, work, &whole);
    }
    whole.counters = kind == KIND_KERNEL ? slice_detail(trace, work) : NULL;
    return scaled(whole, share);
}

struct work_cost cost_of_total(const struct trace *trace, const struct total *total)
{
    return scaled(one_run_of_hlo_op(trace, detail_hlo_op(&trace->details[total->detail])),
                  total->count == UNKNOWN ? (double)NAN : (double)total->count);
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
