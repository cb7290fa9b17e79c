/* Replays the compiler's heap simulation of each memory space. */
#include "base/job.h"
#include "base/sort.h"
#include "hlo/assignment.h"
#include "hlo/shape.h"
#include "hlo/stated_plan.h"

#include <inttypes.h>

enum { SPACE_MAIN = 0, SPACE_VMEM = 1, SPACE_HOST = 5 };

/* A buffer in the simulation. Those that share memory count as users of one root. */
struct heap_buffer {
    uint32_t root;
    uint32_t users;
    uint32_t entry; /* in the plan's buffers, while it has users */
};

struct replay {
    struct arena *arena;
    const struct assignment *assignment;
    struct heap_buffer *heap;
    VECTOR(struct hlo_buffer) buffers;
    integer_vector in_use;
    VECTOR(const char *) instructions;
    int64_t level;
};

static void add_buffer(struct replay *replay, uint32_t buffer, int64_t size, enum hlo_buffer_role role)
{
    struct hlo_buffer described = assignment_describe(replay->arena, replay->assignment, buffer, size);
    described.role = role;
    described.first = replay->in_use.count;
    described.last = SIZE_MAX;
    VECTOR_PUSH(replay->arena, &replay->buffers, described);
}

/* Shared memory goes by the name of its latest user. */
static void add_user(struct replay *replay, uint32_t buffer, uint32_t root)
{
    struct heap_buffer *state = &replay->heap[root];
    const int64_t size = replay->assignment->buffers.items[root].size;
    replay->heap[buffer].root = root;
    if (state->users++ == 0) {
        replay->level = saturating_add(replay->level, size);
    } else {
        replay->buffers.items[state->entry].last = replay->in_use.count - 1;
    }
    state->entry = (uint32_t)replay->buffers.count;
    add_buffer(replay, buffer, size, BUFFER_TEMPORARY);
}

static void remove_user(struct replay *replay, uint32_t root)
{
    struct heap_buffer *state = &replay->heap[root];
    if (state->users > 0 && --state->users == 0) {
        replay->level = max_i64(0, replay->level - replay->assignment->buffers.items[root].size);
        replay->buffers.items[state->entry].last = replay->in_use.count - 1;
    }
}

static void add_position(struct replay *replay, const char *instruction)
{
    VECTOR_PUSH(replay->arena, &replay->in_use, replay->level);
    VECTOR_PUSH(replay->arena, &replay->instructions, instruction);
}

static void replay_event(struct replay *replay, struct bytes event)
{
    const uint32_t buffer = assignment_event_buffer(replay->assignment, event, EVENT_BUFFER_ID);
    const uint32_t shared = assignment_event_buffer(replay->assignment, event, EVENT_SHARED_ID);
    const int64_t kind = field_integer(event, EVENT_KIND);
    if (buffer == NO_INDEX) {
        return;
    }
    if (kind == EVENT_ALLOCATES) {
        add_user(replay, buffer, buffer);
    } else if (kind == EVENT_SHARES && shared != NO_INDEX) {
        add_user(replay, buffer, replay->heap[shared].root);
    } else if (kind == EVENT_FREES) {
        remove_user(replay, replay->heap[buffer].root);
    }
    add_position(replay, arena_copy(replay->arena, field_bytes(event, EVENT_INSTRUCTION)));
}

static void replay_trace(struct replay *replay, struct bytes trace)
{
    for (uint32_t i = 0; i < replay->assignment->buffers.count; i++) {
        replay->heap[i] = (struct heap_buffer){.root = i};
    }
    struct bytes event;
    for (struct repeated events = repeated_open(trace, TRACE_EVENT); repeated_next_message(&events, &event);) {
        job_check_every(replay->in_use.count);
        replay_event(replay, event);
    }
    if (replay->in_use.count == 0) {
        add_position(replay, "");
    }
}

