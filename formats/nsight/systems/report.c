/* The container of a .nsys-rep or .qdrep report: sections, and in one of them LZ4 blocks of events. */
#include "base/job.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "formats/format.h"
#include "formats/nsight/systems/args.h"
#include "formats/nsight/systems/capture.h"
#include "formats/nsight/systems/export.h"
#include "formats/nsight/systems/messages.h"
#include "wire/parts.h"
#include "wire/protobuf.h"

#include <lz4.h>
#include <time.h>

enum { TABLE_SECTION = 1, SECTION_NAME = 1, SECTION_OFFSET = 2, SECTION_SIZE = 3 };
enum { OFFSETS_CODEC = 1, OFFSETS_STRINGS = 2, INTERFACE_START = 4, INTERFACE_HOST = 5, STRINGS_ITEM = 1 };
enum { HEADER_START = 17, HEADER_STOP = 18 };
enum { MAGIC_BYTES = 8, TAIL_SEARCH_BYTES = 32, LZ4_BEST_RATIO = 255, HEADER_COUNT = 2 };

/* The records of so many events fit in a core's cache. */
enum { EVENTS_IN_PART = 1024 };

/* A stretch of the file. Taking from it moves its start. */
struct extent {
    int64_t start;
    int64_t end;
};

typedef VECTOR(char) byte_vector;

struct report {
    struct builder *builder;
    struct source *source;
    struct arena *arena;
    byte_vector packed;
    byte_vector unpacked;
    struct bytes table;
    VECTOR(struct bytes) strings;
};

static enum format_match detect_report(struct bytes head)
{
    return bytes_starts_with(head, "NVIDIA Tegra Profiler Report ") ? MATCH_CERTAIN : MATCH_NONE;
}

static uint64_t extent_size(struct extent extent)
{
    return extent.end > extent.start ? (uint64_t)(extent.end - extent.start) : 0;
}

/* The bytes hold until the next read. */
static struct bytes read_extent(struct report *report, struct extent extent)
{
    const size_t size = extent_size(extent);
    VECTOR_RESERVE(report->arena, &report->packed, size + 1);
    return (struct bytes){report->packed.items,
                          source_read_at(report->source, extent.start, report->packed.items, size)};
}

static bool take_varint(struct report *report, struct extent *rest, uint64_t *value)
{
    char data[PROTOBUF_VARINT_MAX];
    const size_t size = source_read_at(report->source, rest->start, data, min_size(sizeof(data), extent_size(*rest)));
    struct bytes bytes = {data, size};
    const bool taken = protobuf_varint(&bytes, value);
    rest->start += (int64_t)(size - bytes.size);
    return taken;
}

static bool take_extent(struct extent *rest, uint64_t size, struct extent *taken)
{
    if (size > extent_size(*rest)) {
        return false;
    }
    *taken = (struct extent){rest->start, rest->start + (int64_t)size};
    rest->start = taken->end;
    return true;
}

static bool take_sized(struct report *report, struct extent *rest, struct extent *message)
{
    uint64_t size;
    return take_varint(report, rest, &size) && take_extent(rest, size, message);
}

/* Takes one LZ4 block and unpacks its message. After a bad header nothing is left in `rest`. */
static bool take_block(struct report *report, struct extent *rest, struct bytes *message)
{
    uint64_t packed_size;
    uint64_t size;
    struct extent block;
    if (!take_varint(report, rest, &packed_size) || !take_varint(report, rest, &size) || size == 0 ||
        size > LZ4_MAX_INPUT_SIZE || packed_size > LZ4_MAX_INPUT_SIZE || size > packed_size * LZ4_BEST_RATIO ||
        !take_extent(rest, packed_size, &block)) {
        rest->start = rest->end;
        return false;
    }
    const struct bytes packed = read_extent(report, block);
    VECTOR_RESERVE(report->arena, &report->unpacked, size);
    *message = (struct bytes){report->unpacked.items, size};
    return LZ4_decompress_safe(packed.data, report->unpacked.items, (int)packed.size, (int)size) == (int)size &&
           protobuf_varint(message, &size) && size == message->size;
}

/* The file ends in the table's offset and a magic text, to which a transfer may have added a line end. */
static void read_section_table(struct report *report)
{
    const int64_t size = source_size(report->source);
    const struct extent tail_extent = {max_i64(size - TAIL_SEARCH_BYTES, 0), size};
    const struct bytes tail = read_extent(report, tail_extent);
    const char *magic = bytes_find(bytes_after(tail, sizeof(int64_t)), "U3w[END]");
    if (!magic) {
        job_fail(ERROR_INPUT, "this Nsight Systems report is truncated, and the names of its events were at its end; "
                              "copy it again, or record again and let nsys finish");
    }
    struct extent table = {.end = tail_extent.start + (magic - tail.data) - (int64_t)sizeof(int64_t)};
    memcpy(&table.start, magic - sizeof(int64_t), sizeof(int64_t));
    const struct bytes bytes = table.start >= 0 && table.start < table.end ? read_extent(report, table) : BYTES("");
    report->table = (struct bytes){arena_copy(report->arena, bytes), bytes.size};
}

