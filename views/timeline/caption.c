/* The lines under a timeline, which say what the cursor is at. */
#include "views/timeline/draw.h"

#include "analysis/events/wait_display.h"
#include "base/text.h"
#include "measure/event_context.h"
#include "store/index.h"
#include "views/timeline/highlight.h"

enum { MOST_LAUNCHED_SUMMED = 20000, MOST_SHAPE_CELLS = 40, MOST_TEXT_CELLS = 400 };

static struct quantity moment(int64_t time)
{
    return format_integer(time, UNIT_TIME_NS);
}

static void describe_times(const struct panel *panel, struct buffer *line)
{
    const struct trace *trace = panel->trace;
    const slice_id slice = panel->slice;
    const enum slice_kind kind = slice_kind(trace, slice);
    const enum kernel_class kernel_class = slice_class(trace, slice);
    const char *sort = kernel_class != CLASS_OTHER ? kernel_class_name(kernel_class) : slice_kind_name(kind);
    if (!bytes_starts_with(bytes_of(trace_short_name(trace, slice_name(trace, slice))), sort)) {
        buffer_format(line, " · %s", sort);
    }
    buffer_append_text(line, " · ");
    if (kind != KIND_INSTANT) {
        const bool unknown = slice_has_flag(trace, slice, SLICE_NO_DURATION | SLICE_REPAIRED);
        buffer_format(line, "%s ", unknown ? "unknown length" : format_duration(slice_duration(trace, slice)).text);
    }
    if (trace->facts.timing == TIMING_RECORDED) {
        buffer_format(line, "at %s ", moment(slice_start(trace, slice)).text);
    }
    const struct call_facts call = panel->calls ? survey_call(panel->calls, slice) : (struct call_facts){0};
    if (call.number && call.count > 1) {
        buffer_format(line, "· call %s of %s · median %s", format_count((int64_t)call.number).text,
                      format_count((int64_t)call.count).text, format_duration(call.median_ns).text);
    }
}

static void describe_shapes(const struct trace *trace, slice_id op, struct buffer *line)
{
    const struct bytes shapes = strings_bytes(trace->strings, slice_detail(trace, op)->shapes);
    if (shapes.size > 2) {
        buffer_append_text(line, line->size ? " · " : "");
        text_append_fitted(line, (struct bytes){shapes.data + 1, shapes.size - 2}, MOST_SHAPE_CELLS);
    }
}

static void describe_launched(const struct trace *trace, slice_id slice, struct buffer *line)
{
    const struct slice_list launched = slices_launched_by(trace, slice, slice_subtree_end(trace, slice));
    if (launched.count == 1) {
        buffer_format(line, "launched %s, %s", trace_short_name(trace, slice_name(trace, launched.items[0])),
                      format_duration(slice_duration(trace, launched.items[0])).text);
    } else if (launched.count > 1) {
        buffer_format(line, "launched %s on the device", format_count((int64_t)launched.count).text);
        int64_t sum = 0;
        for (size_t i = 0; launched.count <= MOST_LAUNCHED_SUMMED && i < launched.count; i++) {
            sum += slice_is_work(trace, launched.items[i]) ? slice_duration(trace, launched.items[i]) : 0;
        }
        buffer_format(line, "%s%s", sum ? ", " : "", sum ? format_duration(sum).text : "");
    }
}

