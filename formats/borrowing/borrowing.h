/* Adds ops, shapes and modules to the kernels of CUDA and HIP graph replays, which are recorded without them. They are
 * borrowed from donors: other recordings of the same program, such as the graph's capture or a run without graphs. */
#ifndef KERNAV_FORMATS_BORROWING_BORROWING_H
#define KERNAV_FORMATS_BORROWING_BORROWING_H

#include "formats/borrowing/donors.h"

/* Returns the trace with all that it could borrow, and with warnings about the rest. The caller must not use `trace`
 * afterwards. The result lives in `arena`, as `trace` did, and keeps no pointer into the donors. */
struct trace *borrowing_apply(struct arena *arena, struct trace *trace, struct donor_list donors,
                              const struct open_options *options);

#endif
