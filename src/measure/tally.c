#include "measure/tally.h"

#include "base/job.h"
#include "base/map.h"
#include "measure/device_time.h"
#include "measure/memory_pools.h"
#include "store/index.h"

struct running_tally {
    struct tally *tally;
    bool *op_seen;
    int64_t hlo_self_ps;
    int64_t total_kernel_ps;
    int64_t timed_kernels;
};

static void see_op(struct running_tally *running, uint32_t op)
{
    running->tally->hlo_op_count += !running->op_seen[op];
    running->op_seen[op] = true;
}

static void add_op_run(struct running_tally *running, const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const struct detail *detail = slice_detail(trace, slice);
    if (detail_hlo_op(detail) == NO_INDEX) {
        return;
    }
    see_op(running, detail->hlo_op);
    running->tally->hlo_occurrences++;
    running->hlo_self_ps = saturating_add(running->hlo_self_ps, scope_op_self_ps(scope, slice));
}

static void add_slices(struct running_tally *running, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct tally *tally = running->tally;

    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const enum slice_kind kind = slice_kind(trace, slice);
        if (kind == KIND_INSTANT || slice_has_flag(trace, slice, SLICE_REPAIRED) || !scope_has(scope, slice)) {
            continue;
        }
        if (!slice_has_flag(trace, slice, SLICE_UNCOUNTED)) {
            tally->slice_count++;
            tally->annotation_count +=
                !slice_has_flag(trace, slice, SLICE_DERIVED) &&
                (kind == KIND_ANNOTATION || kind == KIND_STEP || slice_has_flag(trace, slice, SLICE_NAMED_RANGE));
        }
        if ((kind != KIND_HLO_OP && !slice_is_work(trace, slice)) || slice_has_flag(trace, slice, SLICE_DERIVED)) {
            continue;
        }
        tally->memcpy_count += kind == KIND_COPY;
        tally->memset_count += kind == KIND_FILL;
        if (kind == KIND_KERNEL) {
            tally->kernel_count++;
            tally->kernel_time_ns += scope_duration(scope, slice);
            running->timed_kernels += !slice_has_flag(trace, slice, SLICE_NO_DURATION);
        }
        add_op_run(running, scope, slice);
    }
}

/* A total stands for its kind only where the trace has no slices of that kind. */
static void add_totals(struct running_tally *running, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct tally *tally = running->tally;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        if (trace->kind_counts[total->kind] > 0 || !scope_has_total(scope, total)) {
            continue;
        }
        const struct detail *detail = &trace->details[total->detail];
        if (total->kind == KIND_KERNEL) {
            tally->kernel_count = known_sum(tally->kernel_count, total->count);
            running->total_kernel_ps = known_sum(running->total_kernel_ps, total_own_ps(total));
            running->timed_kernels++;
        } else if (total->kind == KIND_COPY) {
            tally->memcpy_count = known_sum(tally->memcpy_count, total->count);
        } else if (total->kind == KIND_FILL) {
            tally->memset_count = known_sum(tally->memset_count, total->count);
        } else if (total->kind == KIND_HLO_OP && detail_hlo_op(detail) != NO_INDEX) {
            see_op(running, detail->hlo_op);
            tally->hlo_occurrences = known_sum(tally->hlo_occurrences, total->count);
            running->hlo_self_ps = known_sum(running->hlo_self_ps, total_own_ps(total));
        }
    }
}

static int64_t count_recorded_steps(struct arena *scratch, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    if (!scope->steps && !scope->ranks && range_is_all(scope->range)) {
        return trace->recorded_step_count;
    }
    struct map numbers = {.arena = scratch};
    for (uint32_t step = 0; step < trace->step_count; step++) {
        if (scope_meets_step(scope, step)) {
            map_put(&numbers, (uint64_t)trace->steps[step].number, step);
        }
    }
    return min_i64((int64_t)numbers.count, trace->recorded_step_count);
}

static int64_t device_active_ns(const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    const bool has_work = trace->kind_counts[KIND_KERNEL] || trace->kind_counts[KIND_COPY] ||
                          trace->kind_counts[KIND_FILL] || trace->kind_counts[KIND_HLO_OP];
    if (trace->facts.timing != TIMING_RECORDED || trace->device_count == 0 || !has_work) {
        return UNKNOWN;
    }
    const struct breakdown *sum = &measure_device_times(scope)->sum;
    return sum->span_ns - sum->idle_ns;
}

static const void *compute_tally(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    struct arena *scratch = arena_create(arena);
    const struct trace *trace = scope->trace;
    struct tally *tally = ARENA_NEW(arena, struct tally);
    struct running_tally running = {tally, ARENA_ARRAY(scratch, bool, trace->hlo_op_count)};
    add_slices(&running, scope);
    add_totals(&running, scope);
    tally->device_peak_bytes = pool_fullest(scope, true).peak_bytes;
    tally->peak_bytes = max_i64(tally->device_peak_bytes, pool_fullest(scope, false).peak_bytes);
    tally->device_active_ns = device_active_ns(scope);
    tally->step_count = count_recorded_steps(scratch, scope);
    tally->span_ns =
        trace->facts.timing == TIMING_RECORDED ? range_length(range_intersect(trace->span, scope->range)) : UNKNOWN;
    tally->hlo_self_ns = picoseconds_to_ns(running.hlo_self_ps);

    const bool untimed = running.total_kernel_ps == UNKNOWN || (tally->kernel_count != 0 && running.timed_kernels == 0);
    tally->kernel_time_ns =
        untimed ? UNKNOWN : saturating_add(tally->kernel_time_ns, picoseconds_to_ns(running.total_kernel_ps));
    if (trace->hlo_op_count == 0) {
        tally->hlo_self_ns = UNKNOWN;
    }
    /* Totals of other things, or allocations alone, do not tell that no kernel ran. */
    const bool has_events = trace->facts.timing == TIMING_RECORDED && trace->slice_count > 0;
    if (!has_events && trace->basis != BASIS_GPU_KERNELS && tally->kernel_count == 0) {
        tally->kernel_count = tally->kernel_time_ns = UNKNOWN;
    }
    /* A file without a timeline lists kernels alone, so its silence about copies says nothing. */
    if (!has_events) {
        tally->memcpy_count = tally->memcpy_count ? tally->memcpy_count : UNKNOWN;
        tally->memset_count = tally->memset_count ? tally->memset_count : UNKNOWN;
    }
    arena_destroy(scratch);
    return tally;
}

const struct tally *measure_tally(const struct scope *scope)
{
    return memo_get(scope->measures, compute_tally);
}
