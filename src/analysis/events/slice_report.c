/* Everything known about one slice. */
#include "analysis/detail_cells.h"
#include "analysis/events/slice_table.h"
#include "analysis/events/wait_display.h"
#include "analysis/reporting.h"
#include "layers/layers.h"
#include "measure/costs.h"
#include "measure/durations.h"
#include "measure/event_context.h"
#include "store/args.h"

struct fact {
    const char *key;
    const char *value;
    const char *origin;
    slice_id slice; /* that Enter opens, or NO_INDEX */
};

struct facts {
    struct arena *arena;
    const struct scope *scope;
    const char *origin;
    VECTOR(struct fact) rows;
};

#define ROW(member) COLUMN_MEMBER(struct fact, member)

static const struct column fact_columns[] = {
    {.id = "key",
     .title = "Key",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(key),
     .help = "A fact, an argument or a metric"},
    {.id = "value",
     .title = "Value",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(value),
     .help = "Its value; Enter shows it whole, or opens the slice that it names"},
    {.id = "origin",
     .title = "From",
     .flags = COLUMN_CATEGORY | COLUMN_HIDDEN,
     ROW(origin),
     .help = "Worked out by kernav, or recorded as an argument or a metric"},
};

const struct column_set fact_column_set = {"details", fact_columns, COUNT_OF(fact_columns)};

static void add_link(struct facts *facts, const char *key, const char *value, slice_id slice)
{
    if (value && *value) {
        VECTOR_PUSH(facts->arena, &facts->rows, (struct fact){key, value, facts->origin, slice});
    }
}

static void add_text(struct facts *facts, const char *key, const char *value)
{
    add_link(facts, key, value, NO_INDEX);
}

static void add_cell(struct facts *facts, const char *key, struct cell cell, enum unit unit)
{
    if (cell.type != CELL_UNKNOWN) {
        struct buffer text = {.arena = facts->arena};
        cell_append_text(&text, cell, unit, 0);
        add_text(facts, key, buffer_text(&text));
    }
}

static void add_slice(struct facts *facts, const char *key, slice_id slice)
{
    const struct trace *trace = facts->scope->trace;
    if (slice != NO_INDEX) {
        struct buffer text = {.arena = facts->arena};
        buffer_format(&text, "%s ", slice_short_name(trace, slice));
        detail_append_shapes(&text, trace, slice_detail(trace, slice));
        add_link(facts, key, arena_copy(facts->arena, bytes_trim(buffer_bytes(&text))), slice);
    }
}

static void add_wait(struct facts *facts, slice_id slice)
{
    const struct trace *trace = facts->scope->trace;
    const struct wait wait = waits_of(measure_waits(trace), slice);
    struct buffer text = {.arena = facts->arena};
    wait_append_text(&text, trace, &wait);
    add_link(facts, "waited for", buffer_text(&text), wait.slice);
}

static void add_place_in_model(struct facts *facts, slice_id slice)
{
    const struct model_map *map = slice_is_work(facts->scope->trace, slice) ? model_map_of(facts->scope->trace) : NULL;
    if (map && map->source != LAYERS_UNKNOWN) {
        const struct model_place place = model_place_of(map, slice);
        add_cell(facts, "layer", cell_integer(place.layer == NO_LAYER ? UNKNOWN : place.layer), UNIT_ID);
        add_text(facts, "part", model_part_name((enum model_part)place.part));
    }
}

