#include "views/flame/flame.h"

#include "analysis/ops/flame.h"
#include "views/flame/state.h"
#include "views/shell/services.h"

#include <inttypes.h>
#include <stdlib.h>

struct graph_request {
    const struct scope *scopes[2]; /* of A and B; the second is NULL with one trace */
    uint32_t side;
    enum compare_method method;
    struct stack_rule wanted;
    struct frame_mark cursor;
    struct frame_mark zoom;
    struct arena *basis_arena; /* set where the basis is new */
    const struct stack_basis *basis;
    struct flame_graph graph;
};

static void measure_graph(struct arena *arena, void *context)
{
    struct graph_request *request = context;
    const struct scope *const *scopes = request->scopes;
    struct stack_rule rule = flame_rule_for(scopes[0]->trace, request->wanted);
    if (scopes[1]) {
        rule = flame_rule_for(scopes[1]->trace, rule);
    }
    if (scopes[1] && !request->basis) {
        struct arena *scratch = arena_create(arena);
        request->basis_arena = arena_create(arena);
        request->basis =
            stack_basis_of(request->basis_arena, compare_scopes(scratch, scopes[0], scopes[1], request->method));
        arena_destroy(scratch);
    }
    job_stage("stacking");
    request->graph = flame_graph_of(arena, scopes[0], request->basis, request->side, rule);
    request->cursor.index = flame_find_mark(request->graph.stacks, request->cursor);
    request->zoom.index = flame_find_mark(request->graph.stacks, request->zoom);
}

static bool adopt_graph(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct graph_request *request = context;
    struct flame_state *state = flame_state_of(view);
    if (request->basis_arena) {
        arena_move(request->basis_arena, view->arena);
        state->basis_arena = request->basis_arena;
        state->basis = request->basis;
    }
    arena_destroy(state->graph.arena);
    state->graph = request->graph;
    state->wanted = request->wanted;
    state->earlier_zoom_count = 0;
    flame_place(state, request->cursor.index ? request->cursor.index : request->zoom.index, request->zoom.index);
    return true;
}

static struct frame_mark mark_of(const struct flame_state *state, uint32_t frame)
{
    return (struct frame_mark){frame, flame_frame(state, frame)->identity};
}

static void keep_place(struct flame_state *state)
{
    state->kept_cursor = mark_of(state, state->cursor);
    state->kept_zoom = mark_of(state, state->zoom);
}

static void load(struct view *view, struct stack_rule wanted)
{
    static const struct view_job job = {"Analysing", sizeof(struct graph_request), measure_graph, adopt_graph};
    struct flame_state *state = flame_state_of(view);
    if (state->graph.stacks) {
        keep_place(state);
    }
    const struct graph_request request = {
        .scopes = {view_scope_of_side(view, 0), view_scope_of_side(view, 1)},
        .side = view_scope(view) != view_scope_of_side(view, 0),
        .method = view_method(view),
        .wanted = wanted,
        .cursor = state->kept_cursor,
        .zoom = state->kept_zoom,
        .basis = state->basis,
    };
    view_start_job(view, &job, &request);
}

/* The nestings on offer run from this one to NESTING_ALL. */
static enum call_nesting first_nesting(const struct view *view)
{
    const struct trace *a = view_scope_of_side(view, 0)->trace;
    const struct scope *b = view_scope_of_side(view, 1);
    return b ? stack_changes_nesting(a, b->trace) : call_nesting_of(a);
}

static void refresh(struct view *view)
{
    struct flame_state *state = flame_state_of(view);
    if (!state->has_wanted) {
        state->wanted.nesting = first_nesting(view);
        state->has_wanted = true;
    }
    load(view, state->wanted);
}

static void forget(struct view *view)
{
    struct flame_state *state = flame_state_of(view);
    keep_place(state);
    arena_destroy(state->graph.arena);
    arena_destroy(state->basis_arena);
    state->graph = (struct flame_graph){0};
    state->basis_arena = NULL;
    state->basis = NULL;
}

static const struct stack_frame *frame_at_cursor(const struct view *view)
{
    return flame_frame(flame_state_of(view), flame_state_of(view)->cursor);
}

static struct place place(struct view *view)
{
    return place_of_slice(view_scope(view)->trace, frame_at_cursor(view)->longest);
}

static void zoom_in(struct view *view)
{
    struct flame_state *state = flame_state_of(view);
    if (frame_at_cursor(view)->total_ns > 0) {
        flame_zoom_to(state, state->cursor);
    } else if (state->graph.changes.basis) {
        view_message(view, "Only %c has this frame; switch sides to zoom in on it", "BA"[state->graph.changes.side]);
    }
}

