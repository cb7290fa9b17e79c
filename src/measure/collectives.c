#include "measure/collectives.h"

#include "base/sort.h"
#include "measure/matching/matcher.h"
#include "store/slice.h"

typedef VECTOR(struct collective_member) member_vector;

/* Call ids rise with trace and device, and the sort keeps that order within a match. */
static member_vector list_members(struct arena *arena, const struct matching *matching)
{
    const uint32_t count = (uint32_t)matching->job.calls.count;
    int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t id = 0; id < count; id++) {
        keys[id] = matching->collective_of[id];
    }
    uint32_t *ids = sort_order(arena, keys, count);
    member_vector members = {0};
    uint32_t match = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool follows = i > 0 && keys[ids[i - 1]] == keys[ids[i]];
        const bool goes_on = i + 1 < count && keys[ids[i + 1]] == keys[ids[i]];
        if (follows || goes_on) {
            const struct call_origin *call = &matching->job.calls.items[ids[i]];
            VECTOR_PUSH(arena, &members, (struct collective_member){match, call->trace, call->slice});
            match += !goes_on;
        }
    }
    return members;
}

static member_vector pair_in_order(struct arena *arena, const struct job_calls *job)
{
    member_vector members = {0};
    for (size_t i = 1; i < job->series.count; i++) {
        const struct series *pair = &job->series.items[i - 1];
        const bool are_alike = pair[0].family == pair[1].family && pair[0].clock != pair[1].clock;
        for (size_t at = 0; are_alike && at < min_size(pair[0].calls.count, pair[1].calls.count); at++) {
            for (const struct series *series = pair; series < pair + 2; series++) {
                const struct call_origin *call = &job->calls.items[series->calls.items[at].id];
                const struct collective_member member = {(uint32_t)members.count / 2, call->trace, call->slice};
                VECTOR_PUSH(arena, &members, member);
            }
        }
    }
    return members;
}

struct collective_members collectives_match_across(struct arena *arena, const struct trace *const *traces, size_t count)
{
    const struct matching matching = matcher_run(arena, traces, count);
    member_vector members = list_members(arena, &matching);
    for (size_t i = 1; i < members.count; i++) {
        const struct collective_member *pair = &members.items[i - 1];
        if (pair[0].match == pair[1].match && pair[0].trace != pair[1].trace) {
            return (struct collective_members){members.items, members.count};
        }
    }
    const struct job_calls job = calls_list(arena, traces, count);
    members = pair_in_order(arena, &job);
    return (struct collective_members){members.items, members.count};
}

static int compare_matches(const void *a, const void *b, const void *context)
{
    return COMPARE_VALUES(slice_start(context, ((const struct slice_list *)a)->items[0]),
                          slice_start(context, ((const struct slice_list *)b)->items[0]));
}

static const void *compute_collectives(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct collective_matches *result = ARENA_NEW(arena, struct collective_matches);
    if (trace->device_count < 2 || trace->facts.timing != TIMING_RECORDED) {
        return result;
    }
    struct arena *scratch = arena_create(arena);
    const struct matching matching = matcher_run(scratch, &trace, 1);
    const member_vector members = list_members(scratch, &matching);
    const size_t count = members.count ? VECTOR_LAST(&members).match + 1 : 0;
    slice_id *slices = ARENA_ARRAY(arena, slice_id, members.count);
    struct slice_list *matches = ARENA_ARRAY(arena, struct slice_list, count);
    for (size_t i = 0; i < members.count; i++) {
        struct slice_list *match = &matches[members.items[i].match];
        slices[i] = members.items[i].slice;
        match->items = match->count++ ? match->items : &slices[i];
    }
    sort_items(scratch, matches, count, sizeof(*matches), compare_matches, trace);
    arena_destroy(scratch);
    *result = (struct collective_matches){matches, count};
    return result;
}

const struct collective_matches *measure_collectives(const struct trace *trace)
{
    return memo_get(trace->measures, compute_collectives);
}
