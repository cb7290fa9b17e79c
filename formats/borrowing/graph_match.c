#include "formats/borrowing/graph_match.h"

#include "names/traits.h"

/* So many nodes ahead decide which stream a node ran on, when the next kernels of several could be its own. */
enum { LOOKAHEAD = 8, MOST_STREAMS = 256 };

/* One in so many ops may run a kernel that is named as if it did something else. */
enum { AGREEMENTS_FOR_A_CONFLICT = 20 };

enum fit { FIT_CONFLICTS, FIT_POSSIBLE, FIT_AGREES };

/* The work of one stream that has no node yet, as positions in the replay. */
struct stream {
    size_t next;
    size_t end;
    bool doubtful; /* its next kernel could be mistaken for that of another stream */
};

struct matcher {
    const struct trace *trace;
    const struct trace *donor;
    struct slice_list work;
    const struct captured_graph *graph;
    struct stream streams[MOST_STREAMS];
    size_t stream_count;
};

static bool is_main_work(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV || kernel_class == CLASS_ATTENTION ||
           kernel_class == CLASS_NORM || kernel_class == CLASS_COLLECTIVE;
}

/* Without the kernel's name, only the kind of the call and the class of its op can disagree with it. */
static enum fit fit_of(const struct matcher *matcher, const struct graph_node *node, slice_id work)
{
    const struct trace *trace = matcher->trace;
    const enum kernel_class own = slice_class(trace, work);
    if (slice_activity(matcher->donor, node->call) == ACTIVITY_COPY) {
        return own == CLASS_COPY ? FIT_AGREES : FIT_CONFLICTS;
    }
    if (node->name || slice_kind(trace, work) != KIND_KERNEL) {
        return node->name == slice_name(trace, work) ? FIT_AGREES : FIT_CONFLICTS;
    }
    if (node->op == NO_INDEX) {
        return FIT_POSSIBLE;
    }
    const char *op = trace_text(matcher->donor, slice_name(matcher->donor, node->op));
    const char *kernel = trace_text(trace, slice_name(trace, work));
    if (names_fused_ops(op).size > 0) { /* the op of a generated kernel bears that kernel's name */
        return bytes_starts_with(bytes_of(kernel), op)                       ? FIT_AGREES
               : names_is_generated(kernel) && !names_fused_ops(kernel).size ? FIT_POSSIBLE
                                                                             : FIT_CONFLICTS;
    }
    const enum kernel_class of_op = slice_class(matcher->donor, node->op);
    if (of_op == own) {
        return own == CLASS_OTHER ? FIT_POSSIBLE : FIT_AGREES;
    }
    const bool multiplies = (own == CLASS_GEMM || own == CLASS_CONV) &&
                            (of_op == CLASS_GEMM || of_op == CLASS_CONV || of_op == CLASS_ATTENTION);
    return is_main_work(own) && of_op != CLASS_OTHER && !multiplies ? FIT_CONFLICTS : FIT_POSSIBLE;
}

/* ROCm has calls that count their grid in work-items. */
static bool grids_differ(const struct detail *call, const struct detail *kernel)
{
    bool same = true;
    bool same_in_items = true;
    for (size_t axis = 0; axis < COUNT_OF(call->grid); axis++) {
        same &= call->grid[axis] == kernel->grid[axis];
        same_in_items &= call->grid[axis] == (uint64_t)kernel->grid[axis] * kernel->block[axis];
    }
    return call->known & kernel->known & DETAIL_GRID && !same && !same_in_items;
}

static uint32_t run_ahead(const struct matcher *matcher, size_t node, struct stream stream)
{
    uint32_t score = 0;
    for (size_t ahead = 0;
         ahead < LOOKAHEAD && node + ahead < matcher->graph->node_count && stream.next + ahead < stream.end; ahead++) {
        const enum fit fit =
            fit_of(matcher, &matcher->graph->nodes[node + ahead], matcher->work.items[stream.next + ahead]);
        if (fit == FIT_CONFLICTS) {
            break;
        }
        score += fit == FIT_AGREES ? 1U << (LOOKAHEAD - ahead) : 0;
    }
    return score;
}

/* A graph runs a node only after those that it depends on, which were captured earlier. So of the streams whose next
 * kernel fits, the earliest has it. Two that ran side by side are both doubtful. NULL when no work is left. */
static struct stream *choose_stream(struct matcher *matcher, size_t node)
{
    const struct trace *trace = matcher->trace;
    struct stream *best = NULL;
    enum fit best_fit = FIT_CONFLICTS;
    for (struct stream *stream = matcher->streams; stream < matcher->streams + matcher->stream_count; stream++) {
        if (stream->next == stream->end) {
            continue;
        }
        const slice_id work = matcher->work.items[stream->next];
        const enum fit fit = fit_of(matcher, &matcher->graph->nodes[node], work);
        if (!best || fit > best_fit) {
            best = stream;
            best_fit = fit;
        } else if (fit == best_fit) {
            const slice_id rival = matcher->work.items[best->next];
            const bool overlap = range_length(range_intersect(slice_range(trace, work), slice_range(trace, rival))) > 0;
            const int64_t lead =
                overlap ? (int64_t)run_ahead(matcher, node, *stream) - run_ahead(matcher, node, *best) : 0;
            stream->doubtful |= overlap && fit == FIT_AGREES;
            best->doubtful |= overlap && fit == FIT_AGREES;
            best = lead > 0 || (lead == 0 && slice_start(trace, work) < slice_start(trace, rival)) ? stream : best;
        }
    }
    return best;
}