static void open_frame(struct view *view)
{
    const struct flame_state *state = flame_state_of(view);
    const struct stack_frame *frame = frame_at_cursor(view);
    if (state->cursor > 0 && frame->longest != NO_INDEX && (state->cursor == state->zoom || frame->child_count == 0)) {
        view_open_slice(view, view_scope(view), frame->longest);
    } else {
        zoom_in(view);
    }
}

static bool back(struct view *view)
{
    return flame_zoom_back(flame_state_of(view));
}

static void seek_interest(struct view *view, enum direction direction)
{
    struct flame_state *state = flame_state_of(view);
    const index_vector points = state->graph.points_of_interest;
    if (points.count == 0) {
        view_message(view, state->graph.changes.basis ? "No frame differs" : "There are no frames");
        return;
    }
    size_t at = 0;
    while (at < points.count && points.items[at] != state->cursor) {
        at++;
    }
    at = at == points.count ? 0 : (at + (direction == FORWARD ? 1 : points.count - 1)) % points.count;
    flame_reveal(state, points.items[at]);
}

/* The cursor and then the zoom, each as its index and its identity: "12.9f3c_4.71aa". */
static void write_cursor(struct view *view, struct buffer *text)
{
    const struct flame_state *state = flame_state_of(view);
    const struct frame_mark cursor = mark_of(state, state->cursor);
    const struct frame_mark zoom = mark_of(state, state->zoom);
    buffer_format(text, "%" PRIu32 ".%" PRIx64 "_%" PRIu32 ".%" PRIx64, cursor.index, cursor.identity, zoom.index,
                  zoom.identity);
}

static uint32_t take_frame(const struct stacks *stacks, const char **text)
{
    char *end;
    struct frame_mark mark = {(uint32_t)strtoul(*text, &end, 10)};
    mark.identity = *end == '.' ? strtoull(end + 1, &end, 16) : 0;
    *text = end + (*end == '_');
    return flame_find_mark(stacks, mark);
}

static void read_cursor(struct view *view, const char *text)
{
    struct flame_state *state = flame_state_of(view);
    const uint32_t cursor = take_frame(state->graph.stacks, &text);
    flame_place(state, cursor, take_frame(state->graph.stacks, &text));
}

static void copy(struct view *view, struct buffer *text)
{
    buffer_append_text(text, flame_full_name(flame_state_of(view)->graph.stacks, frame_at_cursor(view)));
}

struct report_request {
    const struct flame_graph *graph;
    const char *path;
    const struct report *report;
};

static void make_report(struct arena *arena, void *context)
{
    struct report_request *request = context;
    const struct flame_graph *graph = request->graph;
    request->report =
        graph->changes.basis ? stack_changes_report(arena, &graph->changes) : flame_report(arena, graph->stacks);
}

static bool write_report(struct view *view, struct arena *arena, void *context)
{
    const struct report_request *request = context;
    struct flame_state *state = flame_state_of(view);
    arena_destroy(state->report_arena);
    state->report_arena = arena;
    view_export_report(view, request->path, request->report, NULL, (struct output_options){0});
    return true;
}

static void export(struct view *view, const char *path)
{
    static const struct view_job job = {"Writing", sizeof(struct report_request), make_report, write_report};
    const struct flame_graph *graph = &flame_state_of(view)->graph;
    if (export_format_of_path(path) == EXPORT_FOLDED) {
        view_export_stacks(view, path, graph->stacks);
    } else {
        view_start_job(view, &job, &(struct report_request){graph, path});
    }
}

static void write_status(struct view *view, struct buffer *text)
{
    const struct stack_rule rule = flame_state_of(view)->graph.stacks->rule;
    buffer_format(text, "%s time by %s", rule.on_host ? "host" : "device", flame_nesting_name(rule.nesting));
}

static bool has_device_time(const struct view *view)
{
    const struct scope *b = view_scope_of_side(view, 1);
    return trace_has_device_time(view_scope_of_side(view, 0)->trace) && (!b || trace_has_device_time(b->trace));
}

static void switch_time(struct view *view)
{
    const struct stack_rule wanted = flame_state_of(view)->wanted;
    if (!has_device_time(view)) {
        job_fail(ERROR_USAGE, "Without device work, there is only host time to show");
    }
    load(view, (struct stack_rule){wanted.nesting, !wanted.on_host});
}

static enum call_nesting nesting_after(enum call_nesting nesting, enum call_nesting first)
{
    return nesting == NESTING_ALL ? first : nesting == NESTING_SCOPES ? NESTING_ALL : (enum call_nesting)(nesting + 1);
}

