#include "formats/perfetto/packets.h"

#include "base/job.h"
#include "base/parallel.h"
#include "formats/perfetto/fields.h"
#include "wire/parts.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

enum { READ_BYTES = 256 * 1024, PACKETS_TO_DETECT = 8 };

/* A part ends at either size. Decoded, it takes about half a megabyte. */
enum { PACKETS_IN_PART = 3072, PART_BYTES = 128 * 1024 };

/* Perfetto's own writers stop here. */
enum { LONGEST_PACKET = 256 << 20 };

enum framing { FRAME_WHOLE, FRAME_NONE, FRAME_CUT, FRAME_DAMAGED };

/* Takes the next packet off `rest`. Omnitrace leaves a zero byte between its two halves. */
ALWAYS_INLINE enum framing take_packet(struct bytes *rest, struct bytes *packet)
{
    while (rest->size > 0 && *rest->data == 0) {
        *rest = bytes_after(*rest, 1);
    }
    if (rest->size == 0) {
        return FRAME_NONE;
    }
    struct bytes body = bytes_after(*rest, 1);
    uint64_t size = 0;
    const bool has_size = protobuf_varint(&body, &size);
    if (*rest->data != TRACE_PACKET_TAG || size > LONGEST_PACKET || (!has_size && body.size >= PROTOBUF_VARINT_MAX)) {
        return FRAME_DAMAGED;
    }
    *packet = (struct bytes){body.data, has_size ? min_size(size, body.size) : 0};
    if (!has_size || size > body.size) {
        return FRAME_CUT;
    }
    *rest = bytes_after(body, size);
    return FRAME_WHOLE;
}

static bool is_text(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < ' ' || bytes.data[i] > '~') {
            return false;
        }
    }
    return bytes.size > 0;
}

static bool is_telling(const struct protobuf_field *field)
{
    switch (field->number) {
    case PACKET_UID:
    case PACKET_TIMESTAMP:
    case PACKET_SEQUENCE:
        return field->type == PROTOBUF_VARINT;
    case PACKET_CLOCK_SNAPSHOT:
    case PACKET_TRACK_EVENT:
    case PACKET_INTERNED_DATA:
    case PACKET_CONFIG:
    case PACKET_SYNC_MARKER:
    case PACKET_DEFLATED:
    case PACKET_TRACK:
    case PACKET_ZSTD:
        return field->type == PROTOBUF_BYTES;
    default:
        return false;
    }
}

/* An XSpace and an HLO module are framed alike, but have a number or a name in their first two fields. */
static bool is_foreign(const struct protobuf_field *field)
{
    return field->number <= PACKET_PROCESS_TREE && (field->type != PROTOBUF_BYTES || is_text(field->bytes));
}

/* A long batch of compressed packets may reach past the head. */
static bool starts_with_batch(struct bytes cut_field)
{
    uint64_t tag = 0;
    return protobuf_varint(&cut_field, &tag) && (tag & 7) == PROTOBUF_BYTES &&
           (tag >> 3 == PACKET_DEFLATED || tag >> 3 == PACKET_ZSTD);
}

enum format_match packets_detect(struct bytes head)
{
    if (head.size == 0 || *head.data != TRACE_PACKET_TAG) {
        return MATCH_NONE;
    }
    bool told = false;
    enum framing framing = FRAME_WHOLE;
    for (size_t i = 0; i < PACKETS_TO_DETECT && framing == FRAME_WHOLE; i++) {
        struct bytes packet = BYTES("");
        framing = take_packet(&head, &packet);
        if (framing == FRAME_DAMAGED && i < 2) {
            return MATCH_NONE;
        }
        struct protobuf cursor = protobuf_open(packet);
        bool tells = false;
        for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
            if (is_foreign(&field) && !told) {
                return MATCH_NONE;
            }
            tells = tells || is_telling(&field);
        }
        if (framing == FRAME_CUT) {
            told = told || starts_with_batch(cursor.rest);
        } else if (cursor.damaged && !told) {
            return MATCH_NONE;
        } else {
            told = told || tells;
        }
    }
    return told ? MATCH_SYNTAX : MATCH_NONE;
}

/* Less than `size` means the end. */
typedef size_t byte_supplier(void *context, char *into, size_t size);

struct frame_reader {
    byte_supplier *supply;
    void *supplier;
    const struct packet_visitor *visitor;
    struct buffer window;
    struct bytes rest; /* of the window */
    int64_t supplied;
    bool is_all_supplied;
    enum framing framing;
};

struct frames_part {
    struct buffer frames; /* whole ones */
    struct decoded_packets decoded;
};

static void move_window(struct frame_reader *reader)
{
    struct buffer *window = &reader->window;
    job_check();
    if (reader->rest.size > 0 && reader->rest.data != window->data) {
        memmove(window->data, reader->rest.data, reader->rest.size);
    }
    window->size = reader->rest.size;
    const size_t count = reader->supply(reader->supplier, buffer_room(window, READ_BYTES), READ_BYTES);
    window->size += count;
    reader->supplied += (int64_t)count;
    reader->is_all_supplied = count < READ_BYTES;
    reader->rest = buffer_bytes(window);
}

