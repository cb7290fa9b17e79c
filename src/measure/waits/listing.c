/* Lists the device work, and the host calls that bear on it. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "store/index.h"

/* Work */

static bool stands_for_its_ops(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_PROGRAM && trace->tracks[slice_track(trace, slice)].device != NO_INDEX &&
           !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED) &&
           slices_launched_by(trace, slice, slice + 1).count == 0 &&
           coverage_in(&trace->devices[slice_device(trace, slice)].busy, slice_range(trace, slice)) == 0;
}

static size_t choose_work(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    const struct trace *trace = context;
    size_t count = 0;
    for (slice_id slice = begin; slice < end; slice++) {
        if (slice_is_work(trace, slice) ? slice_device(trace, slice) != NO_INDEX : stands_for_its_ops(trace, slice)) {
            chosen[count++] = slice;
        }
    }
    return count;
}

/* The slices of devices come first. */
static slice_id first_host_slice(const struct trace *trace)
{
    size_t track = 0;
    BISECT(track, trace->track_count, trace->tracks[middle].device != NO_INDEX);
    return track < trace->track_count ? trace->tracks[track].first_slice : trace->slice_count;
}

void waits_list_work(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    const slice_id end = trace->kind_counts[KIND_HLO_OP] > 0 ? trace->slice_count : first_host_slice(trace);
    const index_vector slices = parallel_choose(scratch, end, choose_work, trace);
    VECTOR_RESERVE(waits->arena, &waits->works, slices.count);
    waits->works.count = slices.count;
    waits->work_slice_count = slices.count ? VECTOR_LAST(&slices) + 1 : 0;
    waits->work_marks = ARENA_ARRAY(waits->arena, struct work_marks, waits->work_slice_count / 64 + 1);
    uint32_t previous = NO_INDEX;
    for (uint32_t index = 0, stream_end = 0; index < slices.count; index++) {
        job_check_every(index);
        const slice_id slice = slices.items[index];
        if (slice >= stream_end) {
            stream_end = slice_track_end(trace, slice);
            previous = NO_INDEX;
        }
        waits->works.items[index] = (struct work){slice, NO_INDEX, NO_INDEX, previous};
        if (previous == NO_INDEX || slice_end(trace, slice) >= slice_end(trace, slices.items[previous])) {
            previous = index;
        }
        struct work_marks *marks = &waits->work_marks[slice / 64];
        *marks = (struct work_marks){marks->bits | UINT64_C(1) << (slice % 64), marks->bits ? marks->before : index};
    }
}

static int compare_ends(const void *a, const void *b, const void *context)
{
    const struct waits *waits = context;
    return COMPARE_VALUES(work_end(waits, &waits->works.items[*(const uint32_t *)a]),
                          work_end(waits, &waits->works.items[*(const uint32_t *)b]));
}

static uint32_t rank_of_work(const struct waits *waits, uint32_t index)
{
    return waits->trace->rank_count > 1 ? slice_rank(waits->trace, waits->works.items[index].slice) : 0;
}

static void order_by_end(struct waits *waits, struct arena *scratch)
{
    const uint32_t rank_count = waits->trace->rank_count;
    uint32_t *firsts = waits->first_of_rank = ARENA_ARRAY(waits->arena, uint32_t, rank_count + 2);
    for (uint32_t index = 0; index < waits->works.count; index++) {
        firsts[rank_of_work(waits, index) + 2]++;
    }
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        firsts[rank + 2] += firsts[rank + 1];
    }
    waits->works_by_end = ARENA_ARRAY(waits->arena, uint32_t, waits->works.count);
    for (uint32_t index = 0; index < waits->works.count; index++) {
        waits->works_by_end[firsts[rank_of_work(waits, index) + 1]++] = index;
    }
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        parallel_sort(scratch, waits->works_by_end + firsts[rank], firsts[rank + 1] - firsts[rank], NULL, compare_ends,
                      waits);
    }
}

static void find_last_arrivals(struct waits *waits)
{
    waits->collectives = *measure_collectives(waits->trace);
    waits->last_arrivals = ARENA_ARRAY(waits->arena, uint32_t, waits->collectives.count);
    for (uint32_t match = 0; match < waits->collectives.count; match++) {
        const struct slice_list members = waits->collectives.items[match];
        uint32_t last = NO_INDEX;
        for (size_t index = 0; index < members.count; index++) {
            const uint32_t member = waits_work_of(waits, members.items[index]);
            if (member != NO_INDEX) {
                const struct work *work = &waits->works.items[member];
                map_put(&waits->match_of_work, member, match);
                last = last == NO_INDEX || work_start(waits, work) > work_start(waits, &waits->works.items[last])
                           ? member
                           : last;
            }
        }
        waits->last_arrivals[match] = last;
    }
}

void waits_order_work(struct waits *waits, struct arena *scratch)
{
    order_by_end(waits, scratch);
    find_last_arrivals(waits);
}

