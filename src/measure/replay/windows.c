/* Adds the nodes between which a replay is measured: the ends of steps, or those of the range in scope. */
#include "measure/replay/graph.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/step_windows.h"

/* A slice lies at the edge of a range if no more than one such part of its own length is left beyond it. */
enum { EDGE_PARTS = 10 };

static void order_after(struct construction *site, uint32_t node, uint32_t source)
{
    if (source != NO_INDEX) {
        graph_add_edge(site, (struct edge){source, node, EDGE_ORDER}, 0);
    }
}

static int64_t time_of(const struct construction *site, uint32_t node)
{
    return node == NO_INDEX ? INT64_MIN : site->graph->nodes.items[node].time;
}

static uint32_t later_of(const struct construction *site, uint32_t a, uint32_t b)
{
    return time_of(site, b) >= time_of(site, a) ? b : a;
}

/* The last nodes of each track, of which a window's end is the latest. */
struct last_nodes {
    uint32_t *of_track; /* THE_PAST for none */
    index_vector tracks;
};

static void note_last(struct construction *site, struct last_nodes *last, uint32_t node)
{
    const uint32_t track = site->graph->nodes.items[node].track;
    if (last->of_track[track] == THE_PAST) {
        VECTOR_PUSH(site->scratch, &last->tracks, track);
        last->of_track[track] = node;
    }
    last->of_track[track] = later_of(site, last->of_track[track], node);
}

/* It comes no earlier than `time`. Empties `last`. */
static uint32_t add_end(struct construction *site, struct last_nodes *last, uint32_t previous, int64_t time)
{
    time = max_i64(time, time_of(site, previous));
    for (size_t index = 0; index < last->tracks.count; index++) {
        time = max_i64(time, time_of(site, last->of_track[last->tracks.items[index]]));
    }
    const uint32_t end = graph_add_node(site, NODE_BOUND, time, NO_INDEX, NO_INDEX);
    for (size_t index = 0; index < last->tracks.count; index++) {
        order_after(site, end, last->of_track[last->tracks.items[index]]);
        last->of_track[last->tracks.items[index]] = THE_PAST;
    }
    order_after(site, end, previous);
    last->tracks.count = 0;
    return end;
}

/* Steps */

/* The thread that marks it; or NO_INDEX. */
static uint32_t marking_thread(const struct trace *trace, const struct step *step)
{
    if (step->marker == NO_INDEX || range_length(step->host) == 0) {
        return NO_INDEX;
    }
    return trace->tracks[slice_track(trace, step->marker)].device == NO_INDEX ? slice_track(trace, step->marker)
                                                                              : NO_INDEX;
}

static struct rank_part part_of_steps(const struct waits *waits, struct step_run run)
{
    const struct trace *trace = waits->trace;
    const struct step_window *windows = measure_step_windows(trace);
    struct rank_part part = {{INT64_MAX, INT64_MIN}, {windows[run.first].range.start, windows[run.end - 1].range.end}};
    for (uint32_t index = run.first; index < run.end; index++) {
        const struct step *step = &trace->steps[index];
        if (range_length(step->host) > 0) {
            const int64_t start = min_i64(step->host.start, windows[index].range.start);
            part.launches = range_cover(part.launches, (struct time_range){start, step->host.end});
        }
        for (size_t at = 0; at < step->work.count; at++) {
            job_check_every(at);
            const uint32_t work = waits_work_of(waits, step->work.items[at]);
            if (work != NO_INDEX && waits->works.items[work].call != NO_INDEX) {
                const int64_t time = work_launch_time(waits, &waits->works.items[work]);
                part.launches = range_cover(part.launches, (struct time_range){time, time + 1});
            }
        }
    }
    return part;
}

/* What the work of a step tells of it; each is a node, or NO_INDEX. */
struct step_nodes {
    uint32_t first_work;
    uint32_t first_launch;
    uint32_t last_launch;
};

static struct step_nodes note_work(struct construction *site, struct last_nodes *last, const struct step *step)
{
    const struct waits *waits = site->graph->waits;
    struct step_nodes nodes = {NO_INDEX, NO_INDEX, NO_INDEX};
    for (size_t at = 0; at < step->work.count; at++) {
        job_check_every(at);
        const uint32_t work = waits_work_of(waits, step->work.items[at]);
        const uint32_t node = work == NO_INDEX ? THE_PAST : site->graph->node_of_work[work];
        if (node == THE_PAST || !scope_has_device(site->scope, slice_device(waits->trace, step->work.items[at]))) {
            continue;
        }
        note_last(site, last, node + 1);
        nodes.first_work = nodes.first_work == NO_INDEX ? node : nodes.first_work;
        const uint32_t call = waits->works.items[work].call;
        if (call != NO_INDEX && site->node_of_call[call] != THE_PAST) {
            const uint32_t launch = site->node_of_call[call];
            const bool is_first =
                nodes.first_launch == NO_INDEX || time_of(site, launch) < time_of(site, nodes.first_launch);
            nodes.first_launch = is_first ? launch : nodes.first_launch;
            nodes.last_launch = later_of(site, nodes.last_launch, launch + 1);
        }
    }
    return nodes;
}

