#include "formats/torch/kineto.h"

#include "base/job.h"
#include "base/tokens.h"
#include "formats/gpu/launch.h"

static const struct {
    const char *key;
    enum kineto_argument argument;
} argument_keys[] = {
    {"External id", ARGUMENT_EXTERNAL_ID},
    {"external id", ARGUMENT_EXTERNAL_ID},
    {"correlation", ARGUMENT_CORRELATION},
    {"correlation_raw", ARGUMENT_CORRELATION}, /* as it was before TraceLens merged the ranks */
    {"device", ARGUMENT_DEVICE},
    {"graph id", ARGUMENT_GRAPH},
    {"grid", ARGUMENT_GRID},
    {"block", ARGUMENT_BLOCK},
    {"registers per thread", ARGUMENT_REGISTERS},
    {"shared memory", ARGUMENT_SHARED_BYTES},
    {"est. achieved occupancy %", ARGUMENT_OCCUPANCY},
    {"bytes", ARGUMENT_BYTES},
    {"size", ARGUMENT_BYTES},
    {"direction", ARGUMENT_DIRECTION},
    {"kind", ARGUMENT_DIRECTION},
    {"copy kind", ARGUMENT_DIRECTION},
    {"src kind", ARGUMENT_SOURCE_MEMORY},
    {"dst kind", ARGUMENT_TARGET_MEMORY},
    {"Input Dims", ARGUMENT_SHAPES},
    {"Input dims", ARGUMENT_SHAPES},
    {"Input type", ARGUMENT_TYPES},
    {"Concrete Inputs", ARGUMENT_VALUES},
    {"Input Strides", ARGUMENT_STRIDES},
    {"Call stack", ARGUMENT_CALL_STACK},
    {"flops", ARGUMENT_FLOPS},
    {"Collective name", ARGUMENT_COLLECTIVE},
    {"In msg nelems", ARGUMENT_ELEMENTS_IN},
    {"Out msg nelems", ARGUMENT_ELEMENTS_OUT},
    {"dtype", ARGUMENT_ELEMENT_TYPE},
    {"Process Group Name", ARGUMENT_GROUP},
    {"Group size", ARGUMENT_GROUP_SIZE},
    {"Process Group Ranks", ARGUMENT_GROUP_RANKS},
    {"Seq", ARGUMENT_SEQUENCE},
    {"Src Rank", ARGUMENT_PEER},
    {"Dst Rank", ARGUMENT_PEER},
    {"Bytes", ARGUMENT_BLOCK_BYTES},
    {"Addr", ARGUMENT_ADDRESS},
    {"Total Allocated", ARGUMENT_ALLOCATED},
    {"Total Reserved", ARGUMENT_RESERVED},
    {"Device Type", ARGUMENT_POOL_TYPE},
    {"Device Id", ARGUMENT_POOL_DEVICE},
    {"stream", ARGUMENT_STREAM},
    {"wait_on_stream", ARGUMENT_AWAITED_STREAM},
    {"wait_on_cuda_event_record_corr_id", ARGUMENT_AWAITED_RECORD},
};

void kineto_start(struct kineto *kineto, const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    kineto->arena = kineto->text.arena = kineto->item_text.arena = arena;
    kineto->call_details.arena = kineto->graph_launches.arena = kineto->item_launches.arena = arena;
    kineto->pool_numbers.arena = kineto->device_numbers.arena = kineto->group_members.arena = arena;
    kineto->builder = reading->builder;
    for (size_t i = 0; i < COUNT_OF(argument_keys); i++) {
        keywords_add(&kineto->argument_names, argument_keys[i].key, argument_keys[i].argument);
    }
    for (size_t i = 0; i < COUNT_OF(kineto->caches); i++) {
        kineto->caches[i].raw = strings_create(arena);
        VECTOR_PUSH(arena, &kineto->caches[i].converted, 0);
    }
}

uint64_t kineto_find_arguments(const struct kineto *kineto, const struct chrome_event *event, kineto_arguments found)
{
    _Static_assert(ARGUMENT_COUNT <= 64, "each argument has a bit");
    uint64_t bits = 0;
    memset(found, 0, sizeof(kineto_arguments));
    for (size_t i = 0; i < event->arg->count; i++) {
        const uint32_t argument = keywords_find(&kineto->argument_names, event->arg->items[i].key);
        if (argument != NO_INDEX) {
            found[argument] = &event->arg->items[i].value;
            bits |= UINT64_C(1) << argument;
        }
    }
    return bits;
}

static bool is_id(int64_t id)
{
    return id != UNKNOWN && id != 0;
}

static void link_call(struct kineto *kineto, int64_t correlation, uint32_t traits, detail_id detail, slice_id slice)
{
    builder_link_source(kineto->builder, LINK_LAUNCH, (uint64_t)correlation, slice);
    if (detail) {
        map_put(&kineto->call_details, (uint64_t)correlation, detail);
    }
    if (traits & LINKS_LAUNCH_GRAPH) {
        map_put(&kineto->graph_launches, (uint64_t)correlation, true);
        kineto->has_hip_graphs |= (traits & LINKS_THROUGH_HIP) != 0;
    }
}

static void link_work(struct kineto *kineto, struct kineto_ids ids, slice_id slice)
{
    if (is_id(ids.correlation)) {
        builder_link_target(kineto->builder, LINK_LAUNCH, (uint64_t)ids.correlation, slice);
        VECTOR_PUSH(kineto->arena, &kineto->work, (struct kineto_work){ids.correlation, slice});
    }
    /* In files of 2023 it is a copy of the correlation, and would name the wrong op. */
    if (is_id(ids.op) && ids.op != ids.correlation) {
        builder_link_target(kineto->builder, LINK_OWNER, (uint64_t)ids.op, slice);
    }
}

