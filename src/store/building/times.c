/* Moves every time to the trace's own clock, and ends the slices that were left open. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/limits.h"
#include "store/slice.h"

static const struct time_range no_time = {INT64_MAX, INT64_MIN};

static void check_time_limit(int64_t nanoseconds, const char *what)
{
    if (nanoseconds > LIMIT_SPAN_NS) {
        job_fail(ERROR_LIMIT, "%s the limit of 73 years; its timestamps are damaged", what);
    }
}

static void shift_samples(struct builder *builder, struct time_range *activity)
{
    for (size_t i = 0; i < builder->counters.count; i++) {
        const struct pending_counter *counter = &builder->counters.items[i];
        if (counter->pool != NO_INDEX && builder->pools.items[counter->pool].facts.untimed) {
            continue;
        }
        for (size_t sample = 0; sample < counter->times.count; sample++) {
            const int64_t time = counter->times.items[sample] -= builder->trace->origin_ns;
            *activity = range_cover(*activity, (struct time_range){time, time});
        }
    }
}

static void shift_flow_end(const struct builder *builder, struct flow_end *end)
{
    end->time = saturating_subtract(end->time, builder->trace->origin_ns);
}

static int64_t moved_edge(int64_t edge, int64_t offset_ns)
{
    const bool is_open = edge <= RANGE_ALL.start || edge >= RANGE_ALL.end;
    return max_i64(RANGE_ALL.start, min_i64(is_open ? edge : saturating_add(edge, offset_ns), RANGE_ALL.end));
}

struct time_range rank_moved_part(const struct rank *rank, int64_t offset_ns)
{
    const struct time_range part = rank->is_part ? rank->part : RANGE_ALL;
    return (struct time_range){moved_edge(part.start, offset_ns), moved_edge(part.end, offset_ns)};
}

static void shift_parts(struct builder *builder)
{
    const int64_t offset_ns = saturating_subtract(0, builder->trace->origin_ns);
    struct time_range kept = RANGE_ALL;
    if (builder->options.keep && builder->keep.start > builder->offered.start) {
        kept.start = saturating_add(builder->keep.start, offset_ns);
    }
    if (builder->options.keep && builder->keep.end < builder->offered.end) {
        kept.end = saturating_add(builder->keep.end, offset_ns);
    }
    for (struct rank *rank = builder->ranks.items; rank < builder->ranks.items + builder->ranks.count; rank++) {
        rank->part = range_intersect(rank_moved_part(rank, offset_ns), kept);
        rank->is_part = !range_is_all(rank->part);
    }
}

static void end_open_slices(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    int64_t sum = 0;
    int64_t sum_ps = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (slice_duration(trace, slice) == UNKNOWN) {
            trace->columns.duration[slice] = max_i64(trace->span.end - slice_start(trace, slice), 0);
            trace->columns.flags[slice] |= SLICE_REPAIRED;
            builder_warn(builder, WARNING_UNENDED_SLICE,
                         "\"%.80s\" begins but never ends; it is drawn to the end of the trace and adds no time",
                         trace_text(trace, slice_name(trace, slice)));
        }
        sum = saturating_add(sum, slice_duration(trace, slice));
        if (slice_hlo_op(trace, slice) != NO_INDEX) {
            sum_ps = saturating_add(sum_ps, slice_op_total_ps(trace, slice));
        }
    }
    check_time_limit(sum, "its durations add up to more than");
    if (sum_ps > LIMIT_SPAN_NS) {
        job_fail(ERROR_LIMIT, "its HLO op times add up to more than the limit of 26 days");
    }
}

void freeze_times(struct builder *builder)
{
    struct trace *trace = builder->trace;
    if (builder_first_time(builder) != UNKNOWN) {
        check_time_limit(saturating_subtract(builder->offered.end, builder->offered.start),
                         "its events span more than");
        trace->origin_ns = builder->offered.start;
        builder->parts->has_origin = true;
    }
    struct time_range activity = no_time;
    struct time_range bookkeeping = no_time;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const int64_t start = trace->columns.start[slice] -= trace->origin_ns;
        if (trace->columns.track[slice] != NO_INDEX) {
            struct time_range *range = slice_has_flag(trace, slice, SLICE_BOOKKEEPING) ? &bookkeeping : &activity;
            *range = range_cover(*range, (struct time_range){start, start + max_i64(slice_duration(trace, slice), 0)});
        }
    }
    shift_samples(builder, &activity);
    shift_parts(builder);
    for (size_t i = 0; i < builder->flows.count; i++) {
        shift_flow_end(builder, &builder->flows.items[i].from);
        shift_flow_end(builder, &builder->flows.items[i].to);
    }
    const struct time_range span = range_cover(activity, bookkeeping);
    trace->span = span.start <= span.end ? span : (struct time_range){0, 0};
    trace->activity = activity.start <= activity.end ? activity : trace->span;
    end_open_slices(builder);
}
