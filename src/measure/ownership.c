#include "measure/ownership.h"

#include "base/job.h"
#include "measure/durations.h"

enum mark {
    MARK_LAUNCHED = 1, /* the scope has some of the work under it */
    MARK_CUT = 2,      /* and lacks some */
    MARK_NEEDED = 4,   /* it counts, or a member inside it does */
};

/* What a row has seen so far. */
struct row_state {
    slice_id outermost; /* its latest call that is inside no other of its calls */
    int64_t longest_ns;
    bool longest_launched;
};

struct summing {
    struct arena *arena;
    struct arena *scratch;
    const struct scope *scope;
    const struct ownership_rules *rules;
    struct ownership *result;
    struct host_self_times host;
    int64_t *launched_ns; /* by slice; NULL without devices */
    uint8_t *marks;
    VECTOR(struct row_state) states;
};

static slice_id member_around(const struct summing *summing, slice_id slice)
{
    return host_member_around(summing->scope->trace, summing->host.enclosing, slice);
}

static slice_id owner_of(const struct summing *summing, slice_id work)
{
    const struct trace *trace = summing->scope->trace;
    const slice_id launch = slice_host_launch(trace, work);
    /* An op around a graph's launch does not own the kernels that it replays. */
    if (summing->rules->kinds != KIND_BIT(KIND_FRAMEWORK_OP) && launch != NO_INDEX &&
        summing->host.enclosing[launch] != NO_INDEX) {
        return summing->host.enclosing[launch];
    }
    const slice_id owner = slice_owner(trace, work);
    return owner == NO_INDEX ? NO_INDEX : summing->host.enclosing[owner];
}

static void mark_members(struct summing *summing)
{
    const struct trace *trace = summing->scope->trace;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const bool member = summing->host.enclosing[slice] == slice;
        summing->marks[slice] = member && scope_has_properties(summing->scope, slice) ? MARK_NEEDED : 0;
    }
}

/* Leaves each work's owner in row_of, until the owners have rows. */
static void find_owners(struct summing *summing)
{
    const struct scope *scope = summing->scope;
    const struct trace *trace = scope->trace;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            const slice_id slice = work.items[index];
            const slice_id owner = owner_of(summing, slice);
            const bool counts = scope_has_properties(scope, slice);
            summing->result->row_of[slice] = counts ? owner : NO_INDEX;
            if (owner != NO_INDEX) {
                const bool whole = counts && scope_duration(scope, slice) == slice_duration(trace, slice);
                summing->launched_ns[owner] += counts ? scope_timed_duration(scope, slice) : 0;
                summing->marks[owner] |= (counts ? MARK_LAUNCHED | MARK_NEEDED : 0) | (whole ? 0 : MARK_CUT);
            }
        }
    }
}

static void pass_outward(struct summing *summing)
{
    for (slice_id slice = summing->scope->trace->slice_count; slice-- > 0;) {
        job_check_every(slice);
        const slice_id parent = summing->marks[slice] ? member_around(summing, slice) : NO_INDEX;
        if (parent != NO_INDEX) {
            summing->marks[parent] |= summing->marks[slice];
            if (summing->launched_ns) {
                summing->launched_ns[parent] += summing->launched_ns[slice];
            }
        }
    }
}

static struct owned_time *time_of_row(struct arena *arena, struct ownership *ownership, uint32_t row)
{
    while (ownership->times.count <= row) {
        VECTOR_PUSH(arena, &ownership->times, (struct owned_time){.longest = NO_INDEX});
    }
    return &ownership->times.items[row];
}

static bool counts(const struct summing *summing, slice_id member)
{
    return summing->marks[member] & MARK_LAUNCHED || scope_has_properties(summing->scope, member);
}

static void add_call(struct summing *summing, const struct owned_call *call, uint32_t row)
{
    const struct trace *trace = summing->scope->trace;
    struct owned_time *time = &summing->result->times.items[row];
    struct row_state *state = &summing->states.items[row];
    const int64_t duration = scope_duration(summing->scope, call->slice);
    const bool recursive = time->calls > 0 && call->parent != NO_INDEX &&
                           slice_track(trace, state->outermost) == slice_track(trace, call->slice) &&
                           slice_start(trace, call->slice) < slice_end(trace, state->outermost) &&
                           slice_end(trace, call->slice) <= slice_end(trace, state->outermost);
    if (!recursive) {
        state->outermost = call->slice;
        time->host_total_ns += duration;
        time->device_total_ns += call->launched_ns;
    }
    const bool launched = call->launched_ns > 0;
    const int64_t length = launched ? call->launched_ns : duration;
    if (time->calls == 0 || launched > state->longest_launched ||
        (launched == state->longest_launched && length > state->longest_ns)) {
        time->longest = call->slice;
        state->longest_ns = length;
        state->longest_launched = launched;
    }
    time->calls++;
    time->host_self_ns += summing->host.self_ns[call->slice];
}

