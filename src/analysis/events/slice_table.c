#include "analysis/events/slice_table.h"

#include "analysis/detail_cells.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "layers/layers.h"
#include "measure/borrowing.h"
#include "measure/durations.h"
#include "measure/event_context.h"
#include "measure/waits.h"

enum { HISTOGRAM_BINS = 32, FEWEST_CALLS_TO_CHART = 4 };

enum slice_field {
    FIELD_START,
    FIELD_DURATION,
    FIELD_SHORT_NAME,
    FIELD_NAME,
    FIELD_KIND,
    FIELD_CLASS,
    FIELD_LAUNCH_DELAY,
    FIELD_OP,
    FIELD_SHAPES,
    FIELD_STEP,
    FIELD_RANK,
    FIELD_PLACE,
    FIELD_TRACK,
    FIELD_GRID,
    FIELD_BLOCK,
    FIELD_BYTES,
    FIELD_WAITED_FOR,
    FIELD_WAITED_FOR_START,
    FIELD_WAIT_KIND,
    FIELD_WAIT_RECORDED,
    FIELD_OP_SOURCE,
    FIELD_LAYER,
    FIELD_PART,
};

bool slice_has_class(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return kind_is_gpu_work(kind) || kind == KIND_HLO_OP || kind == KIND_FRAMEWORK_OP;
}

static struct cell shapes_cell(const struct trace *trace, slice_id slice)
{
    const string_id own = slice_detail(trace, slice)->shapes;
    const slice_id owner = own ? NO_INDEX : slice_owner(trace, slice);
    return cell_text(trace_known_text(trace, owner == NO_INDEX ? own : slice_detail(trace, owner)->shapes));
}

static struct cell place_cell(const struct trace *trace, const struct track *track)
{
    return cell_text(track->device != NO_INDEX ? trace->devices[track->device].label
                                               : trace_known_text(trace, trace->groups[track->group].name));
}

/* slice_table_create has asked for the waits, so in its tables this neither allocates nor fails. */
static struct cell wait_cell(const struct trace *trace, slice_id slice, enum slice_field field)
{
    const struct wait wait = waits_of(measure_waits(trace), slice);
    return wait.kind == WAIT_NONE            ? cell_unknown()
           : field == FIELD_WAITED_FOR       ? cell_text(trace_text(trace, slice_name(trace, wait.slice)))
           : field == FIELD_WAITED_FOR_START ? cell_integer(slice_start(trace, wait.slice))
           : field == FIELD_WAIT_KIND        ? cell_text(wait_kind_name(wait.kind))
                                             : cell_flag(wait.recorded);
}

static void prefetch_slice(const struct table *table, size_t row)
{
    const struct slice_columns *columns = &((const struct scope *)table->context)->trace->columns;
    const slice_id slice = *TABLE_ROW(table, slice_id, row);
    __builtin_prefetch(&columns->start[slice]);
    __builtin_prefetch(&columns->duration[slice]);
    __builtin_prefetch(&columns->name[slice]);
    __builtin_prefetch(&columns->kind[slice]);
    __builtin_prefetch(&columns->flags[slice]);
}

