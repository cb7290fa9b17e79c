#include "measure/remedy.h"

#include "base/sort.h"
#include "measure/host_time.h"
#include "measure/steps.h"
#include "store/index.h"

enum {
    SAMPLED_WORK = 30000, /* pieces; without steps, a scope with twice as many is replayed in part */
    SAME_PACE_PERCENT = 5,
    UNEXPLAINED_PERCENT = 20, /* of the devices' time. The host may well be the limit then, and no replay would know. */
};

struct remedy_basis {
    struct saving_basis shown;
    const struct step_times *steps;
    struct time_range replayed;
    double paced_share; /* of the time from first work to last, the part in steps that set the pace; 1 without steps */
    double sampled_share; /* of the steps that set the pace; 1 without steps */
    bool is_sample;
    bool hides_waits;
};

/* The middle of a scope that holds too much work to replay, and else all of it. */
static const struct scope *sample_of(struct arena *arena, const struct scope *scope, struct time_range span)
{
    const struct trace *trace = scope->trace;
    const size_t first = slice_list_first_from(trace, trace->kernels, span.start);
    const size_t end = slice_list_first_from(trace, trace->kernels, span.end);
    if (end < first + 2 * (size_t)SAMPLED_WORK) {
        return scope;
    }
    const slice_id *middle = trace->kernels.items + (first + end - SAMPLED_WORK) / 2;
    struct scope *sample = scope_copy(arena, scope);
    sample->range = (struct time_range){slice_start(trace, middle[0]), slice_start(trace, middle[SAMPLED_WORK])};
    return sample;
}

static struct time_range span_of(const struct scope *scope, const struct device_times *devices)
{
    struct time_range span = {INT64_MAX, INT64_MIN};
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        const struct windows windows = devices->items[device].windows;
        span =
            windows.count ? range_cover(span, range_cover(windows.items[0], windows.items[windows.count - 1])) : span;
    }
    return devices->measured_count ? span : range_intersect(scope->trace->activity, scope->range);
}

/* NULL outside the steps that set the pace. */
static const struct step_time *paced_step_at(const struct step_times *steps, uint32_t rank, int64_t time)
{
    const struct step_time *list = steps->list.items;
    size_t at = 0;
    BISECT(at, steps->list.count,
           list[middle].step->rank < rank ||
               (list[middle].step->rank == rank && list[middle].window->range.end <= time));
    const bool inside = at < steps->list.count && list[at].step->rank == rank && list[at].window->range.start <= time;
    return inside && list[at].sets_pace ? &list[at] : NULL;
}

/* On one rank. */
static double paced_step_count(const struct step_times *steps)
{
    return (double)steps->pace_step_count * (double)steps->distinct_count / (double)steps->list.count;
}

/* A host that records no wait, yet keeps exactly the pace of devices that are never idle, does wait for them. A replay
 * would take that time for its own work. */
static bool hides_its_waits(struct arena *arena, const struct scope *scope, const struct device_times *devices,
                            int64_t whole_ns)
{
    const struct trace *trace = scope->trace;
    if (!(percent_of(devices->sum.idle_ns, devices->sum.span_ns) < SAME_PACE_PERCENT)) {
        return false;
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (host_times_of(measure_host_times(trace), rank, ACTIVITY_SYNCHRONIZE)->coverage.count > 0) {
            return false;
        }
    }
    const struct change instant = {CHANGE_SCALE, 0, trace->kernels};
    return percent_of(replay_saving_ns(arena, scope, &instant), whole_ns) < SAME_PACE_PERCENT;
}

/* Without steps to tie them together, one process could get no faster than the slowest of the others. */
static bool holds_separate_programs(const struct trace *trace)
{
    return trace->rank_count == 1 && host_times_launching_processes(measure_host_times(trace), 0) > 1;
}

static const void *compute_basis(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    struct remedy_basis *basis = ARENA_NEW(arena, struct remedy_basis);
    if (scope->trace->facts.timing != TIMING_RECORDED) {
        return basis;
    }
    const struct device_times *devices = measure_device_times(scope);
    const struct time_range span = span_of(scope, devices);
    basis->steps = measure_steps(scope);
    const bool per_step = basis->steps->pace_ns != UNKNOWN;
    if (!per_step && holds_separate_programs(scope->trace)) {
        return basis;
    }
    const struct scope *replayed = per_step ? scope : sample_of(arena, scope, span);
    const struct replay_basis *replay = measure_replay_basis(replayed);
    if (replay->step_ns == UNKNOWN) {
        return basis;
    }
    basis->shown = (struct saving_basis){replayed, per_step, per_step ? replay->step_ns : range_length(span)};
    basis->replayed = replay->range;
    basis->is_sample = replay->is_sample || replayed != scope;
    basis->sampled_share = per_step ? (double)replay->step_count / (double)basis->steps->pace_step_count : 1;
    const double paced_ns = (double)basis->shown.whole_ns * (per_step ? paced_step_count(basis->steps) : 1);
    basis->paced_share = fmin(1, paced_ns / (double)max_i64(1, range_length(span)));
    const int64_t replayed_ns = min_i64(basis->shown.whole_ns, replay->step_ns);
    basis->hides_waits = hides_its_waits(arena, replayed, devices, replayed_ns);
    return basis;
}

static const struct remedy_basis *basis_of(const struct scope *scope)
{
    return memo_get(scope->measures, compute_basis);
}

const struct saving_basis *measure_saving_basis(const struct scope *scope)
{
    return &basis_of(scope)->shown;
}

