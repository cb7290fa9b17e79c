#include "measure/device_time.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/stretches.h"
#include "names/hlo_ops.h"
#include "store/index.h"

static bool waits_for_transfer(const struct trace *trace, slice_id op)
{
    const uint32_t index = slice_hlo_op(trace, op);
    return names_hlo_waits_for_transfer(
        trace_text(trace, index == NO_INDEX ? slice_name(trace, op) : trace->hlo_ops[index].name));
}

enum work_part breakdown_part_of(const struct trace *trace, slice_id work)
{
    const enum slice_kind kind = slice_kind(trace, work);
    if (kind == KIND_COPY || kind == KIND_FILL) {
        return WORK_COPY;
    }
    if (slice_class(trace, work) == CLASS_COLLECTIVE) {
        return WORK_COMMUNICATION;
    }
    return kind == KIND_HLO_OP && waits_for_transfer(trace, work) ? WORK_COPY : WORK_COMPUTE;
}

/* An asynchronous collective is in flight while other ops run, which is how a TPU hides it. */
static void add_collectives_in_flight(struct stretches *communication, const struct trace *trace, uint32_t device)
{
    if (trace->kind_counts[KIND_TRANSFER] == 0) {
        return;
    }
    size_t index = 0;
    BISECT(index, trace->track_count, trace->tracks[middle].device < device);
    for (; index < trace->track_count && trace->tracks[index].device == device; index++) {
        const struct track *track = &trace->tracks[index];
        for (uint32_t offset = 0; offset < track->slice_count; offset++) {
            job_check_every(offset);
            const slice_id slice = track->first_slice + offset;
            if (slice_kind(trace, slice) == KIND_TRANSFER && !slice_has_flag(trace, slice, SLICE_REPAIRED) &&
                slice_class(trace, slice) == CLASS_COLLECTIVE) {
                stretches_add(communication, slice_range(trace, slice));
            }
        }
    }
}

static struct device_load load_of_device(struct arena *arena, const struct trace *trace, uint32_t device)
{
    const struct slice_list work = trace->devices[device].work;
    struct stretches communication = {.arena = arena};
    struct stretches exposed = {.arena = arena};
    struct stretches copies = {.arena = arena};
    bool asynchronous = false;
    int64_t busy_until[] = {[WORK_COMPUTE] = INT64_MIN, [WORK_COMMUNICATION] = INT64_MIN, [WORK_COPY] = INT64_MIN};
    for (size_t index = 0; index < work.count; index++) {
        job_check_every(index);
        const struct time_range range = slice_range(trace, work.items[index]);
        const enum work_part part = breakdown_part_of(trace, work.items[index]);
        busy_until[part] = max_i64(busy_until[part], range.end);
        if (part == WORK_COMMUNICATION) {
            stretches_add(&communication, range);
            asynchronous = asynchronous || (slice_kind(trace, work.items[index]) == KIND_HLO_OP &&
                                            waits_for_transfer(trace, work.items[index]));
        }
        /* Nothing starts before `next`, so up to there each part simply runs until its latest end. */
        const int64_t next = index + 1 < work.count ? slice_start(trace, work.items[index + 1]) : INT64_MAX;
        int64_t from = max_i64(range.start, busy_until[WORK_COMPUTE]);
        stretches_add(&exposed, (struct time_range){from, min_i64(next, busy_until[WORK_COMMUNICATION])});
        from = max_i64(from, busy_until[WORK_COMMUNICATION]);
        stretches_add(&copies, (struct time_range){from, min_i64(next, busy_until[WORK_COPY])});
    }
    add_collectives_in_flight(&communication, trace, device);
    return (struct device_load){
        .device = &trace->devices[device],
        .communication = stretches_finish(&communication),
        .exposed_communication = stretches_finish(&exposed),
        .exposed_copies = stretches_finish(&copies),
        .overlap_unknown = asynchronous && trace->kind_counts[KIND_TRANSFER] == 0,
    };
}

static const void *compute_loads(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct device_load *loads = ARENA_ARRAY(arena, struct device_load, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        job_check();
        loads[device] = load_of_device(arena, trace, device);
    }
    return loads;
}

const struct device_load *measure_device_loads(const struct trace *trace)
{
    return memo_get(trace->measures, compute_loads);
}

struct breakdown breakdown_in(const struct device_load *load, struct time_range range)
{
    const int64_t busy = coverage_in(&load->device->busy, range);
    struct breakdown parts = {
        .span_ns = range_length(range),
        .exposed_communication_ns = coverage_in(&load->exposed_communication, range),
        .copy_ns = coverage_in(&load->exposed_copies, range),
        .idle_ns = range_length(range) - busy,
        .communication_ns = coverage_in(&load->communication, range),
        .overlap_unknown = load->overlap_unknown,
    };
    parts.compute_ns = busy - parts.exposed_communication_ns - parts.copy_ns;
    return parts;
}

