#include "analysis/findings/check_context.h"

#include "base/text.h"

enum { LOW_PERCENT = 3, MEDIUM_PERCENT = 8, HIGH_PERCENT = 20, NAME_WIDTH = 60 };

bool finding_matters(const struct check_context *check, int64_t impact_ns)
{
    return impact_ns > 0 && percent_of(impact_ns, check->whole_ns) >= LOW_PERCENT;
}

void finding_report(struct check_context *check, const struct finding *finding)
{
    VECTOR_PUSH(check->arena, &check->findings, *finding);
    if (finding->severity == SEVERITY_BY_TIME) {
        const double percent = percent_of(finding->impact_ns, check->whole_ns);
        VECTOR_LAST(&check->findings).severity = percent >= HIGH_PERCENT     ? SEVERITY_HIGH
                                                 : percent >= MEDIUM_PERCENT ? SEVERITY_MEDIUM
                                                                             : SEVERITY_LOW;
    }
}

const char *finding_name(const struct check_context *check, const char *name)
{
    struct buffer fitted = {.arena = check->arena};
    text_append_fitted(&fitted, bytes_of(name), NAME_WIDTH);
    return buffer_text(&fitted);
}

const char *finding_slice_name(const struct check_context *check, slice_id slice)
{
    return finding_name(check, trace_short_name(check->trace, slice_name(check->trace, slice)));
}

void suspects_add(struct suspects *suspects, const struct workload *workload, double waste)
{
    const int64_t impact_ns = round_to_i64((double)workload->time_ns * waste);
    suspects->count = saturating_add(suspects->count, workload->count);
    suspects->time_ns = saturating_add(suspects->time_ns, workload->time_ns);
    suspects->impact_ns = saturating_add(suspects->impact_ns, impact_ns);
    if (!suspects->worst || impact_ns > suspects->worst_impact_ns) {
        suspects->worst = workload;
        suspects->worst_impact_ns = impact_ns;
    }
}
