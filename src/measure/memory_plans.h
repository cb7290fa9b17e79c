/* The static memory plans of all of a trace's modules. */
#ifndef KERNAV_MEASURE_MEMORY_PLANS_H
#define KERNAV_MEASURE_MEMORY_PLANS_H

#include "hlo/hlo.h"
#include "store/trace.h"

struct module_plan {
    uint32_t module;
    const struct hlo_memory_plan *plan;
    const char *loss; /* what its text has lost, or NULL */
};

struct module_plans {
    const struct module_plan *items;
    size_t count;
};

/* Returns the plans that use any memory. The failures of a log come first, latest first. Then come the plans for main
 * device memory, and then the others, each by falling peak. */
struct module_plans measure_memory_plans(const struct trace *trace);

/* The highest planned peak of main device memory, or UNKNOWN. */
int64_t measure_static_peak_bytes(const struct trace *trace);

/* The last out-of-memory failure of a log, or NULL. */
const struct module_plan *measure_failed_plan(const struct trace *trace);

/* The memory of the device that a plan is for, or UNKNOWN. */
int64_t plan_capacity(const struct trace *trace, const struct hlo_memory_plan *plan);

/* The padding of what is live at a position; UNKNOWN when no buffer tells. */
int64_t plan_padding(const struct hlo_memory_plan *plan, size_t position);

bool plan_buffer_is_live(const struct hlo_buffer *buffer, size_t position);

enum plan_grouping { PLAN_BY_BUFFER, PLAN_BY_ROLE, PLAN_BY_OP, PLAN_BY_SCOPE, PLAN_BY_SOURCE };

struct plan_query {
    const struct hlo_memory_plan *plan;
    size_t position;
    enum plan_grouping grouping;
};

/* One buffer, or several that share a role, an op, a scope or a source line. */
struct buffer_group {
    const char *name;
    const char *role;
    int64_t size_bytes;
    double share;
    int64_t count;
    int64_t padding_bytes;
    const char *shape;
    const char *framework_op;
    const char *source;
    int64_t first;
    int64_t last;
};

struct buffer_groups {
    const struct buffer_group *items; /* by falling size */
    size_t count;
};

/* Groups the buffers that are live at the query's position. If `within` is not NULL, only the buffers in the group of
 * that name count. Otherwise, a plan that was read from text ends with a row for its remaining allocations, so that the
 * rows add up to its peak. */
struct buffer_groups plan_groups_at(struct arena *arena, struct plan_query query, const struct plan_query *within,
                                    const char *group);

#endif
