/* What an instruction's products multiply in. The operands of a fusion do not tell, as it may convert them first. */
#include "hlo/module.h"
#include "hlo/shape.h"

/* Unless a product asks for more, the compiler's own kernels round FP32 to TF32 where the device can. */
static bool allows_tf32(const struct hlo_instruction *product)
{
    const struct bytes precision = field_bytes(product->message, INSTRUCTION_PRECISION);
    struct repeated operands = repeated_open(precision, PRECISION_OF_OPERANDS);
    for (int64_t wanted = 0; repeated_next_integer(&operands, &wanted);) {
        if (wanted >= PRECISION_HIGHEST) {
            return false;
        }
    }
    return field_integer(precision, PRECISION_ALGORITHM) == 0 &&
           bytes_is(shape_element_type(shape_first_array(product->shape)), "f32");
}

static const struct hlo_instruction *largest_product(const struct hlo_instruction *const *instructions, size_t count)
{
    const struct hlo_instruction *largest = NULL;
    for (size_t index = 0; index < count; index++) {
        if (opcode_may_multiply(instructions[index]->opcode) &&
            instructions[index]->flops > (largest ? largest->flops : 0)) {
            largest = instructions[index];
        }
    }
    return largest;
}

enum arithmetic hlo_arithmetic(struct arena *arena, const struct hlo_module *module,
                               const struct hlo_instruction *instruction)
{
    const struct hlo_members members = hlo_fusion_members(arena, module, instruction);
    const bool fused = members.count > 0;
    const struct hlo_instruction *product =
        fused ? largest_product(members.items, members.count) : largest_product(&instruction, 1);
    if (!product) {
        return ARITHMETIC_NONE;
    }
    const struct bytes left = hlo_operand_array(module, product, 0);
    const struct bytes right = hlo_operand_array(module, product, 1);
    const struct bytes wider = shape_element_bits(right) > shape_element_bits(left) ? right : left;
    const enum arithmetic arithmetic = names_hlo_arithmetic(shape_element_type(wider));
    return arithmetic == ARITHMETIC_FP32 && fused && allows_tf32(product) ? ARITHMETIC_TF32 : arithmetic;
}
