/* What the Compare pane compares, and how. */
#include "views/shell/services.h"
#include "views/shell/state.h"

struct compare_request {
    struct scopes scopes;
    struct pick picks[2];
    enum compare_method method;
    struct compared compared;
};

bool viewer_has_picks(const struct viewer *viewer)
{
    return viewer->picks[0].kind && viewer->picks[1].kind;
}

bool pick_is_valid(const struct viewer *viewer, struct pick pick)
{
    if (pick.side >= viewer->traces.count) {
        return false;
    }
    const struct trace *trace = viewer->traces.sides[pick.side];
    return pick.index < (pick.kind == PICK_STEP ? trace->step_count : trace->rank_count);
}

static void compare(struct arena *arena, void *context)
{
    struct compare_request *request = context;
    struct compared *compared = &request->compared;
    compared->arena = arena;
    for (uint32_t side = 0; side < 2; side++) {
        const struct pick pick = request->picks[side];
        const struct scope *whole = request->scopes.sides[pick.kind ? pick.side : side];
        compared->scopes[side] = pick.kind == PICK_STEP   ? scope_of_step(arena, whole, pick.index)
                                 : pick.kind == PICK_RANK ? scope_of_rank(arena, whole, pick.index)
                                                          : whole;
    }
    compared->comparison = compare_scopes(arena, compared->scopes[0], compared->scopes[1], request->method);
}

static bool adopt(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    view->viewer->compared = ((const struct compare_request *)context)->compared;
    frame_of(view)->status = FRAME_STALE;
    return true;
}

void comparing_start(struct viewer *viewer)
{
    static const struct view_job job = {"Aligning", sizeof(struct compare_request), compare, adopt};
    struct compare_request request = {.scopes = viewer->scopes, .method = viewer->method};
    if (viewer_has_picks(viewer)) {
        memcpy(request.picks, viewer->picks, sizeof request.picks);
    } else if (viewer->traces.count < 2) {
        struct frame *frame = frames_current(viewer);
        frame->status = FRAME_FAILED;
        frame->failure = (struct error){
            ERROR_NONE, "There is nothing to compare yet.\n\nFor two traces, start with both: kernav A B\n"
                        "For two steps or ranks of this one, go to the steps or the ranks of the Overview, and press "
                        "A on one and B on the other."};
        return;
    }
    jobs_start(viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_LEAVING}, &request);
}

void comparing_outdate(struct viewer *viewer)
{
    frames_outdate(viewer, true);
    arena_destroy(viewer->compared.arena);
    viewer->compared = (struct compared){0};
}

static void change_subjects(struct viewer *viewer)
{
    comparing_outdate(viewer);
    frames_close(viewer, true);
}

void comparing_pick(struct view *view, uint32_t side)
{
    struct viewer *viewer = view->viewer;
    const struct place place = frame_place(frame_of(view));
    const bool ranks = view_entry(view) && view_entry(view)->analysis == &ranks_analysis;
    const struct pick pick = {ranks ? PICK_RANK : PICK_STEP, place.trace == viewer->traces.sides[1],
                              ranks ? place.rank : place_step(place)};
    if (!place.trace || pick.index == NO_INDEX) {
        job_fail(ERROR_USAGE, "The cursor is not on a step or a rank");
    }
    change_subjects(viewer);
    viewer->picks[side] = pick;
    if (viewer->picks[!side].kind != pick.kind) {
        viewer->picks[!side] = (struct pick){0};
        view_message(view, "This %s is %c; now choose %c", ranks ? "rank" : "step", "AB"[side], "AB"[!side]);
        return;
    }
    const struct whereabouts from = viewer->at;
    const struct view_entry *last = viewer->last_entries[PANE_COMPARE];
    frames_go(viewer, last ? last : registry_find("compare.differences"));
    viewer->came_from = from;
}

void comparing_forget_picks(struct viewer *viewer)
{
    if (viewer->picks[0].kind || viewer->picks[1].kind) {
        change_subjects(viewer);
        viewer->picks[0] = viewer->picks[1] = (struct pick){0};
    }
}

/* The place of `name` among `names`, which end in NULL; without a name, the one after `current`. */
static size_t choose(const char *const *names, const char *name, size_t current, const char *refusal)
{
    if (!*name) {
        return names[current + 1] ? current + 1 : 0;
    }
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(name, names[i]) == 0) {
            return i;
        }
    }
    job_fail(ERROR_USAGE, "%s", refusal);
}

static void next_method(struct view *view, const char *name)
{
    struct viewer *viewer = view->viewer;
    viewer->method = (enum compare_method)choose(compare_method_names, name, viewer->method,
                                                 "The methods are hybrid, name and sequence");
    comparing_outdate(viewer);
}

static void next_metric(struct view *view, const char *name)
{
    struct compare_options *options = &view->viewer->compare_options;
    options->metric = (enum compare_metric)choose(compare_metric_names, name, options->metric,
                                                  "The metrics are time, throughput and efficiency");
    frames_outdate(view->viewer, true);
}

#define SWAP_SIDES(type, pair)        \
    do {                              \
        type const first = (pair)[0]; \
        (pair)[0] = (pair)[1];        \
        (pair)[1] = first;            \
    } while (0)

static void swap_sides(struct view *view, const char *unused)
{
    (void)unused;
    struct viewer *viewer = view->viewer;
    change_subjects(viewer);
    if (viewer_has_picks(viewer)) {
        SWAP_SIDES(struct pick, viewer->picks);
        return;
    }
    frames_close(viewer, false);
    viewer->picks[0] = viewer->picks[1] = (struct pick){0};
    SWAP_SIDES(const char *, viewer->traces.paths);
    SWAP_SIDES(const struct trace *, viewer->traces.sides);
    SWAP_SIDES(const struct scope *, viewer->scopes.sides);
    SWAP_SIDES(double, viewer->compare_options.cost_per_hour);
    SWAP_SIDES(struct time_range, viewer->selection.ranges);
    for (size_t i = 0; i < viewer->earlier_selections.count; i++) {
        SWAP_SIDES(struct time_range, viewer->earlier_selections.items[i].ranges);
    }
}

static const struct action actions[] = {
    {"method", "Align by hybrid, name or sequence", next_method, "[METHOD]"},
    {"metric", "Compare time, throughput or efficiency", next_metric, "[METRIC]"},
    {"swap", "Swap A and B", swap_sides},
};

const struct action_set compare_actions = {"compare", "Comparing", actions, COUNT_OF(actions)};

const struct scope *view_compared_scope(const struct view *view, uint32_t side)
{
    return view->viewer->compared.scopes[side];
}

const struct comparison *view_comparison(const struct view *view)
{
    return view->viewer->compared.comparison;
}

const struct compare_options *view_options(const struct view *view)
{
    return &view->viewer->compare_options;
}

enum compare_method view_method(const struct view *view)
{
    return view->viewer->method;
}
