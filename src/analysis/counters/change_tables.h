/* The tables of pairs of kernels: why the time changed, and which figures moved. */
#ifndef KERNAV_ANALYSIS_COUNTERS_CHANGE_TABLES_H
#define KERNAV_ANALYSIS_COUNTERS_CHANGE_TABLES_H

#include "analysis/counters/counter_table.h"
#include "analysis/counters/explanation.h"

struct kernel_pair {
    const struct counter_row *b;
    const struct counter_row *a; /* NULL for the first of a series of versions */
    const char *label;
    double ratio;
    struct explanation explanation;
};

extern const struct column_set kernel_pair_column_set;
extern const struct column_set figure_change_column_set;

struct kernel_pair kernel_pair_of(struct arena *arena, const struct counter_row *a, const struct counter_row *b);

/* A row for each pair. Enter opens its figures. */
struct table kernel_pair_table_create(const struct kernel_pair *pairs, size_t count);

/* Makes a row for each figure of each pair. The time comes first, then the figures that explain its change, and then
 * the rest by how much they changed. A figure that counter_column_set hides gets a row only if it changed. */
struct table figure_change_table_create(struct arena *arena, const struct kernel_pair *pairs, size_t count);

#endif
