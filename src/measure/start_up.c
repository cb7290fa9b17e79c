#include "measure/start_up.h"

#include "base/job.h"
#include "measure/step_windows.h"
#include "names/calls.h"
#include "store/index.h"

enum {
    SHORTEST_SET_UP_NS = 2000000, /* a recording may begin anywhere, so a first call proves little unless it is long */
    LATER_SPEED_UP = 10,
    MOST_STAGING = 20, /* times as long as its copy, for a call that does no more than stage the data */
};

/* The slices of one name. */
struct uses {
    int64_t first_ns;
    int64_t shortest_ns;
    int64_t count;
};

struct census {
    const struct trace *trace;
    const struct gaps *gaps;
    uint32_t *places; /* for each name, one more than its index in `uses`; 0 where it is of no interest */
    VECTOR(struct uses) uses;
};

static bool may_be_start_up(const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    if (gap->cause == GAP_SLOW_LAUNCH) {
        return true;
    }
    if (gap->culprit == NO_INDEX || gap_length(gaps, gap) < SHORTEST_SET_UP_NS) {
        return false;
    }
    const uint32_t step = slice_step(trace, gap->next);
    const enum slice_kind kind = slice_kind(trace, gap->culprit);
    const bool in_library = kind == KIND_RUNTIME_CALL || kind == KIND_FRAMEWORK_OP;
    return (gap->cause == GAP_ALLOCATION || gap->cause == GAP_HOST_COPY ||
            (gap->cause == GAP_LATE_LAUNCH && in_library)) &&
           (step == NO_INDEX || measure_step_windows(trace)[step].first);
}

static bool captures_a_graph(const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    if (gap->cause != GAP_LATE_LAUNCH || gap->launch == NO_INDEX || gap_length(gaps, gap) < SHORTEST_SET_UP_NS) {
        return false;
    }
    const uint32_t thread = slice_track(trace, gap->launch);
    const slice_id end = track_first_from(trace, thread, gap_range(gaps, gap).end);
    for (slice_id slice = track_first_from(trace, thread, gap_range(gaps, gap).start); slice < end; slice++) {
        job_check_every(slice);
        if (slice_kind(trace, slice) == KIND_RUNTIME_CALL &&
            names_capture_edge(trace_text(trace, slice_name(trace, slice))) != CAPTURE_NO_EDGE) {
            const uint32_t step = slice_step(trace, gap->next);
            return step == NO_INDEX || measure_step_windows(trace)[step].first;
        }
    }
    return false;
}

static void watch(struct arena *arena, struct census *census, slice_id slice)
{
    uint32_t *place = &census->places[slice_name(census->trace, slice)];
    if (!*place) {
        VECTOR_PUSH(arena, &census->uses, (struct uses){INT64_MAX, INT64_MAX});
        *place = (uint32_t)census->uses.count;
    }
}

static struct uses *uses_of(const struct census *census, slice_id slice)
{
    const uint32_t place = census->places[slice_name(census->trace, slice)];
    return place ? &census->uses.items[place - 1] : NULL;
}

/* Each device loads a kernel for itself, and each process sets up its own runtime. So a use counts as first while
 * the very first, wherever that was, lies no further back than the gap is long. */
static bool is_first(const struct census *census, const struct gap *gap, slice_id slice)
{
    const int64_t lead_ns = census->trace->device_count > 1 ? gap_length(census->gaps, gap) : 0;
    return slice_start(census->trace, slice) - lead_ns <= uses_of(census, slice)->first_ns;
}

static bool is_quick_otherwise(const struct census *census, slice_id call)
{
    return uses_of(census, call)->shortest_ns <= slice_duration(census->trace, call) / LATER_SPEED_UP;
}

static bool is_start_up(const struct census *census, const struct gap *gap)
{
    const struct trace *trace = census->trace;
    if (gap->cause == GAP_SLOW_LAUNCH) {
        return is_first(census, gap, gap->next);
    }
    const struct uses *calls = uses_of(census, gap->culprit);
    const bool is_op = slice_kind(trace, gap->culprit) == KIND_FRAMEWORK_OP;
    const bool quick_later = is_quick_otherwise(census, gap->culprit);
    const bool new_kernel = slice_kind(trace, gap->next) == KIND_KERNEL && is_first(census, gap, gap->next);
    if (is_op) {
        const bool launches_it = gap->launch > gap->culprit && gap->launch < slice_subtree_end(trace, gap->culprit);
        return new_kernel && launches_it && (quick_later || trace->step_count == 0);
    }
    if (gap->cause == GAP_HOST_COPY) {
        return is_first(census, gap, gap->next) &&
               slice_duration(trace, gap->next) < gap_length(census->gaps, gap) / MOST_STAGING;
    }
    return (quick_later || calls->count == 1) && (new_kernel || is_first(census, gap, gap->culprit));
}

/* Right after a gap of start-up, less proof will do. An op may set up the host's threads and launch nothing, and a
 * runtime may put off its set-up until a call first concerns a kernel. */
static bool continues_start_up(const struct census *census, const struct gap *before, const struct gap *gap)
{
    const struct trace *trace = census->trace;
    if (!before->start_up || before->device != gap->device || gap->cause != GAP_LATE_LAUNCH ||
        !is_quick_otherwise(census, gap->culprit)) {
        return false;
    }
    const slice_id parent = slice_parent(trace, gap->culprit);
    const bool is_wrapped = parent != NO_INDEX && slice_name(trace, parent) == slice_name(trace, gap->culprit);
    return slice_kind(trace, gap->culprit) == KIND_RUNTIME_CALL ||
           is_first(census, gap, is_wrapped ? parent : gap->culprit);
}

void start_up_mark(struct arena *scratch, struct gaps *gaps)
{
    const struct trace *trace = gaps->trace;
    struct arena *arena = arena_create(scratch);
    struct census census = {trace, gaps, ARENA_ARRAY(arena, uint32_t, strings_count(trace->strings))};
    index_vector candidates = {0};
    for (uint32_t index = 0; index < gaps->list.count; index++) {
        struct gap *gap = &gaps->list.items[index];
        gap->start_up = captures_a_graph(gaps, gap);
        if (!gap->start_up && may_be_start_up(gaps, gap)) {
            VECTOR_PUSH(arena, &candidates, index);
            watch(arena, &census, gap->next);
            watch(arena, &census, gap->culprit);
        }
    }
    for (slice_id slice = 0; candidates.count > 0 && slice < trace->slice_count; slice++) {
        job_check_every(slice);
        struct uses *uses = uses_of(&census, slice);
        if (uses) {
            *uses = (struct uses){min_i64(uses->first_ns, slice_start(trace, slice)),
                                  min_i64(uses->shortest_ns, slice_duration(trace, slice)), uses->count + 1};
        }
    }
    for (size_t index = 0; index < candidates.count; index++) {
        struct gap *gap = &gaps->list.items[candidates.items[index]];
        gap->start_up = is_start_up(&census, gap);
    }
    /* Backwards, so that one such gap does not vouch for the next. */
    for (size_t index = candidates.count; index-- > 0 && candidates.items[index] > 0;) {
        struct gap *gap = &gaps->list.items[candidates.items[index]];
        gap->start_up = gap->start_up || continues_start_up(&census, gap - 1, gap);
    }
    arena_destroy(arena);
}
