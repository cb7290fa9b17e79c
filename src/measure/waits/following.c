/* Follows each process's calls in order, and infers which work they make the host or a stream wait for. This also
 * gives the waits that cost nothing this time, which a replay needs. */
#include "measure/waits/model.h"

#include "base/job.h"
#include "base/sort.h"

enum {
    RECENT_STREAMS = 32,
    RECENT_RECORDS = 8,
    MOST_PENDING = 64,
    LONGEST_SEARCH = 64, /* through the work that ended before a call returned */
};

struct stream_state {
    uint32_t track;
    uint32_t first_work; /* of those that the process launched there */
    uint32_t latest_work;
};

struct thread_state {
    uint32_t latest_work;  /* or NO_INDEX */
    int64_t record_ns;     /* when it last recorded an event; or UNKNOWN */
    int64_t awaited_ns;    /* its next launch waits for what other streams were given before this; or UNKNOWN */
    bool meets_full_queue; /* at its last launch */
};

/* A recorded wait of a stream that has not been given work since. */
struct pending_wait {
    int64_t stream;
    int64_t since_ns;
    uint32_t work;
};

struct follower {
    struct waits *waits;
    struct thread_state *threads; /* for each track */
    uint32_t process;
    struct stream_state streams[RECENT_STREAMS]; /* the one used last comes first */
    uint32_t stream_count;
    uint32_t records[RECENT_RECORDS]; /* the work before each of the last events that were recorded, as a ring */
    uint32_t record_count;
    struct pending_wait pending[MOST_PENDING]; /* the oldest first */
    uint32_t pending_count;
};

static struct work *work_at(const struct follower *follower, uint32_t index)
{
    return &follower->waits->works.items[index];
}

static int64_t start_of(const struct follower *follower, uint32_t work)
{
    return work_start(follower->waits, work_at(follower, work));
}

static int64_t end_of(const struct follower *follower, uint32_t work)
{
    return work_end(follower->waits, work_at(follower, work));
}

static struct time_range range_of(const struct follower *follower, const struct call *call)
{
    return call_range(follower->waits, call);
}

static uint32_t stream_of(const struct follower *follower, uint32_t work)
{
    return slice_track(follower->waits->trace, work_at(follower, work)->slice);
}

static void note_launched(struct follower *follower, uint32_t work)
{
    struct stream_state state = {stream_of(follower, work), work, work};
    uint32_t place = 0;
    while (place < follower->stream_count && follower->streams[place].track != state.track) {
        place++;
    }
    if (place < follower->stream_count) {
        const struct stream_state *known = &follower->streams[place];
        state.first_work = known->first_work;
        state.latest_work = end_of(follower, known->latest_work) > end_of(follower, work) ? known->latest_work : work;
    } else if (place < RECENT_STREAMS) {
        follower->stream_count++;
    } else {
        place--;
    }
    memmove(&follower->streams[1], &follower->streams[0], place * sizeof(state));
    follower->streams[0] = state;
}

/* NO_INDEX when there is none. */
static uint32_t launched_before(const struct follower *follower, const struct stream_state *stream, int64_t time)
{
    if (work_launch_time(follower->waits, work_at(follower, stream->latest_work)) < time) {
        return stream->latest_work;
    }
    size_t end = stream->first_work;
    BISECT(end, stream->latest_work, work_launch_time(follower->waits, work_at(follower, (uint32_t)middle)) < time);
    return end > stream->first_work ? (uint32_t)end - 1 : NO_INDEX;
}

static int64_t stream_number(const struct follower *follower, uint32_t track)
{
    return follower->waits->trace->tracks[track].order;
}

