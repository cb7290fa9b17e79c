/* Text prints an `async-start` whose body is one op as that op's "-start", and leaves the body out. Private to this
 * folder. */
#ifndef KERNAV_HLO_SHORT_ASYNC_H
#define KERNAV_HLO_SHORT_ASYNC_H

#include "hlo/module.h"

/* A copy of the module in that spelling, for comparing. Every instruction keeps its index. Those of a body that is
 * left out belong to no computation, and their `opcode_name` is NULL. */
const struct hlo_module *hlo_with_short_async(struct arena *arena, const struct hlo_module *module);

#endif
