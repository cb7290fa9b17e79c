#include "formats/rocprof/run.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "formats/common/operations.h"
#include "formats/gpu/allocations.h"
#include "formats/gpu/damage.h"
#include "formats/gpu/markers.h"

#include <inttypes.h>

/* More counters than this were not picked by hand, and would drown the Kernels table. */
enum { COUNTER_COLUMN_LIMIT = 32, PROCESS_SHIFT = 48, LANE_SHIFT = 44 };

enum lane_kind { LANE_STREAM, LANE_QUEUE, LANE_COPIES };

/* Most records are on the track of the one before them. */
struct last_track {
    uint32_t process; /* 0 before the first */
    uint32_t track;
    int64_t owner; /* a pid or a device */
    uint64_t key;
};

struct rocprof_run_state {
    uint32_t process; /* counted from 1 */
    int64_t pid;
    VECTOR(struct time_range) spans; /* of each process */
    struct last_track last_thread;
    struct last_track last_lane;
    struct map named_tracks;
    struct map lane_owners; /* the first process with each lane of a device */
    struct buffer text;
    allocation_vector allocations;
    int64_t made_up_time;
    bool has_counters;
    size_t record_count;
};

struct rocprof_run *rocprof_run_create(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct rocprof_run *run = ARENA_NEW(arena, struct rocprof_run);
    *run = (struct rocprof_run){
        .builder = reading->builder,
        .arena = arena,
        .agents = rocprof_agents_create(reading->builder, arena),
        .args = work_args_create(reading->builder, arena),
        .state = ARENA_NEW(arena, struct rocprof_run_state),
    };
    run->state->named_tracks.arena = arena;
    run->state->lane_owners.arena = arena;
    run->state->text.arena = arena;
    builder_drop_stray_times(reading->builder);
    return run;
}

void rocprof_start_process(struct rocprof_run *run, int64_t pid)
{
    run->state->process++;
    run->state->pid = pid;
    VECTOR_PUSH(run->arena, &run->state->spans, (struct time_range){INT64_MAX, -INT64_MAX});
    rocprof_agents_forget_ids(run->agents);
}

static uint64_t process_key(const struct rocprof_run *run, int64_t correlation)
{
    return (uint64_t)run->state->process << PROCESS_SHIFT ^ (uint64_t)correlation;
}

int64_t rocprof_registers(int64_t vector, int64_t accumulator)
{
    return vector < 0 ? UNKNOWN : saturating_add(vector, max_i64(accumulator, 0));
}

/* Tracks */

static string_id take_text(struct rocprof_run *run)
{
    const string_id text = builder_string(run->builder, buffer_bytes(&run->state->text));
    run->state->text.size = 0;
    return text;
}

static bool is_new_track(struct rocprof_run *run, uint32_t track)
{
    const size_t known = run->state->named_tracks.count;
    map_get_or_put(&run->state->named_tracks, track, 0);
    run->state->text.size = 0;
    return run->state->named_tracks.count > known;
}

static bool is_last_track(const struct rocprof_run *run, const struct last_track *last, int64_t owner, uint64_t key)
{
    return last->process == run->state->process && last->owner == owner && last->key == key;
}

/* `pid` and `thread` may be UNKNOWN; `label` names a track that is no thread's. */
static uint32_t host_track(struct rocprof_run *run, int64_t pid, int64_t thread, const char *label)
{
    struct builder *builder = run->builder;
    pid = pid != UNKNOWN ? pid : run->state->pid;
    const uint64_t key = label ? INT64_MAX : (uint64_t)max_i64(thread, 0);
    if (is_last_track(run, &run->state->last_thread, pid, key)) {
        return run->state->last_thread.track;
    }
    const uint32_t group = builder_process_group(builder, process_key(run, max_i64(pid, 0)));
    const uint32_t track = builder_track(builder, group, key);
    run->state->last_thread = (struct last_track){run->state->process, track, pid, key};
    if (is_new_track(run, track)) {
        if (thread != UNKNOWN) {
            buffer_format(&run->state->text, "thread %" PRId64, thread);
        } else {
            buffer_append_text(&run->state->text, label ? label : "all threads");
        }
        builder_name_track(builder, track, take_text(run));
        buffer_append_text(&run->state->text, "process");
        if (pid != UNKNOWN) {
            buffer_format(&run->state->text, " %" PRId64, pid);
        }
        builder_name_group(builder, group, take_text(run), max_i64(pid, 0));
    }
    return track;
}

