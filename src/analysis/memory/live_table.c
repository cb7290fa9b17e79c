/* The table of what is live in a pool at one moment. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "base/tokens.h"
#include "measure/event_context.h"
#include "names/host.h"

const char *const live_memory_groupings[] = {"op", "scope", "stack", "block", NULL};

#define ROW(member) COLUMN_MEMBER(struct live_group, member)

static const struct column live_columns[] = {
    {.id = "name",
     .title = "Allocated by",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The op, scope or Python line that allocated it"},
    {.id = "size", .title = "Size", .unit = UNIT_BYTES, ROW(size_bytes), .help = "Bytes of all its blocks"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Of the bytes in use at this moment"},
    {.id = "count", .title = "Blocks", .unit = UNIT_COUNT, .priority = 2, ROW(count), .help = "Live blocks"},
    {.id = "largest",
     .title = "Largest",
     .unit = UNIT_BYTES,
     .priority = 5,
     ROW(largest_bytes),
     .help = "Bytes of its largest block"},
    {.id = "shape",
     .title = "Shape",
     .flags = COLUMN_FLEXIBLE | COLUMN_NAME,
     .priority = 3,
     ROW(shape),
     .help = "The shape of its largest block"},
    {.id = "type", .title = "Type", .priority = 4, ROW(type), .help = "The element type of its largest block"},
    {.id = "region",
     .title = "Region",
     .flags = COLUMN_CATEGORY,
     .priority = 6,
     ROW(region),
     .help = "What the allocator says its largest block is for"},
    {.id = "age",
     .title = "Age",
     .unit = UNIT_NS,
     .priority = 3,
     ROW(age_ns),
     .help = "Time since its oldest block was allocated"},
    {.id = "stack",
     .title = "Stack",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     ROW(stack),
     .help = "The stack that allocated its largest block, innermost first"},
};

const struct column_set live_memory_column_set = {"live memory", live_columns, COUNT_OF(live_columns)};

static struct row_look live_look(const struct table *table, size_t row)
{
    const enum live_group_kind kind = TABLE_ROW(table, struct live_group, row)->kind;
    return (struct row_look){.tone = kind == LIVE_BLOCKS || kind == LIVE_STACK ? TONE_PLAIN : TONE_MUTED};
}

static struct place live_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct live_groups *live = table->context;
    return pool_place(live->scope->trace, live->pool, TABLE_ROW(table, struct live_group, row)->largest_event);
}

static void describe_live(const struct table *table, size_t row, struct buffer *lines)
{
    static const char *const meanings[] = {
        [LIVE_EARLIER] = "In use, but allocated before the recording began: usually weights and optimizer state.",
        [LIVE_UNPAIRED] = "The file gives sizes without addresses, so a free cannot be paired with its block.",
        [LIVE_STACK] = "Scratch space reserved for the running program. Enter opens that program's static peak."};
    const struct live_groups *live = table->context;
    const struct live_group *group = TABLE_ROW(table, struct live_group, row);
    const struct trace *trace = live->scope->trace;
    if (group->kind != LIVE_BLOCKS) {
        buffer_append_text(lines, meanings[group->kind]);
        return;
    }
    buffer_format(lines, "%s\nlargest block %s", group->name, format_size(group->largest_bytes).text);
    reporting_describe_cell(lines, "", cell_text(group->shape), UNIT_TEXT, "");
    reporting_describe_cell(lines, "", cell_text(group->type), UNIT_TEXT, "");
    const slice_id owner =
        group->largest_event == NO_INDEX ? NO_INDEX : trace->pools[live->pool].events[group->largest_event].owner;
    if (owner != NO_INDEX) {
        reporting_describe_cell(lines, "at ", cell_text(event_context_brief_source(event_context_source(trace, owner))),
                                UNIT_TEXT, "");
    }
}

static struct report *open_live(const struct table *table, size_t row, struct arena *arena);

struct table live_table(const struct live_groups *live)
{
    return (struct table){
        .id = "rows",
        TABLE_OF(live_columns, live->items, live->count),
        .context = live,
        .sorted_by = "-size",
        .empty_reason = "Nothing that was recorded is live at this moment.",
        .look = live_look,
        .place = live_place,
        .describe = describe_live,
        .open = open_live,
    };
}

static void add_blocks_of_group(struct report *report, const struct live_groups *live, uint32_t key)
{
    struct table blocks = live_table(live_groups_inside(report->arena, live, key));
    blocks.title = "Blocks, with equal ones in one row";
    blocks.names_filtered = true;
    report_add_table(report, &blocks);
}

/* The Python frames come first on their own, as hundreds of native ones can bury them. */
static void add_stack(struct report *report, const char *stack)
{
    struct buffer python = {.arena = report->arena};
    for (struct bytes rest = bytes_of(stack); rest.size > 0;) {
        const struct bytes frame = bytes_take_until(&rest, '\n');
        if (names_frame_worth(frame) != FRAME_NATIVE) {
            buffer_append_text(&python, python.size ? "\n" : "");
            buffer_append(&python, frame);
        }
    }
    if (python.size > 0 && python.size < strlen(stack)) {
        report_add_text(report, "python_stack", "Python stack, innermost first", buffer_text(&python));
    }
    report_add_text(report, "stack", "Whole stack, innermost first", stack);
}

static struct report *open_live(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"size", "share", "count", "age", NULL};
    const struct live_groups *live = table->context;
    const struct live_group *group = TABLE_ROW(table, struct live_group, row);
    if (group->kind == LIVE_STACK) {
        return static_memory_of_running(arena, live->scope, live->pool, live->state.time);
    }
    const slice_id owner = live_place(table, row, 0).slice;
    if (group->kind == LIVE_BLOCKS && live->grouping == LIVE_BY_BLOCK && !group->stack && owner != NO_INDEX) {
        return slice_report(arena, live->scope, owner);
    }
    struct report *report = report_create(arena, group->name);
    reporting_add_cells(report, table, row, ids);
    if (group->kind == LIVE_BLOCKS && live->grouping != LIVE_BY_BLOCK) {
        add_blocks_of_group(report, live, group->key);
    } else if (group->stack) {
        add_stack(report, group->stack);
    } else {
        struct buffer lines = {.arena = arena};
        describe_live(table, row, &lines);
        report_add_note(report, "%s", buffer_text(&lines));
    }
    return report;
}

enum live_grouping live_grouping_named(const struct trace *trace, const char *group_by)
{
    return group_by ? (enum live_grouping)reporting_find_grouping(live_memory_groupings, group_by)
                    : live_default_grouping(trace);
}
