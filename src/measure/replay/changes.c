/* Turns changes into factors on the graph. */
#include "measure/replay/run.h"

#include "base/job.h"

/* What one change does to each process. */
struct host_change {
    struct replay *replay;
    warp_pieces *pieces;
    index_vector processes;
};

struct replay replay_create(struct arena *arena, const struct graph *graph)
{
    const struct trace *trace = graph->waits->trace;
    struct replay replay = {
        .graph = graph,
        .arena = arena,
        .factors = ARENA_ARRAY(arena, double, graph->nodes.count),
        .changed_by = ARENA_ARRAY(arena, uint32_t, graph->nodes.count),
        .host_time = ARENA_ARRAY(arena, struct warp, trace->group_count),
        .released = ARENA_ARRAY(arena, struct warp, trace->group_count),
        .on_time = ARENA_ARRAY(arena, bool, trace->rank_count),
        .goes_alone = ARENA_ARRAY(arena, bool, graph->nodes.count),
        .launch_factor = 1,
        .queued_factor = 1,
    };
    for (size_t node = 0; node < graph->nodes.count; node++) {
        replay.factors[node] = 1;
    }
    return replay;
}

static struct host_change host_change_create(struct replay *replay)
{
    return (struct host_change){replay,
                                ARENA_ARRAY(replay->arena, warp_pieces, replay->graph->waits->trace->group_count)};
}

static bool add_stretch(struct host_change *change, struct host_stretch stretch, double factor)
{
    const struct graph *graph = change->replay->graph;
    const uint32_t process = graph->waits->trace->tracks[stretch.track].group;
    const struct time_range range = range_intersect(stretch.range, graph->host_ranges[process]);
    if (range_length(range) == 0) {
        return false;
    }
    if (change->pieces[process].count == 0) {
        VECTOR_PUSH(change->replay->arena, &change->processes, process);
    }
    VECTOR_PUSH(change->replay->arena, &change->pieces[process], (struct warp_piece){range, factor});
    return true;
}

static bool add_host_slice(struct host_change *change, slice_id slice, double factor)
{
    const struct waits *waits = change->replay->graph->waits;
    const uint32_t thread = slice_track(waits->trace, slice);
    return waits->drives[thread] && !slice_has_flag(waits->trace, slice, SLICE_REPAIRED) &&
           add_stretch(change, (struct host_stretch){slice_range(waits->trace, slice), thread}, factor);
}

static void finish(const struct host_change *change, struct warp *warps)
{
    for (size_t index = 0; index < change->processes.count; index++) {
        const uint32_t process = change->processes.items[index];
        warp_multiply(change->replay->arena, &warps[process], &change->pieces[process]);
    }
}

static bool scale_work(struct replay *replay, slice_id slice, double factor)
{
    const struct graph *graph = replay->graph;
    const uint32_t work = waits_work_of(graph->waits, slice);
    const uint32_t start = work == NO_INDEX ? THE_PAST : graph->node_of_work[work];
    if (start == THE_PAST || graph->first_edges[start + 1] == graph->first_edges[start + 2]) {
        return false;
    }
    const uint32_t source = graph->edges.items[graph->first_edges[start + 1]].from;
    if (replay->changed_by[source] != replay->change_count) {
        replay->changed_by[source] = replay->change_count;
        replay->factors[source] *= factor;
    }
    return true;
}

static bool holds_work(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return (kind == KIND_PROGRAM || kind == KIND_HLO_OP) && slice_device(trace, slice) != NO_INDEX &&
           !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED);
}

/* `done` holds the bounds of the last subtree that was scaled, which keeps deep nesting from costing more. */
static bool scale_inside(struct replay *replay, slice_id holder, double factor, slice_id done[2])
{
    const struct trace *trace = replay->graph->waits->trace;
    const struct slice_list launched = slices_launched_by(trace, holder, holder + 1);
    bool any = false;
    for (size_t index = 0; index < launched.count; index++) {
        any |= scale_work(replay, launched.items[index], factor);
    }
    if (holder < done[0] || holder >= done[1]) {
        done[0] = holder;
        done[1] = slice_subtree_end(trace, holder);
        for (slice_id slice = holder + 1; slice < done[1]; slice++) {
            any |= scale_work(replay, slice, factor);
        }
    }
    return any;
}

static double factor_of(const struct change *change, size_t index)
{
    return change->factors ? change->factors[index] : change->factor;
}

static size_t scale_slices(struct replay *replay, const struct change *change)
{
    const struct waits *waits = replay->graph->waits;
    struct host_change host = host_change_create(replay);
    slice_id done[2] = {0, 0};
    size_t reach = 0;
    for (size_t index = 0; index < change->slices.count; index++) {
        job_check_every(index);
        const slice_id slice = change->slices.items[index];
        const double factor = factor_of(change, index);
        reach += waits_work_of(waits, slice) != NO_INDEX ? scale_work(replay, slice, factor)
                 : holds_work(waits->trace, slice)       ? scale_inside(replay, slice, factor, done)
                                                         : add_host_slice(&host, slice, factor);
    }
    finish(&host, replay->host_time);
    return reach;
}

static size_t scale_stretches(struct replay *replay, const struct change *change)
{
    struct host_change host = host_change_create(replay);
    size_t reach = 0;
    for (size_t index = 0; index < change->stretch_count; index++) {
        job_check_every(index);
        reach += add_stretch(&host, change->stretches[index], factor_of(change, index));
    }
    finish(&host, replay->host_time);
    return reach;
}

