/* What surrounds the cells: the whole-trace strip, the ruler, the steps and the names of the rows. */
#include "views/timeline/draw.h"

#include "base/path.h"
#include "base/sort.h"
#include "base/text.h"
#include "store/index.h"
#include "views/timeline/highlight.h"

#include <inttypes.h>

enum {
    NARROW_GUTTER = 14,
    WIDE_GUTTER = 28,
    MARGIN = 11,
    LEAST_WIDTH_FOR_MARGIN = 110,
    LEAST_HEIGHT_FOR_STRIP = 9,
    MOST_STRIP_DEVICES = 16
};

/* One line's three parts. */
struct line {
    struct canvas gutter;
    struct canvas cells;
    struct canvas margin;
};

static struct line split_line(struct canvas line)
{
    const int32_t gutter = (int32_t)min_i64(clamp_i64(line.width / 7, NARROW_GUTTER, WIDE_GUTTER), line.width / 3);
    const int32_t margin = line.width >= LEAST_WIDTH_FOR_MARGIN ? MARGIN : 0;
    return (struct line){canvas_part(line, 0, 0, gutter - 1, 1),
                         canvas_part(line, gutter, 0, line.width - gutter - margin, 1),
                         canvas_part(line, line.width - margin, 0, margin - 1, 1)};
}

const char *timeline_row_name(struct arena *scratch, const struct panel *panel, struct timeline_row row)
{
    const struct trace *trace = panel->trace;
    const struct group *group = &trace->groups[row.group];
    if (row.kind == ROW_COUNTER) {
        const struct counter *counter = &trace->counters[row.index];
        const char *name = trace_text(trace, counter->name);
        const bool is_the_device =
            group->device != NO_INDEX && bytes_ends_with(bytes_of(trace->devices[group->device].label), name);
        return counter->pool == NO_INDEX ? name : is_the_device ? "memory" : arena_format(scratch, "%s memory", name);
    }
    if (row.kind == ROW_BANDS) {
        return layout_band_lane(&panel->layout, row.group)->of_model ? "layers" : "annotations";
    }
    if (row.kind != ROW_GROUP) {
        const struct track *track = &trace->tracks[layout_track_of(&panel->layout, row)];
        return track->name ? trace_text(trace, track->name)
                           : arena_format(scratch, "%s %" PRId64, track->device == NO_INDEX ? "thread" : "stream",
                                          track->order);
    }
    if (group->device != NO_INDEX) {
        return trace->devices[group->device].label;
    }
    const char *name = group->name ? trace_text(trace, group->name) : "host";
    return trace->rank_count > 1 ? arena_format(scratch, "rank %" PRId64 " %s", trace->ranks[group->rank].number, name)
                                 : name;
}

/* How busy the devices are; without any, how many kernels start, against an even spread. */
static double activity_in(const struct panel *panel, struct time_range range)
{
    const struct trace *trace = panel->trace;
    double busy = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < min_size(trace->device_count, MOST_STRIP_DEVICES); i++) {
        busy += (double)coverage_in(&trace->devices[i].busy, range);
        count += trace->devices[i].busy.count > 0;
    }
    if (count == 0 && trace->kernels.count) {
        const size_t first = slice_list_first_from(trace, trace->kernels, range.start);
        const size_t end = slice_list_first_from(trace, trace->kernels, range.end);
        const double even_share =
            (double)trace->kernels.count * (double)range_length(range) / (double)range_length(panel->axis.whole);
        return fmin((double)(end - first) / even_share / 2, 1);
    }
    return count && range_length(range) ? busy / count / (double)range_length(range) : 0;
}

