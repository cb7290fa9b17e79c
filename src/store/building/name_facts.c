/* Works out what each name means, once. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "store/slice.h"

enum { NAMES_IN_STRETCH = 512 }; /* demangling and classing one takes microseconds */

enum meaning { AS_KERNEL = 1, AS_OP = 2, AS_HOST_CALL = 4 };

static uint8_t meanings_of(enum slice_kind kind)
{
    switch (kind) {
    case KIND_KERNEL:
        return AS_KERNEL;
    case KIND_FRAMEWORK_OP:
        return AS_OP | AS_HOST_CALL;
    case KIND_COPY:
    case KIND_FILL:
    case KIND_HLO_OP:
    case KIND_TRANSFER:
    case KIND_INSTANT:
        return 0;
    default:
        return AS_HOST_CALL;
    }
}

struct naming {
    struct builder *builder;
    _Atomic uint8_t *meanings; /* for each name */
};

static inline void note_meanings(_Atomic uint8_t *known, uint8_t meanings)
{
    if (meanings & ~atomic_load_explicit(known, memory_order_relaxed)) {
        atomic_fetch_or_explicit(known, meanings, memory_order_relaxed);
    }
}

static void note_slices(void *context, size_t begin, size_t end)
{
    const struct naming *naming = context;
    const struct trace *trace = naming->builder->trace;
    uint8_t of_kind[KIND_COUNT];
    for (enum slice_kind kind = 0; kind < KIND_COUNT; kind++) {
        of_kind[kind] = meanings_of(kind);
    }
    for (slice_id slice = (slice_id)begin; slice < end; slice++) {
        note_meanings(&naming->meanings[slice_name(trace, slice)], of_kind[slice_kind(trace, slice)]);
    }
}

static void work_out_names(void *context, size_t begin, size_t end)
{
    const struct naming *naming = context;
    struct builder *builder = naming->builder;
    for (string_id name = (string_id)begin; name < end; name++) {
        const uint8_t meanings = naming->meanings[name];
        struct name_facts *facts = &builder->parts->names[name];
        if (meanings & AS_KERNEL) {
            job_check();
            facts->demangled = names_demangle(builder->arena, builder_text(builder, name));
            facts->shortened = names_shorten(builder->arena, facts->demangled);
            facts->kernel_class = (uint8_t)names_kernel_class(facts->demangled);
        }
        if (meanings & AS_OP) {
            facts->op_class = (uint8_t)names_framework_op_class(builder_text(builder, name));
        }
        if (meanings & AS_HOST_CALL) {
            builder->trace->columns.activity_of_name[name] = (uint8_t)names_host_activity(builder_text(builder, name));
        }
    }
}

void freeze_names(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    const size_t name_count = strings_count(trace->strings);
    parts->names = ARENA_ARRAY(parts->bulk, struct name_facts, name_count);
    builder->trace->columns.activity_of_name = ARENA_ARRAY(parts->bulk, uint8_t, name_count);
    struct naming naming = {builder, ARENA_ARRAY(builder->scratch, _Atomic uint8_t, name_count)};
    parallel_run_stretches(trace->slice_count, STRETCH_ITEMS, note_slices, &naming);
    for (uint32_t i = 0; i < trace->total_count; i++) {
        note_meanings(&naming.meanings[trace->totals[i].name], meanings_of(trace->totals[i].kind));
    }
    parallel_run_stretches(name_count, NAMES_IN_STRETCH, work_out_names, &naming);
    parts->hlo_op_classes = ARENA_ARRAY(parts->bulk, uint8_t, trace->hlo_op_count);
    for (uint32_t i = 0; i < trace->hlo_op_count; i++) {
        const struct hlo_op *op = &trace->hlo_ops[i];
        parts->hlo_op_classes[i] = (uint8_t)names_hlo_op_class(
            trace_text(trace, op->category), trace_text(trace, op->name), trace_text(trace, op->framework_op));
    }
}

/* The op's class where the slice is one of its kernels, else CLASS_OTHER. */
static enum kernel_class class_of_owner(const struct trace *trace, slice_id slice)
{
    const slice_id owner = slice_kind(trace, slice) == KIND_KERNEL ? slice_owner(trace, slice) : NO_INDEX;
    return owner == NO_INDEX ? CLASS_OTHER : slice_class(trace, owner);
}

/* One kernel does the work of these ops. Where its name shows which, the op's others only prepare or finish it. */
static bool has_one_main_kernel(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV || kernel_class == CLASS_ATTENTION ||
           kernel_class == CLASS_COLLECTIVE;
}

void freeze_classes_by_op(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    index_vector unnamed = {0};
    for (slice_id slice = 0; slice < parts->owned_count; slice++) {
        job_check_every(slice);
        if (slice_class(trace, slice) == CLASS_OTHER && class_of_owner(trace, slice) != CLASS_OTHER) {
            VECTOR_PUSH(builder->scratch, &unnamed, slice);
        }
    }
    if (unnamed.count == 0) {
        return;
    }
    struct map has_main_kernel = {.arena = builder->scratch};
    for (slice_id slice = 0; slice < parts->owned_count; slice++) {
        job_check_every(slice);
        if (has_one_main_kernel(slice_class(trace, slice)) && slice_owner(trace, slice) != NO_INDEX) {
            map_put(&has_main_kernel, slice_owner(trace, slice), true);
        }
    }
    uint8_t *classes = ARENA_ARRAY(parts->bulk, uint8_t, parts->linked_count);
    for (size_t slice_at = 0; slice_at < unnamed.count; slice_at++) {
        const slice_id *slice = &unnamed.items[slice_at];
        const enum kernel_class of_op = class_of_owner(trace, *slice);
        const bool helps =
            has_one_main_kernel(of_op) && map_get(&has_main_kernel, slice_owner(trace, *slice)) != NO_INDEX;
        classes[*slice] = (uint8_t)(helps ? CLASS_OTHER : of_op);
    }
    parts->classes_by_op = classes;
    map_release(&has_main_kernel);
    VECTOR_RELEASE(builder->scratch, &unnamed);
}
