/* Ties device work to its launch and its op, and flows to their slices. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "base/sort.h"
#include "store/index.h"
#include "store/slice.h"

static int compare_links(const void *a, const void *b, const void *context)
{
    const struct link *first = a;
    const struct link *second = b;
    return first->key != second->key
               ? COMPARE_VALUES(first->key, second->key)
               : COMPARE_VALUES(slice_start(context, first->slice), slice_start(context, second->slice));
}

static void sort_sources(struct builder *builder, enum link_kind kind)
{
    const link_vector *sources = &builder->sources[kind];
    sort_items(builder->scratch, sources->items, sources->count, sizeof(struct link), compare_links, builder->trace);
}

/* Keys can be used again, so this takes the latest source that starts by the target's start, else the first.
 * `hint` is where the last search ended. */
static slice_id source_of(const struct builder *builder, enum link_kind kind, const struct link *target, size_t *hint)
{
    const link_vector *sources = &builder->sources[kind];
    size_t after = 0;
    BISECT_NEAR(after, sources->count, *hint, compare_links(&sources->items[middle], target, builder->trace) <= 0);
    *hint = after;
    for (size_t at = after ? after - 1 : 0; at <= after && at < sources->count; at++) {
        if (sources->items[at].key == target->key && sources->items[at].slice != target->slice) {
            return sources->items[at].slice;
        }
    }
    return NO_INDEX;
}

static int compare_launched(const void *a, const void *b, const void *context)
{
    const slice_id first = *(const slice_id *)a;
    const slice_id second = *(const slice_id *)b;
    const int order = COMPARE_VALUES(slice_launch(context, first), slice_launch(context, second));
    return order ? order : COMPARE_VALUES(slice_start(context, first), slice_start(context, second));
}

static bool may_be_launch(const struct trace *trace, struct flow flow)
{
    return kind_is_gpu_work(slice_kind(trace, flow.to)) && slice_device(trace, flow.from) == NO_INDEX;
}

static void launch_by_flows(const struct builder *builder)
{
    const struct trace *trace = builder->trace;
    for (const struct flow *flow = trace->flows; flow < trace->flows + trace->flow_count; flow++) {
        if (may_be_launch(trace, *flow) &&
            (slice_launch(trace, flow->to) == NO_INDEX || slice_kind(trace, flow->from) == KIND_FRAMEWORK_OP)) {
            builder->parts->launch[flow->to] = flow->from;
        }
    }
}

struct launch_search {
    const struct builder *builder;
    slice_id *found; /* for each target */
};

static void search_launches(void *context, size_t begin, size_t end)
{
    const struct launch_search *search = context;
    const struct link *targets = search->builder->targets[LINK_LAUNCH].items;
    for (size_t i = begin, hint = 0; i < end; i++) {
        search->found[i] = source_of(search->builder, LINK_LAUNCH, &targets[i], &hint);
    }
}

static size_t choose_launched(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    const struct builder *builder = context;
    const struct trace *trace = builder->trace;
    size_t count = 0;
    for (slice_id slice = begin; slice < end; slice++) {
        const slice_id launch = builder->parts->launch[slice];
        if (launch != NO_INDEX) {
            chosen[count++] = slice;
            if (slice_activity(trace, launch) == ACTIVITY_GRAPH_LAUNCH) {
                trace->columns.flags[slice] |= SLICE_FROM_GRAPH;
            }
        }
    }
    return count;
}

static void link_launches(struct builder *builder)
{
    struct trace_private *parts = builder->parts;
    const link_vector *targets = &builder->targets[LINK_LAUNCH];
    if (builder->launches_by_flows) {
        launch_by_flows(builder);
    }
    sort_sources(builder, LINK_LAUNCH);
    /* A slice may be a target twice, and then the later one holds. */
    struct launch_search search = {builder, arena_resize(builder->scratch, NULL, targets->count, sizeof(slice_id))};
    parallel_run_stretches(targets->count, STRETCH_ITEMS, search_launches, &search);
    for (size_t i = 0; i < targets->count; i++) {
        if (search.found[i] != NO_INDEX) {
            parts->launch[targets->items[i].slice] = search.found[i];
        }
    }
    arena_release(builder->scratch, search.found);
    const index_vector launched = parallel_choose(parts->bulk, parts->linked_count, choose_launched, builder);
    parallel_sort(builder->scratch, launched.items, launched.count, NULL, compare_launched, builder->trace);
    parts->launched = (struct slice_list){launched.items, launched.count};
}