/* A window that does not follow another keeps its distance from the step's start. */
static void start_anew(struct construction *site, uint32_t index, const struct step_nodes *nodes, struct window *window)
{
    const struct trace *trace = site->scope->trace;
    const struct step *step = &trace->steps[index];
    const int64_t start = measure_step_windows(trace)[index].range.start;
    const uint32_t thread = marking_thread(trace, step);
    const uint32_t previous = window->start;
    window->host_start = thread == NO_INDEX
                             ? nodes->first_launch
                             : graph_add_node(site, NODE_MARK, min_i64(start, step->host.start), NO_INDEX, thread);
    const uint32_t anchor = thread == NO_INDEX ? nodes->first_work : window->host_start;
    window->start = graph_add_node(site, NODE_BOUND, start, NO_INDEX, NO_INDEX);
    if (anchor != NO_INDEX) {
        graph_add_edge(site, (struct edge){anchor, window->start, EDGE_ORDER, start - time_of(site, anchor)}, 0);
    }
    order_after(site, window->start, previous);
}

static void add_steps(struct construction *site, struct last_nodes *last, uint32_t rank)
{
    const struct trace *trace = site->scope->trace;
    const struct step_run run = site->sample.runs[rank];
    struct window window = {.end = NO_INDEX, .host_end = NO_INDEX, .rank = rank};
    for (uint32_t index = run.first; index < run.end; index++) {
        const struct step *step = &trace->steps[index];
        const struct step_window *measured = &measure_step_windows(trace)[index];
        const struct step_nodes nodes = note_work(site, last, step);
        window.start = window.end;
        window.host_start = window.host_end;
        if (index == run.first || !measured->follows || measured[-1].cut) {
            start_anew(site, index, &nodes, &window);
        }
        const uint32_t thread = marking_thread(trace, step);
        window.host_end =
            thread == NO_INDEX ? nodes.last_launch : graph_add_node(site, NODE_MARK, step->host.end, NO_INDEX, thread);
        if (thread != NO_INDEX) {
            note_last(site, last, window.host_end);
        }
        /* A step of a device whose work is not recorded ends where its mark does. */
        window.end = add_end(site, last, window.start,
                             thread == NO_INDEX && step->work.count == 0 ? measured->range.end : INT64_MIN);
        window.weight = site->sample.weights[index];
        site->graph->basis.step_count += window.weight > 0;
        if (window.weight > 0 && (nodes.first_work != NO_INDEX || !site->scope->devices || step->work.count == 0)) {
            VECTOR_PUSH(site->graph->arena, &site->graph->windows, window);
        }
    }
}

/* A range */

/* Of the threads that drive its devices; inverted when they show nothing. */
static struct time_range extent_of_process(const struct waits *waits, const struct group *group)
{
    const struct trace *trace = waits->trace;
    struct time_range extent = {INT64_MAX, INT64_MIN};
    for (uint32_t thread = group->first_track; thread < group->first_track + group->track_count; thread++) {
        const struct track *track = &trace->tracks[thread];
        for (uint32_t offset = 0; waits->drives[thread] && offset < track->slice_count; offset++) {
            job_check_every(offset);
            if (!slice_has_flag(trace, track->first_slice + offset, SLICE_BOOKKEEPING | SLICE_REPAIRED)) {
                extent = range_cover(extent, slice_range(trace, track->first_slice + offset));
            }
        }
    }
    return extent;
}

/* A server whose profiler was started from outside then waits for a request. A loader's waits are the program's. */
static bool waits_for_request(const struct trace *trace, slice_id slice)
{
    if (slice_kind(trace, slice) != KIND_FUNCTION ||
        !names_blocks_thread(trace_text(trace, slice_name(trace, slice)))) {
        return false;
    }
    for (uint32_t depth = 0;
         depth < DEEPEST_CLIMB && slice != NO_INDEX && slice_activity(trace, slice) == ACTIVITY_OTHER; depth++) {
        slice = slice_parent(trace, slice);
    }
    return slice == NO_INDEX;
}

