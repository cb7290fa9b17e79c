#include "views/report_view.h"

#include "analysis/path/what_if_row.h"
#include "views/shell/services.h"

enum { LARGEST_REQUEST = 512 };

struct page_request {
    view_report_maker *make;
    _Alignas(max_align_t) char request[LARGEST_REQUEST];
    const struct view_type *type;
    const struct filter *filter;
    struct analysis_options options;
    struct page_memory memory;
    struct page *page;
};

struct entry_request {
    const struct view_entry *entry;
    const struct scope *scopes[2];
    const struct comparison *comparison;
    struct compare_options options;
};

static const struct view_type drill_down_view;

static void make_page(struct arena *arena, void *context)
{
    struct page_request *request = context;
    const struct report *report = request->make(arena, request->request);
    request->page = report ? page_create(arena, report, request->filter, &request->memory) : NULL;
}

static void replace_page(struct view *view, const struct page_request *request)
{
    struct report_state *state = report_state_of(view);
    if (state->page) {
        arena_destroy(state->page->arena);
    }
    state->page = request->page;
    state->options = request->options;
    if (state->loaded) {
        state->loaded(view);
    }
    const struct table_widget *widget = page_table(state->page);
    const bool reopens =
        state->reopens && widget &&
        page_row_identity(widget->table, table_widget_row(widget, widget->cursor)) == state->opened_row;
    state->reopens = false;
    if (reopens) {
        report_view_open_row(view);
    }
}

static bool show_page(struct view *view, struct arena *arena, void *context)
{
    const struct page_request *request = context;
    if (!request->page) {
        view_show_place(view, report_view_place(view));
        return false;
    }
    if (request->type) {
        report_state_of(view_push(view, request->type, request->page->report->title, arena))->page = request->page;
    } else {
        replace_page(view, request);
    }
    return true;
}

static void start(struct view *view, struct page_request *page, const void *request, size_t request_size)
{
    static const struct view_job job = {"Analysing", sizeof(struct page_request), make_page, show_page};
    if (request_size > sizeof page->request) {
        job_fail(ERROR_LIMIT, "a request for a report may take at most %d bytes", LARGEST_REQUEST);
    }
    memcpy(page->request, request, request_size);
    view_start_job(view, &job, page);
}

void report_view_open(struct view *view, const struct view_type *type, view_report_maker *make, const void *request,
                      size_t request_size)
{
    struct page_request page = {.make = make, .type = type};
    start(view, &page, request, request_size);
}

struct slice_request {
    const struct scope *scope;
    slice_id slice;
};

static struct report *make_slice_report(struct arena *arena, const void *context)
{
    const struct slice_request *request = context;
    return slice_report(arena, request->scope, request->slice);
}

void view_open_slice(struct view *view, const struct scope *scope, slice_id slice)
{
    report_view_open(view, &drill_down_view, make_slice_report, &(struct slice_request){scope, slice},
                     sizeof(struct slice_request));
}

static struct report *make_entry_report(struct arena *arena, const void *context)
{
    const struct entry_request *request = context;
    if (request->entry->compare) {
        return request->entry->compare(arena, request->comparison, &request->options);
    }
    if (request->entry->analysis) {
        return request->entry->analysis->run(arena, request->scopes[0], &request->options.analysis);
    }
    return compare_memory_report(arena, request->scopes[0], request->scopes[1], &request->options.analysis);
}

void report_view_load(struct view *view, struct analysis_options options)
{
    struct entry_request request = {
        view_entry(view), {view_scope(view), view_scope_of_side(view, 1)}, view_comparison(view), *view_options(view)};
    request.options.analysis = options;
    const struct scope *other = view_scope_of_side(view, request.scopes[0] != request.scopes[1]);
    if (request.entry->analysis && request.scopes[0] && other) {
        request.options.analysis.peaks = peaks_given_beside(request.scopes[0]->trace, other->trace, options.peaks);
    }
    struct page_request page = {.make = make_entry_report,
                                .filter = view_filter(view),
                                .options = options,
                                .memory = report_state_of(view)->memory};
    start(view, &page, &request, sizeof request);
}

void report_view_refresh(struct view *view)
{
    struct report_state *state = report_state_of(view);
    if (!state->has_options) {
        state->options = view_options(view)->analysis;
        state->options.group_by = report_view_grouping(view, state->options.group_by);
        state->has_options = true;
    }
    report_view_load(view, state->options);
}

void report_view_forget(struct view *view)
{
    struct report_state *state = report_state_of(view);
    state->reopens = state->opened_row && view_has_drill_down(view);
    page_remember(state->page, &state->memory);
    arena_destroy(state->page->arena);
    state->page = NULL;
}

