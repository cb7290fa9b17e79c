/* Attributes host time and launched device time to the host slices of some chosen kinds, which are called members, and
 * sums them into rows. An op that a graph replay borrowed is a member too, nested in the member that launched the
 * replay.
 *
 * The framework op table and the call tree both use this. They differ only in which members share a row. */
#ifndef KERNAV_MEASURE_OWNERSHIP_H
#define KERNAV_MEASURE_OWNERSHIP_H

#include "base/vector.h"
#include "measure/host_self_time.h"

/* The times of one row. If a member is nested in another member of the same row, the totals count its time only
 * once. */
struct owned_time {
    int64_t calls;
    int64_t borrowed_calls; /* those among them that a replay borrowed, which take no host time */
    int64_t host_total_ns;
    int64_t host_self_ns;
    int64_t device_total_ns;
    int64_t device_self_ns;
    int64_t launches; /* the work that makes up device_self_ns */
    slice_id longest; /* the call that launched most, else that took longest; or NO_INDEX */
};

/* Whether any of its calls ran on the host. */
static inline bool owned_time_is_on_host(const struct owned_time *time)
{
    return time->calls > time->borrowed_calls;
}

/* "recorded", "borrowed", or "mixed" where its calls are of both kinds; NULL without calls. */
static inline const char *owned_time_source(const struct owned_time *time)
{
    return time->calls == 0              ? NULL
           : time->borrowed_calls == 0   ? "recorded"
           : owned_time_is_on_host(time) ? "mixed"
                                         : "borrowed";
}

/* A member that is in the scope, as it is passed to `row_of_call`. */
struct owned_call {
    slice_id slice;
    slice_id parent;     /* the member around it, or NO_INDEX */
    uint32_t parent_row; /* or NO_INDEX */
    int64_t launched_ns; /* by it and the members inside it */
    bool whole;          /* the scope cuts off none of what it launched */
};

struct ownership_rules {
    uint32_t kinds;
    /* Both number their rows from 0, in order of first use. */
    uint32_t (*row_of_call)(void *context, const struct owned_call *call);
    uint32_t (*row_of_orphan)(void *context, slice_id work); /* for work that no member launched */
    void *context;
};

struct ownership {
    const struct scope *scope;
    VECTOR(struct owned_time) times; /* by row */
    uint32_t *row_of;                /* by slice, for the members and the work that count; else NO_INDEX */
    int64_t device_whole_ns;         /* all work in the range, steps, devices and ranks */
    int64_t host_whole_ns;           /* likewise the outermost members */
};

/* Sums the members that pass the scope's range and property terms. The caller must apply the name terms to the rows. */
struct ownership *ownership_sum(struct arena *arena, const struct scope *scope, const struct ownership_rules *rules);

/* Starts one without members, for a caller that places all the work itself. */
struct ownership *ownership_create(struct arena *arena, const struct scope *scope);
void ownership_add_work(struct arena *arena, struct ownership *ownership, slice_id work, uint32_t row);

#endif
