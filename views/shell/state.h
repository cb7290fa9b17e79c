/* The state of the viewer, which the files of this folder share. Views see it only through views/view.h. */
#ifndef KERNAV_VIEWS_SHELL_STATE_H
#define KERNAV_VIEWS_SHELL_STATE_H

#include "ui/background.h"
#include "ui/keymap.h"
#include "ui/prompt.h"
#include "ui/terminal.h"
#include "views/registry.h"
#include "views/viewer.h"

enum { MESSAGE_SIZE = 4096 };

enum frame_status { FRAME_STALE, FRAME_REFRESHING, FRAME_READY, FRAME_FAILED };

/* A view, and what the viewer keeps about it. */
struct frame {
    struct view view;
    const struct view_entry *entry; /* a drill-down has that of its root */
    uint32_t side;
    const char *title; /* of a drill-down */
    struct frame *parent;
    struct frame *child;
    enum frame_status status;
    struct error failure;
    const char *wanted_cursor;              /* to go to once it is ready; or NULL */
    struct place wanted_place;              /* likewise */
    void (*wanted_deed)(struct view *view); /* to do once it is there; or NULL */
};

/* What the user has narrowed every pane to. */
struct selection {
    const char *filter;
    struct time_range ranges[2];
};

struct scopes {
    struct arena *arena;
    const struct filter *filter;
    const struct scope *sides[2];
};

struct traces {
    struct arena *arena;
    const char *paths[2];
    const struct trace *sides[2];
    uint32_t count;
};

/* A step or a rank that was sent to the Compare pane. */
struct pick {
    enum pick_kind { PICK_NONE, PICK_STEP, PICK_RANK } kind;
    uint32_t side;
    uint32_t index;
};

struct compared {
    struct arena *arena;
    const struct scope *scopes[2];
    const struct comparison *comparison; /* NULL until a view needs it */
};

/* Which keys stop a job, once it has run for long enough to be seen. */
enum job_stopping { STOPPED_BY_ANY_KEY, STOPPED_BY_LEAVING, STOPPED_BY_BACK };

struct running_job {
    const struct view_job *type;
    struct frame *frame;
    struct arena *arena;
    void *request;
    enum job_stopping stopping;
    void (*failed)(struct viewer *viewer, const struct error *error); /* NULL to show the error */
    size_t early_keys;                                                /* typed before it could be seen */
};

enum asking { ASKING_NOTHING, ASKING_LINE, ASKING_SEARCH, ASKING_KEY };

struct search {
    struct arena *arena;
    const struct pattern *pattern;
    struct buffer origin; /* the cursor when the prompt opened */
    bool pending;         /* the prompt has changed since the last search */
};

struct whereabouts {
    const struct view_entry *entry;
    uint32_t side;
};

struct viewer {
    struct arena *arena;
    struct arena *scratch; /* emptied between steps; closed views end here, as their code may still be running */
    const struct viewer_options *options;
    struct terminal *terminal;
    struct background *background;
    struct running_job running;
    struct keymap keymap;

    struct traces traces;
    struct selection selection;
    VECTOR(struct selection) earlier_selections;
    struct scopes scopes;
    struct pick picks[2];
    enum compare_method method;
    struct compare_options compare_options;
    struct compared compared;

    struct frame *start; /* the run picker, which is current while there are no traces */
    struct frame *roots[2][MOST_VIEWS];
    struct whereabouts at;
    struct whereabouts came_from; /* where Esc goes back to; its entry may be NULL */
    const struct view_entry *last_entries[PANE_COUNT];

    enum asking asking;
    action_handler *answer;
    struct prompt prompt;
    struct arena *words_arena;
    struct search search;
    char message[MESSAGE_SIZE];
    bool message_is_error;
    const char *export_path;   /* while asking whether to replace it */
    const char *what_if_line;  /* the last that was asked */
    const char *sql_line;      /* likewise */
    const char *sql_query;     /* the last that had a result; or NULL */
    const char *parting_words; /* printed on the way out; or NULL */

    const struct frame *laid_out; /* the last that was drawn, unless it has changed since */
    const struct frame *visited;  /* the last that was current */
    struct frame *busy;           /* being refreshed, drawn or handed a result, so that a failure is its own */
    int64_t shown_ms;
    bool catching_up;
    bool quitting;
    struct error fatal; /* why, when it was not the user's wish */
};

