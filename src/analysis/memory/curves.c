/* Memory over time and over program order, thinned to what a chart can show. */
#include "analysis/memory/memory.h"
#include "measure/memory_owners.h"
#include "store/index.h"

/* Each gives two points: its highest, and its last, which holds until the next. */
enum { STRETCHES = 8192 };

static void keep(struct arena *arena, index_vector *kept, uint32_t index)
{
    if (index != NO_INDEX && (kept->count == 0 || index > VECTOR_LAST(kept))) {
        VECTOR_PUSH(arena, kept, index);
    }
}

static index_vector thin_events(struct arena *arena, const struct scope *scope, const struct memory_pool *pool)
{
    const struct event_span span = pool_events_in(pool, scope->range);
    const uint32_t peak = pool_peak_event(scope, pool);
    index_vector kept = {0};
    keep(arena, &kept, span.first > 0 ? (uint32_t)span.first - 1 : NO_INDEX);
    if (span.end - span.first <= 2 * STRETCHES) {
        for (size_t event = span.first; event < span.end; event++) {
            keep(arena, &kept, (uint32_t)event);
        }
        return kept;
    }
    const int64_t *times = pool->levels->times;
    const int64_t width = (times[span.end - 1] - times[span.first]) / STRETCHES + 1;
    keep(arena, &kept, (uint32_t)span.first);
    for (int64_t start = times[span.first]; start <= times[span.end - 1]; start += width) {
        const struct time_range stretch = {start, min_i64(start + width, times[span.end - 1] + 1)};
        const bool holds_peak = peak != NO_INDEX && times[peak] >= stretch.start && times[peak] < stretch.end;
        keep(arena, &kept, holds_peak ? peak : counter_highest_in(pool->levels, stretch));
        keep(arena, &kept, counter_sample_at(pool->levels, stretch.end - 1));
    }
    return kept;
}

/* One member of struct pool_state at each of the events. */
static struct chart_series series_of(struct arena *arena, const struct scope *scope, const struct memory_pool *pool,
                                     const index_vector *events, const char *name, size_t member)
{
    const uint32_t peak = pool_peak_event(scope, pool);
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, events->count);
    size_t count = 0;
    for (size_t index = 0; index < events->count; index++) {
        const struct pool_state state = pool_state_at(scope->trace, pool, events->items[index]);
        int64_t bytes;
        memcpy(&bytes, (const char *)&state + member, sizeof(bytes));
        if (bytes != UNKNOWN) {
            points[count++] = (struct chart_point){
                .x = (double)(pool->facts.untimed ? state.time : max_i64(state.time, scope->range.start)),
                .y = (double)bytes,
                .marked = events->items[index] == peak && member == offsetof(struct pool_state, in_use_bytes),
            };
        }
    }
    return (struct chart_series){name, points, count};
}

struct chart_series memory_pool_curve(struct arena *arena, const struct scope *scope, const struct memory_pool *pool)
{
    const index_vector events = thin_events(arena, scope, pool);
    return series_of(arena, scope, pool, &events, "in use", offsetof(struct pool_state, in_use_bytes));
}

static bool rises_above_zero(const struct chart_series *series)
{
    for (size_t index = 0; index < series->count; index++) {
        if (series->points[index].y > 0) {
            return true;
        }
    }
    return false;
}

/* Splits the chart's first series, which has a point for each of the events, among the owners. */
static void add_bands(struct arena *arena, struct chart *chart, struct chart_series *in_use,
                      struct memory_owners owners)
{
    struct chart_band *bands = ARENA_ARRAY(arena, struct chart_band, owners.count);
    for (size_t band = 0, named = 0; band < owners.count; band++) {
        const enum owner_kind kind = owners.items[band].kind;
        bands[band] = (struct chart_band){owners.items[band].name, kind == OWNER_NAMED    ? BAND_FIRST_NAMED + named++
                                                                   : kind == OWNER_OTHERS ? BAND_OTHERS
                                                                                          : BAND_UNKNOWN};
    }
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, in_use->count);
    double *parts = ARENA_ARRAY(arena, double, in_use->count *owners.count);
    for (size_t index = 0; index < in_use->count; index++) {
        points[index] = in_use->points[index];
        points[index].bands = owners.count > 0 ? parts : NULL;
        for (size_t band = 0; band < owners.count; band++) {
            *parts++ = (double)owners.items[band].bytes[index];
        }
    }
    in_use->points = points;
    chart->bands = bands;
    chart->band_count = owners.count;
}

struct chart pool_levels_chart(struct arena *arena, const struct scope *scope, const struct memory_pool *pool,
                               enum live_grouping grouping)
{
    const index_vector events = thin_events(arena, scope, pool);
    const struct pool_state peak = pool_peak_state(scope, pool);
    struct chart_series *series = ARENA_ARRAY(arena, struct chart_series, 2);
    series[0] = series_of(arena, scope, pool, &events, "in use", offsetof(struct pool_state, in_use_bytes));
    series[1] = series_of(arena, scope, pool, &events, "reserved", offsetof(struct pool_state, reserved_bytes));
    if (!rises_above_zero(&series[1])) {
        series[1] = series_of(arena, scope, pool, &events, "of which stack", offsetof(struct pool_state, stack_bytes));
    }
    struct chart chart = {
        .id = "levels",
        .title = arena_format(arena, "In use: %s", pool_label(arena, scope->trace, pool)),
        .caption = pool->facts.relative  ? "counted from the start of the recording"
                   : pool->facts.untimed ? "by event, as the file has no times"
                                         : NULL,
        .kind = CHART_LEVELS,
        .x_unit = pool->facts.untimed ? UNIT_ID : UNIT_TIME_NS,
        .y_unit = UNIT_BYTES,
        .series = series,
        .series_count = rises_above_zero(&series[1]) ? 2 : 1,
        .ceiling = memory_chart_ceiling(peak.in_use_bytes, peak.capacity_bytes),
    };
    if (events.count > 0 && series[0].count == events.count) {
        add_bands(arena, &chart, &series[0], memory_owners_at(arena, scope->trace, pool, &events, grouping));
    }
    return chart;
}

struct chart_series memory_plan_curve(struct arena *arena, const struct hlo_memory_plan *plan)
{
    const size_t width = plan->position_count <= 2 * STRETCHES ? 1 : plan->position_count / STRETCHES + 1;
    index_vector kept = {0};
    for (size_t start = 0; start < plan->position_count; start += width) {
        const size_t end = min_size(start + width, plan->position_count);
        size_t highest = start;
        for (size_t position = start; position < end; position++) {
            highest = plan->in_use_bytes[position] > plan->in_use_bytes[highest] ? position : highest;
        }
        keep(arena, &kept, (uint32_t)highest);
        keep(arena, &kept, (uint32_t)end - 1);
    }
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, kept.count);
    for (size_t index = 0; index < kept.count; index++) {
        const size_t position = kept.items[index];
        points[index] = (struct chart_point){.x = (double)position,
                                             .y = (double)plan->in_use_bytes[position],
                                             .marked = position == plan->peak_position};
    }
    return (struct chart_series){"in use", points, kept.count};
}
