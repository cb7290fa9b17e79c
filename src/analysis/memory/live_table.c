/* The table of what is live in a pool at one moment. */
#include "analysis/memory/live_blocks.h"
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/event_context.h"

const char *const live_memory_groupings[] = {"op", "scope", "stack", "block", NULL};

enum live_row_kind { ROW_BLOCKS, ROW_EARLIER, ROW_UNPAIRED, ROW_STACK };

struct live_row {
    const char *name;
    int64_t size_bytes;
    double share;
    int64_t count;
    int64_t largest_bytes;
    const char *shape; /* these four are of the largest block */
    const char *type;
    const char *region;
    const char *stack;
    int64_t age_ns;
    enum live_row_kind kind;
    uint32_t key;
    uint32_t largest_event;
};

struct live_context {
    const struct scope *scope;
    uint32_t pool;
    struct pool_state state;
    enum live_grouping grouping;
    struct live_blocks blocks;
    uint32_t *keys; /* of each block's row */
};

#define ROW(member) COLUMN_MEMBER(struct live_row, member)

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

static void add_block(struct live_row *row, const struct live_context *live, const struct live_block *block)
{
    const struct trace *trace = live->scope->trace;
    const struct memory_pool *pool = &trace->pools[live->pool];
    if (row->count++ == 0 && block->event != NO_INDEX && !pool->facts.untimed) {
        row->age_ns = saturating_subtract(live->state.time, pool->levels->times[block->event]);
    }
    row->size_bytes = saturating_add(row->size_bytes, block->bytes);
    if (block->bytes > row->largest_bytes) {
        const struct memory_site *site = &trace->sites[block->site];
        row->largest_bytes = block->bytes;
        row->largest_event = block->event;
        row->shape = trace_known_text(trace, site->shape);
        row->type = trace_known_text(trace, site->type);
        row->region = trace_known_text(trace, site->region);
        row->stack = trace_known_text(trace, site->stack);
    }
}

typedef VECTOR(struct live_row) live_rows;

static live_rows group_blocks(struct arena *arena, struct live_context *live)
{
    struct arena *scratch = arena_create(arena);
    struct strings *labels = strings_create(arena);
    struct strings *keys = strings_create(scratch);
    struct map label_of_origin = {.arena = scratch};
    live_rows rows = {0};
    live->keys = ARENA_ARRAY(arena, uint32_t, live->blocks.count);
    for (size_t index = 0; index < live->blocks.count; index++) {
        job_check_every(index);
        const struct live_block *block = &live->blocks.items[index];
        const uint64_t origin = map_pair(block->site << 1 | (block->event == NO_INDEX), block->owner);
        string_id label = map_get(&label_of_origin, origin);
        if (label == NO_INDEX) {
            label = strings_intern(labels, live_block_label(live->scope->trace, block, live->grouping));
            map_put(&label_of_origin, origin, label);
        }
        const bool by_block = live->grouping == LIVE_BY_BLOCK;
        const int64_t key[] = {label, by_block ? block->site : 0, by_block ? block->bytes : 0};
        live->keys[index] = strings_intern(keys, (struct bytes){(const char *)key, sizeof(key)});
        if (live->keys[index] > rows.count) {
            const char *name = strings_text(labels, label);
            name = live->grouping == LIVE_BY_STACK ? live_frame_without_directories(arena, name) : name;
            VECTOR_PUSH(arena, &rows, (struct live_row){.name = name, .age_ns = UNKNOWN, .key = live->keys[index]});
        }
        add_block(&rows.items[live->keys[index] - 1], live, block);
    }
    arena_destroy(scratch);
    return rows;
}

static void add_remainder(struct arena *arena, live_rows *rows, enum live_row_kind kind, int64_t bytes)
{
    static const char *const names[] = {[ROW_EARLIER] = "(allocated before the recording)",
                                        [ROW_UNPAIRED] = "(blocks without addresses)",
                                        [ROW_STACK] = "stack"};
    if (bytes > 0) {
        VECTOR_PUSH(arena, rows,
                    (struct live_row){.name = names[kind],
                                      .size_bytes = bytes,
                                      .count = UNKNOWN,
                                      .largest_bytes = UNKNOWN,
                                      .age_ns = UNKNOWN,
                                      .kind = kind,
                                      .largest_event = NO_INDEX});
    }
}

static struct row_look live_look(const struct table *table, size_t row)
{
    const enum live_row_kind kind = TABLE_ROW(table, struct live_row, row)->kind;
    return (struct row_look){.tone = kind == ROW_BLOCKS || kind == ROW_STACK ? TONE_PLAIN : TONE_MUTED};
}

static struct place live_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct live_context *live = table->context;
    return pool_place(live->scope->trace, live->pool, TABLE_ROW(table, struct live_row, row)->largest_event);
}

