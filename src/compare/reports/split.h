/* Splits the time of each side of a comparison into parts that add up to it exactly. */
#ifndef KERNAV_COMPARE_REPORTS_SPLIT_H
#define KERNAV_COMPARE_REPORTS_SPLIT_H

#include "compare/reports/headline.h"
#include "compare/reports/named_totals.h"

struct split {
    struct named_totals parts;          /* ranked */
    bool of_device_time;                /* else of kernel time, and the rest is 0 */
    struct breakdown times[SIDE_COUNT]; /* its idle time leaves out compilation */
    int64_t compilation_ns[SIDE_COUNT]; /* idle time in which the host compiled */
    int64_t loading_ns[SIDE_COUNT];     /* the share of the idle time in which it loaded data */
};

struct split split_of_headline(struct arena *arena, const struct headline *headline);

/* Splits the sum of each device's time from its first work to its last. Steps and devices without a counterpart are
 * left out. Without a timeline, it splits the kernel time. */
struct split split_of_spans(struct arena *arena, const struct comparison *comparison);

/* Returns kernel time by HLO category, ranked. It is empty unless both sides have HLO ops. Steps and devices without a
 * counterpart are left out. */
struct named_totals split_by_category(struct arena *arena, const struct comparison *comparison);
int64_t split_rematerialization_ns(const struct side *side);

#endif
