/* Adding slices, and what is attached to them. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/limits.h"

#define RESIZE_COLUMN(builder, column)                                                                     \
    ((builder)->trace->columns.column =                                                                    \
         arena_resize((builder)->parts->bulk, (builder)->trace->columns.column, (builder)->slice_capacity, \
                      sizeof(*(builder)->trace->columns.column)))

static void grow_columns(struct builder *builder, size_t needed)
{
    builder_check_limit(needed - 1, LIMIT_EVENTS, "events");
    const size_t grown = builder->slice_capacity + builder->slice_capacity / 8 + 256;
    builder->slice_capacity = min_size(max_size(grown, needed), LIMIT_EVENTS);
    RESIZE_COLUMN(builder, start);
    RESIZE_COLUMN(builder, duration);
    RESIZE_COLUMN(builder, name);
    RESIZE_COLUMN(builder, track);
    RESIZE_COLUMN(builder, detail);
    RESIZE_COLUMN(builder, args);
    RESIZE_COLUMN(builder, kind);
    RESIZE_COLUMN(builder, flags);
    if (builder->trace->columns.total_ps) {
        RESIZE_COLUMN(builder, total_ps);
        RESIZE_COLUMN(builder, self_ps);
    }
}

static void warn_of_impossible_time(struct builder *builder)
{
    builder_warn(builder, WARNING_IMPOSSIBLE_TIME,
                 "an event ends before it starts, or over 30 days later; it adds no time");
}

bool builder_keeps(const struct builder *builder, int64_t start, int64_t duration)
{
    const struct time_range event = {start, duration == UNKNOWN ? INT64_MAX : saturating_add(start, duration)};
    return !builder->options.survey && (!builder->options.keep || range_holds_some(builder->keep, event));
}

bool builder_keeps_all(const struct builder *builder)
{
    return !builder->options.survey && !builder->options.keep;
}

slice_id builder_add_slice(struct builder *builder, const struct slice_input *slice)
{
    const bool open = slice->duration == UNKNOWN;
    int64_t end = slice->start;
    if (slice->start == UNKNOWN || (!open && (slice->duration < 0 || slice->duration > LIMIT_DURATION_NS ||
                                              __builtin_add_overflow(end, slice->duration, &end)))) {
        warn_of_impossible_time(builder);
        return NO_INDEX;
    }
    builder_offer(builder, (struct time_range){slice->start, end});
    if (!builder_keeps(builder, slice->start, slice->duration)) {
        args_store_discard(&builder->parts->args, slice->args);
        return NO_INDEX;
    }
    struct trace *trace = builder->trace;
    if (trace->slice_count == builder->slice_capacity) {
        grow_columns(builder, (size_t)trace->slice_count + 1);
    }
    const slice_id id = trace->slice_count++;
    trace->columns.start[id] = slice->start;
    trace->columns.duration[id] = slice->duration;
    trace->columns.track[id] = slice->track;
    builder_update_slice(builder, id, slice);
    if (trace->columns.total_ps) {
        trace->columns.total_ps[id] = UNKNOWN;
    }
    return id;
}

slice_id builder_add_blank_slices(struct builder *builder, size_t count)
{
    const slice_id first = builder->trace->slice_count;
    if (first + count > builder->slice_capacity) {
        grow_columns(builder, first + count);
    }
    builder->trace->slice_count += (uint32_t)count;
    for (size_t slice = first; builder->trace->columns.total_ps && slice < first + count; slice++) {
        builder->trace->columns.total_ps[slice] = UNKNOWN;
    }
    return first;
}

void builder_end_slice(struct builder *builder, slice_id slice, int64_t end)
{
    if (slice == NO_INDEX) {
        return;
    }
    const struct slice_columns *columns = &builder->trace->columns;
    const int64_t start = columns->start[slice];
    if (end < start || saturating_subtract(end, start) > LIMIT_DURATION_NS) {
        warn_of_impossible_time(builder);
        columns->flags[slice] |= SLICE_NO_DURATION | SLICE_UNCOUNTED;
        end = start;
    }
    columns->duration[slice] = saturating_subtract(end, start);
    if (!builder_offer(builder, (struct time_range){start, end})) {
        columns->track[slice] = NO_INDEX;
    }
}

struct slice_input builder_slice(const struct builder *builder, slice_id slice)
{
    if (slice == NO_INDEX) {
        return (struct slice_input){.track = NO_INDEX};
    }
    const struct slice_columns *columns = &builder->trace->columns;
    return (struct slice_input){
        .track = columns->track[slice],
        .name = columns->name[slice],
        .start = columns->start[slice],
        .duration = columns->duration[slice],
        .kind = (enum slice_kind)columns->kind[slice],
        .flags = columns->flags[slice],
        .detail = columns->detail[slice],
        .args = columns->args[slice],
    };
}

void builder_update_slice(struct builder *builder, slice_id slice, const struct slice_input *input)
{
    const struct slice_columns *columns = &builder->trace->columns;
    if (slice != NO_INDEX && columns->track[slice] != NO_INDEX) {
        columns->track[slice] = input->track;
        columns->name[slice] = input->name;
        columns->kind[slice] = (uint8_t)input->kind;
        columns->flags[slice] = (uint8_t)input->flags;
        columns->detail[slice] = input->detail;
        columns->args[slice] = input->args;
    }
}

detail_id builder_detail(struct builder *builder, const struct detail *detail)
{
    const struct detail copy = *detail; /* it may point into the vector that grows here */
    const detail_id id = builder_find_equal(&builder->detail_hashes, builder->details.items, builder->details.count,
                                            &copy, sizeof(copy));
    if (id == builder->details.count) {
        VECTOR_PUSH(builder->parts->bulk, &builder->details, copy);
    }
    return id;
}

