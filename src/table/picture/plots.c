#include "base/text.h"
#include "table/glyphs.h"
#include "table/picture/line_builder.h"

enum { WIDEST_COLUMN = 6, COLUMN_WITH_GAP = 3, ROWS_FOR_MIDDLE_LABEL = 7 };

/* A grid of cells between a y axis and an x axis. Row 0 is the lowest. */
struct plot {
    struct line_builder *builder;
    const char **y_labels; /* for each row, or NULL */
    int32_t label_width;
    int32_t width;
    int32_t height;
    struct chart_span *cells;
};

static void label_row(struct plot *plot, int32_t row, double value)
{
    const struct quantity label = format_quantity(value, plot->builder->chart->y_unit);
    plot->y_labels[row] = arena_copy(plot->builder->arena, bytes_of(label.text));
    plot->label_width = (int32_t)max_i64(plot->label_width, text_width(bytes_of(label.text)));
}

/* On a linear axis a label gives the top of its row. */
static void label_rows(struct plot *plot)
{
    const struct chart_axis axis = plot->builder->scale.y;
    if (axis.logarithmic) {
        for (long power = lround(log10(axis.low)); power <= lround(log10(axis.high)); power++) {
            const double value = pow(10, (double)power);
            label_row(plot, chart_part_of(chart_axis_fraction(axis, value), plot->height), value);
        }
        return;
    }
    if (plot->height >= ROWS_FOR_MIDDLE_LABEL && plot->builder->chart->y_unit != UNIT_COUNT) {
        const int32_t rows = plot->height / 2;
        label_row(plot, rows - 1, chart_axis_value(axis, (double)rows / plot->height));
    }
    label_row(plot, plot->height - 1, axis.high);
}

static struct plot plot_create(struct line_builder *builder)
{
    struct plot plot = {.builder = builder, .height = builder->height};
    plot.y_labels = ARENA_ARRAY(builder->arena, const char *, plot.height);
    label_rows(&plot);
    plot.width = (int32_t)max_i64(builder->width - plot.label_width - 2, 1);
    plot.cells = ARENA_ARRAY(builder->arena, struct chart_span, (size_t)plot.width * plot.height);
    return plot;
}

static struct chart_span *cell_at(const struct plot *plot, int32_t column, int32_t row)
{
    return &plot->cells[(size_t)row * plot->width + column];
}

static int32_t row_of(const struct plot *plot, double value)
{
    return chart_part_of(chart_axis_fraction(plot->builder->scale.y, value), plot->height);
}

static void put_cell(const struct plot *plot, int32_t column, double value, struct chart_span span)
{
    const int32_t row = row_of(plot, value);
    if (column >= 0 && row >= 0) {
        *cell_at(plot, column, row) = span;
    }
}

/* As glyph_of_curve draws that series, in place of the span's own text. */
static void put_column(const struct plot *plot, int32_t column, size_t series, double value, struct chart_span span)
{
    const double height = chart_axis_fraction(plot->builder->scale.y, value) * plot->height;
    for (int32_t row = 0; row < plot->height; row++) {
        span.text = glyph_of_curve(series, height, row, plot->height);
        if (span.text) {
            *cell_at(plot, column, row) = span;
        }
    }
}

static void draw_frame(const struct plot *plot)
{
    struct line_builder *builder = plot->builder;
    for (int32_t row = plot->height; row-- > 0;) {
        lines_add_text(builder, plot->y_labels[row], plot->label_width, true, INK_AXIS);
        lines_add(builder, (struct chart_span){.text = plot->y_labels[row] ? " ┤" : " │", .ink = INK_AXIS});
        for (int32_t column = 0; column < plot->width; column++) {
            const struct chart_span *cell = cell_at(plot, column, row);
            lines_add(builder, cell->text ? *cell : (struct chart_span){.text = " "});
        }
        lines_end_line(builder);
    }
    lines_pad_to(builder, plot->label_width + 1);
    lines_add(builder, (struct chart_span){.text = "└", .ink = INK_AXIS});
    lines_repeat(builder, (struct chart_span){.text = "─", .ink = INK_AXIS}, plot->width);
    lines_end_line(builder);
}

