/* Compares two scopes, which may be two traces, two steps or two ranks, and makes reports of the result. */
#ifndef KERNAV_COMPARE_COMPARE_H
#define KERNAV_COMPARE_COMPARE_H

#include "analysis/analysis.h"

enum compare_method { METHOD_HYBRID, METHOD_NAME, METHOD_SEQUENCE, METHOD_COUNT };
enum compare_metric { METRIC_TIME, METRIC_THROUGHPUT, METRIC_EFFICIENCY, METRIC_COUNT };

/* Each ends in NULL. */
extern const char *const compare_method_names[METHOD_COUNT + 1];
extern const char *const compare_metric_names[METRIC_COUNT + 1];

struct gate;

/* Zeroed options are the defaults. */
struct compare_options {
    enum compare_metric metric;
    double cost_per_hour[2];
    int64_t fusion_threshold_ns;
    struct analysis_options analysis;
    const struct gate *gates; /* judged already, for `compare analyze` to show */
    size_t gate_count;
    bool only_for_people; /* parts that only scripts get may be left out */
};

/* The alignment, which is the slow part. It borrows the scopes, and is read-only once made. */
struct comparison;
struct comparison *compare_scopes(struct arena *arena, const struct scope *a, const struct scope *b,
                                  enum compare_method method);

typedef struct report *compare_report(struct arena *arena, const struct comparison *comparison,
                                      const struct compare_options *options);

compare_report compare_align_report;       /* every row, unfolded */
compare_report compare_sequence_report;    /* the same for people: repeats folded, the sides next to each other */
compare_report compare_listing_report;     /* that, followed by the unpaired kernels of each side */
compare_report compare_analyze_report;     /* who is faster, where and why */
compare_report compare_summary_report;     /* the verdict, causes and parts of that, for a pane */
compare_report compare_differences_report; /* the ranked differences of that, to fit a pane */
compare_report compare_fusion_report;
compare_report compare_host_report;
compare_report compare_runs_report;     /* the table of compare/run_table.h, for these two */
compare_report compare_counters_report; /* pairs kernels by their names, whatever the alignment says */
compare_report compare_hlo_report;
compare_report compare_layers_report;

/* A kernel of the other side in the same row, or NO_INDEX. `side` is that of `slice`: 0 for A. */
slice_id compare_partner(const struct comparison *comparison, uint32_t side, slice_id slice);

/* Both memory curves, and what changed at the peak. It needs no alignment. */
struct report *compare_memory_report(struct arena *arena, const struct scope *a, const struct scope *b,
                                     const struct analysis_options *options);

/* For views/registry.c. The list ends in NULL. */
extern const struct column_set *const compare_counters_column_sets[];
extern const struct column_set alignment_column_set;
extern const struct column_set sequence_column_set;
extern const struct column_set fusion_column_set;
extern const struct column_set run_column_set;
extern const struct column_set run_kernel_column_set;
extern const struct column_set compare_layers_column_set;

#endif
