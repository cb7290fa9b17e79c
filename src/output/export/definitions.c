#include "measure/modules.h"
#include "output/export/exporter.h"
#include "wire/base64.h"

enum { MODULE_PART_BYTES = 3 << 20 };

/* Writes the record with this index, unless it is left out. */
typedef void record_writer(struct exporter *exporter, uint32_t index);

static void write_facts(struct exporter *exporter, uint32_t index)
{
    const struct trace *trace = exporter->trace;
    struct trace_facts facts = trace->facts;
    if (facts.clock_base_ns != UNKNOWN) {
        facts.clock_base_ns = saturating_add(facts.clock_base_ns, trace->origin_ns);
    }
    facts.op_device_time_ps = exporter->is_whole ? facts.op_device_time_ps : UNKNOWN;
    for (uint32_t rank = 0; trace->rank_count > 1 && !exporter->has_several_ranks && rank < trace->rank_count; rank++) {
        if (scope_has_rank(exporter->scope, rank)) {
            facts.rank = trace->ranks[rank].number;
            facts.host = trace->ranks[rank].host;
        }
    }
    exporter_add_record(exporter, RECORD_FACTS, index, &facts);
}

static void write_warning(struct exporter *exporter, uint32_t index)
{
    exporter_add_record(exporter, RECORD_WARNING, NO_INDEX, &exporter->trace->warnings[index]);
}

/* What is left of a rank's recording. An edge that cuts nothing off is unknown. */
static struct time_range exported_part(const struct exporter *exporter, const struct rank *rank)
{
    const struct time_range span = exporter->trace->span;
    const struct time_range range = exporter->scope->range;
    const struct time_range cut = {range.start > span.start ? range.start : RANGE_ALL.start,
                                   range.end < span.end ? range.end : RANGE_ALL.end};
    const struct time_range part = range_intersect(cut, rank->part);
    return (struct time_range){part.start > RANGE_ALL.start ? part.start : UNKNOWN,
                               part.end < RANGE_ALL.end ? part.end : UNKNOWN};
}

static void write_rank(struct exporter *exporter, uint32_t index)
{
    const struct trace *trace = exporter->trace;
    struct rank rank = trace->ranks[index];
    rank.number = trace->rank_count > 1 ? rank.number : trace->facts.rank;
    rank.part = exported_part(exporter, &rank);
    if (scope_has_rank(exporter->scope, index)) {
        exporter_add_record(exporter, RECORD_RANK, index, &rank);
    }
}

static void write_device(struct exporter *exporter, uint32_t index)
{
    const struct device *device = &exporter->trace->devices[index];
    if (scope_has_rank(exporter->scope, device->rank)) {
        exporter_add_record(exporter, RECORD_DEVICE, index, device);
    }
}

static void write_group(struct exporter *exporter, uint32_t index)
{
    const struct group *group = &exporter->trace->groups[index];
    if (scope_has_rank(exporter->scope, group->rank)) {
        exporter_add_record(exporter, RECORD_GROUP, index, group);
    }
}

static void write_track(struct exporter *exporter, uint32_t index)
{
    exporter_add_record(exporter, RECORD_TRACK, index, &exporter->trace->tracks[index]);
}

static void write_counter(struct exporter *exporter, uint32_t index)
{
    const struct counter *counter = &exporter->trace->counters[index];
    if (counter->pool == NO_INDEX) {
        exporter_add_record(exporter, RECORD_COUNTER, index, counter);
    }
}

static void write_module(struct exporter *exporter, uint32_t index)
{
    const struct module *module = &exporter->trace->modules[index];
    struct bytes rest = module_proto(exporter->arena, exporter->trace, index);
    do {
        const struct export_module record = {module->name, module->program, rest.size > MODULE_PART_BYTES};
        exporter_start_item(exporter);
        exporter_open_record(exporter, RECORD_MODULE, index, &record);
        buffer_append_text(exporter->out, ",\"proto\":\"");
        base64_encode(exporter->out, (struct bytes){rest.data, min_size(rest.size, MODULE_PART_BYTES)});
        buffer_append_text(exporter->out, "\"}");
        rest = bytes_after(rest, MODULE_PART_BYTES);
    } while (rest.size);
}

static void write_op(struct exporter *exporter, uint32_t index)
{
    exporter_add_record(exporter, RECORD_OP, index, &exporter->trace->hlo_ops[index]);
}

static void write_detail(struct exporter *exporter, uint32_t index)
{
    if (index) {
        exporter_add_record(exporter, RECORD_DETAIL, index, &exporter->trace->details[index]);
    }
}

static void write_total(struct exporter *exporter, uint32_t index)
{
    if (scope_has_total(exporter->scope, &exporter->trace->totals[index])) {
        exporter_add_record(exporter, RECORD_TOTAL, NO_INDEX, &exporter->trace->totals[index]);
    }
}

void exporter_write_definitions(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    const struct {
        enum record_type type;
        uint32_t count;
        record_writer *write;
    } arrays[] = {
        {RECORD_FACTS, 1, write_facts},
        {RECORD_WARNING, trace->warning_count, write_warning},
        {RECORD_RANK, trace->rank_count, write_rank},
        {RECORD_DEVICE, trace->device_count, write_device},
        {RECORD_GROUP, trace->group_count, write_group},
        {RECORD_TRACK, trace->track_count, write_track},
        {RECORD_COUNTER, trace->counter_count, write_counter},
        {RECORD_MODULE, trace->module_count, write_module},
        {RECORD_OP, trace->hlo_op_count, write_op},
        {RECORD_DETAIL, trace->detail_count, write_detail},
        {RECORD_TOTAL, trace->total_count, write_total},
    };
    for (size_t array = 0; array < COUNT_OF(arrays); array++) {
        const bool *used = exporter->is_whole ? NULL : exporter->used[arrays[array].type];
        exporter_open_array(exporter, export_schemas[arrays[array].type].key);
        for (uint32_t index = 0; index < arrays[array].count; index++) {
            if (!used || used[index]) {
                arrays[array].write(exporter, index);
            }
        }
        exporter_close_array(exporter);
    }
}
