/* The cells of a device's row of layers or annotations. */
#include "views/timeline/draw.h"

#include "base/text.h"

const char *timeline_band_name(struct arena *scratch, const struct band_lane *lane, const struct band *band,
                               int32_t width)
{
    if (band->name) {
        return strings_text(lane->names, band->name);
    }
    const char *part = band->part == MODEL_PART_COUNT ? NULL : model_part_name((enum model_part)band->part);
    if (band->layer == NO_LAYER) {
        return part;
    }
    const char *numbers = band->layer == band->last_layer
                              ? arena_format(scratch, "%u", band->layer)
                              : arena_format(scratch, "%u–%u", band->layer, band->last_layer);
    const char *whole = part ? arena_format(scratch, "%s %s", numbers, part)
                             : arena_format(scratch, "layer%s %s", band->layer == band->last_layer ? "" : "s", numbers);
    return text_width(bytes_of(whole)) <= width ? whole : part ? part : numbers;
}

static enum ink ink_of_band(const struct band *band)
{
    return band->name                       ? ink_of_series(band->name)
           : band->part == MODEL_OTHER      ? INK_MUTED
           : band->part != MODEL_PART_COUNT ? ink_of_series(band->part)
                                            : ink_of_series(band->layer % 2);
}

/* The band at the middle of a cell, else any that has a part in it; or NULL. */
static const struct band *band_in_cell(const struct panel *panel, const struct band_lane *lane, int32_t cell)
{
    const struct time_range range = timeline_cell_range(&panel->axis, cell);
    const struct band *band = band_beyond(lane, axis_middle_of(range), false, panel_cell_length(panel));
    if (!band || band->range.start >= range.end) {
        band = band_beyond(lane, range.start, false, panel_cell_length(panel));
    }
    return band && band->range.start < range.end ? band : NULL;
}

bool timeline_draw_bands(const struct panel *panel, struct timeline_row row, struct canvas canvas,
                         struct arena *scratch, const struct band *cursor)
{
    const struct band_lane *lane = layout_band_lane(&panel->layout, row.group);
    bool cursor_drawn = false;
    for (int32_t first = 0, end; first < panel->axis.width; first = end) {
        const struct band *band = band_in_cell(panel, lane, first);
        for (end = first + 1; end < panel->axis.width && band_in_cell(panel, lane, end) == band;) {
            end++;
        }
        if (!band) {
            continue;
        }
        const struct canvas block = canvas_part(canvas, first, 0, end - first, 1);
        const enum ink ink = range_holds_some(panel->scope->range, band->range) ? ink_of_band(band) : INK_MUTED;
        const char *name = timeline_band_name(scratch, lane, band, block.width - 1);
        if (range_length(band->range) < panel_cell_length(panel)) {
            canvas_repeat(block, 0, 0, block.width, STYLE(ink, 0), U'▒');
            continue;
        }
        timeline_draw_block(block, STYLE(ink, STYLE_FILLED | (band == cursor ? STYLE_CURSOR | STYLE_BOLD : 0)),
                            band->range.start >= panel->axis.window.start,
                            block.width >= NARROWEST_LABELLED || text_width(bytes_of(name)) < block.width ? name
                                                                                                          : NULL);
        cursor_drawn = cursor_drawn || band == cursor;
    }
    return cursor_drawn;
}
