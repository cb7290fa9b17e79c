/* Drawing a timeline. */
#ifndef KERNAV_VIEWS_TIMELINE_DRAW_H
#define KERNAV_VIEWS_TIMELINE_DRAW_H

#include "views/timeline/panel.h"

enum { NARROWEST_LABELLED = 5 };

struct panel_look {
    const char *title;             /* "A" or "B" where two are stacked; else NULL */
    bool active;                   /* it has the cursor */
    const struct pattern *pattern; /* may be NULL */
};

/* The whole-trace strip, the ruler, the steps and the rows. It scrolls to the cursor, and returns the lines used. */
int32_t timeline_draw_panel(struct panel *panel, struct canvas canvas, struct arena *scratch,
                            const struct panel_look *look);

/* One row's cells, on a canvas as wide as the axis. `cursor` is the slice to show as chosen, or NO_INDEX.
 * False when that slice was too narrow for a block of its own. */
bool timeline_draw_cells(const struct panel *panel, struct timeline_row row, struct canvas canvas, slice_id cursor,
                         const struct pattern *pattern);

/* The same for a row of bands. `cursor` may be NULL. */
bool timeline_draw_bands(const struct panel *panel, struct timeline_row row, struct canvas canvas,
                         struct arena *scratch, const struct band *cursor);

/* Fills a canvas with one block. `label` is NULL where there is no room for one. */
void timeline_draw_block(struct canvas canvas, struct style style, bool starts_here, const char *label);

/* With fewer nanoseconds than cells, a cell of no length shows the nanosecond that it lies in. */
struct time_range timeline_cell_range(const struct axis *axis, int32_t cell);

enum ink timeline_ink_of_slice(const struct trace *trace, slice_id slice);

/* "stream 7", "GPU 0", "cuda:0". */
const char *timeline_row_name(struct arena *scratch, const struct panel *panel, struct timeline_row row);

/* "3 attention", "layer 3" or "layers 0–27"; where those are wider than `width`, "attention", "3" or "0–27".
 * `lane` may be NULL for a band of a model. */
const char *timeline_band_name(struct arena *scratch, const struct band_lane *lane, const struct band *band,
                               int32_t width);

#endif
