/* What the vendors' words about hardware counters mean. */
#ifndef KERNAV_NAMES_COUNTERS_H
#define KERNAV_NAMES_COUNTERS_H

#include "base/arena.h"
#include "names/figures.h"

/* The unit that follows from a metric's name, such as "%", "bytes" or "ns"; or NULL. */
const char *names_metric_unit(struct bytes metric);

/* What a warp waits for when it stalls for this reason, in a few words; or NULL. */
const char *names_stall_meaning(const char *reason);

/* The parts of a kernel's page that a recording may lack. */
enum counter_topic {
    TOPIC_THROUGHPUT,
    TOPIC_TRAFFIC,
    TOPIC_ACCESSES,
    TOPIC_OCCUPANCY,
    TOPIC_OCCUPANCY_LIMIT,
    TOPIC_THREADS,
    TOPIC_STALLS,
    TOPIC_ADVICE,
    TOPIC_SAMPLES,
    TOPIC_LINES,
    TOPIC_COUNT,
};

/* The command or option that collects it; NULL where that profiler has none. */
const char *names_collecting_option(enum figure_profiler profiler, enum counter_topic topic);

/* A kernel's qualified name and template arguments, spelt alike for every profiler and demangler. Overloads that
 * differ only in their parameters share it. */
const char *names_kernel_identity(struct arena *arena, const char *demangled);

#endif
