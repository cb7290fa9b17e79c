#include "measure/ownership.h"

#include "base/job.h"
#include "base/map.h"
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

struct attribution {
    struct arena *arena;
    struct arena *scratch;
    const struct scope *scope;
    const struct ownership_rules *rules;
    struct ownership *result;
    struct host_self_times host;
    int64_t *launched_ns; /* by slice; NULL without devices */
    uint8_t *marks;
    struct map launchers; /* for each outermost borrowed member, the member that launched its replay */
    slice_id first_on_host;
    VECTOR(struct row_state) states;
};

static slice_id member_around(const struct attribution *attribution, slice_id slice)
{
    const slice_id around = host_member_around(attribution->scope->trace, attribution->host.enclosing, slice);
    return around == NO_INDEX && slice < attribution->first_on_host ? map_get(&attribution->launchers, slice) : around;
}

/* The slices in an order in which each comes after the member around it: the host's, then those of the devices. */
static slice_id outer_first(const struct attribution *attribution, slice_id position)
{
    const slice_id on_host = attribution->scope->trace->slice_count - attribution->first_on_host;
    return position < on_host ? attribution->first_on_host + position : position - on_host;
}

static slice_id first_on_host(const struct trace *trace)
{
    uint32_t track = 0;
    while (track < trace->track_count && trace->tracks[track].device != NO_INDEX) {
        track++;
    }
    return track < trace->track_count ? trace->tracks[track].first_slice : trace->slice_count;
}

static void note_launcher(struct attribution *attribution, slice_id borrowed, slice_id launcher)
{
    enum { MOST_NESTED = 64 };
    const struct trace *trace = attribution->scope->trace;
    for (uint32_t depth = 0; depth < MOST_NESTED; depth++) {
        const slice_id around = host_member_around(trace, attribution->host.enclosing, borrowed);
        if (around == NO_INDEX) {
            map_put(&attribution->launchers, borrowed, launcher);
            return;
        }
        borrowed = around;
    }
}

static slice_id owner_of(struct attribution *attribution, slice_id work)
{
    const struct trace *trace = attribution->scope->trace;
    const slice_id launch = slice_host_launch(trace, work);
    /* An op around a graph's launch does not own the kernels that it replays. */
    const bool goes_by_launch = attribution->rules->kinds != KIND_BIT(KIND_FRAMEWORK_OP) && launch != NO_INDEX;
    const slice_id launcher = goes_by_launch ? attribution->host.enclosing[launch] : NO_INDEX;
    const slice_id context = slice_context(trace, work);
    const slice_id owner = context == NO_INDEX ? NO_INDEX : attribution->host.enclosing[context];
    if (launcher != NO_INDEX && slice_is_borrowed(trace, owner)) {
        note_launcher(attribution, owner, launcher);
        return owner;
    }
    return launcher != NO_INDEX ? launcher : owner;
}

/* A borrowed member has no time of its own for a range or a term to test. */
static bool counts_by_itself(const struct attribution *attribution, slice_id member)
{
    return scope_has_properties(attribution->scope, member) && !slice_is_borrowed(attribution->scope->trace, member);
}

static void mark_members(struct attribution *attribution)
{
    const struct trace *trace = attribution->scope->trace;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const bool member = attribution->host.enclosing[slice] == slice;
        attribution->marks[slice] = member && counts_by_itself(attribution, slice) ? MARK_NEEDED : 0;
    }
}

/* Leaves each work's owner in row_of, until the owners have rows. */
static void find_owners(struct attribution *attribution)
{
    const struct scope *scope = attribution->scope;
    const struct trace *trace = scope->trace;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            const slice_id slice = work.items[index];
            const slice_id owner = owner_of(attribution, slice);
            const bool counts = scope_has_properties(scope, slice);
            attribution->result->row_of[slice] = counts ? owner : NO_INDEX;
            if (owner != NO_INDEX) {
                const bool whole = counts && scope_duration(scope, slice) == slice_duration(trace, slice);
                attribution->launched_ns[owner] += counts ? scope_timed_duration(scope, slice) : 0;
                attribution->marks[owner] |= (counts ? MARK_LAUNCHED | MARK_NEEDED : 0) | (whole ? 0 : MARK_CUT);
            }
        }
    }
}

