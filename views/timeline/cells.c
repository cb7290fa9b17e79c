/* The cells of one row. A slice that fills a cell is a labelled block; narrower ones are shading. */
#include "views/timeline/draw.h"

#include "store/index.h"

/* A run of cells that show one slice. */
struct block {
    slice_id slice;
    int32_t first;
    int32_t end;
};

struct painter {
    const struct panel *panel;
    struct canvas canvas;
    slice_id cursor;
    const struct pattern *pattern;
    struct block block;
    bool cursor_drawn;
};

enum ink timeline_ink_of_slice(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    if (kind == KIND_WAIT || slice_has_flag(trace, slice, SLICE_BOOKKEEPING)) {
        return INK_MUTED;
    }
    if (slice_is_work(trace, slice) || slice_class(trace, slice) != CLASS_OTHER) {
        return ink_of_class(slice_class(trace, slice));
    }
    /* By the name's text, so that a name has one colour in every trace. */
    size_t sum = 0;
    const struct bytes name = strings_bytes(trace->strings, slice_name(trace, slice));
    for (size_t i = 0; i < min_size(name.size, 48); i++) {
        sum += (uint8_t)name.data[i];
    }
    return ink_of_series(sum);
}

/* In a narrow block "linear" says more than "aten::…", and "forward" more than its file. */
static const char *label_of(const struct trace *trace, slice_id slice, int32_t width)
{
    const char *name = slice_short_name(trace, slice);
    const size_t length = strnlen(name, 512);
    const enum slice_kind kind = slice_kind(trace, slice);
    const char *label = name;
    for (size_t i = 0; (kind == KIND_FRAMEWORK_OP || kind == KIND_FUNCTION) && i + 2 < length; i++) {
        const bool too_long = length - (size_t)(label - name) > (size_t)width;
        if (too_long && name[i] == '/') {
            label = name + i + 1;
        } else if (too_long && name[i] == ':' && (name[i + 1] == ':' || name[i + 1] == ' ')) {
            label = name + i + 2;
        }
    }
    return label;
}

void timeline_draw_block(struct canvas canvas, struct style style, bool starts_here, const char *label)
{
    if (!label && style.attributes == STYLE_FILLED) {
        /* The thin gap at the end of the last glyph parts it from its neighbour. */
        canvas_repeat(canvas, 0, 0, canvas.width, STYLE(style.ink, 0), U'█');
        canvas_glyph(canvas, canvas.width - 1, 0, STYLE(style.ink, 0), U'▉');
        return;
    }
    /* A line, not blanks, so that it does not pass for idle time without colour. */
    canvas_repeat(canvas, 0, 0, canvas.width, style, style.attributes & STYLE_FILLED ? U'─' : U'·');
    canvas_glyph(canvas, 0, 0, style, starts_here ? U'▏' : U'‹');
    if (label) {
        canvas_glyph(canvas, canvas_text(canvas, 1, 0, style, label), 0, style, U' ');
    }
}

static void finish_block(struct painter *painter)
{
    const struct block block = painter->block;
    painter->block.slice = NO_INDEX;
    if (block.slice == NO_INDEX) {
        return;
    }
    const struct panel *panel = painter->panel;
    const struct trace *trace = panel->trace;
    const struct canvas canvas = canvas_part(painter->canvas, block.first, 0, block.end - block.first, 1);
    const bool passes = scope_has(panel->scope, block.slice);
    const bool matches = painter->pattern && passes &&
                         pattern_find(painter->pattern, bytes_of(slice_short_name(trace, block.slice)), NULL);
    const uint8_t emphasis = block.slice == painter->cursor ? STYLE_CURSOR | STYLE_BOLD : matches ? STYLE_MATCH : 0;
    const struct style style =
        passes ? STYLE(timeline_ink_of_slice(trace, block.slice), STYLE_FILLED | emphasis) : STYLE(INK_MUTED, emphasis);
    painter->cursor_drawn = painter->cursor_drawn || block.slice == painter->cursor;
    timeline_draw_block(canvas, style, slice_start(trace, block.slice) >= panel->axis.window.start || block.first > 0,
                        canvas.width >= NARROWEST_LABELLED ? label_of(trace, block.slice, canvas.width - 1) : NULL);
    if (slice_has_flag(trace, block.slice, SLICE_REPAIRED)) {
        canvas_glyph(canvas, canvas.width - 1, 0, style, U'?');
    }
}

static void extend_block(struct painter *painter, slice_id slice, int32_t cell)
{
    if (painter->block.slice != slice) {
        finish_block(painter);
        painter->block = (struct block){slice, cell, cell};
    }
    painter->block.end = cell + 1;
}

