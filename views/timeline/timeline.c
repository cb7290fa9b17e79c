#include "views/timeline/timeline.h"

#include "analysis/path/path_display.h"
#include "views/timeline/draw.h"
#include "views/timeline/highlight.h"
#include "views/timeline/opening.h"
#include "views/timeline/state.h"

#include <inttypes.h>

uint32_t timeline_side(const struct view *view)
{
    return view->type == &compare_timelines_view ? view_side(view) : 0;
}

struct panel *timeline_panel(const struct view *view)
{
    struct timeline *timeline = view->state;
    return &timeline->panels[timeline_side(view)];
}

struct highlight_request {
    const struct scope *scopes[2];
    const struct path_highlight *highlights[2];
};

static void find_highlights(struct arena *arena, void *context)
{
    struct highlight_request *request = context;
    for (size_t side = 0; side < 2 && request->scopes[side]; side++) {
        request->highlights[side] = highlight_create(arena, request->scopes[side]);
    }
}

static void set_path_shown(struct view *view, bool shown)
{
    struct timeline *timeline = view->state;
    const struct panel *panel = timeline_panel(view);
    timeline->shows_path = shown && (timeline->highlights[0] || timeline->highlights[1]);
    for (size_t side = 0; side < timeline->panel_count; side++) {
        timeline->panels[side].highlight = shown ? timeline->highlights[side] : NULL;
    }
    if (shown && !panel->highlight) {
        view_message(view, "There is no critical path. %s", path_empty_reason(panel->scope));
    } else if (shown && !range_holds_some(panel->axis.window, highlight_range(panel->highlight))) {
        view_message(view, "This was not replayed; the path runs from %s to %s",
                     format_duration(highlight_range(panel->highlight).start).text,
                     format_duration(highlight_range(panel->highlight).end).text);
    }
}

static bool take_highlights(struct view *view, struct arena *arena, void *context)
{
    const struct highlight_request *request = context;
    struct timeline *timeline = view->state;
    timeline->highlight_arena = arena;
    memcpy(timeline->highlights, request->highlights, sizeof timeline->highlights);
    set_path_shown(view, true);
    return true;
}

void timeline_show_path(struct view *view)
{
    static const struct view_job job = {"Replaying", sizeof(struct highlight_request), find_highlights,
                                        take_highlights};
    struct timeline *timeline = view->state;
    timeline->shows_path = false; /* and so it stays, if the job is stopped */
    if (timeline->highlight_arena) {
        set_path_shown(view, true);
    } else {
        view_start_job(view, &job, &(struct highlight_request){{timeline->panels[0].scope, timeline->panels[1].scope}});
    }
}

void timeline_toggle_path(struct view *view)
{
    if (((const struct timeline *)view->state)->shows_path) {
        set_path_shown(view, false);
    } else {
        timeline_show_path(view);
    }
}

struct side_survey {
    const struct scope *scope;
    bool opens; /* the panel is new */
    struct opening opening;
    struct lane_marks passing;
    const struct call_index *calls;
    const struct waits *waits;
    const struct model_map *model;
    const struct band_lane *bands;
    const struct event_lists *lists;
};

struct survey_request {
    struct side_survey sides[2];
};

static void survey(struct arena *arena, void *context)
{
    struct survey_request *request = context;
    for (size_t index = 0; index < 2 && request->sides[index].scope; index++) {
        struct side_survey *side = &request->sides[index];
        const struct trace *trace = side->scope->trace;
        side->passing = survey_filter(arena, side->scope);
        side->calls = survey_calls(arena, trace);
        side->waits = measure_waits(trace);
        side->model = model_map_of(trace);
        side->bands = measure_bands(trace);
        side->lists = measure_event_lists(side->scope);
        if (side->opens) {
            side->opening = opening_find(side->scope, side->opening.range);
        }
    }
}

static void open_panel(struct panel *panel, const struct side_survey *side)
{
    panel->opened = true;
    panel->layout.bands = side->bands;
    if (!range_is_all(side->opening.range)) {
        axis_fit(&panel->axis, side->opening.range);
        panel->aim = panel->axis.focus;
    }
    if (panel_is_empty(panel)) {
        return;
    }
    const struct timeline_row row = panel_row(panel);
    layout_update(&panel->layout);
    panel_select_row(panel, layout_find(&panel->layout, row));
    if (side->opening.slice != NO_INDEX) {
        panel_select_slice(panel, side->opening.slice, false);
    }
}

