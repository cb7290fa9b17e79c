/* The actions that every view has. */
#include "views/help_view.h"
#include "views/shell/services.h"
#include "views/shell/state.h"
#include "views/timeline/timeline.h"

static const struct view_type *abilities(struct view *view)
{
    return frame_abilities(frame_of(view));
}

static void go_to_pane(struct viewer *viewer, enum pane pane)
{
    const struct view_entry *last = viewer->last_entries[pane];
    frames_go(viewer, last ? last : pane_first_entry(pane, viewer->traces.sides[viewer_trace_side(viewer)]));
}

static void show_view(struct view *view, const char *name)
{
    struct viewer *viewer = view->viewer;
    const struct view_entry *entry = registry_find(name);
    if (entry->needs_two_traces && viewer->traces.count < 2) {
        job_fail(ERROR_USAGE, "That view needs two traces");
    }
    if (strcasecmp(name, pane_title(entry->pane)) == 0) {
        go_to_pane(viewer, entry->pane);
    } else {
        frames_go(viewer, entry);
    }
}

PLAIN_ACTION(next_pane, go_to_pane(view->viewer, (view->viewer->at.entry->pane + 1) % PANE_COUNT))
PLAIN_ACTION(previous_pane, go_to_pane(view->viewer, (view->viewer->at.entry->pane + PANE_COUNT - 1) % PANE_COUNT))

static void cycle_views(struct viewer *viewer, size_t step)
{
    const struct trace *trace = viewer->traces.sides[viewer_trace_side(viewer)];
    const struct view_entry *entry = viewer->at.entry;
    do {
        entry = &registry[((size_t)(entry - registry) + step) % registry_count];
    } while (entry->pane != viewer->at.entry->pane || !entry_is_offered(entry, trace, viewer->traces.count));
    frame_close_drill_downs(frames_root(viewer));
    frames_go(viewer, entry);
}

PLAIN_ACTION(next_view, cycle_views(view->viewer, 1))
PLAIN_ACTION(previous_view, cycle_views(view->viewer, registry_count - 1))

static void switch_side(struct view *view, const char *unused)
{
    (void)unused;
    struct viewer *viewer = view->viewer;
    if (viewer->traces.count < 2 && !viewer_has_picks(viewer)) {
        view_message(view, "Only one trace is open; start with two to switch between them");
    } else {
        viewer->at.side = !viewer->at.side;
        if (viewer->at.entry->compare) {
            view_message(view, "The timeline of a row is now that of %c", "AB"[viewer->at.side]);
        }
    }
}

static void open_action(struct view *view, const char *unused)
{
    (void)unused;
    if (frame_of(view)->status == FRAME_FAILED) {
        frame_of(view)->status = view_parent(view) ? FRAME_READY : FRAME_STALE;
    } else if (abilities(view)->open) {
        view->type->open(view);
    }
}

static void back(struct view *view, const char *unused)
{
    (void)unused;
    struct viewer *viewer = view->viewer;
    if (abilities(view)->back && view->type->back(view)) {
        return;
    }
    if (view_parent(view)) {
        view_close(view);
    } else if (viewer->came_from.entry) {
        viewer->at.side = viewer->came_from.side;
        frames_go(viewer, viewer->came_from.entry);
    } else {
        search_clear(viewer);
    }
}

PLAIN_ACTION(quit, view->viewer->quitting = true)

static void close_action(struct view *view, const char *unused)
{
    if (view_parent(view)) {
        view_close(view);
    } else {
        quit(view, unused);
    }
}

PLAIN_ACTION(show_in_timeline, view_show_in_timeline(view, frame_place(frame_of(view))))

static bool is_timeline(struct view *view)
{
    return abilities(view) == &timeline_view || abilities(view) == &compare_timelines_view;
}

static void follow_wait(struct view *view)
{
    const struct place place = frame_place(frame_of(view));
    if (is_timeline(view)) {
        timeline_follow_wait(view);
    } else if (place.trace && place.slice != NO_INDEX) {
        frames_do_in_timeline(view, place_of_slice(place.trace, place.slice), timeline_follow_wait);
    } else {
        view_message(view, "The cursor is on no event");
    }
}

static void highlight_path(struct view *view)
{
    if (is_timeline(view)) {
        timeline_toggle_path(view);
    } else {
        frames_do_in_timeline(view, place_none(), timeline_show_path);
    }
}

PLAIN_ACTION(do_follow_wait, follow_wait(view))
PLAIN_ACTION(do_retrace_wait,
             is_timeline(view) ? timeline_retrace_wait(view) : view_message(view, "Waits are retraced in the timeline"))
PLAIN_ACTION(do_highlight_path, highlight_path(view))

static void go_to_time(struct view *view, const char *text)
{
    struct viewer *viewer = view->viewer;
    int64_t time;
    if (!parse_duration(bytes_of(text), &time)) {
        job_fail(ERROR_USAGE, "goto takes a time with its unit, such as 62.28ms");
    }
    const struct trace *trace = viewer->traces.sides[viewer_trace_side(viewer)];
    if (time < trace->span.start || time > trace->span.end) {
        job_fail(ERROR_USAGE, "The trace runs from 0 to %s", format_duration(trace->span.end).text);
    }
    const struct place place = place_of_range(trace, (struct time_range){time, time});
    const struct axis *axis = abilities(view)->axis ? view->type->axis(view) : NULL;
    if (axis && !axis->counts && view->type->go_to) {
        view->type->go_to(view, place);
    } else {
        view_show_in_timeline(view, place);
    }
}

