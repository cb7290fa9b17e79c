/* Fits a chart's data to a drawing of any size. The text and the SVG forms share it. */
#ifndef KERNAV_TABLE_CHART_SCALE_H
#define KERNAV_TABLE_CHART_SCALE_H

#include "base/numbers.h"
#include "table/chart.h"

struct chart_axis {
    double low;
    double high; /* always above `low` */
    bool logarithmic;
};

struct chart_scale {
    struct chart_axis x;
    struct chart_axis y;
    bool shows_ceiling; /* a capacity far above the data is left off, as it would flatten the curve */
};

size_t chart_point_count(const struct chart *chart);

struct chart_scale chart_scale_of(const struct chart *chart);

/* From 0 at the axis's low end to 1 at its high end; NAN for a value that has no place on it. */
double chart_axis_fraction(struct chart_axis axis, double value);
double chart_axis_value(struct chart_axis axis, double fraction);

/* Which of `count` equal parts holds a fraction; -1 for NAN. */
int32_t chart_part_of(double fraction, int32_t count);

/* The first point at `x` or after it; `count` when there is none. */
size_t chart_first_from(const struct chart_series *series, double x);

/* Returns the highest point of a CHART_LEVELS series that is in force between `from` and `to`, and the earliest on a
 * tie. Its y is NAN if there is none. */
struct chart_point chart_highest_level(const struct chart_series *series, double from, double to);

/* The highest point of a CHART_LEVELS series in each of `count` equal parts of the x axis, so that no peak
 * is lost; its y is NAN before the first. */
void chart_sample_levels(const struct chart *chart, size_t series, struct chart_axis x, struct chart_point *levels,
                         int32_t count);

/* The band of a point that fills most of the heights from `low` to `high`. */
size_t chart_band_between(const struct chart *chart, const struct chart_point *point, double low, double high);

/* The most that a roofline's device can do at an intensity; NAN without peaks. */
double chart_roof_at(const struct chart *chart, double flops_per_byte);

/* What a CHART_SHARES series adds up to, and a point's part in that. */
double chart_series_total(const struct chart_series *series);
double chart_point_share(const struct chart_point *point);

struct chart_bar {
    const char *label;
    const struct chart_point *point;
    size_t series;
};

struct chart_bars {
    const struct chart_bar *items;
    size_t count;
};

/* The first `most` bars of a CHART_BARS, over all its series. */
struct chart_bars chart_list_bars(struct arena *arena, const struct chart *chart, size_t most);

/* For a tick of the x axis. */
struct quantity chart_x_label(const struct chart *chart, struct chart_axis x, double value);

const char *chart_column_label(struct arena *arena, const struct chart *chart, const struct chart_point *point);

/* The highest of the points that share one of `column_count` columns. The series must have a point. */
const struct chart_point *chart_column_at(const struct chart_series *series, size_t column, size_t column_count);

#endif
