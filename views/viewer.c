/* Starting the viewer, its event loop, and ending it. */
#include "views/viewer.h"

#include "ui/signals.h"
#include "views/run_picker.h"
#include "views/shell/state.h"

#include <signal.h>
#include <stdio.h>

enum {
    PROGRESS_INTERVAL_MS = 100,
    STOPPING_PATIENCE_MS = 1500,
    MOST_FAILURES_IN_A_ROW = 4,
    LONGEST_WITHOUT_FRAME_MS = 250,
};

struct launch {
    struct arena *arena;
    const struct viewer_options *options;
    struct viewer *viewer;
};

static void renew_scratch(struct viewer *viewer)
{
    arena_destroy(viewer->scratch);
    viewer->scratch = NULL;
    viewer->scratch = arena_create(viewer->arena);
}

/* Mistakes in the options are found before the terminal is touched. */
static void start(void *context)
{
    struct launch *launch = context;
    const struct viewer_options *options = launch->options;
    struct arena *arena = arena_create(launch->arena);
    struct viewer *viewer = ARENA_NEW(arena, struct viewer);
    viewer->arena = viewer->prompt.arena = viewer->search.origin.arena = arena;
    launch->viewer = viewer;
    renew_scratch(viewer);
    viewer->options = options;
    viewer->method = options->method;
    viewer->compare_options = options->compare;
    viewer->selection.filter = options->filter ? options->filter : "";
    filter_parse(viewer->scratch, viewer->selection.filter, registry_knows_column);
    for (uint32_t side = 0; side < 2; side++) {
        viewer->selection.ranges[side] = options->ranges[side] ? filter_parse_range(options->ranges[side]) : RANGE_ALL;
    }
    viewer->at.entry = options->view ? registry_find(options->view) : registry;
    viewer->keymap = (struct keymap){.arena = arena, .sets = all_action_sets};
    keymap_load(&viewer->keymap, options->keymap);
    viewer->start = frame_create(viewer, &run_picker_view, NULL, 0);
    viewer->background = background_create(arena);
    viewer->terminal = terminal_open(arena, options->ascii);
    if (options->path_count) {
        loading_start(viewer, options->paths, (uint32_t)options->path_count);
    }
}

/* Does one thing that needs no waiting. False when there is none. */
static bool advance(struct viewer *viewer)
{
    if (jobs_running(viewer)) {
        input_consider_interrupting(viewer);
        return jobs_collect(viewer);
    }
    if (frames_settle(viewer)) {
        return true;
    }
    if (terminal_key_count(viewer->terminal)) {
        input_take_key(viewer);
        return true;
    }
    if (!viewer->catching_up) {
        return false;
    }
    viewer->catching_up = false;
    struct frame *frame = frames_current(viewer);
    if (viewer->search.pending) {
        search_catch_up(viewer);
    } else if (!viewer->asking && frame_abilities(frame)->catch_up) {
        frame->view.type->catch_up(&frame->view);
    }
    return true;
}

static void show(struct viewer *viewer)
{
    screen_draw(viewer);
    terminal_show_frame(viewer->terminal);
    viewer->shown_ms = monotonic_ms();
}

/* A frame is shown only once every key that has arrived has been dealt with, so held keys queue none. */
static void step(void *context)
{
    struct viewer *viewer = context;
    const int wake = viewer->background->wake[0];
    renew_scratch(viewer);
    if (advance(viewer)) {
        return;
    }
    if (jobs_running(viewer)) {
        const int32_t unseen = jobs_time_until_seen(viewer);
        if (unseen == 0) {
            show(viewer);
        }
        terminal_wait(viewer->terminal, wake, unseen ? unseen : PROGRESS_INTERVAL_MS);
        return;
    }
    terminal_wait(viewer->terminal, wake, 0);
    const bool idle = terminal_key_count(viewer->terminal) == 0 && !terminal_ending_signal(viewer->terminal);
    if (idle || monotonic_ms() - viewer->shown_ms > LONGEST_WITHOUT_FRAME_MS) {
        show(viewer);
    }
    if (idle) {
        terminal_report_idle(viewer->terminal);
        terminal_wait(viewer->terminal, wake, -1);
    }
}

/* A view that cannot be refreshed or drawn shows why in its place. A search that explodes is dropped. */
static void recover(struct viewer *viewer, const struct error *error)
{
    struct frame *frame = viewer->busy;
    if (frame && frame->status == FRAME_READY && viewer->search.pattern && error->code == ERROR_USAGE) {
        viewer->search.pattern = NULL;
        frame = NULL;
    }
    if (frame) {
        frame->status = FRAME_FAILED;
        frame->failure = *error;
    } else {
        viewer_show_error(viewer, error);
    }
    viewer->busy = NULL;
}

static void run_loop(struct viewer *viewer)
{
    struct job job = {0};
    uint32_t failures = 0;
    while (!viewer->quitting && !terminal_ending_signal(viewer->terminal)) {
        struct error error;
        const size_t keys = terminal_key_count(viewer->terminal);
        if (job_run(&job, step, viewer, &error)) {
            failures = 0;
            continue;
        }
        failures = terminal_key_count(viewer->terminal) < keys ? 1 : failures + 1;
        recover(viewer, &error);
        if (failures == MOST_FAILURES_IN_A_ROW) {
            viewer->fatal = error;
            viewer->quitting = true;
        }
    }
}

static void end(struct viewer *viewer)
{
    int ending_signal = 0;
    if (viewer->terminal) {
        ending_signal = terminal_ending_signal(viewer->terminal);
        terminal_restore(viewer->terminal);
        background_cancel(viewer->background);
        /* A job can be stuck in a read from a pipe or a lost file system. */
        if (!background_finish(viewer->background, STOPPING_PATIENCE_MS)) {
            signals_obey(ending_signal ? ending_signal : SIGINT);
        }
    }
    if (ending_signal) {
        signals_obey(ending_signal);
    }
    if (viewer->parting_words) {
        puts(viewer->parting_words);
    }
}

bool viewer_run(struct arena *arena, const struct viewer_options *options, struct error *error)
{
    struct launch launch = {arena, options};
    struct job job = {0};
    bool succeeded = job_run(&job, start, &launch, error);
    if (succeeded) {
        run_loop(launch.viewer);
        *error = launch.viewer->fatal;
        succeeded = error->code == ERROR_NONE;
    }
    if (launch.viewer) {
        end(launch.viewer);
        arena_destroy(launch.viewer->arena);
    }
    return succeeded;
}
