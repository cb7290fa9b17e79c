/* Follows a replay back from the ends of its windows. */
#include "measure/replay/labels.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/replay/run.h"

enum {
    MOST_FOLLOWED_RANKS = 64, /* the paths of a large job's ranks meet at its first collective */
};

struct row_tally {
    double share;
    double longest;
    struct path_stretch example;
    uint32_t rank; /* that has the most */
    double rank_share;
};

struct walk {
    const struct replay *replay;
    const struct labels *labels;
    struct arena *arena; /* of the result */
    struct row_tally *tallies;
    struct map rank_places;
    VECTOR(double) rank_shares;
    bool *followed; /* for each edge, whether its stretches are listed; NULL when none are wanted */
    bool lists;     /* those of the edge in hand */
    VECTOR(struct path_stretch) stretches;

    const struct window *first; /* of the windows in a row that are being followed */
    const struct window *window;
    double time; /* all after it is accounted for */
};

static double start_of(const struct walk *walk, const struct window *window)
{
    const double start = replay_time(walk->replay, window->start);
    if (!walk->replay->by_host) {
        return start;
    }
    /* A first step's host may have waited for earlier work. */
    const double host_start = replay_time(walk->replay, window->host_start);
    const bool is_first = walk->replay->graph->nodes.items[window->host_start].kind == NODE_MARK &&
                          walk->replay->deciders[window->host_start] == NO_INDEX;
    return is_first && start < replay_time(walk->replay, window->host_end) ? fmax(start, host_start) : host_start;
}

static void tally_rank(struct walk *walk, uint32_t row, uint32_t rank, double share)
{
    const uint32_t place = map_get_or_put(&walk->rank_places, map_pair(row, rank), (uint32_t)walk->rank_shares.count);
    if (place == walk->rank_shares.count) {
        VECTOR_PUSH(walk->replay->arena, &walk->rank_shares, 0);
    }
    struct row_tally *tally = &walk->tallies[row];
    walk->rank_shares.items[place] += share;
    if (walk->rank_shares.items[place] > tally->rank_share) {
        tally->rank_share = walk->rank_shares.items[place];
        tally->rank = rank;
    }
}

/* Gives the time back to `from` to a stretch's row. `culprit` is the track whose rank is to have it. */
static void account(struct walk *walk, double from, struct path_stretch stretch, uint32_t culprit)
{
    const double until = walk->time;
    from = fmax(from, start_of(walk, walk->first));
    if (!(from < until)) {
        return;
    }
    double share = 0;
    while (walk->time > from) {
        while (walk->window > walk->first && start_of(walk, walk->window) >= walk->time) {
            walk->window--;
        }
        const double start = fmax(from, start_of(walk, walk->window));
        share += walk->window->weight * (walk->time - start);
        walk->time = start;
    }
    if (walk->followed) {
        stretch.range = (struct time_range){round_to_i64(from), round_to_i64(until)};
    }
    struct row_tally *tally = &walk->tallies[stretch.row];
    tally->share += share;
    if (until - from > tally->longest) {
        tally->longest = until - from;
        tally->example = stretch;
    }
    if (culprit != NO_INDEX) {
        tally_rank(walk, stretch.row, walk->replay->graph->waits->trace->tracks[culprit].rank, share);
    }
    if (walk->lists) {
        VECTOR_PUSH(walk->arena, &walk->stretches, stretch);
    }
}

static void follow_host_edge(struct walk *walk, uint32_t index, double source_time)
{
    const struct graph *graph = walk->replay->graph;
    const struct edge *edge = &graph->edges.items[index];
    const uint32_t thread = edge_host_track(graph, edge);
    const struct warp *warp = &walk->replay->host_time[graph->waits->trace->tracks[thread].group];
    const int64_t start = edge_host_range(graph, edge).start;
    for (uint32_t piece = walk->labels->first_pieces[index + 1]; piece-- > walk->labels->first_pieces[index];) {
        const struct host_piece *label = &walk->labels->pieces.items[piece];
        const double offset =
            (double)(label->start - start) + warp_gain(warp, (struct time_range){start, label->start});
        const uint32_t track = label->slice == NO_INDEX ? thread : slice_track(graph->waits->trace, label->slice);
        account(
            walk, source_time + offset,
            (struct path_stretch){host_piece_range(graph, walk->labels, index, piece), track, label->slice, label->row},
            thread);
    }
}

/* The node whose track is to blame for work: for a collective, the start of its last device. */
static uint32_t culprit_of_run(const struct replay *replay, const struct edge *edge)
{
    const struct graph *graph = replay->graph;
    const bool shared = graph->nodes.items[edge->from].kind == NODE_ARRIVAL && replay->deciders[edge->from] != NO_INDEX;
    return shared ? graph->edges.items[replay->deciders[edge->from]].from : edge->to;
}

