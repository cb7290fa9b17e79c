/* The time that devices spend in collectives waiting for each other, by what causes it. */
#include "analysis/findings/check_context.h"
#include "analysis/overview/arrival_display.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/collective_waits.h"
#include "store/index.h"

static const char *ranks_word(const struct trace *trace)
{
    return trace->rank_count > 1 ? "ranks" : "devices";
}

/* The call that holds the longest wait of one kind, and that wait. */
struct longest_wait {
    const struct collective_wait *call;
    int64_t ns;
    bool some_are_estimates;
};

enum wait_cause { CAUSE_STARTUP, CAUSE_BUBBLE, CAUSE_OTHER };

static struct longest_wait find_longest(const struct check_context *check, enum wait_cause cause)
{
    const struct collective_waits *waits = measure_collective_waits(check->trace);
    struct longest_wait longest = {0};
    for (size_t wait_at = 0; wait_at < waits->count; wait_at++) {
        const struct collective_wait *wait = &waits->items[wait_at];
        const bool counts = cause == CAUSE_BUBBLE
                                ? wait->is_bubble
                                : wait->match != NO_INDEX && (cause == CAUSE_STARTUP || !wait->is_bubble);
        if (counts && scope_has(check->scope, wait->slice)) {
            const int64_t ns = cause == CAUSE_STARTUP ? wait->startup_ns : wait->waiting_ns - wait->startup_ns;
            longest.some_are_estimates |= wait->match == NO_INDEX;
            longest.call = ns > longest.ns ? wait : longest.call;
            longest.ns = max_i64(longest.ns, ns);
        }
    }
    return longest;
}

/* A wait that is mostly for a profiler that started late stays, as the program does not have it. */
static struct remedy *without_waiting(const struct check_context *check, bool of_bubbles)
{
    const struct collective_waits *waits = measure_collective_waits(check->trace);
    struct remedy *remedy = finding_remedy(check);
    for (size_t wait_at = 0; wait_at < waits->count; wait_at++) {
        const struct collective_wait *wait = &waits->items[wait_at];
        /* A hand-over that did not wait would do so in place of the one before it. */
        const bool would_wait = wait->waiting_ns > 0 || (of_bubbles && wait->match != NO_INDEX);
        if (wait->is_bubble != of_bubbles || !would_wait || wait->startup_ns > wait->waiting_ns / 2 ||
            !scope_has(check->scope, wait->slice)) {
            continue;
        }
        if (wait->match != NO_INDEX) {
            remedy_unhinder(remedy, wait->slice, wait->waiting_ns);
        } else if (of_bubbles) {
            remedy_scale(remedy, wait->slice,
                         1 - (double)wait->waiting_ns / (double)slice_duration(check->trace, wait->slice));
        }
    }
    return remedy;
}

static const char *last_name(const struct check_context *check, const struct collective_wait *wait)
{
    return arrivals_name(check->arena, check->trace, slice_device(check->trace, wait->last));
}

/* Where the straggler spends the time in which the others wait, and what to do about that. */
struct lateness {
    const char *activity;
    int64_t own_ns;
    int64_t usual_ns;
    const char *advice;
    bool computes_longer;
};

static struct lateness explain_lateness(const struct arrivals *arrivals)
{
    const struct device_arrivals *own = &arrivals->devices[arrivals->straggler];
    const struct lateness causes[] = {
        {"computes", own->parts.compute_ns, arrivals->usual.compute_ns,
         arrivals->is_slow_stage
             ? "Move layers from this stage to the others, until all compute equally long."
             : "Compare its kernels with another rank's: balance the work if there is more of it, else check its "
               "clocks for throttling.",
         true},
        {"is idle", own->parts.idle_ns, arrivals->usual.idle_ns,
         "Its host delays it: check its idle gaps for data loading, logging or work that only this rank does."},
        {"copies", own->parts.copy_ns, arrivals->usual.copy_ns,
         "Compare its copies with another rank's: it moves more data, or has a slower link to its host."},
    };
    struct lateness most = causes[0];
    for (size_t i = 1; i < COUNT_OF(causes) && !arrivals->is_slow_stage; i++) {
        most = causes[i].own_ns - causes[i].usual_ns > most.own_ns - most.usual_ns ? causes[i] : most;
    }
    if (most.own_ns - most.usual_ns < own->delay_ns / 2 && !arrivals->is_slow_stage) {
        return (struct lateness){.advice = "See in the timeline what it does just before the collective; it may itself "
                                           "wait for a rank that is not open here."};
    }
    return most;
}

