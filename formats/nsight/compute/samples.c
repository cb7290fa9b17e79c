#include "formats/nsight/compute/samples.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "store/command_line.h"
#include "wire/line_table.h"
#include "wire/protobuf.h"

#include <inttypes.h>

enum { SOURCE_REFERENCE = 1, SOURCE_CODE = 4, SOURCE_FILES = 8, SOURCE_FUNCTIONS = 9, LIST_ITEM = 1 };
enum { FILE_PATH = 1, FILE_TEXT = 2, FUNCTION_NAME = 1, FUNCTION_ADDRESS = 2 };

/* They bound what one sample can add to the trace. */
enum { LONGEST_SOURCE_TEXT = 200, LONGEST_PATH = 1024 };

struct function {
    uint64_t address;
    string_id name;
};

struct source_message {
    int64_t offset;
    size_t size;
    uint32_t next; /* of the same module, or NO_INDEX */
};

typedef VECTOR(struct bytes) text_lines;

/* All sources that share a reference. */
struct gpu_module {
    uint32_t first_message;
    uint32_t last_message;
    bool is_read;
    struct line_table lines;
    VECTOR(struct function) functions; /* by address */
    struct map text_of_path;           /* an index into `texts` */
    VECTOR(text_lines) texts;
};

struct ncu_sources {
    const struct reading *reading;
    struct arena *arena;
    struct strings *names; /* of functions and files */
    struct map module_of_reference;
    VECTOR(struct gpu_module) modules;
    VECTOR(struct source_message) messages;
    VECTOR(char) bytes;
};

struct ncu_sources *ncu_sources_create(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct ncu_sources *sources = ARENA_NEW(arena, struct ncu_sources);
    *sources = (struct ncu_sources){reading, arena, strings_create(arena), {.arena = arena}};
    return sources;
}

/* It holds until the next call. */
static struct bytes read_message(struct ncu_sources *sources, int64_t offset, size_t size)
{
    VECTOR_RESERVE(sources->arena, &sources->bytes, size + 1);
    return (struct bytes){sources->bytes.items,
                          source_read_at(sources->reading->source, offset, sources->bytes.items, size)};
}

static void warn_of_damage(const struct ncu_sources *sources)
{
    builder_warn(sources->reading->builder, WARNING_DAMAGED_SECTION,
                 "the GPU code in the report does not decode, so some samples have no source line");
}

void ncu_sources_add(struct ncu_sources *sources, int64_t offset, size_t size)
{
    /* The reference is the first field, so the rest is seldom read here. */
    struct protobuf_field reference =
        protobuf_find(read_message(sources, offset, min_size(size, 1 + PROTOBUF_VARINT_MAX)), SOURCE_REFERENCE);
    if (!reference.number) {
        reference = protobuf_find(read_message(sources, offset, size), SOURCE_REFERENCE);
    }
    if (!reference.number) {
        warn_of_damage(sources);
        return;
    }
    const uint32_t message = (uint32_t)sources->messages.count;
    VECTOR_PUSH(sources->arena, &sources->messages, (struct source_message){offset, size, NO_INDEX});
    const uint32_t index =
        map_get_or_put(&sources->module_of_reference, reference.value, (uint32_t)sources->modules.count);
    if (index == sources->modules.count) {
        VECTOR_PUSH(sources->arena, &sources->modules,
                    (struct gpu_module){message, message, .text_of_path.arena = sources->arena});
    } else {
        sources->messages.items[sources->modules.items[index].last_message].next = message;
        sources->modules.items[index].last_message = message;
    }
}

static void add_text(struct ncu_sources *sources, struct gpu_module *module, struct bytes file)
{
    struct bytes text = protobuf_find(file, FILE_TEXT).bytes;
    text.data = arena_copy(sources->arena, text);
    text_lines lines = {0};
    while (text.size > 0) {
        VECTOR_PUSH(sources->arena, &lines, bytes_trim(bytes_take_until(&text, '\n')));
    }
    map_put(&module->text_of_path, strings_intern(sources->names, protobuf_find(file, FILE_PATH).bytes),
            (uint32_t)module->texts.count);
    VECTOR_PUSH(sources->arena, &module->texts, lines);
}

