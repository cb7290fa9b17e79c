/* Opening the traces, and opening them again. */
#include "base/parallel.h"
#include "measure/modules.h"
#include "views/shell/services.h"
#include "views/shell/state.h"

#include <sys/stat.h>

struct load_request {
    const struct viewer_options *options;
    struct selection selection;
    struct traces traces;
    struct scopes scopes;
};

static void load_side(void *context, size_t side)
{
    struct load_request *request = context;
    struct open_options open = request->options->open;
    open.donors = request->options->donors[side];
    request->traces.sides[side] = open_trace(request->traces.arena, request->traces.paths[side], &open);
}

static void load(struct arena *arena, void *context)
{
    struct load_request *request = context;
    request->traces.arena = arena;
    parallel_run(request->traces.count, load_side, request);
    request->scopes = scopes_create(arena_create(arena), &request->traces, request->selection);
}

static const struct view_entry *opening_entry(const struct viewer *viewer)
{
    const struct trace *trace = viewer->traces.sides[0];
    if (viewer->options->view) {
        const struct view_entry *entry = registry_find(viewer->options->view);
        const bool names_pane = strcasecmp(viewer->options->view, pane_title(entry->pane)) == 0;
        return names_pane || (entry->needs_two_traces && viewer->traces.count < 2)
                   ? pane_first_entry(entry->pane, trace)
                   : entry;
    }
    const bool has_work = trace->total_count || (trace->basis != BASIS_NONE && trace->basis != BASIS_SLICES);
    const bool only_memory = !has_work && (trace->pool_count || trace->module_count);
    if (only_memory && trace_is_only_hlo(trace)) {
        return registry_find(viewer->traces.count == 2 ? "compare.hlo" : "hlo.instructions");
    }
    if (viewer->traces.count == 2) {
        return registry_find(only_memory ? "memory.both" : "compare");
    }
    return pane_first_entry(only_memory ? PANE_MEMORY : PANE_OVERVIEW, trace);
}

static bool adopt(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    struct viewer *viewer = view->viewer;
    const struct load_request *request = context;
    const bool again = viewer->traces.count > 0;
    const char *address = again ? address_write(viewer, viewer->scratch) : viewer->options->cursor;
    if (again) {
        frames_renew(viewer);
        comparing_outdate(viewer);
        arena_move(viewer->traces.arena, viewer->scratch);
        view_message(view, "Reloaded");
    }
    viewer->traces = request->traces;
    viewer->scopes = request->scopes;
    viewer->picks[0] = viewer->picks[1] = (struct pick){0};
    frames_go(viewer, again ? viewer->at.entry : opening_entry(viewer));
    if (address) {
        address_follow(viewer, address);
    }
    return true;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A directory may have been refused for holding several runs, which the picker will find. */
static void fail_to_start(struct viewer *viewer, const struct error *error)
{
    const struct viewer_options *options = viewer->options;
    viewer->quitting = error->code == ERROR_CANCELLED || options->path_count != 1 || !is_directory(options->paths[0]);
    if (error->code != ERROR_CANCELLED) {
        *(viewer->quitting ? &viewer->fatal : &viewer->start->failure) = *error;
    }
}

void loading_start(struct viewer *viewer, const char *const *paths, uint32_t count)
{
    static const struct view_job job = {"Loading", sizeof(struct load_request), load, adopt};
    struct load_request request = {.options = viewer->options, .selection = viewer->selection, .traces.count = count};
    for (uint32_t side = 0; side < count; side++) {
        request.traces.paths[side] = arena_copy(viewer->arena, bytes_of(paths[side]));
    }
    if (viewer->traces.count == 0) {
        memcpy(viewer->traces.paths, request.traces.paths, sizeof viewer->traces.paths);
    }
    const bool first = viewer->traces.count == 0 && viewer->start->status == FRAME_STALE;
    jobs_start(viewer,
               (struct running_job){.type = &job, .stopping = STOPPED_BY_BACK, .failed = first ? fail_to_start : NULL},
               &request);
}

void reload_action(struct view *view, const char *unused)
{
    (void)unused;
    const struct traces *traces = &view->viewer->traces;
    for (uint32_t side = 0; side < traces->count; side++) {
        if (strcmp(traces->paths[side], "-") == 0) {
            job_fail(ERROR_USAGE, "A trace from standard input cannot be read again");
        }
    }
    loading_start(view->viewer, traces->paths, traces->count);
}

const char *view_run_directory(const struct view *view)
{
    return view->viewer->options->path_count ? view->viewer->options->paths[0] : ".";
}

void view_found_runs(struct view *view, size_t count)
{
    struct viewer *viewer = view->viewer;
    if (viewer->options->path_count && count < 2) {
        viewer->fatal = viewer->start->failure;
        viewer->quitting = true;
    } else if (count == 0) {
        viewer->fatal = (struct error){ERROR_USAGE, "no traces under the current directory; name one, or see --help"};
        viewer->quitting = true;
    }
}

void view_open_traces(struct view *view, const char *const *paths, uint32_t count)
{
    loading_start(view->viewer, paths, count);
}
