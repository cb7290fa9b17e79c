/* Adds the ops and modules that replays have borrowed to their trace. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_LENDING_H
#define KERNAV_FORMATS_BORROWING_LENDING_H

#include "formats/borrowing/replays.h"

/* Builds the trace again in `arena`, with one more track on each device. For each replay, that track holds a copy of
 * each borrowed op and module, which spans the kernels that belong to it. The caller must not use `trace`
 * afterwards. */
struct trace *lending_rebuild(struct arena *arena, struct trace *trace, struct replays replays,
                              struct donor_list donors, const struct open_options *options);

#endif
