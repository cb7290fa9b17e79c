/* Replays a pool's events to find the blocks that are live after one of them. */
#ifndef KERNAV_MEASURE_LIVE_BLOCKS_H
#define KERNAV_MEASURE_LIVE_BLOCKS_H

#include "base/vector.h"
#include "store/trace.h"

struct live_block {
    uint64_t address;
    int64_t bytes;
    uint32_t site;
    uint32_t event; /* that allocated it; NO_INDEX for a block from before the first */
    slice_id owner; /* or NO_INDEX */
};

struct live_blocks {
    struct live_block *items; /* oldest first */
    size_t count;
    bool lacks_addresses; /* some allocations cannot be paired with their frees, and are left out */
};

struct live_checkpoint {
    uint32_t next_event;
    struct live_blocks blocks;
};

/* States that replays of one pool have passed, for later ones to start from. Set `arena` and leave the rest zeroed. */
struct live_checkpoints {
    struct arena *arena;
    VECTOR(struct live_checkpoint) list;
};

/* `event` may be NO_INDEX, for the state before the first; `checkpoints` may be NULL. */
struct live_blocks live_blocks_after(struct arena *arena, const struct memory_pool *pool, uint32_t event,
                                     struct live_checkpoints *checkpoints);

/* The block is no longer live after `end_event`. */
typedef void live_block_visitor(void *context, const struct live_block *block, uint32_t end_event);

/* Visits each block that is live at some time up to `event`, in the order in which they end. Those that outlast it end
 * at the next event. False when some allocations lack addresses, and are left out. */
bool live_blocks_visit(struct arena *scratch, const struct memory_pool *pool, uint32_t event, live_block_visitor *visit,
                       void *context);

#endif
