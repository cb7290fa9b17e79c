#include "formats/nsight/systems/messages.h"

#include "wire/protobuf.h"

enum { LIST_ITEM = 1 };
enum { TARGET_MACHINE = 1, TARGET_STREAM_NAME = 13, MACHINE_HARDWARE = 2, HARDWARE_GPU = 7, HARDWARE_ORDINAL = 9 };
enum { EVENT_NVTX = 102, EVENT_DEVICE = 107, EVENT_CALL = 108, EVENT_MEMORY = 123, EVENT_TYPE = 1, TYPE_CALL = 48 };
enum { DEVICE_KERNEL = 101, DEVICE_COPY = 102, DEVICE_FILL = 103, DEVICE_GRAPH = 107 };
enum { DEVICE_SYNCHRONIZATION = 105, DEVICE_EVENT_RECORD = 106 };
enum { TYPE_OPENGL_WORK = 50, CLASS_COPY = 1, CLASS_KERNEL = 3, CLASS_LAST_KNOWN = 7, DEVICE_CLASS = 7 };
enum { NUMBER_LIMIT = 43 };

enum presence { UNUSED, ZERO_WHEN_ABSENT, UNKNOWN_WHEN_ABSENT };

/* What each protobuf field number of a message stands for. */
typedef const struct {
    uint8_t field;
    uint8_t presence;
} message_layout[NUMBER_LIMIT];

#define PLAIN(field)            \
    {                           \
        field, ZERO_WHEN_ABSENT \
    }
#define OPTIONAL(field)            \
    {                              \
        field, UNKNOWN_WHEN_ABSENT \
    }

static message_layout gpu_layout = {
    [1] = PLAIN(NSYS_GPU_ID),         [2] = OPTIONAL(NSYS_TEXT),        [11] = PLAIN(NSYS_BYTES),
    [12] = PLAIN(NSYS_BANDWIDTH),     [14] = PLAIN(NSYS_CORES),         [15] = OPTIONAL(NSYS_DEVICE),
    [41] = PLAIN(NSYS_COMPUTE_MAJOR), [42] = PLAIN(NSYS_COMPUTE_MINOR),
};

static message_layout ordinal_layout = {[1] = PLAIN(NSYS_GPU_ID), [2] = PLAIN(NSYS_DEVICE), [3] = PLAIN(NSYS_PROCESS)};
static message_layout stream_layout = {[1] = OPTIONAL(NSYS_TEXT), [4] = PLAIN(NSYS_PROCESS), [7] = PLAIN(NSYS_STREAM)};
static message_layout thread_layout = {[2] = PLAIN(NSYS_NAME), [4] = PLAIN(NSYS_THREAD)};

static message_layout device_layout = {
    [1] = PLAIN(NSYS_START),   [2] = PLAIN(NSYS_END),    [3] = PLAIN(NSYS_CORRELATION), [4] = PLAIN(NSYS_DEVICE),
    [5] = PLAIN(NSYS_CONTEXT), [6] = PLAIN(NSYS_STREAM), [8] = PLAIN(NSYS_PROCESS),
};

static message_layout kernel_layout = {
    [1] = OPTIONAL(NSYS_NAME),         [2] = OPTIONAL(NSYS_SHORT_NAME), [10] = PLAIN(NSYS_GRID_X),
    [11] = PLAIN(NSYS_GRID_Y),         [12] = PLAIN(NSYS_GRID_Z),       [13] = PLAIN(NSYS_BLOCK_X),
    [14] = PLAIN(NSYS_BLOCK_Y),        [15] = PLAIN(NSYS_BLOCK_Z),      [16] = PLAIN(NSYS_STATIC_SHARED),
    [17] = PLAIN(NSYS_DYNAMIC_SHARED), [18] = PLAIN(NSYS_LOCAL_MEMORY), [21] = PLAIN(NSYS_REGISTERS),
    [27] = OPTIONAL(NSYS_GRAPH_NODE),  [31] = PLAIN(NSYS_CLUSTER_X),    [32] = PLAIN(NSYS_CLUSTER_Y),
    [33] = PLAIN(NSYS_CLUSTER_Z),
};

