#include "cli/settings.h"

#include "analysis/path/what_if.h"
#include "base/job.h"
#include "base/parallel.h"
#include "cli/gates.h"
#include "query/pattern.h"
#include "ui/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_STATED_THREADS = 1024, NARROWEST_REPORT = 20, WIDEST_REPORT = 100000, MOST_TOP_OPS = 10000 };

_Noreturn void settings_refuse(const struct arguments *arguments, enum option_id option, const char *advice)
{
    job_fail(ERROR_USAGE, "--%s '%s': %s", options[option].name, arguments->values[option], advice);
}

/* 0 when the option is not given. */
static int64_t whole_number(struct arena *arena, const struct arguments *arguments, enum option_id option,
                            int64_t lowest, int64_t highest)
{
    int64_t value = 0;
    const char *text = arguments->values[option];
    if (text && (!parse_i64(bytes_of(text), &value) || value < lowest || value > highest)) {
        settings_refuse(arguments, option,
                        arena_format(arena, "it takes a whole number from %s to %s", format_count(lowest).text,
                                     format_count(highest).text));
    }
    return value;
}

static size_t choice(struct arena *arena, const struct arguments *arguments, enum option_id option)
{
    const char *value = arguments->values[option];
    return value ? arguments_choose(arena, option, value, options[option].choices) : 0;
}

static bool parse_positive(struct bytes text, enum unit unit, double *value)
{
    return parse_quantity(text, unit, value) && isfinite(*value) && *value > 0;
}

/* A bare number would be bytes, which nobody means. */
static bool parse_size(struct bytes text, double *bytes)
{
    return text.size && !strchr("0123456789.", text.data[text.size - 1]) && parse_positive(text, UNIT_BYTES, bytes);
}

static const struct view_entry *find_view(struct arena *arena, const struct arguments *arguments, const char *name)
{
    if (arguments->command == &viewer_command) {
        const struct command *command = registry_command_named(name);
        const struct view_entry *entry = command ? registry_command_view(command, 0) : NULL;
        return entry ? entry : registry_find(name);
    }
    if (strchr(name, '.')) {
        return registry_find(name);
    }
    const char *const *names = option_choices(arena, OPTION_VIEW, arguments->command);
    return registry_command_view(arguments->command, arguments_choose(arena, OPTION_VIEW, name, names));
}

/* How many traces a view's report is of; 0 for a view that is no report. */
static size_t traces_of_report(const struct view_entry *entry, size_t given)
{
    if (entry->compare || entry->needs_two_traces) {
        return 2;
    }
    return entry->analysis == &memory_analysis ? given : entry->analysis != NULL;
}

/* For a view other than the command's own. One of two traces is printed as the command that has it would print it. */
static void choose_view(struct settings *settings, const struct view_entry *entry)
{
    const struct arguments *arguments = &settings->arguments;
    const size_t trace_count = traces_of_report(entry, min_size(arguments->path_count, 2));
    const bool compares = trace_count == 2;
    const bool of_two_peaks = compares && !entry->compare;
    if (arguments->command == &viewer_command && trace_count != arguments->path_count) {
        return; /* a command line for the viewer still prints its summary into a pipe */
    }
    if (trace_count == 0) {
        settings_refuse(arguments, OPTION_VIEW, "that view is no report; only the viewer shows it, on a terminal");
    }
    if (arguments->path_count != trace_count) {
        settings_refuse(arguments, OPTION_VIEW,
                        compares ? "that view compares two traces, A and B" : "that view is a report of one trace");
    }
    if (of_two_peaks && (arguments->values[OPTION_FAIL_ABOVE] || arguments->values[OPTION_FAIL_ABOVE_MEMORY])) {
        settings_refuse(arguments, OPTION_VIEW, "that view cannot judge a gate");
    }
    settings->analysis = of_two_peaks ? &memory_analysis : entry->analysis;
    if (of_two_peaks) {
        settings->command = registry_command_named("memory");
    } else if (entry->command.compare) {
        settings->command = &entry->command;
    } else if (entry->compare) {
        settings->command = registry_command_named("compare analyze");
        settings->compare_view = entry->compare;
    }
}

