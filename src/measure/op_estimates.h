/* Estimates the work of GEMM, convolution and attention ops from their recorded inputs. */
#ifndef KERNAV_MEASURE_OP_ESTIMATES_H
#define KERNAV_MEASURE_OP_ESTIMATES_H

#include "store/slice.h"

/* NAN and 0 where there is no rule, or the inputs do not fit it. */
struct op_estimate {
    double flops;
    double bytes;          /* each input read once, and each output written once */
    int64_t element_bytes; /* of the main input */
};

struct op_estimate op_estimate_of(const struct trace *trace, slice_id op);

struct gemm_shape {
    int64_t batch;
    int64_t m;
    int64_t n;
    int64_t k;
    int64_t element_bytes;
};

/* False for a slice that is no matrix product with recorded shapes. */
bool op_gemm_shape(const struct trace *trace, slice_id op, struct gemm_shape *shape);

#endif
