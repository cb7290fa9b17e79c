#include "ui/levels.h"

#include "base/text.h"
#include "table/chart_scale.h"
#include "table/glyphs.h"

enum { SCALE_WIDTH = 11, SUMMIT_CELLS = 3 };

static int64_t x_of(const struct chart_series *series, size_t point)
{
    return clamp_i64(round_to_i64(series->points[point].x), RANGE_ALL.start, RANGE_ALL.end - 1);
}

struct time_range levels_extent(const struct chart *chart)
{
    struct time_range extent = {RANGE_ALL.end, RANGE_ALL.start};
    for (size_t i = 0; i < chart->series_count; i++) {
        const struct chart_series *series = &chart->series[i];
        if (series->count) {
            extent = range_cover(extent, (struct time_range){x_of(series, 0), x_of(series, series->count - 1) + 1});
        }
    }
    return range_length(extent) ? extent : (struct time_range){0, 1};
}

/* Zoomed far in, a cell's range is empty, and shows what holds at its start. */
static struct chart_point highest_in(const struct chart_series *series, struct time_range range)
{
    return chart_highest_level(series, (double)range.start, (double)max_i64(range.start + 1, range.end));
}

int64_t levels_peak_in(const struct chart *chart, struct time_range range)
{
    return chart->series_count ? max_i64(round_to_i64(highest_in(chart->series, range).x), range.start) : range.start;
}

bool levels_find_summit(const struct levels *levels, const struct axis *axis, bool backwards, int64_t *x)
{
    const struct chart *chart = levels->chart;
    if (levels->width != axis->width || chart->series_count == 0) {
        return false;
    }
    const double *highest = levels->highest;
    const int32_t step = backwards ? -1 : 1;
    for (int32_t cell = axis_cell_of(axis, axis->focus) + step; cell >= 0 && cell < axis->width; cell += step) {
        bool summit = !isnan(highest[cell]);
        for (int32_t away = 1; away <= SUMMIT_CELLS; away++) {
            summit &= cell - away < 0 || !(highest[cell - away] >= highest[cell]);
            summit &= cell + away >= axis->width || !(highest[cell + away] > highest[cell]);
        }
        if (summit) {
            *x = levels_peak_in(chart, axis_cell_range(axis, cell));
            return true;
        }
    }
    return false;
}

static void measure(struct levels *levels, const struct axis *axis)
{
    const struct chart *chart = levels->chart;
    if (levels->width == axis->width && levels->window.start == axis->window.start &&
        levels->window.end == axis->window.end) {
        return;
    }
    levels->highest =
        arena_resize(levels->arena, levels->highest, chart->series_count * (size_t)axis->width + 1, sizeof(double));
    levels->width = axis->width;
    levels->window = axis->window;
    levels->top = 0;
    for (size_t number = 0; number < chart->series_count; number++) {
        const struct chart_series *series = &chart->series[number];
        for (int32_t cell = 0; cell < axis->width; cell++) {
            const double level = highest_in(series, axis_cell_range(axis, cell)).y;
            levels->highest[number * (size_t)axis->width + (size_t)cell] = level;
            levels->top = fmax(levels->top, level);
        }
    }
    /* A capacity far above the curve would flatten it. */
    if (chart->ceiling > levels->top && chart->ceiling < 2 * levels->top) {
        levels->top = chart->ceiling;
    }
}

static void draw_title(const struct chart *chart, struct canvas canvas, int32_t y)
{
    int32_t x = canvas_text(canvas, 1, y, STRONG, chart->title ? chart->title : "");
    for (size_t number = 0; chart->series_count > 1 && number < chart->series_count; number++) {
        canvas_text(canvas, x + 2, y, STYLE(ink_of_series(number), 0), glyph_of_curve(number, 1, 0, 1));
        x = canvas_text(canvas, x + 4, y, MUTED, chart->series[number].name ? chart->series[number].name : "");
    }
    canvas_text(canvas, x + 2, y, MUTED, chart->caption ? chart->caption : "");
}

/* The cell of one column that is `line` lines above the bottom, in a plot of `lines`. */
static struct grid_cell plotted(const struct levels *levels, int32_t cell, int32_t line, int32_t lines)
{
    const struct chart *chart = levels->chart;
    for (size_t number = 0; number < chart->series_count; number++) {
        const double height = levels->highest[number * (size_t)levels->width + (size_t)cell] / levels->top * lines;
        /* A line that lies right between two rows goes into the lower one. */
        const char *glyph = glyph_of_curve(number, number ? nextafter(height, 0) : height, line, lines);
        if (glyph) {
            return (struct grid_cell){text_decode(&(struct bytes){glyph, strlen(glyph)}), 0,
                                      STYLE(ink_of_series(number), 0)};
        }
    }
    return (struct grid_cell){.character = ' '};
}

void levels_draw(struct levels *levels, struct axis *axis, struct canvas canvas, int32_t y, int32_t height)
{
    const struct canvas plot = canvas_part(canvas, SCALE_WIDTH, 0, canvas.width - SCALE_WIDTH - 1, canvas.height);
    const int32_t lines = height - 2;
    axis_set_width(axis, plot.width);
    measure(levels, axis);
    draw_title(levels->chart, canvas, y);
    const int32_t cursor = axis_middle_cell_of(axis, axis->focus);
    for (int32_t line = 0; line < lines; line++) {
        for (int32_t cell = 0; cell < plot.width; cell++) {
            struct grid_cell shown = plotted(levels, cell, line, lines);
            if (cell == cursor) {
                shown.style = STYLE(INK_PLAIN, STYLE_BOLD);
                shown.character = shown.character == ' ' ? U'│' : shown.character;
            }
            canvas_glyph(plot, cell, y + lines - line, shown.style, shown.character);
        }
    }
    canvas_right(canvas, SCALE_WIDTH - 1, y + lines, MUTED, "0");
    canvas_right(canvas, SCALE_WIDTH - 1, y + 1, MUTED, format_quantity(levels->top, levels->chart->y_unit).text);
    axis_draw_ruler_and_focus(axis, canvas_part(plot, 0, y + lines + 1, plot.width, 1));
}
