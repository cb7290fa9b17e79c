#include "formats/perfetto/reader.h"

#include "formats/perfetto/fields.h"
#include "formats/perfetto/values.h"
#include "wire/protobuf.h"

#include <inttypes.h>
#include <xxhash.h>

enum { NS_PER_MICROSECOND = 1000, MOST_EXTRA_COUNTERS = 8 };

struct track_event {
    const struct packet *packet;
    struct bytes name;
    string_id interned_name; /* or 0 */
    struct meaning meaning;
    struct bytes location;
    struct bytes legacy;
    double value;
    bool has_extra_counters;
    struct entry entry;
};

/* Takes the next value of a repeated field that is fixed64 or double, packed or not. */
static bool next_fixed(struct protobuf_field *field, uint64_t *value)
{
    if (field->type != PROTOBUF_BYTES) {
        return protobuf_next_repeated(field, value);
    }
    const bool found = field->bytes.size >= sizeof(*value);
    if (found) {
        memcpy(value, field->bytes.data, sizeof(*value));
        field->bytes = bytes_after(field->bytes, sizeof(*value));
    }
    return found;
}

static void take_flows(struct perfetto *reader, struct protobuf_field field)
{
    const bool fixed = field.number == EVENT_FLOWS || field.number == EVENT_ENDING_FLOWS;
    const bool ends = field.number == EVENT_ENDING_FLOWS || field.number == EVENT_OLD_ENDING_FLOWS;
    for (uint64_t id; fixed ? next_fixed(&field, &id) : protobuf_next_repeated(&field, &id);) {
        perfetto_tie(reader, ends ? TIE_FLOW_ENDS : TIE_FLOW, id);
    }
}

static void take_launched_stages(struct perfetto *reader, struct bytes correlation)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(correlation); protobuf_next(&cursor, &field);) {
        for (uint64_t id; field.number == CORRELATION_STAGE && protobuf_next_repeated(&field, &id);) {
            perfetto_tie(reader, TIE_STAGE, id);
        }
    }
}

/* Of several categories, the first that means something. */
static void take_category(const struct perfetto *reader, struct track_event *event, struct bytes category)
{
    if (!event->meaning.category->name) {
        event->meaning = perfetto_find_meaning(reader, category);
    }
}

static struct moment old_moment(struct perfetto *reader, const struct sequence *sequence, int64_t microseconds)
{
    return clocks_moment(reader->clocks, sequence->scope, CLOCK_ID_MONOTONIC,
                         saturating_multiply(microseconds, NS_PER_MICROSECOND));
}

static void take_field(struct perfetto *reader, struct sequence *sequence, struct track_event *event,
                       struct protobuf_field field)
{
    switch (field.number) {
    case EVENT_NAME:
        event->name = field.bytes;
        event->interned_name = 0;
        break;
    case EVENT_NAME_ID:
        event->interned_name = sequence_find_id(sequence, TABLE_EVENT_NAMES, field.value);
        event->name = strings_bytes(reader->texts, event->interned_name);
        break;
    case EVENT_CATEGORY:
        take_category(reader, event, field.bytes);
        break;
    case EVENT_CATEGORY_ID:
        for (uint64_t id; protobuf_next_repeated(&field, &id);) {
            take_category(reader, event, sequence_find(sequence, TABLE_CATEGORIES, id));
        }
        break;
    case EVENT_VALUE:
    case EVENT_REAL_VALUE:
        event->value = protobuf_real(&field);
        break;
    case EVENT_EXTRA_VALUES:
    case EVENT_EXTRA_REAL_VALUES:
        event->has_extra_counters = true;
        break;
    case EVENT_FLOWS:
    case EVENT_ENDING_FLOWS:
    case EVENT_OLD_FLOWS:
    case EVENT_OLD_ENDING_FLOWS:
        take_flows(reader, field);
        break;
    case EVENT_GPU_CORRELATION:
        take_launched_stages(reader, field.bytes);
        break;
    case EVENT_LOCATION:
        event->location = field.bytes;
        break;
    case EVENT_LOCATION_ID:
        event->location = sequence_find(sequence, TABLE_LOCATIONS, field.value);
        break;
    case EVENT_LEGACY:
        event->legacy = field.bytes;
        break;
    case EVENT_STEP_MICROSECONDS:
        sequence->legacy_microseconds = saturating_add(sequence->legacy_microseconds, (int64_t)field.value);
        event->entry.moment = old_moment(reader, sequence, sequence->legacy_microseconds);
        break;
    case EVENT_ABSOLUTE_MICROSECONDS:
        event->entry.moment = old_moment(reader, sequence, (int64_t)field.value);
        break;
    default:
        break;
    }
}

