/* Estimates the work of products, convolutions, attention, elementwise ops and copies from their recorded inputs. */
#ifndef KERNAV_MEASURE_OP_ESTIMATES_H
#define KERNAV_MEASURE_OP_ESTIMATES_H

#include "store/slice.h"

/* NAN and 0 where there is no rule, or the inputs do not fit it. */
struct op_estimate {
    double flops;
    double bytes;               /* each input read once, and each output written once */
    enum arithmetic arithmetic; /* by the type of the main input, so never TF32 */
    bool streams;               /* it does so little with each element that only its bytes count, and has no FLOPs */
};

struct op_estimate op_estimate_of(const struct trace *trace, slice_id op);

struct gemm_shape {
    int64_t batch;
    int64_t m;
    int64_t n;
    int64_t k;
};

/* False for a slice that is no matrix product with recorded shapes. */
bool op_gemm_shape(const struct trace *trace, slice_id op, struct gemm_shape *shape);

#endif
