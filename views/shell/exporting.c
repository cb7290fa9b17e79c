/* Writing what is on screen to a file. */
#include "views/shell/services.h"
#include "views/shell/state.h"
#include "wire/inputs.h"

#include <stdlib.h>
#include <unistd.h>

enum { EXPORTED_TEXT_WIDTH = 160 };

struct export_request {
    struct traces traces;
    const char *path;
    const struct scope *scope;   /* written when there is no report */
    const struct stacks *stacks; /* likewise */
    struct report report;
    const struct table *table; /* written alone, if set */
    struct output_options options;
};

static void write_export(struct arena *arena, void *context)
{
    const struct export_request *request = context;
    VECTOR(const char *) inputs = {0};
    for (uint32_t side = 0; side < request->traces.count; side++) {
        const struct trace *trace = request->traces.sides[side];
        VECTOR_PUSH(arena, &inputs, request->traces.paths[side]);
        for (uint32_t i = 0; i < trace->donor_count; i++) {
            VECTOR_PUSH(arena, &inputs, trace->donors[i]->path);
        }
    }
    struct output_file *file = output_file_open(arena, request->path, inputs.items, inputs.count);
    if (request->scope) {
        output_trace(output_file_stream(file), arena, request->scope);
    } else if (request->stacks) {
        output_folded(output_file_stream(file), arena, request->stacks);
    } else if (request->table) {
        struct report *report = report_create(arena, request->report.title);
        report_add_table(report, request->table);
        output_report(output_file_stream(file), arena, report, &request->options);
    } else {
        output_report(output_file_stream(file), arena, &request->report, &request->options);
    }
    output_file_commit(file);
}

static bool announce_export(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    view_message(view, "Wrote %s", ((const struct export_request *)context)->path);
    return false;
}

static void start_export(struct viewer *viewer, struct export_request request)
{
    static const struct view_job job = {"Writing", sizeof(struct export_request), write_export, announce_export};
    request.traces = viewer->traces;
    jobs_start(viewer, (struct running_job){.type = &job, .stopping = STOPPED_BY_BACK}, &request);
}

void view_export_report(struct view *view, const char *path, const struct report *report, const struct table *table,
                        struct output_options options)
{
    struct arena *arena = view->viewer->arena;
    options.format = output_format_of_path(path);
    options.sort = options.sort ? arena_copy(arena, bytes_of(options.sort)) : NULL;
    options.columns = options.columns ? arena_copy(arena, bytes_of(options.columns)) : NULL;
    options.has_limit = table != NULL || report->parts.count == 1;
    options.limit = SIZE_MAX;
    options.width = EXPORTED_TEXT_WIDTH;
    options.ascii = view->viewer->options->ascii;
    start_export(view->viewer,
                 (struct export_request){.path = path, .report = *report, .table = table, .options = options});
}

void view_export_stacks(struct view *view, const char *path, const struct stacks *stacks)
{
    start_export(view->viewer, (struct export_request){.path = path, .stacks = stacks});
}

static void export_if_agreed(struct view *view, const char *answer)
{
    struct viewer *viewer = view->viewer;
    if (strcmp(answer, "y") != 0) {
        view_message(view, "Nothing was written");
    } else if (frame_abilities(frame_of(view))->export) {
        view->type->export(view, viewer->export_path);
    } else {
        start_export(viewer, (struct export_request){.path = viewer->export_path,
                                                     .scope = viewer->scopes.sides[viewer_trace_side(viewer)]});
    }
}

static void export_to(struct view *view, const char *path)
{
    struct viewer *viewer = view->viewer;
    const char *home = getenv("HOME");
    const bool from_home = home && bytes_starts_with(bytes_of(path), "~/");
    viewer->export_path = arena_format(viewer->arena, "%s%s", from_home ? home : "", path + from_home);
    inputs_check_output(viewer->export_path);
    output_check_name(viewer->export_path, !frame_abilities(frame_of(view))->export);
    if (access(viewer->export_path, F_OK) == 0) {
        view_await_key(view, "That file exists. Replace it? (y/n) ", export_if_agreed);
    } else {
        export_if_agreed(view, *path ? "y" : "n");
    }
}

void export_action(struct view *view, const char *path)
{
    if (*path) {
        export_to(view, path);
    } else if (frame_abilities(frame_of(view))->export) {
        view_prompt(view, "write to (.csv .json .html .txt): ", "", export_to);
    } else {
        view_prompt(view, "write the filtered range to (.json): ", "", export_to);
    }
}
