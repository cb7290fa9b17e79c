#include "tests/support/querying.h"

#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "views/sql_tables.h"

#include <stdlib.h>

struct querying querying_open(struct arena *arena, const char *path, const char *other, const char *filter)
{
    const struct question question = {.filter = filter};
    return (struct querying){arena,
                             {reports_scope(arena, reports_open(arena, path), &question),
                              other ? reports_scope(arena, reports_open(arena, other), &question) : NULL}};
}

struct report *querying_run(const struct querying *querying, const char *query)
{
    return sql_run(
        querying->arena,
        &(struct sql_request){query, sql_reports(querying->arena), {querying->scopes[0], querying->scopes[1]}});
}

const char *querying_write(struct arena *arena, const struct report *report, struct output_options options)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    output_report(stream, arena, report, &options);
    fclose(stream);
    arena_defer(arena, free, text);
    return text;
}

const char *querying_rows(const struct querying *querying, const char *query)
{
    const char *csv =
        querying_write(querying->arena, querying_run(querying, query), (struct output_options){.format = OUTPUT_CSV});
    return arena_copy(querying->arena, bytes_trim(bytes_of(strchr(csv, '\n'))));
}

struct attempt {
    const struct querying *querying;
    const char *query;
};

static void run_attempt(void *context)
{
    const struct attempt *attempt = context;
    querying_run(attempt->querying, attempt->query);
}

void assert_query_fails(const struct querying *querying, const char *query, enum error_code code, const char *words)
{
    assert_job_fails(run_attempt, &(struct attempt){querying, query}, code, words);
}
