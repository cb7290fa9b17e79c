/* Ops that memory limits, yet that use little of its bandwidth. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "measure/roof.h"

enum {
    SHORTEST_NS = 20000, /* a shorter run has no time to reach full bandwidth */
    FAR_PERCENT = 30,
    REACHABLE_PERCENT = 70,
};

/* Of one run. */
static struct work_cost cost_of(const struct trace *trace, const struct workload *workload)
{
    const struct work_cost unknown = {.cost = {NAN, NAN, NAN, NAN}, .framework_op = NO_INDEX};
    if (workload->longest == NO_INDEX) {
        return cost_of_total(trace,
                             &(struct total){.detail = (detail_id)(workload->detail - trace->details), .count = 1});
    }
    const struct work_cost work = cost_of_work(&(struct scope){.trace = trace, .range = RANGE_ALL}, workload->longest);
    /* A framework op's cost says nothing of the kernels that prepare or finish its work. */
    const bool borrowed = work.framework_op != NO_INDEX && work.framework_op != workload->longest;
    return borrowed && workload->kernel_class != CLASS_GEMM && !work.streams ? unknown : work;
}

/* The share of peak bandwidth that it reaches; NAN unless it is known to be memory-bound. */
static double bandwidth_percent(const struct check_context *check, const struct workload *workload)
{
    const struct work_cost work = cost_of(check->trace, workload);
    const struct device_peaks peaks = peaks_of_device(check->trace, workload->device, check->options->peaks);
    const double ns = (double)workload->whole_runs_ns / (double)workload->count;
    const struct roof_use use = roof_use_of(&work, ns, &peaks);
    if (use.resource != RESOURCE_HBM) {
        return use.resource == RESOURCE_MEMORY ? use.percent : (double)NAN;
    }
    /* A custom kernel that states no FLOPs may well be compute-bound. So may a fusion, which has no tensor cores. */
    const bool opaque = workload_is_matrix_product(workload) || workload->kernel_class == CLASS_ATTENTION ||
                        workload->kernel_class == CLASS_OTHER;
    const double vector_percent = 100 * work.cost.flops / ns / peaks.gflops_in[ARITHMETIC_FP32];
    const bool may_compute =
        (work.cost.flops <= 0 && opaque) || (isnan(use.peak_gflops) && vector_percent > use.percent);
    return may_compute && !work.streams ? (double)NAN : use.percent;
}

static bool is_candidate(const struct trace *trace, const struct workload *workload)
{
    return workload->whole_runs_ns / workload->count >= SHORTEST_NS && workload->kernel_class != CLASS_COLLECTIVE &&
           (workload->longest == NO_INDEX || breakdown_part_of(trace, workload->longest) == WORK_COMPUTE);
}

void check_memory_bound(struct check_context *check)
{
    struct suspects slow = suspects_create(check);
    for (size_t index = 0; index < check->workloads.count; index++) {
        job_check_every(index);
        const struct workload *workload = &check->workloads.items[index];
        const double percent = is_candidate(check->trace, workload) ? bandwidth_percent(check, workload) : (double)NAN;
        if (percent >= 0 && percent < FAR_PERCENT) {
            suspects_add(&slow, workload, 1 - percent / REACHABLE_PERCENT);
        }
    }
    if (!finding_matters(check, slow.impact_ns)) {
        return;
    }
    finding_report(check,
                   &(struct finding){
                       .code = "far_from_roofline",
                       .title = "Memory-bound ops run far below the roofline",
                       .evidence = arena_format(check->arena, "%s at under 30%% of peak bandwidth; %s reaches %s.",
                                                format_duration(slow.time_ns).text,
                                                finding_name(check, trace_short_name(check->trace, slow.worst->name)),
                                                format_percent(bandwidth_percent(check, slow.worst)).text),
                       .advice = "Make their accesses contiguous, or fuse them with their neighbours.",
                       .impact_ns = slow.impact_ns,
                       .remedy = suspects_remedy(check, &slow),
                       .estimate = true,
                       .place = workload_place(check->trace, slow.worst),
                   });
}