struct remedy *remedy_create(struct arena *arena, const struct scope *scope, const struct gaps *gaps)
{
    struct remedy *remedy = ARENA_NEW(arena, struct remedy);
    *remedy = (struct remedy){arena, scope, basis_of(scope), .punctual_rank = NO_INDEX};
    remedy->knows_the_limit = !remedy->basis->hides_waits && !(gaps->unexplained_percent > UNEXPLAINED_PERCENT);
    return remedy;
}

/* Returns whether a replay can act on it. The steps that lead up to those measured are replayed too. */
static bool note(struct remedy *remedy, slice_id slice, struct time_range range, double ns)
{
    const struct remedy_basis *basis = remedy->basis;
    const int64_t middle = range.start + range_length(range) / 2;
    if (!basis->shown.scope) {
        return false;
    }
    remedy->covered_ns += ns;
    if (!basis->shown.per_step || paced_step_at(basis->steps, slice_rank(remedy->scope->trace, slice), middle)) {
        remedy->paced_ns += ns;
        remedy->replayed_ns += middle >= basis->replayed.start && middle < basis->replayed.end ? ns : 0;
    }
    return !basis->is_sample ||
           (range.start < basis->replayed.end && range.end > basis->replayed.start - range_length(basis->replayed));
}

void remedy_scale(struct remedy *remedy, slice_id work, double factor)
{
    const struct time_range range = slice_range(remedy->scope->trace, work);
    if (note(remedy, work, range, (double)range_length(range) * (1 - factor))) {
        VECTOR_PUSH(remedy->arena, &remedy->scaled, work);
        VECTOR_PUSH(remedy->arena, &remedy->factors, factor);
    }
}

void remedy_spare_host(struct remedy *remedy, slice_id host_slice, struct time_range range)
{
    if (note(remedy, host_slice, range, (double)range_length(range))) {
        VECTOR_PUSH(remedy->arena, &remedy->spared,
                    (struct host_stretch){range, slice_track(remedy->scope->trace, host_slice)});
    }
}

void remedy_remove(struct remedy *remedy, slice_id kernel)
{
    const struct trace *trace = remedy->scope->trace;
    const size_t count = remedy->scaled.count;
    remedy_scale(remedy, kernel, 0);
    if (remedy->scaled.count == count) {
        return;
    }
    const slice_id op = slice_owner(trace, kernel);
    const slice_id launch = slice_launch(trace, kernel);
    if (launch == NO_INDEX || slice_activity(trace, launch) != ACTIVITY_LAUNCH) {
        return;
    }
    const bool is_all_of_op = op != NO_INDEX && slices_launched_by(trace, op, slice_subtree_end(trace, op)).count == 1;
    const struct time_range range = slice_range(trace, is_all_of_op ? op : launch);
    VECTOR_PUSH(remedy->arena, &remedy->spared, (struct host_stretch){range, slice_track(trace, launch)});
}

void remedy_unblock_host(struct remedy *remedy, slice_id host_slice, struct time_range range, int64_t idle_ns)
{
    if (note(remedy, host_slice, (struct time_range){range.end - idle_ns, range.end}, (double)idle_ns)) {
        VECTOR_PUSH(remedy->arena, &remedy->unblocked,
                    (struct host_stretch){range, slice_track(remedy->scope->trace, host_slice)});
    }
}

void remedy_unhinder(struct remedy *remedy, slice_id collective, int64_t waiting_ns)
{
    if (note(remedy, collective, slice_range(remedy->scope->trace, collective), (double)waiting_ns)) {
        VECTOR_PUSH(remedy->arena, &remedy->unhindered, collective);
    }
}

void remedy_make_punctual(struct remedy *remedy, uint32_t rank, slice_id collective, int64_t waiting_ns)
{
    note(remedy, collective, slice_range(remedy->scope->trace, collective), (double)waiting_ns);
    remedy->punctual_rank = rank;
}

bool remedy_is_atypical(const struct remedy *remedy)
{
    return remedy->paced_ns < remedy->covered_ns * remedy->basis->paced_share / 2;
}

int64_t remedy_saving_ns(const struct remedy *remedy)
{
    const struct remedy_basis *basis = remedy->basis;
    const bool changes_devices =
        remedy->scaled.count > 0 || remedy->unhindered.count > 0 || remedy->punctual_rank != NO_INDEX;
    if (!(remedy->replayed_ns > 0) || remedy_is_atypical(remedy) || (changes_devices && !remedy->knows_the_limit)) {
        return UNKNOWN;
    }
    const struct change changes[] = {
        {CHANGE_SCALE, .slices = {remedy->scaled.items, remedy->scaled.count}, remedy->factors.items},
        {CHANGE_HOST_TIME, .stretches = remedy->spared.items, remedy->spared.count},
        {CHANGE_NO_WAIT, .stretches = remedy->unblocked.items, remedy->unblocked.count},
        {CHANGE_NO_PARTNERS, .slices = {remedy->unhindered.items, remedy->unhindered.count}},
        {CHANGE_ON_TIME, .rank = remedy->punctual_rank},
    };
    const struct change_list list = {changes, COUNT_OF(changes) - (remedy->punctual_rank == NO_INDEX)};
    const struct scope *scope = basis->shown.scope;
    const int64_t saved_ns = measure_replay_basis(scope)->step_ns - replay_step_ns(remedy->arena, scope, list);
    /* What is replayed may hold more or less of the cause than the whole does. */
    const double correction = basis->is_sample ? remedy->paced_ns * basis->sampled_share / remedy->replayed_ns : 1;
    return clamp_i64(round_to_i64((double)saved_ns * correction), 0, basis->shown.whole_ns);
}
