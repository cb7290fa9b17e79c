/* What the inspector says about one event. */
#ifndef KERNAV_VIEWS_TIMELINE_DETAILS_H
#define KERNAV_VIEWS_TIMELINE_DETAILS_H

#include "views/timeline/panel.h"

enum { MOST_DETAIL_LINES = 6 };

/* Where the line is too long, `name` is cut before `rest` is. */
struct detail_line {
    const char *label;
    const char *name;
    const char *rest; /* may be NULL */
    slice_id slice;   /* the event that the line names, or NO_INDEX */
    bool joins;       /* it may be added to the line above when lines are scarce */
    bool is_path;     /* `name` is cut on the left */
    bool is_notice;
};

/* The lines come with the most useful first. */
struct event_details {
    struct detail_line headline;
    struct detail_line lines[MOST_DETAIL_LINES];
    size_t count;
};

/* Of the cursor's slice; without one, the headline tells of the cursor's row and moment. */
struct event_details details_at_cursor(struct arena *arena, const struct panel *panel);

/* Its `slice` is NO_INDEX when the event waited for nothing that is known. */
struct detail_line details_of_wait(struct arena *arena, const struct panel *panel, slice_id slice);

#endif
