/* What the timeline's own keys do. */
#include "views/timeline/state.h"
#include "views/timeline/timeline.h"

#include "store/index.h"

static void step_slice(struct view *view, enum direction direction)
{
    if (!panel_step(timeline_panel(view), direction)) {
        view_message(view, direction == FORWARD ? "Nothing later in this row" : "Nothing earlier in this row");
    }
}

static void step_cell(struct view *view, enum direction direction)
{
    struct panel *panel = timeline_panel(view);
    const struct axis *axis = &panel->axis;
    const int64_t time = panel->aim + direction * max_i64(range_length(axis->window) / axis->width, 1);
    panel_select_time(panel, clamp_i64(time, axis->whole.start, axis->whole.end - 1));
    if (panel->slice != NO_INDEX && !range_holds_some(axis_cell_range(axis, axis_cell_of(axis, panel->aim)),
                                                      slice_range(panel->trace, panel->slice))) {
        panel->slice = NO_INDEX;
        panel->axis.focus = panel->aim;
    }
}

static void move_rows(struct view *view, int64_t distance)
{
    struct panel *panel = timeline_panel(view);
    if (!panel_is_empty(panel)) { /* keys can come faster than frames */
        panel->row = layout_set_window(&panel->layout, panel->axis.window, panel->row);
    }
    panel_select_row(panel, (size_t)max_i64((int64_t)panel->row + distance, 0));
}

static void fit_slice(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    const struct time_range range = panel->measuring ? panel_measured(panel) : panel_cursor_range(panel);
    if (range_length(range) == 0) {
        view_message(view, "The cursor is on nothing that has a length");
        return;
    }
    axis_fit(&panel->axis, range);
    panel_follow_axis(panel);
}

static void measure(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    panel->measuring = !panel->measuring && !panel_is_empty(panel);
    panel->measured_from = panel_cursor_range(panel);
    if (panel->measuring) {
        view_message(view, "Move to the other end; Enter makes it the range of every pane, Esc stops");
    }
}

static slice_id linked_slice(const struct trace *trace, slice_id slice)
{
    if (slice_launch(trace, slice) != NO_INDEX) {
        return slice_launch(trace, slice);
    }
    const struct slice_list launched = slices_launched_by(trace, slice, slice_subtree_end(trace, slice));
    return launched.count                          ? launched.items[0]
           : slice_owner(trace, slice) != NO_INDEX ? slice_owner(trace, slice)
                                                   : slice_flow_partner(trace, slice);
}

static void follow_link(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    const slice_id linked = panel->slice == NO_INDEX ? NO_INDEX : linked_slice(panel->trace, panel->slice);
    if (linked == NO_INDEX) {
        view_message(view, "No launch or flow is recorded for this");
    } else {
        panel_select_slice(panel, linked, true);
    }
}

static void return_to_row(struct panel *panel, struct timeline_row row)
{
    panel_select_row(panel, layout_find(&panel->layout, row));
}

static void fold(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    if (panel_is_empty(panel)) {
        return;
    }
    const struct timeline_row row = panel_row(panel);
    const slice_id slice = panel->slice;
    if (!layout_toggle_fold(&panel->layout, row)) {
        view_message(view, "This row has nothing to fold");
    } else if ((row.kind == ROW_TRACK || row.kind == ROW_STACK) && slice != NO_INDEX) {
        panel_select_slice(panel, slice, false);
    } else {
        return_to_row(panel, row);
    }
}

static void toggle_state(struct view *view, enum part_state state)
{
    struct panel *panel = timeline_panel(view);
    if (panel_is_empty(panel)) {
        return;
    }
    const struct timeline_row row = panel_row(panel);
    *layout_state_of(&panel->layout, row) ^= (uint8_t)state;
    layout_update(&panel->layout);
    panel_select_row(panel, state == PART_HIDDEN ? panel->row : layout_find(&panel->layout, row));
}

static void show_hidden(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    const struct timeline_row row =
        panel_is_empty(panel) ? (struct timeline_row){ROW_GROUP, 0, NO_INDEX} : panel_row(panel);
    layout_show_hidden(&panel->layout);
    return_to_row(panel, row);
}

static struct timeline_mark *mark_named(struct view *view, const char *key)
{
    if ((uint8_t)key[0] >= MARK_COUNT || key[0] <= ' ' || key[1]) {
        view_message(view, "A mark is named by one letter or digit");
        return NULL;
    }
    struct timeline *timeline = view->state;
    return &timeline->marks[(uint8_t)key[0]];
}

