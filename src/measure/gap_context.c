#include "measure/gap_context.h"

#include "base/job.h"
#include "names/host.h"
#include "store/index.h"

/* A table asks for each of its rows, so the search must not grow with the depth of a trace. */
enum { MOST_ANCESTORS = 256 };

/* Starts at `slice` itself, which may be NO_INDEX. */
static slice_id annotation_from(const struct trace *trace, slice_id slice)
{
    for (uint32_t depth = 0; slice != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
        if (slice_kind(trace, slice) == KIND_ANNOTATION && !slice_has_flag(trace, slice, SLICE_BOOKKEEPING)) {
            return slice;
        }
        slice = slice_parent(trace, slice);
    }
    return NO_INDEX;
}

static slice_id annotation_around(const struct trace *trace, slice_id slice)
{
    return slice == NO_INDEX ? NO_INDEX : annotation_from(trace, slice_parent(trace, slice));
}

slice_id gap_enclosing_annotation(const struct gaps *gaps, const struct gap *gap)
{
    return annotation_around(gaps->trace, gap_host_slice(gaps, gap));
}

struct gap_context gap_context_of(const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    struct gap_context context = {gap_host_slice(gaps, gap), NO_INDEX, NO_INDEX, NO_INDEX};
    if (context.host == NO_INDEX) {
        return context;
    }
    const uint32_t thread = slice_track(trace, context.host);
    const int64_t start = gap_range(gaps, gap).start;
    for (slice_id open = annotation_from(trace, track_slice_at(trace, thread, start));
         open != NO_INDEX && slice_end(trace, open) <= slice_start(trace, context.host);
         open = annotation_around(trace, open)) {
        context.ended = open;
    }
    for (slice_id around = annotation_around(trace, context.host);
         around != NO_INDEX && slice_start(trace, around) >= start; around = annotation_around(trace, around)) {
        context.begun = around;
    }
    for (slice_id call = track_first_from(trace, thread, start); call < context.host && context.fork == NO_INDEX;
         call++) {
        job_check_every(call);
        if (names_call_starts_process(strings_bytes(trace->strings, slice_name(trace, call)))) {
            context.fork = call;
        }
    }
    return context;
}
