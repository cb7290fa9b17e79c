#include "table/picture/line_builder.h"

#include "base/text.h"
#include "table/layout.h"

enum { KEY_GAP = 3, WIDEST_PICTURE = 400 };

void lines_add(struct line_builder *builder, struct chart_span span)
{
    span.width = text_width(bytes_of(span.text));
    if (span.width && builder->used + span.width <= builder->width) {
        VECTOR_PUSH(builder->arena, &builder->spans, span);
        builder->used += span.width;
    }
}

void lines_repeat(struct line_builder *builder, struct chart_span span, int32_t count)
{
    struct buffer text = {.arena = builder->arena};
    for (int64_t cell = min_i64(count, builder->width - builder->used); cell > 0; cell--) {
        buffer_append_text(&text, span.text);
    }
    span.text = buffer_text(&text);
    lines_add(builder, span);
}

void lines_add_text(struct line_builder *builder, const char *text, int32_t width, bool right_aligned,
                    enum chart_ink ink)
{
    struct buffer padded = {.arena = builder->arena};
    width = (int32_t)min_i64(width, builder->width - builder->used);
    if (width > 0) {
        layout_append_padded(&padded, bytes_of(text ? text : ""), width, right_aligned);
        lines_add(builder, (struct chart_span){.text = buffer_text(&padded), .ink = ink});
    }
}

void lines_pad_to(struct line_builder *builder, int32_t cell)
{
    lines_repeat(builder, (struct chart_span){.text = " "}, cell - builder->used);
}

void lines_end_line(struct line_builder *builder)
{
    if (builder->spans.count) {
        VECTOR_PUSH(builder->arena, &builder->lines, (struct chart_line){builder->spans.items, builder->spans.count});
    }
    memset(&builder->spans, 0, sizeof builder->spans);
    builder->used = 0;
}

void lines_add_key(struct line_builder *builder, struct chart_span sample, const char *text, int32_t indent)
{
    const int32_t width = text_width(bytes_of(text));
    if ((int64_t)builder->used + KEY_GAP + 2 + width > builder->width) {
        lines_end_line(builder);
    }
    lines_pad_to(builder, builder->used ? builder->used + KEY_GAP : indent);
    lines_add(builder, sample);
    lines_pad_to(builder, builder->used + 1);
    lines_add_text(builder, text, width, false, INK_TEXT);
}

struct chart_picture chart_draw(struct arena *arena, const struct chart *chart, int32_t width, int32_t height,
                                size_t current_row_number)
{
    static void (*const drawers[])(struct line_builder *) = {
        [CHART_BARS] = lines_draw_bars,         [CHART_SHARES] = lines_draw_shares,
        [CHART_COLUMNS] = lines_draw_columns,   [CHART_LEVELS] = lines_draw_levels,
        [CHART_ROOFLINE] = lines_draw_roofline, [CHART_FLAME] = lines_draw_flame,
    };
    struct line_builder builder = {.arena = arena,
                                   .chart = chart,
                                   .scale = chart_scale_of(chart),
                                   .width = (int32_t)min_i64(width, WIDEST_PICTURE),
                                   .height = (int32_t)max_i64(height, 1),
                                   .current_row_number = current_row_number};
    if (chart_point_count(chart) && width > 0) {
        drawers[chart->kind](&builder);
        lines_end_line(&builder);
    }
    return (struct chart_picture){builder.lines.items, builder.lines.count};
}