static void add_origins(struct facts *facts, slice_id slice)
{
    enum { MOST_LAUNCHED_LISTED = 8 };
    const struct trace *trace = facts->scope->trace;
    const uint32_t op = slice_hlo_op(trace, slice);
    const slice_id launch = slice_launch(trace, slice);
    add_slice(facts, "op", slice_is_work(trace, slice) ? slice_owner(trace, slice) : NO_INDEX);
    add_text(facts, "fused ops", event_context_fused_ops(facts->arena, trace, slice));
    add_place_in_model(facts, slice);
    add_text(facts, "source", event_context_source(trace, slice));
    add_text(facts, "module", event_context_path(facts->arena, trace, slice, KIND_MODULE));
    add_text(facts, "ranges", event_context_path(facts->arena, trace, slice, KIND_ANNOTATION));
    add_text(facts, "framework op", trace_text(trace, event_context_framework_op(trace, slice)));
    if (op != NO_INDEX) {
        add_text(facts, "HLO op", trace_text(trace, trace->hlo_ops[op].name));
        add_text(facts, "HLO category", trace_text(trace, trace->hlo_ops[op].category));
        add_text(facts, "HLO text", trace_text(trace, trace->hlo_ops[op].text));
    }
    add_slice(facts, launch != NO_INDEX && slice_kind(trace, launch) == KIND_PROGRAM ? "program" : "launch", launch);
    add_wait(facts, slice);
    add_slice(facts, "inside", slice_parent(trace, slice));
    add_slice(facts, "flow", slice_flow_partner(trace, slice));
    const struct slice_list launched = slices_launched_by(trace, slice, slice_subtree_end(trace, slice));
    for (size_t index = 0; launched.count <= MOST_LAUNCHED_LISTED && index < launched.count; index++) {
        add_slice(facts, "launched", launched.items[index]);
    }
}

static void add_launch_parameters(struct facts *facts, const struct detail *detail)
{
    const struct {
        const char *key;
        uint32_t member;
        float percent;
    } shares[] = {{"occupancy", DETAIL_OCCUPANCY, detail->occupancy_percent},
                  {"compute throughput", DETAIL_COMPUTE_PERCENT, detail->compute_percent},
                  {"memory throughput", DETAIL_MEMORY_PERCENT, detail->memory_percent}};
    add_cell(facts, "grid", detail_launch_cell(detail, DETAIL_GRID), UNIT_TEXT);
    add_cell(facts, "block", detail_launch_cell(detail, DETAIL_BLOCK), UNIT_TEXT);
    add_cell(facts, "registers", detail_launch_cell(detail, DETAIL_REGISTERS), UNIT_COUNT);
    add_cell(facts, "shared memory", detail_launch_cell(detail, DETAIL_SHARED_BYTES), UNIT_BYTES);
    for (size_t index = 0; index < COUNT_OF(shares); index++) {
        if (detail->known & shares[index].member) {
            add_cell(facts, shares[index].key, cell_real(shares[index].percent), UNIT_PERCENT);
        }
    }
}

/* A list or object that was written over several lines loses its indentation. */
static const char *copy_value(struct arena *arena, struct bytes value)
{
    char *copy = arena_copy(arena, value);
    if (*copy != '[' && *copy != '{') {
        return copy;
    }
    size_t size = 0;
    for (const char *at = copy; *at;) {
        if (*at == '\n' || *at == '\r') {
            at += strspn(at, " \t\r\n");
        } else {
            copy[size++] = *at++;
        }
    }
    copy[size] = '\0';
    return copy;
}

static void add_argument(void *context, struct bytes key, struct bytes value)
{
    struct facts *facts = context;
    VECTOR_PUSH(facts->arena, &facts->rows,
                (struct fact){arena_copy(facts->arena, key), copy_value(facts->arena, value), facts->origin, NO_INDEX});
}

static void add_metrics(struct facts *facts, slice_id slice)
{
    const struct trace *trace = facts->scope->trace;
    const struct metric_list metrics = slice_metrics(trace, slice);
    for (size_t index = 0; index < metrics.count; index++) {
        const double value = metrics.items[index].value;
        const bool whole = fabs(value) < 1e15 && value == round(value);
        add_cell(facts, trace_text(trace, metrics.items[index].name),
                 whole ? cell_integer((int64_t)value) : cell_real(value), whole ? UNIT_COUNT : UNIT_NUMBER);
    }
}

