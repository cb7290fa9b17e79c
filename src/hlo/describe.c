/* An instruction as XProf's op table describes it. */
#include "base/job.h"
#include "hlo/module.h"
#include "hlo/shape.h"
#include "names/host.h"

#include <inttypes.h>

static const char *fusion_category(const struct hlo_instruction *fusion)
{
    static const char *const kinds[][2] = {
        {"kLoop", "loop fusion"},
        {"kInput", "input fusion"},
        {"kOutput", "output fusion"},
        {"kCustom", "custom fusion"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (bytes_is(field_bytes(fusion->message, INSTRUCTION_FUSION_KIND), kinds[i][0])) {
            return kinds[i][1];
        }
    }
    return "fusion";
}

static const char *convolution_category(struct arena *arena, const struct hlo_instruction *convolution)
{
    bool base_dilated = false;
    bool window_dilated = false;
    struct bytes dimension;
    struct repeated window = repeated_open(field_bytes(convolution->message, INSTRUCTION_WINDOW), WINDOW_DIMENSION);
    while (repeated_next_message(&window, &dimension)) {
        base_dilated |= field_integer(dimension, WINDOW_BASE_DILATION) > 1;
        window_dilated |= field_integer(dimension, WINDOW_DILATION) > 1;
    }
    return arena_format(arena, "convolution%s%s", base_dilated ? " base-dilated" : "",
                        window_dilated ? " window-dilated" : "");
}

static const char *category_of(struct arena *arena, const struct hlo_instruction *instruction, const char *opcode)
{
    switch (instruction->opcode) {
    case OPCODE_FUSION:
        return fusion_category(instruction);
    case OPCODE_CONVOLUTION:
        return convolution_category(arena, instruction);
    case OPCODE_FORMATTING:
        return "data formatting";
    case OPCODE_ELEMENTWISE:
    case OPCODE_TRANSCENDENTAL:
    case OPCODE_CONSTANT:
        return "non-fusion elementwise";
    default:
        return opcode;
    }
}

const char *hlo_framework_op(struct arena *arena, struct bytes metadata)
{
    const struct bytes name = field_bytes(metadata, METADATA_OP_NAME);
    const struct bytes type = field_bytes(metadata, METADATA_OP_TYPE);
    if (name.size == 0 && type.size == 0) {
        return "";
    }
    return arena_format(arena, "%.*s:%.*s", printable_size(name), name.data, printable_size(type), type.data);
}

/* The tables of stack frames count from 1. */
static struct bytes numbered(const bytes_vector *table, int64_t number)
{
    return number >= 1 && (uint64_t)number <= table->count ? table->items[number - 1] : BYTES("");
}

static struct bytes location_of(const struct hlo_module *module, int64_t frame)
{
    return numbered(&module->locations, field_integer(numbered(&module->frames, frame), FRAME_LOCATION));
}

static struct bytes file_of(const struct hlo_module *module, struct bytes location)
{
    return numbered(&module->files, field_integer(location, LOCATION_FILE));
}

/* A frame's parent comes before it, so one pass is enough. One whose location is lost may be the user's, so its
 * callers do not stand in for it. */
void hlo_find_user_frames(struct arena *arena, struct hlo_module *module)
{
    module->user_frames = ARENA_ARRAY(arena, uint32_t, module->frames.count + 1);
    for (uint32_t frame = 1; frame <= module->frames.count; frame++) {
        job_check_every(frame);
        const int64_t parent = field_integer(module->frames.items[frame - 1], FRAME_PARENT);
        const struct bytes file = file_of(module, location_of(module, frame));
        module->user_frames[frame] = file.size == 0 || names_is_users_file(file)
                                         ? frame
                                         : module->user_frames[parent > 0 && parent < frame ? parent : 0];
    }
}

const char *hlo_source(struct arena *arena, const struct hlo_module *module, struct bytes metadata)
{
    struct bytes file = field_bytes(metadata, METADATA_FILE);
    int64_t line = field_integer(metadata, METADATA_LINE);
    const int64_t innermost = field_integer(metadata, METADATA_FRAME);
    const uint32_t users = (uint64_t)innermost <= module->frames.count ? module->user_frames[innermost] : 0;
    if (file.size == 0 || (users > 0 && !names_is_users_file(file))) {
        const struct bytes location = location_of(module, users > 0 ? users : innermost);
        file = file_of(module, location);
        line = field_integer(location, LOCATION_LINE);
    }
    return file.size == 0 ? "" : arena_format(arena, "%.*s:%" PRId64, printable_size(file), file.data, line);
}

/* A device does twice as many 8-bit operations as 16-bit ones in a cycle, and four times as many of 4 bits. */
static double narrow_type_speedup(const struct hlo_module *module, const struct hlo_instruction *instruction)
{
    uint32_t widest = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const uint32_t bits = shape_element_bits(hlo_operand_array(module, instruction, i));
        widest = bits > widest ? bits : widest;
    }
    return widest == 8 ? 2 : widest == 4 ? 4 : 1;
}

