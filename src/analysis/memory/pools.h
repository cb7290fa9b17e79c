/* How reports choose, name and warn of an allocator's pool. */
#ifndef KERNAV_ANALYSIS_MEMORY_POOLS_H
#define KERNAV_ANALYSIS_MEMORY_POOLS_H

#include "analysis/analysis.h"
#include "measure/memory_pools.h"

enum { NEARLY_FULL_PERCENT = 90 };

/* The chosen pool, else that of the scope with the highest peak, a device's before the host's; NO_INDEX when there is
 * none. */
uint32_t pool_choose(const struct scope *scope, const struct analysis_options *options);
const char *pool_label(struct arena *arena, const struct trace *trace, const struct memory_pool *pool);
struct place pool_place(const struct trace *trace, uint32_t pool, uint32_t event);

/* Notes of failed allocations, and of a peak near the capacity. */
void pool_add_warnings(struct report *report, const struct scope *scope, const struct memory_pool *pool,
                       const struct pool_history *history);

#endif