static void describe_origin(struct arena *scratch, const struct trace *trace, slice_id slice, struct buffer *line)
{
    const slice_id launch = slice_host_launch(trace, slice);
    const slice_id owner = slice_owner(trace, slice);
    const uint32_t op = slice_hlo_op(trace, slice);
    const string_id framework_op = event_context_framework_op(trace, slice);
    slice_id shaped = NO_INDEX;
    if (framework_op) {
        buffer_append_text(line, trace_text(trace, framework_op));
    } else if (slice_kind(trace, slice) == KIND_HLO_OP && op != NO_INDEX && trace->hlo_ops[op].text) {
        text_append_fitted(line, strings_bytes(trace->strings, trace->hlo_ops[op].text), MOST_TEXT_CELLS);
    } else if (owner != NO_INDEX || launch != NO_INDEX) {
        buffer_format(line, "launched by %s%s", slice_is_borrowed(trace, owner) ? "borrowed " : "",
                      trace_short_name(trace, slice_name(trace, owner != NO_INDEX ? owner : launch)));
        shaped = owner != NO_INDEX ? owner : launch;
    } else if (slice_is_work(trace, slice) && trace->tracks[slice_track(trace, slice)].device != NO_INDEX) {
        buffer_append_text(line, "its launch was not recorded");
    } else {
        describe_launched(trace, slice, line);
        shaped = slice;
    }
    const int64_t delay = event_context_launch_delay(trace, slice);
    if (delay != UNKNOWN && slice_kind(trace, slice) != KIND_HLO_OP) {
        buffer_format(line, " · queued %s", format_duration(delay).text);
    }
    const struct bytes scope = framework_op ? BYTES("") : event_context_scope(trace, slice);
    if (scope.size) {
        buffer_format(line, "%sin %s", line->size ? " · " : "", arena_copy(scratch, scope));
    }
    if (shaped != NO_INDEX) {
        describe_shapes(trace, shaped, line);
    }
}

static void describe_busy(const struct panel *panel, uint32_t device, struct time_range range, struct buffer *line)
{
    const struct trace *trace = panel->trace;
    if (device != NO_INDEX && range_length(range) && trace->facts.timing == TIMING_RECORDED) {
        const int64_t busy = coverage_in(&trace->devices[device].busy, range);
        buffer_format(line, " · %s busy for %s, %s", trace->devices[device].label, format_duration(busy).text,
                      format_percent(percent_of(busy, range_length(range))).text);
    }
}

static void describe_row(struct arena *scratch, const struct panel *panel, struct buffer *line)
{
    const struct timeline_row row = panel_row(panel);
    buffer_format(line, "%s · at %s", timeline_row_name(scratch, panel, row), moment(panel->axis.focus).text);
    if (row.kind == ROW_COUNTER) {
        const struct counter *counter = &panel->trace->counters[row.index];
        const uint32_t sample = counter_sample_at(counter, panel->axis.focus);
        buffer_format(line, ": %s · highest %s",
                      format_quantity(sample == NO_INDEX ? (double)NAN : counter->values[sample], counter->unit).text,
                      format_quantity(counter->highest, counter->unit).text);
    } else if (row.kind != ROW_GROUP) {
        buffer_append_text(line, " · nothing in view");
    }
}

static void draw_rule(const struct panel *panel, struct canvas rule, struct arena *scratch)
{
    const struct trace *trace = panel->trace;
    const struct timeline_row row = panel_row(panel);
    canvas_repeat(rule, 0, 0, rule.width, MUTED, U'─');
    struct buffer text = {.arena = scratch};
    const uint32_t device = trace->groups[row.group].device;
    const struct time_range seen =
        device == NO_INDEX ? panel->axis.window : range_intersect(panel->axis.window, trace->devices[device].span);
    if (trace->facts.timing != TIMING_RECORDED) {
        buffer_append_text(&text, " made-up axis: the launches are laid end to end ·");
    } else if (device != NO_INDEX && range_length(seen)) {
        buffer_format(
            &text, " %s busy in view ·",
            format_percent(percent_of(coverage_in(&trace->devices[device].busy, seen), range_length(seen))).text);
    }
    if (panel->highlight && highlight_has_holes(panel)) {
        buffer_append_text(&text, " not all of this was replayed ·");
    }
    if (panel->layout.hidden_count) {
        buffer_format(&text, " %zu hidden ·", panel->layout.hidden_count);
    }
    buffer_format(&text, " row %zu of %zu ", panel->row + 1, panel->layout.rows.count);
    const int32_t start = canvas_right(rule, rule.width - 1, 0, MUTED, buffer_text(&text));
    canvas_format(canvas_part(rule, 0, 0, start - 1, 1), 1, 0, MUTED, " %s ", timeline_row_name(scratch, panel, row));
}

