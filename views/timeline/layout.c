#include "views/timeline/layout.h"

#include "base/sort.h"
#include "store/index.h"

enum { MOST_OPEN_LANES = 24, MOST_OPEN_FUNCTION_LANES = 4, MOST_OPEN_DEVICES = 2, MOST_BOOKKEEPING_SLICES = 16 };

/* With more lanes than this, looking for the empty ones would slow every frame. */
enum { MOST_LANES_TO_THIN = 4000, MOST_TRACKS_ALWAYS_SHOWN = 6 };

static uint32_t first_function_lane(const struct trace *trace, const struct track *track)
{
    size_t lane = track->first_lane;
    BISECT(lane, track->first_lane + track->lane_count, trace->lanes[middle].family != LANES_OF_FUNCTIONS);
    return (uint32_t)lane;
}

static bool is_only_bookkeeping(const struct trace *trace, const struct track *track)
{
    bool only = track->slice_count <= MOST_BOOKKEEPING_SLICES && track->slice_count < trace->slice_count / 2;
    for (slice_id slice = track->first_slice; only && slice < track->first_slice + track->slice_count; slice++) {
        only = slice_has_flag(trace, slice, SLICE_BOOKKEEPING);
    }
    return only;
}

struct layout layout_create(struct arena *arena, const struct trace *trace)
{
    struct layout layout = {arena,
                            trace,
                            ARENA_ARRAY(arena, uint8_t, trace->group_count),
                            ARENA_ARRAY(arena, uint8_t, trace->track_count),
                            ARENA_ARRAY(arena, uint8_t, trace->counter_count),
                            ARENA_ARRAY(arena, uint8_t, trace->group_count)};
    layout.window = RANGE_ALL;
    layout.kept_lane = NO_INDEX;
    uint32_t busy_devices = 0;
    for (uint32_t i = 0; i < trace->group_count; i++) {
        busy_devices += trace->groups[i].device != NO_INDEX && trace->groups[i].track_count > 0;
    }
    for (uint32_t i = 1; i < trace->group_count; i++) {
        const struct group *group = &trace->groups[i];
        const bool folded = group->device == NO_INDEX ? group->rank > 0 : busy_devices > MOST_OPEN_DEVICES;
        layout.groups[i] = folded ? PART_FOLDED : 0;
    }
    for (uint32_t i = 0; i < trace->track_count; i++) {
        const struct track *track = &trace->tracks[i];
        const uint32_t other_lanes = first_function_lane(trace, track) - track->first_lane;
        layout.tracks[i] =
            (uint8_t)((other_lanes > MOST_OPEN_LANES ? PART_FOLDED : 0) |
                      (track->lane_count - other_lanes > MOST_OPEN_FUNCTION_LANES ? PART_STACK_FOLDED : 0) |
                      (is_only_bookkeeping(trace, track) ? PART_HIDDEN : 0));
    }
    /* Where the CPU is the device, the threads that run its ops come before the others. */
    for (uint32_t i = 0; i < trace->device_count; i++) {
        for (size_t at = 0; trace->devices[i].kind == DEVICE_CPU && at < trace->devices[i].work.count; at++) {
            layout.tracks[slice_track(trace, trace->devices[i].work.items[at])] |= PART_LEADS;
        }
    }
    layout_update(&layout);
    return layout;
}

static void add_row(struct layout *layout, enum row_kind kind, uint32_t group, uint32_t index)
{
    VECTOR_PUSH(layout->arena, &layout->rows, (struct timeline_row){kind, group, index});
}

static bool is_worth_a_row(const struct layout *layout, uint32_t lane)
{
    const struct trace *trace = layout->trace;
    return lane == layout->kept_lane || trace->lane_count > MOST_LANES_TO_THIN ||
           lane_slices_in(trace, lane, layout->window).count;
}

