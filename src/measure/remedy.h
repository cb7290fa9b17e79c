/* What taking one cause of slowness away would save, by a replay (measure/replay.h). */
#ifndef KERNAV_MEASURE_REMEDY_H
#define KERNAV_MEASURE_REMEDY_H

#include "base/vector.h"
#include "measure/gaps.h"
#include "measure/replay.h"

/* What the savings of a scope stand for. */
struct saving_basis {
    const struct scope *scope; /* that is replayed; NULL where nothing can be */
    bool per_step;             /* else a saving is of the whole scope */
    int64_t whole_ns;          /* of which a saving is a share: a step, or the time from first work to last */
};

const struct saving_basis *measure_saving_basis(const struct scope *scope);

/* Start from remedy_create. */
struct remedy {
    struct arena *arena;
    const struct scope *scope;
    const struct remedy_basis *basis;
    bool knows_the_limit; /* so that it can tell what faster device work gives */
    index_vector scaled;
    VECTOR(double) factors;
    index_vector unhindered;
    VECTOR(struct host_stretch) spared;
    VECTOR(struct host_stretch) unblocked;
    uint32_t punctual_rank; /* or NO_INDEX */
    /* The time that it acts on: in all, in the steps that set the pace, and in those of them that are replayed. */
    double covered_ns;
    double paced_ns;
    double replayed_ns;
};

/* `gaps` are those of the scope, or of its steady part. */
struct remedy *remedy_create(struct arena *arena, const struct scope *scope, const struct gaps *gaps);

/* Device work takes only `factor` of its time; of a collective, that is its transfer. */
void remedy_scale(struct remedy *remedy, slice_id work, double factor);

/* A kernel is not run at all, which also spares the host its launch, and the op if it launches nothing else. */
void remedy_remove(struct remedy *remedy, slice_id kernel);

/* The process of a host slice spends no time on what it did in `range`. */
void remedy_spare_host(struct remedy *remedy, slice_id host_slice, struct time_range range);

/* Its calls in `range`, which ends in `idle_ns` of a device's idle time, wait for no device. */
void remedy_unblock_host(struct remedy *remedy, slice_id host_slice, struct time_range range, int64_t idle_ns);

/* A matched collective, in which its device waited for `waiting_ns`, waits for no other device. */
void remedy_unhinder(struct remedy *remedy, slice_id collective, int64_t waiting_ns);

/* No collective waits for the rank. `collective` is one that did. Call it for each of those. */
void remedy_make_punctual(struct remedy *remedy, uint32_t rank, slice_id collective, int64_t waiting_ns);

/* Whether the steps that set the pace have under half of their share of what it acts on. */
bool remedy_is_atypical(const struct remedy *remedy);

/* UNKNOWN where a replay cannot tell: without a timeline, for an atypical remedy, and for device work when the trace
 * does not show the cause of much idle time, or where the host waits. */
int64_t remedy_saving_ns(const struct remedy *remedy);

#endif