static void describe_fact(const struct table *table, size_t row, struct buffer *lines)
{
    const struct fact *fact = TABLE_ROW(table, struct fact, row);
    buffer_format(lines, "%s: %s", fact->key, fact->value);
}

static struct report *open_fact(const struct table *table, size_t row, struct arena *arena)
{
    const struct fact *fact = TABLE_ROW(table, struct fact, row);
    if (fact->slice != NO_INDEX) {
        return slice_report(arena, table->context, fact->slice);
    }
    struct report *report = report_create(arena, fact->key);
    report_add_text(report, "value", fact->key, fact->value);
    return report;
}

static int64_t own_duration(const struct trace *trace, slice_id slice)
{
    return scope_timed_duration(&(struct scope){.trace = trace, .range = RANGE_ALL}, slice);
}

static void add_times(struct report *report, const struct trace *trace, slice_id slice)
{
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    const bool timed =
        !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_NO_DURATION) && slice_kind(trace, slice) != KIND_INSTANT;
    const uint32_t step = slice_step(trace, slice);
    const char *group = track->device == NO_INDEX ? trace_text(trace, trace->groups[track->group].name)
                                                  : trace->devices[track->device].label;
    reporting_add(report, "kind", "Kind", UNIT_TEXT, cell_text(slice_kind_name(slice_kind(trace, slice))));
    reporting_add(report, "class", "Class", UNIT_TEXT,
                  cell_text(slice_has_class(trace, slice) ? kernel_class_name(slice_class(trace, slice)) : NULL));
    reporting_add(report, "duration", "Time", UNIT_NS, cell_integer(timed ? own_duration(trace, slice) : UNKNOWN));
    reporting_add(report, "start", "Start", UNIT_TIME_NS,
                  cell_integer(trace->facts.timing == TIMING_RECORDED ? slice_start(trace, slice) : UNKNOWN));
    reporting_add(report, "launch_delay", "Launch delay", UNIT_NS,
                  cell_integer(event_context_launch_delay(trace, slice)));
    reporting_add(report, "step", "Step", UNIT_ID,
                  cell_integer(step == NO_INDEX ? UNKNOWN : trace->steps[step].number));
    reporting_add(report, "rank", "Rank", UNIT_ID,
                  cell_integer(trace->rank_count > 1 ? trace->ranks[track->rank].number : UNKNOWN));
    reporting_add(report, "track", "On", UNIT_TEXT,
                  cell_text(arena_format(report->arena, "%s%s%s", group, *group && track->name ? ", " : "",
                                         trace_text(trace, track->name))));
}

/* A framework op works for as long as what it launched. */
static void add_work(struct report *report, const struct trace *trace, slice_id slice)
{
    const struct slice_list launched = slices_launched_by(trace, slice, slice_subtree_end(trace, slice));
    int64_t launched_ns = 0;
    for (size_t index = 0; index < launched.count; index++) {
        launched_ns += slice_is_work(trace, launched.items[index]) ? slice_duration(trace, launched.items[index]) : 0;
    }
    if (launched_ns > 0) {
        reporting_add(report, "launches", "Launches", UNIT_COUNT, cell_integer((int64_t)launched.count));
        reporting_add(report, "launched", "Device time", UNIT_NS, cell_integer(launched_ns));
    }
    const bool runs_elsewhere = slice_kind(trace, slice) == KIND_FRAMEWORK_OP && trace->basis == BASIS_GPU_KERNELS;
    const struct op_cost cost = cost_of_slice(trace, slice);
    struct cost_sum sum = {0};
    cost_sum_add(&sum, &cost, runs_elsewhere ? launched_ns : own_duration(trace, slice));
    const struct rate_cells rates = rate_cells_of(cost_sum_rates(&sum));
    reporting_add(report, "flop_rate", "FLOP/s", UNIT_GFLOPS_PER_SECOND, rates.flop_rate);
    reporting_add(report, "memory_bandwidth", "Memory BW", UNIT_GIB_PER_SECOND, rates.memory_bandwidth);
}

