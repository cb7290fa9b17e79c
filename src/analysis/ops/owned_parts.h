/* What Enter opens on a row of the framework op table or of the call tree. */
#ifndef KERNAV_ANALYSIS_OPS_OWNED_PARTS_H
#define KERNAV_ANALYSIS_OPS_OWNED_PARTS_H

#include "measure/ownership.h"
#include "table/report.h"

/* Adds the kernels under a row, and its calls. `inner_rows` flags further rows whose work is under it, or is NULL. */
void owned_parts_add(struct report *report, const struct ownership *ownership, uint32_t row, const bool *inner_rows);

#endif
