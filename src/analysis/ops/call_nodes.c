#include "analysis/ops/call_nodes.h"

#include "base/job.h"
#include "base/map.h"
#include "base/tokens.h"
#include "measure/event_context.h"
#include "names/host.h"
#include "names/model_parts.h"

/* Every path inverted is quadratic in the depth, so callers are followed only while this many steps last. */
enum { MOST_INVERTING_STEPS = 500000 };

struct tree_builder {
    struct arena *arena;
    const struct trace *trace;
    struct strings *names;
    struct map name_of_string; /* from the trace's ids to those of `names` */
    struct map node_of_key;
    struct map stem_of_name;
    struct map instances; /* by node and name */
    VECTOR(struct call_node) nodes;
};

static struct tree_builder start_tree_builder(struct arena *arena, const struct trace *trace)
{
    return (struct tree_builder){arena, trace, strings_create(arena), {arena}, {arena}, {arena}, {arena}};
}

static uint32_t child_named(struct tree_builder *tree_builder, uint32_t parent, string_id name, const char *kind)
{
    const uint32_t node =
        map_get_or_put(&tree_builder->node_of_key, map_pair(parent, name), (uint32_t)tree_builder->nodes.count);
    if (node == tree_builder->nodes.count) {
        VECTOR_PUSH(tree_builder->arena, &tree_builder->nodes,
                    (struct call_node){strings_text(tree_builder->names, name), kind, parent, {.longest = NO_INDEX}});
    }
    return node;
}

/* Numbered siblings share a node, which bears their stem once it has two of them. */
static uint32_t folded_child(struct tree_builder *tree_builder, uint32_t parent, string_id name, const char *kind,
                             bool is_module)
{
    string_id stem = map_get(&tree_builder->stem_of_name, map_pair(is_module, name));
    if (stem == NO_INDEX) {
        const struct bytes text = strings_bytes(tree_builder->names, name);
        stem = strings_intern(tree_builder->names, is_module ? names_module_class(text) : names_layer_stem(text));
        map_put(&tree_builder->stem_of_name, map_pair(is_module, name), stem);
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
        names_append_plain_call(&text, strings_bytes(tree_builder->trace->strings, recorded));
        name = strings_intern(tree_builder->names, buffer_bytes(&text));
        arena_release(tree_builder->arena, text.data);
        map_put(&tree_builder->name_of_string, recorded, name);
    }
    return name;
}

static uint32_t node_of_call(void *context, const struct owned_call *call)
{
    struct tree_builder *tree_builder = context;
    const string_id name = plain_name(tree_builder, slice_name(tree_builder->trace, call->slice));
    const enum slice_kind kind = slice_kind(tree_builder->trace, call->slice);
    return kind == KIND_MODULE || kind == KIND_ANNOTATION
               ? folded_child(tree_builder, call->parent_row, name, slice_kind_name(kind), kind == KIND_MODULE)
               : child_named(tree_builder, call->parent_row, name, slice_kind_name(kind));
}

static uint32_t node_of_orphan(void *context, slice_id work)
{
    (void)work;
    struct tree_builder *tree_builder = context;
    return child_named(tree_builder, NO_INDEX,
                       strings_intern(tree_builder->names, BYTES("(launched by none of these)")), NULL);
}

struct call_nodes call_nodes_of_slices(struct arena *arena, const struct scope *scope, uint32_t kinds)
{
    struct tree_builder tree_builder = start_tree_builder(arena, scope->trace);
    const struct ownership *ownership =
        ownership_sum(arena, scope, &(struct ownership_rules){kinds, node_of_call, node_of_orphan, &tree_builder});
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
    path = path.size ? path : BYTES("(no framework op)");
    while (path.size > 0) {
        const struct bytes part = bytes_take_until(&path, '/');
        node = folded_child(tree_builder, node, strings_intern(tree_builder->names, part), NULL, false);
    }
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
