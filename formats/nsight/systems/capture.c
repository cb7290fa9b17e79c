#include "formats/nsight/systems/capture.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/map.h"
#include "formats/gpu/allocations.h"
#include "formats/gpu/damage.h"
#include "formats/gpu/markers.h"
#include "formats/nsight/systems/args.h"
#include "formats/nsight/systems/kinds.h"
#include "formats/nsight/systems/nccl.h"
#include "formats/nsight/systems/places.h"
#include "formats/nsight/systems/stream_waits.h"
#include "formats/nsight/systems/thunks.h"

enum { MEMORY_PAGEABLE = 0, MEMORY_PINNED = 1, MIGRATION_BY_USER = 1, MEMORY_OPERATION_FREE = 1, VERSION_DIGITS = 4 };

struct nsys_capture {
    struct builder *builder;
    struct arena *arena;
    struct nsys_strings strings;
    struct nsys_places *places;
    struct thunks *thunks;
    struct nccl_calls nccl;
    struct stream_waits *waits;
    uint32_t args_decoder;
    struct map kernel_names; /* these three hold the names made so far */
    struct map call_names;
    struct map copy_names;
    struct buffer text;
    allocation_vector allocations;
    bool has_kernels;
    bool has_graphs;
    bool has_unread_work;
    size_t record_count;
};

struct nsys_capture *nsys_capture_create(struct builder *builder, struct arena *scratch, struct nsys_strings strings)
{
    struct nsys_capture *capture = ARENA_NEW(scratch, struct nsys_capture);
    *capture = (struct nsys_capture){
        .builder = builder,
        .arena = scratch,
        .strings = strings,
        .places = nsys_places_create(builder, scratch, strings),
        .thunks = thunks_create(builder, scratch),
        .nccl = {.builder = builder, .arena = scratch},
        .waits = stream_waits_create(builder, scratch),
        .args_decoder = builder_add_decoder(builder, nsys_args_decode, NULL),
        .kernel_names = {.arena = scratch},
        .call_names = {.arena = scratch},
        .copy_names = {.arena = scratch},
        .text = {.arena = scratch},
    };
    builder_drop_stray_times(builder);
    return capture;
}

static struct bytes find_string(const struct nsys_capture *capture, int64_t id)
{
    return id == UNKNOWN ? BYTES("") : capture->strings.find(capture->strings.context, id);
}

/* "cudaLaunchKernel_v7000" loses its version; "cuMemAlloc_v2" is the function's real name. */
static struct bytes without_version(struct bytes name)
{
    struct bytes stem = name;
    while (stem.size > 0 && ascii_is_digit(stem.data[stem.size - 1])) {
        stem.size--;
    }
    const bool versioned = name.size - stem.size >= VERSION_DIGITS && bytes_ends_with(stem, "_v");
    return versioned ? (struct bytes){name.data, stem.size - 2} : name;
}

static string_id event_name(struct nsys_capture *capture, struct map *known, int64_t id)
{
    string_id name = map_get(known, (uint64_t)id);
    if (name == NO_INDEX) {
        const struct bytes text = find_string(capture, id);
        name = builder_string(capture->builder, known == &capture->call_names ? without_version(text) : text);
        map_put(known, (uint64_t)id, name);
    }
    return name;
}

static uint64_t launch_key(struct nsys_capture *capture, int64_t global_id, int64_t correlation)
{
    return map_pair(nsys_places_process(capture->places, global_id), (uint32_t)correlation);
}

static args_id store_args(struct nsys_capture *capture, enum nsys_record_type type, const struct nsys_record *record)
{
    return record->args ? record->args
                        : builder_add_args(capture->builder, capture->args_decoder,
                                           nsys_args_encode(&capture->text, type, record));
}

/* Device records */

static void describe_kernel(struct nsys_capture *capture, const struct nsys_record *record, struct slice_input *slice)
{
    const int64_t *values = record->values;
    slice->kind = KIND_KERNEL;
    slice->name = event_name(capture, &capture->kernel_names, values[NSYS_NAME]);
    slice->name = slice->name ? slice->name : event_name(capture, &capture->kernel_names, values[NSYS_SHORT_NAME]);
    slice->name = slice->name ? slice->name : damage_unnamed_kernel(capture->builder);
    capture->has_kernels = true;
}

static void describe_bytes(const struct nsys_record *record, struct detail *detail)
{
    if (record->values[NSYS_BYTES] >= 0) {
        detail->bytes = record->values[NSYS_BYTES];
        detail->known |= DETAIL_BYTES;
    }
}