static size_t release_calls(struct replay *replay, const struct change *change)
{
    const struct graph *graph = replay->graph;
    const struct waits *waits = graph->waits;
    struct host_change released = host_change_create(replay);
    struct host_change emptied = host_change_create(replay);
    size_t reach = 0;
    for (size_t index = 0; index < change->slices.count; index++) {
        job_check_every(index);
        const slice_id slice = change->slices.items[index];
        if (slice_kind(waits->trace, slice) == KIND_RUNTIME_CALL &&
            map_get(&waits->blocking_calls, slice) == NO_INDEX) {
            reach += add_host_slice(&emptied, slice, 0);
        } else {
            add_host_slice(&released, slice, 0);
        }
    }
    for (size_t index = 0; index < change->stretch_count; index++) {
        add_stretch(&released, change->stretches[index], 0);
    }
    finish(&emptied, replay->host_time);
    finish(&released, replay->released);
    for (uint32_t node = 0; released.processes.count > 0 && node < graph->nodes.count; node++) {
        reach += replay_releases(replay, node);
    }
    return reach;
}

static size_t leave_partners(struct replay *replay, const struct change *change)
{
    size_t reach = 0;
    for (size_t index = 0; index < change->slices.count; index++) {
        const uint32_t work = waits_work_of(replay->graph->waits, change->slices.items[index]);
        if (work != NO_INDEX && replay->graph->node_of_work[work] != THE_PAST) {
            replay->goes_alone[replay->graph->node_of_work[work] + 1] = true;
            reach++;
        }
    }
    return reach;
}

bool replay_releases(const struct replay *replay, uint32_t node)
{
    const struct graph *graph = replay->graph;
    const struct node *end = &graph->nodes.items[node];
    if (end->kind != NODE_CALL_END) {
        return false;
    }
    const struct warp *released = &replay->released[graph->waits->trace->tracks[end->track].group];
    const struct time_range range = {end[-1].time, end->time};
    return released->pieces.count > 0 && graph->waits->calls.items[end->subject].may_block && range_length(range) > 0 &&
           -warp_gain(released, range) > (double)range_length(range) - 0.5;
}

size_t replay_apply(struct replay *replay, const struct change *change)
{
    const bool has_factor =
        change->kind != CHANGE_NO_WAIT && change->kind != CHANGE_ON_TIME && change->kind != CHANGE_NO_PARTNERS;
    const size_t count = !has_factor || !change->factors    ? 1
                         : change->kind == CHANGE_HOST_TIME ? change->stretch_count
                                                            : change->slices.count;
    for (size_t index = 0; index < count; index++) {
        replay->lengthens |= has_factor && factor_of(change, index) > 1;
        replay->shortens |= !has_factor || factor_of(change, index) < 1;
    }
    replay->change_count++;
    switch (change->kind) {
    case CHANGE_SCALE:
        return scale_slices(replay, change);
    case CHANGE_NO_WAIT:
        return release_calls(replay, change);
    case CHANGE_HOST_TIME:
        return scale_stretches(replay, change);
    case CHANGE_NO_PARTNERS:
        return leave_partners(replay, change);
    case CHANGE_LAUNCH_DELAYS:
        replay->launch_factor *= change->factor;
        break;
    case CHANGE_QUEUED_DELAYS:
        replay->queued_factor *= change->factor;
        break;
    case CHANGE_ON_TIME:
        replay->on_time[change->rank] = true;
        break;
    }
    return 0;
}

size_t replay_reach(struct arena *scratch, const struct scope *scope, const struct change *change)
{
    const struct graph *graph = graph_of(scope);
    if (graph->basis.step_ns == UNKNOWN) {
        return 0;
    }
    struct replay replay = replay_create(arena_create(scratch), graph);
    const size_t reach = replay_apply(&replay, change);
    arena_destroy(replay.arena);
    return reach;
}

static bool is_of_device(const struct trace *trace, slice_id slice)
{
    return slice_is_work(trace, slice) ? slice_device(trace, slice) != NO_INDEX : holds_work(trace, slice);
}

static bool is_of_host(const struct trace *trace, slice_id slice)
{
    return trace->tracks[slice_track(trace, slice)].device == NO_INDEX && slice_kind(trace, slice) != KIND_INSTANT &&
           !is_of_device(trace, slice);
}

bool replay_can_scale(const struct trace *trace, slice_id slice)
{
    return is_of_device(trace, slice) || is_of_host(trace, slice);
}

static struct slice_list matching(struct arena *arena, const struct scope *matches,
                                  bool (*is_wanted)(const struct trace *, slice_id))
{
    index_vector slices = {0};
    for (slice_id slice = 0; slice < matches->trace->slice_count; slice++) {
        job_check_every(slice);
        if (scope_has(matches, slice) && is_wanted(matches->trace, slice)) {
            VECTOR_PUSH(arena, &slices, slice);
        }
    }
    return (struct slice_list){slices.items, slices.count};
}

struct scaled_slices replay_slices_to_scale(struct arena *arena, const struct scope *matches)
{
    const struct slice_list work = matching(arena, matches, is_of_device);
    return (struct scaled_slices){work.count ? work : replay_host_slices(arena, matches), work.count > 0};
}

struct slice_list replay_host_slices(struct arena *arena, const struct scope *matches)
{
    return matching(arena, matches, is_of_host);
}
