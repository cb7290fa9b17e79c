#include "formats/perfetto/sequence.h"

#include "formats/perfetto/fields.h"
#include "wire/protobuf.h"

static const uint32_t table_fields[TABLE_COUNT] = {
    [TABLE_CATEGORIES] = INTERNED_CATEGORY,
    [TABLE_EVENT_NAMES] = INTERNED_EVENT_NAME,
    [TABLE_ANNOTATION_NAMES] = INTERNED_ANNOTATION_NAME,
    [TABLE_ANNOTATION_TEXTS] = INTERNED_ANNOTATION_TEXT,
    [TABLE_LAUNCH_ARGUMENTS] = INTERNED_LAUNCH_ARGUMENT,
    [TABLE_LOCATIONS] = INTERNED_SOURCE_LOCATION,
    [TABLE_GPU_SPECIFICATIONS] = INTERNED_GPU_SPECIFICATION,
    [TABLE_KERNELS] = INTERNED_KERNEL,
    [TABLE_GPU_COUNTERS] = INTERNED_GPU_COUNTERS,
};

struct sequence *sequence_create(struct arena *arena, struct strings *texts, struct clock_scope scope)
{
    struct sequence *sequence = ARENA_NEW(arena, struct sequence);
    *sequence = (struct sequence){.scope = scope, .texts = texts, .default_track = NO_INDEX, .thread_track = NO_INDEX};
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        sequence->tables[table].arena = arena;
    }
    return sequence;
}

void sequence_clear(struct sequence *sequence)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        map_release(&sequence->tables[table]);
    }
    sequence->valid = true;
    sequence->default_clock = 0;
    sequence->event_defaults = BYTES("");
    sequence->default_track = NO_INDEX;
}

void sequence_intern(struct sequence *sequence, struct bytes interned_data)
{
    struct protobuf_field entry;
    for (struct protobuf cursor = protobuf_open(interned_data); protobuf_next(&cursor, &entry);) {
        for (size_t table = 0; table < TABLE_COUNT; table++) {
            if (entry.number == table_fields[table]) {
                const struct bytes kept =
                    table >= TABLE_LOCATIONS ? entry.bytes : protobuf_find(entry.bytes, ENTRY_TEXT).bytes;
                map_put(&sequence->tables[table], protobuf_find(entry.bytes, ENTRY_ID).value,
                        strings_intern(sequence->texts, kept));
            }
        }
    }
}

string_id sequence_find_id(const struct sequence *sequence, enum interned_table table, uint64_t id)
{
    const string_id text = map_get(&sequence->tables[table], id);
    return text == NO_INDEX ? 0 : text;
}

struct bytes sequence_find(const struct sequence *sequence, enum interned_table table, uint64_t id)
{
    return strings_bytes(sequence->texts, sequence_find_id(sequence, table, id));
}
