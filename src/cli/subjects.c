#include "base/job.h"
#include "cli/settings.h"
#include "measure/memory_plans.h"
#include "query/pattern.h"

struct subject_names {
    const char **items;
    size_t count;
};

static struct subject_names pool_names(struct arena *arena, const struct trace *trace)
{
    const struct subject_names names = {ARENA_ARRAY(arena, const char *, trace->pool_count), trace->pool_count};
    for (size_t pool = 0; pool < names.count; pool++) {
        names.items[pool] = trace_text(trace, trace->pools[pool].facts.name);
    }
    return names;
}

static struct subject_names plan_names(struct arena *arena, const struct trace *trace)
{
    const struct module_plans plans = measure_memory_plans(trace);
    const struct subject_names names = {ARENA_ARRAY(arena, const char *, plans.count), plans.count};
    for (size_t plan = 0; plan < names.count; plan++) {
        names.items[plan] = trace_text(trace, trace->modules[plans.items[plan].module].name);
    }
    return names;
}

/* By number, else by its whole name, else the first whose name matches. */
static uint32_t find_subject(struct arena *arena, const struct arguments *arguments, struct subject_names names)
{
    const struct bytes wanted = bytes_of(arguments->values[OPTION_POOL]);
    int64_t number;
    const bool is_number = parse_i64(wanted, &number);
    const struct pattern *pattern = pattern_compile(arena, wanted);
    struct buffer advice = {.arena = arena};
    uint32_t found = NO_INDEX;
    for (uint32_t index = 0; index < names.count; index++) {
        if (is_number ? number == index : bytes_is(wanted, names.items[index])) {
            return index;
        }
        if (found == NO_INDEX && !is_number && pattern_find(pattern, bytes_of(names.items[index]), NULL)) {
            found = index;
        }
        buffer_format(&advice, "%s %u (%s)", index ? "," : "this view has", index, names.items[index]);
    }
    if (found == NO_INDEX) {
        settings_refuse(arguments, OPTION_POOL,
                        names.count ? buffer_text(&advice) : "the trace has none for this view");
    }
    return found;
}

static int64_t read_moment(const struct arguments *arguments, bool is_position)
{
    const struct bytes text = bytes_of(arguments->values[OPTION_AT]);
    int64_t moment;
    if (!(is_position ? parse_i64(text, &moment) : parse_duration(text, &moment)) || moment < 0) {
        settings_refuse(arguments, OPTION_AT,
                        is_position ? "there are no times here, so it takes a position, such as 120"
                                    : "it takes a time in ns, us, ms or s, such as 12ms");
    }
    return moment;
}

struct analysis_options settings_for_trace(struct arena *arena, const struct settings *settings,
                                           const struct trace *trace)
{
    static const char *const no_groupings[] = {NULL};
    const struct arguments *arguments = &settings->arguments;
    const struct analysis *analysis = settings->analysis;
    struct analysis_options chosen = settings->compare.analysis;
    if (arguments->values[OPTION_GROUP_BY]) {
        const char *const *groupings = analysis->groupings ? analysis->groupings(trace) : no_groupings;
        chosen.group_by =
            groupings[arguments_choose(arena, OPTION_GROUP_BY, arguments->values[OPTION_GROUP_BY], groupings)];
    }
    const bool is_static = analysis == &static_memory_analysis;
    if (arguments->values[OPTION_POOL]) {
        chosen.has_subject = true;
        chosen.subject =
            find_subject(arena, arguments, is_static ? plan_names(arena, trace) : pool_names(arena, trace));
    }
    if (arguments->values[OPTION_AT]) {
        const bool untimed =
            !is_static && chosen.subject < trace->pool_count && trace->pools[chosen.subject].facts.untimed;
        chosen.has_moment = true;
        chosen.moment = read_moment(arguments, is_static || untimed);
    }
    return chosen;
}
