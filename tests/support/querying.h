/* Runs a query in the test's own process, and gives its answer as text. */
#ifndef KERNAV_TESTS_SUPPORT_QUERYING_H
#define KERNAV_TESTS_SUPPORT_QUERYING_H

#include "base/job.h"
#include "output/output.h"
#include "sql/sql.h"

struct querying {
    struct arena *arena;
    const struct scope *scopes[2];
};

/* `other` and `filter` may be NULL. */
struct querying querying_open(struct arena *arena, const char *path, const char *other, const char *filter);

struct report *querying_run(const struct querying *querying, const char *query);

const char *querying_write(struct arena *arena, const struct report *report, struct output_options options);

/* The lines of the result as CSV, without the header and the last line end. */
const char *querying_rows(const struct querying *querying, const char *query);

/* The query must fail with `code` and a message that holds `words`. */
void assert_query_fails(const struct querying *querying, const char *query, enum error_code code, const char *words);

#endif
