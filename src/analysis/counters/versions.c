/* The view of a report that holds several versions of one kernel: each against the one that ran before it. */
#include "analysis/counters/change_tables.h"
#include "analysis/counters/wording.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"

static int64_t first_start(const struct counter_row *row)
{
    const struct kernel_counters *kernel = row->kernel;
    return kernel->group->calls.count > 0 ? slice_start(row->scope->trace, kernel->group->calls.items[0])
                                          : slice_start(kernel->trace, kernel->launches.items[0]);
}

static int compare_starts(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(first_start(a), first_start(b));
}

static struct report *run_versions(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    (void)options;
    const struct counter_rows kernels = counter_rows_of(arena, scope);
    sort_items(arena, kernels.items, kernels.count, sizeof(*kernels.items), compare_starts, NULL);
    struct kernel_pair *pairs = ARENA_ARRAY(arena, struct kernel_pair, kernels.count);
    for (size_t index = 0; index < kernels.count; index++) {
        job_check();
        const struct counter_row *kernel = &kernels.items[index];
        if (index == 0) {
            struct buffer verdict = {.arena = arena};
            append_verdict(&verdict, &kernel->kernel->figures);
            pairs[index] = (struct kernel_pair){kernel, .ratio = NAN, .explanation.sentences = buffer_text(&verdict)};
        } else {
            pairs[index] = kernel_pair_of(arena, kernel - 1, kernel);
        }
        pairs[index].label = kernel->short_name;
    }
    struct table table = kernel_pair_table_create(pairs, kernels.count);
    table.id = "rows";
    table.empty_reason = counter_rows_empty_reason(scope);
    reporting_hide_column_if(arena, &table, "a", true);
    reporting_change_column(arena, &table, "a")->title = "Mean before";
    reporting_change_column(arena, &table, "b")->title = "Mean";
    struct report *report = report_create(arena, "Versions");
    if (kernels.count > 0) {
        report_add_note(report, "Each kernel is compared with the one above it. Filter to compare any two.")->audience =
            FOR_PEOPLE;
    }
    report_add_table(report, &table);
    return report;
}

const struct analysis counter_versions_analysis = {.run = run_versions,
                                                   .column_sets = COLUMN_SETS(&kernel_pair_column_set)};
