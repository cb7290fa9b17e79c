/* A compiled program on its own, or an XLA dump directory of them. There is no run, only the memory plan. */
#include "base/job.h"
#include "base/path.h"
#include "base/sort.h"
#include "base/vector.h"
#include "formats/xla/family.h"
#include "hlo/hlo.h"
#include "hlo/schema.h"
#include "wire/protobuf.h"

#include <inttypes.h>

#define HOW_TO_DUMP "XLA_FLAGS='--xla_dump_to=DIR --xla_dump_hlo_as_proto'"

typedef VECTOR(const char *) name_vector;

enum outcome { MODULE_ADDED, MODULE_WITHOUT_PLAN, MODULE_DAMAGED };

static bool is_name_field(struct protobuf *cursor, uint32_t number)
{
    struct protobuf_field field;
    if (!protobuf_next(cursor, &field) || field.number != number || field.bytes.size == 0) {
        return false;
    }
    for (size_t i = 0; i < field.bytes.size; i++) {
        if (field.bytes.data[i] <= ' ' || field.bytes.data[i] > '~') {
            return false;
        }
    }
    return true;
}

static enum format_match hlo_proto_detect(struct bytes head)
{
    struct bytes module;
    if (!xla_first_message(head, &module)) {
        return MATCH_NONE;
    }
    struct protobuf cursor = protobuf_open(module);
    uint64_t tag = 0;
    const bool matches = is_name_field(&cursor, MODULE_NAME) && is_name_field(&cursor, MODULE_ENTRY_NAME) &&
                         protobuf_varint(&cursor.rest, &tag) && tag == (MODULE_COMPUTATION << 3 | PROTOBUF_BYTES);
    return matches ? MATCH_CERTAIN : MATCH_NONE;
}

static bool is_whole(struct bytes message)
{
    struct protobuf cursor = protobuf_open(message);
    struct protobuf_field field;
    while (protobuf_next(&cursor, &field)) {
    }
    return !cursor.damaged;
}

static enum outcome add_module(struct builder *builder, struct arena *arena, struct source *source)
{
    const struct bytes proto = source_read_all(source, arena);
    const struct hlo_module *module = is_whole(proto) ? hlo_parse(arena, proto) : NULL;
    if (!module || !hlo_has_memory_plan(module)) {
        return module ? MODULE_WITHOUT_PLAN : MODULE_DAMAGED;
    }
    const uint64_t id = protobuf_find(protobuf_find(proto, PROTO_MODULE).bytes, MODULE_ID).value;
    builder_add_module(builder, builder_string(builder, bytes_of(hlo_module_name(module))),
                       builder_format(builder, "%" PRIu64, id), proto);
    builder_facts(builder)->timing = TIMING_NONE;
    builder_facts(builder)->no_timeline_reason = "An HLO module is a compiled program, not a run of it; "
                                                 "record one with jax.profiler.trace";
    return MODULE_ADDED;
}

static void hlo_proto_read(const struct reading *reading)
{
    const enum outcome outcome = add_module(reading->builder, reading->scratch, reading->source);
    if (outcome == MODULE_DAMAGED) {
        job_fail(ERROR_INPUT, "the HLO module is cut short or damaged; copy or dump it again");
    }
    if (outcome == MODULE_WITHOUT_PLAN) {
        job_fail(ERROR_INPUT, "this HLO module has no buffer assignment, and so no memory plan; "
                              "open the one named after_optimizations that " HOW_TO_DUMP " writes");
    }
}

static int compare_names(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static name_vector list_directory(struct arena *arena, const char *path)
{
    name_vector names = {0};
    struct arena *owner = arena_create(arena);
    DIR *directory = path_open_directory(owner, path);
    for (const char *name; (name = path_next_name(directory));) {
        VECTOR_PUSH(arena, &names, arena_copy(arena, bytes_of(name)));
    }
    arena_destroy(owner);
    sort_items(arena, names.items, names.count, sizeof(*names.items), compare_names, NULL);
    return names;
}

static bool names_proto(const char *name)
{
    return strstr(name, ".hlo.pb") || strstr(name, ".hlo_proto.pb");
}

/* XProf also leaves modules beside a profile, which says more than they do. */
static bool is_dump_directory(struct arena *scratch, const char *path)
{
    const name_vector names = list_directory(scratch, path);
    bool has_module = false;
    size_t dumped = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strstr(name, ".trace.json")) {
            return false;
        }
        const bool from_xla = bytes_starts_with(bytes_of(name), "module_");
        has_module |= names_proto(name) || (from_xla && strstr(name, "_optimizations.txt"));
        dumped += from_xla || names_proto(name);
    }
    return has_module && 2 * dumped > names.count;
}

static void read_dump_directory(const struct reading *reading)
{
    const name_vector names = list_directory(reading->scratch, reading->path);
    size_t added = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (!names_proto(names.items[i]) || strstr(names.items[i], "before_optimizations")) {
            continue;
        }
        struct arena *arena = arena_create(reading->scratch);
        struct source *source = source_open(arena, arena_format(arena, "%s/%s", reading->path, names.items[i]));
        const enum outcome outcome = add_module(reading->builder, arena, source);
        if (outcome == MODULE_DAMAGED) {
            builder_warn(reading->builder, WARNING_DAMAGED_MODULE, "%s is cut short or damaged, and was left out",
                         names.items[i]);
        }
        added += outcome == MODULE_ADDED;
        arena_destroy(arena);
    }
    if (added == 0) {
        job_fail(ERROR_INPUT, "this XLA dump has no compiled module in binary form; dump with " HOW_TO_DUMP);
    }
}

const struct format hlo_proto_format = {
    .name = "hlo-proto",
    .detect = hlo_proto_detect,
    .read = hlo_proto_read,
    .claims_directory = is_dump_directory,
    .read_directory = read_dump_directory,
};
