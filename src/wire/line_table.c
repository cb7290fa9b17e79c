#include "wire/line_table.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "wire/protobuf.h"

#include <elf.h>

enum opcode {
    OP_EXTENDED,
    OP_COPY,
    OP_ADVANCE_ADDRESS,
    OP_ADVANCE_LINE,
    OP_SET_FILE,
    OP_ADD_CONSTANT_ADDRESS = 8,
    OP_ADVANCE_FIXED_ADDRESS,
};

enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS, FIRST_VERSION = 2, LAST_VERSION = 4, LAST_OPCODE = 255 };

/* Names are shared by many entries, so a damaged file could make each of them cost its whole size. */
enum { LONGEST_NAME = 1 << 14 };

/* A read past the end gives 0 and marks it as damaged. */
struct cursor {
    struct bytes rest;
    bool damaged;
};

struct relocation {
    struct bytes symbol; /* the string table from its name on */
    uint64_t offset;
};

struct reader {
    struct arena *arena;
    struct arena *scratch;
    struct strings *names;
    struct bytes elf;
    struct bytes section_headers;
    struct bytes programs;
    struct map relocation_at; /* by the operand's place in `programs` */
    VECTOR(struct relocation) relocations;
    VECTOR(struct bytes) directories;
    index_vector files;
    struct buffer path;
    VECTOR(struct line_row) rows;
    bool damaged;
};

struct program_header {
    uint64_t instruction_bytes;
    int64_t line_base;
    uint64_t line_range;
    uint64_t opcode_base;
    struct bytes operand_counts;
};

static struct bytes take_bytes(struct cursor *cursor, uint64_t size)
{
    cursor->damaged |= size > cursor->rest.size;
    const struct bytes taken = {cursor->rest.data, cursor->damaged ? 0 : size};
    cursor->rest = cursor->damaged ? BYTES("") : bytes_after(cursor->rest, size);
    return taken;
}

static uint64_t take_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const struct bytes taken = take_bytes(cursor, size);
    memcpy(&value, taken.data, min_size(taken.size, sizeof(value)));
    return value;
}

/* DWARF's LEB128 is protobuf's varint. */
static uint64_t take_unsigned(struct cursor *cursor)
{
    uint64_t value = 0;
    cursor->damaged |= !protobuf_varint(&cursor->rest, &value);
    return value;
}

/* In two's complement, so that adding it wraps round to the right sum. */
static uint64_t take_signed(struct cursor *cursor)
{
    const size_t before = cursor->rest.size;
    const uint64_t value = take_unsigned(cursor);
    const size_t bits = 7 * (before - cursor->rest.size);
    return bits > 0 && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static struct bytes name_at(struct bytes strings)
{
    strings.size = min_size(strings.size, LONGEST_NAME);
    return bytes_take_until(&strings, '\0');
}

static struct bytes take_name(struct cursor *cursor)
{
    const struct bytes name = name_at(cursor->rest);
    take_bytes(cursor, name.size + 1);
    return name;
}

/* Copies item `index` of an array; zeroes `item` when there is none. */
static void copy_item(struct reader *reader, struct bytes array, uint64_t index, void *item, size_t size)
{
    memset(item, 0, size);
    if (index < array.size / size) {
        memcpy(item, array.data + index * size, size);
    } else {
        reader->damaged = true;
    }
}

static struct bytes part_of_file(struct reader *reader, uint64_t offset, uint64_t size)
{
    const bool fits = offset <= reader->elf.size && size <= reader->elf.size - offset;
    reader->damaged |= !fits;
    return fits ? (struct bytes){reader->elf.data + offset, size} : BYTES("");
}

static Elf64_Shdr section_header(struct reader *reader, uint64_t index)
{
    Elf64_Shdr header;
    copy_item(reader, reader->section_headers, index, &header, sizeof(header));
    return header;
}

static struct bytes section_bytes(struct reader *reader, Elf64_Shdr header)
{
    return part_of_file(reader, header.sh_offset, header.sh_size);
}

static void read_relocations(struct reader *reader, Elf64_Shdr header)
{
    const size_t size = header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    const struct bytes entries = section_bytes(reader, header);
    const Elf64_Shdr symbol_header = section_header(reader, header.sh_link);
    const struct bytes symbols = section_bytes(reader, symbol_header);
    const struct bytes strings = section_bytes(reader, section_header(reader, symbol_header.sh_link));
    for (size_t index = 0; index < entries.size / size; index++) {
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        copy_item(reader, entries, index, &entry, size);
        copy_item(reader, symbols, ELF64_R_SYM(entry.r_info), &symbol, sizeof(symbol));
        map_put(&reader->relocation_at, entry.r_offset, (uint32_t)reader->relocations.count);
        VECTOR_PUSH(reader->scratch, &reader->relocations,
                    (struct relocation){bytes_after(strings, symbol.st_name), (uint64_t)entry.r_addend});
    }
}

static void find_sections(struct reader *reader)
{
    Elf64_Ehdr file;
    copy_item(reader, reader->elf, 0, &file, sizeof(file));
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64) {
        reader->damaged = true;
        return;
    }
    reader->section_headers = part_of_file(reader, file.e_shoff, (uint64_t)file.e_shnum * sizeof(Elf64_Shdr));
    const struct bytes names = section_bytes(reader, section_header(reader, file.e_shstrndx));
    Elf64_Shdr relocations[2] = {0};
    for (size_t index = 0; index < reader->section_headers.size / sizeof(Elf64_Shdr); index++) {
        const Elf64_Shdr header = section_header(reader, index);
        const struct bytes name = name_at(bytes_after(names, header.sh_name));
        if (bytes_is(name, ".debug_line")) {
            reader->programs = section_bytes(reader, header);
        } else if (bytes_is_any(name, ANY_OF(".rel.debug_line", ".rela.debug_line"))) {
            relocations[header.sh_type == SHT_RELA] = header;
        }
    }
    for (size_t i = 0; i < COUNT_OF(relocations); i++) {
        if (relocations[i].sh_size > 0) {
            read_relocations(reader, relocations[i]);
        }
    }
}

