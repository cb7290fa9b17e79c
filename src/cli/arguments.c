#include "base/job.h"
#include "base/suggestion.h"
#include "cli/options.h"

#include <unistd.h>

static const char compare_prefix[] = "compare ";

struct scanner {
    struct arena *arena;
    const char *const *words;
    size_t count;
    size_t next;
    struct arguments arguments;
    VECTOR(const char *) operands;
};

static enum option_id find_option(struct bytes word)
{
    const bool is_long = bytes_starts_with(word, "--");
    struct suggestion suggestion = {.word = bytes_after(word, is_long ? 2 : 1)};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (is_long ? bytes_is(suggestion.word, options[id].name)
                    : word.size == 2 && word.data[1] == options[id].letter) {
            return id;
        }
        suggestion_consider(&suggestion, options[id].name);
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "no option %.*s; did you mean --%s?", (int)word.size, word.data, suggestion.nearest);
    }
    job_fail(ERROR_USAGE, "no option %.*s; see kernav --help", (int)word.size, word.data);
}

static void take_option(struct scanner *scanner, const char *word)
{
    const size_t name_size = strcspn(word, "=");
    const enum option_id id = find_option((struct bytes){word, name_size});
    const struct option *option = &options[id];
    const char *value = word[name_size] ? word + name_size + 1 : NULL;
    if (!option->value && value) {
        job_fail(ERROR_USAGE, "--%s takes no value", option->name);
    }
    if (option->value && !value) {
        if (scanner->next == scanner->count) {
            job_fail(ERROR_USAGE, "--%s needs a value: --%s %s", option->name, option->name, option->value);
        }
        value = scanner->words[scanner->next++];
    }
    VECTOR_PUSH(scanner->arena, &scanner->arguments.every_value[id], value);
    const char **slot = &scanner->arguments.values[id];
    const bool adds_terms = *slot && (id == OPTION_FILTER || id == OPTION_FILTER_A || id == OPTION_FILTER_B);
    *slot = adds_terms ? arena_format(scanner->arena, "%s %s", *slot, value) : value ? value : "";
}

static const struct command *find_command(const char *name)
{
    const struct command *command = registry_command_named(name);
    return command ? command : &viewer_command;
}

static bool is_comparison(const struct command *command)
{
    return bytes_starts_with(bytes_of(command->name), compare_prefix);
}

/* The word after "compare" for those commands, else the command's name. */
static const char *last_word(const struct command *command)
{
    return is_comparison(command) ? command->name + strlen(compare_prefix) : command->name;
}

static void refuse_mistyped_command(const char *word)
{
    if (strpbrk(word, "/.") || strcmp(word, "-") == 0 || access(word, F_OK) == 0) {
        return;
    }
    struct suggestion suggestion = {.word = bytes_of(word)};
    suggestion_consider(&suggestion, "compare");
    bool follows_compare = false;
    for (size_t index = 1; registry_command(index); index++) {
        const char *candidate = last_word(registry_command(index));
        suggestion_consider(&suggestion, candidate);
        follows_compare = suggestion.nearest == candidate ? is_comparison(registry_command(index)) : follows_compare;
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "%s: no such command or file; did you mean 'kernav %s%s'?", word,
                 follows_compare ? compare_prefix : "", suggestion.nearest);
    }
}

static _Noreturn void fail_for_comparison(const char *word)
{
    struct suggestion suggestion = {.word = bytes_of(word)};
    for (size_t index = 1; registry_command(index); index++) {
        if (is_comparison(registry_command(index))) {
            suggestion_consider(&suggestion, last_word(registry_command(index)));
        }
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "no command 'compare %s'; did you mean 'compare %s'?", word, suggestion.nearest);
    }
    job_fail(ERROR_USAGE, "say which comparison: kernav compare analyze|fusion|align|layers|runs A B");
}

/* Returns how many of the operands name the command. */
static size_t take_command(struct scanner *scanner, size_t operand_count)
{
    const char *const *words = scanner->operands.items;
    struct arguments *arguments = &scanner->arguments;
    size_t used = 0;
    if (operand_count && strcmp(words[0], "help") == 0) {
        arguments->values[OPTION_HELP] = "";
        used++;
    }
    if (used == operand_count) {
        return used;
    }
    if (strcmp(words[used], "compare") == 0) {
        const char *second = used + 1 < operand_count ? words[used + 1] : "";
        arguments->command = find_command(arena_format(scanner->arena, "%s%s", compare_prefix, second));
        if (arguments->command == &viewer_command && !arguments->values[OPTION_HELP]) {
            fail_for_comparison(second);
        }
        return used + 2;
    }
    arguments->command = find_command(words[used]);
    if (arguments->command == &viewer_command) {
        refuse_mistyped_command(words[used]);
    }
    return used + (arguments->command != &viewer_command);
}