static double finite_or_unknown(double value)
{
    return isfinite(value) ? value : (double)NAN;
}

double hlo_flops_of_run(const struct hlo_instruction *instruction)
{
    return instruction->opcode == OPCODE_WHILE ? (double)NAN : finite_or_unknown(instruction->flops);
}

struct hlo_description hlo_describe(struct arena *arena, const struct hlo_module *module,
                                    const struct hlo_instruction *instruction)
{
    struct buffer shape = {.arena = arena};
    struct buffer text = {.arena = arena};
    shape_write(&shape, instruction->shape);
    hlo_write_text(&text, module, instruction);
    const char *opcode = arena_copy(arena, bytes_of(instruction->opcode_name));
    const struct bytes metadata = field_bytes(instruction->message, INSTRUCTION_METADATA);
    const bool loops = instruction->opcode == OPCODE_WHILE;
    const double flops = hlo_flops_of_run(instruction);
    return (struct hlo_description){
        .name = instruction->name,
        .opcode = opcode,
        .category = category_of(arena, instruction, opcode),
        .shape = buffer_text(&shape),
        .text = buffer_text(&text),
        .framework_op = hlo_framework_op(arena, metadata),
        .source = hlo_source(arena, module, metadata),
        .model_flops = flops,
        .normalized_flops = flops / narrow_type_speedup(module, instruction),
        .bytes_accessed = loops ? (double)NAN : finite_or_unknown(hlo_bytes_accessed(arena, module, instruction)),
        .arithmetic = hlo_arithmetic(arena, module, instruction),
    };
}

struct hlo_members hlo_fusion_members(struct arena *arena, const struct hlo_module *module,
                                      const struct hlo_instruction *fusion)
{
    VECTOR(const struct hlo_instruction *) members = {0};
    VECTOR(const struct hlo_instruction *) waiting = {0};
    struct map opened = {.arena = arena};
    if (fusion->opcode == OPCODE_FUSION) {
        VECTOR_PUSH(arena, &waiting, fusion);
    }
    while (waiting.count > 0) {
        job_check_every(members.count);
        const struct hlo_instruction *instruction = waiting.items[--waiting.count];
        const struct hlo_computation *body = hlo_called(module, instruction, 0);
        if (instruction->opcode != OPCODE_FUSION && opcode_is_real(instruction->opcode)) {
            VECTOR_PUSH(arena, &members, instruction);
        } else if (instruction->opcode == OPCODE_FUSION && body && map_get(&opened, body->id) == NO_INDEX) {
            map_put(&opened, body->id, 0);
            for (uint32_t i = body->count; i > 0; i--) {
                VECTOR_PUSH(arena, &waiting, &module->instructions.items[body->first + i - 1]);
            }
        }
    }
    VECTOR_RELEASE(arena, &waiting);
    map_release(&opened);
    return (struct hlo_members){members.items, members.count};
}