/* Named as PyTorch's profiler names it, so that the two compare: "Memcpy HtoD (Pageable -> Device)". */
static string_id copy_name(struct nsys_capture *capture, const struct nsys_copy_kind *kind,
                           const struct nsys_record *record)
{
    const struct nsys_memory_kind *from = nsys_memory_kind(record->values[NSYS_SOURCE_KIND]);
    const struct nsys_memory_kind *to = nsys_memory_kind(record->values[NSYS_MEMORY_KIND]);
    const uint64_t key = kind->number << 16 | from->number << 8 | to->number;
    string_id name = map_get(&capture->copy_names, key);
    if (name == NO_INDEX) {
        name = kind->migrates ? builder_string(capture->builder, bytes_of(kind->name))
                              : builder_format(capture->builder, "%s (%s -> %s)", kind->name, from->name, to->name);
        map_put(&capture->copy_names, key, name);
    }
    return name;
}

static void describe_copy(struct nsys_capture *capture, const struct nsys_record *record, struct slice_input *slice,
                          struct detail *detail)
{
    const struct nsys_copy_kind *kind = nsys_copy_kind(record->values[NSYS_VARIANT]);
    slice->kind = KIND_COPY;
    slice->name = copy_name(capture, kind, record);
    detail->direction = kind->direction;
    const int64_t from = record->values[NSYS_SOURCE_KIND];
    const int64_t to = record->values[NSYS_MEMORY_KIND];
    detail->known |= kind->migrates                                     ? DETAIL_MANAGED
                     : from == MEMORY_PAGEABLE || to == MEMORY_PAGEABLE ? DETAIL_PAGEABLE
                     : from == MEMORY_PINNED || to == MEMORY_PINNED     ? DETAIL_PINNED
                                                                        : 0;
    /* The later causes are a fault, the driver's guess after one, an eviction and the access counters. */
    if (kind->migrates && record->values[NSYS_MIGRATION_CAUSE] > MIGRATION_BY_USER) {
        detail->known |= DETAIL_ON_DEMAND;
    }
    describe_bytes(record, detail);
}

static void describe_work(struct nsys_capture *capture, enum nsys_record_type type, const struct nsys_record *record,
                          struct slice_input *slice)
{
    struct builder *builder = capture->builder;
    struct detail detail = {0};
    if (type == NSYS_KERNEL) {
        describe_kernel(capture, record, slice);
    } else if (type == NSYS_COPY) {
        describe_copy(capture, record, slice, &detail);
    } else if (type == NSYS_FILL) {
        slice->kind = KIND_FILL;
        slice->name = builder_string(builder, BYTES("Memset (Device)"));
        describe_bytes(record, &detail);
    } else if (type == NSYS_SYNCHRONIZATION) {
        slice->kind = KIND_WAIT;
        slice->name = builder_string(builder, BYTES("Stream Wait Event"));
    } else {
        slice->kind = KIND_PROGRAM;
        slice->name = builder_string(builder, BYTES("CUDA graph"));
        capture->has_graphs = true;
        builder_warn(builder, WARNING_WHOLE_GRAPHS,
                     "CUDA graphs were traced as a whole, so their kernels are missing from every total and their time "
                     "looks idle; record with: nsys profile --cuda-graph-trace=node");
    }
    const struct launch launch = nsys_launch_of(record);
    launch_fill_detail(&launch, &detail);
    slice->detail = builder_detail(builder, &detail);
    if (record->values[NSYS_GRAPH_NODE] > 0) {
        slice->flags |= SLICE_FROM_GRAPH;
    }
    slice->args = store_args(capture, type, record);
}

/* Time 0 is the start of the capture, so it does not stand out from the others. But no work starts in that very
 * nanosecond and is over at once, or runs for a tenth of a second. */
static bool was_never_stamped(const struct nsys_record *record)
{
    enum { LONGEST_FROM_ZERO_NS = 100 * 1000 * 1000 };
    const int64_t end = record->values[NSYS_END];
    return record->values[NSYS_START] == 0 && (end == 0 || end > LONGEST_FROM_ZERO_NS);
}

static void add_work(struct nsys_capture *capture, enum nsys_record_type type, const struct nsys_record *record)
{
    struct builder *builder = capture->builder;
    const int64_t *values = record->values;
    struct slice_input slice = {.start = values[NSYS_START]};
    slice.duration =
        damage_checked_duration(builder, was_never_stamped(record) ? UNKNOWN : slice.start, values[NSYS_END]);
    if (slice.duration == UNKNOWN) {
        return;
    }
    slice.track = type == NSYS_COPY && nsys_copy_kind(record->values[NSYS_VARIANT])->migrates
                      ? nsys_places_migration_track(capture->places, record)
                      : nsys_places_stream_track(capture->places, record);
    describe_work(capture, type, record, &slice);
    const slice_id added = builder_add_slice(builder, &slice);
    if (values[NSYS_CORRELATION] > 0) {
        const uint64_t key = launch_key(capture, values[NSYS_PROCESS], values[NSYS_CORRELATION]);
        builder_link_target(builder, LINK_LAUNCH, key, added);
        if (type != NSYS_SYNCHRONIZATION && type != NSYS_GRAPH) {
            thunks_add_work(capture->thunks, added, key);
        }
    }
}

