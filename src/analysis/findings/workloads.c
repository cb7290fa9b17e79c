#include "analysis/findings/workloads.h"

#include "base/job.h"
#include "base/map.h"

typedef VECTOR(struct workload) workload_vector;

static const struct hlo_op *hlo_op_of(const struct trace *trace, const struct detail *detail)
{
    return detail_hlo_op(detail) != NO_INDEX ? &trace->hlo_ops[detail->hlo_op] : NULL;
}

/* A small number for each distinct name and detail. */
static uint32_t identity_of(struct map *identities, const struct trace *trace, slice_id slice)
{
    return map_get_or_put(identities, map_pair(slice_name(trace, slice), slice_detail_id(trace, slice)),
                          (uint32_t)identities->count);
}

static const uint32_t *gather_slices(struct arena *arena, const struct scope *scope, workload_vector *workloads)
{
    const struct trace *trace = scope->trace;
    struct map identities = {.arena = arena};
    struct map indexes = {.arena = arena};
    uint32_t *of_kernel = ARENA_ARRAY(arena, uint32_t, trace->kernels.count);
    for (size_t position = 0; position < trace->kernels.count; position++) {
        job_check_every(position);
        const slice_id slice = trace->kernels.items[position];
        if (!scope_has(scope, slice) || slice_duration(trace, slice) == 0) {
            of_kernel[position] = NO_INDEX;
            continue;
        }
        const slice_id op = slice_kind(trace, slice) == KIND_FRAMEWORK_OP ? slice : slice_owner(trace, slice);
        const uint32_t own = identity_of(&identities, trace, slice);
        const uint64_t key = map_pair(own, op == NO_INDEX ? NO_INDEX : identity_of(&identities, trace, op));
        const uint32_t index = map_get_or_put(&indexes, key, (uint32_t)workloads->count);
        if (index == workloads->count) {
            VECTOR_PUSH(arena, workloads,
                        (struct workload){
                            .name = slice_name(trace, slice),
                            .kernel_class = slice_class(trace, slice),
                            .detail = slice_detail(trace, slice),
                            .hlo_op = hlo_op_of(trace, slice_detail(trace, slice)),
                            .longest = slice,
                            .op = op,
                            .device = slice_device(trace, slice),
                        });
        }
        struct workload *workload = &workloads->items[index];
        of_kernel[position] = index;
        workload->count++;
        workload->time_ns += scope_duration(scope, slice);
        workload->whole_runs_ns += slice_duration(trace, slice);
        if (slice_duration(trace, slice) > slice_duration(trace, workload->longest)) {
            workload->longest = slice;
            workload->op = op;
        }
    }
    map_release(&identities);
    map_release(&indexes);
    return of_kernel;
}

static void gather_totals(struct arena *arena, const struct scope *scope, workload_vector *workloads)
{
    const struct trace *trace = scope->trace;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        const int64_t time_ps = total_own_ps(total);
        if (!trace_total_is_kernel(trace, total) || time_ps <= 0 || total->count <= 0 ||
            !scope_has_total(scope, total)) {
            continue;
        }
        VECTOR_PUSH(arena, workloads,
                    (struct workload){
                        .name = total->name,
                        .kernel_class = trace_total_class(trace, total),
                        .detail = &trace->details[total->detail],
                        .hlo_op = hlo_op_of(trace, &trace->details[total->detail]),
                        .longest = NO_INDEX,
                        .op = NO_INDEX,
                        .device = total->device,
                        .count = total->count,
                        .time_ns = picoseconds_to_ns(time_ps),
                        .whole_runs_ns = picoseconds_to_ns(time_ps),
                    });
    }
}

struct workloads workloads_gather(struct arena *arena, const struct scope *scope)
{
    workload_vector workloads = {0};
    const uint32_t *of_kernel = NULL;
    if (scope->trace->basis != BASIS_SLICES && scope->trace->kernels.count > 0) {
        of_kernel = gather_slices(arena, scope, &workloads);
    } else if (scope->trace->basis != BASIS_SLICES) {
        gather_totals(arena, scope, &workloads);
    }
    int64_t time_ns = 0;
    for (size_t index = 0; index < workloads.count; index++) {
        time_ns = saturating_add(time_ns, workloads.items[index].time_ns);
    }
    return (struct workloads){workloads.items, workloads.count, time_ns, of_kernel};
}

struct place workload_place(const struct trace *trace, const struct workload *workload)
{
    return place_of_slice(trace, workload->longest);
}
