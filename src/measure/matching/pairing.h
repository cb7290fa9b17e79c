/* Finds which calls of two series are the same collectives, using only their times.
 *
 * A collective ends on all its devices at once. So the end times of correct pairs all differ by the same amount, which
 * is the offset between the two clocks, apart from a little drift. */
#ifndef KERNAV_MEASURE_MATCHING_PAIRING_H
#define KERNAV_MEASURE_MATCHING_PAIRING_H

#include "measure/matching/calls.h"

/* How near two calls must be to count as one collective. */
enum closeness {
    CLOSE_EXACTLY,     /* they end as near each other as on one host */
    CLOSE_NEARLY,      /* they end as near each other as across a network */
    CLOSE_LOOSELY,     /* for devices that are known to share them: a large transfer can end much later on one */
    CLOSE_OVERLAPPING, /* for those too: both ran at some moment */
};

struct call_list {
    const struct call *items;
    size_t count;
};

struct pairing_terms {
    struct call_list first;
    struct call_list second;
    int64_t expected_ns; /* how far the second's clock is taken to be ahead of the first's */
    int64_t latitude_ns; /* how far from that the offset may lie; INT64_MAX for anywhere */
    enum closeness closeness;
    bool are_partners;     /* the trace says that the two share these collectives */
    bool is_clock_certain; /* so the expected offset needs no support from these calls */
};

struct pairing {
    bool found;
    int64_t offset_ns;  /* at the first call that they share */
    int64_t spread_ns;  /* the mean distance that is left between paired ends */
    int64_t waiting_ns; /* the mean time by which one side's last device came before the other's */
};

struct pairing pairing_find(struct arena *scratch, const struct pairing_terms *terms);

/* Places in the two lists. */
struct call_pair {
    uint32_t first;
    uint32_t second;
};

typedef VECTOR(struct call_pair) pair_vector;

/* Appends the pairs of a pairing that was found, in order. */
void pairing_list(struct arena *arena, const struct pairing_terms *terms, struct pairing pairing, pair_vector *pairs);

/* The most that two clocks drift apart in a stretch of time. */
int64_t pairing_drift(int64_t elapsed_ns);

/* Returns how far apart the ends of one collective can be on different hosts, given how long its transfer took. */
int64_t pairing_tolerance(int64_t transfer_ns);

#endif
