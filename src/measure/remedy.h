/* A remedy is a set of changes that remove one cause of slowness. A replay (measure/replay.h) estimates how much time
 * it would save. */
#ifndef KERNAV_MEASURE_REMEDY_H
#define KERNAV_MEASURE_REMEDY_H

#include "base/vector.h"
#include "measure/gaps.h"
#include "measure/replay.h"

/* Says whether the savings in a scope are per step or for the whole scope, and what time they are a share of. */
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

/* Multiplies the time of device work by `factor`. For a collective, only the transfer is scaled. */
void remedy_scale(struct remedy *remedy, slice_id work, double factor);

/* Removes a kernel and its launch call. Its op is removed too, if that launches nothing else. */
void remedy_remove(struct remedy *remedy, slice_id kernel);

/* Removes the time that the process of `host_slice` spent in `range`. */
void remedy_spare_host(struct remedy *remedy, slice_id host_slice, struct time_range range);

/* Lets the process's calls in `range` return without waiting for a device. `idle_ns` is how long a device was idle at
 * the end of that range. */
void remedy_unblock_host(struct remedy *remedy, slice_id host_slice, struct time_range range, int64_t idle_ns);

/* Lets a matched collective run without waiting for other devices. `waiting_ns` is how long its device waited in it. */
void remedy_unhinder(struct remedy *remedy, slice_id collective, int64_t waiting_ns);

/* Makes a rank arrive on time, so that no collective waits for it. Call it once for each `collective` that did wait. */
void remedy_make_punctual(struct remedy *remedy, uint32_t rank, slice_id collective, int64_t waiting_ns);

/* Returns whether the remedy mostly affects untypical steps. That is so if the steps that set the pace
 * (measure/steps.h) hold less than half as much of the affected time as their share of the run would suggest. */
bool remedy_is_atypical(const struct remedy *remedy);

/* Returns the estimated saving, or UNKNOWN if a replay cannot tell. It cannot without a timeline, or for an atypical
 * remedy. Nor can it for a change to device work, if the trace does not show the cause of much idle time or does not
 * show where the host waits. */
int64_t remedy_saving_ns(const struct remedy *remedy);

#endif