/* Cuts the profiler's start and stop off a thread's range, with any idle waiting between them and the rank's work. */
static struct time_range without_profiler(const struct waits *waits, uint32_t thread, struct time_range whole)
{
    const struct trace *trace = waits->trace;
    const struct track *track = &trace->tracks[thread];
    const size_t first_work = waits->first_of_rank[track->rank];
    const size_t end_work = waits->first_of_rank[track->rank + 1];
    struct time_range range = whole;
    for (uint32_t offset = 0; offset < track->slice_count; offset++) {
        job_check_every(offset);
        const slice_id early = track->first_slice + offset;
        const struct time_range head = slice_range(trace, early);
        if (head.end > range.start && head.start - range.start <= range_length(head) / EDGE_PARTS &&
            head.end < whole.end &&
            (slice_activity(trace, early) == ACTIVITY_PROFILER ||
             (range.start > whole.start && first_work < end_work &&
              waits_ended_by(waits, track->rank, head.end) == first_work && waits_for_request(trace, early)))) {
            range.start = head.end;
        }
        const slice_id late = track->first_slice + track->slice_count - 1 - offset;
        const struct time_range tail = slice_range(trace, late);
        if (tail.start < range.end && range.end - tail.end <= range_length(tail) / EDGE_PARTS &&
            tail.start > whole.start &&
            (slice_activity(trace, late) == ACTIVITY_PROFILER ||
             (range.end < whole.end && first_work < end_work &&
              waits_ended_by(waits, track->rank, tail.start) == end_work && waits_for_request(trace, late)))) {
            range.end = tail.start;
        }
    }
    return range_length(range) > 0 ? range : whole;
}

/* A range that the user chose is covered whole. */
static void find_host_range(const struct construction *site, uint32_t process)
{
    struct graph *graph = site->graph;
    const struct time_range whole = extent_of_process(graph->waits, &site->scope->trace->groups[process]);
    const struct time_range range =
        range_is_all(site->scope->range) && whole.start < whole.end
            ? without_profiler(graph->waits, graph->waits->processes[process].main_thread, whole)
            : whole;
    graph->basis.omits_profiler |= range.start != whole.start || range.end != whole.end;
    graph->host_ranges[process] = range;
}

static bool launches_work(const struct waits *waits, uint32_t process)
{
    for (size_t position = waits->processes[process].first_call; position < waits->processes[process].end_call;
         position++) {
        if (waits->calls.items[waits->call_order[position]].first_work != NO_INDEX) {
            return true;
        }
    }
    return false;
}

/* The processes of a rank that launch work count; where none does, the one whose main thread shows the most. */
static void find_host_ranges(const struct construction *site)
{
    const struct waits *waits = site->graph->waits;
    const struct trace *trace = waits->trace;
    uint32_t *fullest = ARENA_ARRAY(site->scratch, uint32_t, trace->rank_count); /* one more than a track */
    bool *launching = ARENA_ARRAY(site->scratch, bool, trace->rank_count);
    for (uint32_t process = 0; process < trace->group_count; process++) {
        const uint32_t rank = trace->groups[process].rank;
        const uint32_t thread = waits->processes[process].main_thread;
        if (thread != NO_INDEX && launches_work(waits, process)) {
            launching[rank] = true;
            find_host_range(site, process);
        } else if (thread != NO_INDEX && (!fullest[rank] || trace->tracks[thread].slice_count >
                                                                trace->tracks[fullest[rank] - 1].slice_count)) {
            fullest[rank] = thread + 1;
        }
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (!launching[rank] && fullest[rank]) {
            find_host_range(site, trace->tracks[fullest[rank] - 1].group);
        }
    }
}

/* What the scope's devices and hosts cover of its range. A term on steps that leaves no whole one narrows it too. */
static struct time_range range_in_scope(const struct construction *site)
{
    const struct scope *scope = site->scope;
    const struct trace *trace = scope->trace;
    const struct waits *waits = site->graph->waits;
    struct time_range extent = {INT64_MAX, INT64_MIN};
    for (size_t index = 0; index < waits->works.count; index++) {
        if (scope_has_device(scope, slice_device(trace, waits->works.items[index].slice))) {
            extent = range_cover(extent, work_range(waits, &waits->works.items[index]));
        }
    }
    if (scope->omits_host && extent.start > extent.end) {
        return (struct time_range){0};
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        extent = scope_has_rank(scope, trace->groups[process].rank)
                     ? range_cover(extent, site->graph->host_ranges[process])
                     : extent;
    }
    struct time_range of_steps = scope->steps ? (struct time_range){INT64_MAX, INT64_MIN} : RANGE_ALL;
    for (uint32_t step = 0; scope->steps && step < trace->step_count; step++) {
        of_steps = scope_meets_step(scope, step) ? range_cover(of_steps, step_range(&trace->steps[step])) : of_steps;
    }
    const struct time_range range = range_intersect(range_intersect(extent, of_steps), scope->range);
    return range_length(range) > 0 ? range : (struct time_range){0};
}

