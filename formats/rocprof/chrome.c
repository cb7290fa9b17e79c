/* The Chrome JSON of rocprof v1 and v2, in which a "process" is a lane for one kind of event. */
#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "formats/chrome/events.h"
#include "formats/common/operations.h"
#include "formats/rocprof/json.h"

#define ADVICE "record with: rocprof --hip-trace --roctx-trace PROGRAM"

enum { NS_PER_US = 1000, NESTING_LIMIT = 16 };

enum lane { LANE_CALLS, LANE_MARKERS, LANE_OPERATIONS, LANE_GPU_BY_THREAD, LANE_FIRST_GPU };

/* A slice, or an end of a flow, as a flow addresses it: by lane, thread and whole microseconds. */
struct anchor {
    uint64_t row;
    int64_t start;
    int64_t end_or_flow;
    slice_id slice;
};

typedef VECTOR(struct anchor) anchor_vector;

struct reader {
    struct rocprof_run *run;
    struct map lanes;
    int64_t first_gpu;
    anchor_vector slices;
    anchor_vector flow_starts;
    anchor_vector flow_ends;
    struct buffer text;
    bool has_rounded_times;
};

static enum format_match detect_chrome(struct bytes head)
{
    static const char *const signs[] = {"\"CPU HIP API\"", "\"CPU HSA API\"", "\"BeginNs\"", "\"HIPBLITKERNELS\"",
                                        NULL};
    if (bytes_starts_with(head, ",{\"args\"")) {
        return MATCH_CERTAIN;
    }
    return bytes_holds_any(head, signs) && chrome_detect(head) == MATCH_SYNTAX ? MATCH_CERTAIN : MATCH_NONE;
}

static void name_lane(struct reader *reader, const struct chrome_event *event)
{
    const struct bytes name = chrome_arg(event, "name").text;
    uint32_t lane = LANE_CALLS;
    int64_t gpu;
    if (bytes_starts_with(name, "GPU") && parse_i64(bytes_after(name, strlen("GPU")), &gpu) && gpu >= 0 &&
        gpu <= INT32_MAX) {
        lane = LANE_FIRST_GPU + (uint32_t)gpu;
        reader->first_gpu = reader->first_gpu == UNKNOWN ? gpu : reader->first_gpu;
    } else if (bytes_is(name, "GPU")) {
        lane = LANE_GPU_BY_THREAD;
    } else if (bytes_is(name, "COPY") || bytes_is(name, "HIPBLITKERNELS")) {
        lane = LANE_OPERATIONS;
    } else if (bytes_find(name, "Markers") || bytes_find(name, "ROCTX")) {
        lane = LANE_MARKERS;
    }
    map_put(&reader->lanes, chrome_id_key(event->process), lane);
}

static int64_t integer_arg(const struct chrome_event *event, const char *key)
{
    return json_integer(chrome_arg(event, key));
}

static int64_t first_known(int64_t preferred, int64_t other)
{
    return preferred != UNKNOWN ? preferred : other;
}

static struct time_range times_of(struct reader *reader, const struct chrome_event *event)
{
    const struct time_range exact = {integer_arg(event, "BeginNs"), integer_arg(event, "EndNs")};
    if (exact.start != UNKNOWN) {
        return exact;
    }
    reader->has_rounded_times = true;
    const bool known = event->time != UNKNOWN && event->duration != UNKNOWN;
    return (struct time_range){event->time, known ? saturating_add(event->time, event->duration) : UNKNOWN};
}

