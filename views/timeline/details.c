#include "views/timeline/details.h"

#include "analysis/events/wait_display.h"
#include "base/text.h"
#include "measure/event_context.h"
#include "store/index.h"
#include "views/timeline/draw.h"

#include <inttypes.h>

enum { MOST_TEXT_CELLS = 400 };

struct describer {
    struct arena *arena;
    const struct panel *panel;
    const struct trace *trace;
    slice_id slice;
    struct event_details details;
};

static const char *name_of(const struct trace *trace, slice_id slice)
{
    return slice_short_name(trace, slice);
}

static void add_line(struct describer *describer, struct detail_line line)
{
    describer->details.lines[describer->details.count++] = line;
}

static const char *fitted(const struct describer *describer, struct bytes text)
{
    struct buffer line = {.arena = describer->arena};
    text_append_fitted(&line, text, MOST_TEXT_CELLS);
    return buffer_text(&line);
}

static void describe_times(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const slice_id slice = describer->slice;
    const enum slice_kind kind = slice_kind(trace, slice);
    const enum kernel_class kernel_class = slice_class(trace, slice);
    const char *sort = kernel_class != CLASS_OTHER ? kernel_class_name(kernel_class) : slice_kind_name(kind);
    struct buffer line = {.arena = describer->arena};
    if (!bytes_starts_with(bytes_of(name_of(trace, slice)), sort)) {
        buffer_format(&line, " · %s", sort);
    }
    buffer_append_text(&line, " ·");
    if (kind != KIND_INSTANT) {
        const bool unknown = !slice_is_timed(trace, slice);
        buffer_format(&line, " %s", unknown ? "unknown length" : format_duration(slice_duration(trace, slice)).text);
    }
    if (trace->facts.timing == TIMING_RECORDED) {
        buffer_format(&line, " at %s", format_integer(slice_start(trace, slice), UNIT_TIME_NS).text);
    }
    const struct call_facts call = survey_call(describer->panel->calls, slice);
    if (call.number && call.count > 1) {
        buffer_format(&line, " · call %s of %s · median %s", format_count((int64_t)call.number).text,
                      format_count((int64_t)call.count).text, format_duration(call.median_ns).text);
    }
    describer->details.headline =
        (struct detail_line){NULL, slice_short_name(trace, slice), buffer_text(&line), NO_INDEX};
}

static void describe_op(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const slice_id owner = slice_owner(trace, describer->slice);
    const slice_id parent = slice_parent(trace, describer->slice);
    const string_id framework_op = event_context_framework_op(trace, describer->slice);
    if (framework_op) {
        add_line(describer, (struct detail_line){"op", trace_text(trace, framework_op), NULL, owner, .is_path = true});
    } else if (owner != NO_INDEX) {
        add_line(describer, (struct detail_line){"op", name_of(trace, owner),
                                                 slice_is_borrowed(trace, owner) ? " (borrowed)" : NULL, owner});
    } else if (parent != NO_INDEX && !slice_is_work(trace, describer->slice)) {
        add_line(describer, (struct detail_line){"inside", name_of(trace, parent), NULL, parent});
    }
}

/* The inputs of its op or its own; else its HLO instruction; else the bytes that it moves. */
static void describe_shapes(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const slice_id owner = slice_owner(trace, describer->slice);
    const struct detail *own = slice_detail(trace, describer->slice);
    const struct bytes shapes =
        strings_bytes(trace->strings, (owner == NO_INDEX ? own : slice_detail(trace, owner))->shapes);
    const uint32_t op = detail_hlo_op(own);
    struct detail_line line = {.slice = NO_INDEX, .joins = owner != NO_INDEX};
    if (shapes.size > 2) {
        line.label = "shapes";
        line.name = fitted(describer, (struct bytes){shapes.data + 1, shapes.size - 2});
    } else if (op != NO_INDEX && (trace->hlo_ops[op].text || trace->hlo_ops[op].shape)) {
        const struct hlo_op *hlo = &trace->hlo_ops[op];
        line.label = hlo->text ? "HLO" : "shape";
        line.name = fitted(describer, strings_bytes(trace->strings, hlo->text ? hlo->text : hlo->shape));
    } else if (own->known & DETAIL_BYTES) {
        line.label = "size";
        line.name = arena_format(describer->arena, "%s", format_size(own->bytes).text);
    }
    if (line.label) {
        add_line(describer, line);
    }
}

struct detail_line details_of_wait(struct arena *arena, const struct panel *panel, slice_id slice)
{
    const struct wait wait = waits_of(panel->waits, slice);
    if (wait.kind == WAIT_NONE) {
        return (struct detail_line){.slice = NO_INDEX};
    }
    struct buffer text = {.arena = arena};
    wait_append_text(&text, panel->trace, &wait);
    const char *name = name_of(panel->trace, wait.slice);
    return (struct detail_line){"waited for", name, buffer_text(&text) + strlen(name), wait.slice,
                                .is_notice = wait.unexplained_ns != 0};
}