size_t waits_ended_by(const struct waits *waits, uint32_t rank, int64_t time)
{
    size_t end = waits->first_of_rank[rank];
    BISECT(end, waits->first_of_rank[rank + 1],
           work_end(waits, &waits->works.items[waits->works_by_end[middle]]) <= time);
    return end;
}

/* Calls */

struct call_listing {
    struct waits *waits;
    slice_id *launch_of; /* for each piece of work */
    uint64_t *launches;  /* a bit for each slice */
    slice_id first_host_slice;
    uint8_t *roles; /* for each name, as a runtime call and as another slice: one more than its role */
};

static bool launches_work(const struct call_listing *listing, slice_id slice)
{
    return listing->launches[slice / 64] >> (slice % 64) & 1;
}

static bool may_have_role(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_RUNTIME_CALL || slice_activity(trace, slice) == ACTIVITY_SYNCHRONIZE;
}

/* The stretch is counted from the first slice of the host. */
static size_t choose_calls(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    const struct call_listing *listing = context;
    const struct trace *trace = listing->waits->trace;
    size_t count = 0;
    for (slice_id slice = listing->first_host_slice + begin; slice < listing->first_host_slice + end; slice++) {
        if (launches_work(listing, slice) || may_have_role(trace, slice)) {
            chosen[count++] = slice;
        }
    }
    return count;
}

static enum call_role role_of(const struct call_listing *listing, slice_id slice)
{
    const struct trace *trace = listing->waits->trace;
    const bool of_runtime = slice_kind(trace, slice) == KIND_RUNTIME_CALL;
    if (!may_have_role(trace, slice)) {
        return CALL_OTHER;
    }
    uint8_t *known = &listing->roles[2 * (size_t)slice_name(trace, slice) + of_runtime];
    if (!*known) {
        const char *name = trace_text(trace, slice_name(trace, slice));
        *known = (uint8_t)(1 + (of_runtime                  ? names_runtime_call_role(name)
                                : names_awaits_result(name) ? CALL_AWAITS_RESULT
                                                            : CALL_OTHER));
    }
    return slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED) ? CALL_OTHER : (enum call_role)(*known - 1);
}

/* Of nested calls that wait, the outermost does the waiting. A framework's function leaves it to the runtime. */
static void list_threads(const struct call_listing *listing, const index_vector *slices)
{
    struct waits *waits = listing->waits;
    const struct trace *trace = waits->trace;
    uint32_t outer = NO_INDEX;
    for (uint32_t index = 0, thread = 0, thread_end = 0; index < slices->count; index++) {
        job_check_every(index);
        const slice_id slice = slices->items[index];
        if (slice >= thread_end) {
            thread = slice_track(trace, slice);
            thread_end = slice_track_end(trace, slice);
            outer = NO_INDEX;
        }
        const bool launches = launches_work(listing, slice);
        enum call_role role = role_of(listing, slice);
        if (!launches && role == CALL_OTHER) {
            continue;
        }
        struct call *around = outer == NO_INDEX ? NULL : &waits->calls.items[outer];
        const bool nested = around && slice_start(trace, slice) < slice_end(trace, around->slice);
        if (nested && around->role == CALL_AWAITS_RESULT && call_role_only_waits(role) && role != CALL_AWAITS_RESULT) {
            around->role = CALL_OTHER;
        } else if (nested && call_role_only_waits(role)) {
            role = CALL_OTHER;
        }
        if (call_role_only_waits(role) || (!nested && role == CALL_COPIES_AND_WAITS)) {
            outer = (uint32_t)waits->calls.count;
        }
        waits->drives[thread] |= launches;
        VECTOR_PUSH(waits->arena, &waits->calls, (struct call){slice, NO_INDEX, NO_INDEX, (uint8_t)role});
    }
}

static void find_launches(void *context, size_t begin, size_t end)
{
    const struct call_listing *listing = context;
    const struct trace *trace = listing->waits->trace;
    for (size_t index = begin; index < end; index++) {
        const slice_id launch = slice_host_launch(trace, listing->waits->works.items[index].slice);
        listing->launch_of[index] =
            launch != NO_INDEX && slice_has_flag(trace, launch, SLICE_REPAIRED) ? NO_INDEX : launch;
    }
}

static void find_calls_of_work(void *context, size_t begin, size_t end)
{
    const struct call_listing *listing = context;
    const struct waits *waits = listing->waits;
    for (size_t index = begin, hint = 0; index < end; index++) {
        const slice_id launch = listing->launch_of[index];
        if (launch != NO_INDEX) {
            size_t call = 0;
            BISECT_NEAR(call, waits->calls.count, hint, waits->calls.items[middle].slice < launch);
            waits->works.items[index].call = (uint32_t)(hint = call);
        }
    }
}

static void link_calls_to_work(struct waits *waits)
{
    for (uint32_t index = (uint32_t)waits->works.count; index-- > 0;) {
        struct work *work = &waits->works.items[index];
        if (work->call != NO_INDEX) {
            work->next_of_call = waits->calls.items[work->call].first_work;
            waits->calls.items[work->call].first_work = index;
        }
    }
}