/* The work that a recorded wait is for. A stream passes on what it is itself waiting for. */
static uint32_t list_awaited(const struct follower *follower, const struct recorded_wait *wait,
                             uint32_t awaited[RECENT_STREAMS + MOST_PENDING])
{
    const int64_t time = slice_start(follower->waits->trace, wait->record == NO_INDEX ? wait->call : wait->record);
    uint32_t count = 0;
    for (uint32_t place = 0; place < follower->stream_count; place++) {
        const struct stream_state *stream = &follower->streams[place];
        if (wait->awaited_stream == UNKNOWN || wait->awaited_stream == stream_number(follower, stream->track)) {
            awaited[count] = launched_before(follower, stream, time + 1);
            count += awaited[count] != NO_INDEX;
        }
    }
    for (uint32_t place = 0; place < follower->pending_count; place++) {
        if (follower->pending[place].stream == wait->awaited_stream && follower->pending[place].since_ns <= time) {
            awaited[count++] = follower->pending[place].work;
        }
    }
    return count;
}

/* Of a stream's waits for one other stream, only the latest matters. */
static void add_pending(struct follower *follower, struct pending_wait wait)
{
    for (uint32_t place = 0; place < follower->pending_count; place++) {
        struct pending_wait *known = &follower->pending[place];
        if (known->stream == wait.stream && stream_of(follower, known->work) == stream_of(follower, wait.work)) {
            *known = wait.work > known->work ? wait : *known;
            return;
        }
    }
    if (follower->pending_count == MOST_PENDING) {
        memmove(follower->pending, follower->pending + 1, --follower->pending_count * sizeof(wait));
    }
    follower->pending[follower->pending_count++] = wait;
}

static struct need *add_event_wait(struct waits *waits, uint32_t waiter, uint32_t awaited)
{
    uint32_t first_need = map_get(&waits->first_need_of_work, waiter);
    struct need *need = waits_add_need(waits, &first_need, awaited, WAIT_EVENT);
    map_put(&waits->first_need_of_work, waiter, first_need);
    return need;
}

static void take_pending(struct follower *follower, uint32_t work)
{
    uint32_t kept = 0;
    for (uint32_t place = 0; place < follower->pending_count; place++) {
        const struct pending_wait wait = follower->pending[place];
        if (wait.stream != stream_number(follower, stream_of(follower, work))) {
            follower->pending[kept++] = wait;
        } else if (stream_of(follower, wait.work) != stream_of(follower, work)) {
            add_event_wait(follower->waits, work, wait.work)->recorded = true;
        }
    }
    follower->pending_count = kept;
}

static uint32_t first_to_start(const struct follower *follower, const struct call *call)
{
    uint32_t first = call->first_work;
    for (uint32_t work = first; work != NO_INDEX; work = work_at(follower, work)->next_of_call) {
        first = start_of(follower, work) < start_of(follower, first) ? work : first;
    }
    return first;
}

static void wait_for_other_streams(const struct follower *follower, uint32_t waiter, int64_t awaited_ns)
{
    const struct work *work = work_at(follower, waiter);
    for (uint32_t place = 0; place < follower->stream_count; place++) {
        const struct stream_state *stream = &follower->streams[place];
        const uint32_t awaited =
            stream->track == stream_of(follower, waiter) ? NO_INDEX : launched_before(follower, stream, awaited_ns);
        if (awaited != NO_INDEX && end_of(follower, awaited) <= work_start(follower->waits, work)) {
            add_event_wait(follower->waits, waiter, awaited);
        }
    }
}

/* A call cannot have waited for work that ended after it returned, unless the clocks differ. */
static bool cover(const struct follower *follower, struct call *call, uint32_t work, bool certain)
{
    const int64_t error_ns = certain ? min_i64(CLOCK_ERROR_NS, range_length(range_of(follower, call)) / 2) : 0;
    if (work == NO_INDEX || end_of(follower, work) - error_ns > range_of(follower, call).end) {
        return false;
    }
    waits_add_need(follower->waits, &call->first_need, work, WAIT_SYNC);
    return true;
}

static void cover_all_streams(const struct follower *follower, struct call *call, int64_t ended_after)
{
    for (uint32_t place = 0; place < follower->stream_count; place++) {
        if (end_of(follower, follower->streams[place].latest_work) > ended_after) {
            cover(follower, call, follower->streams[place].latest_work, call->role == CALL_SYNCS_DEVICE);
        }
    }
}