static void read_files(struct reader *reader, struct cursor *cursor)
{
    reader->directories.count = reader->files.count = 0;
    for (struct bytes name; (name = take_name(cursor)).size > 0;) {
        VECTOR_PUSH(reader->scratch, &reader->directories, name);
    }
    for (struct bytes name; (name = take_name(cursor)).size > 0;) {
        const uint64_t directory = take_unsigned(cursor) - 1;
        take_unsigned(cursor); /* its time and its size */
        take_unsigned(cursor);
        reader->path.size = 0;
        if (directory < reader->directories.count && name.data[0] != '/') {
            buffer_append(&reader->path, reader->directories.items[directory]);
            buffer_append_text(&reader->path, bytes_ends_with(buffer_bytes(&reader->path), "/") ? "" : "/");
        }
        buffer_append(&reader->path, name);
        VECTOR_PUSH(reader->scratch, &reader->files, strings_intern(reader->names, buffer_bytes(&reader->path)));
    }
}

static struct program_header read_header(struct reader *reader, struct cursor *program, uint64_t version)
{
    struct cursor cursor = {take_bytes(program, take_fixed(program, sizeof(uint32_t)))};
    struct program_header header = {.instruction_bytes = take_fixed(&cursor, 1)};
    take_bytes(&cursor, version < LAST_VERSION ? 1 : 2); /* what only debuggers need */
    const uint64_t line_base = take_fixed(&cursor, 1);
    header.line_base = (int64_t)line_base - (line_base > INT8_MAX ? UINT8_MAX + 1 : 0);
    header.line_range = take_fixed(&cursor, 1);
    header.opcode_base = take_fixed(&cursor, 1);
    header.operand_counts = take_bytes(&cursor, header.opcode_base - 1);
    read_files(reader, &cursor);
    program->damaged |= cursor.damaged || header.line_range == 0;
    return header;
}

/* The registers of DWARF's state machine. */
struct position {
    uint64_t offset;
    string_id function;
    uint64_t file;
    uint64_t line;
};

#define FIRST_POSITION ((struct position){.file = 1, .line = 1})

static void add_row(struct reader *reader, const struct position *at)
{
    const bool known = at->file - 1 < reader->files.count && at->line <= UINT32_MAX;
    if (at->function) {
        VECTOR_PUSH(reader->arena, &reader->rows,
                    (struct line_row){at->offset, at->function, known ? reader->files.items[at->file - 1] : 0,
                                      known ? (uint32_t)at->line : 0});
    }
}

