/* Copies stdin to stdout, and writes anew whatever stands between the lines that hold
 * "begin generated NAME" and "end generated". `make manual` runs it. */
#include "base/job.h"
#include "base/text.h"
#include "cli/options.h"
#include "table/wrap.h"

#include <stdio.h>

enum { ROFF_WIDTH = 60, LINE_SIZE = 4096 };

static void print_roff(struct bytes text)
{
    static const char *const escapes[0x80] = {['\\'] = "\\e", ['-'] = "\\-", ['"'] = "\\(dq", ['\''] = "\\(aq"};
    while (text.size) {
        const uint32_t character = text_decode(&text);
        if (character >= COUNT_OF(escapes)) {
            printf("\\[u%04X]", character);
        } else if (escapes[character]) {
            fputs(escapes[character], stdout);
        } else {
            putchar((int)character);
        }
    }
}

static void print_sentence(const char *text)
{
    for (struct bytes rest = bytes_of(text); rest.size;) {
        const struct bytes line = wrap_take_line(&rest, ROFF_WIDTH);
        fputs(bytes_starts_with(line, ".") ? "\\&" : "", stdout);
        print_roff(line);
        puts(rest.size || bytes_ends_with(line, ".") ? "" : ".");
    }
}

static void print_item(const char *bold, const char *italic, const char *sentence)
{
    fputs(".TP\n\\fB", stdout);
    print_roff(bytes_of(bold));
    fputs(italic ? "\\fR \\fI" : "", stdout);
    print_roff(bytes_of(italic ? italic : ""));
    puts("\\fR");
    print_sentence(sentence);
}

static void print_commands(struct arena *arena)
{
    for (size_t index = 0; registry_command(index); index++) {
        const struct command *command = registry_command(index);
        const char *name = arena_format(arena, "kernav%s%s", *command->name ? " " : "", command->name);
        print_item(name, command->operands, command->help);
        puts(".IP\n.nf");
        for (const char *const *example = command->examples; *example; example++) {
            print_roff(bytes_of(arena_format(arena, "%s %s\n", name, *example)));
        }
        puts(".fi");
    }
}

/* A bit for each command that takes the option, by its place in the registry. */
static uint64_t takers_of(const struct option *option)
{
    uint64_t takers = 0;
    for (size_t index = 0; registry_command(index); index++) {
        takers |= (uint64_t)option_applies(option, registry_command(index)) << index;
    }
    return takers;
}

/* Names the commands that take the option, or those that do not when they are fewer. */
static void append_commands(struct buffer *text, const struct option *option)
{
    const int count = __builtin_popcountll(takers_of(option));
    const bool lists_takers = count <= __builtin_popcountll(takers_of(&options[OPTION_HELP])) / 2 + 1;
    const char *before = lists_takers ? ". For " : ". Not for ";
    for (size_t id = 0; registry_command(id); id++) {
        if (option_applies(option, registry_command(id)) == lists_takers) {
            buffer_format(text, "%s%s", before, id == 0 ? "the viewer" : registry_command(id)->name);
            before = ", ";
        }
    }
}

static void append_report_views(struct buffer *text, const struct option *option)
{
    for (size_t id = 1; registry_command(id); id++) {
        const struct command *command = registry_command(id);
        const char *const *names = option_choices(text->arena, OPTION_VIEW, command);
        for (size_t view = 0; option_applies(option, command) && names[1] && names[view]; view++) {
            buffer_append_text(text, view ? ", " : arena_format(text->arena, ". For %s: ", command->name));
            buffer_append_text(text, names[view]);
        }
    }
}

static void print_options(struct arena *arena)
{
    for (const struct option *option = options; option < options + OPTION_COUNT; option++) {
        struct buffer text = {.arena = arena};
        const enum option_id id = (enum option_id)(option - options);
        buffer_append_text(&text, option_describe(arena, id, &viewer_command));
        (id == OPTION_VIEW ? append_report_views : append_commands)(&text, option);
        const char *letter = option->letter ? arena_format(arena, "-%c, ", option->letter) : "";
        print_item(arena_format(arena, "%s--%s", letter, option->name), option->value, buffer_text(&text));
    }
}

static void print_fields(struct arena *arena)
{
    (void)arena;
    const struct filter_field *field;
    for (size_t index = 0; (field = filter_field(index)); index++) {
        print_item(field->example, NULL, field->help);
    }
}

static void print_columns(struct arena *arena)
{
    const struct column_set *set;
    for (size_t index = 0; (set = registry_column_set(index)); index++) {
        fputs(".SS ", stdout);
        print_roff(bytes_of(set->name));
        putchar('\n');
        for (const struct column *column = set->columns; column < set->columns + set->count; column++) {
            struct buffer key = {.arena = arena};
            column_append_key(&key, column);
            const char *other =
                strcmp(buffer_text(&key), column->id) ? arena_format(arena, "(%s)", buffer_text(&key)) : NULL;
            print_item(column->id, other, column->help ? column->help : column->title);
        }
    }
}

