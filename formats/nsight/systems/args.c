/* Raw arguments are varints: a key and its value, over and over. The value of KEY_LAUNCH is a whole launch. */
#include "formats/nsight/systems/args.h"

#include "base/digits.h"
#include "formats/nsight/systems/kinds.h"
#include "wire/protobuf.h"

enum { KEY_LAUNCH = NSYS_FIELD_COUNT, KEY_RETURN_VALUE, KEY_COUNT };

static const struct bytes key_names[KEY_COUNT] = {
    [NSYS_DYNAMIC_SHARED] = BYTES_CONSTANT("dynamic shared memory"),
    [NSYS_LOCAL_MEMORY] = BYTES_CONSTANT("local memory per thread"),
    [NSYS_CLUSTER_X] = BYTES_CONSTANT("cluster x"),
    [NSYS_CLUSTER_Y] = BYTES_CONSTANT("cluster y"),
    [NSYS_CLUSTER_Z] = BYTES_CONSTANT("cluster z"),
    [NSYS_BYTES] = BYTES_CONSTANT("bytes"),
    [NSYS_DESTINATION_DEVICE] = BYTES_CONSTANT("destination device"),
    [NSYS_VALUE] = BYTES_CONSTANT("value"),
    [NSYS_GRAPH_ID] = BYTES_CONSTANT("graph id"),
    [NSYS_GRAPH_NODE] = BYTES_CONSTANT("graph node id"),
    [NSYS_CONTEXT] = BYTES_CONSTANT("context"),
    [NSYS_CORRELATION] = BYTES_CONSTANT("correlation"),
    [KEY_RETURN_VALUE] = BYTES_CONSTANT("return value"),
};

struct launch nsys_launch_of(const struct nsys_record *record)
{
    const int64_t *values = record->values;
    const int64_t fixed_bytes = values[NSYS_STATIC_SHARED];
    return (struct launch){
        .grid = {values[NSYS_GRID_X], values[NSYS_GRID_Y], values[NSYS_GRID_Z]},
        .block = {values[NSYS_BLOCK_X], values[NSYS_BLOCK_Y], values[NSYS_BLOCK_Z]},
        .registers = values[NSYS_REGISTERS],
        .shared_bytes =
            fixed_bytes < 0 ? UNKNOWN : saturating_add(fixed_bytes, nsys_value_or_zero(record, NSYS_DYNAMIC_SHARED)),
    };
}

static void put_known(struct buffer *raw, uint32_t key, int64_t value)
{
    if (value != UNKNOWN) {
        protobuf_append_varint(raw, key);
        protobuf_append_varint(raw, (uint64_t)value);
    }
}

static void put_field(struct buffer *raw, const struct nsys_record *record, enum nsys_field field)
{
    put_known(raw, field, record->values[field]);
}

static void put_kernel(struct buffer *raw, const struct nsys_record *record)
{
    const struct launch launch = nsys_launch_of(record);
    protobuf_append_varint(raw, KEY_LAUNCH);
    launch_append(raw, &launch);
    put_field(raw, record, NSYS_DYNAMIC_SHARED);
    put_field(raw, record, NSYS_LOCAL_MEMORY);
    if (record->values[NSYS_CLUSTER_X] > 0) {
        put_field(raw, record, NSYS_CLUSTER_X);
        put_field(raw, record, NSYS_CLUSTER_Y);
        put_field(raw, record, NSYS_CLUSTER_Z);
    }
}

static void put_work(struct buffer *raw, enum nsys_record_type type, const struct nsys_record *record)
{
    if ((type == NSYS_COPY || type == NSYS_FILL) && record->values[NSYS_BYTES] >= 0) {
        put_field(raw, record, NSYS_BYTES);
    }
    if (type == NSYS_KERNEL) {
        put_kernel(raw, record);
    } else if (type == NSYS_COPY && nsys_copy_kind(record->values[NSYS_VARIANT])->direction == COPY_PEER) {
        put_field(raw, record, NSYS_DESTINATION_DEVICE);
    } else if (type == NSYS_FILL) {
        put_field(raw, record, NSYS_VALUE);
    } else if (type == NSYS_GRAPH) {
        put_field(raw, record, NSYS_GRAPH_ID);
    }
    if (record->values[NSYS_GRAPH_NODE] > 0) {
        put_field(raw, record, NSYS_GRAPH_NODE);
    }
    put_field(raw, record, NSYS_CONTEXT);
    put_field(raw, record, NSYS_CORRELATION);
}

struct bytes nsys_args_encode(struct buffer *room, enum nsys_record_type type, const struct nsys_record *record)
{
    const int64_t call_class = nsys_value_or_zero(record, NSYS_VARIANT);
    room->size = 0;
    if (type == NSYS_CALL && (call_class == NSYS_CALL_RUNTIME || call_class == NSYS_CALL_DRIVER)) {
        put_field(room, record, NSYS_CORRELATION);
        put_known(room, KEY_RETURN_VALUE, record->values[NSYS_VALUE]);
    } else if (type == NSYS_KERNEL || type == NSYS_COPY || type == NSYS_FILL || type == NSYS_GRAPH ||
               type == NSYS_SYNCHRONIZATION) {
        put_work(room, type, record);
    }
    return buffer_bytes(room);
}

void nsys_args_decode(const void *context, struct bytes raw, struct arena *scratch, const struct args_visitor *visitor)
{
    (void)context, (void)scratch;
    for (uint64_t key, value; protobuf_varint(&raw, &key);) {
        if (key == KEY_LAUNCH) {
            launch_visit_stored(&raw, visitor);
        } else if (protobuf_varint(&raw, &value)) {
            char room[DIGITS_MOST + 1];
            visitor->visit(visitor->context, key_names[key], digits_write((int64_t)value, room));
        }
    }
}
