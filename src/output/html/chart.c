#include "base/text.h"
#include "output/html/html.h"
#include "table/chart_scale.h"
#include "table/glyphs.h"

/* In the units of the viewBox, which are pixels at full size. */
enum {
    WIDTH = 1000,
    LETTER_WIDTH = 8,
    LONGEST_LABEL = 44,
    VALUE_WIDTH = 90,
    ROW_HEIGHT = 24,
    BAR_HEIGHT = 18,
    TEXT_DROP = 4, /* from the middle of a line of text to its base */
    PLOT_LEFT = 96,
    PLOT_TOP = 12,
    PLOT_WIDTH = 860,
    PLOT_HEIGHT = 200,
    COMPACT_HEIGHT = 80,
    ROOFLINE_HEIGHT = 400,
    AXIS_HEIGHT = 28,
    WIDEST_COLUMN = 60,
    TICKS = 4,
    ROOF_STEP = 4,
    MOST_ROWS = 200,
    MOST_DOTS = 5000,
    MOST_LEGENDS = 2,
    SERIES_COLOURS = 12,
};

struct figure {
    struct arena *arena;
    struct buffer *out;
    const struct chart *chart;
    struct chart_scale scale;
    int32_t plot_height;
    bool dotted_classes[CLASS_COUNT]; /* for a roofline's legend */
};

struct box {
    long x;
    long y;
    long width;
    long height;
};

/* The CSS class that has its colour. `point` may be NULL. */
static const char *colour_of(const struct figure *figure, const struct chart_point *point, size_t index)
{
    static const char *const parts[] = {[PAINT_COMPUTE] = "compute",
                                        [PAINT_COMMUNICATION] = "communication",
                                        [PAINT_COPY] = "copy",
                                        [PAINT_IDLE] = "idle",
                                        [PAINT_LAUNCH] = "other"};
    if (!point || point->paint == PAINT_AUTOMATIC) {
        return arena_format(figure->arena, "s%zu", index % SERIES_COLOURS);
    }
    return point->paint == PAINT_CLASS ? kernel_class_name(point->kernel_class) : parts[point->paint];
}

static const char *colour_of_band(const struct figure *figure, const struct chart_band *band)
{
    return band->look == BAND_UNKNOWN  ? "idle"
           : band->look == BAND_OTHERS ? "other"
                                       : colour_of(figure, NULL, chart_band_colour(band));
}

static void open_drawing(const struct figure *figure, long height)
{
    buffer_format(figure->out, "<svg viewBox=\"0 0 %d %ld\" role=\"img\" aria-label=\"", WIDTH, height);
    html_append_escaped(figure->out, figure->chart->title);
    buffer_append_text(figure->out, "\">\n");
}

static void add_text(const struct figure *figure, long x, long y, const char *attributes, const char *text)
{
    struct buffer fitted = {.arena = figure->arena};
    text_append_fitted(&fitted, bytes_of(text ? text : ""), LONGEST_LABEL);
    html_append_element(figure->out,
                        arena_format(figure->arena, "text x=\"%ld\" y=\"%ld\" %s", x, y + TEXT_DROP, attributes),
                        buffer_text(&fitted));
}

static void add_tip(const struct figure *figure, const char *label, const struct chart_point *point)
{
    html_append_element(figure->out, "title",
                        arena_format(figure->arena, "%s: %s", label ? label : "",
                                     format_quantity(point->y, figure->chart->y_unit).text));
}

static void add_box(const struct figure *figure, struct box box, const char *label, const struct chart_point *point,
                    size_t index)
{
    buffer_format(figure->out, "<rect class=\"%s%s\" x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%ld\">",
                  colour_of(figure, point, index), point->marked ? " marked" : "", box.x, box.y, box.width, box.height);
    add_tip(figure, label, point);
    buffer_append_text(figure->out, "</rect>\n");
}

static void add_key(const struct figure *figure, const char *colour, const char *text)
{
    buffer_format(figure->out, "<span><i class=\"key %s\"></i>", colour);
    html_append_escaped(figure->out, text);
    buffer_append_text(figure->out, "</span>\n");
}

