#include "ui/sheet.h"

#include "base/sort.h"
#include "base/text.h"
#include "table/chart_text.h"
#include "table/wrap.h"

enum { MARGIN = 1, SCALAR_GAP = 3, WIDEST_SHARED_VALUE = 28 };

/* Returns the x after it. */
static int32_t put(struct sheet *sheet, int32_t x, struct style style, struct bytes text)
{
    VECTOR_PUSH(sheet->arena, &sheet->spans, (struct sheet_span){x, sheet->height, style, text});
    return x + text_width(text);
}

void sheet_add_wrapped(struct sheet *sheet, int32_t x, struct style style, const char *text)
{
    struct bytes rest = bytes_of(text);
    do {
        put(sheet, x, style, rest.size ? wrap_take_line(&rest, sheet->width - x - MARGIN) : rest);
        sheet->height++;
    } while (rest.size);
}

void sheet_add_heading(struct sheet *sheet, const char *title, const char *caption)
{
    const int32_t x = title ? put(sheet, MARGIN, STRONG, bytes_of(title)) + 2 : MARGIN;
    if (caption && (x + text_width(bytes_of(caption)) > sheet->width || strchr(caption, '\n'))) {
        sheet->height += title != NULL;
        sheet_add_wrapped(sheet, MARGIN, MUTED, caption);
    } else if (title || caption) {
        put(sheet, x, MUTED, bytes_of(caption ? caption : ""));
        sheet->height++;
    }
}

static struct bytes take_part(const char **text)
{
    const struct bytes part = {*text, strcspn(*text, "\t\n")};
    *text += part.size + (part.data[part.size] != '\0');
    return part;
}

void sheet_add_glossary(struct sheet *sheet, const char *text)
{
    enum { MEANING_X = 17, WIDEST_MEANING = 64, ASIDE_WIDTH = 21 };
    const int32_t aside_x = (int32_t)min_i64(MEANING_X + WIDEST_MEANING, sheet->width - ASIDE_WIDTH);
    while (*text) {
        int32_t x = (int32_t)max_i64(put(sheet, 2, ACCENT, take_part(&text)) + 1, MEANING_X);
        struct bytes meaning = take_part(&text);
        const struct bytes aside = bytes_trim(take_part(&text));
        const bool has_aside = aside.size && aside_x > 2 * MEANING_X;
        const int32_t end = has_aside ? aside_x - 1 : sheet->width - MARGIN;
        put(sheet, x, PLAIN, meaning.size ? wrap_take_line(&meaning, end - x) : meaning);
        put(sheet, aside_x, MUTED, has_aside ? aside : BYTES(""));
        for (sheet->height++; meaning.size; sheet->height++) {
            put(sheet, MEANING_X, PLAIN, wrap_take_line(&meaning, end - MEANING_X));
        }
    }
}

struct shown_scalar {
    const char *title;
    const char *value;
    int32_t title_width;
    int32_t value_width;
};

/* False, with nothing added, when they take more than `most_lines`. */
static bool add_in_line(struct sheet *sheet, const struct shown_scalar *scalars, size_t count, int32_t most_lines)
{
    const int32_t height = sheet->height;
    const size_t span_count = sheet->spans.count;
    int32_t x = MARGIN;
    for (const struct shown_scalar *scalar = scalars; scalar < scalars + count; scalar++) {
        const int32_t width = scalar->title_width + 1 + scalar->value_width;
        if (x + width > sheet->width) {
            x = MARGIN;
            sheet->height++;
        }
        if (sheet->height >= height + most_lines || x + width > sheet->width) {
            sheet->height = height;
            sheet->spans.count = span_count;
            return false;
        }
        x = put(sheet, x, MUTED, bytes_of(scalar->title));
        x = put(sheet, x + 1, STRONG, bytes_of(scalar->value)) + SCALAR_GAP;
    }
    sheet->height++;
    return true;
}

/* Short values share a line, in columns; a long one has lines of its own. */
static void add_in_columns(struct sheet *sheet, const struct shown_scalar *scalars, size_t count)
{
    int64_t title_width = 0;
    int64_t value_width = 0;
    for (size_t i = 0; i < count; i++) {
        title_width = max_i64(title_width, scalars[i].title_width + 2);
    }
    title_width = min_i64(title_width, sheet->width / 2);
    const int64_t shared = min_i64(WIDEST_SHARED_VALUE, (sheet->width - MARGIN - SCALAR_GAP) / 2 - title_width);
    for (size_t i = 0; i < count; i++) {
        value_width = max_i64(value_width, scalars[i].value_width <= shared ? scalars[i].value_width : 0);
    }
    int32_t x = MARGIN;
    for (const struct shown_scalar *scalar = scalars; scalar < scalars + count; scalar++) {
        const bool alone = scalar->value_width > value_width;
        if (x > MARGIN && (alone || x + title_width + value_width > sheet->width)) {
            x = MARGIN;
            sheet->height++;
        }
        const int32_t value_x = (int32_t)max_i64(put(sheet, x, MUTED, bytes_of(scalar->title)) + 1, x + title_width);
        if (alone) {
            sheet_add_wrapped(sheet, value_x, PLAIN, scalar->value);
        } else {
            put(sheet, value_x, PLAIN, bytes_of(scalar->value));
            x += (int32_t)(title_width + value_width) + SCALAR_GAP;
        }
    }
    sheet->height += x > MARGIN;
}