/* Stream 0 is also what is written when streams were not traced, so the queue then tells more. */
static uint32_t device_track(struct rocprof_run *run, uint32_t device, const struct rocprof_work *work, bool is_copy)
{
    struct rocprof_run_state *state = run->state;
    const enum lane_kind kind = work->stream > 0 ? LANE_STREAM : is_copy ? LANE_COPIES : LANE_QUEUE;
    const int64_t number = kind == LANE_STREAM  ? work->stream
                           : kind == LANE_QUEUE ? max_i64(work->queue, 0)
                                                : INT32_MAX;
    const uint64_t lane = (uint64_t)kind << LANE_SHIFT ^ (uint64_t)number;
    if (is_last_track(run, &state->last_lane, device, lane)) {
        return state->last_lane.track;
    }
    const uint32_t group = builder_device_group(run->builder, device);
    const uint32_t track = builder_track(run->builder, group, process_key(run, (int64_t)lane));
    state->last_lane = (struct last_track){state->process, track, device, lane};
    if (is_new_track(run, track)) {
        if (kind == LANE_COPIES) {
            buffer_append_text(&state->text, "copies");
        } else {
            buffer_format(&state->text, "%s %" PRId64, kind == LANE_STREAM ? "stream" : "queue", number);
        }
        const uint64_t device_lane = (uint64_t)device << PROCESS_SHIFT ^ lane;
        if (map_get_or_put(&state->lane_owners, device_lane, state->process) != state->process &&
            state->pid != UNKNOWN) {
            buffer_format(&state->text, " of pid %" PRId64, state->pid);
        }
        builder_name_track(run->builder, track, take_text(run));
        builder_order_track(run->builder, track, number);
    }
    return track;
}

/* False, with a warning, when the times are not usable. */
static bool set_recorded_times(struct rocprof_run *run, struct slice_input *slice, int64_t start, int64_t end)
{
    job_check_every(run->state->record_count++);
    /* The clock counts from boot, so a start of 0 was never stamped, and one below it has wrapped. */
    slice->start = start;
    const bool stamped = start > 0 || (start == 0 && end > 0 && end <= INT32_MAX);
    slice->duration = damage_checked_duration(run->builder, stamped ? start : UNKNOWN, end);
    if (slice->duration == UNKNOWN) {
        return false;
    }
    VECTOR_LAST(&run->state->spans) = range_cover(VECTOR_LAST(&run->state->spans), (struct time_range){start, end});
    return true;
}

/* Device work */

static bool set_work_times(struct rocprof_run *run, const struct rocprof_work *work, struct slice_input *slice)
{
    if (run->timing == TIMING_NONE) {
        slice->flags |= SLICE_NO_DURATION;
    } else if (!set_recorded_times(run, slice, work->start, work->end)) {
        return false;
    }
    if (run->timing != TIMING_RECORDED) {
        slice->start = run->state->made_up_time;
        run->state->made_up_time = saturating_add(slice->start, max_i64(slice->duration, 1));
    }
    return true;
}

static slice_id add_work(struct rocprof_run *run, const struct rocprof_work *work, struct slice_input *slice,
                         const struct detail *detail, const struct launch *launch)
{
    work_args_put_known(run->args, "scalar registers", work->scalar_registers > 0 ? work->scalar_registers : UNKNOWN);
    work_args_put_known(run->args, "scratch memory per thread",
                        work->scratch_bytes > 0 ? work->scratch_bytes : UNKNOWN);
    work_args_put_known(run->args, "queue", work->queue);
    work_args_put_known(run->args, "correlation", work->correlation);
    slice->name = work->name;
    slice->detail = builder_detail(run->builder, detail);
    slice->args = work_args_store(run->args, launch);
    const slice_id added = builder_add_slice(run->builder, slice);
    if (work->correlation != UNKNOWN) {
        builder_link_target(run->builder, LINK_LAUNCH, process_key(run, work->correlation), added);
    }
    return added;
}

