/* A process's command line may hold a token, and profilers use it as the name of a process or a thread.
 * No list of secret words is complete, so all arguments are dropped, whatever they are called. */
#ifndef KERNAV_STORE_COMMAND_LINE_H
#define KERNAV_STORE_COMMAND_LINE_H

#include "base/vector.h"

/* Appends a name with "…" in place of any arguments and environment. The program, its script and a process id
 * at the end stay. An ordinary name, or one that has been through this already, is appended as it is. */
void command_line_append_name(struct buffer *shown, struct bytes name);

/* Whether free text, such as an event's argument, plainly holds a command line or a URL with credentials. */
bool command_line_is_in(struct bytes text);

#endif
