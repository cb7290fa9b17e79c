#include "base/job.h"
#include "base/text.h"
#include "cli/run.h"
#include "table/layout.h"
#include "table/wrap.h"
#include "views/sql_tables.h"

#include <errno.h>

enum { HELP_WIDTH = 80, OPTION_INDENT = 26, COMMAND_INDENT = 19, QUERY_INDENT = 4 };

static void append_entry(struct buffer *help, const char *term, const char *meaning, int32_t term_width)
{
    buffer_append_text(help, "  ");
    if (text_width(bytes_of(term)) < term_width - 2) {
        layout_append_padded(help, bytes_of(term), term_width - 2, false);
    } else {
        buffer_format(help, "%s\n", term);
        layout_append_blanks(help, term_width);
    }
    for (struct bytes rest = bytes_of(meaning); rest.size;) {
        buffer_append(help, wrap_take_line(&rest, HELP_WIDTH - term_width));
        buffer_append_char(help, '\n');
        layout_append_blanks(help, rest.size ? term_width : 0);
    }
}

static void append_option(struct buffer *help, enum option_id id, const struct command *command)
{
    const struct option *option = &options[id];
    struct buffer term = {.arena = help->arena};
    if (option->letter) {
        buffer_format(&term, "-%c, ", option->letter);
    }
    buffer_format(&term, "--%s %s", option->name, option->value ? option->value : "");
    append_entry(help, buffer_text(&term), option_describe(help->arena, id, command), OPTION_INDENT);
}

static void append_overview(struct buffer *help)
{
    buffer_append_text(help, "kernav shows GPU and TPU profiler traces in a terminal.\n\n"
                             "Usage: kernav [TRACE [TRACE_B]] [OPTION...]   the viewer\n"
                             "       kernav COMMAND TRACE... [OPTION...]    a report\n\n"
                             "A TRACE is a file, the directory that a profiler wrote, or - for stdin.\n"
                             "If stdout is not a terminal, the first form prints the summary, or the --view.\n\n"
                             "Commands:\n");
    for (size_t index = 1; registry_command(index); index++) {
        append_entry(help, registry_command(index)->name, registry_command(index)->help, COMMAND_INDENT);
    }
}

static void append_sql_help(struct buffer *help)
{
    buffer_append_text(help, "\nTables, whose columns are their report's JSON keys:\n");
    const sql_topic_list topics = sql_topics(help->arena);
    for (size_t at = 0; at < topics.count; at++) {
        append_entry(help, topics.items[at].term, topics.items[at].meaning, COMMAND_INDENT);
    }
    buffer_append_text(help, "\nQueries to copy, in double quotes:\n");
    for (size_t at = 0; at < SQL_EXAMPLE_COUNT; at++) {
        buffer_format(help, "%s  %s:\n", at ? "\n" : "", sql_examples[at].question);
        append_entry(help, "", sql_examples[at].query, QUERY_INDENT);
    }
}

void run_help(struct arena *arena, const struct command *command)
{
    struct buffer help = {.arena = arena};
    if (command == &viewer_command) {
        append_overview(&help);
    } else {
        buffer_format(&help, "Usage: kernav %s %s [OPTION...]\n\n%s.\n", command->name, command->operands,
                      command->help);
    }
    buffer_append_text(&help, "\nExamples:\n");
    for (const char *const *example = command->examples; *example; example++) {
        buffer_format(&help, "  kernav %s%s%s\n", command->name, *command->name ? " " : "", *example);
    }
    if (command == &sql_command) {
        append_sql_help(&help);
    }
    buffer_append_text(&help, "\nOptions:\n");
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        if (option_applies(&options[option], command)) {
            append_option(&help, option, command);
        }
    }
    buffer_format(&help, "\n%s'man kernav' has the filter language and every column.\n",
                  command == &viewer_command
                      ? "'kernav COMMAND --help' has more options and examples, and ? in the viewer\n"
                        "lists the keys. "
                      : "");
    if (fputs(buffer_text(&help), stdout) < 0 || fflush(stdout) != 0) {
        job_fail(ERROR_SYSTEM, "stdout: cannot write: %s", strerror(errno));
    }
}
