/* The rows of a comparison added up by their kernels, and ranked by how much they differ. */
#ifndef KERNAV_COMPARE_REPORTS_DIFFERENCES_H
#define KERNAV_COMPARE_REPORTS_DIFFERENCES_H

#include "compare/reports/headline.h"
#include "compare/reports/rates.h"
#include "compare/reports/spread.h"

enum cause {
    CAUSE_NONE,
    CAUSE_NOISE,
    CAUSE_SURPLUS,
    CAUSE_COMMUNICATION,
    CAUSE_FUSION,
    CAUSE_FUSION_UNDONE,
    CAUSE_REMATERIALIZATION,
    CAUSE_CALL_COUNT,
    CAUSE_COPIES,
    CAUSE_ONE_SIDE,
    CAUSE_NO_STRETCH,
    CAUSE_PRECISION,
    CAUSE_SHAPE,
    CAUSE_LIBRARY,
    CAUSE_KERNEL,
    CAUSE_DEVICE,
    CAUSE_WORK,
    CAUSE_LAUNCH,
    CAUSE_UNEXPLAINED,
    CAUSE_COUNT,
};

struct difference {
    const char *names[SIDE_COUNT];  /* of the main kernel; NULL for a side without one */
    const char *labels[SIDE_COUNT]; /* the short names of all its kernels */
    int64_t calls[SIDE_COUNT];
    int64_t ns[SIDE_COUNT];
    int64_t recorded_ns[SIDE_COUNT]; /* the sum of the durations, overlap and all */
    int64_t delta_ns;
    double headline_ns[SIDE_COUNT]; /* what it adds to the headline's figures */
    double step_ns[SIDE_COUNT];     /* the same where those are per step; else NAN */
    double step_delta_ns;           /* NAN where it says no more than delta_ns */
    double paired_step_delta_ns;    /* NAN unless several steps are paired */
    double change_percent;
    int64_t repeats;
    struct rates rates[SIDE_COUNT];
    struct spread spread;
    const char *title;       /* both labels in one */
    const char *call_counts; /* "48", or "48 → 24" */
    const char *kind_name;
    const char *class_name;
    const char *faster;
    const char *cause_name;
    const char *evidence;
    const char *reason;
    double confidence;

    const struct row *example; /* the one that differs most */
    enum kernel_class kernel_class;
    enum cause cause;
};

struct differences {
    const struct comparison *comparison;
    struct difference *items; /* by falling size of the difference, with surplus steps and devices last */
    size_t count;
};

/* Adds up the rows. If a headline is given, time in which kernels overlap on one stream counts only once. `headline`
 * and `rates` may be NULL. */
struct differences *differences_find(struct arena *arena, const struct comparison *comparison,
                                     const struct headline *headline, const struct rate_source *rates);

/* Sets the cause and the evidence of each. */
void differences_explain(struct arena *arena, struct differences *differences);
const char *cause_name(enum cause cause);

/* The hooks of a table whose rows each begin with a struct difference, and whose context is the comparison. */
void differences_set_hooks(struct table *table, const struct comparison *comparison);

struct table differences_table(struct arena *arena, const struct differences *differences, enum compare_metric metric);

/* Adds a table for each side, of its kernels that are in no pair. */
void differences_add_unpaired(struct report *report, const struct differences *differences);

extern const struct column_set difference_column_set;
extern const struct column_set unpaired_column_set;

#endif
