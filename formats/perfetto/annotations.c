#include "formats/perfetto/reader.h"

#include "base/digits.h"
#include "base/tokens.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/values.h"
#include "store/args.h"
#include "wire/protobuf.h"

static const struct {
    const char *name;
    enum annotation_role role;
} role_names[] = {
    {"begin_ns", ROLE_BEGIN},
    {"end_ns", ROLE_END},
    {"delta_ns", ROLE_DURATION},
    {"corr_id", ROLE_CORRELATION},
    {"correlation", ROLE_CORRELATION},
    {"agent", ROLE_DEVICE},
    {"Agent ID", ROLE_DEVICE},
    {"node_id", ROLE_DEVICE},
    {"device", ROLE_DEVICE},
    {"src_agent", ROLE_SOURCE_DEVICE},
    {"dst_agent", ROLE_TARGET_DEVICE},
    {"copy_bytes", ROLE_BYTES},
    {"bytes", ROLE_BYTES},
    {"grid_size", ROLE_GRID},
    {"workgroup_size", ROLE_WORKGROUP},
    {"group_segment_size", ROLE_SHARED_BYTES},
    {"LDS_Block_Size", ROLE_SHARED_BYTES},
    {"VGPR_Count", ROLE_REGISTERS},
};

/* A stored argument is the id of its key and an integer, or 0 and then its key and its text with their sizes. */
static void decode_args(const void *keys, struct bytes raw, struct arena *scratch, const struct args_visitor *visitor)
{
    (void)scratch;
    for (uint64_t key, number; protobuf_varint(&raw, &key) && protobuf_varint(&raw, &number);) {
        if (key != 0) {
            char room[DIGITS_MOST + 1];
            visitor->visit(visitor->context, strings_bytes(keys, (string_id)key), digits_write((int64_t)number, room));
            continue;
        }
        const struct bytes name = {raw.data, number};
        raw = bytes_after(raw, number);
        protobuf_varint(&raw, &number);
        visitor->visit(visitor->context, name, (struct bytes){raw.data, number});
        raw = bytes_after(raw, number);
    }
}

void perfetto_add_text_arg(struct perfetto *reader, struct bytes key, struct bytes text)
{
    struct buffer *stored = &reader->annotations.stored;
    protobuf_append_varint(stored, 0);
    protobuf_append_sized(stored, key);
    protobuf_append_sized(stored, text);
}

void perfetto_add_integer_arg(struct perfetto *reader, struct bytes key, int64_t value)
{
    char room[DIGITS_MOST + 1];
    perfetto_add_text_arg(reader, key, digits_write(value, room));
}

args_id perfetto_take_args(struct perfetto *reader)
{
    const struct annotations *annotations = &reader->annotations;
    const args_id own = builder_add_args(reader->builder, annotations->decoder, buffer_bytes(&annotations->stored));
    return builder_join_args(reader->builder, own, builder_take_args(reader->builder));
}

void perfetto_prepare_annotations(struct perfetto *reader)
{
    struct annotations *annotations = &reader->annotations;
    annotations->json.arena = annotations->value.arena = annotations->stored.arena = reader->arena;
    annotations->keys = strings_create(builder_arena(reader->builder));
    annotations->decoder = builder_add_decoder(reader->builder, decode_args, annotations->keys);
    for (size_t i = 0; i < COUNT_OF(role_names); i++) {
        keywords_add(&annotations->roles, role_names[i].name, role_names[i].role);
    }
}

void perfetto_start_annotations(struct perfetto *reader, bool as_json)
{
    struct annotations *annotations = &reader->annotations;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        annotations->integers[role] = UNKNOWN;
        annotations->texts[role].size = 0;
    }
    annotations->as_json = as_json;
    annotations->json.size = annotations->stored.size = 0;
    if (as_json) {
        buffer_append_char(&annotations->json, '{');
    }
}

/* Whether it is one to store. Times are shown with the slice. */
static bool note_integer(struct annotations *annotations, uint32_t role, int64_t value)
{
    if (role != NO_INDEX) {
        annotations->integers[role] = value;
    }
    return role != ROLE_BEGIN && role != ROLE_END && role != ROLE_DURATION;
}

static void write_integer(struct buffer *json, struct bytes key, int64_t value)
{
    char room[DIGITS_MOST + 1];
    perfetto_write_key(json, key);
    buffer_append(json, digits_write(value, room));
    buffer_append_char(json, ',');
}

