#include "analysis/memory/memory.h"
#include "analysis/reporting.h"

const char memory_not_recorded[] =
    "No allocations were recorded. In PyTorch, profile with profile_memory=True or dump a memory snapshot; with nsys, "
    "add --cuda-memory-usage=true; for XLA on a GPU or TPU, open the .xplane.pb rather than the JSON.";

uint32_t pool_choose(const struct scope *scope, const struct analysis_options *options)
{
    if (options->has_subject) {
        return options->subject < scope->trace->pool_count ? options->subject : NO_INDEX;
    }
    const uint32_t on_device = pool_fullest(scope, true).pool;
    return on_device == NO_INDEX ? pool_fullest(scope, false).pool : on_device;
}

const char *pool_label(struct arena *arena, const struct trace *trace, const struct memory_pool *pool)
{
    const char *name = trace_text(trace, pool->facts.name);
    if (trace->rank_count > 1) {
        return arena_format(arena, "rank %s %s", format_integer(trace->ranks[pool->rank].number, UNIT_ID).text, name);
    }
    return name;
}

struct place pool_place(const struct trace *trace, uint32_t pool, uint32_t event)
{
    const struct memory_pool *its = &trace->pools[pool];
    if (its->facts.untimed || its->event_count == 0) {
        return place_none();
    }
    const int64_t time = its->levels->times[event == NO_INDEX ? 0 : event];
    struct place place = place_of_range(trace, (struct time_range){time, time});
    place.slice = event == NO_INDEX ? NO_INDEX : its->events[event].owner;
    place.pool = pool;
    return place;
}

void pool_add_warnings(struct report *report, const struct scope *scope, const struct memory_pool *pool,
                       const struct pool_history *history)
{
    const struct pool_state peak = pool_peak_state(scope, pool);
    const char *label = pool_label(report->arena, scope->trace, pool);
    const double full = percent_of(peak.in_use_bytes, peak.capacity_bytes);
    if (history->failures > 0) {
        const uint32_t event = pool_last_failure_in(pool, scope->range);
        const struct pool_state then = pool_state_at(scope->trace, pool, event);
        report_add_note(report, "Out of memory: %s in %s%s at %s%s, for %s with %s in use. The oom view says why.",
                        reporting_counted(report->arena, history->failures, "failed request"), label,
                        history->failures > 1 ? ", the last" : "", pool->facts.untimed ? "event " : "",
                        format_integer(then.time, pool->facts.untimed ? UNIT_ID : UNIT_TIME_NS).text,
                        format_size(pool->events[event].bytes).text, format_size(then.in_use_bytes).text);
    } else if (full >= NEARLY_FULL_PERCENT) {
        report_add_note(report, "Near exhaustion: %s is %s full at its peak, with %s to spare.", label,
                        format_percent(full).text,
                        format_size(saturating_subtract(peak.capacity_bytes, peak.in_use_bytes)).text);
    }
}
