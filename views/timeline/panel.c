#include "views/timeline/panel.h"

#include "base/sort.h"
#include "store/index.h"

#include <stdlib.h>

enum {
    CELLS_TO_NAME = 8,      /* a folded row shows no narrower slice */
    READABLE_SHARE = 5,     /* a slice that is jumped to takes a fifth of the window */
    USUAL_WIDTH = 64,       /* of the axis, until it is first drawn */
    SHORTEST_JUMP_NS = 200, /* the least window around a slice of no length */
};

static size_t first_row_with_slices(const struct layout *layout)
{
    for (size_t row = 0; row < layout->rows.count; row++) {
        const struct timeline_row candidate = layout->rows.items[row];
        if (candidate.kind != ROW_GROUP || layout->groups[candidate.group] & PART_FOLDED) {
            return row;
        }
    }
    return 0;
}

void panel_start(struct panel *panel, struct arena *arena, const struct trace *trace)
{
    *panel = (struct panel){.trace = trace,
                            .layout = layout_create(arena, trace),
                            .slice = NO_INDEX,
                            .page = 1,
                            .passing = {trace},
                            .matches = {trace}};
    /* One more nanosecond lets an instant at the very end show. */
    panel->axis = axis_create((struct time_range){trace->span.start, trace->span.end + 1});
    axis_set_width(&panel->axis, USUAL_WIDTH);
    axis_set_window(&panel->axis, (struct time_range){trace->activity.start, trace->activity.end + 1});
    panel->aim = panel->axis.focus;
    panel_select_row(panel, first_row_with_slices(&panel->layout));
    panel->aim = panel->axis.focus;
}

const struct band_lane *panel_band_lane(const struct panel *panel)
{
    return !panel_is_empty(panel) && panel_row(panel).kind == ROW_BANDS
               ? layout_band_lane(&panel->layout, panel_row(panel).group)
               : NULL;
}

const struct band *panel_band(const struct panel *panel)
{
    const struct band_lane *lane = panel_band_lane(panel);
    const struct band *band = lane ? band_beyond(lane, panel->axis.focus, false, panel_cell_length(panel)) : NULL;
    return band && band->range.start <= panel->axis.focus ? band : NULL;
}

struct time_range panel_cursor_range(const struct panel *panel)
{
    return range_length(panel->spotlight.range) ? panel->spotlight.range
           : panel->slice != NO_INDEX           ? slice_range(panel->trace, panel->slice)
           : panel_band(panel)                  ? panel_band(panel)->range
                                                : (struct time_range){panel->axis.focus, panel->axis.focus};
}

struct time_range panel_measured(const struct panel *panel)
{
    return range_cover(panel->measured_from, panel_cursor_range(panel));
}

slice_id panel_folded_slice(const struct panel *panel, struct timeline_row row, int64_t time)
{
    const struct trace *trace = panel->trace;
    slice_id slice = track_slice_at(trace, layout_track_of(&panel->layout, row), time);
    while (slice != NO_INDEX && (slice_duration(trace, slice) / CELLS_TO_NAME < panel_cell_length(panel) ||
                                 (row.kind == ROW_STACK && slice_kind(trace, slice) != KIND_FUNCTION))) {
        slice = slice_parent(trace, slice);
    }
    return slice;
}

/* What the cursor moves through: a lane, or a device's work. */
static struct slice_list slices_of_row(const struct panel *panel, struct timeline_row row)
{
    const struct trace *trace = panel->trace;
    if (layout_track_of(&panel->layout, row) == NO_INDEX) {
        const uint32_t device = trace->groups[row.group].device;
        return row.kind == ROW_GROUP && device != NO_INDEX ? trace->devices[device].work : (struct slice_list){0};
    }
    return lane_slices(trace, row.index);
}

static int64_t distance_to(const struct trace *trace, slice_id slice, int64_t time)
{
    return max_i64(max_i64(slice_start(trace, slice) - time, time - slice_end(trace, slice) + 1), 0);
}

static slice_id slice_near(const struct panel *panel, struct timeline_row row, int64_t time)
{
    const struct trace *trace = panel->trace;
    slice_id best = NO_INDEX;
    if (row.kind == ROW_TRACK || row.kind == ROW_STACK) {
        best = panel_folded_slice(panel, row, time);
    } else if (row.kind == ROW_LANE) {
        const struct axis *axis = &panel->axis;
        best = lane_summarize(trace, row.index, axis_cell_range(axis, axis_cell_of(axis, time))).longest;
    }
    if (best != NO_INDEX) {
        return best;
    }
    const struct slice_list slices = slices_of_row(panel, row);
    const size_t after = slice_list_first_from(trace, slices, time + 1);
    for (size_t at = after ? after - 1 : 0; at <= after && at < slices.count; at++) {
        const slice_id slice = slices.items[at];
        if (range_holds_some(panel->axis.window, slice_range(trace, slice)) &&
            (best == NO_INDEX || distance_to(trace, slice, time) < distance_to(trace, best, time))) {
            best = slice;
        }
    }
    return best;
}

