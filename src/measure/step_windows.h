/* Assigns each step a window of time.
 *
 * A step ends when both its host range and the last work that it launched have ended. Its window runs from the previous
 * step's end to its own. So a rank's windows never overlap, and they leave no gaps except at pauses.
 *
 * The first step's window starts where the step starts on the host. If earlier work was still running then, it starts
 * where that work ends. If the file lacks that work, it starts where the step's own work starts. */
#ifndef KERNAV_MEASURE_STEP_WINDOWS_H
#define KERNAV_MEASURE_STEP_WINDOWS_H

#include "store/trace.h"

struct step_window {
    struct time_range range;
    int64_t between_ns;   /* from the previous step's range to its own, less the pause; UNKNOWN for a first step */
    int64_t pause_ns;     /* the time before the window that belongs to no step, such as an evaluation */
    int64_t recurring_ns; /* how much longer than usual it waits, where that recurs as a data loader's waits do */
    int64_t latency_ns;   /* from its start on the host to its end; UNKNOWN where the host did not mark it */
    bool first;           /* of its rank */
    bool follows;         /* the window starts at the previous step's end, so its length is the loop's pace */
    bool lacks_wait;      /* the first of a part of a recording, whose edge took the usual wait before it */
    bool cut;             /* the edge of the recording runs through the step */
};

/* One for each of trace->steps. */
const struct step_window *measure_step_windows(const struct trace *trace);

/* A cause for measure/recurrence.h: not 0 when the rank's host loaded data for at least `ns` of `range`. */
uint64_t step_loading_cause(const struct trace *trace, uint32_t rank, struct time_range range, int64_t ns);

#endif
