/* Moving the cursor and the zoom. Nothing here takes longer than the depth of a stack or a bisection. */
#include "base/sort.h"
#include "views/flame/state.h"

/* A frame of so many columns is seen. To zoom in further would hide the other matches of a search. */
enum { VISIBLE_WIDTH = 2 };

static bool is_under(const struct flame_state *state, uint32_t frame, uint32_t top)
{
    while (frame > top) {
        frame = flame_frame(state, frame)->parent;
    }
    return frame == top;
}

/* Frames from `first` up to but not including `end`. */
struct frame_run {
    size_t first;
    size_t end;
};

/* The frames under the zoom at the cursor's depth, which lie side by side. */
static struct frame_run cursor_level(const struct flame_state *state)
{
    struct frame_run run = {state->zoom, state->zoom + 1};
    for (uint32_t depth = flame_frame(state, state->zoom)->depth; depth < flame_frame(state, state->cursor)->depth;
         depth++) {
        const struct stack_frame *last = flame_frame(state, (uint32_t)run.end - 1);
        run = (struct frame_run){flame_frame(state, (uint32_t)run.first)->first_child,
                                 last->first_child + last->child_count};
    }
    return run;
}

static int32_t end_column(const struct flame_state *state, size_t index)
{
    const struct stack_frame *frame = flame_frame(state, (uint32_t)index);
    return flame_column(state, saturating_add(frame->start_ns, frame->total_ns));
}

/* The first frame of a run that ends after a column; `end` when there is none. */
static size_t first_past(const struct flame_state *state, struct frame_run run, int32_t column)
{
    BISECT(run.first, run.end, end_column(state, middle) <= column);
    return run.first;
}

void flame_move_sideways(struct flame_state *state, enum direction direction, bool by_column)
{
    const struct frame_run level = cursor_level(state);
    const size_t cursor = state->cursor;
    if (direction == FORWARD ? cursor + 1 >= level.end : cursor == level.first) {
        return;
    }
    size_t next = direction == FORWARD ? cursor + 1 : cursor - 1;
    /* Of the frames that end in one column, only the first has a width on screen. */
    if (by_column && direction == FORWARD) {
        const size_t wide = first_past(state, (struct frame_run){next, level.end}, end_column(state, cursor));
        next = wide < level.end ? wide : next;
    } else if (by_column) {
        next = first_past(state, (struct frame_run){level.first, next}, end_column(state, next) - 1);
    }
    state->cursor = (uint32_t)next;
}

void flame_move_down(struct flame_state *state, bool to_fork)
{
    while (flame_frame(state, state->cursor)->child_count > 0) {
        state->cursor = flame_frame(state, state->cursor)->first_child;
        if (!to_fork || flame_frame(state, state->cursor)->child_count > 1) {
            return;
        }
    }
}

void flame_move_to_bottom(struct flame_state *state)
{
    while (flame_frame(state, state->cursor)->child_count > 0) {
        flame_move_down(state, true);
    }
}

void flame_move_up(struct flame_state *state, bool to_fork)
{
    while (state->cursor > 0) {
        state->cursor = flame_frame(state, state->cursor)->parent;
        if (!to_fork || flame_frame(state, state->cursor)->child_count > 1) {
            break;
        }
    }
    state->zoom = state->cursor < state->zoom ? state->cursor : state->zoom;
}

void flame_place(struct flame_state *state, uint32_t cursor, uint32_t zoom)
{
    state->cursor = cursor;
    state->zoom = is_under(state, cursor, zoom) && flame_frame(state, zoom)->total_ns > 0 ? zoom : 0;
}

void flame_zoom_to(struct flame_state *state, uint32_t frame)
{
    if (frame == state->zoom) {
        return;
    }
    if (state->earlier_zoom_count == MOST_REMEMBERED_ZOOMS) {
        memmove(state->earlier_zooms, state->earlier_zooms + 1,
                --state->earlier_zoom_count * sizeof *state->earlier_zooms);
    }
    state->earlier_zooms[state->earlier_zoom_count++] = state->zoom;
    state->earlier_zoom_count = frame == 0 ? 0 : state->earlier_zoom_count;
    state->first_level = 0;
    flame_place(state, is_under(state, state->cursor, frame) ? state->cursor : frame, frame);
}

bool flame_zoom_back(struct flame_state *state)
{
    if (state->zoom == 0) {
        return false;
    }
    uint32_t earlier = state->zoom;
    while (earlier == state->zoom || !is_under(state, state->zoom, earlier)) {
        earlier = state->earlier_zoom_count ? state->earlier_zooms[--state->earlier_zoom_count] : 0;
    }
    state->zoom = earlier;
    return true;
}

void flame_reveal(struct flame_state *state, uint32_t frame)
{
    /* A frame that only the other run has is shown by the nearest caller that has a width. */
    uint32_t zoom = frame;
    while (zoom > 0 && flame_frame(state, zoom)->total_ns == 0) {
        zoom = flame_frame(state, zoom)->parent;
    }
    const double widest_ns = (double)flame_frame(state, zoom)->total_ns * state->width / VISIBLE_WIDTH;
    if (is_under(state, frame, state->zoom) && (double)flame_frame(state, state->zoom)->total_ns <= widest_ns) {
        zoom = state->zoom;
    } else {
        while (zoom > 0 && (double)flame_frame(state, flame_frame(state, zoom)->parent)->total_ns <= widest_ns) {
            zoom = flame_frame(state, zoom)->parent;
        }
    }
    flame_place(state, frame, zoom);
}
