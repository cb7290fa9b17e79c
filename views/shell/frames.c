/* The views that exist, and going from one to another. */
#include "views/shell/services.h"
#include "views/shell/state.h"
#include "views/timeline/timeline.h"

struct frame *frame_create(struct viewer *viewer, const struct view_type *type, const struct view_entry *entry,
                           uint32_t side)
{
    struct arena *arena = arena_create(viewer->scratch);
    struct frame *frame = ARENA_NEW(arena, struct frame);
    frame->view = (struct view){type, viewer, arena, arena_allocate(arena, 1, type->state_size)};
    frame->entry = entry;
    frame->side = side;
    arena_move(arena, viewer->arena);
    return frame;
}

uint32_t viewer_trace_side(const struct viewer *viewer)
{
    return viewer->traces.count == 2 ? viewer->at.side : 0;
}

struct frame *frames_root(struct viewer *viewer)
{
    if (viewer->traces.count == 0) {
        return viewer->start;
    }
    const struct view_entry *entry = viewer->at.entry;
    const uint32_t side = entry->pane == PANE_COMPARE || entry->needs_two_traces ? 0 : viewer_trace_side(viewer);
    struct frame **root = &viewer->roots[side][entry - registry];
    if (!*root) {
        *root = frame_create(viewer, entry->type, entry, side);
    }
    return *root;
}

struct frame *frames_current(struct viewer *viewer)
{
    struct frame *frame = frames_root(viewer);
    while (frame->child) {
        frame = frame->child;
    }
    return frame;
}

const struct view_type *frame_abilities(const struct frame *frame)
{
    static const struct view_type none = {0};
    return frame->status == FRAME_READY ? frame->view.type : &none;
}

void frame_close_drill_downs(struct frame *frame)
{
    if (frame->child) {
        arena_move(frame->child->view.arena, frame->view.viewer->scratch);
        frame->child = NULL;
        frame->view.viewer->laid_out = NULL;
    }
}

void frames_go(struct viewer *viewer, const struct view_entry *entry)
{
    viewer->at.entry = viewer->last_entries[entry->pane] = entry;
    viewer->came_from.entry = NULL;
}

static void jump(struct viewer *viewer, const struct view_entry *entry, struct place place)
{
    const struct whereabouts from = viewer->at.entry == entry ? viewer->came_from : viewer->at;
    frames_go(viewer, entry);
    viewer->came_from = from;
    if (viewer->traces.count == 2 && place.trace) {
        viewer->at.side = place.trace == viewer->traces.sides[1];
    }
    struct frame *root = frames_root(viewer);
    frame_close_drill_downs(root);
    root->wanted_place = place;
    root->wanted_deed = NULL;
}

struct frame *frames_open_anew(struct viewer *viewer, const struct view_entry *entry)
{
    for (uint32_t side = 0; side < 2; side++) {
        struct frame **root = &viewer->roots[side][entry - registry];
        if (*root) {
            arena_move((*root)->view.arena, viewer->scratch);
            *root = NULL;
        }
    }
    jump(viewer, entry, place_none());
    return frames_root(viewer);
}

static void outdate(struct frame *frame)
{
    if (frame_abilities(frame)->forget) {
        frame->view.type->forget(&frame->view);
    }
    frame_close_drill_downs(frame);
    frame->status = FRAME_STALE;
}

void frames_outdate(struct viewer *viewer, bool only_compare_pane)
{
    for (uint32_t side = 0; side < 2; side++) {
        for (size_t entry = 0; entry < registry_count; entry++) {
            if (viewer->roots[side][entry] && (!only_compare_pane || registry[entry].pane == PANE_COMPARE)) {
                outdate(viewer->roots[side][entry]);
            }
        }
    }
}

void frames_close(struct viewer *viewer, bool only_compare_pane)
{
    for (uint32_t side = 0; side < 2; side++) {
        for (size_t entry = 0; entry < registry_count; entry++) {
            if (viewer->roots[side][entry] && (!only_compare_pane || registry[entry].pane == PANE_COMPARE)) {
                arena_move(viewer->roots[side][entry]->view.arena, viewer->scratch);
                viewer->roots[side][entry] = NULL;
            }
        }
    }
    viewer->laid_out = NULL;
}

static struct frame *renewed(struct viewer *viewer, struct frame *old)
{
    struct frame *frame = frame_create(viewer, old->entry->type, old->entry, old->side);
    struct buffer cursor = {.arena = frame->view.arena};
    if (old->wanted_cursor) {
        buffer_append_text(&cursor, old->wanted_cursor);
    } else if (frame_abilities(old)->write_cursor) {
        old->view.type->write_cursor(&old->view, &cursor);
    }
    frame->wanted_cursor = cursor.size ? buffer_text(&cursor) : NULL;
    arena_move(old->view.arena, viewer->scratch);
    return frame;
}

void frames_renew(struct viewer *viewer)
{
    for (uint32_t side = 0; side < 2; side++) {
        for (struct frame **root = viewer->roots[side]; root < viewer->roots[side] + registry_count; root++) {
            *root = *root ? renewed(viewer, *root) : NULL;
        }
    }
    viewer->laid_out = NULL;
}

