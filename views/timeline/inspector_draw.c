/* Drawing the inspector: the details and the list, one above the other or side by side. */
#include "views/timeline/inspector.h"

#include "base/text.h"
#include "store/index.h"
#include "views/timeline/draw.h"
#include "views/timeline/highlight.h"

enum {
    LEAST_SHARED_HEIGHT = 8,
    LEAST_HEIGHT = 4,
    TALL_HEIGHT = 12,
    LEAST_WIDTH_FOR_COLUMNS = 160,
    LABEL_WIDTH = 11,
    COUNT_WIDTH = 8,
    TIME_WIDTH = 10,
    SHARE_WIDTH = 8,
    LEAST_NAME_WIDTH = 20,
    MOST_NAME_WIDTH = 64,
    LEAST_MEAN_WIDTH = 12,
    LEAST_WAIT_WIDTH = 24,
};

#define HEADING STYLE(INK_ACCENT, STYLE_BOLD)

int32_t inspector_least_height(const struct inspector *inspector, int32_t height, size_t panel_count)
{
    if (!inspector->panel || height < LEAST_SHARED_HEIGHT) {
        return 0;
    }
    const int32_t usual = (int32_t)clamp_i64(height / (2 + (int32_t)panel_count), LEAST_HEIGHT, TALL_HEIGHT);
    return inspector->choice == CHOICE_NONE ? usual : (int32_t)max_i64(usual, height / 2);
}

static void draw_status_rule(const struct panel *panel, struct canvas rule, struct arena *scratch)
{
    const struct trace *trace = panel->trace;
    const struct timeline_row row = panel_row(panel);
    canvas_repeat(rule, 0, 0, rule.width, MUTED, U'─');
    struct buffer text = {.arena = scratch};
    const uint32_t device = trace->groups[row.group].device;
    const struct time_range seen =
        device == NO_INDEX ? panel->axis.window : range_intersect(panel->axis.window, trace->devices[device].span);
    if (trace->facts.timing != TIMING_RECORDED) {
        buffer_append_text(&text, " made-up axis: the launches are laid end to end ·");
    } else if (device != NO_INDEX && range_length(seen)) {
        buffer_format(
            &text, " %s busy in view ·",
            format_percent(percent_of(coverage_in(&trace->devices[device].busy, seen), range_length(seen))).text);
    }
    if (panel->highlight && highlight_has_holes(panel)) {
        buffer_append_text(&text, " not all of this was replayed ·");
    }
    if (panel->layout.hidden_count) {
        buffer_format(&text, " %zu hidden ·", panel->layout.hidden_count);
    }
    buffer_format(&text, " row %zu of %zu ", panel->row + 1, panel->layout.rows.count);
    const int32_t start = canvas_right(rule, rule.width - 1, 0, MUTED, buffer_text(&text));
    canvas_format(canvas_part(rule, 0, 0, start - 1, 1), 1, 0, MUTED, " %s ", timeline_row_name(scratch, panel, row));
}

/* As many of the items, each of which starts with " · ", as fit; and at least the first two. */
static struct bytes whole_items(struct bytes items, int64_t width)
{
    size_t size = items.size;
    for (size_t at = 0, count = 0; at < items.size; at++) {
        if (bytes_starts_with(bytes_after(items, at), " · ")) {
            const bool fits = text_width((struct bytes){items.data, at}) <= width;
            size = count == 2 || (count > 2 && fits) ? at : size;
            count++;
        }
    }
    return text_width(items) <= width ? items : (struct bytes){items.data, size};
}

static int32_t draw_path(struct canvas line, int32_t x, int32_t width, const char *path)
{
    struct bytes tail = bytes_of(path);
    int32_t excess = text_width(tail) - width;
    if (excess > 0) {
        canvas_glyph(line, x++, 0, PLAIN, U'…');
        for (excess++; excess > 0 && tail.size;) {
            excess -= text_character_width(text_decode_safe(&tail));
        }
    }
    return canvas_bytes(line, x, 0, PLAIN, tail);
}

