/* The Ops pane's table: HLO ops where the trace has them, else what ran on the host. */
#include "analysis/ops/framework_rows.h"
#include "analysis/ops/hlo_rows.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "measure/call_nodes.h"
#include "query/rows.h"

/* In the order of enum hlo_grouping; then comes the way to the host's table. */
static const char *const hlo_groupings[] = {"op",     "category", "program", "scope", "repeat",
                                            "source", "slice",    "part",    "layer", NULL};

/* In the order of enum host_grouping, so that a trace without the first few can start further on. */
static const char *const host_groupings[] = {"op",    "shape", "host",  "annotation", "runtime",
                                             "slice", "part",  "layer", NULL};

static const char *const *op_groupings(const struct trace *trace)
{
    if (trace->hlo_op_count > 0) {
        return hlo_groupings;
    }
    if (trace->kind_counts[KIND_FRAMEWORK_OP] > 0 || trace_has_recorded_scopes(trace)) {
        return host_groupings;
    }
    if (trace->kind_counts[KIND_ANNOTATION] > 0 && trace->basis == BASIS_GPU_KERNELS) {
        return &host_groupings[HOST_BY_ANNOTATION];
    }
    return &host_groupings[trace->kind_counts[KIND_RUNTIME_CALL] > 0 ? HOST_BY_RUNTIME_CALL : HOST_BY_SLICE];
}

static void add_hlo_table(struct report *report, const struct scope *scope, enum hlo_grouping grouping,
                          const struct analysis_options *options)
{
    struct hlo_rows *ops = hlo_rows_of_scope(report->arena, scope, options);
    const struct hlo_rows *rows = grouping == HLO_BY_OP ? ops : hlo_rows_group(report->arena, ops, grouping);
    const enum part_audience if_any = ops->rematerialized_ps > 0 ? FOR_ALL : FOR_SCRIPTS;
    reporting_add_for_scripts(report, "basis", UNIT_TEXT, cell_text("HLO ops"));
    reporting_add(report, "op_count", "HLO ops", UNIT_COUNT, cell_integer((int64_t)ops->count));
    reporting_add(report, "self", "Self time", UNIT_NS, cell_integer(picoseconds_to_ns(ops->self_ps)));
    reporting_add(report, "whole", "100% = busy + idle", UNIT_NS, cell_integer(picoseconds_to_ns(ops->device_time_ps)));
    reporting_add(report, "rematerialized", "Rematerialized", UNIT_NS,
                  cell_integer(picoseconds_to_ns(ops->rematerialized_ps)))
        ->audience = if_any;
    reporting_add_for_scripts(report, "rematerialized_share", UNIT_PERCENT,
                              cell_real(percent_of(ops->rematerialized_ps, ops->self_ps)));
    reporting_add(report, "uncovered", "Without an op", UNIT_NS, cell_integer(ops->uncovered_ns))->audience =
        ops->uncovered_ns > 0 ? FOR_ALL : FOR_SCRIPTS;
    if (ops->uncovered_ns > picoseconds_to_ns(ops->self_ps) / 10) {
        report_add_note(report,
                        "%s of device work names no HLO op. If it was replayed from command buffers, "
                        "record with XLA_FLAGS=--xla_gpu_enable_command_buffer=",
                        format_duration(ops->uncovered_ns).text);
    }
    const struct table table = hlo_table_create(report->arena, rows, grouping);
    report_add_table(report, &table);
}

static struct report *run_ops(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const char *const *groupings = op_groupings(scope->trace);
    const char *name = options->group_by ? options->group_by : groupings[0];
    struct report *report = report_create(arena, "Ops");
    reporting_add_for_scripts(report, "group_by", UNIT_TEXT, cell_text(name));
    if (strcmp(name, "part") == 0 || strcmp(name, "layer") == 0) {
        model_groups_add(report, scope, strcmp(name, "layer") == 0);
    } else if (groupings == hlo_groupings && reporting_find_grouping(groupings, name) <= HLO_BY_SOURCE) {
        add_hlo_table(report, scope, (enum hlo_grouping)reporting_find_grouping(groupings, name), options);
    } else {
        framework_table_add(report, scope, (enum host_grouping)reporting_find_grouping(host_groupings, name), options);
    }
    return report;
}

static struct op_figures figures_of_hlo_op(const struct hlo_row *op)
{
    return (struct op_figures){
        .name = op->name,
        .category = op->category,
        .text = op->text,
        .rank = op->rank,
        .self_ns = op->self_ns,
        .share = op->share,
        .rates = op->rates,
        .roof_flop_rate =
            op->flop_rate.type == CELL_UNKNOWN || op->peak_flop_rate > 0 ? op->rates.flop_rate : op->flop_rate,
        .bound = op->bound,
        .peak_flop_rate = op->peak_flop_rate,
        .rematerialization = op->rematerialization,
        .outside_compilation = op->outside_compilation,
    };
}

static struct op_figures figures_of_framework_op(const struct framework_row *op)
{
    return (struct op_figures){
        .name = op->name,
        .shapes = op->shapes,
        .category = op->category,
        .rank = op->rank,
        .self_ns = op->self_ns,
        .share = op->share,
        .rates = op->rates,
        .roof_flop_rate = op->rates.flop_rate,
        .bound = op->bound,
        .peak_flop_rate = op->peak_flop_rate,
        .wrapper = op->wrapper,
    };
}

struct op_list op_list_of_scope(struct arena *arena, const struct scope *scope, const struct analysis_options *options,
                                bool by_shape)
{
    const struct analysis_options chosen = {.group_by = by_shape ? host_groupings[HOST_BY_SHAPE] : NULL,
                                            .peaks = options->peaks};
    const struct table *table = report_main_table(run_ops(arena, scope, &chosen));
    const struct row_list selected = rows_select(arena, table, scope->filter, (struct row_order){.column = NO_INDEX});
    const struct op_list ops = {table, ARENA_ARRAY(arena, struct op_figures, selected.count), selected.count};
    for (size_t index = 0; index < ops.count; index++) {
        const uint32_t row = selected.rows[index];
        ops.items[index] = scope->trace->hlo_op_count > 0
                               ? figures_of_hlo_op(TABLE_ROW(table, struct hlo_row, row))
                               : figures_of_framework_op(TABLE_ROW(table, struct framework_row, row));
        ops.items[index].row = row;
    }
    return ops;
}

const struct analysis ops_analysis = {.run = run_ops,
                                      .groupings = op_groupings,
                                      .column_sets = COLUMN_SETS(&hlo_op_column_set, &hlo_group_column_set,
                                                                 &framework_op_column_set, &model_group_column_set)};
