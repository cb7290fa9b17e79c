#include "hlo/graph.h"

#include "base/job.h"
#include "base/tokens.h"
#include "hlo/module.h"
#include "hlo/shape.h"

#include <pthread.h>

/* Many instructions share a shape, so each is turned into text once. */
struct hlo_detail_cache {
    pthread_mutex_t lock; /* guards all but reading `known` */
    struct arena *arena;
    struct strings *shapes;
    VECTOR(const char *) shape_texts;
    _Atomic(const struct hlo_details *) *known;
};

static struct hlo_links links_of(const struct hlo_module *module, uint32_t node, bool of_calls)
{
    const struct hlo_instruction *instruction = &module->instructions.items[node];
    const uint32_t first = instruction->first_link + (of_calls ? instruction->operand_count : 0);
    return (struct hlo_links){module->links.count ? module->links.items + first : NULL,
                              of_calls ? instruction->called_count : instruction->operand_count};
}

struct hlo_node hlo_graph_node(const struct hlo_graph *graph, uint32_t node)
{
    const struct hlo_instruction *instruction = &graph->module->instructions.items[node];
    const uint32_t *starts = graph->user_starts + node;
    return (struct hlo_node){
        .name = instruction->name,
        .opcode = instruction->opcode_name,
        .size_bytes = round_to_i64(instruction->result_bytes),
        .flops = hlo_flops_of_run(instruction),
        .computation = graph->homes[node],
        .is_fusion = instruction->opcode == OPCODE_FUSION,
        .is_parameter = instruction->opcode == OPCODE_PARAMETER,
        .operands = links_of(graph->module, node, false),
        .users = {graph->users + starts[0], starts[1] - starts[0]},
        .callees = links_of(graph->module, node, true),
    };
}

static const char *known(const char *text)
{
    return *text ? text : NULL;
}

static const char *shape_text(struct hlo_detail_cache *cache, struct bytes shape)
{
    const string_id id = strings_intern(cache->shapes, shape);
    while (cache->shape_texts.count <= id) {
        VECTOR_PUSH(cache->arena, &cache->shape_texts, NULL);
    }
    if (id > 0 && !cache->shape_texts.items[id]) {
        struct buffer text = {.arena = cache->arena};
        shape_write(&text, shape);
        cache->shape_texts.items[id] = buffer_text(&text);
    }
    return cache->shape_texts.items[id];
}

static const char *const *names_of(struct arena *arena, const struct hlo_module *module, struct hlo_links links)
{
    const char **names = ARENA_ARRAY(arena, const char *, links.count);
    for (uint32_t i = 0; i < links.count; i++) {
        names[i] = links.items[i] == NO_INDEX ? "?" : module->instructions.items[links.items[i]].name;
    }
    return names;
}

struct detail_request {
    const struct hlo_graph *graph;
    uint32_t node;
};

static void make_details(void *context)
{
    const struct detail_request *request = context;
    const struct hlo_module *module = request->graph->module;
    struct hlo_detail_cache *cache = request->graph->details;
    const struct hlo_instruction *instruction = &module->instructions.items[request->node];
    const struct hlo_node node = hlo_graph_node(request->graph, request->node);
    const struct bytes metadata = field_bytes(instruction->message, INSTRUCTION_METADATA);
    struct hlo_details *details = ARENA_NEW(cache->arena, struct hlo_details);
    *details = (struct hlo_details){
        .shape = shape_text(cache, instruction->shape),
        .framework_op = known(hlo_framework_op(cache->arena, metadata)),
        .source = known(hlo_source(cache->arena, module, metadata)),
        .operand_names = names_of(cache->arena, module, node.operands),
        .user_names = names_of(cache->arena, module, node.users),
        .parameter = node.is_parameter ? field_integer(instruction->message, INSTRUCTION_PARAMETER_NUMBER) : UNKNOWN,
    };
    atomic_store(&cache->known[request->node], details);
}

const struct hlo_details *hlo_graph_details(const struct hlo_graph *graph, uint32_t node)
{
    struct hlo_detail_cache *cache = graph->details;
    if (!atomic_load(&cache->known[node])) {
        /* A failure stops at job_run, so the lock is always given back. */
        struct error error;
        pthread_mutex_lock(&cache->lock);
        const bool is_made = job_run(NULL, make_details, &(struct detail_request){graph, node}, &error);
        pthread_mutex_unlock(&cache->lock);
        if (!is_made) {
            job_fail_again(&error);
        }
    }
    return atomic_load(&cache->known[node]);
}

