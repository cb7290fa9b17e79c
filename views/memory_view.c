#include "views/memory_view.h"

#include "analysis/live_memory.h"
#include "analysis/memory/pools.h"
#include "measure/memory_plans.h"
#include "table/chart_scale.h"
#include "views/choice_view.h"
#include "views/shell/services.h"

/* The axis's focus moves at once, and the report follows when the keys have stopped. */
struct memory_state {
    struct report_state report;
    struct axis axis;
    struct pool_memo *memo; /* NULL until the cursor has moved */
    int64_t peak;
    int64_t reported; /* the moment that the report is of */
};

static struct memory_state *state_of(const struct view *view)
{
    return view->state;
}

static bool is_static(const struct view *view)
{
    return view_entry(view)->analysis == &static_memory_analysis;
}

static const struct chart *curve_of(const struct view *view)
{
    return state_of(view)->report.page->levels.chart;
}

static struct axis *axis_of(struct view *view)
{
    return curve_of(view) ? &state_of(view)->axis : NULL;
}

static void move_to(struct view *view, int64_t moment)
{
    axis_reveal(&state_of(view)->axis, (struct time_range){moment, moment});
}

/* The pool or plan on screen; NO_INDEX without any pool. */
static uint32_t subject_of(const struct view *view)
{
    const struct analysis_options *options = &report_state_of(view)->options;
    return is_static(view) ? options->subject : pool_choose(view_scope(view), options);
}

/* Only for a view with a curve, whose report has measured the plans already. */
static int64_t peak_moment(const struct view *view)
{
    const struct scope *scope = view_scope(view);
    return is_static(view) ? (int64_t)measure_memory_plans(scope->trace).items[subject_of(view)].plan->peak_position
                           : pool_peak_state(scope, &scope->trace->pools[subject_of(view)]).time;
}

static void attach_axis(struct view *view)
{
    struct memory_state *state = state_of(view);
    const struct chart *curve = curve_of(view);
    if (!curve) {
        return;
    }
    const struct time_range extent = levels_extent(curve);
    if (extent.start != state->axis.whole.start || extent.end != state->axis.whole.end) {
        state->axis = axis_create(extent);
    }
    state->axis.counts = curve->x_unit != UNIT_TIME_NS && curve->x_unit != UNIT_NS;
    state->peak = peak_moment(view);
    state->reported = state->report.options.has_moment ? state->report.options.moment : state->peak;
    state->report.page->axis = &state->axis;
    move_to(view, state->reported);
}

static void refresh(struct view *view)
{
    state_of(view)->report.loaded = attach_axis;
    state_of(view)->report.options.has_moment = false;
    if (state_of(view)->memo) {
        pool_memo_forget(state_of(view)->memo);
    }
    report_view_refresh(view);
}

static void load(struct view *view, struct analysis_options options)
{
    struct report_state *report = report_state_of(view);
    if (!state_of(view)->memo) {
        state_of(view)->memo = pool_memo_create(view->arena);
    }
    options.pool_memo = state_of(view)->memo;
    page_remember(report->page, &report->memory);
    report_view_load(view, options);
}

static void catch_up(struct view *view)
{
    const struct memory_state *state = state_of(view);
    if (curve_of(view) && state->axis.focus != state->reported) {
        struct analysis_options options = state->report.options;
        options.moment = state->axis.focus;
        options.has_moment = options.moment != state->peak;
        load(view, options);
    }
}

static void open_subject(struct view *view, uint32_t subject, struct time_range range)
{
    struct analysis_options options = report_state_of(view)->options;
    options.has_subject = true;
    options.subject = subject;
    options.has_moment = range.start == range.end;
    options.moment = range.start;
    load(view, options);
}

static struct place place(struct view *view)
{
    const struct axis *axis = axis_of(view);
    if (!axis || axis->counts) {
        return report_view_place(view);
    }
    return place_of_range(view_scope(view)->trace, (struct time_range){axis->focus, axis->focus});
}

static void go_to(struct view *view, struct place to)
{
    struct axis *axis = axis_of(view);
    if (to.pool != NO_INDEX) {
        open_subject(view, to.pool, to.range.start > 0 ? to.range : RANGE_ALL);
    } else if (axis && range_length(to.range)) {
        axis_fit(axis, to.range);
        move_to(view, levels_peak_in(curve_of(view), range_intersect(to.range, axis->whole)));
    } else if (axis) {
        move_to(view, to.range.start);
    }
}

static void seek_summit(struct view *view, enum direction direction)
{
    int64_t summit;
    const struct axis *axis = axis_of(view);
    if (axis && levels_find_summit(&report_state_of(view)->page->levels, axis, direction == BACKWARD, &summit)) {
        move_to(view, summit);
    } else {
        view_message(view, "There is no further peak on screen");
    }
}