static void choose_command(struct arena *arena, struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    settings->command = arguments->command;
    if (arguments->command == &viewer_command) {
        settings->interactive = isatty(STDOUT_FILENO);
        for (enum option_id id = 0; id < OPTION_COUNT; id++) {
            settings->interactive &= !(arguments->values[id] && options[id].makes_report);
        }
        if (!settings->interactive && !arguments->path_count) {
            job_fail(ERROR_USAGE, "no trace given; usage: kernav TRACE [TRACE_B], or see kernav --help");
        }
        settings->command = registry_command_named(arguments->path_count == 2 ? "compare analyze" : "summary");
    }
    const bool has_moment = arguments->values[OPTION_POOL] || arguments->values[OPTION_AT];
    if (has_moment && arguments->path_count == 2) {
        job_fail(ERROR_USAGE, "--pool and --at take one trace; two are compared at their peaks");
    }
    const char *view = settings->interactive ? NULL : arguments->values[OPTION_VIEW];
    const struct view_entry *own = registry_command_view(settings->command, 0);
    const struct view_entry *entry = view         ? find_view(arena, arguments, view)
                                     : has_moment ? registry_find("memory.live")
                                                  : own;
    settings->analysis = own ? own->analysis : NULL;
    if (entry != own) {
        choose_view(settings, entry);
    }
}

static void read_selection(struct arena *arena, struct settings *settings)
{
    const char *const *values = settings->arguments.values;
    const char *shared = values[OPTION_FILTER] ? values[OPTION_FILTER] : "";
    settings->output.filter = filter_parse(arena, shared, registry_knows_column);
    for (size_t side = 0; side < 2; side++) {
        const char *own = values[OPTION_FILTER_A + side];
        settings->filters[side] =
            own ? filter_parse(arena, arena_format(arena, "%s %s", shared, own), registry_knows_column)
                : settings->output.filter;
        const char *range = values[OPTION_RANGE_A + side] ? values[OPTION_RANGE_A + side] : values[OPTION_RANGE];
        settings->range_texts[side] = range;
        settings->ranges[side] = range ? filter_parse_range(range) : RANGE_ALL;
    }
}

static bool marks_step(const void *pattern, const char *name)
{
    return pattern_find(pattern, bytes_of(name), NULL);
}

static struct path_list donors_of_side(struct arena *arena, const struct arguments *arguments, size_t side)
{
    const enum option_id sources[] = {OPTION_WITH, side ? OPTION_WITH_B : OPTION_WITH_A};
    VECTOR(const char *) paths = {0};
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        for (size_t i = 0; i < arguments->every_value[sources[source]].count; i++) {
            const char *path = arguments->every_value[sources[source]].items[i];
            if (!*path || strcmp(path, "-") == 0) {
                job_fail(ERROR_USAGE, "--%s takes the path of a file or directory", options[sources[source]].name);
            }
            VECTOR_PUSH(arena, &paths, path);
        }
    }
    return (struct path_list){paths.items, paths.count};
}

static void read_loading(struct arena *arena, struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    const char *const *values = arguments->values;
    if (arguments->values[OPTION_THREADS]) {
        parallel_set_threads((uint32_t)whole_number(arena, arguments, OPTION_THREADS, 1, MOST_STATED_THREADS));
    }
    settings->open.without_lanes = !settings->interactive;
    settings->open.ranks = values[OPTION_RANKS];
    for (size_t side = 0; side < COUNT_OF(settings->donors); side++) {
        settings->donors[side] = donors_of_side(arena, arguments, side);
    }
    if (values[OPTION_STEP]) {
        settings->open.marks_step = marks_step;
        settings->open.step_context = pattern_compile(arena, bytes_of(values[OPTION_STEP]));
    }
    if (values[OPTION_LOAD_RANGE]) {
        struct time_range *range = ARENA_NEW(arena, struct time_range);
        *range = filter_parse_range(values[OPTION_LOAD_RANGE]);
        settings->open.load_range = range;
    }
    double bytes = 0;
    if (values[OPTION_MAX_MEMORY] &&
        !(parse_positive(bytes_of(values[OPTION_MAX_MEMORY]), UNIT_BYTES, &bytes) && bytes >= 1)) {
        settings_refuse(arguments, OPTION_MAX_MEMORY, "it takes a size, such as 512MiB or 4GiB");
    }
    settings->memory_limit_bytes = values[OPTION_MAX_MEMORY] ? round_to_i64(bytes) : budget_default_limit();
}