static struct hlo_detail_cache *create_detail_cache(struct arena *parent, uint32_t node_count)
{
    struct arena *arena = arena_create(parent);
    struct hlo_detail_cache *cache = ARENA_NEW(arena, struct hlo_detail_cache);
    *cache = (struct hlo_detail_cache){PTHREAD_MUTEX_INITIALIZER, arena, strings_create(arena),
                                       .known = arena_allocate(arena, node_count, sizeof(*cache->known))};
    return cache;
}

/* The instructions that refer to each target, once each. It first counts them, and then fills their lists. */
struct backlinks {
    uint32_t *starts; /* of each target's list; while lists are filled, of their free room */
    uint32_t *latest; /* one more than the instruction that was last added to each */
    uint32_t *items;  /* NULL while counting */
};

static void add_backlinks(struct backlinks *links, struct hlo_links targets, uint32_t from)
{
    for (uint32_t i = 0; i < targets.count; i++) {
        const uint32_t target = targets.items[i];
        if (target == NO_INDEX || links->latest[target] == from + 1) {
            continue;
        }
        links->latest[target] = from + 1;
        if (links->items) {
            links->items[links->starts[target + 1]++] = from;
        } else {
            links->starts[target + 2]++;
        }
    }
}

/* The list of a target then runs from starts[target] to starts[target + 1]. */
static struct backlinks find_backlinks(struct arena *arena, const struct hlo_graph *graph, bool of_calls)
{
    const size_t count = of_calls ? graph->computation_count : graph->node_count;
    struct backlinks links = {ARENA_ARRAY(arena, uint32_t, count + 2), ARENA_ARRAY(arena, uint32_t, count), NULL};
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t from = 0; from < graph->node_count; from++) {
            add_backlinks(&links, links_of(graph->module, from, of_calls), from);
        }
        for (size_t target = 0; pass == 0 && target < count; target++) {
            links.starts[target + 2] += links.starts[target + 1];
            links.latest[target] = 0;
        }
        links.items = pass == 0 ? ARENA_ARRAY(arena, uint32_t, links.starts[count + 1] + 1) : links.items;
    }
    return links;
}

static struct hlo_links backlinks_of(const struct backlinks *links, uint32_t target)
{
    return (struct hlo_links){links->items + links->starts[target], links->starts[target + 1] - links->starts[target]};
}

static bool runs_its_callees(const struct hlo_instruction *caller)
{
    return caller->opcode != OPCODE_FUSION &&
           bytes_is_any(bytes_of(caller->opcode_name), ANY_OF("while", "call", "conditional", "async-start"));
}

const struct hlo_graph *hlo_graph_create(struct arena *arena, const struct hlo_module *module)
{
    const uint32_t node_count = (uint32_t)module->instructions.count;
    uint32_t *homes = ARENA_ARRAY(arena, uint32_t, node_count);
    struct hlo_body *bodies = ARENA_ARRAY(arena, struct hlo_body, module->computations.count);
    struct hlo_graph *graph = ARENA_NEW(arena, struct hlo_graph);
    *graph = (struct hlo_graph){module, node_count,
                                bodies, (uint32_t)module->computations.count,
                                homes,  .details = create_detail_cache(arena, node_count)};
    const struct backlinks users = find_backlinks(arena, graph, false);
    const struct backlinks all_callers = find_backlinks(arena, graph, true);
    graph->user_starts = users.starts;
    graph->users = users.items;
    for (uint32_t index = 0; index < graph->computation_count; index++) {
        job_check_every(index);
        const struct hlo_computation *computation = &module->computations.items[index];
        const struct hlo_links callers = backlinks_of(&all_callers, index);
        bodies[index] =
            (struct hlo_body){arena_copy(arena, computation->name),
                              computation->first,
                              computation->count,
                              computation->root,
                              callers,
                              callers.count > 0 && !runs_its_callees(&module->instructions.items[callers.items[0]])};
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            homes[at] = index;
        }
    }
    return graph;
}

uint32_t hlo_graph_find(const struct hlo_graph *graph, const char *name)
{
    const struct hlo_instruction *instruction = hlo_find(graph->module, name);
    return instruction ? (uint32_t)(instruction - graph->module->instructions.items) : NO_INDEX;
}

void hlo_graph_write(struct buffer *text, const struct hlo_graph *graph, uint32_t node)
{
    hlo_write_text(text, graph->module, &graph->module->instructions.items[node]);
}

struct hlo_counts hlo_counts_of(const struct hlo_module *module)
{
    struct hlo_counts counts = {(int64_t)module->instructions.count, 0};
    for (size_t i = 0; i < module->instructions.count; i++) {
        counts.fusions += module->instructions.items[i].opcode == OPCODE_FUSION;
    }
    return counts;
}