/* Draws from `x` on, without the label, and returns where it ends. */
static int32_t draw_detail_text(struct canvas line, int32_t x, const struct detail_line *detail)
{
    const int32_t width = line.width - x;
    const int64_t least_name_width = min_i64(text_width(bytes_of(detail->name)), width / 3);
    const struct bytes rest = whole_items(bytes_of(detail->rest ? detail->rest : ""), width - least_name_width);
    const int32_t room = (int32_t)max_i64(width - text_width(rest), width / 4);
    x = detail->is_path ? draw_path(line, x, room, detail->name)
                        : canvas_fitted(line, x, 0, room, detail->label ? PLAIN : STRONG, detail->name);
    return canvas_bytes(line, x, 0, detail->is_notice ? STYLE(INK_NOTICE, 0) : PLAIN, rest);
}

/* With its rule. */
static int32_t details_height(const struct inspector *inspector, int32_t width)
{
    const char *caption = inspector->panel->spotlight.caption;
    return 1 + (caption ? canvas_wrapped((struct canvas){.width = width - 1}, PLAIN, caption)
                        : 1 + (int32_t)inspector->details.count);
}

static void draw_details(const struct inspector *inspector, struct canvas canvas, struct arena *scratch)
{
    const struct event_details *details = &inspector->details;
    const bool scarce = canvas.height < details_height(inspector, canvas.width);
    draw_status_rule(inspector->panel, canvas_take_top(&canvas, 1), scratch);
    if (inspector->panel->spotlight.caption) {
        canvas_wrapped(canvas_part(canvas, 1, 0, canvas.width - 1, canvas.height), PLAIN,
                       inspector->panel->spotlight.caption);
        return;
    }
    draw_detail_text(canvas_take_top(&canvas, 1), 1, &details->headline);
    for (size_t at = 0; at < details->count && canvas.height > 0; at++) {
        const struct canvas line = canvas_take_top(&canvas, 1);
        const bool chosen = inspector->choice == CHOICE_DETAIL && inspector->chosen == at;
        canvas_text(line, 1, 0, MUTED, details->lines[at].label);
        const int32_t x = draw_detail_text(line, 1 + LABEL_WIDTH, &details->lines[at]);
        if (scarce && at + 1 < details->count && details->lines[at + 1].joins) {
            canvas_text(line, canvas_text(line, x, 0, PLAIN, " · "), 0, PLAIN, details->lines[++at].name);
        }
        canvas_emphasize(line, 0, 0, chosen ? line.width : 0, STYLE_CURSOR);
    }
}

/* ", 9 kernels, 1 copy". */
static void append_counts(struct buffer *text, const struct panel *panel, const struct sum_list *list)
{
    enum { KERNELS, OPS, COPIES, FILLS, EVENTS, NOUN_COUNT };
    static const char *const nouns[NOUN_COUNT][2] = {
        {"kernel", "kernels"}, {"op", "ops"}, {"copy", "copies"}, {"fill", "fills"}, {"event", "events"}};
    int64_t counts[NOUN_COUNT] = {0};
    for (size_t at = 0; at < list->sums.count; at++) {
        const enum slice_kind kind = slice_kind(panel->trace, list->sums.items[at].slice);
        counts[kind == KIND_KERNEL                                ? KERNELS
               : kind == KIND_HLO_OP || kind == KIND_FRAMEWORK_OP ? OPS
               : kind == KIND_COPY                                ? COPIES
               : kind == KIND_FILL                                ? FILLS
                                                                  : EVENTS] += list->sums.items[at].count;
    }
    for (size_t noun = 0; noun < NOUN_COUNT; noun++) {
        if (counts[noun]) {
            buffer_format(text, ", %s %s%s", format_count(counts[noun]).text,
                          noun == EVENTS && counts[KERNELS] + counts[OPS] ? "other " : "",
                          nouns[noun][counts[noun] != 1]);
        }
    }
    if (list->sums.complete && (panel->scope->name_bits || panel->scope->property_bits)) {
        buffer_append_text(text, " (filtered)");
    }
}

/* What shares are of: the stretch, or all the time of what was launched. */
static int64_t whole_of(const struct sum_list *list)
{
    if (list->listing.subject != LIST_LAUNCHED) {
        return range_length(list->listing.range);
    }
    int64_t whole_ns = UNKNOWN;
    for (size_t at = 0; at < list->sums.count; at++) {
        const int64_t total_ns = list->sums.items[at].total_ns;
        whole_ns = total_ns == UNKNOWN ? whole_ns : saturating_add(max_i64(whole_ns, 0), total_ns);
    }
    return whole_ns;
}

