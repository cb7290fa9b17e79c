#include "measure/waits/model.h"

#include "base/job.h"
#include "base/parallel_lists.h"

static const struct wait no_wait = {WAIT_NONE, NO_INDEX, false, UNKNOWN, 0};

struct need *waits_add_need(struct waits *waits, uint32_t *first_need, uint32_t work, enum wait_kind kind)
{
    VECTOR_PUSH(waits->arena, &waits->needs, (struct need){work, *first_need, kind});
    *first_need = (uint32_t)waits->needs.count - 1;
    return &VECTOR_LAST(&waits->needs);
}

int64_t call_free_time(const struct waits *waits, const struct call *call)
{
    int64_t time = call_range(waits, call).start;
    for (uint32_t need = call->first_need; need != NO_INDEX; need = waits->needs.items[need].next) {
        time = max_i64(time, work_end(waits, &waits->works.items[waits->needs.items[need].work]));
    }
    return time;
}

uint32_t call_last_work(const struct waits *waits, const struct call *call)
{
    uint32_t last = call->first_work;
    for (uint32_t work = last; work != NO_INDEX; work = waits->works.items[work].next_of_call) {
        last = work_end(waits, &waits->works.items[work]) >= work_end(waits, &waits->works.items[last]) ? work : last;
    }
    return last;
}

typedef void waits_stage(struct waits *waits, struct arena *scratch);

/* The two stages of a row run side by side, so neither may read what the other writes. */
static waits_stage *const stages[][2] = {
    {waits_list_work},
    {waits_list_calls, waits_order_work},
    {waits_find_sleeps},
    {waits_find_full_queues, waits_order_calls},
    {waits_follow_calls, waits_find_device_lags},
    {waits_find_call_lags},
};

struct stage_row {
    struct waits *waits;
    waits_stage *const *stages;
};

static void run_stage(void *context, size_t index)
{
    const struct stage_row *row = context;
    struct arena *scratch = arena_create(row->waits->arena);
    row->stages[index](row->waits, scratch);
    arena_destroy(scratch);
}

static const void *compute_waits(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct waits *waits = ARENA_NEW(arena, struct waits);
    waits->trace = trace;
    waits->arena = waits->blocking_calls.arena = waits->call_lag_places.arena = arena;
    waits->first_need_of_work.arena = waits->match_of_work.arena = arena;
    waits->processes = ARENA_ARRAY(arena, struct process, trace->group_count);
    waits->drives = ARENA_ARRAY(arena, bool, trace->track_count);
    for (size_t row = 0; trace->facts.timing == TIMING_RECORDED && row < COUNT_OF(stages); row++) {
        parallel_run_if_long(trace->slice_count, stages[row][1] ? 2 : 1, run_stage,
                             &(struct stage_row){waits, stages[row]});
    }
    return waits;
}

const struct waits *measure_waits(const struct trace *trace)
{
    return memo_get(trace->measures, compute_waits);
}

static struct wait wait_of_cause(const struct waits *waits, const struct conditions *conditions)
{
    if (!conditions->has_cause) {
        return no_wait;
    }
    const struct condition *cause = &conditions->items[0];
    const slice_id slice =
        cause->kind == WAIT_LAUNCH ? waits->calls.items[cause->source].slice : waits->works.items[cause->source].slice;
    return (struct wait){cause->kind, slice, cause->recorded, cause->met_ns, cause->unexplained_ns};
}

struct wait waits_before_start(const struct waits *waits, slice_id work)
{
    const uint32_t index = waits_work_of(waits, work);
    if (index == NO_INDEX) {
        return no_wait;
    }
    struct conditions conditions;
    conditions_of_work(waits, index, &conditions);
    return wait_of_cause(waits, &conditions);
}

static struct wait wait_of_call(const struct waits *waits, uint32_t call)
{
    struct conditions conditions;
    conditions_of_call(waits, call, &conditions);
    return wait_of_cause(waits, &conditions);
}

struct wait waits_of(const struct waits *waits, slice_id slice)
{
    const struct trace *trace = waits->trace;
    const uint32_t index = waits_work_of(waits, slice);
    if (index == NO_INDEX && slice_kind(trace, slice) == KIND_PROGRAM) {
        const struct slice_list ops = slices_launched_by(trace, slice, slice + 1);
        size_t first = 0;
        while (first < ops.count && waits_work_of(waits, ops.items[first]) == NO_INDEX) {
            first++;
        }
        return first < ops.count ? waits_before_start(waits, ops.items[first]) : no_wait;
    }
    if (index == NO_INDEX) {
        const uint32_t call = map_get(&waits->blocking_calls, slice);
        return call == NO_INDEX ? no_wait : wait_of_call(waits, call);
    }
    const struct work *work = &waits->works.items[index];
    const uint32_t match = map_get(&waits->match_of_work, index);
    if (match != NO_INDEX) {
        const struct work *last = &waits->works.items[waits->last_arrivals[match]];
        if (work_start(waits, last) - work_start(waits, work) > TURNAROUND_NS &&
            work_start(waits, last) < work_end(waits, work)) {
            return (struct wait){WAIT_COLLECTIVE, last->slice, false, work_start(waits, last), 0};
        }
    }
    return waits_before_start(waits, slice);
}

struct host_block waits_last_block(const struct waits *waits, slice_id host_slice, struct time_range range)
{
    const uint32_t process = process_of_slice(waits->trace, host_slice);
    for (size_t position = waits_first_call_from(waits, process, range.end + 1);
         position-- > waits->processes[process].first_call;) {
        job_check_every(position);
        const struct call *call = &waits->calls.items[waits->call_order[position]];
        if (call_range(waits, call).end < range.start) {
            break;
        }
        if (call->may_block && call_range(waits, call).end <= range.end &&
            waits->drives[slice_track(waits->trace, call->slice)]) {
            const struct wait wait = wait_of_call(waits, waits->call_order[position]);
            if (wait.kind != WAIT_NONE) {
                return (struct host_block){call->slice, call_range(waits, call), wait};
            }
        }
    }
    return (struct host_block){.slice = NO_INDEX, .wait = no_wait};
}

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {NULL, "launch", "stream", "event", "sync", "collective", "queue"};
    return names[kind];
}