/* Host records */

/* False for classes that repeat other calls or mark the start and stop of tracing. */
static bool classify_call(int64_t call_class, struct slice_input *slice)
{
    switch (call_class) {
    case NSYS_CALL_RUNTIME:
    case NSYS_CALL_DRIVER:
        slice->kind = KIND_RUNTIME_CALL;
        return true;
    case NSYS_CALL_PROFILER:
        slice->flags = SLICE_BOOKKEEPING;
        return true;
    case NSYS_CALL_SYSTEM:
    case NSYS_CALL_CUDNN:
    case NSYS_CALL_CUBLAS:
    case NSYS_CALL_OPENACC:
    case NSYS_CALL_COMPILER:
    case NSYS_CALL_CUDA_OVERHEAD:
        return true;
    default:
        return false;
    }
}

static void add_call(struct nsys_capture *capture, const struct nsys_record *record)
{
    struct builder *builder = capture->builder;
    const int64_t *values = record->values;
    struct slice_input slice = {.start = values[NSYS_START], .kind = KIND_OTHER};
    if (!classify_call(nsys_value_or_zero(record, NSYS_VARIANT), &slice)) {
        return;
    }
    slice.duration = damage_checked_duration(builder, values[NSYS_START], values[NSYS_END]);
    /* An export lists the markers of tracing's start and stop as overhead of no length. */
    if (slice.duration == UNKNOWN || (slice.duration == 0 && slice.flags & SLICE_BOOKKEEPING)) {
        return;
    }
    slice.track = nsys_places_thread_track(capture->places, nsys_value_or_zero(record, NSYS_THREAD));
    slice.name = event_name(capture, &capture->call_names, values[NSYS_NAME]);
    if (slice.kind != KIND_RUNTIME_CALL) {
        builder_add_slice(builder, &slice);
        return;
    }
    slice.args = store_args(capture, NSYS_CALL, record);
    const slice_id added = builder_add_slice(builder, &slice);
    if (values[NSYS_CORRELATION] > 0) {
        const uint64_t key = launch_key(capture, values[NSYS_THREAD], values[NSYS_CORRELATION]);
        builder_link_source(builder, LINK_LAUNCH, key, added);
        thunks_add_launch(capture->thunks, added, key);
        stream_waits_add_call(capture->waits, slice.name, key);
    }
}

static void add_range(struct nsys_capture *capture, const struct nsys_record *record, struct bytes text, bool is_mark)
{
    struct builder *builder = capture->builder;
    const int64_t *values = record->values;
    const int64_t thread = nsys_value_or_zero(record, NSYS_THREAD);
    const bool unended = !is_mark && values[NSYS_END] == UNKNOWN;
    struct slice_input slice = {.start = values[NSYS_START]};
    slice.duration = damage_checked_duration(builder, slice.start, is_mark || unended ? slice.start : values[NSYS_END]);
    if (slice.duration == UNKNOWN) {
        return;
    }
    slice.duration = unended ? UNKNOWN : slice.duration;
    slice.track = values[NSYS_END_THREAD] > 0 && values[NSYS_END_THREAD] != thread
                      ? nsys_places_roaming_track(capture->places, thread)
                      : nsys_places_thread_track(capture->places, thread);
    marker_describe(builder, text, &capture->text, &slice);
    if (is_mark) {
        slice.kind = KIND_INSTANT;
        slice.flags = 0;
    }
    if (values[NSYS_DOMAIN] > 0) {
        builder_arg_integer(builder, BYTES("domain"), values[NSYS_DOMAIN]);
    }
    slice.args = builder_take_args(builder);
    const slice_id added = builder_add_slice(builder, &slice);
    if (!unended) {
        thunks_add_range(capture->thunks, added, text);
        nccl_calls_add(&capture->nccl, added, text, record->payload);
    }
}

