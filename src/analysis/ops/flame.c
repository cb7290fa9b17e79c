/* The flame graph as a report: a picture of the wide frames, and a table of all. */
#include "analysis/ops/flame.h"

#include "analysis/reporting.h"
#include "base/job.h"

enum {
    UNFOLDED_PERCENT = 10, /* a frame with a smaller share starts folded, as in the call tree */
    CHART_PARTS = 1000,    /* a frame is drawn when it is at least one part wide, which is a pixel in HTML */
    CHART_DEPTH = 100,
};

#define ON_HOST "-host"

/* A pair for each enum call_nesting. */
static const char *const groupings[] = {"module",     "module" ON_HOST,     "function", "function" ON_HOST,
                                        "annotation", "annotation" ON_HOST, "all",      "all" ON_HOST,
                                        NULL};
static const char *const scope_groupings[] = {"scope", "all", "all" ON_HOST, NULL};

static const char *const *flame_groupings(const struct trace *trace)
{
    const enum call_nesting first = call_nesting_of(trace);
    return first == NESTING_SCOPES ? scope_groupings : &groupings[2 * first];
}

const char *flame_nesting_name(enum call_nesting nesting)
{
    return nesting == NESTING_SCOPES ? scope_groupings[0] : groupings[2 * nesting];
}

struct stack_rule flame_rule_for(const struct trace *trace, struct stack_rule rule)
{
    rule.on_host |= !trace_has_device_time(trace);
    rule.nesting = rule.on_host && rule.nesting == NESTING_SCOPES ? NESTING_ALL : rule.nesting;
    return rule;
}

struct stack_rule flame_rule(const struct trace *trace, const char *grouping)
{
    grouping = grouping ? grouping : flame_groupings(trace)[0];
    if (strcmp(grouping, scope_groupings[0]) == 0) {
        return flame_rule_for(trace, (struct stack_rule){NESTING_SCOPES, false});
    }
    const size_t place = reporting_find_grouping(groupings, grouping);
    return flame_rule_for(trace, (struct stack_rule){(enum call_nesting)(place / 2), place % 2 == 1});
}

const char *flame_empty_reason(const struct stacks *stacks)
{
    const struct scope *scope = stacks->scope;
    if (scope->trace->basis == BASIS_NONE) {
        return "The file records no times. To record some, use torch.profiler, jax.profiler.trace, nsys or rocprofv3.";
    }
    if (filter_term_count(scope->filter) || !range_is_all(scope->range)) {
        return stacks->rule.on_host ? "No host time passes the filter and range."
                                    : "No device time passes the filter and range.";
    }
    return stacks->rule.on_host ? "The file records no time of such host calls." : "The file records no device time.";
}

const char *flame_frame_title(struct arena *arena, const struct stack_frame *frame)
{
    return frame->siblings > 1 ? arena_format(arena, "%s × %u", frame->name, frame->siblings) : frame->name;
}

/* The rows are the frames after the root. */
struct frame_row {
    const char *name;
    const char *kind;
    int64_t calls;
    int64_t total_ns;
    int64_t self_ns;
    double share;
    slice_id longest;
};

#define ROW(member) COLUMN_MEMBER(struct frame_row, member)

static const struct column frame_columns[] = {
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "The module, function, range, scope, op or kernel; numbered siblings share a frame"},
    {.id = "kind", .title = "Kind", .flags = COLUMN_CATEGORY, .priority = 3, ROW(kind), .help = "The kind of slice"},
    {.id = "calls", .title = "Calls", .unit = UNIT_COUNT, .priority = 2, ROW(calls), .help = "Calls with this stack"},
    {.id = "total",
     .title = "Time",
     .unit = UNIT_NS,
     ROW(total_ns),
     .help = "The frame's width: the device or host time of all stacks that pass through it"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Of the whole graph"},
    {.id = "self",
     .title = "Self",
     .unit = UNIT_NS,
     .priority = 1,
     ROW(self_ns),
     .help = "The time of the stack that ends in it, which is its weight as a folded stack"},
};

static const struct column_set flame_column_set = {"flame graph", frame_columns, COUNT_OF(frame_columns)};

static const struct stack_frame *frame_of_row(const struct table *table, size_t row)
{
    return &((const struct stacks *)table->context)->frames[row + 1];
}

