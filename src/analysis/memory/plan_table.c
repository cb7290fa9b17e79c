/* The buffers of a memory plan that are live at a position. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"

const char *const plan_groupings[] = {"buffer", "role", "op", "scope", "source", NULL};

#define ROW(member) COLUMN_MEMBER(struct buffer_group, member)

static const struct column buffer_columns[] = {
    {.id = "name",
     .title = "Buffer",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_OP_NAME,
     ROW(name),
     .help = "The instruction that defines it, or the group"},
    {.id = "role",
     .title = "Role",
     .flags = COLUMN_CATEGORY,
     .priority = 3,
     ROW(role),
     .help = "Argument, output, temporary, constant, thread-local or unknown"},
    {.id = "size", .title = "Size", .unit = UNIT_BYTES, ROW(size_bytes), .help = "Bytes, padding included"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     .priority = 1,
     ROW(share),
     .help = "Of the bytes in use at this position; for a plan in text, of its peak"},
    {.id = "count", .title = "Buffers", .unit = UNIT_COUNT, .priority = 2, ROW(count), .help = "Buffers in the row"},
    {.id = "padding",
     .title = "Padding",
     .unit = UNIT_BYTES,
     .priority = 4,
     ROW(padding_bytes),
     .help = "Size less elements times element size"},
    {.id = "shape",
     .title = "Shape",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 2,
     ROW(shape),
     .help = "Its type, dimensions and layout"},
    {.id = "framework_op",
     .title = "Framework op",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_OP_NAME,
     .priority = 5,
     ROW(framework_op),
     .help = "The framework op that it comes from"},
    {.id = "source",
     .title = "Source",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 6,
     ROW(source),
     .help = "The file and line that it comes from"},
    {.id = "first",
     .title = "From",
     .unit = UNIT_ID,
     .priority = 7,
     ROW(first),
     .help = "The first position at which it is live"},
    {.id = "last",
     .title = "To",
     .unit = UNIT_ID,
     .priority = 7,
     ROW(last),
     .help = "The last position at which it is live"},
};

const struct column_set static_memory_column_set = {"static memory", buffer_columns, COUNT_OF(buffer_columns)};

/* Takes NULL. */
static const char *shown_op(struct arena *arena, const char *op)
{
    struct buffer text = {.arena = arena};
    cell_append_text(&text, cell_text(op), UNIT_TEXT, COLUMN_OP_NAME);
    return op ? buffer_text(&text) : NULL;
}

static void describe_buffer(const struct table *table, size_t row, struct buffer *lines)
{
    const struct buffer_group *buffer = TABLE_ROW(table, struct buffer_group, row);
    buffer_format(lines, "%s %s\n", shown_op(lines->arena, buffer->name), buffer->shape ? buffer->shape : "");
    reporting_describe_cell(lines, "", cell_text(shown_op(lines->arena, buffer->framework_op)), UNIT_TEXT, "");
    reporting_describe_cell(lines, "", cell_text(buffer->source), UNIT_TEXT, "");
}

static struct report *open_buffer(const struct table *table, size_t row, struct arena *arena);

static struct table buffer_table(struct arena *arena, struct plan_query context, const struct plan_query *within,
                                 const char *group)
{
    const struct buffer_groups rows = plan_groups_at(arena, context, within, group);
    struct plan_query *kept = ARENA_NEW(arena, struct plan_query);
    *kept = context;
    struct table table = {
        .id = "rows",
        TABLE_OF(buffer_columns, rows.items, rows.count),
        .context = kept,
        .sorted_by = "-size",
        .empty_reason = "No buffer is live at this position.",
        .names_filtered = within != NULL,
        .describe = describe_buffer,
        .open = open_buffer,
    };
    if (context.grouping == PLAN_BY_BUFFER) {
        reporting_change_column(arena, &table, "count")->flags |= COLUMN_HIDDEN;
    } else {
        reporting_change_column(arena, &table, "name")->title = "Group";
    }
    return table;
}

static struct report *open_buffer(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"role", "size", "share", "padding", "first", "last", NULL};
    const struct plan_query *context = table->context;
    const struct buffer_group *buffer = TABLE_ROW(table, struct buffer_group, row);
    struct report *report = report_create(arena, shown_op(arena, buffer->name));
    reporting_add_cells(report, table, row, ids);
    if (context->grouping != PLAN_BY_BUFFER) {
        const struct plan_query inner = {context->plan, context->position, PLAN_BY_BUFFER};
        const struct table buffers = buffer_table(arena, inner, context, buffer->name);
        report_add_table(report, &buffers);
    }
    reporting_add_text(report, "shape", "Shape", buffer->shape);
    reporting_add_text(report, "framework_op", "Framework op", shown_op(arena, buffer->framework_op));
    reporting_add_text(report, "source", "Source", buffer->source);
    return report;
}

struct table memory_plan_table(struct arena *arena, const struct hlo_memory_plan *plan, size_t position,
                               const char *group_by)
{
    const enum plan_grouping grouping = (enum plan_grouping)reporting_find_grouping(plan_groupings, group_by);
    return buffer_table(arena, (struct plan_query){plan, position, grouping}, NULL, NULL);
}
