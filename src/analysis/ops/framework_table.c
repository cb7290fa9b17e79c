#include "analysis/ops/framework_rows.h"
#include "analysis/ops/owned_parts.h"
#include "analysis/reporting.h"
#include "measure/borrowing.h"
#include "measure/event_context.h"
#include "names/fused_ops.h"

#define ROW(member) COLUMN_MEMBER(struct framework_row, member)

static const struct column framework_columns[] = {
    {.id = "rank", .title = "#", .unit = UNIT_ID, .priority = 9, ROW(rank), .help = "Its rank by self time"},
    {.id = "name", .title = "Op", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(name), .help = "The op, range or call"},
    {.id = "shapes",
     .title = "Input shapes",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(shapes),
     .help = "Its input tensors and the first one's type, when grouped by shape"},
    {.id = "category",
     .title = "Category",
     .flags = COLUMN_CATEGORY,
     .priority = 7,
     ROW(category),
     .help = "The op's class, or the kind of event if it is not an op"},
    {.id = "occurrences",
     .title = "Calls",
     .unit = UNIT_COUNT,
     .priority = 1,
     ROW(occurrences),
     .help = "How often it was called"},
    {.id = "self",
     .title = "Self",
     .unit = UNIT_NS,
     ROW(self_ns),
     .help =
         "The device time of the work that it launched directly, or its host self time if the table is ranked by that"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Its share of the self time of all rows in the range, including those that the filter hides"},
    {.id = "cumulative_share",
     .title = "Cumul.",
     .unit = UNIT_PERCENT,
     .priority = 9,
     ROW(cumulative_share),
     .help = "Cumulative share: this row and all that rank above it"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     .priority = 3,
     ROW(total_ns),
     .help = "Its self time plus that of the calls inside it"},
    {.id = "average",
     .title = "Avg",
     .unit = UNIT_NS,
     .priority = 8,
     ROW(average_ns),
     .help = "Total time of one call"},
    {.id = "host_self",
     .title = "Host self",
     .unit = UNIT_NS,
     .priority = 2,
     ROW(host_self_ns),
     .help = "Its time on the host, minus that of the calls inside it"},
    {.id = "host_total",
     .title = "Host total",
     .unit = UNIT_NS,
     .priority = 6,
     ROW(host_total_ns),
     .help = "Time on the host"},
    {.id = "device_self",
     .title = "Device self",
     .unit = UNIT_NS,
     .priority = 2,
     ROW(device_self_ns),
     .help = "Time of the kernels, copies and fills that it launched itself"},
    {.id = "device_total",
     .title = "Device total",
     .unit = UNIT_NS,
     .priority = 6,
     ROW(device_total_ns),
     .help = "Its device self time plus what the calls inside it launched"},
    {.id = "launches",
     .title = "Launches",
     .unit = UNIT_COUNT,
     .priority = 10,
     ROW(launches),
     .help = "Kernels, copies and fills that it launched itself"},
    {.id = "flop_rate",
     .title = "FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 4,
     ROW(rates.flop_rate),
     .help = "Operations per second of device time (host time if there is no device), estimated from its shapes"},
    {.id = "memory_bandwidth",
     .title = "Mem BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 10,
     ROW(rates.memory_bandwidth),
     .help = "The bytes of its inputs and outputs, per second of the same time"},
    {.id = "intensity",
     .title = "FLOP/B",
     .unit = UNIT_FLOPS_PER_BYTE,
     .priority = 11,
     ROW(rates.intensity),
     .help = "Arithmetic intensity: operations per byte of input and output"},
    {.id = "bound_by",
     .title = "Busiest",
     .priority = 5,
     ROW(bound.resource),
     .help = "The resource that it uses closest to its peak; it is the limit only if it comes near that peak"},
    {.id = "roof_share",
     .title = "Of peak",
     .unit = UNIT_PERCENT,
     .priority = 8,
     ROW(bound.share),
     .help = "The share of that resource's peak that it reaches"},
    {.id = "peak_flop_rate",
     .title = "Peak",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     ROW(peak_flop_rate),
     .help = "The device's peak for the precision of its calls"},
    {.id = "flops",
     .title = "FLOPs",
     .unit = UNIT_FLOPS,
     .flags = COLUMN_HIDDEN | COLUMN_BARE_KEY,
     ROW(flops),
     .help = "Operations of all calls"},
    {.id = "bytes_accessed",
     .title = "Bytes",
     .unit = UNIT_BYTES,
     .flags = COLUMN_HIDDEN | COLUMN_BARE_KEY,
     ROW(bytes_accessed),
     .help = "Bytes of all calls"},
    {.id = "wrapper",
     .title = "Wrapper",
     .flags = COLUMN_HIDDEN,
     ROW(wrapper),
     .help = "Whether an op inside it has FLOPs too, which a sum would count twice"},
    {.id = "program_id",
     .title = "Program id",
     .flags = COLUMN_DATA_ONLY,
     ROW(program_id),
     .help = "Unknown: only HLO ops have one"},
    {.id = "op_source",
     .title = "Source",
     .flags = COLUMN_AFTER_ESTIMATES,
     .priority = 1,
     ROW(op_source),
     .help = "Whether its calls were recorded here, taken from a graph's capture, or both (mixed)"},
};

const struct column_set framework_op_column_set = {"framework ops", framework_columns, COUNT_OF(framework_columns)};

static struct row_look framework_look(const struct table *table, size_t row)
{
    const struct framework_row *op = TABLE_ROW(table, struct framework_row, row);
    return (struct row_look){.has_class = op->has_class,
                             .kernel_class = op->kernel_class,
                             .tone = op->is_orphanage ? TONE_NOTICE : TONE_PLAIN};
}

static void describe_op(const struct table *table, size_t row, struct buffer *lines)
{
    const struct framework_rows *rows = table->context;
    const struct framework_row *op = &rows->items[row];
    if (op->is_orphanage) {
        buffer_format(lines, "%s kernels, copies and fills belong to no other row. They were:\n%s",
                      format_count(op->launches).text,
                      rows->grouping == HOST_BY_ANNOTATION
                          ? "outside all ranges, or before the recording began"
                          : "replayed from a graph, launched before the recording began, or outside any op");
        return;
    }
    buffer_format(lines, "%s%s%s", op->name, op->shapes ? " " : "", op->shapes ? op->shapes : "");
    const char *source = op->longest == NO_INDEX ? NULL : event_context_source(rows->scope->trace, op->longest);
    reporting_describe_cell(lines, "longest at ", cell_text(event_context_brief_source(source)), UNIT_TEXT, "");
    reporting_describe_cell(lines, "fuses ", cell_text(names_list_fused_ops(lines->arena, op->name)), UNIT_TEXT, "");
    buffer_append_char(lines, '\n');
    bound_cells_describe(lines, &op->bound);
    if (op->rates.flop_rate.type == CELL_UNKNOWN) {
        reporting_describe_cell(lines, "", op->rates.memory_bandwidth, UNIT_GIB_PER_SECOND, "");
    }
    reporting_describe_cell(lines, "", op->rates.flop_rate, UNIT_GFLOPS_PER_SECOND, "");
    reporting_describe_cell(lines, "", cell_integer(op->host_total_ns), UNIT_NS, " on the host");
}

static struct report *open_op(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"shapes",    "occurrences", "device_total", "host_total",
                                      "flop_rate", "bound_by",    "roof_share",   NULL};
    const struct framework_rows *rows = table->context;
    const struct framework_row *op = &rows->items[row];
    struct report *report = report_create(arena, op->name);
    reporting_add_cells(report, table, row, ids);
    if (op->owned_row == NO_INDEX) {
        report_add_text(report, "name", "Whole name", op->name);
    } else {
        owned_parts_add(report, rows->ownership, op->owned_row, NULL);
    }
    return report;
}

