#include "measure/borrowing.h"

#include "base/job.h"

static const void *sum_replays(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct borrowing *borrowing = ARENA_NEW(arena, struct borrowing);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        job_check_every(i);
        const slice_id kernel = trace->kernels.items[i];
        borrowing->whole_ns += slice_duration(trace, kernel);
        if (slice_has_flag(trace, kernel, SLICE_FROM_GRAPH)) {
            borrowing->bare_ns += slice_op_name(trace, kernel) ? 0 : slice_duration(trace, kernel);
            borrowing->borrowed_count += slice_is_borrowed(trace, slice_context(trace, kernel));
        }
    }
    return borrowing;
}

const struct borrowing *measure_borrowing(const struct trace *trace)
{
    return memo_get(trace->measures, sum_replays);
}
