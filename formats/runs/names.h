/* Reads ranks, hosts, times and sessions out of the names of files and directories. */
#ifndef KERNAV_FORMATS_RUNS_NAMES_H
#define KERNAV_FORMATS_RUNS_NAMES_H

#include "base/arena.h"

#include <stdint.h>

#define RUNS_DIGITS "0123456789"

/* The number in "rank3", "TP-1", "worker_2" and the like; or UNKNOWN. `digits` is where it stands. */
int64_t runs_rank_in_name(const char *name, struct bytes *digits);

/* Likewise for "host1", "node-2" and a Cloud TPU's "-w-3"; these come second where a name has both. */
int64_t runs_place_in_name(const char *name, struct bytes *digits);

/* Returns the name or path without its extensions. Among files with the same stem, the one with the lowest `preference`
 * holds the most information. */
struct bytes runs_stem(const char *name, uint32_t *preference);

bool runs_is_compressed(const char *name);

/* The last ending but for those of compression: ".json" of "a.json.gz". It may be empty. */
struct bytes runs_ending(const char *name);

/* The name with # for each number, and without the ending of a compression. */
const char *runs_shape(struct arena *arena, const char *name);

/* WORKER of WORKER.TIME.pt.trace.json, which PyTorch writes once for each cycle of its schedule; or empty.
 * Of a path, it includes the directory. */
struct bytes runs_worker(const char *name);

/* That TIME, in nanoseconds since 1970; or UNKNOWN. */
int64_t runs_cycle_time(const char *name);

/* Whether it is plugins/profile/SESSION, which holds one file for each host. */
bool runs_is_session(const char *directory);

/* The local time that a session is named by, in nanoseconds; or UNKNOWN. */
int64_t runs_session_time(const char *directory);

/* Returns whether the name is one that only a profiler would give a file. */
bool runs_is_profiler_name(const char *name);

/* Whether the name is that of settings, a log or figures that a program writes about itself. */
bool runs_is_housekeeping_name(const char *name);

/* Source code, weights and the like: not worth opening. */
bool runs_is_never_trace(const char *name);

#endif
