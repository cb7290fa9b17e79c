/* How each device's time in each collective splits into waiting for the others and the transfer.
 *
 * A collective ends everywhere at once, so the device that arrives last has the shortest one. That shortest time is the
 * transfer, and the rest of another device's time, which comes first, is waiting. No clock is compared. */
#ifndef KERNAV_MEASURE_COLLECTIVE_WAITS_H
#define KERNAV_MEASURE_COLLECTIVE_WAITS_H

#include "base/map.h"
#include "names/collectives.h"
#include "store/trace.h"

struct collective_wait {
    slice_id slice;
    uint32_t match; /* in measure_collectives; or NO_INDEX */
    slice_id last;  /* the shortest slice of its match, whose duration is the transfer; or NO_INDEX */
    enum collective_pattern pattern;
    bool is_hand_over; /* a send, a receive or both, and not an all-to-all that is made of them */
    bool is_bubble;    /* its waiting after the start-up comes from the schedule of a pipeline */
    /* UNKNOWN without a match. But for a hand-over it is then an estimate: the time beyond the device's shortest. */
    int64_t waiting_ns;
    int64_t startup_ns;    /* the first part of that, by which another rank began to record later */
    uint32_t late_starter; /* that rank's device, where `startup_ns` is above 0 */
};

struct collective_waits {
    const struct collective_wait *items; /* by device, then by start */
    size_t count;
    const size_t *first_of_device; /* one more than there are devices */
    struct map places;             /* from a slice to its place in `items` */
    uint32_t stage_count;          /* devices that are stages of a pipeline; 0 when the job is none */
};

/* Empty without a timeline. */
const struct collective_waits *measure_collective_waits(const struct trace *trace);

/* NULL for a slice that is no collective on a device. */
static inline const struct collective_wait *collective_wait_of(const struct collective_waits *waits, slice_id slice)
{
    const uint32_t place = map_get(&waits->places, slice);
    return place == NO_INDEX ? NULL : &waits->items[place];
}

#endif
