#include "base/job.h"
#include "base/limits.h"
#include "formats/chrome/args.h"
#include "formats/chrome/events.h"
#include "formats/export/records.h"
#include "wire/base64.h"

enum { MOST_CARRIED_WARNINGS = 64 };

struct export_reader {
    struct record_reader records;
    struct builder *builder;
    struct buffer module; /* the parts so far */
    uint32_t decoder;
    uint32_t warning_count;
    uint32_t rank_count;
};

static void warn_of_damage(struct export_reader *reader)
{
    builder_warn(reader->builder, WARNING_DAMAGED_EXPORT,
                 "a record refers to one that the file lacks, and is left out");
}

static uint32_t or_none(uint32_t index)
{
    return index == NO_INDEX ? 0 : index;
}

static int64_t size_or_unknown(int64_t bytes)
{
    return bytes < 0 ? UNKNOWN : bytes;
}

union record {
    struct trace_facts facts;
    struct warning warning;
    struct rank rank;
    struct device device;
    struct group group;
    struct track track;
    struct counter counter;
    struct export_module module;
    struct hlo_op op;
    struct detail detail;
    struct total total;
    struct memory_pool pool;
    struct memory_site site;
    struct export_memory memory;
    struct flow flow;
    struct export_wait wait;
};

struct entry {
    int64_t id;
    struct json_value json;
    union record record;
};

/* Returns its index in the builder, or NO_INDEX. */
typedef uint32_t record_adder(struct export_reader *reader, struct entry *entry);

static uint32_t add_facts(struct export_reader *reader, struct entry *entry)
{
    struct trace_facts *facts = builder_facts(reader->builder);
    entry->record.facts.format = facts->format;
    *facts = entry->record.facts;
    builder_mark_as_copy(reader->builder);
    if (facts->timing != TIMING_RECORDED && !facts->no_timeline_reason) {
        facts->no_timeline_reason = "The trace that was exported has no timeline.";
    }
    return NO_INDEX;
}

static uint32_t add_warning(struct export_reader *reader, struct entry *entry)
{
    const struct warning *warning = &entry->record.warning;
    if (warning->code && warning->message && reader->warning_count++ < MOST_CARRIED_WARNINGS) {
        const enum warning_kind kind = warning_kind_of(warning->code);
        builder_warn(reader->builder, kind == WARNING_KIND_COUNT ? WARNING_CHANGED_EXPORT : kind,
                     "before the export: %s", warning->message);
    }
    return NO_INDEX;
}

static uint32_t add_rank(struct export_reader *reader, struct entry *entry)
{
    struct rank *rank = &entry->record.rank;
    rank->number = rank->number < 0 ? UNKNOWN : rank->number;
    rank->clock_error_ns = rank->clock_error_ns < 0 ? UNKNOWN : rank->clock_error_ns;
    rank->clock_shift_ns = rank->clock_shift_ns == UNKNOWN ? 0 : rank->clock_shift_ns;
    rank->part.start = rank->part.start == UNKNOWN ? RANGE_ALL.start : rank->part.start;
    rank->part.end = rank->part.end == UNKNOWN ? RANGE_ALL.end : rank->part.end;
    rank->is_part = !range_is_all(rank->part);
    reader->rank_count++;
    return builder_add_rank(reader->builder, rank);
}

/* False when a record of a job belongs to none of its ranks. Early exports name no rank, and hold one. */
static bool use_rank(struct export_reader *reader, uint32_t rank)
{
    if (rank == NO_INDEX && reader->rank_count > 1) {
        warn_of_damage(reader);
        return false;
    }
    builder_use_rank(reader->builder, or_none(rank));
    return true;
}

static uint32_t add_device(struct export_reader *reader, struct entry *entry)
{
    const struct device *record = &entry->record.device;
    if (!use_rank(reader, record->rank)) {
        return NO_INDEX;
    }
    const uint32_t device = builder_device(reader->builder, record->kind, max_i64(record->number, 0));
    builder_name_device(reader->builder, device, record->name);
    *builder_device_properties(reader->builder, device) = record->properties;
    return device;
}