static void draw_list_rule(const struct panel *panel, const struct sum_list *list, struct canvas rule, size_t shown,
                           struct arena *scratch)
{
    static const char *const titles[] = {
        [LIST_SELECTION] = "selection", [LIST_SPOTLIGHT] = "stretch",  [LIST_CELL] = "this cell",
        [LIST_LAUNCHED] = "launched",   [LIST_WITHIN] = "during this", [LIST_WINDOW] = "in view"};
    const struct listing *listing = &list->listing;
    const bool is_timed = panel->trace->facts.timing == TIMING_RECORDED && listing->subject != LIST_LAUNCHED;
    const char *title = listing->subject != LIST_BAND
                            ? titles[listing->subject]
                            : timeline_band_name(scratch, panel_band_lane(panel), panel_band(panel), INT32_MAX);
    struct buffer text = {.arena = scratch};
    buffer_format(&text, ": %s", format_duration(whole_of(list)).text);
    append_counts(&text, panel, list);
    if (is_timed && range_length(listing->range)) {
        buffer_format(&text, ", %s busy",
                      format_percent(percent_of(listing->busy_ns, range_length(listing->range))).text);
    }
    buffer_append_char(&text, ' ');
    canvas_repeat(rule, 0, 0, rule.width, MUTED, U'─');
    const int32_t room = (int32_t)max_i64(rule.width - 3 - text_width(buffer_bytes(&text)), rule.width / 5);
    int32_t x = canvas_fitted(rule, canvas_text(rule, 1, 0, PLAIN, " "), 0, room, HEADING, title);
    x = canvas_bytes(rule, x, 0, PLAIN, buffer_bytes(&text));

    /* On the right, as many of these as fit. */
    const char *notes[] = {
        listing->subject == LIST_LAUNCHED ? NULL : timeline_row_name(scratch, panel, listing->row),
        shown < list->sums.count ? arena_format(scratch, "%s names", format_count((int64_t)list->sums.count).text)
                                 : NULL,
        is_timed ? arena_format(scratch, "%s to %s", format_integer(listing->range.start, UNIT_TIME_NS).text,
                                format_integer(listing->range.end, UNIT_TIME_NS).text)
                 : NULL};
    text.size = 0;
    for (size_t at = 0; at < COUNT_OF(notes); at++) {
        if (notes[at] && x + text_width(buffer_bytes(&text)) + text_width(bytes_of(notes[at])) + 5 <= rule.width) {
            buffer_format(&text, "%s %s ", text.size ? "·" : "", notes[at]);
        }
    }
    canvas_right(rule, rule.width - 1, 0, MUTED, buffer_text(&text));
}

static void draw_note(const struct panel *panel, const struct name_sum *sum, struct canvas note, struct arena *scratch)
{
    if (sum->count > 1 && sum->total_ns != UNKNOWN && note.width >= LEAST_MEAN_WIDTH) {
        const double mean_ns = (double)sum->total_ns / (double)sum->timed_count;
        canvas_format(note, 0, 0, MUTED, "mean %s", format_quantity(mean_ns, UNIT_NS).text);
    } else if (sum->count == 1 && note.width >= LEAST_WAIT_WIDTH) {
        const struct detail_line wait = details_of_wait(scratch, panel, sum->slice);
        if (wait.slice != NO_INDEX) {
            canvas_format(note, 0, 0, MUTED, "%s %s%s", wait.label, wait.name, wait.rest);
        }
    }
}

