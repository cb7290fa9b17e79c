#include "formats/torch/events.h"

#include "base/tokens.h"

#define HOUR_NS INT64_C(3600000000000)

struct torch_reader *torch_reader_create(const struct reading *reading)
{
    struct torch_reader *reader = ARENA_NEW(reading->scratch, struct torch_reader);
    reader->builder = reading->builder;
    chrome_reader_start(&reader->chrome, reading);
    categories_index(&reader->categories);
    kineto_start(&reader->kineto, reading);
    return reader;
}

static void add_metrics(struct torch_reader *reader, const struct chrome_event *event, slice_id slice)
{
    reader->has_counter_ranges = true;
    for (size_t i = 0; i < event->arg->count; i++) {
        const double value = json_real(event->arg->items[i].value);
        if (!isnan(value)) {
            builder_add_metric(reader->builder, slice, builder_string(reader->builder, event->arg->items[i].key),
                               value);
        }
    }
}

/* A device is written as 1, "1" or "GPU 1". */
static int64_t device_number(struct json_value value)
{
    int64_t number = 0;
    return parse_i64(bytes_after_last(value.text, ' '), &number) ? number : json_integer(value);
}

static struct chrome_stream stream_of(const struct torch_reader *reader, const struct chrome_event *event,
                                      const struct category *category)
{
    const int64_t stated = kineto_integer(&reader->kineto, ARGUMENT_DEVICE);
    const int64_t number = stated != UNKNOWN ? stated : max_i64(device_number(event->process), 0);
    return (struct chrome_stream){category->traits & CATEGORY_ON_GPU ? DEVICE_GPU : DEVICE_OTHER, number};
}

/* Intel's plug-in writes a host thread's wait as it would a stream's, but with the pid -1 and the thread's id. */
static bool is_host_wait(const struct chrome_event *event, enum slice_kind kind)
{
    return kind == KIND_WAIT && json_integer(event->process) == -1 && json_integer(chrome_arg(event, "device")) < 0;
}

static void add_host_wait(struct torch_reader *reader, const struct chrome_event *event)
{
    struct chrome_reader *chrome = &reader->chrome;
    const struct slice_input input = {.track = chrome_reader_host_track(chrome, event), .kind = KIND_RUNTIME_CALL};
    const struct host_wait wait = {chrome_reader_add_slice(chrome, event, event->name, input),
                                   chrome_tracks_thread(chrome->tracks, event)};
    if (wait.slice != NO_INDEX) {
        VECTOR_PUSH(chrome->arena, &reader->host_waits, wait);
    }
}

/* A thread's other events may come after its waits. */
static void move_host_waits(const struct torch_reader *reader)
{
    for (size_t i = 0; i < reader->host_waits.count; i++) {
        const struct host_wait wait = reader->host_waits.items[i];
        struct slice_input input = builder_slice(reader->builder, wait.slice);
        input.track = chrome_tracks_real_thread(reader->chrome.tracks, wait.thread);
        if (input.track != NO_INDEX) {
            builder_update_slice(reader->builder, wait.slice, &input);
        }
    }
}

static struct event_pattern add_slice(struct torch_reader *reader, const struct chrome_event *event,
                                      const struct category *category)
{
    struct kineto *kineto = &reader->kineto;
    struct bytes name = event->name;
    int64_t step = 0;
    struct slice_input input = {.kind = categories_refine(category, &name, &step), .flags = category->slice_flags};
    if (input.kind == KIND_OTHER && bytes_is(event->process.text, "CPU functions")) {
        input.kind = KIND_FRAMEWORK_OP; /* PyTorch's profiler without Kineto */
    }
    if (input.kind == KIND_OTHER && !category->name) {
        if (!ascend_add_slice(&reader->ascend, &reader->chrome, event)) {
            chrome_reader_add(&reader->chrome, event);
        }
        return (struct event_pattern){PATTERN_NONE};
    }
    if (is_host_wait(event, input.kind)) {
        add_host_wait(reader, event);
        return (struct event_pattern){PATTERN_NONE};
    }
    const bool on_device = category->traits & (CATEGORY_ON_GPU | CATEGORY_ON_MTIA);
    if (on_device || kind_has_links(input.kind)) {
        kineto_take_arguments(kineto, event);
    }
    const uint32_t thread = chrome_tracks_thread(reader->chrome.tracks, event);
    const struct chrome_stream stream = on_device ? stream_of(reader, event, category) : (struct chrome_stream){0};
    input.track = on_device ? chrome_tracks_on_device(reader->chrome.tracks, thread, stream)
                            : chrome_tracks_on_host(reader->chrome.tracks, thread);
    kineto->options |= category->kind == KIND_FUNCTION ? RECORDED_STACKS : 0;
    const bool is_kept = chrome_reader_keeps(&reader->chrome, event);
    if (is_kept && input.kind == KIND_STEP) {
        input.detail = builder_detail(reader->builder, &(struct detail){.known = DETAIL_STEP, .step = step});
    } else if (is_kept && kind_has_links(input.kind)) {
        input.detail = kineto_detail(kineto, event, input.kind);
        input.flags |= kineto_integer(kineto, ARGUMENT_GRAPH) > 0 ? SLICE_FROM_GRAPH : 0;
    }
    const slice_id slice = chrome_reader_add_slice(&reader->chrome, event, name, input);
    uint32_t traits = 0;
    bool says_more = input.kind == KIND_WAIT || category->traits & CATEGORY_HAS_COUNTERS;
    if (kind_has_links(input.kind)) {
        traits = kineto_note_slice(kineto, event, input.kind, slice);
        kineto_link(kineto, &input, slice, kineto_ids_in(kineto->arguments), traits);
        says_more = says_more || kineto->arguments[ARGUMENT_COLLECTIVE];
    } else if (is_kept && category->traits & CATEGORY_HAS_COUNTERS) {
        add_metrics(reader, event, slice);
    }
    return (struct event_pattern){
        .form = slice == NO_INDEX || says_more || event->phase != 'X' ? PATTERN_NONE : PATTERN_SLICE,
        .track = input.track,
        .name = builder_slice(reader->builder, slice).name,
        .detail = input.detail,
        .kind = (uint8_t)input.kind,
        .flags = (uint8_t)input.flags,
        .link_traits = (uint8_t)traits,
        .device_thread = on_device ? thread : NO_INDEX,
        .stream = stream,
    };
}