static void cover_latest_event(const struct follower *follower, struct call *call, uint32_t latest_work)
{
    for (uint32_t back = 1; back <= RECENT_RECORDS && back <= follower->record_count; back++) {
        if (cover(follower, call, follower->records[(follower->record_count - back) % RECENT_RECORDS], back == 1)) {
            return;
        }
    }
    if (follower->record_count == 0) {
        cover(follower, call, latest_work, true);
    }
}

/* The work of its process that ended last inside a call, if the call returned soon after; else NO_INDEX. */
static uint32_t ended_just_before(const struct follower *follower, const struct call *call)
{
    const struct waits *waits = follower->waits;
    const uint32_t rank = waits->trace->groups[follower->process].rank;
    const size_t end = waits_ended_by(waits, rank, range_of(follower, call).end);
    for (size_t position = end; position-- > waits->first_of_rank[rank] && end - position <= LONGEST_SEARCH;) {
        const struct work *work = work_at(follower, waits->works_by_end[position]);
        if (!ends_promptly_after(range_of(follower, call), work_end(follower->waits, work))) {
            break;
        }
        if (work->call == NO_INDEX ||
            (process_of_slice(waits->trace, waits->calls.items[work->call].slice) == follower->process &&
             work_launch_time(waits, work) < call_time(waits, call))) {
            return waits->works_by_end[position];
        }
    }
    return NO_INDEX;
}

/* Where the work that a call is known to cover does not explain its length, it waited for something else. */
static void cover_what_explains_it(const struct follower *follower, struct call *call, enum wait_kind kind)
{
    const int64_t explained_until = call_free_time(follower->waits, call);
    if (range_of(follower, call).end - explained_until <= TURNAROUND_NS ||
        (explained_until > range_of(follower, call).start &&
         ends_promptly_after(range_of(follower, call), explained_until))) {
        return;
    }
    const uint32_t work = ended_just_before(follower, call);
    if (work != NO_INDEX) {
        waits_add_need(follower->waits, &call->first_need, work, kind);
    }
}

/* A copy that uses pageable memory blocks whatever its call is named. One to the device returns once its last part
 * is on the way. A launch may return only when its work has ended, on a CPU or where launches are made to block. */
static void cover_own_work(const struct follower *follower, struct call *call)
{
    const struct trace *trace = follower->waits->trace;
    const bool of_runtime = slice_kind(trace, call->slice) == KIND_RUNTIME_CALL;
    const uint32_t last = call_last_work(follower->waits, call);
    const struct work *work = work_at(follower, last);
    const struct time_range own = range_of(follower, call);
    const struct time_range run = work_range(follower->waits, work);
    const bool is_long = range_length(own) > TURNAROUND_NS;
    const bool returns_near_end = run.start < own.end && run.end - own.end <= range_length(own) / 2;
    if (!is_long && !returns_near_end) {
        return;
    }
    const bool blocks =
        call->role == CALL_COPIES_AND_WAITS || slice_detail(trace, work->slice)->known & DETAIL_PAGEABLE;
    const bool may_run_it = range_length(run) > range_length(own) / 2 ||
                            (of_runtime ? slice_activity(trace, call->slice) == ACTIVITY_COPY
                                        : trace->devices[slice_device(trace, work->slice)].kind == DEVICE_CPU);
    if ((blocks && returns_near_end) || (may_run_it && is_long && ends_promptly_after(own, run.end))) {
        waits_add_need(follower->waits, &call->first_need, last, WAIT_SYNC);
    } else if (blocks && is_long && work->previous != NO_INDEX &&
               ends_promptly_after(own, end_of(follower, work->previous))) {
        waits_add_need(follower->waits, &call->first_need, work->previous, WAIT_SYNC);
    }
}

static void follow_launch(struct follower *follower, struct call *call, struct thread_state *thread)
{
    if (thread->awaited_ns != UNKNOWN) {
        wait_for_other_streams(follower, first_to_start(follower, call), thread->awaited_ns);
        thread->awaited_ns = UNKNOWN;
    }
    cover_own_work(follower, call);
    for (uint32_t work = call->first_work; work != NO_INDEX; work = work_at(follower, work)->next_of_call) {
        take_pending(follower, work);
        note_launched(follower, work);
        const bool is_last =
            work == call->first_work || end_of(follower, work) >= end_of(follower, thread->latest_work);
        thread->latest_work = is_last ? work : thread->latest_work;
    }
    thread->meets_full_queue = call->meets_full_queue;
}