static uint32_t add_group(struct export_reader *reader, struct entry *entry)
{
    const struct group *record = &entry->record.group;
    if (!use_rank(reader, record->rank)) {
        return NO_INDEX;
    }
    const uint32_t group = record->device == NO_INDEX ? builder_process_group(reader->builder, (uint64_t)entry->id)
                                                      : builder_device_group(reader->builder, record->device);
    builder_name_group(reader->builder, group, record->name, entry->id);
    return group;
}

static uint32_t add_track(struct export_reader *reader, struct entry *entry)
{
    const struct track *record = &entry->record.track;
    if (record->group == NO_INDEX) {
        return NO_INDEX;
    }
    const uint32_t track = builder_track(reader->builder, record->group, (uint64_t)entry->id);
    builder_name_track(reader->builder, track, record->name);
    builder_order_track(reader->builder, track, record->order);
    return track;
}

static uint32_t add_counter(struct export_reader *reader, struct entry *entry)
{
    const struct counter *record = &entry->record.counter;
    return record->group == NO_INDEX ? NO_INDEX
                                     : builder_counter(reader->builder, record->group, record->name, record->unit);
}

static uint32_t add_module(struct export_reader *reader, struct entry *entry)
{
    const struct export_module *module = &entry->record.module;
    base64_decode(&reader->module, json_text(json_find(entry->json, "proto"), &reader->records.text));
    if (module->continues) {
        return NO_INDEX;
    }
    const uint32_t index =
        builder_add_module(reader->builder, module->name, module->program, buffer_bytes(&reader->module));
    reader->module.size = 0;
    return index;
}

static uint32_t add_op(struct export_reader *reader, struct entry *entry)
{
    const uint32_t op = builder_hlo_op(reader->builder, entry->record.op.program, entry->record.op.name);
    *builder_edit_hlo_op(reader->builder, op) = entry->record.op;
    return op;
}

static uint32_t add_detail(struct export_reader *reader, struct entry *entry)
{
    return builder_detail(reader->builder, &entry->record.detail);
}

static uint32_t add_total(struct export_reader *reader, struct entry *entry)
{
    entry->record.total.detail = or_none(entry->record.total.detail);
    builder_add_total(reader->builder, &entry->record.total);
    return NO_INDEX;
}

static uint32_t add_pool(struct export_reader *reader, struct entry *entry)
{
    const struct memory_pool *record = &entry->record.pool;
    if (!use_rank(reader, record->rank)) {
        return NO_INDEX;
    }
    const uint32_t pool = builder_pool(reader->builder, record->facts.name);
    *builder_pool_facts(reader->builder, pool) = record->facts;
    return pool;
}

static uint32_t add_site(struct export_reader *reader, struct entry *entry)
{
    return builder_memory_site(reader->builder, &entry->record.site);
}

static uint32_t add_block(struct export_reader *reader, struct entry *entry)
{
    struct export_memory *memory = &entry->record.memory;
    memory->block.site = or_none(memory->block.site);
    if (memory->pool == NO_INDEX || memory->block.bytes < 0) {
        warn_of_damage(reader);
    } else {
        builder_add_initial_block(reader->builder, memory->pool, &memory->block);
    }
    return NO_INDEX;
}

static uint32_t add_segment(struct export_reader *reader, struct entry *entry)
{
    const struct export_memory *memory = &entry->record.memory;
    if (memory->pool == NO_INDEX || memory->segment.bytes < 0 || memory->segment.in_use_bytes < 0) {
        warn_of_damage(reader);
    } else {
        builder_add_segment(reader->builder, memory->pool, &memory->segment);
    }
    return NO_INDEX;
}

static uint32_t add_memory_event(struct export_reader *reader, struct entry *entry)
{
    struct export_memory *memory = &entry->record.memory;
    memory->event.site = or_none(memory->event.site);
    memory->event.bytes = size_or_unknown(memory->event.bytes);
    memory->event.state = memory->has_state ? &memory->state : NULL;
    if (memory->pool == NO_INDEX || memory->event.time == UNKNOWN) {
        warn_of_damage(reader);
    } else {
        builder_add_memory_event(reader->builder, memory->pool, &memory->event);
    }
    return NO_INDEX;
}

