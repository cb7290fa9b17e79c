/* Loads donors: the other recordings of a program from which a trace may borrow, such as those given with --with. */
#ifndef KERNAV_FORMATS_BORROWING_DONORS_H
#define KERNAV_FORMATS_BORROWING_DONORS_H

#include "formats/load.h"

struct donor {
    const struct trace *trace;
    int64_t batch_size; /* as its file name or the index beside it says; or UNKNOWN */
    bool was_found;     /* in the trace's directory, and not named by the user */
};

struct donor_list {
    const struct donor *items;
    size_t count;
    integer_vector listed_sizes; /* that the indexes beside them list, with a file at hand or not */
};

/* Loads the donors that the user named, and then the captures in `found`. A directory or pattern of PyTorch traces
 * gives one donor for each file. If a donor has lost data, `trace` gets a warning. The donors live in `arena`. */
struct donor_list donors_load(struct arena *arena, struct trace *trace, struct path_list found,
                              const struct open_options *options);

#endif