static void find_peak(struct hlo_memory_plan *plan, struct hlo_buffer *buffers)
{
    for (size_t position = 0; position < plan->position_count; position++) {
        if (plan->in_use_bytes[position] > plan->peak_bytes) {
            plan->peak_bytes = plan->in_use_bytes[position];
            plan->peak_position = position;
        }
    }
    for (size_t i = 0; i < plan->buffer_count; i++) {
        struct hlo_buffer *buffer = &buffers[i];
        buffer->last = min_size(buffer->last, plan->position_count - 1);
        if (buffer->first <= plan->peak_position && plan->peak_position <= buffer->last) {
            plan->role_bytes[buffer->role] = saturating_add(plan->role_bytes[buffer->role], buffer->size_bytes);
        }
    }
}

static struct hlo_memory_plan plan_space(struct replay replay, int64_t space)
{
    const struct assignment *assignment = replay.assignment;
    struct hlo_memory_plan plan = {.space = space, .fragmentation = NAN};
    for (size_t i = 0; i < assignment->allocations.count; i++) {
        job_check_every(i);
        const struct allocation *allocation = &assignment->allocations.items[i];
        if (allocation->space != space) {
            continue;
        }
        plan.allocated_bytes = saturating_add(plan.allocated_bytes, allocation->size);
        if (allocation->role != BUFFER_TEMPORARY && allocation->largest_buffer != NO_INDEX) {
            add_buffer(&replay, allocation->largest_buffer, allocation->size, allocation->role);
            replay.level = saturating_add(replay.level, allocation->size);
        }
    }
    const int64_t heap_bytes = plan.allocated_bytes - replay.level;
    replay_trace(&replay, assignment_choose_trace(assignment, space));
    plan.position_count = replay.in_use.count;
    plan.in_use_bytes = replay.in_use.items;
    plan.instructions = replay.instructions.items;
    plan.buffers = replay.buffers.items;
    plan.buffer_count = replay.buffers.count;
    find_peak(&plan, replay.buffers.items);
    if (heap_bytes > 0 && plan.peak_bytes <= plan.allocated_bytes) {
        plan.fragmentation = (double)(plan.allocated_bytes - plan.peak_bytes) / (double)heap_bytes;
    }
    return plan;
}

/* The module does not name its platform, but only a TPU's layouts have tiles. */
static bool is_for_tpu(const struct hlo_module *module)
{
    for (size_t i = 0; i < module->instructions.count; i++) {
        if (shape_is_tiled(module->instructions.items[i].shape)) {
            return true;
        }
    }
    return false;
}

const char *hlo_space_name(struct arena *arena, int64_t space, bool on_tpu)
{
    if (space == SPACE_MAIN) {
        return on_tpu ? "HBM" : "main";
    }
    if (space == SPACE_VMEM && on_tpu) {
        return "VMEM";
    }
    return space == SPACE_HOST ? "host" : arena_format(arena, "space %" PRId64, space);
}

struct hlo_memory_plans hlo_plan_memory(struct arena *arena, const struct hlo_module *module)
{
    struct arena *scratch = arena_create(arena);
    const struct assignment assignment = assignment_read(scratch, module);
    int64_t *spaces = ARENA_ARRAY(scratch, int64_t, assignment.allocations.count);
    for (size_t i = 0; i < assignment.allocations.count; i++) {
        spaces[i] = assignment.allocations.items[i].space;
    }
    sort_integers(scratch, spaces, assignment.allocations.count);
    const struct replay start = {
        .arena = arena,
        .assignment = &assignment,
        .heap = ARENA_ARRAY(scratch, struct heap_buffer, assignment.buffers.count),
    };
    const bool on_tpu = is_for_tpu(module);
    VECTOR(struct hlo_memory_plan) plans = {0};
    for (size_t i = 0; i < assignment.allocations.count && plans.count < HLO_MOST_SPACES; i++) {
        if (i == 0 || spaces[i] != spaces[i - 1]) {
            VECTOR_PUSH(arena, &plans, plan_space(start, spaces[i]));
            VECTOR_LAST(&plans).space_name = hlo_space_name(arena, spaces[i], on_tpu);
        }
    }
    for (size_t i = 0; i < module->stated_plans.count && plans.count < HLO_MOST_SPACES; i++) {
        VECTOR_PUSH(arena, &plans, stated_plan_decode(arena, module, module->stated_plans.items[i]));
    }
    arena_destroy(scratch);
    return (struct hlo_memory_plans){plans.items, plans.count};
}
