/* PyTorch's CUDA memory snapshot: the allocator's state at a dump, and the events that led to it. */
#include "base/job.h"
#include "formats/format.h"
#include "formats/torch/snapshot_state.h"

#include <inttypes.h>

#define HOW_TO_RECORD "call torch.cuda.memory._record_memory_history() before the work to look at"

/* A requested free changes nothing yet, as another stream may still use the block. */
static const struct {
    const char *name;
    enum action action;
} actions[] = {
    {"alloc", ACTION_ALLOCATE},        {"free_completed", ACTION_FREE}, {"free", ACTION_FREE},
    {"segment_alloc", ACTION_RESERVE}, {"segment_map", ACTION_RESERVE}, {"segment_free", ACTION_RELEASE},
    {"segment_unmap", ACTION_RELEASE}, {"oom", ACTION_OUT_OF_MEMORY},
};

static const enum memory_action memory_actions[] = {
    [ACTION_ALLOCATE] = MEMORY_ALLOCATE,
    [ACTION_FREE] = MEMORY_FREE,
    [ACTION_RESERVE] = MEMORY_LEVEL,
    [ACTION_RELEASE] = MEMORY_LEVEL,
    [ACTION_OUT_OF_MEMORY] = MEMORY_OUT_OF_MEMORY,
};

static int64_t time_of(const struct snapshot *snapshot, pickle_id record)
{
    const int64_t microseconds = integer_of(snapshot, record, "time_us");
    return microseconds > 0 ? saturating_multiply(microseconds, 1000) : UNKNOWN;
}

static uint32_t site_of(struct snapshot *snapshot, pickle_id record)
{
    return stacks_site(snapshot->stacks, pickle_get(snapshot->pickle, record, "frames"));
}

/* A small pickle can refer to one long list many times, which no snapshot does. */
static bool next_record(struct snapshot *snapshot, struct pickle_cursor *cursor, pickle_id *record)
{
    job_check_every(snapshot->visits);
    if (!pickle_next(cursor, record)) {
        return false;
    }
    if (++snapshot->visits > pickle_item_count(snapshot->pickle)) {
        job_fail(ERROR_INPUT, "the pickle refers to the same records over and over, so it is no memory snapshot");
    }
    return true;
}

static struct gpu *find_gpu(struct snapshot *snapshot, int64_t number)
{
    struct builder *builder = snapshot->builder;
    const uint32_t index = map_get_or_put(&snapshot->gpu_numbers, (uint64_t)number, (uint32_t)snapshot->gpus.count);
    if (index == snapshot->gpus.count) {
        const struct gpu gpu = {number, builder_pool(builder, builder_format(builder, "GPU %" PRId64, number)),
                                .live.arena = snapshot->scratch, .last_failure = NO_INDEX,
                                .dumped_blocks.arena = snapshot->scratch};
        VECTOR_PUSH(snapshot->scratch, &snapshot->gpus, gpu);
    }
    return &snapshot->gpus.items[index];
}

static void add_initial_block(struct snapshot *snapshot, struct gpu *gpu, struct memory_block block)
{
    gpu->initial_bytes = saturating_add(gpu->initial_bytes, block.bytes);
    VECTOR_PUSH(snapshot->scratch, &gpu->initial_blocks, block);
    builder_add_initial_block(snapshot->builder, gpu->pool, &block);
}

static enum action action_of(struct bytes name)
{
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (bytes_is(name, actions[i].name)) {
            return actions[i].action;
        }
    }
    return ACTION_OTHER;
}

/* A free of an address that no event allocated shows a block that was live from the start. */
static void read_event(struct snapshot *snapshot, int64_t device, pickle_id record)
{
    struct event event = {
        .record = record,
        .action = action_of(text_of(snapshot, record, "action")),
        .address = address_of(snapshot, record, "addr"),
        .bytes = integer_of(snapshot, record, "size"),
        .time = time_of(snapshot, record),
    };
    if (event.action == ACTION_OTHER) {
        return;
    }
    if (event.bytes < 0) {
        builder_warn(snapshot->builder, WARNING_BAD_EVENT, "an allocator event without a size was left out");
        return;
    }
    struct gpu *gpu = find_gpu(snapshot, device);
    if (event.action == ACTION_ALLOCATE) {
        map_put(&gpu->live, event.address, (uint32_t)gpu->events.count);
    } else if (event.action == ACTION_OUT_OF_MEMORY) {
        gpu->last_failure = (uint32_t)gpu->events.count;
    } else if (event.action == ACTION_FREE) {
        const uint32_t allocation = map_get(&gpu->live, event.address);
        map_put(&gpu->live, event.address, NO_INDEX);
        if (allocation == NO_INDEX) {
            add_initial_block(snapshot, gpu, (struct memory_block){event.address, event.bytes, 0});
        } else {
            event.bytes = gpu->events.items[allocation].bytes;
        }
    }
    snapshot->untimed |= event.time == UNKNOWN;
    snapshot->event_count++;
    VECTOR_PUSH(snapshot->scratch, &gpu->events, event);
}