static void print_warnings(struct arena *arena)
{
    (void)arena;
    puts("\n| Code | Meaning | What to do | Data is lost |\n|---|---|---|---|");
    for (const struct warning_type *type = warning_types; type < warning_types + WARNING_KIND_COUNT; type++) {
        printf("| `%s` | %s | %s | %s |\n", type->code, type->meaning, type->remedy ? type->remedy : "",
               type->loses_data ? "yes" : "");
    }
    putchar('\n');
}

static void print_words(const char *const *words)
{
    for (size_t index = 0; words[index]; index++) {
        printf("%s%s", index ? " " : "", words[index]);
    }
}

static void print_bash(struct arena *arena)
{
    for (size_t id = 0; registry_command(id); id++) {
        printf("    '%s') options='", registry_command(id)->name);
        for (enum option_id option = 0; option < OPTION_COUNT; option++) {
            const char *const *choices = option_choices(arena, option, registry_command(id));
            if (option_applies(&options[option], registry_command(id))) {
                printf("\n        --%s%s", options[option].name,
                       !options[option].value       ? ""
                       : options[option].takes_path ? "=/"
                                                    : "=");
                for (size_t index = 0; choices && choices[index]; index++) {
                    printf("%s,", choices[index]);
                }
            }
        }
        puts("' ;;");
    }
}

static void print_bash_commands(struct arena *arena)
{
    (void)arena;
    fputs("    local commands=(", stdout);
    for (size_t id = 1; registry_command(id); id++) {
        printf("\n        '%s'", registry_command(id)->name);
    }
    puts(")");
}

/* Inside single quotes, and inside the brackets of an option's description. */
static void print_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'') {
            fputs("'\\''", stdout);
        } else {
            printf("%s%c", strchr("[]:", *text) ? "\\" : "", *text);
        }
    }
}

static void print_zsh_option(const struct option *option, const char *name, const char *const *choices)
{
    printf("        '%s[", name);
    print_zsh_text(option->help);
    fputs(option->value ? "]:" : "]", stdout);
    if (option->value) {
        print_zsh_text(option->value);
        fputs(choices ? ":(" : option->takes_path ? ":_files" : ": ", stdout);
    }
    if (choices) {
        print_words(choices);
    }
    puts(choices ? ")'" : "'");
}

static void print_zsh(struct arena *arena)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option *option = &options[id];
        for (uint64_t left = takers_of(option); left;) {
            /* Each command has its own views; every other option is the same in all. */
            const uint64_t group = id == OPTION_VIEW ? left & -left : left;
            const char *const *choices = option_choices(arena, id, registry_command(__builtin_ctzll(group)));
            const char *before = "    [[ $command == (";
            for (size_t command = 0; registry_command(command); command++) {
                if (group >> command & 1) {
                    printf("%s'%s'", before, registry_command(command)->name);
                    before = "|";
                }
            }
            puts(") ]] && specs+=(");
            print_zsh_option(option, arena_format(arena, "--%s%s", option->name, option->value ? "=" : ""), choices);
            if (option->letter) {
                print_zsh_option(option, arena_format(arena, "-%c", option->letter), choices);
            }
            puts("    )");
            left &= ~group;
        }
    }
}

static void print_zsh_commands(struct arena *arena)
{
    (void)arena;
    puts("    local -a known=(");
    for (size_t id = 1; registry_command(id); id++) {
        printf("        '%s:", registry_command(id)->name);
        print_zsh_text(registry_command(id)->help);
        puts("'");
    }
    puts("    )");
}

static void copy_and_generate(void *arena)
{
    static const struct {
        const char *name;
        void (*print)(struct arena *arena);
    } sections[] = {
        {"commands", print_commands},
        {"options", print_options},
        {"fields", print_fields},
        {"columns", print_columns},
        {"warnings", print_warnings},
        {"bash options", print_bash},
        {"bash commands", print_bash_commands},
        {"zsh options", print_zsh},
        {"zsh commands", print_zsh_commands},
    };
    bool skipping = false;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, stdin);) {
        skipping = skipping && !strstr(line, "end generated");
        fputs(skipping ? "" : line, stdout);
        for (size_t index = 0; index < COUNT_OF(sections); index++) {
            if (strstr(line, arena_format(arena, "begin generated %s", sections[index].name))) {
                sections[index].print(arena);
                skipping = true;
            }
        }
    }
}

int main(void)
{
    struct budget budget = {0};
    struct arena *arena = arena_create_root(&budget);
    struct error error;
    const bool done = arena && job_run(&(struct job){0}, copy_and_generate, arena, &error);
    arena_destroy(arena);
    return done && fflush(stdout) == 0 ? 0 : 1;
}
