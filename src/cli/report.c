#include "analysis/ops/flame.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/path.h"
#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/query.h"
#include "cli/runs.h"
#include "views/sql_tables.h"
#include "wire/inputs.h"
#include "wire/source.h"

#include <sys/stat.h>

struct inputs {
    struct arena *arena;
    const struct settings *settings;
    const struct trace *traces[2];
    const struct scope *scopes[2];
    struct warning_list warnings;
    gate_list gates;
};

static bool is_same_path(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
                                 first.st_ino == second.st_ino);
}

static void load_one(void *context, size_t side)
{
    struct inputs *inputs = context;
    struct open_options open = inputs->settings->open;
    open.donors = inputs->settings->donors[side];
    inputs->traces[side] = open_trace(inputs->arena, inputs->settings->arguments.paths[side], &open);
}

static void load_inputs(struct inputs *inputs)
{
    const struct settings *settings = inputs->settings;
    const struct arguments *arguments = &settings->arguments;
    const bool share_donors = !arguments->values[OPTION_WITH_A] && !arguments->values[OPTION_WITH_B];
    const uint32_t distinct =
        arguments->path_count == 2 && !(share_donors && is_same_path(arguments->paths[0], arguments->paths[1])) ? 2 : 1;
    parallel_run(distinct, load_one, inputs);
    inputs->traces[1] = inputs->traces[distinct - 1];

    for (size_t side = 0; side < arguments->path_count; side++) {
        if (side < distinct) {
            warnings_add_trace(&inputs->warnings, inputs->traces[side]);
        }
        inputs->scopes[side] =
            scope_create(inputs->arena, inputs->traces[side], settings->filters[side], settings->ranges[side]);
        warnings_add_scope(&inputs->warnings, inputs->scopes[side]);
    }
}

static struct report *make_report(struct inputs *inputs)
{
    struct arena *arena = inputs->arena;
    const struct settings *settings = inputs->settings;
    const struct command *command = settings->command;
    if (command_takes_many_runs(command)) {
        return runs_report(arena, settings, &inputs->warnings, &inputs->gates);
    }
    if (command == &sql_command) {
        return sql_run(arena, &(struct sql_request){settings->arguments.query,
                                                    sql_reports(arena),
                                                    {inputs->scopes[0], inputs->scopes[1]},
                                                    settings->method,
                                                    settings->compare});
    }
    if (command->compare) {
        const enum output_format format = settings->output.format;
        const struct comparison *comparison =
            compare_scopes(arena, inputs->scopes[0], inputs->scopes[1], settings->method);
        for (size_t i = 0; i < settings->gate_rules.count; i++) {
            const struct gate gate = gate_judge(arena, comparison, &settings->gate_rules.items[i]);
            VECTOR_PUSH(arena, &inputs->gates, gate);
        }
        struct compare_options chosen = settings->compare;
        chosen.gates = inputs->gates.items;
        chosen.gate_count = inputs->gates.count;
        chosen.only_for_people = format == OUTPUT_TEXT || format == OUTPUT_HTML;
        if (settings->compare_view) {
            return settings->compare_view(arena, comparison, &chosen);
        }
        const bool for_people = command->compare_for_people && chosen.only_for_people;
        return (for_people ? command->compare_for_people : command->compare)(arena, comparison, &chosen);
    }
    const struct analysis_options chosen = settings_for_trace(arena, settings, inputs->traces[0]);
    if (inputs->scopes[1]) {
        return compare_memory_report(arena, inputs->scopes[0], inputs->scopes[1], &chosen);
    }
    return settings->analysis->run(arena, inputs->scopes[0], &chosen);
}

static const struct stacks *make_stacks(const struct inputs *inputs)
{
    const struct analysis_options chosen = settings_for_trace(inputs->arena, inputs->settings, inputs->traces[0]);
    const struct stacks *stacks =
        stacks_of(inputs->arena, inputs->scopes[0], flame_rule(inputs->traces[0], chosen.group_by));
    if (stacks->frames[0].total_ns == 0) {
        message_print("warning: there are no stacks. %s", flame_empty_reason(stacks));
    }
    return stacks;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(path, "-") == 0 ? "stdin" : slash && slash[1] ? slash + 1 : path;
}

