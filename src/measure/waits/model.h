/* The work, the host calls and the conditions between them. Private to measure/waits/ and measure/replay/. */
#ifndef KERNAV_MEASURE_WAITS_MODEL_H
#define KERNAV_MEASURE_WAITS_MODEL_H

#include "base/map.h"
#include "base/vector.h"
#include "measure/collectives.h"
#include "measure/waits.h"
#include "names/calls.h"
#include "store/slice.h"

enum {
    TURNAROUND_NS = 30000,      /* the most that a device takes to start work that is ready */
    WAKING_NS = 1000000,        /* a thread goes on this soon after its work has ended, */
    WAKING_PARTS = 20,          /* or within one such part of its wait */
    CLOCK_ERROR_NS = 50000,     /* the most by which a call may seem to return before its work has ended */
    SHORTEST_SLEEP_NS = 100000, /* a thread that shows nothing for less than this may simply be busy */
    USUAL_CALL_NS = 5000,       /* for a call's cost or lag, where the trace has no example of it */
    DEEPEST_CLIMB = 256,        /* through the slices around one */
    MOST_SAMPLES = 1023,        /* for the median that says what is usual */
    MOST_CONDITIONS = 48,       /* of one waiter; those that were met earliest make room */
};

/* A kernel, copy, fill or leaf op, or a program whose ops are not recorded. */
struct work {
    slice_id slice;
    uint32_t call;         /* that launched it; or NO_INDEX */
    uint32_t next_of_call; /* or NO_INDEX */
    uint32_t previous;     /* the earlier work of its stream that ends last; or NO_INDEX */
};

/* A host call that launches, waits or orders streams, or a stretch in which a thread slept. */
struct call {
    slice_id slice;
    uint32_t first_work; /* that it launched, in the order of their slices; or NO_INDEX */
    uint32_t first_need; /* or NO_INDEX */
    uint8_t role;        /* enum call_role */
    bool may_block;      /* it has conditions, or does nothing but wait */
    bool meets_full_queue;
    bool sets_up; /* it comes before any launch, so its time is that of starting the runtime */
};

/* Device work that other work or a call must wait for, apart from its launch and the order of its stream. The needs of
 * one waiter form a linked list. */
struct need {
    uint32_t work;
    uint32_t next;
    enum wait_kind kind;
    bool recorded;
};

/* One for each of trace->groups. Its calls are call_order[first_call] up to call_order[end_call]. */
struct process {
    uint32_t first_call;
    uint32_t end_call;
    uint32_t main_thread; /* the track of the program's own loop; or NO_INDEX */
    bool lacks_waits;     /* it stands still while its work runs out, and no call of it that waits is recorded */
};

/* The usual delays before a device starts work that has nothing else to wait for. */
struct device_lags {
    int64_t queued_ns;       /* from the end of work to the start of what was queued behind it */
    int64_t after_launch_ns; /* from the end of a launch call */
    int64_t into_launch_ns;  /* from its start */
};

/* For the calls of one name: how long they take when they do not wait, and, when they do, how long after the awaited
 * work they return. */
struct call_lags {
    int64_t own_ns;
    int64_t return_ns;
};

/* Which of 64 consecutive slices are work, and how much work comes before them. */
struct work_marks {
    uint64_t bits;
    uint32_t before;
};

struct waits {
    const struct trace *trace;
    struct arena *arena;
    VECTOR(struct work) works; /* in the order of their slices, so stream after stream */
    VECTOR(struct call) calls; /* in the order of their slices, and then the sleeps */
    VECTOR(struct time_range) sleeps;
    VECTOR(struct need) needs;
    struct map first_need_of_work; /* little work has any */
    struct map match_of_work;      /* for a matched collective, an index of `collectives` */
    struct work_marks *work_marks; /* up to the last slice that is work */
    uint32_t work_slice_count;
    struct map blocking_calls; /* from a slice to its call, for those that may block */
    uint32_t *call_order;      /* by process, then by call_time */
    struct process *processes;
    bool *drives;            /* for each track: it launches work, marks steps or is a main thread */
    uint32_t *works_by_end;  /* by rank, then by end */
    uint32_t *first_of_rank; /* in works_by_end; one more than there are ranks */
    struct collective_matches collectives;
    uint32_t *last_arrivals; /* for each match, the work that started last */
    struct device_lags *device_lags;
    struct map call_lag_places; /* from a name to an index of call_lags */
    VECTOR(struct call_lags) call_lags;
};

struct condition {
    enum wait_kind kind;
    uint32_t source; /* a call for WAIT_LAUNCH, else work */
    bool recorded;
    bool inside_call; /* work that starts before its launch returns hangs on the call's start */
    int64_t met_ns;
    int64_t lag_ns; /* as measured for the cause; for any other the usual lag, or the measured one if that is less */
    int64_t unexplained_ns;
};

/* All that had to happen before work could start, or a call return. */
struct conditions {
    struct condition items[MOST_CONDITIONS];
    uint32_t count;
    bool has_cause;         /* then it is the first item. A call without one did not wait. */
    int64_t own_ns;         /* what a call takes when it does not wait */
    int64_t unexplained_ns; /* of a call that only waits, and took long though nothing that it covers was running */
};