static void follow_edge(struct walk *walk, uint32_t index)
{
    const struct replay *replay = walk->replay;
    const struct graph *graph = replay->graph;
    const struct waits *waits = graph->waits;
    const struct edge *edge = &graph->edges.items[index];
    const struct node *node = &graph->nodes.items[edge->to];
    const double gain = replay_gain(replay, edge);
    const double source_time = replay_time(replay, edge->to) - (double)edge->lag_ns - (isfinite(gain) ? gain : 0);
    const slice_id slice = node->subject == NO_INDEX      ? NO_INDEX
                           : node->kind < NODE_CALL_START ? waits->works.items[node->subject].slice
                                                          : waits->calls.items[node->subject].slice;
    struct path_stretch stretch = {{node->time - edge->lag_ns, node->time}, node->track, slice, ROW_UNEXPLAINED};
    if (edge->unexplained_ns > 0) {
        const double explained = (double)(edge->lag_ns - edge->unexplained_ns) + (edge_is_on_host(edge) ? 0 : gain);
        account(walk, source_time + explained, stretch, node->track);
    }
    if (edge_is_on_host(edge)) {
        follow_host_edge(walk, index, source_time);
    } else if (edge->kind == EDGE_RUN) {
        stretch.row = walk->labels->row_of_node[edge->to - 1];
        account(walk, source_time, stretch, graph->nodes.items[culprit_of_run(replay, edge)].track);
    } else {
        stretch.row = edge->kind == EDGE_LAUNCH   ? ROW_LAUNCH_DELAY
                      : edge->kind == EDGE_QUEUED ? ROW_QUEUED_DELAY
                                                  : ROW_UNEXPLAINED;
        account(walk, source_time, stretch, node->track);
    }
}

/* Gives a row to the time before the node at which a path begins. */
static void account_for_beginning(struct walk *walk, const struct node *node)
{
    const struct graph *graph = walk->replay->graph;
    const struct trace *trace = graph->waits->trace;
    const bool on_other_rank = node->track != NO_INDEX && trace->tracks[node->track].rank != walk->first->rank &&
                               trace->rank_count > 1 && graph->basis.has_matched_collectives;
    walk->lists = walk->followed != NULL;
    account(
        walk, -INFINITY,
        (struct path_stretch){graph->basis.range, NO_INDEX, NO_INDEX, on_other_rank ? ROW_LATE_START : ROW_UNEXPLAINED},
        on_other_rank ? node->track : NO_INDEX);
}

/* Steps in a row are followed as one chain, so work that spills into the next step counts only if that waits for it. */
static void follow_windows(struct walk *walk, const struct window *first, const struct window *last)
{
    const struct replay *replay = walk->replay;
    uint32_t node = replay->by_host ? last->host_end : last->end;
    walk->first = first;
    walk->window = last;
    walk->time = replay_time(replay, node);
    for (size_t count = 0; walk->time > start_of(walk, first) && replay->deciders[node] != NO_INDEX; count++) {
        job_check_every(count);
        const uint32_t edge = replay->deciders[node];
        walk->lists = walk->followed && !walk->followed[edge];
        if (walk->lists) {
            walk->followed[edge] = true;
        }
        follow_edge(walk, edge);
        node = replay->graph->edges.items[edge].from;
    }
    account_for_beginning(walk, &replay->graph->nodes.items[node]);
}

static void follow_all(struct walk *walk)
{
    const struct graph *graph = walk->replay->graph;
    const struct window *windows = graph->windows.items;
    const uint32_t stride = (graph->rank_count + MOST_FOLLOWED_RANKS - 1) / MOST_FOLLOWED_RANKS;
    uint32_t ranks_before = 0;
    for (size_t first = 0, end = 1; first < graph->windows.count; first = end++) {
        while (end < graph->windows.count && windows[end].start == windows[end - 1].end) {
            end++;
        }
        ranks_before += first > 0 && windows[first].rank != windows[first - 1].rank;
        if (ranks_before % stride == 0 && replay_counts(walk->replay, &windows[first])) {
            follow_windows(walk, &windows[first], &windows[end - 1]);
        }
    }
}

static int compare_rows(const void *a, const void *b, const void *context)
{
    const struct row_tally *tallies = context;
    return COMPARE_VALUES(tallies[((const struct path_row *)b)->key].share,
                          tallies[((const struct path_row *)a)->key].share);
}

static void find_limit(struct critical_path *path)
{
    const int64_t launch_ns = path->parts_ns[PATH_LAUNCH] - path->unexplained_ns;
    const int64_t host_ns = path->parts_ns[PATH_HOST] - path->profiler_ns - path->late_start_ns;
    path->limit = launch_ns > host_ns ? PATH_LAUNCH : PATH_HOST;
    path->limit_ns = host_ns + launch_ns;
    for (enum path_part part = 0; part < PATH_HOST; part++) {
        path->limit = path->parts_ns[part] > path->limit_ns ? part : path->limit;
        path->limit_ns = max_i64(path->limit_ns, path->parts_ns[part]);
    }
    if (path->limit_ns == 0 || path->unexplained_ns > path->limit_ns) {
        path->limit = PATH_PART_COUNT;
        path->limit_ns = 0;
    }
}

