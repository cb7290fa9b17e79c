/* Draws the graph, and under it what the cursor is on. It visits only frames that get a column. */
#include "analysis/ops/flame.h"
#include "analysis/reporting.h"
#include "base/text.h"
#include "names/host.h"
#include "views/flame/state.h"

enum {
    /* A smaller change of a frame is within what one run differs from the next. */
    LEAST_CHANGE_PERCENT = 3,
    INSPECTOR_LINES = 3, /* a rule with the name, the figures, and the full name */
    FEWEST_CALLEE_LINES = 3,
    LEAST_HEIGHT_FOR_CALLEES = 16,
    LEAST_HEIGHT_FOR_INSPECTOR = 6,
    CALLEE_COLUMN_WIDTH = 10,
};

struct flame_painter {
    struct flame_state *state;
    struct arena *scratch;
    const struct pattern *pattern;
    const struct stack_changes *changes; /* NULL with one trace */
};

/* Frames side by side at one level: a single one, or several that are each narrower than a column. */
struct frame_box {
    uint32_t frame; /* NO_INDEX for several */
    int32_t level;
    int32_t x;
    int32_t width;
};

typedef VECTOR(struct frame_box) box_vector;

const char *flame_full_name(const struct stacks *stacks, const struct stack_frame *frame)
{
    const struct trace *trace = stacks->scope->trace;
    return frame->is_work && frame->child_count == 0 && frame->longest != NO_INDEX
               ? trace_demangled_name(trace, slice_name(trace, frame->longest))
               : frame->name;
}

static void add_callees(const struct flame_painter *painter, box_vector *boxes, struct frame_box above)
{
    const struct flame_state *state = painter->state;
    const struct stack_frame *parent = flame_frame(state, above.frame);
    const uint32_t end = parent->first_child + parent->child_count;
    for (uint32_t index = parent->first_child; index < end; index++) {
        const struct stack_frame *frame = flame_frame(state, index);
        const int32_t x = flame_column(state, frame->start_ns);
        const int32_t width = flame_column(state, saturating_add(frame->start_ns, frame->total_ns)) - x;
        if (width > 0) {
            VECTOR_PUSH(painter->scratch, boxes, (struct frame_box){index, above.level + 1, x, width});
            continue;
        }
        /* Siblings get narrower to the right, so none of the rest would be wider than a column. */
        const struct stack_frame *last = flame_frame(state, end - 1);
        const int32_t rest = flame_column(state, saturating_add(last->start_ns, last->total_ns)) - x;
        if (rest > 0) {
            VECTOR_PUSH(painter->scratch, boxes, (struct frame_box){NO_INDEX, above.level + 1, x, rest});
        }
        return;
    }
}

/* Level by level, down to `last_level`. */
static box_vector boxes_of(const struct flame_painter *painter, int32_t last_level)
{
    box_vector boxes = {0};
    VECTOR_PUSH(painter->scratch, &boxes, (struct frame_box){painter->state->zoom, 0, 0, painter->state->width});
    for (size_t at = 0; at < boxes.count && boxes.items[at].level < last_level; at++) {
        if (boxes.items[at].frame != NO_INDEX) {
            add_callees(painter, &boxes, boxes.items[at]);
        }
    }
    return boxes;
}

/* A frame that one run lacks is neither faster nor slower: most often, another kernel does the same work there. */
enum trend { TREND_NONE, TREND_SLOWER, TREND_FASTER, TREND_ONE_SIDED };

static const struct {
    uint32_t edge;
    enum ink ink;
} trend_looks[] = {
    [TREND_NONE] = {U'▏', INK_PLAIN},
    [TREND_SLOWER] = {U'▲', INK_BAD},
    [TREND_FASTER] = {U'▼', INK_GOOD},
    [TREND_ONE_SIDED] = {U'●', INK_ACCENT},
};

static enum trend trend_of(const struct stack_changes *changes, const struct stack_frame *frame)
{
    if (!changes) {
        return TREND_NONE;
    }
    const double delta_ns = (double)stack_delta_ns(changes, frame);
    const double least_ns = (double)min_i64(frame->total_ns, frame->other_ns) * LEAST_CHANGE_PERCENT / 100;
    return frame->total_ns == 0 || frame->other_ns == 0 ? TREND_ONE_SIDED
           : delta_ns > least_ns                        ? TREND_SLOWER
           : delta_ns < -least_ns                       ? TREND_FASTER
                                                        : TREND_NONE;
}

