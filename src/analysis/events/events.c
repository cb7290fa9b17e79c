/* Every slice of the scope, in order of start. */
#include "analysis/events/slice_table.h"
#include "analysis/reporting.h"
#include "base/job.h"

static const char *empty_reason(const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    if (trace->slice_count > 0) {
        return "No event passes the filter and range.";
    }
    return trace->facts.no_timeline_reason ? trace->facts.no_timeline_reason : "The file has no timed events.";
}

static struct slice_list list_events(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    index_vector slices = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (scope_has(scope, slice) && !slice_is_borrowed(trace, slice)) {
            VECTOR_PUSH(arena, &slices, slice);
        }
    }
    return reporting_by_start(arena, trace, slices);
}

static struct report *report_of_table(struct arena *arena, const struct scope *scope, struct table table)
{
    struct report *report = report_create(arena, "Events");
    reporting_add(report, "count", "Events", UNIT_COUNT, cell_integer((int64_t)table.row_count));
    table.empty_reason = empty_reason(scope);
    report_add_table(report, &table);
    return report;
}

struct report *events_report_unmeasured(struct arena *arena, const struct scope *scope)
{
    return report_of_table(arena, scope, slice_table_unmeasured(scope, list_events(arena, scope)));
}

static struct report *run_events(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    return report_of_table(arena, scope, slice_table_create(arena, scope, list_events(arena, scope), false));
}

const struct analysis events_analysis = {.run = run_events,
                                         .column_sets = COLUMN_SETS(&event_column_set, &fact_column_set)};
