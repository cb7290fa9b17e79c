/* `compare runs`: reads the base, and then one run at a time. */
#ifndef KERNAV_CLI_RUNS_H
#define KERNAV_CLI_RUNS_H

#include "cli/gates.h"
#include "cli/warnings.h"

/* Adds to `warnings` and `gates`. Only an unreadable base fails the job. */
struct report *runs_report(struct arena *arena, const struct settings *settings, struct warning_list *warnings,
                           gate_list *gates);

#endif