static uint32_t add_flow(struct export_reader *reader, struct entry *entry)
{
    const struct flow *flow = &entry->record.flow;
    if (flow->from != NO_INDEX && flow->to != NO_INDEX) {
        builder_add_flow(reader->builder, (struct flow_end){.slice = flow->from}, (struct flow_end){.slice = flow->to});
    }
    return NO_INDEX;
}

static uint32_t add_wait(struct export_reader *reader, struct entry *entry)
{
    const struct export_wait *wait = &entry->record.wait;
    builder_add_wait(reader->builder,
                     &(struct wait_input){(uint64_t)wait->call, (uint64_t)wait->record, wait->record != UNKNOWN,
                                          wait->stream, wait->awaited_stream});
    return NO_INDEX;
}

static void remember(struct export_reader *reader, enum record_type type, int64_t id, uint32_t index)
{
    if (id != UNKNOWN && index != NO_INDEX) {
        map_put(&reader->records.indexes[type], (uint64_t)id, index);
    }
}

static void read_records(struct export_reader *reader, enum record_type type, struct json *json)
{
    static record_adder *const adders[RECORD_TYPE_COUNT] = {
        [RECORD_FACTS] = add_facts,   [RECORD_WARNING] = add_warning, [RECORD_DEVICE] = add_device,
        [RECORD_GROUP] = add_group,   [RECORD_TRACK] = add_track,     [RECORD_COUNTER] = add_counter,
        [RECORD_MODULE] = add_module, [RECORD_OP] = add_op,           [RECORD_DETAIL] = add_detail,
        [RECORD_TOTAL] = add_total,   [RECORD_POOL] = add_pool,       [RECORD_SITE] = add_site,
        [RECORD_BLOCK] = add_block,   [RECORD_SEGMENT] = add_segment, [RECORD_MEMORY_EVENT] = add_memory_event,
        [RECORD_FLOW] = add_flow,     [RECORD_RANK] = add_rank,       [RECORD_WAIT] = add_wait,
    };
    for (size_t count = 0; json_next_item(json); count++) {
        job_check_every(count);
        struct entry entry;
        memset(&entry, 0, sizeof entry);
        entry.json = json_take(json);
        if (entry.json.type == JSON_OBJECT) {
            entry.id = record_read(&reader->records, type, entry.json, &entry.record);
            remember(reader, type, entry.id, adders[type](reader, &entry));
        }
    }
}

static void read_key(void *context, struct bytes key, struct json *json)
{
    if (bytes_is(key, EXPORT_HEADER_KEY) && json_integer(json_find(json_take(json), "version")) > EXPORT_VERSION) {
        job_fail(ERROR_INPUT, "this was exported by a newer kernav; open it with that one");
    }
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++) {
        if (export_schemas[type].key && bytes_is(key, export_schemas[type].key) && json_enter(json, JSON_ARRAY)) {
            read_records(context, type, json);
            return;
        }
    }
}

static void add_links(struct export_reader *reader, const struct export_slice *record, int64_t id, slice_id slice)
{
    const int64_t sources[LINK_KIND_COUNT] = {[LINK_LAUNCH] = record->launch, [LINK_OWNER] = record->owner};
    const bool may_own = record->input.kind == KIND_FRAMEWORK_OP ||
                         (record->input.flags & SLICE_DERIVED &&
                          builder_get_detail(reader->builder, record->input.detail)->known & DETAIL_BORROWED);
    for (enum link_kind kind = 0; kind < LINK_KIND_COUNT; kind++) {
        if (id != UNKNOWN && (kind != LINK_OWNER || may_own)) {
            builder_link_source(reader->builder, kind, (uint64_t)id, slice);
        }
        if (sources[kind] != UNKNOWN && sources[kind] != id) {
            builder_link_target(reader->builder, kind, (uint64_t)sources[kind], slice);
        }
    }
}

