/* What a live block is known by: its op, its scope or a line of its stack. */
#include "analysis/memory/live_blocks.h"
#include "analysis/memory/memory.h"
#include "measure/event_context.h"

enum live_grouping live_default_grouping(const struct trace *trace)
{
    bool has_stacks = false;
    for (uint32_t site = 0; site < trace->site_count; site++) {
        if (trace->sites[site].op) {
            return LIVE_BY_OP;
        }
        has_stacks |= trace->sites[site].stack != 0;
    }
    return has_stacks ? LIVE_BY_STACK : LIVE_BY_OP;
}

static struct bytes take_frame(const char **stack)
{
    const struct bytes frame = {*stack, strcspn(*stack, "\n")};
    *stack += frame.size + (frame.data[frame.size] != '\0');
    return frame;
}

/* The innermost of the frames that tell most; empty for a stack of none but native frames. */
static struct bytes telling_frame(const char *stack)
{
    struct bytes best = BYTES("");
    enum frame_worth best_worth = FRAME_NATIVE;
    while (*stack && best_worth != FRAME_USER) {
        const struct bytes frame = take_frame(&stack);
        if (event_context_frame_worth(frame) > best_worth) {
            best = frame;
            best_worth = event_context_frame_worth(frame);
        }
    }
    return best;
}

const char *live_frame_without_directories(struct arena *arena, const char *frame)
{
    const char *file = event_context_brief_source(frame);
    const char *bracket = strstr(frame, " (");
    return bracket && bracket < file ? arena_format(arena, "%.*s (%s", (int)(bracket - frame), frame, file) : file;
}

/* The Python frames come first on their own, as hundreds of native ones can bury them. */
void live_add_stack(struct report *report, const char *stack)
{
    struct buffer python = {.arena = report->arena};
    for (const char *rest = stack; *rest;) {
        const struct bytes frame = take_frame(&rest);
        if (event_context_frame_worth(frame) != FRAME_NATIVE) {
            buffer_append_text(&python, python.size ? "\n" : "");
            buffer_append(&python, frame);
        }
    }
    if (python.size > 0 && python.size < strlen(stack)) {
        report_add_text(report, "python_stack", "Python stack, innermost first", buffer_text(&python));
    }
    report_add_text(report, "stack", "Whole stack, innermost first", stack);
}

/* An allocation is better known by the op that wanted it than by the one that only makes the tensor. */
static slice_id wanting_op(const struct trace *trace, slice_id owner)
{
    const struct bytes name = strings_bytes(trace->strings, slice_name(trace, owner));
    const bool only_makes = bytes_starts_with(name, "aten::empty") || bytes_is(name, "aten::resize_");
    const slice_id parent = only_makes ? slice_parent(trace, owner) : NO_INDEX;
    return parent != NO_INDEX && slice_kind(trace, parent) == KIND_FRAMEWORK_OP ? parent : NO_INDEX;
}

static struct bytes op_label(const struct trace *trace, const struct memory_site *site, slice_id owner)
{
    enum { MOST_WRAPPERS = 4 };
    if (site->op || owner == NO_INDEX) {
        return strings_bytes(trace->strings, site->op);
    }
    for (int32_t depth = 0; depth < MOST_WRAPPERS && wanting_op(trace, owner) != NO_INDEX; depth++) {
        owner = wanting_op(trace, owner);
    }
    return strings_bytes(trace->strings, slice_name(trace, owner));
}

struct bytes live_block_label(const struct trace *trace, const struct live_block *block, enum live_grouping grouping)
{
    const struct memory_site *site = &trace->sites[block->site];
    const slice_id owner = block->owner;
    struct bytes label = BYTES("");
    if (grouping == LIVE_BY_SCOPE) {
        label = event_context_scope_of_op(strings_bytes(trace->strings, site->op));
        label = label.size || owner == NO_INDEX ? label : event_context_scope(trace, owner);
    } else if (grouping != LIVE_BY_STACK) {
        label = op_label(trace, site, owner);
    }
    if (label.size == 0 && grouping != LIVE_BY_SCOPE) {
        const char *source = owner == NO_INDEX ? NULL : event_context_source(trace, owner);
        label = source ? bytes_of(source) : telling_frame(trace_text(trace, site->stack));
    }
    if (label.size > 0) {
        return label;
    }
    if (block->event == NO_INDEX) {
        return BYTES("(allocated before the recording)");
    }
    return grouping == LIVE_BY_SCOPE   ? BYTES("(no scope)")
           : grouping == LIVE_BY_STACK ? BYTES("(no Python frame)")
                                       : BYTES("(no op)");
}
