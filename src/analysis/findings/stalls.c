/* The device sat idle, and the gaps tell why. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"

/* A shorter late launch is the cost of dispatching an op; a longer one is other work on the host. */
enum { DISPATCH_NS = 1000000, FEWEST_DISPATCHES = 10 };

struct stall {
    enum gap_cause cause;
    bool dispatch; /* it is about the many short gaps of its cause, not the rest */
    const char *code;
    const char *title;
    const char *advice;
};

static const struct stall stalls[] = {
    {GAP_LATE_LAUNCH, true, "host_bound", "Host-bound: launches do not keep up with the device",
     "Launch less from the host: CUDA or HIP graphs, compilation, or a larger batch."},
    {GAP_LATE_LAUNCH, false, "host_work", "The device waits for other work on the host",
     "Move that work off the launching thread, or queue device work before it."},
    {GAP_SLOW_LAUNCH, false, "slow_launch_calls", "Some launch calls take milliseconds",
     "That is usually a kernel's first use: warm up before profiling."},
    {GAP_SYNCHRONIZATION, false, "synchronization_stalls", "Synchronizing calls drain the device's queue",
     "Read results less often (.item(), .cpu(), print), or wait on an event later."},
    {GAP_DATA_LOADING, false, "input_stalls", "The device waits for input data",
     "Load in more worker processes, prefetch, and pin memory."},
    {GAP_ALLOCATION, false, "allocation_stalls", "The device waits while the host allocates memory",
     "Allocate once and reuse; if these are first calls, warm up before profiling."},
    {GAP_GARBAGE_COLLECTION, false, "garbage_collection", "The device waits for Python's garbage collector",
     "Call gc.freeze() after set-up, or collect by hand between steps."},
    {GAP_UNKNOWN, false, "unexplained_idle", "The device is idle, and the trace does not show why",
     "Look at the gap in the timeline, and record host calls if they are missing."},
};

static bool is_dispatch(const struct gap *gap)
{
    return gap->cause == GAP_LATE_LAUNCH && range_length(gap->range) < DISPATCH_NS;
}

/* By cause, and by whether they are the cost of dispatching, which a handful of gaps cannot show. */
static void sum_gaps(struct gap_sum sums[GAP_CAUSE_COUNT][2], const struct gaps *gaps)
{
    int64_t dispatches = 0;
    for (size_t index = 0; index < gaps->list.count && dispatches < FEWEST_DISPATCHES; index++) {
        dispatches += is_dispatch(&gaps->list.items[index]);
    }
    for (size_t index = 0; index < gaps->list.count; index++) {
        const struct gap *gap = &gaps->list.items[index];
        gap_sum_add(&sums[gap->cause][dispatches == FEWEST_DISPATCHES && is_dispatch(gap)], gap);
    }
}

static const char *evidence_of(const struct check_context *check, const struct stall *stall, const struct gap_sum *sum)
{
    struct buffer text = {.arena = check->arena};
    buffer_format(&text, "%s in %s", format_duration(sum->total_ns).text,
                  reporting_counted(check->arena, sum->count, "gap"));
    if (stall->dispatch) {
        buffer_format(&text, " of %s on average.", format_duration(sum->total_ns / sum->count).text);
        if (check->trace->facts.options & RECORDED_STACKS) {
            buffer_append_text(&text, " Recording stacks slows the host, too.");
        }
        return buffer_text(&text);
    }
    const char *host = gap_host_name(check->gaps, sum->longest);
    if (sum->count > 1) {
        buffer_format(&text, "; longest %s", format_duration(range_length(sum->longest->range)).text);
    }
    if (host) {
        buffer_format(&text, ", %s %s", stall->cause == GAP_SYNCHRONIZATION ? "after" : "in",
                      finding_name(check, host));
    }
    buffer_append_char(&text, '.');
    if (stall->cause == GAP_UNKNOWN) {
        buffer_append_text(&text, sum->longest->queued ? " The next work was queued."
                                                       : " No launch is recorded for the next work.");
    }
    return buffer_text(&text);
}

void check_stalls(struct check_context *check)
{
    struct gap_sum sums[GAP_CAUSE_COUNT][2] = {0};
    sum_gaps(sums, check->gaps);
    for (size_t index = 0; index < COUNT_OF(stalls); index++) {
        const struct stall *stall = &stalls[index];
        const struct gap_sum sum = sums[stall->cause][stall->dispatch];
        if (finding_matters(check, sum.total_ns)) {
            finding_report(check, &(struct finding){
                                      .code = stall->code,
                                      .title = stall->title,
                                      .evidence = evidence_of(check, stall, &sum),
                                      .advice = stall->advice,
                                      .impact_ns = sum.total_ns,
                                      .place = gap_place(check->gaps, sum.longest),
                                  });
        }
    }
}
