/* The device sat idle, and the gaps tell why. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/waits.h"
#include "store/index.h"

/* A handful of gaps cannot show what dispatching costs. */
enum { FEWEST_DISPATCHES = 10 };

enum stall {
    STALL_DISPATCH,
    STALL_HOST_WORK,
    STALL_UNNAMED_WORK,
    STALL_START_UP,
    STALL_SLOW_LAUNCH,
    STALL_GRAPH_LAUNCH,
    STALL_SYNCHRONIZATION,
    STALL_INPUT,
    STALL_ALLOCATION,
    STALL_GARBAGE,
    STALL_UNEXPLAINED,
    STALL_COUNT,
};

static const struct {
    const char *code;
    const char *title;
    const char *advice; /* or NULL, with a topic */
    enum advice_topic topic;
} wordings[STALL_COUNT] = {
    [STALL_DISPATCH] = {"host_bound", "Host-bound: launches lag behind the device", .topic = ADVICE_LAUNCH_LESS},
    [STALL_HOST_WORK] = {"host_work", "The device waits for other work on the host", .topic = ADVICE_HOST_WORK},
    [STALL_UNNAMED_WORK] = {"unnamed_host_work", "The device waits for untraced host code",
                            .topic = ADVICE_NAME_HOST_WORK},
    [STALL_START_UP] = {"cold_start", "The run was not warmed up: first calls are slow",
                        "Run a few iterations before recording, or judge only a later range."},
    [STALL_SLOW_LAUNCH] = {"slow_launch_calls", "Some launch calls are very slow",
                           "These kernels had run before: look for threads that contend for the runtime, or a "
                           "starved CPU."},
    [STALL_GRAPH_LAUNCH] = {"slow_graph_launches", "The device waits while a graph is launched",
                            .topic = ADVICE_GRAPH_LAUNCH},
    [STALL_SYNCHRONIZATION] = {"synchronization_stalls", "Synchronizing calls drain the device's queue",
                               .topic = ADVICE_WAIT_LESS},
    [STALL_INPUT] = {"input_stalls", "The device waits for input data", .topic = ADVICE_LOAD_FASTER},
    [STALL_ALLOCATION] = {"allocation_stalls", "The device waits while the host allocates memory",
                          .topic = ADVICE_REUSE_MEMORY},
    [STALL_GARBAGE] = {"garbage_collection", "The device waits for Python's garbage collector",
                       "Call gc.freeze() after set-up, or collect by hand between steps."},
    [STALL_UNEXPLAINED] = {"unexplained_idle", "The device is idle, and the trace shows no cause",
                           "Check that no other process uses the device, and that all its streams are recorded."},
};

/* STALL_COUNT for a gap that another check has, or that is not the program's fault. */
static enum stall stall_of(const struct gaps *gaps, const struct gap *gap, bool counts_dispatch)
{
    if (gap->start_up && gap->cause != GAP_SLOW_LAUNCH) {
        return STALL_START_UP;
    }
    switch (gap->cause) {
    case GAP_LATE_LAUNCH:
        return gap->unexplained ? STALL_UNNAMED_WORK
               : counts_dispatch && (gap->culprit == NO_INDEX || gap_length(gaps, gap) < LONG_GAP_NS) ? STALL_DISPATCH
                                                                                                      : STALL_HOST_WORK;
    case GAP_SLOW_LAUNCH:
        return STALL_SLOW_LAUNCH;
    case GAP_GRAPH_LAUNCH:
        return STALL_GRAPH_LAUNCH;
    case GAP_SYNCHRONIZATION:
        return gap->unexplained ? STALL_UNEXPLAINED : STALL_SYNCHRONIZATION;
    case GAP_DATA_LOADING:
        return STALL_INPUT;
    case GAP_ALLOCATION:
        return STALL_ALLOCATION;
    case GAP_GARBAGE_COLLECTION:
        return STALL_GARBAGE;
    case GAP_UNKNOWN:
        return STALL_UNEXPLAINED;
    default:
        return STALL_COUNT;
    }
}

static bool has_many_dispatches(const struct gaps *gaps)
{
    int64_t count = 0;
    for (size_t index = 0; index < gaps->list.count && count < FEWEST_DISPATCHES; index++) {
        count += stall_of(gaps, &gaps->list.items[index], true) == STALL_DISPATCH;
    }
    return count == FEWEST_DISPATCHES;
}

void remedy_add_gap(struct remedy *remedy, const struct gaps *gaps, const struct gap *gap)
{
    const struct time_range range = gap_range(gaps, gap);
    const struct trace *trace = remedy->scope->trace;
    if (gap->cause == GAP_SYNCHRONIZATION) {
        const slice_id host = gap->culprit == NO_INDEX ? gap->launch : gap->culprit;
        const struct host_block block = waits_last_block(measure_waits(trace), host, range);
        /* Around a sleep, the culprit may be a function that does much else. */
        const bool only_waits = gap->culprit != NO_INDEX && slice_activity(trace, gap->culprit) != ACTIVITY_OTHER;
        const int64_t start = min_i64(only_waits ? slice_start(trace, gap->culprit) : range.start,
                                      block.slice == NO_INDEX ? range.start : block.range.start);
        remedy_unblock_host(remedy, host, (struct time_range){start, range.end}, range_length(range));
    } else if (gap->cause == GAP_DATA_LOADING || gap->cause == GAP_GARBAGE_COLLECTION) {
        remedy_spare_host(remedy, gap->culprit, range_cover(slice_range(trace, gap->culprit), range));
    } else if (gap->launch != NO_INDEX) {
        remedy_spare_host(remedy, gap->launch, range);
    }
}

