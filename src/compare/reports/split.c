#include "compare/reports/split.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/host_time.h"
#include "measure/stream_overlap.h"
#include "store/index.h"

static void leave_out_further_steps(struct arena *arena, const struct side *side, struct scope *scope)
{
    if (side->step_count) {
        bool *steps = ARENA_ARRAY(arena, bool, side->trace->step_count);
        for (uint32_t i = 0; i < side->trace->step_count; i++) {
            steps[i] = scope_has_step(side->scope, i) && !side->surplus_steps[i];
        }
        scope->steps = steps;
    }
}

/* Further devices would add their idle time, and pass for host gaps. */
static void leave_out_further_devices(struct arena *arena, const struct comparison *comparison, const struct side *side,
                                      struct scope *scope)
{
    bool *devices = ARENA_ARRAY(arena, bool, side->trace->device_count);
    for (uint32_t i = 0; i < side->trace->device_count; i++) {
        devices[i] = scope_has_device(scope, i);
    }
    for (uint32_t i = 0; i < side->run_count; i++) {
        const uint32_t device =
            run_lacks_device(comparison, &side->runs[i]) ? slice_device(side->trace, side->runs[i].slice) : NO_INDEX;
        if (device != NO_INDEX) {
            devices[device] = false;
            scope->devices = devices;
        }
    }
}

static const char *part_name(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_COLLECTIVE ? "communication"
           : kernel_class == CLASS_COPY     ? "copy kernels"
                                            : kernel_class_name(kernel_class);
}

/* Adds parts that sum to `whole_ns` exactly, in proportion to each class's time. */
static void add_classes(struct split *split, uint32_t side, const double class_ns[CLASS_COUNT], int64_t whole_ns)
{
    double sum = 0;
    for (uint32_t i = 0; i < CLASS_COUNT; i++) {
        sum += class_ns[i];
    }
    double covered = 0;
    int64_t given_ns = 0;
    for (uint32_t i = 0; i < CLASS_COUNT; i++) {
        covered += class_ns[i];
        const int64_t until_ns = covered >= sum ? whole_ns : round_to_i64((double)whole_ns * (covered / sum));
        if (until_ns > given_ns) {
            named_totals_add(&split->parts, part_name((enum kernel_class)i), side, until_ns - given_ns, 0);
            given_ns = until_ns;
        }
    }
}

struct weighted_window {
    struct time_range range;
    double weight;
};

/* What runs kernels: a device, or the host of a rank whose ops stand for them. */
struct worker {
    uint32_t rank;
    struct slice_list work; /* by start */
    struct coverage busy;
    VECTOR(struct weighted_window) windows; /* in order */
};

/* One for each device, and then one for each rank. */
static struct worker *find_workers(struct arena *arena, const struct trace *trace)
{
    struct worker *workers = ARENA_ARRAY(arena, struct worker, (size_t)trace->device_count + trace->rank_count);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        workers[i] = (struct worker){trace->devices[i].rank, trace->devices[i].work, trace->devices[i].busy};
    }
    index_vector *on_host = ARENA_ARRAY(arena, index_vector, trace->rank_count);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        job_check_every(i);
        const slice_id kernel = trace->kernels.items[i];
        if (slice_device(trace, kernel) == NO_INDEX) {
            VECTOR_PUSH(arena, &on_host[slice_rank(trace, kernel)], kernel);
        }
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        const struct slice_list work = {on_host[rank].items, on_host[rank].count};
        workers[trace->device_count + rank] = (struct worker){rank, work, coverage_of(arena, trace, work)};
    }
    return workers;
}

static void weigh_classes(const struct trace *trace, const struct worker *worker, double class_ns[CLASS_COUNT])
{
    const struct stream_overlaps *overlaps = measure_stream_overlaps(trace);
    const struct weighted_window *windows = worker->windows.items;
    for (size_t i = 0; worker->windows.count && i < worker->work.count; i++) {
        job_check_every(i);
        const slice_id work = worker->work.items[i];
        if (slice_device(trace, work) != NO_INDEX && breakdown_part_of(trace, work) != WORK_COMPUTE) {
            continue;
        }
        const struct time_range range = stream_own_range(overlaps, work);
        size_t at = 0;
        BISECT(at, worker->windows.count, windows[middle].range.end <= range.start);
        for (; at < worker->windows.count && windows[at].range.start < range.end; at++) {
            class_ns[slice_class(trace, work)] +=
                windows[at].weight * (double)range_length(range_intersect(range, windows[at].range));
        }
    }
}

