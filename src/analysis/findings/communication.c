/* Collectives that compute does not hide, and the rank that they wait for. */
#include "analysis/findings/check_context.h"
#include "analysis/overview/arrival_display.h"
#include "base/job.h"
#include "store/index.h"

/* The collective with the most time that no compute hides; NO_INDEX when the filter leaves none. */
static slice_id most_exposed(const struct check_context *check, int64_t *most_ns)
{
    const struct trace *trace = check->trace;
    slice_id most = NO_INDEX;
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id slice = trace->kernels.items[index];
        if (slice_class(trace, slice) != CLASS_COLLECTIVE || slice_device(trace, slice) == NO_INDEX ||
            !scope_has(check->scope, slice)) {
            continue;
        }
        const struct device_load *load = &measure_device_loads(trace)[slice_device(trace, slice)];
        const int64_t exposed =
            coverage_in(&load->exposed_communication, range_intersect(slice_range(trace, slice), check->scope->range));
        if (exposed > *most_ns) {
            *most_ns = exposed;
            most = slice;
        }
    }
    return most;
}

static void check_share_of_totals(struct check_context *check)
{
    struct suspects collectives = {0};
    for (size_t index = 0; index < check->workloads.count; index++) {
        if (check->workloads.items[index].kernel_class == CLASS_COLLECTIVE) {
            suspects_add(&collectives, &check->workloads.items[index], 1);
        }
    }
    if (finding_matters(check, collectives.impact_ns)) {
        finding_report(
            check, &(struct finding){
                       .code = "exposed_communication",
                       .title = "Compute waits for collectives",
                       .evidence = arena_format(
                           check->arena, "%s in collectives, %s of it in %s.",
                           format_duration(collectives.time_ns).text, format_duration(collectives.worst_impact_ns).text,
                           finding_name(check, trace_short_name(check->trace, collectives.worst->name))),
                       .advice = "Overlap collectives with compute, or shard so that less is sent.",
                       .impact_ns = collectives.impact_ns,
                       .place = workload_place(check->trace, collectives.worst),
                   });
    }
}

static int64_t blamed_on_straggler(const struct check_context *check)
{
    for (size_t index = 0; index < check->findings.count; index++) {
        if (strcmp(check->findings.items[index].code, "straggler") == 0) {
            return check->findings.items[index].impact_ns;
        }
    }
    return 0;
}

void check_exposed_communication(struct check_context *check)
{
    /* HLO ops run one at a time, so even without a timeline a collective's own time is exposed. */
    if (check->trace->facts.timing != TIMING_RECORDED && check->trace->basis == BASIS_HLO_OPS) {
        check_share_of_totals(check);
        return;
    }
    const struct breakdown *sum = &check->devices.sum;
    int64_t worst_ns = 0;
    const int64_t waiting_ns = blamed_on_straggler(check);
    const int64_t impact_ns = sum->exposed_communication_ns - waiting_ns;
    const slice_id worst = finding_matters(check, impact_ns) ? most_exposed(check, &worst_ns) : NO_INDEX;
    if (worst == NO_INDEX) {
        return;
    }
    const bool overlaps = breakdown_overlap_percent(sum) > 0;
    finding_report(check, &(struct finding){
                              .code = "exposed_communication",
                              .title = overlaps ? arena_format(check->arena, "Compute hides only %s of communication",
                                                               format_percent(breakdown_overlap_percent(sum)).text)
                                                : "Compute waits for collectives",
                              .evidence = arena_format(
                                  check->arena, "%s %s; the most at once is %s, in %s.",
                                  format_duration(impact_ns).text, waiting_ns ? "more is exposed" : "is exposed",
                                  format_duration(worst_ns).text, finding_slice_name(check, worst)),
                              .advice = "Overlap it with compute or send less; the ranks view splits off waiting.",
                              .impact_ns = impact_ns,
                              .place = place_of_slice(check->trace, worst),
                          });
}

void check_straggler(struct check_context *check)
{
    const struct arrivals arrivals = *measure_arrivals(check->scope);
    if (arrivals.straggler == NO_INDEX) {
        return;
    }
    const struct device_arrivals *own = &arrivals.devices[arrivals.straggler];
    int64_t waiting_ns = 0;
    for (uint32_t device = 0; device < check->trace->device_count; device++) {
        if (device != arrivals.straggler && scope_has_device(check->scope, device)) {
            waiting_ns += min_i64(own->delay_ns, arrivals.devices[device].waiting_ns);
        }
    }
    /* Waiting that compute hides costs nothing. */
    waiting_ns = min_i64(waiting_ns, check->devices.sum.exposed_communication_ns);
    if (!finding_matters(check, waiting_ns)) {
        return;
    }
    finding_report(
        check,
        &(struct finding){
            .code = "straggler",
            .title = arena_format(check->arena, "Straggler: the others wait for %s",
                                  arrivals_name(check->arena, check->trace, arrivals.straggler)),
            .evidence = arena_format(check->arena, "It is last at %s of %s collectives, by %s in all and %s at most.",
                                     format_count(own->last_count).text, format_count(own->matched_count).text,
                                     format_duration(own->delay_ns).text, format_duration(own->worst_delay_ns).text),
            .advice = "Compare it with another rank: look for more work, a slower device or a slow host.",
            .impact_ns = waiting_ns,
            .place = arrivals_place(check->trace, own),
        });
}