static message_layout copy_layout = {
    [1] = PLAIN(NSYS_BYTES),
    [2] = PLAIN(NSYS_VARIANT),
    [4] = OPTIONAL(NSYS_SOURCE_KIND),
    [5] = OPTIONAL(NSYS_MEMORY_KIND),
    [8] = OPTIONAL(NSYS_DESTINATION_DEVICE),
    [10] = OPTIONAL(NSYS_MIGRATION_CAUSE),
    [11] = OPTIONAL(NSYS_GRAPH_NODE),
};

static message_layout fill_layout = {[1] = PLAIN(NSYS_BYTES), [2] = PLAIN(NSYS_VALUE), [3] = OPTIONAL(NSYS_GRAPH_NODE)};
static message_layout synchronization_layout = {[1] = OPTIONAL(NSYS_EVENT)};
static message_layout graph_layout = {[1] = PLAIN(NSYS_GRAPH_ID)};

static message_layout call_layout = {
    [1] = PLAIN(NSYS_START), [2] = PLAIN(NSYS_END),   [3] = PLAIN(NSYS_CORRELATION), [6] = PLAIN(NSYS_VARIANT),
    [7] = PLAIN(NSYS_NAME),  [8] = PLAIN(NSYS_VALUE), [13] = PLAIN(NSYS_THREAD),
};

static message_layout nvtx_layout = {
    [1] = PLAIN(NSYS_VARIANT), [2] = PLAIN(NSYS_START),          [7] = OPTIONAL(NSYS_TEXT),  [9] = PLAIN(NSYS_THREAD),
    [10] = OPTIONAL(NSYS_END), [11] = OPTIONAL(NSYS_END_THREAD), [12] = OPTIONAL(NSYS_NAME), [13] = PLAIN(NSYS_DOMAIN),
};

static message_layout memory_layout = {
    [1] = PLAIN(NSYS_START), [3] = PLAIN(NSYS_DEVICE),      [5] = PLAIN(NSYS_PROCESS),  [6] = PLAIN(NSYS_ADDRESS),
    [8] = PLAIN(NSYS_BYTES), [9] = PLAIN(NSYS_MEMORY_KIND), [10] = PLAIN(NSYS_VARIANT), [11] = OPTIONAL(NSYS_TEXT),
};

/* Fills in the record. `detail`, which may be NULL, gets the nested message with a number past the layout's. */
static bool decode_fields(struct bytes message, message_layout layout, struct nsys_record *record,
                          struct protobuf_field *detail)
{
    struct protobuf cursor = protobuf_open(message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number >= NUMBER_LIMIT) {
            if (detail && field.number >= DEVICE_KERNEL && field.number <= DEVICE_GRAPH) {
                *detail = field;
            }
        } else if (layout[field.number].presence != UNUSED) {
            record->values[layout[field.number].field] = (int64_t)field.value;
            record->text = layout[field.number].field == NSYS_TEXT ? field.bytes : record->text;
        }
    }
    return !cursor.damaged;
}

/* Inlined and unrolled, the loop over a constant layout is a few stores. */
ALWAYS_INLINE bool decode(struct bytes message, message_layout layout, struct nsys_record *record,
                          struct protobuf_field *detail)
{
#pragma GCC unroll 64
    for (size_t number = 0; number < NUMBER_LIMIT; number++) {
        if (layout[number].presence == ZERO_WHEN_ABSENT) {
            record->values[layout[number].field] = 0;
        }
    }
    return decode_fields(message, layout, record, detail);
}

/* The next of the list, which counts only once it is completed. */
static struct nsys_record *start_record(struct nsys_records *records)
{
    VECTOR_RESERVE(records->arena, &records->list, records->list.count + 1);
    struct nsys_record *record = &records->list.items[records->list.count].record;
    nsys_record_clear(record);
    return record;
}

ALWAYS_INLINE bool complete_record(struct nsys_records *records, struct bytes message, message_layout layout,
                                   enum nsys_record_type type)
{
    struct nsys_typed_record *next = &records->list.items[records->list.count];
    const bool sound = decode(message, layout, &next->record, NULL);
    next->type = type;
    records->list.count += sound;
    return sound;
}

