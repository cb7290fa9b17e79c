#include "hlo/stated_plan.h"

#include "base/job.h"
#include "hlo/reading/instruction.h"
#include "hlo/shape.h"

struct stated_plan stated_plan_empty(int64_t space)
{
    struct stated_plan plan = {
        .space = space, .peak_bytes = UNKNOWN, .peak_position = UNKNOWN, .failure = {FAILURE_NONE, UNKNOWN, UNKNOWN}};
    for (size_t role = 0; role < BUFFER_ROLE_COUNT; role++) {
        plan.role_bytes[role] = UNKNOWN;
    }
    return plan;
}

static void encode_buffer(struct buffer *out, const struct stated_buffer *buffer)
{
    const size_t start = encode_begin(out, PLAN_BUFFER);
    encode_bytes(out, STATED_NAME, buffer->name);
    encode_bytes(out, STATED_SHAPE, buffer->shape);
    const size_t metadata = encode_begin(out, STATED_METADATA);
    encode_metadata(out, buffer->metadata.size ? buffer->metadata : BYTES(""));
    encode_end(out, metadata);
    encode_integer(out, STATED_ROLE, buffer->role);
    encode_integer(out, STATED_SIZE, buffer->size_bytes);
    encode_integer(out, STATED_PADDING, buffer->padding_bytes);
    encode_integer(out, STATED_FIRST, buffer->first);
    encode_integer(out, STATED_LAST, buffer->last);
    encode_end(out, start);
}

void stated_plan_encode(struct buffer *proto, const struct stated_plan *plan)
{
    const size_t start = encode_begin(proto, PROTO_STATED_PLAN);
    encode_integer(proto, PLAN_SPACE, plan->space);
    encode_bytes(proto, PLAN_SPACE_NAME, plan->space_name);
    encode_integer(proto, PLAN_PEAK, plan->peak_bytes);
    encode_integer(proto, PLAN_PEAK_POSITION, plan->peak_position);
    encode_integer(proto, PLAN_FAILURE, plan->failure.kind);
    encode_integer(proto, PLAN_NEEDED, plan->failure.needed_bytes);
    encode_integer(proto, PLAN_AVAILABLE, plan->failure.available_bytes);
    encode_integer(proto, PLAN_ALIASED_OUTPUTS, plan->failure.aliased_output_bytes);
    for (size_t role = 0; role < BUFFER_ROLE_COUNT; role++) {
        encode_integer(proto, PLAN_ROLE_BYTES, plan->role_bytes[role]);
    }
    for (size_t i = 0; i < plan->instructions.count; i++) {
        encode_bytes(proto, PLAN_INSTRUCTION, plan->instructions.items[i]);
    }
    for (size_t i = 0; i < plan->buffers.count; i++) {
        encode_buffer(proto, &plan->buffers.items[i]);
    }
    encode_end(proto, start);
}

static int64_t size_or_unknown(int64_t value)
{
    return value < 0 ? UNKNOWN : value;
}

static int64_t padding_of(struct buffer *scratch, struct bytes shape_text, int64_t size_bytes)
{
    scratch->size = 0;
    if (!encode_shape(scratch, INSTRUCTION_SHAPE, &shape_text)) {
        return UNKNOWN;
    }
    const struct bytes shape = field_bytes(buffer_bytes(scratch), INSTRUCTION_SHAPE);
    const int64_t unpadded = shape_is_tuple(shape) ? UNKNOWN : round_to_i64(shape_bytes(shape));
    return unpadded >= 0 && unpadded <= size_bytes ? size_bytes - unpadded : UNKNOWN;
}