/* Empty when there is none. */
static struct extent find_section(struct report *report, const char *name)
{
    struct protobuf_field entry;
    for (struct protobuf cursor = protobuf_open(report->table); protobuf_next(&cursor, &entry);) {
        struct extent file = {0, source_size(report->source)};
        struct extent section;
        if (entry.number == TABLE_SECTION && bytes_is(protobuf_find(entry.bytes, SECTION_NAME).bytes, name) &&
            take_extent(&file, protobuf_find(entry.bytes, SECTION_OFFSET).value, &section) &&
            take_extent(&file, protobuf_find(entry.bytes, SECTION_SIZE).value, &section)) {
            return section;
        }
    }
    return (struct extent){0, 0};
}

static bool take_strings(struct report *report, struct extent *rest)
{
    struct bytes message;
    if (!take_block(report, rest, &message)) {
        return false;
    }
    /* The strings borrow from this block, so later ones get another buffer. */
    report->unpacked = (byte_vector){0};
    struct protobuf cursor = protobuf_open(message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == STRINGS_ITEM) {
            VECTOR_PUSH(report->arena, &report->strings, field.bytes);
        }
    }
    return !cursor.damaged;
}

static struct bytes find_string(void *context, int64_t id)
{
    const struct report *report = context;
    return (uint64_t)id < report->strings.count ? report->strings.items[id] : BYTES("");
}

/* Finds the event blocks and what follows the strings. Returns what is in the way, or NULL. */
static const char *locate_events(struct report *report, struct extent *events, struct extent *after_strings)
{
    struct extent rest = find_section(report, "Raw Sampling Data");
    const struct bytes offsets = read_extent(report, find_section(report, "Sampling Data Offsets"));
    struct extent skipped;
    if (offsets.size == 0 || !take_extent(&rest, MAGIC_BYTES, &skipped)) {
        return "a section is missing";
    }
    if (!bytes_is(protobuf_find(offsets, OFFSETS_CODEC).bytes, "lz4")) {
        return "it is not compressed with LZ4";
    }
    if (!take_extent(&rest, protobuf_find(offsets, OFFSETS_STRINGS).value, events) || !take_strings(report, &rest)) {
        return "its string table does not decode";
    }
    for (uint32_t header = 0; header < HEADER_COUNT; header++) {
        if (!take_sized(report, events, &skipped)) {
            return "its header does not decode";
        }
    }
    *after_strings = rest;
    return NULL;
}

static void add_records(struct nsys_capture *capture, struct nsys_records *records, args_id batch)
{
    for (size_t i = 0; i < records->list.count; i++) {
        struct nsys_typed_record *item = &records->list.items[i];
        item->record.args += item->record.args ? batch : 0;
        nsys_capture_add(capture, item->type, &item->record);
    }
    if (records->has_unread_work) {
        nsys_capture_note_unread_work(capture);
    }
}

struct event_reader {
    struct report *report;
    struct nsys_capture *capture;
    struct extent blocks;
    struct bytes block; /* what is left of the one in hand */
    bool sound;
};

struct event_part {
    struct buffer events;
    struct nsys_records records; /* whose `args` count within the batch */
    struct args_batch *batch;    /* NULL when some events will not be kept */
    uint32_t args_decoder;
    bool sound;
};

static bool cut_events(void *context, void *into, struct arena *arena)
{
    struct event_reader *reader = context;
    struct event_part *part = into;
    while (reader->block.size == 0 && extent_size(reader->blocks) > 0) {
        job_check();
        if (!take_block(reader->report, &reader->blocks, &reader->block)) {
            reader->sound = false;
            reader->block.size = 0;
        }
    }
    struct protobuf cursor = protobuf_open(reader->block);
    struct protobuf_field event;
    for (size_t left = parallel_part_size(EVENTS_IN_PART); left > 0 && protobuf_next(&cursor, &event); left--) {
    }
    const struct bytes rest = cursor.damaged ? BYTES("") : cursor.rest;
    part->events.arena = part->records.arena = arena;
    if (!part->batch && builder_keeps_all(reader->report->builder)) {
        part->batch = args_batch_create(arena, builder_arena(reader->report->builder));
        part->args_decoder = nsys_capture_args_decoder(reader->capture);
    }
    part->events.size = 0;
    buffer_append(&part->events, (struct bytes){reader->block.data, reader->block.size - rest.size});
    reader->block = rest;
    return part->events.size > 0;
}

