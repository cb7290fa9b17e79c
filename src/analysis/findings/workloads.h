/* Groups a scope's kernels into workloads, which have the same name, launching op and shapes. A check then judges each
 * workload once, and not each call. */
#ifndef KERNAV_ANALYSIS_FINDINGS_WORKLOADS_H
#define KERNAV_ANALYSIS_FINDINGS_WORKLOADS_H

#include "query/scope.h"
#include "table/table.h"

struct workload {
    string_id name;
    enum kernel_class kernel_class;
    const struct detail *detail;
    const struct hlo_op *hlo_op; /* or NULL */
    slice_id longest;            /* NO_INDEX in a file of totals */
    slice_id op;                 /* the framework op that launched the longest, or is it; or NO_INDEX */
    uint32_t device;             /* or NO_INDEX */
    int64_t count;
    int64_t time_ns;       /* inside the range */
    int64_t whole_runs_ns; /* with runs that cross its edges taken whole */
};

struct workloads {
    const struct workload *items;
    size_t count;
    int64_t time_ns;
    const uint32_t *of_kernel; /* for each of trace->kernels, its place in `items` or NO_INDEX; NULL for totals */
};

struct workloads workloads_gather(struct arena *arena, const struct scope *scope);

/* Returns the place of the workload's longest run. In a file that has only totals, the place is empty. */
struct place workload_place(const struct trace *trace, const struct workload *workload);

static inline bool workload_is_matrix_product(const struct workload *workload)
{
    return workload->kernel_class == CLASS_GEMM || workload->kernel_class == CLASS_CONV;
}

#endif
