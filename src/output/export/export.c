#include "base/job.h"
#include "output/export/exporter.h"

static void mark_detail(struct exporter *exporter, detail_id id)
{
    const struct trace *trace = exporter->trace;
    const struct detail *detail = &trace->details[id];
    exporter->used[RECORD_DETAIL][id] = true;
    if (detail_hlo_op(detail) != NO_INDEX) {
        const uint32_t module = trace->hlo_ops[detail->hlo_op].module;
        exporter->used[RECORD_OP][detail->hlo_op] = true;
        if (module != NO_INDEX) {
            exporter->used[RECORD_MODULE][module] = true;
        }
    }
}

static void mark_reference(struct exporter *exporter, slice_id slice)
{
    if (slice != NO_INDEX) {
        exporter->marks[slice] |= MARK_REFERRED_TO;
    }
}

static void keep(struct exporter *exporter, slice_id slice)
{
    exporter->marks[slice] |= MARK_KEPT;
    exporter->used[RECORD_TRACK][slice_track(exporter->trace, slice)] = true;
    mark_detail(exporter, slice_detail_id(exporter->trace, slice));
}

/* Returns how many slices and totals are kept. */
static size_t mark_kept(struct exporter *exporter, struct time_range *extent)
{
    const struct trace *trace = exporter->trace;
    size_t count = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (scope_has(exporter->scope, slice) && !slice_is_borrowed(trace, slice)) {
            keep(exporter, slice);
            /* What it borrowed cannot be had from the file again, so it goes along whatever the filter says. */
            for (slice_id around = slice_context(trace, slice);
                 slice_is_borrowed(trace, around) && !exporter_keeps(exporter, around);
                 around = slice_parent(trace, around)) {
                keep(exporter, around);
            }
            mark_reference(exporter, slice_launch(trace, slice));
            mark_reference(exporter, slice_context(trace, slice));
            *extent = count++ ? range_cover(*extent, slice_range(trace, slice)) : slice_range(trace, slice);
        }
    }
    for (size_t flow = 0; flow < trace->flow_count; flow++) {
        mark_reference(exporter, trace->flows[flow].from);
        mark_reference(exporter, trace->flows[flow].to);
    }
    for (size_t wait = 0; wait < trace->wait_count; wait++) {
        mark_reference(exporter, trace->waits[wait].call);
        mark_reference(exporter, trace->waits[wait].record);
    }
    for (uint32_t total = 0; total < trace->total_count; total++) {
        if (scope_has_total(exporter->scope, &trace->totals[total])) {
            mark_detail(exporter, trace->totals[total].detail);
            count++;
        }
    }
    return count;
}

static void plan_export(struct exporter *exporter)
{
    const struct scope *scope = exporter->scope;
    const struct trace *trace = exporter->trace;
    exporter->marks = ARENA_ARRAY(exporter->arena, uint8_t, trace->slice_count);
    exporter->used[RECORD_TRACK] = ARENA_ARRAY(exporter->arena, bool, trace->track_count);
    exporter->used[RECORD_DETAIL] = ARENA_ARRAY(exporter->arena, bool, trace->detail_count);
    exporter->used[RECORD_OP] = ARENA_ARRAY(exporter->arena, bool, trace->hlo_op_count);
    exporter->used[RECORD_MODULE] = ARENA_ARRAY(exporter->arena, bool, trace->module_count);

    struct time_range extent = {0, 0};
    const size_t kept = mark_kept(exporter, &extent);
    const bool is_filtered = scope->name_bits || scope->property_bits;
    exporter->is_whole = !is_filtered && range_is_all(scope->range);
    exporter->window = is_filtered ? range_intersect(scope->range, extent) : scope->range;
    if (!kept && !exporter->is_whole && (is_filtered || trace->slice_count)) {
        job_fail(ERROR_USAGE, "%s: no event passes the filter and the range, so there is nothing to export",
                 trace->path);
    }
    size_t ranks = 0;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        ranks += scope_has_rank(scope, rank);
    }
    exporter->has_several_ranks = ranks > 1;
}

static void write_flows(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    exporter_open_array(exporter, export_schemas[RECORD_FLOW].key);
    for (size_t index = 0; index < trace->flow_count; index++) {
        const struct flow flow = trace->flows[index];
        if (exporter_keeps(exporter, flow.from) && exporter_keeps(exporter, flow.to)) {
            exporter_add_record(exporter, RECORD_FLOW, NO_INDEX, &flow);
        }
    }
    exporter_close_array(exporter);
}

static void write_waits(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    exporter_open_array(exporter, export_schemas[RECORD_WAIT].key);
    for (const struct recorded_wait *wait = trace->waits; wait < trace->waits + trace->wait_count; wait++) {
        if (exporter_keeps(exporter, wait->call) &&
            (wait->record == NO_INDEX || exporter_keeps(exporter, wait->record))) {
            exporter_add_record(exporter, RECORD_WAIT, NO_INDEX,
                                &(struct export_wait){wait->call, wait->record == NO_INDEX ? UNKNOWN : wait->record,
                                                      wait->stream, wait->awaited_stream});
        }
    }
    exporter_close_array(exporter);
}

void output_trace(FILE *stream, struct arena *scratch, const struct scope *scope)
{
    struct arena *arena = arena_create(scratch);
    struct exporter exporter = {
        .arena = arena, .scope = scope, .trace = scope->trace, .sink = {.stream = stream, .text.arena = arena}};
    exporter.out = &exporter.sink.text;
    plan_export(&exporter);

    buffer_format(exporter.out, "{\"%s\":{\"version\":%d,\"source_format\":\"%s\"},\n\"displayTimeUnit\":\"ms\"",
                  EXPORT_HEADER_KEY, exporter.has_several_ranks ? EXPORT_VERSION : EXPORT_VERSION_OF_ONE_RANK,
                  scope->trace->facts.format);
    exporter_write_definitions(&exporter);
    exporter_write_memory(&exporter);
    exporter_write_events(&exporter);
    write_flows(&exporter);
    write_waits(&exporter);
    buffer_append_text(exporter.out, "\n}\n");
    sink_finish(&exporter.sink);
    arena_destroy(arena);
}
