/* What surrounds a view: the header, the tabs, the footer, and progress. */
#include "base/text.h"
#include "views/shell/services.h"
#include "views/shell/state.h"

#include <stdio.h>

enum { LEAST_HEIGHT_FOR_TITLE = 8, LEAST_HEIGHT_FOR_TABS = 5, LEAST_WIDTH_FOR_NAMES = 8, PROGRESS_WIDTH = 40 };

static const char *file_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++) {
        name = at[0] == '/' && at[1] ? at + 1 : name;
    }
    return strcmp(path, "-") == 0 ? "standard input" : name;
}

static struct key_label key_of(const struct viewer *viewer, const struct active_sets *active, struct bytes name)
{
    const struct action *action = action_find(active->sets, name);
    key_press key;
    return action && keymap_keys_of(&viewer->keymap, active->sets, action, &key, 1) ? key_label(key)
                                                                                    : (struct key_label){0};
}

/* A fact that does not fit is left out whole. */
static int32_t draw_fact(struct canvas line, int32_t x, const char *value, const char *after)
{
    const int32_t width = text_width(BYTES(" · ")) + text_width(bytes_of(value)) + text_width(bytes_of(after));
    return x + width > line.width ? x : canvas_format(line, x, 0, MUTED, " · %s%s", value, after);
}

static void draw_facts(const struct trace *trace, struct canvas line, int32_t x)
{
    if (trace->rank_count > 1) {
        x = draw_fact(line, x, format_count(trace->rank_count).text, " ranks");
    }
    if (trace->device_count && trace->devices[0].name) {
        x = draw_fact(line, x, trace_text(trace, trace->devices[0].name), "");
    }
    if (trace->facts.timing == TIMING_RECORDED) {
        x = draw_fact(line, x, format_duration(range_length(trace->span)).text, "");
    }
    if (trace->step_count && trace->rank_count == 1) {
        draw_fact(line, x, format_count(trace->step_count).text, trace->step_count > 1 ? " steps" : " step");
    }
}

/* Profilers give runs the same name in different directories, or long names that differ near the end. */
static const char *name_beside(struct arena *arena, const char *path, const char *other, int32_t width)
{
    const bool same_name = strcmp(file_name(path), file_name(other)) == 0 && strcmp(path, other) != 0;
    const char *name = same_name ? path : file_name(path);
    other = same_name ? other : file_name(other);
    size_t shared = 0;
    size_t word = 0;
    for (; name[shared] && name[shared] == other[shared]; shared++) {
        word = strchr(same_name ? "/" : "-_.", name[shared]) ? shared + 1 : word;
    }
    if (same_name) {
        return name + word;
    }
    const bool hides_difference = text_width(bytes_of(name)) > width && (int64_t)shared > width / 2;
    return hides_difference && word && name[shared] != other[shared] ? arena_format(arena, "…%s", name + word) : name;
}

/* "100 ms" for "100.000 ms". */
static const char *brief_time(struct arena *arena, int64_t time)
{
    const struct quantity whole = format_integer(time, UNIT_TIME_NS);
    const size_t digits = strcspn(whole.text, " ");
    size_t kept = digits;
    while (memchr(whole.text, '.', kept) && (whole.text[kept - 1] == '0' || whole.text[kept - 1] == '.')) {
        kept--;
    }
    return arena_format(arena, "%.*s%s", (int)kept, whole.text, whole.text + digits);
}

static const char *describe_range(struct arena *arena, struct time_range range)
{
    if (range_is_all(range)) {
        return "";
    }
    return arena_format(arena, "%s..%s", range.start > RANGE_ALL.start ? brief_time(arena, range.start) : "",
                        range.end < RANGE_ALL.end ? brief_time(arena, range.end) : "");
}

/* Returns where it ends. A term on a column that this view lacks is dimmed. */
static int32_t draw_selection(struct viewer *viewer, struct frame *frame, struct canvas line)
{
    const struct style active = STYLE(INK_NOTICE, STYLE_BOLD);
    const struct filter *filter = viewer->scopes.filter;
    const bool both = viewer->traces.count == 2 && frame->entry->pane == PANE_COMPARE;
    int32_t x = 0;
    for (uint32_t side = 0; side < viewer->traces.count; side++) {
        const char *range = describe_range(viewer->scratch, viewer->selection.ranges[side]);
        if (*range && (both || side == viewer_trace_side(viewer))) {
            x = canvas_text(line, x, 0, MUTED, !both ? "  range " : side ? "  range B " : "  range A ");
            x = canvas_text(line, x, 0, active, range);
        }
    }
    x = canvas_text(line, x, 0, MUTED, filter_term_count(filter) ? "  filter" : "");
    for (size_t i = 0; i < filter_term_count(filter); i++) {
        const struct filter_term_view term = filter_term(filter, i);
        const bool applies = term.kind != TERM_COLUMN || (frame_abilities(frame)->has_column &&
                                                          frame->view.type->has_column(&frame->view, term.field));
        x = canvas_text(line, x, 0, MUTED, applies ? " " : " (");
        x = canvas_bytes(line, x, 0, applies ? active : MUTED, term.text);
        x = canvas_text(line, x, 0, MUTED, applies ? "" : ")");
    }
    return x;
}

