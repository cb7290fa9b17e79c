/* The Ops table by the parts or the layers of the model. A row opens on the ops that launched its kernels. */
#include "analysis/kernels/kernel_table.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"

#define ROW(member) COLUMN_MEMBER(struct kernel_group, member)

static const struct column group_columns[] = {
    {.id = "name", .title = "Part", .flags = COLUMN_NAME, ROW(name), .help = "The part or the layer"},
    {.id = "launches",
     .title = "Kernels",
     .unit = UNIT_COUNT,
     .priority = 2,
     ROW(count),
     .help = "The number of kernels that ran"},
    {.id = "self", .title = "Time", .unit = UNIT_NS, ROW(total_ns), .help = "Their total time"},
    {.id = "device_self",
     .title = "Device self",
     .unit = UNIT_NS,
     .flags = COLUMN_DATA_ONLY,
     ROW(total_ns),
     .help = "The same as Time, under the name that the table of ops uses"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(share),
     .help = "Its share of all kernel time in the range"},
    {.id = "main_op",
     .title = "Main op",
     .flags = COLUMN_FLEXIBLE,
     .priority = 1,
     ROW(op),
     .help = "The op that launched most of its time"},
};

const struct column_set model_group_column_set = {"ops by part or layer", group_columns, COUNT_OF(group_columns)};

static struct report *open_group(const struct table *table, size_t row, struct arena *arena)
{
    const struct kernel_groups *groups = table->context;
    struct report *report = report_create(arena, groups->items[row].name);
    struct table ops = kernel_table_create(
        arena, kernel_groups_of_slices(arena, groups->scope, groups->items[row].calls, KERNELS_BY_OP));
    ops.title = "Ops, with their shares of this row";
    ops.empty_reason = "The file has only totals: group by op and filter them.";
    report_add_table(report, &ops);
    return report;
}

void model_groups_add(struct report *report, const struct scope *scope, bool by_layer)
{
    const struct kernel_groups *groups =
        kernel_groups_of_scope(report->arena, scope, by_layer ? KERNELS_BY_LAYER : KERNELS_BY_PART);
    reporting_add(report, "basis", "Ranked by", UNIT_TEXT, cell_text("kernel time"));
    reporting_add(report, "whole", "100% =", UNIT_NS, cell_integer(groups->whole_ns));
    struct table table = {
        .id = "rows",
        TABLE_OF(group_columns, groups->items, groups->count),
        .context = groups,
        .sorted_by = "-self",
        .empty_reason = "No kernel matches the filter and the time range.",
        .names_filtered = true,
        PLACE_AT_SLICE(scope->trace, struct kernel_group, longest),
        .open = open_group,
    };
    reporting_change_column(report->arena, &table, "name")->title = by_layer ? "Layer" : "Part";
    report_add_table(report, &table);
}
