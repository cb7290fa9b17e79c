#include "hlo/module.h"

#include "base/job.h"
#include "hlo/shape.h"

static void add_instruction(struct arena *arena, struct hlo_module *module, struct bytes message)
{
    const uint32_t index = (uint32_t)module->instructions.count;
    struct hlo_instruction instruction = {.message = message, .shape = BYTES(""), .flops = NAN};
    string_id name = 0;
    uint64_t id = 0;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == INSTRUCTION_NAME) {
            name = strings_intern(module->names, field.bytes);
        } else if (field.number == INSTRUCTION_OPCODE) {
            instruction.opcode = opcode_of(field.bytes);
        } else if (field.number == INSTRUCTION_SHAPE) {
            instruction.shape = field.bytes;
        } else if (field.number == INSTRUCTION_ID) {
            id = field.value;
        }
    }
    instruction.result_bytes = shape_bytes(instruction.shape);
    instruction.name = strings_text(module->names, name);
    map_put(&module->named, name, index);
    map_put(&module->instruction_ids, id, index);
    VECTOR_PUSH(arena, &module->instructions, instruction);
}

/* Newer builds number instructions within their computation, and may leave its id out of a reference. */
static uint32_t find_instruction(const struct hlo_module *module, const struct hlo_computation *computation,
                                 uint64_t id)
{
    const uint64_t candidates[] = {id, computation->id << 32 | id};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const uint32_t index = map_get(&module->instruction_ids, candidates[i]);
        if (index != NO_INDEX && index - computation->first < computation->count) {
            return index;
        }
    }
    return NO_INDEX;
}

static void add_computation(struct arena *arena, struct hlo_module *module, struct bytes message)
{
    struct hlo_computation computation = {
        .name = field_bytes(message, COMPUTATION_NAME),
        .id = protobuf_find(message, COMPUTATION_ID).value,
        .first = (uint32_t)module->instructions.count,
        .flops = NAN,
    };
    struct bytes instruction;
    for (struct repeated all = repeated_open(message, COMPUTATION_INSTRUCTION);
         repeated_next_message(&all, &instruction);) {
        job_check_every(module->instructions.count);
        add_instruction(arena, module, instruction);
        computation.count++;
    }
    computation.root = find_instruction(module, &computation, protobuf_find(message, COMPUTATION_ROOT_ID).value);
    VECTOR_PUSH(arena, &module->computations, computation);
}

static void link_instruction(struct arena *arena, struct hlo_module *module, const struct hlo_computation *computation,
                             const struct map *computation_ids, struct hlo_instruction *instruction)
{
    int64_t id = 0;
    instruction->first_link = (uint32_t)module->links.count;
    for (struct repeated ids = repeated_open(instruction->message, INSTRUCTION_OPERAND_IDS);
         repeated_next_integer(&ids, &id);) {
        VECTOR_PUSH(arena, &module->links, find_instruction(module, computation, (uint64_t)id));
        instruction->operand_count++;
    }
    for (struct repeated ids = repeated_open(instruction->message, INSTRUCTION_CALLED_IDS);
         repeated_next_integer(&ids, &id);) {
        VECTOR_PUSH(arena, &module->links, map_get(computation_ids, (uint64_t)id));
        instruction->called_count++;
    }
}

static void link_instructions(struct arena *arena, struct hlo_module *module)
{
    struct map computation_ids = {.arena = arena};
    for (uint32_t i = 0; i < module->computations.count; i++) {
        map_put(&computation_ids, module->computations.items[i].id, i);
    }
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = &module->computations.items[i];
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            job_check_every(at);
            link_instruction(arena, module, computation, &computation_ids, &module->instructions.items[at]);
        }
    }
    map_release(&computation_ids);
}

static bytes_vector collect(struct arena *arena, struct bytes message, uint32_t number)
{
    bytes_vector items = {0};
    struct bytes item;
    for (struct repeated all = repeated_open(message, number); repeated_next_message(&all, &item);) {
        VECTOR_PUSH(arena, &items, item);
    }
    return items;
}

struct hlo_module *hlo_parse(struct arena *arena, struct bytes proto)
{
    const struct bytes message = field_bytes(proto, PROTO_MODULE);
    const struct bytes frame_index = field_bytes(message, MODULE_FRAME_INDEX);
    struct hlo_module *module = ARENA_NEW(arena, struct hlo_module);
    *module = (struct hlo_module){
        .name = arena_copy(arena, field_bytes(message, MODULE_NAME)),
        .entry_name = field_bytes(message, MODULE_ENTRY_NAME),
        .stated_plans = collect(arena, proto, PROTO_STATED_PLAN),
        .is_from_text = field_is_present(proto, PROTO_IS_FROM_TEXT),
        .assignment = field_bytes(proto, PROTO_BUFFER_ASSIGNMENT),
        .instruction_ids.arena = arena,
        .names = strings_create(arena),
        .named.arena = arena,
        .files = collect(arena, frame_index, INDEX_FILE_NAME),
        .locations = collect(arena, frame_index, INDEX_LOCATION),
        .frames = collect(arena, frame_index, INDEX_FRAME),
        .payloads = collect(arena, message, MODULE_PAYLOAD),
    };
    struct bytes computation;
    for (struct repeated all = repeated_open(message, MODULE_COMPUTATION); repeated_next_message(&all, &computation);) {
        add_computation(arena, module, computation);
    }
    if (module->instructions.count == 0 && module->stated_plans.count == 0) {
        return NULL;
    }
    link_instructions(arena, module);
    hlo_find_user_frames(arena, module);
    hlo_count_flops(arena, module);
    return module;
}

const char *hlo_module_name(const struct hlo_module *module)
{
    return module->name;
}

struct hlo_outline hlo_outline_of(struct bytes proto)
{
    /* The first of each will do, which spares a walk through a large module. */
    struct repeated names = repeated_open(field_bytes(proto, PROTO_MODULE), MODULE_NAME);
    struct repeated computations = repeated_open(field_bytes(proto, PROTO_MODULE), MODULE_COMPUTATION);
    struct bytes name = BYTES("");
    struct bytes computation;
    repeated_next_message(&names, &name);
    return (struct hlo_outline){
        .name = name,
        .has_computations = repeated_next_message(&computations, &computation),
        .is_from_text = field_is_present(proto, PROTO_IS_FROM_TEXT),
        .loss = field_bytes(proto, PROTO_LOSS),
        .has_memory_plan = field_is_present(proto, PROTO_STATED_PLAN) ||
                           field_is_present(field_bytes(proto, PROTO_BUFFER_ASSIGNMENT), ASSIGNMENT_ALLOCATION),
        .is_unfinished = field_is_present(proto, PROTO_IS_UNFINISHED),
    };
}

int64_t hlo_count_instructions(struct bytes proto)
{
    int64_t count = 0;
    struct repeated computations = repeated_open(field_bytes(proto, PROTO_MODULE), MODULE_COMPUTATION);
    for (struct bytes computation, instruction; repeated_next_message(&computations, &computation);) {
        for (struct repeated all = repeated_open(computation, COMPUTATION_INSTRUCTION);
             repeated_next_message(&all, &instruction);) {
            count++;
        }
    }
    return count;
}

const struct hlo_instruction *hlo_find_named(const struct hlo_module *module, struct bytes name)
{
    const uint32_t index = map_get(&module->named, strings_find(module->names, name));
    return index == NO_INDEX ? NULL : &module->instructions.items[index];
}

const struct hlo_instruction *hlo_find(const struct hlo_module *module, const char *name)
{
    return hlo_find_named(module, bytes_of(name));
}
