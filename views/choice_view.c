#include "views/choice_view.h"

#include "analysis/reporting.h"
#include "views/shell/services.h"

/* A table is read-only, and what it points to need not be. */
struct choice_context {
    struct choices *choices;
};

static struct choices *choices_of(const struct table *table)
{
    return ((const struct choice_context *)table->context)->choices;
}

static struct cell mark(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const bool marked = TABLE_ROW(table, struct choice, row)->marked;
    return cell_text(choices_of(table)->several ? (marked ? "[x]" : "[ ]") : marked ? "●" : "");
}

static void describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct choice *choice = TABLE_ROW(table, struct choice, row);
    buffer_format(lines, "%s%s%s", choice->name, choice->detail ? ": " : "", choice->detail ? choice->detail : "");
}

struct report *choices_report(struct arena *arena, struct choices *choices)
{
    static const struct column columns[] = {
        {.id = "marked", .title = "", .value = mark},
        {.id = "name", .title = "Name", COLUMN_MEMBER(struct choice, name), .flags = COLUMN_NAME | COLUMN_FLEXIBLE},
        {.id = "detail", .title = "", COLUMN_MEMBER(struct choice, detail), .flags = COLUMN_NAME | COLUMN_FLEXIBLE},
    };
    struct choice_context *context = ARENA_NEW(arena, struct choice_context);
    context->choices = choices;
    struct report *report = report_create(arena, choices->title);
    if (choices->introduction) {
        report_add_note(report, "%s", choices->introduction);
    }
    struct table table = {.id = "choices",
                          TABLE_OF(columns, choices->items.items, choices->items.count),
                          .context = context,
                          .empty_reason = "There is nothing to choose from.",
                          .describe = describe};
    reporting_change_column(arena, &table, "detail")->title = choices->detail_title ? choices->detail_title : "";
    report_add_table(report, &table);
    return report;
}

static struct choices *choices_in(struct view *view)
{
    return choices_of(report_main_table(report_state_of(view)->page->report));
}

/* NULL in an empty list. */
static struct choice *choice_at_cursor(struct view *view)
{
    const struct table_widget *widget = page_table(report_state_of(view)->page);
    return widget ? &choices_in(view)->items.items[table_widget_row(widget, widget->cursor)] : NULL;
}

void choice_view_accept(struct view *view)
{
    const struct choice *choice = choice_at_cursor(view);
    struct view *parent = view_parent(view);
    if (parent) {
        view_close(view);
    }
    if (choice) {
        choices_in(view)->answer(parent ? parent : view, choices_in(view), choice);
    }
}

static void toggle(struct view *view, const char *unused)
{
    (void)unused;
    struct choice *choice = choice_at_cursor(view);
    if (choice && choices_in(view)->several) {
        choice->marked = !choice->marked;
        choices_in(view)->changed = true;
    }
}

static void toggle_all(struct view *view, const char *unused)
{
    (void)unused;
    struct choices *choices = choices_in(view);
    bool any = false;
    for (size_t i = 0; i < choices->items.count; i++) {
        any |= choices->items.items[i].marked;
    }
    for (size_t i = 0; choices->several && i < choices->items.count; i++) {
        choices->items.items[i].marked = !any;
        choices->changed = true;
    }
}

static bool offers(struct view *view, const struct hint *hint)
{
    return choices_in(view)->several || !bytes_starts_with(bytes_of(hint->actions), "toggle");
}

static const struct action actions[] = {
    {"toggle", "Mark or unmark this item", toggle},
    {"toggle-all", "Mark or unmark all items", toggle_all},
};

const struct action_set choice_actions = {"choice", "Lists to choose from", actions, COUNT_OF(actions)};
const struct action_set *const choice_sets[] = {&choice_actions, &table_actions, NULL};

static const struct hint hints[] = {
    {"toggle", "mark"}, {"toggle-all", "all or none"}, {"open", "accept"}, {"search", "search"}, {0}};

const struct view_type choice_view = {
    .state_size = sizeof(struct report_state),
    .action_sets = choice_sets,
    .hints = hints,
    PAGE_VIEW_FUNCTIONS,
    .open = choice_view_accept,
    .offers = offers,
};