static void goto_action(struct view *view, const char *text)
{
    if (*text) {
        go_to_time(view, text);
    } else {
        view_prompt(view, "go to time: ", "", go_to_time);
    }
}

static void seek_interest(struct view *view, enum direction direction)
{
    if (abilities(view)->seek_interest) {
        view->type->seek_interest(view, direction);
    }
}

PLAIN_ACTION(next_interest, seek_interest(view, FORWARD))
PLAIN_ACTION(previous_interest, seek_interest(view, BACKWARD))
PLAIN_ACTION(search_next, search_again(view, FORWARD))
PLAIN_ACTION(search_previous, search_again(view, BACKWARD))
PLAIN_ACTION(compare_as_a, comparing_pick(view, 0))
PLAIN_ACTION(compare_as_b, comparing_pick(view, 1))

static void help(struct view *view, const char *unused)
{
    (void)unused;
    const struct active_sets active = input_active_sets(frame_of(view));
    help_toggle(view, active.sets);
}

static void redraw(struct view *view, const char *unused)
{
    (void)view;
    (void)unused;
    terminal_distrust_screen();
}

static void run_command(struct view *view, const char *text)
{
    struct bytes line = bytes_of(text);
    const struct bytes name = take_word(&line);
    const struct active_sets active = input_active_sets(frame_of(view));
    const struct action *action = action_find(active.sets, bytes_is(name, "q") ? BYTES("quit") : name);
    if (action && line.size && !action->argument) {
        job_fail(ERROR_USAGE, "%s takes no argument", action->name);
    } else if (action) {
        input_run(view->viewer, action, line.data);
    } else if (name.size) {
        action_fail_unknown(active.sets, name, "");
    }
}

static void command(struct view *view, const char *initial)
{
    struct arena *arena = input_words_arena(view->viewer);
    const struct active_sets active = input_active_sets(frame_of(view));
    text_vector words = {0};
    for (const struct action_set *const *set = active.sets; *set; set++) {
        for (size_t i = 0; i < (*set)->count; i++) {
            VECTOR_PUSH(arena, &words, (*set)->actions[i].name);
        }
    }
    for (size_t entry = 0; entry < registry_count; entry++) {
        if (strchr(registry[entry].id, '.')) {
            VECTOR_PUSH(arena, &words, registry[entry].id);
        }
    }
    input_ask(view->viewer, ":", *initial ? arena_format(arena, "%s ", initial) : "", words, run_command);
}

static const struct action actions[] = {
    {"view", "Go to a pane, or to a view by its name", show_view, "NAME", .interrupts = true},
    {"next-pane", "Next pane", next_pane, .interrupts = true},
    {"previous-pane", "Previous pane", previous_pane, .interrupts = true},
    {"next-view", "Next view of this pane", next_view, .interrupts = true},
    {"previous-view", "Previous view of this pane", previous_view, .interrupts = true},
    {"switch-side", "Switch between A and B", switch_side, .interrupts = true},
    {"open", "Drill down", open_action, .needs_no_trace = true},
    {"back", "Go back; stop what is running", back, .needs_no_trace = true},
    {"show-in-timeline", "Show this in the timeline", show_in_timeline},
    {"follow-wait", "Go to what this waited for", do_follow_wait},
    {"retrace-wait", "Go back to what waited for this", do_retrace_wait},
    {"highlight-path", "Show or hide the critical path", do_highlight_path},
    {"what-if", "Estimate a step after a change to this", what_if_action, "[CHANGES]", .prompts = true},
    {"goto", "Go to a time, such as 62.28ms", goto_action, "[TIME]", .prompts = true},
    {"next-interest", "Next idle gap, peak or difference", next_interest},
    {"previous-interest", "Previous idle gap, peak or difference", previous_interest},
    {"search", "Search as you type", search_action, "[PATTERN]", .prompts = true, .needs_no_trace = true},
    {"search-next", "Next match", search_next, .needs_no_trace = true},
    {"search-previous", "Previous match", search_previous, .needs_no_trace = true},
    {"filter", "Filter every pane", filter_action, "[TERMS]", .interrupts = true, .prompts = true},
    {"range", "Narrow every pane to a time range", range_action, "[FROM..TO]", .prompts = true},
    {"narrow-to-step", "Narrow every pane to this step", narrow_to_step_action},
    {"clear", "Clear the filter, the range, and A and B", clear_action, .interrupts = true},
    {"undo", "Undo a change of the filter or the range", undo_action, .interrupts = true},
    {"compare-as-a", "Send this step or rank to Compare as A", compare_as_a},
    {"compare-as-b", "Send this step or rank to Compare as B", compare_as_b},
    {"copy", "Copy the full name", copy_action, .needs_no_trace = true},
    {"export", "Write the table or the trace to a file", export_action, "[FILE]", .prompts = true},
    {"print-command", "Copy the command that reopens this place", print_command_action},
    {"reload", "Read the traces again and keep the place", reload_action},
    {"sql", "Ask a question in SQL", sql_action, "[QUERY]", .prompts = true},
    {"command", "Run any action by name", command, "[TEXT]", .interrupts = true, .prompts = true,
     .needs_no_trace = true},
    {"help", "Show or close this help", help, .interrupts = true, .needs_no_trace = true},
    {"redraw", "Draw the screen again", redraw, .needs_no_trace = true},
    {"close", "Close this drill-down, or quit", close_action, .needs_no_trace = true},
    {"quit", "Quit", quit, .needs_no_trace = true},
};

const struct action_set global_actions = {"global", "Everywhere", actions, COUNT_OF(actions)};
