/* Chooses the captured graph that each replay is of. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_FROM_CAPTURES_H
#define KERNAV_FORMATS_BORROWING_FROM_CAPTURES_H

#include "formats/borrowing/captures.h"

/* Gives a loan to each replay that one of the graphs fits. Sets `fitting` for each donor with such a graph. */
void borrow_from_captures(struct arena *arena, const struct trace *trace, struct replays replays,
                          struct donor_list donors, const graph_vector *graphs, bool *fitting);

#endif
