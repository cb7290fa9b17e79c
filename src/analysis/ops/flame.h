/* What the flame graph's report, its view and the export of folded stacks have in common. */
#ifndef KERNAV_ANALYSIS_OPS_FLAME_H
#define KERNAV_ANALYSIS_OPS_FLAME_H

#include "analysis/analysis.h"
#include "measure/stacks.h"

/* The rule that one of flame_analysis's groupings names; NULL names the trace's default. A trace without device time is
 * always weighed by host time. */
struct stack_rule flame_rule(const struct trace *trace, const char *grouping);

/* Returns the rule itself if the trace has the events that it needs, and otherwise the nearest rule that the trace
 * supports. */
struct stack_rule flame_rule_for(const struct trace *trace, struct stack_rule rule);

/* "module", "scope" */
const char *flame_nesting_name(enum call_nesting nesting);

/* Why the root has no time, and what to do about it. */
const char *flame_empty_reason(const struct stacks *stacks);

/* "Block × 24" for a frame that folds numbered siblings, else its name. */
const char *flame_frame_title(struct arena *arena, const struct stack_frame *frame);

/* It borrows the stacks. */
struct report *flame_report(struct arena *arena, const struct stacks *stacks);

#endif