static void store_mark(struct view *view, const char *key)
{
    const struct panel *panel = timeline_panel(view);
    struct timeline_mark *mark = mark_named(view, key);
    if (mark && !panel_is_empty(panel)) {
        *mark = (struct timeline_mark){
            true, timeline_side(view), panel->axis.window, panel->axis.focus, panel_row(panel), panel->slice};
        view_message(view, "Mark %s is at %s", key, format_integer(mark->focus, UNIT_TIME_NS).text);
    }
}

static void recall_mark(struct view *view, const char *key)
{
    const struct timeline_mark *mark = mark_named(view, key);
    if (!mark) {
        return;
    }
    if (!mark->set || mark->side != timeline_side(view)) {
        view_message(view, mark->set ? "Mark %s is on the other side" : "There is no mark %s", key);
        return;
    }
    struct panel *panel = timeline_panel(view);
    axis_set_window(&panel->axis, mark->window);
    panel->aim = mark->focus;
    panel->row = panel_is_empty(panel) ? 0 : layout_set_window(&panel->layout, panel->axis.window, panel->row);
    return_to_row(panel, mark->row);
    if (mark->slice != NO_INDEX && mark->row.kind == ROW_LANE) {
        panel_select_slice(panel, mark->slice, false);
    }
}

static void set_mark(struct view *view, const char *argument)
{
    if (argument[0]) {
        store_mark(view, argument);
    } else {
        view_await_key(view, "Set mark", store_mark);
    }
}

static void go_to_mark(struct view *view, const char *argument)
{
    if (argument[0]) {
        recall_mark(view, argument);
    } else {
        view_await_key(view, "Go to mark", recall_mark);
    }
}

PLAIN_ACTION(do_previous_slice, step_slice(view, BACKWARD))
PLAIN_ACTION(do_next_slice, step_slice(view, FORWARD))
PLAIN_ACTION(do_cursor_left, step_cell(view, BACKWARD))
PLAIN_ACTION(do_cursor_right, step_cell(view, FORWARD))
PLAIN_ACTION(do_lane_up, move_rows(view, -1))
PLAIN_ACTION(do_lane_down, move_rows(view, 1))
PLAIN_ACTION(do_page_up, move_rows(view, -timeline_panel(view)->page))
PLAIN_ACTION(do_page_down, move_rows(view, timeline_panel(view)->page))
PLAIN_ACTION(do_first_lane, panel_select_row(timeline_panel(view), 0))
PLAIN_ACTION(do_last_lane, panel_select_row(timeline_panel(view), SIZE_MAX))
PLAIN_ACTION(do_inspect_next, timeline_choose_row(view, FORWARD))
PLAIN_ACTION(do_inspect_previous, timeline_choose_row(view, BACKWARD))
PLAIN_ACTION(do_fit_slice, fit_slice(view))
PLAIN_ACTION(do_measure, measure(view))
PLAIN_ACTION(do_follow_link, follow_link(view))
PLAIN_ACTION(do_fold, fold(view))
PLAIN_ACTION(do_pin, toggle_state(view, PART_PINNED))
PLAIN_ACTION(do_hide, toggle_state(view, PART_HIDDEN))
PLAIN_ACTION(do_show_hidden, show_hidden(view))

static const struct action actions[] = {
    {"previous-slice", "Previous slice in this row", do_previous_slice},
    {"next-slice", "Next slice in this row", do_next_slice},
    {"cursor-left", "One cell earlier", do_cursor_left},
    {"cursor-right", "One cell later", do_cursor_right},
    {"lane-up", "Row above", do_lane_up},
    {"lane-down", "Row below", do_lane_down},
    {"lane-page-up", "A screen of rows up", do_page_up},
    {"lane-page-down", "A screen of rows down", do_page_down},
    {"first-lane", "First row", do_first_lane},
    {"last-lane", "Last row", do_last_lane},
    {"inspector-down", "Next row of the inspector; Enter goes to its event", do_inspect_next},
    {"inspector-up", "Previous row of the inspector", do_inspect_previous},
    {"fit-slice", "Zoom to the slice, or to what is measured", do_fit_slice},
    {"measure", "Measure from here; Enter makes it the range", do_measure},
    {"follow-link", "Between a kernel and its launch, or along a flow", do_follow_link},
    {"fold", "Fold or unfold the device, track or call stack", do_fold},
    {"pin", "Keep this track at the top, or let it go", do_pin},
    {"hide", "Hide this track", do_hide},
    {"show-hidden", "Show the hidden tracks", do_show_hidden},
    {"set-mark", "Name this place with a letter", set_mark, "LETTER"},
    {"go-to-mark", "Go back to a named place", go_to_mark, "LETTER"},
};

const struct action_set timeline_actions = {"timeline", "Timeline", actions, COUNT_OF(actions)};