static void read_histories(struct snapshot *snapshot, pickle_id root)
{
    pickle_id history = 0;
    struct pickle_cursor histories = list_of(snapshot, root, "device_traces");
    for (int64_t device = 0; next_record(snapshot, &histories, &history); device++) {
        pickle_id record = 0;
        for (struct pickle_cursor events = pickle_walk(snapshot->pickle, history);
             next_record(snapshot, &events, &record);) {
            read_event(snapshot, device, record);
        }
    }
}

/* Older files keep a block's requested size and frames in the first entry of its history. */
static struct memory_block read_block(struct snapshot *snapshot, pickle_id record, uint64_t address)
{
    pickle_id entry = 0;
    struct pickle_cursor history = list_of(snapshot, record, "history");
    const bool is_old = pickle_next(&history, &entry);
    int64_t bytes = is_old ? integer_of(snapshot, entry, "real_size") : integer_of(snapshot, record, "requested_size");
    bytes = bytes >= 0 ? bytes : max_i64(0, integer_of(snapshot, record, "size"));
    return (struct memory_block){address, bytes, site_of(snapshot, is_old ? entry : record)};
}

/* A block in use at the dump that no event allocated was live from the start. */
static void read_segment(struct snapshot *snapshot, pickle_id record)
{
    struct memory_segment segment = {
        .address = address_of(snapshot, record, "address"),
        .bytes = integer_of(snapshot, record, "total_size"),
        .stream = address_of(snapshot, record, "stream"),
        .type = builder_string(snapshot->builder, text_of(snapshot, record, "segment_type")),
    };
    if (segment.bytes < 0) {
        builder_warn(snapshot->builder, WARNING_BAD_SEGMENT, "a segment without a size was left out");
        return;
    }
    struct gpu *gpu = find_gpu(snapshot, max_i64(0, integer_of(snapshot, record, "device")));
    uint64_t address = segment.address;
    pickle_id block = 0;
    for (struct pickle_cursor blocks = list_of(snapshot, record, "blocks"); next_record(snapshot, &blocks, &block);) {
        const int64_t size = max_i64(0, integer_of(snapshot, block, "size"));
        const uint64_t stated_address = address_of(snapshot, block, "address");
        address = stated_address != 0 ? stated_address : address;
        if (!bytes_is(text_of(snapshot, block, "state"), "inactive")) {
            segment.in_use_bytes = saturating_add(segment.in_use_bytes, size);
            segment.block_count++;
            if (gpu->last_failure != NO_INDEX) {
                map_put(&gpu->dumped_blocks, address, block);
            }
            if (map_get(&gpu->live, address) == NO_INDEX) {
                add_initial_block(snapshot, gpu, read_block(snapshot, block, address));
            }
        }
        address += (uint64_t)size;
    }
    gpu->reserved_bytes = saturating_add(gpu->reserved_bytes, segment.bytes);
    VECTOR_PUSH(snapshot->scratch, &gpu->segments, record);
    builder_add_segment(snapshot->builder, gpu->pool, &segment);
}

/* Several threads may have ranges open, so an end goes by its name. */
static void read_annotations(struct snapshot *snapshot, pickle_id root)
{
    struct builder *builder = snapshot->builder;
    struct open_range {
        slice_id slice;
        uint32_t outer;
    };
    VECTOR(struct open_range) ranges = {0};
    struct map innermost = {.arena = snapshot->scratch};
    pickle_id record = 0;
    for (struct pickle_cursor all = list_of(snapshot, root, "external_annotations");
         next_record(snapshot, &all, &record);) {
        const string_id name = builder_string(builder, text_of(snapshot, record, "name"));
        const int64_t time = time_of(snapshot, record);
        const uint32_t open = map_get(&innermost, name);
        const bool starts = bytes_is(text_of(snapshot, record, "stage"), "START");
        if (time != UNKNOWN && starts) {
            if (snapshot->annotation_track == NO_INDEX) {
                const uint32_t group = builder_process_group(builder, 0);
                builder_name_group(builder, group, builder_string(builder, BYTES("host")), 0);
                snapshot->annotation_track = builder_track(builder, group, 0);
                builder_name_track(builder, snapshot->annotation_track, builder_string(builder, BYTES("annotations")));
            }
            const struct slice_input slice = {snapshot->annotation_track, name, time, UNKNOWN, KIND_ANNOTATION};
            map_put(&innermost, name, (uint32_t)ranges.count);
            VECTOR_PUSH(snapshot->scratch, &ranges, (struct open_range){builder_add_slice(builder, &slice), open});
        } else if (time != UNKNOWN && open != NO_INDEX) {
            builder_end_slice(builder, ranges.items[open].slice, time);
            map_put(&innermost, name, ranges.items[open].outer);
        }
    }
}

