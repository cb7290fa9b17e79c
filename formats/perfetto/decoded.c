#include "formats/perfetto/decoded.h"

#include "formats/perfetto/fields.h"

/* A message field that occurs twice is merged, which for wire bytes means joined. */
static void take_payload(struct decoded_packet *packet, const struct protobuf_field *field, struct buffer *joined)
{
    if (packet->payload != field->number || field->number == PACKET_DEFLATED || field->number == PACKET_ZSTD ||
        packet->message.size == 0) {
        packet->payload = field->number;
        packet->message = field->bytes;
        return;
    }
    if (packet->message.data + packet->message.size != joined->data + joined->size) {
        buffer_append(joined, packet->message);
    }
    buffer_append(joined, field->bytes);
    packet->message.size += field->bytes.size;
    packet->message.data = joined->data + joined->size - packet->message.size;
}

static void decode_packet(struct buffer *joined, struct decoded_packet *packet)
{
    struct protobuf cursor = protobuf_open(packet->whole);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        switch (field.number) {
        case PACKET_TIMESTAMP:
            packet->timestamp = field.value;
            packet->has_timestamp = true;
            break;
        case PACKET_CLOCK:
            packet->clock = (uint32_t)field.value;
            break;
        case PACKET_SEQUENCE:
            packet->scope.sequence = (uint32_t)field.value;
            break;
        case PACKET_MACHINE:
            packet->scope.machine = (uint32_t)field.value;
            break;
        case PACKET_SEQUENCE_FLAGS:
            packet->clears_state |= (field.value & SEQUENCE_STATE_CLEARED) != 0;
            packet->needs_state |= (field.value & SEQUENCE_NEEDS_STATE) != 0;
            break;
        case PACKET_STATE_CLEARED:
            packet->clears_state |= field.value != 0;
            break;
        case PACKET_PREVIOUS_DROPPED:
            packet->previous_dropped = field.value != 0;
            break;
        case PACKET_DEFAULTS:
        case PACKET_INTERNED_DATA:
        case PACKET_CLOCK_SNAPSHOT:
        case PACKET_TRACK:
        case PACKET_PROCESS:
        case PACKET_THREAD:
        case PACKET_PROCESS_TREE:
            packet->changes_state = true;
            break;
        case PACKET_TRACK_EVENT:
        case PACKET_RENDER_STAGE:
        case PACKET_GPU_COUNTERS:
        case PACKET_STATS:
        case PACKET_DEFLATED:
        case PACKET_ZSTD:
            take_payload(packet, &field, joined);
            break;
        default:
            break;
        }
    }
    packet->is_damaged = cursor.damaged;
}

static void decode_annotation(struct bytes message, struct decoded_annotation *annotation)
{
    struct protobuf cursor = protobuf_open(message);
    struct protobuf_field name;
    struct protobuf_field value;
    annotation->is_integer =
        protobuf_next(&cursor, &name) && name.number == ANNOTATION_NAME_ID && protobuf_next(&cursor, &value) &&
        (value.number == ANNOTATION_SIGNED || (value.number == ANNOTATION_UNSIGNED && value.value <= INT64_MAX)) &&
        cursor.rest.size == 0;
    if (annotation->is_integer) {
        annotation->name_id = name.value;
        annotation->integer = (int64_t)value.value;
    } else {
        annotation->message = message;
    }
}

static void decode_track_event(struct decoded_packets *decoded, struct decoded_packet *packet)
{
    struct arena *arena = decoded->joined.arena;
    struct protobuf cursor = protobuf_open(packet->message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == EVENT_TYPE) {
            packet->event_type = field.value;
        } else if (field.number == EVENT_TRACK) {
            packet->track = field.value;
            packet->has_track = true;
        } else if (field.number == EVENT_ANNOTATION) {
            VECTOR_RESERVE(arena, &decoded->annotations, decoded->annotations.count + 1);
            decode_annotation(field.bytes, &decoded->annotations.items[decoded->annotations.count++]);
            packet->annotation_count++;
        } else {
            VECTOR_PUSH(arena, &decoded->fields, field);
            packet->field_count++;
        }
    }
    packet->is_event_damaged = cursor.damaged;
}

void decoded_packets_start(struct decoded_packets *decoded, size_t size)
{
    decoded->joined.size = decoded->packets.count = decoded->fields.count = decoded->annotations.count = 0;
    /* Packets point into the buffer and the lists, so the one must not move, and the others must not be NULL. */
    buffer_room(&decoded->joined, size);
    VECTOR_RESERVE(decoded->joined.arena, &decoded->fields, 1);
    VECTOR_RESERVE(decoded->joined.arena, &decoded->annotations, 1);
}

void decoded_packets_add(struct decoded_packets *decoded, struct bytes packet)
{
    VECTOR_PUSH(decoded->joined.arena, &decoded->packets, (struct decoded_packet){.whole = packet});
    struct decoded_packet *added = &VECTOR_LAST(&decoded->packets);
    decode_packet(&decoded->joined, added);
    if (!added->is_damaged && added->payload == PACKET_TRACK_EVENT) {
        decode_track_event(decoded, added);
    }
}