static int64_t nearest_in(struct time_range range, int64_t time)
{
    return clamp_i64(time, range.start, range.end - 1);
}

/* The moment in view that is nearest to the aim and lies in a band of the cursor's row; else the aim. */
static int64_t aim_among_bands(const struct panel *panel)
{
    const struct band_lane *lane = panel_band_lane(panel);
    int64_t nearest = panel->aim;
    int64_t least = INT64_MAX;
    for (int backwards = 0; lane && backwards < 2; backwards++) {
        const struct band *band = band_beyond(lane, panel->aim, backwards, panel_cell_length(panel));
        if (band && range_holds_some(panel->axis.window, band->range) &&
            llabs(nearest_in(band->range, panel->aim) - panel->aim) < least) {
            nearest = nearest_in(band->range, panel->aim);
            least = llabs(nearest - panel->aim);
        }
    }
    return nearest;
}

void panel_select_row(struct panel *panel, size_t row)
{
    panel->spotlight = (struct spotlight){0};
    panel->row = min_size(row, max_size(panel->layout.rows.count, 1) - 1);
    panel->aim = nearest_in(panel->axis.window, panel->aim);
    panel->slice = panel_is_empty(panel) ? NO_INDEX : slice_near(panel, panel_row(panel), panel->aim);
    const int64_t focus = panel->slice == NO_INDEX ? aim_among_bands(panel)
                                                   : nearest_in(slice_range(panel->trace, panel->slice), panel->aim);
    panel->axis.focus = nearest_in(panel->axis.window, focus);
}

void panel_select_time(struct panel *panel, int64_t time)
{
    axis_reveal(&panel->axis, (struct time_range){time, time});
    panel->aim = time;
    panel_select_row(panel, panel->row);
}

static void rest_on(struct panel *panel, slice_id slice, struct time_range range)
{
    panel->spotlight = (struct spotlight){0};
    panel->slice = slice;
    axis_reveal(&panel->axis, range);
    panel->aim = panel->axis.focus;
}

/* Keeps the zoom if the range already shows at a size that can be read. */
static void zoom_to_read(struct panel *panel, struct time_range range)
{
    const int64_t length = range_length(range);
    const int64_t shown = range_length(panel->axis.window);
    const bool readable = length / CELLS_TO_NAME >= panel_cell_length(panel) && length <= shown;
    if (!readable || range.start < panel->axis.window.start || range.end > panel->axis.window.end) {
        const int64_t wanted =
            readable ? shown
                     : max_i64(min_i64(saturating_multiply(length, READABLE_SHARE), range_length(panel->axis.whole)),
                               SHORTEST_JUMP_NS);
        const int64_t start = range.start - (wanted - length) / 2;
        axis_set_window(&panel->axis, (struct time_range){start, start + wanted});
    }
}

void panel_select_slice(struct panel *panel, slice_id slice, bool zoom)
{
    panel->row = layout_reveal(&panel->layout, slice);
    if (zoom) {
        zoom_to_read(panel, slice_range(panel->trace, slice));
    }
    rest_on(panel, slice, slice_range(panel->trace, slice));
}

static bool step_through_samples(struct panel *panel, const struct counter *counter, enum direction direction)
{
    const uint32_t in_force =
        counter_sample_at(counter, direction == FORWARD ? panel->axis.focus : panel->axis.focus - 1);
    const uint32_t sample = direction == FORWARD ? in_force + 1 : in_force;
    if (sample >= counter->count) {
        return false;
    }
    rest_on(panel, NO_INDEX, (struct time_range){counter->times[sample], counter->times[sample]});
    return true;
}

static bool step_through_bands(struct panel *panel, enum direction direction)
{
    const struct band *here = panel_band(panel);
    const int64_t edge = !here ? panel->axis.focus : direction == FORWARD ? here->range.end : here->range.start;
    const struct band *next =
        band_beyond(panel_band_lane(panel), edge, direction == BACKWARD, panel_cell_length(panel));
    if (next) {
        rest_on(panel, NO_INDEX, next->range);
    }
    return next != NULL;
}

/* The slices of a list that lie beyond the cursor. */
static struct slice_list beyond_cursor(const struct panel *panel, struct slice_list slices, enum direction direction)
{
    const struct trace *trace = panel->trace;
    const int64_t time = panel->slice == NO_INDEX ? panel->axis.focus : slice_start(trace, panel->slice);
    const slice_id first_later = panel->slice == NO_INDEX ? 0 : panel->slice + (direction == FORWARD);
    size_t before = 0;
    BISECT(before, slices.count,
           slice_start(trace, slices.items[middle]) < time ||
               (slice_start(trace, slices.items[middle]) == time && slices.items[middle] < first_later));
    return direction == FORWARD && before ? (struct slice_list){slices.items + before, slices.count - before}
           : direction == FORWARD         ? slices
                                          : (struct slice_list){slices.items, before};
}

