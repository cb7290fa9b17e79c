/* The characters that bars and charts are drawn with, in text reports and in the viewer.
 * Draw in Unicode; for a terminal without it, pass each character through glyph_ascii last. */
#ifndef KERNAV_TABLE_GLYPHS_H
#define KERNAV_TABLE_GLYPHS_H

#include "base/vector.h"
#include "table/chart.h"

/* Appends a bar of `fraction` × `width` cells, to an eighth of a cell, and returns the cells used.
 * Any fraction above 0 shows. */
int32_t glyphs_append_bar(struct buffer *buffer, double fraction, int32_t width);

/* The same, but a negative fraction gives a shaded bar, of whole cells. */
int32_t glyphs_append_signed_bar(struct buffer *buffer, double fraction, int32_t width);

/* A blank for 0 or less, else one of ▁ to █. */
const char *glyph_level(double fraction);

/* What a series of a plot shows in one of `rows` rows, counted from the lowest, when it stands `height` rows high.
 * The first series is solid and the others are lines. NULL for nothing. */
const char *glyph_of_curve(size_t series, double height, int32_t row, int32_t rows);

/* The fill of a band. No two of a chart's are alike, in ASCII either. */
const char *glyph_of_band(const struct chart_band *band);

struct band_glyph {
    const char *text; /* NULL for nothing */
    const struct chart_band *band;
};

/* What a point of a stacked chart shows in a row, where each row stands for `row_height` of y. */
struct band_glyph glyph_of_stack(const struct chart *chart, const struct chart_point *point, double row_height,
                                 int32_t row);

/* The fill of a part of a bar. `index` is the point's, and tells neighbours apart where the paint does not. */
const char *glyph_shade(enum chart_paint paint, size_t index);

/* Shares `width` cells out among the points by their y, so that they add up to it. */
void glyphs_share_cells(const struct chart_series *series, int32_t width, int32_t *cells);

/* The ASCII stand-in for each cell of a character; '?' when it has none. */
char glyph_ascii(uint32_t character);

/* Appends safe text as ASCII of the same width. */
void glyphs_append_ascii(struct buffer *buffer, struct bytes text);

#endif
