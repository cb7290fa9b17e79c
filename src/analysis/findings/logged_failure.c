/* A run whose log says that it ran out of memory. */
#include "analysis/findings/check_context.h"
#include "analysis/live_memory.h"
#include "measure/event_context.h"
#include "measure/memory_plans.h"

/* Padding is the thing to mend where it is this much of the listed buffers, or enough to make the program fit. */
enum { MUCH_PADDING_PERCENT = 25 };

static const char *advice_for(const struct hlo_memory_plan *plan)
{
    const struct hlo_failure *failure = &plan->failure;
    if (failure->kind == FAILURE_OF_KERNEL) {
        return "Give the kernel smaller blocks, or raise its limit (vmem_limit_bytes in Pallas).";
    }
    if (failure->kind == FAILURE_OF_REQUEST && failure->needed_bytes <= failure->available_bytes) {
        return "Memory is fragmented: free arrays that are no longer needed, and allocate the large ones first.";
    }
    const int64_t padding = plan_padding(plan, plan->peak_position);
    if (failure->kind == FAILURE_OF_PROGRAM && (padding >= failure->needed_bytes - failure->available_bytes ||
                                                percent_of(padding, plan->peak_bytes) >= MUCH_PADDING_PERCENT)) {
        return "Much of it is padding: make the padded arrays' two minor dimensions multiples of 8 and 128.";
    }
    if (failure->kind == FAILURE_OF_PROGRAM && plan->role_bytes[BUFFER_PARAMETER] >= failure->available_bytes) {
        return "The arguments alone do not fit: shard them over more devices, or use a narrower type.";
    }
    return failure->kind == FAILURE_OF_PROGRAM || plan->buffer_count > 0
               ? "Use a smaller batch, jax.checkpoint or sharding, and donate arguments that the program replaces."
               : "Free or shard other arrays, or use a smaller batch; --xla_dump_to=DIR gives each program's plan.";
}

void check_logged_failure(struct check_context *check)
{
    const struct module_plan *failed = measure_failed_plan(check->trace);
    if (!failed) {
        return;
    }
    const struct hlo_memory_plan *plan = failed->plan;
    struct buffer evidence = {.arena = check->arena};
    buffer_append_text(&evidence, plan_failure_text(check->arena, plan));
    if (plan->buffer_count > 0 && *plan->buffers[0].shape) {
        const struct hlo_buffer *largest = &plan->buffers[0];
        buffer_format(&evidence, " The largest buffer is %s, %.*s", format_size(largest->size_bytes).text,
                      (int)strcspn(largest->shape, "{"), largest->shape);
        if (largest->padding_bytes > 0) {
            buffer_format(&evidence, " with %s of padding", format_size(largest->padding_bytes).text);
        }
        buffer_format(&evidence, "%s%s.", *largest->source ? ", from " : "",
                      event_context_brief_source(largest->source));
    }
    const char *program = trace_text(check->trace, check->trace->modules[failed->module].name);
    finding_report(check, &(struct finding){
                              .code = "out_of_memory",
                              .title = arena_format(check->arena, "%s ran out of memory",
                                                    *program == '(' ? "The run" : finding_name(check, program)),
                              .evidence = buffer_text(&evidence),
                              .advice = advice_for(plan),
                              .impact_ns = UNKNOWN,
                              .severity = SEVERITY_HIGH,
                              .place = place_none(),
                          });
}
