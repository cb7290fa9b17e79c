/* The counters view and report. */
#include "analysis/counters/kernel_page.h"
#include "analysis/reporting.h"

static void add_loan(struct report *report, const struct counted_kernels *kernels)
{
    size_t lent = 0;
    size_t of_other_sizes = 0;
    int64_t lent_ns = 0;
    for (size_t index = 0; index < kernels->count; index++) {
        const struct kernel_counters *kernel = &kernels->items[index];
        lent += kernel->is_lent;
        of_other_sizes += kernel->has_other_sizes;
        lent_ns = known_sum(lent_ns, kernel->is_lent ? kernel->group->total_ns : 0);
    }
    if (lent > 0) {
        report_add_note(
            report,
            "The other recording has counters for %s of %s (%s of the time). Calls and times come from this trace.",
            format_count((int64_t)lent).text,
            reporting_counted(report->arena, (int64_t)kernels->groups->count, "kernel"),
            format_percent(percent_of(lent_ns, kernels->groups->total_ns)).text);
    }
    if (of_other_sizes > 0) {
        report_add_note(report, "For %s of them, the counters come from launches with another grid or block size.",
                        format_count((int64_t)of_other_sizes).text);
    }
}

static struct report *run_counters(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    (void)options;
    const struct counter_rows rows = counter_rows_of(arena, scope);
    struct table table = counter_table_create(rows);
    table.empty_reason = counter_rows_empty_reason(scope);
    struct report *report = report_create(arena, "Counters");
    add_loan(report, measure_counters(scope));
    report_add_table(report, &table);
    if (rows.count == 1) {
        struct report *page = report_create(arena, rows.items[0].short_name);
        kernel_page_add_sections(page, &rows.items[0]);
        report_add_report(report, "page", page)->audience = FOR_PEOPLE;
    } else if (rows.count > 1) {
        report_add_note(report, "%s", kernel_page_top_verdict(arena, measure_counters(scope)))->audience = FOR_PEOPLE;
        report_add_note(report, "To explain one kernel in full, add --filter NAME, or press Enter in the viewer.")
            ->audience = FOR_PEOPLE;
    }
    return report;
}

const struct analysis counters_analysis = {.run = run_counters, .column_sets = COLUMN_SETS(&counter_column_set)};