/* To the highest point of the next cell, as that is what the cell shows. */
static void move_by_cell(struct view *view, enum direction direction)
{
    struct axis *axis = axis_of(view);
    if (!axis) {
        return;
    }
    const int64_t focus = axis->focus;
    const struct time_range here = axis_cell_range(axis, axis_cell_of(axis, focus));
    const int64_t beside = direction == FORWARD ? here.end : here.start - 1;
    if (beside >= axis->whole.start && beside < axis->whole.end) {
        move_to(view, beside);
        move_to(view, levels_peak_in(curve_of(view), axis_cell_range(axis, axis_cell_of(axis, beside))));
    }
}

static void move_by_change(struct view *view, enum direction direction)
{
    if (!curve_of(view) || curve_of(view)->series_count == 0) {
        return;
    }
    const struct chart_series *series = &curve_of(view)->series[0];
    const double focus = (double)state_of(view)->axis.focus;
    const size_t point =
        direction == FORWARD ? chart_first_from(series, focus + 1) : chart_first_from(series, focus) - 1;
    if (point < series->count) {
        move_to(view, round_to_i64(series->points[point].x));
    }
}

static void go_to_peak(struct view *view)
{
    if (curve_of(view)) {
        move_to(view, state_of(view)->peak);
    }
}

static void take_subject(struct view *view, const struct choices *choices, const struct choice *at_cursor)
{
    (void)choices;
    open_subject(view, at_cursor->value, RANGE_ALL);
}

struct subjects_request {
    const struct trace *trace;
    bool plans;
    uint32_t current;
};

static struct report *list_subjects(struct arena *arena, const void *context)
{
    const struct subjects_request *request = context;
    const struct trace *trace = request->trace;
    const struct module_plans plans = request->plans ? measure_memory_plans(trace) : (struct module_plans){0};
    struct choices *choices = ARENA_NEW(arena, struct choices);
    *choices = (struct choices){.title = request->plans ? "programs" : "pools", .answer = take_subject};
    for (uint32_t i = 0; i < (request->plans ? plans.count : trace->pool_count); i++) {
        const char *name = request->plans ? arena_format(arena, "%s, %s",
                                                         trace_text(trace, trace->modules[plans.items[i].module].name),
                                                         plans.items[i].plan->space_name)
                                          : trace_text(trace, trace->pools[i].facts.name);
        const int64_t peak = request->plans ? plans.items[i].plan->peak_bytes : trace->pools[i].peak_bytes;
        const struct choice choice = {name, arena_format(arena, "peak %s", format_size(peak).text), i,
                                      i == request->current};
        VECTOR_PUSH(arena, &choices->items, choice);
    }
    return choices_report(arena, choices);
}

static void choose_subject(struct view *view)
{
    const struct subjects_request request = {view_scope(view)->trace, is_static(view), subject_of(view)};
    report_view_open(view, &choice_view, list_subjects, &request, sizeof request);
}

static bool offers(struct view *view, const struct hint *hint)
{
    const bool always = strcmp(hint->actions, "next-view") == 0;
    return always || ((curve_of(view) || strcmp(hint->actions, "open") == 0) && report_view_offers(view, hint));
}

PLAIN_ACTION(earlier, move_by_cell(view, BACKWARD))
PLAIN_ACTION(later, move_by_cell(view, FORWARD))
PLAIN_ACTION(previous_change, move_by_change(view, BACKWARD))
PLAIN_ACTION(next_change, move_by_change(view, FORWARD))
PLAIN_ACTION(peak, go_to_peak(view))
PLAIN_ACTION(choose_pool, choose_subject(view))

static const struct action actions[] = {
    {"earlier", "Move the cursor back", earlier},
    {"later", "Move the cursor on", later},
    {"previous-change", "To the previous allocation or release", previous_change},
    {"next-change", "To the next allocation or release", next_change},
    {"peak", "To the peak", peak},
    {"choose-pool", "Choose another pool or program", choose_pool},
};

const struct action_set memory_actions = {"memory", "Memory", actions, COUNT_OF(actions)};

static const struct action_set *const sets[] = {&memory_actions, &axis_actions, &table_actions, NULL};

static const struct hint hints[] = {
    {"earlier later", "moment"},
    {"peak", "peak"},
    {"open", "open"},
    {"next-view", "view"},
    {"group-by", "group"},
    {"choose-pool", "other pool"},
    {"zoom-in zoom-out", "zoom"},
    {"show-in-timeline", "timeline"},
    {"search", "search"},
    {0},
};

const struct view_type memory_view = {
    .state_size = sizeof(struct memory_state),
    .action_sets = sets,
    .hints = hints,
    REPORT_VIEW_FUNCTIONS,
    .refresh = refresh,
    .place = place,
    .go_to = go_to,
    .seek_interest = seek_summit,
    .write_status = report_view_write_status,
    .offers = offers,
    .catch_up = catch_up,
    .axis = axis_of,
};