static long label_room(long room, const char *label)
{
    return label ? max_i64(room, LETTER_WIDTH * (1 + min_i64(text_width(bytes_of(label)), LONGEST_LABEL))) : room;
}

static void note_rest(const struct figure *figure, size_t count)
{
    if (count) {
        buffer_format(figure->out, "<p class=\"muted\">and %s more</p>\n", format_count((int64_t)count).text);
    }
}

static void draw_bars(struct figure *figure)
{
    const struct chart *chart = figure->chart;
    const struct chart_bars bars = chart_list_bars(figure->arena, chart, MOST_ROWS);
    long left = 0;
    for (size_t row = 0; row < bars.count; row++) {
        left = label_room(left, bars.items[row].label);
    }
    left += VALUE_WIDTH;
    const double room = (double)(WIDTH - left - LETTER_WIDTH);
    const double zero = room * chart_axis_fraction(figure->scale.y, 0);
    open_drawing(figure, (long)bars.count * ROW_HEIGHT);
    for (size_t row = 0; row < bars.count; row++) {
        const struct chart_bar bar = bars.items[row];
        const long middle = (long)row * ROW_HEIGHT + ROW_HEIGHT / 2;
        const double end = room * chart_axis_fraction(figure->scale.y, bar.point->y);
        const struct box box = {left + lround(fmin(zero, end)), middle - BAR_HEIGHT / 2,
                                lround(fmax(ceil(fabs(end - zero)), 0)), BAR_HEIGHT};
        add_text(figure, 0, middle, "", bar.label);
        add_text(figure, left - LETTER_WIDTH, middle, "text-anchor=\"end\"",
                 format_quantity(bar.point->y, chart->y_unit).text);
        add_box(figure, box, bar.label, bar.point, bar.series);
    }
    buffer_append_text(figure->out, "</svg>\n");
    note_rest(figure, chart_point_count(chart) - bars.count);
}

static void add_share_legend(const struct figure *figure, const struct chart_series *series, bool with_shares)
{
    const double total = chart_series_total(series);
    buffer_append_text(figure->out, "<div class=\"legend\">\n");
    html_append_element(figure->out, "b", with_shares && figure->chart->series_count > 1 ? series->name : NULL);
    for (size_t index = 0; index < series->count; index++) {
        const struct chart_point *point = &series->points[index];
        const double share = chart_point_share(point);
        if (point->label && (share > 0 || !with_shares)) {
            add_key(figure, colour_of(figure, point, index),
                    with_shares
                        ? arena_format(figure->arena, "%s %s", point->label, format_percent(100 * share / total).text)
                        : point->label);
        }
    }
    buffer_append_text(figure->out, "</div>\n");
}

static void draw_shares(struct figure *figure)
{
    const struct chart *chart = figure->chart;
    const size_t count = min_size(chart->series_count, MOST_ROWS);
    long left = 0;
    for (size_t row = 0; row < count; row++) {
        left = label_room(left, chart->series[row].name);
    }
    open_drawing(figure, (long)count * ROW_HEIGHT);
    for (size_t row = 0; row < count; row++) {
        const struct chart_series *series = &chart->series[row];
        int32_t *widths = ARENA_ARRAY(figure->arena, int32_t, series->count);
        glyphs_share_cells(series, (int32_t)(WIDTH - left), widths);
        add_text(figure, 0, (long)row * ROW_HEIGHT + ROW_HEIGHT / 2, "", series->name);
        struct box box = {left, (long)row * ROW_HEIGHT + 1, 0, ROW_HEIGHT - 2};
        for (size_t index = 0; index < series->count; index++, box.x += box.width) {
            box.width = widths[index];
            add_box(figure, box, series->points[index].label, &series->points[index], index);
        }
    }
    buffer_append_text(figure->out, "</svg>\n");
    const bool with_shares = chart->series_count <= MOST_LEGENDS;
    for (size_t row = 0; row < (with_shares ? count : 1); row++) {
        add_share_legend(figure, &chart->series[row], with_shares);
    }
    note_rest(figure, chart->series_count - count);
}

/* A value that has no place goes to the low end. */
static long x_of(const struct figure *figure, double value)
{
    return PLOT_LEFT + lround(PLOT_WIDTH * fmax(chart_axis_fraction(figure->scale.x, value), 0));
}

