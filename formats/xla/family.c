#include "formats/xla/family.h"

#include "wire/protobuf.h"

bool xla_first_message(struct bytes head, struct bytes *message)
{
    uint64_t tag = 0;
    uint64_t size = 0;
    if (!protobuf_varint(&head, &tag) || tag != (1 << 3 | PROTOBUF_BYTES) || !protobuf_varint(&head, &size)) {
        return false;
    }
    *message = (struct bytes){head.data, min_size(head.size, size)};
    return true;
}

bool xla_is_plane_name(struct bytes name)
{
    return bytes_starts_with(name, "/host:") || bytes_starts_with(name, "/device:") ||
           bytes_starts_with(name, "#Chip") || bytes_is(name, "Task Environment");
}