static bool take_survey(struct view *view, struct arena *arena, void *context)
{
    const struct survey_request *request = context;
    struct timeline *timeline = view->state;
    timeline->survey_arena = arena;
    for (size_t index = 0; index < timeline->panel_count; index++) {
        struct panel *panel = &timeline->panels[index];
        const struct side_survey *side = &request->sides[index];
        panel->passing = side->passing;
        panel->calls = side->calls;
        panel->waits = side->waits;
        panel->model = side->model;
        panel->lists = side->lists;
        if (side->opens) {
            open_panel(panel, side);
        }
    }
    if (request->sides[0].opens && request->sides[1].opens) { /* until the cursor is on a kernel with a partner */
        timeline->offset_ns = timeline->panels[1].axis.window.start - timeline->panels[0].axis.window.start;
    }
    if (timeline->shows_path) {
        timeline_show_path(view);
    }
    return true;
}

static void forget(struct view *view)
{
    struct timeline *timeline = view->state;
    timeline_forget_search(timeline);
    timeline_forget_tour(timeline);
    inspector_forget(&timeline->inspector);
    arena_destroy(timeline->survey_arena);
    arena_destroy(timeline->highlight_arena);
    timeline->survey_arena = timeline->highlight_arena = NULL;
    for (size_t side = 0; side < timeline->panel_count; side++) {
        timeline->panels[side].scope = NULL;
        timeline->panels[side].passing.bits = NULL;
        timeline->panels[side].calls = NULL;
        timeline->panels[side].lists = NULL;
        timeline->panels[side].highlight = NULL;
    }
}

/* The stretch that a range, or a filter for steps, leaves. */
static struct time_range stretch_of(const struct scope *scope)
{
    struct time_range steps = {INT64_MAX, INT64_MIN};
    for (uint32_t step = 0; scope->steps && step < scope->trace->step_count; step++) {
        steps = scope->steps[step] ? range_cover(steps, step_range(&scope->trace->steps[step])) : steps;
    }
    return steps.start < steps.end ? range_intersect(scope->range, steps) : scope->range;
}

static void give_scope(struct view *view, struct panel *panel, const struct scope *scope)
{
    if (panel->trace != scope->trace) {
        panel_start(panel, view->arena, scope->trace);
    }
    panel->scope = scope;
    const struct time_range stretch = stretch_of(scope);
    if (!range_is_all(stretch) && (stretch.start != panel->fitted.start || stretch.end != panel->fitted.end)) {
        axis_fit(&panel->axis, stretch);
        panel_select_time(panel, panel->axis.focus);
    }
    panel->fitted = stretch;
}

static void refresh(struct view *view)
{
    static const struct view_job job = {"Laying out", sizeof(struct survey_request), survey, take_survey};
    struct timeline *timeline = view->state;
    forget(view);
    struct survey_request request = {0};
    const size_t count = view->type == &compare_timelines_view ? 2 : 1;
    for (uint32_t side = 0; side < count; side++) {
        struct panel *panel = &timeline->panels[side];
        give_scope(view, panel, count == 1 ? view_scope(view) : view_compared_scope(view, side));
        request.sides[side] = (struct side_survey){panel->scope, !panel->opened, {panel->fitted}};
    }
    timeline->panel_count = count;
    view_start_job(view, &job, &request);
}

/* Returns the lines that it used. */
static int32_t draw_panel(struct view *view, uint32_t side, struct canvas canvas, struct arena *scratch)
{
    struct timeline *timeline = view->state;
    struct panel *panel = &timeline->panels[side];
    if (panel_is_empty(panel)) {
        const char *reason = panel->trace->facts.no_timeline_reason;
        canvas_wrapped(canvas_part(canvas, 1, 1, canvas.width - 2, canvas.height - 1), MUTED,
                       panel->layout.hidden_count ? "Every track is hidden; :show-hidden brings them back."
                       : reason                   ? reason
                                                  : "This file has no events with times, so there is no timeline.");
        return canvas.height;
    }
    const struct panel_look look = {timeline->panel_count == 1 ? NULL
                                    : side                     ? "B"
                                                               : "A",
                                    side == timeline_side(view), view_search_pattern(view)};
    return timeline_draw_panel(panel, canvas, scratch, &look);
}

/* Gives the other panel the active one's zoom, lined up on the kernels that are paired. */
static void line_up(struct view *view)
{
    struct timeline *timeline = view->state;
    const uint32_t side = timeline_side(view);
    const struct panel *active = &timeline->panels[side];
    struct panel *other = &timeline->panels[!side];
    const slice_id partner =
        active->slice == NO_INDEX ? NO_INDEX : compare_partner(view_comparison(view), side, active->slice);
    if (partner != NO_INDEX) {
        if (partner != other->slice) {
            panel_select_slice(other, partner, false);
        }
        timeline->offset_ns =
            (slice_start(other->trace, partner) - slice_start(active->trace, active->slice)) * (side ? -1 : 1);
    } else {
        other->slice = NO_INDEX;
    }
    const int64_t offset = side ? -timeline->offset_ns : timeline->offset_ns;
    other->axis.window = (struct time_range){active->axis.window.start + offset, active->axis.window.end + offset};
    other->axis.whole = range_cover(other->trace->span, other->axis.window);
    other->aim = other->axis.focus = active->axis.focus + offset;
}

