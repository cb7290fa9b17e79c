#include "names/calls.h"

#include "names/words.h"

/* Calls of the CUDA, HIP, HSA, Level Zero and MTIA runtimes. */
static const struct word_rule runtime_rules[] = {
    {CALL_MAKES_STREAM_WAIT, PATTERNS("streamwaitevent")},
    {CALL_RECORDS_EVENT, PATTERNS("eventrecord$")},
    {CALL_QUEUES_CALLBACK, PATTERNS("launchhostfunc", "streamaddcallback")},
    {CALL_SYNCS_EVENT, PATTERNS("eventsynchronize", "eventhostsynchronize", "synchronizeevent", "signalwait")},
    {CALL_SYNCS_STREAM, PATTERNS("streamsynchronize", "queuesynchronize", "synchronizestream", "queuefinish")},
    {CALL_SYNCS_DEVICE, PATTERNS("synchronize")},
    {CALL_OTHER, PATTERNS("async", "graph")},
    {CALL_COPIES_AND_WAITS, PATTERNS("memcpy")},
    {CALL_FREES, PATTERNS("free$")},
};

static void read_name(struct words *words, const char *name)
{
    words_read(words, (struct bytes){name, strnlen(name, WORDS_CAPACITY)});
}

enum call_role names_runtime_call_role(const char *name)
{
    struct words words;
    read_name(&words, name);
    return (enum call_role)words_classify(&words, runtime_rules, COUNT_OF(runtime_rules), CALL_OTHER);
}

bool names_awaits_result(const char *name)
{
    struct words words;
    read_name(&words, name);
    return words_have_any(&words, PATTERNS("blockuntilready", "blockhostuntil"));
}

bool names_blocks_thread(const char *name)
{
    struct words words;
    read_name(&words, name);
    return words_have_any(&words, PATTERNS("unknownacquire$", "methodacquire$", "timesleep$", "functionsleep$"));
}

enum capture_edge names_capture_edge(const char *name)
{
    if (strstr(name, "BeginCapture")) {
        return CAPTURE_BEGINS;
    }
    return strstr(name, "EndCapture") || strstr(name, "GraphInstantiate") || strstr(name, "GraphExecUpdate")
               ? CAPTURE_ENDED
               : CAPTURE_NO_EDGE;
}