static long y_of(const struct figure *figure, double value)
{
    return PLOT_TOP + lround(figure->plot_height * (1 - fmax(chart_axis_fraction(figure->scale.y, value), 0)));
}

static int32_t tick_count(struct chart_axis axis, int32_t linear_count)
{
    return axis.logarithmic ? (int32_t)lround(log10(axis.high / axis.low)) : linear_count;
}

static void add_x_label(const struct figure *figure, long x, const char *label)
{
    add_text(figure, x, PLOT_TOP + figure->plot_height + AXIS_HEIGHT / 2, "class=\"axis\" text-anchor=\"middle\"",
             label);
}

static void open_plot(struct figure *figure, int32_t height)
{
    figure->plot_height = height;
    open_drawing(figure, PLOT_TOP + height + AXIS_HEIGHT);
    const bool is_coarse = height < PLOT_HEIGHT || figure->chart->y_unit == UNIT_COUNT;
    const int32_t ticks = tick_count(figure->scale.y, is_coarse ? 1 : TICKS);
    for (int32_t tick = 0; tick <= ticks; tick++) {
        const double value = chart_axis_value(figure->scale.y, (double)tick / ticks);
        const long y = y_of(figure, value);
        buffer_format(figure->out, "<line x1=\"%d\" x2=\"%d\" y1=\"%ld\" y2=\"%ld\"/>", PLOT_LEFT,
                      PLOT_LEFT + PLOT_WIDTH, y, y);
        add_text(figure, PLOT_LEFT - LETTER_WIDTH, y, "class=\"axis\" text-anchor=\"end\"",
                 format_quantity(value, figure->chart->y_unit).text);
    }
}

static void add_x_ticks(const struct figure *figure)
{
    const int32_t ticks = tick_count(figure->scale.x, TICKS);
    for (int32_t tick = 0; tick <= ticks; tick++) {
        const double value = chart_axis_value(figure->scale.x, (double)tick / ticks);
        add_x_label(figure, x_of(figure, value), chart_x_label(figure->chart, figure->scale.x, value).text);
    }
}

/* `limit` names the dashed line, or is NULL. */
static void close_plot(const struct figure *figure, const char *limit)
{
    const struct chart *chart = figure->chart;
    buffer_append_text(figure->out, "</svg>\n<div class=\"legend\">\n");
    for (size_t band = 0; band < chart->band_count; band++) {
        add_key(figure, colour_of_band(figure, &chart->bands[band]), chart->bands[band].name);
    }
    for (size_t series = chart->band_count > 0; series < chart->series_count; series++) {
        if (chart->series[series].name && (chart->series_count > 1 || chart->kind == CHART_LEVELS)) {
            add_key(figure, colour_of(figure, NULL, series), chart->series[series].name);
        }
    }
    for (enum kernel_class each = 0; each < CLASS_COUNT; each++) {
        if (figure->dotted_classes[each]) {
            add_key(figure, kernel_class_name(each), kernel_class_name(each));
        }
    }
    if (limit) {
        add_key(figure, "limit", limit);
    }
    buffer_append_text(figure->out, "</div>\n");
}

static void draw_column_series(const struct figure *figure, size_t series)
{
    const struct chart *chart = figure->chart;
    const struct chart_series *points = &chart->series[series];
    const size_t count = min_size(points->count, PLOT_WIDTH / 2);
    const double step = fmin((double)PLOT_WIDTH / (double)max_size(count, 1), WIDEST_COLUMN);
    const double width = step * 0.85 / (double)chart->series_count;
    long labelled_up_to = 0;
    for (size_t column = 0; column < count; column++) {
        const struct chart_point *point = chart_column_at(points, column, count);
        const char *label = chart_column_label(figure->arena, chart, point);
        const long x = PLOT_LEFT + lround(step * (double)column + width * (double)series);
        const long top = min_i64(y_of(figure, point->y), y_of(figure, 0) - (point->y > 0));
        const long bottom = max_i64(y_of(figure, point->y), y_of(figure, 0));
        add_box(figure, (struct box){x, top, lround(ceil(width)), bottom - top}, label, point, series);
        const long middle = x + lround(width / 2);
        const long reach = label_room(0, label) / 2;
        if (series == 0 && middle - reach >= labelled_up_to && middle + reach <= WIDTH) {
            add_x_label(figure, middle, label);
            labelled_up_to = middle + reach + LETTER_WIDTH;
        }
    }
}