/* A record of a wait has its call's correlation, and -1 for what the profiler does not know. */
static void add_wait(struct kineto *kineto, const struct chrome_event *event)
{
    const int64_t call = kineto_integer(kineto, ARGUMENT_CORRELATION);
    const int64_t stream = kineto_integer(kineto, ARGUMENT_STREAM);
    const int64_t awaited = kineto_integer(kineto, ARGUMENT_AWAITED_STREAM);
    const int64_t record = kineto_integer(kineto, ARGUMENT_AWAITED_RECORD);
    const bool of_stream = bytes_is(event->name, "Stream Wait Event") && stream >= 0;
    struct wait_input wait = {(uint64_t)call, .stream = UNKNOWN, .awaited_stream = UNKNOWN};
    if ((of_stream || bytes_is(event->name, "Event Sync")) && awaited >= 0 && record > 0) {
        wait = (struct wait_input){(uint64_t)call, (uint64_t)record, true, of_stream ? stream : UNKNOWN, awaited};
    } else if (bytes_is(event->name, "Stream Sync") && stream >= 0) {
        wait.awaited_stream = stream;
    } else if (!bytes_is(event->name, "Context Sync")) {
        return;
    }
    builder_add_wait(kineto->builder, &wait);
}

uint32_t kineto_note_slice(struct kineto *kineto, const struct chrome_event *event, enum slice_kind kind,
                           slice_id slice)
{
    if (slice != NO_INDEX && kineto->arguments[ARGUMENT_COLLECTIVE]) {
        VECTOR_PUSH(kineto->arena, &kineto->collectives, slice);
    }
    if (slice != NO_INDEX && kind == KIND_WAIT) {
        add_wait(kineto, event);
    }
    if (kind != KIND_RUNTIME_CALL) {
        return 0;
    }
    kineto->has_launches = kineto->has_launches || (slice != NO_INDEX && bytes_find(event->name, "Launch"));
    const bool launches_graph =
        bytes_starts_with_any(event->name, ANY_OF("cudaGraphLaunch", "hipGraphLaunch", "cuGraphLaunch"));
    return (launch_call_counts_items(event->name) ? LINKS_COUNT_ITEMS : 0) | (launches_graph ? LINKS_LAUNCH_GRAPH : 0) |
           (bytes_starts_with(event->name, "hip") ? LINKS_THROUGH_HIP : 0);
}

void kineto_link(struct kineto *kineto, const struct slice_input *input, slice_id slice, struct kineto_ids ids,
                 uint32_t traits)
{
    /* Its kernel may be kept though the call is not. */
    if (traits & LINKS_COUNT_ITEMS) {
        map_put(&kineto->item_launches, (uint64_t)ids.correlation, true);
    }
    if (slice == NO_INDEX) {
        return;
    }
    if (input->kind == KIND_FRAMEWORK_OP) {
        if (is_id(ids.op)) {
            builder_link_source(kineto->builder, LINK_OWNER, (uint64_t)ids.op, slice);
        }
    } else if (input->kind != KIND_RUNTIME_CALL) {
        link_work(kineto, ids, slice);
    } else if (is_id(ids.correlation)) {
        link_call(kineto, ids.correlation, traits, input->detail, slice);
    }
}

/* ROCm records launch parameters and sizes on the call. */
static detail_id complete_detail(struct builder *builder, const struct slice_input *work, detail_id call_detail)
{
    struct detail detail = *builder_get_detail(builder, work->detail);
    const struct detail *call = builder_get_detail(builder, call_detail);
    const uint32_t wanted = work->kind == KIND_KERNEL ? DETAIL_GRID | DETAIL_BLOCK | DETAIL_SHARED_BYTES : DETAIL_BYTES;
    const uint32_t missing = wanted & call->known & ~detail.known;
    if (missing & DETAIL_GRID) {
        memcpy(detail.grid, call->grid, sizeof(detail.grid));
    }
    if (missing & DETAIL_BLOCK) {
        memcpy(detail.block, call->block, sizeof(detail.block));
    }
    detail.shared_bytes = missing & DETAIL_SHARED_BYTES ? call->shared_bytes : detail.shared_bytes;
    detail.bytes = missing & DETAIL_BYTES ? call->bytes : detail.bytes;
    detail.known |= missing;
    return missing ? builder_detail(builder, &detail) : work->detail;
}

void kineto_finish_work(struct kineto *kineto)
{
    kineto_finish_groups(kineto);
    for (size_t i = 0; i < kineto->work.count; i++) {
        job_check_every(i);
        const struct kineto_work work = kineto->work.items[i];
        if (map_get(&kineto->item_launches, (uint64_t)work.correlation) != NO_INDEX) {
            launch_count_slice_blocks(kineto->builder, work.slice);
        }
        const detail_id call_detail = map_get(&kineto->call_details, (uint64_t)work.correlation);
        const bool from_graph = map_get(&kineto->graph_launches, (uint64_t)work.correlation) != NO_INDEX;
        if (from_graph || call_detail != NO_INDEX) {
            struct slice_input input = builder_slice(kineto->builder, work.slice);
            if (from_graph) {
                input.flags |= SLICE_FROM_GRAPH;
            } else if (input.kind != KIND_WAIT) {
                input.detail = complete_detail(kineto->builder, &input, call_detail);
            }
            builder_update_slice(kineto->builder, work.slice, &input);
        }
    }
    kineto_check_replays(kineto);
}
