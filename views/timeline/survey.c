#include "views/timeline/survey.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "store/index.h"

enum { WORD_BITS = 64 };

static const slice_id *in_lane_order(const struct trace *trace)
{
    return trace->lane_count ? lane_slices(trace, 0).items : NULL;
}

static uint64_t *new_bits(struct arena *arena, const struct trace *trace)
{
    return ARENA_ARRAY(arena, uint64_t, trace->slice_count / WORD_BITS + 1);
}

struct lane_marks survey_filter(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    if (!scope->name_bits && !scope->property_bits) {
        return (struct lane_marks){trace, NULL};
    }
    uint64_t *bits = new_bits(arena, trace);
    const slice_id *slices = in_lane_order(trace);
    for (size_t at = 0; at < trace->slice_count; at++) {
        job_check_every(at);
        const bool passes = scope_has_name(scope, slices[at]) && scope_bit(scope->property_bits, slices[at]);
        bits[at / WORD_BITS] |= (uint64_t)passes << at % WORD_BITS;
    }
    return (struct lane_marks){trace, bits};
}

static bool name_matches(const struct trace *trace, string_id name, const struct pattern *pattern)
{
    const char *const spellings[] = {trace_text(trace, name), trace_demangled_name(trace, name),
                                     trace_short_name(trace, name)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if ((i == 0 || spellings[i] != spellings[i - 1]) && pattern_find(pattern, bytes_of(spellings[i]), NULL)) {
            return true;
        }
    }
    return false;
}

struct lane_marks survey_matches(struct arena *arena, const struct scope *scope, const struct pattern *pattern,
                                 size_t *count)
{
    enum answer { NOT_ASKED, NO, YES };
    const struct trace *trace = scope->trace;
    uint8_t *answers = ARENA_ARRAY(arena, uint8_t, strings_count(trace->strings));
    uint64_t *bits = new_bits(arena, trace);
    const slice_id *slices = in_lane_order(trace);
    *count = 0;
    for (size_t at = 0; at < trace->slice_count; at++) {
        job_check_every(at);
        const string_id name = slice_name(trace, slices[at]);
        if (answers[name] == NOT_ASKED) {
            answers[name] = name_matches(trace, name, pattern) ? YES : NO;
        }
        if (answers[name] == YES && scope_has(scope, slices[at])) {
            bits[at / WORD_BITS] |= UINT64_C(1) << at % WORD_BITS;
            ++*count;
        }
    }
    return (struct lane_marks){trace, bits};
}

slice_id survey_marked_in(struct lane_marks marks, struct slice_list part, bool last)
{
    if (part.count == 0) {
        return NO_INDEX;
    }
    if (!marks.bits) {
        return part.items[last ? part.count - 1 : 0];
    }
    const slice_id *slices = in_lane_order(marks.trace);
    const size_t first = (size_t)(part.items - slices);
    const size_t final = first + part.count - 1;
    for (size_t passed = 0; passed <= final / WORD_BITS - first / WORD_BITS; passed++) {
        const size_t word = last ? final / WORD_BITS - passed : first / WORD_BITS + passed;
        uint64_t bits = marks.bits[word];
        bits &= word == first / WORD_BITS ? UINT64_MAX << first % WORD_BITS : UINT64_MAX;
        bits &= word == final / WORD_BITS ? UINT64_MAX >> (WORD_BITS - 1 - final % WORD_BITS) : UINT64_MAX;
        if (bits) {
            return slices[word * WORD_BITS +
                          (size_t)(last ? WORD_BITS - 1 - __builtin_clzll(bits) : __builtin_ctzll(bits))];
        }
    }
    return NO_INDEX;
}

static bool is_before(const struct trace *trace, slice_id slice, int64_t time, slice_id other)
{
    return slice_start(trace, slice) != time ? slice_start(trace, slice) < time : slice < other;
}

static slice_id nearest_marked(struct lane_marks marks, int64_t time, slice_id slice, bool backwards)
{
    const struct trace *trace = marks.trace;
    slice_id best = NO_INDEX;
    for (uint32_t lane = 0; lane < trace->lane_count; lane++) {
        const struct slice_list all = lane_slices(trace, lane);
        size_t before = 0;
        BISECT(before, all.count, is_before(trace, all.items[middle], time, slice));
        const struct slice_list part = backwards ? (struct slice_list){all.items, before}
                                                 : (struct slice_list){all.items + before, all.count - before};
        const slice_id found = survey_marked_in(marks, part, backwards);
        if (found != NO_INDEX &&
            (best == NO_INDEX || is_before(trace, found, slice_start(trace, best), best) != backwards)) {
            best = found;
        }
    }
    return best;
}

slice_id survey_next_marked(struct lane_marks marks, int64_t time, slice_id slice, bool backwards)
{
    const slice_id found = nearest_marked(marks, time, slice, backwards);
    return found != NO_INDEX ? found : nearest_marked(marks, backwards ? INT64_MAX : INT64_MIN, 0, backwards);
}

struct call_index {
    const struct trace *trace;
    uint32_t *first_of_name; /* into `calls`, with one more at the end */
    slice_id *calls;         /* by name, then by start and id */
    int64_t *medians;
};

static void find_medians(struct arena *arena, const struct call_index *index)
{
    const struct trace *trace = index->trace;
    const struct scope whole = {.trace = trace, .range = RANGE_ALL};
    int64_t *durations = arena_resize(arena, NULL, trace->kernels.count, sizeof(*durations));
    for (string_id name = 0; name < strings_count(trace->strings); name++) {
        size_t count = 0;
        for (size_t at = index->first_of_name[name]; at < index->first_of_name[name + 1]; at++) {
            if (!slice_has_flag(trace, index->calls[at], SLICE_NO_DURATION)) {
                durations[count++] = scope_timed_duration(&whole, index->calls[at]);
            }
        }
        sort_integers(arena, durations, count);
        index->medians[name] = median_of_sorted(durations, count);
    }
    arena_release(arena, durations);
}

const struct call_index *survey_calls(struct arena *arena, const struct trace *trace)
{
    const uint32_t name_count = strings_count(trace->strings);
    struct call_index *index = ARENA_NEW(arena, struct call_index);
    *index = (struct call_index){trace, ARENA_ARRAY(arena, uint32_t, name_count + 2),
                                 ARENA_ARRAY(arena, slice_id, trace->kernels.count),
                                 ARENA_ARRAY(arena, int64_t, name_count)};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        index->first_of_name[slice_name(trace, trace->kernels.items[i]) + 2]++;
    }
    for (uint32_t name = 0; name < name_count; name++) {
        index->first_of_name[name + 2] += index->first_of_name[name + 1];
    }
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id slice = trace->kernels.items[i];
        index->calls[index->first_of_name[slice_name(trace, slice) + 1]++] = slice;
    }
    find_medians(arena, index);
    return index;
}

struct call_facts survey_call(const struct call_index *index, slice_id slice)
{
    const struct trace *trace = index->trace;
    const string_id name = slice_name(trace, slice);
    const slice_id *calls = index->calls + index->first_of_name[name];
    const size_t count = index->first_of_name[name + 1] - index->first_of_name[name];
    size_t at = 0;
    BISECT(at, count, is_before(trace, calls[middle], slice_start(trace, slice), slice));
    return (struct call_facts){at < count && calls[at] == slice ? at + 1 : 0, count, index->medians[name]};
}
