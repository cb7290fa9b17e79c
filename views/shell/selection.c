/* The filter and the time range, which hold for every pane. */
#include "views/shell/services.h"
#include "views/shell/state.h"

#include <inttypes.h>

struct select_request {
    struct traces traces;
    struct selection selection;
    bool undoes;
    struct scopes scopes;
};

struct scopes scopes_create(struct arena *arena, const struct traces *traces, struct selection selection)
{
    struct scopes scopes = {.arena = arena, .filter = filter_parse(arena, selection.filter, registry_knows_column)};
    for (uint32_t side = 0; side < traces->count; side++) {
        scopes.sides[side] = scope_create(arena, traces->sides[side], scopes.filter, selection.ranges[side]);
    }
    return scopes;
}

static void select_scopes(struct arena *arena, void *context)
{
    struct select_request *request = context;
    request->scopes = scopes_create(arena, &request->traces, request->selection);
}

static bool adopt(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    struct viewer *viewer = view->viewer;
    const struct select_request *request = context;
    if (request->undoes) {
        viewer->earlier_selections.count--;
    } else {
        VECTOR_PUSH(viewer->arena, &viewer->earlier_selections, viewer->selection);
    }
    frames_outdate(viewer, false);
    comparing_outdate(viewer);
    arena_destroy(viewer->scopes.arena);
    viewer->scopes = request->scopes;
    viewer->selection = request->selection;
    return true;
}

static bool selections_equal(struct selection a, struct selection b)
{
    return strcmp(a.filter, b.filter) == 0 && memcmp(a.ranges, b.ranges, sizeof a.ranges) == 0;
}

static void change(struct viewer *viewer, struct selection selection, bool undoes)
{
    static const struct view_job job = {"Filtering", sizeof(struct select_request), select_scopes, adopt};
    if (undoes || !selections_equal(selection, viewer->selection)) {
        const struct select_request request = {viewer->traces, selection, undoes};
        jobs_start(viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_BACK}, &request);
    }
}

static void set_filter(struct view *view, const char *text)
{
    struct selection selection = view->viewer->selection;
    selection.filter = arena_copy(view->viewer->arena, bytes_of(text));
    change(view->viewer, selection, false);
}

struct typed_filter {
    const struct viewer *viewer;
    const char *text;
};

static void check_filter(void *context)
{
    const struct typed_filter *typed = context;
    filter_parse(typed->viewer->scratch, typed->text, registry_knows_column);
}

/* A mistake leaves the prompt open, to be put right. */
static void take_typed_filter(struct view *view, const char *text)
{
    struct viewer *viewer = view->viewer;
    struct error error;
    if (job_run(NULL, check_filter, &(struct typed_filter){viewer, text}, &error)) {
        set_filter(view, text);
    } else {
        viewer->asking = ASKING_LINE;
        viewer_show_error(viewer, &error);
    }
}

static void add_column_words(struct arena *arena, text_vector *words, struct view *view)
{
    const struct view_type *abilities = frame_abilities(frame_of(view));
    const struct column_set *set;
    for (size_t index = 0; abilities->has_column && (set = registry_column_set(index)); index++) {
        for (const struct column *column = set->columns; column < set->columns + set->count; column++) {
            const char *word = arena_format(arena, "%s%s", column->id, column->unit == UNIT_TEXT ? "~" : ">");
            bool wanted = abilities->has_column(view, bytes_of(column->id));
            for (size_t i = 0; wanted && i < words->count; i++) {
                wanted = strncmp(words->items[i], word, strlen(column->id)) != 0 ||
                         !strchr("=~>", words->items[i][strlen(column->id)]);
            }
            if (wanted) {
                VECTOR_PUSH(arena, words, word);
            }
        }
    }
}

void selection_add_field_words(struct arena *arena, text_vector *words)
{
    for (size_t i = 0; filter_field(i); i++) {
        const char *example = filter_field(i)->example;
        VECTOR_PUSH(arena, words, arena_copy(arena, (struct bytes){example, strcspn(example, ".=~<>") + 1}));
    }
}

void selection_add_class_words(struct arena *arena, text_vector *words)
{
    for (enum kernel_class each = 0; each < CLASS_COUNT; each++) {
        VECTOR_PUSH(arena, words, arena_format(arena, "class=%s", kernel_class_name(each)));
    }
}

void filter_action(struct view *view, const char *text)
{
    if (*text) {
        set_filter(view, text);
        return;
    }
    struct arena *arena = input_words_arena(view->viewer);
    text_vector words = {0};
    selection_add_field_words(arena, &words);
    add_column_words(arena, &words, view);
    selection_add_class_words(arena, &words);
    const char *filter = view->viewer->selection.filter;
    input_ask(view->viewer, "filter: ", *filter ? arena_format(arena, "%s ", filter) : "", words, take_typed_filter);
}

void view_replace_filter_term(struct view *view, const char *field, const char *term)
{
    const struct filter *filter = view_filter(view);
    struct buffer text = {.arena = view->viewer->scratch};
    for (size_t i = 0; i < filter_term_count(filter); i++) {
        const struct filter_term_view kept = filter_term(filter, i);
        if (kept.kind == TERM_NAME || !bytes_is(kept.field, field)) {
            buffer_append(&text, kept.text);
            buffer_append_char(&text, ' ');
        }
    }
    buffer_append_text(&text, term);
    set_filter(view, arena_copy(text.arena, bytes_trim(buffer_bytes(&text))));
}

void view_set_range(struct view *view, struct time_range range)
{
    struct selection selection = view->viewer->selection;
    selection.ranges[viewer_trace_side(view->viewer)] = range;
    change(view->viewer, selection, false);
}

static void set_range(struct view *view, const char *text)
{
    view_set_range(view, *text ? filter_parse_range(text) : RANGE_ALL);
}

void range_action(struct view *view, const char *text)
{
    if (*text) {
        set_range(view, text);
    } else {
        view_prompt(view, "range (10ms..25ms): ", "", set_range);
    }
}

void clear_action(struct view *view, const char *unused)
{
    (void)unused;
    search_clear(view->viewer);
    comparing_forget_picks(view->viewer);
    change(view->viewer, (struct selection){"", {RANGE_ALL, RANGE_ALL}}, false);
}

void undo_action(struct view *view, const char *unused)
{
    (void)unused;
    if (view->viewer->earlier_selections.count == 0) {
        view_message(view, "There is no change of the filter or the range to undo");
    } else {
        change(view->viewer, VECTOR_LAST(&view->viewer->earlier_selections), true);
    }
}

void narrow_to_step_action(struct view *view, const char *unused)
{
    (void)unused;
    const struct place place = frame_place(frame_of(view));
    const uint32_t step = place_step(place);
    if (step == NO_INDEX) {
        view_message(view, "The cursor is not in a step");
    } else {
        view_replace_filter_term(view, "step",
                                 arena_format(view->viewer->scratch, "step=%" PRId64, place.trace->steps[step].number));
    }
}

const struct filter *view_filter(const struct view *view)
{
    return view->viewer->scopes.filter;
}

const struct scope *view_scope_of_side(const struct view *view, uint32_t side)
{
    return view->viewer->scopes.sides[side];
}

const struct scope *view_scope(const struct view *view)
{
    return view_scope_of_side(view, ((const struct frame *)view)->side);
}
