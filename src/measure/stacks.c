#include "measure/stacks.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "names/host.h"

#include <xxhash.h>

/* The time of one kernel under one call node. It is rounded once, as that of a group of kernels is. */
struct work_sum {
    struct time_sum exact;
    double weighted_ns;
    uint32_t frame;
};

/* Until they are laid out, frames are in order of arrival, and `other_ns` is self time. */
struct stack_builder {
    struct arena *arena;
    struct arena *scratch;
    struct stack_rule rule;
    struct bytes (*stable_work_name)(struct bytes name); /* NULL for a single run */
    VECTOR(struct stack_frame) frames;
    struct map frame_of_identity;
    const struct stack_source *source;
    bool is_other;
};

static bool has_only_totals(const struct trace *trace)
{
    return trace->kernels.count == 0 && trace->total_count > 0;
}

bool trace_has_device_time(const struct trace *trace)
{
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (trace->devices[device].work.count) {
            return true;
        }
    }
    return has_only_totals(trace) && (trace->basis == BASIS_GPU_KERNELS || trace->basis == BASIS_HLO_OPS);
}

static uint32_t frame_under(struct stack_builder *builder, uint32_t parent, struct bytes name, const char *kind)
{
    name = name.size ? name : BYTES("(no name)");
    const struct stack_frame *above = &builder->frames.items[parent];
    const uint64_t identity = XXH3_64bits_withSeed(name.data, name.size, above->identity);
    const uint32_t frame = map_get_or_put(&builder->frame_of_identity, identity, (uint32_t)builder->frames.count);
    if (frame == builder->frames.count) {
        const struct stack_frame fresh = {.name = arena_copy(builder->arena, name),
                                          .kind = kind,
                                          .identity = identity,
                                          .longest = NO_INDEX,
                                          .parent = parent,
                                          .depth = above->depth + 1};
        VECTOR_PUSH(builder->scratch, &builder->frames, fresh);
    }
    return frame;
}

static void add_self_time(struct stack_builder *builder, uint32_t frame, int64_t ns)
{
    int64_t *sum = builder->is_other ? &builder->frames.items[frame].other_ns : &builder->frames.items[frame].self_ns;
    *sum = saturating_add(*sum, ns);
}

static uint32_t frame_of_node(struct stack_builder *builder, uint32_t parent, const struct call_node *node,
                              struct buffer *name)
{
    const struct trace *trace = builder->source->scope->trace;
    if (builder->frames.items[parent].depth >= STACK_MOST_CALLS) {
        return builder->frames.items[parent].depth > STACK_MOST_CALLS
                   ? parent
                   : frame_under(builder, parent, BYTES("(deeper calls)"), NULL);
    }
    name->size = 0;
    if (builder->stable_work_name) {
        names_append_unnumbered_call(name, node->stem);
    } else {
        buffer_append_text(name, node->stem);
    }
    const uint32_t index = frame_under(builder, parent, buffer_bytes(name), node->kind);
    struct stack_frame *frame = &builder->frames.items[index];
    if (!builder->stable_work_name && node->name != node->stem) {
        frame->name = arena_copy(builder->arena, bytes_of(node->name));
    }
    const slice_id call = node->time.calls > 0 ? node->time.longest : NO_INDEX;
    if (call != NO_INDEX && slice_kind(trace, call) == KIND_FRAMEWORK_OP) {
        frame->has_class = true;
        frame->kernel_class = slice_class(trace, call);
    }
    if (!builder->is_other) {
        frame->calls += node->time.calls;
        frame->longest = call;
        frame->siblings = node->siblings;
    }
    return index;
}

/* Where nothing has a caller, a frame that says so would only take a line. */
static const uint32_t *frames_of_nodes(struct stack_builder *builder, struct arena *scratch,
                                       const struct call_nodes *nodes)
{
    uint32_t *frames = ARENA_ARRAY(scratch, uint32_t, nodes->count);
    struct buffer name = {.arena = scratch};
    const bool has_callers = nodes->count != 1 || !nodes->items[0].is_placeholder;
    for (size_t index = 0; has_callers && index < nodes->count; index++) {
        job_check_every(index);
        const struct call_node *node = &nodes->items[index];
        frames[index] = frame_of_node(builder, node->parent == NO_INDEX ? 0 : frames[node->parent], node, &name);
    }
    return frames;
}

static uint32_t work_frame_under(struct stack_builder *builder, uint32_t parent, const char *name, enum slice_kind kind,
                                 enum kernel_class kernel_class)
{
    const struct bytes shown = builder->stable_work_name ? builder->stable_work_name(bytes_of(name)) : bytes_of(name);
    const uint32_t index = frame_under(builder, parent, shown, slice_kind_name(kind));
    struct stack_frame *frame = &builder->frames.items[index];
    frame->is_work = frame->has_class = true;
    frame->kernel_class = kernel_class;
    return index;
}