void perfetto_take_integer_annotation(struct perfetto *reader, struct bytes key, int64_t value)
{
    struct annotations *annotations = &reader->annotations;
    if (annotations->as_json) {
        write_integer(&annotations->json, key, value);
    }
    if (note_integer(annotations, keywords_find(&annotations->roles, key), value)) {
        perfetto_add_integer_arg(reader, key, value);
    }
}

/* The same for a key that is interned and not empty, and whose text is looked at only once. */
static void take_interned_integer(struct perfetto *reader, string_id key, int64_t value)
{
    struct annotations *annotations = &reader->annotations;
    struct text_uses *uses = perfetto_text_uses(reader, key);
    if (!uses->key) {
        uses->key = strings_intern(annotations->keys, strings_bytes(reader->texts, key));
        uses->role = keywords_find(&annotations->roles, strings_bytes(reader->texts, key));
    }
    if (annotations->as_json) {
        write_integer(&annotations->json, strings_bytes(reader->texts, key), value);
    }
    if (note_integer(annotations, uses->role, value)) {
        protobuf_append_varint(&annotations->stored, uses->key);
        protobuf_append_varint(&annotations->stored, (uint64_t)value);
    }
}

static void take_written(struct perfetto *reader, struct bytes key, struct bytes text, bool is_json)
{
    struct annotations *annotations = &reader->annotations;
    if (args_key_is_private(key)) {
        return;
    }
    perfetto_add_text_arg(reader, key, text);
    if (annotations->as_json) {
        perfetto_write_key(&annotations->json, key);
        if (is_json) {
            buffer_append(&annotations->json, text);
        } else {
            perfetto_write_quoted(&annotations->json, text);
        }
        buffer_append_char(&annotations->json, ',');
    }
}

void perfetto_take_text_annotation(struct perfetto *reader, struct bytes key, struct bytes text)
{
    struct annotations *annotations = &reader->annotations;
    const uint32_t role = keywords_find(&annotations->roles, key);
    if (role != NO_INDEX) {
        int64_t last_word = 0;
        annotations->texts[role] = text;
        if (parse_i64(bytes_after_last(text, ' '), &last_word)) {
            annotations->integers[role] = last_word;
        }
    }
    take_written(reader, key, text, bytes_starts_with(text, "[") && bytes_ends_with(text, "]"));
}

static void take_message(struct perfetto *reader, const struct sequence *sequence, struct bytes annotation)
{
    struct bytes key = BYTES("");
    struct protobuf_field value = {0};
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(annotation); protobuf_next(&cursor, &field);) {
        if (field.number == ANNOTATION_NAME_ID) {
            key = sequence_find(sequence, TABLE_ANNOTATION_NAMES, field.value);
        } else if (field.number == ANNOTATION_NAME) {
            key = field.bytes;
        } else if (field.number <= ANNOTATION_ITEM || field.number == ANNOTATION_TEXT_ID) {
            value = field;
        }
    }
    if (value.number == ANNOTATION_SIGNED || (value.number == ANNOTATION_UNSIGNED && value.value <= INT64_MAX)) {
        perfetto_take_integer_annotation(reader, key, (int64_t)value.value);
    } else if (value.number == ANNOTATION_TEXT) {
        perfetto_take_text_annotation(reader, key, value.bytes);
    } else if (value.number == ANNOTATION_TEXT_ID) {
        perfetto_take_text_annotation(reader, key, sequence_find(sequence, TABLE_ANNOTATION_TEXTS, value.value));
    } else {
        struct buffer *written = &reader->annotations.value;
        written->size = 0;
        perfetto_write_annotation(written, sequence, annotation);
        take_written(reader, key, buffer_bytes(written), true);
    }
}

void perfetto_take_annotation(struct perfetto *reader, const struct sequence *sequence,
                              const struct decoded_annotation *annotation)
{
    if (!annotation->is_integer) {
        take_message(reader, sequence, annotation->message);
        return;
    }
    const string_id key = sequence_find_id(sequence, TABLE_ANNOTATION_NAMES, annotation->name_id);
    if (key) {
        take_interned_integer(reader, key, annotation->integer);
    } else {
        perfetto_take_integer_annotation(reader, BYTES(""), annotation->integer);
    }
}