/* A runtime's own threads have neither ops nor the program's ranges. */
static bool runs_the_program(const struct trace *trace, const struct track *track)
{
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        const enum slice_kind kind = slice_kind(trace, slice);
        if (kind == KIND_FRAMEWORK_OP || kind == KIND_FUNCTION || kind == KIND_ANNOTATION) {
            return true;
        }
    }
    return false;
}

/* Readers put the program's own thread first. Without any launch, the thread that shows the most stands for it. */
static uint32_t main_thread_of(const struct waits *waits, const struct group *group)
{
    const struct trace *trace = waits->trace;
    uint32_t first = NO_INDEX;
    uint32_t fullest = NO_INDEX;
    bool launches = false;
    for (uint32_t thread = group->first_track; thread < group->first_track + group->track_count; thread++) {
        const struct track *track = &trace->tracks[thread];
        if (waits->drives[thread] && runs_the_program(trace, track)) {
            return thread;
        }
        launches |= waits->drives[thread];
        if (track->slice_count > 1 || !slice_has_flag(trace, track->first_slice, SLICE_BOOKKEEPING)) {
            first = first == NO_INDEX ? thread : first;
            fullest = fullest == NO_INDEX || track->slice_count > trace->tracks[fullest].slice_count ? thread : fullest;
        }
    }
    return launches ? first : fullest;
}

static void find_main_threads(struct waits *waits)
{
    const struct trace *trace = waits->trace;
    for (uint32_t index = 0; index < trace->group_count; index++) {
        const struct group *group = &trace->groups[index];
        waits->processes[index].main_thread = group->device == NO_INDEX ? main_thread_of(waits, group) : NO_INDEX;
    }
    for (uint32_t step = 0; step < trace->step_count; step++) {
        const slice_id marker = trace->steps[step].marker;
        if (marker != NO_INDEX && trace->tracks[slice_track(trace, marker)].device == NO_INDEX) {
            waits->processes[process_of_slice(trace, marker)].main_thread = slice_track(trace, marker);
            waits->drives[slice_track(trace, marker)] = true;
        }
    }
    for (uint32_t index = 0; index < trace->group_count; index++) {
        if (waits->processes[index].main_thread != NO_INDEX) {
            waits->drives[waits->processes[index].main_thread] = true;
        }
    }
}

void waits_list_calls(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    struct call_listing listing = {waits, ARENA_ARRAY(scratch, slice_id, waits->works.count),
                                   ARENA_ARRAY(scratch, uint64_t, trace->slice_count / 64 + 1), first_host_slice(trace),
                                   ARENA_ARRAY(scratch, uint8_t, 2 * (size_t)strings_count(trace->strings))};
    parallel_run_stretches(waits->works.count, STRETCH_ITEMS, find_launches, &listing);
    for (size_t index = 0; index < waits->works.count; index++) {
        const slice_id launch = listing.launch_of[index];
        if (launch != NO_INDEX) {
            listing.launches[launch / 64] |= UINT64_C(1) << (launch % 64);
        }
    }
    if (waits->works.count > 0) {
        const index_vector slices =
            parallel_choose(scratch, trace->slice_count - listing.first_host_slice, choose_calls, &listing);
        list_threads(&listing, &slices);
    }
    parallel_run_stretches(waits->works.count, STRETCH_ITEMS, find_calls_of_work, &listing);
    link_calls_to_work(waits);
    find_main_threads(waits);
}

static int compare_calls(const void *a, const void *b, const void *context)
{
    const struct waits *waits = context;
    return COMPARE_VALUES(call_time(waits, &waits->calls.items[*(const uint32_t *)a]),
                          call_time(waits, &waits->calls.items[*(const uint32_t *)b]));
}

void waits_order_calls(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    const size_t count = waits->calls.count;
    waits->call_order = ARENA_ARRAY(waits->arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++) {
        waits->processes[process_of_slice(trace, waits->calls.items[index].slice)].end_call++;
    }
    for (uint32_t index = 0, first = 0; index < trace->group_count; index++) {
        struct process *process = &waits->processes[index];
        process->first_call = first;
        first += process->end_call;
        process->end_call = process->first_call;
    }
    /* Sleeps were listed last, and come before the call that follows them at once. */
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t index = 0; index < count; index++) {
            const struct call *call = &waits->calls.items[index];
            if ((call->role == CALL_AWAITS_RESULT) == (pass == 0)) {
                waits->call_order[waits->processes[process_of_slice(trace, call->slice)].end_call++] = index;
            }
        }
    }
    for (uint32_t index = 0; index < trace->group_count; index++) {
        const struct process *process = &waits->processes[index];
        parallel_sort(scratch, waits->call_order + process->first_call, process->end_call - process->first_call, NULL,
                      compare_calls, waits);
    }
}

size_t waits_first_call_from(const struct waits *waits, uint32_t process, int64_t time)
{
    size_t first = waits->processes[process].first_call;
    BISECT(first, waits->processes[process].end_call,
           call_time(waits, &waits->calls.items[waits->call_order[middle]]) < time);
    return first;
}