static void nest_by(struct view *view, const char *name)
{
    const struct stack_rule wanted = flame_state_of(view)->wanted;
    const enum call_nesting first = first_nesting(view);
    enum call_nesting nesting = nesting_after(wanted.nesting, first);
    struct buffer known = {.arena = view_scratch(view)};
    while (*name && strcmp(name, flame_nesting_name(nesting)) != 0) {
        buffer_format(&known, "%s%s", known.size ? ", " : "", flame_nesting_name(nesting));
        if (nesting == wanted.nesting) {
            job_fail(ERROR_USAGE, "These frames can be nested by %s", buffer_text(&known));
        }
        nesting = nesting_after(nesting, first);
    }
    load(view, (struct stack_rule){nesting, wanted.on_host});
}

static void zoom_out(struct flame_state *state)
{
    if (state->zoom > 0) {
        flame_zoom_to(state, flame_frame(state, state->zoom)->parent);
    }
}

static bool offers(struct view *view, const struct hint *hint)
{
    const struct flame_state *state = flame_state_of(view);
    const struct bytes actions = bytes_of(hint->actions);
    if (bytes_is(actions, "host-time")) {
        return has_device_time(view) && state->wanted.on_host == (strcmp(hint->label, "device") == 0);
    }
    if (bytes_is(actions, "next-interest") || bytes_is(actions, "switch-side")) {
        return state->graph.changes.basis != NULL;
    }
    if (bytes_is(actions, "back")) {
        return state->zoom > 0;
    }
    return !bytes_is(actions, "nest-by") || first_nesting(view) != NESTING_ALL;
}

PLAIN_ACTION(previous_frame, flame_move_sideways(flame_state_of(view), BACKWARD, true))
PLAIN_ACTION(next_frame, flame_move_sideways(flame_state_of(view), FORWARD, true))
PLAIN_ACTION(frame_before, flame_move_sideways(flame_state_of(view), BACKWARD, false))
PLAIN_ACTION(frame_after, flame_move_sideways(flame_state_of(view), FORWARD, false))
PLAIN_ACTION(callee, flame_move_down(flame_state_of(view), false))
PLAIN_ACTION(caller, flame_move_up(flame_state_of(view), false))
PLAIN_ACTION(fork_below, flame_move_down(flame_state_of(view), true))
PLAIN_ACTION(fork_above, flame_move_up(flame_state_of(view), true))
PLAIN_ACTION(top_frame, flame_state_of(view)->cursor = flame_state_of(view)->zoom)
PLAIN_ACTION(bottom_frame, flame_move_to_bottom(flame_state_of(view)))
PLAIN_ACTION(zoom_to_frame, zoom_in(view))
PLAIN_ACTION(zoom_to_caller, zoom_out(flame_state_of(view)))
PLAIN_ACTION(show_all_frames, flame_zoom_to(flame_state_of(view), 0))
PLAIN_ACTION(host_time, switch_time(view))

static const struct action actions[] = {
    {"previous-frame", "To the frame on the left", previous_frame},
    {"next-frame", "To the frame on the right", next_frame},
    {"frame-before", "Left by one frame, however narrow", frame_before},
    {"frame-after", "Right by one frame, however narrow", frame_after},
    {"callee", "Down to the widest callee", callee},
    {"caller", "Up to the caller", caller},
    {"fork-below", "Down to where the stack forks", fork_below},
    {"fork-above", "Up to where the stack forks", fork_above},
    {"top-frame", "To the top frame", top_frame},
    {"bottom-frame", "Down to the end of the widest stack", bottom_frame},
    {"zoom-to-frame", "Zoom in on this frame", zoom_to_frame},
    {"zoom-to-caller", "Zoom out by one level", zoom_to_caller},
    {"show-all-frames", "Show the whole graph", show_all_frames},
    {"host-time", "Switch between device and host time", host_time},
    {"nest-by", "Nest by module, function, range or all", nest_by, "[GROUPING]"},
};

const struct action_set flame_actions = {"flame", "Flame graph", actions, COUNT_OF(actions)};

static const struct action_set *const sets[] = {&flame_actions, NULL};

static const struct hint hints[] = {
    {"previous-frame callee caller next-frame", "move"},
    {"open", "zoom"},
    {"back", "zoom out"},
    {"next-interest", "next change"},
    {"switch-side", "A or B"},
    {"host-time", "host"},
    {"host-time", "device"},
    {"search", "search"},
    {"nest-by", "nest"},
    {"next-view", "view"},
    {"show-in-timeline", "timeline"},
    {"fork-below fork-above", "fork"},
    {"filter", "filter"},
    {"export", "export"},
    {0},
};

const struct view_type flame_view = {
    .state_size = sizeof(struct flame_state),
    .action_sets = sets,
    .hints = hints,
    .refresh = refresh,
    .forget = forget,
    .draw = flame_draw,
    .place = place,
    .search = flame_search,
    .seek_interest = seek_interest,
    .open = open_frame,
    .back = back,
    .write_cursor = write_cursor,
    .read_cursor = read_cursor,
    .copy = copy,
    .export = export,
    .write_status = write_status,
    .offers = offers,
};