static void take_paths(struct arguments *arguments, const char *const *paths, size_t count)
{
    const struct command *command = arguments->command;
    if (command == &sql_command) {
        if (count < 2) {
            job_fail(ERROR_USAGE, "give a query and a trace; usage: kernav sql %s", command->operands);
        }
        if (access(paths[0], F_OK) == 0 || count > 1 + command->most_traces) {
            job_fail(ERROR_USAGE, "the query comes first, in quotes, and then one or two traces: kernav sql %s",
                     command->examples[0]);
        }
        arguments->query = *paths++;
        count--;
    }
    if (count < command->fewest_traces || count > command->most_traces) {
        job_fail(ERROR_USAGE, "too %s traces; usage: kernav %s%s%s%s", count > command->most_traces ? "many" : "few",
                 command->name, *command->name ? " " : "", command->operands,
                 count > command->most_traces ? " (for the ranks of a job, give their directory)" : "");
    }
    for (; arguments->path_count < count; arguments->path_count++) {
        arguments->paths[arguments->path_count] = paths[arguments->path_count];
    }
}

static void refuse_foreign_options(const struct arguments *arguments)
{
    const char *name = arguments->command->name;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (arguments->values[id] && !option_applies(&options[id], arguments->command)) {
            job_fail(ERROR_USAGE, "--%s does not apply to %s; see kernav %s%s--help", options[id].name,
                     *name ? name : "the viewer", name, *name ? " " : "");
        }
    }
    const enum option_id for_pairs[] = {OPTION_FILTER_A, OPTION_FILTER_B, OPTION_RANGE_A,
                                        OPTION_RANGE_B,  OPTION_WITH_A,   OPTION_WITH_B};
    for (size_t index = 0; index < COUNT_OF(for_pairs); index++) {
        if (arguments->values[for_pairs[index]] && arguments->path_count < 2) {
            job_fail(ERROR_USAGE, "--%s needs two traces; to compare two parts of one, give its path twice",
                     options[for_pairs[index]].name);
        }
    }
}

struct arguments arguments_parse(struct arena *arena, const char *const *words, size_t count)
{
    struct scanner scanner = {.arena = arena, .words = words, .count = count, .arguments.command = &viewer_command};
    VECTOR_RESERVE(arena, &scanner.operands, count + 1);
    while (scanner.next < count && strcmp(words[scanner.next], "--") != 0) {
        const char *word = words[scanner.next++];
        /* A query may start with a comment, and no option has a blank in its name. */
        const bool is_query = scanner.operands.count == 1 && strcmp(scanner.operands.items[0], sql_command.name) == 0 &&
                              strcspn(word, " \n") < strcspn(word, "=");
        if (word[0] == '-' && word[1] && !is_query) {
            take_option(&scanner, word);
        } else {
            VECTOR_PUSH(arena, &scanner.operands, word);
        }
    }
    scanner.arguments.paths = ARENA_ARRAY(arena, const char *, count + 2);
    const size_t used = take_command(&scanner, scanner.operands.count);
    for (size_t index = scanner.next + 1; index < count; index++) {
        VECTOR_PUSH(arena, &scanner.operands, words[index]);
    }
    if (!scanner.arguments.values[OPTION_HELP] && !scanner.arguments.values[OPTION_VERSION]) {
        take_paths(&scanner.arguments, scanner.operands.items + used, scanner.operands.count - used);
        refuse_foreign_options(&scanner.arguments);
    }
    return scanner.arguments;
}

size_t arguments_choose(struct arena *arena, enum option_id option, const char *value, const char *const *choices)
{
    struct suggestion suggestion = {.word = bytes_of(value)};
    struct buffer all = {.arena = arena};
    for (size_t index = 0; choices[index]; index++) {
        if (strcmp(choices[index], value) == 0) {
            return index;
        }
        suggestion_consider(&suggestion, choices[index]);
        buffer_format(&all, "%s%s", index == 0 ? "" : choices[index + 1] ? ", " : " or ", choices[index]);
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "--%s '%s': did you mean '%s'?", options[option].name, value, suggestion.nearest);
    }
    job_fail(ERROR_USAGE, "--%s '%s': %s%s", options[option].name, value,
             all.size ? "it takes " : "there is nothing to choose from here", buffer_text(&all));
}
