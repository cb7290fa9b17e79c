/* What hardware counters hold against kernels. Each kind of problem is one finding, which names its worst kernel. */
#include "analysis/counters/wording.h"
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"

/* Without times nothing can be ranked, so a problem must be this large a share of its own kernel to be told. */
enum { LEAST_UNTIMED_PERCENT = 10 };

struct offenders {
    int64_t count;
    int64_t impact_ns;
    const struct kernel_counters *worst;
    struct kernel_problem problem;
    double worst_stake;
    struct remedy *remedy; /* for kernels that were timed without counters, which would run them one at a time */
};

static void report_problem(struct check_context *check, const struct offenders *offenders, bool timed)
{
    const struct kernel_counters *kernel = offenders->worst;
    const struct problem_words words = problem_words_of(check->arena, &offenders->problem);
    const char *name = finding_name(check, kernel->group->short_name);
    struct buffer evidence = {.arena = check->arena};
    buffer_format(&evidence, "%s %s", name, words.evidence);
    if (offenders->count > 1 && timed) {
        buffer_format(&evidence, " It accounts for %s of this finding's time, and %s for the rest.",
                      format_percent(100 * offenders->worst_stake / (double)offenders->impact_ns).text,
                      reporting_counted(check->arena, offenders->count - 1, "more kernel"));
    } else if (offenders->count > 1) {
        buffer_format(&evidence, " The same holds for %s.",
                      reporting_counted(check->arena, offenders->count - 1, "more kernel"));
    }
    const bool is_own_call = !kernel->is_lent && kernel->group->calls.count > 0;
    finding_report(check, &(struct finding){
                              .code = words.code,
                              .title = words.title,
                              .evidence = buffer_text(&evidence),
                              .advice = words.advice,
                              .impact_ns = timed ? offenders->impact_ns : UNKNOWN,
                              .remedy = offenders->remedy,
                              .estimate = true,
                              .severity = timed ? SEVERITY_BY_TIME : SEVERITY_MEDIUM,
                              .place = place_of_slice(check->trace,
                                                      is_own_call ? offenders->problem.launch : kernel->group->longest),
                          });
}

void check_counters(struct check_context *check)
{
    const struct counted_kernels *kernels = measure_counters(check->scope);
    const bool timed = kernels->count > 0 && kernels->items[0].covered_ns != UNKNOWN;
    struct offenders all[PROBLEM_COUNT] = {0};
    for (size_t at = 0; at < kernels->count; at++) {
        const struct kernel_counters *kernel = &kernels->items[at];
        job_check();
        const struct kernel_problems problems = kernel_problems_of(kernel);
        for (size_t index = 0; index < problems.count; index++) {
            const struct kernel_problem *problem = &problems.items[index];
            struct offenders *offenders = &all[problem->kind];
            const double stake = problem->share * (timed ? (double)max_i64(kernel->covered_ns, 0) : 1);
            offenders->count++;
            offenders->impact_ns = saturating_add(offenders->impact_ns, round_to_i64(stake));
            for (size_t call = 0; kernel->is_lent && call < kernel->group->calls.count; call++) {
                offenders->remedy = offenders->remedy ? offenders->remedy : finding_remedy(check);
                remedy_scale(offenders->remedy, kernel->group->calls.items[call], fmax(0, 1 - problem->share));
            }
            if (stake > offenders->worst_stake) {
                offenders->worst = kernel;
                offenders->problem = *problem;
                offenders->worst_stake = stake;
            }
        }
    }
    for (size_t kind = 0; kind < PROBLEM_COUNT; kind++) {
        if (timed ? finding_matters(check, all[kind].impact_ns)
                  : 100 * all[kind].worst_stake >= LEAST_UNTIMED_PERCENT) {
            report_problem(check, &all[kind], timed);
        }
    }
}
