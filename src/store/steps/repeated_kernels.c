/* Steps inferred from a kernel sequence that repeats. */
#include "store/steps/steps.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/index.h"
#include "store/slice.h"

enum {
    FEWEST_REPEATS = 3,
    SHORTEST_PERIOD = 2,
    MOST_ANCHORS = 16,
    LEAST_COVERED_PERCENT = 70,
    LEAST_AGREEING_PERCENT = 95,
};

/* The kernels of a device's busiest track; other streams interleave differently each time. */
struct sequence {
    const struct trace *trace;
    const struct device *device;
    index_vector slices;
};

static string_id name_at(const struct sequence *sequence, size_t position)
{
    return slice_name(sequence->trace, sequence->slices.items[position]);
}

/* The kernels from `first` up to `end` repeat every `length`. */
struct period {
    size_t length;
    size_t first;
    size_t end;
};

static bool is_in_sequence(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_KERNEL || slice_kind(trace, slice) == KIND_HLO_OP;
}

/* `counts` has a zero for each track, before and after. */
static struct sequence sequence_of(struct arena *scratch, const struct trace *trace, const struct device *device,
                                   uint32_t *counts)
{
    index_vector tracks = {0};
    uint32_t busiest = NO_INDEX;
    uint32_t most = 0;
    for (size_t i = 0; i < device->work.count; i++) {
        if (!is_in_sequence(trace, device->work.items[i])) {
            continue;
        }
        const uint32_t track = slice_track(trace, device->work.items[i]);
        if (counts[track]++ == 0) {
            VECTOR_PUSH(scratch, &tracks, track);
        }
        busiest = counts[track] > most ? track : busiest;
        most = counts[busiest];
    }
    for (size_t i = 0; i < tracks.count; i++) {
        counts[tracks.items[i]] = 0;
    }
    struct sequence sequence = {trace, device};
    for (size_t i = 0; i < device->work.count; i++) {
        const slice_id slice = device->work.items[i];
        if (slice_track(trace, slice) == busiest && is_in_sequence(trace, slice)) {
            VECTOR_PUSH(scratch, &sequence.slices, slice);
        }
    }
    return sequence;
}

/* The longest stretch that repeats at this length, with a few stray kernels allowed in each repeat. */
static struct period period_of_length(const struct sequence *sequence, size_t length)
{
    const size_t count = sequence->slices.count;
    const size_t allowed = length * (100 - LEAST_AGREEING_PERCENT) / 100;
    struct period best = {length, 0, 0};
    size_t first = 0;
    size_t strays = 0;
    for (size_t at = 0; at + length < count; at++) {
        if (name_at(sequence, at) == name_at(sequence, at + length)) {
            best = at + 1 + length - first > best.end - best.first ? (struct period){length, first, at + 1 + length}
                                                                   : best;
        } else if (at == first || ++strays > allowed * ((at - first) / length + 1)) {
            first = at + 1;
            strays = 0;
        }
    }
    return best;
}

