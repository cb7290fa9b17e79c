/* What holds memory at one moment, in a pool or in a static plan. */
#ifndef KERNAV_ANALYSIS_LIVE_MEMORY_H
#define KERNAV_ANALYSIS_LIVE_MEMORY_H

#include "analysis/analysis.h"
#include "hlo/hlo.h"
#include "measure/live_groups.h"

/* `group_by` is a grouping of live_memory_analysis, or NULL for the trace's default. */
enum live_grouping live_grouping_named(const struct trace *trace, const char *group_by);

/* `group_by` is a grouping of static_memory_analysis, or NULL. */
struct table memory_plan_table(struct arena *arena, const struct hlo_memory_plan *plan, size_t position,
                               const char *group_by);

/* Says how much a plan that failed needed, how much there was, and which buffer was largest. */
const char *plan_failure_text(struct arena *arena, const struct hlo_memory_plan *plan);
const char *plan_failure_advice(const struct hlo_memory_plan *plan);

/* The bytes in use over the scope's range, or over program order, for CHART_LEVELS. A long curve is
 * thinned, and keeps the highest point of each stretch. The peak is marked. */
struct chart_series memory_pool_curve(struct arena *arena, const struct scope *scope, const struct memory_pool *pool);
struct chart_series memory_plan_curve(struct arena *arena, const struct hlo_memory_plan *plan);

/* Creates a cache for live_memory_analysis. It holds what does not depend on the chosen moment, for the pool that was
 * last asked about. Only one job may use it at a time, and it must be cleared before it is used with another scope. */
struct pool_memo *pool_memo_create(struct arena *arena);
void pool_memo_forget(struct pool_memo *memo);

#endif
