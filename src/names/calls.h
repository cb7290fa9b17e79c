/* Tells from the name of a host call how it waits for a device or orders streams. */
#ifndef KERNAV_NAMES_CALLS_H
#define KERNAV_NAMES_CALLS_H

#include <stdbool.h>

enum call_role {
    CALL_OTHER,
    CALL_SYNCS_DEVICE,
    CALL_SYNCS_STREAM,
    CALL_SYNCS_EVENT,
    CALL_AWAITS_RESULT, /* a framework's function that sleeps until an array is ready */
    CALL_COPIES_AND_WAITS,
    CALL_FREES, /* it may let the device finish first */
    CALL_RECORDS_EVENT,
    CALL_MAKES_STREAM_WAIT,
    CALL_QUEUES_CALLBACK,
};

/* For a call of a device's runtime, such as "cudaStreamSynchronize". */
enum call_role names_runtime_call_role(const char *name);

/* For any other slice of a host thread: whether its role is CALL_AWAITS_RESULT. */
bool names_awaits_result(const char *name);

/* For a Python function: whether it only blocks its thread, on a lock or a timer. */
bool names_blocks_thread(const char *name);

/* Launches between the two edges are captured in a graph, and do not run. */
enum capture_edge { CAPTURE_NO_EDGE, CAPTURE_BEGINS, CAPTURE_ENDED };
enum capture_edge names_capture_edge(const char *name);

/* Whether waiting is all that such a call does. */
static inline bool call_role_only_waits(enum call_role role)
{
    return role >= CALL_SYNCS_DEVICE && role <= CALL_AWAITS_RESULT;
}

#endif