static void take_annotations(struct perfetto *reader, const struct sequence *sequence, const struct track_event *event)
{
    perfetto_start_annotations(reader, event->meaning.is_torch);
    for (uint32_t i = 0; i < event->packet->decoded->annotation_count; i++) {
        perfetto_take_annotation(reader, sequence, &event->packet->annotations[i]);
    }
    if (event->location.size == 0) {
        return;
    }
    const struct bytes file = protobuf_find(event->location, LOCATION_FILE).bytes;
    if (file.size > 0) {
        reader->text.size = 0;
        buffer_append(&reader->text, file);
        buffer_format(&reader->text, ":%" PRIu64, protobuf_find(event->location, LOCATION_LINE).value);
        perfetto_add_text_arg(reader, BYTES("source"), buffer_bytes(&reader->text));
    }
}

static void submit_slice(struct perfetto *reader, const struct sequence *sequence, struct track_event *event,
                         enum entry_type type, int64_t duration)
{
    struct entry *entry = &event->entry;
    entry->type = (uint8_t)type;
    entry->duration = duration;
    if (type == ENTRY_END && event->packet->decoded->annotation_count == 0 && event->location.size == 0) {
        perfetto_submit(reader, entry);
        return;
    }
    take_annotations(reader, sequence, event);
    if (type != ENTRY_END) {
        perfetto_interpret(reader, event->meaning, event->name, event->interned_name, entry);
    }
    entry->args = perfetto_take_args(reader);
    /* These stay right where two slices overlap on one track, and a stack would swap their ends. */
    const int64_t *integers = reader->annotations.integers;
    if (type == ENTRY_BEGIN && integers[ROLE_BEGIN] > 0 && integers[ROLE_END] != UNKNOWN) {
        entry->moment.time = integers[ROLE_BEGIN];
        entry->duration = saturating_subtract(integers[ROLE_END], integers[ROLE_BEGIN]);
    }
    perfetto_submit(reader, entry);
}

static void submit_instant(struct perfetto *reader, const struct sequence *sequence, struct track_event *event)
{
    static const struct category instant = {NULL, KIND_INSTANT};
    event->meaning = (struct meaning){&instant, false};
    submit_slice(reader, sequence, event, ENTRY_WHOLE, 0);
}

static size_t gather(struct bytes message, uint32_t number, uint64_t values[MOST_EXTRA_COUNTERS])
{
    size_t count = 0;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        while (field.number == number && count < MOST_EXTRA_COUNTERS &&
               (number == EVENT_EXTRA_REAL_VALUES ? next_fixed : protobuf_next_repeated)(&field, &values[count])) {
            count++;
        }
    }
    return count;
}

static void submit_extra_counters(struct perfetto *reader, const struct sequence *sequence, struct bytes event,
                                  struct moment moment, bool real)
{
    const uint32_t tracks_field = real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_TRACKS;
    uint64_t tracks[MOST_EXTRA_COUNTERS];
    uint64_t values[MOST_EXTRA_COUNTERS];
    size_t count = gather(event, tracks_field, tracks);
    count = count ? count : gather(sequence->event_defaults, tracks_field, tracks);
    count = min_size(count, gather(event, real ? EVENT_EXTRA_REAL_VALUES : EVENT_EXTRA_VALUES, values));
    for (size_t i = 0; i < count; i++) {
        const struct protobuf_field value = {.type = real ? PROTOBUF_FIXED64 : PROTOBUF_VARINT, .value = values[i]};
        perfetto_submit_sample(reader, moment, perfetto_tracks_find(reader->tracks, tracks[i]), UNKNOWN,
                               protobuf_real(&value));
    }
}

static void submit_legacy_samples(struct perfetto *reader, const struct sequence *sequence,
                                  const struct track_event *event)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(event->packet->decoded->message); protobuf_next(&cursor, &field);) {
        const double value = field.number == EVENT_ANNOTATION ? perfetto_annotation_number(field.bytes) : (double)NAN;
        if (!isnan(value)) {
            reader->text.size = 0;
            buffer_append(&reader->text, event->name);
            buffer_append_char(&reader->text, ' ');
            buffer_append(&reader->text, perfetto_annotation_name(sequence, field.bytes));
            const uint32_t track = perfetto_tracks_imply(reader->tracks, IMPLIED_COUNTER, event->entry.track, 0,
                                                         buffer_bytes(&reader->text));
            perfetto_submit_sample(reader, event->entry.moment, track, UNKNOWN, value);
        }
    }
}

static uint64_t legacy_id(struct bytes legacy)
{
    const struct bytes scope = protobuf_find(legacy, LEGACY_ID_SCOPE).bytes;
    const uint64_t id = protobuf_find(legacy, LEGACY_UNSCOPED_ID).value | protobuf_find(legacy, LEGACY_LOCAL_ID).value |
                        protobuf_find(legacy, LEGACY_GLOBAL_ID).value;
    return XXH3_64bits_withSeed(scope.data, scope.size, id);
}

static int64_t optional_integer(struct bytes message, uint32_t number)
{
    const struct protobuf_field field = protobuf_find(message, number);
    return field.number ? (int64_t)field.value : UNKNOWN;
}

