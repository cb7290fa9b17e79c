/* Going from an event to what it waited for, and back. */
#include "views/timeline/state.h"
#include "views/timeline/timeline.h"

struct follow_request {
    const struct trace *trace;
    slice_id from;
    slice_id launched; /* the work that was just left for this call; or NO_INDEX */
    struct wait wait;
    struct host_block block; /* for a host event that did not wait itself */
};

static bool is_on_host(const struct trace *trace, slice_id slice)
{
    return trace->tracks[slice_track(trace, slice)].device == NO_INDEX && !slice_is_work(trace, slice);
}

static void find_awaited(struct arena *arena, void *context)
{
    (void)arena;
    struct follow_request *request = context;
    const struct trace *trace = request->trace;
    const struct waits *waits = measure_waits(trace);
    struct time_range past = {trace->span.start, slice_end(trace, request->from)};
    request->wait = waits_of(waits, request->from);
    request->block.slice = NO_INDEX;
    /* A blocking copy waits for its own work, and following that would go round and round. */
    if (request->launched != NO_INDEX && request->wait.kind != WAIT_NONE &&
        request->wait.met_ns >= slice_start(trace, request->launched)) {
        request->wait.kind = WAIT_NONE;
        past.end = slice_start(trace, request->from);
    }
    if (request->wait.kind == WAIT_NONE && is_on_host(trace, request->from)) {
        request->block = waits_last_block(waits, request->from, past);
    }
}

void timeline_leave_for(struct view *view, slice_id slice)
{
    struct panel *panel = timeline_panel(view);
    VECTOR_PUSH(view->arena, &panel->trail,
                (struct trail_stop){panel_row(panel), panel->axis.focus, panel->slice, panel->axis.window});
    panel_select_slice(panel, slice, true);
}

static void go_to_block(struct view *view, const struct follow_request *request)
{
    const struct trace *trace = request->trace;
    const struct host_block *block = &request->block;
    /* A thread may have slept several times in one slice, which then tells only of the last. */
    const bool tells = waits_of(measure_waits(trace), block->slice).slice == block->wait.slice;
    timeline_leave_for(view, tells ? block->slice : block->wait.slice);
    const int64_t earlier_ns = slice_start(trace, request->from) - block->range.end;
    if (earlier_ns < 0) {
        view_message(view, "This is the last wait for a device inside that");
    } else {
        view_message(view, "No known wait held that up; the host last waited here, %s before",
                     format_duration(earlier_ns).text);
    }
}

static bool go_to_awaited(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct follow_request *request = context;
    if (request->wait.kind != WAIT_NONE) {
        timeline_leave_for(view, request->wait.slice);
    } else if (request->block.slice != NO_INDEX) {
        go_to_block(view, request);
    } else if (is_on_host(request->trace, request->from)) {
        view_message(view, "The chain ends: the host had waited for nothing that is known before this");
    } else if (slice_launch(request->trace, request->from) != NO_INDEX) {
        timeline_leave_for(view, slice_launch(request->trace, request->from));
        view_message(view, "No known wait held that up; this is what launched it");
    } else {
        view_message(view, "The chain ends: this waited for nothing that is known");
    }
    return false;
}

void timeline_follow_wait(struct view *view)
{
    static const struct view_job job = {"Following", sizeof(struct follow_request), find_awaited, go_to_awaited};
    const struct panel *panel = timeline_panel(view);
    if (panel->slice == NO_INDEX) {
        view_message(view, "The cursor is on no slice");
        return;
    }
    const slice_id left = panel->trail.count ? VECTOR_LAST(&panel->trail).slice : NO_INDEX;
    const struct wait followed = left == NO_INDEX ? (struct wait){WAIT_NONE} : waits_of(panel->waits, left);
    const bool launched = followed.kind == WAIT_LAUNCH && followed.slice == panel->slice;
    view_start_job(view, &job, &(struct follow_request){panel->trace, panel->slice, launched ? left : NO_INDEX});
}

void timeline_retrace_wait(struct view *view)
{
    struct panel *panel = timeline_panel(view);
    if (panel->trail.count == 0) {
        view_message(view, "No wait was followed to get here");
        return;
    }
    const struct trail_stop stop = panel->trail.items[--panel->trail.count];
    axis_set_window(&panel->axis, stop.window);
    panel->aim = stop.focus;
    if (stop.slice != NO_INDEX) {
        panel_select_slice(panel, stop.slice, false);
    } else if (!panel_is_empty(panel)) {
        panel->row = layout_set_window(&panel->layout, panel->axis.window, panel->row);
        panel_select_row(panel, layout_find(&panel->layout, stop.row));
    }
}