static void shade_cell(struct painter *painter, int32_t cell, struct slice_list part, struct lane_summary summary,
                       struct time_range range)
{
    const struct panel *panel = painter->panel;
    finish_block(painter);
    slice_id shown = summary.longest;
    if (!scope_has(panel->scope, shown)) {
        shown = range_holds_some(panel->scope->range, range) && panel->passing.bits
                    ? survey_marked_in(panel->passing, part, false)
                    : NO_INDEX;
    }
    const bool matches =
        painter->pattern && panel->matches.bits && survey_marked_in(panel->matches, part, false) != NO_INDEX;
    const struct style style =
        STYLE(shown == NO_INDEX ? INK_MUTED : timeline_ink_of_slice(panel->trace, shown), matches ? STYLE_MATCH : 0);
    uint32_t glyph = canvas_shade_glyph((double)summary.busy_ns / (double)range_length(range));
    if (shown == NO_INDEX || summary.busy_ns == 0) {
        glyph = shown == NO_INDEX ? U'·' : slice_kind(panel->trace, shown) == KIND_INSTANT ? U'◆' : U'▏';
    }
    canvas_glyph(painter->canvas, cell, 0, style, glyph);
}

struct time_range timeline_cell_range(const struct axis *axis, int32_t cell)
{
    const struct time_range range = axis_cell_range(axis, cell);
    return (struct time_range){range.start, max_i64(range.end, range.start + 1)};
}

static void draw_slices(struct painter *painter, struct timeline_row row)
{
    const struct panel *panel = painter->panel;
    const struct trace *trace = panel->trace;
    const double cell_ns = (double)range_length(panel->axis.window) / panel->axis.width;
    struct slice_list rest = lane_slices_in(trace, row.index, panel->axis.window);
    for (int32_t cell = 0; cell < panel->axis.width; cell++) {
        const struct time_range range = timeline_cell_range(&panel->axis, cell);
        const struct slice_list part = lane_part_in(trace, rest, range);
        /* Only a cell's last slice can reach into the next, unless both show the same nanosecond. */
        const slice_id *next = part.items + (part.count > 0 && range_length(range) > 1 ? part.count - 1 : 0);
        rest = (struct slice_list){next, rest.count - (size_t)(next - rest.items)};
        const slice_id folded = row.kind == ROW_LANE ? NO_INDEX : panel_folded_slice(panel, row, range.start);
        if (folded != NO_INDEX) {
            extend_block(painter, folded, cell);
            continue;
        }
        const struct lane_summary summary = lane_part_summarize(trace, part, range);
        if (summary.count == 0) {
            finish_block(painter);
            continue;
        }
        const struct time_range longest = slice_range(trace, summary.longest);
        const bool mostly_busy =
            !slice_is_work(trace, summary.longest) || summary.busy_ns >= range_length(range) - range_length(range) / 3;
        if ((double)range_length(longest) >= CELLS_OF_A_BLOCK * cell_ns && mostly_busy &&
            range_length(range_intersect(longest, range)) >= range_length(range) / 3) {
            extend_block(painter, summary.longest, cell);
        } else {
            shade_cell(painter, cell, part, summary, range);
        }
    }
    finish_block(painter);
}

static void draw_busy(const struct panel *panel, const struct device *device, struct canvas canvas)
{
    for (int32_t cell = 0; cell < panel->axis.width; cell++) {
        const struct time_range range = timeline_cell_range(&panel->axis, cell);
        const double busy = (double)coverage_in(&device->busy, range) / (double)range_length(range);
        canvas_glyph(canvas, cell, 0, range_holds_some(panel->scope->range, range) ? ACCENT : MUTED,
                     canvas_level_glyph(busy));
    }
}

static void draw_counter(const struct panel *panel, const struct counter *counter, struct canvas canvas)
{
    const double floor = fmin(counter->lowest, 0);
    for (int32_t cell = 0; cell < panel->axis.width; cell++) {
        const struct time_range range = timeline_cell_range(&panel->axis, cell);
        const uint32_t sample = counter_highest_in(counter, range);
        if (sample != NO_INDEX) {
            const double level = counter->highest > floor
                                     ? (counter->values[sample] / 2 - floor / 2) / (counter->highest / 2 - floor / 2)
                                     : 0;
            const enum ink ink =
                range_holds_some(panel->scope->range, range) ? ink_of_series(counter->unit) : INK_MUTED;
            canvas_glyph(canvas, cell, 0, STYLE(ink, 0), level > 0 ? canvas_level_glyph(level) : U'_');
        }
    }
}

bool timeline_draw_cells(const struct panel *panel, struct timeline_row row, struct canvas canvas, slice_id cursor,
                         const struct pattern *pattern)
{
    const struct trace *trace = panel->trace;
    const struct group *group = &trace->groups[row.group];
    struct painter painter = {panel, canvas, cursor, pattern, {NO_INDEX}};
    if (row.kind == ROW_COUNTER) {
        draw_counter(panel, &trace->counters[row.index], canvas);
    } else if (row.kind != ROW_GROUP) {
        draw_slices(&painter, row);
    } else if (group->device != NO_INDEX) {
        draw_busy(panel, &trace->devices[group->device], canvas);
    } else if (panel->layout.groups[row.group] & PART_FOLDED && group->track_count) {
        draw_slices(&painter,
                    (struct timeline_row){ROW_TRACK, row.group, trace->tracks[group->first_track].first_lane});
    }
    return painter.cursor_drawn;
}
