/* Drawing on a grid of cells in memory, which the terminal then shows.
 *
 * A canvas is a rectangle of the grid with its own origin, and everything is clipped to it. All text
 * is made safe. Draw in Unicode: a terminal without it gets an ASCII stand-in for each cell.
 * Drawing does not allocate. */
#ifndef KERNAV_UI_CANVAS_H
#define KERNAV_UI_CANVAS_H

#include "query/pattern.h"
#include "ui/style.h"

struct grid_cell {
    uint32_t character; /* 0 for the second half of a wide one */
    uint32_t combining; /* or 0 */
    struct style style;
};

struct grid {
    struct grid_cell *cells;
    int32_t width;
    int32_t height;
    bool has_color; /* without it, what only colour tells apart needs a glyph of its own */
    bool has_caret; /* the terminal's own cursor, for a prompt */
    int32_t caret_x;
    int32_t caret_y;
};

struct canvas {
    struct grid *grid;
    int32_t left;
    int32_t top;
    int32_t width; /* both may be 0 */
    int32_t height;
};

/* Blanks the grid at this size, and returns all of it. Start from a zeroed grid. */
struct canvas grid_reset(struct arena *arena, struct grid *grid, int32_t width, int32_t height);

/* The part of a rectangle that lies inside `canvas`. */
struct canvas canvas_part(struct canvas canvas, int32_t x, int32_t y, int32_t width, int32_t height);

/* Cut lines off the top or the bottom of `canvas`, and return them. */
struct canvas canvas_take_top(struct canvas *canvas, int32_t height);
struct canvas canvas_take_bottom(struct canvas *canvas, int32_t height);

/* These return the x after what they drew. A text that passes the right edge ends in "…". */
int32_t canvas_text(struct canvas canvas, int32_t x, int32_t y, struct style style, const char *text);
int32_t canvas_bytes(struct canvas canvas, int32_t x, int32_t y, struct style style, struct bytes text);
int32_t canvas_fitted(struct canvas canvas, int32_t x, int32_t y, int32_t width, struct style style, const char *text);
int32_t canvas_format(struct canvas canvas, int32_t x, int32_t y, struct style style, const char *format, ...)
    PRINTF_LIKE(5, 6);

/* As canvas_bytes, with what `pattern` finds highlighted. It may be NULL. */
int32_t canvas_searched(struct canvas canvas, int32_t x, int32_t y, struct style style, struct bytes text,
                        const struct pattern *pattern);

/* Ends before `end`, and returns where it starts. */
int32_t canvas_right(struct canvas canvas, int32_t end, int32_t y, struct style style, const char *text);

/* Wraps at blanks and newlines, from the top left. Returns the lines needed, which may be more than fit. */
int32_t canvas_wrapped(struct canvas canvas, struct style style, const char *text);

/* A glyph is one cell wide: U'▏'. */
void canvas_glyph(struct canvas canvas, int32_t x, int32_t y, struct style style, uint32_t glyph);
void canvas_repeat(struct canvas canvas, int32_t x, int32_t y, int32_t width, struct style style, uint32_t glyph);

/* A cell that is drawn already, to be restyled or given another glyph of one cell. NULL outside the canvas. */
struct grid_cell *canvas_cell(struct canvas canvas, int32_t x, int32_t y);

/* Adds enum style_attribute bits to what is drawn already. */
void canvas_emphasize(struct canvas canvas, int32_t x, int32_t y, int32_t width, uint8_t attributes);

/* For a fraction from 0 to 1: " ▁▂▃▄▅▆▇█" and " ░▒▓█". Only 0 is blank. */
uint32_t canvas_level_glyph(double fraction);
uint32_t canvas_shade_glyph(double fraction);

#endif
