#include "compare/reports/split.h"

#include "base/job.h"
#include "measure/device_time.h"
#include "measure/durations.h"
#include "measure/host_time.h"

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

/* Where kernels overlap, each class gives up time in proportion, so that the classes add up to the compute time. */
static void add_classes(struct split *split, uint32_t side, const struct scope *scope, uint32_t device,
                        int64_t compute_ns)
{
    const struct trace *trace = scope->trace;
    const struct slice_list work = trace->devices[device].work;
    int64_t ns[CLASS_COUNT] = {0};
    int64_t left_ns = 0;
    for (size_t i = 0; i < work.count; i++) {
        job_check_every(i);
        const slice_id slice = work.items[i];
        if (!scope_in_whole(scope, slice)) {
            continue;
        }
        if (breakdown_part_of(trace, slice) == WORK_COMPUTE) {
            ns[slice_class(trace, slice)] += scope_duration(scope, slice);
            left_ns += scope_duration(scope, slice);
        } else if (slice_kind(trace, slice) == KIND_COPY || slice_kind(trace, slice) == KIND_FILL) {
            split->transfer_ns[side] += scope_duration(scope, slice);
        }
    }
    for (uint32_t i = CLASS_COUNT; i-- > 0;) {
        const int64_t share =
            ns[i] == left_ns ? compute_ns : round_to_i64((double)compute_ns * ((double)ns[i] / (double)left_ns));
        compute_ns -= share;
        left_ns -= ns[i];
        if (share) {
            named_totals_add(&split->parts, part_name((enum kernel_class)i), side, share, 0);
        }
    }
}

/* What the host compiled before the devices' first work or after their last is not part of their time. */
static int64_t compilation_during_work(struct arena *scratch, const struct scope *scope,
                                       const struct device_times *devices)
{
    struct time_range work = {INT64_MAX / 2, -(INT64_MAX / 2)};
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        const struct windows windows = devices->items[device].windows;
        if (windows.count) {
            work = range_cover(work, range_cover(windows.items[0], windows.items[windows.count - 1]));
        }
    }
    struct scope *during = scope_copy(scratch, scope);
    during->range = range_intersect(scope->range, work);
    return max_i64(0, host_compilation_ns(scratch, during));
}

static void split_device_time(struct arena *scratch, struct split *split, uint32_t side, const struct scope *scope,
                              const struct device_times *devices)
{
    const int64_t compilation_ns = compilation_during_work(scratch, scope, devices);
    const struct breakdown sum = devices->sum;
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        if (!devices->items[device].windows.count) {
            continue;
        }
        const struct breakdown breakdown = devices->items[device].parts;
        add_classes(split, side, scope, device, breakdown.compute_ns);
        split->compilation_ns[side] =
            saturating_add(split->compilation_ns[side], min_i64(compilation_ns, breakdown.idle_ns));
    }
    split->whole_ns[side] = sum.span_ns;
    split->idle_ns[side] = sum.idle_ns - split->compilation_ns[side];
    const struct {
        const char *name;
        int64_t ns;
    } parts[] = {{"communication", sum.exposed_communication_ns},
                 {"copies", sum.copy_ns},
                 {"compilation", split->compilation_ns[side]},
                 {"idle", split->idle_ns[side]}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].ns) {
            named_totals_add(&split->parts, parts[i].name, side, parts[i].ns, 0);
        }
    }
}

static void split_kernel_time(struct split *split, const struct comparison *comparison, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    for (uint32_t i = 0; i < own->run_count; i++) {
        const struct kernel_run *run = &own->runs[i];
        if (run_is_compared(comparison, own, run)) {
            named_totals_add(&split->parts, part_name(run_signature(own, run)->kernel_class), side, run->ns, 0);
            split->whole_ns[side] += run->ns;
        }
    }
}

struct split split_find(struct arena *arena, const struct comparison *comparison)
{
    struct arena *scratch = arena_create(arena);
    const struct side *sides = comparison->sides;
    struct split split = {
        .parts = {.indexes = {.arena = arena}},
        .of_paired_steps = sides[SIDE_A].surplus_step_count || sides[SIDE_B].surplus_step_count,
    };
    struct scope *scopes[SIDE_COUNT];
    struct device_times devices[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        scopes[side] = scope_copy(scratch, sides[side].scope);
        if (split.of_paired_steps) {
            leave_out_further_steps(scratch, &sides[side], scopes[side]);
        }
        leave_out_further_devices(scratch, comparison, &sides[side], scopes[side]);
        devices[side] = *measure_device_times(scopes[side]);
    }
    split.of_device_time = devices[SIDE_A].measured_count && devices[SIDE_B].measured_count;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        if (split.of_device_time) {
            split_device_time(scratch, &split, side, scopes[side], &devices[side]);
        } else {
            split_kernel_time(&split, comparison, side);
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