static double idle_during(const struct trace *trace, const struct worker *worker, enum host_activity activity)
{
    const struct coverage *host = &host_times_of(measure_host_times(trace), worker->rank, activity)->coverage;
    double ns = 0;
    for (size_t i = 0; i < worker->windows.count; i++) {
        job_check_every(i);
        const struct weighted_window *window = &worker->windows.items[i];
        for (size_t at = coverage_first_after(host, window->range.start);
             at < host->count && host->ranges[at].start < window->range.end; at++) {
            const struct time_range both = range_intersect(host->ranges[at], window->range);
            ns += window->weight * (double)(range_length(both) - coverage_in(&worker->busy, both));
        }
    }
    return ns;
}

/* `times` is how the workers' weighted windows split. */
static void split_windows(struct split *split, uint32_t side, const struct trace *trace, const struct worker *workers,
                          struct breakdown times)
{
    double class_ns[CLASS_COUNT] = {0};
    double compiling_ns = 0;
    double loading_ns = 0;
    for (size_t i = 0; i < (size_t)trace->device_count + trace->rank_count; i++) {
        weigh_classes(trace, &workers[i], class_ns);
        compiling_ns += idle_during(trace, &workers[i], ACTIVITY_COMPILE);
        loading_ns += idle_during(trace, &workers[i], ACTIVITY_DATA_LOADING);
    }
    split->of_device_time = true;
    split->compilation_ns[side] = min_i64(round_to_i64(compiling_ns), times.idle_ns);
    times.idle_ns -= split->compilation_ns[side];
    split->loading_ns[side] = min_i64(round_to_i64(loading_ns), times.idle_ns);
    split->times[side] = times;
    add_classes(split, side, class_ns, times.compute_ns);
    const struct {
        const char *name;
        int64_t ns;
    } parts[] = {{"communication", times.exposed_communication_ns},
                 {"copies", times.copy_ns},
                 {"compilation", split->compilation_ns[side]},
                 {"idle", times.idle_ns}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].ns) {
            named_totals_add(&split->parts, parts[i].name, side, parts[i].ns, 0);
        }
    }
}

static void split_steps(struct arena *scratch, struct split *split, const struct headline *headline, uint32_t side)
{
    const struct weighted_steps *mixed = &headline->mix.sides[side];
    const struct step_times *steps = mixed->steps;
    struct worker *workers = find_workers(scratch, steps->trace);
    int64_t *compute = ARENA_ARRAY(scratch, int64_t, steps->list.count);
    int64_t *communication = ARENA_ARRAY(scratch, int64_t, steps->list.count);
    int64_t *copies = ARENA_ARRAY(scratch, int64_t, steps->list.count);
    for (size_t i = 0; i < steps->list.count; i++) {
        job_check_every(i);
        const struct step_time *time = &steps->list.items[i];
        const struct weighted_window window = {time->window->range, headline->sides[side].step_weights[time->index]};
        if (time->share_count == 0) {
            struct worker *host = &workers[steps->trace->device_count + time->step->rank];
            VECTOR_PUSH(scratch, &host->windows, window);
            compute[i] = coverage_in(&host->busy, window.range);
            continue;
        }
        for (size_t share = time->first_share; share < time->first_share + time->share_count; share++) {
            VECTOR_PUSH(scratch, &workers[steps->shares.items[share].device].windows, window);
        }
        compute[i] = time->parts.compute_ns;
        communication[i] = time->parts.exposed_communication_ns;
        copies[i] = time->parts.copy_ns;
    }
    struct breakdown times = {.span_ns = headline->sides[side].ns};
    times.compute_ns = min_i64(step_mix_mean(mixed, compute), times.span_ns);
    times.exposed_communication_ns = min_i64(step_mix_mean(mixed, communication), times.span_ns - times.compute_ns);
    const int64_t rest_ns = times.span_ns - times.compute_ns - times.exposed_communication_ns;
    times.copy_ns = min_i64(step_mix_mean(mixed, copies), rest_ns);
    times.idle_ns = rest_ns - times.copy_ns;
    split_windows(split, side, steps->trace, workers, times);
}

enum idle_time { WITH_IDLE_TIME, WITHOUT_IDLE_TIME };

