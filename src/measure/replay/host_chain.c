/* Chains the host's nodes. A thread keeps the time between its calls. Where it stood still while another thread of its
 * process made calls, as the caller does while backward runs, it goes on from that thread instead. */
#include "measure/replay/graph.h"

#include "base/job.h"
#include "base/sort.h"

/* Calls are ordered by one of their ends, so those that reach into a range lie a few places outside it. */
enum { NEARBY_CALLS = 16 };

static bool is_replayed(const struct construction *site, const struct call *call, struct time_range launches)
{
    const struct waits *waits = site->graph->waits;
    if (!waits->drives[slice_track(site->scope->trace, call->slice)] ||
        (call->first_work == NO_INDEX && !call->may_block)) {
        return false;
    }
    if (!site->graph->basis.of_steps) {
        return range_holds_some(launches, call_range(waits, call));
    }
    return call->role == CALL_AWAITS_RESULT
               ? call_range(waits, call).end > launches.start && call_range(waits, call).end <= launches.end
               : call_range(waits, call).start >= launches.start && call_range(waits, call).start < launches.end;
}

void host_add_calls(struct construction *site)
{
    const struct waits *waits = site->graph->waits;
    const struct trace *trace = waits->trace;
    for (uint32_t index = 0; index < trace->group_count; index++) {
        const struct process *process = &waits->processes[index];
        const struct time_range launches = site->parts[trace->groups[index].rank].launches;
        const size_t first = waits_first_call_from(waits, index, launches.start);
        const size_t end =
            min_size(waits_first_call_from(waits, index, launches.end) + NEARBY_CALLS, process->end_call);
        for (size_t position = first - min_size(NEARBY_CALLS, first - process->first_call); position < end;
             position++) {
            job_check_every(position);
            const uint32_t subject = waits->call_order[position];
            const struct call *call = &waits->calls.items[subject];
            if (is_replayed(site, call, launches)) {
                const uint32_t thread = slice_track(trace, call->slice);
                site->node_of_call[subject] =
                    graph_add_node(site, NODE_CALL_START, call_range(waits, call).start, subject, thread);
                graph_add_node(site, NODE_CALL_END, call_range(waits, call).end, subject, thread);
            }
        }
    }
}

struct thread_chain {
    uint32_t last;     /* THE_PAST before its first node */
    int64_t free_from; /* when its last call that may block returned; calls nested in that one lead nowhere */
    bool launches;
};

struct chain {
    struct construction *site;
    struct thread_chain *threads;
    uint32_t *anchors; /* for each node, the last node of the main thread that leads to it */
    uint32_t main_thread;
    uint32_t latest; /* of the process */
    bool latest_waited;
};

static int64_t began(const struct graph *graph, uint32_t node)
{
    return graph->nodes.items[node - (graph->nodes.items[node].kind == NODE_CALL_END)].time;
}

/* The main thread only goes on from work that it started itself, so that a thread in the background cannot take its
 * waits away from it. */
static bool takes_over(const struct chain *chain, const struct node *node)
{
    const struct graph *graph = chain->site->graph;
    const struct thread_chain *thread = &chain->threads[node->track];
    if (chain->latest == THE_PAST || node->kind == NODE_CALL_END) {
        return false;
    }
    if (thread->last == THE_PAST) {
        return true;
    }
    const struct time_range idle = {graph->nodes.items[thread->last].time, node->time};
    if (chain->latest_waited && range_length(idle) >= SHORTEST_SLEEP_NS &&
        ends_promptly_after(idle, graph->nodes.items[chain->latest].time)) {
        return true;
    }
    return began(graph, chain->latest) >= idle.start &&
           (node->track != chain->main_thread || !thread->launches || chain->anchors[chain->latest] == thread->last);
}

/* Returns whether it waited. */
static bool link_return(struct construction *site, uint32_t node)
{
    const struct graph *graph = site->graph;
    const struct node *end = &graph->nodes.items[node];
    struct conditions conditions;
    conditions_of_call(graph->waits, end->subject, &conditions);
    const struct edge own = {node - 1, node, EDGE_HOST,
                             conditions.has_cause ? conditions.own_ns : end->time - end[-1].time,
                             .unexplained_ns = conditions.unexplained_ns};
    graph_add_conditions(site, node, &conditions);
    graph_add_edge(site, own, 0);
    if (conditions.has_cause && graph->node_of_work[conditions.items[0].source] == THE_PAST) {
        windows_note_held(site, graph->waits->trace->tracks[end->track].rank,
                          (struct time_range){end[-1].time, conditions.items[0].met_ns});
    }
    return conditions.has_cause;
}

static void link_node(struct chain *chain, uint32_t index)
{
    struct graph *graph = chain->site->graph;
    struct node *node = &graph->nodes.items[index];
    struct thread_chain *thread = &chain->threads[node->track];
    const struct call *call = node->kind == NODE_MARK ? NULL : &graph->waits->calls.items[node->subject];
    const bool returns = node->kind == NODE_CALL_END && call->may_block;
    const uint32_t from = returns ? index - 1 : takes_over(chain, node) ? chain->latest : thread->last;
    bool waited = false;
    if (returns) {
        waited = link_return(chain->site, index);
    } else if (from != THE_PAST) {
        graph_add_edge(chain->site, (struct edge){from, index, EDGE_HOST, node->time - graph->nodes.items[from].time},
                       0);
    }
    node->runs_alone = from == chain->latest;
    chain->anchors[index] = node->track == chain->main_thread ? index : chain->anchors[from];
    thread->launches |= call && call->first_work != NO_INDEX;
    if (returns || thread->last == THE_PAST || began(graph, index) >= thread->free_from) {
        thread->free_from = returns ? node->time : thread->last == THE_PAST ? INT64_MIN : thread->free_from;
        thread->last = chain->latest = index;
        chain->latest_waited = waited;
    }
}

void host_link_nodes(struct construction *site)
{
    struct graph *graph = site->graph;
    const struct trace *trace = graph->waits->trace;
    int64_t *keys = ARENA_ARRAY(site->scratch, int64_t, graph->nodes.count);
    index_vector order = {0};
    for (uint32_t index = 0; index < graph->nodes.count; index++) {
        if (graph->nodes.items[index].kind >= NODE_CALL_START) {
            keys[index] = graph->nodes.items[index].time;
            VECTOR_PUSH(site->scratch, &order, index);
        }
    }
    sort_indexes(site->scratch, order.items, order.count, keys);
    for (size_t position = 0; position < order.count; position++) {
        keys[order.items[position]] = trace->tracks[graph->nodes.items[order.items[position]].track].group;
    }
    sort_indexes(site->scratch, order.items, order.count, keys);
    for (uint32_t process = 0; process < trace->group_count; process++) {
        graph->host_ranges[process] = (struct time_range){0};
    }
    struct chain chain = {site, ARENA_ARRAY(site->scratch, struct thread_chain, trace->track_count),
                          ARENA_ARRAY(site->scratch, uint32_t, graph->nodes.count)};
    for (size_t position = 0; position < order.count; position++) {
        job_check_every(position);
        const uint32_t index = order.items[position];
        const int64_t process = keys[index];
        if (position == 0 || process != keys[order.items[position - 1]]) {
            chain.main_thread = graph->waits->processes[process].main_thread;
            chain.latest = THE_PAST;
            graph->host_ranges[process].start = graph->nodes.items[index].time;
        }
        graph->host_ranges[process].end = graph->nodes.items[index].time;
        link_node(&chain, index);
    }
}
