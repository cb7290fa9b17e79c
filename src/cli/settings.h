/* The values of a command line, checked and converted before any trace is read. */
#ifndef KERNAV_CLI_SETTINGS_H
#define KERNAV_CLI_SETTINGS_H

#include "cli/options.h"
#include "compare/gate.h"
#include "formats/open.h"
#include "output/output.h"

struct settings {
    struct arguments arguments;
    bool interactive;
    const struct command *command; /* the report that stands in for the viewer, where one does */
    const struct analysis *analysis;
    compare_report *compare_view; /* printed in place of the command's own comparison; or NULL */
    const struct filter *filters[2];
    const char *range_texts[2];
    struct time_range ranges[2];
    struct open_options open;
    struct path_list donors[2];
    enum compare_method method;
    struct compare_options compare; /* holds the options of every analysis too */
    struct output_options output;
    enum export_format export_format;
    const char *output_path; /* NULL for stdout */
    VECTOR(struct gate_rule) gate_rules;
    int64_t memory_limit_bytes;
};

/* Fails the job with ERROR_USAGE. */
struct settings *settings_create(struct arena *arena, const struct arguments *arguments);

/* Completes the analysis options with those that only the trace can check: --group-by, --pool and --at. */
struct analysis_options settings_for_trace(struct arena *arena, const struct settings *settings,
                                           const struct trace *trace);

_Noreturn void settings_refuse(const struct arguments *arguments, enum option_id option, const char *advice);

#endif
