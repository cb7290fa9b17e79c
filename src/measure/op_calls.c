#include "measure/op_calls.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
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
    index_vector work;            /* all that has an owner: by owner, then by device, then by start */
    struct map indexes;           /* from an op that has more than MOST_KERNELS_OF_AN_OP of it, into `sums` */
    VECTOR(struct own_work) sums; /* any other op's is added up when it is asked for */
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

static int compare_owners(const void *a, const void *b, const void *trace)
{
    return COMPARE_VALUES(slice_context(trace, *(const slice_id *)a), slice_context(trace, *(const slice_id *)b));
}

/* Adds up the work of `op` that starts at `*position`, and moves past it. */
static struct own_work sum_from(const struct trace *trace, const index_vector *work, slice_id op, size_t *position)
{
    struct own_work own = {.device = NO_INDEX};
    for (; *position < work->count && slice_context(trace, work->items[*position]) == op; ++*position) {
        own.device = own.device == NO_INDEX ? slice_device(trace, work->items[*position]) : own.device;
        add_work(&own, trace, work->items[*position]);
    }
    return own;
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
            if (slice_owner(trace, work.items[at]) != NO_INDEX) {
                VECTOR_PUSH(arena, &all->work, work.items[at]);
            }
        }
    }
    sort_items(arena, all->work.items, all->work.count, sizeof(slice_id), compare_owners, trace);
    for (size_t at = 0; at + MOST_KERNELS_OF_AN_OP < all->work.count;) {
        job_check_every(at);
        const slice_id op = slice_context(trace, all->work.items[at]);
        if (slice_context(trace, all->work.items[at + MOST_KERNELS_OF_AN_OP]) == op) {
            map_put(&all->indexes, op, (uint32_t)all->sums.count);
            VECTOR_PUSH(arena, &all->sums, sum_from(trace, &all->work, op, &at));
        } else {
            at++;
        }
    }
    return all;
}

static struct own_work sum_of(const struct trace *trace, const index_vector *work, slice_id op)
{
    size_t first = 0;
    BISECT(first, work->count, slice_context(trace, work->items[middle]) < op);
    return sum_from(trace, work, op, &first);
}

struct own_work op_own_work(const struct trace *trace, slice_id op)
{
    const struct own_works *all = memo_get(trace->measures, gather_own_work);
    const uint32_t index = map_get(&all->indexes, op);
    struct own_work own = index == NO_INDEX ? sum_of(trace, &all->work, op) : all->sums.items[index];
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