/* A record that the profiler could not complete starts at 0, far from all others or with no duration either. */
static bool is_untimed(const struct torch_reader *reader, const struct chrome_event *event,
                       const struct category *category)
{
    const bool is_from_driver = category->traits & CATEGORY_ON_GPU || category->kind == KIND_RUNTIME_CALL;
    return event->time == 0 &&
           ((is_from_driver && event->duration == 0) ||
            (category->name && builder_first_time(reader->builder) > saturating_add(event->duration, HOUR_NS)));
}

static struct event_pattern add_instant(struct torch_reader *reader, const struct chrome_event *event,
                                        const struct category *category)
{
    const uint32_t track = chrome_reader_host_track(&reader->chrome, event);
    if (kineto_is_memory_event(event)) {
        kineto_take_arguments(&reader->kineto, event);
        const struct kineto_memory_event memory = kineto_memory_event_in(reader->kineto.arguments);
        const bool failed = bytes_is(event->name, "[OutOfMemory]");
        kineto_add_memory_event(&reader->kineto, &memory, event->time, track, failed);
        reader->chrome.has_content = true;
        return (struct event_pattern){failed ? PATTERN_NONE : PATTERN_MEMORY, track};
    }
    const bool bookkeeping =
        bytes_starts_with(event->name, "Iteration Start: ") || bytes_is(event->name, "Record Window End");
    const uint32_t flags = bookkeeping ? SLICE_BOOKKEEPING : category->slice_flags;
    chrome_reader_add_slice(&reader->chrome, event, event->name,
                            (struct slice_input){.track = track, .kind = KIND_INSTANT, .flags = flags});
    return (struct event_pattern){PATTERN_NONE};
}

static bool repeats_links(const struct chrome_event *event, const struct category *category)
{
    return (event->phase == 's' || event->phase == 't' || event->phase == 'f') &&
           (category->traits & CATEGORY_REPEATS_LINKS ||
            (bytes_is(event->category, "async") && bytes_is(event->name, "launch")));
}

/* PyTorch's Python exporter writes an instant as a slice that lasts until the recording ends. */
static bool is_stretched_instant(const struct chrome_event *event)
{
    return event->phase == 'X' && (bytes_is(event->category, "cpu_instant_event") || kineto_is_memory_event(event));
}

struct event_pattern torch_reader_add(struct torch_reader *reader, const struct chrome_event *event)
{
    const struct category *category = categories_find(&reader->categories, event->category);
    reader->kineto.proven = reader->kineto.proven || category->traits & CATEGORY_PROVES_KINETO;
    struct chrome_event instant;
    if (is_stretched_instant(event)) {
        instant = *event;
        instant.phase = 'i';
        event = &instant;
    }
    if (!chrome_reader_checks(&reader->chrome, event)) {
        return (struct event_pattern){PATTERN_NONE};
    }
    if (event->phase == 'X' && is_untimed(reader, event, category)) {
        chrome_reader_leave_out(&reader->chrome, event, WARNING_UNTIMED_EVENT, "was not timed");
    } else if (event->phase == 'X' || event->phase == 'B') {
        return add_slice(reader, event, category);
    } else if (event->phase == 'i' || event->phase == 'I' || event->phase == 'R') {
        return add_instant(reader, event, category);
    } else if (repeats_links(event, category)) {
        return (struct event_pattern){PATTERN_IGNORED};
    } else {
        chrome_reader_add(&reader->chrome, event);
    }
    return (struct event_pattern){PATTERN_NONE};
}

void torch_reader_finish(struct torch_reader *reader)
{
    if (reader->has_counter_ranges) {
        builder_warn(reader->builder, WARNING_COUNTER_RANGES,
                     "the profiler collected hardware counters, so kernels were not timed; "
                     "record without profiler_metrics for their times");
    }
    chrome_reader_finish(&reader->chrome);
    move_host_waits(reader);
    ascend_finish(&reader->ascend, reader->builder);
    kineto_finish_work(&reader->kineto);
    kineto_finish_pools(&reader->kineto, reader->chrome.tracks);
    kineto_finish_facts(&reader->kineto, reader->chrome.tracks);
    const struct chrome_device *devices = NULL;
    if (reader->kineto.has_launches && !reader->chrome.has_unknown_work &&
        chrome_tracks_devices(reader->chrome.tracks, &devices) == 0) {
        builder_warn(reader->builder, WARNING_NO_KERNELS,
                     "kernels were launched but none was recorded; profile with ProfilerActivity.CUDA, and look in the "
                     "program's log for a CUPTI or roctracer error");
    }
}
