#include "formats/perfetto/packets.h"

#include "base/job.h"
#include "base/vector.h"
#include "formats/perfetto/fields.h"
#include "wire/protobuf.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

enum { READ_BYTES = 256 * 1024, PACKETS_TO_DETECT = 8 };

/* Perfetto's own writers stop here. */
enum { LONGEST_PACKET = 256 << 20 };

enum framing { FRAME_WHOLE, FRAME_NONE, FRAME_CUT, FRAME_DAMAGED };

/* Takes the next packet off `rest`. Omnitrace leaves a zero byte between its two halves. */
static enum framing take_packet(struct bytes *rest, struct bytes *packet)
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

/* Returns how the packets ended, and where. */
static enum framing read_frames(struct arena *arena, byte_supplier *supply, void *supplier,
                                const struct packet_visitor *visitor, int64_t *offset)
{
    VECTOR(char) window = {0};
    enum framing framing = FRAME_NONE;
    for (size_t count = READ_BYTES; count == READ_BYTES && framing != FRAME_DAMAGED;) {
        job_check();
        VECTOR_RESERVE(arena, &window, window.count + READ_BYTES);
        count = supply(supplier, window.items + window.count, READ_BYTES);
        struct bytes rest = {window.items, window.count + count};
        struct bytes packet;
        while ((framing = take_packet(&rest, &packet)) == FRAME_WHOLE) {
            visitor->visit(visitor->context, packet);
        }
        *offset += (int64_t)(window.count + count - rest.size);
        if (rest.data != window.items) {
            memmove(window.items, rest.data, rest.size);
        }
        window.count = rest.size;
    }
    VECTOR_RELEASE(arena, &window);
    return framing;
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