/* Fills every line of the canvas. `chosen` is SIZE_MAX for no row. */
static void draw_sums(const struct panel *panel, const struct sum_list *list, size_t chosen, struct canvas canvas,
                      struct arena *scratch)
{
    const size_t shown = (size_t)canvas.height;
    const struct trace *trace = panel->trace;
    const struct name_sum *sums = list->sums.items + list->scrolled;
    int64_t name_width = LEAST_NAME_WIDTH;
    int32_t count_width = COUNT_WIDTH;
    for (size_t at = 0; at < shown; at++) {
        name_width = max_i64(name_width, text_width(bytes_of(slice_short_name(trace, sums[at].slice))));
        count_width = (int32_t)max_i64(count_width, (int64_t)strlen(format_count(sums[at].count).text) + 3);
    }
    const int32_t name_end =
        3 + (int32_t)min_i64(name_width,
                             clamp_i64(canvas.width - 4 - count_width - TIME_WIDTH - SHARE_WIDTH, 0, MOST_NAME_WIDTH));
    const int32_t time_end = name_end + count_width + TIME_WIDTH;
    const int64_t whole_ns = whole_of(list);
    for (size_t at = 0; at < shown; at++) {
        const struct name_sum *sum = &sums[at];
        const struct canvas line = canvas_take_top(&canvas, 1);
        canvas_glyph(line, 1, 0, STYLE(timeline_ink_of_slice(trace, sum->slice), 0), U'▉');
        canvas_fitted(line, 3, 0, name_end - 3, PLAIN, slice_short_name(trace, sum->slice));
        canvas_right(line, name_end + count_width, 0, PLAIN,
                     arena_format(scratch, "%s×", format_count(sum->count).text));
        canvas_right(line, time_end, 0, PLAIN, format_duration(sum->total_ns).text);
        canvas_right(line, time_end + SHARE_WIDTH, 0, PLAIN, format_percent(percent_of(sum->total_ns, whole_ns)).text);
        draw_note(panel, sum, canvas_part(line, time_end + SHARE_WIDTH + 2, 0, line.width, 1), scratch);
        if (chosen == list->scrolled + at) {
            canvas_emphasize(line, 0, 0, line.width, STYLE_CURSOR);
        }
    }
}

/* With its rule. */
static int64_t list_height(const struct sum_list *list)
{
    return 1 + (int64_t)max_size(list->sums.count, 1);
}

static void draw_list(struct inspector *inspector, size_t index, struct canvas canvas, struct arena *scratch)
{
    if (canvas.height < 2) {
        return;
    }
    struct sum_list *list = &inspector->lists[index];
    const size_t count = list->sums.count;
    const size_t shown = min_size(count, (size_t)canvas.height - 1);
    const bool has_choice = inspector->choice == CHOICE_SUM && inspector->chosen_list == index;
    const size_t kept = has_choice ? inspector->chosen : 0;
    list->scrolled = max_size(list->scrolled, kept + 1 - min_size(kept + 1, shown));
    list->scrolled = min_size(list->scrolled, min_size(kept, count - shown));
    draw_list_rule(inspector->panel, list, canvas_take_top(&canvas, 1), shown, scratch);
    if (!list->sums.complete) {
        canvas_text(canvas, 1, 0, STYLE(INK_NOTICE, 0),
                    "Not summed yet, as it is too large to follow the cursor. Inspect it to sum it.");
    } else if (count == 0) {
        canvas_text(canvas, 1, 0, MUTED, "No events");
    } else {
        draw_sums(inspector->panel, list, has_choice ? kept : SIZE_MAX, canvas_take_top(&canvas, (int32_t)shown),
                  scratch);
    }
}

void inspector_draw(struct inspector *inspector, struct canvas canvas, struct arena *scratch)
{
    if (inspector_has_details(inspector) && canvas.width >= LEAST_WIDTH_FOR_COLUMNS) {
        const int32_t left = canvas.width * 9 / 20;
        draw_details(inspector, canvas_part(canvas, 0, 0, left - 2, canvas.height), scratch);
        canvas = canvas_part(canvas, left, 0, canvas.width - left, canvas.height);
    } else if (inspector_has_details(inspector)) {
        /* A list that leads takes what it needs, up to half; the details always keep their rule and headline. */
        const int64_t kept =
            inspector_list_leads(inspector) ? min_i64(list_height(&inspector->lists[0]), (canvas.height + 1) / 2) : 0;
        const int64_t height = min_i64(details_height(inspector, canvas.width), max_i64(canvas.height - kept, 2));
        draw_details(inspector, canvas_take_top(&canvas, (int32_t)height), scratch);
    }
    const int64_t first_height = list_height(&inspector->lists[0]);
    inspector->shows_second_list =
        inspector->lists[1].listing.subject == LIST_WINDOW && canvas.height >= first_height + LEAST_HEIGHT;
    draw_list(inspector, 0, canvas_take_top(&canvas, (int32_t)min_i64(first_height, canvas.height)), scratch);
    if (inspector->shows_second_list) {
        draw_list(inspector, 1, canvas, scratch);
    } else if (inspector->choice == CHOICE_SUM && inspector->chosen_list == 1) { /* the terminal has shrunk */
        inspector->choice = CHOICE_NONE;
    }
}
