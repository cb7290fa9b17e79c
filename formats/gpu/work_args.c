#include "formats/gpu/work_args.h"

#include "base/digits.h"
#include "base/map.h"
#include "wire/protobuf.h"

#include <inttypes.h>

/* What is stored is the known integers with their size, the launch and the entries.
 * A known integer is the varints of its name and its value. */

/* As it is stored, followed by its text. */
struct entry {
    string_id name;
    uint32_t text_size;
    double value;
};

struct held_entry {
    struct entry entry;
    size_t text_offset;
};

struct work_args {
    struct builder *builder;
    struct arena *arena;
    struct strings *names; /* lasts as long as the trace */
    struct map literals;   /* from the address of a name to its id */
    uint32_t decoder;
    index_vector places; /* for each name, its place in `entries` or NO_INDEX */
    VECTOR(struct held_entry) entries;
    struct buffer texts;
    struct buffer known;
    struct buffer stored;
};

static void write_plain_number(struct buffer *text, double value)
{
    enum { DECIMALS = 6, SCALE = 1000000 };
    if (!(fabs(value) < 9e18)) {
        buffer_format(text, "%.0f", value);
        return;
    }
    const int64_t millionths = round_to_i64((fabs(value) - floor(fabs(value))) * SCALE);
    buffer_format(text, "%s%" PRId64, value < 0 ? "-" : "", (int64_t)fabs(value) + millionths / SCALE);
    if (millionths % SCALE != 0) {
        buffer_format(text, ".%0*" PRId64, DECIMALS, millionths);
        while (text->data[text->size - 1] == '0') {
            text->size--;
        }
    }
}

/* In no locale: whole numbers in full, others with six decimals, and tiny ones with an exponent. */
static void write_number(struct buffer *text, double value)
{
    int32_t exponent = 0;
    for (const bool is_tiny = value != 0 && fabs(value) < 1e-3; is_tiny && fabs(value) < 1; exponent--) {
        value *= 10;
    }
    write_plain_number(text, value);
    if (exponent != 0) {
        buffer_format(text, "e%" PRId32, exponent);
    }
}

static void visit_entries(const struct strings *names, struct bytes raw, struct arena *scratch,
                          const struct args_visitor *visitor)
{
    struct buffer number = {.arena = scratch};
    while (raw.size > 0) {
        struct entry entry;
        memcpy(&entry, raw.data, sizeof(entry));
        struct bytes value = {raw.data + sizeof(entry), entry.text_size};
        const struct bytes key = strings_bytes(names, entry.name);
        raw = bytes_after(raw, sizeof(entry) + entry.text_size);
        if (visitor->only_key_size && key.size != visitor->only_key_size) {
            continue;
        }
        if (entry.text_size == 0) {
            number.size = 0;
            write_number(&number, entry.value);
            value = buffer_bytes(&number);
        }
        visitor->visit(visitor->context, key, value);
    }
}

static void decode(const void *names, struct bytes raw, struct arena *scratch, const struct args_visitor *visitor)
{
    uint64_t known_size = 0;
    protobuf_varint(&raw, &known_size);
    struct bytes known = {raw.data, known_size};
    raw = bytes_after(raw, known_size);
    launch_visit_stored(&raw, visitor);
    visit_entries(names, raw, scratch, visitor);
    for (uint64_t name, value; protobuf_varint(&known, &name) && protobuf_varint(&known, &value);) {
        char room[DIGITS_MOST + 1];
        visitor->visit(visitor->context, strings_bytes(names, (string_id)name), digits_write((int64_t)value, room));
    }
}

struct work_args *work_args_create(struct builder *builder, struct arena *scratch)
{
    struct work_args *set = ARENA_NEW(scratch, struct work_args);
    *set = (struct work_args){
        .builder = builder,
        .arena = scratch,
        .names = strings_create(builder_arena(builder)),
        .literals = {.arena = scratch},
        .texts = {.arena = scratch},
        .known = {.arena = scratch},
        .stored = {.arena = scratch},
    };
    set->decoder = builder_add_decoder(builder, decode, set->names);
    return set;
}

