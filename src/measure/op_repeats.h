/* Tells which HLO ops are the same op of repeated layers: those of one program that have the same framework op less
 * the layer's number, the same opcode, and the same shapes of result and operands. */
#ifndef KERNAV_MEASURE_OP_REPEATS_H
#define KERNAV_MEASURE_OP_REPEATS_H

#include "base/vector.h"
#include "store/trace.h"

struct op_repeat {
    uint32_t key;     /* equal for the repeats of one op */
    const char *name; /* its framework op with `*` for the layer's number; NULL for an op that has none */
};

/* One for each of trace->hlo_ops. */
const struct op_repeat *measure_op_repeats(const struct trace *trace);

#endif
