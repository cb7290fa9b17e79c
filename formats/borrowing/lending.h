/* Puts what replays borrow into their trace. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_LENDING_H
#define KERNAV_FORMATS_BORROWING_LENDING_H

#include "formats/borrowing/replays.h"

/* Builds the trace anew in `arena`, with a further track on each device. That holds a copy of each borrowed op and
 * module for each replay, drawn over its kernels. `trace` is used up. */
struct trace *lending_rebuild(struct arena *arena, struct trace *trace, struct replays replays,
                              struct donor_list donors, const struct open_options *options);

#endif
