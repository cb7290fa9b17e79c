/* A drill-down in which the user picks one or several items from a list. */
#ifndef KERNAV_VIEWS_CHOICE_VIEW_H
#define KERNAV_VIEWS_CHOICE_VIEW_H

#include "views/report_view.h"

struct choice {
    const char *name;
    const char *detail; /* may be NULL */
    uint32_t value;
    bool marked;
};

struct choices {
    const char *title;
    const char *introduction; /* may be NULL */
    const char *detail_title; /* may be NULL */
    VECTOR(struct choice) items;
    const void *context;
    bool several; /* items can be marked */
    bool changed; /* the user has marked or unmarked some */
    /* Gets the view that the list was opened from, once the list has closed. */
    void (*answer)(struct view *view, const struct choices *choices, const struct choice *at_cursor);
};

extern const struct view_type choice_view;
extern const struct action_set choice_actions;

/* The action sets of choice_view, for a similar view that is not a drill-down and handles the user's answer itself. */
extern const struct action_set *const choice_sets[];
void choice_view_accept(struct view *view);

/* For the maker that is given to report_view_open with choice_view. `choices` must last as long as `arena`. */
struct report *choices_report(struct arena *arena, struct choices *choices);

#endif
