/* What each compiler pass did to a program, from the files that it dumped. Each file is read once, and then dropped. */
#ifndef KERNAV_MEASURE_PASSES_H
#define KERNAV_MEASURE_PASSES_H

#include "hlo/dump.h"

struct pass_effect {
    const char *pass;
    const char *pipeline; /* or NULL */
    int64_t order;        /* or UNKNOWN */
    int64_t instruction_count;
    int64_t fusion_count;
    int64_t added; /* these three are UNKNOWN for the first */
    int64_t removed;
    int64_t changed;
    const struct dump_file *file;
    const struct dump_file *earlier; /* what it was compared with; NULL for the first */
};

struct pass_effects {
    const struct pass_effect *items; /* in the order in which they ran */
    size_t count;
    int64_t unreadable_count;
    bool is_complete; /* every pass that changed something has written a file */
};

struct pass_effects measure_passes(struct arena *arena, const struct dump_program *dump);

#endif
