#include "views/run_picker.h"

#include "formats/open.h"
#include "views/choice_view.h"
#include "views/shell/services.h"

#include <time.h>

static void open_chosen(struct view *view, const struct choices *choices, const struct choice *at_cursor)
{
    const struct run *runs = choices->context;
    const char *paths[2] = {runs[at_cursor->value].path};
    uint32_t count = 0;
    for (size_t i = 0; i < choices->items.count; i++) {
        if (choices->items.items[i].marked && count == 2) {
            job_fail(ERROR_USAGE, "Mark at most two traces");
        }
        if (choices->items.items[i].marked) {
            paths[count++] = runs[i].path;
        }
    }
    view_open_traces(view, paths, count ? count : 1);
}

static const char *describe_run(struct arena *arena, const struct run *run)
{
    const time_t seconds = (time_t)run->modified_seconds;
    struct tm parts;
    char date[32] = "";
    if (localtime_r(&seconds, &parts)) {
        strftime(date, sizeof date, "%Y-%m-%d %H:%M", &parts);
    }
    const char *files =
        run->file_count > 1 ? arena_format(arena, ", %s files", format_count(run->file_count).text) : "";
    return arena_format(arena, "%s  %8s  %s%s", date, format_size(run->size_bytes).text,
                        run->format ? run->format : "unreadable", files);
}

static struct report *list_runs(struct arena *arena, const void *context)
{
    const char *directory = *(const char *const *)context;
    const struct run_list runs = open_find_runs(arena, directory);
    struct choices *choices = ARENA_NEW(arena, struct choices);
    *choices = (struct choices){.title = "traces", .context = runs.items, .several = true, .answer = open_chosen};
    choices->detail_title = "Modified              Size  Format";
    choices->introduction = arena_format(arena, "Traces under %s, newest first",
                                         strcmp(directory, ".") == 0 ? "the current directory" : directory);
    for (uint32_t i = 0; i < runs.count; i++) {
        const char *name = runs.items[i].path;
        if (bytes_starts_with(bytes_of(name), directory) && name[strlen(directory)]) {
            name += strlen(directory) + strspn(name + strlen(directory), "/");
        }
        VECTOR_PUSH(arena, &choices->items, (struct choice){name, describe_run(arena, &runs.items[i]), i});
    }
    return choices_report(arena, choices);
}

static void count_runs(struct view *view)
{
    view_found_runs(view, report_main_table(report_state_of(view)->page->report)->row_count);
}

static void refresh(struct view *view)
{
    const char *directory = view_run_directory(view);
    report_state_of(view)->loaded = count_runs;
    report_view_open(view, NULL, list_runs, &directory, sizeof directory);
}

static const struct hint hints[] = {
    {"open", "open"}, {"toggle", "mark two to compare"}, {"search", "search"}, {"close", "quit"}, {0}};

const struct view_type run_picker_view = {
    .state_size = sizeof(struct report_state),
    .action_sets = choice_sets,
    .hints = hints,
    PAGE_VIEW_FUNCTIONS,
    .refresh = refresh,
    .open = choice_view_accept,
};