static void add_events(struct snapshot *snapshot, const struct gpu *gpu)
{
    int64_t reserved = gpu->reserved_bytes;
    for (size_t i = 0; i < gpu->events.count; i++) {
        reserved = saturating_subtract(reserved, change_of(&gpu->events.items[i], ACTION_RESERVE, ACTION_RELEASE));
    }
    struct memory_input input = {.in_use_bytes = gpu->initial_bytes, .track = snapshot->annotation_track};
    for (size_t i = 0; i < gpu->events.count; i++) {
        job_check_every(i);
        const struct event *event = &gpu->events.items[i];
        const bool fails = event->action == ACTION_OUT_OF_MEMORY;
        const int64_t device_free = fails ? integer_of(snapshot, event->record, "device_free") : UNKNOWN;
        const struct allocator_state state = {UNKNOWN, device_free, NAN};
        reserved = saturating_add(reserved, change_of(event, ACTION_RESERVE, ACTION_RELEASE));
        /* The file's order is the true one, even where the clock stepped back. */
        input.time = snapshot->untimed ? (int64_t)i : max_i64(input.time, event->time);
        input.action = memory_actions[event->action];
        input.address = event->address;
        input.bytes = event->bytes;
        input.in_use_bytes = saturating_add(input.in_use_bytes, change_of(event, ACTION_ALLOCATE, ACTION_FREE));
        input.reserved_bytes = reserved >= input.in_use_bytes ? reserved : UNKNOWN;
        input.site = event->action == ACTION_ALLOCATE || fails ? site_of(snapshot, event->record) : 0;
        input.state = device_free >= 0 ? &state : NULL;
        builder_add_memory_event(snapshot->builder, gpu->pool, &input);
    }
}

static void add_pool(struct snapshot *snapshot, const struct gpu *gpu)
{
    const uint32_t device = builder_device(snapshot->builder, DEVICE_GPU, gpu->number);
    struct pool_facts *facts = builder_pool_facts(snapshot->builder, gpu->pool);
    facts->on_device = true;
    facts->device = device;
    facts->untimed = snapshot->untimed;
    facts->initial_bytes = gpu->initial_bytes;
    if (gpu->last_failure != NO_INDEX) {
        facts->refusal = snapshot_explain_last_failure(snapshot, gpu);
    }
    add_events(snapshot, gpu);
}

static void set_timing(const struct snapshot *snapshot)
{
    struct trace_facts *facts = builder_facts(snapshot->builder);
    if (snapshot->event_count == 0) {
        facts->timing = TIMING_NONE;
        facts->no_timeline_reason = "This snapshot has only the state at its dump; " HOW_TO_RECORD;
    } else if (snapshot->untimed) {
        facts->timing = TIMING_NONE;
        facts->no_timeline_reason = "This snapshot's events have no times; newer versions of PyTorch record them";
    } else {
        facts->clock_base_ns = 0;
    }
}

static void snapshot_read(const struct reading *reading)
{
    const struct pickle *pickle = pickle_parse(reading->scratch, source_read_all(reading->source, reading->scratch));
    struct snapshot snapshot = {
        .builder = reading->builder,
        .scratch = reading->scratch,
        .pickle = pickle,
        .stacks = stacks_create(reading->scratch, reading->builder, pickle),
        .gpu_numbers.arena = reading->scratch,
        .annotation_track = NO_INDEX,
    };
    /* torch.cuda.memory_snapshot() gives the list of segments alone. */
    const pickle_id root = pickle_root(pickle);
    const pickle_id segments = pickle_type(pickle, root) == PICKLE_LIST ? root : pickle_get(pickle, root, "segments");
    read_histories(&snapshot, root);
    pickle_id segment = 0;
    for (struct pickle_cursor cursor = pickle_walk(pickle, segments); next_record(&snapshot, &cursor, &segment);) {
        read_segment(&snapshot, segment);
    }
    if (pickle_type(pickle, segments) != PICKLE_LIST || (segments == root && snapshot.gpus.count == 0)) {
        job_fail(ERROR_INPUT, "this pickle is no memory snapshot; open the file of torch.cuda.memory._dump_snapshot()");
    }
    if (!snapshot.untimed && snapshot.event_count > 0) {
        read_annotations(&snapshot, root);
    }
    for (size_t i = 0; i < snapshot.gpus.count; i++) {
        add_pool(&snapshot, &snapshot.gpus.items[i]);
    }
    set_timing(&snapshot);
}

/* Any pickle is taken, to say what it is instead; but only a snapshot counts as a trace in a directory. */
static enum format_match snapshot_detect(struct bytes head)
{
    if (!pickle_detect(head)) {
        return MATCH_NONE;
    }
    const bool is_snapshot = bytes_find(head, "segment_type") || bytes_find(head, "device_traces");
    return is_snapshot ? MATCH_CERTAIN : MATCH_WEAK;
}

const struct format snapshot_format = {
    .name = "torch-memory-snapshot", .detect = snapshot_detect, .read = snapshot_read};
