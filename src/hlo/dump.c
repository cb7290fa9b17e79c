#include "hlo/dump.h"

#include "base/job.h"
#include "base/sort.h"
#include "hlo/reading/encode.h"
#include "hlo/reading/reading.h"
#include "hlo/reading/scan.h"

static enum dump_kind kind_by_ending(struct bytes rest)
{
    static const struct {
        const char *ending;
        enum dump_kind kind;
    } endings[] = {
        {"before_optimizations", DUMP_AS_GIVEN}, {"after_optimizations", DUMP_OPTIMIZED},
        {"-buffer-assignment", DUMP_ASSIGNMENT}, {"-buffer-assignment-values", DUMP_VALUES},
        {"-live-range", DUMP_LIVE_RANGES},       {"-memory-usage-report", DUMP_USAGE_REPORT},
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (bytes_ends_with(rest, endings[i].ending)) {
            return endings[i].kind;
        }
    }
    return DUMP_OTHER;
}

/* "PIPELINE.after_PASS.before_NEXT". A pipeline's own name may start with "after_" too. */
static void read_pass(struct dump_file *file, struct bytes rest)
{
    file->kind = DUMP_PASS;
    file->pipeline = bytes_take_until(&rest, '.');
    const struct bytes after = bytes_starts_with(rest, "before_") ? BYTES("") : bytes_before(rest, ".before_");
    file->before = bytes_after(rest, after.size + (after.size > 0) + strlen("before_"));
    file->after = bytes_after(after, bytes_starts_with(after, "after_") ? strlen("after_") : 0);
}

struct dump_file dump_file_named(struct bytes name)
{
    enum { ORDER_DIGITS = 4 };
    struct dump_file file = {.name = name, .kind = DUMP_OTHER};
    struct bytes rest = name;
    /* With --xla_dump_include_timestamp, a number comes first. */
    if (ascii_is_digit(scan_peek(rest))) {
        bytes_take_until(&rest, '.');
    }
    const char *start = rest.data;
    if (!bytes_take_prefix(&rest, "module_") || !parse_i64(bytes_take_until(&rest, '.'), &file.number) ||
        rest.size == 0 || bytes_find(name, "\n")) {
        return file;
    }
    file.module = bytes_take_until(&rest, '.');
    file.program = (struct bytes){start, (size_t)(file.module.data - start) + file.module.size};
    bytes_take_suffix(&rest, ".gz");
    if (!bytes_take_suffix(&rest, ".txt")) {
        return file;
    }
    file.kind = kind_by_ending(rest);
    while (file.kind <= DUMP_OPTIMIZED || file.kind == DUMP_OTHER) {
        const struct bytes part = bytes_take_until(&rest, '.');
        if (part.size >= ORDER_DIGITS && parse_i64(part, &file.order) && bytes_find(rest, ".")) {
            read_pass(&file, rest);
            break;
        }
        if (rest.size == 0) {
            break;
        }
    }
    return file;
}

struct dump_program dump_program_of(struct arena *arena, const char *directory, struct bytes names)
{
    struct dump_program program = {.directory = directory};
    while (names.size > 0) {
        VECTOR_PUSH(arena, &program.files, dump_file_named(bytes_take_until(&names, '\n')));
    }
    SORT_BY(arena, program.files.items, program.files.count, RISING(kind), RISING(order));
    return program;
}

const struct dump_file *dump_latest_module(const struct dump_program *program)
{
    size_t count = 0;
    BISECT(count, program->files.count, program->files.items[middle].kind <= DUMP_OPTIMIZED);
    return count > 0 ? &program->files.items[count - 1] : NULL;
}

enum file_part { ALL_TEXT, HEAD_OF_VALUES, FIRST_MODULE };

struct file_request {
    struct buffer *out;
    const char *path;
    enum file_part part;
};

static void append_requested(void *context)
{
    const struct file_request *request = context;
    struct arena *scratch = arena_create(request->out->arena);
    struct source *source = source_open(scratch, request->path);
    if (request->part == FIRST_MODULE) {
        const struct hlo_protos modules = hlo_stream_modules(scratch, source);
        buffer_append(request->out, modules.protos.count > 0 ? modules.protos.items[0] : BYTES(""));
    } else {
        buffer_append(request->out, request->part == HEAD_OF_VALUES ? bytes_before(source_head(source), "Used values:")
                                                                    : source_read_all(source, scratch));
    }
    arena_destroy(scratch);
}

static void append_file(struct buffer *out, const struct dump_program *program, const struct dump_file *file,
                        enum file_part part)
{
    const char *name = arena_copy(out->arena, file->name);
    struct file_request request = {out, arena_format(out->arena, "%s/%s", program->directory, name), part};
    struct error error;
    if (!job_run(NULL, append_requested, &request, &error)) {
        job_fail(error.code, "%s: %s", name, error.message);
    }
}

struct bytes dump_read_module(struct arena *arena, const struct dump_program *program, const struct dump_file *file)
{
    struct buffer proto = {.arena = arena};
    append_file(&proto, program, file, FIRST_MODULE);
    return buffer_bytes(&proto);
}

/* After the total that shows a cut assignment, the values only repeat the module's metadata. The report
 * only sums the assignment up. */
static void append_plans(struct buffer *proto, const struct dump_program *program, bool has_module)
{
    struct arena *scratch = arena_create(proto->arena);
    struct buffer text = {.arena = scratch};
    enum dump_kind previous = DUMP_OPTIMIZED;
    for (size_t i = 0; i < program->files.count; i++) {
        const struct dump_file *file = &program->files.items[i];
        const bool is_wanted = (file->kind == DUMP_ASSIGNMENT || file->kind == DUMP_USAGE_REPORT) == (text.size == 0);
        if (file->kind > previous && file->kind != DUMP_OTHER && is_wanted) {
            append_file(&text, program, file, has_module && file->kind == DUMP_VALUES ? HEAD_OF_VALUES : ALL_TEXT);
            previous = file->kind;
        }
    }
    if (previous != DUMP_OPTIMIZED && !hlo_read_plans(proto, buffer_bytes(&text))) {
        encode_bytes(proto, PROTO_LOSS, BYTES("its buffer assignment is empty or unreadable"));
    }
    arena_destroy(scratch);
}

struct bytes dump_read_program(struct arena *arena, const struct dump_program *program)
{
    struct buffer proto = {.arena = arena};
    const struct dump_file *latest = dump_latest_module(program);
    if (latest) {
        append_file(&proto, program, latest, FIRST_MODULE);
    }
    const bool has_module = proto.size > 0;
    if (!has_module && program->files.count > 0) {
        hlo_append_name(&proto, program->files.items[0].module);
    }
    if (latest && !has_module) {
        encode_bytes(&proto, PROTO_LOSS, BYTES("its HLO text is empty or unreadable"));
    } else if (latest && latest->kind != DUMP_OPTIMIZED) {
        encode_integer(&proto, PROTO_IS_UNFINISHED, true);
    }
    append_plans(&proto, program, has_module);
    return buffer_bytes(&proto);
}
