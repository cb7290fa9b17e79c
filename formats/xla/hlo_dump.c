/* A folder that XLA dumped its programs to. Protos are read at once. Of the programs in text only the largest is, and
 * the others keep the names of their files for when they are asked for. */
#include "base/job.h"
#include "base/path.h"
#include "base/sort.h"
#include "formats/xla/family.h"
#include "hlo/dump.h"

#include <inttypes.h>
#include <sys/stat.h>

typedef VECTOR(struct dump_file) file_vector;

/* The files of one program; or one proto that XLA did not name. */
struct program_files {
    struct dump_program text;
    struct buffer names; /* of its text files, one to a line */
    const struct dump_file *first;
    const char *proto; /* the name of its compiled proto, or NULL */
};

/* By name, so that the files of a program lie together. */
static file_vector list_directory(struct arena *arena, const char *path)
{
    file_vector files = {0};
    struct arena *owner = arena_create(arena);
    DIR *directory = path_open_directory(owner, path);
    for (const char *name; (name = path_next_name(directory));) {
        VECTOR_PUSH(arena, &files, dump_file_named(bytes_of(arena_copy(arena, bytes_of(name)))));
    }
    arena_destroy(owner);
    SORT_BY(arena, files.items, files.count, RISING(name.data));
    return files;
}

static bool names_proto(struct bytes name)
{
    return bytes_find(name, ".hlo.pb") || bytes_find(name, ".hlo_proto.pb");
}

bool xla_is_dump_file(const char *name)
{
    return dump_file_named(bytes_of(name)).program.size > 0 || names_proto(bytes_of(name));
}

/* XProf also leaves modules beside a profile, which says more than they do. */
bool xla_is_dump_directory(struct arena *scratch, const char *path)
{
    const file_vector files = list_directory(scratch, path);
    bool has_module = false;
    size_t dumped = 0;
    for (const struct dump_file *file = files.items; file && file < files.items + files.count; file++) {
        if (bytes_find(file->name, ".trace.json")) {
            return false;
        }
        has_module |= names_proto(file->name) || file->kind != DUMP_OTHER;
        dumped += file->program.size > 0 || names_proto(file->name);
    }
    return has_module && 2 * dumped > files.count;
}

/* Takes the files of the program that starts at `*next`. */
static struct program_files take_program(struct arena *arena, const char *directory, file_vector files, size_t *next)
{
    struct program_files program = {.names.arena = arena, .first = &files.items[*next]};
    do {
        const struct dump_file *file = &files.items[(*next)++];
        if (file->kind != DUMP_OTHER) {
            buffer_format(&program.names, "%s\n", file->name.data);
        } else if (names_proto(file->name) && !bytes_find(file->name, ".hlo.pbtxt") &&
                   (!file->program.size || !bytes_find(file->name, "before_")) &&
                   (!program.proto || bytes_find(file->name, "after_optimizations.hlo"))) {
            program.proto = file->name.data;
        }
    } while (*next < files.count && program.first->program.size > 0 &&
             bytes_equal(files.items[*next].program, program.first->program));
    program.text = dump_program_of(arena, directory, buffer_bytes(&program.names));
    return program;
}

static uint32_t add_proto(const struct reading *reading, const char *name)
{
    struct arena *arena = arena_create(reading->scratch);
    const uint32_t module =
        xla_add_proto(reading->builder, arena, source_open(arena, arena_format(arena, "%s/%s", reading->path, name)));
    if (module == NO_INDEX) {
        builder_warn(reading->builder, WARNING_DAMAGED_MODULE, "%s is cut short or damaged, and was left out", name);
    }
    arena_destroy(arena);
    return module;
}

/* One that is not read yet has its name from its files. */
static uint32_t add_text(const struct reading *reading, const struct program_files *program, bool is_read)
{
    struct builder *builder = reading->builder;
    const string_id number = builder_format(builder, "%" PRId64, program->first->number);
    return is_read ? xla_add_program(builder, number, dump_read_program(reading->scratch, &program->text),
                                     arena_copy(reading->scratch, program->first->program))
                   : builder_add_module(builder, builder_string(builder, program->first->module), number, BYTES(""));
}

static void note_files(struct builder *builder, uint32_t module, const struct program_files *program)
{
    if (module != NO_INDEX) {
        builder_set_module_files(builder, module, bytes_of(program->text.directory), buffer_bytes(&program->names));
    }
}

static int64_t module_file_bytes(struct arena *arena, const struct dump_program *program)
{
    const struct dump_file *file = dump_latest_module(program);
    struct stat status;
    return file && stat(arena_format(arena, "%s/%s", program->directory, arena_copy(arena, file->name)), &status) == 0
               ? status.st_size
               : 0;
}

void xla_read_dump_directory(const struct reading *reading)
{
    struct arena *scratch = reading->scratch;
    const file_vector files = list_directory(scratch, reading->path);
    VECTOR(struct program_files) in_text = {0};
    size_t largest = 0;
    int64_t largest_bytes = 0;
    for (size_t next = 0; next < files.count;) {
        job_check();
        const struct program_files program = take_program(scratch, reading->path, files, &next);
        const uint32_t module = program.proto ? add_proto(reading, program.proto) : NO_INDEX;
        note_files(reading->builder, module, &program);
        if (module != NO_INDEX) {
            builder_facts(reading->builder)->format = hlo_proto_format.name;
        } else if (program.names.size > 0) {
            const int64_t bytes = module_file_bytes(scratch, &program.text);
            largest = bytes > largest_bytes ? in_text.count : largest;
            largest_bytes = max_i64(bytes, largest_bytes);
            VECTOR_PUSH(scratch, &in_text, program);
        }
    }
    for (size_t i = 0; i < in_text.count; i++) {
        note_files(reading->builder, add_text(reading, &in_text.items[i], i == largest), &in_text.items[i]);
    }
    if (builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "this XLA dump has no readable module; dump again with XLA_FLAGS=--xla_dump_to=DIR");
    }
}

bool xla_read_dumped_assignment(const struct reading *reading)
{
    const struct dump_file own = dump_file_named(bytes_of(reading->path ? path_base_name(reading->path) : ""));
    if (own.kind != DUMP_ASSIGNMENT) {
        return false;
    }
    const char *directory = path_directory(reading->scratch, reading->path);
    const file_vector files = list_directory(reading->scratch, directory);
    for (size_t next = 0; next < files.count;) {
        const struct program_files program = take_program(reading->scratch, directory, files, &next);
        if (bytes_equal(program.first->program, own.program)) {
            note_files(reading->builder, add_text(reading, &program, true), &program);
            return true;
        }
    }
    return false;
}
