/* One trace's timeline: its rows, its window of time and its cursor. */
#ifndef KERNAV_VIEWS_TIMELINE_PANEL_H
#define KERNAV_VIEWS_TIMELINE_PANEL_H

#include "measure/name_sums.h"
#include "measure/waits.h"
#include "views/timeline/layout.h"
#include "views/timeline/survey.h"
#include "views/view.h"

enum { CELLS_OF_A_BLOCK = 2 }; /* a narrower slice is only shading */

/* A highlighted stretch of time that `{`, `}` or another pane jumped to. It is shown until the cursor moves. */
struct spotlight {
    struct time_range range;
    const char *caption; /* may be NULL */
};

/* Where the cursor was when a wait, or a row of the inspector, was followed. */
struct trail_stop {
    struct timeline_row row;
    int64_t focus;
    slice_id slice;
    struct time_range window;
};

struct panel {
    const struct trace *trace;
    const struct scope *scope;
    struct layout layout;
    struct axis axis;
    struct time_range fitted; /* the scope's stretch that the window was last fitted to */
    bool opened;              /* it has been shown, so the window and the cursor are the user's */

    size_t row;
    slice_id slice;  /* the cursor's; NO_INDEX where the row has none in view */
    int64_t aim;     /* the moment that moving between rows keeps to */
    size_t scrolled; /* rows above the screen, beside the pinned ones */
    int32_t page;    /* rows on the screen */
    struct spotlight spotlight;
    bool measuring;
    struct time_range measured_from;
    VECTOR(struct trail_stop) trail;

    struct lane_marks passing;
    struct lane_marks matches;
    const struct call_index *calls;
    const struct waits *waits;
    const struct model_map *model;
    const struct event_lists *lists;
    const struct path_highlight *highlight; /* NULL while the critical path is not shown */
};

void panel_start(struct panel *panel, struct arena *arena, const struct trace *trace);

/* A timeline without rows has no cursor. */
static inline bool panel_is_empty(const struct panel *panel)
{
    return panel->layout.rows.count == 0;
}

static inline struct timeline_row panel_row(const struct panel *panel)
{
    return panel->layout.rows.items[panel->row];
}

static inline int64_t panel_cell_length(const struct panel *panel)
{
    return range_length(panel->axis.window) / panel->axis.width;
}

/* The bands of the cursor's row, and the one that shows at the cursor. NULL when there are none. */
const struct band_lane *panel_band_lane(const struct panel *panel);
const struct band *panel_band(const struct panel *panel);

/* The cursor's slice or band, else its moment. */
struct time_range panel_cursor_range(const struct panel *panel);
struct time_range panel_measured(const struct panel *panel);

/* What a folded row shows at a moment: the innermost slice there that is wide enough to name; or NO_INDEX. */
slice_id panel_folded_slice(const struct panel *panel, struct timeline_row row, int64_t time);

/* Puts the cursor on a row, and on the slice of that row which is nearest to `aim`. */
void panel_select_row(struct panel *panel, size_t row);

/* Puts the cursor on the slice of the current row that is nearest to `time`, and makes that time the `aim`. */
void panel_select_time(struct panel *panel, int64_t time);

/* Unfolds and pans as needed. With `zoom` it also makes the slice wide enough to read. */
void panel_select_slice(struct panel *panel, slice_id slice, bool zoom);

/* To the next slice, band or sample of the row that passes the filter; false at the end. */
bool panel_step(struct panel *panel, enum direction direction);

/* After a zoom or a pan: the cursor keeps its slice if that still shows. */
void panel_follow_axis(struct panel *panel);

void panel_go_to(struct panel *panel, struct place place);

#endif
