#include "measure/replay/labels.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/device_time.h"
#include "names/host.h"
#include "store/index.h"

#include <inttypes.h>

/* How well a host slice says where time goes. A moment goes to the best of the slices around it. Of equals that is the
 * outermost, which the user's code called, but among the program's own ranges it is the innermost. */
enum worth {
    WORTH_NONE,
    WORTH_SYSTEM_CALL,
    WORTH_RANGE,
    WORTH_LIBRARY_CALL,
    WORTH_OP,
    WORTH_RUNTIME_CALL,
    WORTH_ACTIVITY, /* loading data or compiling, whatever that is made of */
};

/* It holds until the next one starts. */
struct segment {
    int64_t start;
    slice_id slice; /* or NO_INDEX */
    enum worth worth;
};

typedef VECTOR(struct segment) segment_vector;

struct labeller {
    const struct graph *graph;
    const struct trace *trace;
    struct labels *labels;
    struct arena *arena;
    struct arena *scratch;
    segment_vector *segments; /* for each thread, made when first needed */
    struct strings *names;
    struct buffer text;
    struct map row_of_text; /* from a part and one of `names` */
    struct map row_of_name; /* from a part and a name of the trace */
    struct map total_places;
    VECTOR(double) totals;   /* for each row and holder */
    uint32_t *first_windows; /* for each rank, and one more */
};

/* The same op of another layer differs only in the number that ends its name. */
static string_id likeness_of(struct labeller *labeller, slice_id slice, const char *name)
{
    const uint32_t index =
        slice_kind(labeller->trace, slice) == KIND_HLO_OP ? slice_hlo_op(labeller->trace, slice) : NO_INDEX;
    const char *dot = strrchr(name, '.');
    if (index == NO_INDEX || !(labeller->trace->hlo_ops[index].shape || labeller->trace->hlo_ops[index].category)) {
        return strings_intern(labeller->names, bytes_of(name));
    }
    const struct hlo_op *op = &labeller->trace->hlo_ops[index];
    const bool numbered = dot && dot[1 + strspn(dot + 1, "0123456789")] == '\0';
    labeller->text.size = 0;
    buffer_append(&labeller->text, (struct bytes){name, numbered ? (size_t)(dot - name) : strlen(name)});
    buffer_format(&labeller->text, "\n%" PRIu32 " %" PRIu32, op->shape, op->category);
    return strings_intern(labeller->names, buffer_bytes(&labeller->text));
}

static uint32_t row_of(struct labeller *labeller, slice_id slice, enum path_subject subject, enum path_part part)
{
    const string_id id = slice_name(labeller->trace, slice);
    uint32_t row = map_get(&labeller->row_of_name, map_pair(part, id));
    if (row == NO_INDEX) {
        const char *name = subject == SUBJECT_WORK ? trace_short_name(labeller->trace, id)
                                                   : names_brief_call(trace_text(labeller->trace, id));
        const uint32_t fresh = (uint32_t)labeller->labels->rows.count;
        row = map_get_or_put(&labeller->row_of_text, map_pair(part, likeness_of(labeller, slice, name)), fresh);
        if (row == fresh) {
            VECTOR_PUSH(labeller->arena, &labeller->labels->rows, (struct label){subject, part, name});
        } else {
            labeller->labels->rows.items[row].alike_count += slice_kind(labeller->trace, slice) == KIND_HLO_OP;
        }
        map_put(&labeller->row_of_name, map_pair(part, id), row);
    }
    return row;
}

static uint32_t row_of_host(struct labeller *labeller, slice_id slice)
{
    if (slice == NO_INDEX) {
        return ROW_HOST_CODE;
    }
    const enum host_activity activity = slice_activity(labeller->trace, slice);
    const bool launches = activity == ACTIVITY_LAUNCH || activity == ACTIVITY_GRAPH_LAUNCH;
    const uint32_t row = row_of(labeller, slice, SUBJECT_HOST_SLICE, launches ? PATH_LAUNCH : PATH_HOST);
    labeller->labels->rows.items[row].is_profiler |= activity == ACTIVITY_PROFILER;
    return row;
}

