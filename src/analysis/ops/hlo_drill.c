/* What a row of the HLO op table says about itself, and what Enter opens. */
#include "analysis/events/slice_table.h"
#include "analysis/hlo/hlo_tables.h"
#include "analysis/kernels/kernel_table.h"
#include "analysis/ops/hlo_rows.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/event_context.h"
#include "names/hlo_ops.h"

void hlo_row_describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct hlo_row *op = TABLE_ROW(table, struct hlo_row, row);
    if (op->op == NO_INDEX) {
        buffer_format(lines, "%s\n", op->name);
    } else {
        buffer_format(lines, "%s\n", op->text ? op->text : op->name);
    }
    bound_cells_describe(lines, &op->bound);
    if (cell_number(op->rates.flop_rate) > 0) {
        reporting_describe_cell(lines, "", op->rates.flop_rate, UNIT_GFLOPS_PER_SECOND, "");
    }
    reporting_describe_cell(lines, "", op->rates.memory_bandwidth, UNIT_GIB_PER_SECOND, "");
    if (op->op != NO_INDEX && op->rematerialized_ns > 0) {
        reporting_describe_cell(lines, "", cell_text("rematerialized"), UNIT_TEXT, "");
    }
    reporting_describe_cell(lines, "", cell_text(op->framework_op), UNIT_TEXT, "");
    reporting_describe_cell(lines, "", cell_text(event_context_brief_source(op->source)), UNIT_TEXT, "");
}

static void add_neighbours(struct report *report, const struct scope *scope, const struct hlo_row *op)
{
    const struct module_place place = measure_lent_ops(scope->trace)->modules[op->op];
    const struct hlo_walk *walk = hlo_walk_of_module(report->arena, scope, place, NULL);
    const uint32_t node = walk ? hlo_graph_find(walk->graph, op->name) : NO_INDEX;
    if (node != NO_INDEX) {
        hlo_add_neighbours(report, walk, node);
    } else if (names_hlo_is_fusion(op->category ? op->category : "")) {
        report_add_note(report, "The file does not hold this program's HLO, so the fusion's contents are unknown. "
                                "Add its dump with --with.");
    }
}

static struct slice_list occurrences_of(struct arena *arena, const struct scope *scope, uint32_t op)
{
    const struct trace *trace = scope->trace;
    index_vector slices = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (slice_hlo_op(trace, slice) == op && slice_runs_hlo_op(trace, slice) && scope_has(scope, slice)) {
            VECTOR_PUSH(arena, &slices, slice);
        }
    }
    return reporting_by_start(arena, trace, slices);
}

static void add_op_parts(struct report *report, const struct scope *scope, const struct hlo_row *op)
{
    const struct trace *trace = scope->trace;
    reporting_add_text(report, "text", "HLO text", op->text);
    reporting_add_text(report, "framework_op", "Framework op", op->framework_op);
    reporting_add_text(report, "source", "Source", op->source);
    add_neighbours(report, scope, op);
    const struct slice_list runs = occurrences_of(report->arena, scope, op->op);
    if (runs.count > 0 && slice_kind(trace, runs.items[0]) != KIND_HLO_OP) {
        struct table kernels =
            kernel_table_create(report->arena, kernel_groups_of_slices(report->arena, scope, runs, KERNELS_BY_NAME));
        kernels.title = "Kernels, with their shares of this op";
        report_add_table(report, &kernels);
    } else if (runs.count > 0) {
        slice_table_add_calls(report, scope, runs);
    }
}

static void add_ops_of_group(struct report *report, const struct hlo_rows *ops, uint32_t group)
{
    VECTOR(struct hlo_row) members = {0};
    for (size_t index = 0; index < ops->count; index++) {
        if (ops->items[index].group == group) {
            VECTOR_PUSH(report->arena, &members, ops->items[index]);
        }
    }
    struct hlo_rows *rows = ARENA_NEW(report->arena, struct hlo_rows);
    *rows = *ops;
    rows->items = members.items;
    rows->count = members.count;
    hlo_rows_rank(report->arena, rows);
    const struct table table = hlo_table_create(report->arena, rows, HLO_BY_OP);
    report_add_table(report, &table);
}

struct report *hlo_row_open(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"category",  "program",  "op_count",        "occurrences",
                                      "self",      "share",    "model_flop_rate", "memory_bandwidth",
                                      "intensity", "bound_by", "roof_share",      NULL};
    const struct hlo_rows *rows = table->context;
    const struct hlo_row *op = &rows->items[row];
    struct report *report = report_create(arena, op->name);
    reporting_add_cells(report, table, row, ids);
    if (op->op == NO_INDEX) {
        add_ops_of_group(report, rows->ops, op->group);
    } else {
        add_op_parts(report, rows->scope, op);
    }
    return report;
}