static void describe_live(const struct table *table, size_t row, struct buffer *lines)
{
    static const char *const meanings[] = {
        [ROW_EARLIER] = "In use, but allocated before the recording began: usually weights and optimizer state.",
        [ROW_UNPAIRED] = "The file gives sizes without addresses, so a free cannot be paired with its block.",
        [ROW_STACK] = "Scratch space reserved for the running program. Enter opens that program's static peak."};
    const struct live_context *live = table->context;
    const struct live_row *group = TABLE_ROW(table, struct live_row, row);
    const struct trace *trace = live->scope->trace;
    if (group->kind != ROW_BLOCKS) {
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

static int compare_sizes(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct live_row *)b)->size_bytes, ((const struct live_row *)a)->size_bytes);
}

static struct table table_of_rows(struct arena *arena, const struct live_context *live, live_rows rows)
{
    sort_items(arena, rows.items, rows.count, sizeof(*rows.items), compare_sizes, NULL);
    const bool has_whole = !live->scope->trace->pools[live->pool].facts.relative;
    for (size_t index = 0; index < rows.count; index++) {
        rows.items[index].share =
            percent_of(rows.items[index].size_bytes, has_whole ? live->state.in_use_bytes : UNKNOWN);
    }
    return (struct table){
        .id = "rows",
        .columns = live_columns,
        .column_count = COUNT_OF(live_columns),
        .rows = rows.items,
        .row_size = sizeof(*rows.items),
        .row_count = rows.count,
        .context = live,
        .sorted_by = "-size",
        .empty_reason = "Nothing that was recorded is live at this moment.",
        .look = live_look,
        .place = live_place,
        .describe = describe_live,
        .open = open_live,
    };
}

static void add_blocks_of_group(struct report *report, const struct live_context *live, uint32_t key)
{
    struct live_context *inner = ARENA_NEW(report->arena, struct live_context);
    *inner = *live;
    inner->grouping = LIVE_BY_BLOCK;
    inner->blocks = (struct live_blocks){.items = ARENA_ARRAY(report->arena, struct live_block, live->blocks.count)};
    for (size_t index = 0; index < live->blocks.count; index++) {
        if (live->keys[index] == key) {
            inner->blocks.items[inner->blocks.count++] = live->blocks.items[index];
        }
    }
    struct table blocks = table_of_rows(report->arena, inner, group_blocks(report->arena, inner));
    blocks.title = "Blocks, with equal ones in one row";
    blocks.names_filtered = true;
    report_add_table(report, &blocks);
}

static struct report *open_live(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"size", "share", "count", "age", NULL};
    const struct live_context *live = table->context;
    const struct live_row *group = TABLE_ROW(table, struct live_row, row);
    if (group->kind == ROW_STACK) {
        return static_memory_of_running(arena, live->scope, live->pool, live->state.time);
    }
    const slice_id owner = live_place(table, row, 0).slice;
    if (group->kind == ROW_BLOCKS && live->grouping == LIVE_BY_BLOCK && !group->stack && owner != NO_INDEX) {
        return slice_report(arena, live->scope, owner);
    }
    struct report *report = report_create(arena, group->name);
    reporting_add_cells(report, table, row, ids);
    if (group->kind == ROW_BLOCKS && live->grouping != LIVE_BY_BLOCK) {
        add_blocks_of_group(report, live, group->key);
    } else if (group->stack) {
        live_add_stack(report, group->stack);
    } else {
        struct buffer lines = {.arena = arena};
        describe_live(table, row, &lines);
        report_add_note(report, "%s", buffer_text(&lines));
    }
    return report;
}

struct table live_table_at(struct arena *arena, const struct scope *scope, uint32_t pool, uint32_t event,
                           const struct pool_state *state, const char *group_by, struct live_checkpoints *checkpoints)
{
    const struct trace *trace = scope->trace;
    struct live_context *live = ARENA_NEW(arena, struct live_context);
    *live = (struct live_context){
        .scope = scope,
        .pool = pool,
        .state = *state,
        .grouping = group_by ? (enum live_grouping)reporting_find_grouping(live_memory_groupings, group_by)
                             : live_default_grouping(trace),
        .blocks = live_blocks_after(arena, &trace->pools[pool], event, checkpoints),
    };
    live_rows rows = group_blocks(arena, live);
    int64_t rest = max_i64(0, live->state.heap_bytes == UNKNOWN ? live->state.in_use_bytes : live->state.heap_bytes);
    for (size_t index = 0; index < rows.count; index++) {
        rest = saturating_subtract(rest, rows.items[index].size_bytes);
    }
    add_remainder(arena, &rows, live->blocks.lacks_addresses ? ROW_UNPAIRED : ROW_EARLIER, rest);
    add_remainder(arena, &rows, ROW_STACK, live->state.stack_bytes);
    return table_of_rows(arena, live, rows);
}

struct table memory_live_table(struct arena *arena, const struct scope *scope, uint32_t pool, uint32_t event,
                               const char *group_by)
{
    const struct pool_state state = pool_state_at(scope->trace, &scope->trace->pools[pool], event);
    return live_table_at(arena, scope, pool, event, &state, group_by, NULL);
}
