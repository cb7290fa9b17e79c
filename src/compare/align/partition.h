/* Splits the runs of two sides into the parts that are aligned with each other: by device, step and stream. */
#ifndef KERNAV_COMPARE_ALIGN_PARTITION_H
#define KERNAV_COMPARE_ALIGN_PARTITION_H

#include "compare/align/aligner.h"

/* The runs of both sides that are aligned with each other. One side is empty if it has nothing that corresponds to the
 * other's runs. */
struct part {
    struct run_indexes runs[SIDE_COUNT];
};

typedef VECTOR(struct part) part_vector;

/* Runs with one key, in the order in which they were given. */
struct run_group {
    int64_t key;
    struct run_indexes runs;
};

typedef VECTOR(struct run_group) group_vector;

/* Groups the runs by key, and returns the groups by rising key. `keys` has one item for each of `runs`. */
group_vector group_runs(struct arena *arena, struct run_indexes runs, const int64_t *keys);

part_vector partition_devices(struct arena *arena, const struct aligner *aligner);

/* Splits a device's runs into pairs of steps, if both sides have marked steps of similar size. Otherwise returns one
 * part. */
part_vector partition_steps(struct arena *arena, const struct aligner *aligner, const struct part *device);

/* Gives each run of a device a lane number. Streams that do the same work on the two sides get the same number. */
void assign_lanes(struct arena *arena, const struct aligner *aligner, const struct part *device,
                  uint8_t *const lanes[SIDE_COUNT]);

part_vector partition_lanes(struct arena *arena, const struct part *step, uint8_t *const lanes[SIDE_COUNT]);

#endif