/* On a GPU, a kernel lies under the HLO op that it runs, unless it is named after that op. */
static uint32_t frame_of_work(struct stack_builder *builder, uint32_t parent, slice_id work)
{
    const struct trace *trace = builder->source->scope->trace;
    const char *name = trace_short_name(trace, slice_name(trace, work));
    const uint32_t op = slice_hlo_op(trace, work);
    if (op != NO_INDEX && slice_kind(trace, work) != KIND_HLO_OP) {
        const char *op_name = trace_text(trace, trace->hlo_ops[op].name);
        if (*op_name && strcmp(op_name, name) != 0) {
            parent = work_frame_under(builder, parent, op_name, KIND_HLO_OP, trace_hlo_op_class(trace, op));
        }
    }
    return work_frame_under(builder, parent, name, slice_kind(trace, work), slice_class(trace, work));
}

static double weight_of(const struct stack_source *source, slice_id slice)
{
    return source->weight ? source->weight(source->context, slice) : 1;
}

static void add_work(struct stack_builder *builder, struct arena *scratch, const struct call_nodes *nodes)
{
    const struct scope *scope = builder->source->scope;
    const struct trace *trace = scope->trace;
    const uint32_t *frames = frames_of_nodes(builder, scratch, nodes);
    struct map sum_of_key = {.arena = scratch};
    VECTOR(struct work_sum) sums = {0};
    for (slice_id work = 0; work < trace->slice_count; work++) {
        job_check_every(work);
        const uint32_t node = nodes->ownership->row_of[work];
        if (node == NO_INDEX || !slice_is_work(trace, work) || !scope_has(scope, work)) {
            continue;
        }
        const uint64_t key = map_mix(slice_hlo_op(trace, work), map_pair(node, slice_name(trace, work)));
        const uint32_t index = map_get_or_put(&sum_of_key, key, (uint32_t)sums.count);
        if (index == sums.count) {
            VECTOR_PUSH(scratch, &sums, (struct work_sum){.frame = frame_of_work(builder, frames[node], work)});
        }
        struct work_sum *sum = &sums.items[index];
        time_sum_add(&sum->exact, scope, work);
        sum->weighted_ns += (double)scope_timed_duration(scope, work) * weight_of(builder->source, work);
        struct stack_frame *frame = &builder->frames.items[sum->frame];
        if (!builder->is_other) {
            frame->calls++;
            if (frame->longest == NO_INDEX || scope_duration(scope, work) > scope_duration(scope, frame->longest)) {
                frame->longest = work;
            }
        }
    }
    for (size_t index = 0; index < sums.count; index++) {
        const struct work_sum *sum = &sums.items[index];
        add_self_time(builder, sum->frame,
                      builder->source->weight ? round_to_i64(sum->weighted_ns) : time_sum_ns(sum->exact));
    }
}

static void add_host_time(struct stack_builder *builder, struct arena *scratch)
{
    const struct scope *scope = builder->source->scope;
    /* Whatever the nesting, launches and waits are where much of the host's time goes. */
    const uint32_t kinds =
        call_nesting_kinds(builder->rule.nesting) | KIND_BIT(KIND_RUNTIME_CALL) | KIND_BIT(KIND_WAIT);
    const struct call_nodes nodes = call_nodes_of_slices(scratch, scope, kinds, true);
    const uint32_t *frames = frames_of_nodes(builder, scratch, &nodes);
    const struct host_self_times host = host_self_times_of(scratch, scope, kinds);
    int64_t *exact_ns = ARENA_ARRAY(scratch, int64_t, nodes.count);
    double *weighted_ns = ARENA_ARRAY(scratch, double, nodes.count);
    for (slice_id call = 0; call < scope->trace->slice_count; call++) {
        job_check_every(call);
        const uint32_t node = nodes.ownership->row_of[call];
        if (node != NO_INDEX && host.enclosing[call] == call && scope_has(scope, call)) {
            exact_ns[node] += host.self_ns[call];
            weighted_ns[node] += (double)host.self_ns[call] * weight_of(builder->source, call);
        }
    }
    for (size_t node = 0; node < nodes.count; node++) {
        add_self_time(builder, frames[node],
                      builder->source->weight ? round_to_i64(weighted_ns[node]) : exact_ns[node]);
    }
}

static void add_totals(struct stack_builder *builder, struct arena *scratch)
{
    const struct trace *trace = builder->source->scope->trace;
    uint32_t *node_of_total = ARENA_ARRAY(scratch, uint32_t, trace->total_count);
    const struct call_nodes nodes = call_nodes_of_totals(scratch, builder->source->scope, node_of_total);
    const uint32_t *frames = frames_of_nodes(builder, scratch, &nodes);
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        if (node_of_total[index] != NO_INDEX && total_own_ps(total) > 0) {
            const uint32_t frame =
                work_frame_under(builder, frames[node_of_total[index]], trace_short_name(trace, total->name),
                                 total->kind, trace_total_class(trace, total));
            add_self_time(builder, frame, picoseconds_to_ns(total_own_ps(total)));
            builder->frames.items[frame].calls = known_sum(builder->frames.items[frame].calls, total->count);
        }
    }
}

