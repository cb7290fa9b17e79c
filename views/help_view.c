#include "views/help_view.h"

#include "views/report_view.h"
#include "views/shell/services.h"
#include "views/sql_tables.h"

enum { MOST_SETS = 8, MOST_KEYS = 8 };

struct help_request {
    const struct keymap *keymap;
    const struct action_set *sets[MOST_SETS + 1];
    const struct table *table; /* or NULL */
};

static void add_entry(struct buffer *text, const char *term, const char *meaning, const char *aside)
{
    buffer_format(text, "%s\t%s\t%s\n", term, meaning, aside);
}

static const char *keys_of(struct arena *arena, const struct help_request *request, const struct action *action)
{
    key_press keys[MOST_KEYS];
    const size_t count = keymap_keys_of(request->keymap, request->sets, action, keys, MOST_KEYS);
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_format(&text, "%s%s", i ? " " : "", key_label(keys[i]).text);
    }
    return buffer_text(&text);
}

static void add_keys(struct report *report, const struct help_request *request, const struct action_set *set)
{
    struct arena *arena = report->arena;
    struct buffer text = {.arena = arena};
    for (const struct action *action = set->actions; action < set->actions + set->count; action++) {
        add_entry(&text, keys_of(arena, request, action), action->help,
                  arena_format(arena, ":%s %s", action->name, action->argument ? action->argument : ""));
    }
    report_add_text(report, PAGE_GLOSSARY, set->title, buffer_text(&text));
}

static void add_columns(struct report *report, const struct table *table)
{
    struct buffer text = {.arena = report->arena};
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!(column->flags & COLUMN_DATA_ONLY)) {
            add_entry(&text, column->title, column->help ? column->help : "", column->id);
        }
    }
    add_entry(&text, "–  ~", "A dash is an unknown value, and a tilde marks an estimate", "");
    report_add_text(report, PAGE_GLOSSARY, "The columns of this table", buffer_text(&text));
}

static void add_filter_language(struct report *report)
{
    struct buffer text = {.arena = report->arena};
    add_entry(&text, "gemm|conv",
              "Names that contain this text or match it as a regex. Case matters only if it has a capital letter", "");
    for (size_t i = 0; filter_field(i); i++) {
        add_entry(&text, filter_field(i)->example, filter_field(i)->help, "");
    }
    add_entry(&text, "total>1ms",
              "A test on any column, by its id. The header shows it in brackets in a view without that column", "");
    add_entry(&text, "!term", "Everything that the term does not match", "");
    report_add_text(report, PAGE_GLOSSARY, "Filter terms (a row must match all of them)", buffer_text(&text));
}

static void add_what_if_language(struct report *report)
{
    struct buffer text = {.arena = report->arena};
    add_entry(&text, "0.5:class=gemm", "Multiply the duration of the events that match a filter", "");
    add_entry(&text, "no-wait item", "Let the host calls that match a filter return at once", "");
    add_entry(&text, "row=\"…\"", "The row under the cursor, as the prompt fills it in", "");
    report_add_text(report, PAGE_GLOSSARY, "What-if changes (separate several with ;)", buffer_text(&text));
}

static void add_prompt_keys(struct report *report)
{
    struct buffer text = {.arena = report->arena};
    add_entry(&text, "Tab", "Complete the word", "");
    add_entry(&text, "Up Down", "Recall earlier and later entries", "");
    add_entry(&text, "Ctrl-A Ctrl-E", "Go to the start or the end of the line", "");
    add_entry(&text, "Ctrl-W Ctrl-U", "Erase a word, or back to the start of the line", "");
    report_add_text(report, PAGE_GLOSSARY, "In a prompt", buffer_text(&text));
}

static struct report *make_help(struct arena *arena, const void *context)
{
    const struct help_request *request = context;
    struct report *report = report_create(arena, "help: keys, then the columns and the filter");
    for (const struct action_set *const *set = request->sets; *set; set++) {
        if (*set != &table_actions) {
            add_keys(report, request, *set);
        }
    }
    /* Moving about in a table needs the least telling. */
    if (action_find(request->sets, BYTES("sort"))) {
        add_keys(report, request, &table_actions);
    }
    if (request->table) {
        add_columns(report, request->table);
    }
    add_filter_language(report);
    add_what_if_language(report);
    add_prompt_keys(report);
    sql_add_help(report);
    return report;
}

static const struct action_set *const sets_of_help[] = {&table_actions, NULL};
static const struct hint hints[] = {{"down up", "scroll"}, {"page-down page-up", "page"}, {"search", "search"}, {0}};

static const struct view_type help_view = {
    .state_size = sizeof(struct report_state),
    .action_sets = sets_of_help,
    .hints = hints,
    PAGE_VIEW_FUNCTIONS,
};

void help_toggle(struct view *view, const struct action_set *const *sets)
{
    if (view->type == &help_view) {
        view_close(view);
        return;
    }
    struct help_request request = {.keymap = view_keymap(view)};
    for (size_t i = 0; sets[i] && i < MOST_SETS; i++) {
        request.sets[i] = sets[i];
        if (sets[i] == &table_actions && view->type->has_column) {
            const struct page *page = report_state_of(view)->page;
            request.table = page_table(page) ? page_table(page)->table : report_main_table(page->report);
        }
    }
    report_view_open(view, &help_view, make_help, &request, sizeof request);
}
