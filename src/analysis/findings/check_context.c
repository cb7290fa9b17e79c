#include "analysis/findings/check_context.h"

#include "base/job.h"
#include "base/text.h"

enum { NEGLIGIBLE_PERCENT = 1, LOW_PERCENT = 3, MEDIUM_PERCENT = 8, HIGH_PERCENT = 20, NAME_WIDTH = 60 };

bool finding_matters(const struct check_context *check, int64_t impact_ns)
{
    return impact_ns > 0 && percent_of(impact_ns, check->whole_ns) >= LOW_PERCENT;
}

static enum severity severity_of(double percent)
{
    return percent >= HIGH_PERCENT ? SEVERITY_HIGH : percent >= MEDIUM_PERCENT ? SEVERITY_MEDIUM : SEVERITY_LOW;
}

void finding_report(struct check_context *check, const struct finding *finding)
{
    /* What stops a program comes first; anything else without a time comes last in its level. */
    static const double weights[] = {
        [SEVERITY_LOW] = LOW_PERCENT, [SEVERITY_MEDIUM] = MEDIUM_PERCENT, [SEVERITY_HIGH] = INFINITY};
    struct finding judged = *finding;
    const double covered_percent = percent_of(finding->impact_ns, check->whole_ns);
    judged.remedy = NULL;
    judged.saving_ns = finding->remedy ? remedy_saving_ns(finding->remedy) : UNKNOWN;
    judged.weight = finding->severity != SEVERITY_BY_TIME ? weights[finding->severity]
                    : judged.saving_ns == UNKNOWN
                        ? covered_percent
                        : percent_of(judged.saving_ns, measure_saving_basis(check->asked_scope)->whole_ns);
    judged.severity = severity_of(judged.weight);
    if (judged.weight < NEGLIGIBLE_PERCENT) {
        if (covered_percent < MEDIUM_PERCENT) {
            return;
        }
        judged.evidence = arena_format(
            check->arena, "%s Fixing it gains little while something else is the bottleneck.", judged.evidence);
    } else if (finding->remedy && remedy_is_atypical(finding->remedy)) {
        judged.evidence = arena_format(check->arena, "%s Little of this happens in typical steps.", judged.evidence);
    }
    VECTOR_PUSH(check->arena, &check->findings, judged);
}

struct remedy *finding_remedy(const struct check_context *check)
{
    return remedy_create(check->scratch, check->asked_scope, check->gaps);
}

const char *finding_advice(const struct check_context *check, enum advice_topic topic)
{
    return names_advice(check->arena, topic, check->setup);
}

const char *finding_name(const struct check_context *check, const char *name)
{
    struct buffer fitted = {.arena = check->arena};
    text_append_fitted(&fitted, bytes_of(name), NAME_WIDTH);
    return buffer_text(&fitted);
}

const char *finding_slice_name(const struct check_context *check, slice_id slice)
{
    return finding_name(check, slice_short_name(check->trace, slice));
}

struct suspects suspects_create(const struct check_context *check)
{
    return (struct suspects){check->workloads.items, ARENA_ARRAY(check->scratch, double, check->workloads.count)};
}

struct remedy *suspects_remedy(const struct check_context *check, const struct suspects *suspects)
{
    const struct slice_list kernels = check->trace->kernels;
    struct remedy *remedy = finding_remedy(check);
    for (size_t index = 0; check->workloads.of_kernel && index < kernels.count; index++) {
        job_check_every(index);
        const uint32_t workload = check->workloads.of_kernel[index];
        const double waste = workload == NO_INDEX ? 0 : suspects->wastes[workload];
        if (waste >= 1) {
            remedy_remove(remedy, kernels.items[index]);
        } else if (waste > 0) {
            remedy_scale(remedy, kernels.items[index], 1 - waste);
        }
    }
    return remedy;
}

void suspects_add(struct suspects *suspects, const struct workload *workload, double waste)
{
    const int64_t impact_ns = round_to_i64((double)workload->time_ns * waste);
    suspects->wastes[workload - suspects->workloads] = waste;
    suspects->count = saturating_add(suspects->count, workload->count);
    suspects->time_ns = saturating_add(suspects->time_ns, workload->time_ns);
    suspects->impact_ns = saturating_add(suspects->impact_ns, impact_ns);
    if (!suspects->worst || impact_ns > suspects->worst_impact_ns) {
        suspects->worst = workload;
        suspects->worst_impact_ns = impact_ns;
    }
}
