#include "formats/xla/xplane/window.h"

#include "base/job.h"
#include "base/numbers.h"

/* After a hop it reads little, as the next hop is likely; reading on, it reads much. */
enum { HOP_BYTES = 4 * 1024, STREAM_BYTES = 192 * 1024 };

static void move_window(struct window *window, int64_t start, size_t size)
{
    const bool reads_on = start >= window->start && start <= window->start + (int64_t)window->size;
    const size_t wanted = max_size(size, reads_on ? min_size(2 * window->size, STREAM_BYTES) : HOP_BYTES);
    job_check();
    if (wanted > window->capacity) {
        window->data = arena_resize(window->arena, window->data, wanted, 1);
        window->capacity = wanted;
    }
    window->start = start;
    window->size = source_read_at(window->source, start, window->data, wanted);
    if (window->size < size) {
        job_fail(ERROR_INPUT, "the file became shorter while it was read; open it again once it is written");
    }
}

struct bytes window_bytes(struct window *window, struct region region)
{
    const size_t size = (size_t)(region.end - region.start);
    if (size == 0) {
        return BYTES("");
    }
    if (region.start < window->start || region.end > window->start + (int64_t)window->size) {
        move_window(window, region.start, size);
    }
    return (struct bytes){window->data + (region.start - window->start), size};
}

bool window_next(struct window *window, struct region *message, struct region_field *field)
{
    if (message->start == message->end) {
        return false;
    }
    const int64_t header_end = min_i64(message->end, message->start + 2 * PROTOBUF_VARINT_MAX);
    const struct bytes header = window_bytes(window, (struct region){message->start, header_end, false});
    struct bytes rest = header;
    uint64_t tag = 0;
    uint64_t size = 0;
    bool whole = protobuf_varint(&rest, &tag) && tag >> 3 != 0 && tag <= UINT32_MAX;
    struct protobuf_field scalar = {.type = (enum protobuf_type)(tag & 7)};
    whole =
        whole && (scalar.type == PROTOBUF_BYTES ? protobuf_varint(&rest, &size) : protobuf_take_value(&rest, &scalar));
    const int64_t content = message->start + (int64_t)(header.size - rest.size);
    if (!whole || size > (uint64_t)(message->end - content)) {
        message->damaged = true;
        return false;
    }
    *field = (struct region_field){(uint32_t)(tag >> 3), scalar.value, {content, content + (int64_t)size, false}};
    message->start = field->content.end;
    return true;
}

void window_skip(const struct window *window, struct region *message, uint32_t number, int64_t limit)
{
    const int64_t end = min_i64(min_i64(message->end, limit), window->start + (int64_t)window->size);
    if (message->start < window->start || message->start >= end) {
        return;
    }
    struct protobuf cursor =
        protobuf_open((struct bytes){window->data + (message->start - window->start), (size_t)(end - message->start)});
    size_t left = cursor.rest.size;
    for (struct protobuf_field field; protobuf_next(&cursor, &field) && field.number == number;) {
        left = cursor.rest.size;
    }
    message->start = end - (int64_t)left;
}