static void draw_strip(const struct panel *panel, struct line line)
{
    struct axis whole = axis_create(panel->axis.whole);
    axis_set_width(&whole, line.cells.width);
    const int32_t first = axis_cell_of(&whole, panel->axis.window.start);
    const int32_t last = axis_cell_of(&whole, panel->axis.window.end - 1);
    canvas_text(line.gutter, 1, 0, MUTED, "whole trace");
    for (int32_t cell = 0; cell < whole.width; cell++) {
        const double activity = activity_in(panel, axis_cell_range(&whole, cell));
        canvas_glyph(line.cells, cell, 0, cell >= first && cell <= last ? ACCENT : MUTED, canvas_level_glyph(activity));
    }
    if (first > 0 || last < whole.width - 1) {
        canvas_glyph(line.cells, (int32_t)max_i64(first - 1, 0), 0, STRONG, U'[');
        canvas_glyph(line.cells, (int32_t)min_i64(last + 1, whole.width - 1), 0, STRONG, U']');
    }
    canvas_right(line.margin, line.margin.width, 0, MUTED, format_duration(range_length(panel->trace->span)).text);
}

static void emphasize_range(const struct axis *axis, struct canvas cells, struct time_range range, uint8_t attributes)
{
    if (range_holds_some(axis->window, range)) {
        const int32_t first = (int32_t)max_i64(axis_cell_of(axis, range.start), 0);
        canvas_emphasize(cells, first, 0, axis_cell_of(axis, max_i64(range.end - 1, range.start)) - first + 1,
                         attributes);
    }
}

static void draw_ruler(const struct panel *panel, struct line line, const struct panel_look *look)
{
    const struct axis *axis = &panel->axis;
    if (look->title) {
        const int32_t x = canvas_format(line.gutter, 0, 0, STYLE(INK_ACCENT, look->active ? STYLE_CURSOR : STYLE_BOLD),
                                        " %s ", look->title);
        canvas_text(line.gutter, x + 1, 0, MUTED,
                    panel->scope->label ? panel->scope->label : path_base_name(panel->trace->path));
    } else {
        canvas_format(line.gutter, 1, 0, MUTED, "%s/cell",
                      format_quantity((double)range_length(axis->window) / axis->width, UNIT_NS).text);
    }
    axis_draw_ruler(axis, line.cells);
    if (panel->measuring || range_length(panel->spotlight.range)) {
        emphasize_range(axis, line.cells, panel->measuring ? panel_measured(panel) : panel->spotlight.range,
                        STYLE_CURSOR);
    }
}

/* The step that runs at the end of a cell, else one so short that it begins and ends in it. */
static uint32_t step_in_cell(const struct trace *trace, uint32_t rank, struct time_range cell, bool on_device)
{
    const uint32_t running = trace_step_running(trace, rank, cell.end - 1, on_device);
    const struct step *steps = trace->steps;
    size_t first = 0;
    BISECT(first, trace->step_count,
           steps[middle].rank < rank ||
               (steps[middle].rank == rank && step_range_on(&steps[middle], on_device).start < cell.start));
    const bool begins = first < trace->step_count && steps[first].rank == rank &&
                        range_holds_some(cell, step_range_on(&steps[first], on_device));
    return running == NO_INDEX && begins ? (uint32_t)first : running;
}

static void draw_steps(const struct panel *panel, struct line line)
{
    const struct trace *trace = panel->trace;
    const struct axis *axis = &panel->axis;
    const struct group *group = &trace->groups[panel_row(panel).group];
    const bool on_device = group->device != NO_INDEX;
    canvas_text(line.gutter, 1, 0, MUTED,
                trace->step_source == STEPS_INFERRED ? "~ steps"
                : on_device                          ? "device steps"
                                                     : "host steps");
    uint32_t previous = NO_INDEX;
    for (int32_t cell = 0, labelled_to = 0; cell < axis->width; cell++) {
        const uint32_t index = step_in_cell(trace, group->rank, axis_cell_range(axis, cell), on_device);
        if (index != NO_INDEX && index != previous) {
            const struct step *step = &trace->steps[index];
            const char *phase = step_phase_name(step->phase);
            const struct time_range range = step_range_on(step, on_device);
            const struct canvas room =
                canvas_part(line.cells, cell, 0, (int32_t)max_i64(axis_cell_of(axis, range.end) - cell, 1), 1);
            canvas_glyph(room, 0, 0, ACCENT, range.start < axis->window.start ? U'‹' : U'├');
            labelled_to = cell + (room.width < 4 ? 1
                                                 : canvas_format(room, 1, 0, ACCENT, "%" PRId64 "%s%s ", step->number,
                                                                 phase && room.width > 12 ? " " : "",
                                                                 phase && room.width > 12 ? phase : ""));
        } else if (index != NO_INDEX && cell >= labelled_to) {
            canvas_glyph(line.cells, cell, 0, MUTED, U'─');
        }
        previous = index;
    }
}

