#include "cli/options.h"

#include "output/output.h"

/* clang-format off */
const struct option options[OPTION_COUNT] = {
    [OPTION_FILTER] = {.name = "filter", .value = "EXPR",
        .help = "Keep what matches all terms: gemm, class=conv, dur>100us, step=3, !copy"},
    [OPTION_RANGE] = {.name = "range", .value = "FROM..TO",
        .help = "Keep this stretch of time, such as 10ms..25ms"},
    [OPTION_FILTER_A] = {.name = "filter-a", .value = "EXPR", .group = OPTIONS_PAIR, .makes_report = true,
        .help = "More filter terms, for A only"},
    [OPTION_FILTER_B] = {.name = "filter-b", .value = "EXPR", .group = OPTIONS_PAIR, .makes_report = true,
        .help = "More filter terms, for B only"},
    [OPTION_RANGE_A] = {.name = "range-a", .value = "FROM..TO", .group = OPTIONS_PAIR,
        .help = "The range of A, in place of --range"},
    [OPTION_RANGE_B] = {.name = "range-b", .value = "FROM..TO", .group = OPTIONS_PAIR,
        .help = "The range of B, in place of --range"},
    [OPTION_VIEW] = {.name = "view", .value = "NAME", .group = OPTIONS_VIEW,
        .help = "The view to show; any full name works too, such as ops.roofline"},
    [OPTION_CURSOR] = {.name = "cursor", .value = "PLACE", .group = OPTIONS_VIEWER,
        .help = "Where the cursor starts, as the viewer prints it"},
    [OPTION_KEYS] = {.name = "keys", .value = "KEYMAP", .group = OPTIONS_VIEWER, .takes_path = true,
        .help = "The key bindings: default, emacs or a file"},
    [OPTION_GROUP_BY] = {.name = "group-by", .value = "NAME", .group = OPTIONS_GROUPING,
        .help = "How to group the rows; a wrong name lists those that the trace has"},
    [OPTION_TOP] = {.name = "top", .value = "N", .group = OPTIONS_OP_CHARTS, .reopens = true,
        .help = "Ops in the chart of the top ops"},
    [OPTION_COLLECTIVE] = {.name = "collective", .value = "CATEGORY", .group = OPTIONS_OP_CHARTS, .reopens = true,
        .help = "The collective to chart by replica group"},
    [OPTION_MODULE] = {.name = "module", .value = "NAME", .group = OPTIONS_MODULE, .reopens = true,
        .help = "The HLO module to open, by name or id; by default the largest"},
    [OPTION_POOL] = {.name = "pool", .value = "NAME", .group = OPTIONS_MOMENT,
        .help = "The pool or plan to open, by name or by number from 0"},
    [OPTION_AT] = {.name = "at", .value = "MOMENT", .group = OPTIONS_MOMENT,
        .help = "List what is live at this time or position, not at the peak"},
    [OPTION_SCALE] = {.name = "scale", .value = "FACTOR:FILTER", .group = OPTIONS_CHANGES,
        .help = "Multiply the time of the matching device work, else host events; may be repeated"},
    [OPTION_NO_WAIT] = {.name = "no-wait", .value = "FILTER", .group = OPTIONS_CHANGES,
        .help = "Let the matching host calls return at once; may be repeated"},
    [OPTION_METHOD] = {.name = "method", .value = "METHOD", .group = OPTIONS_METHOD, .choices = compare_method_names,
        .help = "How to pair kernels"},
    [OPTION_METRIC] = {.name = "metric", .value = "METRIC", .group = OPTIONS_METRIC, .choices = compare_metric_names,
        .help = "What to compare"},
    [OPTION_COST] = {.name = "cost", .value = "A,B", .group = OPTIONS_METRIC,
        .help = "Dollars an hour of each side, for the cost of a step"},
    [OPTION_FAIL_ABOVE] = {.name = "fail-above", .value = "PERCENT[:FILTER]", .group = OPTIONS_GATE,
        .help = "Exit with 1 when B, or what FILTER picks of it, is slower than A by more than this, "
                "and with 2 when that cannot be judged; may be repeated"},
    [OPTION_FAIL_ABOVE_MEMORY] = {.name = "fail-above-memory", .value = "PERCENT", .group = OPTIONS_GATE,
        .help = "The same for the peak of memory"},
    [OPTION_THRESHOLD] = {.name = "threshold", .value = "DURATION", .group = OPTIONS_THRESHOLD, .reopens = true,
        .help = "Hide fusions whose unfused kernels took less time than this"},
    [OPTION_PEAK_TFLOPS] = {.name = "peak-tflops", .value = "N", .group = OPTIONS_PEAKS, .reopens = true,
        .help = "Override the device's peak TFLOP/s, for every precision"},
    [OPTION_PEAK_BANDWIDTH] = {.name = "peak-bandwidth", .value = "RATE", .group = OPTIONS_PEAKS, .reopens = true,
        .help = "Override the device's peak memory bandwidth, such as 3.35TB/s"},
    [OPTION_FORMAT] = {.name = "format", .value = "FORMAT", .group = OPTIONS_FORMAT, .choices = output_format_names,
        .makes_report = true, .help = "The format, where the extension of -o does not tell it"},
    [OPTION_OUTPUT] = {.name = "output", .letter = 'o', .value = "FILE", .takes_path = true,
        .makes_report = true, .help = "Write to this file, which is never left half written; .gz or .zst compresses it"},
    [OPTION_SORT] = {.name = "sort", .value = "[-]COLUMN", .group = OPTIONS_REPORT, .makes_report = true,
        .help = "Sort the rows; - puts the highest first"},
    [OPTION_COLUMNS] = {.name = "columns", .value = "A,B", .group = OPTIONS_REPORT, .makes_report = true,
        .help = "Show these columns, in this order"},
    [OPTION_LIMIT] = {.name = "limit", .value = "N", .group = OPTIONS_REPORT, .makes_report = true,
        .help = "Show at most N rows, or 'all'"},
    [OPTION_TABLE] = {.name = "table", .value = "KEY", .group = OPTIONS_REPORT, .makes_report = true,
        .help = "The table that CSV, --sort, --columns and --limit apply to, by its JSON key"},
    [OPTION_WIDTH] = {.name = "width", .value = "N", .group = OPTIONS_REPORT, .makes_report = true,
        .help = "The width of a text report; by default the terminal's, else 80"},
    [OPTION_ASCII] = {.name = "ascii", .group = OPTIONS_REPORT,
        .help = "Draw with ASCII characters only"},
    [OPTION_WITH] = {.name = "with", .value = "TRACE", .takes_path = true,
        .help = "Take ops, counters or HLO from another recording of the program, such as its graph capture; may be repeated"},
    [OPTION_WITH_A] = {.name = "with-a", .value = "TRACE", .group = OPTIONS_PAIR, .takes_path = true,
        .help = "The same for A alone"},
    [OPTION_WITH_B] = {.name = "with-b", .value = "TRACE", .group = OPTIONS_PAIR, .takes_path = true,
        .help = "The same for B alone"},
    [OPTION_STEP] = {.name = "step", .value = "REGEX", .reopens = true,
        .help = "The annotations that mark steps, if kernav does not find them itself"},
    [OPTION_RANKS] = {.name = "ranks", .value = "LIST", .reopens = true,
        .help = "Load only these ranks of a job, such as 0,2-3"},
    [OPTION_LOAD_RANGE] = {.name = "load-range", .value = "FROM..TO", .reopens = true,
        .help = "Load only this time range, to save memory; reads the file twice"},
    [OPTION_THREADS] = {.name = "threads", .value = "N",
        .help = "The most threads to use; by default the usable cores, up to 16"},
    [OPTION_MAX_MEMORY] = {.name = "max-memory", .value = "SIZE", .reopens = true,
        .help = "Stop at this much memory, such as 4GiB; by default half of what is free"},
    [OPTION_HELP] = {.name = "help", .letter = 'h',
        .help = "Show this help"},
    [OPTION_VERSION] = {.name = "version", .letter = 'V',
        .help = "Show the version"},
};
/* clang-format on */

const char *const *option_choices(struct arena *arena, enum option_id option, const struct command *command)
{
    if (option == OPTION_FORMAT && command == &export_command) {
        return export_format_names;
    }
    if (option != OPTION_VIEW) {
        return options[option].choices;
    }
    const bool is_viewer = command == &viewer_command;
    const char **names = ARENA_ARRAY(arena, const char *, registry_count + 1);
    for (size_t view = 0; is_viewer && view < registry_count; view++) {
        names[view] = registry[view].id;
    }
    for (size_t view = 0; !is_viewer && registry_command_view(command, view); view++) {
        names[view] = strchr(registry_command_view(command, view)->id, '.') + 1;
    }
    return names;
}

const char *option_describe(struct arena *arena, enum option_id option, const struct command *command)
{
    const char *const *choices = option_choices(arena, option, command);
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, options[option].help);
    for (size_t index = 0; choices && choices[index]; index++) {
        buffer_format(&text, "%s%s", index ? ", " : ": ", choices[index]);
    }
    return buffer_text(&text);
}