const struct detail *builder_get_detail(const struct builder *builder, detail_id detail)
{
    return &builder->details.items[detail];
}

void builder_set_op_times(struct builder *builder, slice_id slice, int64_t total_ps, int64_t self_ps)
{
    if (slice == NO_INDEX) {
        return;
    }
    const struct slice_columns *columns = &builder->trace->columns;
    if (!columns->total_ps) {
        RESIZE_COLUMN(builder, self_ps);
        RESIZE_COLUMN(builder, total_ps);
        for (slice_id id = 0; id < builder->trace->slice_count; id++) {
            columns->total_ps[id] = UNKNOWN;
        }
    }
    columns->total_ps[slice] = max_i64(total_ps, 0);
    columns->self_ps[slice] = max_i64(min_i64(self_ps, total_ps), 0);
}

void builder_add_metric(struct builder *builder, slice_id slice, string_id name, double value)
{
    if (slice != NO_INDEX && isfinite(value)) {
        VECTOR_PUSH(builder->parts->bulk, &builder->metrics, (struct metric){slice, name, value});
    }
}

void builder_link_source(struct builder *builder, enum link_kind kind, uint64_t key, slice_id slice)
{
    if (slice != NO_INDEX) {
        VECTOR_PUSH(builder->scratch, &builder->sources[kind], (struct link){key, slice});
    }
}

void builder_link_target(struct builder *builder, enum link_kind kind, uint64_t key, slice_id slice)
{
    if (slice != NO_INDEX) {
        VECTOR_PUSH(builder->scratch, &builder->targets[kind], (struct link){key, slice});
    }
}

static bool may_be_kept(const struct builder *builder, struct flow_end end)
{
    return end.slice != NO_INDEX ||
           (end.track < builder->tracks.count && !builder->options.survey &&
            (!builder->options.keep || (end.time >= builder->keep.start && end.time < builder->keep.end)));
}

void builder_add_flow(struct builder *builder, struct flow_end from, struct flow_end to)
{
    if (may_be_kept(builder, from) && may_be_kept(builder, to)) {
        VECTOR_PUSH(builder->scratch, &builder->flows, (struct pending_flow){from, to});
    }
}

void builder_launch_by_flows(struct builder *builder)
{
    builder->launches_by_flows = true;
}