/* As many of the items, each of which starts with " · ", as fit; and at least the first two. */
static struct bytes whole_items(struct bytes items, int64_t width)
{
    size_t size = items.size;
    for (size_t at = 0, count = 0; at < items.size; at++) {
        if (bytes_starts_with(bytes_after(items, at), " · ")) {
            const bool fits = text_width((struct bytes){items.data, at}) <= width;
            size = count == 2 || (count > 2 && fits) ? at : size;
            count++;
        }
    }
    return text_width(items) <= width ? items : (struct bytes){items.data, size};
}

/* The name gives way before the figures do. */
static void draw_headline(const struct panel *panel, struct canvas line, struct arena *scratch)
{
    struct buffer figures = {.arena = scratch};
    describe_times(panel, &figures);
    const char *name = trace_short_name(panel->trace, slice_name(panel->trace, panel->slice));
    const int64_t least_name_width = min_i64(text_width(bytes_of(name)), line.width / 3);
    const struct bytes shown = whole_items(buffer_bytes(&figures), line.width - 1 - least_name_width);
    const int32_t room = (int32_t)max_i64(line.width - 1 - text_width(shown), line.width / 3);
    const int32_t x = canvas_fitted(line, 1, 0, room, STRONG, name);
    canvas_bytes(line, x, 0, PLAIN, shown);
}

/* The name gives way before the kind of wait does. */
static void draw_wait(const struct panel *panel, struct wait wait, struct canvas line, struct arena *scratch)
{
    struct buffer text = {.arena = scratch};
    wait_append_text(&text, panel->trace, &wait);
    const char *name = trace_short_name(panel->trace, slice_name(panel->trace, wait.slice));
    const struct bytes kind = bytes_after(buffer_bytes(&text), strlen(name));
    const int32_t x = canvas_text(line, 1, 0, MUTED, "waited for ");
    const int32_t room = (int32_t)max_i64(line.width - x - text_width(kind), line.width / 5);
    canvas_bytes(line, canvas_fitted(line, x, 0, room, PLAIN, name), 0,
                 wait.unexplained_ns ? STYLE(INK_NOTICE, 0) : PLAIN, kind);
}

void timeline_draw_caption(const struct panel *panel, struct canvas canvas, struct arena *scratch)
{
    const struct trace *trace = panel->trace;
    draw_rule(panel, canvas_take_top(&canvas, 1), scratch);
    if (panel->spotlight.caption && !panel->measuring) {
        canvas_wrapped(canvas_part(canvas, 1, 0, canvas.width - 1, canvas.height), PLAIN, panel->spotlight.caption);
        return;
    }
    struct buffer line = {.arena = scratch};
    if (panel->measuring || range_length(panel->spotlight.range)) {
        const struct time_range range = panel->measuring ? panel_measured(panel) : panel->spotlight.range;
        const struct canvas first = canvas_take_top(&canvas, 1);
        const int32_t x = canvas_format(first, 1, 0, STYLE(INK_ACCENT, STYLE_BOLD), "%s%s",
                                        panel->measuring ? "measured " : "", format_duration(range_length(range)).text);
        buffer_format(&line, " from %s to %s", moment(range.start).text, moment(range.end).text);
        describe_busy(panel, trace->groups[panel_row(panel).group].device, range, &line);
        canvas_bytes(first, x, 0, PLAIN, buffer_bytes(&line));
        line.size = 0;
    }
    if (panel->slice == NO_INDEX) {
        describe_row(scratch, panel, &line);
        canvas_bytes(canvas, 1, 0, PLAIN, buffer_bytes(&line));
        return;
    }
    draw_headline(panel, canvas_take_top(&canvas, 1), scratch);
    const struct wait wait = waits_of(panel->waits, panel->slice);
    if (wait.kind == WAIT_NONE || canvas.height > 1) {
        describe_origin(scratch, trace, panel->slice, &line);
        canvas_bytes(canvas_take_top(&canvas, 1), 1, 0, PLAIN, bytes_trim(buffer_bytes(&line)));
    }
    if (wait.kind != WAIT_NONE) {
        draw_wait(panel, wait, canvas_take_top(&canvas, 1), scratch);
    }
    const char *source = event_context_source(trace, panel->slice);
    if (source) {
        canvas_text(canvas, 1, 0, MUTED, source);
    }
}
