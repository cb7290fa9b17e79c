#include "hlo/fingerprints.h"

#include "base/job.h"
#include "hlo/reading/scan.h"
#include "hlo/shape.h"

#include <xxhash.h>

struct hasher {
    const struct hlo_module *module;
    bool across_forms;
    struct buffer text;
    struct buffer squeezed;
    struct map shapes; /* from the hash of a message to a place in `shape_hashes` */
    VECTOR(uint64_t) shape_hashes;
};

uint64_t fingerprint_mix(uint64_t hash, uint64_t value)
{
    const uint64_t pair[] = {hash, value};
    return XXH3_64bits(pair, sizeof(pair));
}

static uint64_t hash_bytes(struct bytes bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

static uint64_t hash_without_blanks(struct hasher *hasher, struct bytes text)
{
    char *room = buffer_room(&hasher->squeezed, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        room[size] = text.data[i];
        size += !byte_is_blank(text.data[i]);
    }
    return hash_bytes((struct bytes){room, size});
}

/* By its text, as one shape has many encodings. */
static uint64_t hash_shape(struct hasher *hasher, struct bytes shape)
{
    const uint32_t fresh = (uint32_t)hasher->shape_hashes.count;
    const uint32_t place = map_get_or_put(&hasher->shapes, hash_bytes(shape), fresh);
    if (place == fresh) {
        hasher->text.size = 0;
        shape_write(&hasher->text, shape);
        VECTOR_PUSH(hasher->text.arena, &hasher->shape_hashes, hash_bytes(buffer_bytes(&hasher->text)));
    }
    return hasher->shape_hashes.items[place];
}

/* Channels are numbered as instructions are, and the others hold names. */
static bool attribute_counts(const struct hasher *hasher, struct attribute attribute)
{
    if (hasher->across_forms) {
        return !bytes_is(attribute.value, "{}") &&
               (bytes_ends_with(attribute.key, "_dims")
                    ? bytes_starts_with_any(attribute.key, ANY_OF("lhs_", "rhs_"))
                    : bytes_is_any(attribute.key,
                                   ANY_OF("index", "iota_dimension", "dimensions", "window", "dim_labels",
                                          "feature_group_count", "batch_group_count", "slice", "padding",
                                          "dynamic_slice_sizes", "direction", "kind", "custom_call_target",
                                          "replica_groups", "source_target_pairs")));
    }
    return !bytes_is_any(attribute.key, ANY_OF("channel_id", "control-predecessors", "origin", "statistics"));
}

/* A sum, as the order of attributes means nothing. */
static uint64_t hash_attribute_text(struct hasher *hasher, const struct hlo_instruction *instruction)
{
    hasher->text.size = 0;
    hlo_write_attributes(&hasher->text, instruction);
    struct bytes text = buffer_bytes(&hasher->text);
    uint64_t sum = 0;
    for (struct attribute attribute; scan_symbol(&text, ',') && scan_attribute(&text, &attribute);) {
        if (attribute_counts(hasher, attribute)) {
            sum += fingerprint_mix(hash_bytes(attribute.key), hash_without_blanks(hasher, attribute.value));
        }
    }
    return sum;
}

static uint64_t hash_fields(struct bytes message)
{
    static const uint32_t ignored[] = {INSTRUCTION_NAME,
                                       INSTRUCTION_SHAPE,
                                       INSTRUCTION_METADATA,
                                       INSTRUCTION_CHANNEL_ID,
                                       INSTRUCTION_ID,
                                       INSTRUCTION_OPERAND_IDS,
                                       INSTRUCTION_PREDECESSOR_IDS,
                                       INSTRUCTION_CALLED_IDS,
                                       INSTRUCTION_BACKEND_CONFIG,
                                       INSTRUCTION_BACKEND_PAYLOAD,
                                       INSTRUCTION_STATISTICS,
                                       INSTRUCTION_ORIGINAL_VALUE};
    uint64_t hash = 0;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        size_t at = 0;
        while (at < COUNT_OF(ignored) && ignored[at] != field.number) {
            at++;
        }
        /* Frontend attributes are a map, whose entries come in any order. */
        uint64_t content = field.value;
        struct protobuf_field inner;
        struct protobuf parts = protobuf_open(field.bytes);
        while (field.number == INSTRUCTION_FRONTEND_ATTRIBUTES && protobuf_next(&parts, &inner)) {
            content += hash_bytes(inner.bytes);
        }
        content += hash_bytes(parts.rest);
        const bool is_set = field.value != 0 || field.bytes.size > 0;
        hash = at == COUNT_OF(ignored) && is_set ? fingerprint_mix(hash + field.number, content) : hash;
    }
    return hash;
}

