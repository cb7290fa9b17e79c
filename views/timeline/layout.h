/* Which rows a timeline shows, after folding, pinning and hiding. */
#ifndef KERNAV_VIEWS_TIMELINE_LAYOUT_H
#define KERNAV_VIEWS_TIMELINE_LAYOUT_H

#include "measure/bands.h"

enum row_kind {
    ROW_GROUP, /* a device with its busy time, or a process */
    ROW_LANE,
    ROW_TRACK, /* a folded track */
    ROW_STACK, /* a track's folded Python calls */
    ROW_COUNTER,
    ROW_BANDS, /* a device's layers, or the program's annotations */
};

struct timeline_row {
    enum row_kind kind;
    uint32_t group;
    uint32_t index; /* of its counter; else of its first lane; NO_INDEX for a group or its bands */
};

enum part_state { PART_FOLDED = 1, PART_STACK_FOLDED = 2, PART_PINNED = 4, PART_HIDDEN = 8, PART_LEADS = 16 };

struct layout {
    struct arena *arena;
    const struct trace *trace;
    uint8_t *groups; /* enum part_state for each */
    uint8_t *tracks;
    uint8_t *counters;
    uint8_t *band_rows;            /* for each group */
    const struct band_lane *bands; /* for each device; NULL until they are known */
    VECTOR(struct timeline_row) rows;
    size_t pinned_count; /* the first rows, which do not scroll */
    size_t hidden_count;
    struct time_range window; /* lanes with nothing in it may be left out, but never `kept_lane` */
    uint32_t kept_lane;
};

/* Deep stacks, crowded tracks and all but the first of many devices or ranks start folded. */
struct layout layout_create(struct arena *arena, const struct trace *trace);

/* Call it after changing a state. */
void layout_update(struct layout *layout);

/* Gives the room of lanes that are empty in this window to others. `cursor` stays; returns its row. */
size_t layout_set_window(struct layout *layout, struct time_range window, size_t cursor);

/* NULL for a group that has no bands. */
const struct band_lane *layout_band_lane(const struct layout *layout, uint32_t group);

/* NO_INDEX for a group, its bands or a counter. */
uint32_t layout_track_of(const struct layout *layout, struct timeline_row row);

/* The state of the row's group, bands, track or counter. */
uint8_t *layout_state_of(const struct layout *layout, struct timeline_row row);

/* The row that shows the same thing as `row` did; else the nearest that holds it; else 0. */
size_t layout_find(const struct layout *layout, struct timeline_row row);

/* Unfolds and unhides what it must for the slice to show, and returns its row. */
size_t layout_reveal(struct layout *layout, slice_id slice);

/* Folds or unfolds at a row; false when there is nothing to fold. */
bool layout_toggle_fold(struct layout *layout, struct timeline_row row);

void layout_show_hidden(struct layout *layout);

#endif