string_id work_args_name(struct work_args *set, struct bytes name)
{
    const string_id id = strings_intern(set->names, name);
    while (set->places.count <= id) {
        VECTOR_PUSH(set->arena, &set->places, NO_INDEX);
    }
    return id;
}

static struct held_entry *entry_for(struct work_args *set, string_id name)
{
    if (set->places.items[name] == NO_INDEX) {
        set->places.items[name] = (uint32_t)set->entries.count;
        VECTOR_PUSH(set->arena, &set->entries, (struct held_entry){.entry.name = name});
    }
    return &set->entries.items[set->places.items[name]];
}

void work_args_put(struct work_args *set, string_id name, double value)
{
    if (name) {
        entry_for(set, name)->entry = (struct entry){name, 0, isfinite(value) ? value : (double)NAN};
    }
}

void work_args_put_text(struct work_args *set, string_id name, struct bytes text)
{
    if (name && text.size > 0) {
        *entry_for(set, name) = (struct held_entry){{name, (uint32_t)text.size, NAN}, set->texts.size};
        buffer_append(&set->texts, text);
    }
}

void work_args_add(struct work_args *set, string_id name, double value)
{
    if (name) {
        work_args_put(set, name, entry_for(set, name)->entry.value + value);
    }
}

void work_args_put_known(struct work_args *set, const char *name, int64_t value)
{
    if (value == UNKNOWN) {
        return;
    }
    string_id id = map_get(&set->literals, (uintptr_t)name);
    if (id == NO_INDEX) {
        id = work_args_name(set, bytes_of(name));
        map_put(&set->literals, (uintptr_t)name, id);
    }
    protobuf_append_varint(&set->known, id);
    protobuf_append_varint(&set->known, (uint64_t)value);
}

size_t work_args_count(const struct work_args *set)
{
    return set->entries.count;
}

static const struct held_entry *find(const struct work_args *set, const char *name)
{
    const string_id id = strings_find(set->names, bytes_of(name));
    return id < set->places.count && set->places.items[id] != NO_INDEX ? &set->entries.items[set->places.items[id]]
                                                                       : NULL;
}

static struct bytes text_of(const struct work_args *set, const struct held_entry *held)
{
    return (struct bytes){buffer_bytes(&set->texts).data + held->text_offset, held->entry.text_size};
}

double work_args_get(const struct work_args *set, const char *name)
{
    const struct held_entry *held = find(set, name);
    return held ? held->entry.value : (double)NAN;
}

struct bytes work_args_get_text(const struct work_args *set, const char *name)
{
    const struct held_entry *held = find(set, name);
    return held ? text_of(set, held) : BYTES("");
}

args_id work_args_store(struct work_args *set, const struct launch *launch)
{
    set->stored.size = 0;
    protobuf_append_sized(&set->stored, buffer_bytes(&set->known));
    launch_append(&set->stored, launch);
    for (size_t i = 0; i < set->entries.count; i++) {
        const struct held_entry *held = &set->entries.items[i];
        if (held->entry.text_size > 0 || !isnan(held->entry.value)) {
            buffer_append(&set->stored, (struct bytes){(const char *)&held->entry, sizeof(held->entry)});
            buffer_append(&set->stored, text_of(set, held));
        }
    }
    return builder_add_args(set->builder, set->decoder, buffer_bytes(&set->stored));
}

void work_args_add_metrics(const struct work_args *set, size_t count, slice_id slice)
{
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &set->entries.items[i].entry;
        launch_add_known_metric(set->builder, slice, strings_text(set->names, entry->name), entry->value);
    }
}

void work_args_clear(struct work_args *set)
{
    for (size_t i = 0; i < set->entries.count; i++) {
        set->places.items[set->entries.items[i].entry.name] = NO_INDEX;
    }
    set->entries.count = 0;
    set->texts.size = set->known.size = 0;
}