static struct cell slice_value(const struct table *table, const struct column *column, size_t row)
{
    const struct scope *scope = table->context;
    const struct trace *trace = scope->trace;
    const slice_id slice = *TABLE_ROW(table, slice_id, row);
    switch ((enum slice_field)column->argument) {
    case FIELD_START:
        return cell_integer(trace->facts.timing == TIMING_RECORDED ? slice_start(trace, slice) : UNKNOWN);
    case FIELD_DURATION:
        return cell_integer(slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_NO_DURATION)
                                ? UNKNOWN
                                : scope_timed_duration(scope, slice));
    case FIELD_SHORT_NAME:
        return cell_text(slice_short_name(trace, slice));
    case FIELD_NAME:
        return cell_text(trace_text(trace, slice_name(trace, slice)));
    case FIELD_KIND:
        return cell_text(slice_kind_name(slice_kind(trace, slice)));
    case FIELD_CLASS:
        return cell_text(slice_has_class(trace, slice) ? kernel_class_name(slice_class(trace, slice)) : NULL);
    case FIELD_LAUNCH_DELAY:
        return cell_integer(event_context_launch_delay(trace, slice));
    case FIELD_OP:
        return cell_text(slice_is_work(trace, slice) && slice_kind(trace, slice) != KIND_HLO_OP
                             ? trace_known_text(trace, slice_op_name(trace, slice))
                             : NULL);
    case FIELD_SHAPES:
        return shapes_cell(trace, slice);
    case FIELD_STEP: {
        const uint32_t step = slice_step(trace, slice);
        return cell_integer(step == NO_INDEX ? UNKNOWN : trace->steps[step].number);
    }
    case FIELD_RANK:
        return cell_integer(trace->rank_count > 1 ? trace->ranks[slice_rank(trace, slice)].number : UNKNOWN);
    case FIELD_PLACE:
        return place_cell(trace, &trace->tracks[slice_track(trace, slice)]);
    case FIELD_TRACK:
        return cell_text(trace_known_text(trace, trace->tracks[slice_track(trace, slice)].name));
    case FIELD_GRID:
        return detail_launch_cell(slice_detail(trace, slice), DETAIL_GRID);
    case FIELD_BLOCK:
        return detail_launch_cell(slice_detail(trace, slice), DETAIL_BLOCK);
    case FIELD_BYTES: {
        const struct detail *detail = slice_detail(trace, slice);
        return cell_integer(detail->known & DETAIL_BYTES ? detail->bytes : UNKNOWN);
    }
    case FIELD_WAITED_FOR:
    case FIELD_WAITED_FOR_START:
    case FIELD_WAIT_KIND:
    case FIELD_WAIT_RECORDED:
        return wait_cell(trace, slice, (enum slice_field)column->argument);
    case FIELD_OP_SOURCE:
        return cell_text(event_context_op_source(trace, slice));
    case FIELD_LAYER: {
        const struct model_place place = model_place_of(model_map_of(trace), slice);
        return cell_integer(place.layer == NO_LAYER ? UNKNOWN : place.layer);
    }
    case FIELD_PART: {
        const struct model_place place = model_place_of(model_map_of(trace), slice);
        return cell_text(place.known ? model_part_name((enum model_part)place.part) : NULL);
    }
    }
    return cell_unknown();
}

#define FIELD(field) .value = slice_value, .argument = (field)

static const struct column event_columns[] = {
    {.id = "start", .title = "Start", .unit = UNIT_TIME_NS, FIELD(FIELD_START), .help = "When it began"},
    {.id = "duration", .title = "Time", .unit = UNIT_NS, FIELD(FIELD_DURATION), .help = "Its time inside the range"},
    {.id = "short_name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     FIELD(FIELD_SHORT_NAME),
     .help = "Its name, shortened by meaning"},
    {.id = "name",
     .title = "Whole name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     FIELD(FIELD_NAME),
     .help = "Its name as the file spells it"},
    {.id = "kind",
     .title = "Kind",
     .flags = COLUMN_CATEGORY,
     .priority = 1,
     FIELD(FIELD_KIND),
     .help = "Kernel, copy, framework op, runtime call and so on"},
    {.id = "class", .title = "Class", .priority = 6, FIELD(FIELD_CLASS), .help = "The kind of work that it does"},
    {.id = "launch_delay",
     .title = "Delay",
     .unit = UNIT_NS,
     .priority = 2,
     FIELD(FIELD_LAUNCH_DELAY),
     .help = "From the end of its launch call to its start"},
    {.id = "step",
     .title = "Step",
     .unit = UNIT_ID,
     .priority = 3,
     FIELD(FIELD_STEP),
     .help = "The step that launched it"},
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .priority = 2,
     FIELD(FIELD_RANK),
     .help = "Its rank, in a job of several"},
    {.id = "where", .title = "Where", .priority = 6, FIELD(FIELD_PLACE), .help = "Its device or process"},
    {.id = "track", .title = "Track", .priority = 4, FIELD(FIELD_TRACK), .help = "Its stream or thread"},
    {.id = "op",
     .title = "Op",
     .flags = COLUMN_FLEXIBLE,
     .priority = 3,
     FIELD(FIELD_OP),
     .help = "The op that launched it"},
    {.id = "shapes",
     .title = "Shapes",
     .flags = COLUMN_FLEXIBLE,
     .priority = 5,
     FIELD(FIELD_SHAPES),
     .help = "The input shapes of the op"},
    {.id = "grid", .title = "Grid", .priority = 7, FIELD(FIELD_GRID), .help = "Blocks in x, y and z"},
    {.id = "block", .title = "Block", .priority = 8, FIELD(FIELD_BLOCK), .help = "Threads of a block in x, y and z"},
    {.id = "size",
     .title = "Size",
     .unit = UNIT_BYTES,
     .priority = 5,
     FIELD(FIELD_BYTES),
     .help = "Bytes copied, filled, sent or accessed"},
    {.id = "waited_for",
     .title = "Waited for",
     .flags = COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     FIELD(FIELD_WAITED_FOR),
     .help = "The event that let this work start, or this blocked host call return"},
    {.id = "waited_for_start",
     .title = "Its start",
     .unit = UNIT_TIME_NS,
     .flags = COLUMN_HIDDEN,
     FIELD(FIELD_WAITED_FOR_START),
     .help = "When that event began"},
    {.id = "wait_kind",
     .title = "Wait",
     .priority = 6,
     FIELD(FIELD_WAIT_KIND),
     .help = "launch, stream, event, sync, collective or queue"},
    {.id = "wait_recorded",
     .title = "Recorded",
     .flags = COLUMN_HIDDEN,
     FIELD(FIELD_WAIT_RECORDED),
     .help = "Whether the file states that wait; else it is inferred"},
    {.id = "op_source",
     .title = "Op source",
     .priority = 4,
     FIELD(FIELD_OP_SOURCE),
     .help = "Whether its op was recorded, or borrowed by a graph replay"},
    {.id = "layer",
     .title = "Layer",
     .unit = UNIT_ID,
     .priority = 5,
     FIELD(FIELD_LAYER),
     .help = "The layer of the model that it ran for, from 0"},
    {.id = "part", .title = "Part", .priority = 6, FIELD(FIELD_PART), .help = "The part of the model that it ran for"},
};

