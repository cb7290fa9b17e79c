/* Borrows from a run without graphs, by aligning its kernels with those of the replays. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_FROM_EAGER_H
#define KERNAV_FORMATS_BORROWING_FROM_EAGER_H

#include "formats/borrowing/replays.h"

/* Gives a loan to each replay that has none, or none with shapes, where the donor ran the same model. Returns whether
 * it did for any of the replays. */
bool borrow_from_eager_run(struct arena *arena, const struct trace *trace, struct replays replays,
                           const struct donor *donor);

#endif
