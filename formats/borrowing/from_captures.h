/* Works out which captured graph each replay ran. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_FROM_CAPTURES_H
#define KERNAV_FORMATS_BORROWING_FROM_CAPTURES_H

#include "formats/borrowing/captures.h"

/* Fills in the `loan` of each replay that matches one of the graphs. Sets fitting[i] if a graph of donor i matched. */
void borrow_from_captures(struct arena *arena, const struct trace *trace, struct replays replays,
                          struct donor_list donors, const graph_vector *graphs, bool *fitting);

#endif
