#include "formats/chrome/reader.h"

#include "base/job.h"
#include "base/tokens.h"
#include "formats/chrome/args.h"
#include "formats/chrome/categories.h"
#include "formats/chrome/kineto.h"
#include "formats/common/chains.h"
#include "formats/common/pairing.h"

/* September 2001: a later time on the reader's own clock counts from 1970. */
#define EARLIEST_EPOCH_NS INT64_C(1000000000000000000)

#define HOUR_NS INT64_C(3600000000000)

enum { NAME_SHOWN_BYTES = 60 };

struct reader {
    struct arena *arena;
    struct builder *builder;
    struct chrome_tracks *tracks;
    struct keywords categories;
    uint32_t decoder;
    struct pairing thread_slices;
    struct pairing async_slices;
    struct strings *async_keys;
    struct strings *flow_keys;
    chain_points flows; /* with threads in place of tracks, until the end */
    struct buffer text;
    bool has_content; /* more than the profiler's bookkeeping */
    bool has_counter_ranges;
    struct kineto kineto;
};

static void leave_out(struct reader *reader, const struct chrome_event *event, enum warning_kind kind,
                      const char *fault)
{
    builder_warn(reader->builder, kind, "an event %s and is left out: %.*s", fault,
                 (int)min_size(event->name.size, NAME_SHOWN_BYTES), event->name.data);
}

static args_id store_args(struct reader *reader, const struct chrome_event *event, int64_t duration)
{
    const bool wanted = event->arg->count > 0 && builder_keeps(reader->builder, event->time, duration);
    return wanted ? builder_add_args(reader->builder, reader->decoder, event->args.text) : 0;
}

static void append_part(struct buffer *key, struct bytes part)
{
    buffer_append(key, part);
    buffer_append_char(key, '\0');
}

/* Numbers the distinct (category, name, scope, id) from 0. */
static uint32_t number_of_id(struct reader *reader, struct strings *keys, const struct chrome_event *event,
                             struct bytes name)
{
    const struct json_value scoped = chrome_field(event, "id2");
    const struct json_value local = json_find(scoped, "local");
    const struct json_value id = local.type    ? local
                                 : scoped.type ? json_find(scoped, "global")
                                               : chrome_field(event, "id");
    struct buffer *key = &reader->text;
    key->size = 0;
    append_part(key, event->category);
    append_part(key, name);
    append_part(key, chrome_field(event, "scope").text);
    append_part(key, id.text);
    append_part(key, local.type ? event->process.text : BYTES(""));
    return strings_intern(keys, buffer_bytes(key)) - 1;
}

static void add_flow_point(struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    if (category->traits & CATEGORY_REPEATS_LINKS ||
        (bytes_is(event->category, "async") && bytes_is(event->name, "launch")) ||
        !builder_keeps(reader->builder, event->time, 0)) {
        return;
    }
    const struct chain_point point = {
        .key = number_of_id(reader, reader->flow_keys, event, event->name),
        .end = {NO_INDEX, chrome_tracks_thread(reader->tracks, event), event->time,
                event->phase == 'f' && !bytes_is(chrome_field(event, "bp").text, "e")},
        .role = event->phase == 's'   ? CHAIN_STARTS
                : event->phase == 't' ? CHAIN_CONTINUES
                                      : CHAIN_ENDS,
    };
    VECTOR_PUSH(reader->arena, &reader->flows, point);
}

/* The newer form of a flow, on the slice itself. */
static void add_bound_flow(struct reader *reader, const struct chrome_event *event, slice_id slice)
{
    const struct json_value id = chrome_field(event, "bind_id");
    if (id.text.size == 0 || slice == NO_INDEX) {
        return;
    }
    const bool arrives = bytes_is(chrome_field(event, "flow_in").text, "true");
    const bool leaves = bytes_is(chrome_field(event, "flow_out").text, "true");
    if (arrives || leaves) {
        const struct chain_point point = {
            .key = strings_intern(reader->flow_keys, id.text) - 1,
            .end = {slice, NO_INDEX, event->time, false},
            .role = !arrives ? CHAIN_STARTS
                    : leaves ? CHAIN_CONTINUES
                             : CHAIN_ENDS,
        };
        VECTOR_PUSH(reader->arena, &reader->flows, point);
    }
}

