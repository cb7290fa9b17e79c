/* Searching as the user types. The views do the finding. */
#include "views/shell/state.h"

const struct pattern *view_search_pattern(const struct view *view)
{
    return view->viewer->search.pattern;
}

void search_clear(struct viewer *viewer)
{
    struct search *search = &viewer->search;
    arena_destroy(search->arena);
    search->arena = NULL;
    search->pattern = NULL;
    search->pending = false;
}

static void find(struct viewer *viewer, enum direction direction)
{
    struct frame *frame = frames_current(viewer);
    if (frame_abilities(frame)->search) {
        frame->view.type->search(&frame->view, viewer->search.pattern, direction);
    }
}

static void search_for(struct viewer *viewer, const char *text)
{
    search_clear(viewer);
    if (*text) {
        viewer->search.arena = arena_create(viewer->arena);
        viewer->search.pattern = pattern_compile(viewer->search.arena, bytes_of(text));
        if (!jobs_running(viewer)) {
            find(viewer, HERE);
        }
    }
}

static void return_to_origin(struct viewer *viewer)
{
    struct frame *frame = frames_current(viewer);
    if (frame_abilities(frame)->read_cursor) {
        frame->view.type->read_cursor(&frame->view, buffer_text(&viewer->search.origin));
    }
}

void search_catch_up(struct viewer *viewer)
{
    if (viewer->search.pending) {
        viewer->search.pending = false;
        viewer->message[0] = '\0';
        return_to_origin(viewer);
        search_for(viewer, viewer->prompt.text);
    }
}

void search_abandon(struct viewer *viewer)
{
    search_clear(viewer);
    return_to_origin(viewer);
}

void search_action(struct view *view, const char *text)
{
    struct viewer *viewer = view->viewer;
    if (*text) {
        search_for(viewer, text);
        return;
    }
    search_clear(viewer);
    viewer->search.origin.size = 0;
    if (frame_abilities(frame_of(view))->write_cursor) {
        view->type->write_cursor(view, &viewer->search.origin);
    }
    view_prompt(view, "/", "", NULL);
    viewer->asking = ASKING_SEARCH;
}

void search_again(struct view *view, enum direction direction)
{
    if (view->viewer->search.pattern) {
        find(view->viewer, direction);
    } else {
        view_message(view, "Nothing has been searched for");
    }
}
