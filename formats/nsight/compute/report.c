#include "formats/nsight/compute/report.h"

#include "base/job.h"
#include "base/vector.h"
#include "formats/nsight/compute/profile.h"
#include "wire/protobuf.h"

#include <inttypes.h>

enum { FILE_VERSION = 1, KNOWN_VERSION = 7, MAGIC_BYTES = 4 };

enum {
    BLOCK_SOURCES = 1,
    BLOCK_RESULTS = 2,
    BLOCK_NAMES = 4,
    BLOCK_PAYLOAD_SIZE = 5,
    BLOCK_FIRST_OTHER_RESULTS = 7,
    BLOCK_LAST_OTHER_RESULTS = 9,
};

enum {
    RESULT_MANGLED_NAME = 5, /* the function's bare name lies between these two */
    RESULT_DEMANGLED_NAME = 7,
    RESULT_GRID = 10,
    RESULT_BLOCK = 11,
    RESULT_METRIC = 13,
    RESULT_RULE = 19,
    RESULT_STREAM = 23,
};

enum { NAMES_ITEM = 1, METRIC_NAME = 1, METRIC_VALUE = 2, VALUE_TEXT = 1 };
enum { RULE_TITLE = 2, RULE_BODY = 3, BODY_ITEM = 1, ITEM_MESSAGE = 1, MESSAGE_TEXT = 1 };

struct block {
    int64_t payload;
    int64_t end;
    uint64_t source_count;
    uint64_t result_count;
};

struct report {
    const struct reading *reading;
    struct ncu_profile *profile;
    int64_t size;
    VECTOR(char) message;
    VECTOR(struct block) blocks;
    VECTOR(string_id) metrics; /* by the file's name id */
    struct buffer key;
    struct buffer text;
    bool cut;
};

static enum format_match detect_report(struct bytes head)
{
    return head.size >= MAGIC_BYTES && memcmp(head.data, "NVR", MAGIC_BYTES) == 0 ? MATCH_CERTAIN : MATCH_NONE;
}

/* Steps over a length and its message, which is read unless `message` is NULL. False when it passes `end`. */
static bool take_frame(struct report *report, int64_t *offset, int64_t end, struct bytes *message)
{
    uint32_t size;
    job_check();
    if (source_read_at(report->reading->source, *offset, &size, sizeof(size)) < sizeof(size) ||
        *offset + (int64_t)sizeof(size) + size > end) {
        return false;
    }
    *offset += (int64_t)sizeof(size);
    if (message) {
        VECTOR_RESERVE(report->reading->scratch, &report->message, (size_t)size + 1);
        *message = (struct bytes){report->message.items,
                                  source_read_at(report->reading->source, *offset, report->message.items, size)};
    }
    *offset += size;
    return true;
}

static void warn_of_damage(const struct report *report)
{
    builder_warn(report->reading->builder, WARNING_DAMAGED, "parts of the report do not decode and are left out");
}

static void add_names(struct report *report, struct bytes names)
{
    struct protobuf_field name;
    for (struct protobuf cursor = protobuf_open(names); protobuf_next(&cursor, &name);) {
        if (name.number == NAMES_ITEM) {
            VECTOR_PUSH(report->reading->scratch, &report->metrics, ncu_profile_metric(report->profile, name.bytes));
        }
    }
}

/* A result may use names that only a later block defines, so all headers are read first. */
static void read_block_headers(struct report *report, int64_t offset)
{
    for (struct bytes header; offset < report->size && !report->cut;) {
        if (!take_frame(report, &offset, report->size, &header)) {
            report->cut = true;
            return;
        }
        struct block block = {.payload = offset, .end = offset};
        struct protobuf cursor = protobuf_open(header);
        for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
            if (field.number == BLOCK_SOURCES) {
                block.source_count = field.value;
            } else if (field.number == BLOCK_RESULTS) {
                block.result_count = field.value;
            } else if (field.number == BLOCK_NAMES) {
                add_names(report, field.bytes);
            } else if (field.number == BLOCK_PAYLOAD_SIZE) {
                report->cut = field.value > (uint64_t)(report->size - offset);
                block.end = report->cut ? report->size : offset + (int64_t)field.value;
            } else if (field.number >= BLOCK_FIRST_OTHER_RESULTS && field.number <= BLOCK_LAST_OTHER_RESULTS &&
                       field.value > 0) {
                builder_warn(report->reading->builder, WARNING_RANGE_RESULTS,
                             "results for whole ranges or graphs are left out; record with: ncu --replay-mode kernel "
                             "--graph-profiling node");
            }
        }
        if (cursor.damaged) {
            warn_of_damage(report);
        }
        if (block.result_count > 0) {
            VECTOR_PUSH(report->reading->scratch, &report->blocks, block);
        }
        offset = block.end;
    }
}