void report_view_draw(struct view *view, struct canvas canvas, struct arena *scratch)
{
    struct report_state *state = report_state_of(view);
    if (!view_has_drill_down(view) && !view_has_job(view)) {
        state->opened_row = 0;
    }
    page_draw(state->page, canvas, view_search_pattern(view), scratch);
}

struct place report_view_place(struct view *view)
{
    const struct table_widget *widget = page_table(report_state_of(view)->page);
    if (!widget || !widget->table->place) {
        return place_none();
    }
    const uint32_t row = table_widget_row(widget, widget->cursor);
    const bool two_sided = view_entry(view)->pane == PANE_COMPARE || view_entry(view)->needs_two_traces;
    const uint32_t side = two_sided ? view_side(view) : 0;
    const struct place place = widget->table->place(widget->table, row, side);
    return place.trace || !two_sided ? place : widget->table->place(widget->table, row, !side);
}

bool report_view_cursor_row(struct view *view, struct cursor_row *row)
{
    const struct table_widget *widget = page_table(report_state_of(view)->page);
    if (widget) {
        *row = (struct cursor_row){widget->table, table_widget_row(widget, widget->cursor), NO_INDEX};
    }
    return widget != NULL;
}

struct row_request {
    const struct table *table;
    size_t row;
};

static struct report *make_row_report(struct arena *arena, const void *context)
{
    const struct row_request *request = context;
    return request->table->open(request->table, request->row, arena);
}

void report_view_open_row(struct view *view)
{
    struct report_state *state = report_state_of(view);
    struct table_widget *widget = page_table(state->page);
    if (widget && widget->table->open) {
        const struct row_request request = {widget->table, table_widget_row(widget, widget->cursor)};
        state->opened_row = page_row_identity(request.table, request.row);
        report_view_open(view, &drill_down_view, make_row_report, &request, sizeof request);
    } else if (report_view_place(view).trace) {
        view_show_place(view, report_view_place(view));
    } else if (widget && table_widget_has_children(widget, widget->cursor)) {
        table_widget_toggle_fold(widget);
        page_rearrange(state->page);
    } else {
        view_message(view, "This row has no further details");
    }
}

void report_view_copy(struct view *view, struct buffer *text)
{
    const struct page *page = report_state_of(view)->page;
    const struct table_widget *widget = page_table(page);
    if (widget) {
        buffer_append_text(text, page_row_full_name(widget->table, table_widget_row(widget, widget->cursor)));
    }
    for (size_t i = 0; text->size == 0 && i < page->sections.count; i++) {
        const struct section *section = &page->sections.items[i];
        buffer_append_text(text, section->kind == SECTION_TEXT && section->part->text ? section->part->text : "");
    }
    if (text->size == 0 && widget) {
        table_append_row(text, widget);
    }
}

void report_view_export(struct view *view, const char *path)
{
    const struct page *page = report_state_of(view)->page;
    const struct table_widget *widget = page_table(page);
    const bool alone = widget && output_format_of_path(path) == OUTPUT_CSV;
    struct output_options options = {.filter = page->filter};
    if (alone || (widget && widget->table == report_main_table(page->report))) {
        options.sort = table_sort_text(view_scratch(view), widget);
        options.columns = table_columns_text(view_scratch(view), widget, ',');
    }
    view_export_report(view, path, page->report, alone ? widget->table : NULL, options);
}

const char *const *report_view_groupings(const struct view *view)
{
    static const char *const none[] = {NULL};
    const struct analysis *analysis = view_parent(view) || !view_entry(view) ? NULL : view_entry(view)->analysis;
    const char *const *groupings =
        analysis && analysis->groupings ? analysis->groupings(view_scope(view)->trace) : NULL;
    return groupings ? groupings : none;
}

const char *report_view_grouping(const struct view *view, const char *name)
{
    const char *const *grouping = report_view_groupings(view);
    while (*grouping && (!name || strcmp(*grouping, name) != 0)) {
        grouping++;
    }
    return *grouping;
}

void report_view_write_status(struct view *view, struct buffer *text)
{
    const char *const *groupings = report_view_groupings(view);
    const char *chosen = report_state_of(view)->options.group_by;
    if (groupings[0] && groupings[1]) {
        buffer_format(text, "by %s", chosen ? chosen : groupings[0]);
    }
}

