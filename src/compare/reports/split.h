/* The whole difference in parts that add up to it. */
#ifndef KERNAV_COMPARE_REPORTS_SPLIT_H
#define KERNAV_COMPARE_REPORTS_SPLIT_H

#include "compare/reports/named_totals.h"

struct split {
    struct named_totals parts; /* ranked */
    bool of_device_time;       /* else, for want of a timeline, of kernel time */
    bool of_paired_steps;      /* surplus steps are left out */
    int64_t whole_ns[SIDE_COUNT];
    int64_t idle_ns[SIDE_COUNT];
    int64_t compilation_ns[SIDE_COUNT];
    int64_t transfer_ns[SIDE_COUNT]; /* copies and fills that are no kernels */
};

struct split split_find(struct arena *arena, const struct comparison *comparison);

/* Kernel time by HLO category, ranked; empty unless both sides have HLO ops. Further steps and devices are left out. */
struct named_totals split_by_category(struct arena *arena, const struct comparison *comparison);
int64_t split_rematerialization_ns(const struct side *side);

#endif