static slice_id add_operation(struct reader *reader, const struct chrome_event *event, uint32_t lane,
                              struct time_range times)
{
    const int64_t lane_gpu = lane >= LANE_FIRST_GPU       ? lane - LANE_FIRST_GPU
                             : lane == LANE_GPU_BY_THREAD ? max_i64(json_integer(event->thread), 1) - 1
                                                          : reader->first_gpu;
    const struct rocprof_work work = {
        .start = times.start,
        .end = times.end,
        .agent = first_known(integer_arg(event, "dev-id"), first_known(integer_arg(event, "gpu-id"), lane_gpu)),
        .queue = integer_arg(event, "queue-id"),
        .stream = integer_arg(event, "stream-id"),
        .correlation = integer_arg(event, "cid"),
        .name = builder_string(reader->run->builder, event->name),
    };
    if (operations_kind(event->name) != KIND_KERNEL) {
        return rocprof_add_operation(reader->run, &work, UNKNOWN);
    }
    struct launch launch = LAUNCH_UNKNOWN;
    launch.grid[0] = integer_arg(event, "grd");
    launch.block[0] = integer_arg(event, "wgr");
    launch.shared_bytes = integer_arg(event, "lds");
    launch.registers = rocprof_registers(first_known(integer_arg(event, "arch_vgpr"), integer_arg(event, "vgpr")),
                                         integer_arg(event, "accum_vgpr"));
    launch_count_blocks(&launch);
    return rocprof_add_kernel(reader->run, &work, &launch);
}

static slice_id add_call(struct reader *reader, const struct chrome_event *event, uint32_t lane,
                         struct time_range times)
{
    const struct bytes arguments = json_text(chrome_arg(event, "args"), &reader->text);
    if (arguments.size > 0) {
        builder_arg_text(reader->run->builder, BYTES("arguments"), arguments);
    }
    return rocprof_add_call(reader->run,
                            &(struct rocprof_call){
                                .start = times.start,
                                .end = times.end,
                                .pid = integer_arg(event, "pid"),
                                .thread = first_known(integer_arg(event, "tid"), json_integer(event->thread)),
                                .correlation = integer_arg(event, "cid"),
                                .name = event->name,
                                .kind = lane == LANE_MARKERS ? KIND_ANNOTATION : KIND_RUNTIME_CALL,
                            });
}

static struct anchor anchor_of(const struct chrome_event *event, int64_t end_or_flow, slice_id slice)
{
    const uint64_t row = map_pair((uint32_t)chrome_id_key(event->process), (uint32_t)chrome_id_key(event->thread));
    return (struct anchor){row, event->time / NS_PER_US, end_or_flow, slice};
}

/* For an event that comes before the name of its lane: the writers number their lanes in a fixed way. */
static uint32_t usual_lane(const struct chrome_event *event)
{
    enum { V1_COPY = 1, V1_FIRST_GPU = 6, V1_LAST_GPU = 69, V2_GPU = 2, V2_COPY = 3, V2_BLIT = 4 };
    const int64_t process = json_integer(event->process);
    if (integer_arg(event, "BeginNs") == UNKNOWN) {
        return process == V2_GPU                          ? LANE_GPU_BY_THREAD
               : process == V2_COPY || process == V2_BLIT ? LANE_OPERATIONS
                                                          : LANE_CALLS;
    }
    if (process >= V1_FIRST_GPU && process <= V1_LAST_GPU) {
        return LANE_FIRST_GPU + (uint32_t)(process - V1_FIRST_GPU);
    }
    const bool on_device = integer_arg(event, "dev-id") != UNKNOWN || integer_arg(event, "gpu-id") != UNKNOWN;
    return on_device || process == V1_COPY ? LANE_OPERATIONS : LANE_CALLS;
}

static void add_slice(struct reader *reader, const struct chrome_event *event)
{
    const uint32_t named = map_get(&reader->lanes, chrome_id_key(event->process));
    const uint32_t lane = named == NO_INDEX ? usual_lane(event) : named;
    const struct time_range times = times_of(reader, event);
    const slice_id slice =
        lane >= LANE_OPERATIONS ? add_operation(reader, event, lane, times) : add_call(reader, event, lane, times);
    if (slice != NO_INDEX && integer_arg(event, "cid") == UNKNOWN) {
        VECTOR_PUSH(reader->run->arena, &reader->slices, anchor_of(event, times.end / NS_PER_US, slice));
    }
}