/* An empty stream tells that it is idle; a crowd of empty threads or streams tells nothing. */
static bool is_track_worth_rows(const struct layout *layout, uint32_t index)
{
    const struct track *track = &layout->trace->tracks[index];
    bool worth = layout->tracks[index] & PART_PINNED ||
                 layout->trace->groups[track->group].track_count <= MOST_TRACKS_ALWAYS_SHOWN;
    for (uint32_t lane = track->first_lane; !worth && lane < track->first_lane + track->lane_count; lane++) {
        worth = is_worth_a_row(layout, lane);
    }
    return worth;
}

static void add_track(struct layout *layout, uint32_t index)
{
    const struct track *track = &layout->trace->tracks[index];
    if (!is_track_worth_rows(layout, index)) {
        return;
    }
    if (layout->tracks[index] & PART_FOLDED) {
        add_row(layout, ROW_TRACK, track->group, track->first_lane);
        return;
    }
    const uint32_t end = track->first_lane + track->lane_count;
    const uint32_t open_end =
        layout->tracks[index] & PART_STACK_FOLDED ? first_function_lane(layout->trace, track) : end;
    for (uint32_t lane = track->first_lane; lane < open_end; lane++) {
        if (lane == track->first_lane || is_worth_a_row(layout, lane)) {
            add_row(layout, ROW_LANE, track->group, lane);
        }
    }
    if (open_end < end) {
        add_row(layout, ROW_STACK, track->group, open_end);
    }
}

const struct band_lane *layout_band_lane(const struct layout *layout, uint32_t group)
{
    const uint32_t device = layout->trace->groups[group].device;
    return layout->bands && device != NO_INDEX && layout->bands[device].levels[0].count ? &layout->bands[device] : NULL;
}

/* Adds the group's bands, tracks and counters that are pinned, or those that are not, and counts them. */
static size_t add_members(struct layout *layout, uint32_t index, uint8_t pinned, bool shown)
{
    const struct group *group = &layout->trace->groups[index];
    size_t count = 0;
    if (layout_band_lane(layout, index) && (layout->band_rows[index] & (PART_PINNED | PART_HIDDEN)) == pinned &&
        ++count && shown) {
        add_row(layout, ROW_BANDS, index, NO_INDEX);
    }
    const uint8_t wanted[] = {pinned | PART_LEADS, pinned};
    for (size_t pass = 0; pass < COUNT_OF(wanted); pass++) {
        for (uint32_t track = group->first_track; track < group->first_track + group->track_count; track++) {
            if ((layout->tracks[track] & (PART_PINNED | PART_HIDDEN | PART_LEADS)) == wanted[pass] && ++count &&
                shown) {
                add_track(layout, track);
            }
        }
    }
    for (uint32_t counter = group->first_counter; counter < group->first_counter + group->counter_count; counter++) {
        if ((layout->counters[counter] & (PART_PINNED | PART_HIDDEN)) == pinned && ++count && shown) {
            add_row(layout, ROW_COUNTER, index, counter);
        }
    }
    return count;
}

static size_t count_hidden(const uint8_t *states, size_t count)
{
    size_t hidden = 0;
    for (size_t i = 0; i < count; i++) {
        hidden += (states[i] & PART_HIDDEN) != 0;
    }
    return hidden;
}

void layout_update(struct layout *layout)
{
    const struct trace *trace = layout->trace;
    layout->rows.count = 0;
    for (uint32_t group = 0; group < trace->group_count; group++) {
        if ((layout->groups[group] & (PART_PINNED | PART_HIDDEN)) == PART_PINNED) {
            add_row(layout, ROW_GROUP, group, NO_INDEX);
        }
        add_members(layout, group, PART_PINNED, true);
    }
    layout->pinned_count = layout->rows.count;
    for (uint32_t group = 0; group < trace->group_count; group++) {
        const uint8_t state = layout->groups[group];
        if (state & PART_HIDDEN ||
            (trace->groups[group].device == NO_INDEX && add_members(layout, group, 0, false) == 0)) {
            continue;
        }
        if (!(state & PART_PINNED)) {
            add_row(layout, ROW_GROUP, group, NO_INDEX);
        }
        add_members(layout, group, 0, !(state & PART_FOLDED));
    }
    layout->hidden_count =
        count_hidden(layout->groups, trace->group_count) + count_hidden(layout->band_rows, trace->group_count) +
        count_hidden(layout->tracks, trace->track_count) + count_hidden(layout->counters, trace->counter_count);
}

