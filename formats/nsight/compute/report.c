/* The .ncu-rep report of Nsight Compute. */
#include "base/job.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/format.h"
#include "formats/nsight/compute/profile.h"
#include "formats/nsight/compute/samples.h"
#include "store/counter_args.h"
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
    RESULT_SOURCE = 15,
    RESULT_RULE = 19,
    RESULT_STREAM = 23,
};

enum { NAMES_ITEM = 1, METRIC_NAME = 1, METRIC_VALUE = 2, METRIC_INSTANCE = 3, VALUE_TEXT = 1 };
enum { INSTANCE_ADDRESS = 1, INSTANCE_VALUE = 2, SOURCE_REFERENCE = 1 };
enum { RULE_TITLE = 2, RULE_BODY = 3, BODY_ITEM = 1, ITEM_MESSAGE = 1, ITEM_SPEEDUP = 10 };
enum {
    MESSAGE_TEXT = 1,
    MESSAGE_KIND = 2,
    KIND_CRASHED = 3,
    SPEEDUP_KIND = 1,
    SPEEDUP_PERCENT = 2,
    SPEEDUP_OF_UNIT = 1
};

/* Reports of 2020 lack the count of all samples, and have only those of each stall reason. */
enum sampling { NOT_SAMPLED, SAMPLES_OF_ALL, SAMPLES_OF_A_STALL };

struct metric_name {
    string_id id;
    enum sampling sampling;
};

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
    VECTOR(struct metric_name) metrics; /* by the file's name id */
    struct ncu_sources *sources;
    ncu_samples samples[SAMPLES_OF_A_STALL + 1]; /* of the result that is being read */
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

static void warn_of_section(const struct report *report, const char *section)
{
    builder_warn(report->reading->builder, WARNING_DAMAGED_SECTION, "%s of a launch do not decode and are left out",
                 section);
}

static enum sampling sampling_of(struct bytes name)
{
    if (bytes_starts_with(name, "smsp__pcsamp_warps_issue_stalled_") && !bytes_ends_with(name, "_not_issued")) {
        return SAMPLES_OF_A_STALL;
    }
    return bytes_is(name, "smsp__pcsamp_sample_count") ? SAMPLES_OF_ALL : NOT_SAMPLED;
}

static void add_names(struct report *report, struct bytes names)
{
    struct protobuf_field name;
    for (struct protobuf cursor = protobuf_open(names); protobuf_next(&cursor, &name);) {
        if (name.number == NAMES_ITEM) {
            const struct metric_name metric = {ncu_profile_metric(report->profile, name.bytes),
                                               sampling_of(name.bytes)};
            VECTOR_PUSH(report->reading->scratch, &report->metrics, metric);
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
        if (block.result_count > 0 || block.source_count > 0) {
            VECTOR_PUSH(report->reading->scratch, &report->blocks, block);
        }
        offset = block.end;
    }
}

/* Its `number` is 0 when the value is absent. */
static struct protobuf_field value_of(struct bytes message, bool *damaged)
{
    struct protobuf_field value;
    struct protobuf cursor = protobuf_open(message);
    const bool found = protobuf_next(&cursor, &value);
    *damaged |= cursor.damaged;
    return found ? value : (struct protobuf_field){.bytes = BYTES("")};
}

static double number_of(const struct protobuf_field *value)
{
    return value->type == PROTOBUF_VARINT ? (double)value->value : protobuf_real(value);
}

static bool is_whole(struct bytes message)
{
    struct protobuf cursor = protobuf_open(message);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
    }
    return !cursor.damaged;
}

static void read_samples(struct report *report, struct bytes metric, ncu_samples *samples)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(metric); protobuf_next(&cursor, &field);) {
        if (field.number != METRIC_INSTANCE) {
            continue;
        }
        bool damaged = !is_whole(field.bytes);
        const struct protobuf_field address = value_of(protobuf_find(field.bytes, INSTANCE_ADDRESS).bytes, &damaged);
        const struct protobuf_field value = value_of(protobuf_find(field.bytes, INSTANCE_VALUE).bytes, &damaged);
        const int64_t count = round_to_i64(number_of(&value));
        if (damaged) {
            warn_of_section(report, "some samples");
        } else if (count > 0 && address.number != 0) {
            VECTOR_PUSH(report->reading->scratch, samples, (struct ncu_sample){address.value, count});
        }
    }
}

