#include "ui/canvas.h"

#include "base/numbers.h"
#include "base/text.h"
#include "table/glyphs.h"
#include "table/wrap.h"

#include <stdarg.h>
#include <stdio.h>

enum { FORMATTED_BYTES = 4096, SEARCHED_BYTES = 4096, ZERO_WIDTH_RUN = 16 };

struct canvas grid_reset(struct arena *arena, struct grid *grid, int32_t width, int32_t height)
{
    const size_t count = (size_t)width * (size_t)height;
    if (width != grid->width || height != grid->height) {
        grid->cells = arena_resize(arena, grid->cells, count + 1, sizeof *grid->cells);
    }
    *grid = (struct grid){.cells = grid->cells, .width = width, .height = height, .has_color = grid->has_color};
    for (size_t i = 0; i < count; i++) {
        grid->cells[i] = (struct grid_cell){.character = ' '};
    }
    return (struct canvas){.grid = grid, .width = width, .height = height};
}

static int32_t within(int64_t value, int32_t most)
{
    return (int32_t)clamp_i64(value, 0, most);
}

struct canvas canvas_part(struct canvas canvas, int32_t x, int32_t y, int32_t width, int32_t height)
{
    const int32_t left = within(x, canvas.width);
    const int32_t top = within(y, canvas.height);
    return (struct canvas){canvas.grid, canvas.left + left, canvas.top + top,
                           within((int64_t)x + width - left, canvas.width - left),
                           within((int64_t)y + height - top, canvas.height - top)};
}

struct canvas canvas_take_top(struct canvas *canvas, int32_t height)
{
    const struct canvas taken = canvas_part(*canvas, 0, 0, canvas->width, height);
    *canvas = canvas_part(*canvas, 0, taken.height, canvas->width, canvas->height);
    return taken;
}

struct canvas canvas_take_bottom(struct canvas *canvas, int32_t height)
{
    const struct canvas taken = canvas_part(*canvas, 0, canvas->height - height, canvas->width, height);
    canvas->height -= taken.height;
    return taken;
}

/* NULL outside the canvas. */
struct grid_cell *canvas_cell(struct canvas canvas, int32_t x, int32_t y)
{
    if (x < 0 || y < 0 || x >= canvas.width || y >= canvas.height) {
        return NULL;
    }
    return &canvas.grid->cells[(canvas.top + y) * canvas.grid->width + canvas.left + x];
}

void canvas_glyph(struct canvas canvas, int32_t x, int32_t y, struct style style, uint32_t glyph)
{
    struct grid_cell *cell = canvas_cell(canvas, x, y);
    if (!cell) {
        return;
    }
    /* Half of a wide character cannot stay. */
    if (cell->character == 0) {
        cell[-1].character = ' ';
    }
    if (canvas.left + x + 1 < canvas.grid->width && cell[1].character == 0) {
        cell[1].character = ' ';
    }
    *cell = (struct grid_cell){.character = glyph, .style = style};
}

void canvas_repeat(struct canvas canvas, int32_t x, int32_t y, int32_t width, struct style style, uint32_t glyph)
{
    const int32_t end = within((int64_t)x + width, canvas.width);
    for (x = within(x, canvas.width); x < end; x++) {
        canvas_glyph(canvas, x, y, style, glyph);
    }
}

void canvas_emphasize(struct canvas canvas, int32_t x, int32_t y, int32_t width, uint8_t attributes)
{
    const struct canvas line = canvas_part(canvas, x, y, width, 1);
    for (int32_t at = 0; line.height && at < line.width; at++) {
        canvas_cell(line, at, 0)->style.attributes |= attributes;
    }
}

static void put_wide(struct canvas canvas, int32_t x, int32_t y, struct style style, uint32_t character)
{
    canvas_repeat(canvas, x, y, 2, style, ' ');
    struct grid_cell *cell = canvas_cell(canvas, x, y);
    if (cell) {
        cell[0].character = character;
        cell[1].character = 0;
    }
}

static int32_t draw_text(struct canvas canvas, int32_t x, int32_t y, struct style style, struct bytes text,
                         struct bytes found)
{
    int32_t base_x = -1;
    for (size_t zero_widths = 0; text.size && zero_widths < ZERO_WIDTH_RUN;) {
        struct style shown = style;
        if (found.size && text.data >= found.data && text.data < found.data + found.size) {
            shown.attributes |= STYLE_MATCH;
        }
        const uint32_t character = text_decode_safe(&text);
        const int32_t width = text_character_width(character);
        if (width == 0) {
            struct grid_cell *base = canvas_cell(canvas, base_x, y);
            if (base && zero_widths == 0) {
                base->combining = character;
            }
            zero_widths++;
            continue;
        }
        if (x + width > canvas.width) {
            if (base_x >= 0 || x < canvas.width) {
                canvas_glyph(canvas, canvas.width - 1, y, style, U'…');
            }
            return x > canvas.width ? x : canvas.width;
        }
        if (width == 2) {
            put_wide(canvas, x, y, shown, character);
        } else {
            canvas_glyph(canvas, x, y, shown, character);
        }
        zero_widths = 0;
        base_x = x;
        x += width;
    }
    return x;
}

int32_t canvas_bytes(struct canvas canvas, int32_t x, int32_t y, struct style style, struct bytes text)
{
    return draw_text(canvas, x, y, style, text, BYTES(""));
}

int32_t canvas_searched(struct canvas canvas, int32_t x, int32_t y, struct style style, struct bytes text,
                        const struct pattern *pattern)
{
    struct bytes found;
    if (!pattern || !pattern_find(pattern, (struct bytes){text.data, min_size(text.size, SEARCHED_BYTES)}, &found)) {
        found = BYTES("");
    }
    return draw_text(canvas, x, y, style, text, found);
}

int32_t canvas_text(struct canvas canvas, int32_t x, int32_t y, struct style style, const char *text)
{
    return canvas_bytes(canvas, x, y, style, bytes_of(text));
}

int32_t canvas_fitted(struct canvas canvas, int32_t x, int32_t y, int32_t width, struct style style, const char *text)
{
    canvas.width = within((int64_t)x + width, canvas.width);
    return canvas_text(canvas, x, y, style, text);
}

int32_t canvas_format(struct canvas canvas, int32_t x, int32_t y, struct style style, const char *format, ...)
{
    char text[FORMATTED_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return canvas_text(canvas, x, y, style, text);
}

int32_t canvas_right(struct canvas canvas, int32_t end, int32_t y, struct style style, const char *text)
{
    const int32_t start = within((int64_t)end - text_width(bytes_of(text)), canvas.width);
    canvas_fitted(canvas, start, y, end - start, style, text);
    return start;
}

int32_t canvas_wrapped(struct canvas canvas, struct style style, const char *text)
{
    int32_t y = 0;
    for (struct bytes rest = bytes_of(text); rest.size; y++) {
        canvas_bytes(canvas, 0, y, style, wrap_take_line(&rest, canvas.width));
    }
    return y;
}

static uint32_t first_character(const char *text)
{
    struct bytes rest = bytes_of(text);
    return text_decode(&rest);
}

uint32_t canvas_level_glyph(double fraction)
{
    return first_character(glyph_level(fraction));
}

uint32_t canvas_shade_glyph(double fraction)
{
    return fraction > 0 ? U"░▒▓█"[(size_t)(fmin(fraction, 1) * 3.5)] : ' ';
}