const struct column_set event_column_set = {"events", event_columns, COUNT_OF(event_columns)};

static struct row_look slice_look(const struct table *table, size_t row)
{
    const struct trace *trace = ((const struct scope *)table->context)->trace;
    const slice_id slice = *TABLE_ROW(table, slice_id, row);
    return (struct row_look){
        .has_class = slice_has_class(trace, slice),
        .kernel_class = slice_class(trace, slice),
        .tone = slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED) ? TONE_MUTED : TONE_PLAIN,
    };
}

static struct place slice_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return place_of_slice(((const struct scope *)table->context)->trace, *TABLE_ROW(table, slice_id, row));
}

static void describe_slice(const struct table *table, size_t row, struct buffer *lines)
{
    const struct trace *trace = ((const struct scope *)table->context)->trace;
    const slice_id slice = *TABLE_ROW(table, slice_id, row);
    const slice_id owner = slice_owner(trace, slice);
    const string_id op = slice_is_work(trace, slice) ? slice_op_name(trace, slice) : 0;
    const struct bytes scope = event_context_scope(trace, slice);
    const char *source = event_context_source(trace, slice);
    if (op && op != slice_name(trace, slice)) {
        buffer_format(lines, "launched by %s%s ", slice_is_borrowed(trace, owner) ? "borrowed " : "",
                      trace_text(trace, op));
    } else if (slice_kind(trace, slice) == KIND_KERNEL && slice_launch(trace, slice) == NO_INDEX) {
        buffer_append_text(lines, "its launch is not in the recording ");
    } else {
        buffer_format(lines, "%s ", slice_short_name(trace, slice));
    }
    detail_append_shapes(lines, trace, slice_detail(trace, owner == NO_INDEX ? slice : owner));
    if (scope.size > 0) {
        buffer_append_text(lines, lines->data[lines->size - 1] == ' ' ? "in " : " in ");
        buffer_append(lines, scope);
    }
    if (source) {
        buffer_format(lines, "\nat %s", source);
    }
}

static struct report *open_slice(const struct table *table, size_t row, struct arena *arena)
{
    return slice_report(arena, table->context, *TABLE_ROW(table, slice_id, row));
}

static struct row_events slice_events(const struct table *table, size_t row, struct arena *arena)
{
    (void)arena;
    const struct scope *scope = table->context;
    const slice_id *slice = TABLE_ROW(table, slice_id, row);
    return (struct row_events){scope, slice_short_name(scope->trace, *slice), {slice, 1}};
}

/* Which of the fields that are cheap to read differ among the slices, as bits. */
static uint32_t varying_fields(const struct trace *trace, struct slice_list slices)
{
    const uint32_t names = 1U << FIELD_SHORT_NAME | 1U << FIELD_CLASS;
    const uint32_t all = names | 1U << FIELD_KIND | 1U << FIELD_PLACE | 1U << FIELD_TRACK;
    uint32_t varying = slices.count == 0 ? all : 0;
    for (size_t index = 1; index < slices.count && varying != all; index++) {
        job_check_every(index);
        const slice_id slice = slices.items[index];
        const slice_id first = slices.items[0];
        const uint32_t track = slice_track(trace, slice);
        varying |= slice_name(trace, slice) != slice_name(trace, first) ? names : 0;
        varying |= (uint32_t)(slice_kind(trace, slice) != slice_kind(trace, first)) << FIELD_KIND;
        varying |= (uint32_t)(track != slice_track(trace, first)) << FIELD_TRACK;
        varying |= (uint32_t)(trace->tracks[track].group != trace->tracks[slice_track(trace, first)].group)
                   << FIELD_PLACE;
    }
    return varying | ~all;
}

