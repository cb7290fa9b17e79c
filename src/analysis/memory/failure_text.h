/* The sentences on a failed request, which its view and its finding share. */
#ifndef KERNAV_ANALYSIS_MEMORY_FAILURE_TEXT_H
#define KERNAV_ANALYSIS_MEMORY_FAILURE_TEXT_H

#include "measure/memory_failures.h"

/* For scripts: "fragmentation". NULL when the cause is unknown. */
const char *failure_cause_name(enum failure_cause cause);

/* Why the request failed, in the figures that show it. */
const char *failure_reason(struct arena *arena, const struct memory_failure *failure);

const char *failure_advice(struct arena *arena, const struct trace *trace, const struct memory_failure *failure);

#endif
