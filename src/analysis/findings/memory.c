/* Memory that is about to run out. */
#include "analysis/findings/check_context.h"
#include "analysis/memory/pools.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "store/index.h"

enum {
    FEWEST_RISES = 3,
    LEAST_GROWTH_BYTES = 1 << 20,
    LEAST_GROWTH_PERCENT = 1,
};

/* A moment without a slice, so that Enter lists what is live then. */
static struct place place_in_pool(const struct trace *trace, uint32_t pool, uint32_t event)
{
    const int64_t time = event == NO_INDEX ? 0 : trace->pools[pool].levels->times[event];
    struct place place = place_of_range(trace, (struct time_range){time, time});
    place.pool = pool;
    return place;
}

/* True when it has reported. */
static bool check_failures(struct check_context *check, uint32_t index)
{
    const struct memory_pool *pool = &check->trace->pools[index];
    const struct pool_history history = pool_history_in(check->scope, pool);
    const int64_t count = history.failures;
    const uint32_t first = history.first_failure;
    if (count > 0) {
        finding_report(check,
                       &(struct finding){
                           .code = "out_of_memory",
                           .title = arena_format(check->arena, "%s ran out of memory",
                                                 finding_name(check, trace_text(check->trace, pool->facts.name))),
                           .evidence = arena_format(check->arena, "%s failed; the first asked for %s with %s in use.",
                                                    reporting_counted(check->arena, count, "request"),
                                                    format_size(pool->events[first].bytes).text,
                                                    format_quantity(pool->levels->values[first], UNIT_BYTES).text),
                           .advice = "See what is live there; use a smaller batch, checkpointing or sharding.",
                           .impact_ns = UNKNOWN,
                           .severity = SEVERITY_HIGH,
                           .place = place_in_pool(check->trace, index, first),
                       });
    }
    return count > 0;
}

void check_memory_capacity(struct check_context *check)
{
    const struct trace *trace = check->trace;
    uint32_t fullest = NO_INDEX;
    double highest = NEARLY_FULL_PERCENT;
    for (uint32_t index = 0; index < trace->pool_count; index++) {
        if (!scope_has_pool(check->scope, &trace->pools[index])) {
            continue;
        }
        if (check_failures(check, index)) {
            return;
        }
        const struct pool_state peak = pool_peak_state(check->scope, &trace->pools[index]);
        const double percent = percent_of(peak.in_use_bytes, peak.capacity_bytes);
        if (percent >= highest && trace->pools[index].facts.on_device) {
            highest = percent;
            fullest = index;
        }
    }
    /* A server takes nearly all of it for its cache on purpose. */
    if (fullest == NO_INDEX || check->setup & SERVES) {
        return;
    }
    const struct memory_pool *pool = &trace->pools[fullest];
    const struct pool_state peak = pool_peak_state(check->scope, pool);
    finding_report(check,
                   &(struct finding){
                       .code = "memory_near_capacity",
                       .title = arena_format(check->arena, "Device memory peaks at %s of its capacity",
                                             format_percent(highest).text),
                       .evidence = arena_format(check->arena, "%s of %s in %s.", format_size(peak.in_use_bytes).text,
                                                format_size(peak.capacity_bytes).text,
                                                finding_name(check, trace_text(trace, pool->facts.name))),
                       .advice = "See what holds the peak; a little more would fail or make the allocator retry.",
                       .impact_ns = UNKNOWN,
                       .severity = SEVERITY_MEDIUM,
                       .place = place_in_pool(trace, fullest, pool_peak_event(check->scope, pool)),
                   });
}

struct growth {
    uint32_t pool;
    int64_t rises;
    double from_bytes;
    double to_bytes;
    uint32_t last_event;
};

/* From the end of one step to the end of the next, so the first step may allocate what it keeps. */
static struct growth growth_of(const struct check_context *check, uint32_t index)
{
    const struct memory_pool *pool = &check->trace->pools[index];
    struct growth growth = {.pool = index, .rises = -1};
    for (size_t position = 0; position < check->steps->list.count; position++) {
        const struct step_time *time = &check->steps->list.items[position];
        if (time->step->rank != pool->rank || time->window->cut) {
            continue;
        }
        const int64_t end = range_length(time->step->host) > 0 ? time->step->host.end : time->step->device.end;
        const uint32_t event = counter_sample_at(pool->levels, end);
        if (event == NO_INDEX || (growth.rises >= 0 && pool->levels->values[event] <= growth.to_bytes)) {
            return (struct growth){0};
        }
        growth.to_bytes = pool->levels->values[event];
        growth.from_bytes = ++growth.rises == 0 ? growth.to_bytes : growth.from_bytes;
        growth.last_event = event;
    }
    return growth;
}

void check_memory_growth(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct growth worst = {0};
    for (uint32_t index = 0; index < trace->pool_count; index++) {
        job_check();
        const int64_t peak = pool_peak_bytes(check->scope, &trace->pools[index]);
        if (peak == UNKNOWN || trace->pools[index].facts.untimed) {
            continue;
        }
        const struct growth growth = growth_of(check, index);
        const double bytes = growth.to_bytes - growth.from_bytes;
        if (growth.rises >= FEWEST_RISES && bytes >= LEAST_GROWTH_BYTES &&
            100 * bytes >= LEAST_GROWTH_PERCENT * (double)peak && bytes > worst.to_bytes - worst.from_bytes) {
            worst = growth;
        }
    }
    if (worst.rises == 0) {
        return;
    }
    finding_report(
        check,
        &(struct finding){
            .code = "memory_growth",
            .title = arena_format(
                check->arena, "Memory grows by %s a step",
                format_quantity((worst.to_bytes - worst.from_bytes) / (double)worst.rises, UNIT_BYTES).text),
            .evidence = arena_format(check->arena, "%s rises at each of %s steps in a row, from %s to %s.",
                                     finding_name(check, trace_text(trace, trace->pools[worst.pool].facts.name)),
                                     format_count(worst.rises).text, format_quantity(worst.from_bytes, UNIT_BYTES).text,
                                     format_quantity(worst.to_bytes, UNIT_BYTES).text),
            .advice = "Look for tensors kept from step to step, such as losses that are not detached.",
            .impact_ns = UNKNOWN,
            .severity = SEVERITY_MEDIUM,
            .place = place_in_pool(trace, worst.pool, worst.last_event),
        });
}
