#include "hlo/assignment.h"

#include "base/job.h"
#include "hlo/shape.h"

static enum hlo_buffer_role role_of(struct bytes allocation)
{
    if (field_integer(allocation, ALLOCATION_IS_PARAMETER) != 0) {
        return BUFFER_PARAMETER;
    }
    if (field_integer(allocation, ALLOCATION_LIVES_OUT) != 0) {
        return BUFFER_OUTPUT;
    }
    if (field_integer(allocation, ALLOCATION_IS_THREAD_LOCAL) != 0) {
        return BUFFER_THREAD_LOCAL;
    }
    return field_integer(allocation, ALLOCATION_IS_CONSTANT) != 0 ? BUFFER_CONSTANT : BUFFER_TEMPORARY;
}

static struct allocation read_allocation(struct assignment *assignment, struct bytes message)
{
    struct allocation allocation = {
        .size = max_i64(0, field_integer(message, ALLOCATION_SIZE)),
        .space = field_integer(message, ALLOCATION_COLOR),
        .role = role_of(message),
        .largest_buffer = NO_INDEX,
    };
    int64_t largest = 0;
    struct bytes assigned;
    for (struct repeated all = repeated_open(message, ALLOCATION_ASSIGNED); repeated_next_message(&all, &assigned);) {
        const uint32_t index = assignment_event_buffer(assignment, assigned, ASSIGNED_BUFFER_ID);
        if (index == NO_INDEX) {
            continue;
        }
        struct logical_buffer *buffer = &assignment->buffers.items[index];
        buffer->temporary = allocation.role == BUFFER_TEMPORARY;
        if (buffer->size > largest) {
            largest = buffer->size;
            allocation.largest_buffer = index;
        }
    }
    return allocation;
}

struct assignment assignment_read(struct arena *arena, const struct hlo_module *module)
{
    struct assignment assignment = {.module = module, .buffer_ids.arena = arena};
    struct bytes message;
    for (struct repeated all = repeated_open(module->assignment, ASSIGNMENT_BUFFER);
         repeated_next_message(&all, &message);) {
        job_check_every(assignment.buffers.count);
        const struct logical_buffer buffer = {
            .defined_at = field_bytes(message, LOGICAL_DEFINED_AT),
            .size = max_i64(0, field_integer(message, LOGICAL_SIZE)),
            .space = field_integer(message, LOGICAL_COLOR),
        };
        map_put(&assignment.buffer_ids, protobuf_find(message, LOGICAL_ID).value, (uint32_t)assignment.buffers.count);
        VECTOR_PUSH(arena, &assignment.buffers, buffer);
    }
    for (struct repeated all = repeated_open(module->assignment, ASSIGNMENT_ALLOCATION);
         repeated_next_message(&all, &message);) {
        job_check_every(assignment.allocations.count);
        VECTOR_PUSH(arena, &assignment.allocations, read_allocation(&assignment, message));
    }
    return assignment;
}

uint32_t assignment_event_buffer(const struct assignment *assignment, struct bytes event, uint32_t number)
{
    return map_get(&assignment->buffer_ids, protobuf_find(event, number).value);
}

/* Best is one that starts in a temporary allocation of the space, as the allocation that a trace names
 * is unreliable. Among equals, that with most events in the space. 0 for a trace of another space. */
static uint64_t trace_merit(const struct assignment *assignment, struct bytes trace, int64_t space)
{
    bool starts_in_heap = false;
    uint32_t in_space = 0;
    struct bytes event;
    struct repeated events = repeated_open(trace, TRACE_EVENT);
    for (size_t i = 0; repeated_next_message(&events, &event); i++) {
        job_check_every(i);
        const uint32_t index = assignment_event_buffer(assignment, event, EVENT_BUFFER_ID);
        if (index != NO_INDEX && assignment->buffers.items[index].space == space) {
            starts_in_heap |= i == 0 && assignment->buffers.items[index].temporary;
            in_space++;
        }
    }
    return map_pair(starts_in_heap, in_space);
}

struct bytes assignment_choose_trace(const struct assignment *assignment, int64_t space)
{
    struct bytes best = BYTES("");
    uint64_t best_merit = 0;
    struct bytes trace;
    for (struct repeated all = repeated_open(assignment->module->assignment, ASSIGNMENT_TRACE);
         repeated_next_message(&all, &trace);) {
        const uint64_t merit = trace_merit(assignment, trace, space);
        if (merit > best_merit) {
            best = trace;
            best_merit = merit;
        }
    }
    return best;
}

static const struct hlo_instruction *defining_instruction(const struct hlo_module *module, struct bytes defined_at)
{
    const struct bytes name = field_bytes(defined_at, DEFINED_NAME);
    if (name.size > 0) {
        return hlo_find_named(module, name);
    }
    const uint32_t index = hlo_index_of_id(module, protobuf_find(defined_at, DEFINED_ID).value);
    return index == NO_INDEX ? NULL : &module->instructions.items[index];
}

/* Moves a finished text out of its growing buffer, which is then used again. */
static const char *take_text(struct arena *arena, struct buffer *text)
{
    const char *copy = arena_copy(arena, buffer_bytes(text));
    text->size = 0;
    return copy;
}

struct hlo_buffer assignment_describe(struct arena *arena, const struct assignment *assignment, uint32_t buffer,
                                      int64_t size_bytes)
{
    const struct bytes defined_at = assignment->buffers.items[buffer].defined_at;
    const struct hlo_instruction *instruction = defining_instruction(assignment->module, defined_at);
    struct hlo_buffer described = {"", "", "", "", .size_bytes = size_bytes, .padding_bytes = UNKNOWN};
    if (!instruction) {
        return described;
    }
    struct buffer text = {.arena = arena};
    struct bytes shape = instruction->shape;
    buffer_append_text(&text, instruction->name);
    if (field_is_present(defined_at, DEFINED_SHAPE_INDEX)) {
        buffer_append_char(&text, '{');
        hlo_write_integers(&text, defined_at, DEFINED_SHAPE_INDEX);
        buffer_append_char(&text, '}');
    }
    described.instruction = take_text(arena, &text);
    int64_t member = 0;
    for (struct repeated path = repeated_open(defined_at, DEFINED_SHAPE_INDEX);
         repeated_next_integer(&path, &member);) {
        shape = shape_member(shape, member);
    }
    shape_write(&text, shape);
    described.shape = take_text(arena, &text);
    arena_release(arena, text.data);
    const struct bytes metadata = field_bytes(instruction->message, INSTRUCTION_METADATA);
    described.framework_op = hlo_framework_op(arena, metadata);
    described.source = hlo_source(arena, assignment->module, metadata);
    const int64_t unpadded = shape_is_tuple(shape) ? UNKNOWN : round_to_i64(shape_bytes(shape));
    if (unpadded >= 0 && unpadded <= size_bytes) {
        described.padding_bytes = size_bytes - unpadded;
    }
    return described;
}
