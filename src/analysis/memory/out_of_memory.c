/* Why a pool refused a request: what was free at that moment, and who held the rest. */
#include "analysis/memory/failure_text.h"
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "base/job.h"

struct failure_row {
    int64_t moment;
    int64_t request_bytes;
    int64_t in_use_bytes;
    int64_t device_free_bytes;
    struct cell cached;
    const char *cause;
    bool survived;
    struct failed_request request;
};

#define ROW(member) COLUMN_MEMBER(struct failure_row, member)

static const struct column failure_columns[] = {
    {.id = "moment", .title = "At", .unit = UNIT_TIME_NS, ROW(moment), .help = "When the request failed"},
    {.id = "request", .title = "Request", .unit = UNIT_BYTES, ROW(request_bytes), .help = "What was asked for"},
    {.id = "in_use", .title = "In use", .unit = UNIT_BYTES, ROW(in_use_bytes), .help = "Bytes in use at that moment"},
    {.id = "device_free",
     .title = "Device free",
     .unit = UNIT_BYTES,
     ROW(device_free_bytes),
     .help = "What the device had left, outside the allocator"},
    {.id = "cached", .title = "Cached", .unit = UNIT_BYTES, ROW(cached), .help = "Free in the allocator's segments"},
    {.id = "cause", .title = "Cause", .flags = COLUMN_NAME, ROW(cause), .help = "Why it failed, where the file tells"},
    {.id = "survived", .title = "Survived", ROW(survived), .help = "Whether the pool granted a later request"},
};

static const struct column_set failure_column_set = {"failed requests", failure_columns, COUNT_OF(failure_columns)};

static void add_outcome(struct report *report, const struct trace *trace, const struct memory_pool *pool,
                        const struct memory_failure *failure)
{
    const struct live_block request = {.site = pool->events[failure->event].site,
                                       .owner = pool->events[failure->event].owner};
    const struct bytes owner = live_block_owner(trace, &request, LIVE_BY_OP);
    const char *asker = owner.size ? arena_copy(report->arena, owner) : NULL;
    const bool survived = pool_went_on_after(pool, failure->event);
    const bool untimed = pool->facts.untimed;
    const char *label = pool_label(report->arena, trace, pool);
    report_add_note(report, "%s refused %s%s%s at %s%s. %s", label, format_size(failure->request_bytes).text,
                    asker ? " to " : "", asker ? asker : "", untimed ? "event " : "",
                    format_integer(failure->state.time, untimed ? UNIT_ID : UNIT_TIME_NS).text,
                    survived ? "The program went on." : "No allocation followed.")
        ->audience = FOR_PEOPLE;
    reporting_add_for_scripts(report, "pool", UNIT_TEXT, cell_text(label));
    reporting_add_for_scripts(report, "moment", untimed ? UNIT_ID : UNIT_TIME_NS, cell_integer(failure->state.time));
    reporting_add_for_scripts(report, "requested_by", UNIT_TEXT, cell_text(asker));
    reporting_add_for_scripts(report, "survived", UNIT_TEXT, cell_flag(survived));
    reporting_add_for_scripts(report, "cause", UNIT_TEXT, cell_text(failure_cause_name(failure->cause)));
    report_add_note(report, "%s", failure_reason(report->arena, failure));
    report_add_note(report, "%s", failure_advice(report->arena, trace, failure));
}

/* Scripts get each as a scalar, and people as bars to set against the request. */
static void add_sizes(struct report *report, const struct memory_failure *failure)
{
    const struct refusal *layout = failure->layout ? failure->layout : &REFUSAL_UNKNOWN;
    const int64_t *kept = layout->free_bytes;
    const struct {
        const char *id;
        const char *label;
        int64_t bytes;
        bool of_cache;
        bool says_nothing;
    } sizes[] = {
        {"request", "request", failure->request_bytes},
        {"device_free", "free on the device", failure->device_free_bytes},
        {"cached", "free in segments", failure->cached_bytes, true},
        {"other_streams", "  for other streams", kept[FREE_FOR_OTHER_STREAMS], true, !kept[FREE_FOR_OTHER_STREAMS]},
        {"other_sizes", "  for other sizes", kept[FREE_FOR_OTHER_SIZES], true, !kept[FREE_FOR_OTHER_SIZES]},
        {"other_pools", "  in other pools", kept[FREE_IN_OTHER_POOLS], true, !kept[FREE_IN_OTHER_POOLS]},
        {"largest_free_block", "largest free block", layout->largest_bytes, true},
        {"largest_usable_block", "  that it could use", layout->largest_usable_bytes, true,
         layout->largest_usable_bytes == layout->largest_bytes},
    };
    struct chart_point *points = ARENA_ARRAY(report->arena, struct chart_point, COUNT_OF(sizes));
    size_t count = 0;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        const bool estimated = failure->estimated && sizes[index].of_cache;
        reporting_add_for_scripts(report, sizes[index].id, UNIT_BYTES,
                                  cell_estimated(cell_integer(sizes[index].bytes), estimated));
        if (sizes[index].bytes != UNKNOWN && !sizes[index].says_nothing) {
            points[count++] = (struct chart_point){
                .y = (double)sizes[index].bytes,
                .label = arena_format(report->arena, "%s%s", sizes[index].label, estimated ? " (about)" : ""),
                .marked = index == 0};
        }
    }
    const struct chart chart = {.id = "free",
                                .title = "The request, and what was free",
                                .kind = CHART_BARS,
                                .y_unit = UNIT_BYTES,
                                .series = reporting_series(report->arena, points, count),
                                .series_count = 1};
    report_add_chart(report, &chart)->audience = FOR_PEOPLE;
}

