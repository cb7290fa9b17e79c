#include "ui/axis.h"

#include "base/sort.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIT_MARGIN_PARTS = 20, RULER_MIN_SPACING = 13 };

struct axis axis_create(struct time_range whole)
{
    whole.end = max_i64(whole.end, whole.start + 1);
    return (struct axis){.whole = whole, .window = whole, .focus = whole.start, .width = 1};
}

void axis_set_width(struct axis *axis, int32_t width)
{
    axis->width = width > 1 ? width : 1;
}

static void place_window(struct axis *axis, int64_t start, int64_t length)
{
    length = clamp_i64(length, 1, range_length(axis->whole));
    start = clamp_i64(start, axis->whole.start, axis->whole.end - length);
    axis->window = (struct time_range){start, start + length};
    axis->focus = clamp_i64(axis->focus, start, start + length - 1);
}

void axis_set_window(struct axis *axis, struct time_range window)
{
    place_window(axis, window.start, saturating_subtract(window.end, window.start));
}

void axis_zoom(struct axis *axis, double factor)
{
    const int64_t before = range_length(axis->window);
    int64_t length = round_to_i64((double)before * factor);
    if (length == before) {
        length += factor > 1 ? 1 : -1;
    }
    length = clamp_i64(length, 1, range_length(axis->whole));
    const int64_t focus = clamp_i64(axis->focus, axis->window.start, axis->window.end - 1);
    const double share = (double)(focus - axis->window.start) / (double)before;
    place_window(axis, focus - min_i64(round_to_i64(share * (double)length), length - 1), length);
}

void axis_pan(struct axis *axis, double fraction)
{
    const int64_t length = range_length(axis->window);
    int64_t distance = round_to_i64((double)length * fraction);
    if (distance == 0) {
        distance = fraction < 0 ? -1 : 1;
    }
    place_window(axis, saturating_add(axis->window.start, distance), length);
}

int64_t axis_middle_of(struct time_range range)
{
    return range.start + range_length(range) / 2;
}

void axis_fit(struct axis *axis, struct time_range range)
{
    range = range_intersect(range, axis->whole);
    const int64_t margin = max_i64(range_length(range) / FIT_MARGIN_PARTS, 1);
    axis->focus = axis_middle_of(range);
    place_window(axis, range.start - margin, range_length(range) + 2 * margin);
}

void axis_reveal(struct axis *axis, struct time_range range)
{
    if (!range_holds_some(axis->window, range)) {
        const int64_t length = range_length(axis->window);
        const int64_t shown = min_i64(range_length(range), length / 2);
        place_window(axis, saturating_subtract(range.start, (length - shown) / 2), length);
    }
    axis->focus =
        clamp_i64(axis_middle_of(range_intersect(range, axis->window)), axis->window.start, axis->window.end - 1);
}

static int64_t cell_start(const struct axis *axis, int32_t cell)
{
    const int64_t length = range_length(axis->window);
    return axis->window.start + length / axis->width * cell + length % axis->width * cell / axis->width;
}

struct time_range axis_cell_range(const struct axis *axis, int32_t cell)
{
    return (struct time_range){cell_start(axis, cell), cell_start(axis, cell + 1)};
}

int32_t axis_cell_of(const struct axis *axis, int64_t time)
{
    if (time < axis->window.start) {
        return -1;
    }
    size_t cell = 0;
    BISECT(cell, (size_t)axis->width, cell_start(axis, (int32_t)middle + 1) <= time);
    return (int32_t)cell;
}

int32_t axis_middle_cell_of(const struct axis *axis, int64_t time)
{
    return (axis_cell_of(axis, time - 1) + 1 + axis_cell_of(axis, time)) / 2;
}

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static int64_t round_step(double least)
{
    int64_t power = 1;
    while ((double)power * 5 < least && power < INT64_MAX / 100) {
        power *= 10;
    }
    return (double)power >= least ? power : (double)power * 2 >= least ? power * 2 : power * 5;
}

/* In the unit of the window's end, with just the decimals that tell one tick from the next. */
static struct quantity tick_label(const struct axis *axis, int64_t time, int64_t step, bool with_unit)
{
    if (axis->counts) {
        return format_count(time);
    }
    static const char *const units[] = {" ns", " µs", " ms", " s"};
    size_t unit = 0;
    int64_t scale = 1;
    while (unit + 1 < COUNT_OF(units) && axis->window.end / scale >= 1000) {
        scale *= 1000;
        unit++;
    }
    struct quantity label;
    const int64_t size = time < 0 ? -time : time;
    size_t used = (size_t)snprintf(label.text, sizeof label.text, "%s%" PRId64, time < 0 ? "-" : "", size / scale);
    for (int64_t digit = scale; step % digit != 0; digit /= 10) {
        if (digit == scale) {
            label.text[used++] = '.';
        }
        label.text[used++] = (char)('0' + size % digit / (digit / 10));
    }
    snprintf(label.text + used, sizeof label.text - used, "%s", with_unit ? units[unit] : "");
    return label;
}

/* Leaves out a label that would cover the cell `kept_clear`. */
static void draw_ticks(const struct axis *axis, struct canvas canvas, int32_t kept_clear)
{
    const int64_t step = round_step((double)range_length(axis->window) / axis->width * RULER_MIN_SPACING);
    int64_t time = axis->window.start / step * step;
    if (time < axis->window.start) {
        time += step;
    }
    int32_t free_from = 0;
    for (bool first = true; time < axis->window.end; time = saturating_add(time, step)) {
        const int32_t x = axis->counts ? axis_middle_cell_of(axis, time) : axis_cell_of(axis, time);
        const struct quantity label = tick_label(axis, time, step, first);
        const int32_t end = x + 1 + text_width(bytes_of(label.text));
        if (x >= free_from && end <= canvas.width && (kept_clear <= x || kept_clear >= end)) {
            canvas_glyph(canvas, x, 0, MUTED, U'╷');
            free_from = canvas_text(canvas, x + 1, 0, MUTED, label.text) + 1;
            first = false;
        }
    }
}

void axis_draw_ruler(const struct axis *axis, struct canvas canvas)
{
    draw_ticks(axis, canvas, -1);
}

void axis_draw_ruler_and_focus(const struct axis *axis, struct canvas canvas)
{
    const int32_t cell = axis_middle_cell_of(axis, axis->focus);
    draw_ticks(axis, canvas, cell);
    canvas_glyph(canvas, cell, 0, STRONG, U'▲');
}
