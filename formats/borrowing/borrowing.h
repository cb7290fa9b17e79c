/* Gives the kernels of graph replays the ops, shapes and modules that other recordings of the program hold. */
#ifndef KERNAV_FORMATS_BORROWING_BORROWING_H
#define KERNAV_FORMATS_BORROWING_BORROWING_H

#include "formats/borrowing/donors.h"

/* Returns the trace with what it could borrow, and with warnings about the rest. `trace` is used up, and the result
 * lives in `arena` as it did. The result does not depend on the donors. */
struct trace *borrowing_apply(struct arena *arena, struct trace *trace, struct donor_list donors,
                              const struct open_options *options);

#endif