void conditions_of_work(const struct waits *waits, uint32_t index, struct conditions *conditions);
void conditions_of_call(const struct waits *waits, uint32_t index, struct conditions *conditions);

/* NO_INDEX for a slice that is no work. */
static inline uint32_t waits_work_of(const struct waits *waits, slice_id slice)
{
    const struct work_marks marks =
        slice < waits->work_slice_count ? waits->work_marks[slice / 64] : (struct work_marks){0};
    const uint64_t bit = UINT64_C(1) << (slice % 64);
    return marks.bits & bit ? marks.before + (uint32_t)__builtin_popcountll(marks.bits & (bit - 1)) : NO_INDEX;
}

/* Times are looked up and not kept, as half of a trace's events may be work and the other half calls. */
static inline int64_t work_end(const struct waits *waits, const struct work *work)
{
    return slice_end(waits->trace, work->slice);
}

/* Returns when work really started. If it overlaps earlier work on its stream, the overlap belongs to the earlier work,
 * so this can be later than the start of its slice. */
static inline int64_t work_start(const struct waits *waits, const struct work *work)
{
    const int64_t busy_until =
        work->previous == NO_INDEX ? INT64_MIN : work_end(waits, &waits->works.items[work->previous]);
    return clamp_i64(busy_until, slice_start(waits->trace, work->slice), work_end(waits, work));
}

static inline struct time_range work_range(const struct waits *waits, const struct work *work)
{
    return (struct time_range){work_start(waits, work), work_end(waits, work)};
}

/* `call` must point into waits->calls. */
static inline struct time_range call_range(const struct waits *waits, const struct call *call)
{
    const size_t index = (size_t)(call - waits->calls.items);
    const size_t first_sleep = waits->calls.count - waits->sleeps.count;
    return index < first_sleep ? slice_range(waits->trace, call->slice) : waits->sleeps.items[index - first_sleep];
}

static inline uint32_t process_of_slice(const struct trace *trace, slice_id slice)
{
    return trace->tracks[slice_track(trace, slice)].group;
}

/* Returns the time by which a call is ordered among its process's calls. A sleep is ordered by its end, because it also
 * waits for what other threads launch meanwhile. */
static inline int64_t call_time(const struct waits *waits, const struct call *call)
{
    return call->role == CALL_AWAITS_RESULT ? call_range(waits, call).end : call_range(waits, call).start;
}

/* The first position in call_order of a process's calls from `time` on. */
size_t waits_first_call_from(const struct waits *waits, uint32_t process, int64_t time);

/* Returns when the work's launch call began, or when the work itself began if no launch is recorded. */
static inline int64_t work_launch_time(const struct waits *waits, const struct work *work)
{
    return work->call == NO_INDEX ? work_start(waits, work) : call_range(waits, &waits->calls.items[work->call]).start;
}

/* Returns the longest that a thread may take to resume after waiting for `waited_ns`. It grows with the wait, because a
 * larger result takes longer to hand over. */
static inline int64_t longest_waking(int64_t waited_ns)
{
    return max_i64(WAKING_NS, waited_ns / WAKING_PARTS);
}

/* Returns whether a thread that was inactive during `range` resumed soon enough after `time` to have been waiting for
 * that moment. */
static inline bool ends_promptly_after(struct time_range range, int64_t time)
{
    return time <= range.end && range.end - time <= min_i64(longest_waking(time - range.start), time - range.start);
}

/* Returns the stretch around `time` in which no slice of a thread starts or ends. It is empty if `time` is after the
 * thread's last slice. */
struct time_range thread_still_range(const struct trace *trace, uint32_t thread, int64_t time);

/* One past the last position in works_by_end of a rank's work that has ended by `time`. */
size_t waits_ended_by(const struct waits *waits, uint32_t rank, int64_t time);

/* Adds work to a waiter's list of needs, marked as inferred. The result is valid until the next call. */
struct need *waits_add_need(struct waits *waits, uint32_t *first_need, uint32_t work, enum wait_kind kind);

/* Returns when the last work that a call needs ended, or the call's start if that is later. */
int64_t call_free_time(const struct waits *waits, const struct call *call);

/* Returns the work that ends last among all that a call launched. */
uint32_t call_last_work(const struct waits *waits, const struct call *call);

/* The stages of measure_waits, in order. Some run side by side. */
void waits_list_work(struct waits *waits, struct arena *scratch);
void waits_order_work(struct waits *waits, struct arena *scratch);
void waits_list_calls(struct waits *waits, struct arena *scratch);
void waits_find_sleeps(struct waits *waits, struct arena *scratch);
void waits_order_calls(struct waits *waits, struct arena *scratch);
void waits_find_full_queues(struct waits *waits, struct arena *scratch);
void waits_follow_calls(struct waits *waits, struct arena *scratch);
void waits_find_device_lags(struct waits *waits, struct arena *scratch);
void waits_find_call_lags(struct waits *waits, struct arena *scratch);

#endif