static void draw(struct view *view, struct canvas canvas, struct arena *scratch)
{
    struct timeline *timeline = view->state;
    const struct panel *panel = timeline_panel(view);
    if (timeline->panel_count == 0 || !panel->scope) {
        return;
    }
    if (timeline->searched != view_search_pattern(view)) {
        timeline_forget_search(timeline);
    }
    /* The panels take the lines that their rows need, and the inspector all that they leave. */
    const int32_t kept = inspector_least_height(timeline_inspector(view), canvas.height, timeline->panel_count);
    if (timeline->panel_count == 2) {
        line_up(view);
    }
    for (uint32_t side = 0; side < timeline->panel_count; side++) {
        const int32_t sharing = (int32_t)(timeline->panel_count - side);
        const int32_t room = (canvas.height - kept + sharing - 1) / sharing;
        canvas_take_top(&canvas, draw_panel(view, side, canvas_part(canvas, 0, 0, canvas.width, room), scratch));
    }
    if (kept) {
        inspector_draw(timeline_inspector(view), canvas, scratch); /* drawing may have changed the cells' width */
    }
}

static struct place current_place(struct view *view)
{
    const struct panel *panel = timeline_panel(view);
    if (panel_is_empty(panel)) {
        return place_none();
    }
    const struct group *group = &panel->trace->groups[panel_row(panel).group];
    struct place place = panel->slice != NO_INDEX ? place_of_slice(panel->trace, panel->slice)
                                                  : place_of_range(panel->trace, panel_cursor_range(panel));
    place.rank = group->rank;
    if (place.step == NO_INDEX) {
        place.step = trace_step_running(panel->trace, group->rank, panel->axis.focus, group->device != NO_INDEX);
    }
    return place;
}

static bool cursor_row(struct view *view, struct cursor_row *row)
{
    *row = (struct cursor_row){.slice = timeline_panel(view)->slice};
    return row->slice != NO_INDEX;
}

static void go_to(struct view *view, struct place place)
{
    panel_go_to(timeline_panel(view), place);
}

static void open_cursor(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    if (timeline_open_row(view)) {
        return;
    }
    if (panel->measuring && range_length(panel_measured(panel))) {
        panel->measuring = false;
        view_set_range(view, panel_measured(panel));
    } else if (panel->slice != NO_INDEX) {
        view_open_slice(view, panel->scope, panel->slice);
    } else {
        view_message(view, "The cursor is on no slice");
    }
}

static bool leave(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    struct inspector *inspector = timeline_inspector(view);
    if (inspector->choice != CHOICE_NONE) {
        inspector->choice = CHOICE_NONE;
        return true;
    }
    const bool was_measuring = panel->measuring;
    panel->measuring = false;
    return was_measuring;
}

enum cursor_part {
    CURSOR_START,
    CURSOR_END,
    CURSOR_FOCUS,
    CURSOR_ROW_KIND,
    CURSOR_GROUP,
    CURSOR_INDEX,
    CURSOR_SLICE,
    CURSOR_PARTS
};

static void write_cursor(struct view *view, struct buffer *text)
{
    const struct panel *panel = timeline_panel(view);
    if (!panel_is_empty(panel)) {
        const struct timeline_row row = panel_row(panel);
        buffer_format(text, "%" PRId64 ":%" PRId64 ":%" PRId64 ":%d:%" PRIu32 ":%" PRId32 ":%" PRId32,
                      panel->axis.window.start, panel->axis.window.end, panel->axis.focus, (int)row.kind, row.group,
                      (int32_t)row.index, (int32_t)panel->slice);
    }
}

static bool is_index(int64_t value, uint32_t count)
{
    return value >= 0 && value < count;
}

static void read_cursor(struct view *view, const char *text)
{
    struct panel *panel = timeline_panel(view);
    const struct trace *trace = panel->trace;
    int64_t parts[CURSOR_PARTS];
    for (size_t i = 0; i < CURSOR_PARTS; i++) {
        const size_t length = strcspn(text, ":");
        if (!parse_i64((struct bytes){text, length}, &parts[i])) {
            return;
        }
        text += length + (text[length] != '\0');
    }
    axis_set_window(&panel->axis, (struct time_range){parts[CURSOR_START], parts[CURSOR_END]});
    const struct time_range window = panel->axis.window;
    const int64_t kind = parts[CURSOR_ROW_KIND];
    const bool row_exists =
        is_index(parts[CURSOR_GROUP], trace->group_count) && is_index(kind, ROW_BANDS + 1) &&
        (kind == ROW_GROUP || kind == ROW_BANDS ||
         is_index(parts[CURSOR_INDEX], kind == ROW_COUNTER ? trace->counter_count : trace->lane_count));
    const struct timeline_row row = {(enum row_kind)kind, (uint32_t)parts[CURSOR_GROUP], (uint32_t)parts[CURSOR_INDEX]};
    panel->aim = parts[CURSOR_FOCUS];
    panel_select_row(panel, row_exists ? layout_find(&panel->layout, row) : panel->row);
    const slice_id slice = (slice_id)parts[CURSOR_SLICE];
    if (kind == ROW_LANE && is_index(parts[CURSOR_SLICE], trace->slice_count) &&
        range_holds_some(window, slice_range(trace, slice))) {
        panel_select_slice(panel, slice, false);
    }
}

