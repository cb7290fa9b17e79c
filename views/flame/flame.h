/* The flame graph in the viewer. With two traces, its frames show how B differs from A. */
#ifndef KERNAV_VIEWS_FLAME_FLAME_H
#define KERNAV_VIEWS_FLAME_FLAME_H

#include "views/view.h"

extern const struct view_type flame_view;
extern const struct action_set flame_actions;

#endif