static void refresh(struct viewer *viewer, struct frame *frame)
{
    frame->status = FRAME_REFRESHING;
    viewer->laid_out = NULL;
    if (frame->entry && frame->entry->pane == PANE_COMPARE && !viewer->compared.comparison) {
        comparing_start(viewer);
        return;
    }
    frame->view.type->refresh(&frame->view);
    frame->status = jobs_running(viewer) ? FRAME_REFRESHING : FRAME_READY;
}

bool frames_settle(struct viewer *viewer)
{
    struct frame *frame = frames_current(viewer);
    const struct view_type *abilities = frame_abilities(frame);
    const bool was_stopped = frame->status == FRAME_FAILED && frame->failure.code == ERROR_CANCELLED;
    const bool arrives = viewer->visited != frame;
    viewer->visited = frame;
    if (frame->status == FRAME_STALE || (was_stopped && arrives)) {
        viewer->busy = frame;
        refresh(viewer, frame);
        viewer->busy = NULL;
    } else if (viewer->laid_out != frame) {
        /* Keys that were typed ahead act on a view that knows its size. */
        screen_draw(viewer);
    } else if (frame->wanted_cursor && abilities->read_cursor) {
        const char *cursor = frame->wanted_cursor;
        frame->wanted_cursor = NULL;
        abilities->read_cursor(&frame->view, cursor);
    } else if (frame->wanted_place.trace && abilities->go_to) {
        const struct place place = frame->wanted_place;
        frame->wanted_place.trace = NULL;
        abilities->go_to(&frame->view, place);
    } else if (frame->wanted_deed && frame->status == FRAME_READY) {
        void (*deed)(struct view * view) = frame->wanted_deed;
        frame->wanted_deed = NULL;
        deed(&frame->view);
    } else {
        return false;
    }
    return true;
}

const struct view_entry *view_entry(const struct view *view)
{
    return ((const struct frame *)view)->entry;
}

struct view *view_parent(const struct view *view)
{
    return (struct view *)((const struct frame *)view)->parent;
}

bool view_has_drill_down(const struct view *view)
{
    return ((const struct frame *)view)->child != NULL;
}

struct view *view_push(struct view *view, const struct view_type *type, const char *title, struct arena *content)
{
    struct frame *parent = frame_of(view);
    struct frame *frame = frame_create(view->viewer, type, parent->entry, parent->side);
    arena_move(frame->view.arena, view->arena);
    arena_move(content, frame->view.arena);
    frame->title = title ? title : "details";
    frame->parent = parent;
    frame->status = FRAME_READY;
    parent->child = frame;
    return &frame->view;
}

void view_close(struct view *view)
{
    frame_close_drill_downs(frame_of(view)->parent);
}

void view_show_in_timeline(struct view *view, struct place place)
{
    if (!place.trace) {
        view_message(view, "This has no place in the timeline");
    } else if (place.trace->facts.timing == TIMING_NONE) {
        view_message(view, "This trace has no timeline");
    } else {
        jump(view->viewer, registry_find("timeline"), place);
        if (!view_parent(view) && view_entry(view)->analysis == &path_analysis) {
            frames_root(view->viewer)->wanted_deed = timeline_show_path;
        }
    }
}

void frames_do_in_timeline(struct view *view, struct place place, void (*deed)(struct view *view))
{
    const bool has_timeline = place.trace && place.trace->facts.timing != TIMING_NONE;
    jump(view->viewer, registry_find("timeline"), has_timeline ? place : place_none());
    frames_root(view->viewer)->wanted_deed = deed;
}

void view_show_place(struct view *view, struct place place)
{
    if (place.trace && place.pool != NO_INDEX && place.slice == NO_INDEX) {
        jump(view->viewer, registry_find(place.is_failed_request ? "memory.oom" : "memory.live"), place);
    } else {
        view_show_in_timeline(view, place);
    }
}

struct arena *view_scratch(const struct view *view)
{
    return view->viewer->scratch;
}

uint32_t view_side(const struct view *view)
{
    return view->viewer->at.side;
}

struct place frame_place(struct frame *frame)
{
    struct place place = place_none();
    for (; frame && !place.trace; frame = frame->parent) {
        place = frame_abilities(frame)->place ? frame->view.type->place(&frame->view) : place;
    }
    return place;
}

uint32_t place_step(struct place place)
{
    if (!place.trace || place.step != NO_INDEX) {
        return place.trace ? place.step : NO_INDEX;
    }
    if (place.slice != NO_INDEX) {
        return slice_step(place.trace, place.slice);
    }
    for (uint32_t step = 0; step < place.trace->step_count; step++) {
        const struct step *each = &place.trace->steps[step];
        const struct time_range moment = {place.range.start, place.range.start};
        if ((place.rank == NO_INDEX || place.rank == each->rank) && range_holds_some(step_range(each), moment)) {
            return step;
        }
    }
    return NO_INDEX;
}
