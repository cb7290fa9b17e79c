#include "hlo/module.h"

#include "base/job.h"
#include "hlo/shape.h"

/* A module is too large for the processor's cache, so each of its messages is walked once. */
struct parser {
    struct arena *arena;
    struct arena *scratch;
    struct hlo_module *module;
    struct strings *opcode_names;
    VECTOR(enum opcode) opcodes; /* for each of those names */
    VECTOR(uint64_t) link_ids;   /* for each link of the module, the id that it has until it is resolved */
    VECTOR(uint64_t) callee_ids; /* of one instruction */
    struct map computation_ids;
};

/* Ids that count from 1, as those of text do, need no entries. `count` places have been noted before. */
static void note_id(struct map *ids, uint64_t id, uint32_t count)
{
    if (ids->count == 0 && id == (uint64_t)count + 1) {
        return;
    }
    for (uint32_t place = ids->count == 0 ? 0 : count; place < count; place++) {
        map_put(ids, (uint64_t)place + 1, place);
    }
    map_put(ids, id, count);
}

static uint32_t place_of_id(const struct map *ids, uint64_t id, size_t count)
{
    return ids->count > 0 ? map_get(ids, id) : id >= 1 && id <= count ? (uint32_t)id - 1 : NO_INDEX;
}

uint32_t hlo_index_of_id(const struct hlo_module *module, uint64_t id)
{
    return place_of_id(&module->instruction_ids, id, module->instructions.count);
}

static void set_opcode(struct parser *parser, struct hlo_instruction *instruction, struct bytes name)
{
    const string_id id = strings_intern(parser->opcode_names, name);
    if (id == parser->opcodes.count) {
        VECTOR_PUSH(parser->scratch, &parser->opcodes, opcode_of(name));
    }
    instruction->opcode = parser->opcodes.items[id];
    instruction->opcode_name = strings_text(parser->opcode_names, id);
}

static void add_instruction(struct parser *parser, struct bytes message)
{
    struct hlo_module *module = parser->module;
    struct hlo_instruction instruction = {.message = message,
                                          .shape = BYTES(""),
                                          .name = "",
                                          .opcode_name = "",
                                          .first_link = (uint32_t)parser->link_ids.count,
                                          .flops = NAN};
    uint64_t id = 0;
    struct protobuf_field field;
    parser->callee_ids.count = 0;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == INSTRUCTION_NAME) {
            instruction.name = arena_copy(parser->arena, field.bytes);
        } else if (field.number == INSTRUCTION_OPCODE) {
            set_opcode(parser, &instruction, field.bytes);
        } else if (field.number == INSTRUCTION_SHAPE) {
            instruction.shape = field.bytes;
        } else if (field.number == INSTRUCTION_ID) {
            id = field.value;
        } else if (field.number == INSTRUCTION_OPERAND_IDS) {
            for (uint64_t link; protobuf_next_repeated(&field, &link); instruction.operand_count++) {
                VECTOR_PUSH(parser->scratch, &parser->link_ids, link);
            }
        } else if (field.number == INSTRUCTION_CALLED_IDS) {
            for (uint64_t link; protobuf_next_repeated(&field, &link); instruction.called_count++) {
                VECTOR_PUSH(parser->scratch, &parser->callee_ids, link);
            }
        }
    }
    for (size_t i = 0; i < parser->callee_ids.count; i++) {
        VECTOR_PUSH(parser->scratch, &parser->link_ids, parser->callee_ids.items[i]);
    }
    const struct hlo_instruction *previous = module->instructions.count ? &VECTOR_LAST(&module->instructions) : NULL;
    instruction.result_bytes = previous && bytes_equal_short(previous->shape, instruction.shape)
                                   ? previous->result_bytes
                                   : shape_bytes(instruction.shape);
    note_id(&module->instruction_ids, id, (uint32_t)module->instructions.count);
    VECTOR_PUSH(parser->arena, &module->instructions, instruction);
}

/* Newer builds number instructions within their computation, and may leave its id out of a reference. */
static uint32_t find_instruction(const struct hlo_module *module, const struct hlo_computation *computation,
                                 uint64_t id)
{
    const uint64_t candidates[] = {id, computation->id << 32 | id};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const uint32_t index = hlo_index_of_id(module, candidates[i]);
        if (index != NO_INDEX && index - computation->first < computation->count) {
            return index;
        }
    }
    return NO_INDEX;
}