/* The first row takes what rounding leaves, so that they add up. */
static void list_rows(struct walk *walk, struct critical_path *path)
{
    const struct labels *labels = walk->labels;
    double sum = 0;
    for (size_t key = 0; key < labels->rows.count; key++) {
        sum += walk->tallies[key].share;
    }
    if (!(sum > 0 && isfinite(sum))) {
        memset(walk->tallies, 0, labels->rows.count * sizeof(*walk->tallies));
        walk->tallies[ROW_UNEXPLAINED] = (struct row_tally){sum = 1, .example = {.slice = NO_INDEX}};
    }
    VECTOR(struct path_row) rows = {0};
    for (uint32_t key = 0; key < labels->rows.count && path->step_ns > 0; key++) {
        const struct label *label = &labels->rows.items[key];
        const struct row_tally *tally = &walk->tallies[key];
        if (tally->share > 0) {
            const int64_t total_ns = round_to_i64(label->share * (double)path->step_ns);
            VECTOR_PUSH(walk->arena, &rows,
                        (struct path_row){label->subject, label->part, label->name, label->alike_count,
                                          round_to_i64(floor(tally->share / sum * (double)path->step_ns)),
                                          walk->followed ? total_ns : UNKNOWN,
                                          2 * tally->rank_share > tally->share ? tally->rank : NO_INDEX,
                                          tally->example.slice, tally->example.range, key, label->is_profiler});
        }
    }
    sort_items(walk->replay->arena, rows.items, rows.count, sizeof(*rows.items), compare_rows, walk->tallies);
    int64_t left_ns = path->step_ns;
    for (size_t index = rows.count; index-- > 0;) {
        struct path_row *row = &rows.items[index];
        row->on_path_ns = index ? min_i64(row->on_path_ns, left_ns) : left_ns;
        row->total_ns = row->total_ns == UNKNOWN ? UNKNOWN : max_i64(row->total_ns, row->on_path_ns);
        left_ns -= row->on_path_ns;
        path->parts_ns[row->part] += row->on_path_ns;
        path->unexplained_ns += row->subject == SUBJECT_UNEXPLAINED ? row->on_path_ns : 0;
        path->late_start_ns += row->subject == SUBJECT_LATE_START ? row->on_path_ns : 0;
        path->profiler_ns += row->is_profiler ? row->on_path_ns : 0;
    }
    path->rows = rows.items;
    path->row_count = rows.count;
    find_limit(path);
}

static void list_stretches(struct walk *walk, struct critical_path *path)
{
    uint32_t *row_of_key = ARENA_ARRAY(walk->replay->arena, uint32_t, walk->labels->rows.count);
    for (uint32_t row = 0; row < path->row_count; row++) {
        row_of_key[path->rows[row].key] = row;
    }
    path->stretches = walk->stretches.items;
    path->stretch_count = path->row_count ? walk->stretches.count : 0;
    for (size_t index = 0; index < path->stretch_count; index++) {
        walk->stretches.items[index].row = row_of_key[walk->stretches.items[index].row];
    }
    SORT_BY(walk->replay->arena, walk->stretches.items, path->stretch_count, RISING(range.start));
}

const struct critical_path *critical_path_after(struct arena *arena, const struct scope *scope,
                                                struct change_list changes)
{
    const struct graph *graph = graph_of(scope);
    struct critical_path *path = ARENA_NEW(arena, struct critical_path);
    path->step_ns = UNKNOWN;
    path->limit = PATH_PART_COUNT;
    if (graph->basis.step_ns == UNKNOWN) {
        return path;
    }
    struct arena *scratch = arena_create(arena);
    const struct replay replay = replay_run(scratch, graph, changes);
    struct walk walk = {&replay, labels_of(scope), arena, .rank_places.arena = scratch};
    walk.tallies = ARENA_ARRAY(scratch, struct row_tally, walk.labels->rows.count);
    walk.followed = changes.count == 0 ? ARENA_ARRAY(scratch, bool, graph->edges.count) : NULL;
    path->step_ns = replay.step_ns;
    follow_all(&walk);
    list_rows(&walk, path);
    list_stretches(&walk, path);
    arena_destroy(scratch);
    return path;
}

static const void *compute_path(struct arena *arena, const void *scope)
{
    return critical_path_after(arena, scope, (struct change_list){0});
}

const struct critical_path *measure_critical_path(const struct scope *scope)
{
    return memo_get(scope->measures, compute_path);
}

const char *path_part_name(enum path_part part)
{
    static const char *const names[PATH_PART_COUNT + 1] = {"compute", "communication", "copy", "host", "launch"};
    return names[part];
}
