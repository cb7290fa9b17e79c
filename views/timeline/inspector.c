/* What the inspector shows for a cursor, and choosing one of its rows. */
#include "views/timeline/inspector.h"

#include "store/index.h"
#include "views/timeline/state.h"

static struct listing of_lane(const struct panel *panel, enum list_subject subject, struct time_range range)
{
    const struct timeline_row row = panel_row(panel);
    const struct event_list events = {lane_slices(panel->trace, row.index), panel->lists->lane_indexes[row.index]};
    return (struct listing){subject, range, row, events, lane_summarize(panel->trace, row.index, range).busy_ns};
}

/* A process that runs no kernels itself is asked about those of its rank. */
static uint32_t group_with_work(const struct panel *panel)
{
    const struct trace *trace = panel->trace;
    const uint32_t own = panel_row(panel).group;
    const bool has_own = trace->groups[own].device != NO_INDEX || panel->lists->groups[own].events.slices.count;
    for (uint32_t group = 0; !has_own && group < trace->group_count; group++) {
        if (trace->groups[group].rank == trace->groups[own].rank && panel->lists->groups[group].events.slices.count) {
            return group;
        }
    }
    return own;
}

static struct listing of_work(const struct panel *panel, enum list_subject subject, struct time_range range)
{
    const uint32_t group = group_with_work(panel);
    const struct group_work *work = &panel->lists->groups[group];
    return (struct listing){
        subject, range, {ROW_GROUP, group, NO_INDEX}, work->events, coverage_in(&work->busy, range)};
}

/* On a device it sums all of its work. So it does on a thread that runs the trace's kernels, unless none of those
 * ran then. On any other thread it sums the row. */
static struct listing of_stretch(const struct panel *panel, enum list_subject subject, struct time_range range)
{
    const uint32_t track = layout_track_of(&panel->layout, panel_row(panel));
    const bool on_thread = track != NO_INDEX && panel->trace->tracks[track].device == NO_INDEX;
    if (on_thread && (!panel->lists->track_has_work[track] || of_work(panel, subject, range).busy_ns == 0)) {
        return of_lane(panel, subject, range);
    }
    return of_work(panel, subject, range);
}

static bool is_dense(const struct panel *panel, struct time_range cell)
{
    const struct trace *trace = panel->trace;
    const struct timeline_row row = panel_row(panel);
    if (panel->slice == NO_INDEX || slice_duration(trace, panel->slice) / CELLS_OF_A_BLOCK >= range_length(cell)) {
        return false;
    }
    if (row.kind != ROW_GROUP) {
        return lane_slices_in(trace, row.index, cell).count > 1;
    }
    const struct slice_list work = panel->lists->groups[row.group].events.slices;
    const size_t starts = slice_list_first_from(trace, work, cell.end) - slice_list_first_from(trace, work, cell.start);
    return starts + (slice_start(trace, panel->slice) < cell.start) > 1;
}

static struct listing listing_at_cursor(const struct panel *panel)
{
    const struct trace *trace = panel->trace;
    const slice_id slice = panel->slice;
    if (panel->measuring) {
        return of_stretch(panel, LIST_SELECTION, panel_measured(panel));
    }
    if (range_length(panel->spotlight.range) && !panel->spotlight.caption) {
        return of_stretch(panel, LIST_SPOTLIGHT, panel->spotlight.range);
    }
    if (panel_band(panel)) {
        return of_work(panel, LIST_BAND, panel_band(panel)->range);
    }
    const struct time_range cell = axis_cell_range(&panel->axis, axis_cell_of(&panel->axis, panel->axis.focus));
    if (!panel->spotlight.caption && is_dense(panel, cell)) {
        return (panel_row(panel).kind == ROW_GROUP ? of_work : of_lane)(panel, LIST_CELL, cell);
    }
    if (slice == NO_INDEX || slice_is_work(trace, slice)) {
        return of_stretch(panel, LIST_WINDOW, panel->axis.window);
    }
    const struct slice_list launched = slices_launched_by(trace, slice, slice_subtree_end(trace, slice));
    if (launched.count > 1) {
        return (struct listing){LIST_LAUNCHED, RANGE_ALL, panel_row(panel), {launched}, UNKNOWN};
    }
    const struct listing within = of_stretch(panel, LIST_WITHIN, slice_range(trace, slice));
    const bool holds_work = within.row.kind == ROW_GROUP && within.busy_ns > 0 &&
                            slice_kind(trace, slice) != KIND_FRAMEWORK_OP &&
                            survey_call(panel->calls, slice).number == 0;
    return holds_work ? within : of_stretch(panel, LIST_WINDOW, panel->axis.window);
}