static void add_metrics(struct reader *reader, const struct chrome_event *event, slice_id slice)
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

static uint32_t device_track(struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    const int64_t stated = kineto_integer(&reader->kineto, ARGUMENT_DEVICE);
    const int64_t number = stated != UNKNOWN ? stated : max_i64(device_number(event->process), 0);
    return chrome_tracks_on_device(reader->tracks, chrome_tracks_thread(reader->tracks, event),
                                   category->traits & CATEGORY_ON_GPU ? DEVICE_GPU : DEVICE_OTHER, number);
}

static uint32_t host_track(struct reader *reader, const struct chrome_event *event)
{
    return chrome_tracks_on_host(reader->tracks, chrome_tracks_thread(reader->tracks, event));
}

static bool has_links(enum slice_kind kind)
{
    return kind == KIND_FRAMEWORK_OP || kind == KIND_RUNTIME_CALL || kind_is_gpu_work(kind) || kind == KIND_WAIT;
}

static slice_id add_slice(struct reader *reader, const struct chrome_event *event, const struct category *category,
                          int64_t duration)
{
    struct kineto *kineto = &reader->kineto;
    struct bytes name = event->name;
    int64_t step = 0;
    struct slice_input input = {.start = event->time, .duration = duration, .flags = category->slice_flags};
    input.kind = categories_refine(category, &name, &step);
    if (input.kind == KIND_OTHER && bytes_is(event->process.text, "CPU functions")) {
        input.kind = KIND_FRAMEWORK_OP; /* PyTorch's profiler without Kineto */
    }
    const bool on_device = category->traits & (CATEGORY_ON_GPU | CATEGORY_ON_MTIA);
    if (on_device || has_links(input.kind)) {
        kineto_take_arguments(kineto, event);
    }
    input.track = on_device ? device_track(reader, event, category) : host_track(reader, event);
    reader->has_content = reader->has_content || !(input.flags & SLICE_BOOKKEEPING);
    kineto->options |= category->kind == KIND_FUNCTION ? RECORDED_STACKS : 0;
    if (!builder_keeps(reader->builder, event->time, duration)) {
        return builder_add_slice(reader->builder, &input); /* for the trace's start */
    }
    input.name = builder_string(reader->builder, name);
    input.args = store_args(reader, event, duration);
    if (input.kind == KIND_STEP) {
        input.detail = builder_detail(reader->builder, &(struct detail){.known = DETAIL_STEP, .step = step});
    } else if (has_links(input.kind)) {
        input.detail = kineto_detail(kineto, event, input.kind);
        input.flags |= kineto_integer(kineto, ARGUMENT_GRAPH) > 0 ? SLICE_FROM_GRAPH : 0;
    }
    const slice_id slice = builder_add_slice(reader->builder, &input);
    if (has_links(input.kind)) {
        kineto_link(kineto, event, &input, slice);
    } else if (category->traits & CATEGORY_HAS_COUNTERS) {
        add_metrics(reader, event, slice);
    }
    if (!category->name) {
        add_bound_flow(reader, event, slice);
    }
    return slice;
}

/* A record that the profiler could not complete starts at 0, far from all others or with no duration either. */
static bool is_untimed(const struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    const bool is_from_driver = category->traits & CATEGORY_ON_GPU || category->kind == KIND_RUNTIME_CALL;
    return event->time == 0 &&
           ((is_from_driver && event->duration == 0) ||
            (category->name && builder_first_time(reader->builder) > saturating_add(event->duration, HOUR_NS)));
}

