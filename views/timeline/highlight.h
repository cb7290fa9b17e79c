/* The critical path in a timeline. Drawing it takes logarithmic time for each cell. */
#ifndef KERNAV_VIEWS_TIMELINE_HIGHLIGHT_H
#define KERNAV_VIEWS_TIMELINE_HIGHLIGHT_H

#include "views/timeline/panel.h"

/* May be slow, so make it in a job. NULL when the scope has no path. */
const struct path_highlight *highlight_create(struct arena *arena, const struct scope *scope);

/* From the start of the path to its end. */
struct time_range highlight_range(const struct path_highlight *highlight);

/* These take a panel that has a highlight, and canvases as wide as its axis. */

/* One line that shows which part of the path each moment is. */
void highlight_draw_strip(const struct panel *panel, struct canvas cells);

/* Fades the cells of a drawn row that are off the path, and fills the empty ones that are on it. */
void highlight_mark_row(const struct panel *panel, struct timeline_row row, struct canvas cells);

/* Whether some cell of the window shows a time that was not replayed. */
bool highlight_has_holes(const struct panel *panel);

#endif