static uint32_t frame_parent(const struct table *table, size_t row)
{
    const uint32_t parent = frame_of_row(table, row)->parent;
    return parent == 0 ? NO_INDEX : parent - 1;
}

static struct row_look frame_look(const struct table *table, size_t row)
{
    const struct stack_frame *frame = frame_of_row(table, row);
    return (struct row_look){.has_class = frame->has_class,
                             .kernel_class = frame->kernel_class,
                             .starts_folded = !(TABLE_ROW(table, struct frame_row, row)->share >= UNFOLDED_PERCENT)};
}

static void add_chart(struct report *report, const struct stacks *stacks)
{
    struct arena *arena = report->arena;
    struct chart_series *levels = ARENA_ARRAY(arena, struct chart_series, CHART_DEPTH + 1);
    struct chart chart = {.id = "flame",
                          .title = report->title,
                          .kind = CHART_FLAME,
                          .x_unit = UNIT_NS,
                          .y_unit = UNIT_NS,
                          .series = levels};
    const int64_t narrowest_ns = max_i64(1, stacks->frames[0].total_ns / CHART_PARTS);
    for (uint32_t index = 0; index < stacks->count && chart.series_count <= CHART_DEPTH;) {
        VECTOR(struct chart_point) points = {0};
        for (const uint32_t depth = stacks->frames[index].depth;
             index < stacks->count && stacks->frames[index].depth == depth; index++) {
            const struct stack_frame *frame = &stacks->frames[index];
            if (frame->total_ns >= narrowest_ns) {
                VECTOR_PUSH(arena, &points,
                            (struct chart_point){(double)frame->start_ns, (double)frame->total_ns,
                                                 flame_frame_title(arena, frame),
                                                 frame->has_class ? PAINT_CLASS : PAINT_LAUNCH, frame->kernel_class});
            }
        }
        if (points.count == 0) {
            break;
        }
        levels[chart.series_count++] = (struct chart_series){NULL, points.items, points.count};
    }
    if (chart.series_count > CHART_DEPTH) {
        chart.series_count = CHART_DEPTH;
        chart.caption = arena_format(arena, "Only the first %d levels are drawn.", CHART_DEPTH);
    }
    report_add_chart(report, &chart)->audience = FOR_PEOPLE;
}

struct report *flame_report(struct arena *arena, const struct stacks *stacks)
{
    const struct stack_rule rule = stacks->rule;
    const int64_t whole_ns = stacks->frames[0].total_ns;
    struct frame_row *rows = ARENA_ARRAY(arena, struct frame_row, stacks->count);
    for (uint32_t index = 1; index < stacks->count; index++) {
        job_check_every(index);
        const struct stack_frame *frame = &stacks->frames[index];
        rows[index - 1] = (struct frame_row){
            flame_frame_title(arena, frame),       frame->kind,   frame->calls, frame->total_ns, frame->self_ns,
            percent_of(frame->total_ns, whole_ns), frame->longest};
    }
    struct report *report = report_create(arena, "Flame graph");
    reporting_add_for_scripts(report, "weight", UNIT_TEXT, cell_text(rule.on_host ? "host" : "device"));
    reporting_add(report, "total", rule.on_host ? "Host time" : "Device time", UNIT_NS,
                  cell_integer(stacks->scope->trace->basis == BASIS_NONE ? UNKNOWN : whole_ns));
    reporting_add(report, "group_by", "Nested by", UNIT_TEXT, cell_text(flame_nesting_name(rule.nesting)));
    if (whole_ns > 0) {
        add_chart(report, stacks);
    }
    if (!rule.on_host) {
        reporting_add_replay_advice(report, stacks->scope->trace);
    }
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(frame_columns, rows, stacks->count - 1),
                                 .context = stacks,
                                 .sorted_by = "-total",
                                 .empty_reason = flame_empty_reason(stacks),
                                 .names_filtered = true,
                                 .parent = frame_parent,
                                 .look = frame_look,
                                 PLACE_AT_SLICE(stacks->scope->trace, struct frame_row, longest),
                             });
    return report;
}

static struct report *run_flame(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    return flame_report(arena, stacks_of(arena, scope, flame_rule(scope->trace, options->group_by)));
}

const struct analysis flame_analysis = {
    .run = run_flame, .groupings = flame_groupings, .column_sets = COLUMN_SETS(&flame_column_set)};
