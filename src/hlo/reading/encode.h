/* Writes the fields of a protobuf message to a buffer. Private to src/hlo/. */
#ifndef KERNAV_HLO_READING_ENCODE_H
#define KERNAV_HLO_READING_ENCODE_H

#include "hlo/schema.h"
#include "wire/protobuf.h"

static inline void encode_integer(struct buffer *out, uint32_t number, int64_t value)
{
    protobuf_append_varint(out, number << 3 | PROTOBUF_VARINT);
    protobuf_append_varint(out, (uint64_t)value);
}

static inline void encode_bytes(struct buffer *out, uint32_t number, struct bytes value)
{
    protobuf_append_varint(out, number << 3 | PROTOBUF_BYTES);
    protobuf_append_sized(out, value);
}

/* What is appended between these two becomes the field's content. encode_end takes what encode_begin returned. */
static inline size_t encode_begin(struct buffer *out, uint32_t number)
{
    protobuf_append_varint(out, number << 3 | PROTOBUF_BYTES);
    buffer_append_char(out, 0);
    return out->size;
}

static inline void encode_end(struct buffer *out, size_t start)
{
    const size_t size = out->size - start;
    size_t extra = 0;
    for (size_t rest = size >> 7; rest > 0; rest >>= 7) {
        extra++;
    }
    if (extra > 0) {
        buffer_room(out, extra);
        memmove(out->data + start + extra, out->data + start, size);
        out->size += extra;
    }
    for (size_t at = 0; at <= extra; at++) {
        out->data[start - 1 + at] = (char)((size >> (7 * at) & 0x7f) | (at < extra ? 0x80 : 0));
    }
}

/* The same for content that may be too large to move. Its length is written with a fixed number of bytes, which
 * protobuf allows. */
enum { LARGE_SIZE_BYTES = 6 };

static inline size_t encode_begin_large(struct buffer *out, uint32_t number)
{
    protobuf_append_varint(out, number << 3 | PROTOBUF_BYTES);
    buffer_room(out, LARGE_SIZE_BYTES);
    return out->size += LARGE_SIZE_BYTES;
}

static inline void encode_end_large(struct buffer *out, size_t start)
{
    const uint64_t size = out->size - start;
    for (size_t at = 0; at < LARGE_SIZE_BYTES; at++) {
        out->data[start - LARGE_SIZE_BYTES + at] =
            (char)((size >> (7 * at) & 0x7f) | (at + 1 < LARGE_SIZE_BYTES ? 0x80 : 0));
    }
}

#endif