static const char *change_in_words(const struct flame_painter *painter, const struct stack_frame *frame)
{
    const int64_t a_ns = stack_side_ns(painter->changes, frame, 0);
    const int64_t b_ns = stack_side_ns(painter->changes, frame, 1);
    if (a_ns == 0 || b_ns == 0) {
        return a_ns ? "only A" : "only B";
    }
    struct buffer text = {.arena = painter->scratch};
    cell_append_text(&text, cell_real(percent_of(b_ns - a_ns, a_ns)), UNIT_PERCENT, COLUMN_SIGNED);
    return buffer_text(&text);
}

static const char *delta_in_words(const struct flame_painter *painter, const struct stack_frame *frame)
{
    struct buffer text = {.arena = painter->scratch};
    cell_append_text(&text, cell_integer(stack_delta_ns(painter->changes, frame)), UNIT_NS, COLUMN_SIGNED);
    return buffer_text(&text);
}

static enum ink ink_of_frame(const struct flame_painter *painter, const struct stack_frame *frame)
{
    if (painter->changes) {
        return trend_looks[trend_of(painter->changes, frame)].ink;
    }
    return frame->parent == NO_INDEX ? INK_PLAIN
           : frame->has_class        ? ink_of_class(frame->kernel_class)
                                     : ink_of_series(frame->identity);
}

static uint32_t edge_of_frame(const struct flame_painter *painter, const struct stack_frame *frame)
{
    return trend_looks[trend_of(painter->changes, frame)].edge;
}

static const char *brief_title(const struct flame_painter *painter, const struct stack_frame *frame)
{
    return names_brief_call(flame_frame_title(painter->scratch, frame));
}

static bool is_match(const struct flame_painter *painter, const struct stack_frame *frame)
{
    return painter->pattern && flame_frame_matches(painter->state->graph.stacks, frame, painter->pattern);
}

static void draw_frame(const struct flame_painter *painter, struct canvas box, uint32_t index)
{
    const struct stack_frame *frame = flame_frame(painter->state, index);
    const struct style style =
        STYLE(ink_of_frame(painter, frame), STYLE_FILLED | (is_match(painter, frame) ? STYLE_MATCH : 0) |
                                                (index == painter->state->cursor ? STYLE_CURSOR : 0));
    /* Without colour, a line shows where the frame ends. */
    canvas_repeat(box, 0, 0, box.width, style, box.grid->has_color ? ' ' : U'─');
    canvas_glyph(box, 0, 0, style, edge_of_frame(painter, frame));
    if (box.width <= 2) {
        return;
    }
    int32_t x = canvas_text(box, 1, 0, style, brief_title(painter, frame));
    const struct quantity time = format_duration(frame->total_ns);
    const char *figure = painter->changes ? change_in_words(painter, frame) : time.text;
    if (x + 2 + text_width(bytes_of(figure)) <= box.width) {
        x = canvas_format(box, x, 0, style, "  %s", figure);
    }
    canvas_glyph(box, x, 0, style, ' ');
}

static void draw_levels(const struct flame_painter *painter, struct canvas canvas, box_vector boxes)
{
    const struct flame_state *state = painter->state;
    bool has_cursor = false;
    bool goes_on = false;
    for (size_t at = 0; at < boxes.count; at++) {
        const struct frame_box box = boxes.items[at];
        const int32_t y = box.level - state->first_level;
        goes_on |= y >= canvas.height;
        if (y < 0 || y >= canvas.height) {
            continue;
        }
        if (box.frame == NO_INDEX) {
            canvas_repeat(canvas, 1 + box.x, y, box.width, MUTED, U'▒');
        } else {
            draw_frame(painter, canvas_part(canvas, 1 + box.x, y, box.width, 1), box.frame);
        }
        has_cursor |= box.frame == state->cursor;
    }
    if (!has_cursor) {
        const struct stack_frame *frame = flame_frame(state, state->cursor);
        const int32_t y = (int32_t)(frame->depth - flame_frame(state, state->zoom)->depth) - state->first_level;
        const int32_t x = (int32_t)min_i64(flame_column(state, frame->start_ns), state->width - 1);
        canvas_glyph(canvas, 1 + x, y, STYLE(INK_PLAIN, STYLE_CURSOR), edge_of_frame(painter, frame));
    }
    canvas_glyph(canvas, canvas.width - 1, 0, MUTED, state->first_level > 0 ? U'↑' : ' ');
    if (goes_on) {
        canvas_glyph(canvas, canvas.width - 1, canvas.height - 1, MUTED, U'↓');
    }
}

