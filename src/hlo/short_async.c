#include "hlo/short_async.h"

#include "base/job.h"
#include "base/tokens.h"

/* The body's one op, when all else in it is a parameter; else NULL. */
static const struct hlo_instruction *wrapped_op(const struct hlo_module *module, const struct hlo_computation *body)
{
    if (!body || body->root == NO_INDEX) {
        return NULL;
    }
    const struct hlo_instruction *root = &module->instructions.items[body->root];
    bool is_alone = root->operand_count + 1 == body->count;
    for (uint32_t i = 0; is_alone && i < root->operand_count; i++) {
        const struct hlo_instruction *operand = hlo_operand(module, root, i);
        is_alone = operand && operand->opcode == OPCODE_PARAMETER;
    }
    return is_alone ? root : NULL;
}

static void shorten_start(struct arena *arena, const struct hlo_module *module, struct hlo_module *copy, uint32_t index)
{
    const struct hlo_computation *body = hlo_called(module, &module->instructions.items[index], 0);
    const struct hlo_instruction *op = wrapped_op(module, body);
    if (!op || !copy->instructions.items[body->root].opcode_name || index - body->first < body->count) {
        return;
    }
    struct hlo_instruction *start = &copy->instructions.items[index];
    const uint32_t first_link = (uint32_t)copy->links.count;
    for (uint32_t i = 0; i < start->operand_count; i++) {
        VECTOR_PUSH(arena, &copy->links, module->links.items[start->first_link + i]);
    }
    for (uint32_t i = 0; i < op->called_count; i++) {
        VECTOR_PUSH(arena, &copy->links, module->links.items[op->first_link + op->operand_count + i]);
    }
    start->first_link = first_link;
    start->called_count = op->called_count;
    start->message = op->message;
    start->opcode_name = arena_format(arena, "%s-start", op->opcode_name);
    for (uint32_t at = body->first; at < body->first + body->count; at++) {
        copy->instructions.items[at].opcode_name = NULL;
    }
    copy->computations.items[body - module->computations.items] = (struct hlo_computation){BYTES(""), .root = NO_INDEX};
}

/* An update or a done is named as the one before it in its chain is. */
static void shorten_follower(struct arena *arena, struct hlo_module *copy, struct hlo_instruction *follower)
{
    const struct hlo_instruction *before = hlo_operand(copy, follower, 0);
    struct bytes op = bytes_of(before && before->opcode_name ? before->opcode_name : "");
    if ((bytes_take_suffix(&op, "-start") || bytes_take_suffix(&op, "-update")) && !bytes_is(op, "async")) {
        follower->opcode_name =
            arena_format(arena, "%.*s%s", printable_size(op), op.data, follower->opcode_name + strlen("async"));
        follower->called_count = 0;
    }
}

#define COPY_ITEMS(arena, vector, from)                    \
    do {                                                   \
        (vector)->items = NULL;                            \
        (vector)->count = (vector)->capacity = 0;          \
        for (size_t at = 0; at < (from)->count; at++) {    \
            VECTOR_PUSH(arena, vector, (from)->items[at]); \
        }                                                  \
    } while (0)

const struct hlo_module *hlo_with_short_async(struct arena *arena, const struct hlo_module *module)
{
    struct hlo_module *copy = ARENA_NEW(arena, struct hlo_module);
    *copy = *module;
    COPY_ITEMS(arena, &copy->instructions, &module->instructions);
    COPY_ITEMS(arena, &copy->computations, &module->computations);
    COPY_ITEMS(arena, &copy->links, &module->links);
    for (uint32_t at = 0; at < copy->instructions.count; at++) {
        job_check_every(at);
        struct hlo_instruction *instruction = &copy->instructions.items[at];
        const struct bytes opcode = bytes_of(instruction->opcode_name ? instruction->opcode_name : "");
        if (bytes_is(opcode, "async-start")) {
            shorten_start(arena, module, copy, at);
        } else if (bytes_is(opcode, "async-update") || bytes_is(opcode, "async-done")) {
            shorten_follower(arena, copy, instruction);
        }
    }
    return copy;
}