/* A list of files or of functions. False when it is damaged. */
static bool read_list(struct ncu_sources *sources, struct gpu_module *module, const struct protobuf_field *list)
{
    struct protobuf cursor = protobuf_open(list->bytes);
    for (struct protobuf_field item; protobuf_next(&cursor, &item);) {
        if (item.number == LIST_ITEM && list->number == SOURCE_FILES) {
            add_text(sources, module, item.bytes);
        } else if (item.number == LIST_ITEM) {
            const struct function function = {
                protobuf_find(item.bytes, FUNCTION_ADDRESS).value,
                strings_intern(sources->names, protobuf_find(item.bytes, FUNCTION_NAME).bytes)};
            VECTOR_PUSH(sources->arena, &module->functions, function);
        }
    }
    return !cursor.damaged;
}

static void read_module(struct ncu_sources *sources, struct gpu_module *module)
{
    bool whole = true;
    for (uint32_t index = module->first_message; index != NO_INDEX; index = sources->messages.items[index].next) {
        job_check();
        const struct source_message *message = &sources->messages.items[index];
        struct protobuf cursor = protobuf_open(read_message(sources, message->offset, message->size));
        for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
            if (field.number == SOURCE_CODE && field.bytes.size > 0 && module->lines.count == 0) {
                whole &= line_table_read(sources->arena, sources->names, field.bytes, &module->lines);
            } else if (field.number == SOURCE_FILES || field.number == SOURCE_FUNCTIONS) {
                whole &= read_list(sources, module, &field);
            }
        }
        whole &= !cursor.damaged;
    }
    if (!whole) {
        warn_of_damage(sources);
    }
    SORT_BY(sources->arena, module->functions.items, module->functions.count, RISING(address));
    module->is_read = true;
}

/* NULL where the instruction has none. */
static const struct line_row *line_at(const struct gpu_module *module, uint64_t address)
{
    size_t after = 0;
    BISECT(after, module->functions.count, module->functions.items[middle].address <= address);
    if (after == 0) {
        return NULL;
    }
    const struct function *function = &module->functions.items[after - 1];
    return line_table_find(&module->lines, function->name, address - function->address);
}

static void append_field(struct buffer *text, struct bytes field, size_t most_bytes)
{
    size_t size = min_size(field.size, most_bytes);
    while (size > 0 && size < field.size && ((uint8_t)field.data[size] & 0xc0) == 0x80) {
        size--; /* to the start of a UTF-8 character */
    }
    buffer_append_char(text, '\t');
    for (size_t i = 0; i < size; i++) {
        buffer_append_char(text, (uint8_t)field.data[i] < ' ' ? ' ' : field.data[i]);
    }
}

static void write_line(const struct ncu_sources *sources, const struct gpu_module *module, const struct line_row *row,
                       struct buffer *text)
{
    buffer_append_char(text, '@');
    if (row) {
        const uint32_t index = map_get(&module->text_of_path, row->file);
        const bool has_text = index != NO_INDEX && row->line <= module->texts.items[index].count;
        const size_t start = text->size;
        buffer_format(text, "%" PRIu32, row->line);
        append_field(text, strings_bytes(sources->names, row->file), LONGEST_PATH);
        const size_t before_text = text->size;
        append_field(text, has_text ? module->texts.items[index].items[row->line - 1] : BYTES(""), LONGEST_SOURCE_TEXT);
        /* A line that looks like a command line would have all of the launch's samples hidden. */
        if (command_line_is_in(bytes_after(buffer_bytes(text), start))) {
            text->size = before_text;
        }
    }
    buffer_append_char(text, '\n');
}

void ncu_samples_write(struct ncu_sources *sources, uint64_t reference, ncu_samples *samples, struct buffer *text)
{
    const uint32_t index = map_get(&sources->module_of_reference, reference);
    struct gpu_module *module = index == NO_INDEX ? NULL : &sources->modules.items[index];
    if (module && !module->is_read) {
        read_module(sources, module);
    }
    SORT_BY(sources->arena, samples->items, samples->count, RISING(address));
    const struct line_row *written = NULL;
    for (size_t at = 0; at < samples->count;) {
        const uint64_t address = samples->items[at].address;
        int64_t count = 0;
        for (; at < samples->count && samples->items[at].address == address; at++) {
            count = saturating_add(count, samples->items[at].count);
        }
        const struct line_row *row = module ? line_at(module, address) : NULL;
        if (row != written) {
            write_line(sources, module, row, text);
            written = row;
        }
        buffer_format(text, "0x%" PRIx64 " %" PRId64 "\n", address, count);
    }
}
