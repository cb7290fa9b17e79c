/* Borrows from a run without graphs, by aligning its kernels with those of the replays. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_FROM_EAGER_H
#define KERNAV_FORMATS_BORROWING_FROM_EAGER_H

#include "formats/borrowing/replays.h"

/* If the donor ran the same model, fills in the `loan` of each replay that has no loan yet, or one without shapes.
 * Returns whether it did so for any replay. */
bool borrow_from_eager_run(struct arena *arena, const struct trace *trace, struct replays replays,
                           const struct donor *donor);

#endif