/* A thread that stands still while its devices work up to the end of the range does not hold that end up. */
static int64_t end_of_host(const struct construction *site, uint32_t thread, int64_t end, int64_t work_end_ns)
{
    const struct time_range still = {thread_still_range(site->scope->trace, thread, end).start, end};
    const bool sleeps = end == site->clip.end && range_length(still) >= SHORTEST_SLEEP_NS &&
                        work_end_ns > still.start && ends_promptly_after(still, work_end_ns);
    return sleeps ? still.start : end;
}

static void add_range(struct construction *site, struct last_nodes *last)
{
    struct graph *graph = site->graph;
    const struct waits *waits = graph->waits;
    const struct trace *trace = waits->trace;
    int64_t *blocked_from = ARENA_ARRAY(site->scratch, int64_t, trace->group_count); /* before the range's end */
    int64_t work_end_ns = INT64_MIN;
    for (uint32_t index = 0; index < graph->nodes.count; index++) {
        const struct node *node = &graph->nodes.items[index];
        if (node->kind == NODE_WORK_END &&
            scope_has_device(site->scope, slice_device(trace, waits->works.items[node->subject].slice))) {
            note_last(site, last, index);
            work_end_ns = max_i64(work_end_ns, node->time);
        } else if (node->kind == NODE_CALL_START && waits->calls.items[node->subject].may_block &&
                   call_range(waits, &waits->calls.items[node->subject]).end > site->clip.end) {
            blocked_from[trace->tracks[node->track].group] = site->clip.end - node->time;
        }
    }
    for (uint32_t process = 0; process < trace->group_count; process++) {
        const struct time_range range = range_intersect(graph->host_ranges[process], site->clip);
        const uint32_t thread = waits->processes[process].main_thread;
        if (range_length(range) > 0) {
            graph_add_node(site, NODE_MARK, range.start, NO_INDEX, thread);
            int64_t end = min_i64(range.end, site->clip.end - blocked_from[process]);
            end = end < graph->host_ranges[process].end ? end_of_host(site, thread, end, work_end_ns) : end;
            const uint32_t mark = graph_add_node(site, NODE_MARK, end, NO_INDEX, thread);
            if (scope_has_rank(site->scope, trace->groups[process].rank)) {
                note_last(site, last, mark);
            }
        }
    }
    const uint32_t start = graph_add_node(site, NODE_BOUND, site->clip.start, NO_INDEX, NO_INDEX);
    const struct window window = {start, add_end(site, last, start, site->clip.end), NO_INDEX, NO_INDEX, 0, NO_INDEX,
                                  1};
    VECTOR_PUSH(graph->arena, &graph->windows, window);
}

void windows_note_held(struct construction *site, uint32_t rank, struct time_range held)
{
    struct window *windows = site->graph->windows.items;
    const size_t count = site->graph->windows.count;
    size_t index = 0;
    BISECT(index, count,
           windows[middle].rank < rank ||
               (windows[middle].rank == rank && time_of(site, windows[middle].host_end) < held.end));
    if (index < count && windows[index].rank == rank && time_of(site, windows[index].host_start) <= held.start) {
        windows[index].host_held_ns += range_length(held);
    }
}

void windows_find_parts(struct construction *site)
{
    const struct trace *trace = site->scope->trace;
    site->clip = RANGE_ALL;
    if (site->graph->basis.of_steps) {
        site->sample = sample_steps(site->scratch, site->scope);
    } else {
        find_host_ranges(site);
        site->clip = range_in_scope(site);
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (!site->graph->basis.of_steps) {
            site->parts[rank] = (struct rank_part){site->clip, site->clip};
        } else if (site->sample.runs[rank].end > site->sample.runs[rank].first) {
            site->parts[rank] = part_of_steps(site->graph->waits, site->sample.runs[rank]);
        } else {
            site->parts[rank] = (struct rank_part){{INT64_MAX, INT64_MIN}, {INT64_MAX, INT64_MIN}};
        }
    }
}

void windows_add(struct construction *site)
{
    struct graph *graph = site->graph;
    const struct trace *trace = site->scope->trace;
    struct last_nodes last = {ARENA_ARRAY(site->scratch, uint32_t, trace->track_count)};
    for (uint32_t rank = 0; graph->basis.of_steps && rank < trace->rank_count; rank++) {
        add_steps(site, &last, rank);
    }
    if (!graph->basis.of_steps) {
        add_range(site, &last);
    }
    double total = 0;
    for (size_t index = 0; index < graph->windows.count; index++) {
        const struct window *window = &graph->windows.items[index];
        const struct time_range range = {time_of(site, window->start), time_of(site, window->end)};
        total += window->weight * (double)range_length(range);
        graph->basis.range = index ? range_cover(graph->basis.range, range) : range;
        graph->rank_count += index == 0 || window->rank != window[-1].rank;
    }
    graph->windows.count = total > 0 ? graph->windows.count : 0;
    for (size_t index = 0; index < graph->windows.count; index++) {
        graph->windows.items[index].weight /= total;
    }
}
