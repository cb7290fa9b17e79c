#include "compare/reports/stack_changes.h"

#include "analysis/ops/flame.h"
#include "analysis/reporting.h"
#include "compare/reports/headline.h"

static void weigh_steps(struct arena *arena, struct stack_basis_side *side, const struct headline *headline,
                        uint32_t index)
{
    const struct weighted_steps *mixed = &headline->mix.sides[index];
    const uint32_t step_count = side->scope->trace->step_count;
    double *device_weights = ARENA_ARRAY(arena, double, step_count);
    double *host_weights = ARENA_ARRAY(arena, double, step_count);
    for (size_t at = 0; at < mixed->steps->list.count; at++) {
        const struct step_time *time = &mixed->steps->list.items[at];
        device_weights[time->index] = headline->sides[index].step_weights[time->index];
        host_weights[time->index] = step_weight(mixed, time);
    }
    side->device_weights = device_weights;
    side->host_weights = host_weights;
}

const struct stack_basis *stack_basis_of(struct arena *arena, const struct comparison *comparison)
{
    struct arena *scratch = arena_create(arena);
    const struct headline headline = headline_of(scratch, comparison);
    struct stack_basis *basis = ARENA_NEW(arena, struct stack_basis);
    basis->is_per_step = headline_is_per_step(&headline);
    basis->is_unrelated = comparison->unrelated;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        basis->sides[side] =
            (struct stack_basis_side){.scope = headline.sides[side].scope, .device = headline.sides[side].device};
        if (basis->is_per_step) {
            weigh_steps(arena, &basis->sides[side], &headline, side);
        }
    }
    arena_destroy(scratch);
    return basis;
}

enum call_nesting stack_changes_nesting(const struct trace *a, const struct trace *b)
{
    const enum call_nesting of_a = call_nesting_of(a);
    const enum call_nesting of_b = call_nesting_of(b);
    const enum call_nesting later = of_a > of_b ? of_a : of_b;
    return of_a != of_b && later == NESTING_SCOPES ? NESTING_ALL : later;
}

static double work_weight(const void *context, slice_id work)
{
    const struct stack_basis_side *side = context;
    if (!side->device_weights) {
        return slice_device(side->scope->trace, work) == side->device;
    }
    const uint32_t step = slice_step(side->scope->trace, work);
    return step == NO_INDEX ? 0 : side->device_weights[step];
}

/* A call that lasts from one step through the whole of the next, such as an idle thread's wait, is part of neither. */
static double call_weight(const void *context, slice_id call)
{
    const struct stack_basis_side *side = context;
    const struct trace *trace = side->scope->trace;
    const uint32_t step = slice_step(trace, call);
    if (step == NO_INDEX) {
        return 0;
    }
    const bool has_next = step + 1 < trace->step_count && trace->steps[step + 1].rank == trace->steps[step].rank;
    const bool outlasts = has_next && slice_end(trace, call) > step_range_on(&trace->steps[step + 1], false).end;
    return outlasts ? 0 : side->host_weights[step];
}

struct stack_changes stack_changes_of(struct arena *arena, const struct stack_basis *basis, uint32_t side,
                                      struct stack_rule rule)
{
    struct stack_source sources[SIDE_COUNT];
    for (uint32_t index = 0; index < SIDE_COUNT; index++) {
        const struct stack_basis_side *own = &basis->sides[index ^ side];
        const bool is_weighted = basis->is_per_step || (!rule.on_host && own->device != NO_INDEX);
        sources[index] = (struct stack_source){own->scope,
                                               !is_weighted   ? NULL
                                               : rule.on_host ? call_weight
                                                              : work_weight,
                                               own};
    }
    return (struct stack_changes){basis, stacks_beside(arena, sources, rule, without_serial_number), side};
}

const char *stack_changes_basis_name(const struct stack_changes *changes)
{
    const bool is_of_one_device = !changes->stacks->rule.on_host && changes->basis->sides[SIDE_A].device != NO_INDEX;
    return changes->basis->is_per_step ? "per step" : is_of_one_device ? "of the busiest device" : "in all";
}

struct change_row {
    const char *name;
    int64_t a_ns;
    int64_t b_ns;
    int64_t delta_ns;
    uint32_t parent;
};

#define ROW(member) COLUMN_MEMBER(struct change_row, member)

static const struct column change_columns[] = {
    {.id = "name", .title = "Name", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(name), .help = "The frame"},
    {.id = "a", .title = "A", .unit = UNIT_NS, ROW(a_ns), .help = "Its time in A"},
    {.id = "b", .title = "B", .unit = UNIT_NS, ROW(b_ns), .help = "Its time in B"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_BAR,
     ROW(delta_ns),
     .help = "The difference"},
};

static uint32_t change_parent(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct change_row, row)->parent;
}

struct report *stack_changes_report(struct arena *arena, const struct stack_changes *changes)
{
    const struct stacks *stacks = changes->stacks;
    struct change_row *rows = ARENA_ARRAY(arena, struct change_row, stacks->count);
    for (uint32_t index = 0; index < stacks->count; index++) {
        const struct stack_frame *frame = &stacks->frames[index];
        rows[index] =
            (struct change_row){flame_frame_title(arena, frame), stack_side_ns(changes, frame, SIDE_A),
                                stack_side_ns(changes, frame, SIDE_B), stack_delta_ns(changes, frame), frame->parent};
    }
    struct report *report = report_create(arena, "Call stacks of A and B");
    reporting_add(report, "basis", "Showing", UNIT_TEXT,
                  cell_text(arena_format(arena, "%s time %s", stacks->rule.on_host ? "host" : "device",
                                         stack_changes_basis_name(changes))));
    report_add_table(
        report, &(struct table){.id = "rows", TABLE_OF(change_columns, rows, stacks->count), .parent = change_parent});
    return report;
}
