/* What holds a pool's memory at one moment. The groups add up to the bytes in use. */
#ifndef KERNAV_MEASURE_LIVE_GROUPS_H
#define KERNAV_MEASURE_LIVE_GROUPS_H

#include "measure/live_blocks.h"
#include "measure/memory_pools.h"

enum live_grouping { LIVE_BY_OP, LIVE_BY_SCOPE, LIVE_BY_STACK, LIVE_BY_BLOCK };

/* The grouping that says most about a trace's blocks. */
enum live_grouping live_default_grouping(const struct trace *trace);

/* What a block is known by: its op, its scope or a line of its stack. Empty when that is unknown. */
struct bytes live_block_owner(const struct trace *trace, const struct live_block *block, enum live_grouping grouping);

/* The name of the group LIVE_STACK. */
extern const char live_stack_name[];

/* A group holds either recorded blocks, or memory that no recorded block explains: what was allocated before the
 * recording, what has no address, or the stack. */
enum live_group_kind { LIVE_BLOCKS, LIVE_EARLIER, LIVE_UNPAIRED, LIVE_STACK };

struct live_group {
    const char *name;
    int64_t size_bytes;
    double share;
    int64_t count;
    int64_t largest_bytes;
    const char *shape; /* these four are of the largest block */
    const char *type;
    const char *region;
    const char *stack;
    int64_t age_ns;
    enum live_group_kind kind;
    uint32_t key;
    uint32_t largest_event;
};

struct live_groups {
    const struct scope *scope;
    uint32_t pool;
    struct pool_state state;
    enum live_grouping grouping;
    struct live_blocks blocks;
    uint32_t *keys;                 /* of each block's group */
    const struct live_group *items; /* by falling size */
    size_t count;
};

/* Ages are measured to the time of `state`. `event` and `checkpoints` are as for live_blocks_after. */
const struct live_groups *live_groups_after(struct arena *arena, const struct scope *scope, uint32_t pool,
                                            uint32_t event, const struct pool_state *state, enum live_grouping grouping,
                                            struct live_checkpoints *checkpoints);

/* The blocks of the group with that key, equal ones together. */
const struct live_groups *live_groups_inside(struct arena *arena, const struct live_groups *live, uint32_t key);

/* "silu (/src/model.py:12)" as "silu (model.py:12)". */
const char *live_frame_without_directories(struct arena *arena, const char *frame);

#endif
