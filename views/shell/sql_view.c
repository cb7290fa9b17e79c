/* The SQL prompt, and the view that shows the last query's result. That view runs the query again when the filter,
 * the range or the traces change. */
#include "views/report_view.h"
#include "views/shell/services.h"
#include "views/shell/state.h"
#include "views/sql_tables.h"

#define PROMPT_LABEL "sql: "
#define CURSOR_QUERY ",sql=" /* the rest of a cursor's text is the query */

struct query_request {
    struct sql_request sql; /* without a query, the page is the help */
    struct page_memory memory;
    struct page *page;
};

static struct query_request request_for(const struct viewer *viewer, const char *query)
{
    return (struct query_request){.sql = {.query = query,
                                          .scopes = {viewer->scopes.sides[0], viewer->scopes.sides[1]},
                                          .method = viewer->method,
                                          .options = viewer->compare_options}};
}

static void make_page(struct arena *arena, void *context)
{
    struct query_request *request = context;
    struct report *report = report_create(arena, "Query");
    if (request->sql.query) {
        request->sql.reports = sql_reports(arena);
        const struct report *answer = sql_run(arena, &request->sql);
        report_add_note(report, "%s", request->sql.query)->audience = FOR_PEOPLE;
        for (size_t part = 0; part < answer->parts.count; part++) {
            VECTOR_PUSH(arena, &report->parts, answer->parts.items[part]);
        }
    } else {
        sql_add_help(report);
    }
    request->page = page_create(arena, report, NULL, &request->memory);
    struct table_widget *widget = page_table(request->page);
    /* Every column that was asked for shows, also one that is all NULL. */
    const size_t count = widget && widget->chosen.count == 0 ? widget->table->column_count : 0;
    for (uint32_t column = 0; column < count; column++) {
        VECTOR_PUSH(widget->arena, &widget->chosen, column);
    }
}

static void reload(struct view *view);

static bool take_page(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    struct report_state *state = report_state_of(view);
    arena_destroy(state->page ? state->page->arena : NULL);
    state->page = ((const struct query_request *)context)->page;
    state->reload = reload;
    return true;
}

static void refresh(struct view *view)
{
    static const struct view_job job = {"Querying", sizeof(struct query_request), make_page, take_page};
    struct query_request request = request_for(view->viewer, view->viewer->sql_query);
    request.memory = report_state_of(view)->memory;
    view_start_job(view, &job, &request);
}

/* A cursor's list of columns cannot be trusted, as a query's names may have the list's separators in them. */
static void reload(struct view *view)
{
    struct table_memory *memory = &report_state_of(view)->memory.tables[0];
    memcpy(memory->table, "rows", sizeof "rows");
    memory->columns[0] = '\0';
    refresh(view);
}

static void write_cursor(struct view *view, struct buffer *text)
{
    report_view_write_cursor(view, text);
    if (view->viewer->sql_query) {
        buffer_format(text, CURSOR_QUERY "%s", view->viewer->sql_query);
    }
}

static void read_cursor(struct view *view, const char *text)
{
    struct viewer *viewer = view->viewer;
    const char *mark = strstr(text, CURSOR_QUERY);
    const bool brings_query = mark && !viewer->sql_query;
    if (brings_query) {
        viewer->sql_query = arena_copy(viewer->arena, bytes_of(mark + strlen(CURSOR_QUERY)));
    }
    report_view_read_cursor(view,
                            mark ? arena_copy(viewer->scratch, (struct bytes){text, (size_t)(mark - text)}) : text);
    if (brings_query && !view_has_job(view)) {
        refresh(view);
    }
}

static bool show_result(struct view *view, struct arena *arena, void *context)
{
    struct viewer *viewer = view->viewer;
    viewer->sql_query = viewer->sql_line;
    struct frame *frame = frames_open_anew(viewer, registry_find("kernels.sql"));
    arena_move(arena, frame->view.arena);
    frame->status = FRAME_READY;
    return take_page(&frame->view, arena, context);
}

static void add_word(struct arena *arena, text_vector *words, struct strings *known, struct bytes word)
{
    if (strings_find(known, word) == NO_INDEX) {
        VECTOR_PUSH(arena, words, strings_text(known, strings_intern(known, word)));
    }
}

