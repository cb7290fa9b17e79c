#include "table/chart_scale.h"

#include "base/sort.h"

static const double bytes_per_gib_in_billions = 0x1p30 / 1e9;
static const double farthest_ceiling = 4;
static const double largest_value = 1e100;

static void widen(struct chart_axis *axis, double value)
{
    if (fabs(value) < largest_value && (!axis->logarithmic || value > 1 / largest_value)) {
        axis->low = fmin(axis->low, value);
        axis->high = fmax(axis->high, value);
    }
}

static void settle(struct chart_axis *axis)
{
    if (isnan(axis->low)) {
        axis->low = axis->high = axis->logarithmic ? 1 : 0;
    }
    if (axis->logarithmic) {
        axis->low = pow(10, floor(log10(axis->low)));
        axis->high = pow(10, floor(log10(axis->high)) + 1);
    } else if (axis->high <= axis->low) {
        axis->high = axis->low + fmax(1, fabs(axis->low) * 1e-9);
    }
}

size_t chart_point_count(const struct chart *chart)
{
    size_t count = 0;
    for (size_t series = 0; series < chart->series_count; series++) {
        count += chart->series[series].count;
    }
    return count;
}

struct chart_scale chart_scale_of(const struct chart *chart)
{
    const bool logarithmic = chart->kind == CHART_ROOFLINE;
    struct chart_scale scale = {.x = {NAN, NAN, logarithmic}, .y = {NAN, NAN, logarithmic}};
    widen(&scale.y, 0);
    for (size_t series = 0; series < chart->series_count; series++) {
        for (size_t point = 0; point < chart->series[series].count; point++) {
            const double x = chart->series[series].points[point].x;
            const double y = chart->series[series].points[point].y;
            if (!logarithmic || (x > 0 && y > 0)) {
                widen(&scale.x, x);
                widen(&scale.y, y);
            }
        }
    }
    scale.shows_ceiling = chart->ceiling > 0 && (logarithmic || chart->kind == CHART_BARS ||
                                                 chart->ceiling <= farthest_ceiling * scale.y.high);
    if (scale.shows_ceiling) {
        widen(&scale.y, chart->ceiling);
    }
    if (logarithmic && chart->peak_gib_per_second > 0) {
        widen(&scale.x, chart->ceiling / (chart->peak_gib_per_second * bytes_per_gib_in_billions));
    }
    settle(&scale.x);
    settle(&scale.y);
    return scale;
}

double chart_axis_fraction(struct chart_axis axis, double value)
{
    const double fraction = axis.logarithmic ? log(value / axis.low) / log(axis.high / axis.low)
                                             : (value - axis.low) / (axis.high - axis.low);
    return isfinite(fraction) ? fmax(0, fmin(fraction, 1)) : (double)NAN;
}

double chart_axis_value(struct chart_axis axis, double fraction)
{
    return axis.logarithmic ? axis.low * pow(axis.high / axis.low, fraction)
                            : axis.low + (axis.high - axis.low) * fraction;
}

int32_t chart_part_of(double fraction, int32_t count)
{
    return isnan(fraction) ? -1 : (int32_t)fmin(fraction * count, count - 1);
}

size_t chart_first_from(const struct chart_series *series, double x)
{
    size_t first = 0;
    BISECT(first, series->count, series->points[middle].x < x);
    return first;
}

struct chart_point chart_highest_level(const struct chart_series *series, double from, double to)
{
    size_t point = chart_first_from(series, from);
    point -= point > 0 && (point == series->count || series->points[point].x > from);
    struct chart_point highest = {.x = from, .y = NAN};
    for (; point < series->count && series->points[point].x < to; point++) {
        highest = series->points[point].y > highest.y || isnan(highest.y) ? series->points[point] : highest;
    }
    return highest;
}

void chart_sample_levels(const struct chart *chart, size_t series, struct chart_axis x, struct chart_point *levels,
                         int32_t count)
{
    for (int32_t part = 0; part < count; part++) {
        const double to = part + 1 < count ? chart_axis_value(x, (part + 1.0) / count) : (double)INFINITY;
        levels[part] = chart_highest_level(&chart->series[series], chart_axis_value(x, (double)part / count), to);
    }
}

size_t chart_band_between(const struct chart *chart, const struct chart_point *point, double low, double high)
{
    size_t best = 0;
    double most = 0;
    double bottom = 0;
    for (size_t band = 0; band < chart->band_count; band++) {
        const double filled = fmin(bottom + point->bands[band], high) - fmax(bottom, low);
        if (filled > most) {
            most = filled;
            best = band;
        }
        bottom += point->bands[band];
    }
    return best;
}

double chart_roof_at(const struct chart *chart, double flops_per_byte)
{
    const double by_memory = flops_per_byte * chart->peak_gib_per_second * bytes_per_gib_in_billions;
    return fmin(chart->ceiling > 0 ? chart->ceiling : (double)NAN, by_memory > 0 ? by_memory : (double)NAN);
}

double chart_point_share(const struct chart_point *point)
{
    return point->y > 0 && point->y < largest_value ? point->y : 0;
}

double chart_series_total(const struct chart_series *series)
{
    double total = 0;
    for (size_t point = 0; point < series->count; point++) {
        total += chart_point_share(&series->points[point]);
    }
    return total;
}

struct chart_bars chart_list_bars(struct arena *arena, const struct chart *chart, size_t most)
{
    struct chart_bar *bars = ARENA_ARRAY(arena, struct chart_bar, min_size(most, chart_point_count(chart)));
    size_t count = 0;
    for (size_t series = 0; series < chart->series_count; series++) {
        const struct chart_series *group = &chart->series[series];
        for (size_t index = 0; index < group->count && count < most; index++) {
            const char *label = group->points[index].label ? group->points[index].label : "";
            if (chart->series_count > 1 && group->name) {
                label = arena_format(arena, "%s: %s", group->name, label);
            }
            bars[count++] = (struct chart_bar){label, &group->points[index], series};
        }
    }
    return (struct chart_bars){bars, count};
}

struct quantity chart_x_label(const struct chart *chart, struct chart_axis x, double value)
{
    /* Three digits tell the ticks apart unless the axis is short and far from 0. */
    const bool is_wide = x.high - x.low > x.high / 10;
    const enum unit unit = chart->x_unit == UNIT_TIME_NS && is_wide ? UNIT_NS : chart->x_unit;
    return format_quantity(x.logarithmic ? value : round(value), unit);
}

const char *chart_column_label(struct arena *arena, const struct chart *chart, const struct chart_point *point)
{
    return point->label ? point->label : arena_copy(arena, bytes_of(format_quantity(point->x, chart->x_unit).text));
}

const struct chart_point *chart_column_at(const struct chart_series *series, size_t column, size_t column_count)
{
    const size_t end = (column + 1) * series->count / column_count;
    const struct chart_point *highest = &series->points[column * series->count / column_count];
    for (const struct chart_point *point = highest; point < series->points + end; point++) {
        highest = point->y > highest->y || isnan(highest->y) ? point : highest;
    }
    return highest;
}