static void visit_event(void *context, const struct chrome_event *event)
{
    struct reader *reader = context;
    if (event->phase == 'M' && bytes_is(event->name, "process_name")) {
        name_lane(reader, event);
    } else if (event->phase == 'X') {
        add_slice(reader, event);
    } else if (event->phase == 's' || event->phase == 't') {
        anchor_vector *flows = event->phase == 's' ? &reader->flow_starts : &reader->flow_ends;
        VECTOR_PUSH(reader->run->arena, flows, anchor_of(event, json_integer(chrome_field(event, "id")), NO_INDEX));
    }
}

/* "otherData" is what rocminfo printed. It does not say which GPU is which, so it helps only when all are alike. */
static void visit_key(void *context, struct bytes key, struct json *json)
{
    struct reader *reader = context;
    if (!bytes_is(key, "otherData") || !json_enter(json, JSON_OBJECT)) {
        return;
    }
    struct rocprof_gpu gpu = {0};
    bool alike = true;
    for (struct bytes name; json_next_key(json, &name);) {
        const uint32_t architecture = bytes_ends_with(name, ".Name") ? rocprof_architecture(json_take(json).text) : 0;
        if (architecture) {
            alike &= gpu.architecture == 0 || gpu.architecture == architecture;
            gpu.architecture = architecture;
        }
    }
    if (alike) {
        rocprof_agents_describe_others(reader->run->agents, &gpu);
    }
}

static int compare_anchors(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct anchor *a = left;
    const struct anchor *b = right;
    return a->row != b->row ? COMPARE_VALUES(a->row, b->row) : COMPARE_VALUES(a->start, b->start);
}

/* The slice that started last among those around a flow's end. */
static slice_id slice_at(const anchor_vector *slices, const struct anchor *end)
{
    size_t low = 0;
    BISECT(low, slices->count, compare_anchors(&slices->items[middle], end, NULL) <= 0);
    for (size_t back = 1; back <= min_size(low, NESTING_LIMIT); back++) {
        const struct anchor *slice = &slices->items[low - back];
        if (slice->row == end->row && slice->end_or_flow >= end->start) {
            return slice->slice;
        }
    }
    return NO_INDEX;
}

static void link_flows(struct reader *reader, const anchor_vector *ends,
                       void (*link)(struct builder *, enum link_kind, uint64_t, slice_id))
{
    for (size_t i = 0; i < ends->count; i++) {
        job_check_every(i);
        link(reader->run->builder, LINK_LAUNCH, ~(uint64_t)ends->items[i].end_or_flow,
             slice_at(&reader->slices, &ends->items[i]));
    }
}

static void read_chrome(const struct reading *reading)
{
    if (bytes_starts_with(source_head(reading->source), ",")) {
        job_fail(ERROR_INPUT,
                 "rocprof ran without a trace option, so this file has no events; open the .csv beside it, or " ADVICE);
    }
    struct reader reader = {
        .run = rocprof_run_create(reading),
        .lanes.arena = reading->scratch,
        .first_gpu = UNKNOWN,
        .text.arena = reading->scratch,
    };
    rocprof_start_process(reader.run, UNKNOWN);
    chrome_read_events(reading, &(struct chrome_visitor){visit_event, visit_key, &reader});
    sort_items(reading->scratch, reader.slices.items, reader.slices.count, sizeof(struct anchor), compare_anchors,
               NULL);
    link_flows(&reader, &reader.flow_starts, builder_link_source);
    link_flows(&reader, &reader.flow_ends, builder_link_target);
    if (reader.has_rounded_times) {
        builder_warn(reading->builder, WARNING_ROUNDED_TIMES,
                     "the file has times in whole microseconds; for nanoseconds, open the run's CSV files");
    }
    rocprof_run_finish(reader.run, ADVICE);
}

const struct format rocprof_chrome_format = {.name = "rocprof-json", .detect = detect_chrome, .read = read_chrome};
