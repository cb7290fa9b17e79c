/* The Timeline pane, and the two stacked timelines of the Compare pane. */
#ifndef KERNAV_VIEWS_TIMELINE_TIMELINE_H
#define KERNAV_VIEWS_TIMELINE_TIMELINE_H

#include "views/view.h"

extern const struct view_type timeline_view;
extern const struct view_type compare_timelines_view;
extern const struct action_set timeline_actions;

/* For a view of either type. */
void timeline_follow_wait(struct view *view);
void timeline_retrace_wait(struct view *view);
void timeline_show_path(struct view *view);
void timeline_toggle_path(struct view *view);

#endif
