#include "measure/model_passes.h"

#include "base/job.h"
#include "base/vector.h"
#include "measure/durations.h"

/* The kernels that a device runs in one layer before it goes on to another. In training, the first layer's backward
 * run and its next forward run are one visit. */
struct visit {
    uint32_t position; /* of its first kernel in trace->kernels */
    uint32_t kernel_count;
    uint32_t layer;
};

typedef VECTOR(struct visit) visit_vector;

/* The visits of one device. In a pipeline, a device has only some of the layers. */
struct walk {
    const struct visit *visits;
    size_t count;
    uint32_t lowest;
    uint32_t highest;
};

struct visit_stretch {
    size_t first;
    size_t end;
    int64_t pass_count;
};

static size_t worker_of(const struct trace *trace, slice_id kernel)
{
    const uint32_t device = slice_device(trace, kernel);
    return device != NO_INDEX ? device : (size_t)trace->device_count + slice_rank(trace, kernel);
}

/* Collectives run beside other layers than their own, so they say nothing of the order. */
static void list_visits(struct arena *scratch, const struct scope *scope, const struct model_map *map,
                        visit_vector *visits_by_worker)
{
    const struct trace *trace = scope->trace;
    for (uint32_t position = 0; position < trace->kernels.count; position++) {
        job_check_every(position);
        const slice_id kernel = trace->kernels.items[position];
        const struct model_place place = model_place_of(map, kernel);
        if (place.layer != NO_LAYER && place.part != MODEL_COMMUNICATION && scope_in_whole(scope, kernel)) {
            visit_vector *visits = &visits_by_worker[worker_of(trace, kernel)];
            if (visits->count == 0 || VECTOR_LAST(visits).layer != place.layer) {
                VECTOR_PUSH(scratch, visits, (struct visit){position, 0, place.layer});
            }
            VECTOR_LAST(visits).kernel_count++;
        }
    }
}

static struct walk walk_of(visit_vector visits)
{
    struct walk walk = {visits.items, visits.count, NO_LAYER, 0};
    for (size_t at = 0; at < visits.count; at++) {
        walk.lowest = (uint32_t)min_size(walk.lowest, visits.items[at].layer);
        walk.highest = (uint32_t)max_size(walk.highest, visits.items[at].layer);
    }
    return walk;
}

/* The first or last visit is cut if it has fewer kernels than both the visit beside it and its layer's nearest other
 * visit. Either alone could be a smaller layer, or a pass of another kind. */
static bool edge_is_cut(const struct walk *walk, bool last)
{
    const struct visit *edge = &walk->visits[last ? walk->count - 1 : 0];
    const ptrdiff_t inward = last ? -1 : 1;
    for (ptrdiff_t distance = 1; (size_t)distance < walk->count; distance++) {
        if (edge[distance * inward].layer == edge->layer) {
            return edge->kernel_count < edge[distance * inward].kernel_count &&
                   edge->kernel_count < edge[inward].kernel_count;
        }
    }
    return false;
}

/* Returns whether the step between a visit of the lowest layer and this one beside it jumps over the stack. */
static bool jumps(const struct walk *walk, size_t beside)
{
    return walk->visits[beside].layer == walk->highest && walk->highest > walk->lowest + 1;
}

/* From a visit of the lowest layer, by way of the highest, to the lowest again or to the end. */
static struct visit_stretch whole_passes(const struct walk *walk)
{
    struct visit_stretch passes = {SIZE_MAX};
    bool goes_backward = walk->highest == walk->lowest + 1 && walk->visits[walk->count - 1].layer == walk->lowest;
    bool has_turned = false;
    for (size_t at = edge_is_cut(walk, false); at < walk->count; at++) {
        const uint32_t layer = walk->visits[at].layer;
        const bool begins = passes.first == SIZE_MAX;
        if (layer == walk->lowest && (begins || has_turned)) {
            /* A pipeline's last backward runs follow no forward run, and belong to passes that were counted. */
            passes.pass_count += !begins && !jumps(walk, passes.end + 1);
            passes.first = begins ? at : passes.first;
            passes.end = at;
            goes_backward |= at > 0 && walk->visits[at - 1].layer != walk->highest;
            has_turned = false;
        }
        has_turned |= layer == walk->highest && !begins;
    }
    if (!goes_backward && has_turned && walk->visits[walk->count - 1].layer == walk->highest &&
        !edge_is_cut(walk, true)) {
        return (struct visit_stretch){passes.first, walk->count, passes.pass_count + 1};
    }
    if (goes_backward && passes.first == 0) {
        /* The first visit has only a forward run. The last has only a backward run, or else it has both. */
        passes.end++;
        passes.first += passes.end < walk->count;
    }
    return passes;
}

/* No pass is whole. But from the first change of layer to its next recurrence, every layer runs once. */
static struct visit_stretch one_round(const struct walk *walk)
{
    for (size_t at = 3; at < walk->count && walk->highest > walk->lowest + 1; at++) {
        const bool recurs =
            walk->visits[at - 1].layer == walk->visits[0].layer && walk->visits[at].layer == walk->visits[1].layer;
        if (recurs && at > walk->highest - walk->lowest) {
            return (struct visit_stretch){1, at, 1};
        }
    }
    return (struct visit_stretch){0, walk->count, 1};
}

struct model_passes model_passes_of(struct arena *arena, const struct scope *scope, const struct model_map *map)
{
    const size_t worker_count = (size_t)scope->trace->device_count + scope->trace->rank_count;
    struct kernel_stretch *stretches = ARENA_ARRAY(arena, struct kernel_stretch, worker_count);
    int64_t *layer_counts = ARENA_ARRAY(arena, int64_t, map->layer_count);
    struct model_passes passes = {scope->trace, stretches, layer_counts};
    struct arena *scratch = arena_create(arena);
    visit_vector *visits = ARENA_ARRAY(scratch, visit_vector, worker_count);
    size_t *counted_workers = ARENA_ARRAY(scratch, size_t, map->layer_count); /* so far, for each layer */
    list_visits(scratch, scope, map, visits);
    for (size_t worker = 0; worker < worker_count; worker++) {
        job_check();
        const struct walk walk = walk_of(visits[worker]);
        struct visit_stretch whole = walk.count > 1 ? whole_passes(&walk) : (struct visit_stretch){0};
        whole = whole.pass_count > 0 ? whole : one_round(&walk);
        stretches[worker] =
            (struct kernel_stretch){whole.first > 0 ? walk.visits[whole.first].position : 0,
                                    whole.end < walk.count ? walk.visits[whole.end].position : SIZE_MAX};
        passes.leaves_some_out |= whole.first > 0 || whole.end < walk.count;
        for (size_t at = whole.first; at < whole.end; at++) {
            const uint32_t layer = walk.visits[at].layer;
            layer_counts[layer] += counted_workers[layer] <= worker ? whole.pass_count : 0;
            counted_workers[layer] = worker + 1;
        }
    }
    arena_destroy(scratch);
    return passes;
}

bool model_passes_hold(const struct model_passes *passes, size_t position)
{
    const struct kernel_stretch *stretch =
        &passes->stretches[worker_of(passes->trace, passes->trace->kernels.items[position])];
    return position >= stretch->first && position < stretch->end;
}
