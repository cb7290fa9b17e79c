/* Who waited for whom at the collectives that devices share.
 *
 * A collective ends everywhere at once, so the device that arrives last has the shortest one. That
 * shortest time is the transfer, and the rest of another device's time is waiting. No clock is compared. */
#ifndef KERNAV_MEASURE_ARRIVALS_H
#define KERNAV_MEASURE_ARRIVALS_H

#include "base/map.h"
#include "query/scope.h"

struct device_arrivals {
    int64_t matched_count;
    int64_t last_count;
    int64_t waiting_ns;
    int64_t transfer_ns;
    int64_t delay_ns; /* how long the median other device waited, over the collectives at which this one was last */
    int64_t worst_delay_ns;
    slice_id worst; /* its part of the collective with that delay, or NO_INDEX */
};

struct arrivals {
    const struct device_arrivals *devices; /* one for each device of the trace */
    int64_t matched_count;
    uint32_t most_often_last; /* a device, or NO_INDEX */
    uint32_t straggler;       /* the device that delays the others too regularly for chance, or NO_INDEX */
    struct map quickest;      /* from each matched slice to the shortest of its match */
};

/* Follows the scope's range and steps. Its device= and rank= terms hide nobody, as all take part. */
const struct arrivals *measure_arrivals(const struct scope *scope);

#endif
