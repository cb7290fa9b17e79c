/* A CHART_LEVELS over an axis that can be zoomed, with a cursor. */
#ifndef KERNAV_UI_LEVELS_H
#define KERNAV_UI_LEVELS_H

#include "table/chart.h"
#include "ui/axis.h"

/* Set `arena` and `chart`, and leave the rest zeroed. It keeps each cell's level until the window changes. */
struct levels {
    struct arena *arena;
    const struct chart *chart;
    struct time_range window;
    int32_t width;
    struct chart_point *highest; /* for each series, one for each cell; y is NAN where it has no value */
    double top;                  /* of the scale */
};

/* From the first point of any series to the last. */
struct time_range levels_extent(const struct chart *chart);

/* Where the level is highest in `range`, the earliest on a tie. */
int64_t levels_peak_in(const struct chart *chart, struct time_range range);

/* The next or previous summit of the curve as it was last drawn. False when there is none. */
bool levels_find_summit(const struct levels *levels, const struct axis *axis, bool backwards, int64_t *x);

/* A title with the legend, the plot and a ruler in `height` lines from `y`, which may be above the canvas. */
void levels_draw(struct levels *levels, struct axis *axis, struct canvas canvas, int32_t y, int32_t height);

#endif