static action_handler take_line;

static void ask(struct viewer *viewer, const char *line)
{
    struct arena *arena = input_words_arena(viewer);
    struct strings *known = strings_create(arena);
    text_vector words = {0};
    const sql_report_list reports = sql_reports(arena);
    for (size_t at = 0; at < reports.count; at++) {
        if (reports.items[at].analysis || viewer->traces.count == 2) {
            add_word(arena, &words, known, bytes_of(reports.items[at].name));
        }
    }
    struct buffer key = {.arena = arena};
    const struct column_set *set;
    for (size_t index = 0; (set = registry_column_set(index)); index++) {
        for (size_t column = 0; column < set->count; column++) {
            key.size = 0;
            column_append_key(&key, &set->columns[column]);
            add_word(arena, &words, known, buffer_bytes(&key));
        }
    }
    input_ask(viewer, PROMPT_LABEL, line, words, take_line);
}

/* A mistake leaves the prompt open, to be put right. */
static void ask_again(struct viewer *viewer, const struct error *error)
{
    if (error->code == ERROR_USAGE) {
        ask(viewer, viewer->sql_line);
    }
    viewer_show_error(viewer, error);
}

static bool has_line_comment(const char *query)
{
    char quote = 0;
    for (; *query; query++) {
        if (quote) {
            quote = *query == quote ? 0 : quote;
        } else if (*query == '\'' || *query == '"') {
            quote = *query;
        } else if (query[0] == '-' && query[1] == '-') {
            return true;
        }
    }
    return false;
}

static void take_line(struct view *view, const char *line)
{
    static const struct view_job job = {"Querying", sizeof(struct query_request), make_page, show_result};
    struct viewer *viewer = view->viewer;
    viewer->sql_line = *line ? arena_copy(viewer->arena, bytes_of(line)) : NULL;
    if (has_line_comment(line)) {
        /* The lines of a paste are joined, and the query might well run without its later ones. */
        ask_again(viewer, &(struct error){ERROR_USAGE, "On one line, -- hides all that follows; erase the comment, or "
                                                       "write it as /* ... */"});
        return;
    }
    const struct query_request request = request_for(viewer, viewer->sql_line);
    jobs_start(viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_ANY_KEY, .failed = ask_again},
               &request);
}

void sql_action(struct view *view, const char *query)
{
    if (*query) {
        prompt_remember(&view->viewer->prompt, PROMPT_LABEL, query);
        take_line(view, query);
    } else {
        ask(view->viewer, "");
        view_message(view, "Up brings back a query, and an empty line lists the tables");
    }
}

PLAIN_ACTION(edit_query, ask(view->viewer, view->viewer->sql_query))

static const struct action actions[] = {{"edit-query", "Change the query", edit_query, .prompts = true}};

const struct action_set sql_actions = {"sql", "A query's result", actions, COUNT_OF(actions)};

static void write_status(struct view *view, struct buffer *text)
{
    const struct table *table = report_main_table(report_state_of(view)->page->report);
    if (table) {
        buffer_format(text, "%s %s", format_count((int64_t)table->row_count).text,
                      table->row_count == 1 ? "row" : "rows");
    }
}

static const struct action_set *const sets[] = {&sql_actions, &table_actions, NULL};

static const struct hint hints[] = {
    {"open", "timeline"}, {"edit-query", "edit"}, {"sort-previous sort-next", "sort"},
    {"search", "search"}, {"filter", "filter"},   {"export", "export"},
    {"copy", "copy"},     {"columns", "columns"}, {0},
};

const struct view_type sql_view = {
    .state_size = sizeof(struct report_state),
    .action_sets = sets,
    .hints = hints,
    .draw = report_view_draw,
    .search = report_view_search,
    .write_cursor = write_cursor,
    .read_cursor = read_cursor,
    .copy = report_view_copy,
    .forget = report_view_forget,
    .open = report_view_open_row,
    .export = report_view_export,
    .has_column = report_view_has_column,
    .offers = report_view_offers,
    .refresh = refresh,
    .place = report_view_place,
    .write_status = write_status,
};
