/* Turns marks into steps, and gives each step its work. */
#include "store/steps/steps.h"

#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/slice.h"

static const struct {
    enum step_source source;
    step_finder *find;
} sources[] = {
    {STEPS_CHOSEN, steps_chosen},
    {STEPS_RECORDED, steps_recorded},
    {STEPS_SERVING, steps_of_serving},
    {STEPS_REPEATED_RANGE, steps_of_repeated_range},
    {STEPS_INFERRED, steps_of_repeated_program},
    {STEPS_INFERRED, steps_of_repeated_kernels},
};

struct step_mark step_mark_of_slice(const struct trace *trace, slice_id slice)
{
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    const bool on_host = track->device == NO_INDEX;
    return (struct step_mark){
        slice_range(trace, slice), UNKNOWN, slice, track->rank, on_host ? track->group : track->device, on_host,
        SERVING_STEP_UNKNOWN};
}

static uint64_t number_key(uint32_t rank, int64_t number)
{
    return (uint64_t)number << 16 ^ (uint64_t)number >> 48 << 16 ^ rank;
}

static int compare_marks_by_time(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct step_mark *first = a;
    const struct step_mark *second = b;
    return first->rank != second->rank                 ? COMPARE_VALUES(first->rank, second->rank)
           : first->range.start != second->range.start ? COMPARE_VALUES(first->range.start, second->range.start)
                                                       : COMPARE_VALUES(second->range.end, first->range.end);
}

/* Marks without a number count up in each holder; one inside another is no further step. */
static void number_marks(struct builder *builder, step_marks *marks)
{
    struct map latest = {.arena = builder->scratch};
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        struct step_mark mark = marks->items[i];
        if (mark.number == UNKNOWN) {
            const uint32_t previous = map_get(&latest, mark.holder);
            if (previous != NO_INDEX && mark.range.end <= marks->items[previous].range.end) {
                continue;
            }
            mark.number = previous == NO_INDEX ? 1 : marks->items[previous].number + 1;
            map_put(&latest, mark.holder, (uint32_t)kept);
        }
        marks->items[kept++] = mark;
    }
    marks->count = kept;
}

static struct step *steps_of_marks(struct builder *builder, const step_marks *marks)
{
    struct trace *trace = builder->trace;
    struct step *steps = ARENA_ARRAY(builder->parts->bulk, struct step, marks->count);
    for (size_t i = 0; i < marks->count; i++) {
        const struct step_mark *mark = &marks->items[i];
        const uint32_t index =
            map_get_or_put(&builder->parts->step_numbers, number_key(mark->rank, mark->number), trace->step_count);
        struct step *step = &steps[index];
        if (index == trace->step_count) {
            trace->step_count++;
            const struct time_range empty = {mark->range.start, mark->range.start};
            *step = (struct step){mark->number,
                                  mark->slice == NO_INDEX ? 0 : slice_name(trace, mark->slice),
                                  mark->rank,
                                  mark->slice,
                                  mark->serving.phase,
                                  mark->serving.batch_size,
                                  mark->serving.token_count,
                                  empty,
                                  empty};
        }
        if (mark->on_host) {
            step->host = range_cover(step->host, mark->range);
        } else { /* it stands where the step has no work */
            step->device = range_cover(step->device, mark->range);
        }
    }
    trace->steps = steps;
    return steps;
}

/* The step whose stretch on the host holds `time`; for steps marked on a device, their stretch there. */
static uint32_t step_at(const struct trace *trace, uint32_t rank, int64_t time)
{
    const struct step *steps = trace->steps;
    size_t after = 0;
    BISECT(after, trace->step_count,
           steps[middle].rank < rank || (steps[middle].rank == rank && steps[middle].host.start <= time));
    if (after == 0 || steps[after - 1].rank != rank) {
        return NO_INDEX;
    }
    const struct step *step = &steps[after - 1];
    return time < (range_length(step->host) ? step->host : step->device).end ? (uint32_t)after - 1 : NO_INDEX;
}

