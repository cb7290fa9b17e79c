#include "hlo/graph.h"

#include "base/job.h"
#include "base/tokens.h"
#include "hlo/module.h"
#include "hlo/shape.h"

/* Many instructions share a shape or their metadata, so each is turned into text once. */
struct texts {
    struct arena *arena;
    struct strings *opcodes;
    struct strings *shapes;
    struct strings *metadata;
    VECTOR(const char *) shape_texts;
    VECTOR(const char *) metadata_texts; /* the framework op and the source of each */
};

static const char *known(const char *text)
{
    return *text ? text : NULL;
}

static void describe(struct texts *texts, const struct hlo_module *module, struct bytes message, struct hlo_node *node)
{
    struct arena *arena = texts->arena;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == INSTRUCTION_OPCODE) {
            node->opcode = strings_text(texts->opcodes, strings_intern(texts->opcodes, field.bytes));
        } else if (field.number == INSTRUCTION_SHAPE && field.bytes.size > 0) {
            const string_id id = strings_intern(texts->shapes, field.bytes);
            if (id > texts->shape_texts.count) {
                struct buffer text = {.arena = arena};
                shape_write(&text, field.bytes);
                VECTOR_PUSH(arena, &texts->shape_texts, buffer_text(&text));
            }
            node->shape = texts->shape_texts.items[id - 1];
        } else if (field.number == INSTRUCTION_METADATA && field.bytes.size > 0) {
            const size_t place = 2 * (size_t)(strings_intern(texts->metadata, field.bytes) - 1);
            if (place == texts->metadata_texts.count) {
                VECTOR_PUSH(arena, &texts->metadata_texts, known(hlo_framework_op(arena, field.bytes)));
                VECTOR_PUSH(arena, &texts->metadata_texts, known(hlo_source(arena, module, field.bytes)));
            }
            node->framework_op = texts->metadata_texts.items[place];
            node->source = texts->metadata_texts.items[place + 1];
        }
    }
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
            add_backlinks(&links, of_calls ? graph->nodes[from].callees : graph->nodes[from].operands, from);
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

static bool runs_its_callees(const struct hlo_node *node)
{
    return bytes_is_any(bytes_of(node->opcode), ANY_OF("while", "call", "conditional", "async-start"));
}

const struct hlo_graph *hlo_graph_create(struct arena *arena, const struct hlo_module *module)
{
    struct hlo_node *nodes = ARENA_ARRAY(arena, struct hlo_node, module->instructions.count);
    struct hlo_body *bodies = ARENA_ARRAY(arena, struct hlo_body, module->computations.count);
    struct hlo_graph *graph = ARENA_NEW(arena, struct hlo_graph);
    *graph = (struct hlo_graph){module, nodes, (uint32_t)module->instructions.count, bodies,
                                (uint32_t)module->computations.count};
    struct texts texts = {arena, strings_create(arena), strings_create(arena), strings_create(arena)};
    for (uint32_t index = 0; index < graph->computation_count; index++) {
        const struct hlo_computation *computation = &module->computations.items[index];
        bodies[index] = (struct hlo_body){arena_copy(arena, computation->name), computation->first, computation->count,
                                          computation->root};
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            job_check_every(at);
            const struct hlo_instruction *instruction = &module->instructions.items[at];
            const uint32_t *links = module->links.count ? module->links.items + instruction->first_link : NULL;
            nodes[at] = (struct hlo_node){
                .name = instruction->name,
                .opcode = "",
                .size_bytes = round_to_i64(instruction->result_bytes),
                .flops = hlo_flops_of_run(instruction),
                .parameter = instruction->opcode == OPCODE_PARAMETER
                                 ? field_integer(instruction->message, INSTRUCTION_PARAMETER_NUMBER)
                                 : UNKNOWN,
                .computation = index,
                .is_fusion = instruction->opcode == OPCODE_FUSION,
                .operands = {links, instruction->operand_count},
                .callees = {links ? links + instruction->operand_count : NULL, instruction->called_count},
            };
            describe(&texts, module, instruction->message, &nodes[at]);
        }
    }
    const struct backlinks users = find_backlinks(arena, graph, false);
    const struct backlinks callers = find_backlinks(arena, graph, true);
    for (uint32_t at = 0; at < graph->node_count; at++) {
        nodes[at].users = backlinks_of(&users, at);
    }
    for (uint32_t index = 0; index < graph->computation_count; index++) {
        bodies[index].callers = backlinks_of(&callers, index);
        bodies[index].is_inlined =
            bodies[index].callers.count > 0 && !runs_its_callees(&nodes[bodies[index].callers.items[0]]);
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
