#include "wire/parts.h"

#include "base/job.h"
#include "base/parallel.h"

struct slot {
    struct arena *arena; /* NULL until the slot is needed */
    void *part;
};

struct parts {
    struct arena *arena;
    struct parts_work work;
    struct parallel_queue *queue;
    struct slot *slots;
    struct slot *being_cut;
    bool has_part;
    struct error cut_error;
};

static void cut_part(void *context)
{
    struct parts *parts = context;
    struct slot *slot = parts->being_cut;
    if (!slot->arena) {
        slot->arena = arena_create(parts->arena);
        slot->part = arena_allocate(slot->arena, 1, parts->work.part_size);
    }
    parts->has_part = parts->work.cut(parts->work.context, slot->part, slot->arena);
}

static bool assign(void *context, size_t slot)
{
    struct parts *parts = context;
    parts->being_cut = &parts->slots[slot];
    return job_run(NULL, cut_part, parts, &parts->cut_error) && parts->has_part;
}

static void prepare(void *context, size_t slot)
{
    const struct parts *parts = context;
    parts->work.decode(parts->work.context, parts->slots[slot].part, parts->slots[slot].arena);
}

struct parts *parts_start(struct arena *arena, const struct parts_work *work)
{
    const size_t slot_count = parallel_queue_slots();
    struct parts *parts = ARENA_NEW(arena, struct parts);
    parts->arena = arena;
    parts->work = *work;
    parts->slots = ARENA_ARRAY(arena, struct slot, slot_count);
    parts->queue = parallel_queue_start(arena, slot_count, &(struct queue_work){assign, prepare, parts});
    return parts;
}

void *parts_next(struct parts *parts)
{
    size_t slot;
    if (parallel_queue_next(parts->queue, &slot)) {
        return parts->slots[slot].part;
    }
    if (parts->cut_error.code != ERROR_NONE) {
        job_fail_again(&parts->cut_error);
    }
    return NULL;
}

struct whole_read {
    struct arena *arena;
    const struct parts_work *work;
    void (*use)(void *context, void *part);
};

static void use_parts(void *context)
{
    const struct whole_read *read = context;
    struct parts *parts = parts_start(read->arena, read->work);
    for (void *part; (part = parts_next(parts));) {
        read->use(read->work->context, part);
    }
}

void parts_read(struct arena *scratch, const struct parts_work *work, void (*use)(void *context, void *part))
{
    struct whole_read read = {arena_create(scratch), work, use};
    arena_destroy_after(read.arena, use_parts, &read);
}