static void run_extended(struct reader *reader, struct cursor *program, struct position *at)
{
    struct cursor operands = {take_bytes(program, take_unsigned(program))};
    const uint64_t opcode = take_fixed(&operands, 1);
    if (opcode == EXTENDED_END_SEQUENCE) {
        at->line = 0;
        add_row(reader, at);
        *at = FIRST_POSITION;
    } else if (opcode == EXTENDED_SET_ADDRESS && operands.rest.size > 0) {
        const uint32_t index = map_get(&reader->relocation_at, (uint64_t)(operands.rest.data - reader->programs.data));
        const struct relocation *relocation = index == NO_INDEX ? NULL : &reader->relocations.items[index];
        at->function = relocation ? strings_intern(reader->names, name_at(relocation->symbol)) : 0;
        at->offset = take_fixed(&operands, operands.rest.size) + (relocation ? relocation->offset : 0);
    }
}

static void run_program(struct reader *reader, struct cursor *program, const struct program_header *header)
{
    struct position at = FIRST_POSITION;
    while (program->rest.size > 0 && !program->damaged) {
        job_check_every(program->rest.size);
        const uint64_t opcode = take_fixed(program, 1);
        if (opcode >= header->opcode_base) {
            at.offset += (opcode - header->opcode_base) / header->line_range * header->instruction_bytes;
            at.line += (uint64_t)header->line_base + (opcode - header->opcode_base) % header->line_range;
            add_row(reader, &at);
        } else if (opcode == OP_EXTENDED) {
            run_extended(reader, program, &at);
        } else if (opcode == OP_COPY) {
            add_row(reader, &at);
        } else if (opcode == OP_ADVANCE_ADDRESS) {
            at.offset += take_unsigned(program) * header->instruction_bytes;
        } else if (opcode == OP_ADVANCE_LINE) {
            at.line += take_signed(program);
        } else if (opcode == OP_SET_FILE) {
            at.file = take_unsigned(program);
        } else if (opcode == OP_ADD_CONSTANT_ADDRESS) {
            at.offset += (LAST_OPCODE - header->opcode_base) / header->line_range * header->instruction_bytes;
        } else if (opcode == OP_ADVANCE_FIXED_ADDRESS) {
            at.offset += take_fixed(program, sizeof(uint16_t));
        } else {
            for (uint8_t left = (uint8_t)header->operand_counts.data[opcode - 1]; left > 0; left--) {
                take_unsigned(program);
            }
        }
    }
}

static int compare_rows(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct line_row *a = first;
    const struct line_row *b = second;
    return a->function != b->function ? COMPARE_VALUES(a->function, b->function) : COMPARE_VALUES(a->offset, b->offset);
}

bool line_table_read(struct arena *arena, struct strings *names, struct bytes elf, struct line_table *table)
{
    struct arena *scratch = arena_create(arena);
    struct reader reader = {
        arena, scratch, names, elf, .programs = BYTES(""), .relocation_at.arena = scratch, .path.arena = scratch};
    find_sections(&reader);
    for (struct cursor programs = {reader.programs}; programs.rest.size > 0;) {
        struct cursor program = {take_bytes(&programs, take_fixed(&programs, sizeof(uint32_t)))};
        const size_t whole_rows = reader.rows.count;
        const uint64_t version = take_fixed(&program, sizeof(uint16_t));
        program.damaged |= version < FIRST_VERSION || version > LAST_VERSION;
        const struct program_header header = read_header(&reader, &program, version);
        run_program(&reader, &program, &header);
        reader.rows.count = program.damaged ? whole_rows : reader.rows.count;
        reader.damaged |= program.damaged;
    }
    sort_items(scratch, reader.rows.items, reader.rows.count, sizeof(struct line_row), compare_rows, NULL);
    arena_destroy(scratch);
    *table = (struct line_table){reader.rows.items, reader.rows.count};
    return !reader.damaged;
}

/* Of several rows at one offset, the last counts. */
const struct line_row *line_table_find(const struct line_table *table, string_id function, uint64_t offset)
{
    const struct line_row sought = {offset, function};
    size_t after = 0;
    BISECT(after, table->count, compare_rows(&table->rows[middle], &sought, NULL) <= 0);
    const struct line_row *row = after > 0 ? &table->rows[after - 1] : NULL;
    return row && row->function == function && row->line > 0 ? row : NULL;
}