/* "thread 25286 (python)" as "python 25286", and "rank 10 GPU 2" as "r10 GPU 2". */
static const char *abbreviated(struct arena *scratch, const char *name)
{
    if (bytes_starts_with(bytes_of(name), "rank ")) {
        return arena_format(scratch, "r%s", name + strlen("rank "));
    }
    static const char prefix[] = "thread ";
    const char *bracket = strstr(name, " (");
    if (!bytes_starts_with(bytes_of(name), prefix) || !bracket || bracket < name + strlen(prefix) ||
        !bytes_ends_with(bytes_of(name), ")")) {
        return name;
    }
    const char *number = name + strlen(prefix);
    return arena_format(scratch, "%.*s %.*s", (int)strlen(bracket) - 3, bracket + 2, (int)(bracket - number), number);
}

/* Threads often differ only in the last digits of their number, so a cut name keeps those. */
static const char *name_for_gutter(struct arena *scratch, const char *name, int32_t width)
{
    enum { KEPT_DIGITS = 3 };
    const struct bytes whole = bytes_of(text_width(bytes_of(name)) > width ? abbreviated(scratch, name) : name);
    const struct bytes tail = bytes_after(whole, whole.size - min_size(whole.size, KEPT_DIGITS));
    if (text_width(whole) <= width || strspn(tail.data, "0123456789") != KEPT_DIGITS) {
        return whole.data;
    }
    struct buffer cut = {.arena = scratch};
    text_append_fitted(&cut, whole, width - KEPT_DIGITS);
    buffer_append(&cut, tail);
    return buffer_text(&cut);
}

static void draw_name(const struct panel *panel, size_t at, struct canvas gutter, struct arena *scratch,
                      bool first_shown, bool chosen)
{
    const struct trace *trace = panel->trace;
    const struct timeline_row row = panel->layout.rows.items[at];
    const uint8_t state = *layout_state_of(&panel->layout, row);
    const char *name = name_for_gutter(scratch, timeline_row_name(scratch, panel, row), gutter.width - 2);
    if (row.kind == ROW_GROUP) {
        canvas_glyph(gutter, 0, 0, ACCENT, state & PART_FOLDED ? U'▸' : U'▾');
        canvas_text(gutter, 2, 0, STRONG, name);
    } else if (row.kind == ROW_COUNTER || row.kind == ROW_BANDS) {
        canvas_text(gutter, 2, 0, PLAIN, name);
    } else {
        const struct track *track = &trace->tracks[layout_track_of(&panel->layout, row)];
        const bool starts_track = row.index == track->first_lane;
        const bool starts_stack = trace->lanes[row.index].family == LANES_OF_FUNCTIONS &&
                                  (starts_track || at == 0 || panel->layout.rows.items[at - 1].kind != ROW_LANE ||
                                   trace->lanes[panel->layout.rows.items[at - 1].index].family != LANES_OF_FUNCTIONS);
        if (starts_track || starts_stack || first_shown) {
            canvas_text(gutter, 2, 0, starts_track ? PLAIN : MUTED,
                        starts_stack && !starts_track ? "call stack" : name);
        }
        if (row.kind != ROW_LANE) {
            canvas_glyph(gutter, 1, 0, ACCENT, U'▸');
        }
    }
    if (state & PART_PINNED && row.kind != ROW_GROUP) {
        canvas_glyph(gutter, 0, 0, ACCENT, U'│');
    }
    if (chosen) {
        canvas_emphasize(gutter, 0, 0, gutter.width, STYLE_CURSOR);
    }
}

