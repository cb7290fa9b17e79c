/* An analysis turns a scope (query/scope.h) into a report. Every analysis works on any trace, and says why if it has
 * nothing to show. */
#ifndef KERNAV_ANALYSIS_ANALYSIS_H
#define KERNAV_ANALYSIS_ANALYSIS_H

#include "measure/roof.h"
#include "table/report.h"

struct pool_memo;
struct what_if_change;

/* Zeroed options are the defaults. */
struct analysis_options {
    const char *group_by; /* one of the analysis's groupings */
    struct given_peaks peaks;
    uint32_t top_count;     /* ops in the "top N" chart */
    const char *collective; /* the category that is charted by replica group */
    const char *module;     /* the HLO module to open, in place of the largest */
    /* Memory: the pool or plan to open and the moment in it, in place of the highest peak. */
    bool has_subject;
    uint32_t subject; /* an index into trace->pools, or into measure_memory_plans */
    bool has_moment;
    int64_t moment;                       /* a time, or a position in program order */
    struct pool_memo *pool_memo;          /* from a caller that asks about moment after moment; else NULL */
    const struct what_if_change *changes; /* for analysis/path/what_if.h */
    size_t change_count;
};

/* A table's columns, for the filter language and the manual. */
struct column_set {
    const char *name;
    const struct column *columns;
    size_t count;
};

#define COLUMN_SETS(...) ((const struct column_set *const[]){__VA_ARGS__, NULL})

/* views/registry.c makes it a view and a command. */
struct analysis {
    struct report *(*run)(struct arena *arena, const struct scope *scope, const struct analysis_options *options);
    /* The values that `group_by` takes for this trace, the default first, ending in NULL. May be NULL. */
    const char *const *(*groupings)(const struct trace *trace);
    const struct column_set *const *column_sets; /* of its tables, from COLUMN_SETS; may be NULL */
};

extern const struct analysis summary_analysis;
extern const struct analysis steps_analysis;
extern const struct analysis gaps_analysis;
extern const struct analysis ranks_analysis;
extern const struct analysis path_analysis;

extern const struct analysis kernels_analysis;
extern const struct analysis events_analysis;
extern const struct analysis ops_analysis;
extern const struct analysis op_charts_analysis;
extern const struct analysis roofline_analysis;
extern const struct analysis call_tree_analysis;
extern const struct analysis flame_analysis;
extern const struct analysis hlo_analysis;
extern const struct analysis hlo_modules_analysis;
extern const struct analysis hlo_passes_analysis;

extern const struct analysis counters_analysis;
extern const struct analysis counter_metrics_analysis;
extern const struct analysis counter_advice_analysis;
extern const struct analysis counter_source_analysis;
extern const struct analysis counter_versions_analysis;
extern const struct analysis layers_analysis;      /* by part */
extern const struct analysis layer_stack_analysis; /* by layer */
extern const struct analysis each_layer_analysis;  /* by both */

extern const struct analysis memory_analysis;        /* every pool and plan, with its peak */
extern const struct analysis live_memory_analysis;   /* one pool: its curve, and what is live at a moment */
extern const struct analysis static_memory_analysis; /* the same for one plan */
extern const struct analysis segments_analysis;
extern const struct analysis out_of_memory_analysis; /* why a pool refused a request */
extern const struct analysis copies_analysis;

/* Everything known about one slice, with every argument. */
struct report *slice_report(struct arena *arena, const struct scope *scope, slice_id slice);

#endif
