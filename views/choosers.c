#include "views/choosers.h"

#include "base/strings.h"
#include "views/choice_view.h"
#include "views/shell/services.h"

static void take_columns(struct view *view, const struct choices *choices, const struct choice *at_cursor)
{
    struct table_widget *widget = page_table(report_state_of(view)->page);
    widget->chosen.count = 0;
    for (const struct choice *choice = choices->items.items; choice < choices->items.items + choices->items.count;
         choice++) {
        /* Enter alone adds the column at the cursor. */
        if (choice->marked || (!choices->changed && choice == at_cursor)) {
            VECTOR_PUSH(widget->arena, &widget->chosen, choice->value);
        }
    }
    widget->column_page = 0;
    widget->layout_width = 0;
}

static bool contains(index_vector indexes, uint32_t index)
{
    for (size_t i = 0; i < indexes.count; i++) {
        if (indexes.items[i] == index) {
            return true;
        }
    }
    return false;
}

struct columns_request {
    const struct table *table;
    index_vector shown;
};

static struct report *list_columns(struct arena *arena, const void *context)
{
    const struct columns_request *request = context;
    struct choices *choices = ARENA_NEW(arena, struct choices);
    *choices =
        (struct choices){.title = "columns (mark none for the usual ones)", .several = true, .answer = take_columns};
    for (uint32_t number = 0; number < request->table->column_count; number++) {
        const struct column *column = &request->table->columns[number];
        const struct choice choice = {column->id, column->help, number, contains(request->shown, number)};
        if (!(column->flags & COLUMN_DATA_ONLY)) {
            VECTOR_PUSH(arena, &choices->items, choice);
        }
    }
    return choices_report(arena, choices);
}

void choosers_open_columns(struct view *view, struct table_widget *widget)
{
    if (view->type->open == choice_view_accept) {
        return;
    }
    widget->column_page = 0;
    widget->layout_width = 0;
    const struct page *page = report_state_of(view)->page;
    table_widget_lay_out(widget, page->sections.items[page->focus].width);
    struct columns_request request = {widget->table, widget->chosen};
    if (widget->chosen.count == 0) {
        request.shown = (index_vector){0};
        for (size_t i = 0; i < widget->layout.count; i++) {
            VECTOR_PUSH(widget->arena, &request.shown, widget->layout.columns[i].column);
        }
    }
    report_view_open(view, &choice_view, list_columns, &request, sizeof request);
}

static void append_escaped(struct buffer *term, const char *text, const char *special)
{
    for (; *text; text++) {
        buffer_append_text(term, strchr(special, *text) ? "\\" : "");
        buffer_append_char(term, *text);
    }
}

static void take_categories(struct view *view, const struct choices *choices, const struct choice *at_cursor)
{
    const struct column *column = choices->context;
    struct buffer any = {.arena = view_scratch(view)};
    const char *last = NULL;
    size_t count = 0;
    for (const struct choice *choice = choices->items.items; choice < choices->items.items + choices->items.count;
         choice++) {
        if (choices->changed ? choice->marked : choice == at_cursor) {
            buffer_append_text(&any, count++ ? "|" : "");
            append_escaped(&any, last = choice->name, "\\^$.|?*+()[]{}\"");
        }
    }
    struct buffer term = {.arena = view_scratch(view)};
    if (count == 1 && !strpbrk(last, "\"\\")) {
        buffer_format(&term, strchr(last, ' ') || !*last ? "%s=\"%s\"" : "%s=%s", column->id, last);
    } else if (count && (count < choices->items.count || count == 1)) {
        buffer_format(&term, "%s~\"^(%s)$\"", column->id, buffer_text(&any));
    }
    view_replace_filter_term(view, column->id, buffer_text(&term));
}

struct categories_request {
    const struct table *table;
    uint32_t column;
};

static struct choice *find_category(struct arena *arena, struct choices *choices, struct strings *seen,
                                    const char *name)
{
    const string_id id = strings_intern(seen, bytes_of(name));
    if (id > choices->items.count) {
        VECTOR_PUSH(arena, &choices->items, (struct choice){.name = name});
    }
    return &choices->items.items[id - 1];
}

static struct report *list_categories(struct arena *arena, const void *context)
{
    const struct categories_request *request = context;
    const struct column *column = &request->table->columns[request->column];
    struct choices *choices = ARENA_NEW(arena, struct choices);
    *choices = (struct choices){.title = column->id, .context = column, .several = true, .answer = take_categories};
    struct strings *seen = strings_create(arena);
    for (size_t row = 0; row < request->table->row_count; row++) {
        job_check_every(row);
        const struct cell cell = table_cell(request->table, request->column, row);
        if (cell.type == CELL_TEXT && *cell.text) {
            find_category(arena, choices, seen, cell.text)->value++;
        }
    }
    for (size_t i = 0; i < choices->items.count; i++) {
        struct choice *choice = &choices->items.items[i];
        choice->detail =
            arena_format(arena, "%s row%s", format_count(choice->value).text, choice->value > 1 ? "s" : "");
    }
    /* A term on the class takes the other classes out of the table, and they must be there to pick. */
    for (enum kernel_class each = 0; strcmp(column->id, "class") == 0 && each < CLASS_COUNT; each++) {
        find_category(arena, choices, seen, kernel_class_name(each));
    }
    return choices_report(arena, choices);
}

static bool open_categories_of(struct view *view, const struct table_widget *widget)
{
    for (uint32_t column = 0; widget && column < widget->table->column_count; column++) {
        if (widget->table->columns[column].flags & COLUMN_CATEGORY) {
            const struct categories_request request = {widget->table, column};
            report_view_open(view, &choice_view, list_categories, &request, sizeof request);
            return true;
        }
    }
    return false;
}

void choosers_open_categories(struct view *view)
{
    const struct page *page = report_state_of(view)->page;
    bool opened = open_categories_of(view, page_table(page));
    for (size_t i = 0; !opened && i < page->sections.count; i++) {
        opened = open_categories_of(view, page->sections.items[i].table);
    }
    if (!opened) {
        view_message(view, "This table has no categories");
    }
}
