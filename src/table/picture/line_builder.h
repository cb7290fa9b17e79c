/* Puts the spans of a chart's picture together. Private to the drawing of charts. */
#ifndef KERNAV_TABLE_PICTURE_LINE_BUILDER_H
#define KERNAV_TABLE_PICTURE_LINE_BUILDER_H

#include "base/vector.h"
#include "table/chart_scale.h"
#include "table/chart_text.h"

struct line_builder {
    struct arena *arena;
    const struct chart *chart;
    struct chart_scale scale;
    int32_t width;
    int32_t height;
    size_t current_row_number;
    VECTOR(struct chart_line) lines;
    VECTOR(struct chart_span) spans; /* of the line being drawn */
    int32_t used;                    /* its cells */
};

/* Whatever passes the width is left off. A span's text must last; its width is worked out. */
void lines_add(struct line_builder *builder, struct chart_span span);
void lines_repeat(struct line_builder *builder, struct chart_span span, int32_t count);

/* Any text, cut and padded to `width`. */
void lines_add_text(struct line_builder *builder, const char *text, int32_t width, bool right_aligned,
                    enum chart_ink ink);
void lines_pad_to(struct line_builder *builder, int32_t cell);
void lines_end_line(struct line_builder *builder);

/* An entry of a legend; it starts a new line at `indent` when this one is full. */
void lines_add_key(struct line_builder *builder, struct chart_span sample, const char *text, int32_t indent);

void lines_draw_bars(struct line_builder *builder);
void lines_draw_shares(struct line_builder *builder);
void lines_draw_columns(struct line_builder *builder);
void lines_draw_levels(struct line_builder *builder);
void lines_draw_roofline(struct line_builder *builder);
void lines_draw_flame(struct line_builder *builder);

#endif