static int compare_falling(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* The latest run of a kernel. */
struct recurrence {
    uint32_t at;
    uint32_t spacing; /* from the run before */
    bool is_settled;  /* that spacing has been seen often enough, so it need not be counted again */
};

/* The distances at which some kernel comes again and again, longest first. */
static index_vector list_spacings(struct arena *scratch, const struct sequence *sequence)
{
    struct map places = {.arena = scratch};
    struct map seen = {.arena = scratch};
    VECTOR(struct recurrence) kernels = {0};
    index_vector spacings = {0};
    for (uint32_t at = 0; at < sequence->slices.count; at++) {
        job_check_every(at);
        const uint32_t place = map_get_or_put(&places, name_at(sequence, at), (uint32_t)kernels.count);
        if (place == kernels.count) {
            VECTOR_PUSH(scratch, &kernels, (struct recurrence){at});
        }
        struct recurrence *kernel = &kernels.items[place];
        const uint32_t spacing = at - kernel->at;
        kernel->at = at;
        if (spacing < SHORTEST_PERIOD || (kernel->is_settled && spacing == kernel->spacing)) {
            continue;
        }
        const uint32_t times = map_get_or_put(&seen, map_pair(place, spacing), 0) + 1;
        *kernel = (struct recurrence){at, spacing, times >= FEWEST_REPEATS - 1};
        if (times < FEWEST_REPEATS) {
            map_put(&seen, map_pair(place, spacing), times);
        }
        if (times == FEWEST_REPEATS - 1) {
            VECTOR_PUSH(scratch, &spacings, spacing);
        }
    }
    sort_items(scratch, spacings.items, spacings.count, sizeof(uint32_t), compare_falling, NULL);
    return spacings;
}

struct trials {
    const struct sequence *sequence;
    struct period periods[MOST_ANCHORS];
    size_t count;
};

static void try_length(void *context, size_t index)
{
    struct trials *trials = context;
    job_check();
    trials->periods[index] = period_of_length(trials->sequence, trials->periods[index].length);
}

/* A kernel that runs once in a step gives the step's length as its spacing, so the longest spacings are tried. */
static struct period find_period(struct arena *scratch, const struct sequence *sequence)
{
    const size_t count = sequence->slices.count;
    const index_vector spacings = list_spacings(scratch, sequence);
    struct trials trials = {sequence};
    for (size_t i = 0; i < spacings.count && trials.count < MOST_ANCHORS; i++) {
        if (i == 0 || spacings.items[i] != spacings.items[i - 1]) {
            trials.periods[trials.count++].length = spacings.items[i];
        }
    }
    parallel_run_if_long(count, trials.count, try_length, &trials);
    struct period best = {0};
    for (size_t i = 0; i < trials.count; i++) {
        const struct period period = trials.periods[i];
        const size_t covered = period.end - period.first;
        if (covered >= FEWEST_REPEATS * period.length && covered * 100 >= count * LEAST_COVERED_PERCENT &&
            covered > best.end - best.first) {
            best = period;
        }
    }
    return best;
}

/* The layers of a single step repeat too. They have other kernels around them, and no copy to or
 * from the host in each repeat. */
static bool is_more_than_layers(struct arena *scratch, const struct sequence *sequence, struct period period)
{
    const struct trace *trace = sequence->trace;
    struct map inside = {.arena = scratch};
    const bool is_all = period.first == 0 && period.end == sequence->slices.count;
    for (size_t at = period.first; !is_all && at < period.end; at++) {
        map_put(&inside, name_at(sequence, at), 0);
    }
    bool has_others = false;
    for (size_t at = 0; !has_others && at < sequence->slices.count; at++) {
        has_others = (at < period.first || at >= period.end) && map_get(&inside, name_at(sequence, at)) == NO_INDEX;
    }
    if (!has_others) {
        return true;
    }
    const struct slice_list work = sequence->device->work;
    const int64_t end = slice_end(trace, sequence->slices.items[period.end - 1]);
    size_t host_copies = 0;
    for (size_t i = slice_list_first_from(trace, work, slice_start(trace, sequence->slices.items[period.first]));
         i < work.count && slice_start(trace, work.items[i]) < end; i++) {
        const uint32_t direction = slice_detail(trace, work.items[i])->direction;
        host_copies += direction == COPY_TO_DEVICE || direction == COPY_TO_HOST;
    }
    return host_copies + 1 >= (period.end - period.first) / period.length;
}

/* A step starts where the recording does if whole steps fill it; else after the longest recurring pause. */
static size_t first_boundary(const struct sequence *sequence, struct period period)
{
    if (period.first == 0 && period.end == sequence->slices.count && period.end % period.length == 0) {
        return 0;
    }
    size_t best = period.first;
    int64_t longest = INT64_MIN;
    for (size_t phase = period.first; phase < period.first + period.length; phase++) {
        int64_t least = INT64_MAX;
        for (size_t at = phase + period.length; at < period.end; at += period.length) {
            least = min_i64(least, slice_start(sequence->trace, sequence->slices.items[at]) -
                                       slice_end(sequence->trace, sequence->slices.items[at - 1]));
        }
        best = least > longest ? phase : best;
        longest = max_i64(longest, least);
    }
    return best;
}

/* What repeats on one device. */
struct device_loop {
    struct sequence sequence;
    struct period period; /* its length is 0 when nothing does; else it starts at a step's first kernel */
};

static size_t repeat_count(const struct device_loop *loop)
{
    return loop->period.length ? (loop->period.end - loop->period.first) / loop->period.length : 0;
}

static struct device_loop loop_of(struct arena *arena, const struct trace *trace, const struct device *device,
                                  uint32_t *track_counts)
{
    struct device_loop loop = {sequence_of(arena, trace, device, track_counts)};
    struct arena *scratch = arena_create(arena);
    const struct period period = find_period(scratch, &loop.sequence);
    if (period.length && is_more_than_layers(scratch, &loop.sequence, period)) {
        loop.period = period;
    }
    arena_destroy(scratch);
    return loop;
}

/* Starts a device's steps with the same kernels as the leader's. False when it runs another loop. */
static bool match_phase(struct device_loop *loop, const struct device_loop *leader)
{
    const size_t length = leader->period.length;
    for (size_t phase = 0, work = 0; loop->period.length == length && phase < length && work < MOST_ANCHORS * length;
         phase++) {
        size_t at = 0;
        while (at < length && name_at(&loop->sequence, loop->period.first + phase + at) ==
                                  name_at(&leader->sequence, leader->period.first + at)) {
            at++;
        }
        work += at;
        if (at == length) {
            loop->period.first += phase;
            return repeat_count(loop) + 1 >= repeat_count(leader);
        }
    }
    return false;
}

static void add_mark(struct builder *builder, uint32_t device, struct time_range range, step_marks *marks)
{
    VECTOR_PUSH(builder->scratch, marks,
                (struct step_mark){range, UNKNOWN, NO_INDEX, builder->trace->devices[device].rank, device, false,
                                   SERVING_STEP_UNKNOWN});
}

/* From a step's first kernel to the next step's, or to its own last. */
static struct time_range repeat_range(const struct device_loop *loop, size_t repeat)
{
    const struct trace *trace = loop->sequence.trace;
    const slice_id *slices = loop->sequence.slices.items;
    const size_t next = loop->period.first + (repeat + 1) * loop->period.length;
    return (struct time_range){slice_start(trace, slices[next - loop->period.length]),
                               next < loop->period.end ? slice_start(trace, slices[next])
                                                       : slice_end(trace, slices[next - 1])};
}

/* When a device is in the middle of each of the leader's steps. Where both run the leader's middle kernel equally
 * often, its own runs of that tell; else the leader's times stand in. */
static int64_t *middles_of(struct arena *arena, const struct sequence *own, const struct device_loop *leader)
{
    const size_t first = leader->period.first + leader->period.length / 2;
    const string_id name = name_at(&leader->sequence, first);
    index_vector runs = {0};
    for (size_t at = 0; at < own->slices.count; at++) {
        if (name_at(own, at) == name) {
            VECTOR_PUSH(arena, &runs, own->slices.items[at]);
        }
    }
    size_t *ordinals = ARENA_ARRAY(arena, size_t, repeat_count(leader));
    size_t seen = 0;
    for (size_t at = 0, repeat = 0; at < leader->sequence.slices.count; at++) {
        if (repeat < repeat_count(leader) && at == first + repeat * leader->period.length) {
            ordinals[repeat++] = seen;
        }
        seen += name_at(&leader->sequence, at) == name;
    }
    int64_t *middles = ARENA_ARRAY(arena, int64_t, repeat_count(leader));
    for (size_t repeat = 0; repeat < repeat_count(leader); repeat++) {
        const bool alike = seen == runs.count && ordinals[repeat] < runs.count;
        middles[repeat] =
            slice_start(own->trace, alike ? runs.items[ordinals[repeat]]
                                          : leader->sequence.slices.items[first + repeat * leader->period.length]);
    }
    return middles;
}

/* The end of the device's longest idle stretch in `range`; `otherwise` when it never idles there. */
static int64_t end_of_longest_gap(const struct device *device, struct time_range range, int64_t otherwise)
{
    const struct coverage *busy = &device->busy;
    int64_t longest = 0;
    for (size_t i = coverage_first_after(busy, range.start); i <= busy->count; i++) {
        const struct time_range gap =
            range_intersect(range, (struct time_range){i ? busy->ranges[i - 1].end : range.start,
                                                       i < busy->count ? busy->ranges[i].start : range.end});
        if (gap.start >= range.end) {
            break;
        }
        otherwise = range_length(gap) > longest ? gap.end : otherwise;
        longest = max_i64(longest, range_length(gap));
    }
    return otherwise;
}

/* A device without the leader's loop has the leader's steps, each cut where the device idles longest. */
static void mark_by_leader(struct builder *builder, uint32_t device, const struct sequence *own,
                           const struct device_loop *leader, step_marks *marks)
{
    const size_t count = repeat_count(leader);
    const int64_t *middles = middles_of(builder->scratch, own, leader);
    const int64_t spacing = (middles[count - 1] - middles[0]) / (int64_t)max_size(count - 1, 1);
    int64_t start = 0;
    for (size_t repeat = 0; repeat <= count; repeat++) {
        const struct time_range around = {repeat ? middles[repeat - 1] : middles[0] - spacing,
                                          repeat < count ? middles[repeat] : middles[count - 1] + spacing};
        const int64_t boundary = end_of_longest_gap(own->device, around, around.start + range_length(around) / 2);
        if (repeat && boundary > start) {
            add_mark(builder, device, (struct time_range){start, boundary}, marks);
        }
        start = boundary;
    }
}

static void mark_rank(struct builder *builder, uint32_t first, uint32_t end, struct device_loop *model,
                      uint32_t *track_counts, step_marks *marks)
{
    const struct trace *trace = builder->trace;
    struct device_loop *loops = ARENA_ARRAY(builder->scratch, struct device_loop, end - first);
    struct device_loop *leader = loops;
    for (uint32_t device = first; device < end; device++) {
        loops[device - first] = loop_of(builder->scratch, trace, &trace->devices[device], track_counts);
        leader = repeat_count(&loops[device - first]) > repeat_count(leader) ? &loops[device - first] : leader;
    }
    if (repeat_count(leader) == 0) {
        return;
    }
    struct device_loop like_model = *leader;
    if (model->period.length && match_phase(&like_model, model)) {
        *leader = like_model;
    } else {
        leader->period.first = first_boundary(&leader->sequence, leader->period);
        *model = model->period.length ? *model : *leader;
    }
    for (uint32_t device = first; device < end; device++) {
        struct device_loop *loop = &loops[device - first];
        if (loop != leader && !match_phase(loop, leader)) {
            mark_by_leader(builder, device, &loop->sequence, leader, marks);
            continue;
        }
        for (size_t repeat = 0; repeat < repeat_count(loop); repeat++) {
            add_mark(builder, device, repeat_range(loop, repeat), marks);
        }
    }
}

/* The device with the most repeats leads its rank, and the first such leader gives all ranks their first kernel. */
void steps_of_repeated_kernels(struct builder *builder, step_marks *marks)
{
    const struct trace *trace = builder->trace;
    struct device_loop model = {0};
    uint32_t *track_counts = ARENA_ARRAY(builder->scratch, uint32_t, trace->track_count);
    for (uint32_t first = 0, end = 0; first < trace->device_count; first = end) {
        while (end < trace->device_count && trace->devices[end].rank == trace->devices[first].rank) {
            end++;
        }
        mark_rank(builder, first, end, &model, track_counts, marks);
    }
    steps_number_in_phase(builder, marks);
}
