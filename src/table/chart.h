/* The data of a chart, which the terminal and HTML both draw. */
#ifndef KERNAV_TABLE_CHART_H
#define KERNAV_TABLE_CHART_H

#include "base/units.h"
#include "names/names.h"

enum chart_kind {
    CHART_BARS,     /* a labelled bar for each point; y may be negative */
    CHART_SHARES,   /* one bar for each series, split among its points */
    CHART_COLUMNS,  /* a column for each point, by x: histograms, steps, ranks */
    CHART_LEVELS,   /* each series holds y until its next x; the first is filled, the rest are lines */
    CHART_ROOFLINE, /* FLOP/s over intensity, on logarithmic axes */
    CHART_FLAME,    /* a series for each depth, the root first; a point is a frame that starts at x and is y wide */
};

/* A part of the device's time keeps one colour and shade everywhere. */
enum chart_paint {
    PAINT_AUTOMATIC,
    PAINT_CLASS,
    PAINT_COMPUTE,
    PAINT_COMMUNICATION,
    PAINT_COPY,
    PAINT_IDLE,
    PAINT_LAUNCH
};

struct chart_point {
    double x;
    double y;
    const char *label; /* may be NULL */
    enum chart_paint paint;
    enum kernel_class kernel_class; /* for PAINT_CLASS */
    bool marked;                    /* the peak, or an outlier */
    size_t row_number;              /* one more than its row in the report's main table; 0 for none */
    const double *bands;            /* its part in each of the chart's bands, which add up to y; or NULL */
};

/* A layer of the filled series of a CHART_LEVELS. Bands are stacked from the first upwards. */
struct chart_band {
    const char *name;
    /* Picks its shade and colour: one of the two below, or from BAND_FIRST_NAMED on. */
    size_t look;
};

enum { BAND_UNKNOWN, BAND_OTHERS, BAND_FIRST_NAMED };

/* The number of the series whose colour a named band has. It skips the second, which a line over the bands has. */
static inline size_t chart_band_colour(const struct chart_band *band)
{
    const size_t number = band->look - BAND_FIRST_NAMED;
    return number + (number > 0);
}

struct chart_series {
    const char *name; /* may be NULL */
    const struct chart_point *points;
    size_t count;
};

struct chart {
    const char *id;
    const char *title;
    const char *caption; /* a line beside or under it; may be NULL */
    enum chart_kind kind;
    enum unit x_unit;
    enum unit y_unit;
    const struct chart_series *series;
    size_t series_count;
    const struct chart_band *bands; /* where there are any, each point of the first series has its `bands` */
    size_t band_count;
    bool compact;               /* CHART_COLUMNS in a single line */
    double ceiling;             /* capacity, or a roofline's peak GFLOP/s; 0 for none */
    double peak_gib_per_second; /* a roofline's slope; 0 for none */
};

/* The others are lists of labelled values. */
static inline bool chart_has_x(const struct chart *chart)
{
    return chart->kind != CHART_BARS && chart->kind != CHART_SHARES;
}

#endif