static void add_metrics(struct export_reader *reader, struct json_value metrics, slice_id slice)
{
    struct json_member metric;
    for (struct json_cursor cursor = json_walk(metrics); json_walk_next(&cursor, &metric);) {
        const struct json_value key = {metric.key, JSON_STRING, .escaped = true};
        builder_add_metric(reader->builder, slice,
                           builder_string(reader->builder, json_text(key, &reader->records.text)),
                           json_real(metric.value));
    }
}

static void read_slice(struct export_reader *reader, const struct chrome_event *event, struct json_value json)
{
    struct export_slice record = {0};
    const int64_t id = record_read(&reader->records, RECORD_SLICE, json, &record);
    struct slice_input *input = &record.input;
    input->duration = event->phase == 'X' ? event->duration : 0;
    if (input->track == NO_INDEX || event->time == UNKNOWN || input->duration < 0) {
        warn_of_damage(reader);
        return;
    }
    input->name = builder_string(reader->builder, event->name);
    input->start = event->time;
    /* An unended slice was drawn to the end of the trace, which may be further than a recorded one can last. */
    if (input->flags & SLICE_REPAIRED && input->duration > LIMIT_DURATION_NS) {
        input->duration = UNKNOWN;
    }
    input->detail = or_none(input->detail);
    input->args =
        event->args.type == JSON_OBJECT ? builder_add_args(reader->builder, reader->decoder, event->args.text) : 0;
    const slice_id slice = builder_add_slice(reader->builder, input);
    remember(reader, RECORD_SLICE, id, slice);
    add_links(reader, &record, id, slice);
    if (record.total_ps >= 0 && record.self_ps >= 0) {
        builder_set_op_times(reader->builder, slice, record.total_ps, record.self_ps);
    }
    add_metrics(reader, json_find(json, "metrics"), slice);
}

static void read_sample(struct export_reader *reader, const struct chrome_event *event, struct json_value json)
{
    struct export_sample record;
    record_read(&reader->records, RECORD_SAMPLE, json, &record);
    const double value = json_real(chrome_arg(event, "value"));
    if (record.counter == NO_INDEX || event->time == UNKNOWN || !isfinite(value)) {
        warn_of_damage(reader);
    } else {
        builder_add_sample(reader->builder, record.counter, event->time, value);
    }
}

/* Names, arrows and memory curves that have no record are there for other viewers. */
static void read_event(void *context, const struct chrome_event *event)
{
    struct export_reader *reader = context;
    const struct json_value record = chrome_field(event, EXPORT_EVENT_KEY);
    if (record.type == JSON_OBJECT) {
        (event->phase == 'C' ? read_sample : read_slice)(reader, event, record);
    } else if (!strchr("MCsf", event->phase)) {
        builder_warn(reader->builder, WARNING_FOREIGN_EVENT, "an event that kernav did not export is left out");
    }
}

/* Records refer to earlier ones, so their order matters. */
static void check_order(struct bytes head)
{
    struct json_member first;
    struct json_cursor members = json_walk(json_container(head));
    if (!json_walk_next(&members, &first) || !bytes_is(first.key, EXPORT_HEADER_KEY)) {
        job_fail(ERROR_INPUT, "this is an export of kernav whose keys were reordered; open it as kernav wrote it");
    }
}

static void read_export(const struct reading *reading)
{
    check_order(source_head(reading->source));
    struct export_reader reader = {
        .records = {.builder = reading->builder, .text.arena = reading->scratch},
        .builder = reading->builder,
        .module.arena = reading->scratch,
        .decoder = builder_add_text_decoder(reading->builder, chrome_args_decode),
    };
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++) {
        reader.records.indexes[type].arena = reading->scratch;
    }
    chrome_read_events(reading, &(struct chrome_visitor){read_event, read_key, &reader});
}

static enum format_match detect_export(struct bytes head)
{
    const bool is_marked = bytes_find(head, "\"" EXPORT_HEADER_KEY "\"") != NULL;
    return is_marked && json_find(json_container(head), EXPORT_HEADER_KEY).type == JSON_OBJECT ? MATCH_CERTAIN
                                                                                               : MATCH_NONE;
}

const struct format export_format = {.name = "kernav-export", .detect = detect_export, .read = read_export};