/* `sole_device` may be NO_INDEX, for all. */
static void split_devices(struct arena *scratch, struct split *split, uint32_t side, const struct scope *scope,
                          uint32_t sole_device, enum idle_time idle_time)
{
    const struct device_times *devices = measure_device_times(scope);
    struct worker *workers = find_workers(scratch, scope->trace);
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        const struct windows windows = devices->items[device].windows;
        for (size_t i = 0; (sole_device == NO_INDEX || device == sole_device) && i < windows.count; i++) {
            VECTOR_PUSH(scratch, &workers[device].windows, (struct weighted_window){windows.items[i], 1});
        }
    }
    struct breakdown times = sole_device == NO_INDEX ? devices->sum : devices->items[sole_device].parts;
    if (idle_time == WITHOUT_IDLE_TIME) {
        times.span_ns -= times.idle_ns;
        times.idle_ns = 0;
    }
    split_windows(split, side, scope->trace, workers, times);
}

static void split_kernels(struct split *split, const struct headline_side *own, uint32_t side)
{
    double class_ns[CLASS_COUNT] = {0};
    for (uint32_t i = 0; i < own->side->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->side->runs[i];
        class_ns[run_signature(own->side, run)->kernel_class] +=
            headline_run_weight(own, run) * (double)run_own_ns(own->side, run);
    }
    add_classes(split, side, class_ns, own->ns);
}

struct split split_of_headline(struct arena *arena, const struct headline *headline)
{
    struct arena *scratch = arena_create(arena);
    struct split split = {.parts = {.indexes = {.arena = arena}}};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct headline_side *own = &headline->sides[side];
        if (headline_is_of_kernels(headline)) {
            split_kernels(&split, own, side);
        } else if (headline->basis == HEADLINE_STEP_TIME) {
            split_steps(scratch, &split, headline, side);
        } else {
            split_devices(scratch, &split, side, own->scope, own->device, WITHOUT_IDLE_TIME);
        }
    }
    named_totals_rank(&split.parts);
    arena_destroy(scratch);
    return split;
}

static void split_compared_kernels(struct split *split, const struct comparison *comparison, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    for (uint32_t i = 0; i < own->run_count; i++) {
        const struct kernel_run *run = &own->runs[i];
        if (run_is_compared(comparison, own, run)) {
            named_totals_add(&split->parts, part_name(run_signature(own, run)->kernel_class), side, run->ns, 0);
        }
    }
}

struct split split_of_spans(struct arena *arena, const struct comparison *comparison)
{
    struct arena *scratch = arena_create(arena);
    const struct side *sides = comparison->sides;
    struct split split = {.parts = {.indexes = {.arena = arena}}};
    struct scope *scopes[SIDE_COUNT];
    bool has_timelines = true;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        scopes[side] = scope_copy(scratch, sides[side].scope);
        if (sides[SIDE_A].surplus_step_count || sides[SIDE_B].surplus_step_count) {
            leave_out_further_steps(scratch, &sides[side], scopes[side]);
        }
        leave_out_further_devices(scratch, comparison, &sides[side], scopes[side]);
        has_timelines = has_timelines && measure_device_times(scopes[side])->measured_count;
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        if (has_timelines) {
            split_devices(scratch, &split, side, scopes[side], NO_INDEX, WITH_IDLE_TIME);
        } else {
            split_compared_kernels(&split, comparison, side);
        }
    }
    named_totals_rank(&split.parts);
    arena_destroy(scratch);
    return split;
}

struct named_totals split_by_category(struct arena *arena, const struct comparison *comparison)
{
    struct named_totals categories = {.indexes = {.arena = arena}};
    const bool has_hlo = comparison->sides[SIDE_A].trace->hlo_op_count && comparison->sides[SIDE_B].trace->hlo_op_count;
    for (uint32_t side = 0; side < SIDE_COUNT && has_hlo; side++) {
        const struct side *own = &comparison->sides[side];
        for (uint32_t i = 0; i < own->run_count; i++) {
            const char *category = run_signature(own, &own->runs[i])->category;
            if (run_is_compared(comparison, own, &own->runs[i])) {
                named_totals_add(&categories, category ? category : "unknown", side, own->runs[i].ns,
                                 own->runs[i].calls);
            }
        }
    }
    named_totals_rank(&categories);
    return categories;
}

int64_t split_rematerialization_ns(const struct side *side)
{
    int64_t ns = 0;
    for (uint32_t i = 0; i < side->run_count; i++) {
        const struct kernel_run *run = &side->runs[i];
        ns += run_signature(side, run)->rematerialized && !run_is_surplus(side, run) ? run->ns : 0;
    }
    return side->trace->hlo_op_count ? ns : UNKNOWN;
}
