/* Remembers every file that this process has opened as an input, so that no output takes its place.
 * Files are told apart by identity, so any name or link of an input counts. Safe from any thread. */
#ifndef KERNAV_WIRE_INPUTS_H
#define KERNAV_WIRE_INPUTS_H

/* Notes an open file as an input. Fails the job with ERROR_USAGE when it is the planned output. */
void inputs_add(int descriptor);

/* The same for an input that could not be read. */
void inputs_add_path(const char *path);

/* Fails the job with ERROR_USAGE when `path` is an input. */
void inputs_check_output(const char *path);

/* Makes a load fail as soon as it opens the file at `path`, rather than once it is done. Call it before
 * any thread starts. The path is borrowed. */
void inputs_plan_output(const char *path);

#endif
