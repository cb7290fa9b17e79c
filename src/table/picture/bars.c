#include "base/text.h"
#include "table/glyphs.h"
#include "table/layout.h"
#include "table/picture/line_builder.h"

enum { VALUE_WIDTH = 4, WIDEST_SERIES_NAME = 20, MOST_LEGENDS = 2 };

static int32_t wider(int32_t width, const char *text)
{
    return (int32_t)max_i64(width, text ? text_width(bytes_of(text)) : 0);
}

static void note_rest(struct line_builder *builder, size_t count)
{
    if (count) {
        const char *note = arena_format(builder->arena, "and %s more", format_count((int64_t)count).text);
        lines_add_text(builder, note, wider(0, note), false, INK_AXIS);
    }
}

/* Negative bars grow to the left of the zero line. */
static void add_bar(struct line_builder *builder, struct chart_span span)
{
    const struct chart_axis axis = builder->scale.y;
    const int32_t width = builder->width - builder->used - (axis.low < 0);
    const double zero = chart_axis_fraction(axis, 0);
    const double end = chart_axis_fraction(axis, span.point->y);
    const int32_t left = (int32_t)ceil(zero * width);
    if (axis.low < 0) {
        const int32_t cells = end < zero ? (int32_t)fmax(1, round((zero - end) * width)) : 0;
        lines_pad_to(builder, builder->used + left - cells);
        span.text = "█";
        lines_repeat(builder, span, cells);
        lines_add(builder, (struct chart_span){.text = "│", .ink = INK_AXIS});
    }
    struct buffer bar = {.arena = builder->arena};
    glyphs_append_bar(&bar, (end - zero) / (1 - zero), width - left);
    span.text = buffer_text(&bar);
    lines_add(builder, span);
}

void lines_draw_bars(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    const struct chart_bars bars = chart_list_bars(builder->arena, chart, (size_t)builder->height);
    int32_t label_width = 0;
    int32_t value_width = VALUE_WIDTH;
    for (size_t index = 0; index < bars.count; index++) {
        label_width = wider(label_width, bars.items[index].label);
        value_width = wider(value_width, format_quantity(bars.items[index].point->y, chart->y_unit).text);
    }
    label_width = (int32_t)min_i64(label_width, builder->width * 2 / 5);
    for (size_t index = 0; index < bars.count; index++) {
        const struct chart_bar bar = bars.items[index];
        lines_add_text(builder, bar.label, label_width, false, INK_TEXT);
        lines_add_text(builder, format_quantity(bar.point->y, chart->y_unit).text, value_width + LAYOUT_GAP, true,
                       INK_TEXT);
        lines_pad_to(builder, builder->used + 1);
        add_bar(builder, (struct chart_span){.ink = INK_DATA, .point = bar.point, .index = bar.series});
        lines_end_line(builder);
    }
    note_rest(builder, chart_point_count(chart) - bars.count);
}

static struct chart_span share_span(const struct chart_series *series, size_t index)
{
    const struct chart_point *point = &series->points[index];
    return (struct chart_span){glyph_shade(point->paint, index), 0, INK_DATA, point, index};
}

static void add_legend(struct line_builder *builder, const struct chart_series *series, bool with_shares,
                       int32_t indent)
{
    const double total = chart_series_total(series);
    for (size_t index = 0; index < series->count; index++) {
        const struct chart_point *point = &series->points[index];
        const double share = chart_point_share(point);
        if (point->label && (share > 0 || !with_shares)) {
            const char *text = with_shares ? arena_format(builder->arena, "%s %s", point->label,
                                                          format_percent(100 * share / total).text)
                                           : point->label;
            lines_add_key(builder, share_span(series, index), text, indent);
        }
    }
    lines_end_line(builder);
}

void lines_draw_shares(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    const size_t shown = min_size(chart->series_count, (size_t)builder->height);
    int32_t name_width = 0;
    for (size_t index = 0; index < shown; index++) {
        name_width = wider(name_width, chart->series[index].name);
    }
    name_width = (int32_t)min_i64(name_width, min_i64(WIDEST_SERIES_NAME, builder->width / 3));
    const int32_t indent = name_width ? name_width + LAYOUT_GAP : 0;

    for (size_t index = 0; index < shown; index++) {
        const struct chart_series *series = &chart->series[index];
        int32_t *cells = ARENA_ARRAY(builder->arena, int32_t, series->count);
        lines_add_text(builder, series->name, name_width, false, INK_TEXT);
        lines_pad_to(builder, indent);
        glyphs_share_cells(series, builder->width - builder->used, cells);
        for (size_t point = 0; point < series->count; point++) {
            lines_repeat(builder, share_span(series, point), cells[point]);
        }
        lines_end_line(builder);
        if (chart->series_count <= MOST_LEGENDS) {
            add_legend(builder, series, true, indent);
        }
    }
    if (chart->series_count > MOST_LEGENDS) {
        add_legend(builder, &chart->series[0], false, indent);
    }
    note_rest(builder, chart->series_count - shown);
}