/* Takes the whole frames that the window holds, as far as they fit in a part. */
static struct bytes take_frames(struct frame_reader *reader)
{
    struct bytes rest = reader->rest;
    struct bytes frames = {rest.data, 0};
    struct bytes packet;
    enum framing framing = FRAME_WHOLE;
    for (size_t left = parallel_part_size(PACKETS_IN_PART);
         left > 0 && frames.size < PART_BYTES && (framing = take_packet(&rest, &packet)) == FRAME_WHOLE; left--) {
        frames.size = reader->rest.size - rest.size;
    }
    reader->rest = rest;
    reader->framing = framing;
    return frames;
}

static bool cut_frames(void *context, void *into, struct arena *arena)
{
    struct frame_reader *reader = context;
    struct frames_part *part = into;
    struct bytes frames = take_frames(reader);
    while (frames.size == 0 && reader->framing != FRAME_DAMAGED && !reader->is_all_supplied) {
        move_window(reader);
        frames = take_frames(reader);
    }
    part->frames.arena = part->decoded.joined.arena = arena;
    part->frames.size = 0;
    buffer_append(&part->frames, frames);
    return frames.size > 0;
}

static void decode_frames(const void *context, void *into, struct arena *arena)
{
    (void)context, (void)arena;
    struct frames_part *part = into;
    struct bytes rest = buffer_bytes(&part->frames);
    decoded_packets_start(&part->decoded, rest.size);
    for (struct bytes packet; take_packet(&rest, &packet) == FRAME_WHOLE;) {
        decoded_packets_add(&part->decoded, packet);
    }
}

static void visit_packets(void *context, void *part)
{
    const struct packet_visitor *visitor = ((const struct frame_reader *)context)->visitor;
    const struct decoded_packets *decoded = &((const struct frames_part *)part)->decoded;
    struct packet packet = {.fields = decoded->fields.items, .annotations = decoded->annotations.items};
    for (size_t i = 0; i < decoded->packets.count; i++) {
        packet.decoded = &decoded->packets.items[i];
        visitor->visit(visitor->context, &packet);
        packet.fields += packet.decoded->field_count;
        packet.annotations += packet.decoded->annotation_count;
    }
}

/* Returns how the packets ended, and where. */
static enum framing read_frames(struct arena *arena, byte_supplier *supply, void *supplier,
                                const struct packet_visitor *visitor, int64_t *offset)
{
    struct frame_reader reader = {supply, supplier, visitor, {.arena = arena}, BYTES("")};
    parts_read(arena, &(struct parts_work){sizeof(struct frames_part), cut_frames, decode_frames, &reader},
               visit_packets);
    *offset = reader.supplied - (int64_t)reader.rest.size;
    arena_release(arena, reader.window.data);
    return reader.framing;
}

static size_t supply_from_source(void *source, char *into, size_t size)
{
    return source_read(source, into, size);
}

void packets_read(const struct reading *reading, const struct packet_visitor *visitor)
{
    int64_t offset = 0;
    const enum framing framing = read_frames(reading->scratch, supply_from_source, reading->source, visitor, &offset);
    if (framing != FRAME_NONE) {
        builder_warn(reading->builder, framing == FRAME_CUT ? WARNING_CUT_SHORT : WARNING_DAMAGED_PACKET,
                     "the file is %s at byte %" PRId64 "; the events before that are shown",
                     framing == FRAME_CUT ? "cut short" : "damaged", offset);
    }
}

struct inflater {
    z_stream stream;
    int status;
};

static size_t supply_inflated(void *context, char *into, size_t size)
{
    struct inflater *inflater = context;
    inflater->stream.next_out = (Bytef *)into;
    inflater->stream.avail_out = (uInt)size;
    inflater->status = inflate(&inflater->stream, Z_NO_FLUSH);
    return size - inflater->stream.avail_out;
}

static void end_inflater(void *context)
{
    struct inflater *inflater = context;
    inflateEnd(&inflater->stream);
}

/* A zlib header names its method, and is a multiple of 31. gzip and zstd are left to a source. */
static bool is_zlib(struct bytes data)
{
    const uint32_t header = data.size >= 2 ? (uint32_t)(uint8_t)data.data[0] << 8 | (uint8_t)data.data[1] : 0;
    return (header >> 8 & 0xf) == Z_DEFLATED && header % 31 == 0;
}

void packets_read_compressed(const struct reading *reading, struct bytes compressed,
                             const struct packet_visitor *visitor)
{
    struct arena *arena = arena_create(reading->scratch);
    int64_t offset = 0;
    bool sound = false;
    if (is_zlib(compressed)) {
        struct inflater *inflater = ARENA_NEW(arena, struct inflater);
        inflater->stream = (z_stream){.next_in = (const Bytef *)compressed.data, .avail_in = (uInt)compressed.size};
        if (inflateInit(&inflater->stream) != Z_OK) {
            job_fail(ERROR_MEMORY, "out of memory for zlib");
        }
        arena_defer(arena, end_inflater, inflater);
        sound = read_frames(arena, supply_inflated, inflater, visitor, &offset) == FRAME_NONE &&
                inflater->status == Z_STREAM_END;
    } else {
        struct source *source = source_from_memory(arena, compressed);
        sound =
            read_frames(arena, supply_from_source, source, visitor, &offset) == FRAME_NONE && !source_damage(source);
    }
    if (!sound) {
        builder_warn(reading->builder, WARNING_DAMAGED_BATCH,
                     "a batch of compressed packets is damaged; its rest is left out");
    }
    arena_destroy(arena);
}
