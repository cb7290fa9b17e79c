/* What the memory reports share. Private to this folder. */
#ifndef KERNAV_ANALYSIS_MEMORY_MEMORY_H
#define KERNAV_ANALYSIS_MEMORY_MEMORY_H

#include "analysis/live_memory.h"
#include "analysis/memory/pools.h"
#include "measure/memory_failures.h"
#include "measure/memory_plans.h"

extern const struct column_set live_memory_column_set;
extern const struct column_set static_memory_column_set;

extern const char memory_not_recorded[];

/* Ends in NULL; in the order of enum live_grouping. */
extern const char *const live_memory_groupings[];

struct table live_table(const struct live_groups *live);

/* The capacity, or 0 where it is unknown or so far above the peak that it would press the curve flat. */
static inline double memory_chart_ceiling(int64_t peak_bytes, int64_t capacity_bytes)
{
    return capacity_bytes != UNKNOWN && peak_bytes >= capacity_bytes / 2 ? (double)capacity_bytes : 0;
}

/* The bytes in use, stacked by their owners. */
struct chart pool_levels_chart(struct arena *arena, const struct scope *scope, const struct memory_pool *pool,
                               enum live_grouping grouping);

const char *plan_label(struct arena *arena, const struct trace *trace, const struct module_plan *plan);

/* The static peak of the program that a pool's device ran at `time`. */
struct report *static_memory_of_running(struct arena *arena, const struct scope *scope, uint32_t pool, int64_t time);

/* What memory_plan_table groups by. It ends in NULL. */
extern const char *const plan_groupings[];

#endif
