/* The table of kernels with their hardware figures, whose columns are also what two kernels are compared by. */
#ifndef KERNAV_ANALYSIS_COUNTERS_COUNTER_TABLE_H
#define KERNAV_ANALYSIS_COUNTERS_COUNTER_TABLE_H

#include "analysis/analysis.h"
#include "measure/counters/counters.h"

struct counter_row {
    const struct kernel_counters *kernel;
    const char *short_name; /* unique in its table */
    const struct scope *scope;
};

struct counter_rows {
    struct counter_row *items; /* by falling total */
    size_t count;
};

extern const struct column_set counter_column_set;

struct counter_rows counter_rows_of(struct arena *arena, const struct scope *scope);

struct table counter_table_create(struct counter_rows rows);

/* A row's cell for a column of counter_column_set. */
struct cell counter_row_cell(const struct counter_row *row, const struct column *column);

/* The figure that such a column shows, or FIGURE_COUNT. */
enum figure counter_column_figure(const struct column *column);

struct place counter_row_place(const struct counter_row *row);

/* Why a scope has no rows, and how to record some. */
const char *counter_rows_empty_reason(const struct scope *scope);

/* The members of a `struct column` for the two names of a row's kernel, where a row starts with a pointer to its
 * counter_row. */
column_value counter_short_name_value, counter_whole_name_value;
#define KERNEL_NAME_COLUMNS(short_priority)                                                            \
    {.id = "short_name",                                                                               \
     .title = "Kernel",                                                                                \
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,                                                           \
     .priority = (short_priority),                                                                     \
     .value = counter_short_name_value,                                                                \
     .help = "The kernel's name, shortened"},                                                          \
    {                                                                                                  \
        .id = "kernel", .title = "Whole name", .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN, \
        .value = counter_whole_name_value, .help = "The kernel's name as the file spells it"           \
    }

#endif