static enum worth worth_of(const struct trace *trace, slice_id slice)
{
    const enum host_activity activity = slice_activity(trace, slice);
    if (activity == ACTIVITY_DATA_LOADING || activity == ACTIVITY_COMPILE || activity == ACTIVITY_GARBAGE_COLLECTION ||
        activity == ACTIVITY_PROFILER) {
        return WORTH_ACTIVITY;
    }
    switch (slice_kind(trace, slice)) {
    case KIND_RUNTIME_CALL:
        return WORTH_RUNTIME_CALL;
    case KIND_FRAMEWORK_OP:
        return WORTH_OP;
    case KIND_ANNOTATION: {
        const uint32_t step = slice_step(trace, slice);
        return step != NO_INDEX && trace->steps[step].marker == slice ? WORTH_NONE : WORTH_RANGE;
    }
    case KIND_FUNCTION:
    case KIND_MODULE:
        return WORTH_RANGE;
    case KIND_OTHER: {
        const bool holds_others = slice + 1 < trace->slice_count && slice_parent(trace, slice + 1) == slice;
        return slice_has_flag(trace, slice, SLICE_BOOKKEEPING) ? WORTH_NONE
               : trace->basis == BASIS_SLICES                  ? WORTH_RANGE
               : holds_others                                  ? WORTH_LIBRARY_CALL
                                                               : WORTH_SYSTEM_CALL;
    }
    default:
        return WORTH_NONE;
    }
}

struct open_slice {
    int64_t end;
    struct segment label;
};

struct segmenter {
    struct arena *arena;
    segment_vector *segments;
    VECTOR(struct open_slice) stack;
};

static void start_segment(struct segmenter *segmenter, int64_t time)
{
    struct segment segment =
        segmenter->stack.count ? VECTOR_LAST(&segmenter->stack).label : (struct segment){0, NO_INDEX};
    segment_vector *segments = segmenter->segments;
    segment.start = time;
    if (segments->count > 0 && VECTOR_LAST(segments).start >= time) {
        segment.start = segments->items[--segments->count].start;
    }
    if (segments->count == 0 || VECTOR_LAST(segments).slice != segment.slice) {
        VECTOR_PUSH(segmenter->arena, segments, segment);
    }
}

static void close_until(struct segmenter *segmenter, int64_t time)
{
    while (segmenter->stack.count > 0 && VECTOR_LAST(&segmenter->stack).end <= time) {
        start_segment(segmenter, segmenter->stack.items[--segmenter->stack.count].end);
    }
}

static void open_slice(struct segmenter *segmenter, const struct trace *trace, slice_id slice)
{
    close_until(segmenter, slice_start(trace, slice));
    const enum worth worth = worth_of(trace, slice);
    const enum worth around = segmenter->stack.count ? VECTOR_LAST(&segmenter->stack).label.worth : WORTH_NONE;
    if ((worth > around || (worth == WORTH_RANGE && around == WORTH_RANGE)) && slice_duration(trace, slice) > 0 &&
        !slice_has_flag(trace, slice, SLICE_REPAIRED)) {
        VECTOR_PUSH(segmenter->arena, &segmenter->stack,
                    (struct open_slice){slice_end(trace, slice), {0, slice, worth}});
        start_segment(segmenter, slice_start(trace, slice));
    }
}

static const segment_vector *segments_of(struct labeller *labeller, uint32_t thread)
{
    segment_vector *segments = &labeller->segments[thread];
    if (segments->count > 0) {
        return segments;
    }
    const struct trace *trace = labeller->trace;
    const struct time_range range = labeller->graph->host_ranges[trace->tracks[thread].group];
    struct segmenter segmenter = {labeller->scratch, segments};
    start_segment(&segmenter, INT64_MIN);
    const slice_id first = track_first_from(trace, thread, range.start);
    slice_id around[DEEPEST_CLIMB];
    size_t depth = 0;
    for (slice_id slice = first > trace->tracks[thread].first_slice ? first - 1 : NO_INDEX;
         slice != NO_INDEX && depth < DEEPEST_CLIMB; slice = slice_parent(trace, slice)) {
        around[depth++] = slice;
    }
    while (depth > 0) {
        open_slice(&segmenter, trace, around[--depth]);
    }
    for (slice_id slice = first, end = track_first_from(trace, thread, range.end); slice < end; slice++) {
        job_check_every(slice);
        open_slice(&segmenter, trace, slice);
    }
    close_until(&segmenter, INT64_MAX);
    return segments;
}

