/* Gathers a waiter's conditions, and tells which of them was the cause. */
#include "measure/waits/model.h"

#include <stdlib.h>

enum {
    LONGEST_SEARCH = 64,   /* through the work that ended before a start */
    HELD_BACK_NS = 10000,  /* queued work that starts this much later than it could was waiting for another stream */
    EARLY_START_NS = 5000, /* work can seem to start this long before the end of what it waited for */
    SLOW_START_FACTOR = 4, /* times the usual lag of a launch, which varies more than others do */
};

/* `time` is when the waiter went on. */
static void add(struct conditions *conditions, struct condition condition, int64_t usual_ns, int64_t time)
{
    condition.lag_ns = min_i64(usual_ns, time - condition.met_ns);
    uint32_t earliest = 0;
    for (uint32_t index = 0; index < conditions->count; index++) {
        struct condition *known = &conditions->items[index];
        if (known->source == condition.source && known->kind != WAIT_LAUNCH) {
            known->recorded |= condition.recorded;
            return;
        }
        earliest = known->met_ns < conditions->items[earliest].met_ns ? index : earliest;
    }
    if (conditions->count < MOST_CONDITIONS) {
        conditions->items[conditions->count++] = condition;
    } else if (conditions->items[earliest].met_ns < condition.met_ns) {
        conditions->items[earliest] = condition;
    }
}

static struct condition end_of_work(const struct waits *waits, uint32_t work, enum wait_kind kind, bool recorded)
{
    return (struct condition){kind, work, recorded, .met_ns = work_end(waits, &waits->works.items[work])};
}

static void add_listed(const struct waits *waits, struct conditions *conditions, uint32_t first_need, int64_t usual_ns,
                       int64_t time)
{
    for (uint32_t index = first_need; index != NO_INDEX; index = waits->needs.items[index].next) {
        const struct need *need = &waits->needs.items[index];
        add(conditions, end_of_work(waits, need->work, need->kind, need->recorded), usual_ns, time);
    }
}

static int64_t ready_time(const struct condition *condition)
{
    return condition->met_ns + condition->lag_ns;
}

/* The condition after which the waiter would usually go on last; on a tie, the one that it followed most closely. */
static uint32_t latest_of(const struct conditions *conditions)
{
    uint32_t latest = 0;
    for (uint32_t index = 1; index < conditions->count; index++) {
        const struct condition *best = &conditions->items[latest];
        const struct condition *other = &conditions->items[index];
        if (ready_time(other) != ready_time(best) ? ready_time(other) > ready_time(best)
                                                  : llabs(other->lag_ns) < llabs(best->lag_ns)) {
            latest = index;
        }
    }
    return latest;
}

static void make_cause(struct conditions *conditions, uint32_t index, int64_t time, int64_t longest_lag_ns)
{
    struct condition cause = conditions->items[index];
    const int64_t lag_ns = time - cause.met_ns;
    cause.unexplained_ns = lag_ns > longest_lag_ns ? lag_ns - cause.lag_ns : 0;
    cause.lag_ns = lag_ns;
    conditions->items[index] = conditions->items[0];
    conditions->items[0] = cause;
    conditions->has_cause = true;
}

/* Work on another stream that ended after `ready` and just before `time`; or NO_INDEX. Ops that a CPU runs for one
 * call pass from thread to thread, however long that takes. */
static uint32_t ended_elsewhere(const struct waits *waits, const struct work *work, int64_t ready, int64_t time)
{
    const struct trace *trace = waits->trace;
    const uint32_t rank = slice_rank(trace, work->slice);
    const uint32_t device = slice_device(trace, work->slice);
    const size_t end = waits_ended_by(waits, rank, time);
    for (size_t position = end; position-- > waits->first_of_rank[rank] && end - position <= LONGEST_SEARCH;) {
        const struct work *other = &waits->works.items[waits->works_by_end[position]];
        const bool just_before = work_start(waits, work) - work_end(waits, other) <= TURNAROUND_NS;
        if (work_end(waits, other) <= ready || (!just_before && trace->devices[device].kind != DEVICE_CPU)) {
            break;
        }
        const bool related = slice_device(trace, other->slice) == device ||
                             slice_kind(trace, other->slice) == KIND_COPY ||
                             slice_kind(trace, work->slice) == KIND_COPY;
        if (related && slice_track(trace, other->slice) != slice_track(trace, work->slice) &&
            work_start(waits, other) < work_start(waits, work) && (just_before || other->call == work->call)) {
            return waits->works_by_end[position];
        }
    }
    return NO_INDEX;
}

