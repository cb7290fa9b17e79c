#include "cli/runs.h"

#include "base/job.h"
#include "compare/run_table.h"

struct series {
    struct arena *arena;
    const struct settings *settings;
    struct warning_list *warnings;
    const struct scope *base;
    struct run_table *table;
    size_t run;              /* the one at hand, which the next two belong to */
    struct arena *run_arena; /* holds its trace */
    struct gate *gates;
};

static const struct scope *load(struct arena *arena, const struct series *series, size_t run)
{
    const struct settings *settings = series->settings;
    struct open_options open = settings->open;
    open.donors = settings->donors[0];
    const struct trace *trace = open_trace(arena, settings->arguments.paths[run], &open);
    warnings_add_trace(series->warnings, trace);
    const struct scope *scope = scope_create(arena, trace, settings->filters[0], settings->ranges[0]);
    warnings_add_scope(series->warnings, scope);
    return scope;
}

static void compare_run(void *context)
{
    const struct series *series = context;
    const struct settings *settings = series->settings;
    const struct scope *scope = load(series->run_arena, series, series->run);
    const struct comparison *comparison = compare_scopes(series->run_arena, series->base, scope, settings->method);
    for (size_t i = 0; i < settings->gate_rules.count; i++) {
        series->gates[i] = gate_judge(series->arena, comparison, &settings->gate_rules.items[i]);
    }
    run_table_set(series->table, series->run, comparison);
}

static void give_up_run(const struct series *series, const struct error *error)
{
    if (error->code == ERROR_CANCELLED) {
        job_fail_again(error);
    }
    const struct settings *settings = series->settings;
    warnings_add_unreadable(series->warnings, error->message);
    run_table_set_unreadable(series->table, series->run, error->message);
    for (size_t i = 0; i < settings->gate_rules.count; i++) {
        series->gates[i] = gate_unjudged(&settings->gate_rules.items[i], "the run is unreadable");
    }
}

struct report *runs_report(struct arena *arena, const struct settings *settings, struct warning_list *warnings,
                           gate_list *gates)
{
    const struct arguments *arguments = &settings->arguments;
    struct series series = {arena, settings, warnings,
                            .gates = ARENA_ARRAY(arena, struct gate, settings->gate_rules.count)};
    series.base = load(arena, &series, 0);
    series.table = run_table_create(arena, series.base, arguments->paths, arguments->path_count);
    for (series.run = 1; series.run < arguments->path_count; series.run++) {
        series.run_arena = arena_create(arena);
        struct error error;
        const bool compared = job_run(NULL, compare_run, &series, &error);
        arena_destroy(series.run_arena);
        if (!compared) {
            give_up_run(&series, &error);
        }
        for (size_t i = 0; i < settings->gate_rules.count; i++) {
            series.gates[i].run = run_table_name(series.table, series.run);
            VECTOR_PUSH(arena, gates, series.gates[i]);
        }
    }
    return run_table_report(series.table, &(struct compare_options){.gates = gates->items, .gate_count = gates->count});
}