static void draw_names(struct viewer *viewer, struct canvas line)
{
    int32_t x = canvas_text(line, 1, 0, STYLE(INK_ACCENT, STYLE_BOLD), "kernav");
    const struct traces *traces = &viewer->traces;
    if (traces->count == 1) {
        draw_facts(traces->sides[0], line, canvas_text(line, x + 2, 0, STRONG, file_name(traces->paths[0])));
        return;
    }
    const int32_t each = (line.width - x) / 2 - 6;
    for (uint32_t side = 0; side < traces->count; side++) {
        const bool current = side == viewer->at.side;
        x = canvas_format(line, x + 1, 0, current ? STRONG : MUTED, "%c%c ", current ? '[' : ' ', "AB"[side]);
        x = canvas_fitted(line, x, 0, each, current ? STRONG : MUTED,
                          name_beside(viewer->scratch, traces->paths[side], traces->paths[!side], each));
        x = canvas_text(line, x, 0, STRONG, current ? "]" : " ");
    }
}

/* In every pane, so that a damaged trace is never taken for a whole one. Returns where it starts. */
static int32_t draw_warnings(const struct viewer *viewer, struct canvas line, int32_t end)
{
    int64_t count = 0;
    for (uint32_t side = 0; side < viewer->traces.count; side++) {
        count += viewer->traces.sides[side]->warning_count;
    }
    if (count == 0) {
        return end;
    }
    const char *text = arena_format(viewer->scratch, "%s warning%s", format_count(count).text, count > 1 ? "s" : "");
    return canvas_right(line, end, 0, STYLE(INK_NOTICE, 0), text) - 2;
}

static void draw_title(struct viewer *viewer, struct frame *frame, struct canvas line)
{
    const struct active_sets active = input_active_sets(frame);
    int32_t end = canvas_right(line, line.width - 1, 0, MUTED, " help");
    end = canvas_right(line, end, 0, ACCENT, key_of(viewer, &active, BYTES("help")).text) - 2;
    end = draw_warnings(viewer, line, end);
    const int32_t needed = draw_selection(viewer, frame, canvas_part(line, 0, 0, end, 0));
    /* What narrows the numbers matters more than the file's name; which of two traces this is, more still. */
    const int32_t start = (int32_t)max_i64(end - needed, viewer->traces.count == 2 ? end / 3 : 0);
    draw_selection(viewer, frame, canvas_part(line, start, 0, end - start, 1));
    if (start >= LEAST_WIDTH_FOR_NAMES) {
        draw_names(viewer, canvas_part(line, 0, 0, start, 1));
    }
}

static int32_t draw_tab(struct canvas line, int32_t x, bool current, const char *title)
{
    return canvas_format(line, x, 0, current ? STYLE(INK_ACCENT, STYLE_BOLD) : MUTED, current ? "[%s]" : " %s ", title);
}

static void draw_panes(const struct viewer *viewer, struct canvas line)
{
    enum { FULL_WIDTH = 66 };
    int32_t x = 0;
    for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
        const bool current = pane == viewer->at.entry->pane;
        const bool named = current || line.width >= FULL_WIDTH;
        char title[32];
        snprintf(title, sizeof title, "%d%s%s", pane + 1, named ? " " : "", named ? pane_title(pane) : "");
        x = draw_tab(line, x, current, title);
    }
}

static int32_t draw_trail(const struct frame *frame, struct canvas line)
{
    const struct frame *parent = frame->parent;
    const char *before = parent->title ? parent->title : frame->entry ? frame->entry->title : "traces";
    int32_t x = canvas_text(line, 1, 0, MUTED, parent->parent ? "… ▸ " : "");
    x = canvas_fitted(line, x, 0, line.width / 4, MUTED, before);
    return canvas_text(line, canvas_text(line, x, 0, MUTED, " ▸ "), 0, STRONG, frame->title);
}

