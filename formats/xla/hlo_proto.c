/* A compiled program on its own, as a proto. There is no run, only its instructions and its memory plan. */
#include "base/job.h"
#include "formats/xla/family.h"
#include "hlo/hlo.h"
#include "hlo/schema.h"
#include "wire/protobuf.h"

#include <inttypes.h>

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

string_id xla_note_program(struct builder *builder, struct bytes proto, const char *file)
{
    const struct hlo_outline outline = hlo_outline_of(proto);
    if (outline.loss.size > 0) {
        builder_warn(builder, WARNING_DAMAGED_HLO_TEXT, "%s%s%.*s", file ? file : "", file ? ": " : "",
                     (int)outline.loss.size, outline.loss.data);
    }
    builder_facts(builder)->timing = TIMING_NONE;
    builder_facts(builder)->no_timeline_reason = "An HLO module is a compiled program, not a run of it; "
                                                 "record one with jax.profiler.trace";
    return builder_string(builder, outline.name);
}

uint32_t xla_add_program(struct builder *builder, string_id program, struct bytes proto, const char *file)
{
    return builder_add_module(builder, xla_note_program(builder, proto, file), program, proto);
}

uint32_t xla_add_proto(struct builder *builder, struct arena *scratch, struct source *source)
{
    const struct bytes proto = source_read_all(source, scratch);
    if (!is_whole(proto) || hlo_count_instructions(proto) == 0) {
        return NO_INDEX;
    }
    const uint64_t id = protobuf_find(protobuf_find(proto, PROTO_MODULE).bytes, MODULE_ID).value;
    return xla_add_program(builder, builder_format(builder, "%" PRIu64, id), proto, NULL);
}

static void hlo_proto_read(const struct reading *reading)
{
    if (xla_add_proto(reading->builder, reading->scratch, reading->source) == NO_INDEX) {
        job_fail(ERROR_INPUT, "the HLO module is cut short or damaged; copy or dump it again");
    }
}

const struct format hlo_proto_format = {.name = "hlo-proto", .detect = hlo_proto_detect, .read = hlo_proto_read};
