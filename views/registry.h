/* Every view, declared once. An entry gives the viewer a view, and gives the command line a report with its help.
 * Its columns become fields of the filter language, and a section of the manual. */
#ifndef KERNAV_VIEWS_REGISTRY_H
#define KERNAV_VIEWS_REGISTRY_H

#include "views/view.h"

enum pane { PANE_OVERVIEW, PANE_TIMELINE, PANE_OPS, PANE_KERNELS, PANE_MEMORY, PANE_COMPARE, PANE_COUNT };

/* Each option belongs to one group, and a command lists the groups that it takes. All take OPTIONS_COMMON. */
enum option_group {
    OPTIONS_COMMON = 0,
    OPTIONS_FORMAT = 1 << 20,
    OPTIONS_REPORT = 1 << 0 | OPTIONS_FORMAT,
    OPTIONS_PAIR = 1 << 1,
    OPTIONS_VIEW = 1 << 2,
    OPTIONS_VIEWER = 1 << 3,
    OPTIONS_GROUPING = 1 << 4,
    OPTIONS_OP_CHARTS = 1 << 5,
    OPTIONS_MOMENT = 1 << 6,
    OPTIONS_METHOD = 1 << 7,
    OPTIONS_METRIC = 1 << 8,
    OPTIONS_GATE = 1 << 9,
    OPTIONS_THRESHOLD = 1 << 10,
    OPTIONS_PEAKS = 1 << 11,
    OPTIONS_CHANGES = 1 << 12,
    OPTIONS_MODULE = 1 << 13,
};

enum { MOST_VIEWS = 48, MOST_EXAMPLES = 4 };

struct command {
    const char *name; /* "kernels", "compare align"; "" for the viewer */
    const char *operands;
    const char *help;
    size_t fewest_traces;
    size_t most_traces;
    uint32_t options;                        /* enum option_group */
    compare_report *compare;                 /* for a command that starts with "compare" */
    compare_report *compare_for_people;      /* for text and HTML, where that differs */
    const char *examples[MOST_EXAMPLES + 1]; /* what follows the command's name; NULL ends them */
};

/* Such a command reads its traces one after another, and never holds all of them. */
static inline bool command_takes_many_runs(const struct command *command)
{
    return command->most_traces == SIZE_MAX;
}

struct view_entry {
    enum pane pane;
    const char *id;    /* as --view takes it: "ops.roofline" */
    const char *title; /* "roofline" */
    const struct view_type *type;
    const struct analysis *analysis; /* what a report view shows: one of these two */
    compare_report *compare;
    const struct column_set *const *column_sets;    /* of a view without an analysis; they end in NULL */
    bool (*has_content)(const struct trace *trace); /* NULL for any trace */
    bool optional;                                  /* left out where it has no content */
    bool (*leads)(const struct trace *trace); /* whether its pane opens on it, before the earlier views; may be NULL */
    bool needs_two_traces;
    struct command command; /* that prints this view by default; its name is NULL where there is none */
    const char *view_of;    /* else the command whose --view takes the part of the id after the dot; or NULL */
};

/* In the order of the panes. */
extern const struct view_entry registry[];
extern const size_t registry_count;

/* Every set of actions, the global one first. Ends in NULL. */
extern const struct action_set *const all_action_sets[];
extern const struct action_set global_actions;

/* The result of the last query, in shell/sql_view.c. */
extern const struct view_type sql_view;
extern const struct action_set sql_actions;

const char *pane_title(enum pane pane);

/* By id, or the first of a pane by its name. Fails the job with ERROR_USAGE. */
const struct view_entry *registry_find(const char *id);

bool entry_is_offered(const struct view_entry *entry, const struct trace *trace, uint32_t trace_count);

/* Returns the pane's view whose `leads` is true for this trace, or else its first view that has something to show. */
const struct view_entry *pane_first_entry(enum pane pane, const struct trace *trace);

/* The commands that print no view. */
extern const struct command viewer_command;
extern const struct command what_if_command;
extern const struct command export_command;
extern const struct command sql_command;

/* The commands one by one, the viewer first; NULL after the last. */
const struct command *registry_command(size_t index);

/* NULL when there is none. */
const struct command *registry_command_named(const char *name);

/* The views that a command prints, one by one, its default first; NULL after the last. */
const struct view_entry *registry_command_view(const struct command *command, size_t index);

/* The column sets of all views, one by one; NULL after the last. */
const struct column_set *registry_column_set(size_t index);

filter_knows_column registry_knows_column;

#endif
