/* Runs an analysis, and reads its report by ids and row names. */
#ifndef KERNAV_TESTS_SUPPORT_REPORTS_H
#define KERNAV_TESTS_SUPPORT_REPORTS_H

#include "analysis/analysis.h"

struct trace *reports_open(struct arena *arena, const char *path);

/* Zeroed, it asks for the defaults over the whole trace. */
struct question {
    const char *filter;
    const char *range; /* "10ns..25ns" */
    struct analysis_options options;
};

struct scope *reports_scope(struct arena *arena, const struct trace *trace, const struct question *question);
struct report *reports_ask(struct arena *arena, const struct analysis *analysis, const struct trace *trace,
                           const struct question *question);
#define ASK(arena, analysis, trace, ...) reports_ask(arena, &(analysis), trace, &(struct question){__VA_ARGS__})
#define ASK_TABLE(...) report_main_table(ASK(__VA_ARGS__))

/* Unknown when the table has no such column. */
struct cell reporting_cell(const struct table *table, const char *id, size_t row);

/* The first row whose first name column, or column "name", is `name`. The test fails without one. */
size_t reports_row(const struct table *table, const char *name);

/* The test fails without such a column. A number is NAN, and a text "", where the cell is unknown. */
struct cell reports_cell(const struct table *table, const char *name, const char *column);
double reports_number(const struct table *table, const char *name, const char *column);
const char *reports_text(const struct table *table, const char *name, const char *column);
double reports_scalar(const struct report *report, const char *id);
/* NAN when any of its cells is unknown. */
double reports_sum(const struct table *table, const char *column);

/* For a column that some rows lack by design. NAN when all of them do. */
double reports_sum_of_known(const struct table *table, const char *column);

/* NULL when there is none. */
const struct chart *reports_chart(const struct report *report, const char *id);

struct report *reports_open_row(struct arena *arena, const struct table *table, const char *name);

/* Its notes and texts, one to a line. */
const char *reports_prose(struct arena *arena, const struct report *report);

/* Runs the Kernels, Ops and Memory analyses in each grouping, and follows their rows as a user would.
 * Fails the test where a table breaks a rule that holds for all. */
void reports_exercise(struct arena *arena, const struct trace *trace, const struct question *question);

#endif
