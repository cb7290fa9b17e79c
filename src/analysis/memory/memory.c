/* Every pool and plan with its peak, and what is live at the highest. */
#include "analysis/memory/memory.h"

#include "analysis/reporting.h"

struct memory_row {
    const char *name;
    const char *kind;
    const char *space;
    const char *program_id;
    int64_t peak_bytes;
    int64_t peak_time;
    int64_t capacity_bytes;
    double full;
    int64_t headroom_bytes;
    int64_t peak_heap_bytes;
    int64_t peak_stack_bytes;
    int64_t peak_reserved_bytes;
    int64_t lifetime_peak_bytes;
    double fragmentation;
    int64_t allocations;
    int64_t frees;
    int64_t failures;
    int64_t argument_bytes;
    int64_t output_bytes;
    int64_t temporary_bytes;
    int64_t padding_bytes;
    bool relative;

    bool is_pool;
    uint32_t subject;
};

#define ROW(member) COLUMN_MEMBER(struct memory_row, member)

static const struct column memory_columns[] = {
    {.id = "name",
     .title = "Pool or program",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "An allocator's pool, or a compiled program in one memory space"},
    {.id = "kind",
     .title = "Kind",
     .flags = COLUMN_CATEGORY,
     ROW(kind),
     .help = "Dynamic is what an allocator did; static is what a compiler planned"},
    {.id = "space",
     .title = "Space",
     .priority = 8,
     ROW(space),
     .help = "Device or host for a pool; HBM, VMEM or host for a plan"},
    {.id = "peak",
     .title = "Peak",
     .unit = UNIT_BYTES,
     ROW(peak_bytes),
     .help = "The most bytes in use, stack included"},
    {.id = "peak_time",
     .title = "At",
     .unit = UNIT_TIME_NS,
     .priority = 4,
     ROW(peak_time),
     .help = "When the peak was reached"},
    {.id = "capacity",
     .title = "Capacity",
     .unit = UNIT_BYTES,
     .priority = 2,
     ROW(capacity_bytes),
     .help = "What the pool or the device can hold"},
    {.id = "full", .title = "Full", .unit = UNIT_PERCENT, .priority = 1, ROW(full), .help = "Peak over capacity"},
    {.id = "headroom",
     .title = "Headroom",
     .unit = UNIT_BYTES,
     .priority = 3,
     ROW(headroom_bytes),
     .help = "Capacity less peak"},
    {.id = "peak_heap",
     .title = "Peak heap",
     .unit = UNIT_BYTES,
     .priority = 5,
     ROW(peak_heap_bytes),
     .help = "The most bytes in allocated blocks"},
    {.id = "peak_stack",
     .title = "Peak stack",
     .unit = UNIT_BYTES,
     .priority = 5,
     ROW(peak_stack_bytes),
     .help = "The most scratch space reserved for running programs"},
    {.id = "peak_reserved",
     .title = "Reserved",
     .unit = UNIT_BYTES,
     .priority = 5,
     ROW(peak_reserved_bytes),
     .help = "The most that a caching allocator held, in use or not"},
    {.id = "lifetime_peak",
     .title = "Lifetime",
     .unit = UNIT_BYTES,
     .priority = 10,
     ROW(lifetime_peak_bytes),
     .help = "The heap's peak since the process began"},
    {.id = "fragmentation",
     .title = "Fragm.",
     .unit = UNIT_PERCENT,
     .priority = 9,
     ROW(fragmentation),
     .help = "Fragmentation at the peak"},
    {.id = "allocations",
     .title = "Allocs",
     .unit = UNIT_COUNT,
     .priority = 9,
     ROW(allocations),
     .help = "Allocations recorded"},
    {.id = "frees", .title = "Frees", .unit = UNIT_COUNT, .priority = 11, ROW(frees), .help = "Frees recorded"},
    {.id = "failures",
     .title = "OOM",
     .unit = UNIT_COUNT,
     .priority = 11,
     ROW(failures),
     .help = "Requests that failed for lack of memory"},
    {.id = "arguments",
     .title = "Arguments",
     .unit = UNIT_BYTES,
     .priority = 6,
     ROW(argument_bytes),
     .help = "A plan's parameters"},
    {.id = "outputs",
     .title = "New outputs",
     .unit = UNIT_BYTES,
     .priority = 6,
     ROW(output_bytes),
     .help = "A plan's results that do not reuse a parameter"},
    {.id = "temporaries",
     .title = "Temporaries",
     .unit = UNIT_BYTES,
     .priority = 6,
     ROW(temporary_bytes),
     .help = "A plan's temporary buffers at its peak"},
    {.id = "padding",
     .title = "Padding",
     .unit = UNIT_BYTES,
     .priority = 7,
     ROW(padding_bytes),
     .help = "Padding in the buffers that are live at a plan's peak"},
    {.id = "program_id", .title = "Program id", .priority = 12, ROW(program_id), .help = "The id of a plan's program"},
    {.id = "relative",
     .title = "Relative",
     .flags = COLUMN_HIDDEN,
     ROW(relative),
     .help = "Whether the peak counts only from the start of the recording"},
};