/* The callers of the zoom, as many of the nearest as fit. */
static void draw_trail(const struct flame_painter *painter, struct canvas line)
{
    const char *trail = "";
    for (uint32_t index = flame_frame(painter->state, painter->state->zoom)->parent; index != NO_INDEX;) {
        const struct stack_frame *frame = flame_frame(painter->state, index);
        const char *longer = arena_format(painter->scratch, "%s ▸ %s", brief_title(painter, frame), trail);
        if (*trail && text_width(bytes_of(longer)) + text_width(BYTES(" … ▸ ")) > line.width) {
            trail = arena_format(painter->scratch, "… ▸ %s", trail);
            break;
        }
        trail = longer;
        index = frame->parent;
    }
    canvas_text(line, 1, 0, MUTED, trail);
}

static void draw_legend(const struct flame_painter *painter, struct canvas line)
{
    const struct stack_changes *changes = painter->changes;
    const char side = "AB"[changes->side];
    int32_t x = canvas_format(line, 1, 0, MUTED, "%c's time %s", side, stack_changes_basis_name(changes));
    x = canvas_text(line, x, 0, STYLE(INK_NOTICE, STYLE_BOLD), changes->basis->is_unrelated ? "  unrelated runs" : "");
    x = canvas_text(line, x + 2, 0, STYLE(INK_BAD, 0), "▲ slower in B");
    x = canvas_text(line, x + 2, 0, STYLE(INK_GOOD, 0), "▼ faster in B");
    canvas_format(line, x + 2, 0, ACCENT, "● only in %c", side);
}

static const char *figures_of(const struct flame_painter *painter, const struct stack_frame *frame)
{
    struct buffer text = {.arena = painter->scratch};
    if (painter->changes) {
        buffer_format(&text, "A %s · B %s · %s (%s)", format_duration(stack_side_ns(painter->changes, frame, 0)).text,
                      format_duration(stack_side_ns(painter->changes, frame, 1)).text, delta_in_words(painter, frame),
                      change_in_words(painter, frame));
    } else {
        buffer_append_text(&text, format_duration(frame->total_ns).text);
    }
    if (frame->parent != NO_INDEX && frame->total_ns > 0) {
        const char *whole = !painter->changes ? " of all" : painter->changes->side ? " of B" : " of A";
        reporting_describe_cell(&text, "",
                                cell_real(percent_of(frame->total_ns, flame_frame(painter->state, 0)->total_ns)),
                                UNIT_PERCENT, whole);
    }
    if (frame->child_count > 0 && frame->self_ns > 0 && !painter->changes) {
        reporting_describe_cell(&text, "self ", cell_integer(frame->self_ns), UNIT_NS, "");
    }
    reporting_describe_cell(&text, "", cell_integer(frame->calls), UNIT_COUNT, frame->calls == 1 ? " call" : " calls");
    reporting_describe_cell(&text, "", cell_text(frame->kind), UNIT_TEXT, "");
    return buffer_text(&text);
}

static void draw_callee(const struct flame_painter *painter, struct canvas line, const struct stack_frame *parent,
                        const struct stack_frame *frame)
{
    const struct quantity time = format_duration(frame->total_ns);
    const struct quantity share = format_percent(percent_of(frame->total_ns, parent->total_ns));
    const char *first = painter->changes ? delta_in_words(painter, frame) : time.text;
    const char *second = painter->changes ? change_in_words(painter, frame) : share.text;
    const enum ink ink = ink_of_frame(painter, frame);
    canvas_right(line, 1 + CALLEE_COLUMN_WIDTH, 0, STYLE(painter->changes ? ink : INK_PLAIN, 0), first);
    canvas_right(line, 2 * CALLEE_COLUMN_WIDTH, 0, MUTED, second);
    canvas_searched(line, 2 + 2 * CALLEE_COLUMN_WIDTH, 0, PLAIN, bytes_of(brief_title(painter, frame)),
                    painter->pattern);
}

/* The graph cuts most names short, and this list gives them whole. */
static void draw_callees(const struct flame_painter *painter, struct canvas canvas, const struct stack_frame *parent)
{
    const uint32_t *by_change = painter->state->graph.by_change;
    const uint32_t room = (uint32_t)canvas.height;
    const uint32_t shown = parent->child_count <= room ? parent->child_count : room - (room > 1);
    for (uint32_t row = 0; row < shown; row++) {
        const uint32_t place = parent->first_child + row;
        draw_callee(painter, canvas_take_top(&canvas, 1), parent,
                    flame_frame(painter->state, by_change ? by_change[place] : place));
    }
    if (shown < parent->child_count) {
        canvas_format(canvas, 2 + 2 * CALLEE_COLUMN_WIDTH, 0, MUTED, "and %s more",
                      format_count(parent->child_count - shown).text);
    }
}