static bool split_streams(struct matcher *matcher)
{
    const struct slice_list work = matcher->work;
    for (size_t i = 0; i < work.count; i++) {
        if (i == 0 || slice_track(matcher->trace, work.items[i]) != slice_track(matcher->trace, work.items[i - 1])) {
            if (matcher->stream_count == MOST_STREAMS) {
                return false;
            }
            matcher->streams[matcher->stream_count++].next = i;
        }
        matcher->streams[matcher->stream_count - 1].end = i + 1;
    }
    return true;
}

/* The profiler may lose a replay's last kernel. Where the calls name their kernels, a few more can be told missing, and
 * any number where the recording begins or ends. */
static size_t most_lost(const struct trace *trace, const struct replay *replay, const struct captured_graph *graph)
{
    enum { NODES_FOR_A_LOSS = 50, FEWEST_TO_TELL_A_GRAPH = 16 };
    bool named = false;
    for (size_t node = 0; node < min_size(graph->node_count, LOOKAHEAD); node++) {
        named |= graph->nodes[node].name != 0;
    }
    const slice_id last = replay->work.items[replay->work.count - 1];
    const struct slice_list all = trace->devices[slice_device(trace, last)].work;
    const bool is_cut = all.items[all.count - 1] == last && replay->work.count >= FEWEST_TO_TELL_A_GRAPH &&
                        trace->ranks[slice_rank(trace, last)].is_part;
    return !named ? 1 : is_cut ? graph->node_count : 1 + graph->node_count / NODES_FOR_A_LOSS;
}

/* An op that lost a kernel would seem too fast, and of like kernels in a row any may be the lost one. */
static void doubt_neighbours(const struct captured_graph *graph, size_t lost, const uint32_t *positions,
                             struct origin *origins)
{
    const struct graph_node *nodes = graph->nodes;
    for (int32_t direction = -1; direction <= 1; direction += 2) {
        for (size_t node = lost + (size_t)direction; node < graph->node_count && positions[node] != NO_INDEX;
             node += (size_t)direction) {
            const bool same_op = nodes[node].op == nodes[lost].op && nodes[node].op != NO_INDEX;
            if (!same_op &&
                !(nodes[node].name && nodes[node].name == nodes[lost].name && lost + 1 < graph->node_count)) {
                break;
            }
            origins[positions[node]].doubtful = true;
        }
    }
}

static bool pair_nodes(struct matcher *matcher, struct graph_match *match, uint32_t *positions, struct origin *origins)
{
    const struct captured_graph *graph = matcher->graph;
    size_t fits[FIT_AGREES + 1] = {0};
    size_t skipped = 0;
    for (size_t node = 0; node < graph->node_count; node++) {
        job_check_every(node);
        const struct graph_node *own = &graph->nodes[node];
        struct stream *stream = choose_stream(matcher, node);
        const enum fit fit = stream ? fit_of(matcher, own, matcher->work.items[stream->next]) : FIT_CONFLICTS;
        positions[node] = NO_INDEX;
        if (!stream || (fit == FIT_CONFLICTS && own->name)) {
            if (++skipped > match->lost) {
                return false;
            }
            continue;
        }
        fits[fit]++;
        const slice_id work = matcher->work.items[stream->next];
        match->grids_differ |=
            grids_differ(slice_detail(matcher->donor, own->call), slice_detail(matcher->trace, work));
        positions[node] = (uint32_t)stream->next++;
        origins[positions[node]] = (struct origin){fit == FIT_CONFLICTS ? NO_INDEX : own->call, stream->doubtful};
        stream->doubtful = false;
    }
    return fits[FIT_CONFLICTS] * AGREEMENTS_FOR_A_CONFLICT <= (match->lost ? 0 : fits[FIT_AGREES]);
}

struct graph_match graph_match_of(struct arena *arena, const struct trace *trace, const struct replay *replay,
                                  const struct captured_graph *graph)
{
    struct graph_match match = {.graph = graph, .lost = graph->node_count - replay->work.count};
    if (graph->node_count < replay->work.count || match.lost > most_lost(trace, replay, graph)) {
        return match;
    }
    struct matcher matcher = {trace, graph->donor->trace, replay->work, graph};
    uint32_t *positions = arena_resize(arena, NULL, graph->node_count, sizeof(*positions));
    struct origin *origins = arena_resize(arena, NULL, replay->work.count, sizeof(*origins));
    if (split_streams(&matcher) && pair_nodes(&matcher, &match, positions, origins)) {
        for (size_t node = 0; node < graph->node_count; node++) {
            if (positions[node] == NO_INDEX) {
                doubt_neighbours(graph, node, positions, origins);
            }
        }
        match.origins = origins;
    } else {
        arena_release(arena, origins);
    }
    arena_release(arena, positions);
    return match;
}