slice_id rocprof_add_kernel(struct rocprof_run *run, const struct rocprof_work *work, const struct launch *launch)
{
    struct slice_input slice = {.kind = KIND_KERNEL, .flags = work->flags};
    slice_id added = NO_INDEX;
    if (set_work_times(run, work, &slice)) {
        const struct rocprof_gpu *gpu;
        slice.track = device_track(run, rocprof_agents_device(run->agents, work->agent, &gpu), work, false);
        struct detail detail = {0};
        launch_fill_detail(launch, &detail);
        const size_t counter_count = work_args_count(run->args);
        const double duration = run->timing == TIMING_NONE ? (double)NAN : (double)slice.duration;
        if (counter_count > 0) {
            rocprof_counters_fill_detail(run->args, gpu, duration, &detail);
        }
        struct rocprof_work named = *work;
        named.name = named.name ? named.name : damage_unnamed_kernel(run->builder);
        added = add_work(run, &named, &slice, &detail, launch);
        if (counter_count > 0) {
            work_args_add_metrics(run->args, counter_count <= COUNTER_COLUMN_LIMIT ? counter_count : 0, added);
            rocprof_counters_add_metrics(run->args, gpu, duration, run->builder, added);
        }
        run->state->has_counters |= counter_count > 0;
        run->kernel_count++;
    }
    work_args_clear(run->args);
    return added;
}

static slice_id add_transfer(struct rocprof_run *run, const struct rocprof_work *work, enum slice_kind kind,
                             enum copy_direction direction, int64_t bytes)
{
    struct slice_input slice = {.kind = kind, .flags = work->flags};
    slice_id added = NO_INDEX;
    if (set_work_times(run, work, &slice)) {
        const struct rocprof_gpu *gpu;
        slice.track =
            direction == COPY_ON_HOST
                ? host_track(run, UNKNOWN, UNKNOWN, "host copies")
                : device_track(run, rocprof_agents_device(run->agents, work->agent, &gpu), work, kind == KIND_COPY);
        const struct detail detail = {
            .bytes = max_i64(bytes, 0), .known = bytes >= 0 ? DETAIL_BYTES : 0, .direction = direction};
        work_args_put_known(run->args, "bytes", bytes);
        added = add_work(run, work, &slice, &detail, &LAUNCH_UNKNOWN);
    }
    work_args_clear(run->args);
    return added;
}

slice_id rocprof_add_copy(struct rocprof_run *run, const struct rocprof_work *work, int64_t source_agent, int64_t bytes)
{
    struct rocprof_work copy = *work;
    enum copy_direction direction = operations_copy_direction(builder_bytes(run->builder, work->name));
    if (source_agent != UNKNOWN) {
        if (direction == COPY_TO_HOST || rocprof_agents_is_host(run->agents, work->agent)) {
            copy.agent = source_agent;
        } else if (direction == COPY_ON_DEVICE && source_agent != work->agent &&
                   !rocprof_agents_is_host(run->agents, source_agent)) {
            direction = COPY_PEER;
        }
    }
    return add_transfer(run, &copy, KIND_COPY,
                        rocprof_agents_is_host(run->agents, copy.agent) ? COPY_ON_HOST : direction, bytes);
}

enum slice_kind rocprof_operation_kind(struct bytes name)
{
    const enum slice_kind kind = bytes_starts_with_any(name, ANY_OF("Copy", "MEMORY_COPY", "Memcpy")) ? KIND_COPY
                                 : bytes_starts_with_any(name, ANY_OF("Fill", "Memset"))              ? KIND_FILL
                                 : bytes_starts_with_any(name, ANY_OF("InternalMarker", "StreamWait", "StreamWrite"))
                                     ? KIND_WAIT
                                     : operations_kind(name);
    return kind == KIND_KERNEL ? KIND_OTHER : kind;
}

slice_id rocprof_add_operation(struct rocprof_run *run, const struct rocprof_work *work, int64_t bytes)
{
    const enum slice_kind kind = rocprof_operation_kind(builder_bytes(run->builder, work->name));
    return kind == KIND_COPY ? rocprof_add_copy(run, work, UNKNOWN, bytes)
                             : add_transfer(run, work, kind, COPY_UNKNOWN, bytes);
}

/* Host work and memory */

