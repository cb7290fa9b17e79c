/* Kernels that compute nothing: they copy, cast or change a layout. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "names/roles.h"

/* Of kernel time. */
enum {
    LARGE_PERCENT = 10,      /* every model has a few such kernels */
    CONVOLUTION_PERCENT = 3, /* with less, as in a transformer that embeds patches, transposes serve other ops */
};

static enum movement movement_of(const struct trace *trace, const struct workload *workload)
{
    const bool copies = workload->kernel_class == CLASS_COPY;
    /* A wait for a transfer counts as a copy, and has a finding of its own. */
    if ((!copies && workload->kernel_class != CLASS_ELEMENTWISE) ||
        (workload->longest != NO_INDEX && breakdown_part_of(trace, workload->longest) != WORK_COMPUTE)) {
        return MOVES_NOTHING;
    }
    return names_movement(trace_demangled_name(trace, workload->name), copies);
}

static void report(struct check_context *check, const struct suspects *suspects, struct finding finding)
{
    const struct workload *worst = suspects->worst;
    finding.evidence =
        arena_format(check->arena, "%s in %s, %s of kernel time; most in %s.", format_duration(suspects->time_ns).text,
                     reporting_counted(check->arena, suspects->count, "call"),
                     format_percent(percent_of(suspects->time_ns, check->workloads.time_ns)).text,
                     finding_name(check, trace_short_name(check->trace, worst->name)));
    finding.impact_ns = suspects->time_ns;
    finding.remedy = suspects_remedy(check, suspects);
    finding.place = workload_place(check->trace, worst);
    finding_report(check, &finding);
}

void check_movements(struct check_context *check)
{
    const struct workloads *workloads = &check->workloads;
    int64_t convolution_ns = 0;
    for (size_t index = 0; index < workloads->count; index++) {
        const struct workload *workload = &workloads->items[index];
        convolution_ns = saturating_add(convolution_ns, workload->kernel_class == CLASS_CONV ? workload->time_ns : 0);
    }
    const bool convolves = percent_of(convolution_ns, workloads->time_ns) >= CONVOLUTION_PERCENT;
    struct suspects copies = suspects_create(check);
    struct suspects layouts = suspects_create(check);
    for (size_t index = 0; check->trace->basis != BASIS_FRAMEWORK_OPS && index < workloads->count; index++) {
        job_check_every(index);
        const enum movement movement = movement_of(check->trace, &workloads->items[index]);
        if (movement != MOVES_NOTHING) {
            suspects_add(movement == MOVES_LAYOUT && convolves ? &layouts : &copies, &workloads->items[index], 1);
        }
    }
    if (finding_matters(check, layouts.time_ns)) {
        report(check, &layouts,
               (struct finding){.code = "layout_changes",
                                .title = "Layouts are changed around convolutions",
                                .advice = finding_advice(check, ADVICE_ONE_LAYOUT)});
    }
    /* A program that does little else is there to copy, as a benchmark is. */
    const double percent = percent_of(copies.time_ns, workloads->time_ns);
    if (finding_matters(check, copies.time_ns) && percent >= LARGE_PERCENT && percent <= 100 - LARGE_PERCENT) {
        report(check, &copies,
               (struct finding){.code = "copy_kernels",
                                .title = "Many kernels only copy or cast",
                                .advice = finding_advice(check, ADVICE_CAST_LESS)});
    }
}