static const struct column_set memory_column_set = {"memory", memory_columns, COUNT_OF(memory_columns)};

static struct memory_row row_of_peak(const char *name, int64_t peak, int64_t capacity)
{
    return (struct memory_row){
        .name = name,
        .peak_bytes = peak,
        .peak_time = UNKNOWN,
        .capacity_bytes = capacity,
        .full = percent_of(peak, capacity),
        .headroom_bytes = capacity == UNKNOWN || peak == UNKNOWN ? UNKNOWN : saturating_subtract(capacity, peak),
        .peak_heap_bytes = UNKNOWN,
        .peak_stack_bytes = UNKNOWN,
        .peak_reserved_bytes = UNKNOWN,
        .lifetime_peak_bytes = UNKNOWN,
        .allocations = UNKNOWN,
        .frees = UNKNOWN,
        .failures = UNKNOWN,
        .argument_bytes = UNKNOWN,
        .output_bytes = UNKNOWN,
        .temporary_bytes = UNKNOWN,
        .padding_bytes = UNKNOWN,
    };
}

static struct memory_row row_of_pool(struct arena *arena, const struct scope *scope, uint32_t index,
                                     const struct pool_history *history)
{
    const struct memory_pool *pool = &scope->trace->pools[index];
    const struct pool_state peak = pool_peak_state(scope, pool);
    struct memory_row row = row_of_peak(pool_label(arena, scope->trace, pool), peak.in_use_bytes, peak.capacity_bytes);
    row.kind = "dynamic";
    row.space = pool->facts.on_device ? "device" : "host";
    row.peak_time =
        pool->facts.untimed ? UNKNOWN : max_i64(peak.time, peak.time == UNKNOWN ? UNKNOWN : scope->range.start);
    row.peak_heap_bytes = history->peak_heap_bytes;
    row.peak_stack_bytes = history->peak_stack_bytes;
    row.peak_reserved_bytes = history->peak_reserved_bytes;
    row.lifetime_peak_bytes = pool->facts.lifetime_peak_bytes;
    row.fragmentation = peak.fragmentation;
    row.allocations = history->allocations;
    row.frees = history->frees;
    row.failures = history->failures;
    row.relative = pool->facts.relative;
    row.is_pool = true;
    row.subject = index;
    return row;
}

static struct memory_row row_of_plan(struct arena *arena, const struct trace *trace, struct module_plans plans,
                                     uint32_t index)
{
    const struct hlo_memory_plan *plan = plans.items[index].plan;
    struct memory_row row =
        row_of_peak(plan_label(arena, trace, &plans.items[index]), plan->peak_bytes, plan_capacity(trace, plan));
    row.kind = "static";
    row.space = plan->space_name;
    row.program_id = trace_known_text(trace, trace->modules[plans.items[index].module].program);
    row.fragmentation = 100 * plan->fragmentation;
    row.failures = plan->failure.kind == FAILURE_NONE ? UNKNOWN : 1;
    row.argument_bytes = plan->role_bytes[BUFFER_PARAMETER];
    row.output_bytes = plan->role_bytes[BUFFER_OUTPUT];
    row.temporary_bytes = plan->role_bytes[BUFFER_TEMPORARY];
    row.padding_bytes = plan_padding(plan, plan->peak_position);
    row.subject = index;
    return row;
}

static struct row_look memory_look(const struct table *table, size_t row)
{
    const struct memory_row *memory = TABLE_ROW(table, struct memory_row, row);
    return (struct row_look){.tone =
                                 memory->failures > 0 || memory->full >= NEARLY_FULL_PERCENT ? TONE_BAD : TONE_PLAIN};
}

