/* The buffers of a memory plan that are live at a position. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/event_context.h"

enum plan_grouping { PLAN_BY_BUFFER, PLAN_BY_ROLE, PLAN_BY_OP, PLAN_BY_SCOPE, PLAN_BY_SOURCE };
const char *const plan_groupings[] = {"buffer", "role", "op", "scope", "source", NULL};

static const char *const role_names[BUFFER_ROLE_COUNT] = {[BUFFER_TEMPORARY] = "temporary",
                                                          [BUFFER_PARAMETER] = "argument",
                                                          [BUFFER_OUTPUT] = "output",
                                                          [BUFFER_THREAD_LOCAL] = "thread-local",
                                                          [BUFFER_CONSTANT] = "constant"};

struct buffer_row {
    const char *name;
    const char *role;
    int64_t size_bytes;
    double share;
    int64_t count;
    int64_t padding_bytes;
    const char *shape;
    const char *framework_op;
    const char *source;
    int64_t first;
    int64_t last;
};

struct plan_context {
    const struct hlo_memory_plan *plan;
    size_t position;
    enum plan_grouping grouping;
};

#define ROW(member) COLUMN_MEMBER(struct buffer_row, member)

static const struct column buffer_columns[] = {
    {.id = "name",
     .title = "Buffer",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The instruction that defines it, or the group"},
    {.id = "role",
     .title = "Role",
     .flags = COLUMN_CATEGORY,
     .priority = 3,
     ROW(role),
     .help = "Argument, output, temporary, constant or thread-local"},
    {.id = "size", .title = "Size", .unit = UNIT_BYTES, ROW(size_bytes), .help = "Bytes, padding included"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     .priority = 1,
     ROW(share),
     .help = "Of the bytes in use at this position"},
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
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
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

bool plan_buffer_is_live(const struct hlo_buffer *buffer, size_t position)
{
    return buffer->first <= position && position <= buffer->last;
}

static int64_t add_padding(int64_t sum, const struct hlo_buffer *buffer)
{
    return buffer->padding_bytes == UNKNOWN ? sum : saturating_add(max_i64(sum, 0), buffer->padding_bytes);
}

int64_t plan_padding(const struct hlo_memory_plan *plan, size_t position)
{
    int64_t padding = UNKNOWN;
    for (size_t index = 0; index < plan->buffer_count; index++) {
        padding = plan_buffer_is_live(&plan->buffers[index], position) ? add_padding(padding, &plan->buffers[index])
                                                                       : padding;
    }
    return padding;
}

static struct bytes label_of(const struct hlo_buffer *buffer, enum plan_grouping grouping)
{
    const struct bytes scope = event_context_scope_of_op(bytes_of(buffer->framework_op));
    switch (grouping) {
    case PLAN_BY_BUFFER:
        return bytes_of(buffer->instruction);
    case PLAN_BY_ROLE:
        return bytes_of(role_names[buffer->role]);
    case PLAN_BY_OP:
        return bytes_of(*buffer->framework_op ? buffer->framework_op : "(no op)");
    case PLAN_BY_SCOPE:
        return scope.size ? scope : BYTES("(no scope)");
    default:
        return bytes_of(*buffer->source ? buffer->source : "(no source)");
    }
}

static const char *known(const char *text)
{
    return *text ? text : NULL;
}

static struct buffer_row row_of_buffer(const struct hlo_buffer *buffer)
{
    return (struct buffer_row){
        .name = buffer->instruction,
        .role = role_names[buffer->role],
        .padding_bytes = UNKNOWN,
        .shape = known(buffer->shape),
        .framework_op = known(buffer->framework_op),
        .source = known(buffer->source),
        .first = (int64_t)buffer->first,
        .last = (int64_t)buffer->last,
    };
}

static int compare_sizes(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct buffer_row *)b)->size_bytes, ((const struct buffer_row *)a)->size_bytes);
}

static void describe_buffer(const struct table *table, size_t row, struct buffer *lines)
{
    const struct buffer_row *buffer = TABLE_ROW(table, struct buffer_row, row);
    buffer_format(lines, "%s %s\n", buffer->name, buffer->shape ? buffer->shape : "");
    reporting_describe_cell(lines, "", cell_text(buffer->framework_op), UNIT_TEXT, "");
    reporting_describe_cell(lines, "", cell_text(buffer->source), UNIT_TEXT, "");
}

static struct report *open_buffer(const struct table *table, size_t row, struct arena *arena);

/* With `within`, only the buffers of its group of that name. */
static struct table buffer_table(struct arena *arena, struct plan_context context, const struct plan_context *within,
                                 const char *group)
{
    const struct hlo_memory_plan *plan = context.plan;
    struct strings *labels = strings_create(arena);
    VECTOR(struct buffer_row) rows = {0};
    for (size_t index = 0; index < plan->buffer_count; index++) {
        job_check_every(index);
        const struct hlo_buffer *buffer = &plan->buffers[index];
        if (!plan_buffer_is_live(buffer, context.position) ||
            (within && !bytes_is(label_of(buffer, within->grouping), group))) {
            continue;
        }
        size_t number = rows.count + 1;
        if (context.grouping == PLAN_BY_BUFFER) {
            VECTOR_PUSH(arena, &rows, row_of_buffer(buffer));
        } else {
            const string_id label = strings_intern(labels, label_of(buffer, context.grouping));
            if (label == number) {
                VECTOR_PUSH(arena, &rows,
                            (struct buffer_row){.name = strings_text(labels, label),
                                                .padding_bytes = UNKNOWN,
                                                .first = UNKNOWN,
                                                .last = UNKNOWN});
            }
            number = label;
        }
        struct buffer_row *row = &rows.items[number - 1];
        row->count++;
        row->size_bytes = saturating_add(row->size_bytes, buffer->size_bytes);
        row->padding_bytes = add_padding(row->padding_bytes, buffer);
        row->share = percent_of(row->size_bytes, plan->in_use_bytes[context.position]);
    }
    sort_items(arena, rows.items, rows.count, sizeof(*rows.items), compare_sizes, NULL);
    struct column *columns = reporting_copy_columns(arena, &static_memory_column_set, 0);
    if (context.grouping == PLAN_BY_BUFFER) {
        reporting_column(columns, COUNT_OF(buffer_columns), "count")->flags |= COLUMN_HIDDEN;
    } else {
        reporting_column(columns, COUNT_OF(buffer_columns), "name")->title = "Group";
    }
    struct plan_context *kept = ARENA_NEW(arena, struct plan_context);
    *kept = context;
    return (struct table){
        .id = "rows",
        .columns = columns,
        .column_count = COUNT_OF(buffer_columns),
        .rows = rows.items,
        .row_size = sizeof(*rows.items),
        .row_count = rows.count,
        .context = kept,
        .sorted_by = "-size",
        .empty_reason = "No buffer is live at this position.",
        .names_filtered = within != NULL,
        .describe = describe_buffer,
        .open = open_buffer,
    };
}

static struct report *open_buffer(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"role", "size", "share", "padding", "first", "last", NULL};
    const struct plan_context *context = table->context;
    const struct buffer_row *buffer = TABLE_ROW(table, struct buffer_row, row);
    struct report *report = report_create(arena, buffer->name);
    reporting_add_cells(report, table, row, ids);
    if (context->grouping != PLAN_BY_BUFFER) {
        const struct plan_context inner = {context->plan, context->position, PLAN_BY_BUFFER};
        const struct table buffers = buffer_table(arena, inner, context, buffer->name);
        report_add_table(report, &buffers);
    }
    reporting_add_text(report, "shape", "Shape", buffer->shape);
    reporting_add_text(report, "framework_op", "Framework op", buffer->framework_op);
    reporting_add_text(report, "source", "Source", buffer->source);
    return report;
}

struct table memory_plan_table(struct arena *arena, const struct hlo_memory_plan *plan, size_t position,
                               const char *group_by)
{
    const enum plan_grouping grouping = (enum plan_grouping)reporting_find_grouping(plan_groupings, group_by);
    return buffer_table(arena, (struct plan_context){plan, position, grouping}, NULL, NULL);
}