static void copy_name(struct view *view, struct buffer *text)
{
    const struct panel *panel = timeline_panel(view);
    if (panel->slice != NO_INDEX) {
        buffer_append_text(text, trace_demangled_name(panel->trace, slice_name(panel->trace, panel->slice)));
    }
}

static struct axis *axis_of(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    return panel_is_empty(panel) ? NULL : &panel->axis;
}

static void axis_moved(struct view *view)
{
    panel_follow_axis(timeline_panel(view));
}

#define NARROWING_HINT "make this the range"
#define CHOSEN_HINT "go to this event"
#define LEAVING_HINT "back to the timeline"

static bool offers(struct view *view, const struct hint *hint)
{
    const struct panel *panel = timeline_panel(view);
    const bool has_choice = ((const struct timeline *)view->state)->inspector.choice != CHOICE_NONE;
    if (strcmp(hint->label, CHOSEN_HINT) == 0 || strcmp(hint->label, LEAVING_HINT) == 0) {
        return has_choice;
    }
    if (has_choice) {
        return bytes_starts_with(bytes_of(hint->actions), "inspector-");
    }
    if (strcmp(hint->label, NARROWING_HINT) == 0 || strcmp(hint->actions, "back") == 0) {
        return panel->measuring;
    }
    if (strcmp(hint->actions, "retrace-wait") == 0) {
        return panel->trail.count > 0;
    }
    if (panel->measuring && strcmp(hint->actions, "open") == 0) {
        return false;
    }
    return strcmp(hint->actions, "next-pane") == 0 || !panel_is_empty(panel);
}

#define TIMELINE_BEHAVIOUR                                                                                             \
    .state_size = sizeof(struct timeline), .refresh = refresh, .forget = forget, .draw = draw, .place = current_place, \
    .go_to = go_to, .search = timeline_search, .seek_interest = timeline_tour, .open = open_cursor, .back = leave,     \
    .write_cursor = write_cursor, .read_cursor = read_cursor, .copy = copy_name, .axis = axis_of,                      \
    .axis_moved = axis_moved, .offers = offers, .cursor_row = cursor_row

static const struct action_set *const timeline_sets[] = {&timeline_actions, &axis_actions, NULL};

static const struct hint timeline_hints[] = {
    {"open", CHOSEN_HINT},
    {"back", LEAVING_HINT},
    {"open", NARROWING_HINT},
    {"back", "stop measuring"},
    {"previous-slice next-slice", "slice"},
    {"lane-down lane-up", "row"},
    {"zoom-in zoom-out", "zoom"},
    {"inspector-down inspector-up", "inspect"},
    {"retrace-wait", "return"},
    {"measure", "measure"},
    {"follow-wait", "waited for"},
    {"highlight-path", "path"},
    {"pan-left pan-right", "pan"},
    {"fit-slice", "fit"},
    {"follow-link", "launch"},
    {"next-interest", "gaps"},
    {"open", "details"},
    {"what-if", "what if"},
    {"previous-step next-step", "step"},
    {"fold", "fold"},
    {"fit-all", "all"},
    {"search", "search"},
    {"filter", "filter"},
    {"next-pane", "pane"},
    {0},
};

const struct view_type timeline_view = {TIMELINE_BEHAVIOUR, .action_sets = timeline_sets, .hints = timeline_hints};

static const struct action_set *const compare_sets[] = {&compare_actions, &timeline_actions, &axis_actions, NULL};

static const struct hint compare_hints[] = {
    {"open", CHOSEN_HINT},
    {"back", LEAVING_HINT},
    {"previous-slice next-slice", "kernel"},
    {"zoom-in zoom-out", "zoom"},
    {"next-interest", "differences"},
    {"fit-slice", "fit"},
    {"switch-side", "other side"},
    {"lane-down lane-up", "row"},
    {"inspector-down inspector-up", "inspect"},
    {"open", "details"},
    {0},
};

const struct view_type compare_timelines_view = {TIMELINE_BEHAVIOUR, .action_sets = compare_sets,
                                                 .hints = compare_hints};