static void sum_member(struct summing *summing, slice_id slice)
{
    struct ownership *result = summing->result;
    const slice_id parent = member_around(summing, slice);
    if (parent == NO_INDEX) {
        const bool in_whole = summing->marks[slice] & MARK_NEEDED || scope_in_whole(summing->scope, slice);
        result->host_whole_ns += in_whole ? scope_duration(summing->scope, slice) : 0;
    }
    if (!(summing->marks[slice] & MARK_NEEDED)) {
        return;
    }
    const struct owned_call call = {
        .slice = slice,
        .parent = parent,
        .parent_row = parent == NO_INDEX ? NO_INDEX : result->row_of[parent],
        .launched_ns = summing->launched_ns ? summing->launched_ns[slice] : 0,
        .whole = !(summing->marks[slice] & MARK_CUT),
    };
    const uint32_t row = summing->rules->row_of_call(summing->rules->context, &call);
    result->row_of[slice] = row;
    time_of_row(summing->arena, result, row);
    while (summing->states.count <= row) {
        VECTOR_PUSH(summing->scratch, &summing->states, (struct row_state){0});
    }
    if (counts(summing, slice)) {
        add_call(summing, &call, row);
    }
}

static void add_own_work(struct owned_time *time, struct ownership *ownership, slice_id work, uint32_t row)
{
    ownership->row_of[work] = row;
    time->device_self_ns += scope_timed_duration(ownership->scope, work);
    time->launches++;
}

void ownership_add_work(struct arena *arena, struct ownership *ownership, slice_id work, uint32_t row)
{
    const struct scope *scope = ownership->scope;
    struct owned_time *time = time_of_row(arena, ownership, row);
    add_own_work(time, ownership, work, row);
    time->device_total_ns += scope_timed_duration(scope, work);
    if (time->calls == 0 &&
        (time->longest == NO_INDEX || scope_duration(scope, work) > scope_duration(scope, time->longest))) {
        time->longest = work;
    }
}

static void sum_work(struct summing *summing)
{
    const struct trace *trace = summing->scope->trace;
    struct ownership *result = summing->result;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            const slice_id slice = work.items[index];
            const slice_id owner = result->row_of[slice];
            if (owner != NO_INDEX) {
                add_own_work(&result->times.items[result->row_of[owner]], result, slice, result->row_of[owner]);
            } else if (scope_has_properties(summing->scope, slice)) {
                const uint32_t row = summing->rules->row_of_orphan(summing->rules->context, slice);
                ownership_add_work(summing->arena, result, slice, row);
            }
        }
    }
}

struct ownership *ownership_create(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct ownership *ownership = ARENA_NEW(arena, struct ownership);
    ownership->scope = scope;
    ownership->row_of = arena_resize(arena, NULL, trace->slice_count + 1, sizeof(uint32_t));
    memset(ownership->row_of, UINT8_MAX, trace->slice_count * sizeof(uint32_t));
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            const slice_id slice = work.items[index];
            ownership->device_whole_ns += scope_in_whole(scope, slice) ? scope_timed_duration(scope, slice) : 0;
        }
    }
    return ownership;
}

struct ownership *ownership_sum(struct arena *arena, const struct scope *scope, const struct ownership_rules *rules)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct summing summing = {
        .arena = arena,
        .scratch = scratch,
        .scope = scope,
        .rules = rules,
        .result = ownership_create(arena, scope),
        .host = host_self_times_of(scratch, scope, rules->kinds),
        .launched_ns = trace->device_count ? ARENA_ARRAY(scratch, int64_t, trace->slice_count) : NULL,
        .marks = ARENA_ARRAY(scratch, uint8_t, trace->slice_count),
    };
    mark_members(&summing);
    find_owners(&summing);
    pass_outward(&summing);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (summing.host.enclosing[slice] == slice) {
            sum_member(&summing, slice);
        }
    }
    sum_work(&summing);
    arena_destroy(scratch);
    return summing.result;
}