static void add_transfer(struct report *report, const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    const enum slice_kind kind = slice_kind(trace, slice);
    const double rate = gib_per_second((double)detail->bytes, (double)slice_duration(trace, slice));
    const int64_t group_size = detail->known & DETAIL_GROUP_SIZE ? detail->group_size : UNKNOWN;
    if (detail->collective) {
        reporting_add(report, "collective", "Collective", UNIT_TEXT, cell_text(trace_text(trace, detail->collective)));
        reporting_add(report, "group", "Group", UNIT_TEXT, cell_text(trace_known_text(trace, detail->group)));
        reporting_add(report, "group_size", "Group size", UNIT_COUNT, cell_integer(group_size));
    }
    if (detail->known & DETAIL_BYTES && (detail->collective || kind == KIND_COPY || kind == KIND_FILL)) {
        reporting_add(report, "size", "Size", UNIT_BYTES, cell_integer(detail->bytes));
        if (detail->collective) {
            /* Its time includes any waiting for the other ranks. */
            const double factor = names_collective_bus_factor(trace_text(trace, detail->collective), group_size);
            reporting_add(report, "bus_bandwidth", "Bus bandwidth", UNIT_GIB_PER_SECOND,
                          slice_is_work(trace, slice) ? cell_estimated(cell_real(rate * factor), true)
                                                      : cell_unknown());
        } else {
            reporting_add(report, "bandwidth", "Bandwidth", UNIT_GIB_PER_SECOND, cell_real(rate));
        }
    }
}

struct report *slice_report(struct arena *arena, const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const string_id name = slice_name(trace, slice);
    struct report *report = report_create(arena, trace_short_name(trace, name));
    add_times(report, trace, slice);
    add_work(report, trace, slice);
    add_transfer(report, trace, slice);
    if (slice_has_flag(trace, slice, SLICE_REPAIRED)) {
        report_add_note(report, "Its end was not recorded, so it adds no time.");
    } else if (slice_is_borrowed(trace, slice)) {
        report_add_note(report,
                        "It is borrowed from another recording, and drawn over the kernels that were replayed for it.");
    } else if (slice_is_borrowed(trace, slice_context(trace, slice))) {
        report_add_note(report, "It was replayed from a graph. Its op, shapes and modules are borrowed.");
    } else if (slice_has_flag(trace, slice, SLICE_FROM_GRAPH)) {
        report_add_note(report, "It was replayed from a graph.");
    } else if (slice_kind(trace, slice) == KIND_KERNEL && trace->kind_counts[KIND_RUNTIME_CALL] > 0 &&
               slice_launch(trace, slice) == NO_INDEX) {
        report_add_note(report, "Its launch is not in the recording.");
    }

    struct facts facts = {.arena = arena, .scope = scope, .origin = "kernav"};
    add_text(&facts, "name", trace_demangled_name(trace, name));
    if (strcmp(trace_demangled_name(trace, name), trace_text(trace, name)) != 0) {
        add_text(&facts, "mangled name", trace_text(trace, name));
    }
    add_origins(&facts, slice);
    add_launch_parameters(&facts, slice_detail(trace, slice));
    facts.origin = "argument";
    args_visit(args_reader_create(arena, trace), slice, &(struct args_visitor){add_argument, &facts});
    facts.origin = "metric";
    add_metrics(&facts, slice);
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(fact_columns, facts.rows.items, facts.rows.count),
                                 .context = scope,
                                 .empty_reason = "It has no name and no arguments.",
                                 .names_filtered = true,
                                 PLACE_AT_SLICE(scope->trace, struct fact, slice),
                                 .describe = describe_fact,
                                 .open = open_fact,
                             });
    return report;
}
