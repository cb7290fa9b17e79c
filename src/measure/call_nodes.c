#include "measure/call_nodes.h"

#include "base/job.h"
#include "base/map.h"
#include "base/tokens.h"
#include "layers/backward.h"
#include "measure/event_context.h"
#include "names/host.h"
#include "names/model_parts.h"

/* Every path inverted is quadratic in the depth, so callers are followed only while this many steps last. */
enum { MOST_INVERTING_STEPS = 500000 };

/* Models nest a dozen modules. The bound keeps the search for those of each forward op linear. */
enum { MOST_FORWARD_ANCESTORS = 512 };

/* Which numbered siblings share a node. */
enum folding { FOLD_LAYERS, FOLD_MODULES, FOLD_LAYERS_AND_ROUNDS };

struct tree_builder {
    struct arena *arena;
    const struct trace *trace;
    struct strings *names;
    struct map name_of_string; /* from the trace's ids to those of `names` */
    struct map node_of_key;
    struct map stem_of_name;
    struct map instances; /* by node and name */
    VECTOR(struct call_node) nodes;
    uint32_t kinds;
    bool gathers;
    const slice_id *forward_ops; /* by slice; may be NULL */
};

bool trace_has_recorded_scopes(const struct trace *trace)
{
    for (uint32_t index = 0; index < trace->detail_count; index++) {
        if (trace->details[index].scope) {
            return true;
        }
    }
    return false;
}

enum call_nesting call_nesting_of(const struct trace *trace)
{
    const uint32_t *counts = trace->kind_counts;
    return trace->hlo_op_count > 0 || trace_has_recorded_scopes(trace) ? NESTING_SCOPES
           : counts[KIND_MODULE]                                       ? NESTING_MODULES
           : counts[KIND_FUNCTION]                                     ? NESTING_FUNCTIONS
           : counts[KIND_ANNOTATION] || counts[KIND_FRAMEWORK_OP]      ? NESTING_ANNOTATIONS
                                                                       : NESTING_ALL;
}

uint32_t call_nesting_kinds(enum call_nesting nesting)
{
    static const uint32_t kinds[] = {
        [NESTING_MODULES] = KIND_BIT(KIND_MODULE) | KIND_BIT(KIND_FRAMEWORK_OP),
        [NESTING_FUNCTIONS] = KIND_BIT(KIND_FUNCTION) | KIND_BIT(KIND_MODULE) | KIND_BIT(KIND_FRAMEWORK_OP),
        [NESTING_ANNOTATIONS] = KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_FRAMEWORK_OP),
        [NESTING_ALL] = HOST_KINDS,
        [NESTING_SCOPES] = 0,
    };
    return kinds[nesting];
}

static struct tree_builder start_tree_builder(struct arena *arena, const struct trace *trace)
{
    return (struct tree_builder){arena, trace, strings_create(arena), {arena}, {arena}, {arena}, {arena}};
}

static uint32_t child_named(struct tree_builder *tree_builder, uint32_t parent, string_id name, const char *kind)
{
    const uint32_t node =
        map_get_or_put(&tree_builder->node_of_key, map_pair(parent, name), (uint32_t)tree_builder->nodes.count);
    if (node == tree_builder->nodes.count) {
        const char *text = strings_text(tree_builder->names, name);
        const bool is_backward = parent != NO_INDEX && tree_builder->nodes.items[parent].is_backward;
        VECTOR_PUSH(tree_builder->arena, &tree_builder->nodes,
                    (struct call_node){text, text, kind, parent, {.longest = NO_INDEX}, .is_backward = is_backward});
    }
    return node;
}

static struct bytes stem_of(struct bytes name, enum folding folding)
{
    const struct bytes stem = folding == FOLD_MODULES ? names_module_class(name) : names_layer_stem(name);
    return folding == FOLD_LAYERS_AND_ROUNDS ? names_round_stem(stem) : stem;
}

