/* Lines of styled text that are laid out once for a width, and can then be drawn quickly however many there are. */
#ifndef KERNAV_UI_SHEET_H
#define KERNAV_UI_SHEET_H

#include "table/report.h"
#include "ui/canvas.h"

struct sheet_span {
    int32_t x;
    int32_t y;
    struct style style;
    struct bytes text; /* borrowed */
};

/* Set `arena` and `width`, and leave the rest zeroed. */
struct sheet {
    struct arena *arena;
    int32_t width;
    int32_t height;
    VECTOR(struct sheet_span) spans; /* by y */
};

/* Each adds lines at the end. */
void sheet_add_wrapped(struct sheet *sheet, int32_t x, struct style style, const char *text);
void sheet_add_scalars(struct sheet *sheet, const struct scalar *const *scalars, size_t count);
void sheet_add_heading(struct sheet *sheet, const char *title, const char *caption);

/* From lines of three parts with tabs between them: a term, its meaning, and an aside. */
void sheet_add_glossary(struct sheet *sheet, const char *text);

/* `height` and `current_row_number` are as for chart_draw. */
void sheet_add_chart(struct sheet *sheet, const struct chart *chart, int32_t height, size_t current_row_number);

/* `y` may be above the canvas. */
void sheet_draw(const struct sheet *sheet, struct canvas canvas, int32_t y, const struct pattern *pattern);

#endif
