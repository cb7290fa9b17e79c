/* Joins the traces of a job's ranks or hosts into one. */
#ifndef KERNAV_STORE_MERGE_H
#define KERNAV_STORE_MERGE_H

#include "store/builder.h"
#include "store/trace.h"

struct clock_fit {
    int64_t offset_ns; /* add it to the trace's times; it includes the shift */
    int64_t shift_ns;  /* what aligning on collectives added to the recorded clock */
    int64_t error_ns;  /* the median distance that is left between matching ends; or UNKNOWN */
};

/* One fit for each trace. */
struct clock_fits {
    const struct clock_fit *items;
    int64_t base_ns; /* add it to the common clock for time since 1970; or UNKNOWN */
};

/* Orders the parts by rank, as trace_merge needs them. */
void trace_merge_order(struct arena *scratch, struct trace **parts, size_t count);

/* Adds the facts and events of the parts to an empty builder. A part may hold several ranks. The caller must not use
 * the parts afterwards. */
void trace_merge_into(struct builder *builder, struct trace *const *parts, size_t count, struct clock_fits clocks);

/* The same as a trace, which lives in a new child of `parent`. */
struct trace *trace_merge(struct arena *parent, struct trace *const *parts, size_t count, struct clock_fits clocks,
                          const char *path, const struct build_options *options);

#endif
