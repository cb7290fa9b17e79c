/* The words for a failure that a log tells of: what did not fit, and what to try. */
#include "analysis/live_memory.h"
#include "base/ascii.h"
#include "measure/event_context.h"
#include "measure/memory_plans.h"

/* Padding is the thing to mend where it is this much of the listed buffers, or enough to make the program fit. */
enum { MUCH_PADDING_PERCENT = 25 };

const char *plan_failure_advice(const struct hlo_memory_plan *plan)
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

static const char *shortage_text(struct arena *arena, const struct hlo_memory_plan *plan)
{
    const struct hlo_failure *failure = &plan->failure;
    const struct quantity needed = format_size(failure->needed_bytes);
    const struct quantity available = format_size(failure->available_bytes);
    if (failure->kind != FAILURE_OF_REQUEST) {
        return arena_format(arena, "%s needs %s of %s, and %s %s: %s too much.",
                            failure->kind == FAILURE_OF_KERNEL ? "A kernel" : "The program", needed.text,
                            plan->space_name, failure->kind == FAILURE_OF_KERNEL ? "its limit is" : "there is",
                            available.text,
                            format_size(max_i64(0, failure->needed_bytes - failure->available_bytes)).text);
    }
    const char *request = arena_format(arena, "A request for %s of %s%s failed", needed.text, plan->space_name,
                                       ascii_is_lower(plan->space_name[0]) ? " memory" : "");
    if (failure->available_bytes == UNKNOWN) {
        return arena_format(arena, "%s; the log does not say how much was free.", request);
    }
    return arena_format(arena, "%s with %s free%s.", request, available.text,
                        failure->needed_bytes <= failure->available_bytes ? ", but not in one piece" : "");
}

const char *plan_failure_text(struct arena *arena, const struct hlo_memory_plan *plan)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, shortage_text(arena, plan));
    if (plan->buffer_count > 0 && *plan->buffers[0].shape) {
        const struct hlo_buffer *largest = &plan->buffers[0];
        buffer_format(&text, " The largest buffer is %s, %.*s", format_size(largest->size_bytes).text,
                      (int)strcspn(largest->shape, "{"), largest->shape);
        if (largest->padding_bytes > 0) {
            buffer_format(&text, " with %s of padding", format_size(largest->padding_bytes).text);
        }
        buffer_format(&text, "%s%s.", *largest->source ? ", from " : "", event_context_brief_source(largest->source));
    }
    return buffer_text(&text);
}
