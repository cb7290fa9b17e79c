/* What a counter profiler recorded for a kernel beside its figures: raw metrics, advice and samples. All of it lies in
 * the launches' arguments, so each call takes time in proportion to the launches. */
#ifndef KERNAV_MEASURE_COUNTERS_RECORDS_H
#define KERNAV_MEASURE_COUNTERS_RECORDS_H

#include "base/vector.h"
#include "measure/counters/counters.h"

struct recorded_metric {
    const char *name;
    const char *unit; /* or NULL */
    const char *text; /* of the longest launch; NULL for a number */
    double value;     /* the mean of a launch; a share is weighted by time */
};

typedef VECTOR(struct recorded_metric) recorded_metrics;

/* In the order of the file. */
recorded_metrics kernel_metrics(struct arena *arena, const struct kernel_counters *kernel);

struct recorded_advice {
    const char *rule;
    const char *message;
    double speedup_percent; /* or NAN */
    bool is_of_one_unit;    /* the speedup is of a unit's efficiency, not of the kernel's time */
};

typedef VECTOR(struct recorded_advice) recorded_advice_list;

/* Each distinct message once, those of the longest launch first. With `longest_only` there are no others. */
recorded_advice_list kernel_advice(struct arena *arena, const struct kernel_counters *kernel, bool longest_only);

struct hot_spot {
    uint64_t address; /* of a line, that of its hottest instruction */
    const char *file; /* NULL where the code has no line */
    int64_t line;     /* or UNKNOWN */
    const char *text; /* or NULL */
    int64_t samples;
};

struct hot_spots {
    struct hot_spot *items; /* by falling samples */
    size_t count;
    int64_t samples;
    int64_t samples_without_line;
};

/* Summed over the launches for each instruction. With `by_line`, the instructions of one source line are joined. */
struct hot_spots kernel_hot_spots(struct arena *arena, const struct kernel_counters *kernel, bool by_line);

#endif
