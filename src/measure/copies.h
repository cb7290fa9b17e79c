/* The copies of a scope: which way they went, how much they moved and how fast, and how much of them compute hid. */
#ifndef KERNAV_MEASURE_COPIES_H
#define KERNAV_MEASURE_COPIES_H

#include "query/scope.h"

/* The host's end of a copy. It is unknown where the file does not record it, and for a copy that has no such end. */
enum host_memory { HOST_MEMORY_UNKNOWN, HOST_PAGEABLE, HOST_PINNED, HOST_MANAGED, HOST_MEMORY_COUNT };

enum host_memory copy_host_memory(const struct detail *detail);

/* A copy, a fill, or an HLO op that waits for a transfer. */
struct transfer {
    slice_id slice;
    /* Its time in the range during which its device ran no compute or collective. Transfers that run side by side
     * share that time, and the earlier one gets it. UNKNOWN off a device, and in a trace without a timeline. */
    int64_t exposed_ns;
};

/* Start it zeroed. A copy that the range cuts adds its time in the range, and that share of its bytes. */
struct copy_sum {
    int64_t count;
    int64_t total_ns; /* this and the next are UNKNOWN when that of any copy is */
    int64_t exposed_ns;
    int64_t sized_count; /* the copies whose size is known, which alone make up the rest */
    int64_t bytes;
    int64_t largest_bytes;
    int64_t timed_bytes; /* of those whose duration is known too, beside that time */
    int64_t timed_ns;
    bool cut; /* the range cuts one, so `bytes` is an estimate */
};

/* Only a copy adds bytes: a fill moves none. */
void copy_sum_add(struct copy_sum *sum, const struct scope *scope, const struct transfer *transfer);

/* Bytes over the time of the same copies; NAN when none has both. */
double copy_sum_gib_per_second(const struct copy_sum *sum);

struct copy_group {
    enum copy_direction direction;
    enum host_memory host_memory;
    struct copy_sum sum;
    struct slice_list slices; /* empty for a file that has only totals */
    slice_id longest;         /* or NO_INDEX */
};

struct copies {
    const struct transfer *transfers; /* by device, then by start; those on no device come last */
    size_t transfer_count;
    const struct copy_group *groups; /* of the copies alone, by falling time */
    size_t group_count;
    struct copy_sum sum; /* of the groups */
};

const struct copies *measure_copies(const struct scope *scope);

#endif