static void own_by_launch(void *context, size_t begin, size_t end)
{
    const struct builder *builder = context;
    const struct trace_private *parts = builder->parts;
    for (slice_id slice = (slice_id)begin; slice < end; slice++) {
        const bool is_replayed = slice_has_flag(builder->trace, slice, SLICE_FROM_GRAPH);
        parts->owner[slice] = is_replayed ? NO_INDEX : nearest_op(builder, parts->launch[slice]);
    }
}

static void link_owners(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    if (!trace->kind_counts[KIND_FRAMEWORK_OP] && !builder->sources[LINK_OWNER].count) {
        return;
    }
    parts->owned_count = parts->linked_count;
    parts->owner = arena_resize(parts->bulk, NULL, parts->owned_count, sizeof(slice_id));
    parallel_run_stretches(parts->owned_count, STRETCH_ITEMS, own_by_launch, builder);

    bool sorted = false;
    const link_vector *targets = &builder->targets[LINK_OWNER];
    for (size_t i = 0, hint = 0; i < targets->count; i++) {
        const slice_id slice = targets->items[i].slice;
        if (parts->owner[slice] == NO_INDEX) {
            if (!sorted) {
                sort_sources(builder, LINK_OWNER);
                sorted = true;
            }
            const slice_id owner = source_of(builder, LINK_OWNER, &targets->items[i], &hint);
            /* An op around a graph's launch does not own the kernels that it replays. */
            const bool owns = !slice_has_flag(trace, slice, SLICE_FROM_GRAPH) || slice_is_borrowed(trace, owner);
            parts->owner[slice] = owns ? owner : NO_INDEX;
        }
    }
}

static slice_id slice_of_flow_end(const struct trace *trace, struct flow_end end)
{
    if (end.track == NO_INDEX) {
        return end.slice;
    }
    if (!end.next) {
        return track_slice_at(trace, end.track, end.time);
    }
    const struct track *track = &trace->tracks[end.track];
    const slice_id next = track_first_from(trace, end.track, end.time);
    return next < track->first_slice + track->slice_count ? next : NO_INDEX;
}

static void link_flows(struct builder *builder)
{
    struct trace *trace = builder->trace;
    struct flow *flows = ARENA_ARRAY(builder->parts->bulk, struct flow, builder->flows.count);
    struct flow *reversed = ARENA_ARRAY(builder->parts->bulk, struct flow, builder->flows.count);
    for (size_t i = 0; i < builder->flows.count; i++) {
        job_check_every(i);
        const slice_id from = slice_of_flow_end(trace, builder->flows.items[i].from);
        const slice_id to = slice_of_flow_end(trace, builder->flows.items[i].to);
        if (from != NO_INDEX && to != NO_INDEX && from != to) {
            flows[trace->flow_count] = (struct flow){from, to};
            reversed[trace->flow_count++] = (struct flow){to, from};
        }
    }
    VECTOR_RELEASE(builder->scratch, &builder->flows);
    SORT_BY(builder->scratch, flows, trace->flow_count, RISING(from));
    SORT_BY(builder->scratch, reversed, trace->flow_count, RISING(from));
    trace->flows = flows;
    builder->parts->reversed_flows = reversed;
}

void freeze_links(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    link_flows(builder);
    for (size_t i = 0; builder->launches_by_flows && i < trace->flow_count; i++) {
        if (may_be_launch(trace, trace->flows[i])) {
            parts->linked_count = (uint32_t)max_size(parts->linked_count, trace->flows[i].to + 1);
        }
    }
    for (size_t kind = 0; kind < LINK_KIND_COUNT; kind++) {
        for (size_t i = 0; i < builder->targets[kind].count; i++) {
            parts->linked_count = (uint32_t)max_size(parts->linked_count, builder->targets[kind].items[i].slice + 1);
        }
    }
    parts->launch = new_index_block(parts->bulk, parts->linked_count);
    link_launches(builder);
    link_owners(builder);
    link_waits(builder);
    for (size_t kind = 0; kind < LINK_KIND_COUNT; kind++) {
        VECTOR_RELEASE(builder->scratch, &builder->sources[kind]);
        VECTOR_RELEASE(builder->scratch, &builder->targets[kind]);
    }
}
