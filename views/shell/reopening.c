/* The command line that reopens what is on screen. */
#include "base/text.h"
#include "views/shell/services.h"
#include "views/shell/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* In single quotes where it needs them; bytes that are unsafe to show are spelled out, in $'…'. */
static void append_quoted(struct buffer *command, const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    struct buffer safe = {.arena = command->arena};
    text_append_safe(&safe, bytes_of(word));
    const bool spelled = !bytes_is(buffer_bytes(&safe), word);
    const bool quoted = !*word || word[strspn(word, plain)];
    buffer_append_text(command, spelled ? " $'" : quoted ? " '" : " ");
    for (const char *byte = word; *byte; byte++) {
        if (spelled && !strchr(plain, *byte)) {
            buffer_format(command, "\\%03o", (uint8_t)*byte);
        } else if (*byte == '\'') {
            buffer_append_text(command, "'\\''");
        } else {
            buffer_append_char(command, *byte);
        }
    }
    buffer_append_text(command, quoted ? "'" : "");
}

static void append_option(struct buffer *command, const char *option, const char *value)
{
    if (*value) {
        append_quoted(command, option);
        append_quoted(command, value);
    }
}

static const char *range_text(struct arena *arena, struct time_range range)
{
    if (range_is_all(range)) {
        return "";
    }
    return arena_format(arena, "%s..%s",
                        range.start > RANGE_ALL.start ? arena_format(arena, "%" PRId64 "ns", range.start) : "",
                        range.end < RANGE_ALL.end ? arena_format(arena, "%" PRId64 "ns", range.end) : "");
}

static void append_path(struct buffer *command, const char *path)
{
    char *directory = path[0] == '/' || strcmp(path, "-") == 0 ? NULL : getcwd(NULL, 0);
    if (directory) {
        arena_defer(command->arena, free, directory);
        path = arena_format(command->arena, "%s/%s", directory, path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
    }
    append_quoted(command, path);
}

void print_command_action(struct view *view, const char *unused)
{
    (void)unused;
    struct viewer *viewer = view->viewer;
    struct arena *arena = viewer->scratch;
    struct buffer command = {.arena = arena};
    buffer_append_text(&command, "kernav");
    for (uint32_t side = 0; side < viewer->traces.count; side++) {
        append_path(&command, viewer->traces.paths[side]);
    }
    for (uint32_t side = 0; side < viewer->traces.count; side++) {
        for (size_t i = 0; i < viewer->options->donors[side].count; i++) {
            append_quoted(&command, viewer->traces.count == 1 ? "--with" : side ? "--with-b" : "--with-a");
            append_path(&command, viewer->options->donors[side].items[i]);
        }
    }
    for (const char *const *argument = viewer->options->kept_arguments; argument && *argument; argument++) {
        append_quoted(&command, *argument);
    }
    append_option(&command, "--view", viewer->at.entry->id);
    append_option(&command, "--filter", viewer->selection.filter);
    for (uint32_t side = 0; side < viewer->traces.count; side++) {
        const char *option = viewer->traces.count == 1 ? "--range" : side ? "--range-b" : "--range-a";
        append_option(&command, option, range_text(arena, viewer->selection.ranges[side]));
    }
    const enum compare_metric metric = viewer->compare_options.metric;
    append_option(&command, "--method", viewer->method ? compare_method_names[viewer->method] : "");
    append_option(&command, "--metric", metric ? compare_metric_names[metric] : "");
    const double *costs = viewer->compare_options.cost_per_hour;
    append_option(&command, "--cost", costs[0] > 0 ? arena_format(arena, "%.15g,%.15g", costs[0], costs[1]) : "");
    append_option(&command, "--cursor", address_write(viewer, arena));
    viewer->parting_words = arena_copy(viewer->arena, buffer_bytes(&command));
    view_message(view, "Copied, and printed when you quit:\n%s", viewer->parting_words);
    copy_to_clipboard(viewer, buffer_bytes(&command));
}