/* The step that the profiler itself puts a slice or its launch in. */
static uint32_t stated_step(const struct trace *trace, slice_id slice)
{
    const slice_id chain[] = {slice, slice_launch(trace, slice), slice_host_launch(trace, slice)};
    for (size_t i = 0; trace->step_source == STEPS_RECORDED && i < COUNT_OF(chain) && chain[i] != NO_INDEX; i++) {
        const struct detail *detail = slice_detail(trace, chain[i]);
        if (detail->known & DETAIL_STEP) {
            return map_get(&trace->private_parts->step_numbers, number_key(slice_rank(trace, slice), detail->step));
        }
    }
    return NO_INDEX;
}

static uint32_t step_by_launch(const struct trace *trace, slice_id slice)
{
    const uint32_t stated = stated_step(trace, slice);
    /* Steps that only a device marks say nothing of when the host launched their work. */
    const slice_id launch = range_length(trace->steps[0].host) > 0 ? slice_host_launch(trace, slice) : NO_INDEX;
    return stated != NO_INDEX
               ? stated
               : step_at(trace, slice_rank(trace, slice), slice_start(trace, launch == NO_INDEX ? slice : launch));
}

uint32_t slice_step(const struct trace *trace, slice_id slice)
{
    if (trace->step_count == 0) {
        return NO_INDEX;
    }
    const struct trace_private *parts = trace->private_parts;
    return slice < parts->stepped_count && slice_is_work(trace, slice) ? parts->step[slice]
                                                                       : step_by_launch(trace, slice);
}

int step_marks_compare_by_holder(const void *a, const void *b, const void *context)
{
    const struct step_mark *first = a;
    const struct step_mark *second = b;
    return first->holder != second->holder ? COMPARE_VALUES(first->holder, second->holder)
                                           : compare_marks_by_time(a, b, context);
}

/* The step of a holder's own mark at a time; its rank's step when it has no marks. They are in the order of
 * step_marks_compare_by_holder. `hint` is where the last search ended. */
static uint32_t step_by_marks(const struct trace *trace, const step_marks *marks, const struct step_mark *wanted,
                              size_t *hint)
{
    size_t after = 0;
    BISECT_NEAR(after, marks->count, *hint, step_marks_compare_by_holder(&marks->items[middle], wanted, NULL) <= 0);
    *hint = after;
    const struct step_mark *mark =
        after && marks->items[after - 1].holder == wanted->holder ? &marks->items[after - 1] : NULL;
    if (mark && wanted->range.start < mark->range.end) {
        return map_get(&trace->private_parts->step_numbers, number_key(mark->rank, mark->number));
    }
    const bool has_marks = mark || (after < marks->count && marks->items[after].holder == wanted->holder);
    return has_marks ? NO_INDEX : step_at(trace, wanted->rank, wanted->range.start);
}

struct assignment {
    struct builder *builder;
    const step_marks *marks;
    bool *by_launch; /* for each track: the host marks the steps, and some launches of this stream are recorded */
};

static const uint32_t AS_WORK_BEFORE = NO_INDEX - 1;

static uint32_t step_of_work(const struct assignment *assignment, slice_id slice, size_t *hint)
{
    const struct trace *trace = assignment->builder->trace;
    const bool on_host = assignment->marks->items[0].on_host;
    const uint32_t stated = on_host ? stated_step(trace, slice) : NO_INDEX;
    if (stated != NO_INDEX) {
        return stated;
    }
    const slice_id launch = on_host ? slice_host_launch(trace, slice) : NO_INDEX;
    if (launch == NO_INDEX && assignment->by_launch[slice_track(trace, slice)]) {
        return AS_WORK_BEFORE;
    }
    const slice_id origin = launch == NO_INDEX ? slice : launch;
    const struct track *track = &trace->tracks[slice_track(trace, origin)];
    const struct step_mark wanted = {{slice_start(trace, origin), INT64_MIN},
                                     .rank = track->rank,
                                     .holder = on_host ? track->group : slice_device(trace, slice)};
    return step_by_marks(trace, assignment->marks, &wanted, hint);
}

