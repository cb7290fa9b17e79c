/* The events of any stretch of time summed by name, quickly enough to follow a cursor.
 *
 * The figures are those of measure/kernel_groups.h for that range: an event counts when some of it lies in the range,
 * and adds the time that does. They follow the scope's filter, but not its own range. */
#ifndef KERNAV_MEASURE_NAME_SUMS_H
#define KERNAV_MEASURE_NAME_SUMS_H

#include "query/scope.h"

struct sum_index;

/* Events to be summed. With an index they are ordered by start; without one, in any order. */
struct event_list {
    struct slice_list slices;
    const struct sum_index *index; /* may be NULL */
};

/* A group's work: a device's kernels, copies and fills, or what stands for kernels on a process's threads. */
struct group_work {
    struct event_list events;
    struct coverage busy;
};

/* The lists that a timeline sums. It needs a trace with lanes. */
struct event_lists {
    const struct group_work *groups;
    const struct sum_index *const *lane_indexes; /* for lane_slices; NULL for a lane that is short */
    const bool *track_has_work;                  /* some of its group's work is on it */
};

/* Takes time in proportion to the trace, once. */
const struct event_lists *measure_event_lists(const struct scope *scope);

struct name_sum {
    slice_id slice; /* one of its events in the range */
    int64_t count;
    int64_t timed_count; /* those of them that have a known length */
    int64_t total_ns;    /* UNKNOWN without any such */
};

struct name_sums {
    bool complete;          /* else nothing was summed */
    struct name_sum *items; /* by falling total */
    size_t count;
};

/* With `quickly` it gives up where the answer would take more than a few milliseconds: on a long list without an
 * index, or on a long stretch of a list with over ten thousand names. */
struct name_sums name_sums_in(struct arena *arena, const struct scope *scope, struct event_list events,
                              struct time_range range, bool quickly);

/* Of the events that are summed with `slice`, the one with the most time in the range. It reads the whole list. */
slice_id name_sums_longest(const struct scope *scope, struct slice_list slices, struct time_range range,
                           slice_id slice);

#endif