/* Lowers `until` to where it ends. */
static struct segment segment_at(struct labeller *labeller, uint32_t thread, int64_t time, int64_t *until)
{
    const segment_vector *segments = segments_of(labeller, thread);
    size_t end = 1;
    BISECT(end, segments->count, segments->items[middle].start <= time);
    *until = end < segments->count ? min_i64(*until, segments->items[end].start) : *until;
    return segments->items[end - 1];
}

static void add_piece(struct labeller *labeller, int64_t start, slice_id slice)
{
    VECTOR_PUSH(labeller->arena, &labeller->labels->pieces,
                (struct host_piece){start, row_of_host(labeller, slice), slice});
}

/* While threads take turns, the one that sleeps may still name the time better. */
static void label_host_edge(struct labeller *labeller, const struct edge *edge)
{
    const struct graph *graph = labeller->graph;
    const struct time_range range = edge_host_range(graph, edge);
    const uint32_t thread = edge_host_track(graph, edge);
    int64_t until = INT64_MAX;
    if (edge->kind != EDGE_HOST) {
        const int64_t time = edge->kind == EDGE_RETURN ? range.end - 1 : range.start;
        add_piece(labeller, range.start, segment_at(labeller, thread, time, &until).slice);
        return;
    }
    const uint32_t others[] = {graph->nodes.items[edge->from].track,
                               graph->waits->processes[labeller->trace->tracks[thread].group].main_thread};
    const size_t first = labeller->labels->pieces.count;
    for (int64_t time = range.start; time < range.end; time = until) {
        until = range.end;
        struct segment best = segment_at(labeller, thread, time, &until);
        for (size_t index = 0; graph->nodes.items[edge->to].runs_alone && index < COUNT_OF(others); index++) {
            if (others[index] != thread && others[index] != NO_INDEX && best.worth < WORTH_OP) {
                const struct segment other = segment_at(labeller, others[index], time, &until);
                best = other.worth > best.worth ? other : best;
            }
        }
        if (labeller->labels->pieces.count == first || VECTOR_LAST(&labeller->labels->pieces).slice != best.slice) {
            add_piece(labeller, time, best.slice);
        }
    }
}

/* Totals */

static struct time_range window_range(const struct graph *graph, const struct window *window, bool on_host)
{
    on_host = on_host && window->host_start != NO_INDEX && window->host_end != NO_INDEX;
    return (struct time_range){graph->nodes.items[on_host ? window->host_start : window->start].time,
                               graph->nodes.items[on_host ? window->host_end : window->end].time};
}

static void add_total(struct labeller *labeller, uint32_t row, struct time_range range, uint32_t track, uint32_t device)
{
    const struct graph *graph = labeller->graph;
    const struct window *windows = graph->windows.items;
    const uint32_t rank = labeller->trace->tracks[track].rank;
    const bool on_host = device == NO_INDEX;
    size_t index = graph->basis.of_steps ? labeller->first_windows[rank] : 0;
    const size_t end = graph->basis.of_steps ? labeller->first_windows[rank + 1] : 1;
    BISECT(index, end, window_range(graph, &windows[middle], on_host).end <= range.start);
    double share = 0;
    for (; index < end && window_range(graph, &windows[index], on_host).start < range.end; index++) {
        share += windows[index].weight *
                 (double)range_length(range_intersect(range, window_range(graph, &windows[index], on_host)));
    }
    const uint32_t holder = on_host ? labeller->trace->tracks[track].group : ~device;
    const uint32_t place =
        map_get_or_put(&labeller->total_places, map_pair(row, holder), (uint32_t)labeller->totals.count);
    if (place == labeller->totals.count) {
        VECTOR_PUSH(labeller->scratch, &labeller->totals, 0);
    }
    labeller->totals.items[place] += share * graph->rank_count;
    struct label *label = &labeller->labels->rows.items[row];
    label->share = fmax(label->share, labeller->totals.items[place]);
}