static inline struct frame *frame_of(struct view *view)
{
    return (struct frame *)view;
}

/* frames.c: the views that exist, and going from one to another. */
struct frame *frame_create(struct viewer *viewer, const struct view_type *type, const struct view_entry *entry,
                           uint32_t side);
struct frame *frames_current(struct viewer *viewer);
struct frame *frames_root(struct viewer *viewer);
/* Returns the frame's view_type. While the view is not ready to be called, it returns a type that has no functions. */
const struct view_type *frame_abilities(const struct frame *frame);
void frame_close_drill_downs(struct frame *frame);
void frames_go(struct viewer *viewer, const struct view_entry *entry);
/* Goes to a view that starts afresh; Esc comes back. */
struct frame *frames_open_anew(struct viewer *viewer, const struct view_entry *entry);
void frames_outdate(struct viewer *viewer, bool only_compare_pane);
void frames_close(struct viewer *viewer, bool only_compare_pane);
/* Replaces every view with a new one that will go to the same place. */
void frames_renew(struct viewer *viewer);
/* Does one step of the work that makes the current view ready and moves its cursor where it was asked to be. Returns
 * false when nothing is left to do. */
bool frames_settle(struct viewer *viewer);
uint32_t viewer_trace_side(const struct viewer *viewer);
/* Switches to the timeline, goes to `place` unless that is empty, and then calls `deed`. */
void frames_do_in_timeline(struct view *view, struct place place, void (*deed)(struct view *view));
/* Returns the place at the cursor. In a drill-down that has none, it returns the place of the row that was opened. */
struct place frame_place(struct frame *frame);

/* jobs.c */
void jobs_start(struct viewer *viewer, struct running_job running, const void *request);
bool jobs_running(const struct viewer *viewer);
/* Returns how long it is until the running job's progress is shown, or 0 if it is shown already. */
int32_t jobs_time_until_seen(const struct viewer *viewer);
/* Hands over the result of a job that has ended. False when none has. */
bool jobs_collect(struct viewer *viewer);
void viewer_show_error(struct viewer *viewer, const struct error *error);

/* input.c */
enum { MOST_ACTION_SETS = 8 };
struct active_sets {
    const struct action_set *sets[MOST_ACTION_SETS + 1];
};
struct active_sets input_active_sets(const struct frame *frame);
void input_run(struct viewer *viewer, const struct action *action, const char *argument);
void input_take_key(struct viewer *viewer);
void input_consider_interrupting(struct viewer *viewer);
void input_ask(struct viewer *viewer, const char *label, const char *initial, text_vector words,
               action_handler *answer);
/* Room for the next prompt's completions. */
struct arena *input_words_arena(struct viewer *viewer);

/* search.c */
action_handler search_action;
void search_catch_up(struct viewer *viewer);
void search_abandon(struct viewer *viewer);
void search_again(struct view *view, enum direction direction);
void search_clear(struct viewer *viewer);

/* loading.c */
void loading_start(struct viewer *viewer, const char *const *paths, uint32_t count);
action_handler reload_action;

/* selection.c */
struct scopes scopes_create(struct arena *arena, const struct traces *traces, struct selection selection);
action_handler filter_action, range_action, clear_action, undo_action, narrow_to_step_action;
/* The fields of the filter language and the classes, for a prompt to complete. */
void selection_add_field_words(struct arena *arena, text_vector *words);
void selection_add_class_words(struct arena *arena, text_vector *words);

/* what_if.c */
action_handler what_if_action;

/* sql_view.c */
action_handler sql_action;

/* comparing.c */
bool viewer_has_picks(const struct viewer *viewer);
void comparing_forget_picks(struct viewer *viewer);
/* Sends the step or the rank at the cursor to one side of the Compare pane. */
void comparing_pick(struct view *view, uint32_t side);
void comparing_start(struct viewer *viewer);
void comparing_outdate(struct viewer *viewer);
bool pick_is_valid(const struct viewer *viewer, struct pick pick);

/* copying.c, exporting.c and reopening.c */
void copy_to_clipboard(struct viewer *viewer, struct bytes text);
action_handler copy_action, export_action, print_command_action;

/* address.c: the place in the viewer as the text of --cursor. */
const char *address_write(struct viewer *viewer, struct arena *arena);
void address_follow(struct viewer *viewer, const char *text);

/* screen.c */
void screen_draw(struct viewer *viewer);

#endif
