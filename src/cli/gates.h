/* The gates of a command line: read from its options, judged, and turned into messages and an exit status. */
#ifndef KERNAV_CLI_GATES_H
#define KERNAV_CLI_GATES_H

#include "cli/run.h"

typedef VECTOR(struct gate) gate_list;

/* Fails the job with ERROR_USAGE. */
void gates_read(struct arena *arena, struct settings *settings);

/* Says on stderr why each gate did not pass. */
enum exit_status gates_conclude(struct arena *arena, gate_list gates);

#endif
