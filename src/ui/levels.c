#include "ui/levels.h"

#include "base/text.h"
#include "table/chart_scale.h"
#include "table/glyphs.h"

enum { SCALE_WIDTH = 11, SUMMIT_CELLS = 3, LEAST_PLOT_LINES = 4, KEY_GAP = 2, WIDEST_NAME = 48, NARROWEST_NAME = 8 };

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
    const struct chart_point *highest = levels->highest;
    const int32_t step = backwards ? -1 : 1;
    for (int32_t cell = axis_cell_of(axis, axis->focus) + step; cell >= 0 && cell < axis->width; cell += step) {
        bool summit = !isnan(highest[cell].y);
        for (int32_t away = 1; away <= SUMMIT_CELLS; away++) {
            summit &= cell - away < 0 || !(highest[cell - away].y >= highest[cell].y);
            summit &= cell + away >= axis->width || !(highest[cell + away].y > highest[cell].y);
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
    levels->highest = arena_resize(levels->arena, levels->highest, chart->series_count * (size_t)axis->width + 1,
                                   sizeof(*levels->highest));
    levels->width = axis->width;
    levels->window = axis->window;
    levels->top = 0;
    for (size_t number = 0; number < chart->series_count; number++) {
        const struct chart_series *series = &chart->series[number];
        for (int32_t cell = 0; cell < axis->width; cell++) {
            const struct chart_point level = highest_in(series, axis_cell_range(axis, cell));
            levels->highest[number * (size_t)axis->width + (size_t)cell] = level;
            levels->top = fmax(levels->top, level.y);
        }
    }
    /* A capacity far above the curve would flatten it. */
    if (chart->ceiling > levels->top && chart->ceiling < 2 * levels->top) {
        levels->top = chart->ceiling;
    }
}

static struct style style_of_band(const struct chart_band *band)
{
    return band->look < BAND_FIRST_NAMED ? MUTED : STYLE(ink_of_series(chart_band_colour(band)), 0);
}

/* Sets keys one after the other, and wraps. On a canvas without height it only measures. */
struct legend {
    struct canvas canvas;
    int32_t name_width;
    int32_t x;
    int32_t y;
};

/* A name that is too long loses its start, since a scope's last part and a frame's line tell most. */
static void add_key(struct legend *legend, struct style style, const char *glyph, const char *name)
{
    struct bytes shown = bytes_of(name ? name : "");
    int32_t width = text_width(shown);
    const bool cut = width > legend->name_width;
    while (width + cut > legend->name_width) {
        width -= text_character_width(text_decode_safe(&shown));
    }
    if (legend->x + KEY_GAP + 2 + cut + width >= legend->canvas.width) {
        legend->x = 1 - KEY_GAP;
        legend->y++;
    }
    const int32_t x = legend->x + KEY_GAP;
    canvas_text(legend->canvas, x, legend->y, style, glyph);
    canvas_text(legend->canvas, x + 2, legend->y, MUTED, cut ? "…" : "");
    canvas_bytes(legend->canvas, x + 2 + cut, legend->y, MUTED, shown);
    legend->x = x + 2 + cut + width;
}

/* The title, the keys and the caption. Returns the lines that they take. */
static int32_t draw_legend(const struct chart *chart, struct canvas canvas, int32_t y, int32_t name_width)
{
    const char *title = chart->title ? chart->title : "";
    struct legend legend = {canvas, name_width, 1 + text_width(bytes_of(title)), y};
    canvas_text(canvas, 1, y, STRONG, title);
    for (size_t index = 0; index < chart->band_count; index++) {
        const struct chart_band *band = &chart->bands[index];
        add_key(&legend, style_of_band(band), glyph_of_band(band), band->name);
    }
    for (size_t number = chart->band_count > 0; chart->series_count > 1 && number < chart->series_count; number++) {
        add_key(&legend, STYLE(ink_of_series(number), 0), glyph_of_curve(number, 1, 0, 1), chart->series[number].name);
    }
    const char *caption = chart->caption ? chart->caption : "";
    if (chart->band_count > 0 && *caption && legend.x + KEY_GAP + text_width(bytes_of(caption)) >= canvas.width) {
        legend.x = 1 - KEY_GAP;
        legend.y++;
    }
    canvas_text(canvas, legend.x + KEY_GAP, legend.y, MUTED, caption);
    return legend.y - y + 1;
}

/* With the longest names that fit in `most_lines`. Returns the lines that it takes. */
static int32_t draw_fitted_legend(const struct chart *chart, struct canvas canvas, int32_t y, int32_t most_lines)
{
    const struct canvas nowhere = canvas_part(canvas, 0, 0, canvas.width, 0);
    int32_t name_width = WIDEST_NAME;
    while (name_width > NARROWEST_NAME && draw_legend(chart, nowhere, 0, name_width) > most_lines) {
        name_width--;
    }
    const struct canvas above = canvas_part(canvas, 0, 0, canvas.width, (int32_t)max_i64(y + most_lines, 0));
    return (int32_t)min_i64(draw_legend(chart, above, y, name_width), most_lines);
}

static struct grid_cell cell_of(const char *glyph, struct style style)
{
    return (struct grid_cell){text_decode(&(struct bytes){glyph, strlen(glyph)}), 0, style};
}

/* The cell of one column that is `line` lines above the bottom, in a plot of `lines`. */
static struct grid_cell plotted(const struct levels *levels, int32_t cell, int32_t line, int32_t lines)
{
    const struct chart *chart = levels->chart;
    if (chart->band_count > 0) {
        const struct band_glyph glyph = glyph_of_stack(chart, &levels->highest[cell], levels->top / lines, line);
        if (glyph.text) {
            return cell_of(glyph.text, style_of_band(glyph.band));
        }
    }
    for (size_t number = chart->band_count > 0; number < chart->series_count; number++) {
        const double height = levels->highest[number * (size_t)levels->width + (size_t)cell].y / levels->top * lines;
        /* A line that lies right between two rows goes into the lower one. */
        const char *glyph = glyph_of_curve(number, number ? nextafter(height, 0) : height, line, lines);
        if (glyph) {
            return cell_of(glyph, STYLE(ink_of_series(number), 0));
        }
    }
    return (struct grid_cell){.character = ' '};
}

void levels_draw(struct levels *levels, struct axis *axis, struct canvas canvas, int32_t y, int32_t height)
{
    const struct canvas plot = canvas_part(canvas, SCALE_WIDTH, 0, canvas.width - SCALE_WIDTH - 1, canvas.height);
    axis_set_width(axis, plot.width);
    measure(levels, axis);
    /* The legend may take half of the lines that the plot can spare. */
    const int32_t most_lines = (int32_t)max_i64(1, (height - LEAST_PLOT_LINES) / 2);
    const int32_t more_lines = draw_fitted_legend(levels->chart, canvas, y, most_lines) - 1;
    const int32_t lines = height - 2 - more_lines;
    y += more_lines;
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
