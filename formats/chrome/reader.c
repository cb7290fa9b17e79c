#include "formats/chrome/reader.h"

#include "base/tokens.h"
#include "formats/chrome/args.h"

/* September 2001: a later time on the reader's own clock counts from 1970. */
#define EARLIEST_EPOCH_NS INT64_C(1000000000000000000)

void chrome_reader_start(struct chrome_reader *reader, const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    *reader = (struct chrome_reader){
        .arena = arena,
        .builder = reading->builder,
        .tracks = chrome_tracks_create(reading),
        .decoder = builder_add_text_decoder(reading->builder, chrome_args_decode),
        .thread_slices.arena = arena,
        .async_slices.arena = arena,
        .async_keys = strings_create(arena),
        .flow_keys = strings_create(arena),
        .text.arena = arena,
        .unknown_devices.seen.arena = arena,
    };
}

void chrome_reader_leave_out(struct chrome_reader *reader, const struct chrome_event *event, enum warning_kind kind,
                             const char *fault)
{
    builder_warn(reader->builder, kind, "an event %s and is left out: %.*s", fault,
                 (int)min_size(event->name.size, CHROME_NAME_SHOWN_BYTES), event->name.data);
}

/* Objects, samples, clock syncs, memory dumps, contexts and id links have no place on a timeline. */
static bool is_skipped_phase(char phase)
{
    return strchr("NODPcvV()=", phase) != NULL;
}

bool chrome_reader_checks(struct chrome_reader *reader, const struct chrome_event *event)
{
    if (event->time == UNKNOWN && event->phase != 'M' && !is_skipped_phase(event->phase)) {
        chrome_reader_leave_out(reader, event, WARNING_BAD_TIME, "has no usable time");
    } else if (event->phase == 'X' && event->duration < 0) {
        chrome_reader_leave_out(reader, event, WARNING_BAD_DURATION, "has a missing or negative duration");
    } else if (event->phase == 'X' && event->time < 0) {
        chrome_reader_leave_out(reader, event, WARNING_BAD_TIME, "has a negative time");
    } else {
        return true;
    }
    return false;
}

uint32_t chrome_reader_host_track(struct chrome_reader *reader, const struct chrome_event *event)
{
    return chrome_tracks_on_host(reader->tracks, chrome_tracks_thread(reader->tracks, event));
}

static args_id store_args_of_end(struct chrome_reader *reader, const struct chrome_event *event)
{
    const bool wanted = event->arg->count > 0 && builder_keeps(reader->builder, event->time, 0);
    return wanted ? builder_add_args(reader->builder, reader->decoder, event->args.text) : 0;
}

static void append_part(struct buffer *key, struct bytes part)
{
    buffer_append(key, part);
    buffer_append_char(key, '\0');
}

