/* Steps from a named range, or a compiled program, that repeats and accounts for most of the work. */
#include "store/steps/steps.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/sort.h"
#include "store/slice.h"

enum {
    FEWEST_REPEATS = 2,
    MOST_FAMILIES_TRIED = 4,
    NAME_MASK_WORDS = 8,
    MOST_KINDS_IN_TURN = 8, /* how far back the step that a step repeats may lie */
    ALIKE_PERCENT = 60,     /* of the names and of the count of their kernels; warming up adds some */
};

/* Ranges whose names differ only in their numbers: "batch 1", "batch 2". */
struct family {
    size_t count;
    int64_t work_ns;
    int64_t time_ns;
    slice_id latest;
    bool named_like_a_step;
};

struct families {
    struct builder *builder;
    struct strings *stems;
    uint32_t *stem_of_name;
    VECTOR(struct family) items;
};

static bool is_named_like_a_step(const char *name)
{
    static const char *const words[] = {"step", "iter", "batch"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasestr(name, words[i])) {
            return !strcasestr(name, "optim") && !strcasestr(name, "norm") && !strcasestr(name, "loader");
        }
    }
    return false;
}

static uint32_t family_of(struct families *families, string_id name, bool without_numbers)
{
    if (families->stem_of_name[name] == NO_INDEX) {
        struct arena *scratch = families->builder->scratch;
        const char *text = builder_text(families->builder, name);
        struct buffer stem = {.arena = scratch};
        for (const char *at = text; *at; at++) {
            if (!without_numbers || !ascii_is_digit(*at)) {
                buffer_append_char(&stem, *at);
            }
        }
        families->stem_of_name[name] = strings_intern(families->stems, buffer_bytes(&stem));
        arena_release(scratch, stem.data);
        if (families->items.count < strings_count(families->stems)) {
            VECTOR_PUSH(scratch, &families->items,
                        (struct family){.latest = NO_INDEX, .named_like_a_step = is_named_like_a_step(text)});
        }
    }
    return families->stem_of_name[name];
}

static bool is_candidate(const struct trace *trace, slice_id slice, enum slice_kind kind)
{
    return slice_kind(trace, slice) == kind &&
           !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED | SLICE_BOOKKEEPING);
}

/* Sums over the work that the host launched, by the time of the launch. */
struct launched_work {
    const slice_id *slices;
    int64_t *times;
    int64_t *work_before;
    size_t count;
};

static int compare_launch_times(const void *a, const void *b, const void *context)
{
    return COMPARE_VALUES(slice_start(context, slice_host_launch(context, *(const slice_id *)a)),
                          slice_start(context, slice_host_launch(context, *(const slice_id *)b)));
}

static struct launched_work launched_work_of(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    index_vector work = {0};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        if (slice_host_launch(trace, trace->kernels.items[i]) != NO_INDEX) {
            VECTOR_PUSH(builder->scratch, &work, trace->kernels.items[i]);
        }
    }
    sort_items(builder->scratch, work.items, work.count, sizeof(slice_id), compare_launch_times, trace);
    const struct launched_work launched = {work.items, ARENA_ARRAY(builder->scratch, int64_t, work.count),
                                           ARENA_ARRAY(builder->scratch, int64_t, work.count + 1), work.count};
    for (size_t i = 0; i < work.count; i++) {
        launched.times[i] = slice_start(trace, slice_host_launch(trace, work.items[i]));
        launched.work_before[i + 1] = launched.work_before[i] + slice_duration(trace, work.items[i]);
    }
    return launched;
}

static size_t first_launched_from(const struct launched_work *launched, int64_t time)
{
    size_t first = 0;
    BISECT(first, launched->count, launched->times[middle] < time);
    return first;
}

static int64_t work_launched_in(const struct launched_work *launched, struct time_range range)
{
    return launched->work_before[first_launched_from(launched, range.end)] -
           launched->work_before[first_launched_from(launched, range.start)];
}

/* A range inside one of its own family is not counted. */
static struct families gather(struct builder *builder, enum slice_kind kind, const struct launched_work *launched)
{
    const struct trace *trace = builder->trace;
    struct families families = {builder, strings_create(builder->scratch),
                                new_index_block(builder->scratch, strings_count(trace->strings))};
    VECTOR_PUSH(builder->scratch, &families.items, (struct family){.latest = NO_INDEX}); /* of the empty stem */
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (!is_candidate(trace, slice, kind)) {
            continue;
        }
        const uint32_t index = family_of(&families, slice_name(trace, slice), kind == KIND_ANNOTATION);
        struct family *family = &families.items.items[index];
        const bool same_track =
            family->latest != NO_INDEX && slice_track(trace, family->latest) == slice_track(trace, slice);
        if (!same_track || slice_start(trace, slice) >= slice_end(trace, family->latest)) {
            family->count += same_track || family->latest == NO_INDEX; /* once on each thread is no repeat */
            family->latest = slice;
            family->time_ns += slice_duration(trace, slice);
            family->work_ns =
                saturating_add(family->work_ns, launched ? work_launched_in(launched, slice_range(trace, slice)) : 0);
        }
    }
    return families;
}