/* No gap follows the wait for a device's last work. If it stayed, it would hold back the last step. */
static void unblock_last_waits(const struct check_context *check, struct remedy *remedy)
{
    const struct trace *trace = check->trace;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        const size_t end = slice_list_first_from(trace, work, check->scope->range.end);
        const slice_id launch = end > 0 ? slice_host_launch(trace, work.items[end - 1]) : NO_INDEX;
        if (launch != NO_INDEX) {
            remedy_unblock_host(remedy, launch, (struct time_range){slice_start(trace, launch), trace->span.end}, 0);
        }
    }
}

static const char *evidence_of(const struct check_context *check, enum stall stall, const struct gap_sum *sum)
{
    const struct gap *longest = sum->longest;
    struct buffer text = {.arena = check->arena};
    buffer_format(&text, "%s in %s", format_duration(sum->total_ns).text,
                  reporting_counted(check->arena, sum->count, "gap"));
    if (stall == STALL_DISPATCH) {
        buffer_format(&text, " of %s on average.", format_duration(sum->total_ns / sum->count).text);
        if (check->setup & RECORDS_STACKS) {
            buffer_append_text(&text, " Recording stacks slows the host.");
        }
        return buffer_text(&text);
    }
    const char *host = gap_host_name(check->gaps, longest);
    if (sum->count > 1) {
        buffer_format(&text, "; the longest is %s", format_duration(sum->longest_ns).text);
    }
    if (host) {
        buffer_format(&text, ", %s %s", stall == STALL_SYNCHRONIZATION ? "after a wait in" : "in",
                      finding_name(check, host));
    }
    buffer_append_char(&text, '.');
    if (stall == STALL_UNEXPLAINED) {
        buffer_append_text(&text, longest->cause == GAP_SYNCHRONIZATION ? " The host waited too."
                                  : longest->queued                     ? " The next work was queued."
                                                                        : " No launch is recorded for the next work.");
    }
    return buffer_text(&text);
}

static const char *advice_of(const struct check_context *check, enum stall stall, const struct gap *longest)
{
    if (stall == STALL_SLOW_LAUNCH && longest->start_up) {
        return "A kernel is loaded at its first use: warm up before recording.";
    }
    if (stall == STALL_UNEXPLAINED && longest->cause == GAP_UNKNOWN && !longest->queued) {
        return check->trace->kind_counts[KIND_RUNTIME_CALL] > 0 ? "The file does not link this work to a launch call. "
                                                                  "Check in the timeline what the host does meanwhile."
                                                                : finding_advice(check, ADVICE_RECORD_LAUNCHES);
    }
    const enum kernel_class next = slice_class(check->trace, longest->next);
    if (stall == STALL_HOST_WORK && (next == CLASS_GEMM || next == CLASS_CONV) && longest->culprit != NO_INDEX &&
        longest->culprit == slice_owner(check->trace, longest->next)) {
        return "A library searches for a kernel when it meets a new shape: warm up with these shapes.";
    }
    return wordings[stall].advice ? wordings[stall].advice : finding_advice(check, wordings[stall].topic);
}

void check_stalls(struct check_context *check)
{
    const struct gap *gaps = check->gaps->list.items;
    const size_t count = check->gaps->list.count;
    const bool counts_dispatch = has_many_dispatches(check->gaps);
    struct gap_sum sums[STALL_COUNT + 1] = {0};
    for (size_t index = 0; index < count; index++) {
        gap_sum_add(&sums[stall_of(check->gaps, &gaps[index], counts_dispatch)], check->gaps, &gaps[index]);
    }
    for (enum stall stall = 0; stall < STALL_COUNT; stall++) {
        if (!finding_matters(check, sums[stall].total_ns)) {
            continue;
        }
        /* Warming up makes no step faster, and nothing can be taken away that is not known. */
        const bool has_remedy = stall != STALL_UNEXPLAINED && !sums[stall].longest->start_up;
        struct remedy *remedy = has_remedy ? finding_remedy(check) : NULL;
        for (size_t index = 0; remedy && index < count; index++) {
            job_check_every(index);
            if (stall_of(check->gaps, &gaps[index], counts_dispatch) == stall) {
                remedy_add_gap(remedy, check->gaps, &gaps[index]);
            }
        }
        if (remedy && stall == STALL_SYNCHRONIZATION) {
            unblock_last_waits(check, remedy);
        }
        finding_report(check, &(struct finding){
                                  .code = wordings[stall].code,
                                  .title = wordings[stall].title,
                                  .evidence = evidence_of(check, stall, &sums[stall]),
                                  .advice = advice_of(check, stall, sums[stall].longest),
                                  .impact_ns = sums[stall].total_ns,
                                  .remedy = remedy,
                                  .place = gap_place(check->gaps, sums[stall].longest),
                              });
    }
}