size_t layout_set_window(struct layout *layout, struct time_range window, size_t cursor)
{
    if (layout->trace->lane_count > MOST_LANES_TO_THIN ||
        (window.start == layout->window.start && window.end == layout->window.end)) {
        return cursor;
    }
    const struct timeline_row row = layout->rows.items[cursor];
    layout->window = window;
    layout->kept_lane = layout_track_of(layout, row) == NO_INDEX ? NO_INDEX : row.index;
    layout_update(layout);
    return layout_find(layout, row);
}

uint32_t layout_track_of(const struct layout *layout, struct timeline_row row)
{
    return row.kind == ROW_GROUP || row.kind == ROW_BANDS || row.kind == ROW_COUNTER
               ? NO_INDEX
               : layout->trace->lanes[row.index].track;
}

uint8_t *layout_state_of(const struct layout *layout, struct timeline_row row)
{
    return row.kind == ROW_GROUP     ? &layout->groups[row.group]
           : row.kind == ROW_BANDS   ? &layout->band_rows[row.group]
           : row.kind == ROW_COUNTER ? &layout->counters[row.index]
                                     : &layout->tracks[layout_track_of(layout, row)];
}

size_t layout_find(const struct layout *layout, struct timeline_row row)
{
    size_t of_group = 0;
    size_t of_part = SIZE_MAX;
    for (size_t i = 0; i < layout->rows.count; i++) {
        const struct timeline_row other = layout->rows.items[i];
        if (layout_state_of(layout, other) == layout_state_of(layout, row) && other.index <= row.index) {
            of_part = i;
        } else if (other.kind == ROW_GROUP && other.group <= row.group) {
            of_group = i;
        }
    }
    return of_part != SIZE_MAX ? of_part : of_group;
}

size_t layout_reveal(struct layout *layout, slice_id slice)
{
    const struct trace *trace = layout->trace;
    const uint32_t track = slice_track(trace, slice);
    const struct timeline_row row = {ROW_LANE, trace->tracks[track].group, slice_lane(trace, slice)};
    const uint8_t closed = PART_FOLDED | PART_HIDDEN;
    const uint8_t closed_track =
        closed | (trace->lanes[row.index].family == LANES_OF_FUNCTIONS ? PART_STACK_FOLDED : 0);
    const uint8_t closed_group = layout->tracks[track] & PART_PINNED ? 0 : closed;
    if (layout->groups[row.group] & closed_group || layout->tracks[track] & closed_track ||
        trace->lane_count <= MOST_LANES_TO_THIN) {
        layout->kept_lane = row.index;
        layout->groups[row.group] &= (uint8_t)~closed_group;
        layout->tracks[track] &= (uint8_t)~closed_track;
        layout_update(layout);
    }
    return layout_find(layout, row);
}

bool layout_toggle_fold(struct layout *layout, struct timeline_row row)
{
    const uint32_t track = layout_track_of(layout, row);
    if (row.kind == ROW_COUNTER || row.kind == ROW_BANDS ||
        (row.kind == ROW_LANE && layout->trace->tracks[track].lane_count == 1)) {
        return false;
    }
    const bool stack =
        row.kind == ROW_STACK || (row.kind == ROW_LANE && layout->trace->lanes[row.index].family == LANES_OF_FUNCTIONS);
    *layout_state_of(layout, row) ^= stack ? PART_STACK_FOLDED : PART_FOLDED;
    layout_update(layout);
    return true;
}

static void show_all(uint8_t *states, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        states[i] &= (uint8_t)~PART_HIDDEN;
    }
}

void layout_show_hidden(struct layout *layout)
{
    show_all(layout->groups, layout->trace->group_count);
    show_all(layout->band_rows, layout->trace->group_count);
    show_all(layout->tracks, layout->trace->track_count);
    show_all(layout->counters, layout->trace->counter_count);
    layout_update(layout);
}