static void draw_columns(struct figure *figure)
{
    open_plot(figure, figure->chart->compact ? COMPACT_HEIGHT : PLOT_HEIGHT);
    for (size_t series = 0; series < figure->chart->series_count; series++) {
        draw_column_series(figure, series);
    }
    close_plot(figure, NULL);
}

/* Continues a path that is at the height `y`. */
static void step_to(const struct figure *figure, long *y, int32_t part, double value)
{
    if (y_of(figure, value) != *y) {
        *y = y_of(figure, value);
        buffer_format(figure->out, "H%dV%ld", PLOT_LEFT + part, *y);
    }
}

static void draw_level_series(const struct figure *figure, size_t series, const struct chart_point *levels)
{
    const bool filled = series == 0;
    int32_t part = 0;
    while (part < PLOT_WIDTH - 1 && isnan(levels[part].y)) {
        part++;
    }
    long y = y_of(figure, filled ? 0 : levels[part].y);
    buffer_format(figure->out, "<path class=\"%s %s\" d=\"M%d %ld", filled ? "area" : "curve",
                  colour_of(figure, NULL, series), PLOT_LEFT + part, y);
    for (; part < PLOT_WIDTH; part++) {
        step_to(figure, &y, part, levels[part].y);
    }
    buffer_format(figure->out, "H%dV%ld\"/>\n", PLOT_LEFT + PLOT_WIDTH, filled ? y_of(figure, 0) : y);
}

/* The height of the first `count` bands of a point. */
static double height_of_bands(const struct chart_point *point, size_t count)
{
    double height = 0;
    for (size_t band = 0; point->bands && band < count; band++) {
        height += point->bands[band];
    }
    return fmax(height, 0);
}

/* Along its upper edge, and back along the lower. Its tip names it. */
static void draw_band(const struct figure *figure, size_t band, const struct chart_point *levels)
{
    long y = y_of(figure, height_of_bands(&levels[0], band));
    buffer_format(figure->out, "<path class=\"area %s\" d=\"M%d %ld",
                  colour_of_band(figure, &figure->chart->bands[band]), PLOT_LEFT, y);
    for (int32_t part = 0; part < PLOT_WIDTH; part++) {
        step_to(figure, &y, part, height_of_bands(&levels[part], band + 1));
    }
    for (int32_t part = PLOT_WIDTH; part > 0; part--) {
        step_to(figure, &y, part, height_of_bands(&levels[part - 1], band));
    }
    buffer_format(figure->out, "H%dZ\">", PLOT_LEFT);
    html_append_element(figure->out, "title", figure->chart->bands[band].name);
    buffer_append_text(figure->out, "</path>\n");
}

static void draw_levels(struct figure *figure)
{
    const struct chart *chart = figure->chart;
    open_plot(figure, PLOT_HEIGHT);
    add_x_ticks(figure);
    struct chart_point *levels = ARENA_ARRAY(figure->arena, struct chart_point, PLOT_WIDTH);
    for (size_t index = 0; index < chart->series_count; index++) {
        chart_sample_levels(chart, index, figure->scale.x, levels, PLOT_WIDTH);
        for (size_t band = 0; index == 0 && band < chart->band_count; band++) {
            draw_band(figure, band, levels);
        }
        if (index > 0 || chart->band_count == 0) {
            draw_level_series(figure, index, levels);
        }
    }
    const char *limit = NULL;
    if (figure->scale.shows_ceiling) {
        buffer_format(figure->out, "<path class=\"limit\" d=\"M%d %ldh%d\"/>\n", PLOT_LEFT,
                      y_of(figure, chart->ceiling), PLOT_WIDTH);
        limit = arena_format(figure->arena, "capacity %s", format_quantity(chart->ceiling, chart->y_unit).text);
    }
    close_plot(figure, limit);
}