/* The files and what was selected in them, so that a report that is handed on explains itself. */
static const char *describe_subject(struct arena *arena, const struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    struct buffer subject = {.arena = arena};
    if (command_takes_many_runs(settings->command)) {
        buffer_format(&subject, "%zu against %s", arguments->path_count - 1, file_name(arguments->paths[0]));
    } else if (arguments->path_count == 1 || strcmp(arguments->paths[0], arguments->paths[1]) == 0) {
        buffer_append_text(&subject, file_name(arguments->paths[0]));
    } else {
        const bool alike = strcmp(file_name(arguments->paths[0]), file_name(arguments->paths[1])) == 0;
        buffer_format(&subject, "A %s · B %s", alike ? arguments->paths[0] : file_name(arguments->paths[0]),
                      alike ? arguments->paths[1] : file_name(arguments->paths[1]));
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (arguments->values[id] && (id <= OPTION_RANGE_B || id == OPTION_RANKS || id == OPTION_LOAD_RANGE)) {
            buffer_format(&subject, " · %s %s", options[id].name, arguments->values[id]);
        }
    }
    return buffer_text(&subject);
}

static struct output_file *open_output(struct arena *arena, const struct settings *settings)
{
    VECTOR(const char *) inputs = {0};
    for (size_t side = 0; side < settings->arguments.path_count; side++) {
        VECTOR_PUSH(arena, &inputs, settings->arguments.paths[side]);
        for (size_t i = 0; side < COUNT_OF(settings->donors) && i < settings->donors[side].count; i++) {
            VECTOR_PUSH(arena, &inputs, settings->donors[side].items[i]);
        }
    }
    return output_file_open(arena, settings->output_path, inputs.items, inputs.count);
}

/* So that a bad path is told before a long load. Opening a pipe twice would end its reader. */
static void try_output(struct arena *arena, const struct settings *settings)
{
    inputs_plan_output(settings->output_path);
    const char *keymap = settings->arguments.values[OPTION_KEYS];
    if (settings->output_path && keymap && path_is_file(keymap)) {
        source_open(arena, keymap); /* a report has no use for it, but it was named as an input */
    }
    struct stat status;
    if (settings->output_path && (stat(settings->output_path, &status) != 0 || !S_ISFIFO(status.st_mode))) {
        struct arena *trial = arena_create(arena);
        open_output(trial, settings);
        arena_destroy(trial);
    }
}

struct delivery {
    struct inputs *inputs;
    const struct report *report; /* NULL for an export */
    const struct stacks *stacks; /* of an export as folded stacks; else NULL */
    struct output_options options;
    FILE *stream;
};

static void write_stream(void *context)
{
    const struct delivery *delivery = context;
    if (delivery->report) {
        output_report(delivery->stream, delivery->inputs->arena, delivery->report, &delivery->options);
    } else if (delivery->stacks) {
        output_folded(delivery->stream, delivery->inputs->arena, delivery->stacks);
    } else {
        output_trace(delivery->stream, delivery->inputs->arena, delivery->inputs->scopes[0]);
    }
}

static void deliver(struct delivery *delivery)
{
    const struct settings *settings = delivery->inputs->settings;
    struct output_file *file = NULL;
    if (settings->output_path) {
        interrupt_defer();
        file = open_output(delivery->inputs->arena, settings);
    }
    delivery->stream = file ? output_file_stream(file) : stdout;
    struct error error;
    if (!job_run(NULL, write_stream, delivery, &error)) {
        if (error.code == ERROR_SYSTEM) {
            job_fail(error.code, "%s: %s", file ? settings->output_path : "stdout", error.message);
        }
        job_fail_again(&error);
    }
    if (file) {
        output_file_commit(file);
    }
}

enum exit_status run_report(struct arena *arena, const struct settings *settings)
{
    try_output(arena, settings);
    struct inputs inputs = {.arena = arena, .settings = settings, .warnings.arena = arena};
    if (!command_takes_many_runs(settings->command)) {
        load_inputs(&inputs);
    }

    struct delivery delivery = {.inputs = &inputs, .options = settings->output};
    delivery.options.subject = describe_subject(arena, settings);
    struct report *report = settings->arguments.command == &export_command ? NULL : make_report(&inputs);
    const struct table *filtered = NULL;
    if (report) {
        filtered = report_find_table(report, settings->output.table ? settings->output.table : "rows");
    }
    if (settings->command == &sql_command) {
        query_prepare_output(report, &delivery.options);
    }
    warnings_add_ignored_terms(&inputs.warnings, delivery.options.filter, filtered);
    if (report) {
        warnings_add_report(&inputs.warnings, inputs.traces[0], report);
        warnings_attach(&inputs.warnings, report, settings->output_path || settings->output.format == OUTPUT_HTML);
    }
    delivery.report = report;
    delivery.stacks = settings->export_format == EXPORT_FOLDED ? make_stacks(&inputs) : NULL;
    deliver(&delivery);
    return gates_conclude(arena, inputs.gates);
}