static uint64_t hash_attributes(struct hasher *hasher, const struct hlo_instruction *instruction)
{
    const struct bytes message = instruction->message;
    uint64_t hash = (uint64_t)field_integer(message, INSTRUCTION_PARAMETER_NUMBER);
    if (hasher->across_forms || hasher->module->is_from_text) {
        hash = fingerprint_mix(hash, hash_attribute_text(hasher, instruction));
    }
    if (hasher->across_forms) {
        return hash;
    }
    hash = fingerprint_mix(hash, hasher->module->is_from_text
                                     ? hash_without_blanks(hasher, field_bytes(message, INSTRUCTION_LITERAL_TEXT))
                                     : hash_fields(message));
    return fingerprint_mix(hash, hash_bytes(hlo_backend_config(hasher->module, instruction)));
}

/* Operands come before their users, and a computation before its callers. */
static void hash_upstream(struct hasher *hasher, const struct fingerprints *prints, uint32_t index)
{
    const struct hlo_module *module = hasher->module;
    const struct hlo_instruction *instruction = &module->instructions.items[index];
    struct fingerprint *print = &prints->instructions[index];
    print->opcode = hash_bytes(bytes_of(instruction->opcode_name));
    print->shape = hash_shape(hasher, instruction->shape);
    print->attributes = hash_attributes(hasher, instruction);
    print->label = fingerprint_mix(fingerprint_mix(print->opcode, print->shape), print->attributes);
    for (uint32_t i = 0; i < instruction->called_count; i++) {
        const struct hlo_computation *callee = hlo_called(module, instruction, i);
        print->label =
            fingerprint_mix(print->label, callee ? prints->computations[callee - module->computations.items] : 0);
    }
    uint64_t upstream = print->label;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const uint32_t operand = module->links.items[instruction->first_link + i];
        upstream = fingerprint_mix(upstream, operand == NO_INDEX ? 0 : prints->instructions[operand].upstream);
    }
    print->upstream = upstream;
}

/* Until its turn, `downstream` and `whole` hold the sums that an instruction's users have added. */
static void hash_downstream(const struct fingerprints *prints, uint32_t index, bool is_root)
{
    const struct hlo_instruction *instruction = &prints->module->instructions.items[index];
    struct fingerprint *print = &prints->instructions[index];
    print->downstream = fingerprint_mix(print->downstream + is_root, print->label);
    print->whole = fingerprint_mix(print->whole + is_root, print->upstream);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const uint32_t operand = prints->module->links.items[instruction->first_link + i];
        if (operand < index) {
            prints->instructions[operand].downstream += fingerprint_mix(print->downstream, i);
            prints->instructions[operand].whole += fingerprint_mix(print->whole, i);
        }
    }
}

struct fingerprints fingerprints_of(struct arena *arena, const struct hlo_module *module, bool across_forms)
{
    struct hasher hasher = {module, across_forms, .text.arena = arena, .squeezed.arena = arena, .shapes.arena = arena};
    const struct fingerprints prints = {module, ARENA_ARRAY(arena, struct fingerprint, module->instructions.count),
                                        ARENA_ARRAY(arena, uint64_t, module->computations.count)};
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = &module->computations.items[i];
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            job_check_every(at);
            hash_upstream(&hasher, &prints, at);
        }
        for (uint32_t at = computation->first + computation->count; at-- > computation->first;) {
            hash_downstream(&prints, at, at == computation->root);
            prints.computations[i] += prints.instructions[at].whole;
        }
    }
    return prints;
}
