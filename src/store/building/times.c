/* Moves every time to the trace's own clock, and ends the slices that were left open. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/parallel_lists.h"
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

struct slice_times {
    struct time_range activity;
    struct time_range bookkeeping;
    int64_t sum_ns; /* the sums leave out the slices that are open */
    int64_t op_sum_ps;
    bool any_open;
};

static void add_duration(struct slice_times *times, const struct trace *trace, slice_id slice)
{
    times->sum_ns = saturating_add(times->sum_ns, slice_duration(trace, slice));
    if (trace->hlo_op_count > 0 && slice_hlo_op(trace, slice) != NO_INDEX) {
        times->op_sum_ps = saturating_add(times->op_sum_ps, slice_op_total_ps(trace, slice));
    }
}

static void shift_stretch(void *context, size_t begin, size_t end, void *result)
{
    const struct trace *trace = context;
    struct slice_times times = {no_time, no_time};
    for (slice_id slice = (slice_id)begin; slice < end; slice++) {
        const int64_t start = trace->columns.start[slice] -= trace->origin_ns;
        const struct time_range range = {start, start + max_i64(slice_duration(trace, slice), 0)};
        if (slice_duration(trace, slice) == UNKNOWN) {
            times.any_open = true;
        } else {
            add_duration(&times, trace, slice);
        }
        if (trace->columns.track[slice] == NO_INDEX) {
            continue;
        }
        if (slice_has_flag(trace, slice, SLICE_BOOKKEEPING)) {
            times.bookkeeping = range_cover(times.bookkeeping, range);
        } else {
            times.activity = range_cover(times.activity, range);
        }
    }
    *(struct slice_times *)result = times;
}

static struct slice_times shift_slices(struct builder *builder)
{
    const struct stretch_results results = parallel_scan(builder->scratch, builder->trace->slice_count,
                                                         sizeof(struct slice_times), shift_stretch, builder->trace);
    struct slice_times all = {no_time, no_time};
    for (size_t i = 0; i < results.count; i++) {
        const struct slice_times *part = (const struct slice_times *)results.items + i;
        all = (struct slice_times){range_cover(all.activity, part->activity),
                                   range_cover(all.bookkeeping, part->bookkeeping),
                                   saturating_add(all.sum_ns, part->sum_ns),
                                   saturating_add(all.op_sum_ps, part->op_sum_ps), all.any_open || part->any_open};
    }
    return all;
}

static void end_open_slices(struct builder *builder, struct slice_times *times)
{
    const struct trace *trace = builder->trace;
    for (slice_id slice = 0; times->any_open && slice < trace->slice_count; slice++) {
        if (slice_duration(trace, slice) == UNKNOWN) {
            trace->columns.duration[slice] = max_i64(trace->span.end - slice_start(trace, slice), 0);
            trace->columns.flags[slice] |= SLICE_REPAIRED;
            builder_warn(builder, WARNING_UNENDED_SLICE,
                         "\"%.80s\" begins but never ends; it is drawn to the end of the trace and adds no time",
                         trace_text(trace, slice_name(trace, slice)));
            add_duration(times, trace, slice);
        }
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
    struct slice_times times = shift_slices(builder);
    shift_samples(builder, &times.activity);
    shift_parts(builder);
    for (size_t i = 0; i < builder->flows.count; i++) {
        shift_flow_end(builder, &builder->flows.items[i].from);
        shift_flow_end(builder, &builder->flows.items[i].to);
    }
    const struct time_range span = range_cover(times.activity, times.bookkeeping);
    trace->span = span.start <= span.end ? span : (struct time_range){0, 0};
    trace->activity = times.activity.start <= times.activity.end ? times.activity : trace->span;
    end_open_slices(builder, &times);
    check_time_limit(times.sum_ns, "its durations add up to more than");
    if (times.op_sum_ps > LIMIT_SPAN_NS) {
        job_fail(ERROR_LIMIT, "its HLO op times add up to more than the limit of 26 days");
    }
}
