/* Recognizes runs of plain kernels that together do the job of one. Private to src/layers. */
#ifndef KERNAV_LAYERS_IDIOMS_H
#define KERNAV_LAYERS_IDIOMS_H

#include "layers/passes.h"

/* Gives the kernels of each eager norm ROLE_NORM, and those of each unfused attention ROLE_ATTENTION. */
void idioms_mark(const struct trace *trace, struct sequence sequence);

#endif