/* Labels come from left to right; one that would touch the last is left out. */
static void add_x_label(const struct plot *plot, int32_t column, const char *label)
{
    struct line_builder *builder = plot->builder;
    const int32_t width = (int32_t)min_i64(text_width(bytes_of(label)), plot->width / 2);
    const int64_t start = min_i64(plot->label_width + 2 + column, builder->width - width);
    if (!builder->used || start > builder->used + 1) {
        lines_pad_to(builder, (int32_t)start);
        lines_add_text(builder, label, width, false, INK_AXIS);
    }
}

static void add_x_value(const struct plot *plot, double value)
{
    const int32_t column = chart_part_of(chart_axis_fraction(plot->builder->scale.x, value), plot->width);
    add_x_label(plot, column, chart_x_label(plot->builder->chart, plot->builder->scale.x, value).text);
}

static void draw_compact_columns(struct line_builder *builder, size_t series)
{
    const size_t count = min_size(builder->chart->series[series].count, (size_t)builder->width);
    for (size_t column = 0; column < count; column++) {
        const struct chart_point *point = chart_column_at(&builder->chart->series[series], column, count);
        const char *glyph = glyph_level(chart_axis_fraction(builder->scale.y, point->y));
        lines_add(builder, (struct chart_span){glyph, 0, INK_DATA, point, series});
    }
    lines_end_line(builder);
}

static void draw_tall_columns(struct line_builder *builder, size_t series)
{
    const struct chart_series *points = &builder->chart->series[series];
    struct plot plot = plot_create(builder);
    const int32_t count = (int32_t)min_size(points->count, (size_t)plot.width);
    const int32_t step = (int32_t)min_i64(plot.width / count, WIDEST_COLUMN);
    for (int32_t column = 0; column < count; column++) {
        const struct chart_point *point = chart_column_at(points, column, count);
        for (int32_t cell = 0; cell < step - (step >= COLUMN_WITH_GAP); cell++) {
            put_column(&plot, column * step + cell, 0, point->y, (struct chart_span){NULL, 0, INK_DATA, point, series});
        }
    }
    draw_frame(&plot);
    for (int32_t column = 0; column < count; column++) {
        const struct chart_point *first = &points->points[column * points->count / count];
        const char *label = chart_column_label(builder->arena, builder->chart, first);
        if (plot.label_width + 2 + column * step + text_width(bytes_of(label)) <= builder->width) {
            add_x_label(&plot, column * step, label);
        }
    }
    lines_end_line(builder);
}

void lines_draw_columns(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    for (size_t series = 0; series < chart->series_count; series++) {
        if (chart->series_count > 1) {
            lines_add_text(builder, chart->series[series].name, builder->width, false, INK_TEXT);
            lines_end_line(builder);
        }
        if (chart->series[series].count) {
            (chart->compact ? draw_compact_columns : draw_tall_columns)(builder, series);
        }
    }
}

static struct chart_span level_span(size_t series)
{
    return (struct chart_span){glyph_of_curve(series, 1, 0, 1), 0, INK_DATA, NULL, series};
}

static struct chart_span band_span(const struct chart_band *band, const char *text)
{
    const bool named = band->look >= BAND_FIRST_NAMED;
    return (struct chart_span){text, 0, named ? INK_DATA : INK_AXIS, NULL, named ? chart_band_colour(band) : 0};
}