static void label_work(struct labeller *labeller, uint32_t index)
{
    static const enum path_part parts[] = {
        [WORK_COMPUTE] = PATH_COMPUTE, [WORK_COMMUNICATION] = PATH_COMMUNICATION, [WORK_COPY] = PATH_COPY};
    const struct graph *graph = labeller->graph;
    const struct node *node = &graph->nodes.items[index];
    const slice_id slice = graph->waits->works.items[node->subject].slice;
    const uint32_t device = slice_device(labeller->trace, slice);
    const uint32_t row = row_of(labeller, slice, SUBJECT_WORK, parts[breakdown_part_of(labeller->trace, slice)]);
    labeller->labels->row_of_node[index] = row;
    add_total(labeller, row, (struct time_range){node->time, node[1].time}, node->track, device);
    const struct edge *cause = &graph->edges.items[graph->first_edges[index]];
    if (graph->first_edges[index + 1] > graph->first_edges[index] && !edge_is_on_host(cause)) {
        add_total(labeller, cause->kind == EDGE_LAUNCH ? ROW_LAUNCH_DELAY : ROW_QUEUED_DELAY,
                  (struct time_range){node->time - cause->lag_ns, node->time - cause->unexplained_ns}, node->track,
                  device);
    }
}

static void label_edge(struct labeller *labeller, uint32_t index)
{
    const struct graph *graph = labeller->graph;
    struct labels *labels = labeller->labels;
    const struct edge *edge = &graph->edges.items[index];
    if (edge_is_on_host(edge)) {
        label_host_edge(labeller, edge);
    }
    labels->first_pieces[index + 1] = (uint32_t)labels->pieces.count;
    for (uint32_t piece = labels->first_pieces[index];
         edge->kind != EDGE_IN_CALL && edge_was_spent(edge) && piece < labels->pieces.count; piece++) {
        add_total(labeller, labels->pieces.items[piece].row, host_piece_range(graph, labels, index, piece),
                  edge_host_track(graph, edge), NO_INDEX);
    }
}

static const void *compute_labels(struct arena *arena, const void *subject)
{
    static const struct label nameless[NAMELESS_ROW_COUNT] = {
        [ROW_HOST_CODE] = {SUBJECT_HOST_CODE, PATH_HOST},
        [ROW_LAUNCH_DELAY] = {SUBJECT_LAUNCH_DELAY, PATH_LAUNCH},
        [ROW_QUEUED_DELAY] = {SUBJECT_QUEUED_DELAY, PATH_LAUNCH},
        [ROW_UNEXPLAINED] = {SUBJECT_UNEXPLAINED, PATH_LAUNCH},
        [ROW_LATE_START] = {SUBJECT_LATE_START, PATH_HOST},
    };
    const struct graph *graph = graph_of(subject);
    const struct trace *trace = graph->waits->trace;
    struct arena *scratch = arena_create(arena);
    struct labels *labels = ARENA_NEW(arena, struct labels);
    labels->row_of_node = ARENA_ARRAY(arena, uint32_t, graph->nodes.count);
    labels->first_pieces = ARENA_ARRAY(arena, uint32_t, graph->edges.count + 1);
    for (size_t row = 0; row < NAMELESS_ROW_COUNT; row++) {
        VECTOR_PUSH(arena, &labels->rows, nameless[row]);
    }
    struct labeller labeller = {graph, trace, labels, arena, scratch};
    labeller.segments = ARENA_ARRAY(scratch, segment_vector, trace->track_count);
    labeller.names = strings_create(scratch);
    labeller.text.arena = labeller.row_of_text.arena = labeller.row_of_name.arena = labeller.total_places.arena =
        scratch;
    labeller.first_windows = ARENA_ARRAY(scratch, uint32_t, trace->rank_count + 1);
    for (uint32_t rank = 0, window = 0; rank <= trace->rank_count; rank++) {
        while (window < graph->windows.count && graph->windows.items[window].rank < rank) {
            window++;
        }
        labeller.first_windows[rank] = window;
    }
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        job_check_every(node);
        if (graph->nodes.items[node].kind == NODE_WORK_START) {
            label_work(&labeller, node);
        }
    }
    for (uint32_t edge = 0; edge < graph->edges.count; edge++) {
        job_check_every(edge);
        label_edge(&labeller, edge);
    }
    arena_destroy(scratch);
    return labels;
}

const struct labels *labels_of(const struct scope *scope)
{
    return memo_get(scope->measures, compute_labels);
}
