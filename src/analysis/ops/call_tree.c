/* The call tree: host time, and the device time launched, under each node. */
#include "analysis/ops/op_tables.h"
#include "analysis/ops/owned_parts.h"
#include "analysis/reporting.h"
#include "base/sort.h"
#include "measure/borrowing.h"
#include "measure/call_nodes.h"

/* A node with a smaller share starts folded, so that the first screen follows the costly paths. */
enum { UNFOLDED_PERCENT = 10, DESCRIBED_ANCESTORS = 3 };

#define BOTTOM_UP "-bottom-up"

/* A pair for each enum call_nesting. */
static const char *const host_groupings[] = {"module",     "module" BOTTOM_UP,     "function", "function" BOTTOM_UP,
                                             "annotation", "annotation" BOTTOM_UP, "all",      "all" BOTTOM_UP,
                                             NULL};
static const char *const scope_groupings[] = {"scope", "scope" BOTTOM_UP, "all", "all" BOTTOM_UP, NULL};

struct tree_row {
    const char *name;
    const char *kind;
    const char *op_source;
    int64_t calls;
    int64_t device_total_ns;
    int64_t device_self_ns;
    int64_t host_total_ns;
    int64_t host_self_ns;
    double share;
    slice_id longest;
    uint32_t node;
    uint32_t parent; /* a row */
};

struct tree_context {
    struct call_nodes nodes;
    bool bottom_up;
    bool by_device_time;
    int64_t whole_ns;
};

#define ROW(member) COLUMN_MEMBER(struct tree_row, member)

static const struct column tree_columns[] = {
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The module, function, range, scope or op; numbered siblings share a row, as in Block × 24"},
    {.id = "kind", .title = "Kind", .flags = COLUMN_CATEGORY, .priority = 5, ROW(kind), .help = "The kind of slice"},
    {.id = "calls", .title = "Calls", .unit = UNIT_COUNT, .priority = 2, ROW(calls), .help = "Calls along this path"},
    {.id = "device_total",
     .title = "Device",
     .unit = UNIT_NS,
     ROW(device_total_ns),
     .help = "Device time launched under it; bottom-up, the root's own that came along this path"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Of all device time in the range; without a device, of all host time"},
    {.id = "device_self",
     .title = "Device self",
     .unit = UNIT_NS,
     .priority = 4,
     ROW(device_self_ns),
     .help = "Device time that it launched itself"},
    {.id = "host_total",
     .title = "Host",
     .unit = UNIT_NS,
     ROW(host_total_ns),
     .help = "Time on the host; bottom-up, the root's self time along this path"},
    {.id = "host_self",
     .title = "Host self",
     .unit = UNIT_NS,
     .priority = 3,
     ROW(host_self_ns),
     .help = "Time on the host less that of its children"},
    {.id = "op_source",
     .title = "Source",
     .flags = COLUMN_AFTER_ESTIMATES,
     .priority = 1,
     ROW(op_source),
     .help = "Whether its calls were recorded, or borrowed by a graph replay; mixed for both"},
};

static const struct column_set call_tree_column_set = {"call tree", tree_columns, COUNT_OF(tree_columns)};

static const char *const *tree_groupings(const struct trace *trace)
{
    const enum call_nesting first = call_nesting_of(trace);
    return first == NESTING_SCOPES ? scope_groupings : &host_groupings[2 * first];
}

static uint32_t tree_parent(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct tree_row, row)->parent;
}

static struct row_look tree_look(const struct table *table, size_t row)
{
    const struct tree_context *context = table->context;
    const struct tree_row *node = TABLE_ROW(table, struct tree_row, row);
    const struct trace *trace = context->nodes.ownership->scope->trace;
    const bool is_op = node->longest != NO_INDEX && slice_kind(trace, node->longest) == KIND_FRAMEWORK_OP &&
                       (!context->bottom_up || node->parent == NO_INDEX);
    return (struct row_look){
        .has_class = is_op,
        .kernel_class = is_op ? slice_class(trace, node->longest) : CLASS_OTHER,
        .starts_folded = context->bottom_up || !(node->share >= UNFOLDED_PERCENT),
    };
}

static void tree_describe(const struct table *table, size_t row, struct buffer *lines)
{
    const bool bottom_up = ((const struct tree_context *)table->context)->bottom_up;
    buffer_format(lines, "%s\n", TABLE_ROW(table, struct tree_row, row)->name);
    uint32_t above = tree_parent(table, row);
    for (int32_t depth = 0; above != NO_INDEX && depth < DESCRIBED_ANCESTORS; depth++) {
        buffer_format(lines, "%s%s %s", depth ? ", " : "", bottom_up ? "calls" : "in",
                      TABLE_ROW(table, struct tree_row, above)->name);
        above = tree_parent(table, above);
    }
}

static const bool *nodes_inside(struct arena *arena, const struct call_nodes *nodes, uint32_t top)
{
    bool *inside = ARENA_ARRAY(arena, bool, nodes->count);
    for (size_t node = top; node < nodes->count; node++) {
        inside[node] = node == top || (nodes->items[node].parent != NO_INDEX && inside[nodes->items[node].parent]);
    }
    return inside;
}

static struct row_events tree_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct tree_context *context = table->context;
    const struct ownership *ownership = context->nodes.ownership;
    const struct tree_row *chosen = TABLE_ROW(table, struct tree_row, row);
    const bool *inside = nodes_inside(arena, &context->nodes, chosen->node);
    return owned_parts_events(ownership, owned_parts_of(arena, ownership, chosen->node, inside), chosen->name,
                              context->by_device_time);
}