ALWAYS_INLINE bool read_record(struct nsys_records *records, struct bytes message, message_layout layout,
                               enum nsys_record_type type)
{
    start_record(records);
    return complete_record(records, message, layout, type);
}

static bool read_list(struct nsys_records *records, struct bytes message, uint32_t number, message_layout layout,
                      enum nsys_record_type type)
{
    bool sound = true;
    struct protobuf cursor = protobuf_open(message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == number) {
            sound &= read_record(records, field.bytes, layout, type);
        }
    }
    return sound && !cursor.damaged;
}

bool nsys_messages_read_target(struct nsys_records *records, struct bytes message)
{
    const struct bytes hardware = protobuf_find(protobuf_find(message, TARGET_MACHINE).bytes, MACHINE_HARDWARE).bytes;
    bool sound = read_list(records, hardware, HARDWARE_GPU, gpu_layout, NSYS_GPU);
    sound &= read_list(records, hardware, HARDWARE_ORDINAL, ordinal_layout, NSYS_ORDINAL);
    return read_list(records, message, TARGET_STREAM_NAME, stream_layout, NSYS_STREAM_NAME) && sound;
}

bool nsys_messages_read_thread_names(struct nsys_records *records, struct bytes message)
{
    return read_list(records, message, LIST_ITEM, thread_layout, NSYS_THREAD_NAME);
}

/* A kernel, copy or fill without its detail has a layout that is not known, and so counts as not decoded. */
static bool skip_device_event(struct nsys_records *records, struct bytes message)
{
    const uint64_t class = protobuf_find(message, DEVICE_CLASS).value;
    if (class > CLASS_LAST_KNOWN) {
        records->has_unread_work = true;
    }
    return class < CLASS_COPY || class > CLASS_KERNEL;
}

static bool read_device_event(struct nsys_records *records, struct bytes message)
{
    struct protobuf_field detail = {0};
    if (!decode(message, device_layout, start_record(records), &detail)) {
        return false;
    }
    switch (detail.number) {
    case DEVICE_KERNEL:
        return complete_record(records, detail.bytes, kernel_layout, NSYS_KERNEL);
    case DEVICE_COPY:
        return complete_record(records, detail.bytes, copy_layout, NSYS_COPY);
    case DEVICE_FILL:
        return complete_record(records, detail.bytes, fill_layout, NSYS_FILL);
    case DEVICE_SYNCHRONIZATION:
        return complete_record(records, detail.bytes, synchronization_layout, NSYS_SYNCHRONIZATION);
    case DEVICE_EVENT_RECORD:
        return complete_record(records, detail.bytes, synchronization_layout, NSYS_EVENT_RECORD);
    case DEVICE_GRAPH:
        return complete_record(records, detail.bytes, graph_layout, NSYS_GRAPH);
    default:
        return skip_device_event(records, message);
    }
}

static bool read_event(struct nsys_records *records, struct bytes event)
{
    bool sound = true;
    struct protobuf cursor = protobuf_open(event);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == EVENT_DEVICE) {
            sound &= read_device_event(records, field.bytes);
        } else if (field.number == EVENT_CALL && protobuf_find(event, EVENT_TYPE).value == TYPE_CALL) {
            sound &= read_record(records, field.bytes, call_layout, NSYS_CALL);
        } else if (field.number == EVENT_TYPE && field.value == TYPE_OPENGL_WORK) {
            records->has_unread_work = true;
        } else if (field.number == EVENT_NVTX) {
            sound &= read_record(records, field.bytes, nvtx_layout, NSYS_NVTX);
        } else if (field.number == EVENT_MEMORY) {
            sound &= read_record(records, field.bytes, memory_layout, NSYS_MEMORY);
        }
    }
    return sound && !cursor.damaged;
}

bool nsys_messages_read_events(struct nsys_records *records, struct bytes message)
{
    bool sound = true;
    struct protobuf cursor = protobuf_open(message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == LIST_ITEM) {
            sound &= read_event(records, field.bytes);
        }
    }
    return sound && !cursor.damaged;
}