slice_id rocprof_add_call(struct rocprof_run *run, const struct rocprof_call *call)
{
    struct builder *builder = run->builder;
    struct slice_input slice = {.kind = call->kind, .flags = call->flags};
    const bool is_marker = call->kind == KIND_ANNOTATION;
    if (is_marker) {
        marker_describe(builder, call->name, &run->state->text, &slice);
    } else {
        slice.name = builder_string(builder, call->name);
    }
    if (!is_marker && call->correlation != UNKNOWN) {
        builder_arg_integer(builder, BYTES("correlation"), call->correlation);
    }
    if (is_marker && call->start == call->end) {
        slice.kind = KIND_INSTANT;
        slice.flags = 0;
    }
    slice.args = builder_take_args(builder);
    if (!set_recorded_times(run, &slice, call->start, call->end)) {
        return NO_INDEX;
    }
    slice.track = host_track(run, call->pid, call->thread, NULL);
    const slice_id added = builder_add_slice(builder, &slice);
    if (call->kind == KIND_RUNTIME_CALL && call->correlation != UNKNOWN) {
        builder_link_source(builder, LINK_LAUNCH, process_key(run, call->correlation), added);
    }
    return added;
}

void rocprof_add_sample(struct rocprof_run *run, struct bytes name, int64_t time, double value)
{
    struct builder *builder = run->builder;
    if (time <= 0) {
        builder_warn(builder, WARNING_BAD_TIME, "samples whose time has wrapped or was never stamped are left out");
    } else if (isfinite(value)) {
        const uint32_t group = builder_process_group(builder, process_key(run, -1));
        builder_name_group(builder, group, builder_string(builder, BYTES("samples")), INT64_MAX);
        builder_add_sample(builder, builder_counter(builder, group, builder_string(builder, name), UNIT_NUMBER), time,
                           value);
    }
}

static void add_memory_event(struct rocprof_run *run, int64_t time, uint64_t address, uint32_t pool, int64_t bytes)
{
    if (damage_checked_duration(run->builder, time, time) != UNKNOWN) {
        VECTOR_PUSH(
            run->arena, &run->state->allocations,
            (struct allocation){time, address, bytes < 0 ? UNKNOWN : bytes, run->state->process, pool, NO_INDEX, 0});
    }
}

void rocprof_add_allocation(struct rocprof_run *run, int64_t time, uint64_t address, int64_t agent, int64_t bytes)
{
    add_memory_event(run, time, address, rocprof_agents_pool(run->agents, agent), bytes);
}

void rocprof_add_free(struct rocprof_run *run, int64_t time, uint64_t address)
{
    add_memory_event(run, time, address, NO_INDEX, UNKNOWN);
}

/* Finishing */

/* Running a program again into the same directory leaves files that look like those of one more process. */
static void warn_of_separate_runs(struct rocprof_run *run)
{
    struct time_range *spans = run->state->spans.items;
    sort_ranges(run->arena, spans, run->state->spans.count);
    for (size_t i = 1; i < run->state->spans.count && spans[i].start <= spans[i].end; i++) {
        if (spans[i].start > spans[i - 1].end) {
            builder_warn(run->builder, WARNING_SEPARATE_RUNS,
                         "these processes did not run at the same time, and may be separate runs whose times are now "
                         "added up; open one of the files to see one alone");
        }
        spans[i].end = max_i64(spans[i].end, spans[i - 1].end);
    }
}

void rocprof_run_finish(struct rocprof_run *run, const char *tracing_advice)
{
    struct builder *builder = run->builder;
    allocations_replay(builder, run->arena, &run->state->allocations);
    if (builder_is_empty(builder) && run->has_destroyed_times) {
        job_fail(ERROR_INPUT,
                 "a spreadsheet has destroyed the timestamps by rounding them; open the profiler's own file");
    }
    if (builder_is_empty(builder) && run->obstacle) {
        job_fail(ERROR_INPUT, "%s", run->obstacle);
    }
    if (builder_is_empty(builder)) {
        job_fail(ERROR_INPUT, "the profiler recorded nothing usable here; %s", tracing_advice);
    }
    struct trace_facts *facts = builder_facts(builder);
    facts->timing = run->timing;
    facts->serialized = run->state->has_counters;
    if (run->timing == TIMING_RECORDED) {
        facts->no_timeline_reason = NULL;
    }
    if (run->kernel_count == 0 && !run->is_damaged) {
        builder_warn(builder, WARNING_NO_KERNELS, "no kernel was recorded; %s", tracing_advice);
    }
    if (run->timing == TIMING_RECORDED && run->state->has_counters) {
        builder_warn(builder, WARNING_SERIALIZED,
                     "kernels ran one at a time to collect counters, so idle time is mostly the profiler's; for true "
                     "gaps, record without counters");
    }
    warn_of_separate_runs(run);
}
