/* Writes synthetic directories as profilers leave them, and tells what opens from them. */
#ifndef KERNAV_TESTS_SUPPORT_RUN_FILES_H
#define KERNAV_TESTS_SUPPORT_RUN_FILES_H

#include "formats/open.h"

/* Makes the folders in `name` too. Returns the file's path. */
const char *run_files_write(struct arena *arena, const char *top, const char *name, struct bytes content);

/* One process's PyTorch trace of three steps. Zeroed, it states no rank and runs a kernel in each step on GPU 0. */
struct synthetic_rank {
    int rank;
    int world_size; /* the rank is stated when this is */
    double start_seconds;
    int first_step;
    int extra_step_us;
    int device;
    int process; /* 0 for one that follows from the device */
    const char *host;
    bool reduces; /* each step ends in an all-reduce */
};

const char *run_files_write_rank(struct arena *arena, const char *top, const char *name, struct synthetic_rank rank);
struct bytes run_files_rank_text(struct arena *arena, struct synthetic_rank rank);

/* "0:rank0.json 1:rank1.json", by paths under `top`, then " !code" for each warning; or the refusal. `top` and its
 * slash are taken out of that. */
const char *run_files_outcome(struct arena *arena, const char *top, const char *under,
                              const struct open_options *options);

/* The paths that open_find_runs lists, sorted, with blanks between, and with "!" before one that is unreadable. It
 * asserts that each of the others opens with as many ranks as it has files. */
const char *run_files_listing(struct arena *arena, const char *top);

#endif