static void add_complete(struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    if (event->duration < 0) {
        leave_out(reader, event, WARNING_BAD_DURATION, "has a missing or negative duration");
    } else if (event->time < 0) {
        leave_out(reader, event, WARNING_BAD_TIME, "has a negative time");
    } else if (is_untimed(reader, event, category)) {
        leave_out(reader, event, WARNING_UNTIMED_EVENT, "was not timed");
    } else {
        add_slice(reader, event, category, event->duration);
    }
}

static void add_begin_or_end(struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    const bool begins = event->phase == 'B';
    const struct pairing_mark mark = {
        .stack = chrome_tracks_thread(reader->tracks, event) & INT32_MAX,
        .begins = begins,
        .item = begins ? add_slice(reader, event, category, UNKNOWN) : store_args(reader, event, 0),
    };
    pairing_add(&reader->thread_slices, event->time, mark);
}

static slice_id add_plain(struct reader *reader, const struct chrome_event *event, struct slice_input input)
{
    input.name = builder_string(reader->builder, event->name);
    input.start = event->time;
    input.args = store_args(reader, event, input.duration);
    reader->has_content = reader->has_content || !(input.flags & SLICE_BOOKKEEPING);
    return builder_add_slice(reader->builder, &input);
}

static void add_async(struct reader *reader, const struct chrome_event *event)
{
    const bool nestable = event->phase == 'b' || event->phase == 'n' || event->phase == 'e';
    const uint32_t number = number_of_id(reader, reader->async_keys, event, nestable ? BYTES("") : event->name);
    struct pairing_mark mark = {.stack = number & INT32_MAX, .name = builder_string(reader->builder, event->name)};
    if (event->phase == 'e' || event->phase == 'F') {
        mark.item = store_args(reader, event, 0);
        pairing_add(&reader->async_slices, event->time, mark);
        return;
    }
    const uint32_t track = chrome_tracks_async(reader->tracks, event, number);
    if (event->phase == 'b' || event->phase == 'S') {
        mark.begins = true;
        mark.item = add_plain(reader, event, (struct slice_input){.track = track, .duration = UNKNOWN});
        pairing_add(&reader->async_slices, event->time, mark);
    } else {
        add_plain(reader, event, (struct slice_input){.track = track, .kind = KIND_INSTANT});
    }
}

static void add_instant(struct reader *reader, const struct chrome_event *event, const struct category *category)
{
    const uint32_t track = host_track(reader, event);
    if (kineto_is_memory_event(event)) {
        kineto_add_memory_event(&reader->kineto, event, track);
        reader->has_content = true;
        return;
    }
    const bool bookkeeping =
        bytes_starts_with(event->name, "Iteration Start: ") || bytes_is(event->name, "Record Window End");
    const uint32_t flags = bookkeeping ? SLICE_BOOKKEEPING : category->slice_flags;
    add_plain(reader, event, (struct slice_input){.track = track, .kind = KIND_INSTANT, .flags = flags});
}

static void append_word(struct buffer *text, struct bytes word)
{
    if (text->size > 0 && word.size > 0) {
        buffer_append_char(text, ' ');
    }
    buffer_append(text, word);
}

static void add_samples(struct reader *reader, const struct chrome_event *event)
{
    const uint32_t group = chrome_tracks_process(reader->tracks, event);
    const struct bytes id = chrome_field(event, "id").text;
    for (size_t i = 0; i < event->arg->count; i++) {
        const struct json_member *series = &event->arg->items[i];
        const double value = json_real(series->value);
        if (isnan(value)) {
            continue;
        }
        struct buffer *name = &reader->text;
        name->size = 0;
        append_word(name, event->name);
        append_word(name, id);
        if (!bytes_is(series->key, "value") && !bytes_equal(series->key, event->name)) {
            append_word(name, series->key);
        }
        const string_id stored = builder_string(reader->builder, buffer_bytes(name));
        builder_add_sample(reader->builder, builder_counter(reader->builder, group, stored, UNIT_NUMBER), event->time,
                           value);
        reader->has_content = true;
    }
}

