/* Shows an event's stats, and those of its metadata, as arguments. */
#include "formats/xla/xplane/dictionary.h"

#include "formats/xla/meaning/breakdown.h"
#include "formats/xla/xplane/schema.h"

#include <inttypes.h>

static void write_breakdown(struct buffer *text, struct bytes breakdown)
{
    static const char *const spaces[] = {"other", [SPACE_HBM] = "HBM", [SPACE_CMEM] = "CMEM", [SPACE_VMEM] = "VMEM"};
    struct memory_access access;
    while (xla_next_memory_access(&breakdown, &access)) {
        buffer_format(text, "%s%s %s %" PRIu64, text->size > 0 ? ", " : "",
                      spaces[access.space < COUNT_OF(spaces) ? access.space : 0], access.writes ? "write" : "read",
                      access.bytes);
    }
}

static struct bytes value_text(struct buffer *text, enum stat_key key, const struct stat_value *value)
{
    text->size = 0;
    if (value->type == STAT_IS_TEXT) {
        return value->bytes;
    }
    if (value->type == STAT_IS_REAL) {
        buffer_format(text, "%.15g", value->real);
    } else if (value->type == STAT_IS_SIGNED && key != STAT_PROGRAM_ID) {
        buffer_format(text, "%" PRId64, (int64_t)value->bits);
    } else if (value->type != STAT_IS_BYTES) {
        buffer_format(text, "%" PRIu64, value->bits);
    } else if (key == STAT_MEMORY_BREAKDOWN) {
        write_breakdown(text, value->bytes);
    } else {
        buffer_format(text, "(%zu bytes)", value->bytes.size);
    }
    return buffer_bytes(text);
}

struct decoding {
    const struct dictionary *dictionary;
    const struct args_visitor *visitor;
    struct buffer text;
    struct map seen;
};

/* The first stat of a name wins. */
static void visit_stats(struct decoding *decoding, struct bytes message, uint32_t number)
{
    const struct dictionary *dictionary = decoding->dictionary;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(message); protobuf_next(&cursor, &field);) {
        struct stat_value value;
        const struct stat_name *name =
            field.number == number ? dictionary_read_stat(dictionary, field.bytes, &value) : NULL;
        if (!name || !name->shown) {
            continue;
        }
        const uint32_t place = (uint32_t)decoding->seen.count;
        if (map_get_or_put(&decoding->seen, (uint64_t)(name - dictionary->stats.items), place) == place) {
            decoding->visitor->visit(decoding->visitor->context, name->name,
                                     value_text(&decoding->text, name->key, &value));
        }
    }
}

void dictionary_decode_args(const void *context, struct bytes raw, struct arena *scratch,
                            const struct args_visitor *visitor)
{
    const struct dictionary *dictionary = context;
    struct decoding decoding = {dictionary, visitor, {.arena = scratch}, {.arena = scratch}};
    visit_stats(&decoding, raw, XEVENT_STAT);
    const uint32_t index = id_index_find(&dictionary->event_ids, protobuf_find(raw, XEVENT_METADATA_ID).value);
    if (index != NO_INDEX) {
        const struct event_metadata *metadata = &dictionary->events.items[index];
        visit_stats(&decoding, metadata->stats, XMETADATA_STAT);
        if (metadata->long_name.size > 0) {
            visitor->visit(visitor->context, BYTES("long_name"), metadata->long_name);
        }
    }
}