static void pack_args(struct event_part *part, struct arena *arena)
{
    struct buffer room = {.arena = arena};
    for (size_t i = 0; i < part->records.list.count; i++) {
        struct nsys_typed_record *item = &part->records.list.items[i];
        const struct bytes raw = nsys_args_encode(&room, item->type, &item->record);
        /* Few synchronizations become slices. */
        if (raw.size > 0 && item->type != NSYS_SYNCHRONIZATION) {
            item->record.args = args_batch_add(part->batch, part->args_decoder, raw, UINT64_MAX);
        }
    }
    args_batch_pack(part->batch);
    arena_release(arena, room.data);
}

static void decode_events(const void *context, void *into, struct arena *arena)
{
    (void)context;
    struct event_part *part = into;
    part->records.list.count = 0;
    part->sound = nsys_messages_read_events(&part->records, buffer_bytes(&part->events));
    if (part->batch) {
        pack_args(part, arena);
    }
}

static void add_events(void *context, void *decoded)
{
    struct event_reader *reader = context;
    struct event_part *part = decoded;
    add_records(reader->capture, &part->records,
                part->batch ? builder_add_args_batch(reader->report->builder, part->batch) : 0);
    reader->sound &= part->sound;
}

/* Returns whether all of it was sound. */
static bool read_capture(struct report *report, struct nsys_capture *capture, struct extent events, struct extent rest)
{
    struct event_reader reader = {report, capture, events, BYTES(""), .sound = true};
    struct nsys_records records = {.arena = report->arena};
    struct extent message;
    if (take_sized(report, &rest, &message)) {
        reader.sound = nsys_messages_read_thread_names(&records, read_extent(report, message));
        add_records(capture, &records, 0);
    }
    /* Some whole reports lack the target's description, and have other data in its place. */
    if (take_sized(report, &rest, &message)) {
        records.list.count = 0;
        nsys_messages_read_target(&records, read_extent(report, message));
        add_records(capture, &records, 0);
    }
    parts_read(report->arena, &(struct parts_work){sizeof(struct event_part), cut_events, decode_events, &reader},
               add_events);
    return reader.sound;
}

static void read_report(const struct reading *reading)
{
    struct builder *builder = reading->builder;
    struct report report = {.builder = builder, .source = reading->source, .arena = reading->scratch};
    read_section_table(&report);
    struct extent events;
    struct extent after_strings;
    const char *obstacle = locate_events(&report, &events, &after_strings);
    if (obstacle) {
        nsys_export_and_read(reading, obstacle);
        return;
    }
    struct nsys_capture *capture =
        nsys_capture_create(builder, reading->scratch, (struct nsys_strings){find_string, &report});
    const bool sound = read_capture(&report, capture, events, after_strings);
    if (!sound && builder_is_empty(builder)) {
        nsys_export_and_read(reading, "its events do not decode");
        return;
    }
    if (!sound) {
        builder_warn(builder, WARNING_DAMAGED,
                     "some events do not decode and are left out; to see whether nsys reads them, run: %s",
                     nsys_export_command(reading));
    }
    nsys_capture_finish(capture, sound);
    const struct bytes interface = read_extent(&report, find_section(&report, "UI Data"));
    builder_facts(builder)->host = builder_string(builder, protobuf_find(interface, INTERFACE_HOST).bytes);
}

static void find_capture(struct arena *arena, struct source *source, struct capture *capture)
{
    struct report report = {.source = source, .arena = arena};
    read_section_table(&report);
    const struct bytes interface = read_extent(&report, find_section(&report, "UI Data"));
    capture->host = arena_copy(arena, protobuf_find(interface, INTERFACE_HOST).bytes);
    struct tm start = {0};
    struct extent rest = find_section(&report, "Raw Sampling Data");
    struct extent header;
    if (strptime(arena_copy(arena, protobuf_find(interface, INTERFACE_START).bytes), "%Y-%m-%dT%H:%M:%S", &start) &&
        take_extent(&rest, MAGIC_BYTES, &header) && take_sized(&report, &rest, &header)) {
        const struct bytes fields = read_extent(&report, header);
        capture->start_ns = saturating_multiply(timegm(&start), 1000000000);
        capture->duration_ns =
            max_i64((int64_t)(protobuf_find(fields, HEADER_STOP).value - protobuf_find(fields, HEADER_START).value), 0);
    }
}

const struct format nsys_report_format = {
    .name = "nsys-rep",
    .detect = detect_report,
    .read = read_report,
    .find_capture = find_capture,
    .capture_needs_seeking = true,
};
