/* The cursor of a report as text: "by=shape,sort=-mean,row=rows:12". What comes before the row shapes the report;
 * `sort` and `columns` are those of its main table. */
#include "views/report_view.h"
#include "views/shell/services.h"

#include <inttypes.h>
#include <stdio.h>

const char *table_columns_text(struct arena *arena, const struct table_widget *widget, char separator)
{
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < widget->chosen.count; i++) {
        buffer_append(&text, (struct bytes){&separator, i > 0});
        buffer_append_text(&text, widget->table->columns[widget->chosen.items[i]].id);
    }
    return text.size ? buffer_text(&text) : NULL;
}

const char *table_sort_text(struct arena *arena, const struct table_widget *widget)
{
    if (widget->order.column == NO_INDEX) {
        return NULL;
    }
    return arena_format(arena, "%s%s", widget->order.descending ? "-" : "",
                        widget->table->columns[widget->order.column].id);
}

static const struct table_widget *main_widget(const struct page *page)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        const struct table_widget *widget = page->sections.items[i].table;
        if (widget && widget->table == report_main_table(page->report)) {
            return widget;
        }
    }
    return NULL;
}

static void write_field(struct buffer *text, const char *key, const char *value)
{
    if (value) {
        buffer_format(text, "%s=%s,", key, value);
    }
}

static void write_shape(struct view *view, struct buffer *text)
{
    const struct report_state *state = report_state_of(view);
    const struct table_widget *widget = main_widget(state->page);
    write_field(text, "by", state->options.group_by);
    if (state->options.has_subject) {
        buffer_format(text, "of=%" PRIu32 ",", state->options.subject);
    }
    if (state->options.has_moment) {
        buffer_format(text, "at=%" PRId64 ",", state->options.moment);
    }
    if (widget) {
        write_field(text, "sort", table_sort_text(view_scratch(view), widget));
        write_field(text, "columns", table_columns_text(view_scratch(view), widget, '+'));
    }
}

void report_view_write_cursor(struct view *view, struct buffer *text)
{
    const struct table_widget *widget = page_table(report_state_of(view)->page);
    write_shape(view, text);
    if (widget) {
        buffer_format(text, "row=%s:%zu", widget->table->id, table_widget_position(widget, widget->cursor) + 1);
    }
}

/* "" when the text lacks it. */
static char *read_field(struct arena *arena, const char *text, const char *key)
{
    while (*text) {
        const struct bytes field = {text, strcspn(text, ",")};
        if (bytes_starts_with(field, key)) {
            return arena_copy(arena, bytes_after(field, strlen(key)));
        }
        text += field.size + (text[field.size] == ',');
    }
    return arena_copy(arena, BYTES(""));
}

static void reshape(struct view *view, const char *text, const struct page_memory *cursor)
{
    struct arena *arena = view_scratch(view);
    struct report_state *state = report_state_of(view);
    struct analysis_options options = state->options;
    uint64_t subject = 0;
    options.group_by = report_view_grouping(view, read_field(arena, text, "by="));
    options.has_subject = parse_u64(bytes_of(read_field(arena, text, "of=")), &subject) && subject < NO_INDEX;
    options.subject = (uint32_t)subject;
    options.has_moment = parse_i64(bytes_of(read_field(arena, text, "at=")), &options.moment);
    options.moment = clamp_i64(options.moment, RANGE_ALL.start, RANGE_ALL.end);

    state->memory = *cursor;
    const struct table *table = report_main_table(state->page->report);
    struct table_memory *memory = &state->memory.tables[0];
    snprintf(memory->table, sizeof memory->table, "%s", table ? table->id : "");
    snprintf(memory->sort, sizeof memory->sort, "%s", read_field(arena, text, "sort="));
    snprintf(memory->columns, sizeof memory->columns, "%s\n", read_field(arena, text, "columns="));
    for (char *plus; (plus = strchr(memory->columns, '+'));) {
        *plus = '\n';
    }
    if (state->reload) {
        state->reload(view);
    } else {
        report_view_load(view, options);
    }
}

void report_view_read_cursor(struct view *view, const char *text)
{
    struct page_memory cursor = {0};
    const char *row = read_field(view_scratch(view), text, "row=");
    const char *colon = strrchr(row, ':');
    uint64_t number;
    if (colon && parse_u64(bytes_of(colon + 1), &number) && number > 0) {
        snprintf(cursor.table, sizeof cursor.table, "%.*s", (int)(colon - row), row);
        cursor.row = number - 1;
    }
    struct buffer shape = {.arena = view_scratch(view)};
    write_shape(view, &shape);
    const struct bytes rest = bytes_after(bytes_of(text), shape.size);
    const bool same_shape =
        bytes_starts_with(bytes_of(text), buffer_text(&shape)) && (rest.size == 0 || bytes_starts_with(rest, "row="));
    if (same_shape || view_parent(view) || !view_entry(view)) {
        page_recall_cursor(report_state_of(view)->page, &cursor);
    } else {
        reshape(view, text, &cursor);
    }
}