static void append_dimensions(struct buffer *line, const char *label, const uint32_t sizes[3])
{
    buffer_format(line, " · %s %" PRIu32, label, sizes[0]);
    for (size_t axis = 1; axis < (sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1); axis++) {
        buffer_format(line, "×%" PRIu32, sizes[axis]);
    }
}

static void describe_launched(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const struct slice_list launched =
        slices_launched_by(trace, describer->slice, slice_subtree_end(trace, describer->slice));
    if (launched.count) {
        const slice_id first = launched.items[0];
        const char *rest =
            launched.count == 1
                ? arena_format(describer->arena, " · %s", format_duration(slice_duration(trace, first)).text)
                : arena_format(describer->arena, " and %s more", format_count((int64_t)launched.count - 1).text);
        add_line(describer, (struct detail_line){"launched", name_of(trace, first), rest, first});
    }
}

static void describe_launch(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const slice_id slice = describer->slice;
    const slice_id host_launch = slice_host_launch(trace, slice);
    const slice_id launch = host_launch != NO_INDEX ? host_launch : slice_launch(trace, slice);
    if (launch == NO_INDEX && !kind_is_gpu_work(slice_kind(trace, slice))) {
        describe_launched(describer);
        return;
    }
    struct buffer rest = {.arena = describer->arena};
    const int64_t delay = event_context_launch_delay(trace, slice);
    if (delay != UNKNOWN && slice_kind(trace, slice) != KIND_HLO_OP) {
        buffer_format(&rest, " · queued %s", format_duration(delay).text);
    }
    const struct detail *detail = slice_detail(trace, slice);
    if (detail->known & DETAIL_GRID) {
        append_dimensions(&rest, "grid", detail->grid);
    }
    if (detail->known & DETAIL_BLOCK) {
        append_dimensions(&rest, "block", detail->block);
    }
    add_line(describer, (struct detail_line){"launch", launch == NO_INDEX ? "not recorded" : name_of(trace, launch),
                                             buffer_text(&rest), launch});
}

static bool is_mentioned(const struct describer *describer, struct bytes name)
{
    const struct event_details *details = &describer->details;
    return bytes_equal(name, bytes_of(details->headline.name)) ||
           (details->count && bytes_equal(name, bytes_of(details->lines[0].name)));
}

static void describe_layer(struct describer *describer)
{
    const struct trace *trace = describer->trace;
    const struct model_place place = model_place_of(describer->panel->model, describer->slice);
    const bool is_placed =
        describer->panel->model->source != LAYERS_UNKNOWN && (place.layer != NO_LAYER || place.part != MODEL_OTHER);
    const struct bytes scope =
        event_context_framework_op(trace, describer->slice) ? BYTES("") : event_context_scope(trace, describer->slice);
    if (is_placed) {
        const struct band band = {.layer = place.layer, .last_layer = place.layer, .part = place.part};
        struct buffer text = {.arena = describer->arena};
        buffer_append_text(&text, timeline_band_name(describer->arena, NULL, &band, INT32_MAX));
        if (scope.size) {
            buffer_format(&text, " · in %s", fitted(describer, scope));
        }
        add_line(describer,
                 (struct detail_line){place.layer == NO_LAYER ? "part" : "layer", buffer_text(&text), NULL, NO_INDEX});
    } else if (scope.size && !is_mentioned(describer, scope)) {
        add_line(describer, (struct detail_line){"scope", fitted(describer, scope), NULL, NO_INDEX});
    }
}

static struct detail_line describe_row(struct arena *arena, const struct panel *panel)
{
    const struct timeline_row row = panel_row(panel);
    struct buffer line = {.arena = arena};
    buffer_format(&line, " · at %s", format_integer(panel->axis.focus, UNIT_TIME_NS).text);
    if (row.kind == ROW_COUNTER) {
        const struct counter *counter = &panel->trace->counters[row.index];
        const uint32_t sample = counter_sample_at(counter, panel->axis.focus);
        buffer_format(&line, ": %s · highest %s",
                      format_quantity(sample == NO_INDEX ? (double)NAN : counter->values[sample], counter->unit).text,
                      format_quantity(counter->highest, counter->unit).text);
    } else if (row.kind != ROW_GROUP) {
        buffer_append_text(&line, " · nothing here");
    }
    return (struct detail_line){NULL, timeline_row_name(arena, panel, row), buffer_text(&line), NO_INDEX};
}

struct event_details details_at_cursor(struct arena *arena, const struct panel *panel)
{
    if (panel->slice == NO_INDEX) {
        return (struct event_details){describe_row(arena, panel)};
    }
    struct describer describer = {arena, panel, panel->trace, panel->slice};
    describe_times(&describer);
    describe_op(&describer);
    describe_shapes(&describer);
    const struct detail_line wait = details_of_wait(arena, panel, panel->slice);
    if (wait.slice != NO_INDEX) {
        add_line(&describer, wait);
    }
    describe_launch(&describer);
    describe_layer(&describer);
    const char *source = event_context_source(panel->trace, panel->slice);
    if (source) {
        add_line(&describer, (struct detail_line){"source", source, NULL, NO_INDEX, .is_path = true});
    }
    return describer.details;
}