static void add_computation(struct parser *parser, struct bytes message)
{
    struct hlo_module *module = parser->module;
    struct hlo_computation computation = {
        .name = BYTES(""), .first = (uint32_t)module->instructions.count, .flops = NAN};
    uint64_t root_id = 0;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == COMPUTATION_INSTRUCTION) {
            job_check_every(module->instructions.count);
            add_instruction(parser, field.bytes);
            computation.count++;
        }
        computation.name = field.number == COMPUTATION_NAME ? field.bytes : computation.name;
        computation.id = field.number == COMPUTATION_ID ? field.value : computation.id;
        root_id = field.number == COMPUTATION_ROOT_ID ? field.value : root_id;
    }
    computation.root = find_instruction(module, &computation, root_id);
    note_id(&parser->computation_ids, computation.id, (uint32_t)module->computations.count);
    VECTOR_PUSH(parser->arena, &module->computations, computation);
}

static void link_instructions(struct parser *parser)
{
    struct hlo_module *module = parser->module;
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = &module->computations.items[i];
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            job_check_every(at);
            const struct hlo_instruction *instruction = &module->instructions.items[at];
            for (uint32_t place = 0; place < instruction->operand_count + instruction->called_count; place++) {
                const uint64_t id = parser->link_ids.items[instruction->first_link + place];
                VECTOR_PUSH(parser->arena, &module->links,
                            place < instruction->operand_count
                                ? find_instruction(module, computation, id)
                                : place_of_id(&parser->computation_ids, id, module->computations.count));
            }
        }
    }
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

static void read_module(struct parser *parser, struct bytes message)
{
    struct hlo_module *module = parser->module;
    struct bytes frame_index = BYTES("");
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        if (field.number == MODULE_COMPUTATION) {
            add_computation(parser, field.bytes);
        } else if (field.number == MODULE_PAYLOAD) {
            VECTOR_PUSH(parser->arena, &module->payloads, field.bytes);
        }
        module->entry_name = field.number == MODULE_ENTRY_NAME ? field.bytes : module->entry_name;
        frame_index = field.number == MODULE_FRAME_INDEX ? field.bytes : frame_index;
    }
    module->files = collect(parser->arena, frame_index, INDEX_FILE_NAME);
    module->locations = collect(parser->arena, frame_index, INDEX_LOCATION);
    module->frames = collect(parser->arena, frame_index, INDEX_FRAME);
}

struct hlo_module *hlo_parse(struct arena *arena, struct bytes proto)
{
    struct hlo_module *module = ARENA_NEW(arena, struct hlo_module);
    *module = (struct hlo_module){
        .entry_name = BYTES(""),
        .stated_plans = collect(arena, proto, PROTO_STATED_PLAN),
        .is_from_text = field_is_present(proto, PROTO_IS_FROM_TEXT),
        .assignment = field_bytes(proto, PROTO_BUFFER_ASSIGNMENT),
        .instruction_ids.arena = arena,
        .lookups = memo_table_create(arena, module),
    };
    struct arena *scratch = arena_create(arena);
    struct parser parser = {arena, scratch, module, strings_create(arena), .computation_ids.arena = scratch};
    VECTOR_PUSH(scratch, &parser.opcodes, OPCODE_OTHER);
    read_module(&parser, field_bytes(proto, PROTO_MODULE));
    link_instructions(&parser);
    arena_destroy(scratch);
    if (module->instructions.count == 0 && module->stated_plans.count == 0) {
        return NULL;
    }
    hlo_find_user_frames(arena, module);
    hlo_count_flops(arena, module);
    return module;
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

struct name_index {
    struct strings *names;
    uint32_t *instructions; /* for each name */
};

static const void *index_names(struct arena *arena, const void *subject)
{
    const struct hlo_module *module = subject;
    struct name_index *index = ARENA_NEW(arena, struct name_index);
    *index = (struct name_index){strings_create(arena), ARENA_ARRAY(arena, uint32_t, module->instructions.count + 1)};
    index->instructions[0] = NO_INDEX;
    for (uint32_t at = 0; at < module->instructions.count; at++) {
        job_check_every(at);
        index->instructions[strings_intern(index->names, bytes_of(module->instructions.items[at].name))] = at;
    }
    return index;
}

const struct hlo_instruction *hlo_find_named(const struct hlo_module *module, struct bytes name)
{
    const struct name_index *index = memo_get(module->lookups, index_names);
    const string_id id = strings_find(index->names, name);
    return id == NO_INDEX || index->instructions[id] == NO_INDEX ? NULL
                                                                 : &module->instructions.items[index->instructions[id]];
}

const struct hlo_instruction *hlo_find(const struct hlo_module *module, const char *name)
{
    return hlo_find_named(module, bytes_of(name));
}