static void put_stack(const struct plot *plot, int32_t column, const struct chart_point *point)
{
    const struct chart_axis axis = plot->builder->scale.y;
    const double row_height = (axis.high - axis.low) / plot->height;
    /* An axis that starts below 0 has its zero line in a higher row. */
    const int32_t zero = (int32_t)lround(-axis.low / row_height);
    for (int32_t row = zero; row < plot->height; row++) {
        const struct band_glyph glyph = glyph_of_stack(plot->builder->chart, point, row_height, row - zero);
        if (glyph.text) {
            *cell_at(plot, column, row) = band_span(glyph.band, glyph.text);
        }
    }
}

void lines_draw_levels(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    const struct chart_span ceiling = {.text = "┄", .ink = INK_AXIS};
    const struct plot plot = plot_create(builder);
    struct chart_point *levels = ARENA_ARRAY(builder->arena, struct chart_point, plot.width);
    for (int32_t column = 0; builder->scale.shows_ceiling && column < plot.width; column++) {
        put_cell(&plot, column, chart->ceiling, ceiling);
    }
    for (size_t series = 0; series < chart->series_count; series++) {
        chart_sample_levels(chart, series, builder->scale.x, levels, plot.width);
        for (int32_t column = 0; column < plot.width; column++) {
            if (series == 0 && chart->band_count > 0) {
                put_stack(&plot, column, &levels[column]);
            } else {
                put_column(&plot, column, series, levels[column].y, level_span(series));
            }
        }
    }
    draw_frame(&plot);
    for (int32_t quarter = 0; quarter <= 4; quarter++) {
        add_x_value(&plot, chart_axis_value(builder->scale.x, quarter / 4.0));
    }
    lines_end_line(builder);
    for (size_t index = 0; index < chart->band_count; index++) {
        const struct chart_band *band = &chart->bands[index];
        lines_add_key(builder, band_span(band, glyph_of_band(band)), band->name, plot.label_width + 2);
    }
    for (size_t series = chart->band_count > 0; series < chart->series_count; series++) {
        if (chart->series[series].name) {
            lines_add_key(builder, level_span(series), chart->series[series].name, plot.label_width + 2);
        }
    }
    if (builder->scale.shows_ceiling) {
        const char *text =
            arena_format(builder->arena, "capacity %s", format_quantity(chart->ceiling, chart->y_unit).text);
        lines_add_key(builder, ceiling, text, plot.label_width + 2);
    }
}

static void plot_points(const struct plot *plot, bool marked)
{
    const struct line_builder *builder = plot->builder;
    for (size_t series = 0; series < builder->chart->series_count; series++) {
        /* Backwards, so that the first points, which cost most, end up on top. */
        for (size_t index = builder->chart->series[series].count; index-- > 0;) {
            const struct chart_point *point = &builder->chart->series[series].points[index];
            const bool is_current =
                builder->current_row_number ? point->row_number == builder->current_row_number : point->marked;
            if (is_current == marked) {
                put_cell(plot, chart_part_of(chart_axis_fraction(builder->scale.x, point->x), plot->width), point->y,
                         (struct chart_span){marked ? "◆" : "○", 0, INK_DATA, point, series});
            }
        }
    }
}

void lines_draw_roofline(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    const struct plot plot = plot_create(builder);
    for (int32_t column = 0; column < plot.width; column++) {
        const double roof = chart_roof_at(chart, chart_axis_value(builder->scale.x, (column + 0.5) / plot.width));
        if (roof >= builder->scale.y.low && roof <= builder->scale.y.high) {
            put_cell(&plot, column, roof,
                     (struct chart_span){.text = roof == chart->ceiling ? "─" : "·", .ink = INK_AXIS});
        }
    }
    plot_points(&plot, false);
    plot_points(&plot, true);
    draw_frame(&plot);
    for (long power = lround(log10(builder->scale.x.low)); power <= lround(log10(builder->scale.x.high)); power++) {
        add_x_value(&plot, pow(10, (double)power));
    }
    lines_end_line(builder);
    lines_add_text(builder, "FLOPs per byte", builder->width, true, INK_AXIS);
}