static void read_metric(struct report *report, struct bytes metric)
{
    uint64_t name = 0;
    struct protobuf_field value = {0};
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(metric); protobuf_next(&cursor, &field);) {
        if (field.number == METRIC_NAME) {
            name = field.value;
        } else if (field.number == METRIC_VALUE) {
            struct protobuf inner = protobuf_open(field.bytes);
            value.number = protobuf_next(&inner, &value) ? value.number : 0;
        }
    }
    if (name >= report->metrics.count) {
        builder_warn(report->reading->builder, WARNING_MISSING_NAME,
                     "metrics whose name is not in the file are left out");
    } else if (value.number == VALUE_TEXT) {
        ncu_profile_set_text(report->profile, report->metrics.items[name], value.bytes);
    } else if (value.number != 0) {
        ncu_profile_set_number(report->profile, report->metrics.items[name],
                               value.type == PROTOBUF_VARINT ? (double)value.value : protobuf_real(&value));
    }
}

/* NVIDIA's advice on the launch becomes an argument, "rule: TITLE". */
static void read_rule(struct report *report, struct bytes rule)
{
    report->text.size = 0;
    struct protobuf_field item;
    for (struct protobuf cursor = protobuf_open(protobuf_find(rule, RULE_BODY).bytes); protobuf_next(&cursor, &item);) {
        const struct bytes text = protobuf_find(protobuf_find(item.bytes, ITEM_MESSAGE).bytes, MESSAGE_TEXT).bytes;
        if (item.number == BODY_ITEM && text.size > 0) {
            buffer_append_text(&report->text, report->text.size > 0 ? " " : "");
            buffer_append(&report->text, text);
        }
    }
    if (report->text.size > 0) {
        report->key.size = 0;
        buffer_append_text(&report->key, "rule: ");
        buffer_append(&report->key, protobuf_find(rule, RULE_TITLE).bytes);
        ncu_profile_set_text(report->profile, ncu_profile_metric(report->profile, buffer_bytes(&report->key)),
                             buffer_bytes(&report->text));
    }
}

static void read_sizes(struct bytes message, int64_t sizes[3])
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        const struct protobuf_field size = protobuf_find(message, axis + 1);
        sizes[axis] = size.number ? (int64_t)size.value : UNKNOWN;
    }
}

static void read_result(struct report *report, struct bytes result)
{
    struct launch launch = LAUNCH_UNKNOWN;
    struct protobuf_field name = {.bytes = BYTES("(unknown)")};
    int64_t stream = 0;
    struct protobuf cursor = protobuf_open(result);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == RESULT_METRIC) {
            read_metric(report, field.bytes);
        } else if (field.number >= RESULT_MANGLED_NAME && field.number <= RESULT_DEMANGLED_NAME) {
            /* The demangled name is empty for a kernel that is not C++. */
            name = field.bytes.size > 0 && field.number > name.number ? field : name;
        } else if (field.number == RESULT_GRID || field.number == RESULT_BLOCK) {
            read_sizes(field.bytes, field.number == RESULT_GRID ? launch.grid : launch.block);
        } else if (field.number == RESULT_RULE) {
            read_rule(report, field.bytes);
        } else if (field.number == RESULT_STREAM) {
            stream = (int64_t)field.value;
        }
    }
    if (cursor.damaged) {
        warn_of_damage(report);
    }
    ncu_profile_add_launch(report->profile, name.bytes, stream, launch);
}

static void read_block(struct report *report, const struct block *block)
{
    int64_t offset = block->payload;
    bool whole = true;
    for (uint64_t i = 0; whole && i < block->source_count; i++) {
        whole = take_frame(report, &offset, block->end, NULL);
    }
    for (uint64_t i = 0; whole && i < block->result_count; i++) {
        struct bytes result;
        whole = take_frame(report, &offset, block->end, &result) && result.size > 0;
        if (whole) {
            read_result(report, result);
        }
    }
    if (!whole && !report->cut) {
        warn_of_damage(report);
    }
}

static void read_report(const struct reading *reading)
{
    struct report report = {
        .reading = reading,
        .profile = ncu_profile_create(reading->builder, reading->scratch),
        .size = source_size(reading->source),
        .key = {.arena = reading->scratch},
        .text = {.arena = reading->scratch},
    };
    int64_t offset = MAGIC_BYTES;
    struct bytes header;
    report.cut = !take_frame(&report, &offset, report.size, &header);
    if (!report.cut && protobuf_find(header, FILE_VERSION).value != KNOWN_VERSION) {
        builder_warn(reading->builder, WARNING_UNKNOWN_VERSION,
                     "the report has version %" PRIu64
                     " and is read as version %d; check its figures with: ncu --import",
                     protobuf_find(header, FILE_VERSION).value, KNOWN_VERSION);
    }
    read_block_headers(&report, offset);
    for (size_t i = 0; i < report.blocks.count; i++) {
        read_block(&report, &report.blocks.items[i]);
    }
    if (report.cut && builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "this Nsight Compute report is cut short before its first kernel; copy it again");
    }
    if (report.cut) {
        builder_warn(reading->builder, WARNING_CUT_SHORT,
                     "the report is cut short; only its whole launches are counted");
    }
    ncu_profile_finish(report.profile);
}

const struct format ncu_report_format = {.name = "ncu-rep", .detect = detect_report, .read = read_report};