/* Tabs that do not fit move closer together, and then scroll so that the current one and the next show. */
static void draw_view_tabs(const struct view_entry *const *tabs, size_t count, size_t current, struct canvas line)
{
    enum { MARK_WIDTH = 2 };
    int32_t ends[MOST_VIEWS + 1] = {0}; /* of the tabs before each, without the blanks between them */
    for (size_t i = 0; i < count; i++) {
        ends[i + 1] = ends[i] + text_width(bytes_of(tabs[i]->title)) + 1;
    }
    const bool spaced = ends[count] + (int32_t)count <= line.width;
    const size_t last_needed = min_size(current + 2, count);
    size_t first = 0;
    while (!spaced && first < current &&
           ends[last_needed] - ends[first] + 3 + MARK_WIDTH * ((first > 0) + (last_needed < count)) > line.width) {
        first++;
    }
    int32_t x = canvas_text(line, 0, 0, MUTED, first ? " ←" : "");
    for (size_t i = first; i < count; i++) {
        x -= !spaced && i > first && i != current && i != current + 1;
        if (i > current && x + ends[i + 1] - ends[i] + 1 + (i + 1 < count ? MARK_WIDTH : 0) > line.width) {
            canvas_text(line, x, 0, MUTED, " →");
            return;
        }
        x = draw_tab(line, x, i == current, tabs[i]->title);
    }
}

static void draw_views(struct viewer *viewer, struct frame *frame, struct canvas line)
{
    struct buffer status = {.arena = viewer->scratch};
    if (frame_abilities(frame)->write_status) {
        frame->view.type->write_status(&frame->view, &status);
    }
    int32_t x = 0;
    if (frame->parent) {
        x = draw_trail(frame, line);
    } else {
        const struct trace *trace = viewer->traces.sides[viewer_trace_side(viewer)];
        const struct view_entry *tabs[MOST_VIEWS];
        size_t count = 0;
        size_t current = 0;
        for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
            if (entry == frame->entry ||
                (entry->pane == frame->entry->pane && entry_is_offered(entry, trace, viewer->traces.count))) {
                current = entry == frame->entry ? count : current;
                tabs[count++] = entry;
            }
        }
        x = (int32_t)max_i64(line.width - (status.size ? text_width(buffer_bytes(&status)) + 2 : 0), line.width / 2);
        draw_view_tabs(tabs, count, current, canvas_part(line, 0, 0, x, 1));
    }
    const struct canvas rest = canvas_part(line, x + 1, 0, line.width - x - 2, 1);
    canvas_right(rest, rest.width, 0, MUTED, buffer_text(&status));
}

static int32_t draw_hint(struct viewer *viewer, const struct active_sets *active, struct hint hint, struct canvas line,
                         int32_t x)
{
    struct buffer keys = {.arena = viewer->scratch};
    for (struct bytes names = bytes_of(hint.actions); names.size;) {
        const struct key_label key = key_of(viewer, active, take_word(&names));
        buffer_format(&keys, "%s%s", keys.size && key.text[0] ? "/" : "", key.text);
    }
    if (keys.size == 0 || x + text_width(buffer_bytes(&keys)) + 1 + text_width(bytes_of(hint.label)) > line.width) {
        return x;
    }
    x = canvas_bytes(line, x, 0, ACCENT, buffer_bytes(&keys));
    return canvas_text(line, x + 1, 0, MUTED, hint.label) + 2;
}

static void draw_hints(struct viewer *viewer, struct frame *frame, struct canvas line)
{
    static const struct hint unready[] = {{"next-view", "view"}, {"next-pane", "pane"}, {"close", "quit"}, {0}};
    const struct active_sets active = input_active_sets(frame);
    const struct view_type *abilities = frame_abilities(frame);
    int32_t x = 1;
    if (frame->parent || viewer->came_from.entry) {
        x = draw_hint(viewer, &active, (struct hint){"back", "back"}, line, x);
    }
    if (frame->status == FRAME_FAILED && frame->failure.code != ERROR_NONE) {
        x = draw_hint(viewer, &active, (struct hint){"open", "try again"}, line, x);
    }
    if (viewer->search.pattern) {
        x = draw_hint(viewer, &active, (struct hint){"search-next search-previous", "match"}, line, x);
    }
    if (viewer->scopes.filter || !range_is_all(viewer->selection.ranges[viewer_trace_side(viewer)])) {
        x = draw_hint(viewer, &active, (struct hint){"clear", "unfilter"}, line, x);
    }
    for (const struct hint *hint = abilities->hints ? abilities->hints : unready; hint->actions; hint++) {
        if (!abilities->offers || abilities->offers(&frame->view, hint)) {
            x = draw_hint(viewer, &active, *hint, line, x);
        }
    }
}