static void draw_margin(const struct panel *panel, struct timeline_row row, struct canvas margin)
{
    const struct trace *trace = panel->trace;
    const uint32_t device = trace->groups[row.group].device;
    if (row.kind == ROW_COUNTER) {
        const struct counter *counter = &trace->counters[row.index];
        const uint32_t sample = counter_sample_at(counter, panel->axis.focus);
        canvas_right(margin, margin.width, 0, MUTED,
                     format_quantity(sample == NO_INDEX ? (double)NAN : counter->values[sample], counter->unit).text);
    } else if (row.kind == ROW_GROUP && device != NO_INDEX && trace->facts.timing == TIMING_RECORDED) {
        const struct time_range range = range_intersect(panel->axis.window, trace->devices[device].span);
        if (range_length(range)) {
            canvas_format(margin, 1, 0, MUTED, "%3.0f%% busy",
                          floor(percent_of(coverage_in(&trace->devices[device].busy, range), range_length(range))));
        }
    }
}

static void draw_row(const struct panel *panel, size_t at, struct line line, struct arena *scratch,
                     const struct panel_look *look, bool first_shown)
{
    const struct timeline_row row = panel->layout.rows.items[at];
    const bool chosen = at == panel->row;
    draw_name(panel, at, line.gutter, scratch, first_shown, chosen && look->active);
    const bool cursor_drawn =
        row.kind == ROW_BANDS
            ? timeline_draw_bands(panel, row, line.cells, scratch, chosen && look->active ? panel_band(panel) : NULL)
            : timeline_draw_cells(panel, row, line.cells, chosen ? panel->slice : NO_INDEX, look->pattern);
    if (panel->highlight) {
        highlight_mark_row(panel, row, line.cells);
    }
    draw_margin(panel, row, line.margin);
    if (chosen && !cursor_drawn && (look->active || panel->slice != NO_INDEX)) {
        /* Reversed shading would look like a gap, so the cursor has a glyph of its own. */
        canvas_glyph(line.cells, axis_cell_of(&panel->axis, panel->axis.focus), 0,
                     STYLE(INK_PLAIN, STYLE_CURSOR | STYLE_BOLD), U'│');
    }
}

/* Pinned rows stay while they take no more than half of the room. */
static size_t scroll_to_cursor(struct panel *panel, size_t height)
{
    const size_t fixed = panel->layout.pinned_count <= height / 2 ? panel->layout.pinned_count : 0;
    const size_t page = height - fixed;
    const size_t count = panel->layout.rows.count - fixed;
    if (panel->row >= fixed) {
        const size_t at = panel->row - fixed;
        const size_t context = page > 4 ? 1 : 0;
        panel->scrolled = min_size(panel->scrolled, at - min_size(at, context));
        panel->scrolled = max_size(panel->scrolled, at + context + 1 - min_size(at + context + 1, page));
    }
    panel->scrolled = min_size(panel->scrolled, count - min_size(count, page));
    panel->page = (int32_t)page;
    return fixed;
}

int32_t timeline_draw_panel(struct panel *panel, struct canvas canvas, struct arena *scratch,
                            const struct panel_look *look)
{
    const int32_t height = canvas.height;
    panel->row = layout_set_window(&panel->layout, panel->axis.window, panel->row);
    if (!look->title && canvas.height >= LEAST_HEIGHT_FOR_STRIP) {
        draw_strip(panel, split_line(canvas_take_top(&canvas, 1)));
    }
    axis_set_width(&panel->axis, split_line(canvas).cells.width);
    if (canvas.height > 1) {
        draw_ruler(panel, split_line(canvas_take_top(&canvas, 1)), look);
    }
    if (panel->trace->step_count && canvas.height >= LEAST_HEIGHT_FOR_STRIP) {
        draw_steps(panel, split_line(canvas_take_top(&canvas, 1)));
    }
    if (panel->highlight && canvas.height > 1) {
        const struct line line = split_line(canvas_take_top(&canvas, 1));
        canvas_text(line.gutter, 1, 0, STRONG, "path");
        highlight_draw_strip(panel, line.cells);
    }
    if (canvas.height == 0) {
        return height;
    }
    const size_t fixed = scroll_to_cursor(panel, (size_t)canvas.height);
    for (size_t y = 0; canvas.height > 0 && y < panel->layout.rows.count; y++) {
        draw_row(panel, y < fixed ? y : y + panel->scrolled, split_line(canvas_take_top(&canvas, 1)), scratch, look,
                 y == fixed);
    }
    return height - canvas.height;
}
