#include "measure/collectives.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/vector.h"
#include "hlo/hlo.h"
#include "store/slice.h"

#include <inttypes.h>

enum { LARGEST_OFFSET = 64, FEWEST_TO_SHIFT = 3 };

/* One device's part in a collective. Calls with one key are the same sequence on every device. */
struct call {
    string_id key;
    uint32_t trace;
    uint32_t device;
    slice_id slice;
    int64_t end;
};

struct run {
    const struct call *calls;
    size_t count;
};

typedef VECTOR(struct call) call_vector;
typedef VECTOR(struct collective_member) member_vector;

/* Sends and receives pair two ranks, and not in the same order on each. */
static bool is_point_to_point(const char *operation)
{
    return strcasestr(operation, "send") || strcasestr(operation, "recv");
}

static void list_calls(struct arena *arena, const struct trace *trace, uint32_t index, struct strings *keys,
                       call_vector *calls)
{
    /* Nothing tells which devices form each group of an op that has several. */
    bool *has_unknown_groups = ARENA_ARRAY(arena, bool, trace->hlo_op_count);
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        has_unknown_groups[op] = trace_hlo_op_class(trace, op) == CLASS_COLLECTIVE &&
                                 hlo_text_splits_devices(trace_text(trace, trace->hlo_ops[op].text));
    }
    struct buffer key = {.arena = arena};
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t i = 0; i < work.count; i++) {
            job_check_every(i);
            const slice_id slice = work.items[i];
            const uint32_t op = slice_hlo_op(trace, slice);
            if (slice_class(trace, slice) != CLASS_COLLECTIVE || (op != NO_INDEX && has_unknown_groups[op])) {
                continue;
            }
            const struct detail *detail = slice_detail(trace, slice);
            const char *operation =
                trace_text(trace, detail->collective ? detail->collective : slice_name(trace, slice));
            const uint32_t step = trace->step_source == STEPS_RECORDED ? slice_step(trace, slice) : NO_INDEX;
            if (!is_point_to_point(operation)) {
                key.size = 0;
                buffer_format(&key, "%" PRId64 "\n%s\n%s", step == NO_INDEX ? UNKNOWN : trace->steps[step].number,
                              trace_text(trace, detail->group), operation);
                VECTOR_PUSH(arena, calls,
                            (struct call){strings_intern(keys, buffer_bytes(&key)), index, device, slice,
                                          slice_end(trace, slice)});
            }
        }
    }
}

static int compare_calls(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct call *)a)->key, ((const struct call *)b)->key);
}

/* Recordings start at different calls. A collective ends at once on all its devices, so the right
 * offset is the one at which the ends keep the steadiest distance. */
static size_t best_offset(struct run shortest, struct run other)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t offset = 0; offset <= min_size(other.count - shortest.count, LARGEST_OFFSET); offset++) {
        double unsteadiness = 0;
        for (size_t i = 1; i < shortest.count; i++) {
            unsteadiness += fabs((double)(other.calls[offset + i].end - other.calls[offset + i - 1].end) -
                                 (double)(shortest.calls[i].end - shortest.calls[i - 1].end));
        }
        best = unsteadiness < least ? offset : best;
        least = fmin(least, unsteadiness);
    }
    return best;
}

static void match_runs(struct arena *arena, struct run *runs, size_t count, member_vector *members)
{
    struct run shortest = runs[0];
    bool equal = true;
    for (size_t i = 1; i < count; i++) {
        equal = equal && runs[i].count == runs[0].count;
        shortest = runs[i].count < shortest.count ? runs[i] : shortest;
    }
    if (count < 2 || (!equal && shortest.count < FEWEST_TO_SHIFT)) {
        return;
    }
    for (size_t i = 0; !equal && i < count; i++) {
        runs[i].calls += best_offset(shortest, runs[i]);
    }
    for (size_t at = 0; at < shortest.count; at++) {
        const uint32_t match = members->count ? VECTOR_LAST(members).match + 1 : 0;
        for (size_t i = 0; i < count; i++) {
            VECTOR_PUSH(arena, members,
                        (struct collective_member){match, runs[i].calls[at].trace, runs[i].calls[at].slice});
        }
    }
}

struct collective_members collectives_match_across(struct arena *arena, const struct trace *const *traces, size_t count)
{
    struct arena *scratch = arena_create(arena);
    struct strings *keys = strings_create(scratch);
    call_vector calls = {0};
    for (uint32_t i = 0; i < count; i++) {
        list_calls(scratch, traces[i], i, keys, &calls);
    }
    sort_items(scratch, calls.items, calls.count, sizeof(struct call), compare_calls, NULL);

    member_vector members = {0};
    VECTOR(struct run) runs = {0};
    for (size_t i = 0; i < calls.count; i++) {
        const struct call *call = &calls.items[i];
        if (runs.count == 0 || call->trace != call[-1].trace || call->device != call[-1].device) {
            VECTOR_PUSH(scratch, &runs, (struct run){call, 0});
        }
        VECTOR_LAST(&runs).count++;
        if (i + 1 == calls.count || call[1].key != call->key) {
            match_runs(arena, runs.items, runs.count, &members);
            runs.count = 0;
        }
    }
    arena_destroy(scratch);
    return (struct collective_members){members.items, members.count};
}

static int compare_matches(const void *a, const void *b, const void *context)
{
    return COMPARE_VALUES(slice_start(context, ((const struct slice_list *)a)->items[0]),
                          slice_start(context, ((const struct slice_list *)b)->items[0]));
}

struct collective_matches collectives_match(struct arena *arena, const struct trace *trace)
{
    if (trace->device_count < 2) {
        return (struct collective_matches){0};
    }
    const struct collective_members members = collectives_match_across(arena, &trace, 1);
    const size_t count = members.count ? members.items[members.count - 1].match + 1 : 0;
    slice_id *slices = ARENA_ARRAY(arena, slice_id, members.count);
    struct slice_list *matches = ARENA_ARRAY(arena, struct slice_list, count);
    for (size_t i = 0; i < members.count; i++) {
        struct slice_list *match = &matches[members.items[i].match];
        slices[i] = members.items[i].slice;
        match->items = match->count++ ? match->items : &slices[i];
    }
    sort_items(arena, matches, count, sizeof(*matches), compare_matches, trace);
    return (struct collective_matches){matches, count};
}
