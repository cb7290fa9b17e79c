/* Carries out a command line. */
#ifndef KERNAV_CLI_RUN_H
#define KERNAV_CLI_RUN_H

#include "cli/settings.h"

#define KERNAV_VERSION "0.1.0"

enum exit_status { STATUS_DONE, STATUS_SLOWER, STATUS_FAILED };

/* Loads the traces, and writes the report or the export. Runs in a job. */
enum exit_status run_report(struct arena *arena, const struct settings *settings);

/* Prints the help of a command; the viewer's is that of the whole program. Runs in a job. */
void run_help(struct arena *arena, const struct command *command);

#endif
