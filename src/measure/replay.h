/* What a step would take after a change.
 *
 * A replay goes through the waits of measure/waits.h in order. It keeps each measured duration, and each delay that
 * no wait explains, changes only what it is told to, and works out all waiting anew. It follows the scope's range and
 * its terms on steps, ranks and devices, and no other term. Ranks outside the scope still take part in collectives.
 *
 * A long trace is replayed for a run of typical steps, so the time of a replay does not grow with the trace. The first
 * call for a scope prepares that run, and later calls reuse it. For the path of a replay, see measure/critical_path.h.
 */
#ifndef KERNAV_MEASURE_REPLAY_H
#define KERNAV_MEASURE_REPLAY_H

#include "query/scope.h"

/* Says which steps of a scope are replayed, and what they took as measured. */
struct replay_basis {
    /* The pace of measure/steps.h. Where the scope holds no whole step, the length of `range`, which then counts as one
     * step. UNKNOWN when there is nothing to replay, as in a trace without a timeline. */
    int64_t step_ns;
    bool of_steps;
    struct time_range range; /* from the first step that is measured to the last */
    int64_t step_count;      /* of the steps that set the pace, those that are replayed; on all ranks */
    bool is_sample;          /* that is not all of them */
    bool has_matched_collectives;
    /* Some collectives have no partner in the trace. Their whole time counts as transfer, though it includes waiting.
     */
    bool has_lone_collectives;
    bool lacks_host_waits; /* a process records no call that waits, so its waiting is inferred or counts as host time */
    bool omits_profiler;   /* `range` leaves out the profiler's start or its stop */
};

const struct replay_basis *measure_replay_basis(const struct scope *scope);

enum change_kind {
    /* Multiplies the time of `slices`. For device work that is its duration, and for a collective its transfer, on all
     * its devices. For a program or a loop on a device it is the work inside. For a host slice it is what its process
     * does meanwhile, but not its waiting for a device. Where slices nest, the outermost gives the factor. */
    CHANGE_SCALE,
    /* Lets host calls return at once: those of `slices`, and those inside them or in `stretches` that wait for a
     * device. */
    CHANGE_NO_WAIT,
    /* Multiplies the host's time in `stretches`, as CHANGE_SCALE does for host slices. */
    CHANGE_HOST_TIME,
    /* Multiplies the usual delays before device work starts: after its launch, or after the work that it follows. */
    CHANGE_LAUNCH_DELAYS,
    CHANGE_QUEUED_DELAYS,
    /* Lets no collective wait for `rank`. The prediction is then the pace of the other ranks. */
    CHANGE_ON_TIME,
    /* Lets the collectives among `slices` begin their transfer at once, as if the other devices had come first. */
    CHANGE_NO_PARTNERS,
};

struct host_stretch {
    struct time_range range;
    uint32_t track; /* any thread of the process that is meant */
};

/* Lists may be in any order, and may hold what lies outside the replayed steps. Factors are finite and not negative.
 * Where several changes cover the same time, their factors multiply. */
struct change {
    enum change_kind kind;
    double factor;
    struct slice_list slices;
    const double *factors; /* NULL, or one for each of the slices or stretches, in place of `factor` */
    const struct host_stretch *stretches;
    size_t stretch_count;
    uint32_t rank; /* an index into trace->ranks */
};

struct change_list {
    const struct change *items;
    size_t count;
};

/* Returns the step time after the changes. If they change nothing, or the basis's step_ns is UNKNOWN, the result is
 * exactly that step_ns. It leaves nothing allocated in `scratch`. */
int64_t replay_step_ns(struct arena *scratch, const struct scope *scope, struct change_list changes);

/* How much shorter a step gets with one change; or UNKNOWN. */
int64_t replay_saving_ns(struct arena *scratch, const struct scope *scope, const struct change *change);

/* Returns how many of a change's slices or stretches a replay acts on. It does not act on those outside the replayed
 * steps, or on threads that drive no device. For CHANGE_NO_WAIT, a slice must also be, or contain, a call that can
 * wait. */
size_t replay_reach(struct arena *scratch, const struct scope *scope, const struct change *change);

/* Chooses which of the slices that pass a filter the user means to scale. If any are device work, it returns only
 * those, so that naming a class of kernels does not also scale the host's ops of that class. Otherwise it returns the
 * host's slices. */
struct scaled_slices {
    struct slice_list slices;
    bool on_device;
};

struct scaled_slices replay_slices_to_scale(struct arena *arena, const struct scope *matches);

/* Returns whether scaled_slices could ever return this slice. */
bool replay_can_scale(const struct trace *trace, slice_id slice);

/* The host's slices among those that pass a filter. */
struct slice_list replay_host_slices(struct arena *arena, const struct scope *matches);

#endif