static struct row_events op_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct framework_rows *rows = table->context;
    const struct framework_row *op = &rows->items[row];
    const struct owned_parts parts = op->owned_row == NO_INDEX
                                         ? (struct owned_parts){0}
                                         : owned_parts_of(arena, rows->ownership, op->owned_row, NULL);
    const char *title = op->shapes ? arena_format(arena, "%s %s", op->name, op->shapes) : op->name;
    return owned_parts_events(rows->ownership, parts, title, rows->by_device_time);
}

static void adapt_columns(struct arena *arena, struct table *table, const struct framework_rows *rows)
{
    static const char *const titles[] = {[HOST_BY_OP] = "Op",
                                         [HOST_BY_SHAPE] = "Op",
                                         [HOST_BY_HOST_TIME] = "Op",
                                         [HOST_BY_ANNOTATION] = "Range",
                                         [HOST_BY_RUNTIME_CALL] = "Runtime call",
                                         [HOST_BY_SLICE] = "Name"};
    struct column *same_self =
        reporting_change_column(arena, table, rows->by_device_time ? "device_self" : "host_self");
    same_self->flags |= COLUMN_DATA_ONLY;
    reporting_change_column(arena, table, "self")->title = same_self->title;
    struct column *same_total =
        reporting_change_column(arena, table, rows->by_device_time ? "device_total" : "host_total");
    same_total->flags |= COLUMN_DATA_ONLY;
    reporting_change_column(arena, table, "total")->title = same_total->title;
    reporting_change_column(arena, table, "name")->title = titles[rows->grouping];
    reporting_hide_column_if(arena, table, "op_source", !measure_borrowing(rows->scope->trace)->borrowed_count);
    reporting_hide_column_if(arena, table, "category",
                             rows->grouping == HOST_BY_ANNOTATION || rows->grouping == HOST_BY_RUNTIME_CALL);
}

