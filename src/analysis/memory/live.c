/* One pool: its curve, and what is live at a moment. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "store/index.h"

struct pool_memo {
    struct arena *arena;
    const struct memory_pool *pool; /* NULL until the rest is filled in */
    enum live_grouping grouping;
    struct pool_history history;
    struct chart chart;
    struct live_checkpoints checkpoints;
};

struct pool_memo *pool_memo_create(struct arena *arena)
{
    struct pool_memo *memo = ARENA_NEW(arena, struct pool_memo);
    memo->arena = arena_create(arena);
    return memo;
}

void pool_memo_forget(struct pool_memo *memo)
{
    arena_clear(memo->arena);
    *memo = (struct pool_memo){.arena = memo->arena, .checkpoints = {.arena = memo->arena}};
}

static void recall_pool(struct pool_memo *memo, const struct scope *scope, const struct memory_pool *pool,
                        enum live_grouping grouping)
{
    if (memo->pool != pool || memo->grouping != grouping) {
        pool_memo_forget(memo);
        memo->history = pool_history_in(scope, pool);
        if (pool->event_count > 0) {
            memo->chart = pool_levels_chart(memo->arena, scope, pool, grouping);
        }
        memo->grouping = grouping;
        memo->pool = pool;
    }
}

static void *copy_of(struct arena *arena, const void *items, size_t count, size_t size)
{
    return memcpy(arena_resize(arena, NULL, count, size), items, count * size);
}

/* A report may outlast the memo. */
static struct chart copy_of_chart(struct arena *arena, struct chart chart)
{
    struct chart_series *series = ARENA_ARRAY(arena, struct chart_series, chart.series_count);
    for (size_t index = 0; index < chart.series_count; index++) {
        series[index] = chart.series[index];
        struct chart_point *points = copy_of(arena, series[index].points, series[index].count, sizeof(*points));
        for (size_t point = 0; point < series[index].count && points[point].bands; point++) {
            points[point].bands = copy_of(arena, points[point].bands, chart.band_count, sizeof(double));
        }
        series[index].points = points;
    }
    struct chart_band *bands = ARENA_ARRAY(arena, struct chart_band, chart.band_count);
    for (size_t band = 0; band < chart.band_count; band++) {
        bands[band] = (struct chart_band){arena_copy(arena, bytes_of(chart.bands[band].name)), chart.bands[band].look};
    }
    chart.bands = bands;
    chart.series = series;
    chart.title = arena_copy(arena, bytes_of(chart.title));
    return chart;
}

static const char *const *live_groupings(const struct trace *trace)
{
    return &live_memory_groupings[live_default_grouping(trace)];
}

/* Many events can share the peak's time, and asking for that time means the peak. */
static uint32_t event_of_moment(const struct trace *trace, const struct memory_pool *pool, uint32_t peak,
                                int64_t moment)
{
    if (pool->event_count == 0 || pool_state_at(trace, pool, peak).time == moment) {
        return peak;
    }
    return counter_sample_at(pool->levels, moment);
}

static void add_state(struct report *report, const struct pool_state *state, enum unit time_unit, bool at_peak)
{
    const bool has_stack = state->stack_bytes > 0;
    reporting_add(report, "moment", at_peak ? "Peak at" : "At", time_unit, cell_integer(state->time));
    reporting_add(report, "in_use", "In use", UNIT_BYTES, cell_integer(state->in_use_bytes));
    reporting_add(report, "heap", "Heap", UNIT_BYTES, cell_integer(state->heap_bytes))->audience =
        has_stack ? FOR_ALL : FOR_SCRIPTS;
    reporting_add(report, "stack", "Stack", UNIT_BYTES, cell_integer(state->stack_bytes))->audience =
        has_stack ? FOR_ALL : FOR_SCRIPTS;
    reporting_add(report, "reserved", "Reserved", UNIT_BYTES, cell_integer(state->reserved_bytes));
    /* At the peak it is the headroom. */
    reporting_add(report, "free", "Free", UNIT_BYTES, cell_integer(state->free_bytes))->audience =
        at_peak || state->free_bytes == UNKNOWN ? FOR_SCRIPTS : FOR_ALL;
    reporting_add(report, "fragmentation", "Fragmentation", UNIT_PERCENT, cell_real(state->fragmentation));
}

static void add_peak(struct report *report, const struct pool_state *peak, enum unit time_unit, bool at_peak)
{
    const bool bounded = peak->capacity_bytes != UNKNOWN && peak->in_use_bytes != UNKNOWN;
    reporting_add(report, "peak", "Peak", UNIT_BYTES, cell_integer(peak->in_use_bytes))->audience =
        at_peak ? FOR_SCRIPTS : FOR_ALL;
    reporting_add_for_scripts(report, "peak_moment", time_unit, cell_integer(peak->time));
    reporting_add(report, "capacity", "Capacity", UNIT_BYTES, cell_integer(peak->capacity_bytes));
    reporting_add(report, "headroom", "Headroom", UNIT_BYTES,
                  cell_integer(bounded ? saturating_subtract(peak->capacity_bytes, peak->in_use_bytes) : UNKNOWN))
        ->audience = bounded && at_peak ? FOR_ALL : FOR_SCRIPTS;
}

static struct report *run_live(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const uint32_t index = pool_choose(scope, options);
    if (index == NO_INDEX) {
        struct report *report = report_create(arena, "Memory over time");
        reporting_add_empty_table(
            report, &live_memory_column_set,
            trace->pool_count ? "No memory pool passes the filter."
            : trace->module_count
                ? "No allocations were recorded, but the file has the compiler's plans: see the static view."
                : memory_not_recorded);
        return report;
    }
    const struct memory_pool *pool = &trace->pools[index];
    const uint32_t peak = pool_peak_event(scope, pool);
    const uint32_t event = options->has_moment ? event_of_moment(trace, pool, peak, options->moment) : peak;
    const struct pool_state peak_state = pool_state_at(trace, pool, peak);
    struct pool_memo *memo = options->pool_memo ? options->pool_memo : pool_memo_create(arena);
    const enum live_grouping grouping = live_grouping_named(trace, options->group_by);
    recall_pool(memo, scope, pool, grouping);
    const enum unit time_unit = pool->facts.untimed ? UNIT_ID : UNIT_TIME_NS;
    struct pool_state state = pool_state_at(trace, pool, event);
    state.time = options->has_moment ? options->moment : state.time;

    struct report *report = report_create(arena, pool_label(arena, trace, pool));
    reporting_add_for_scripts(report, "subject", UNIT_ID, cell_integer(index));
    add_state(report, &state, time_unit, event == peak);
    add_peak(report, &peak_state, time_unit, event == peak);
    pool_add_warnings(report, scope, pool, &memo->history);
    if (pool->event_count > 0) {
        const struct chart chart = copy_of_chart(arena, memo->chart);
        report_add_chart(report, &chart);
    }
    const struct table table =
        live_table(live_groups_after(arena, scope, index, event, &state, grouping, &memo->checkpoints));
    report_add_table(report, &table);
    return report;
}

const struct analysis live_memory_analysis = {
    .run = run_live, .groupings = live_groupings, .column_sets = COLUMN_SETS(&live_memory_column_set)};
