/* The what-if prompt, and the drill-down that shows its answer. */
#include "analysis/path/what_if.h"
#include "views/report_view.h"
#include "views/shell/services.h"
#include "views/shell/state.h"

#define FIRST_FACTOR "0.5"

struct answer_state {
    struct report_state report;
    const char *line;
};

static const struct action_set *const answer_sets[] = {&table_actions, NULL};

static const struct hint answer_hints[] = {
    {"what-if", "change this too"}, {"export", "export"}, {"open", "timeline"}, {"down up", "move"}, {0},
};

static const struct view_type answer_view = {
    .state_size = sizeof(struct answer_state),
    .action_sets = answer_sets,
    .hints = answer_hints,
    REPORT_VIEW_FUNCTIONS,
    .place = report_view_place,
};

struct what_if_request {
    const struct scope *scope;
    const struct cursor_row *cursors; /* of the view, and then of those that it is a drill-down of */
    size_t cursor_count;
    const char *line;
    const char *advice;
    struct page *page;
};

static struct what_if_row row_at(struct arena *arena, const struct what_if_request *request, size_t index)
{
    const struct cursor_row *cursor = &request->cursors[index];
    return cursor->table ? what_if_row_of_table(arena, cursor->table, cursor->row)
                         : what_if_row_of_slice(arena, request->scope, cursor->slice);
}

static struct what_if_request request_at(struct view *view)
{
    struct viewer *viewer = view->viewer;
    if (view_entry(view)->pane == PANE_COMPARE || view_entry(view)->needs_two_traces) {
        job_fail(ERROR_USAGE, "A what-if replays one trace; ask in a view of one, such as Kernels");
    }
    what_if_check_timeline(view_scope(view));
    struct arena *arena = input_words_arena(viewer);
    VECTOR(struct cursor_row) cursors = {0};
    for (struct frame *frame = frame_of(view); frame; frame = frame->parent) {
        struct cursor_row cursor;
        if (frame_abilities(frame)->cursor_row && frame->view.type->cursor_row(&frame->view, &cursor) &&
            (!cursor.table || what_if_takes_row(cursor.table, cursor.row))) {
            VECTOR_PUSH(arena, &cursors, cursor);
        }
    }
    return (struct what_if_request){view_scope(view), cursors.items, cursors.count};
}

static void find_answer(struct arena *arena, void *context)
{
    struct what_if_request *request = context;
    struct arena *scratch = arena_create(arena);
    /* The outermost come first, as earlier changes were made from them. */
    const size_t count = strstr(request->line, WHAT_IF_ROW_PREFIX) ? request->cursor_count : 0;
    struct what_if_row *rows = ARENA_ARRAY(scratch, struct what_if_row, count);
    for (size_t index = 0; index < count; index++) {
        rows[index] = row_at(scratch, request, count - 1 - index);
    }
    const struct analysis_options options =
        what_if_parse_line(arena, request->line, registry_knows_column, rows, count);
    request->page =
        page_create(arena, what_if_analysis.run(arena, request->scope, &options), NULL, &(struct page_memory){0});
    arena_destroy(scratch);
}

static bool show_answer(struct view *view, struct arena *arena, void *context)
{
    const struct what_if_request *request = context;
    struct answer_state *state = view_push(view, &answer_view, "what if", arena)->state;
    state->report.page = request->page;
    state->line = request->line;
    return true;
}

static action_handler take_line;

static void ask(struct viewer *viewer, const char *line)
{
    struct arena *arena = input_words_arena(viewer);
    text_vector words = {0};
    VECTOR_PUSH(arena, &words, WHAT_IF_NO_WAIT_WORD);
    selection_add_field_words(arena, &words);
    selection_add_class_words(arena, &words);
    input_ask(viewer, "what if: ", line, words, take_line);
}

/* A mistake leaves the prompt open, to be put right. */
static void ask_again(struct viewer *viewer, const struct error *error)
{
    if (error->code == ERROR_USAGE) {
        ask(viewer, viewer->what_if_line);
    }
    viewer_show_error(viewer, error);
}

static void take_line(struct view *view, const char *line)
{
    static const struct view_job job = {"Replaying", sizeof(struct what_if_request), find_answer, show_answer};
    struct viewer *viewer = view->viewer;
    if (*line) {
        struct what_if_request request = request_at(view);
        request.line = viewer->what_if_line = arena_copy(viewer->arena, bytes_of(line));
        jobs_start(viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_BACK, .failed = ask_again},
                   &request);
    }
}

/* The filter or the reference for the cursor's row; "" where there is none. */
static const char *choose_events(struct arena *arena, struct what_if_request *request)
{
    if (request->cursor_count == 0) {
        return "";
    }
    const struct what_if_row row = row_at(arena, request, 0);
    if (!what_if_row_can_change(&row)) {
        request->advice = "The cursor is on nothing that a replay can change.\n";
        return "";
    }
    const char *filter = what_if_row_filter(arena, &row);
    if (!filter) {
        request->advice = "row= is the row under the cursor, which no short filter selects alone.\n";
    } else if (row.events.slices.count == 1 && strstr(filter, " dur=")) {
        request->advice = "This is one call; erase what follows its name for all of them.\n";
    }
    return filter ? filter : row.reference;
}

/* `line` comes in as the changes that the view shows already. */
static void draft_line(struct arena *arena, void *context)
{
    struct what_if_request *request = context;
    const char *earlier = request->line;
    const char *ending = arena_format(arena, ":%s", choose_events(arena, request));
    if (!bytes_ends_with(bytes_of(earlier), ending) && !strstr(earlier, arena_format(arena, "%s;", ending))) {
        request->line = arena_format(arena, "%s%s" FIRST_FACTOR "%s", earlier, *earlier ? "; " : "", ending);
    }
}

static bool offer_line(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct what_if_request *request = context;
    ask(view->viewer, request->line);
    view_message(view, "%sFACTOR:FILTER multiplies times, no-wait FILTER frees host calls; join with ;",
                 request->advice ? request->advice : "");
    return false;
}

void what_if_action(struct view *view, const char *line)
{
    static const struct view_job job = {"Selecting", sizeof(struct what_if_request), draft_line, offer_line};
    if (*line) {
        take_line(view, line);
        return;
    }
    struct what_if_request request = request_at(view);
    request.line = view->type == &answer_view ? ((const struct answer_state *)view->state)->line : "";
    jobs_start(view->viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_BACK}, &request);
}
