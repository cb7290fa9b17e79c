/* The interface between a view and the viewer: the functions that a view provides, and those that it may call.
 *
 * A view is made for one trace or for the comparison, and is made again when those change. All its functions run on the
 * main thread inside a job. If that job fails, the viewer shows the error as a message. */
#ifndef KERNAV_VIEWS_VIEW_H
#define KERNAV_VIEWS_VIEW_H

#include "base/job.h"
#include "compare/compare.h"
#include "ui/action.h"
#include "ui/axis.h"

struct viewer;

struct view {
    const struct view_type *type;
    struct viewer *viewer;
    struct arena *arena; /* goes with the view */
    void *state;         /* `state_size` bytes, zeroed */
};

enum direction { BACKWARD = -1, HERE = 0, FORWARD = 1 };

/* A row of a table; without a table, a slice. */
struct cursor_row {
    const struct table *table;
    size_t row;
    slice_id slice;
};

/* Only `refresh` and `draw` are needed. */
struct view_type {
    size_t state_size;
    const struct action_set *const *action_sets; /* the first has the first claim on a key; ends in NULL */
    const struct hint *hints;                    /* the most useful first; ends in a zeroed one */

    /* The scopes are new. It is called before any other, and may start a job: then no other is called
     * until that is done. */
    void (*refresh)(struct view *view);
    /* The scopes are about to be freed. */
    void (*forget)(struct view *view);
    /* Also called while the view's other jobs run. `scratch` lasts for this frame. */
    void (*draw)(struct view *view, struct canvas canvas, struct arena *scratch);

    /* Where the cursor is, for `t`, narrowing to a step, `A` and `B`. */
    struct place (*place)(struct view *view);
    /* What a what-if starts from. False when the cursor is on nothing. */
    bool (*cursor_row)(struct view *view, struct cursor_row *row);
    /* For `t`, `:goto` (an empty range) and `[` `]` (with `step` set). */
    void (*go_to)(struct view *view, struct place place);
    /* To the next or previous match, wrapping round; while the user types, to the first at or after the cursor. */
    void (*search)(struct view *view, const struct pattern *pattern, enum direction direction);
    void (*seek_interest)(struct view *view, enum direction direction);
    /* Enter, and Esc. `back` is false when the view has nothing of its own to leave. */
    void (*open)(struct view *view);
    bool (*back)(struct view *view);

    /* For --cursor, reloading and an abandoned search. The text that is read may be anything. */
    void (*write_cursor)(struct view *view, struct buffer *text);
    void (*read_cursor)(struct view *view, const char *text);
    /* For `y`. */
    void (*copy)(struct view *view, struct buffer *text);
    /* For `e`. Without it, `e` writes the scope as a trace. */
    void (*export)(struct view *view, const char *path);

    /* A few words for the header, such as how the rows are grouped. */
    void (*write_status)(struct view *view, struct buffer *text);
    /* Whether a filter term on this column has any effect here. */
    bool (*has_column)(struct view *view, struct bytes name);
    /* Whether a hint is of use just now. */
    bool (*offers)(struct view *view, const struct hint *hint);
    /* Called after the last of a run of keys, for work that a held key should not repeat. */
    void (*catch_up)(struct view *view);

    /* For axis_actions; the axis may be NULL. `axis_moved` follows a zoom or a pan. */
    struct axis *(*axis)(struct view *view);
    void (*axis_moved)(struct view *view);
};

/* Zooming, panning and going from step to step, for any view with an axis. */
extern const struct action_set axis_actions;
/* Method, metric and swapping, for the views of the Compare pane. */
extern const struct action_set compare_actions;

/* The scope of the view's own trace. */
const struct scope *view_scope(const struct view *view);

/* For the views of the Compare pane, which are only refreshed once these exist. `side` is 0 for A.
 * Both scopes may be of one trace. */
const struct scope *view_compared_scope(const struct view *view, uint32_t side);
const struct comparison *view_comparison(const struct view *view);

/* The side that `x` has chosen: 0 for A. */
uint32_t view_side(const struct view *view);

/* What to highlight, or NULL. It lasts until the user searches again. */
const struct pattern *view_search_pattern(const struct view *view);

/* Narrows every pane to a range of the view's trace; `u` undoes it. */
void view_set_range(struct view *view, struct time_range range);

/* Shown in the footer until the next key. */
void view_message(struct view *view, const char *format, ...) PRINTF_LIKE(2, 3);

/* `answer` gets the line, or the next key as text; it is not called when the user gives up. `label` is a literal. */
void view_prompt(struct view *view, const char *label, const char *initial, action_handler *answer);
void view_await_key(struct view *view, const char *label, action_handler *answer);

/* Runs `work` on another thread and then `done` on this one, each with a copy of `request` in a new
 * arena. That arena is destroyed after `done`, unless it returns true to keep it: it is a child of the
 * view's. When the work fails or a key interrupts it, `done` is not called. Only one job runs at a time,
 * and meanwhile nothing of the view is called but `draw`. */
struct view_job {
    const char *title; /* "Searching" */
    size_t request_size;
    void (*work)(struct arena *arena, void *request);
    bool (*done)(struct view *view, struct arena *arena, void *request);
};

void view_start_job(struct view *view, const struct view_job *job, const void *request);

/* Drills down into the details of a slice. */
void view_open_slice(struct view *view, const struct scope *scope, slice_id slice);

/* Goes to the Timeline pane of the place's trace; Esc comes back. */
void view_show_in_timeline(struct view *view, struct place place);

#endif
