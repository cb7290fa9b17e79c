/* Tells from the name of a collective which of its devices wait for which. */
#ifndef KERNAV_NAMES_COLLECTIVES_H
#define KERNAV_NAMES_COLLECTIVES_H

#include <stdbool.h>

enum collective_pattern {
    PATTERN_UNKNOWN,
    PATTERN_ALL,    /* each member needs the data of every other, so all end together */
    PATTERN_ROOTED, /* a member may be done before another has begun, as in a broadcast */
    PATTERN_SEND,
    PATTERN_RECEIVE,
    PATTERN_EXCHANGE, /* sends and receives in one kernel: a hand-over in a pipeline, or an all-to-all */
};

static inline bool pattern_is_point_to_point(enum collective_pattern pattern)
{
    return pattern == PATTERN_SEND || pattern == PATTERN_RECEIVE || pattern == PATTERN_EXCHANGE;
}

/* Takes the name of an operation, or of its kernel. */
enum collective_pattern names_collective_pattern(const char *operation);

/* The operation that a range on the host stands for: "all_to_all" for "nccl:all_to_all". NULL for any other range. */
const char *names_collective_of_range(const char *name);

#endif
