/* Several runs against one base, as one table. It keeps only figures and names, so a run's trace may be freed as soon
 * as it has been set. */
#ifndef KERNAV_COMPARE_RUN_TABLE_H
#define KERNAV_COMPARE_RUN_TABLE_H

#include "compare/compare.h"

struct run_table;

/* `paths` are those of all `count` runs, the base's first. */
struct run_table *run_table_create(struct arena *arena, const struct scope *base, const char *const *paths,
                                   size_t count);

/* The end of its path that tells it from the others. */
const char *run_table_name(const struct run_table *table, size_t run);

/* The comparison's A is the base. */
void run_table_set(struct run_table *table, size_t run, const struct comparison *comparison);
void run_table_set_unreadable(struct run_table *table, size_t run, const char *cause);

/* Nothing may be set afterwards. */
struct report *run_table_report(struct run_table *table, const struct compare_options *options);

#endif
