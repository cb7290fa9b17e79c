/* A synthetic job whose ranks compute and meet in collectives, on clocks that may disagree. Each collective kernel has
 * the number of its true collective in its detail's `registers`, so that a test can judge any match. */
#ifndef KERNAV_TESTS_SUPPORT_CLUSTER_H
#define KERNAV_TESTS_SUPPORT_CLUSTER_H

#include "tests/support/simulation.h"

/* Each level records what the one before does, and more. */
enum cluster_labels { LABELS_NONE, LABELS_NAMES, LABELS_MEMBERS, LABELS_SEQUENCE };

struct cluster_rank {
    struct simulation *simulation;
    int64_t now;
    int64_t offset_ns; /* of its clock */
    int64_t drift_ppm;
    struct time_range recorded; /* kernels that start outside it are left out */
    bool is_absent;
};

/* Set its members between cluster_start and the first work. */
struct cluster {
    struct arena *arena;
    struct cluster_rank *ranks;
    uint32_t count;
    enum cluster_labels labels;
    int64_t compute_jitter_ns; /* the most that is added at random to each piece of work */
    int64_t end_jitter_ns;     /* and to each member's end */
    uint64_t seed;
    uint32_t collective_count;
};

/* The ranks first, first + stride, and so on. Groups with one number share a name, and a stream. */
struct cluster_group {
    uint32_t first;
    uint32_t size;
    uint32_t stride;
    uint32_t number;
    int64_t sequence;
};

struct cluster *cluster_start(struct arena *arena, uint32_t count, enum cluster_labels labels, uint64_t seed);

void cluster_compute(struct cluster *cluster, uint32_t rank, int64_t ns);
void cluster_all_reduce(struct cluster *cluster, struct cluster_group *group, int64_t transfer_ns);
void cluster_send(struct cluster *cluster, uint32_t from, uint32_t to, int64_t transfer_ns);

const struct trace *cluster_finish(struct cluster *cluster);

#endif
