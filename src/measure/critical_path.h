/* The chain of work, host time and delays that decides how long a step takes, as measured or after changes.
 *
 * It is followed back from the end of the last step that is replayed (see measure/replay.h), each time to what was
 * waited for last. All times are for one step, and in a job they are the mean over the ranks in scope. */
#ifndef KERNAV_MEASURE_CRITICAL_PATH_H
#define KERNAV_MEASURE_CRITICAL_PATH_H

#include "measure/replay.h"

/* PATH_LAUNCH is the time in launch calls, and all delays before work starts. */
enum path_part { PATH_COMPUTE, PATH_COMMUNICATION, PATH_COPY, PATH_HOST, PATH_LAUNCH, PATH_PART_COUNT };

enum path_subject {
    SUBJECT_WORK,         /* device work of one short name, or the same HLO op of repeated layers */
    SUBJECT_HOST_SLICE,   /* host slices of one name. Each moment belongs to one: the op, say, and not its module. */
    SUBJECT_HOST_CODE,    /* the host's time in no recorded event */
    SUBJECT_LAUNCH_DELAY, /* from the end of a launch to the start of its work */
    SUBJECT_QUEUED_DELAY, /* from the end of work to the start of what waited for it */
    SUBJECT_UNEXPLAINED,  /* delays that are too long for their kind */
    SUBJECT_LATE_START,   /* a collective waits for a rank whose first step, or whose recording, has not begun */
};

struct path_row {
    enum path_subject subject;
    enum path_part part;
    const char *name;     /* of the work or the host slices; else NULL */
    uint32_t alike_count; /* of the HLO ops with other names that it also stands for */
    int64_t on_path_ns;
    /* All its time, on the path or not, on the device or in the process that has most; never less than on_path_ns.
     * That of a collective includes waiting. UNKNOWN after changes. */
    int64_t total_ns;
    /* Where most of its time on the path is, which for a matched collective is the rank that arrives last. NO_INDEX
     * when no rank has more than half. */
    uint32_t rank;
    slice_id slice;          /* of its longest stretch on the path; or NO_INDEX */
    struct time_range range; /* that stretch, as measured */
    uint32_t key;            /* the same for this row in every path of the scope */
    bool is_profiler;        /* it is the profiler's own work */
};

/* A piece of the measured path. */
struct path_stretch {
    struct time_range range;
    uint32_t track; /* the stream or thread; NO_INDEX where nothing is known */
    slice_id slice; /* the work, the host slice that names the time, or the work that a delay held up; or NO_INDEX */
    uint32_t row;
};

struct critical_path {
    int64_t step_ns;                   /* as replay_step_ns gives it. If UNKNOWN, all else is empty. */
    int64_t parts_ns[PATH_PART_COUNT]; /* they add up to step_ns exactly, and so do the rows */
    int64_t unexplained_ns;            /* part of PATH_LAUNCH */
    int64_t profiler_ns;               /* the profiler's own work; part of PATH_HOST */
    int64_t late_start_ns;             /* part of PATH_HOST */
    /* The largest part, where the host and launching count as one side, and the three times above as none.
     * PATH_PART_COUNT when more is unexplained than that. */
    enum path_part limit;
    int64_t limit_ns;            /* the time of that part or side */
    const struct path_row *rows; /* by falling time on the path */
    size_t row_count;
    /* By start, within the basis's range; those of different ranks may overlap. A path after changes has none. */
    const struct path_stretch *stretches;
    size_t stretch_count;
};

const struct critical_path *measure_critical_path(const struct scope *scope);
const struct critical_path *critical_path_after(struct arena *arena, const struct scope *scope,
                                                struct change_list changes);

/* Whether the file shows what took a row's time. */
static inline bool path_row_is_recorded(const struct path_row *row)
{
    return row->subject != SUBJECT_UNEXPLAINED && row->subject != SUBJECT_LATE_START;
}

/* The change that multiplies all of a row's time, on the path or not. It leaves alone what is not recorded. */
struct change path_row_change(struct arena *arena, const struct scope *scope, const struct path_row *row,
                              double factor);

/* Estimates, for each of the measured path's top rows, the step time if that row took no time. It is UNKNOWN for a row
 * whose cause is not recorded. Each estimate needs a replay, so fewer rows get one when replays are slow. */
struct path_savings {
    const int64_t *step_ns;
    size_t count;
    int64_t
        host_alone_ns; /* the step time if no device work took any, which is the most that faster kernels can give */
};

const struct path_savings *measure_path_savings(const struct scope *scope);

/* "compute", "communication", … as reports spell it; NULL for PATH_PART_COUNT. */
const char *path_part_name(enum path_part part);

#endif
