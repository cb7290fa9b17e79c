/* The inspector under a timeline: the details of the cursor's event, and lists of events summed by name. */
#ifndef KERNAV_VIEWS_TIMELINE_INSPECTOR_H
#define KERNAV_VIEWS_TIMELINE_INSPECTOR_H

#include "views/timeline/details.h"

/* What a list sums. The first that applies is taken. */
enum list_subject {
    LIST_SELECTION, /* what is being measured */
    LIST_SPOTLIGHT, /* the stretch that another pane pointed at */
    LIST_BAND,      /* the layer, part or annotation under the cursor */
    LIST_CELL,      /* the cursor's cell, when it holds several events */
    LIST_LAUNCHED,  /* the work that the cursor's event launched */
    LIST_WITHIN,    /* the work that ran during the cursor's event, such as an annotation on a device */
    LIST_WINDOW,    /* all that is in view */
};

struct listing {
    enum list_subject subject;
    struct time_range range;
    struct timeline_row row; /* whose events are summed: a group for all its work, or a lane */
    struct event_list events;
    int64_t busy_ns;
};

struct sum_list {
    struct arena *arena;
    struct listing listing;
    struct name_sums sums;
    size_t scrolled;
};

/* The second list is of the window. It fills the lines that the first leaves, unless that is of the window too. */
enum { LIST_COUNT = 2 };

enum choice { CHOICE_NONE, CHOICE_DETAIL, CHOICE_SUM };

/* Start it zeroed. */
struct inspector {
    const struct panel *panel; /* NULL until the first update */
    size_t row;                /* these three are where its cursor was */
    slice_id slice;
    int64_t focus;
    struct arena *details_arena;
    struct event_details details;
    struct sum_list lists[LIST_COUNT];
    bool shows_second_list;
    enum choice choice; /* the row that Enter goes to; it is dropped when the cursor moves */
    size_t chosen_list;
    size_t chosen;
};

void inspector_forget(struct inspector *inspector);

/* A selection or a band is described by its list alone. */
static inline bool inspector_has_details(const struct inspector *inspector)
{
    return inspector->lists[0].listing.subject != LIST_SELECTION && inspector->lists[0].listing.subject != LIST_BAND;
}

/* Whether the first list matters more than the details, and so has the first claim on lines. */
static inline bool inspector_list_leads(const struct inspector *inspector)
{
    return inspector->choice == CHOICE_NONE ? inspector->lists[0].listing.subject <= LIST_CELL
                                            : inspector->choice == CHOICE_SUM;
}

/* The lines that it takes at least, of `height` that it shares with `panel_count` panels. */
int32_t inspector_least_height(const struct inspector *inspector, int32_t height, size_t panel_count);

void inspector_draw(struct inspector *inspector, struct canvas canvas, struct arena *scratch);

#endif
