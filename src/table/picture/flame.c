#include "base/text.h"
#include "table/picture/line_builder.h"

/* A line after the name shows where a frame ends, as there is no colour to do so. */
static void add_frame(struct line_builder *builder, const struct chart_point *point, size_t depth, int32_t width)
{
    struct buffer text = {.arena = builder->arena};
    buffer_append_text(&text, "▏");
    const int32_t used = 1 + (width > 2 ? text_append_fitted(&text, bytes_of(point->label), width - 1) : 0);
    for (int32_t cell = used; cell < width; cell++) {
        buffer_append_text(&text, cell == used && used > 1 ? " " : "─");
    }
    lines_add(builder, (struct chart_span){buffer_text(&text), 0, INK_DATA, point, depth});
}

void lines_draw_flame(struct line_builder *builder)
{
    const struct chart *chart = builder->chart;
    const double scale = builder->width / chart->series[0].points[0].y;
    for (size_t depth = 0; depth < chart->series_count; depth++) {
        for (size_t index = 0; index < chart->series[depth].count; index++) {
            const struct chart_point *point = &chart->series[depth].points[index];
            const int32_t start = (int32_t)lround(point->x * scale);
            const int32_t end = (int32_t)lround((point->x + point->y) * scale);
            if (end > start) {
                lines_pad_to(builder, start);
                add_frame(builder, point, depth, end - start);
            }
        }
        lines_end_line(builder);
    }
}