static const char *empty_reason(const struct scope *scope, enum host_grouping grouping)
{
    const struct trace *trace = scope->trace;
    if (trace->slice_count == 0) {
        return trace->total_count > 0 ? "The file has totals, but none of host calls: see Kernels."
                                      : "The file describes memory and has no ops: see Memory. To record ops, use "
                                        "torch.profiler or jax.profiler.trace.";
    }
    if (grouping == HOST_BY_ANNOTATION && trace->kind_counts[KIND_ANNOTATION] == 0) {
        return "The program named no ranges. Add some with record_function, NVTX or ROCTx.";
    }
    if (grouping == HOST_BY_RUNTIME_CALL && trace->kind_counts[KIND_RUNTIME_CALL] == 0) {
        return "No runtime calls were recorded. Use ProfilerActivity.CUDA, nsys --trace=cuda or rocprofv3 --hip-trace.";
    }
    return "Nothing on the host matches the filter and the time range.";
}

void framework_table_add(struct report *report, const struct scope *scope, enum host_grouping grouping,
                         const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const struct framework_rows *rows = framework_rows_of_scope(report->arena, scope, grouping, options);
    const enum part_audience audience = rows->count ? FOR_ALL : FOR_SCRIPTS;
    reporting_add(report, "basis", "Ranked by", UNIT_TEXT,
                  cell_text(rows->by_device_time ? "device time launched" : "host time"))
        ->audience = audience;
    reporting_add(report, "whole", "100% =", UNIT_NS, cell_integer(rows->whole_ns))->audience = audience;
    reporting_add_replay_advice(report, trace);
    if (grouping == HOST_BY_SHAPE && !measure_borrowing(trace)->borrowed_count && trace->facts.options_known &&
        !(trace->facts.options & RECORDED_SHAPES)) {
        report_add_note(report, "No shapes were recorded: profile with record_shapes=True.");
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(framework_columns, rows->items, rows->count),
        .context = rows,
        .sorted_by = "-self",
        .empty_reason = empty_reason(scope, grouping),
        .look = framework_look,
        PLACE_AT_SLICE(trace, struct framework_row, longest),
        .describe = describe_op,
        .open = open_op,
        .events = op_events,
    };
    adapt_columns(report->arena, &table, rows);
    report_add_table(report, &table);
}
