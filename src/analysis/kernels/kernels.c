/* The Kernels pane and report. */
#include "analysis/kernels/kernel_table.h"
#include "analysis/reporting.h"

/* In the order of enum kernel_grouping. */
static const char *const groupings[] = {"name", "class", "op", "scope", "launch", "device", "part", "layer", NULL};

static const char *const *kernel_groupings(const struct trace *trace)
{
    static const char *const without_launches[] = {"name", "class", "op", "scope", "device", "part", "layer", NULL};
    static const char *const on_the_host[] = {"name", "class", "scope", "part", "layer", NULL};
    if (trace->basis == BASIS_GPU_KERNELS) {
        return groupings;
    }
    return trace->basis == BASIS_HLO_OPS ? without_launches : on_the_host;
}

static const char *empty_reason(const struct trace *trace)
{
    if (trace->basis != BASIS_NONE) {
        return "Nothing matches the filter and the time range.";
    }
    if (trace->pool_count > 0 || trace->module_count > 0) {
        return "The file describes memory and has no kernels: see Memory. To record kernels, use torch.profiler, "
               "jax.profiler.trace, nsys or rocprofv3.";
    }
    return "No kernels were recorded. Turn on device tracing: ProfilerActivity.CUDA, nsys --trace=cuda or "
           "rocprofv3 --kernel-trace.";
}

static struct report *run_kernels(struct arena *arena, const struct scope *scope,
                                  const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const enum kernel_grouping grouping = (enum kernel_grouping)reporting_find_grouping(groupings, options->group_by);
    struct kernel_groups *rows = kernel_groups_of_scope(arena, scope, grouping);
    struct table table = kernel_table_create(arena, rows);
    table.empty_reason = empty_reason(trace);
    const bool any = trace->basis != BASIS_NONE;

    struct report *report = report_create(arena, "Kernels");
    reporting_add(report, "basis", "Showing", UNIT_TEXT, cell_text(kernel_basis_name(trace->basis)))->audience =
        any ? FOR_ALL : FOR_SCRIPTS;
    reporting_add_for_scripts(report, "group_by", UNIT_TEXT, cell_text(groupings[grouping]));
    reporting_add(report, "count", "Calls", UNIT_COUNT, cell_integer(any ? rows->calls : UNKNOWN));
    reporting_add(report, "total", "Time", UNIT_NS, cell_integer(any ? rows->total_ns : UNKNOWN));
    reporting_add(report, "whole", "Unfiltered total", UNIT_NS, cell_integer(rows->whole_ns))->audience =
        rows->total_ns != UNKNOWN && scope->filter ? FOR_ALL : FOR_SCRIPTS;
    report_add_table(report, &table);
    return report;
}

const struct analysis kernels_analysis = {
    .run = run_kernels, .groupings = kernel_groupings, .column_sets = COLUMN_SETS(&kernel_column_set)};