struct step_stretch {
    uint32_t step;
    struct time_range range;
};

/* Steps that follow one another share a window, so that the gap between them counts. */
static void add_step_windows(struct stretches *windows, const struct scope *scope, uint32_t device)
{
    const struct slice_list work = scope->trace->devices[device].work;
    VECTOR(struct step_stretch) parts = {0};
    for (size_t index = 0; index < work.count; index++) {
        job_check_every(index);
        const struct step_stretch part = {slice_step(scope->trace, work.items[index]),
                                          slice_range(scope->trace, work.items[index])};
        if (parts.count > 0 && VECTOR_LAST(&parts).step == part.step) {
            VECTOR_LAST(&parts).range = range_cover(VECTOR_LAST(&parts).range, part.range);
        } else if (scope_has_step(scope, part.step)) {
            VECTOR_PUSH(windows->arena, &parts, part);
        }
    }
    SORT_BY(windows->arena, parts.items, parts.count, RISING(step));
    for (size_t index = 0; index < parts.count; index++) {
        const struct step_stretch *part = &parts.items[index];
        struct step_stretch *next = index + 1 < parts.count ? &parts.items[index + 1] : NULL;
        if (next && !memchr(scope->steps + part->step, false, next->step - part->step)) {
            next->range = range_cover(next->range, part->range);
        } else {
            stretches_add(windows, range_intersect(part->range, scope->range));
        }
    }
    VECTOR_RELEASE(windows->arena, &parts);
}

static struct windows windows_of_device(struct arena *arena, const struct scope *scope, uint32_t device)
{
    const struct trace *trace = scope->trace;
    struct stretches windows = {.arena = arena};
    if (trace->facts.timing == TIMING_RECORDED && scope_has_device(scope, device)) {
        if (scope->steps) {
            add_step_windows(&windows, scope, device);
        } else {
            stretches_add(&windows, range_intersect(trace->devices[device].span, scope->range));
        }
    }
    const struct coverage coverage = stretches_finish(&windows);
    return (struct windows){coverage.ranges, coverage.count};
}

static const void *compute_times(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct device_load *loads = measure_device_loads(scope->trace);
    struct device_time *items = ARENA_ARRAY(arena, struct device_time, scope->trace->device_count);
    struct device_times *times = ARENA_NEW(arena, struct device_times);
    times->items = items;
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        job_check();
        struct device_time *time = &items[device];
        time->windows = windows_of_device(arena, scope, device);
        for (size_t index = 0; index < time->windows.count; index++) {
            const struct breakdown part = breakdown_in(&loads[device], time->windows.items[index]);
            breakdown_add(&time->parts, &part);
        }
        breakdown_add(&times->sum, &time->parts);
        times->measured_count += time->windows.count > 0;
    }
    return times;
}

const struct device_times *measure_device_times(const struct scope *scope)
{
    return memo_get(scope->measures, compute_times);
}

void breakdown_add(struct breakdown *sum, const struct breakdown *part)
{
    sum->span_ns = saturating_add(sum->span_ns, part->span_ns);
    sum->compute_ns = saturating_add(sum->compute_ns, part->compute_ns);
    sum->exposed_communication_ns = saturating_add(sum->exposed_communication_ns, part->exposed_communication_ns);
    sum->copy_ns = saturating_add(sum->copy_ns, part->copy_ns);
    sum->idle_ns = saturating_add(sum->idle_ns, part->idle_ns);
    sum->communication_ns = saturating_add(sum->communication_ns, part->communication_ns);
    sum->overlap_unknown |= part->overlap_unknown;
}

struct breakdown breakdown_mean(const struct breakdown *sum, int64_t count)
{
    if (count == 0) {
        return BREAKDOWN_UNKNOWN;
    }
    struct breakdown mean = {
        .span_ns = sum->span_ns / count,
        .compute_ns = sum->compute_ns / count,
        .exposed_communication_ns = sum->exposed_communication_ns / count,
        .copy_ns = sum->copy_ns / count,
        .communication_ns = sum->communication_ns / count,
        .overlap_unknown = sum->overlap_unknown,
    };
    mean.idle_ns = mean.span_ns - mean.compute_ns - mean.exposed_communication_ns - mean.copy_ns;
    return mean;
}

double breakdown_overlap_percent(const struct breakdown *breakdown)
{
    if (breakdown->overlap_unknown) {
        return NAN;
    }
    return percent_of(breakdown->communication_ns - breakdown->exposed_communication_ns, breakdown->communication_ns);
}