static struct hlo_buffer decode_buffer(struct buffer *scratch, const struct hlo_module *module, struct bytes message,
                                       int64_t last_position)
{
    struct arena *arena = scratch->arena;
    const struct bytes name = field_bytes(message, STATED_NAME);
    const struct bytes shape = field_bytes(message, STATED_SHAPE);
    const struct hlo_instruction *instruction = hlo_find_named(module, bytes_before(name, "{"));
    const struct bytes metadata =
        instruction ? field_bytes(instruction->message, INSTRUCTION_METADATA) : field_bytes(message, STATED_METADATA);
    const int64_t size = max_i64(0, field_integer(message, STATED_SIZE));
    const int64_t padding = field_integer(message, STATED_PADDING);
    const int64_t first = clamp_i64(field_integer(message, STATED_FIRST), 0, last_position);
    return (struct hlo_buffer){
        .instruction = arena_copy(arena, name),
        .shape = arena_copy(arena, shape),
        .framework_op = hlo_framework_op(arena, metadata),
        .source = hlo_source(arena, module, metadata),
        .role = (enum hlo_buffer_role)clamp_i64(field_integer(message, STATED_ROLE), 0, BUFFER_ROLE_COUNT - 1),
        .size_bytes = size,
        .padding_bytes = padding == UNKNOWN ? padding_of(scratch, shape, size) : size_or_unknown(padding),
        .first = (size_t)first,
        .last = (size_t)clamp_i64(field_integer(message, STATED_LAST), first, last_position),
    };
}

/* Without an order of instructions, all that is planned counts as in use. */
static void add_levels(struct arena *arena, struct hlo_memory_plan *plan, int64_t stated_position)
{
    int64_t *levels = ARENA_ARRAY(arena, int64_t, plan->position_count + 1);
    for (size_t i = 0; i < plan->buffer_count; i++) {
        const struct hlo_buffer *buffer = &plan->buffers[i];
        levels[buffer->first] = saturating_add(levels[buffer->first], buffer->size_bytes);
        levels[buffer->last + 1] = saturating_subtract(levels[buffer->last + 1], buffer->size_bytes);
    }
    for (size_t position = 1; position < plan->position_count; position++) {
        levels[position] = max_i64(0, saturating_add(levels[position], levels[position - 1]));
        plan->peak_position = levels[position] > levels[plan->peak_position] ? position : plan->peak_position;
    }
    if (stated_position >= 0 && (uint64_t)stated_position < plan->position_count) {
        plan->peak_position = (size_t)stated_position;
    }
    levels[0] = plan->position_count == 1 ? plan->peak_bytes : levels[0];
    plan->in_use_bytes = levels;
}

struct hlo_memory_plan stated_plan_decode(struct arena *arena, const struct hlo_module *module, struct bytes message)
{
    const int64_t peak = size_or_unknown(field_integer(message, PLAN_PEAK));
    struct hlo_memory_plan plan = {
        .space = field_integer(message, PLAN_SPACE),
        .space_name = arena_copy(arena, field_bytes(message, PLAN_SPACE_NAME)),
        .peak_bytes = peak,
        .allocated_bytes = peak,
        .fragmentation = NAN,
        .is_stated = true,
        .failure = {(enum hlo_failure_kind)clamp_i64(field_integer(message, PLAN_FAILURE), 0, FAILURE_KIND_COUNT - 1),
                    size_or_unknown(field_integer(message, PLAN_NEEDED)),
                    size_or_unknown(field_integer(message, PLAN_AVAILABLE)),
                    max_i64(0, field_integer(message, PLAN_ALIASED_OUTPUTS))},
    };
    struct repeated roles = repeated_open(message, PLAN_ROLE_BYTES);
    for (size_t role = 0; role < BUFFER_ROLE_COUNT; role++) {
        int64_t bytes = UNKNOWN;
        plan.role_bytes[role] = repeated_next_integer(&roles, &bytes) ? size_or_unknown(bytes) : UNKNOWN;
    }
    VECTOR(const char *) instructions = {0};
    struct bytes item;
    for (struct repeated all = repeated_open(message, PLAN_INSTRUCTION); repeated_next_message(&all, &item);) {
        VECTOR_PUSH(arena, &instructions, arena_copy(arena, item));
    }
    if (instructions.count == 0) {
        VECTOR_PUSH(arena, &instructions, "");
    }
    VECTOR(struct hlo_buffer) buffers = {0};
    struct buffer scratch = {.arena = arena};
    for (struct repeated all = repeated_open(message, PLAN_BUFFER); repeated_next_message(&all, &item);) {
        job_check_every(buffers.count);
        VECTOR_PUSH(arena, &buffers, decode_buffer(&scratch, module, item, (int64_t)instructions.count - 1));
    }
    plan.instructions = instructions.items;
    plan.position_count = instructions.count;
    plan.buffers = buffers.items;
    plan.buffer_count = buffers.count;
    add_levels(arena, &plan, field_integer(message, PLAN_PEAK_POSITION));
    return plan;
}