static void mark_family(const struct families *families, uint32_t family, enum slice_kind kind, step_marks *marks)
{
    const struct trace *trace = families->builder->trace;
    for (slice_id slice = 0; family != NO_INDEX && slice < trace->slice_count; slice++) {
        if (is_candidate(trace, slice, kind) && families->stem_of_name[slice_name(trace, slice)] == family) {
            const struct step_mark mark = step_mark_of_slice(trace, slice);
            if (marks->count == 0 || mark.on_host == marks->items[0].on_host) {
                VECTOR_PUSH(families->builder->scratch, marks, mark);
            }
        }
    }
}

/* What a range does: the kernels that it launches or, in a trace without launches, the slices inside it. */
struct contents {
    uint64_t names[NAME_MASK_WORDS];
    size_t count;
};

static struct contents contents_of(const struct trace *trace, const struct launched_work *launched, slice_id range)
{
    const size_t first = launched->count ? first_launched_from(launched, slice_start(trace, range)) : range + 1;
    const size_t end =
        launched->count ? first_launched_from(launched, slice_end(trace, range)) : slice_subtree_end(trace, range);
    struct contents contents = {.count = end - first};
    for (size_t i = first; i < end; i++) {
        job_check_every(i);
        const string_id name = slice_name(trace, launched->count ? launched->slices[i] : (slice_id)i);
        contents.names[name / 64 % NAME_MASK_WORDS] |= UINT64_C(1) << name % 64;
    }
    return contents;
}

static bool are_alike(const struct contents *a, const struct contents *b)
{
    int32_t both = 0;
    int32_t either = 0;
    for (size_t i = 0; i < NAME_MASK_WORDS; i++) {
        both += __builtin_popcountll(a->names[i] & b->names[i]);
        either += __builtin_popcountll(a->names[i] | b->names[i]);
    }
    return both * 100 >= either * ALIKE_PERCENT &&
           min_size(a->count, b->count) * 100 >= max_size(a->count, b->count) * ALIKE_PERCENT;
}

/* Numbered sections of one pass each do something else. In a loop, at least half of the later ranges repeat one. */
static bool repeats_its_work(const struct trace *trace, const struct launched_work *launched, const step_marks *marks)
{
    struct contents latest[MOST_KINDS_IN_TURN];
    size_t seen = 0; /* on the current thread */
    size_t later = 0;
    size_t repeats = 0;
    for (const struct step_mark *mark = marks->items, *outer = NULL; mark < marks->items + marks->count; mark++) {
        const bool same_track = outer && slice_track(trace, outer->slice) == slice_track(trace, mark->slice);
        if (same_track && mark->range.start < outer->range.end) {
            continue;
        }
        outer = mark;
        seen = same_track ? seen : 0;
        const struct contents contents = contents_of(trace, launched, mark->slice);
        bool repeat = false;
        for (size_t i = 0; i < min_size(seen, MOST_KINDS_IN_TURN); i++) {
            repeat = repeat || are_alike(&contents, &latest[i]);
        }
        later += seen > 0;
        repeats += repeat;
        latest[seen++ % MOST_KINDS_IN_TURN] = contents;
    }
    return 2 * repeats >= later;
}

static bool is_better_range(const struct family *family, const struct family *best)
{
    return family->named_like_a_step != best->named_like_a_step ? family->named_like_a_step
           : family->count != best->count                       ? family->count < best->count
                                                                : family->time_ns > best->time_ns;
}

/* Layers and ops repeat too, but leave work outside them; so a range needs nearly all the work, or half
 * of it and a telling name. Of those the rarest is the outermost. */
static uint32_t best_family(const struct families *families, const struct launched_work *launched)
{
    const struct trace *trace = families->builder->trace;
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < families->items.count; i++) {
        const struct family *family = &families->items.items[i];
        const double share = launched->count ? percent_of(family->work_ns, launched->work_before[launched->count])
                                             : percent_of(family->time_ns, range_length(trace->activity));
        if (family->count >= FEWEST_REPEATS && share >= (family->named_like_a_step ? 50 : 99) &&
            (best == NO_INDEX || is_better_range(family, &families->items.items[best]))) {
            best = i;
        }
    }
    return best;
}

void steps_of_repeated_range(struct builder *builder, step_marks *marks)
{
    const struct trace *trace = builder->trace;
    if (trace->kind_counts[KIND_ANNOTATION] < FEWEST_REPEATS) {
        return;
    }
    const struct launched_work launched = launched_work_of(builder);
    const struct families families = gather(builder, KIND_ANNOTATION, &launched);
    for (uint32_t attempt = 0; attempt < MOST_FAMILIES_TRIED; attempt++) {
        const uint32_t best = best_family(&families, &launched);
        mark_family(&families, best, KIND_ANNOTATION, marks);
        if (best == NO_INDEX || repeats_its_work(trace, &launched, marks)) {
            return;
        }
        marks->count = 0;
        families.items.items[best].count = 0;
    }
}

void steps_of_repeated_program(struct builder *builder, step_marks *marks)
{
    const struct trace *trace = builder->trace;
    if (trace->kind_counts[KIND_PROGRAM] < FEWEST_REPEATS) {
        return;
    }
    const struct families families = gather(builder, KIND_PROGRAM, NULL);
    int64_t all_ns = 0;
    for (size_t i = 0; i < families.items.count; i++) {
        all_ns += families.items.items[i].time_ns;
    }
    for (uint32_t i = 0; i < families.items.count; i++) {
        if (families.items.items[i].count >= FEWEST_REPEATS && families.items.items[i].time_ns > all_ns / 2) {
            mark_family(&families, i, KIND_PROGRAM, marks);
            steps_number_in_phase(builder, marks);
        }
    }
}
