/* The bytes that an elementwise op, a copy or a fill moves. */
#ifndef KERNAV_MEASURE_ELEMENTWISE_H
#define KERNAV_MEASURE_ELEMENTWISE_H

#include "measure/op_inputs.h"
#include "names/op_rules.h"

/* It reads each tensor input once and writes its result once. NAN where the inputs do not fit the rule. */
double elementwise_bytes(const struct op_rule *rule, const struct op_inputs *inputs, bool in_place);

#endif