static bool is_same_listing(const struct listing *a, const struct listing *b)
{
    return a->subject == b->subject && a->range.start == b->range.start && a->range.end == b->range.end &&
           a->row.kind == b->row.kind && a->row.group == b->row.group && a->row.index == b->row.index &&
           a->events.slices.items == b->events.slices.items && a->events.slices.count == b->events.slices.count;
}

void inspector_forget(struct inspector *inspector)
{
    arena_destroy(inspector->details_arena);
    for (size_t list = 0; list < LIST_COUNT; list++) {
        arena_destroy(inspector->lists[list].arena);
    }
    *inspector = (struct inspector){0};
}

/* False when the list was up to date. */
static bool update_list(struct sum_list *list, struct arena *owner, const struct scope *scope, struct listing listing)
{
    if (list->arena && is_same_listing(&list->listing, &listing)) {
        return false;
    }
    arena_destroy(list->arena);
    *list = (struct sum_list){.listing = listing};
    list->arena = arena_create(owner);
    list->sums = name_sums_in(list->arena, scope, listing.events, listing.range, true);
    return true;
}

/* The panel is not empty. It does no work while the cursor stays. */
static void inspector_update(struct inspector *inspector, struct arena *owner, const struct panel *panel)
{
    if (inspector->panel != panel) {
        inspector_forget(inspector);
    }
    const bool moved = !inspector->panel || inspector->row != panel->row || inspector->slice != panel->slice ||
                       inspector->focus != panel->axis.focus;
    inspector->panel = NULL; /* so that it starts afresh if memory runs out below */
    const struct listing first = listing_at_cursor(panel);
    const struct listing second =
        first.subject == LIST_WINDOW ? (struct listing){0} : of_stretch(panel, LIST_WINDOW, panel->axis.window);
    const bool first_changed = update_list(&inspector->lists[0], owner, panel->scope, first);
    const bool second_changed = update_list(&inspector->lists[1], owner, panel->scope, second);
    if (moved) {
        arena_destroy(inspector->details_arena);
        inspector->details_arena = NULL;
        inspector->details_arena = arena_create(owner);
        inspector->details = details_at_cursor(inspector->details_arena, panel);
    }
    inspector->choice = moved || first_changed || second_changed ? CHOICE_NONE : inspector->choice;
    inspector->panel = panel;
    inspector->row = panel->row;
    inspector->slice = panel->slice;
    inspector->focus = panel->axis.focus;
}

struct inspector *timeline_inspector(const struct view *view)
{
    struct timeline *timeline = view->state;
    const struct panel *panel = timeline_panel(view);
    if (panel_is_empty(panel) || !panel->lists) {
        inspector_forget(&timeline->inspector);
    } else {
        inspector_update(&timeline->inspector, view->arena, panel);
    }
    return &timeline->inspector;
}

struct sum_request {
    const struct scope *scope;
    size_t list;
    struct listing listing;
    struct name_sums sums;
    slice_id slice;
};

static void sum_all(struct arena *arena, void *context)
{
    struct sum_request *request = context;
    request->sums = name_sums_in(arena, request->scope, request->listing.events, request->listing.range, false);
}

/* False when the list has no such row. */
static bool choose_sum(struct inspector *inspector, size_t list, size_t row)
{
    if (row >= inspector->lists[list].sums.count) {
        return false;
    }
    inspector->choice = CHOICE_SUM;
    inspector->chosen_list = list;
    inspector->chosen = row;
    return true;
}

