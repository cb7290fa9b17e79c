/* What waited for what.
 *
 * Device work starts, and a blocked host call returns, once all of its conditions are met. The condition that was
 * met last is what it waited for. Few profilers record more than launches and the order on a stream, so the other
 * conditions are inferred from the host's calls and from timing; kernav-definitions(7) gives the rules. */
#ifndef KERNAV_MEASURE_WAITS_H
#define KERNAV_MEASURE_WAITS_H

#include "store/trace.h"

enum wait_kind {
    WAIT_NONE,
    WAIT_LAUNCH,     /* work waited for the host call that launched it */
    WAIT_STREAM,     /* work waited for the work before it on its stream */
    WAIT_EVENT,      /* work waited for work on another stream */
    WAIT_SYNC,       /* the host waited for work, in a call or asleep */
    WAIT_COLLECTIVE, /* a collective had started, and waited for the same collective to start on another device */
    WAIT_QUEUE,      /* a host call waited for older work to leave a full launch queue */
};

struct wait {
    enum wait_kind kind;
    slice_id slice; /* what was waited for; NO_INDEX with WAIT_NONE */
    bool recorded;  /* the file states this edge; else it is inferred */
    /* When the condition was met: at the end of `slice`, or at its start for a collective and for a launch call that
     * was still running when its work began. UNKNOWN with WAIT_NONE. */
    int64_t met_ns;
    /* How much longer than usual the waiter then took to go on, where that is too long to be chance; else 0. It points
     * to something that the file lacks, such as lost records or another process on the device. */
    int64_t unexplained_ns;
};

struct waits;

/* Takes time in proportion to the trace, once. Each question below then takes logarithmic time. Nothing waits in a
 * trace without a timeline. */
const struct waits *measure_waits(const struct trace *trace);

/* What a slice waited for, as a user should be told:
 *  - Device work gives what let it start, unless it is a collective that then waited for a later device.
 *  - A program on a device gives what let its first op start.
 *  - A host call that blocked gives the work that let it return. For a thread that slept outside any call, the slice
 *    that it slept in does, or else the first slice after the sleep.
 *  - Any other slice gives WAIT_NONE.
 * Following the answers leads back in time, but contradictory clocks can make them circle. */
struct wait waits_of(const struct waits *waits, slice_id slice);

/* What let device work start, for a collective too. This is what ends an idle gap. */
struct wait waits_before_start(const struct waits *waits, slice_id work);

/* A stretch in which a host thread waited for a device. */
struct host_block {
    slice_id slice; /* as for waits_of; NO_INDEX when there is no such stretch */
    struct time_range range;
    struct wait wait;
};

/* The last stretch that ended within `range` in which the process of a host slice waited for a device. Only the
 * threads that drive devices count. Takes time in proportion to that process's calls in the range. */
struct host_block waits_last_block(const struct waits *waits, slice_id host_slice, struct time_range range);

/* "launch", "stream", … as reports spell it; NULL for WAIT_NONE. */
const char *wait_kind_name(enum wait_kind kind);

#endif