/* Numbered siblings share a node, which bears their stem once it has two of them. */
static uint32_t folded_child(struct tree_builder *tree_builder, uint32_t parent, string_id name, const char *kind,
                             enum folding folding)
{
    string_id stem = map_get(&tree_builder->stem_of_name, map_pair(folding, name));
    if (stem == NO_INDEX) {
        const struct bytes text = strings_bytes(tree_builder->names, name);
        stem = strings_intern(tree_builder->names, stem_of(text, folding));
        map_put(&tree_builder->stem_of_name, map_pair(folding, name), stem);
    }
    const uint32_t index = child_named(tree_builder, parent, stem, kind);
    if (stem != name && map_get(&tree_builder->instances, map_pair(index, name)) == NO_INDEX) {
        map_put(&tree_builder->instances, map_pair(index, name), true);
        struct call_node *node = &tree_builder->nodes.items[index];
        node->name = strings_text(tree_builder->names, node->instances++ ? stem : name);
    }
    return index;
}

/* Each instance of a module has modules of its own inside it. */
static void count_siblings(struct tree_builder *tree_builder)
{
    struct call_node *nodes = tree_builder->nodes.items;
    uint32_t *holders = arena_resize(tree_builder->arena, NULL, tree_builder->nodes.count + 1, sizeof(*holders));
    for (size_t node = 0; node < tree_builder->nodes.count; node++) {
        const uint32_t above = nodes[node].parent == NO_INDEX ? 1 : holders[nodes[node].parent];
        const bool is_module = nodes[node].kind == slice_kind_name(KIND_MODULE);
        nodes[node].siblings = is_module ? (nodes[node].instances + above - 1) / above : nodes[node].instances;
        holders[node] = is_module && nodes[node].instances ? nodes[node].instances : above;
    }
    arena_release(tree_builder->arena, holders);
}

static struct call_nodes finish_tree_builder(struct tree_builder *tree_builder, const struct ownership *ownership)
{
    count_siblings(tree_builder);
    map_release(&tree_builder->stem_of_name);
    map_release(&tree_builder->instances);
    map_release(&tree_builder->name_of_string);
    map_release(&tree_builder->node_of_key);
    return (struct call_nodes){tree_builder->nodes.items, tree_builder->nodes.count, ownership};
}

static string_id plain_name(struct tree_builder *tree_builder, string_id recorded)
{
    string_id name = map_get(&tree_builder->name_of_string, recorded);
    if (name == NO_INDEX) {
        struct buffer text = {.arena = tree_builder->arena};
        struct serving_step step;
        if (tree_builder->gathers && names_serving_step(trace_text(tree_builder->trace, recorded), &step) &&
            step.phase != PHASE_UNKNOWN) {
            buffer_format(&text, "%s step", step_phase_name(step.phase));
        } else {
            names_append_plain_call(&text, strings_bytes(tree_builder->trace->strings, recorded));
        }
        name = strings_intern(tree_builder->names, buffer_bytes(&text));
        arena_release(tree_builder->arena, text.data);
        map_put(&tree_builder->name_of_string, recorded, name);
    }
    return name;
}

static uint32_t child_of_slice(struct tree_builder *tree_builder, uint32_t parent, slice_id slice)
{
    const string_id name = plain_name(tree_builder, slice_name(tree_builder->trace, slice));
    const enum slice_kind kind = slice_kind(tree_builder->trace, slice);
    if (kind != KIND_MODULE && kind != KIND_ANNOTATION) {
        return child_named(tree_builder, parent, name, slice_kind_name(kind));
    }
    const enum folding of_ranges = tree_builder->gathers ? FOLD_LAYERS_AND_ROUNDS : FOLD_LAYERS;
    return folded_child(tree_builder, parent, name, slice_kind_name(kind),
                        kind == KIND_MODULE ? FOLD_MODULES : of_ranges);
}

/* The engine's op around a backward function goes by that function. NO_INDEX when the forward op is not known. */
static slice_id forward_op_of(const struct tree_builder *tree_builder, slice_id op, bool is_engine)
{
    const struct trace *trace = tree_builder->trace;
    const slice_id *forward_ops = tree_builder->forward_ops;
    if (!forward_ops) {
        return NO_INDEX;
    }
    const bool holds_function = is_engine && op + 1 < trace->slice_count && slice_parent(trace, op + 1) == op;
    return forward_ops[op] == NO_INDEX && holds_function ? forward_ops[op + 1] : forward_ops[op];
}