static void read_analysis(struct arena *arena, const struct arguments *arguments, struct analysis_options *analysis)
{
    const char *const *values = arguments->values;
    analysis->top_count = (uint32_t)whole_number(arena, arguments, OPTION_TOP, 1, MOST_TOP_OPS);
    analysis->collective = values[OPTION_COLLECTIVE];
    analysis->module = values[OPTION_MODULE];
    double value;
    if (values[OPTION_PEAK_TFLOPS]) {
        if (!parse_double(bytes_of(values[OPTION_PEAK_TFLOPS]), &value) || !(value > 0 && isfinite(value * 1000))) {
            settings_refuse(arguments, OPTION_PEAK_TFLOPS, "it takes a number above 0, such as 989");
        }
        analysis->peaks.gflops = value * 1000;
    }
    if (values[OPTION_PEAK_BANDWIDTH]) {
        struct bytes rate = bytes_of(values[OPTION_PEAK_BANDWIDTH]);
        rate.size -= bytes_ends_with(rate, "/s") ? strlen("/s") : 0;
        if (!parse_size(rate, &value)) {
            settings_refuse(arguments, OPTION_PEAK_BANDWIDTH, "it takes a rate with its unit, such as 3.35TB/s");
        }
        analysis->peaks.gib_per_second = value / (1 << 30);
    }
}

static void read_changes(struct arena *arena, struct settings *settings)
{
    static const enum option_id sources[] = {[WHAT_IF_SCALE] = OPTION_SCALE, [WHAT_IF_NO_WAIT] = OPTION_NO_WAIT};
    VECTOR(struct what_if_change) changes = {0};
    for (enum what_if_kind kind = 0; kind < COUNT_OF(sources); kind++) {
        for (size_t i = 0; i < settings->arguments.every_value[sources[kind]].count; i++) {
            const char *text = settings->arguments.every_value[sources[kind]].items[i];
            VECTOR_PUSH(arena, &changes, what_if_parse(arena, kind, text, registry_knows_column));
        }
    }
    if (changes.count == 0) {
        job_fail(ERROR_USAGE, "say what is to change, such as --scale 0.5:class=gemm or --no-wait aten::item");
    }
    settings->analysis = &what_if_analysis;
    settings->compare.analysis.changes = changes.items;
    settings->compare.analysis.change_count = changes.count;
}

static void read_comparison(struct arena *arena, struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    struct compare_options *compare = &settings->compare;
    settings->method = (enum compare_method)choice(arena, arguments, OPTION_METHOD);
    compare->metric = (enum compare_metric)choice(arena, arguments, OPTION_METRIC);

    const char *cost = arguments->values[OPTION_COST];
    const char *comma = cost ? strchr(cost, ',') : NULL;
    if (cost &&
        !(comma &&
          parse_positive((struct bytes){cost, (size_t)(comma - cost)}, UNIT_DOLLARS, &compare->cost_per_hour[0]) &&
          parse_positive(bytes_of(comma + 1), UNIT_DOLLARS, &compare->cost_per_hour[1]))) {
        settings_refuse(arguments, OPTION_COST, "it takes the dollars an hour of A and of B, such as 1.38,2.50");
    }
    const char *threshold = arguments->values[OPTION_THRESHOLD];
    if (threshold &&
        (!parse_duration(bytes_of(threshold), &compare->fusion_threshold_ns) || compare->fusion_threshold_ns < 0)) {
        settings_refuse(arguments, OPTION_THRESHOLD, "it takes a time in ns, us, ms or s, such as 50us");
    }
    gates_read(arena, settings);
}

