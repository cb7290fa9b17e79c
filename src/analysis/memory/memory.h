/* What the memory reports share. Private to this folder. */
#ifndef KERNAV_ANALYSIS_MEMORY_MEMORY_H
#define KERNAV_ANALYSIS_MEMORY_MEMORY_H

#include "analysis/live_memory.h"
#include "analysis/memory/pools.h"
#include "analysis/memory_plans.h"

extern const struct column_set live_memory_column_set;
extern const struct column_set static_memory_column_set;

extern const char memory_not_recorded[];

/* Ends in NULL; in the order of enum live_grouping. */
extern const char *const live_memory_groupings[];
enum live_grouping { LIVE_BY_OP, LIVE_BY_SCOPE, LIVE_BY_STACK, LIVE_BY_BLOCK };

/* The grouping that says most about a trace's blocks. */
enum live_grouping live_default_grouping(const struct trace *trace);

struct live_block;
struct bytes live_block_label(const struct trace *trace, const struct live_block *block, enum live_grouping grouping);
void live_add_stack(struct report *report, const char *stack);

struct live_checkpoints;

/* As memory_live_table, with ages measured to the time of `state`. `checkpoints` may be NULL. */
struct table live_table_at(struct arena *arena, const struct scope *scope, uint32_t pool, uint32_t event,
                           const struct pool_state *state, const char *group_by, struct live_checkpoints *checkpoints);

/* The capacity, or 0 where it is unknown or so far above the peak that it would press the curve flat. */
static inline double memory_chart_ceiling(int64_t peak_bytes, int64_t capacity_bytes)
{
    return capacity_bytes != UNKNOWN && peak_bytes >= capacity_bytes / 2 ? (double)capacity_bytes : 0;
}

struct chart pool_levels_chart(struct arena *arena, const struct scope *scope, const struct memory_pool *pool);

struct module_plans plans_of_options(struct arena *arena, const struct trace *trace,
                                     const struct analysis_options *options);
const char *plan_label(struct arena *arena, const struct trace *trace, const struct module_plan *plan);

/* The memory of the device that a plan is for, or UNKNOWN. */
int64_t plan_capacity(const struct trace *trace, const struct hlo_memory_plan *plan);

/* The padding of what is live at a position; UNKNOWN when no buffer tells. */
int64_t plan_padding(const struct hlo_memory_plan *plan, size_t position);

/* The static peak of the program that a pool's device ran at `time`. */
struct report *static_memory_of_running(struct arena *arena, const struct scope *scope, uint32_t pool, int64_t time);

bool plan_buffer_is_live(const struct hlo_buffer *buffer, size_t position);

/* What memory_plan_table groups by. It ends in NULL. */
extern const char *const plan_groupings[];

#endif