void sheet_add_scalars(struct sheet *sheet, const struct scalar *const *scalars, size_t count)
{
    struct shown_scalar *shown = ARENA_ARRAY(sheet->arena, struct shown_scalar, count);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (scalars[i]->value.type != CELL_UNKNOWN) {
            struct buffer value = {.arena = sheet->arena};
            cell_append_text(&value, scalars[i]->value, scalars[i]->unit, scalars[i]->flags);
            const char *title = scalars[i]->title ? scalars[i]->title : scalars[i]->id;
            shown[known++] = (struct shown_scalar){title, buffer_text(&value), text_width(bytes_of(title)),
                                                   text_width(buffer_bytes(&value))};
        }
    }
    if (known && !add_in_line(sheet, shown, known, 2)) {
        add_in_columns(sheet, shown, known);
    }
}

static struct style style_of_span(const struct chart_span *span)
{
    static const enum ink painted[] = {[PAINT_COMPUTE] = INK_FIRST_CLASS + CLASS_GEMM,
                                       [PAINT_COMMUNICATION] = INK_FIRST_CLASS + CLASS_COLLECTIVE,
                                       [PAINT_COPY] = INK_FIRST_CLASS + CLASS_COPY,
                                       [PAINT_IDLE] = INK_MUTED,
                                       [PAINT_LAUNCH] = INK_FIRST_CLASS + CLASS_OTHER};
    const struct chart_point *point = span->point;
    if (span->ink != INK_DATA) {
        return span->ink == INK_AXIS ? MUTED : PLAIN;
    }
    if (point && point->marked) {
        return STYLE(INK_NOTICE, STYLE_BOLD);
    }
    if (!point || point->paint == PAINT_AUTOMATIC) {
        return STYLE(ink_of_series(span->index), 0);
    }
    return STYLE(point->paint == PAINT_CLASS ? ink_of_class(point->kernel_class) : painted[point->paint], 0);
}

void sheet_add_chart(struct sheet *sheet, const struct chart *chart, int32_t height, size_t current_row_number)
{
    enum { LABEL_WIDTH = 12, LEAST_LABELLED_WIDTH = 60 };
    const bool flat = chart->compact || (chart->kind == CHART_SHARES && chart->series_count == 1);
    const bool labelled = flat && chart->title && text_width(bytes_of(chart->title)) < LABEL_WIDTH - MARGIN &&
                          sheet->width >= LEAST_LABELLED_WIDTH;
    const int32_t left = labelled ? LABEL_WIDTH : 2;
    if (labelled) {
        put(sheet, MARGIN, STRONG, bytes_of(chart->title));
    } else {
        sheet_add_heading(sheet, chart->title, chart->caption);
    }
    const int32_t width = (int32_t)max_i64(sheet->width - left - MARGIN, 1);
    const struct chart_picture picture = chart_draw(sheet->arena, chart, width, height, current_row_number);
    int32_t x = left;
    for (const struct chart_line *line = picture.lines; line < picture.lines + picture.count; line++) {
        sheet->height += line > picture.lines;
        x = left;
        for (const struct chart_span *span = line->spans; span < line->spans + line->count; span++) {
            const bool current = current_row_number && span->point && span->point->row_number == current_row_number;
            x = put(sheet, x, current ? STYLE(INK_PLAIN, STYLE_BOLD | STYLE_CURSOR) : style_of_span(span),
                    bytes_of(span->text));
        }
    }
    const char *caption = labelled ? chart->caption : NULL;
    if (caption && x + SCALAR_GAP + text_width(bytes_of(caption)) <= sheet->width) {
        put(sheet, x + SCALAR_GAP, PLAIN, bytes_of(caption));
        caption = NULL;
    }
    sheet->height += picture.count > 0 || labelled;
    if (caption) {
        sheet_add_wrapped(sheet, left, PLAIN, caption);
    }
}

void sheet_draw(const struct sheet *sheet, struct canvas canvas, int32_t y, const struct pattern *pattern)
{
    size_t low = 0;
    BISECT(low, sheet->spans.count, y + sheet->spans.items[middle].y < 0);
    for (; low < sheet->spans.count && y + sheet->spans.items[low].y < canvas.height; low++) {
        const struct sheet_span *span = &sheet->spans.items[low];
        canvas_searched(canvas, span->x, y + span->y, span->style, span->text, pattern);
    }
}
