/* What a run table holds. run_table.c gathers it, and runs.c presents it. */
#ifndef KERNAV_COMPARE_REPORTS_RUNS_H
#define KERNAV_COMPARE_REPORTS_RUNS_H

#include "base/map.h"
#include "compare/run_table.h"

struct run_row {
    int64_t number; /* 0 for the base */
    const char *name;
    const char *path;
    int64_t step_ns;
    int64_t base_ns; /* this and the next are the figures behind the ratio */
    int64_t ns;
    double ratio;
    const char *basis;
    const char *outcome;
    double noise_percent;
    const char *remark; /* the part that changed most, or what stands in the way */
    const char *reason; /* the latter in full; or NULL */
    enum row_tone tone;
    bool has_kernels; /* its kernels' times can stand beside the base's */
};

struct kernel_row {
    const char *name;
    const char *short_name;
    enum kernel_class kernel_class;
    const char *class_name;
    int64_t *times_ns; /* one for each run */
    int64_t range_ns;  /* from the lowest of them to the highest */
};

struct run_table {
    struct arena *arena;
    struct run_row *runs;
    size_t run_count;
    bool per_step;      /* whether the base's figure is */
    struct map indexes; /* by label, into `kernels` */
    VECTOR(struct kernel_row) kernels;
};

#endif