static void follow_recorded_wait(struct follower *follower, struct call *call, const struct recorded_wait *wait)
{
    uint32_t awaited[RECENT_STREAMS + MOST_PENDING];
    const uint32_t count = list_awaited(follower, wait, awaited);
    for (uint32_t index = 0; index < count; index++) {
        if (wait->stream != UNKNOWN) {
            add_pending(follower, (struct pending_wait){wait->stream, range_of(follower, call).start, awaited[index]});
        } else if (cover(follower, call, awaited[index], true)) {
            VECTOR_LAST(&follower->waits->needs).recorded = true;
        }
    }
}

static void follow_wait(struct follower *follower, struct call *call, uint32_t latest_work)
{
    const struct recorded_wait *recorded = slice_recorded_wait(follower->waits->trace, call->slice);
    call->sets_up = follower->stream_count == 0;
    if (recorded && recorded->stream == UNKNOWN) {
        follow_recorded_wait(follower, call, recorded);
        /* The default stream stands for all the others, unless they were made not to block it. */
        if (call->first_need == NO_INDEX) {
            cover_all_streams(follower, call, range_of(follower, call).start + TURNAROUND_NS);
        }
    } else if (call->role == CALL_SYNCS_DEVICE || call->role == CALL_AWAITS_RESULT) {
        cover_all_streams(follower, call, INT64_MIN);
    } else if (call->role == CALL_SYNCS_EVENT) {
        cover_latest_event(follower, call, latest_work);
    } else {
        cover(follower, call, latest_work, true);
    }
    cover_what_explains_it(follower, call, WAIT_SYNC);
}

static void follow_call(struct follower *follower, struct call *call)
{
    const struct trace *trace = follower->waits->trace;
    struct thread_state *thread = &follower->threads[slice_track(trace, call->slice)];
    /* Threads that take turns, as forward and backward do, share their stream. */
    const uint32_t latest_work =
        follower->stream_count == 0 ? NO_INDEX
        : thread->latest_work == NO_INDEX || follower->streams[0].track == stream_of(follower, thread->latest_work)
            ? follower->streams[0].latest_work
            : thread->latest_work;
    if (call->first_work != NO_INDEX) {
        follow_launch(follower, call, thread);
    } else if (call_role_only_waits(call->role)) {
        follow_wait(follower, call, latest_work);
    } else if (call->role == CALL_FREES || call->role == CALL_COPIES_AND_WAITS) {
        cover_all_streams(follower, call, range_of(follower, call).start + TURNAROUND_NS);
    } else if (thread->meets_full_queue) {
        cover_what_explains_it(follower, call, WAIT_QUEUE);
    }
    if (call->role == CALL_RECORDS_EVENT) {
        thread->record_ns = range_of(follower, call).start;
        follower->records[follower->record_count++ % RECENT_RECORDS] = latest_work;
    } else if (call->role == CALL_MAKES_STREAM_WAIT) {
        const struct recorded_wait *recorded = slice_recorded_wait(trace, call->slice);
        if (recorded && recorded->stream != UNKNOWN) {
            follow_recorded_wait(follower, call, recorded);
        } else {
            thread->awaited_ns = thread->record_ns == UNKNOWN ? range_of(follower, call).start : thread->record_ns;
        }
    }
}

void waits_follow_calls(struct waits *waits, struct arena *scratch)
{
    const struct trace *trace = waits->trace;
    struct thread_state *threads = ARENA_ARRAY(scratch, struct thread_state, trace->track_count);
    for (uint32_t track = 0; track < trace->track_count; track++) {
        threads[track] = (struct thread_state){NO_INDEX, UNKNOWN, UNKNOWN};
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        struct follower follower = {waits, threads, process};
        for (size_t position = waits->processes[process].first_call; position < waits->processes[process].end_call;
             position++) {
            job_check_every(position);
            follow_call(&follower, &waits->calls.items[waits->call_order[position]]);
        }
    }
}