bool report_view_has_column(struct view *view, struct bytes name)
{
    const struct page *page = report_state_of(view)->page;
    for (size_t i = 0; !view_parent(view) && i < page->sections.count; i++) {
        const struct table_widget *widget = page->sections.items[i].table;
        if (widget && table_find_column(widget->table, name) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

bool report_view_offers(struct view *view, const struct hint *hint)
{
    const struct page *page = report_state_of(view)->page;
    const struct table_widget *widget = page_table(page);
    const struct bytes actions = bytes_of(hint->actions);
    if (bytes_is(actions, "next-table")) {
        size_t tables = 0;
        for (size_t i = 0; i < page->sections.count; i++) {
            tables += page->sections.items[i].table && page->sections.items[i].table->selected.count;
        }
        return tables > 1;
    }
    if (bytes_is(actions, "group-by")) {
        return report_view_groupings(view)[0] && report_view_groupings(view)[1];
    }
    if (bytes_is(actions, "next-view")) {
        return !view_parent(view);
    }
    if (bytes_is(actions, "fold")) {
        return widget && widget->folded;
    }
    if (bytes_is(actions, "show-in-timeline")) {
        return widget && widget->table->place;
    }
    if (bytes_is(actions, "what-if")) {
        return widget && view_scope(view)->trace->facts.timing == TIMING_RECORDED &&
               view_entry(view)->pane != PANE_COMPARE &&
               what_if_takes_row(widget->table, table_widget_row(widget, widget->cursor));
    }
    if (bytes_is(actions, "open")) {
        return widget && (widget->table->open || widget->table->place);
    }
    if (bytes_is(actions, "narrow-to-step") && view_entry(view)->analysis == &ranks_analysis) {
        return false;
    }
    static const char *const needing_rows[] = {"sort", "column", "interest", "compare-as", "step", "copy"};
    for (size_t i = 0; !widget && i < COUNT_OF(needing_rows); i++) {
        if (bytes_find(actions, needing_rows[i])) {
            return false;
        }
    }
    return true;
}

static void write_compare_status(struct view *view, struct buffer *text)
{
    buffer_format(text, "%s · %s", compare_method_names[view_method(view)],
                  compare_metric_names[view_options(view)->metric]);
}

static const struct action_set *const table_sets[] = {&table_actions, NULL};
static const struct action_set *const compare_sets[] = {&compare_actions, &table_actions, NULL};

static const struct hint table_hints[] = {
    {"open", "open"},
    {"next-view", "view"},
    {"fold", "fold"},
    {"group-by", "group"},
    {"next-table", "next table"},
    {"show-in-timeline", "timeline"},
    {"sort-previous sort-next", "sort"},
    {"search", "search"},
    {"filter", "filter"},
    {"what-if", "what if"},
    {"columns", "columns"},
    {"copy", "copy"},
    {"export", "export"},
    {0},
};

static const struct hint summary_hints[] = {
    {"down up", "move"},
    {"open", "open"},
    {"next-view", "view"},
    {"next-pane", "pane"},
    {"next-table", "next table"},
    {"filter", "filter"},
    {"close", "quit"},
    {"search", "search"},
    {"export", "export"},
    {"what-if", "what if"},
    {0},
};

static const struct hint picking_hints[] = {
    {"open", "open"},
    {"next-view", "view"},
    {"compare-as-a compare-as-b", "compare two"},
    {"narrow-to-step", "only this step"},
    {"show-in-timeline", "timeline"},
    {"sort-previous sort-next", "sort"},
    {"next-table", "next table"},
    {"filter", "filter"},
    {0},
};

static const struct hint path_hints[] = {
    {"open", "show on the path"},
    {"what-if", "what if"},
    {"next-view", "view"},
    {"sort-previous sort-next", "sort"},
    {"search", "search"},
    {"filter", "filter"},
    {"columns", "columns"},
    {"export", "export"},
    {0},
};

static const struct hint compare_hints[] = {
    {"open", "open"},
    {"next-view", "view"},
    {"next-interest", "next difference"},
    {"fold", "fold"},
    {"method", "method"},
    {"metric", "metric"},
    {"swap", "swap"},
    {"show-in-timeline", "timeline"},
    {"switch-side", "A or B"},
    {"search", "search"},
    {0},
};

#define TABLE_VIEW(sets, hint_list, status)                                                                            \
    {                                                                                                                  \
        .state_size = sizeof(struct report_state), .action_sets = (sets), .hints = (hint_list), REPORT_VIEW_FUNCTIONS, \
        .offers = report_view_offers, .refresh = report_view_refresh, .place = report_view_place,                      \
        .seek_interest = report_view_seek_interest, .write_status = (status)                                           \
    }

const struct view_type report_view = TABLE_VIEW(table_sets, table_hints, report_view_write_status);
const struct view_type summary_view = TABLE_VIEW(table_sets, summary_hints, report_view_write_status);
const struct view_type picking_view = TABLE_VIEW(table_sets, picking_hints, report_view_write_status);
const struct view_type path_view = TABLE_VIEW(table_sets, path_hints, report_view_write_status);
const struct view_type compare_view = TABLE_VIEW(compare_sets, compare_hints, write_compare_status);
static const struct view_type drill_down_view = TABLE_VIEW(table_sets, table_hints, NULL);
