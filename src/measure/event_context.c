#include "measure/event_context.h"

#include "base/path.h"
#include "measure/modules.h"
#include "names/fused_ops.h"
#include "names/host.h"

/* Real stacks are a few hundred deep. The bound keeps a question about each slice linear. */
enum { MOST_ANCESTORS = 512 };

/* The slice that stands for it: what it borrowed, its launch or its owner; else the slice itself. */
static slice_id origin_of(const struct trace *trace, slice_id slice)
{
    const slice_id launch = slice_host_launch(trace, slice);
    const slice_id context = slice_context(trace, slice);
    const slice_id origin = launch == NO_INDEX || slice_is_borrowed(trace, context) ? context : launch;
    return origin == NO_INDEX ? slice : origin;
}

int64_t event_context_launch_delay(const struct trace *trace, slice_id slice)
{
    const slice_id launch = slice_launch(trace, slice);
    if (launch == NO_INDEX || trace->facts.timing != TIMING_RECORDED || slice_kind(trace, launch) == KIND_PROGRAM ||
        slice_has_flag(trace, launch, SLICE_REPAIRED)) {
        return UNKNOWN;
    }
    return max_i64(0, slice_start(trace, slice) - slice_end(trace, launch));
}

string_id detail_framework_op(const struct trace *trace, const struct detail *detail)
{
    const uint32_t op = detail_hlo_op(detail);
    const string_id named = op == NO_INDEX ? 0 : trace->hlo_ops[op].framework_op;
    return named ? named : detail->scope;
}

string_id event_context_framework_op(const struct trace *trace, slice_id slice)
{
    return detail_framework_op(trace, slice_detail(trace, slice));
}

struct bytes event_context_scope_of_op(struct bytes framework_op)
{
    const char *slash = framework_op.size ? memrchr(framework_op.data, '/', framework_op.size) : NULL;
    return slash ? (struct bytes){framework_op.data, (size_t)(slash - framework_op.data)} : BYTES("");
}

struct bytes event_context_scope(const struct trace *trace, slice_id slice)
{
    const struct bytes recorded = strings_bytes(trace->strings, event_context_framework_op(trace, slice));
    const struct bytes scope = event_context_scope_of_op(recorded);
    if (scope.size > 0) {
        return scope;
    }
    slice_id around = origin_of(trace, slice);
    for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
        const enum slice_kind kind = slice_kind(trace, around);
        if (kind == KIND_MODULE || kind == KIND_ANNOTATION) {
            return strings_bytes(trace->strings, slice_name(trace, around));
        }
        around = slice_parent(trace, around);
    }
    return slice_hlo_op(trace, slice) == NO_INDEX ? recorded : BYTES("");
}

/* A backward op has no modules or Python calls of its own, but a flow from its forward op, which has. */
static slice_id forward_op_or_parent(const struct trace *trace, slice_id slice)
{
    const slice_id partner =
        slice_kind(trace, slice) == KIND_FRAMEWORK_OP ? slice_flow_partner(trace, slice) : NO_INDEX;
    const bool is_forward = partner != NO_INDEX && slice_kind(trace, partner) == KIND_FRAMEWORK_OP &&
                            slice_end(trace, partner) < slice_start(trace, slice);
    return is_forward ? partner : slice_parent(trace, slice);
}

const char *event_context_path(struct arena *arena, const struct trace *trace, slice_id slice, enum slice_kind kind)
{
    slice_id found[MOST_ANCESTORS];
    size_t count = 0;
    slice_id around = origin_of(trace, slice);
    for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
        if (around != slice && slice_kind(trace, around) == kind) {
            found[count++] = around;
        }
        around = kind == KIND_MODULE && count == 0 ? forward_op_or_parent(trace, around) : slice_parent(trace, around);
    }
    struct buffer path = {.arena = arena};
    for (size_t index = count; index-- > 0;) {
        buffer_append_text(&path, trace_text(trace, slice_name(trace, found[index])));
        buffer_append_text(&path, index > 0 ? "/" : "");
    }
    return count ? buffer_text(&path) : NULL;
}

const char *event_context_source(const struct trace *trace, slice_id slice)
{
    const uint32_t op = slice_hlo_op(trace, slice);
    const char *recorded =
        op == NO_INDEX ? trace_text(trace, slice_detail(trace, slice)->source) : op_description(trace, op).source;
    if (*recorded) {
        return recorded;
    }
    string_id best = 0;
    enum frame_worth best_worth = FRAME_NATIVE;
    slice_id around = origin_of(trace, slice);
    for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS && best_worth != FRAME_USER; depth++) {
        const bool is_call = around != slice && slice_kind(trace, around) == KIND_FUNCTION;
        const string_id frame = is_call ? slice_name(trace, around) : slice_detail(trace, around)->source;
        const enum frame_worth worth = names_frame_worth(strings_bytes(trace->strings, frame));
        if (worth > best_worth) {
            best = frame;
            best_worth = worth;
        }
        around = forward_op_or_parent(trace, around);
    }
    return trace_known_text(trace, best);
}

const char *event_context_op_source(const struct trace *trace, slice_id slice)
{
    if (slice_is_borrowed(trace, slice) || slice_is_borrowed(trace, slice_owner(trace, slice))) {
        return "borrowed";
    }
    return slice_is_work(trace, slice) && slice_op_name(trace, slice) ? "recorded" : NULL;
}

const char *event_context_fused_ops(struct arena *arena, const struct trace *trace, slice_id slice)
{
    const char *own = names_list_fused_ops(arena, trace_demangled_name(trace, slice_name(trace, slice)));
    return own ? own : names_list_fused_ops(arena, trace_text(trace, slice_op_name(trace, slice)));
}

const char *event_context_brief_source(const char *source)
{
    return source ? path_base_name(source) : NULL;
}