/* `group_by` is as for live_grouping_named. */
static struct report *failure_report(struct arena *arena, const struct scope *scope, struct failed_request request,
                                     const char *group_by)
{
    const struct trace *trace = scope->trace;
    const struct memory_pool *pool = &trace->pools[request.pool];
    const struct memory_failure failure = memory_failure_at(trace, pool, request.event);
    struct report *report = report_create(arena, "Out of memory");
    add_outcome(report, trace, pool, &failure);
    add_sizes(report, &failure);
    reporting_add(report, "in_use", "In use", UNIT_BYTES, cell_integer(failure.state.in_use_bytes));
    reporting_add(report, "reserved", "Reserved", UNIT_BYTES, cell_integer(failure.state.reserved_bytes));
    reporting_add(report, "fragmentation", "Fragmentation", UNIT_PERCENT,
                  cell_estimated(cell_real(failure.fragmentation), failure.estimated));
    reporting_add_for_scripts(report, "capacity", UNIT_BYTES, cell_integer(failure.state.capacity_bytes));
    reporting_add_for_scripts(report, "expandable_segments", UNIT_TEXT,
                              failure.layout ? cell_flag(failure.layout->expandable) : cell_unknown());
    struct table holders = live_table(live_groups_after(arena, scope, request.pool, request.event, &failure.state,
                                                        live_grouping_named(trace, group_by), NULL));
    reporting_change_column(arena, &holders, "name")->title = "Held at that moment by";
    report_add_table(report, &holders);
    return report;
}

static struct report *open_failure(const struct table *table, size_t row, struct arena *arena)
{
    return failure_report(arena, table->context, TABLE_ROW(table, struct failure_row, row)->request, NULL);
}

static struct place failure_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct failed_request request = TABLE_ROW(table, struct failure_row, row)->request;
    return pool_place(((const struct scope *)table->context)->trace, request.pool, request.event);
}

static void add_failures(struct report *report, const struct scope *scope, uint32_t index)
{
    const struct memory_pool *pool = &scope->trace->pools[index];
    const struct event_span span = pool_events_in(pool, scope->range);
    VECTOR(struct failure_row) rows = {0};
    for (uint32_t event = (uint32_t)span.first; event < span.end; event++) {
        job_check_every(event);
        if (pool->events[event].action == MEMORY_OUT_OF_MEMORY) {
            const struct memory_failure failure = memory_failure_at(scope->trace, pool, event);
            const struct failure_row row = {pool->facts.untimed ? UNKNOWN : failure.state.time,
                                            failure.request_bytes,
                                            failure.state.in_use_bytes,
                                            failure.device_free_bytes,
                                            cell_estimated(cell_integer(failure.cached_bytes), failure.estimated),
                                            failure_cause_name(failure.cause),
                                            pool_went_on_after(pool, event),
                                            {index, event}};
            VECTOR_PUSH(report->arena, &rows, row);
        }
    }
    const struct table table = {.id = "failures",
                                .title = "All failed requests",
                                TABLE_OF(failure_columns, rows.items, rows.count),
                                .context = scope,
                                .names_filtered = true,
                                .place = failure_place,
                                .open = open_failure};
    report_add_table(report, &table)->audience = rows.count > 1 ? FOR_ALL : FOR_SCRIPTS;
}

static struct report *run_out_of_memory(struct arena *arena, const struct scope *scope,
                                        const struct analysis_options *options)
{
    struct failed_request request = scope_failed_request(scope);
    request.pool = options->has_subject ? pool_choose(scope, options) : request.pool;
    if (request.pool != NO_INDEX) {
        const struct time_range until = {RANGE_ALL.start, min_i64(options->moment, RANGE_ALL.end - 1) + 1};
        request.event = pool_last_failure_in(&scope->trace->pools[request.pool],
                                             options->has_moment ? range_intersect(scope->range, until) : scope->range);
    }
    if (request.pool == NO_INDEX || request.event == NO_INDEX) {
        struct report *report = report_create(arena, "Out of memory");
        reporting_add_empty_table(report, &live_memory_column_set,
                                  trace_has_failed_request(scope->trace)
                                      ? "No request failed in the chosen pool and time."
                                      : "No allocator recorded a request that failed.");
        return report;
    }
    struct report *report = failure_report(arena, scope, request, options->group_by);
    add_failures(report, scope, request.pool);
    return report;
}

static const char *const *failure_groupings(const struct trace *trace)
{
    return live_memory_analysis.groupings(trace);
}

const struct analysis out_of_memory_analysis = {
    .run = run_out_of_memory, .groupings = failure_groupings, .column_sets = COLUMN_SETS(&failure_column_set)};
