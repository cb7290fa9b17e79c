/* Finds what is usual in a trace: each device's lags, and what each kind of call takes when it does not wait. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "base/sort.h"
#include "store/index.h"

enum {
    USUAL_QUEUED_NS = 1000,
    SLOW_LAUNCH_FACTOR = 2, /* a launch that takes this many times as long as usual may have blocked */
};

static void add_sample(struct arena *scratch, integer_vector *samples, int64_t ns)
{
    if (samples->count < MOST_SAMPLES) {
        VECTOR_PUSH(scratch, samples, ns);
    }
}

static int64_t usual_of(struct arena *scratch, const integer_vector *samples, int64_t otherwise)
{
    return samples->count ? sort_for_lower_median(scratch, samples->items, samples->count) : otherwise;
}

struct device_samples {
    integer_vector queued;
    integer_vector after_launch;
    integer_vector into_launch;
};

static void sample_work(const struct waits *waits, struct arena *scratch, const struct work *work,
                        struct device_samples *all)
{
    const uint32_t device = slice_device(waits->trace, work->slice);
    struct device_samples *samples = &all[device];
    const int64_t free_ns =
        work->previous == NO_INDEX ? INT64_MIN : work_end(waits, &waits->works.items[work->previous]);
    const struct time_range call = work->call == NO_INDEX ? (struct time_range){INT64_MIN, INT64_MIN}
                                                          : call_range(waits, &waits->calls.items[work->call]);
    if (work->previous != NO_INDEX && call.end < free_ns) {
        if (work_start(waits, work) - free_ns <= TURNAROUND_NS) {
            add_sample(scratch, &samples->queued, max_i64(0, work_start(waits, work) - free_ns));
        }
    } else if (work->call != NO_INDEX && free_ns <= call.start && samples->into_launch.count < MOST_SAMPLES &&
               work_start(waits, work) - call.end <= WAKING_NS &&
               coverage_in(&waits->trace->devices[device].busy,
                           (struct time_range){call.start, work_start(waits, work)}) == 0) {
        add_sample(scratch, &samples->after_launch, max_i64(0, work_start(waits, work) - call.end));
        add_sample(scratch, &samples->into_launch, clamp_i64(work_start(waits, work) - call.start, 0, TURNAROUND_NS));
    }
}

void waits_find_device_lags(struct waits *waits, struct arena *scratch)
{
    const uint32_t count = waits->trace->device_count;
    struct device_samples *samples = ARENA_ARRAY(scratch, struct device_samples, count);
    for (size_t index = 0; index < waits->works.count; index++) {
        job_check_every(index);
        sample_work(waits, scratch, &waits->works.items[index], samples);
    }
    waits->device_lags = ARENA_ARRAY(waits->arena, struct device_lags, count);
    for (uint32_t device = 0; device < count; device++) {
        waits->device_lags[device] = (struct device_lags){
            .queued_ns = usual_of(scratch, &samples[device].queued, USUAL_QUEUED_NS),
            .after_launch_ns = usual_of(scratch, &samples[device].after_launch, USUAL_CALL_NS),
            .into_launch_ns = usual_of(scratch, &samples[device].into_launch, USUAL_CALL_NS),
        };
    }
}

struct call_samples {
    integer_vector own;
    integer_vector returns;
    bool only_waits;
};

static void find_call_lags(struct waits *waits, struct arena *scratch)
{
    VECTOR(struct call_samples) names = {0};
    for (uint32_t index = 0, place = 0; index < waits->calls.count; index++) {
        job_check_every(index);
        const struct call *call = &waits->calls.items[index];
        const string_id name = slice_name(waits->trace, call->slice);
        if (index == 0 || name != slice_name(waits->trace, call[-1].slice)) {
            place = map_get_or_put(&waits->call_lag_places, name, (uint32_t)names.count);
        }
        if (place == names.count) {
            VECTOR_PUSH(scratch, &names, (struct call_samples){.only_waits = call_role_only_waits(call->role)});
        }
        const int64_t free_ns = call_free_time(waits, call);
        if (free_ns == call_range(waits, call).start) {
            add_sample(scratch, &names.items[place].own, range_length(call_range(waits, call)));
        } else {
            add_sample(scratch, &names.items[place].returns,
                       clamp_i64(call_range(waits, call).end - free_ns, 0, WAKING_NS));
        }
    }
    for (size_t place = 0; place < names.count; place++) {
        const struct call_samples *samples = &names.items[place];
        const int64_t own_ns = usual_of(scratch, &samples->own, USUAL_CALL_NS);
        /* A call that only waits is quick when there is nothing to wait for, whatever lost records suggest. */
        VECTOR_PUSH(waits->arena, &waits->call_lags,
                    (struct call_lags){samples->only_waits ? min_i64(own_ns, TURNAROUND_NS) : own_ns,
                                       usual_of(scratch, &samples->returns, USUAL_CALL_NS)});
    }
}

static void find_blocking_calls(struct waits *waits)
{
    for (uint32_t index = 0; index < waits->calls.count; index++) {
        job_check_every(index);
        struct call *call = &waits->calls.items[index];
        if (call->first_need != NO_INDEX && waits->needs.items[call->first_need].kind == WAIT_QUEUE) {
            const uint32_t place = map_get(&waits->call_lag_places, slice_name(waits->trace, call->slice));
            const bool slow =
                range_length(call_range(waits, call)) / SLOW_LAUNCH_FACTOR >= waits->call_lags.items[place].own_ns;
            call->first_need = slow ? call->first_need : NO_INDEX;
        }
        call->may_block = call->first_need != NO_INDEX || call_role_only_waits(call->role);
        if (call->may_block) {
            map_put(&waits->blocking_calls, call->slice, index);
        }
    }
}

void waits_find_call_lags(struct waits *waits, struct arena *scratch)
{
    find_call_lags(waits, scratch);
    find_blocking_calls(waits);
}
