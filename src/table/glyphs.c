#include "table/glyphs.h"

#include "base/numbers.h"
#include "base/text.h"
#include "table/chart_scale.h"

enum { EIGHTHS = 8 };

static int32_t eighths_of(double fraction, int32_t cells)
{
    if (!(fraction > 0) || cells <= 0) {
        return 0;
    }
    return (int32_t)fmax(1, round(fmin(fraction, 1) * cells * EIGHTHS));
}

int32_t glyphs_append_bar(struct buffer *buffer, double fraction, int32_t width)
{
    static const char *const ends[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const int32_t eighths = eighths_of(fraction, width);
    for (int32_t cell = 0; cell < eighths / EIGHTHS; cell++) {
        buffer_append_text(buffer, "█");
    }
    buffer_append_text(buffer, ends[eighths % EIGHTHS]);
    return (eighths + EIGHTHS - 1) / EIGHTHS;
}

int32_t glyphs_append_signed_bar(struct buffer *buffer, double fraction, int32_t width)
{
    if (!(fraction < 0)) {
        return glyphs_append_bar(buffer, fraction, width);
    }
    const int32_t cells = (int32_t)fmax(1, round(fmin(-fraction, 1) * width));
    for (int32_t cell = 0; cell < cells; cell++) {
        buffer_append_text(buffer, "░");
    }
    return cells;
}

const char *glyph_level(double fraction)
{
    static const char *const levels[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return levels[eighths_of(fraction, 1)];
}

const char *glyph_of_curve(size_t series, double height, int32_t row, int32_t rows)
{
    static const char *const lines[] = {"─", "·", "•"};
    if (!(height > 0)) {
        return NULL;
    }
    if (series == 0) {
        return height > row ? glyph_level(height - row) : NULL;
    }
    return row == (int32_t)fmin(height, rows - 1) ? lines[(series - 1) % COUNT_OF(lines)] : NULL;
}

const char *glyph_of_band(const struct chart_band *band)
{
    static const char *const fills[] = {[BAND_UNKNOWN] = "░", [BAND_OTHERS] = ":", "█", "▒", "▓", "×", "≈"};
    return fills[band->look % COUNT_OF(fills)];
}

struct band_glyph glyph_of_stack(const struct chart *chart, const struct chart_point *point, double row_height,
                                 int32_t row)
{
    const double filled = point->y / row_height - row;
    if (!(filled > 0)) {
        return (struct band_glyph){0};
    }
    const struct chart_band *band =
        &chart->bands[chart_band_between(chart, point, row * row_height, (row + 1) * row_height)];
    /* A fill takes a whole cell, so less than half of one is drawn as the curve's edge. */
    return (struct band_glyph){filled < 0.5 ? glyph_level(filled) : glyph_of_band(band), band};
}

const char *glyph_shade(enum chart_paint paint, size_t index)
{
    static const char *const shades[] = {"█", "▓", "▒", "░"};
    if (paint == PAINT_LAUNCH) {
        return "·";
    }
    return shades[paint >= PAINT_COMPUTE ? (size_t)(paint - PAINT_COMPUTE) : index % COUNT_OF(shades)];
}

void glyphs_share_cells(const struct chart_series *series, int32_t width, int32_t *cells)
{
    const double whole = chart_series_total(series);
    double sum = 0;
    int32_t used = 0;
    for (size_t point = 0; point < series->count; point++) {
        sum += chart_point_share(&series->points[point]);
        const int32_t edge = whole > 0 ? (int32_t)round(sum / whole * width) : 0;
        cells[point] = edge - used;
        used = edge;
    }
}

char glyph_ascii(uint32_t character)
{
    static const uint_least32_t drawn[] = U"‹µ…–—−×÷·•●○◆→←↑↓▸▾▲▼≈≥≤±█▉▊▋▌▍▎▏▐▕▓▒░▁▂▃▄▅▆▇─│┄┈╌╷╵╱┌┐└┘├┤┬┴┼’‘“”";
    static const char plain[] = "<u~---x/-**o*><^v>v^v~><~#####|||||%+.__--==#-|...||/+++++++++''\"\"";
    _Static_assert(COUNT_OF(drawn) == COUNT_OF(plain), "one stand-in for each character");
    if (character < 0x80) {
        return (char)character;
    }
    for (size_t index = 0; drawn[index]; index++) {
        if (drawn[index] == character) {
            return plain[index];
        }
    }
    return '?';
}

void glyphs_append_ascii(struct buffer *buffer, struct bytes text)
{
    while (text.size) {
        const uint32_t character = text_decode_safe(&text);
        for (int32_t cell = text_character_width(character); cell > 0; cell--) {
            buffer_append_char(buffer, glyph_ascii(character));
        }
    }
}
