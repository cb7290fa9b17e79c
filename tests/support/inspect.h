/* For the tests of readers: opens inputs, and turns what was read into text to assert on. */
#ifndef KERNAV_TESTS_SUPPORT_INSPECT_H
#define KERNAV_TESTS_SUPPORT_INSPECT_H

#include "measure/tally.h"
#include "store/slice.h"

const struct trace *inspect_path(struct arena *arena, const char *path);
const struct trace *inspect_bytes(struct arena *arena, struct bytes bytes);

/* The message with which it is refused as bad input, or NULL when it opens. */
const char *inspect_path_refusal(struct arena *arena, const char *path);
const char *inspect_bytes_refusal(struct arena *arena, struct bytes bytes);

/* The message of a warning, or "" when there is none with that code. */
const char *inspect_warning(const struct trace *trace, const char *code);

/* The counts of the whole trace, as its summary gives them. */
const struct tally *inspect_tally(struct arena *arena, const struct trace *trace);

/* "key=value;key=value;" */
const char *inspect_args(struct arena *arena, const struct trace *trace, slice_id slice);

/* NAN when the slice has no such metric. */
double inspect_metric(const struct trace *trace, slice_id slice, const char *name);

/* "name start+duration;" for each of the kernels. */
const char *inspect_kernels(struct arena *arena, const struct trace *trace);

/* "GPU 0/stream 7" */
const char *inspect_place(struct arena *arena, const struct trace *trace, slice_id slice);

/* "" for NO_INDEX. */
const char *inspect_name(const struct trace *trace, slice_id slice);

/* The file of an SQLite database after these statements. */
struct bytes inspect_database(struct arena *arena, const char *statements);

#endif
