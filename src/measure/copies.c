#include "measure/copies.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/costs.h"
#include "measure/device_time.h"
#include "store/index.h"

typedef VECTOR(struct transfer) transfer_vector;

enum host_memory copy_host_memory(const struct detail *detail)
{
    if (detail->direction == COPY_ON_DEVICE || detail->direction == COPY_PEER) {
        return HOST_MEMORY_UNKNOWN;
    }
    return detail->known & DETAIL_PAGEABLE                       ? HOST_PAGEABLE
           : detail->known & DETAIL_PINNED                       ? HOST_PINNED
           : detail->known & (DETAIL_MANAGED | DETAIL_ON_DEMAND) ? HOST_MANAGED
                                                                 : HOST_MEMORY_UNKNOWN;
}

static void add_to_sum(struct copy_sum *sum, const struct copy_sum *more)
{
    *sum = (struct copy_sum){
        .count = known_sum(sum->count, more->count),
        .total_ns = known_sum(sum->total_ns, more->total_ns),
        .exposed_ns = known_sum(sum->exposed_ns, more->exposed_ns),
        .sized_count = sum->sized_count + more->sized_count,
        .bytes = saturating_add(sum->bytes, more->bytes),
        .largest_bytes = max_i64(sum->largest_bytes, more->largest_bytes),
        .timed_bytes = saturating_add(sum->timed_bytes, more->timed_bytes),
        .timed_ns = saturating_add(sum->timed_ns, more->timed_ns),
        .cut = sum->cut || more->cut,
    };
}

void copy_sum_add(struct copy_sum *sum, const struct scope *scope, const struct transfer *transfer)
{
    const struct trace *trace = scope->trace;
    const slice_id slice = transfer->slice;
    const struct detail *detail = slice_detail(trace, slice);
    const bool timed = !slice_has_flag(trace, slice, SLICE_NO_DURATION);
    struct copy_sum one = {1, timed ? scope_duration(scope, slice) : UNKNOWN, transfer->exposed_ns};
    if (slice_kind(trace, slice) == KIND_COPY && detail->known & DETAIL_BYTES && detail->bytes >= 0) {
        one.sized_count = 1;
        one.largest_bytes = detail->bytes;
        one.cut = scope_clips(scope, slice);
        one.bytes = one.cut ? round_to_i64((double)detail->bytes * (double)scope_duration(scope, slice) /
                                           (double)slice_duration(trace, slice))
                            : detail->bytes;
        one.timed_bytes = timed ? one.bytes : 0;
        one.timed_ns = timed ? one.total_ns : 0;
    }
    add_to_sum(sum, &one);
}

double copy_sum_gib_per_second(const struct copy_sum *sum)
{
    return gib_per_second((double)sum->timed_bytes, (double)sum->timed_ns);
}

static void add_device(struct arena *arena, transfer_vector *transfers, const struct scope *scope, uint32_t device)
{
    const struct trace *trace = scope->trace;
    const struct slice_list work = trace->devices[device].work;
    const struct coverage *exposed =
        trace->facts.timing == TIMING_RECORDED ? &measure_device_loads(trace)[device].exposed_copies : NULL;
    int64_t counted_until = INT64_MIN;
    for (size_t index = 0; index < work.count; index++) {
        job_check_every(index);
        const slice_id slice = work.items[index];
        if (slice_kind(trace, slice) == KIND_KERNEL || breakdown_part_of(trace, slice) != WORK_COPY ||
            !scope_has(scope, slice)) {
            continue;
        }
        const struct time_range fresh = {max_i64(counted_until, slice_start(trace, slice)), slice_end(trace, slice)};
        counted_until = max_i64(counted_until, fresh.end);
        VECTOR_PUSH(
            arena, transfers,
            (struct transfer){slice, exposed ? coverage_in(exposed, range_intersect(fresh, scope->range)) : UNKNOWN});
    }
}

static void add_host(struct arena *arena, transfer_vector *transfers, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    for (slice_id slice = 0; trace->kind_counts[KIND_COPY] > 0 && slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (slice_kind(trace, slice) == KIND_COPY && slice_device(trace, slice) == NO_INDEX &&
            slice_is_work(trace, slice) && scope_has(scope, slice)) {
            VECTOR_PUSH(arena, transfers, (struct transfer){slice, UNKNOWN});
        }
    }
}

enum { GROUP_COUNT = (COPY_ON_HOST + 1) * HOST_MEMORY_COUNT };

static struct copy_group *group_of(struct copy_group groups[GROUP_COUNT], const struct detail *detail)
{
    struct copy_group *group = &groups[detail->direction * HOST_MEMORY_COUNT + copy_host_memory(detail)];
    if (group->sum.count == 0) {
        *group = (struct copy_group){detail->direction, copy_host_memory(detail), .longest = NO_INDEX};
    }
    return group;
}

static void group_transfers(struct arena *arena, struct copy_group groups[GROUP_COUNT], const struct scope *scope,
                            const transfer_vector *transfers)
{
    const struct trace *trace = scope->trace;
    index_vector slices[GROUP_COUNT] = {0};
    for (size_t index = 0; index < transfers->count; index++) {
        job_check_every(index);
        const slice_id slice = transfers->items[index].slice;
        if (slice_kind(trace, slice) != KIND_COPY) {
            continue;
        }
        struct copy_group *group = group_of(groups, slice_detail(trace, slice));
        copy_sum_add(&group->sum, scope, &transfers->items[index]);
        index_vector *members = &slices[group - groups];
        VECTOR_PUSH(arena, members, slice);
        group->slices = (struct slice_list){members->items, members->count};
        if (group->longest == NO_INDEX || slice_duration(trace, slice) > slice_duration(trace, group->longest)) {
            group->longest = slice;
        }
    }
}

/* Totals stand for the copies only where the trace has no single ones. They tell no sizes. */
static void group_totals(struct copy_group groups[GROUP_COUNT], const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    for (uint32_t index = 0; trace->kind_counts[KIND_COPY] == 0 && index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        if (total->kind == KIND_COPY && scope_has_total(scope, total)) {
            add_to_sum(&group_of(groups, &trace->details[total->detail])->sum,
                       &(struct copy_sum){total->count, picoseconds_to_ns(total_own_ps(total)), UNKNOWN});
        }
    }
}

static const void *compute_copies(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    transfer_vector transfers = {0};
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        add_device(arena, &transfers, scope, device);
    }
    add_host(arena, &transfers, scope);
    struct copy_group *groups = ARENA_ARRAY(arena, struct copy_group, GROUP_COUNT);
    group_transfers(arena, groups, scope, &transfers);
    group_totals(groups, scope);

    struct copies *copies = ARENA_NEW(arena, struct copies);
    *copies = (struct copies){transfers.items, transfers.count, groups};
    for (size_t index = 0; index < GROUP_COUNT; index++) {
        if (groups[index].sum.count != 0) {
            add_to_sum(&copies->sum, &groups[index].sum);
            groups[copies->group_count++] = groups[index];
        }
    }
    SORT_BY(arena, groups, copies->group_count, FALLING(sum.total_ns));
    return copies;
}

const struct copies *measure_copies(const struct scope *scope)
{
    return memo_get(scope->measures, compute_copies);
}