/* 0 when it is not known. */
static int32_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? (int32_t)max_i64(size.ws_col, NARROWEST_REPORT)
                                                                       : 0;
}

static void read_export(struct arena *arena, struct settings *settings, bool to_terminal)
{
    const struct arguments *arguments = &settings->arguments;
    const char *format = arguments->values[OPTION_FORMAT];
    const char *path = arguments->values[OPTION_OUTPUT];
    settings->export_format =
        format ? (enum export_format)arguments_choose(arena, OPTION_FORMAT, format, export_format_names)
               : export_format_of_path(path ? path : "");
    if (settings->export_format == EXPORT_FOLDED) {
        settings->analysis = &flame_analysis;
    } else if (arguments->values[OPTION_GROUP_BY]) {
        settings_refuse(arguments, OPTION_GROUP_BY, "it nests folded stacks, so add --format folded");
    } else if (!path && to_terminal) {
        job_fail(ERROR_USAGE, "export needs a place to write to: kernav export TRACE -o FILE");
    }
}

static void read_output(struct arena *arena, struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    const char *const *values = arguments->values;
    struct output_options *output = &settings->output;
    const char *path = values[OPTION_OUTPUT];
    if (path && !*path) {
        settings_refuse(arguments, OPTION_OUTPUT, "it takes a file's name, or - for stdout");
    }
    settings->output_path = path && strcmp(path, "-") != 0 ? path : NULL;
    if (settings->output_path) {
        output_check_name(path, arguments->command == &export_command);
    }
    const bool to_terminal = !settings->output_path && isatty(STDOUT_FILENO);
    if (arguments->command == &export_command) {
        read_export(arena, settings, to_terminal);
    } else if (settings->analysis == &flame_analysis && path && export_format_of_path(path) == EXPORT_FOLDED) {
        settings_refuse(arguments, OPTION_OUTPUT, "folded stacks are written by kernav export");
    } else {
        output->format = values[OPTION_FORMAT] || !path ? (enum output_format)choice(arena, arguments, OPTION_FORMAT)
                                                        : output_format_of_path(path);
    }
    output->sort = values[OPTION_SORT];
    output->columns = values[OPTION_COLUMNS];
    output->table = values[OPTION_TABLE];
    output->has_limit = values[OPTION_LIMIT] != NULL;
    int64_t limit = INT64_MAX;
    if (output->has_limit && strcmp(values[OPTION_LIMIT], "all") != 0 &&
        (!parse_i64(bytes_of(values[OPTION_LIMIT]), &limit) || limit < 0)) {
        settings_refuse(arguments, OPTION_LIMIT, "it takes a number of rows, or 'all'");
    }
    output->limit = limit == INT64_MAX ? SIZE_MAX : (size_t)limit;
    output->width = (int32_t)whole_number(arena, arguments, OPTION_WIDTH, NARROWEST_REPORT, WIDEST_REPORT);
    output->width = !output->width && to_terminal ? terminal_width() : output->width;
    output->ascii = values[OPTION_ASCII] || (to_terminal && !terminal_asks_for_utf8());
}

struct settings *settings_create(struct arena *arena, const struct arguments *arguments)
{
    struct settings *settings = ARENA_NEW(arena, struct settings);
    settings->arguments = *arguments;
    choose_command(arena, settings);
    read_selection(arena, settings);
    read_loading(arena, settings);
    read_analysis(arena, arguments, &settings->compare.analysis);
    if (settings->command == &what_if_command) {
        read_changes(arena, settings);
    }
    read_comparison(arena, settings);
    read_output(arena, settings);
    return settings;
}
