/* The exact total and self times of op runs, and XProf's device time. */
#include "base/job.h"
#include "base/sort.h"
#include "formats/xla/meaning/ops.h"

struct exact_span {
    int64_t start_ps;
    int64_t duration_ps;
};

/* A TPU's own clock is steadier than the one that it shares with the host. */
static struct exact_span exact_span_of(const struct xla_event *event, bool *on_device_clock)
{
    const int64_t offset_ps = stats_integer(event->stats, STAT_DEVICE_OFFSET);
    const int64_t duration_ps = stats_amount(event->stats, STAT_DEVICE_DURATION);
    *on_device_clock = offset_ps != UNKNOWN && duration_ps != UNKNOWN;
    return *on_device_clock ? (struct exact_span){offset_ps, duration_ps}
                            : (struct exact_span){event->offset_ps, event->duration_ps};
}

static struct device_time *time_of_device(struct xla_profile *profile, uint32_t device)
{
    while (profile->ops->devices.count <= device) {
        VECTOR_PUSH(profile->scratch, &profile->ops->devices, (struct device_time){0});
    }
    return &profile->ops->devices.items[device];
}

void xla_ops_extend_span(struct xla_profile *profile, uint32_t device, const struct xla_event *event)
{
    if (profile->line.on_sparse_core) {
        return;
    }
    struct device_time *time = time_of_device(profile, device);
    if (!time->started) {
        *time = (struct device_time){profile->line.timestamp_ns, INT64_MAX, -INT64_MAX, 0, true};
    }
    bool on_device_clock = false;
    const struct exact_span span = exact_span_of(event, &on_device_clock);
    const int64_t shift_ns = on_device_clock ? 0 : saturating_subtract(profile->line.timestamp_ns, time->origin_ns);
    const int64_t start_ps = saturating_add(span.start_ps, saturating_multiply(shift_ns, 1000));
    time->first_ps = min_i64(time->first_ps, start_ps);
    time->last_ps = max_i64(time->last_ps, saturating_add(start_ps, span.duration_ps));
}

static void set_times(struct xla_profile *profile, slice_id slice, uint32_t device, int64_t total_ps, int64_t self_ps)
{
    int64_t *sum_ps =
        profile->line.on_sparse_core ? &profile->ops->sparse_core_ps : &time_of_device(profile, device)->self_ps;
    *sum_ps = saturating_add(*sum_ps, self_ps);
    builder_set_op_times(profile->builder, slice, total_ps, self_ps);
}

void xla_ops_add_run(struct xla_profile *profile, const struct xla_event *event, slice_id slice, uint32_t device)
{
    if (slice == NO_INDEX) {
        return;
    }
    bool on_device_clock = false;
    const struct exact_span span = exact_span_of(event, &on_device_clock);
    xla_ops_extend_span(profile, device, event);
    VECTOR_PUSH(profile->scratch, &profile->ops->runs,
                (struct op_run){span.start_ps, {.duration_ps = span.duration_ps}, slice, device});
}

void xla_ops_add_stream_work(struct xla_profile *profile, const struct xla_event *event, slice_id slice, uint32_t op)
{
    const uint32_t device = profile->plane.device;
    xla_ops_extend_span(profile, device, event);
    if (op == NO_INDEX) {
        return;
    }
    set_times(profile, slice, device, event->duration_ps, event->duration_ps);
    /* A graph's kernels keep the ranges of its capture, however often it is replayed. */
    const bool replayed = stats_integer(event->stats, STAT_GRAPH_ID) > 0;
    const int64_t scope_range = replayed ? UNKNOWN : stats_integer(event->stats, STAT_SCOPE_RANGE_ID);
    VECTOR_PUSH(profile->scratch, &profile->ops->runs,
                (struct op_run){event->offset_ps, {.scope_range = scope_range}, slice, device});
}

/* An op may run several kernels. A new run begins with another op, another recorded range, or
 * else when the first kernel of the run comes again. */
static void mark_continued_runs(struct xla_profile *profile, const struct op_run *runs, size_t count)
{
    uint32_t op = NO_INDEX;
    struct slice_input first = {0};
    int64_t scope_range = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        job_check_every(i);
        struct slice_input slice = builder_slice(profile->builder, runs[i].slice);
        struct detail detail = *builder_get_detail(profile->builder, slice.detail);
        const bool has_ranges = scope_range > 0 && runs[i].scope_range > 0;
        const bool repeats = slice.name == first.name && slice.detail == first.detail;
        if (detail.hlo_op != op || (has_ranges ? runs[i].scope_range != scope_range : repeats)) {
            op = detail.hlo_op;
            first = slice;
            scope_range = runs[i].scope_range;
            continue;
        }
        detail.known |= DETAIL_CONTINUES_RUN;
        slice.detail = builder_detail(profile->builder, &detail);
        builder_update_slice(profile->builder, runs[i].slice, &slice);
    }
}

struct open_run {
    const struct op_run *run;
    int64_t self_ps;
};

static int64_t run_end(const struct op_run *run)
{
    return saturating_add(run->start_ps, run->duration_ps);
}

static void set_self_times(struct xla_profile *profile, const struct op_run *runs, size_t count)
{
    VECTOR(struct open_run) open = {0};
    for (size_t i = 0; i <= count; i++) {
        job_check_every(i);
        while (open.count > 0 && (i == count || run_end(&runs[i]) > run_end(VECTOR_LAST(&open).run))) {
            const struct open_run done = open.items[--open.count];
            set_times(profile, done.run->slice, done.run->device, done.run->duration_ps, done.self_ps);
        }
        if (i < count) {
            if (open.count > 0) {
                VECTOR_LAST(&open).self_ps = max_i64(0, VECTOR_LAST(&open).self_ps - runs[i].duration_ps);
            }
            VECTOR_PUSH(profile->scratch, &open, (struct open_run){&runs[i], runs[i].duration_ps});
        }
    }
    VECTOR_RELEASE(profile->scratch, &open);
}

void xla_ops_end_line(struct xla_profile *profile)
{
    struct xla_ops *ops = profile->ops;
    if (profile->line.kind == LINE_STREAM) {
        SORT_BY(profile->scratch, ops->runs.items, ops->runs.count, RISING(start_ps));
        mark_continued_runs(profile, ops->runs.items, ops->runs.count);
    } else {
        SORT_BY(profile->scratch, ops->runs.items, ops->runs.count, RISING(start_ps), FALLING(duration_ps));
        set_self_times(profile, ops->runs.items, ops->runs.count);
    }
    VECTOR_RELEASE(profile->scratch, &ops->runs);
}

void xla_ops_finish(struct xla_profile *profile)
{
    const struct xla_ops *ops = profile->ops;
    int64_t total_ps = ops->sparse_core_ps;
    for (size_t device = 0; device < ops->devices.count; device++) {
        const struct device_time *time = &ops->devices.items[device];
        total_ps = saturating_add(total_ps, max_i64(saturating_subtract(time->last_ps, time->first_ps), time->self_ps));
    }
    if (total_ps > 0 && ops->earlier_op.count > 0) {
        builder_facts(profile->builder)->op_device_time_ps = total_ps;
    }
    for (uint32_t index = 0; index < ops->earlier_op.count; index++) {
        struct hlo_op *op = builder_edit_hlo_op(profile->builder, index);
        const string_id module_name = map_get(&ops->module_names, op->program);
        if (op->module_name == 0 && module_name != NO_INDEX) {
            op->module_name = module_name;
        }
    }
}
