#include "analysis/overview/gap_display.h"

static const struct {
    const char *name;
    const char *meaning;
} causes[GAP_CAUSE_COUNT] = {
    [GAP_UNKNOWN] = {"unknown", "The trace does not show what the next work waited for."},
    [GAP_LATE_LAUNCH] = {"late launch", "The host had not yet launched the next work."},
    [GAP_SLOW_LAUNCH] = {"slow launch call",
                         "One launch call took this long, as when a kernel is loaded for its first use."},
    [GAP_GRAPH_LAUNCH] = {"graph launch", "The host was inside the call that launches a graph."},
    [GAP_DATA_LOADING] = {"data loading", "The host was fetching the next batch."},
    [GAP_SYNCHRONIZATION] = {"synchronization",
                             "The host was waiting for a device, or had just finished waiting, so no work was queued."},
    [GAP_HOST_COPY] = {"host copy", "The host was inside a copy call, as when it stages pageable memory."},
    [GAP_ALLOCATION] = {"allocation", "The host was allocating or freeing memory."},
    [GAP_COMPILATION] = {"compilation", "The host was compiling or loading code."},
    [GAP_GARBAGE_COLLECTION] = {"garbage collection", "Python was collecting garbage."},
    [GAP_OTHER_STREAM] = {"another stream", "The next work was queued, and waited for another stream."},
    [GAP_COLLECTIVE] = {"collective", "The next work was queued, and waited for a collective."},
    [GAP_TURNAROUND] = {"turnaround", "The work was queued; this is the device's own delay between two kernels."},
    [GAP_IN_PROGRAM] = {"inside a program",
                        "A compiled program or graph was running, but none of its work is recorded here."},
    [GAP_PAGE_FAULTS] = {"page faults", "Managed memory was being migrated, one page fault at a time."},
    [GAP_LOST_RECORDS] = {"lost records", "The device was running work that the profiler failed to record."},
    [GAP_HELD_BACK] =
        {"held back", "The next work was queued but did not start. The device probably ran work that is not recorded."},
    [GAP_PROFILER] = {"profiler", "The profiler caused this gap: it was starting, flushing or reading counters."},
};

const char *gap_cause_name(enum gap_cause cause)
{
    return causes[cause].name;
}

const char *gap_cause_meaning(enum gap_cause cause)
{
    return causes[cause].meaning;
}

struct place gap_place(const struct gaps *gaps, const struct gap *gap)
{
    struct place place = place_of_range(gaps->trace, gap_range(gaps, gap));
    place.device = gap->device;
    return place;
}
