/* A run whose log says that it ran out of memory. */
#include "analysis/findings/check_context.h"
#include "analysis/live_memory.h"
#include "measure/memory_plans.h"

void check_logged_failure(struct check_context *check)
{
    const struct module_plan *failed = measure_failed_plan(check->trace);
    if (!failed) {
        return;
    }
    const struct hlo_memory_plan *plan = failed->plan;
    const char *program = trace_text(check->trace, check->trace->modules[failed->module].name);
    finding_report(check, &(struct finding){
                              .code = "out_of_memory",
                              .title = arena_format(check->arena, "%s ran out of memory",
                                                    *program == '(' ? "The run" : finding_name(check, program)),
                              .evidence = plan_failure_text(check->arena, plan),
                              .advice = plan_failure_advice(plan),
                              .impact_ns = UNKNOWN,
                              .severity = SEVERITY_HIGH,
                              .place = place_none(),
                          });
}
