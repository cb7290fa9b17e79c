/* Decodes the parts of packets that do not depend on earlier packets. Any thread can therefore do it. */
#ifndef KERNAV_FORMATS_PERFETTO_DECODED_H
#define KERNAV_FORMATS_PERFETTO_DECODED_H

#include "formats/perfetto/clocks.h"
#include "wire/protobuf.h"

/* Most annotations are an integer with an interned name. Any other is left as its message. */
struct decoded_annotation {
    bool is_integer;
    union {
        struct {
            uint64_t name_id;
            int64_t integer;
        };
        struct bytes message;
    };
};

/* Fields come in any order, so these are collected before any is acted on. */
struct decoded_packet {
    struct bytes whole;
    struct bytes message; /* of the payload */
    uint64_t timestamp;
    struct clock_scope scope;
    uint32_t clock;
    uint32_t payload; /* its field number, or 0 */
    bool is_damaged;
    bool has_timestamp;
    bool clears_state;
    bool needs_state;
    bool previous_dropped;
    bool changes_state;

    /* Of a track event. Its other fields and its annotations are the next in their lists. */
    bool is_event_damaged;
    bool has_track;
    uint64_t event_type;
    uint64_t track;
    uint32_t field_count;
    uint32_t annotation_count;
};

/* Set `joined.arena` and leave the rest zeroed. */
struct decoded_packets {
    struct buffer joined; /* payloads that their packets hold in pieces */
    VECTOR(struct decoded_packet) packets;
    VECTOR(struct protobuf_field) fields;
    VECTOR(struct decoded_annotation) annotations;
};

/* A packet with its share of the lists. */
struct packet {
    const struct decoded_packet *decoded;
    const struct protobuf_field *fields;
    const struct decoded_annotation *annotations;
};

/* Empties the lists, for packets of `size` bytes in all. */
void decoded_packets_start(struct decoded_packets *decoded, size_t size);
void decoded_packets_add(struct decoded_packets *decoded, struct bytes packet);

#endif
