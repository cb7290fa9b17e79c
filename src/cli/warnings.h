/* The warnings of a run: printed as they come, and carried by its report. */
#ifndef KERNAV_CLI_WARNINGS_H
#define KERNAV_CLI_WARNINGS_H

#include "query/scope.h"
#include "table/report.h"

struct warning_row {
    const char *path; /* of the trace, or NULL for one about the command line */
    const char *code;
    const char *message;
    int64_t count;
};

/* Set `arena` and leave the rest zeroed. Each warning is printed as it is added, and outlasts its trace. */
struct warning_list {
    struct arena *arena;
    VECTOR(struct warning_row) rows;
};

void warnings_add_trace(struct warning_list *warnings, const struct trace *trace);

/* Tells of one run among several that is left out. `cause` names it. */
void warnings_add_unreadable(struct warning_list *warnings, const char *cause);

/* Warns of a range or filter term that selects nothing because the trace lacks what it asks for. */
void warnings_add_scope(struct warning_list *warnings, const struct scope *scope);

/* Tells of each column term that `table`, which may be NULL, cannot apply. */
void warnings_add_ignored_terms(struct warning_list *warnings, const struct filter *filter, const struct table *table);

/* Adds the warnings that arise from a finished report, when its own result is doubtful. */
void warnings_add_report(struct warning_list *warnings, const struct trace *trace, const struct report *report);

/* Replaces the report's "warnings" with this list. Set `is_handed_on` if the report's reader will not have seen
 * stderr. */
void warnings_attach(const struct warning_list *warnings, struct report *report, bool is_handed_on);

#endif