/* Objects, samples, clock syncs, memory dumps, contexts and id links have no place on a timeline. */
static bool is_skipped_phase(char phase)
{
    return strchr("NODPcvV()=", phase) != NULL;
}

static void take_event(void *context, const struct chrome_event *event)
{
    struct reader *reader = context;
    const struct category *category = categories_find(&reader->categories, event->category);
    reader->kineto.proven = reader->kineto.proven || category->traits & CATEGORY_PROVES_KINETO;
    if (event->time == UNKNOWN && event->phase != 'M' && !is_skipped_phase(event->phase)) {
        leave_out(reader, event, WARNING_BAD_TIME, "has no usable time");
        return;
    }
    switch (event->phase) {
    case 'X':
        add_complete(reader, event, category);
        break;
    case 'B':
    case 'E':
        add_begin_or_end(reader, event, category);
        break;
    case 'b':
    case 'n':
    case 'e':
    case 'S':
    case 'T':
    case 'p':
    case 'F':
        add_async(reader, event);
        break;
    case 'i':
    case 'I':
    case 'R':
        add_instant(reader, event, category);
        break;
    case 'C':
        add_samples(reader, event);
        break;
    case 's':
    case 't':
    case 'f':
        add_flow_point(reader, event, category);
        break;
    case 'M':
        chrome_tracks_take_metadata(reader->tracks, event);
        break;
    default:
        if (!is_skipped_phase(event->phase)) {
            leave_out(reader, event, WARNING_UNKNOWN_PHASE, "has an unknown \"ph\"");
        }
        break;
    }
}

static void take_key(void *context, struct bytes key, struct json *json)
{
    struct reader *reader = context;
    kineto_take_key(&reader->kineto, key, json);
}

static void finish_flows(struct reader *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < reader->flows.count; i++) {
        struct chain_point point = reader->flows.items[i];
        if (point.end.slice == NO_INDEX) {
            point.end.track = chrome_tracks_existing(reader->tracks, point.end.track);
        }
        if (point.end.slice != NO_INDEX || point.end.track != NO_INDEX) {
            reader->flows.items[kept++] = point;
        }
    }
    reader->flows.count = kept;
    chains_finish(reader->arena, &reader->flows, reader->builder);
}

void chrome_read(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct builder *builder = reading->builder;
    struct reader *reader = ARENA_NEW(arena, struct reader);
    reader->arena = reader->thread_slices.arena = reader->async_slices.arena = reader->text.arena = arena;
    reader->builder = builder;
    reader->tracks = chrome_tracks_create(reading);
    reader->decoder = builder_add_decoder(builder, chrome_args_decode, NULL);
    reader->async_keys = strings_create(arena);
    reader->flow_keys = strings_create(arena);
    categories_index(&reader->categories);
    kineto_start(&reader->kineto, reading);

    chrome_read_events(reading, &(struct chrome_visitor){take_event, take_key, reader});
    if (!reader->has_content) {
        job_fail(ERROR_INPUT, "nothing is recorded in it; check that the profiler was on while the program worked%s",
                 reader->kineto.proven ? ", and that the steps reach the active part of its schedule" : "");
    }
    if (reader->has_counter_ranges) {
        builder_warn(builder, WARNING_COUNTER_RANGES,
                     "the profiler collected hardware counters, so kernels were not timed; "
                     "record without profiler_metrics for their times");
    }
    pairing_finish(&reader->thread_slices, builder);
    pairing_finish(&reader->async_slices, builder);
    finish_flows(reader);
    chrome_tracks_finish(reader->tracks);
    kineto_finish_work(&reader->kineto);
    kineto_finish_pools(&reader->kineto, reader->tracks);
    kineto_finish_facts(&reader->kineto, reader->tracks);
    if (builder_facts(builder)->clock_base_ns == UNKNOWN && builder_first_time(builder) > EARLIEST_EPOCH_NS) {
        builder_facts(builder)->clock_base_ns = 0;
    }
}
