/* Finding rows of a report: by a pattern, and by their interest. */
#include "views/report_view.h"

struct find_request {
    const struct section *sections;
    size_t section_count;
    const struct pattern *pattern;
    enum direction direction;
    size_t section; /* the cursor's, and then what was found; section_count for nothing */
    size_t position;
};

static void find_match(struct arena *arena, void *context)
{
    struct find_request *request = context;
    const size_t count = request->section_count;
    const bool backwards = request->direction == BACKWARD;
    const size_t first = request->section;
    const size_t cursor = request->position;
    request->section = count;
    /* The cursor's table comes first, for what lies ahead in it, and last, for what lies behind. */
    for (size_t tried = 0; first < count && tried <= count; tried++) {
        const size_t section = (backwards ? first + count - tried : first + tried) % count;
        const struct table_widget *widget = request->sections[section].table;
        if (!widget) {
            continue;
        }
        const size_t border = backwards ? cursor : cursor + request->direction;
        const bool past_border = section == first && (tried == 0) != backwards;
        const size_t skipped = past_border ? border : 0;
        const size_t end = section == first && !past_border ? border : widget->selected.count;
        const struct row_list rows = {widget->selected.rows + skipped, NULL, end - skipped};
        const size_t found =
            rows_find(arena, widget->table, rows, backwards ? rows.count - 1 : 0, backwards, request->pattern);
        if (found < rows.count) {
            request->section = section;
            request->position = skipped + found;
            return;
        }
    }
}

static bool show_match(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct find_request *request = context;
    struct page *page = report_state_of(view)->page;
    if (request->section < page->sections.count) {
        page_move_to(page, request->section, request->position);
    } else if (!page_scroll_to_match(page, request->pattern, request->direction == BACKWARD,
                                     request->direction == HERE)) {
        view_message(view, "No match");
    }
    return false;
}

static struct find_request request_at_cursor(struct view *view, enum direction direction)
{
    const struct page *page = report_state_of(view)->page;
    const struct table_widget *widget = page_table(page);
    return (struct find_request){page->sections.items,
                                 page->sections.count,
                                 NULL,
                                 direction,
                                 page->focus,
                                 widget ? table_widget_position(widget, widget->cursor) : 0};
}

void report_view_search(struct view *view, const struct pattern *pattern, enum direction direction)
{
    static const struct view_job job = {"Searching", sizeof(struct find_request), find_match, show_match};
    struct find_request request = request_at_cursor(view, direction);
    request.pattern = pattern;
    view_start_job(view, &job, &request);
}

/* Rows are visited by falling interest, and in their order on a tie. */
struct interest {
    double amount;
    size_t position;
};

static bool comes_before(struct interest a, struct interest b)
{
    return a.amount > b.amount || (a.amount == b.amount && a.position < b.position);
}

static struct interest interest_at(const struct table_widget *widget, size_t position)
{
    return (struct interest){widget->table->look(widget->table, widget->selected.rows[position]).interest, position};
}

struct interest_request {
    struct find_request find;
    bool from_the_top;
};

static void find_interest(struct arena *arena, void *context)
{
    (void)arena;
    struct interest_request *request = context;
    const struct table_widget *widget = request->find.sections[request->find.section].table;
    const bool forwards = request->find.direction == FORWARD || request->from_the_top;
    const struct interest here =
        request->from_the_top ? (struct interest){INFINITY, 0} : interest_at(widget, request->find.position);
    struct interest best = {0};
    for (size_t position = 0; position < widget->selected.count; position++) {
        job_check_every(position);
        const struct interest each = interest_at(widget, position);
        const bool ahead = forwards ? comes_before(here, each) : comes_before(each, here);
        if (each.amount > 0 && ahead && (best.amount == 0 || comes_before(each, best) == forwards)) {
            best = each;
        }
    }
    request->find.position = best.amount > 0 ? best.position : SIZE_MAX;
}

static bool show_interest(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct interest_request *request = context;
    struct report_state *state = report_state_of(view);
    if (request->find.position == SIZE_MAX) {
        view_message(view, request->from_the_top ? "Nothing stands out in this table" : "No further row stands out");
    } else {
        page_move_to(state->page, request->find.section, request->find.position);
        state->visited_row_number = (size_t)page_table(state->page)->selected.rows[request->find.position] + 1;
    }
    return false;
}

void report_view_seek_interest(struct view *view, enum direction direction)
{
    static const struct view_job job = {"Searching", sizeof(struct interest_request), find_interest, show_interest};
    const struct report_state *state = report_state_of(view);
    const struct table_widget *widget = page_table(state->page);
    if (!widget || !widget->table->look) {
        view_message(view, "Nothing stands out in this table");
        return;
    }
    /* The round starts at the largest, unless the cursor is still where the round has left it. */
    const bool from_the_top = state->visited_row_number != (size_t)table_widget_row(widget, widget->cursor) + 1;
    view_start_job(view, &job, &(struct interest_request){request_at_cursor(view, direction), from_the_top});
}