/* False when no peak is known. */
static bool draw_roof(const struct figure *figure)
{
    bool started = false;
    buffer_append_text(figure->out, "<path class=\"limit\" d=\"");
    for (int32_t part = 0; part <= PLOT_WIDTH; part += ROOF_STEP) {
        const double roof = chart_roof_at(figure->chart, chart_axis_value(figure->scale.x, (double)part / PLOT_WIDTH));
        if (roof >= figure->scale.y.low && roof <= figure->scale.y.high) {
            buffer_format(figure->out, "%c%d %ld", started ? 'L' : 'M', PLOT_LEFT + part, y_of(figure, roof));
            started = true;
        }
    }
    buffer_append_text(figure->out, "\"/>\n");
    return started;
}

static void draw_roofline(struct figure *figure)
{
    const struct chart *chart = figure->chart;
    open_plot(figure, ROOFLINE_HEIGHT);
    add_x_ticks(figure);
    add_text(figure, PLOT_LEFT + PLOT_WIDTH, PLOT_TOP + ROOFLINE_HEIGHT - AXIS_HEIGHT / 2,
             "class=\"axis\" text-anchor=\"end\"", "FLOPs per byte");
    const bool has_roof = draw_roof(figure);
    for (size_t series = 0; series < chart->series_count; series++) {
        for (size_t index = min_size(chart->series[series].count, MOST_DOTS); index-- > 0;) {
            const struct chart_point *point = &chart->series[series].points[index];
            if (point->x > 0 && point->y > 0) {
                figure->dotted_classes[point->kernel_class] |= point->paint == PAINT_CLASS;
                buffer_format(figure->out, "<circle class=\"%s%s\" cx=\"%ld\" cy=\"%ld\" r=\"5\">",
                              colour_of(figure, point, series), point->marked ? " marked" : "", x_of(figure, point->x),
                              y_of(figure, point->y));
                add_tip(figure, point->label, point);
                buffer_append_text(figure->out, "</circle>\n");
            }
        }
    }
    close_plot(figure, has_roof ? "the device's peak" : NULL);
}

static void draw_flame(struct figure *figure)
{
    enum { FRAME_HEIGHT = BAR_HEIGHT + 1, FEWEST_LETTERS = 3 };
    const struct chart *chart = figure->chart;
    const double scale = WIDTH / chart->series[0].points[0].y;
    open_drawing(figure, (long)chart->series_count * FRAME_HEIGHT);
    for (size_t depth = 0; depth < chart->series_count; depth++) {
        for (size_t index = 0; index < chart->series[depth].count; index++) {
            const struct chart_point *point = &chart->series[depth].points[index];
            const long x = lround(point->x * scale);
            const struct box box = {x, (long)depth * FRAME_HEIGHT,
                                    max_i64(1, lround((point->x + point->y) * scale) - x - 1), BAR_HEIGHT};
            add_box(figure, box, point->label, point, depth);
            struct buffer label = {.arena = figure->arena};
            if (box.width / LETTER_WIDTH >= FEWEST_LETTERS) {
                text_append_fitted(&label, bytes_of(point->label), (int32_t)(box.width / LETTER_WIDTH));
                add_text(figure, x + 2, box.y + BAR_HEIGHT / 2, "class=\"frame\"", buffer_text(&label));
            }
        }
    }
    buffer_append_text(figure->out, "</svg>\n");
}

void html_write_chart(struct writer *writer, const char *heading, const struct chart *chart)
{
    static void (*const drawers[])(struct figure *) = {
        [CHART_BARS] = draw_bars,     [CHART_SHARES] = draw_shares,     [CHART_COLUMNS] = draw_columns,
        [CHART_LEVELS] = draw_levels, [CHART_ROOFLINE] = draw_roofline, [CHART_FLAME] = draw_flame,
    };
    if (!chart_point_count(chart) && !chart->caption) {
        return;
    }
    struct figure figure = {arena_create(writer->arena), &writer->sink.text, chart, chart_scale_of(chart)};
    html_append_element(figure.out, "h2", heading);
    buffer_append_text(figure.out, "<figure>\n");
    if (chart_point_count(chart)) {
        drawers[chart->kind](&figure);
    }
    html_append_element(figure.out, "figcaption", chart->caption);
    buffer_append_text(figure.out, "</figure>\n");
    arena_destroy(figure.arena);
}
