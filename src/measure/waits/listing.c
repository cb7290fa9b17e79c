/* Lists the device work, and the host calls that bear on it. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "base/sort.h"
#include "store/index.h"

/* Work */

static bool stands_for_its_ops(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_PROGRAM && !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED) &&
           slices_launched_by(trace, slice, slice + 1).count == 0 &&
           coverage_in(&trace->devices[slice_device(trace, slice)].busy, slice_range(trace, slice)) == 0;
}

static void list_stream(struct waits *waits, const struct track *track)
{
    const struct trace *trace = waits->trace;
    uint32_t previous = NO_INDEX;
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        job_check_every(slice);
        if (slice_is_work(trace, slice) ? slice_device(trace, slice) == NO_INDEX
                                        : track->device == NO_INDEX || !stands_for_its_ops(trace, slice)) {
            continue;
        }
        struct work work = {slice, NO_INDEX, NO_INDEX, previous, slice_range(trace, slice)};
        const int64_t busy_until = previous == NO_INDEX ? INT64_MIN : waits->works.items[previous].range.end;
        work.range.start = clamp_i64(busy_until, work.range.start, work.range.end);
        previous = work.range.end >= busy_until ? (uint32_t)waits->works.count : previous;
        VECTOR_PUSH(waits->arena, &waits->works, work);
    }
}

static void order_by_end(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    const size_t count = waits->works.count;
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    waits->first_of_rank = ARENA_ARRAY(waits->arena, uint32_t, trace->rank_count + 1);
    for (uint32_t index = 0; index < count; index++) {
        keys[index] = waits->works.items[index].range.end;
    }
    waits->works_by_end = sort_order(waits->arena, keys, count);
    for (uint32_t index = 0; index < count; index++) {
        keys[index] = slice_rank(trace, waits->works.items[index].slice);
        waits->first_of_rank[keys[index] + 1]++;
    }
    sort_indexes(scratch, waits->works_by_end, count, keys);
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        waits->first_of_rank[rank + 1] += waits->first_of_rank[rank];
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
                last = last == NO_INDEX || work->range.start > waits->works.items[last].range.start ? member : last;
            }
        }
        waits->last_arrivals[match] = last;
    }
}

void waits_list_work(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    for (uint32_t track = 0; track < trace->track_count; track++) {
        if (trace->tracks[track].device != NO_INDEX || trace->kind_counts[KIND_HLO_OP] > 0) {
            list_stream(waits, &trace->tracks[track]);
        }
    }
    waits->work_slice_count = waits->works.count ? VECTOR_LAST(&waits->works).slice + 1 : 0;
    waits->work_of_slice = ARENA_ARRAY(waits->arena, uint32_t, waits->work_slice_count);
    for (uint32_t slice = 0, index = 0; slice < waits->work_slice_count; slice++) {
        waits->work_of_slice[slice] = waits->works.items[index].slice == slice ? index++ : NO_INDEX;
    }
    order_by_end(waits, scratch);
    find_last_arrivals(waits);
}

size_t waits_ended_by(const struct waits *waits, uint32_t rank, int64_t time)
{
    size_t end = waits->first_of_rank[rank];
    BISECT(end, waits->first_of_rank[rank + 1], waits->works.items[waits->works_by_end[middle]].range.end <= time);
    return end;
}

/* Calls */

struct call_listing {
    struct waits *waits;
    const uint64_t *launches; /* a bit for each slice */
    uint8_t *roles;           /* for each name, as a runtime call and as another slice: one more than its role */
};

static enum call_role role_of(const struct call_listing *listing, slice_id slice)
{
    const struct trace *trace = listing->waits->trace;
    const bool of_runtime = slice_kind(trace, slice) == KIND_RUNTIME_CALL;
    if (!of_runtime && slice_activity(trace, slice) != ACTIVITY_SYNCHRONIZE) {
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
static void list_thread(const struct call_listing *listing, uint32_t thread)
{
    struct waits *waits = listing->waits;
    const struct trace *trace = waits->trace;
    const struct track *track = &trace->tracks[thread];
    uint32_t outer = NO_INDEX;
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        job_check_every(slice);
        const bool launches = listing->launches[slice / 64] >> (slice % 64) & 1;
        enum call_role role = role_of(listing, slice);
        if (!launches && role == CALL_OTHER) {
            continue;
        }
        struct call *around = outer == NO_INDEX ? NULL : &waits->calls.items[outer];
        const bool nested = around && slice_start(trace, slice) < around->range.end;
        if (nested && around->role == CALL_AWAITS_RESULT && call_role_only_waits(role) && role != CALL_AWAITS_RESULT) {
            around->role = CALL_OTHER;
        } else if (nested && call_role_only_waits(role)) {
            role = CALL_OTHER;
        }
        if (call_role_only_waits(role) || (!nested && role == CALL_COPIES_AND_WAITS)) {
            outer = (uint32_t)waits->calls.count;
        }
        waits->drives[thread] |= launches;
        VECTOR_PUSH(waits->arena, &waits->calls,
                    (struct call){slice, NO_INDEX, NO_INDEX, (uint8_t)role, .range = slice_range(trace, slice)});
    }
}

static void link_work_to_calls(struct waits *waits, const slice_id *launch_of)
{
    size_t hint = 0;
    for (uint32_t index = 0; index < waits->works.count; index++) {
        job_check_every(index);
        if (launch_of[index] != NO_INDEX) {
            size_t call = 0;
            BISECT_NEAR(call, waits->calls.count, hint, waits->calls.items[middle].slice < launch_of[index]);
            waits->works.items[index].call = (uint32_t)(hint = call);
        }
    }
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
    uint64_t *launches = ARENA_ARRAY(scratch, uint64_t, trace->slice_count / 64 + 1);
    slice_id *launch_of = ARENA_ARRAY(scratch, slice_id, waits->works.count);
    for (size_t index = 0; index < waits->works.count; index++) {
        const slice_id launch = slice_host_launch(trace, waits->works.items[index].slice);
        launch_of[index] = launch != NO_INDEX && slice_has_flag(trace, launch, SLICE_REPAIRED) ? NO_INDEX : launch;
        if (launch_of[index] != NO_INDEX) {
            launches[launch / 64] |= UINT64_C(1) << (launch % 64);
        }
    }
    const struct call_listing listing = {waits, launches,
                                         ARENA_ARRAY(scratch, uint8_t, 2 * (size_t)strings_count(trace->strings))};
    for (uint32_t track = 0; waits->works.count > 0 && track < trace->track_count; track++) {
        if (trace->tracks[track].device == NO_INDEX) {
            list_thread(&listing, track);
        }
    }
    link_work_to_calls(waits, launch_of);
    find_main_threads(waits);
}

void waits_order_calls(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    const size_t count = waits->calls.count;
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    waits->call_order = ARENA_ARRAY(waits->arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++) {
        waits->processes[process_of_slice(trace, waits->calls.items[index].slice)].end_call++;
        keys[index] = call_time(&waits->calls.items[index]);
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
        sort_indexes(scratch, waits->call_order + process->first_call, process->end_call - process->first_call, keys);
    }
}

size_t waits_first_call_from(const struct waits *waits, uint32_t process, int64_t time)
{
    size_t first = waits->processes[process].first_call;
    BISECT(first, waits->processes[process].end_call, call_time(&waits->calls.items[waits->call_order[middle]]) < time);
    return first;
}