static void draw_progress(struct viewer *viewer, struct frame *frame, struct canvas line)
{
    const struct job *job = &viewer->background->job;
    const char *stage = job->stage;
    const int64_t total = job->total;
    const double fraction = total > 0 ? fmin((double)job->done / (double)total, 1) : 0;
    const int32_t width = (int32_t)min_i64(PROGRESS_WIDTH, line.width / 3);
    int32_t x = canvas_text(line, 1, 0, STRONG, job->cancelled ? "Stopping" : viewer->running.type->title) + 1;
    canvas_repeat(line, x, 0, width, MUTED, U'░');
    if (total > 0) {
        canvas_repeat(line, x, 0, (int32_t)(fraction * width), ACCENT, U'█');
        x = canvas_format(line, x + width + 1, 0, PLAIN, "%3d%%", (int)(100 * fraction));
    } else {
        const int64_t ticks = (monotonic_ms() - viewer->background->started_ms) / 100;
        canvas_glyph(line, x + (int32_t)(ticks % (width + 1)), 0, ACCENT, U'█');
        x += width;
    }
    x = canvas_text(line, x + 2, 0, MUTED, stage ? stage : "");
    const struct active_sets active = input_active_sets(frame);
    draw_hint(viewer, &active, (struct hint){"back", "stop"}, line, x + 2);
}

/* It covers the end of the view when it takes several lines. */
static void draw_message(const struct viewer *viewer, struct canvas screen)
{
    const struct style style = viewer->message_is_error ? STYLE(INK_BAD, STYLE_BOLD) : PLAIN;
    const int32_t needed = canvas_wrapped(canvas_part(screen, 1, 0, screen.width - 2, 0), style, viewer->message);
    const struct canvas lines = canvas_take_bottom(&screen, (int32_t)min_i64(needed, screen.height / 2 + 1));
    for (int32_t y = 0; y < lines.height; y++) {
        canvas_repeat(lines, 0, y, lines.width, PLAIN, ' ');
    }
    canvas_wrapped(canvas_part(lines, 1, 0, lines.width - 2, lines.height), style, viewer->message);
}

static void draw_footer(struct viewer *viewer, struct frame *frame, struct canvas screen)
{
    struct canvas above = screen;
    const struct canvas line = canvas_take_bottom(&above, 1);
    if (viewer->asking) {
        prompt_draw(&viewer->prompt, line);
        if (viewer->message[0]) {
            draw_message(viewer, above);
        } else {
            prompt_draw_completions(&viewer->prompt, canvas_take_bottom(&above, 1));
        }
    } else if (jobs_running(viewer)) {
        draw_progress(viewer, frame, line);
    } else if (viewer->message[0]) {
        draw_message(viewer, screen);
    } else {
        draw_hints(viewer, frame, line);
    }
}

static bool has_several_views(enum pane pane)
{
    size_t count = 0;
    for (size_t entry = 0; entry < registry_count; entry++) {
        count += registry[entry].pane == pane;
    }
    return count > 1;
}

static void draw_view(struct viewer *viewer, struct frame *frame, struct canvas canvas)
{
    const struct canvas inset = canvas_part(canvas, 2, 1, canvas.width - 4, canvas.height);
    if (viewer->traces.count == 0 && viewer->traces.paths[0] && jobs_running(viewer) &&
        viewer->running.stopping == STOPPED_BY_BACK) {
        for (int32_t side = 0; side < 2 && viewer->traces.paths[side]; side++) {
            canvas_format(inset, 0, side, PLAIN, "Opening %s", viewer->traces.paths[side]);
        }
    } else if (frame->status == FRAME_READY) {
        viewer->busy = frame;
        frame->view.type->draw(&frame->view, canvas, viewer->scratch);
        viewer->busy = NULL;
    } else if (frame->status == FRAME_FAILED) {
        const bool error = frame->failure.code != ERROR_NONE && frame->failure.code != ERROR_CANCELLED;
        canvas_wrapped(inset, STYLE(error ? INK_BAD : INK_PLAIN, 0), frame->failure.message);
    }
}

void screen_draw(struct viewer *viewer)
{
    struct frame *frame = frames_current(viewer);
    const struct canvas screen = terminal_begin_frame(viewer->terminal);
    struct canvas canvas = screen;
    canvas_take_bottom(&canvas, screen.height > 1);
    if (screen.height >= LEAST_HEIGHT_FOR_TITLE) {
        draw_title(viewer, frame, canvas_take_top(&canvas, 1));
    }
    if (screen.height >= LEAST_HEIGHT_FOR_TABS && frame->entry) {
        draw_panes(viewer, canvas_take_top(&canvas, 1));
    }
    if (screen.height >= LEAST_HEIGHT_FOR_TITLE &&
        (frame->parent || (frame->entry && has_several_views(frame->entry->pane)))) {
        draw_views(viewer, frame, canvas_take_top(&canvas, 1));
    }
    draw_view(viewer, frame, canvas);
    if (screen.height > 1 || viewer->asking) {
        draw_footer(viewer, frame, screen);
    }
    viewer->laid_out = frame;
}
