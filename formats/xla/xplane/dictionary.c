#include "formats/xla/xplane/dictionary.h"

#include "formats/xla/xplane/schema.h"
#include "wire/protobuf.h"

/* This leaves room for gaps between the ids. */
enum { SMALL_IDS_PER_PLACE = 4 };

static void id_index_put(struct id_index *index, uint64_t id, size_t place)
{
    map_put(&index->all, id, (uint32_t)place);
    while (index->small.count < SMALL_IDS_PER_PLACE * (place + 1)) {
        VECTOR_PUSH(index->all.arena, &index->small, map_get(&index->all, index->small.count));
    }
    if (id < index->small.count) {
        index->small.items[id] = (uint32_t)place;
    }
}

struct dictionary *dictionary_create(struct arena *arena, struct strings *texts)
{
    struct dictionary *dictionary = ARENA_NEW(arena, struct dictionary);
    *dictionary =
        (struct dictionary){.arena = arena, .texts = texts, .stat_ids.all.arena = arena, .event_ids.all.arena = arena};
    return dictionary;
}

static struct bytes keep(struct dictionary *dictionary, struct bytes bytes)
{
    return strings_bytes(dictionary->texts, strings_intern(dictionary->texts, bytes));
}

void dictionary_add_stat(struct dictionary *dictionary, struct bytes entry)
{
    const struct bytes name = protobuf_find(protobuf_find(entry, MAP_VALUE).bytes, XMETADATA_NAME).bytes;
    id_index_put(&dictionary->stat_ids, protobuf_find(entry, MAP_KEY).value, dictionary->stats.count);
    const bool shown = !stats_is_internal(name) && !args_key_is_private(name);
    VECTOR_PUSH(dictionary->arena, &dictionary->stats,
                (struct stat_name){keep(dictionary, name), stats_key(name), shown});
}

/* From the first stat to the end of the last. */
static struct bytes stat_fields(struct bytes metadata)
{
    struct bytes fields = {NULL, 0};
    struct protobuf cursor = protobuf_open(metadata);
    struct protobuf_field field;
    for (const char *start = cursor.rest.data; protobuf_next(&cursor, &field); start = cursor.rest.data) {
        if (field.number == XMETADATA_STAT) {
            fields.data = fields.data ? fields.data : start;
            fields.size = (size_t)(cursor.rest.data - fields.data);
        }
    }
    return fields.data ? fields : BYTES("");
}

void dictionary_add_event(struct dictionary *dictionary, struct builder *builder, struct bytes entry)
{
    const struct bytes metadata = protobuf_find(entry, MAP_VALUE).bytes;
    const struct bytes name = protobuf_find(metadata, XMETADATA_NAME).bytes;
    const struct bytes display_name = protobuf_find(metadata, XMETADATA_DISPLAY_NAME).bytes;
    const bool shortened = display_name.size > 0 && !bytes_equal(display_name, name);
    const struct event_metadata event = {
        .name = builder_string(builder, shortened ? display_name : name),
        .long_name = shortened ? keep(dictionary, name) : BYTES(""),
        .stats = keep(dictionary, stat_fields(metadata)),
    };
    id_index_put(&dictionary->event_ids, protobuf_find(entry, MAP_KEY).value, dictionary->events.count);
    VECTOR_PUSH(dictionary->arena, &dictionary->events, event);
}

static const struct stat_name *find_stat(const struct dictionary *dictionary, uint64_t id)
{
    const uint32_t index = id_index_find(&dictionary->stat_ids, id);
    return index == NO_INDEX ? NULL : &dictionary->stats.items[index];
}

const struct stat_name *dictionary_read_stat(const struct dictionary *dictionary, struct bytes stat,
                                             struct stat_value *value)
{
    uint64_t id = 0;
    struct protobuf_field held = {0};
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(stat); protobuf_next(&cursor, &field);) {
        if (field.number == XSTAT_METADATA_ID) {
            id = field.value;
        } else if (field.number <= XSTAT_REFERENCE) {
            held = field;
        }
    }
    const struct stat_name *referred = NULL;
    switch (held.number) {
    case XSTAT_DOUBLE:
        *value = (struct stat_value){.type = STAT_IS_REAL, .real = protobuf_real(&held)};
        break;
    case XSTAT_UNSIGNED:
    case XSTAT_SIGNED:
        *value =
            (struct stat_value){held.number == XSTAT_SIGNED ? STAT_IS_SIGNED : STAT_IS_UNSIGNED, .bits = held.value};
        break;
    case XSTAT_TEXT:
    case XSTAT_BYTES:
        *value = (struct stat_value){held.number == XSTAT_TEXT ? STAT_IS_TEXT : STAT_IS_BYTES, .bytes = held.bytes};
        break;
    case XSTAT_REFERENCE:
        referred = find_stat(dictionary, held.value);
        *value = (struct stat_value){.type = STAT_IS_TEXT, .bytes = referred ? referred->name : BYTES("")};
        break;
    default:
        return NULL;
    }
    return find_stat(dictionary, id);
}

void dictionary_read_stats(const struct dictionary *dictionary, struct bytes message, uint32_t number,
                           struct stats *stats)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        struct stat_value value;
        const struct stat_name *name =
            field.number == number ? dictionary_read_stat(dictionary, field.bytes, &value) : NULL;
        if (name && name->key != STAT_OTHER) {
            stats_set(stats, name->key, value);
        }
    }
}