/* The node under which an op is gathered: `parent` itself, unless it is an outermost backward op. */
static uint32_t gathered_parent(struct tree_builder *tree_builder, uint32_t parent, slice_id op)
{
    const struct trace *trace = tree_builder->trace;
    if (slice_kind(trace, op) != KIND_FRAMEWORK_OP ||
        (parent != NO_INDEX && tree_builder->nodes.items[parent].is_backward)) {
        return parent;
    }
    const bool is_engine = names_is_autograd_op(trace_text(trace, slice_name(trace, op)));
    slice_id around = forward_op_of(tree_builder, op, is_engine);
    if (around == NO_INDEX && !is_engine) {
        return parent;
    }
    uint32_t node = child_named(tree_builder, parent, strings_intern(tree_builder->names, BYTES("(backward)")), NULL);
    tree_builder->nodes.items[node].is_backward = true;
    slice_id modules[MOST_FORWARD_ANCESTORS];
    size_t count = 0;
    const bool has_modules = tree_builder->kinds & KIND_BIT(KIND_MODULE);
    for (size_t depth = 0; has_modules && around != NO_INDEX && depth < MOST_FORWARD_ANCESTORS; depth++) {
        if (slice_kind(trace, around) == KIND_MODULE) {
            modules[count++] = around;
        }
        around = slice_parent(trace, around);
    }
    while (count > 0) {
        node = child_of_slice(tree_builder, node, modules[--count]);
    }
    return node;
}

static uint32_t node_of_call(void *context, const struct owned_call *call)
{
    struct tree_builder *tree_builder = context;
    const uint32_t parent =
        tree_builder->gathers ? gathered_parent(tree_builder, call->parent_row, call->slice) : call->parent_row;
    return child_of_slice(tree_builder, parent, call->slice);
}

static uint32_t node_of_orphan(void *context, slice_id work)
{
    (void)work;
    struct tree_builder *tree_builder = context;
    const uint32_t node =
        child_named(tree_builder, NO_INDEX, strings_intern(tree_builder->names, BYTES("(no caller)")), NULL);
    tree_builder->nodes.items[node].is_placeholder = true;
    return node;
}

struct call_nodes call_nodes_of_slices(struct arena *arena, const struct scope *scope, uint32_t kinds, bool gathers)
{
    struct arena *scratch = arena_create(arena);
    struct tree_builder tree_builder = start_tree_builder(arena, scope->trace);
    tree_builder.kinds = kinds;
    tree_builder.gathers = gathers;
    tree_builder.forward_ops = gathers ? backward_forward_ops(scratch, scope->trace) : NULL;
    const struct ownership *ownership =
        ownership_sum(arena, scope, &(struct ownership_rules){kinds, node_of_call, node_of_orphan, &tree_builder});
    arena_destroy(scratch);
    for (size_t node = 0; node < tree_builder.nodes.count; node++) {
        tree_builder.nodes.items[node].time = ownership->times.items[node];
    }
    return finish_tree_builder(&tree_builder, ownership);
}

static uint32_t node_of_path(struct tree_builder *tree_builder, string_id framework_op)
{
    uint32_t node = map_get(&tree_builder->name_of_string, framework_op);
    if (node != NO_INDEX) {
        return node;
    }
    struct bytes path = strings_bytes(tree_builder->trace->strings, framework_op);
    path.size -= bytes_ends_with(path, ":");
    const bool is_named = path.size > 0;
    path = is_named ? path : BYTES("(no framework op)");
    while (path.size > 0) {
        const struct bytes part = bytes_take_until(&path, '/');
        node = folded_child(tree_builder, node, strings_intern(tree_builder->names, part), NULL, FOLD_LAYERS);
    }
    tree_builder->nodes.items[node].is_placeholder = !is_named;
    map_put(&tree_builder->name_of_string, framework_op, node);
    return node;
}