static void read_metric(struct report *report, struct bytes metric)
{
    uint64_t name = 0;
    struct protobuf_field value = {0};
    bool damaged = false;
    struct protobuf cursor = protobuf_open(metric);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == METRIC_NAME) {
            name = field.value;
        } else if (field.number == METRIC_VALUE) {
            value = value_of(field.bytes, &damaged);
        }
    }
    if (damaged || cursor.damaged) {
        warn_of_section(report, "some metrics");
        return;
    }
    if (name >= report->metrics.count) {
        builder_warn(report->reading->builder, WARNING_MISSING_NAME,
                     "metrics whose name is not in the file are left out");
        return;
    }
    const struct metric_name *known = &report->metrics.items[name];
    if (value.number == VALUE_TEXT) {
        ncu_profile_set_text(report->profile, known->id, value.bytes);
    } else if (value.number != 0) {
        ncu_profile_set_number(report->profile, known->id, number_of(&value));
    }
    if (known->sampling == SAMPLES_OF_ALL) {
        report->samples[SAMPLES_OF_ALL].count = 0; /* of a metric that is listed twice, the last counts */
    }
    if (known->sampling != NOT_SAMPLED) {
        read_samples(report, metric, &report->samples[known->sampling]);
    }
}

static void read_rule(struct report *report, struct bytes rule)
{
    const struct bytes title = protobuf_find(rule, RULE_TITLE).bytes;
    bool damaged = !is_whole(rule);
    struct protobuf cursor = protobuf_open(protobuf_find(rule, RULE_BODY).bytes);
    for (struct protobuf_field item; protobuf_next(&cursor, &item);) {
        if (item.number != BODY_ITEM) {
            continue;
        }
        const struct bytes message = protobuf_find(item.bytes, ITEM_MESSAGE).bytes;
        const struct bytes speedup = protobuf_find(item.bytes, ITEM_SPEEDUP).bytes;
        const struct protobuf_field percent = protobuf_find(speedup, SPEEDUP_PERCENT);
        if (!is_whole(item.bytes) || !is_whole(message) || !is_whole(speedup)) {
            damaged = true;
        } else if (protobuf_find(message, MESSAGE_KIND).value != KIND_CRASHED) {
            ncu_profile_add_advice(report->profile,
                                   &(struct ncu_advice){title, protobuf_find(message, MESSAGE_TEXT).bytes,
                                                        percent.number ? protobuf_real(&percent) : (double)NAN,
                                                        protobuf_find(speedup, SPEEDUP_KIND).value == SPEEDUP_OF_UNIT});
        }
    }
    if (damaged || cursor.damaged) {
        warn_of_section(report, "some rules");
    }
}

static void set_text(struct report *report, struct bytes key, struct bytes text)
{
    ncu_profile_set_text(report->profile, ncu_profile_metric(report->profile, key), text);
}

/* The sources are most of a file, so they are first looked at when a launch has samples. */
static struct ncu_sources *sources_of(struct report *report)
{
    if (report->sources) {
        return report->sources;
    }
    report->sources = ncu_sources_create(report->reading);
    for (size_t index = 0; index < report->blocks.count; index++) {
        const struct block *block = &report->blocks.items[index];
        int64_t offset = block->payload;
        int64_t start = offset;
        for (uint64_t i = 0; i < block->source_count && take_frame(report, &offset, block->end, NULL); i++) {
            start += (int64_t)sizeof(uint32_t);
            ncu_sources_add(report->sources, start, (size_t)(offset - start));
            start = offset;
        }
    }
    return report->sources;
}

static void set_samples(struct report *report, uint64_t reference)
{
    ncu_samples *all = &report->samples[SAMPLES_OF_ALL];
    ncu_samples *samples = all->count > 0 ? all : &report->samples[SAMPLES_OF_A_STALL];
    if (samples->count > 0) {
        report->text.size = 0;
        ncu_samples_write(sources_of(report), reference, samples, &report->text);
        set_text(report, BYTES(ARG_SAMPLES), buffer_bytes(&report->text));
    }
    all->count = report->samples[SAMPLES_OF_A_STALL].count = 0;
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
    struct bytes mangled = BYTES("");
    int64_t stream = 0;
    uint64_t reference = 0;
    struct protobuf cursor = protobuf_open(result);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == RESULT_METRIC) {
            read_metric(report, field.bytes);
        } else if (field.number >= RESULT_MANGLED_NAME && field.number <= RESULT_DEMANGLED_NAME) {
            /* The demangled name is empty for a kernel that is not C++. */
            name = field.bytes.size > 0 && field.number > name.number ? field : name;
            mangled = field.number == RESULT_MANGLED_NAME ? field.bytes : mangled;
        } else if (field.number == RESULT_GRID || field.number == RESULT_BLOCK) {
            read_sizes(field.bytes, field.number == RESULT_GRID ? launch.grid : launch.block);
        } else if (field.number == RESULT_SOURCE) {
            reference = protobuf_find(field.bytes, SOURCE_REFERENCE).value;
        } else if (field.number == RESULT_RULE) {
            read_rule(report, field.bytes);
        } else if (field.number == RESULT_STREAM) {
            stream = (int64_t)field.value;
        }
    }
    if (cursor.damaged) {
        warn_of_damage(report);
    }
    if (!bytes_equal(mangled, name.bytes)) {
        set_text(report, BYTES(ARG_MANGLED_NAME), mangled);
    }
    set_samples(report, reference);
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
