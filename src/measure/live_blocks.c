#include "measure/live_blocks.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/vector.h"

/* Checkpoints lie at least this far apart, and further where much is live, so they take a few bytes an event. */
enum { CHECKPOINT_EVENTS = 8192, CHECKPOINT_EVENTS_PER_BLOCK = 8 };

/* Only what is live is kept, so that the replay stays in the cache however many events there are. */
struct replay {
    struct arena *arena;
    struct map slot_of_address;
    VECTOR(struct live_block) slots;
    index_vector vacant;
    bool lacks_addresses;
    uint32_t event;            /* the one being replayed */
    live_block_visitor *visit; /* may be NULL */
    void *context;
};

static void end_block(const struct replay *replay, uint32_t slot)
{
    if (replay->visit && replay->slots.items[slot].bytes > 0) {
        replay->visit(replay->context, &replay->slots.items[slot], replay->event);
    }
}

static void allocate(struct replay *replay, struct live_block block)
{
    const uint32_t fresh = replay->vacant.count ? VECTOR_LAST(&replay->vacant) : (uint32_t)replay->slots.count;
    const uint32_t slot = map_get_or_put(&replay->slot_of_address, block.address, fresh);
    if (slot == replay->slots.count) {
        VECTOR_PUSH(replay->arena, &replay->slots, block);
        return;
    }
    replay->vacant.count -= slot == fresh;
    end_block(replay, slot);
    replay->slots.items[slot] = block;
}

static void release(struct replay *replay, uint64_t address)
{
    const uint32_t slot = map_get(&replay->slot_of_address, address);
    if (slot != NO_INDEX) {
        map_put(&replay->slot_of_address, address, NO_INDEX);
        end_block(replay, slot);
        replay->slots.items[slot].bytes = 0;
        VECTOR_PUSH(replay->arena, &replay->vacant, slot);
    }
}

static int compare_ages(const void *a, const void *b, const void *context)
{
    (void)context;
    /* NO_INDEX wraps round to come first. */
    return COMPARE_VALUES(((const struct live_block *)a)->event + 1, ((const struct live_block *)b)->event + 1);
}

/* `items` has room for the live blocks, and may be the replay's own slots. */
static struct live_blocks gather(const struct replay *replay, struct live_block *items)
{
    struct live_blocks live = {items, 0, replay->lacks_addresses};
    for (size_t slot = 0; slot < replay->slots.count; slot++) {
        if (replay->slots.items[slot].bytes > 0) {
            live.items[live.count++] = replay->slots.items[slot];
        }
    }
    return live;
}

/* Sets up the latest known state before event `end`, and returns the first event that is still to be replayed. */
static uint32_t begin_replay(struct replay *replay, const struct memory_pool *pool, uint32_t end,
                             const struct live_checkpoints *checkpoints)
{
    size_t after = 0;
    BISECT(after, checkpoints ? checkpoints->list.count : 0, checkpoints->list.items[middle].next_event <= end);
    if (after == 0) {
        for (size_t index = 0; index < pool->initial_block_count; index++) {
            job_check_every(index);
            const struct memory_block *block = &pool->initial_blocks[index];
            allocate(replay, (struct live_block){block->address, block->bytes, block->site, NO_INDEX, NO_INDEX});
        }
        return 0;
    }
    const struct live_checkpoint *checkpoint = &checkpoints->list.items[after - 1];
    for (size_t index = 0; index < checkpoint->blocks.count; index++) {
        job_check_every(index);
        allocate(replay, checkpoint->blocks.items[index]);
    }
    replay->lacks_addresses = checkpoint->blocks.lacks_addresses;
    return checkpoint->next_event;
}

static void leave_checkpoint(const struct replay *replay, uint32_t next_event, struct live_checkpoints *checkpoints)
{
    const size_t latest = checkpoints->list.count ? VECTOR_LAST(&checkpoints->list).next_event : 0;
    if (next_event >= latest + CHECKPOINT_EVENTS + CHECKPOINT_EVENTS_PER_BLOCK * replay->slots.count) {
        struct live_block *items = ARENA_ARRAY(checkpoints->arena, struct live_block, replay->slot_of_address.count);
        VECTOR_PUSH(checkpoints->arena, &checkpoints->list,
                    (struct live_checkpoint){next_event, gather(replay, items)});
    }
}

static void replay_until(struct replay *replay, const struct memory_pool *pool, uint32_t end,
                         struct live_checkpoints *checkpoints)
{
    for (replay->event = begin_replay(replay, pool, end, checkpoints); replay->event < end; replay->event++) {
        job_check_every(replay->event);
        if (checkpoints) {
            leave_checkpoint(replay, replay->event, checkpoints);
        }
        const struct memory_event *step = &pool->events[replay->event];
        if (step->action == MEMORY_FREE) {
            release(replay, step->address);
        } else if (step->action == MEMORY_ALLOCATE && step->address != 0) {
            allocate(replay, (struct live_block){step->address, step->bytes, step->site, replay->event, step->owner});
        } else if (step->action == MEMORY_ALLOCATE && step->bytes > 0) {
            replay->lacks_addresses = true;
        }
    }
}

bool live_blocks_visit(struct arena *scratch, const struct memory_pool *pool, uint32_t event, live_block_visitor *visit,
                       void *context)
{
    struct replay replay = {
        .arena = scratch, .slot_of_address = {.arena = scratch}, .visit = visit, .context = context};
    replay_until(&replay, pool, event + 1, NULL);
    for (uint32_t slot = 0; slot < replay.slots.count; slot++) {
        job_check_every(slot);
        end_block(&replay, slot);
    }
    return !replay.lacks_addresses;
}

struct live_blocks live_blocks_after(struct arena *arena, const struct memory_pool *pool, uint32_t event,
                                     struct live_checkpoints *checkpoints)
{
    struct replay replay = {.arena = arena, .slot_of_address = {.arena = arena}};
    replay_until(&replay, pool, event == NO_INDEX ? 0 : event + 1, checkpoints);
    const struct live_blocks live = gather(&replay, replay.slots.items);
    map_release(&replay.slot_of_address);
    VECTOR_RELEASE(arena, &replay.vacant);
    sort_items(arena, live.items, live.count, sizeof(*live.items), compare_ages, NULL);
    return live;
}