static bool take_sums(struct view *view, struct arena *arena, void *context)
{
    const struct sum_request *request = context;
    struct inspector *inspector = timeline_inspector(view);
    struct sum_list *list = &inspector->lists[request->list];
    if (!is_same_listing(&list->listing, &request->listing)) { /* the terminal was resized meanwhile */
        return false;
    }
    arena_move(arena, list->arena);
    list->sums = request->sums;
    choose_sum(inspector, request->list, 0);
    return true;
}

/* The next line from `from` on that names an event; false when there is none. */
static bool choose_detail(struct inspector *inspector, size_t from, enum direction direction)
{
    const size_t count =
        inspector_has_details(inspector) && !inspector->panel->spotlight.caption ? inspector->details.count : 0;
    for (size_t line = from; line < count; line += (size_t)direction) {
        if (inspector->details.lines[line].slice != NO_INDEX) {
            inspector->choice = CHOICE_DETAIL;
            inspector->chosen = line;
            return true;
        }
    }
    return false;
}

static void choose_next(struct view *view, struct inspector *inspector)
{
    static const struct view_job job = {"Summing", sizeof(struct sum_request), sum_all, take_sums};
    const size_t next = inspector->choice == CHOICE_NONE ? 0 : inspector->chosen + 1;
    const bool in_list = inspector->choice == CHOICE_SUM;
    if (in_list ? choose_sum(inspector, inspector->chosen_list, next)
                : !inspector_list_leads(inspector) && choose_detail(inspector, next, FORWARD)) {
        return;
    }
    for (size_t list = in_list ? inspector->chosen_list + 1 : 0; list <= inspector->shows_second_list; list++) {
        if (!inspector->lists[list].sums.complete) {
            view_start_job(view, &job,
                           &(struct sum_request){inspector->panel->scope, list, inspector->lists[list].listing});
            return;
        }
        if (choose_sum(inspector, list, 0)) {
            return;
        }
    }
    if (inspector->choice == CHOICE_NONE) {
        view_message(view, "The inspector lists no event here");
    }
}

static void choose_previous(struct inspector *inspector)
{
    if (inspector->choice == CHOICE_SUM &&
        (choose_sum(inspector, inspector->chosen_list, inspector->chosen - 1) ||
         (inspector->chosen_list > 0 && choose_sum(inspector, 0, inspector->lists[0].sums.count - 1)))) {
        return;
    }
    const size_t from = inspector->choice == CHOICE_DETAIL ? inspector->chosen : inspector->details.count;
    if (!choose_detail(inspector, from - 1, BACKWARD)) {
        inspector->choice = CHOICE_NONE;
    }
}

void timeline_choose_row(struct view *view, enum direction direction)
{
    struct inspector *inspector = timeline_inspector(view);
    if (inspector->panel && direction == FORWARD) {
        choose_next(view, inspector);
    } else if (inspector->panel) {
        choose_previous(inspector);
    }
}

static void go_to_event(struct view *view, slice_id slice)
{
    ((struct timeline *)view->state)->inspector.choice = CHOICE_NONE;
    timeline_panel(view)->measuring = false;
    timeline_leave_for(view, slice);
}

static void find_longest(struct arena *arena, void *context)
{
    (void)arena;
    struct sum_request *request = context;
    request->slice =
        name_sums_longest(request->scope, request->listing.events.slices, request->listing.range, request->slice);
}

static bool go_to_longest(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    go_to_event(view, ((const struct sum_request *)context)->slice);
    return false;
}

bool timeline_open_row(struct view *view)
{
    static const struct view_job job = {"Searching", sizeof(struct sum_request), find_longest, go_to_longest};
    const struct inspector *inspector = timeline_inspector(view);
    const bool in_list = inspector->choice == CHOICE_SUM;
    const struct sum_list *list = &inspector->lists[in_list ? inspector->chosen_list : 0];
    if (inspector->choice == CHOICE_DETAIL) {
        go_to_event(view, inspector->details.lines[inspector->chosen].slice);
    } else if (in_list || (list->listing.subject == LIST_BAND && list->sums.count)) {
        const slice_id slice = list->sums.items[in_list ? inspector->chosen : 0].slice;
        view_start_job(view, &job,
                       &(struct sum_request){inspector->panel->scope, .listing = list->listing, .slice = slice});
    } else {
        return false;
    }
    return true;
}
