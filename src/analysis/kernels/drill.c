#include "analysis/kernels/drill.h"

#include "analysis/counters/kernel_page.h"
#include "analysis/events/slice_table.h"
#include "analysis/kernels/kernel_table.h"
#include "analysis/reporting.h"
#include "measure/event_context.h"

/* A name of more bytes than these would push the calls off a small screen, so it comes after them. */
enum { BRIEF_OP_ROWS = 3, LONGEST_LEADING_NAME = 230 };
#define NEARLY_ALL_PERCENT 99.9

static const char *source_of(const struct trace *trace, const struct kernel_group *kernel)
{
    return kernel->longest_of_op == NO_INDEX ? NULL : event_context_source(trace, kernel->longest_of_op);
}

void kernel_row_describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct kernel_groups *rows = table->context;
    const struct trace *trace = rows->scope->trace;
    const struct kernel_group *kernel = &rows->items[row];
    if (kernel->class_name && kernel->kernel_class != CLASS_OTHER && kernel_grouping_is_by_kernel(rows->grouping)) {
        buffer_format(lines, "%s · ", kernel->class_name);
    }
    if (kernel->op) {
        const double share = kernel->op_count == UNKNOWN ? (double)NAN : percent_of(kernel->op_ns, kernel->total_ns);
        if (share < NEARLY_ALL_PERCENT) {
            buffer_format(lines, "%s ", format_percent(share).text);
        }
        buffer_format(lines, "%s %s", trace->basis == BASIS_HLO_OPS ? "from" : "launched by", kernel->op);
        buffer_append_text(lines, kernel->op_source && strcmp(kernel->op_source, "borrowed") == 0 ? " (borrowed)" : "");
        reporting_describe_cell(lines, "at ", cell_text(event_context_brief_source(source_of(trace, kernel))),
                                UNIT_TEXT, "");
        buffer_append_char(lines, '\n');
    } else if (kernel->longest != NO_INDEX && slice_has_flag(trace, kernel->longest, SLICE_FROM_GRAPH)) {
        buffer_append_text(lines, "replayed from a graph, so no op is recorded; add its capture with --with\n");
    }
    if (kernel->fused_ops) {
        buffer_format(lines, "fuses %s · ", kernel->fused_ops);
    }
    buffer_append_text(lines, kernel->demangled_name ? kernel->demangled_name : kernel->name);
}

static void add_whole_name(struct report *report, const struct kernel_group *kernel)
{
    if (strcmp(kernel->demangled_name, kernel->short_name) != 0) {
        report_add_text(report, "name", "Whole name", kernel->demangled_name);
    }
}

static void add_origin(struct report *report, const struct kernel_groups *rows, const struct kernel_group *kernel)
{
    struct arena *arena = report->arena;
    if (kernel->op && kernel->calls.count > 0) {
        struct table ops =
            kernel_table_create(arena, kernel_groups_of_slices(arena, rows->scope, kernel->calls, KERNELS_BY_OP));
        ops.id = "ops";
        ops.title = "Ops, with their shares of this kernel";
        ops.brief_rows = BRIEF_OP_ROWS;
        report_add_table(report, &ops);
    }
    reporting_add_text(report, "source", "Call stack of its main op's longest call",
                       source_of(rows->scope->trace, kernel));
}

struct report *kernel_row_open(const struct table *table, size_t row, struct arena *arena)
{
    const struct kernel_groups *rows = table->context;
    const struct kernel_group *kernel = &rows->items[row];
    const bool one_kernel = kernel_grouping_is_by_kernel(rows->grouping);
    const struct kernel_counters *counters = one_kernel ? kernel_counters_of(arena, rows, kernel) : NULL;
    if (counters) {
        struct counter_row *counted = ARENA_NEW(arena, struct counter_row);
        *counted = (struct counter_row){counters, kernel->short_name, rows->scope};
        struct report *page = kernel_page(arena, counted);
        add_origin(page, rows, kernel);
        return page;
    }
    struct report *report = report_create(arena, kernel->short_name);
    static const char *const of_any_row[] = {"count", "total", "share", NULL};
    static const char *const of_a_kernel[] = {"class",
                                              "median",
                                              "p95",
                                              "grid",
                                              "block",
                                              "registers",
                                              "shared_memory",
                                              "occupancy",
                                              "compute_throughput",
                                              "memory_throughput",
                                              NULL};
    reporting_add_cells(report, table, row, of_any_row);
    if (!one_kernel) {
        struct table kernels =
            kernel_table_create(arena, kernel_groups_of_slices(arena, rows->scope, kernel->calls, KERNELS_BY_NAME));
        kernels.title = "Kernels, with their shares of this group";
        kernels.empty_reason = "The file has only totals: group by name and filter them.";
        report_add_table(report, &kernels);
        return report;
    }
    reporting_add_cells(report, table, row, of_a_kernel);
    const bool name_leads = strlen(kernel->demangled_name) <= LONGEST_LEADING_NAME;
    if (name_leads) {
        add_whole_name(report, kernel);
    }
    reporting_add_text(report, "fused_ops", "Fused ops", kernel->fused_ops);
    slice_table_add_calls(report, rows->scope, kernel->calls);
    add_origin(report, rows, kernel);
    if (!name_leads) {
        add_whole_name(report, kernel);
    }
    if (strcmp(kernel->name, kernel->demangled_name) != 0) {
        report_add_text(report, "mangled_name", "Mangled name", kernel->name);
    }
    return report;
}