struct table slice_table_unmeasured(const struct scope *scope, struct slice_list slices)
{
    return (struct table){
        .id = "rows",
        .columns = event_columns,
        .column_count = COUNT_OF(event_columns),
        .rows = slices.items,
        .row_size = sizeof(slice_id),
        .row_count = slices.count,
        .context = scope,
        .sorted_by = "start",
        .names_filtered = true,
        .look = slice_look,
        .place = slice_place,
        .describe = describe_slice,
        .open = open_slice,
        .events = slice_events,
        .prefetch = prefetch_slice,
    };
}

struct table slice_table_create(struct arena *arena, const struct scope *scope, struct slice_list slices, bool brief)
{
    struct column *columns = reporting_copy_columns(arena, &event_column_set, 0);
    measure_waits(scope->trace);
    uint32_t varying = brief ? varying_fields(scope->trace, slices) : UINT32_MAX;
    /* This also works the layers out, which a cell may not do. */
    varying &=
        model_map_of(scope->trace)->source == LAYERS_UNKNOWN ? ~(1U << FIELD_LAYER | 1U << FIELD_PART) : UINT32_MAX;
    varying &= measure_borrowing(scope->trace)->borrowed_count ? UINT32_MAX : ~(1U << FIELD_OP_SOURCE);
    for (size_t index = 0; index < COUNT_OF(event_columns); index++) {
        columns[index].flags |= varying >> columns[index].argument & 1 ? 0 : COLUMN_HIDDEN;
    }
    struct table table = slice_table_unmeasured(scope, slices);
    table.columns = columns;
    return table;
}

static void add_histogram(struct report *report, const struct scope *scope, struct slice_list calls)
{
    const uint32_t untimed = SLICE_REPAIRED | SLICE_NO_DURATION;
    int64_t shortest = INT64_MAX;
    int64_t longest = 0;
    for (size_t index = 0; index < calls.count; index++) {
        job_check_every(index);
        if (!slice_has_flag(scope->trace, calls.items[index], untimed)) {
            shortest = min_i64(shortest, scope_timed_duration(scope, calls.items[index]));
            longest = max_i64(longest, scope_timed_duration(scope, calls.items[index]));
        }
    }
    if (calls.count < FEWEST_CALLS_TO_CHART || longest <= shortest) {
        return;
    }
    const int64_t width = (longest - shortest) / HISTOGRAM_BINS + 1;
    const size_t bin_count = (size_t)((longest - shortest) / width) + 1;
    struct chart_point *bins = ARENA_ARRAY(report->arena, struct chart_point, bin_count);
    /* Three digits would give all the bins of a narrow spread one label. */
    const bool narrow = longest - shortest < shortest / 10;
    for (size_t bin = 0; bin < bin_count; bin++) {
        const int64_t offset = (int64_t)bin * width;
        bins[bin] = (struct chart_point){
            .x = (double)(shortest + offset),
            .label = narrow && bin ? arena_format(report->arena, "+%s", format_duration(offset).text) : NULL,
            .paint = PAINT_CLASS,
            .kernel_class = slice_class(scope->trace, calls.items[0])};
    }
    for (size_t index = 0; index < calls.count; index++) {
        job_check_every(index);
        if (!slice_has_flag(scope->trace, calls.items[index], untimed)) {
            bins[(scope_timed_duration(scope, calls.items[index]) - shortest) / width].y++;
        }
    }
    report_add_chart(
        report, &(struct chart){.id = "histogram",
                                .title = "Calls by duration",
                                .caption = arena_format(report->arena, narrow ? "%s, and up to %s more" : "%s to %s",
                                                        format_duration(shortest).text,
                                                        format_duration(narrow ? longest - shortest : longest).text),
                                .kind = CHART_COLUMNS,
                                .x_unit = UNIT_NS,
                                .y_unit = UNIT_COUNT,
                                .series = reporting_series(report->arena, bins, bin_count),
                                .series_count = 1});
}

void slice_table_add_calls(struct report *report, const struct scope *scope, struct slice_list calls)
{
    add_histogram(report, scope, calls);
    struct table table = slice_table_create(report->arena, scope, calls, true);
    table.title = "Calls";
    table.empty_reason = "The file has only totals, and no single calls.";
    report_add_table(report, &table);
}
