#include "measure/op_calls.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "names/traits.h"

/* Both keep the work for one call small, whatever a trace holds. Autocast records about ten ops for each input that
 * it casts. */
enum { MOST_KERNELS_OF_AN_OP = 16, MOST_SLICES_BEFORE_INNER_CALL = 256 };

enum transfer_link slice_transfer_link(const struct trace *trace, slice_id slice)
{
    switch (slice_kind(trace, slice) == KIND_COPY ? slice_detail(trace, slice)->direction : COPY_ON_DEVICE) {
    case COPY_ON_DEVICE:
        return TRANSFER_NONE;
    case COPY_TO_DEVICE:
    case COPY_TO_HOST:
        return TRANSFER_HOST;
    case COPY_PEER:
        return TRANSFER_PEER;
    default:
        return TRANSFER_UNTOLD;
    }
}

struct own_works {
    struct map indexes; /* by op, into `items` */
    VECTOR(struct own_work) items;
};

static void add_work(struct own_work *own, const struct trace *trace, slice_id work)
{
    const enum transfer_link link = slice_transfer_link(trace, work);
    int64_t *ns = link != TRANSFER_NONE                    ? &own->transfer_ns
                  : slice_kind(trace, work) == KIND_KERNEL ? &own->kernel_ns
                                                           : &own->local_ns;
    *ns = saturating_add(*ns, slice_duration(trace, work));
    own->link = own->link == TRANSFER_NONE ? link : own->link;
    own->says_tf32 |= slice_has_flag(trace, work, SLICE_FROM_GRAPH) && slice_class(trace, work) == CLASS_GEMM &&
                      names_says_tf32(trace_demangled_name(trace, slice_name(trace, work)));
}

static const void *gather_own_work(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct own_works *all = ARENA_NEW(arena, struct own_works);
    all->indexes.arena = arena;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t at = 0; at < work.count; at++) {
            job_check_every(at);
            const slice_id owner = slice_owner(trace, work.items[at]);
            if (owner == NO_INDEX) {
                continue;
            }
            const uint32_t index = map_get_or_put(&all->indexes, owner, (uint32_t)all->items.count);
            if (index == all->items.count) {
                VECTOR_PUSH(arena, &all->items, (struct own_work){.device = device});
            }
            add_work(&all->items.items[index], trace, work.items[at]);
        }
    }
    return all;
}

struct own_work op_own_work(const struct trace *trace, slice_id op)
{
    const struct own_works *all = memo_get(trace->measures, gather_own_work);
    const uint32_t index = map_get(&all->indexes, op);
    struct own_work own = index == NO_INDEX ? (struct own_work){.device = NO_INDEX} : all->items.items[index];
    own.link = own.transfer_ns > saturating_add(own.kernel_ns, own.local_ns) ? own.link : TRANSFER_NONE;
    return own;
}

uint32_t op_device(const struct trace *trace, slice_id op)
{
    const uint32_t device = slice_is_borrowed(trace, op) ? slice_device(trace, op) : op_own_work(trace, op).device;
    if (device != NO_INDEX) {
        return device;
    }
    const struct slice_list launched = slices_launched_by(trace, op, slice_subtree_end(trace, op));
    return launched.count > 0 ? slice_device(trace, launched.items[0]) : NO_INDEX;
}

bool op_is_redispatched(const struct trace *trace, slice_id op)
{
    if (slice_has_flag(trace, op, SLICE_LEAF)) {
        return false;
    }
    const slice_id end = slice_subtree_end(trace, op);
    for (slice_id inner = op + 1; inner < end && inner - op <= MOST_SLICES_BEFORE_INNER_CALL; inner++) {
        if (slice_name(trace, inner) == slice_name(trace, op) && slice_kind(trace, inner) == KIND_FRAMEWORK_OP) {
            return op_own_work(trace, op).device == NO_INDEX;
        }
    }
    return false;
}

bool op_launched_tf32(const struct trace *trace, slice_id op)
{
    if (slice_is_borrowed(trace, op)) {
        return op_own_work(trace, op).says_tf32;
    }
    const struct slice_list kernels = slices_launched_by(trace, op, slice_subtree_end(trace, op));
    for (size_t index = 0; index < min_size(kernels.count, MOST_KERNELS_OF_AN_OP); index++) {
        if (names_says_tf32(trace_demangled_name(trace, slice_name(trace, kernels.items[index])))) {
            return true;
        }
    }
    return false;
}