static struct place memory_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct scope *scope = table->context;
    const struct memory_row *memory = TABLE_ROW(table, struct memory_row, row);
    if (!memory->is_pool) {
        return place_none();
    }
    return pool_place(scope->trace, memory->subject, pool_peak_event(scope, &scope->trace->pools[memory->subject]));
}

static struct report *open_memory(const struct table *table, size_t row, struct arena *arena)
{
    const struct memory_row *memory = TABLE_ROW(table, struct memory_row, row);
    const struct analysis_options options = {.has_subject = true, .subject = memory->subject};
    return (memory->is_pool ? &live_memory_analysis : &static_memory_analysis)->run(arena, table->context, &options);
}

/* Of a program that did not fit, else of a request that failed. */
static void add_shortage(struct report *report, const struct scope *scope, struct failed_request request)
{
    const struct trace *trace = scope->trace;
    const struct module_plan *failed = measure_failed_plan(trace);
    struct cell needed = cell_integer(failed ? failed->plan->failure.needed_bytes : UNKNOWN);
    struct cell available = cell_integer(failed ? failed->plan->failure.available_bytes : UNKNOWN);
    if (!failed && request.pool != NO_INDEX) {
        const struct memory_failure failure = memory_failure_at(trace, &trace->pools[request.pool], request.event);
        needed = cell_integer(failure.request_bytes);
        available = cell_estimated(cell_integer(failure.free_bytes), failure.estimated);
    }
    reporting_add_for_scripts(report, "needed", UNIT_BYTES, needed);
    reporting_add_for_scripts(report, "available", UNIT_BYTES, available);
}

static struct report *run_memory(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    struct report *report = report_create(arena, "Memory");
    const struct module_plans plans = measure_memory_plans(trace);
    struct memory_row *rows = ARENA_ARRAY(arena, struct memory_row, trace->pool_count + plans.count);
    const uint32_t featured = pool_choose(scope, &(struct analysis_options){0});
    const struct analysis_options inner = {.group_by = options->group_by};
    const struct failed_request failed = scope_failed_request(scope);
    const bool ends_in_failure =
        failed.pool != NO_INDEX && !pool_went_on_after(&trace->pools[failed.pool], failed.event);
    if (ends_in_failure) {
        report_add_report(report, "out_of_memory", out_of_memory_analysis.run(arena, scope, &inner));
    }
    size_t count = 0;
    for (uint32_t pool = 0; pool < trace->pool_count; pool++) {
        if (scope_has_pool(scope, &trace->pools[pool])) {
            const struct pool_history history = pool_history_in(scope, &trace->pools[pool]);
            rows[count++] = row_of_pool(arena, scope, pool, &history);
            /* The featured pool has its warnings beside its curve. */
            if (pool != featured) {
                pool_add_warnings(report, scope, &trace->pools[pool], &history);
            }
        }
    }
    for (uint32_t plan = 0; plan < plans.count; plan++) {
        rows[count++] = row_of_plan(arena, trace, plans, plan);
        if (plans.items[plan].loss) {
            report_add_note(report, "%s: %s.", rows[count - 1].name, plans.items[plan].loss);
        }
    }
    add_shortage(report, scope, failed);
    report_add_table(report,
                     &(struct table){
                         .id = "rows",
                         .title = ends_in_failure ? "Pools and programs" : NULL,
                         TABLE_OF(memory_columns, rows, count),
                         .context = scope,
                         .empty_reason = trace->pool_count ? "No memory pool passes the filter." : memory_not_recorded,
                         .look = memory_look,
                         .place = memory_place,
                         .open = open_memory,
                     });
    if (failed.pool != NO_INDEX && !ends_in_failure) {
        report_add_report(report, "out_of_memory", out_of_memory_analysis.run(arena, scope, &inner));
    }
    if (count > 0) {
        const struct analysis *analysis = featured == NO_INDEX ? &static_memory_analysis : &live_memory_analysis;
        report_add_report(report, "peak", analysis->run(arena, scope, &inner));
    }
    if (featured != NO_INDEX && trace->pools[featured].segment_count > 0) {
        report_add_report(report, "segments", segments_analysis.run(arena, scope, &inner));
    }
    return report;
}

static const char *const *memory_groupings(const struct trace *trace)
{
    return (trace->pool_count > 0 ? &live_memory_analysis : &static_memory_analysis)->groupings(trace);
}

const struct analysis memory_analysis = {
    .run = run_memory, .groupings = memory_groupings, .column_sets = COLUMN_SETS(&memory_column_set)};
