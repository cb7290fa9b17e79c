#include "cli/gates.h"

#include "base/job.h"
#include "cli/messages.h"

static _Noreturn void refuse(enum option_id option, const char *value, const char *advice)
{
    job_fail(ERROR_USAGE, "--%s '%s': %s", options[option].name, value, advice);
}

/* A term that is ignored would leave the gate to judge more than was meant. */
static void read_terms(struct arena *arena, const struct arguments *arguments, const char *value,
                       struct gate_rule *rule)
{
    const struct filter *own = filter_parse(arena, rule->terms, registry_knows_column);
    if (!own) {
        refuse(OPTION_FAIL_ABOVE, value, "the filter after the colon is empty");
    }
    for (size_t i = 0; i < filter_term_count(own); i++) {
        if (filter_term(own, i).kind == TERM_COLUMN) {
            refuse(OPTION_FAIL_ABOVE, value, "a gate's filter picks kernels, and cannot test a report's column");
        }
    }
    const char *shared = arguments->values[OPTION_FILTER];
    for (size_t side = 0; side < COUNT_OF(rule->filters); side++) {
        const char *of_side = arguments->values[OPTION_FILTER_A + side];
        const char *all = arena_format(arena, "%s %s %s", shared ? shared : "", of_side ? of_side : "", rule->terms);
        rule->filters[side] = filter_parse(arena, all, registry_knows_column);
    }
}

static struct gate_rule read_rule(struct arena *arena, const struct arguments *arguments, enum option_id option,
                                  const char *value)
{
    struct gate_rule rule = {.on_memory = option == OPTION_FAIL_ABOVE_MEMORY};
    const char *colon = rule.on_memory ? NULL : strchr(value, ':');
    const struct bytes percent = {value, colon ? (size_t)(colon - value) : strlen(value)};
    if (!parse_quantity(percent, UNIT_PERCENT, &rule.limit_percent) || !isfinite(rule.limit_percent)) {
        refuse(option, value,
               rule.on_memory ? "it takes a percentage, such as 5"
                              : "it takes a percentage, such as 5 or 20:class=attention");
    }
    if (colon) {
        rule.terms = colon + 1;
        read_terms(arena, arguments, value, &rule);
    }
    return rule;
}

void gates_read(struct arena *arena, struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    for (enum option_id option = OPTION_FAIL_ABOVE; option <= OPTION_FAIL_ABOVE_MEMORY; option++) {
        for (size_t i = 0; i < arguments->every_value[option].count; i++) {
            const struct gate_rule rule = read_rule(arena, arguments, option, arguments->every_value[option].items[i]);
            VECTOR_PUSH(arena, &settings->gate_rules, rule);
        }
    }
}

static void tell(struct arena *arena, const struct gate *gate)
{
    const struct gate_rule *rule = gate->rule;
    const char *option =
        arena_format(arena, "--%s %g%s%s", options[rule->on_memory ? OPTION_FAIL_ABOVE_MEMORY : OPTION_FAIL_ABOVE].name,
                     rule->limit_percent, rule->terms ? ":" : "", rule->terms ? rule->terms : "");
    const char *run = gate->run ? arena_format(arena, "%s: ", gate->run) : "";
    if (gate->result == GATE_UNJUDGED) {
        message_print("%s%s cannot judge, as %s", run, option, gate->reason);
    } else if (gate->result == GATE_FAILED) {
        message_print("%sB takes %+.2f%% of %s against A by %s, which is past %s", run, gate->change_percent,
                      rule->on_memory ? "memory" : "time", gate->basis, option);
    }
}

enum exit_status gates_conclude(struct arena *arena, gate_list gates)
{
    enum gate_result worst = GATE_PASSED;
    for (size_t i = 0; i < gates.count; i++) {
        tell(arena, &gates.items[i]);
        worst = gates.items[i].result > worst ? gates.items[i].result : worst;
    }
    return worst == GATE_PASSED ? STATUS_DONE : worst == GATE_FAILED ? STATUS_SLOWER : STATUS_FAILED;
}
