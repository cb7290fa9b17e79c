/* Sums the op table by category, program, framework scope, repeat or source line. */
#include "analysis/ops/hlo_rows.h"
#include "analysis/ops/op_tables.h"
#include "base/job.h"
#include "base/tokens.h"
#include "measure/event_context.h"
#include "measure/op_repeats.h"
#include "query/rows.h"

static void append_label(struct buffer *label, const struct hlo_row *op, enum hlo_grouping grouping)
{
    if (grouping == HLO_BY_CATEGORY) {
        buffer_append_text(label, op->category ? op->category : "(no category)");
    } else if (grouping == HLO_BY_SCOPE) {
        const struct bytes scope = event_context_scope_of_op(bytes_of(op->framework_op ? op->framework_op : ""));
        buffer_append(label, scope.size ? scope : BYTES("(no scope)"));
    } else if (grouping == HLO_BY_SOURCE) {
        buffer_append_text(label, op->source ? op->source : "(no source)");
    } else if (op->program && op->program_id && strcmp(op->program, op->program_id) != 0) {
        buffer_format(label, "%s(%s)", op->program, op->program_id);
    } else {
        buffer_append_text(label, op->program_id ? op->program_id : "(no program)");
    }
}

/* Its framework op, less the program's own scope and the colon that all have. */
static void name_repeat(struct arena *arena, struct hlo_row *group, const struct hlo_row *op, const char *repeated)
{
    struct bytes name = bytes_of(repeated ? repeated : op->name);
    bytes_take_suffix(&name, ":");
    while (bytes_starts_with_any(name, ANY_OF("jit(", "pjit(")) && bytes_find(name, "/")) {
        bytes_take_until(&name, '/');
    }
    group->name = arena_copy(arena, name);
    group->category = op->category;
    group->shape = op->shape;
    group->source = op->source;
    group->text = op->text;
}

static void add_op(struct hlo_row *group, struct cost_sum *costs, const struct hlo_row *op)
{
    if (group->op_count++ == 0) {
        group->longest = op->longest;
    }
    group->occurrences = saturating_add(group->occurrences, op->occurrences);
    group->self_ps = saturating_add(group->self_ps, op->self_ps);
    group->rematerialized_ns = saturating_add(group->rematerialized_ns, op->rematerialized_ns);
    /* The cost of an op that holds others includes theirs. */
    if (op->self_ps == op->total_ps) {
        cost_sum_add(costs, &op->cost, op->total_ns);
    }
}

/* Applies the column terms that a table of groups could not, as it lacks their columns. */
static struct row_list select_ops(struct arena *arena, const struct hlo_rows *ops)
{
    const struct table groups = {.columns = hlo_group_column_set.columns, .column_count = hlo_group_column_set.count};
    struct table table = hlo_table_create(arena, ops, HLO_BY_OP);
    struct column *columns = ARENA_ARRAY(arena, struct column, table.column_count);
    size_t count = 0;
    for (size_t index = 0; index < table.column_count; index++) {
        if (table_find_column(&groups, bytes_of(table.columns[index].id)) == NO_INDEX) {
            columns[count++] = table.columns[index];
        }
    }
    table.columns = columns;
    table.column_count = count;
    return rows_select(arena, &table, ops->scope->filter, (struct row_order){.column = NO_INDEX});
}

struct hlo_rows *hlo_rows_group(struct arena *arena, struct hlo_rows *ops, enum hlo_grouping grouping)
{
    struct strings *labels = strings_create(arena);
    struct buffer label = {.arena = arena};
    VECTOR(struct hlo_row) groups = {0};
    VECTOR(struct cost_sum) costs = {0};
    const struct op_repeat *repeats = grouping == HLO_BY_REPEAT ? measure_op_repeats(ops->scope->trace) : NULL;
    const struct row_list selected = select_ops(arena, ops);
    for (size_t index = 0; index < selected.count; index++) {
        job_check_every(index);
        struct hlo_row *op = &ops->items[selected.rows[index]];
        label.size = 0;
        if (repeats) {
            buffer_format(&label, "%u", repeats[op->op].key);
        } else {
            append_label(&label, op, grouping);
        }
        op->group = strings_intern(labels, buffer_bytes(&label));
        if (op->group > groups.count) {
            VECTOR_PUSH(arena, &costs, (struct cost_sum){0});
            VECTOR_PUSH(arena, &groups,
                        (struct hlo_row){.op = NO_INDEX, .group = op->group, .name = strings_text(labels, op->group)});
            if (repeats) {
                name_repeat(arena, &VECTOR_LAST(&groups), op, repeats[op->op].name);
            } else if (grouping == HLO_BY_SOURCE) {
                VECTOR_LAST(&groups).source = event_context_brief_source(VECTOR_LAST(&groups).name);
            }
        }
        add_op(&groups.items[op->group - 1], &costs.items[op->group - 1], op);
    }
    for (size_t index = 0; index < groups.count; index++) {
        groups.items[index].rates = rate_cells_of(cost_sum_rates(&costs.items[index]));
    }
    struct hlo_rows *rows = ARENA_NEW(arena, struct hlo_rows);
    *rows = *ops;
    rows->items = groups.items;
    rows->count = groups.count;
    rows->ops = ops;
    hlo_rows_rank(arena, rows);
    return rows;
}