static void add_source(struct stack_builder *builder, const struct stack_source *source, bool is_other)
{
    const struct scope *scope = source->scope;
    const struct stack_rule rule = builder->rule;
    struct arena *scratch = arena_create(builder->scratch);
    builder->source = source;
    builder->is_other = is_other;
    if (has_only_totals(scope->trace) && rule.on_host != trace_has_device_time(scope->trace)) {
        add_totals(builder, scratch);
    } else if (rule.on_host) {
        add_host_time(builder, scratch);
    } else {
        const struct call_nodes nodes =
            rule.nesting == NESTING_SCOPES
                ? call_nodes_of_scopes(scratch, scope)
                : call_nodes_of_slices(scratch, scope, call_nesting_kinds(rule.nesting), true);
        add_work(builder, scratch, &nodes);
    }
    arena_destroy(scratch);
}

static void sum_totals(struct stack_frame *frames, size_t count)
{
    for (size_t index = count; index-- > 0;) {
        struct stack_frame *frame = &frames[index];
        frame->total_ns = saturating_add(frame->total_ns, frame->self_ns);
        if (index > 0) {
            struct stack_frame *parent = &frames[frame->parent];
            parent->total_ns = saturating_add(parent->total_ns, frame->total_ns);
            parent->other_ns = saturating_add(parent->other_ns, frame->other_ns);
            parent->child_count += frame->total_ns > 0 || frame->other_ns > 0;
        }
    }
}

/* The frames that have time, but for the root: by parent, and then by falling time. Sets each `first_child` to a place
 * in that list. */
static index_vector list_children(struct arena *scratch, struct stack_frame *frames, size_t count)
{
    index_vector children = {0};
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    uint32_t first_child = 0;
    for (uint32_t index = 0; index < count; index++) {
        frames[index].first_child = first_child;
        first_child += frames[index].child_count;
        keys[index] = frames[index].total_ns > 0 ? -frames[index].total_ns : INT64_MAX - frames[index].other_ns;
        if (index > 0 && (frames[index].total_ns > 0 || frames[index].other_ns > 0)) {
            VECTOR_PUSH(scratch, &children, index);
        }
    }
    sort_indexes(scratch, children.items, children.count, keys);
    for (uint32_t index = 0; index < count; index++) {
        keys[index] = frames[index].parent;
    }
    sort_indexes(scratch, children.items, children.count, keys);
    return children;
}

static struct stacks *lay_out(struct stack_builder *builder, const struct scope *scope)
{
    map_release(&builder->frame_of_identity);
    sum_totals(builder->frames.items, builder->frames.count);
    const index_vector children = list_children(builder->scratch, builder->frames.items, builder->frames.count);
    struct stack_frame *frames = ARENA_ARRAY(builder->arena, struct stack_frame, children.count + 1);
    frames[0] = builder->frames.items[0];
    uint32_t count = 1;
    for (uint32_t parent = 0; parent < count; parent++) {
        job_check_every(parent);
        const uint32_t listed = frames[parent].first_child;
        int64_t start_ns = frames[parent].start_ns;
        frames[parent].first_child = count;
        for (uint32_t child = 0; child < frames[parent].child_count; child++) {
            struct stack_frame *frame = &frames[count++];
            *frame = builder->frames.items[children.items[listed + child]];
            frame->parent = parent;
            frame->start_ns = start_ns;
            start_ns = saturating_add(start_ns, frame->total_ns);
        }
    }
    for (uint32_t index = count; index-- > 0;) {
        struct stack_frame *frame = &frames[index];
        frame->calls = frame->calls > 0 && !builder->stable_work_name ? frame->calls : UNKNOWN;
        if (frame->longest == NO_INDEX && frame->child_count > 0) {
            frame->longest = frames[frame->first_child].longest;
        }
    }
    arena_destroy(builder->scratch);
    struct stacks *stacks = ARENA_NEW(builder->arena, struct stacks);
    *stacks = (struct stacks){scope, builder->rule, frames, count};
    return stacks;
}

static struct stack_builder start_stacks(struct arena *arena, struct stack_rule rule)
{
    struct arena *scratch = arena_create(arena);
    struct stack_builder builder = {
        .arena = arena, .scratch = scratch, .rule = rule, .frame_of_identity.arena = scratch};
    VECTOR_PUSH(scratch, &builder.frames, (struct stack_frame){.name = "all", .longest = NO_INDEX, .parent = NO_INDEX});
    return builder;
}

struct stacks *stacks_of(struct arena *arena, const struct scope *scope, struct stack_rule rule)
{
    struct stack_builder builder = start_stacks(arena, rule);
    const struct stack_source source = {.scope = scope};
    add_source(&builder, &source, false);
    return lay_out(&builder, scope);
}

struct stacks *stacks_beside(struct arena *arena, const struct stack_source sources[2], struct stack_rule rule,
                             struct bytes (*stable_work_name)(struct bytes name))
{
    struct stack_builder builder = start_stacks(arena, rule);
    builder.stable_work_name = stable_work_name;
    add_source(&builder, &sources[0], false);
    add_source(&builder, &sources[1], true);
    return lay_out(&builder, sources[0].scope);
}