/* One that computes longer does so as fast as the others. Any other is simply not waited for, which a replay can do
 * only for a whole rank. */
static struct remedy *without_straggling(const struct check_context *check, const struct arrivals *arrivals,
                                         bool computes_longer)
{
    const struct trace *trace = check->trace;
    const struct device *device = &trace->devices[arrivals->straggler];
    struct remedy *remedy = finding_remedy(check);
    const double factor =
        (double)arrivals->usual.compute_ns / (double)arrivals->devices[arrivals->straggler].parts.compute_ns;
    for (size_t index = 0; computes_longer && factor < 1 && index < device->work.count; index++) {
        job_check_every(index);
        if (breakdown_part_of(trace, device->work.items[index]) == WORK_COMPUTE) {
            remedy_scale(remedy, device->work.items[index], factor);
        }
    }
    const struct collective_waits *waits = measure_collective_waits(trace);
    for (size_t index = 0; !computes_longer && trace->rank_count > 1 && index < waits->count; index++) {
        const struct collective_wait *wait = &waits->items[index];
        if (wait->match != NO_INDEX && slice_device(trace, wait->last) == arrivals->straggler) {
            remedy_make_punctual(remedy, device->rank, wait->slice, wait->waiting_ns - wait->startup_ns);
        }
    }
    return remedy;
}

void check_straggler(struct check_context *check)
{
    const struct arrivals *arrivals = measure_arrivals(check->scope);
    if (!finding_matters(check, arrivals->exposure.straggler_ns)) {
        return;
    }
    const struct device_arrivals *own = &arrivals->devices[arrivals->straggler];
    const struct lateness lateness = explain_lateness(arrivals);
    struct buffer evidence = {.arena = check->arena};
    if (arrivals->is_slow_stage) {
        buffer_append_text(&evidence, "It is the slowest stage of a pipeline.");
    } else {
        buffer_format(&evidence, "It arrives last at %s of %s collectives, a delay of %s in total.",
                      format_count(own->last_count).text, format_count(own->matched_count).text,
                      format_duration(own->delay_ns).text);
    }
    if (lateness.activity) {
        buffer_format(&evidence, " It %s for %s, the others for %s.", lateness.activity,
                      format_duration(lateness.own_ns).text, format_duration(lateness.usual_ns).text);
    }
    finding_report(check, &(struct finding){
                              .code = "straggler",
                              .title = arena_format(check->arena, "Straggler: the others wait for %s",
                                                    arrivals_name(check->arena, check->trace, arrivals->straggler)),
                              .evidence = buffer_text(&evidence),
                              .advice = lateness.advice,
                              .impact_ns = arrivals->exposure.straggler_ns,
                              .remedy = without_straggling(check, arrivals, lateness.computes_longer),
                              .place = arrivals_place(check->trace, arrivals, arrivals->straggler),
                          });
}

/* Whether the device that came last had been idle, rather than at work, for most of the time that others waited. */
static bool late_ones_were_idle(const struct check_context *check)
{
    const struct trace *trace = check->trace;
    const struct collective_waits *waits = measure_collective_waits(trace);
    int64_t idle_less_busy_ns = 0;
    for (size_t wait_at = 0; wait_at < waits->count; wait_at++) {
        const struct collective_wait *wait = &waits->items[wait_at];
        if (wait->match != NO_INDEX && !wait->is_bubble && scope_has(check->scope, wait->slice)) {
            const int64_t arrival = slice_start(trace, wait->last);
            const struct time_range before = {arrival - (wait->waiting_ns - wait->startup_ns), arrival};
            idle_less_busy_ns +=
                range_length(before) - 2 * coverage_in(&trace->devices[slice_device(trace, wait->last)].busy, before);
        }
    }
    return idle_less_busy_ns > 0;
}