static void add_launch(const struct waits *waits, struct conditions *conditions, const struct work *work,
                       const struct device_lags *lags)
{
    const struct time_range call = call_range(waits, &waits->calls.items[work->call]);
    const bool inside = work_start(waits, work) < call.end;
    const int64_t met_ns = inside ? call.start : call.end;
    const int64_t lag_ns =
        min_i64(inside ? lags->into_launch_ns : lags->after_launch_ns, work_start(waits, work) - met_ns);
    conditions->count -= conditions->count == MOST_CONDITIONS;
    conditions->items[conditions->count++] = (struct condition){WAIT_LAUNCH, work->call, true, inside, met_ns, lag_ns};
}

void conditions_of_work(const struct waits *waits, uint32_t index, struct conditions *conditions)
{
    const struct work *work = &waits->works.items[index];
    const struct device_lags *lags = &waits->device_lags[slice_device(waits->trace, work->slice)];
    const int64_t start = work_start(waits, work);
    conditions->count = 0;
    conditions->has_cause = false;
    conditions->own_ns = conditions->unexplained_ns = 0;
    if (work->previous != NO_INDEX) {
        add(conditions, end_of_work(waits, work->previous, WAIT_STREAM, true), lags->queued_ns, start);
    }
    add_listed(waits, conditions, map_get(&waits->first_need_of_work, index), lags->queued_ns, start);
    if (work->call != NO_INDEX) {
        add_launch(waits, conditions, work, lags);
    }
    const uint32_t launch = work->call == NO_INDEX ? NO_INDEX : conditions->count - 1;
    uint32_t cause = latest_of(conditions);
    const int64_t ready = conditions->count ? ready_time(&conditions->items[cause]) : RANGE_ALL.start;
    if (ready < start - (cause == launch ? TURNAROUND_NS : HELD_BACK_NS)) {
        uint32_t other = ended_elsewhere(waits, work, ready, start);
        other = other == NO_INDEX ? ended_elsewhere(waits, work, ready, start + EARLY_START_NS) : other;
        if (other != NO_INDEX) {
            add(conditions, end_of_work(waits, other, WAIT_EVENT, false), lags->queued_ns, start);
            cause = latest_of(conditions);
        } else if (launch != NO_INDEX && conditions->items[launch].inside_call && ready < start - TURNAROUND_NS &&
                   slice_kind(waits->trace, waits->calls.items[work->call].slice) == KIND_RUNTIME_CALL) {
            cause = launch; /* the call had not handed it over yet */
        }
    }
    if (conditions->count > 0) {
        const struct condition *chosen = &conditions->items[cause];
        make_cause(conditions, cause, start,
                   chosen->kind != WAIT_LAUNCH ? TURNAROUND_NS
                   : chosen->inside_call       ? INT64_MAX
                                               : max_i64(TURNAROUND_NS, SLOW_START_FACTOR * lags->after_launch_ns));
    }
}

void conditions_of_call(const struct waits *waits, uint32_t index, struct conditions *conditions)
{
    const struct call *call = &waits->calls.items[index];
    const struct call_lags *lags =
        &waits->call_lags.items[map_get(&waits->call_lag_places, slice_name(waits->trace, call->slice))];
    const bool only_waits = call_role_only_waits(call->role);
    conditions->count = 0;
    conditions->has_cause = false;
    conditions->own_ns = min_i64(lags->own_ns, range_length(call_range(waits, call)));
    conditions->unexplained_ns = 0;
    add_listed(waits, conditions, call->first_need, lags->return_ns, call_range(waits, call).end);
    const uint32_t cause = latest_of(conditions);
    if (conditions->count > 0 && conditions->items[cause].met_ns > call_range(waits, call).start &&
        ready_time(&conditions->items[cause]) >= call_range(waits, call).start + conditions->own_ns) {
        make_cause(conditions, cause, call_range(waits, call).end,
                   only_waits ? longest_waking(conditions->items[cause].met_ns - call_range(waits, call).start)
                              : INT64_MAX);
    } else if (only_waits && !call->sets_up && range_length(call_range(waits, call)) > WAKING_NS) {
        conditions->unexplained_ns = range_length(call_range(waits, call)) - conditions->own_ns;
    }
}
