/* What a row of the path is worth: the step time without it. */
#include "measure/replay/labels.h"

#include "base/job.h"

enum {
    MOST_SAVINGS = 40,
    FEWEST_SAVINGS = 5,
    SAVINGS_BUDGET = 8000000, /* edges, over all the replays: a tenth of a second or so */
};

/* With a key of NO_INDEX, all the work. */
static struct slice_list work_of_row(struct arena *arena, const struct graph *graph, const struct labels *labels,
                                     uint32_t key)
{
    index_vector slices = {0};
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        if (graph->nodes.items[node].kind == NODE_WORK_START && (key == NO_INDEX || labels->row_of_node[node] == key)) {
            VECTOR_PUSH(arena, &slices, graph->waits->works.items[graph->nodes.items[node].subject].slice);
        }
    }
    return (struct slice_list){slices.items, slices.count};
}

static void add_host_stretches(struct arena *arena, const struct graph *graph, const struct labels *labels,
                               uint32_t key, struct change *change)
{
    VECTOR(struct host_stretch) stretches = {0};
    for (uint32_t edge = 0; edge < graph->edges.count; edge++) {
        job_check_every(edge);
        for (uint32_t piece = labels->first_pieces[edge]; piece < labels->first_pieces[edge + 1]; piece++) {
            if (labels->pieces.items[piece].row == key && edge_was_spent(&graph->edges.items[edge])) {
                VECTOR_PUSH(arena, &stretches,
                            (struct host_stretch){host_piece_range(graph, labels, edge, piece),
                                                  edge_host_track(graph, &graph->edges.items[edge])});
            }
        }
    }
    change->kind = CHANGE_HOST_TIME;
    change->stretches = stretches.items;
    change->stretch_count = stretches.count;
}

struct change path_row_change(struct arena *arena, const struct scope *scope, const struct path_row *row, double factor)
{
    struct change change = {CHANGE_SCALE, factor};
    switch (row->subject) {
    case SUBJECT_WORK:
        change.slices = work_of_row(arena, graph_of(scope), labels_of(scope), row->key);
        break;
    case SUBJECT_HOST_SLICE:
    case SUBJECT_HOST_CODE:
        add_host_stretches(arena, graph_of(scope), labels_of(scope), row->key, &change);
        break;
    case SUBJECT_LAUNCH_DELAY:
        change.kind = CHANGE_LAUNCH_DELAYS;
        break;
    case SUBJECT_QUEUED_DELAY:
        change.kind = CHANGE_QUEUED_DELAYS;
        break;
    case SUBJECT_UNEXPLAINED:
    case SUBJECT_LATE_START:
        break;
    }
    return change;
}

static const void *compute_savings(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct critical_path *path = measure_critical_path(scope);
    const size_t affordable = max_size(FEWEST_SAVINGS, SAVINGS_BUDGET / (graph_of(scope)->edges.count + 1));
    struct path_savings *savings = ARENA_NEW(arena, struct path_savings);
    savings->count = min_size(path->row_count, min_size(affordable, MOST_SAVINGS));
    int64_t *step_ns = ARENA_ARRAY(arena, int64_t, savings->count);
    struct arena *scratch = arena_create(arena);
    for (size_t index = 0; index < savings->count; index++) {
        const struct change change = path_row_change(scratch, scope, &path->rows[index], 0);
        step_ns[index] = !path_row_is_recorded(&path->rows[index])
                             ? UNKNOWN
                             : replay_step_ns(scratch, scope, (struct change_list){&change, 1});
        arena_clear(scratch);
    }
    savings->host_alone_ns = path->step_ns;
    if (path->row_count > 0) {
        const struct change change = {CHANGE_SCALE, 0,
                                      work_of_row(scratch, graph_of(scope), labels_of(scope), NO_INDEX)};
        savings->host_alone_ns = replay_step_ns(scratch, scope, (struct change_list){&change, 1});
    }
    arena_destroy(scratch);
    savings->step_ns = step_ns;
    return savings;
}

const struct path_savings *measure_path_savings(const struct scope *scope)
{
    return memo_get(scope->measures, compute_savings);
}
