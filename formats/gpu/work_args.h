/* The arguments of one kernel or copy at a time: its launch, ids and hardware counters. A kernel can
 * have thousands, so they are stored by the number of their name. */
#ifndef KERNAV_FORMATS_GPU_WORK_ARGS_H
#define KERNAV_FORMATS_GPU_WORK_ARGS_H

#include "formats/gpu/launch.h"

struct work_args;

struct work_args *work_args_create(struct builder *builder, struct arena *scratch);

/* Returns the id of an argument's name. The empty name has the id 0, and the functions below ignore it. */
string_id work_args_name(struct work_args *set, struct bytes name);

/* A value replaces the one before it, or is added to it. */
void work_args_put(struct work_args *set, string_id name, double value);
void work_args_put_text(struct work_args *set, string_id name, struct bytes text);
void work_args_add(struct work_args *set, string_id name, double value);

/* An integer that is only stored, after the values above. It does nothing with UNKNOWN.
 * The name must be a string literal, as it is known by its address. */
void work_args_put_known(struct work_args *set, const char *name, int64_t value);

size_t work_args_count(const struct work_args *set);

/* NAN or empty when absent. */
double work_args_get(const struct work_args *set, const char *name);
struct bytes work_args_get_text(const struct work_args *set, const char *name);

/* The launch and all values as the arguments of a slice. */
args_id work_args_store(struct work_args *set, const struct launch *launch);

/* Makes a column of each of the first `count` values. */
void work_args_add_metrics(const struct work_args *set, size_t count, slice_id slice);

/* Forgets the values and keeps the names. */
void work_args_clear(struct work_args *set);

#endif