static void add_nvtx(struct nsys_capture *capture, const struct nsys_record *record)
{
    const struct bytes text = record->text.size > 0 ? record->text : find_string(capture, record->values[NSYS_NAME]);
    switch (record->values[NSYS_VARIANT]) {
    case NSYS_NVTX_THREAD_NAME:
        nsys_places_rename_thread(capture->places, record->values[NSYS_THREAD], text);
        break;
    case NSYS_NVTX_MARK:
    case NSYS_NVTX_PUSHED_RANGE:
    case NSYS_NVTX_STARTED_RANGE:
    case NSYS_NVTX_IMPORTED_PUSHED_RANGE:
    case NSYS_NVTX_IMPORTED_STARTED_RANGE:
        add_range(capture, record, text, record->values[NSYS_VARIANT] == NSYS_NVTX_MARK);
        break;
    default:
        break;
    }
}

static void add_memory(struct nsys_capture *capture, const struct nsys_record *record)
{
    const int64_t *values = record->values;
    if (damage_checked_duration(capture->builder, values[NSYS_START], values[NSYS_START]) == UNKNOWN) {
        return;
    }
    struct allocation event = {
        .time = values[NSYS_START],
        .address = (uint64_t)nsys_value_or_zero(record, NSYS_ADDRESS),
        .bytes = values[NSYS_BYTES] < 0 ? UNKNOWN : values[NSYS_BYTES],
        .process = nsys_places_process(capture->places, values[NSYS_PROCESS]),
        .pool = NO_INDEX,
        .track = NO_INDEX,
    };
    if (values[NSYS_VARIANT] != MEMORY_OPERATION_FREE) {
        const struct nsys_memory_kind *kind = nsys_memory_kind(values[NSYS_MEMORY_KIND]);
        event.pool = nsys_places_pool(capture->places, record, kind->name, kind->on_device);
        event.site = builder_memory_site(capture->builder,
                                         &(struct memory_site){.op = builder_string(capture->builder, record->text)});
    }
    VECTOR_PUSH(capture->arena, &capture->allocations, event);
}

void nsys_capture_add(struct nsys_capture *capture, enum nsys_record_type type, const struct nsys_record *record)
{
    job_check_every(capture->record_count++);
    switch (type) {
    case NSYS_GPU:
        nsys_places_add_gpu(capture->places, record);
        break;
    case NSYS_ORDINAL:
        nsys_places_add_ordinal(capture->places, record);
        break;
    case NSYS_STREAM_NAME:
        nsys_places_name_stream(capture->places, record);
        break;
    case NSYS_THREAD_NAME:
        nsys_places_name_thread(capture->places, record);
        break;
    case NSYS_SYNCHRONIZATION:
    case NSYS_EVENT_RECORD:
        stream_waits_add_record(capture->waits, type, record,
                                launch_key(capture, record->values[NSYS_PROCESS], record->values[NSYS_CORRELATION]));
        break;
    case NSYS_KERNEL:
    case NSYS_COPY:
    case NSYS_FILL:
    case NSYS_GRAPH:
        add_work(capture, type, record);
        break;
    case NSYS_CALL:
        add_call(capture, record);
        break;
    case NSYS_NVTX:
        add_nvtx(capture, record);
        break;
    case NSYS_MEMORY:
        add_memory(capture, record);
        break;
    }
}

uint32_t nsys_capture_args_decoder(const struct nsys_capture *capture)
{
    return capture->args_decoder;
}

bool nsys_capture_has_kernels(const struct nsys_capture *capture)
{
    return capture->has_kernels || capture->has_graphs;
}

void nsys_capture_note_unread_work(struct nsys_capture *capture)
{
    capture->has_unread_work = true;
}

void nsys_capture_finish(struct nsys_capture *capture, bool is_whole)
{
    stream_waits_link(capture->waits);
    for (struct nsys_record wait; stream_waits_next(capture->waits, &wait);) {
        add_work(capture, NSYS_SYNCHRONIZATION, &wait);
    }
    thunks_finish(capture->thunks);
    nccl_calls_finish(&capture->nccl);
    allocations_replay(capture->builder, capture->arena, &capture->allocations);
    nsys_places_finish(capture->places);
    if (!is_whole || nsys_capture_has_kernels(capture)) {
        return;
    }
    if (capture->has_unread_work) {
        static const char message[] =
            "the GPU's work in this report is graphics, or of another kind that kernav does not read";
        if (builder_is_empty(capture->builder)) {
            job_fail(ERROR_INPUT, "%s; open it in Nsight Systems", message);
        }
        builder_warn(capture->builder, WARNING_UNKNOWN_DEVICE, "%s", message);
    } else {
        builder_warn(capture->builder, WARNING_NO_KERNELS,
                     "no kernel was recorded; record with: nsys profile --trace=cuda,nvtx, adding "
                     "--trace-fork-before-exec=true when a forked process does the work");
    }
}
