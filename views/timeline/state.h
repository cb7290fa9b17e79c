/* The state of a timeline view: one panel, or the two of a comparison. */
#ifndef KERNAV_VIEWS_TIMELINE_STATE_H
#define KERNAV_VIEWS_TIMELINE_STATE_H

#include "views/timeline/inspector.h"

enum { MARK_COUNT = 128 };

struct timeline_mark {
    bool set;
    uint32_t side;
    struct time_range window;
    int64_t focus;
    struct timeline_row row;
    slice_id slice;
};

/* The idle gaps, or the differences, that `{` and `}` visit from the largest down. */
struct tour {
    struct arena *arena; /* NULL until it is first asked for */
    const struct table *table;
    index_vector rows;
    size_t visited; /* the number of the current one, from 1 */
    struct buffer caption;
};

struct timeline {
    struct panel panels[2];
    size_t panel_count;
    int64_t offset_ns; /* from a time of A to the time of B that is drawn under it */
    struct arena *survey_arena;
    struct arena *highlight_arena; /* NULL until the critical path is first shown for these scopes */
    const struct path_highlight *highlights[2];
    bool shows_path;
    struct arena *search_arena;
    const struct pattern *searched; /* what the active panel's `matches` are for */
    struct tour tour;
    struct inspector inspector;             /* of the active panel; use timeline_inspector */
    struct timeline_mark marks[MARK_COUNT]; /* by ASCII character */
};

/* The side that has the cursor, and its panel. */
uint32_t timeline_side(const struct view *view);
struct panel *timeline_panel(const struct view *view);

/* Up to date with the cursor. Its `panel` is NULL while there is nothing to inspect. */
struct inspector *timeline_inspector(const struct view *view);
void timeline_choose_row(struct view *view, enum direction direction);

/* Goes to the event of the inspector's chosen row, or to the longest under a band. False when there is none. */
bool timeline_open_row(struct view *view);

/* Goes to a slice so that timeline_retrace_wait comes back. */
void timeline_leave_for(struct view *view, slice_id slice);

void timeline_search(struct view *view, const struct pattern *pattern, enum direction direction);
void timeline_forget_search(struct timeline *timeline);

void timeline_tour(struct view *view, enum direction direction);
void timeline_forget_tour(struct timeline *timeline);

#endif