static void place_legacy(struct perfetto *reader, const struct sequence *sequence, struct track_event *event,
                         uint64_t phase)
{
    const struct bytes legacy = event->legacy;
    uint32_t *track = &event->entry.track;
    const int64_t pid = optional_integer(legacy, LEGACY_PID);
    const int64_t tid = optional_integer(legacy, LEGACY_TID);
    if (pid != UNKNOWN || tid != UNKNOWN) {
        *track = perfetto_tracks_thread(reader->tracks, sequence->scope.machine, *track, pid, tid, BYTES(""));
    }
    if (phase == 'b' || phase == 'e' || phase == 'n' || phase == 'S' || phase == 'F') {
        const uint32_t owner = protobuf_find(legacy, LEGACY_GLOBAL_ID).number ? NO_INDEX : *track;
        *track = perfetto_tracks_imply(reader->tracks, IMPLIED_ASYNC, owner, legacy_id(legacy), BYTES(""));
    }
    const uint64_t direction = protobuf_find(legacy, LEGACY_FLOW_DIRECTION).value;
    if (direction) {
        const enum tie_type type = direction == LEGACY_FLOW_IN    ? TIE_FLOW_ENDS
                                   : direction == LEGACY_FLOW_OUT ? TIE_FLOW_STARTS
                                                                  : TIE_FLOW;
        perfetto_tie(reader, type, protobuf_find(legacy, LEGACY_BIND_ID).value);
    }
    if (event->name.size == 0) {
        event->name = sequence_find(sequence, TABLE_EVENT_NAMES, protobuf_find(legacy, LEGACY_NAME_ID).value);
    }
}

/* Its phases are the letters of Chrome's JSON. */
static void submit_legacy(struct perfetto *reader, const struct sequence *sequence, struct track_event *event)
{
    const uint64_t phase = protobuf_find(event->legacy, LEGACY_PHASE).value;
    place_legacy(reader, sequence, event, phase);
    if (phase == 'B' || phase == 'b' || phase == 'S') {
        submit_slice(reader, sequence, event, ENTRY_BEGIN, UNKNOWN);
    } else if (phase == 'E' || phase == 'e' || phase == 'F') {
        submit_slice(reader, sequence, event, ENTRY_END, UNKNOWN);
    } else if (phase == 'X') {
        const int64_t microseconds = (int64_t)protobuf_find(event->legacy, LEGACY_DURATION_MICROSECONDS).value;
        submit_slice(reader, sequence, event, ENTRY_WHOLE, saturating_multiply(microseconds, NS_PER_MICROSECOND));
    } else if (phase == 'i' || phase == 'I' || phase == 'n' || phase == 'R') {
        submit_instant(reader, sequence, event);
    } else if (phase == 'C') {
        submit_legacy_samples(reader, sequence, event);
    } else if (phase == 's' || phase == 't' || phase == 'f') {
        perfetto_tie(reader,
                     phase == 's'   ? TIE_FLOW_STARTS
                     : phase == 't' ? TIE_FLOW
                                    : TIE_FLOW_ENDS,
                     legacy_id(event->legacy));
        event->entry.type = ENTRY_FLOW_POINT;
        perfetto_submit(reader, &event->entry);
    }
}

void perfetto_take_track_event(struct perfetto *reader, struct sequence *sequence, struct moment moment,
                               const struct packet *packet)
{
    const struct decoded_packet *decoded = packet->decoded;
    const struct bytes event = decoded->message;
    struct track_event taken = {
        .packet = packet,
        .name = BYTES(""),
        .meaning = {categories_find(&reader->torch_categories, BYTES("")), false},
        .entry = {.moment = moment,
                  .track = sequence->default_track != NO_INDEX ? sequence->default_track : sequence->thread_track},
    };
    reader->ties.count = 0;
    if (decoded->has_track) {
        taken.entry.track = perfetto_tracks_find(reader->tracks, decoded->track);
    }
    for (uint32_t i = 0; i < decoded->field_count; i++) {
        take_field(reader, sequence, &taken, packet->fields[i]);
    }
    if (decoded->is_event_damaged) {
        builder_warn(reader->builder, WARNING_DAMAGED_PACKET, "a packet is damaged, and is left out");
        return;
    }
    if (taken.entry.track == NO_INDEX) {
        taken.entry.track = perfetto_tracks_find(reader->tracks, 0);
    }
    if (decoded->event_type == EVENT_TYPE_BEGIN || decoded->event_type == EVENT_TYPE_END) {
        submit_slice(reader, sequence, &taken, decoded->event_type == EVENT_TYPE_BEGIN ? ENTRY_BEGIN : ENTRY_END,
                     UNKNOWN);
    } else if (decoded->event_type == EVENT_TYPE_INSTANT) {
        submit_instant(reader, sequence, &taken);
    } else if (decoded->event_type == EVENT_TYPE_COUNTER) {
        perfetto_submit_sample(reader, taken.entry.moment, taken.entry.track, UNKNOWN, taken.value);
    } else if (decoded->event_type == 0) {
        submit_legacy(reader, sequence, &taken);
    }
    if (taken.has_extra_counters) {
        submit_extra_counters(reader, sequence, event, taken.entry.moment, false);
        submit_extra_counters(reader, sequence, event, taken.entry.moment, true);
    }
}
