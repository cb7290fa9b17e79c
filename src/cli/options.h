/* The options, and a command line taken apart. Parsing, help and completion all come from their table. */
#ifndef KERNAV_CLI_OPTIONS_H
#define KERNAV_CLI_OPTIONS_H

#include "views/registry.h"

enum option_id {
    OPTION_FILTER,
    OPTION_RANGE,
    OPTION_FILTER_A,
    OPTION_FILTER_B,
    OPTION_RANGE_A,
    OPTION_RANGE_B,
    OPTION_VIEW,
    OPTION_CURSOR,
    OPTION_KEYS,
    OPTION_GROUP_BY,
    OPTION_TOP,
    OPTION_COLLECTIVE,
    OPTION_MODULE,
    OPTION_POOL,
    OPTION_AT,
    OPTION_SCALE,
    OPTION_NO_WAIT,
    OPTION_METHOD,
    OPTION_METRIC,
    OPTION_COST,
    OPTION_FAIL_ABOVE,
    OPTION_FAIL_ABOVE_MEMORY,
    OPTION_THRESHOLD,
    OPTION_PEAK_TFLOPS,
    OPTION_PEAK_BANDWIDTH,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_SORT,
    OPTION_COLUMNS,
    OPTION_LIMIT,
    OPTION_TABLE,
    OPTION_WIDTH,
    OPTION_ASCII,
    OPTION_WITH,
    OPTION_WITH_A,
    OPTION_WITH_B,
    OPTION_STEP,
    OPTION_RANKS,
    OPTION_LOAD_RANGE,
    OPTION_THREADS,
    OPTION_MAX_MEMORY,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

struct option {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    enum option_group group;
    const char *const *choices; /* all its values, ending in NULL; or NULL */
    bool takes_path;
    bool reopens;      /* the command that reopens the viewer repeats it as it was typed */
    bool makes_report; /* without a subcommand, it asks for a report in place of the viewer */
};

extern const struct option options[OPTION_COUNT];

static inline bool option_applies(const struct option *option, const struct command *command)
{
    return (command->options & option->group) == option->group;
}

/* The values that a command takes for an option, ending in NULL; NULL when they are not a fixed few. */
const char *const *option_choices(struct arena *arena, enum option_id option, const struct command *command);

/* The option's help, with those values. */
const char *option_describe(struct arena *arena, enum option_id option, const struct command *command);

struct arguments {
    const struct command *command;
    const char *query;  /* of the sql command */
    const char **paths; /* the first two are there, or NULL */
    size_t path_count;
    const char *values[OPTION_COUNT];               /* NULL when not given, "" for a switch */
    VECTOR(const char *) every_value[OPTION_COUNT]; /* as typed, for an option that may be given several times */
};

/* `words` follow the program's name. Fails the job with ERROR_USAGE. */
struct arguments arguments_parse(struct arena *arena, const char *const *words, size_t count);

/* The place of an option's value among `choices`, which end in NULL. Fails with the nearest one. */
size_t arguments_choose(struct arena *arena, enum option_id option, const char *value, const char *const *choices);

#endif
