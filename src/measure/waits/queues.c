/* Finds launches that blocked because too many earlier ones were unfinished. No file says how many a queue holds, so
 * a stream's ceiling is the most that it ever has. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "base/sort.h"

enum {
    DEEP_QUEUE = 256,  /* no program stays at a ceiling this high by chance */
    CEILING_PARTS = 8, /* a queue is full within one such part of its ceiling, as other commands take places too */
    /* Under a lower ceiling, such as a limit on programs in flight, the wait must dwarf the time to return from it. */
    SHALLOW_WAIT_FACTOR = 10,
};

/* The consecutive work of one call on one stream. */
struct launch {
    uint32_t last_work;
    uint32_t unfinished; /* earlier launches, when the call began */
    int64_t done_ns;     /* when it and all earlier ones had ended */
};

typedef VECTOR(struct launch) launch_vector;

static size_t list_launches(const struct waits *waits, struct arena *scratch, size_t first, launch_vector *launches)
{
    int64_t done_ns = INT64_MIN;
    size_t index = first;
    for (; index < waits->works.count && (index == first || waits->works.items[index].previous != NO_INDEX); index++) {
        job_check_every(index);
        const struct work *work = &waits->works.items[index];
        if (index == first || work->call == NO_INDEX || work->call != work[-1].call) {
            VECTOR_PUSH(scratch, launches, (struct launch){(uint32_t)index});
        }
        if (work_end(waits, work) >= done_ns) {
            done_ns = work_end(waits, work);
            VECTOR_LAST(launches).last_work = (uint32_t)index;
        }
        VECTOR_LAST(launches).done_ns = done_ns;
    }
    return index;
}

static uint32_t count_unfinished(const struct waits *waits, const launch_vector *launches)
{
    uint32_t ceiling = 0;
    for (size_t index = 0, hint = 0; index < launches->count; index++) {
        struct launch *launch = &launches->items[index];
        const uint32_t call = waits->works.items[launch->last_work].call;
        if (call != NO_INDEX) {
            const int64_t time = call_range(waits, &waits->calls.items[call]).start;
            size_t done = 0;
            BISECT_NEAR(done, index, hint, launches->items[middle].done_ns <= time);
            hint = done;
            launch->unfinished = (uint32_t)(index - done);
            ceiling = launch->unfinished > ceiling ? launch->unfinished : ceiling;
        }
    }
    return ceiling;
}

static void judge_launch(struct waits *waits, const launch_vector *launches, size_t index, bool deep)
{
    struct call *call = &waits->calls.items[waits->works.items[launches->items[index].last_work].call];
    call->meets_full_queue |= deep;
    size_t done = index - launches->items[index].unfinished;
    const size_t done_before = done;
    if (launches->items[done].done_ns > call_range(waits, call).end) {
        return;
    }
    BISECT(done, index, launches->items[middle].done_ns <= call_range(waits, call).end);
    const struct launch *left = &launches->items[max_size(done, done_before + 1) - 1];
    const int64_t waited_ns = left->done_ns - call_range(waits, call).start;
    const bool evident =
        waited_ns >= WAKING_NS && call_range(waits, call).end - left->done_ns <= waited_ns / SHALLOW_WAIT_FACTOR;
    if (deep || evident) {
        waits_add_need(waits, &call->first_need, left->last_work, WAIT_QUEUE);
    }
}

void waits_find_full_queues(struct waits *waits, struct arena *scratch)
{
    launch_vector launches = {0};
    for (size_t first = 0; first < waits->works.count; launches.count = 0) {
        first = list_launches(waits, scratch, first, &launches);
        const uint32_t ceiling = count_unfinished(waits, &launches);
        const uint32_t full = ceiling > 1 ? ceiling - 1 - ceiling / CEILING_PARTS : 1;
        for (size_t index = 0; index < launches.count; index++) {
            job_check_every(index);
            if (launches.items[index].unfinished >= full) {
                judge_launch(waits, &launches, index, ceiling >= DEEP_QUEUE);
            }
        }
    }
}
