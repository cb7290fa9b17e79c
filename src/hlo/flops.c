/* Estimates floating-point operations by the rules of XLA's own cost analysis. */
#include "base/job.h"
#include "hlo/module.h"
#include "hlo/shape.h"
#include "wire/json_document.h"

static double dimension_size(struct bytes shape, int64_t index)
{
    const int64_t size = shape_dimension(shape, index);
    return size < 0 ? (double)NAN : (double)size;
}

static double dot_flops(const struct hlo_module *module, const struct hlo_instruction *dot)
{
    double flops = 2 * shape_elements(dot->shape);
    int64_t index = 0;
    struct repeated contracted = repeated_open(field_bytes(dot->message, INSTRUCTION_DOT), DOT_LEFT_CONTRACTING);
    while (repeated_next_integer(&contracted, &index)) {
        flops *= dimension_size(hlo_operand_array(module, dot, 0), index);
    }
    return flops;
}

struct bytes hlo_backend_config(const struct hlo_module *module, const struct hlo_instruction *instruction)
{
    const struct bytes payload = field_bytes(instruction->message, INSTRUCTION_BACKEND_PAYLOAD);
    const struct protobuf_field index = protobuf_find(payload, PAYLOAD_INDEX);
    if (index.number != 0 && index.value < module->payloads.count) {
        return module->payloads.items[index.value];
    }
    return payload.size > 0 ? field_bytes(payload, PAYLOAD_BYTES)
                            : field_bytes(instruction->message, INSTRUCTION_BACKEND_CONFIG);
}

static double library_product_flops(struct arena *arena, const struct hlo_module *module,
                                    const struct hlo_instruction *call)
{
    struct arena *scratch = arena_create(arena);
    const cJSON *config = json_document_parse(scratch, hlo_backend_config(module, call));
    /* Older compilers write the product's configuration at the top. */
    const cJSON *gemm = cJSON_GetObjectItemCaseSensitive(config, "gemm_backend_config");
    const cJSON *numbers = cJSON_GetObjectItemCaseSensitive(gemm ? gemm : config, "dot_dimension_numbers");
    const cJSON *contracted = cJSON_GetObjectItemCaseSensitive(numbers, "lhs_contracting_dimensions");
    double flops = cJSON_IsArray(contracted) ? 2 * shape_elements(shape_first_array(call->shape)) : (double)NAN;
    for (const cJSON *item = contracted ? contracted->child : NULL; item; item = item->next) {
        int64_t index = round_to_i64(cJSON_GetNumberValue(item));
        if (cJSON_IsString(item)) {
            parse_i64(bytes_of(item->valuestring), &index);
        }
        flops *= dimension_size(hlo_operand_array(module, call, 0), max_i64(index, -1));
    }
    arena_destroy(scratch);
    return flops;
}

/* A backward convolution is described by its forward one, so operands and result change places. */
static double custom_call_flops(struct arena *arena, const struct hlo_module *module,
                                const struct hlo_instruction *call)
{
    const struct bytes target = field_bytes(call->message, INSTRUCTION_CALL_TARGET);
    const struct bytes first = hlo_operand_array(module, call, 0);
    const struct bytes second = hlo_operand_array(module, call, 1);
    const struct bytes result = shape_first_array(call->shape);
    if (bytes_is(target, "__cublas$gemm") || bytes_starts_with(target, "__cublas$lt$matmul")) {
        return library_product_flops(arena, module, call);
    }
    if (bytes_is(target, "__cudnn$convBackwardInput")) {
        return hlo_convolution_flops(call, result, second, first);
    }
    if (bytes_is(target, "__cudnn$convBackwardFilter")) {
        return hlo_convolution_flops(call, first, result, second);
    }
    return bytes_starts_with(target, "__cudnn$conv") ? hlo_convolution_flops(call, first, second, result) : (double)NAN;
}

static double called_flops(const struct hlo_module *module, const struct hlo_instruction *instruction)
{
    double flops = instruction->called_count > 0 ? 0 : (double)NAN;
    for (uint32_t i = 0; i < instruction->called_count; i++) {
        const struct hlo_computation *computation = hlo_called(module, instruction, i);
        flops += computation ? computation->flops : (double)NAN;
    }
    return flops;
}

static double window_elements(const struct hlo_instruction *instruction)
{
    double elements = 1;
    struct bytes dimension;
    struct repeated window = repeated_open(field_bytes(instruction->message, INSTRUCTION_WINDOW), WINDOW_DIMENSION);
    while (repeated_next_message(&window, &dimension)) {
        elements *= (double)field_integer(dimension, WINDOW_SIZE);
    }
    return elements;
}

static double instruction_flops(struct arena *arena, const struct hlo_module *module,
                                const struct hlo_instruction *instruction)
{
    const struct bytes input = hlo_operand_array(module, instruction, 0);
    switch (instruction->opcode) {
    case OPCODE_OTHER:
        return NAN;
    case OPCODE_ELEMENTWISE:
    case OPCODE_ALL_REDUCE:
        return shape_elements(instruction->shape);
    case OPCODE_DOT:
        return dot_flops(module, instruction);
    case OPCODE_CONVOLUTION:
        return hlo_convolution_flops(instruction, input, hlo_operand_array(module, instruction, 1),
                                     shape_first_array(instruction->shape));
    case OPCODE_REDUCE:
        return (shape_elements(input) - shape_elements(shape_first_array(instruction->shape))) *
               called_flops(module, instruction);
    case OPCODE_REDUCE_WINDOW:
        return shape_elements(shape_first_array(instruction->shape)) * (window_elements(instruction) - 1) *
               called_flops(module, instruction);
    case OPCODE_SCATTER:
        return shape_elements(hlo_operand_array(module, instruction, instruction->operand_count - 1)) *
               called_flops(module, instruction);
    case OPCODE_FUSION:
    case OPCODE_CALL:
    case OPCODE_WHILE:
        return called_flops(module, instruction);
    case OPCODE_CUSTOM_CALL:
        return custom_call_flops(arena, module, instruction);
    default:
        return 0;
    }
}

static bool is_complex_product(const struct hlo_instruction *instruction)
{
    return opcode_may_multiply(instruction->opcode) &&
           bytes_starts_with(shape_element_type(shape_first_array(instruction->shape)), "c");
}

/* A computation is stored before those that call it, so one pass is enough and a cycle stays unknown. */
void hlo_count_flops(struct arena *arena, struct hlo_module *module)
{
    for (size_t i = 0; i < module->computations.count; i++) {
        struct hlo_computation *computation = &module->computations.items[i];
        double sum = 0;
        for (uint32_t at = computation->first; at < computation->first + computation->count; at++) {
            job_check_every(at);
            struct hlo_instruction *instruction = &module->instructions.items[at];
            const double flops = instruction_flops(arena, module, instruction);
            instruction->flops = flops < 0 ? 0 : flops * (is_complex_product(instruction) ? COMPLEX_PRODUCT_FACTOR : 1);
            sum += instruction->flops;
        }
        computation->flops = sum;
    }
}
