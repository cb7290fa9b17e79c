#include "layers/backward.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "names/model_parts.h"
#include "store/args.h"

/* Reading the numbers of very many ops is slow. Where flows link nearly all of them, the order places the others. */
enum { MANY_OPS = 100000, FLOWS_FOR_A_STRAY_OP = 20 };

static bool is_op(const struct trace *trace, slice_id slice)
{
    return slice != NO_INDEX && slice_kind(trace, slice) == KIND_FRAMEWORK_OP;
}

static bool is_autograd_op(const struct trace *trace, slice_id slice)
{
    return is_op(trace, slice) && names_is_autograd_op(trace_text(trace, slice_name(trace, slice)));
}

/* The engine's own op around a backward op sums its gradients, so that belongs to it. */
static void link_by_flows(const struct trace *trace, struct map *links)
{
    for (size_t i = 0; i < trace->flow_count; i++) {
        job_check_every(i);
        const struct flow flow = trace->flows[i];
        if (is_op(trace, flow.from) && is_op(trace, flow.to) &&
            slice_end(trace, flow.from) <= slice_start(trace, flow.to)) {
            const slice_id parent = slice_parent(trace, flow.to);
            map_put(links, is_autograd_op(trace, parent) ? parent : flow.to, flow.from);
        }
    }
}

static void take_sequence_number(void *context, struct bytes key, struct bytes value)
{
    if (bytes_is(key, NAMES_SEQUENCE_KEY) && !parse_i64(value, context)) {
        *(int64_t *)context = UNKNOWN;
    }
}

static int64_t sequence_number(struct args_reader *args, slice_id op)
{
    int64_t number = UNKNOWN;
    args_visit(args, op, &(struct args_visitor){take_sequence_number, &number, strlen(NAMES_SEQUENCE_KEY)});
    return number;
}

/* A flag for each string; NULL when none names a backward function. */
static bool *backward_names(struct arena *scratch, const struct trace *trace)
{
    bool *flags = NULL;
    for (string_id name = 1; name < strings_count(trace->strings); name++) {
        job_check_every(name);
        const struct bytes text = strings_bytes(trace->strings, name);
        if (names_is_backward_function(text)) {
            flags = flags ? flags : ARENA_ARRAY(scratch, bool, strings_count(trace->strings));
            flags[name] = true;
        }
    }
    return flags;
}

/* Ops that need no gradient repeat the number of the next one that does, so the last op with a number has it. */
static void link_by_sequence_numbers(struct arena *scratch, const struct trace *trace, struct map *links)
{
    const bool *is_backward = backward_names(scratch, trace);
    if (!is_backward) {
        return;
    }
    index_vector forward_ops = {0};
    index_vector backward_ops = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (is_op(trace, slice) && is_backward[slice_name(trace, slice)]) {
            if (map_get(links, slice) == NO_INDEX) {
                VECTOR_PUSH(scratch, &backward_ops, slice);
            }
            slice = slice_subtree_end(trace, slice) - 1;
        } else if (is_op(trace, slice)) {
            VECTOR_PUSH(scratch, &forward_ops, slice);
        }
    }
    if (backward_ops.count <= (forward_ops.count > MANY_OPS ? links->count / FLOWS_FOR_A_STRAY_OP : 0)) {
        return;
    }
    struct args_reader *args = args_reader_create(scratch, trace);
    struct map op_of_number = {.arena = scratch};
    for (size_t i = 0; i < forward_ops.count; i++) {
        job_check_every(i);
        const slice_id op = forward_ops.items[i];
        map_put(&op_of_number, map_mix(slice_rank(trace, op), (uint64_t)sequence_number(args, op)), op);
    }
    for (size_t i = 0; i < backward_ops.count; i++) {
        job_check_every(i);
        const slice_id op = backward_ops.items[i];
        const int64_t number = sequence_number(args, op);
        const slice_id forward =
            number < 0 ? NO_INDEX : map_get(&op_of_number, map_mix(slice_rank(trace, op), (uint64_t)number));
        if (forward != NO_INDEX && slice_end(trace, forward) <= slice_start(trace, op)) {
            map_put(links, op, forward);
        }
    }
}

const slice_id *backward_forward_ops(struct arena *scratch, const struct trace *trace)
{
    struct map links = {.arena = scratch};
    if (trace->kind_counts[KIND_FRAMEWORK_OP]) {
        link_by_flows(trace, &links);
        link_by_sequence_numbers(scratch, trace, &links);
    }
    if (links.count == 0) {
        return NULL;
    }
    slice_id *forward = ARENA_ARRAY(scratch, slice_id, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const slice_id parent = slice_parent(trace, slice);
        const slice_id own = is_op(trace, slice) ? map_get(&links, slice) : NO_INDEX;
        /* A module that runs inside a backward op is being recomputed, and tells its place itself. */
        const bool inherits = parent != NO_INDEX && slice_kind(trace, slice) != KIND_MODULE;
        forward[slice] = own != NO_INDEX ? own : inherits ? forward[parent] : NO_INDEX;
    }
    return forward;
}