void check_rank_waiting(struct check_context *check)
{
    const struct arrivals *arrivals = measure_arrivals(check->scope);
    const struct exposure *exposure = &arrivals->exposure;
    const struct longest_wait longest =
        finding_matters(check, exposure->waiting_ns) ? find_longest(check, CAUSE_OTHER) : (struct longest_wait){0};
    if (!longest.call) {
        return;
    }
    const bool idle = late_ones_were_idle(check);
    finding_report(
        check,
        &(struct finding){
            .code = "rank_waiting",
            .title = arena_format(check->arena, "%s wait for each other at collectives",
                                  check->trace->rank_count > 1 ? "Ranks" : "Devices"),
            .evidence =
                arena_format(check->arena,
                             "%s%s is waiting for the last to arrive, and %s transfer. The longest wait is %s, for %s.",
                             format_duration(exposure->waiting_ns).text, exposure->straggler_ns ? " more" : "",
                             format_duration(exposure->transfer_ns).text, format_duration(longest.ns).text,
                             last_name(check, longest.call)),
            .advice = idle ? "The late devices are idle before they arrive, so speed up their hosts (see the gaps); "
                             "sending less will not help."
                           : arena_format(
                                 check->arena,
                                 "The late devices are busy before they arrive: even out the work between %s, such as "
                                 "batch or sequence lengths; sending less will not help.",
                                 ranks_word(check->trace)),
            .impact_ns = exposure->waiting_ns,
            .remedy = without_waiting(check, false),
            .place = place_of_slice(check->trace, longest.call->slice),
        });
}

void check_pipeline_bubbles(struct check_context *check)
{
    const int64_t bubble_ns = measure_arrivals(check->scope)->exposure.bubble_ns;
    const struct longest_wait longest =
        finding_matters(check, bubble_ns) ? find_longest(check, CAUSE_BUBBLE) : (struct longest_wait){0};
    if (!longest.call) {
        return;
    }
    const bool is_alone = measure_collective_waits(check->trace)->stage_count == 1;
    /* Steps that are guessed from what repeats may be micro-batches, between whose runs the bubbles lie. */
    struct remedy *remedy = without_waiting(check, true);
    const bool misses_steps = !trace_steps_are_marked(check->trace) && remedy_is_atypical(remedy);
    finding_report(
        check,
        &(struct finding){
            .code = "pipeline_bubbles",
            .title = is_alone ? "Pipeline bubbles: this stage waits for the others"
                              : "Pipeline bubbles: the stages wait for each other",
            .evidence =
                arena_format(check->arena, "There is %s of waiting for %s of compute. The longest wait is %s%s.",
                             format_duration(bubble_ns).text, format_duration(check->devices.sum.compute_ns).text,
                             format_duration(longest.ns).text,
                             is_alone ? ""
                                      : arena_format(check->arena, ", on %s",
                                                     arrivals_name(check->arena, check->trace,
                                                                   slice_device(check->trace, longest.call->slice)))),
            .advice = is_alone
                          ? "Use more micro-batches per step, or an interleaved schedule; open all ranks to see "
                            "whether one stage is slower."
                          : "Use more micro-batches per step, an interleaved or zero-bubble schedule, or fewer stages.",
            .impact_ns = bubble_ns,
            .remedy = misses_steps ? NULL : remedy,
            .estimate = longest.some_are_estimates,
            .place = place_of_slice(check->trace, longest.call->slice),
        });
}

/* No time is at stake, as the program runs without it. But it inflates the figures beside the findings. */
void check_uneven_start(struct check_context *check)
{
    const int64_t startup_ns = measure_arrivals(check->scope)->exposure.startup_ns;
    const struct longest_wait longest =
        finding_matters(check, startup_ns) ? find_longest(check, CAUSE_STARTUP) : (struct longest_wait){0};
    if (!longest.call) {
        return;
    }
    finding_report(
        check,
        &(struct finding){
            .code = "uneven_start",
            .title = arena_format(check->arena, "The %s began recording at different times", ranks_word(check->trace)),
            .evidence = arena_format(
                check->arena, "%s of the exposed communication is spent waiting for %s to start, up to %s at a time.",
                format_duration(startup_ns).text, arrivals_name(check->arena, check->trace, longest.call->late_starter),
                format_duration(longest.ns).text),
            .advice = "Judge the later steps; when recording, give the profiler a warm-up step.",
            .impact_ns = UNKNOWN,
            .severity = SEVERITY_LOW,
            .place = place_of_slice(check->trace, longest.call->slice),
        });
}