static void pass_outward(struct attribution *attribution)
{
    for (slice_id position = attribution->scope->trace->slice_count; position-- > 0;) {
        job_check_every(position);
        const slice_id slice = outer_first(attribution, position);
        const slice_id parent = attribution->marks[slice] ? member_around(attribution, slice) : NO_INDEX;
        if (parent != NO_INDEX) {
            attribution->marks[parent] |= attribution->marks[slice];
            if (attribution->launched_ns) {
                attribution->launched_ns[parent] += attribution->launched_ns[slice];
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

static bool counts(const struct attribution *attribution, slice_id member)
{
    return attribution->marks[member] & MARK_LAUNCHED || counts_by_itself(attribution, member);
}

static void add_call(struct attribution *attribution, const struct owned_call *call, uint32_t row)
{
    const struct trace *trace = attribution->scope->trace;
    struct owned_time *time = &attribution->result->times.items[row];
    struct row_state *state = &attribution->states.items[row];
    const bool is_borrowed = slice_is_borrowed(trace, call->slice);
    const int64_t duration = is_borrowed ? 0 : scope_duration(attribution->scope, call->slice);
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
    time->borrowed_calls += is_borrowed;
    time->host_self_ns += attribution->host.self_ns[call->slice];
}

static void sum_member(struct attribution *attribution, slice_id slice)
{
    struct ownership *result = attribution->result;
    const slice_id parent = member_around(attribution, slice);
    if (parent == NO_INDEX && !slice_is_borrowed(attribution->scope->trace, slice)) {
        const bool in_whole = attribution->marks[slice] & MARK_NEEDED || scope_in_whole(attribution->scope, slice);
        result->host_whole_ns += in_whole ? scope_duration(attribution->scope, slice) : 0;
    }
    if (!(attribution->marks[slice] & MARK_NEEDED)) {
        return;
    }
    const struct owned_call call = {
        .slice = slice,
        .parent = parent,
        .parent_row = parent == NO_INDEX ? NO_INDEX : result->row_of[parent],
        .launched_ns = attribution->launched_ns ? attribution->launched_ns[slice] : 0,
        .whole = !(attribution->marks[slice] & MARK_CUT),
    };
    const uint32_t row = attribution->rules->row_of_call(attribution->rules->context, &call);
    result->row_of[slice] = row;
    time_of_row(attribution->arena, result, row);
    while (attribution->states.count <= row) {
        VECTOR_PUSH(attribution->scratch, &attribution->states, (struct row_state){0});
    }
    if (counts(attribution, slice)) {
        add_call(attribution, &call, row);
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

static void sum_work(struct attribution *attribution)
{
    const struct trace *trace = attribution->scope->trace;
    struct ownership *result = attribution->result;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct slice_list work = trace->devices[device].work;
        for (size_t index = 0; index < work.count; index++) {
            job_check_every(index);
            const slice_id slice = work.items[index];
            const slice_id owner = result->row_of[slice];
            if (owner != NO_INDEX) {
                add_own_work(&result->times.items[result->row_of[owner]], result, slice, result->row_of[owner]);
            } else if (scope_has_properties(attribution->scope, slice)) {
                const uint32_t row = attribution->rules->row_of_orphan(attribution->rules->context, slice);
                ownership_add_work(attribution->arena, result, slice, row);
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
    struct attribution attribution = {
        .arena = arena,
        .scratch = scratch,
        .scope = scope,
        .rules = rules,
        .result = ownership_create(arena, scope),
        .host = host_self_times_of(scratch, scope, rules->kinds | KINDS_BORROWED),
        .launched_ns = trace->device_count ? ARENA_ARRAY(scratch, int64_t, trace->slice_count) : NULL,
        .marks = ARENA_ARRAY(scratch, uint8_t, trace->slice_count),
        .launchers.arena = scratch,
        .first_on_host = first_on_host(trace),
    };
    mark_members(&attribution);
    find_owners(&attribution);
    pass_outward(&attribution);
    for (slice_id position = 0; position < trace->slice_count; position++) {
        job_check_every(position);
        const slice_id slice = outer_first(&attribution, position);
        if (attribution.host.enclosing[slice] == slice) {
            sum_member(&attribution, slice);
        }
    }
    sum_work(&attribution);
    arena_destroy(scratch);
    return attribution.result;
}
