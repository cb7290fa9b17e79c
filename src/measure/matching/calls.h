/* Sorts the collective calls of a job into series. A series is a sequence of calls on one device that could match a
 * series on other devices. */
#ifndef KERNAV_MEASURE_MATCHING_CALLS_H
#define KERNAV_MEASURE_MATCHING_CALLS_H

#include "base/vector.h"
#include "names/collectives.h"
#include "store/trace.h"

/* Times are cut off here, so that sums and differences of a few cannot overflow. */
#define CALL_TIME_LIMIT (INT64_MAX / 32)

/* One device's part in one collective. */
struct call {
    int64_t end;
    int64_t duration;
    int64_t shortest; /* the duration on the device that came last, of those that are known to share it so far */
    int64_t sequence; /* its recorded number in its group; or UNKNOWN */
    int64_t step;     /* the number of its recorded step; or UNKNOWN */
    uint32_t id;      /* its place in `job_calls.calls` */
    uint32_t kind;    /* only calls of one kind can be one collective */
    enum collective_pattern pattern;
};

struct call_origin {
    struct call call;
    uint32_t trace;
    slice_id slice;
    uint32_t clock; /* of its series */
};

/* What the trace tells about who shares a series. */
enum membership {
    MEMBERS_UNKNOWN,  /* any of its family, or none */
    MEMBERS_PRESUMED, /* those of its `group`, if the devices have the program's ids in their own order */
    MEMBERS_KNOWN,    /* its whole family */
};

/* Calls of one device, by end. A device can have several series in a family whose members are unknown. */
struct series {
    VECTOR(struct call) calls;
    uint32_t device; /* counted through all traces */
    uint32_t clock;
    uint32_t host;   /* equal for ranks that state the same machine, and 0 for those that state none */
    uint32_t family; /* only series of one family can share collectives */
    uint32_t group;
    uint32_t most_members; /* 0 is unknown */
    enum membership membership;
    bool is_point_to_point;
};

struct job_calls {
    VECTOR(struct call_origin) calls; /* by trace, device and start */
    VECTOR(struct series) series;     /* by family, then by device */
    uint32_t clock_count;
    int64_t span_ns; /* of the longest trace */
};

/* Returns a time, in nanoseconds since 1970, to count the recorded times of all the traces from. It is UNKNOWN unless
 * every trace has a wall clock. */
int64_t calls_common_base(const struct trace *const *traces, size_t count);

/* Returns what to add to a trace's times so that they count from `base_ns`. */
int64_t calls_recorded_offset(const struct trace *trace, int64_t base_ns);

/* Lists the calls. If there are several traces, each has one clock. If there is one trace, each of its ranks has a
 * clock. */
struct job_calls calls_list(struct arena *arena, const struct trace *const *traces, size_t count);

/* By end. */
void calls_sort(struct arena *scratch, struct series *series);

#endif