static void assign_stretch(void *context, size_t begin, size_t end)
{
    const struct assignment *assignment = context;
    const struct builder *builder = assignment->builder;
    size_t hint = 0;
    for (slice_id slice = (slice_id)begin; slice < end; slice++) {
        builder->parts->step[slice] =
            slice_is_work(builder->trace, slice) ? step_of_work(assignment, slice, &hint) : NO_INDEX;
    }
}

static bool has_launches(const struct trace *trace, slice_id first, slice_id end)
{
    for (slice_id slice = first; slice < end; slice++) {
        if (slice_host_launch(trace, slice) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

/* In a stream with recorded launches, work without one goes with the work before it. At the stream's
 * start that is no step: it was launched before the recording. */
static void follow_work_before(const struct builder *builder, slice_id first, slice_id end)
{
    uint32_t *steps = builder->parts->step;
    uint32_t step = NO_INDEX;
    for (slice_id slice = first; slice < end; slice++) {
        if (slice_is_work(builder->trace, slice)) {
            step = steps[slice] = steps[slice] == AS_WORK_BEFORE ? step : steps[slice];
        }
    }
}

static slice_id end_of_stepped(const struct builder *builder, const struct track *track)
{
    return (slice_id)min_size(track->first_slice + track->slice_count, builder->parts->stepped_count);
}

static void assign_work(struct builder *builder, const step_marks *marks)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    parts->stepped_count = builder->work.count ? builder->work.items[builder->work.count - 1] + 1 : 0;
    parts->step = arena_resize(parts->bulk, NULL, parts->stepped_count, sizeof(*parts->step));
    struct assignment assignment = {builder, marks, ARENA_ARRAY(builder->scratch, bool, trace->track_count)};
    for (uint32_t i = 0; marks->items[0].on_host && i < trace->track_count; i++) {
        const struct track *track = &trace->tracks[i];
        assignment.by_launch[i] =
            track->device != NO_INDEX && has_launches(trace, track->first_slice, end_of_stepped(builder, track));
    }
    parallel_run_stretches(parts->stepped_count, STRETCH_ITEMS, assign_stretch, &assignment);
    for (uint32_t i = 0; i < trace->track_count; i++) {
        if (assignment.by_launch[i]) {
            follow_work_before(builder, trace->tracks[i].first_slice, end_of_stepped(builder, &trace->tracks[i]));
        }
    }
}

struct step_lists {
    struct builder *builder;
    struct step *steps;
    slice_id *work; /* step after step */
    uint32_t *ends; /* for each step */
};

static void order_work(void *context, size_t index)
{
    const struct step_lists *lists = context;
    const struct trace *trace = lists->builder->trace;
    struct step *step = &lists->steps[index];
    slice_id *work = lists->work + lists->ends[index] - step->work.count;
    parallel_sort(lists->builder->scratch, work, step->work.count, trace->columns.start, NULL, NULL);
    step->work.items = work;
    for (size_t at = 0; at < step->work.count; at++) {
        step->device = at ? range_cover(step->device, slice_range(trace, work[at])) : slice_range(trace, work[at]);
    }
}

static void list_work(struct builder *builder, struct step *steps)
{
    const struct trace *trace = builder->trace;
    const struct trace_private *parts = builder->parts;
    for (slice_id slice = 0; slice < parts->stepped_count; slice++) {
        if (parts->step[slice] != NO_INDEX) {
            steps[parts->step[slice]].work.count++;
        }
    }
    struct step_lists lists = {builder, steps, .ends = ARENA_ARRAY(builder->scratch, uint32_t, trace->step_count)};
    size_t total = 0;
    for (uint32_t i = 0; i < trace->step_count; i++) {
        lists.ends[i] = (uint32_t)total;
        total += steps[i].work.count;
    }
    lists.work = arena_resize(parts->bulk, NULL, total, sizeof(slice_id));
    for (slice_id slice = 0; slice < parts->stepped_count; slice++) {
        if (parts->step[slice] != NO_INDEX) {
            lists.work[lists.ends[parts->step[slice]]++] = slice;
        }
    }
    parallel_run_if_long(total, trace->step_count, order_work, &lists);
}

/* A server whose steps do not name their phase shows it in its attention kernels, where those of decoding differ. */
static void infer_phases(struct builder *builder, struct step *steps)
{
    enum attention { PROMPTS = 1, DECODING = 2 };
    const struct trace *trace = builder->trace;
    uint8_t *of_name = ARENA_ARRAY(builder->scratch, uint8_t, strings_count(trace->strings));
    uint8_t *of_step = ARENA_ARRAY(builder->scratch, uint8_t, trace->step_count);
    uint32_t seen = 0; /* a bit for each value of `of_step` */
    for (uint32_t i = 0; i < trace->step_count; i++) {
        if (steps[i].phase != PHASE_UNKNOWN) {
            return;
        }
        for (size_t at = 0; at < steps[i].work.count; at++) {
            const slice_id work = steps[i].work.items[at];
            const string_id name = slice_name(trace, work);
            if (slice_class(trace, work) == CLASS_ATTENTION) {
                if (!of_name[name]) {
                    of_name[name] = names_is_decode_attention(trace_demangled_name(trace, name)) ? DECODING : PROMPTS;
                }
                of_step[i] |= of_name[name];
            }
        }
        seen |= 1U << of_step[i];
    }
    /* Kernels that both phases use tell nothing, so a step with both is only mixed where another decodes alone. */
    const enum step_phase phases[] = {PHASE_UNKNOWN, PHASE_PREFILL, PHASE_DECODE,
                                      seen & 1U << DECODING ? PHASE_MIXED : PHASE_DECODE};
    for (uint32_t i = 0; seen >> DECODING && i < trace->step_count; i++) {
        steps[i].phase = phases[of_step[i]];
    }
}

static void count_recorded_steps(struct builder *builder)
{
    step_marks marks = {0};
    steps_recorded(builder, &marks);
    struct map numbers = {.arena = builder->scratch};
    for (size_t i = 0; i < marks.count; i++) {
        map_put(&numbers, marks.items[i].number == UNKNOWN ? ~(uint64_t)i : (uint64_t)marks.items[i].number, 0);
    }
    builder->trace->recorded_step_count = (int64_t)numbers.count;
}

void freeze_steps(struct builder *builder)
{
    struct trace *trace = builder->trace;
    count_recorded_steps(builder);
    step_marks marks = {0};
    for (size_t i = 0; trace->facts.timing == TIMING_RECORDED && i < COUNT_OF(sources) && marks.count == 0; i++) {
        sources[i].find(builder, &marks);
        trace->step_source = marks.count ? sources[i].source : STEPS_NONE;
    }
    if (marks.count == 0) {
        return;
    }
    sort_items(builder->scratch, marks.items, marks.count, sizeof(*marks.items), compare_marks_by_time, NULL);
    number_marks(builder, &marks);
    builder->parts->step_numbers.arena = builder->parts->bulk;
    struct step *steps = steps_of_marks(builder, &marks);
    sort_items(builder->scratch, marks.items, marks.count, sizeof(*marks.items), step_marks_compare_by_holder, NULL);
    assign_work(builder, &marks);
    list_work(builder, steps);
    infer_phases(builder, steps);
    if (trace->step_source ==
        STEPS_SERVING) { /* a server records them as a profiler does, and each rank numbers its own */
        for (uint32_t i = 0; i < trace->step_count; i++) {
            trace->recorded_step_count = max_i64(trace->recorded_step_count, steps[i].number);
        }
    }
}