static slice_id next_passing_work(const struct panel *panel, struct slice_list work, enum direction direction)
{
    for (size_t i = 0; i < work.count; i++) {
        const slice_id slice = work.items[direction == FORWARD ? i : work.count - 1 - i];
        if (scope_has_name(panel->scope, slice) && scope_bit(panel->scope->property_bits, slice)) {
            return slice;
        }
    }
    return NO_INDEX;
}

/* A folded row has no lane of its own, so the cursor goes to the next thing that it shows. */
static bool step_through_folded(struct panel *panel, enum direction direction)
{
    const struct axis *axis = &panel->axis;
    for (int32_t cell = axis_cell_of(axis, axis->focus) + direction; cell >= 0 && cell < axis->width;
         cell += direction) {
        const int64_t time = axis_cell_range(axis, cell).start;
        const slice_id slice = panel_folded_slice(panel, panel_row(panel), time);
        if (slice != NO_INDEX && slice != panel->slice) {
            rest_on(panel, slice, (struct time_range){time, time});
            return true;
        }
    }
    return false;
}

bool panel_step(struct panel *panel, enum direction direction)
{
    if (panel_is_empty(panel)) {
        return false;
    }
    const struct timeline_row row = panel_row(panel);
    if (row.kind == ROW_COUNTER) {
        return step_through_samples(panel, &panel->trace->counters[row.index], direction);
    }
    if (row.kind == ROW_BANDS) {
        return step_through_bands(panel, direction);
    }
    const bool folded = row.kind == ROW_TRACK || row.kind == ROW_STACK;
    if (folded && step_through_folded(panel, direction)) {
        return true;
    }
    const struct slice_list all = folded && panel->slice != NO_INDEX
                                      ? lane_slices(panel->trace, slice_lane(panel->trace, panel->slice))
                                      : slices_of_row(panel, row);
    const struct slice_list beyond = beyond_cursor(panel, all, direction);
    const slice_id next = row.kind == ROW_GROUP ? next_passing_work(panel, beyond, direction)
                                                : survey_marked_in(panel->passing, beyond, direction == BACKWARD);
    if (next != NO_INDEX) {
        rest_on(panel, next, slice_range(panel->trace, next));
    }
    return next != NO_INDEX;
}

void panel_follow_axis(struct panel *panel)
{
    panel->aim = panel->axis.focus;
    const bool on_something = panel->slice != NO_INDEX || range_length(panel->spotlight.range);
    if (!on_something || !range_holds_some(panel->axis.window, panel_cursor_range(panel))) {
        panel_select_row(panel, panel->row);
    }
}

/* The row of the place's memory pool or device, else the cursor's. */
static size_t row_of_place(struct panel *panel, struct place place)
{
    const struct trace *trace = panel->trace;
    const struct counter *levels = place.pool == NO_INDEX ? NULL : trace->pools[place.pool].levels;
    if (levels && levels->group != NO_INDEX) {
        const struct timeline_row row = {ROW_COUNTER, levels->group, (uint32_t)(levels - trace->counters)};
        panel->layout.groups[row.group] &= (uint8_t) ~(PART_FOLDED | PART_HIDDEN);
        panel->layout.counters[row.index] &= (uint8_t)~PART_HIDDEN;
        layout_update(&panel->layout);
        return layout_find(&panel->layout, row);
    }
    for (uint32_t group = 0; place.device != NO_INDEX && group < trace->group_count; group++) {
        if (trace->groups[group].device == place.device) {
            return layout_find(&panel->layout, (struct timeline_row){ROW_GROUP, group, NO_INDEX});
        }
    }
    return panel->row;
}

void panel_go_to(struct panel *panel, struct place place)
{
    const struct time_range range = range_intersect(place.range, panel->axis.whole);
    const bool whole_step = place.step != NO_INDEX &&
                            place.range.start == step_range(&panel->trace->steps[place.step]).start &&
                            place.range.end == step_range(&panel->trace->steps[place.step]).end;
    const bool only_slice = place.slice != NO_INDEX &&
                            (range_length(range) == 0 || (range.start == slice_start(panel->trace, place.slice) &&
                                                          range.end == slice_end(panel->trace, place.slice)));
    if (only_slice && place.pool == NO_INDEX && !whole_step) {
        panel_select_slice(panel, place.slice, true);
        return;
    }
    panel->row = row_of_place(panel, place);
    if (range_length(range) == 0) {
        panel_select_time(panel, min_i64(range.start, panel->axis.whole.end - 1));
        return;
    }
    if (whole_step) {
        axis_fit(&panel->axis, range);
        panel_select_time(panel, range.start + range_length(range) / 2);
    } else {
        zoom_to_read(panel, range);
        if (place.slice != NO_INDEX && range_holds_some(panel->axis.window, slice_range(panel->trace, place.slice))) {
            panel->row = layout_reveal(&panel->layout, place.slice);
        }
        rest_on(panel, place.slice, range);
        panel->spotlight.range = range;
    }
}