struct call_nodes call_nodes_of_scopes(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct tree_builder tree_builder = start_tree_builder(arena, trace);
    struct ownership *ownership = ownership_create(arena, scope);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            if (scope_has(scope, work.items[index])) {
                const uint32_t node = node_of_path(&tree_builder, event_context_framework_op(trace, work.items[index]));
                ownership_add_work(arena, ownership, work.items[index], node);
            }
        }
    }
    struct call_node *nodes = tree_builder.nodes.items;
    for (size_t node = 0; node < ownership->times.count; node++) {
        nodes[node].time = ownership->times.items[node];
    }
    for (size_t node = tree_builder.nodes.count; node-- > 0;) {
        if (nodes[node].parent != NO_INDEX) {
            struct owned_time *above = &nodes[nodes[node].parent].time;
            above->device_total_ns += nodes[node].time.device_total_ns;
            above->longest = above->longest == NO_INDEX ? nodes[node].time.longest : above->longest;
        }
    }
    return finish_tree_builder(&tree_builder, ownership);
}

struct call_nodes call_nodes_of_totals(struct arena *arena, const struct scope *scope, uint32_t *node_of_total)
{
    const struct trace *trace = scope->trace;
    struct tree_builder tree_builder = start_tree_builder(arena, trace);
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        node_of_total[index] =
            trace_total_is_kernel(trace, total) && scope_has_total(scope, total)
                ? node_of_path(&tree_builder, detail_framework_op(trace, &trace->details[total->detail]))
                : NO_INDEX;
    }
    return finish_tree_builder(&tree_builder, NULL);
}

static void add_self_time(struct owned_time *sum, const struct owned_time *time, bool at_root)
{
    const bool outweighs = time->device_self_ns > sum->device_total_ns ||
                           (sum->device_total_ns == 0 && time->host_self_ns > sum->host_total_ns);
    sum->longest = sum->longest == NO_INDEX || outweighs ? time->longest : sum->longest;
    sum->calls += time->calls;
    sum->borrowed_calls += time->borrowed_calls;
    sum->launches += time->launches;
    sum->host_total_ns += time->host_self_ns;
    sum->device_total_ns += time->device_self_ns;
    sum->host_self_ns += at_root ? time->host_self_ns : 0;
    sum->device_self_ns += at_root ? time->device_self_ns : 0;
}

struct call_nodes call_nodes_inverted(struct arena *arena, const struct call_nodes *tree)
{
    /* Each node walks toward its root, one level in each round. */
    struct walk {
        uint32_t start;
        uint32_t at;
        uint32_t inverted;
    };
    struct tree_builder tree_builder = start_tree_builder(arena, NULL);
    struct arena *scratch = arena_create(arena);
    struct walk *walks = ARENA_ARRAY(scratch, struct walk, tree->count);
    string_id *names = ARENA_ARRAY(scratch, string_id, tree->count);
    size_t walk_count = 0;
    for (uint32_t node = 0; node < tree->count; node++) {
        names[node] = strings_intern(tree_builder.names, bytes_of(tree->items[node].name));
        if (tree->items[node].time.host_self_ns > 0 || tree->items[node].time.launches > 0) {
            walks[walk_count++] = (struct walk){node, node, NO_INDEX};
        }
    }
    uint32_t depth = 0;
    for (size_t steps = 0; walk_count > 0 && (depth == 0 || steps + walk_count <= MOST_INVERTING_STEPS); depth++) {
        size_t going_on = 0;
        for (size_t index = 0; index < walk_count; index++) {
            job_check_every(steps++);
            const struct walk walk = walks[index];
            const struct call_node *at = &tree->items[walk.at];
            const uint32_t inverted = child_named(&tree_builder, walk.inverted, names[walk.at], at->kind);
            add_self_time(&tree_builder.nodes.items[inverted].time, &tree->items[walk.start].time, depth == 0);
            if (at->parent != NO_INDEX) {
                walks[going_on++] = (struct walk){walk.start, at->parent, inverted};
            }
        }
        walk_count = going_on;
    }
    arena_destroy(scratch);
    struct call_nodes nodes = finish_tree_builder(&tree_builder, tree->ownership);
    nodes.depth_limit = walk_count > 0 ? depth : 0;
    return nodes;
}
