/* Memory that is about to run out. */
#include "analysis/findings/check_context.h"
#include "analysis/memory/failure_text.h"
#include "analysis/memory/pools.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/live_groups.h"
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

static void append_size(struct buffer *text, int64_t bytes, bool estimated, const char *what)
{
    if (bytes != UNKNOWN) {
        buffer_format(text, ", %s%s %s", estimated ? "~" : "", format_size(bytes).text, what);
    }
}

static const char *failure_evidence(const struct check_context *check, uint32_t pool,
                                    const struct memory_failure *failure)
{
    struct buffer text = {.arena = check->arena};
    buffer_format(&text, "%s Asked for %s with %s in use", failure_reason(check->arena, failure),
                  format_size(failure->request_bytes).text, format_size(failure->state.in_use_bytes).text);
    append_size(&text, failure->device_free_bytes, false, "free on the device");
    append_size(&text, failure->cached_bytes, failure->estimated, "free in segments");
    if (!isnan(failure->fragmentation)) {
        buffer_format(&text, " (largest block %s, %s fragmented)", format_size(failure->layout->largest_bytes).text,
                      format_percent(failure->fragmentation).text);
    }
    const struct live_groups *live = live_groups_after(check->scratch, check->scope, pool, failure->event,
                                                       &failure->state, live_default_grouping(check->trace), NULL);
    if (live->count > 0) {
        buffer_format(&text, "; %s held %s", finding_name(check, live->items[0].name),
                      format_size(live->items[0].size_bytes).text);
    }
    buffer_append_char(&text, '.');
    return buffer_text(&text);
}

static void report_failure(struct check_context *check, struct failed_request request)
{
    const struct trace *trace = check->trace;
    const struct memory_pool *pool = &trace->pools[request.pool];
    const struct memory_failure failure = memory_failure_at(trace, pool, request.event);
    const bool survived = pool_went_on_after(pool, request.event);
    struct place place = place_in_pool(trace, request.pool, request.event);
    place.is_failed_request = true;
    finding_report(check, &(struct finding){
                              .code = "out_of_memory",
                              .title = arena_format(check->arena, "%s ran out of memory%s",
                                                    finding_name(check, pool_label(check->arena, trace, pool)),
                                                    survived ? ", and went on" : ""),
                              .evidence = failure_evidence(check, request.pool, &failure),
                              .advice = failure_advice(check->arena, trace, &failure),
                              .impact_ns = UNKNOWN,
                              .severity = survived ? SEVERITY_MEDIUM : SEVERITY_HIGH,
                              .place = place,
                          });
}

void check_memory_capacity(struct check_context *check)
{
    const struct trace *trace = check->trace;
    /* The step that fails is never finished, so the failure may lie outside the steps. */
    const struct failed_request failed = scope_failed_request(check->asked_scope);
    if (failed.pool != NO_INDEX) {
        report_failure(check, failed);
        return;
    }
    uint32_t fullest = NO_INDEX;
    double highest = NEARLY_FULL_PERCENT;
    for (uint32_t index = 0; index < trace->pool_count; index++) {
        if (!scope_has_pool(check->scope, &trace->pools[index])) {
            continue;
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
