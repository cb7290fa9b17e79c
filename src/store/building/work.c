/* Lists each device's work, and the slices that stand for the trace's kernels. */
#include "store/building/state.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/index.h"
#include "store/slice.h"

/* Ids rise with device, stream and place in the file, so a stable sort by start gives the whole order. */
static struct slice_list sorted_by_start(struct builder *builder, const index_vector *slices)
{
    parallel_sort(builder->scratch, slices->items, slices->count, builder->trace->columns.start, NULL, NULL);
    return (struct slice_list){slices->items, slices->count};
}

static size_t choose_work(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    size_t count = 0;
    for (slice_id slice = begin; slice < end; slice++) {
        if (slice_is_work(context, slice)) {
            chosen[count++] = slice;
        }
    }
    return count;
}

struct device_lists {
    struct builder *builder;
    index_vector *work; /* for each device */
};

static void index_device(void *context, size_t index)
{
    const struct device_lists *lists = context;
    struct builder *builder = lists->builder;
    struct device *device = &builder->frozen_devices[index];
    device->work = sorted_by_start(builder, &lists->work[index]);
    device->busy = coverage_of(builder->parts->bulk, builder->trace, device->work);
    if (device->busy.count) {
        device->span = range_cover(device->busy.ranges[0], device->busy.ranges[device->busy.count - 1]);
    }
}

static void list_device_work(void *context)
{
    struct builder *builder = context;
    const struct trace *trace = builder->trace;
    struct device_lists lists = {builder, ARENA_ARRAY(builder->scratch, index_vector, trace->device_count)};
    for (size_t i = 0; i < builder->work.count; i++) {
        const uint32_t device = slice_device(trace, builder->work.items[i]);
        if (device != NO_INDEX) {
            VECTOR_PUSH(builder->parts->bulk, &lists.work[device], builder->work.items[i]);
        }
    }
    parallel_run_if_long(builder->work.count, trace->device_count, index_device, &lists);
}

static bool is_whole(const struct trace *trace, slice_id slice)
{
    return !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED | SLICE_BOOKKEEPING);
}

static void list_work_of_kind(struct builder *builder, enum slice_kind kind, index_vector *kernels)
{
    const struct trace *trace = builder->trace;
    for (size_t i = 0; trace->kind_counts[kind] && i < builder->work.count; i++) {
        if (slice_kind(trace, builder->work.items[i]) == kind) {
            VECTOR_PUSH(builder->parts->bulk, kernels, builder->work.items[i]);
        }
    }
}

static void list_outermost_ops(struct builder *builder, index_vector *kernels)
{
    const struct trace *trace = builder->trace;
    bool *inside = ARENA_ARRAY(builder->scratch, bool, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const slice_id parent = slice_parent(trace, slice);
        inside[slice] = parent != NO_INDEX && inside[parent];
        if (!inside[slice] && slice_kind(trace, slice) == KIND_FRAMEWORK_OP && is_whole(trace, slice)) {
            inside[slice] = true;
            VECTOR_PUSH(builder->parts->bulk, kernels, slice);
        }
    }
}

static void list_leaves(struct builder *builder, index_vector *kernels)
{
    const struct trace *trace = builder->trace;
    bool *has_child = ARENA_ARRAY(builder->scratch, bool, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (slice_parent(trace, slice) != NO_INDEX && slice_kind(trace, slice) != KIND_INSTANT) {
            has_child[slice_parent(trace, slice)] = true;
        }
    }
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (!has_child[slice] && slice_kind(trace, slice) != KIND_INSTANT && is_whole(trace, slice)) {
            VECTOR_PUSH(builder->parts->bulk, kernels, slice);
        }
    }
}

static bool has_totals_of(const struct trace *trace, enum slice_kind kind)
{
    for (uint32_t i = 0; i < trace->total_count; i++) {
        if (trace->totals[i].kind == kind) {
            return true;
        }
    }
    return false;
}

static enum kernel_basis list_kernels(struct builder *builder, index_vector *kernels)
{
    const struct trace *trace = builder->trace;
    list_work_of_kind(builder, KIND_KERNEL, kernels);
    if (kernels->count || has_totals_of(trace, KIND_KERNEL)) {
        return BASIS_GPU_KERNELS;
    }
    list_work_of_kind(builder, KIND_HLO_OP, kernels);
    if (kernels->count || has_totals_of(trace, KIND_HLO_OP)) {
        return BASIS_HLO_OPS;
    }
    list_outermost_ops(builder, kernels);
    if (kernels->count || has_totals_of(trace, KIND_FRAMEWORK_OP)) {
        return BASIS_FRAMEWORK_OPS;
    }
    list_leaves(builder, kernels);
    return kernels->count || trace->total_count ? BASIS_SLICES : BASIS_NONE;
}

static void find_kernels(void *context)
{
    struct builder *builder = context;
    index_vector kernels = {0};
    builder->trace->basis = list_kernels(builder, &kernels);
    builder->trace->kernels = sorted_by_start(builder, &kernels);
}

void freeze_work(struct builder *builder)
{
    static parallel_task *const tasks[] = {list_device_work, find_kernels};
    const index_vector work =
        parallel_choose(builder->scratch, builder->trace->slice_count, choose_work, builder->trace);
    builder->work = (struct slice_list){work.items, work.count};
    parallel_run_tasks(work.count, tasks, COUNT_OF(tasks), builder);
}
