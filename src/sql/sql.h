/* Answers a query in SQLite's dialect. Each report is a table, which is computed when a query first names it.
 * A query only reads, stays within the arena's budget, and stops when its job is cancelled. */
#ifndef KERNAV_SQL_SQL_H
#define KERNAV_SQL_SQL_H

#include "compare/compare.h"

/* A report, and the name of its main table. Its other tables add their JSON key to that name: "gaps_causes". */
struct sql_report {
    const char *name;
    const struct analysis *analysis; /* one of these two is set */
    compare_report *compare;
};

typedef VECTOR(struct sql_report) sql_report_list;

struct sql_request {
    const char *query;
    sql_report_list reports;
    const struct scope *scopes[2]; /* the second is NULL for one trace */
    enum compare_method method;
    struct compare_options options;
};

/* The result is the report's table "rows". The scopes' filters are applied to the tables that the query reads, so do
 * not apply them to the result. It borrows only from the traces. A mistake fails the job with ERROR_USAGE.
 * SQLite has one memory limit for the whole process, so nothing else may use SQLite meanwhile. */
struct report *sql_run(struct arena *arena, const struct sql_request *request);

#endif