/* Numbers the distinct (category, name, scope, id) from 0. */
static uint32_t number_of_id(struct chrome_reader *reader, struct strings *keys, const struct chrome_event *event,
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

static void add_flow_point(struct chrome_reader *reader, const struct chrome_event *event)
{
    if (!builder_keeps(reader->builder, event->time, 0)) {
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
static void add_bound_flow(struct chrome_reader *reader, const struct chrome_event *event, slice_id slice)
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

static int64_t duration_of(const struct chrome_event *event)
{
    const bool begins = event->phase == 'B' || event->phase == 'b' || event->phase == 'S';
    return event->phase == 'X' ? event->duration : begins ? UNKNOWN : 0;
}

bool chrome_reader_keeps(const struct chrome_reader *reader, const struct chrome_event *event)
{
    return builder_keeps(reader->builder, event->time, duration_of(event));
}

static void add_thread_mark(struct chrome_reader *reader, const struct chrome_event *event, uint32_t item)
{
    const struct pairing_mark mark = {
        .stack = chrome_tracks_thread(reader->tracks, event) & INT32_MAX, .begins = event->phase == 'B', .item = item};
    pairing_add(&reader->thread_slices, event->time, mark);
}

slice_id chrome_reader_add_slice(struct chrome_reader *reader, const struct chrome_event *event, struct bytes name,
                                 struct slice_input meaning)
{
    meaning.start = event->time;
    meaning.duration = duration_of(event);
    if (chrome_reader_keeps(reader, event)) {
        meaning.name = builder_string(reader->builder, name);
        meaning.args = event->arg->count ? builder_add_args(reader->builder, reader->decoder, event->args.text) : 0;
    }
    reader->has_content = reader->has_content || !(meaning.flags & SLICE_BOOKKEEPING);
    reader->has_kernels = reader->has_kernels || meaning.kind == KIND_KERNEL;
    const slice_id slice = builder_add_slice(reader->builder, &meaning); /* one that is not kept tells the start */
    if (event->phase == 'B') {
        add_thread_mark(reader, event, slice);
    }
    return slice;
}

static slice_id add_plain(struct chrome_reader *reader, const struct chrome_event *event, uint32_t track,
                          enum slice_kind kind)
{
    return chrome_reader_add_slice(reader, event, event->name, (struct slice_input){.track = track, .kind = kind});
}

static void add_async(struct chrome_reader *reader, const struct chrome_event *event)
{
    const bool nestable = event->phase == 'b' || event->phase == 'n' || event->phase == 'e';
    const uint32_t number = number_of_id(reader, reader->async_keys, event, nestable ? BYTES("") : event->name);
    struct pairing_mark mark = {.stack = number & INT32_MAX, .name = builder_string(reader->builder, event->name)};
    if (event->phase == 'e' || event->phase == 'F') {
        mark.item = store_args_of_end(reader, event);
        pairing_add(&reader->async_slices, event->time, mark);
        return;
    }
    const uint32_t track = chrome_tracks_async(reader->tracks, event, number);
    if (event->phase == 'b' || event->phase == 'S') {
        mark.begins = true;
        mark.item = add_plain(reader, event, track, KIND_OTHER);
        pairing_add(&reader->async_slices, event->time, mark);
    } else {
        add_plain(reader, event, track, KIND_INSTANT);
    }
}

static void append_word(struct buffer *text, struct bytes word)
{
    if (text->size > 0 && word.size > 0) {
        buffer_append_char(text, ' ');
    }
    buffer_append(text, word);
}

static void add_samples(struct chrome_reader *reader, const struct chrome_event *event)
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

void chrome_reader_add(struct chrome_reader *reader, const struct chrome_event *event)
{
    switch (event->phase) {
    case 'X':
    case 'B':
        unknown_devices_note(&reader->unknown_devices, event, chrome_tracks_thread(reader->tracks, event));
        add_bound_flow(reader, event, add_plain(reader, event, chrome_reader_host_track(reader, event), KIND_OTHER));
        break;
    case 'E':
        add_thread_mark(reader, event, store_args_of_end(reader, event));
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
        add_plain(reader, event, chrome_reader_host_track(reader, event), KIND_INSTANT);
        break;
    case 'C':
        add_samples(reader, event);
        break;
    case 's':
    case 't':
    case 'f':
        add_flow_point(reader, event);
        break;
    case 'M':
        chrome_tracks_take_metadata(reader->tracks, event);
        break;
    default:
        if (!is_skipped_phase(event->phase)) {
            chrome_reader_leave_out(reader, event, WARNING_UNKNOWN_PHASE, "has an unknown \"ph\"");
        }
        break;
    }
}

static void finish_flows(struct chrome_reader *reader)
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

void chrome_reader_finish(struct chrome_reader *reader)
{
    struct builder *builder = reader->builder;
    pairing_finish(&reader->thread_slices, builder);
    pairing_finish(&reader->async_slices, builder);
    finish_flows(reader);
    chrome_tracks_finish(reader->tracks);
    reader->has_unknown_work =
        !reader->has_kernels && unknown_devices_warn(&reader->unknown_devices, reader->tracks, builder);
    if (builder_facts(builder)->clock_base_ns == UNKNOWN && builder_first_time(builder) > EARLIEST_EPOCH_NS) {
        builder_facts(builder)->clock_base_ns = 0;
    }
}