static void draw_inspector(const struct flame_painter *painter, struct canvas canvas)
{
    const struct stack_frame *frame = flame_frame(painter->state, painter->state->cursor);
    const struct canvas rule = canvas_take_top(&canvas, 1);
    canvas_repeat(rule, 1, 0, rule.width - 2, MUTED, U'─');
    const char *title = arena_format(painter->scratch, " %s ", brief_title(painter, frame));
    canvas_fitted(rule, 2, 0, rule.width - 3, STRONG, title);
    canvas_text(canvas_take_top(&canvas, 1), 1, 0, PLAIN, figures_of(painter, frame));
    const char *full_name = flame_full_name(painter->state->graph.stacks, frame);
    if (strcmp(full_name, names_brief_call(frame->name)) != 0) {
        const struct canvas lines = canvas_take_top(&canvas, frame->child_count ? 1 : canvas.height);
        struct buffer fitted = {.arena = painter->scratch};
        text_append_fitted(&fitted, bytes_of(full_name), (lines.width - 2) * lines.height);
        if (lines.height == 1) {
            canvas_bytes(lines, 1, 0, MUTED, buffer_bytes(&fitted));
        } else {
            canvas_wrapped(canvas_part(lines, 1, 0, lines.width - 2, lines.height), MUTED, buffer_text(&fitted));
        }
    }
    draw_callees(painter, canvas, frame);
}

/* Keeps the cursor on screen, with a level of its callees where there is room. */
static void scroll_to_cursor(struct flame_state *state, int32_t height)
{
    const struct stack_frame *cursor = flame_frame(state, state->cursor);
    const int32_t level = (int32_t)(cursor->depth - flame_frame(state, state->zoom)->depth);
    const int32_t last = level + (cursor->child_count > 0 && height > 2);
    state->first_level =
        (int32_t)max_i64(0, min_i64(max_i64(state->first_level, last + 1 - height), level - (height > 2)));
}

static const char *empty_reason(const struct flame_painter *painter)
{
    const struct stack_changes *changes = painter->changes;
    if (changes && flame_frame(painter->state, 0)->other_ns > 0) {
        return arena_format(painter->scratch, "Only %c has such time. Switch sides to see it.", "BA"[changes->side]);
    }
    return changes && changes->basis->is_per_step ? "The steps that are compared have no such time."
                                                  : flame_empty_reason(painter->state->graph.stacks);
}

void flame_draw(struct view *view, struct canvas canvas, struct arena *scratch)
{
    struct flame_state *state = flame_state_of(view);
    const struct flame_painter painter = {state, scratch, view_search_pattern(view),
                                          state->graph.changes.basis ? &state->graph.changes : NULL};
    state->width = (int32_t)max_i64(1, canvas.width - 2);
    if (flame_frame(state, 0)->total_ns == 0) {
        canvas_wrapped(canvas_part(canvas, 2, 1, canvas.width - 4, canvas.height), PLAIN, empty_reason(&painter));
        return;
    }
    const bool has_inspector = canvas.height >= LEAST_HEIGHT_FOR_INSPECTOR;
    const int32_t kept_lines =
        !has_inspector ? 0 : INSPECTOR_LINES + (canvas.height >= LEAST_HEIGHT_FOR_CALLEES ? FEWEST_CALLEE_LINES : 0);
    if (painter.changes && has_inspector) {
        draw_legend(&painter, canvas_take_top(&canvas, 1));
    }
    if (state->zoom > 0 && has_inspector) {
        draw_trail(&painter, canvas_take_top(&canvas, 1));
    }
    const int32_t room = canvas.height - kept_lines;
    scroll_to_cursor(state, room);
    const box_vector boxes = boxes_of(&painter, state->first_level + room);
    const int32_t cursor_level =
        (int32_t)(flame_frame(state, state->cursor)->depth - flame_frame(state, state->zoom)->depth);
    const int32_t levels = (int32_t)max_i64(VECTOR_LAST(&boxes).level, cursor_level) + 1;
    state->first_level = (int32_t)clamp_i64(levels - room, 0, state->first_level);
    draw_levels(&painter, canvas_take_top(&canvas, (int32_t)min_i64(room, levels)), boxes);
    draw_inspector(&painter, canvas);
}