static struct report *tree_open(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"calls", "device_total", "share", "device_self", "host_total", "host_self", NULL};
    const struct call_nodes *nodes = &((const struct tree_context *)table->context)->nodes;
    const struct tree_row *opened = TABLE_ROW(table, struct tree_row, row);
    struct report *report = report_create(arena, opened->name);
    reporting_add_cells(report, table, row, ids);
    owned_parts_add(report, nodes->ownership, opened->node, nodes_inside(arena, nodes, opened->node));
    return report;
}

/* By falling device time, then host time. A parent weighs at least as much as its children, so it stays before them. */
static uint32_t *order_nodes(struct arena *arena, const struct call_nodes *nodes)
{
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, nodes->count);
    int64_t *keys = ARENA_ARRAY(arena, int64_t, nodes->count);
    for (uint32_t node = 0; node < nodes->count; node++) {
        order[node] = node;
    }
    for (int32_t on_device = 0; on_device <= 1; on_device++) {
        memset(keys, 0, nodes->count * sizeof(*keys));
        for (size_t node = nodes->count; node-- > 0;) {
            const struct call_node *item = &nodes->items[node];
            keys[node] = min_i64(keys[node], -(on_device ? item->time.device_total_ns : item->time.host_total_ns));
            if (item->parent != NO_INDEX) {
                keys[item->parent] = min_i64(keys[item->parent], keys[node]);
            }
        }
        sort_indexes(arena, order, nodes->count, keys);
    }
    return order;
}

static struct tree_row *rows_of(struct arena *arena, const struct tree_context *context)
{
    const struct call_nodes *nodes = &context->nodes;
    struct tree_row *rows = ARENA_ARRAY(arena, struct tree_row, nodes->count);
    struct arena *scratch = arena_create(arena);
    const uint32_t *order = order_nodes(scratch, nodes);
    uint32_t *row_of_node = ARENA_ARRAY(scratch, uint32_t, nodes->count);
    for (uint32_t row = 0; row < nodes->count; row++) {
        const struct call_node *node = &nodes->items[order[row]];
        const struct owned_time *time = &node->time;
        const bool on_host = owned_time_is_on_host(time);
        row_of_node[order[row]] = row;
        rows[row] = (struct tree_row){
            .name = node->siblings > 1 ? arena_format(arena, "%s × %u", node->name, node->siblings) : node->name,
            .op_source = owned_time_source(time),
            .kind = node->kind,
            .calls = time->calls > 0 ? time->calls : UNKNOWN,
            .device_total_ns = context->by_device_time ? time->device_total_ns : UNKNOWN,
            .device_self_ns = context->by_device_time && !context->bottom_up ? time->device_self_ns : UNKNOWN,
            .host_total_ns = on_host ? time->host_total_ns : UNKNOWN,
            .host_self_ns = on_host && !context->bottom_up ? time->host_self_ns : UNKNOWN,
            .share =
                percent_of(context->by_device_time ? time->device_total_ns : time->host_total_ns, context->whole_ns),
            .longest = time->longest,
            .node = order[row],
            .parent = node->parent == NO_INDEX ? NO_INDEX : row_of_node[node->parent],
        };
    }
    arena_destroy(scratch);
    return rows;
}

static struct report *run_tree(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const char *name = options->group_by ? options->group_by : tree_groupings(scope->trace)[0];
    const bool by_scope = bytes_starts_with(bytes_of(name), "scope");
    const size_t grouping = reporting_find_grouping(by_scope ? scope_groupings : host_groupings, name);
    struct tree_context *context = ARENA_NEW(arena, struct tree_context);
    context->nodes =
        by_scope ? call_nodes_of_scopes(arena, scope)
                 : call_nodes_of_slices(arena, scope, call_nesting_kinds((enum call_nesting)(grouping / 2)), false);
    context->bottom_up = grouping % 2 == 1;
    if (context->bottom_up) {
        context->nodes = call_nodes_inverted(arena, &context->nodes);
    }
    const struct ownership *ownership = context->nodes.ownership;
    context->by_device_time = ownership->device_whole_ns > 0;
    context->whole_ns = context->by_device_time ? ownership->device_whole_ns : ownership->host_whole_ns;

    struct report *report = report_create(arena, "Call tree");
    reporting_add_for_scripts(report, "group_by", UNIT_TEXT, cell_text(name));
    reporting_add(report, "whole", context->by_device_time ? "100% = device time" : "100% = host time", UNIT_NS,
                  cell_integer(context->nodes.count ? context->whole_ns : UNKNOWN));
    if (context->nodes.depth_limit) {
        report_add_note(report, "The tree is too large to invert whole: it is cut after %s levels.",
                        format_count(context->nodes.depth_limit).text);
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(tree_columns, rows_of(arena, context), context->nodes.count),
        .context = context,
        .sorted_by = context->by_device_time ? "-device_total" : "-host_total",
        .empty_reason = scope->trace->slice_count
                            ? "No such calls pass the filter and range. For modules and "
                              "Python functions, profile with with_stack=True."
                            : "The file has no single calls, so it has no call tree. To record them, "
                              "use torch.profiler, jax.profiler.trace, nsys or rocprofv3.",
        .names_filtered = by_scope,
        .parent = tree_parent,
        .look = tree_look,
        PLACE_AT_SLICE(scope->trace, struct tree_row, longest),
        .describe = tree_describe,
        .open = context->bottom_up ? NULL : tree_open,
        .events = context->bottom_up ? NULL : tree_events,
    };
    reporting_hide_column_if(arena, &table, "op_source", !measure_borrowing(scope->trace)->borrowed_count);
    report_add_table(report, &table);
    return report;
}

const struct analysis call_tree_analysis = {
    .run = run_tree, .groupings = tree_groupings, .column_sets = COLUMN_SETS(&call_tree_column_set)};
